"""Tables as plain text."""

import io
from collections.abc import Container, Iterable, Sequence

_UNLIMITED = 10_000


def text_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Container[int] = (),
    width: int | None = None,
) -> str:
    """The columns numbered in `right` stand to the right. Cells fold only to fit a `width`."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for place, title in enumerate(header):
        table.add_column(
            Text(title), justify="right" if place in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=width or _UNLIMITED, color_system=None, force_jupyter=False).print(
        table
    )
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
