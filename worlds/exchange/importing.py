"""Other tools' puzzles as .gw text."""

import os
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.text.reading import as_grid, open_grids, open_source, read_grids, unwrapped
from gw.compiler.world import World
from gw.dsl.diagnostics import Diagnostic, InputError, SourceFile, bad_input, did_you_mean
from gw.worlds.exchange.fpuzzles import links
from gw.worlds.exchange.fpuzzles.document import LARGEST_SIZE, Document, parse_document
from gw.worlds.exchange.fpuzzles.statements import KEYS, Translation, quoted
from gw.worlds.loading import loads

_COSMETIC = {"line", "text", "circle", "rectangle", "cage", "fogofwar", "foglight"}
_SETTINGS = {"disabledlogic", "truecandidatesoptions", "highlightConflicts"}
_BANS = {"ratio", "xv", "foglight"}
_TYPED_SIZES = (25, 16, 9, 6, 4)  # Largest first: a 16x16 grid could pass for sixteen 4x4s.


@dataclass(frozen=True, slots=True)
class Imported:
    """A puzzle as the `text` of a .gw file, and as the `world` which that text gives."""

    text: str = field(repr=False)
    world: World
    warnings: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        return self.text


def import_puzzle(source: str | Path, *, chars: str | None = None) -> Imported:
    """Read an f-puzzles link, its JSON, or a typed Sudoku; or a file that holds one of them.

    A constraint that cannot be expressed raises `InputError`, which names it.
    """
    if isinstance(source, Path) or source == "-" or os.path.isfile(source):
        file, typed = open_source(source), None
    else:
        file, typed = SourceFile("the argument", source), source
    file = unwrapped(file)
    if links.is_link(file.text):
        document = parse_document(SourceFile("the link", links.unpack(file.text)))
    elif file.text.lstrip().startswith("{"):
        document = parse_document(file)
    else:
        document = _document_of(_typed_sudoku(file, typed, chars))
    _refuse_unknown(document)
    text = _source_text(document)
    world = loads(text, name="imported.gw")
    titles = [*_left_out(document), *_doubts(document, world)]
    return Imported(text, world, tuple(Diagnostic(title, severity="warning") for title in titles))


def _typed_sudoku(file: SourceFile, typed: str | None, chars: str | None) -> Grid:
    def read(size: int) -> list[Grid]:
        board = Board(size, size, tuple(range(1, size + 1)))
        return open_grids(board, typed, chars) if typed else read_grids(board, file, chars)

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
    grid = [[{"value": value, "given": True} for value in row] for row in puzzle.rows()]
    return Document.model_validate({"size": puzzle.board.width, "grid": grid})


def _refuse_unknown(document: Document) -> None:
    known = KEYS | _COSMETIC | _SETTINGS
    errors = [
        Diagnostic(f"cannot import the constraint {_shown(key)}", hint=did_you_mean(key, KEYS))
        for key, value in document.extras.items()
        if key not in known and not isinstance(value, str)
    ]
    errors += [
        Diagnostic(f"cannot import the negative constraint {_shown(key)}")
        for key in document.negative
        if key not in _BANS
    ]
    if errors:
        raise InputError(*errors[:20])


def _source_text(document: Document) -> str:
    translation = Translation(document)
    credit = " by ".join(filter(None, (document.title or "A puzzle", document.author)))
    header = _comment(credit)
    if document.ruleset.strip():
        header += [
            "#",
            "# The rules in prose, which gw does not read:",
            *_comment(document.ruleset),
        ]
    paragraphs = [header + translation.frame(), *translation.paragraphs()]
    if (givens := _givens(document)).clues:
        paragraphs.append([f"given {quoted(str(givens).splitlines())}"])
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs) + "\n"


def _givens(document: Document) -> Grid:
    size = document.size
    board = Board(size, size, tuple(range(1, size + 1)))
    places = {str(symbol): place for place, symbol in enumerate(board.symbols)}
    cells = []
    for cell, square in enumerate(square for row in document.grid for square in row):
        clue = str(square.value) if square.given and square.value else ""
        if clue not in ("", "0", *places):
            raise bad_input(
                f"the given {_shown(clue)} in {board.cell_name(cell)} is not in 1..{size}"
            )
        cells.append(places.get(clue, BLANK))
    return Grid(board, tuple(cells))


def _left_out(document: Document) -> Iterator[str]:
    cosmetic = [f"`{key}`" for key in document.extras if key in _COSMETIC]
    if any(square.colour for row in document.grid for square in row):
        cosmetic.append("cell colours")
    if cosmetic:
        yield f"cosmetic marks are left out, with any rule behind them: {', '.join(cosmetic)}"
    if document.ruleset.strip():
        yield "the rules in prose (`ruleset`) are only a comment: add any that the marks do not say"
    for key in sorted(document.extras.keys() - KEYS - _COSMETIC - _SETTINGS):
        yield f"the note {_shown(key)} is left out"


def _doubts(document: Document, world: World) -> Iterator[str]:
    """A stated solution is a check on the translation."""
    stated = document.solution
    if isinstance(stated, list) and not any(isinstance(row, list) for row in stated):
        stated = " ".join(str(value or ".") for value in stated)
    try:
        solution = as_grid(world.board, stated)
    except InputError:
        return
    symbols = len(world.board.symbols)
    if BLANK not in solution.cells:
        for rule in world.rules:
            if not obeyed(rule.constraints, [solution.cells], symbols)[0]:
                yield f"the puzzle's own `solution` breaks {rule.name}"


def _comment(prose: str) -> list[str]:
    lines = (line for part in prose.splitlines() for line in textwrap.wrap(_printable(part), 96))
    return [f"# {line}" for line in lines]


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _shown(key: str) -> str:
    return f"`{_printable(key[:40])}`"
