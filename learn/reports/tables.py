"""Tables of scores, apart from any format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Self


@dataclass(frozen=True, slots=True)
class Value:
    """Per cent, or points for a difference. One seed has no deviation."""

    mean: float
    deviation: float | None = None
    seeds: int = 1
    interval: tuple[float, float] | None = None
    published: "Sequence[Value]" = ()  # One for each of the source's draws.

    @classmethod
    def over_seeds(
        cls, measured: Iterable[float | None], published: Sequence[float] = ()
    ) -> Self | None:
        """From fractions, of which any may be missing."""
        if not (shares := [share for share in measured if share is not None]):
            return None
        deviation = 100 * stdev(shares) if len(shares) > 1 else None
        return cls(100 * fmean(shares), deviation, len(shares), None, tuple(map(cls, published)))

    def __str__(self) -> str:
        if self.interval:
            return "{:+.1f} [{:+.1f}, {:+.1f}]".format(self.mean, *self.interval)
        return f"{self.mean:.1f}" + ("" if self.deviation is None else f" ± {self.deviation:.1f}")


@dataclass(frozen=True, slots=True)
class Row:
    keys: Mapping[str, str]
    values: Mapping[str, Value | None]


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    cells: Sequence[str]
    is_number: bool = False
    is_published: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    note: str
    rows: Sequence[Row]

    def columns(self) -> list[Column]:
        """The keys, then each measure that has a value, followed by what is published of it."""
        keys = dict.fromkeys(key for row in self.rows for key in row.keys)
        columns = [Column(key, [row.keys.get(key, "") for row in self.rows]) for key in keys]
        for measure in dict.fromkeys(name for row in self.rows for name in row.values):
            values = [row.values.get(measure) for row in self.rows]
            ours = [str(value or "") for value in values]
            theirs = [" / ".join(map(str, value.published if value else ())) for value in values]
            columns += [Column(measure, ours, True), Column("published", theirs, True, True)]
        return [column for column in columns if any(column.cells)]

    def __str__(self) -> str:
        padded = []
        for column in self.columns():
            texts = [column.title, *column.cells]
            align, width = str.rjust if column.is_number else str.ljust, max(map(len, texts))
            padded.append([align(text, width) for text in texts])
        lines = ("  ".join(cells).rstrip() for cells in zip(*padded, strict=True))
        return "\n".join([*lines, self.note])
