"""One table across the families of a report, for a first look."""

from collections import defaultdict
from dataclasses import replace

from gw.learn.reports.tables import Row, Table

_SETTINGS = ("seeds", "steps", "depth", "restarts")


def across_families(table: Table) -> Table:
    """A table of levels, turned to have a column for each dataset. It is empty for one family."""
    if len({row.keys["world"] for row in table.rows}) < 2:
        return replace(table, rows=())
    columns = dict.fromkeys(map(_column, table.rows))
    alike: dict[tuple[str, bool, str], dict[str, Row]] = defaultdict(dict)
    for row in table.rows:
        for level in filter(row.values.get, row.values):
            alike[level, row.is_baseline, row.title][_column(row)] = row
    turned = []
    for level, is_baseline, condition in sorted(alike, key=lambda key: key[:2]):
        members = alike[level, is_baseline, condition]
        keys = {"level": table.headings[level], "condition": condition}
        for key in _SETTINGS:
            keys[key] = " or ".join(dict.fromkeys(row.shown(key) for row in members.values()))
        values = columns | {column: row.values[level] for column, row in members.items()}
        turned.append(Row(keys, values, is_baseline=is_baseline))
    title = table.title.replace(", %", " by family, %")
    return Table(title, table.note, turned, repeats_another=True)


def _column(row: Row) -> str:
    return "{world}, {split} ({dataset})".format_map(row.keys)
