"""Pages to print: puzzles with their rules and ratings, and the solutions at the back."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from gw.compiler.deduction.rating import word_for
from gw.compiler.grid import Grid
from gw.compiler.support.chunks import chunks
from gw.compiler.support.files import write_output
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.drawing.figure import draw_puzzle, plain_style
from gw.worlds.drawing.fonts import make_legible
from gw.worlds.wording.headings import for_people, heading

# In inches. The page is as wide as A4 and as high as US Letter, so it prints whole on both.
_WIDTH, _HEIGHT, _MARGIN, _GAP = 8.27, 11.0, 0.6, 0.3
_TITLE, _LINE, _CAPTION = 0.5, 0.185, 0.28
_CHARACTERS_A_LINE, _LINES_BESIDE_PUZZLES, _LINES_A_PAGE = 98, 9, 48
_SMALLEST_CELL = 0.27  # That a pencil can fill.
_GREY = "#555555"


Entry: TypeAlias = tuple[World, Grid, Grid, float]  # With its givens, solution and difficulty.


def save_sheet(
    entries: Sequence[Entry],
    path: str | Path,
    *,
    footer: str = "",
    force: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Write puzzles of one genre as a PDF."""
    if not entries:
        raise bad_input("a sheet needs a puzzle")
    document = io.BytesIO()
    with plain_style(), PdfPages(document, metadata={"CreationDate": None}) as pages:
        for number, page in enumerate(_pages(entries, progress), 1):
            _write(page, _MARGIN, _HEIGHT - 0.45, footer, 7, color=_GREY)
            _write(page, _WIDTH - _MARGIN, _HEIGHT - 0.45, str(number), 7, color=_GREY, ha="right")
            make_legible(page.texts)
            pages.savefig(page)
    write_output(Path(path), document.getvalue(), force)


def _pages(entries: Sequence[Entry], progress: Progress) -> Iterator[Figure]:
    world = entries[0][0]
    title = heading(world, "title") or world.name
    paragraphs = for_people([entry[0] for entry in entries])
    rules = [line for text in paragraphs for line in textwrap.wrap(text, _CHARACTERS_A_LINE)]
    if len(rules) > _LINES_BESIDE_PUZZLES:
        for lines in chunks(rules, _LINES_A_PAGE):
            yield _page(f"{title}: rules", lines)[0]
        rules = []
    across = max(world.board.height, world.board.width)
    fits = int((_WIDTH - 2 * _MARGIN) / (across * _SMALLEST_CELL + _GAP))
    columns = 1 if len(entries) == 1 or fits < 2 else 2
    numbered, done = list(enumerate(entries, 1)), 0
    for is_solved, cols, rows in (
        (False, columns, 1 if columns == 1 else 3 if across <= 7 else 2),
        (True, columns + 1, columns + 2 - (columns == 1)),
    ):
        for on_page in chunks(numbered, cols * rows):
            page, top = _page(f"{title}: solutions", []) if is_solved else _page(title, rules)
            width = (_WIDTH - 2 * _MARGIN + _GAP) / cols
            height = min((_HEIGHT - _MARGIN - top + _GAP / 2) / rows, width + 2 * _CAPTION)
            for at, (number, entry) in enumerate(on_page):
                corner = _MARGIN + at % cols * width, top + at // cols * height
                _draw(page, number, entry, is_solved, corner, (width - _GAP, height - _GAP))
                progress(done := done + 1, 2 * len(entries), "drawing")
            yield page


def _page(title: str, lines: Sequence[str]) -> tuple[Figure, float]:
    """A page with its heading, and how far down that reaches."""
    page = Figure(figsize=(_WIDTH, _HEIGHT))
    size = min(20, 20 * 42 / len(title))
    _write(page, _MARGIN, _MARGIN, title, size, weight="bold")
    for number, line in enumerate(lines):
        _write(page, _MARGIN, _MARGIN + _TITLE + number * _LINE, line, 9.5)
    return page, _MARGIN + _TITLE + len(lines) * _LINE + _GAP / 2


def _draw(
    page: Figure,
    number: int,
    entry: Entry,
    is_solved: bool,
    corner: tuple[float, float],
    room: tuple[float, float],
) -> None:
    (left, top), (width, height), (world, givens, solution, difficulty) = corner, room, entry
    box = left / _WIDTH, 1 - (top + height) / _HEIGHT, width / _WIDTH, (height - _CAPTION) / _HEIGHT
    axes = page.add_axes(box, anchor="N")
    draw_puzzle(axes, world, givens, solution=solution if is_solved else None)
    drawn = axes.get_position()
    _write(page, drawn.x0 * _WIDTH + 0.04, top + 0.06, str(number), 11, weight="bold")
    if not is_solved:
        rating = f"{word_for(difficulty)}, {difficulty:.2f}"
        _write(page, drawn.x1 * _WIDTH - 0.04, top + 0.08, rating, 9, color=_GREY, ha="right")


def _write(page: Figure, left: float, top: float, text: str, size: float, **style: Any) -> None:
    page.text(left / _WIDTH, 1 - top / _HEIGHT, text, fontsize=size, va="top", **style)
