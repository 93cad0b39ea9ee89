"""Other tools' puzzles as .gw text."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gw.compiler.grid import Board, Grid
from gw.compiler.ir import symbols_of
from gw.compiler.reading import open_grids, open_source, read_grids, unwrapped
from gw.compiler.world import World
from gw.dsl.diagnostics import Diagnostic, InputError, SourceFile, bad_input
from gw.worlds.exchange.fpuzzles import links, reader
from gw.worlds.exchange.fpuzzles.document import LARGEST_SIZE, Document, Fragment, parse_document
from gw.worlds.exchange.puzzlink import reader as puzzlink
from gw.worlds.loading import loads

_TYPED_SIZES = (25, 16, 9, 6, 4)  # Largest first: a 16x16 grid could pass for sixteen 4x4s.
# Other JSON, and the braces of C or Java, hold a typed Sudoku.
_FPUZZLES_JSON = re.compile(r'\s*\{.*"(?:size|given)"', re.DOTALL)
_CELLS_IN_A_LINK = re.compile(r"[=/][\d.]{81}(?![\w.])")  # Plain Sudoku sites spell the grid out.


@dataclass(frozen=True, slots=True)
class Imported:
    """A puzzle as the `text` of a .gw file, and as the `world` which that text gives."""

    text: str = field(repr=False)
    world: World
    warnings: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        return self.text


def import_puzzle(
    source: str | Path, *, chars: str | None = None, ignore_drawings: bool = False
) -> Imported:
    """Read a puzz.link or f-puzzles link, f-puzzles JSON, a typed Sudoku, or a file that holds one.

    A constraint that cannot be expressed raises `InputError`, which names it. So does a stored
    solution that breaks a rule and, unless `ignore_drawings`, a drawing with no constraint.
    """
    if isinstance(source, Path) or source == "-" or os.path.isfile(source):
        file, typed = open_source(source), None
    else:
        file, typed = SourceFile("the argument", source), source
    file = unwrapped(file)
    notes: list[str] = []
    if puzzlink.is_link(file.text):
        text = puzzlink.read(file.text, notes.append)
        return Imported(text, loads(text), _warnings(notes))
    if links.is_link(file.text) and not _CELLS_IN_A_LINK.search(file.text):
        document = parse_document(SourceFile("the link", links.unpack(file.text)))
    elif _FPUZZLES_JSON.match(file.text):
        document = parse_document(file)
    else:
        document = _document_of(_typed_sudoku(file, typed, chars, notes))
        notes = [note.removeprefix("note: ") for note in notes]
    text, world, titles = reader.read(document, ignore_drawings, notes)
    return Imported(text, world, _warnings(titles))


def _warnings(titles: Iterable[str]) -> tuple[Diagnostic, ...]:
    return tuple(Diagnostic(title, severity="warning") for title in titles)


def _typed_sudoku(file: SourceFile, typed: str | None, chars: str | None, notes: list[str]) -> Grid:
    def read(size: int) -> list[Grid]:
        board = Board(size, size, tuple(range(1, size + 1)))
        if typed:
            return open_grids(board, typed, chars, marks=True, note=notes.append)
        return read_grids(board, file, chars, marks=True, note=notes.append)

    grids: list[Grid] = []
    for size in () if chars else _TYPED_SIZES:
        with suppress(InputError):
            grids = grids or read(size)
    grids = grids or read(min(len(chars), LARGEST_SIZE) if chars else 9)
    if len(grids) > 1:
        title = f"{file.name} holds {len(grids)} puzzles, and a world has one"
        raise bad_input(title, hint="`gw solve WORLD FILE` reads them all as they are")
    return grids[0]


def _document_of(puzzle: Grid) -> Document:
    grid: list[list[Fragment]] = [
        [{"value": value, "given": True} for value in row] for row in puzzle.rows()
    ]
    for cell, mask in puzzle.marks:
        row, col = divmod(cell, puzzle.board.width)
        grid[row][col] = {"givenPencilMarks": [place + 1 for place in symbols_of(mask)]}
    return Document.model_validate({"size": puzzle.board.width, "grid": grid})
