"""Tables as plain text."""

import io
import sys
from collections.abc import Container, Iterable, Sequence
from shutil import get_terminal_size

_UNLIMITED = 10_000


def text_table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    right: Container[int] = (),
    fold: bool = False,
) -> str:
    """The columns numbered in `right` stand to the right. With `fold`, cells fit a terminal."""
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
    width = get_terminal_size().columns if fold and sys.stdout.isatty() else _UNLIMITED
    Console(file=text, width=width, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
