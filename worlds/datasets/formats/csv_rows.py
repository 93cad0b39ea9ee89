"""The rows of a CSV of questions and answers, checked, in blocks that are cheap to hold."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK
from gw.compiler.reading import as_grid, columns
from gw.compiler.reading.findings import Misread
from gw.compiler.reading.notation import notation_of
from gw.compiler.support.files import text_lines
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.worlds.datasets.store.arrays import Integers

_WORLD_OF_SIZE = {16: "sudoku4", 36: "sudoku6", 81: "sudoku9"}
_QUESTION, _ANSWER = (
    ("question", *columns.PUZZLE_FIELDS),
    ("answer", *columns.SOLUTION_FIELDS),
)
_PART = ("split", "part", "set", "subset", "source")
_BLOCK = 8_192
_UNREAD = -2


class CsvBlock(NamedTuple):
    """`labels` holds the first word, in lower case, of the column that may name a row's part."""

    puzzles: Integers
    solutions: Integers
    labels: list[str]


class _Record(NamedTuple):
    line: int
    question: str
    answer: str
    label: str


def sudoku_for(path: Path) -> str:
    """The name of the Sudoku that has as many cells as the first question."""
    first = next(_records(path))
    size = len(re.sub(r"[\s,|\[\]]", "", first.question))
    if size not in _WORLD_OF_SIZE:
        cause, hint = f"no Sudoku has {size} cells", "name the puzzles' rules with --world"
        raise _no_grid(path, first, "question", cause, hint)
    return _WORLD_OF_SIZE[size]


def checked_blocks(path: Path, world: World, chars: str | None) -> Iterator[CsvBlock]:
    """Every answer is full, keeps its question's givens and obeys the world."""
    records = _records(path)

    def require(holds: NDArray[np.bool_], fault: str, hint: str = "") -> None:
        if not holds.all():
            raise bad_input(f"{path}:{block[holds.argmin()].line}: {fault}", hint=hint)

    while block := list(islice(records, _BLOCK)):
        puzzles, solutions = (_grids(path, block, c, world, chars) for c in ("question", "answer"))
        require((solutions != BLANK).all(axis=1), "the answer has a blank")
        agrees = ((puzzles == BLANK) | (puzzles == solutions)).all(axis=1)
        require(agrees, "the answer changes a given of the question")
        hint = "if the puzzles have other rules, name them with --world"
        for rule in world.rules:
            verdicts = obeyed(rule.constraints, solutions, len(world.board.symbols))
            require(verdicts, f"the answer breaks `{rule.name}` of {world.name}", hint)
        yield CsvBlock(puzzles, solutions, [record.label for record in block])


def _grids(
    path: Path, block: list[_Record], column: str, world: World, chars: str | None
) -> Integers:
    """Grids of a character a cell are looked up all at once, and the reader takes the others."""
    notation, size = notation_of(world.board, chars), world.board.size
    table = np.full(128, _UNREAD, np.int16)
    for word, code in notation.codes.items():
        if notation.longest == 1 and word.isascii() and not world.board.holes:
            table[ord(word)] = max(code, BLANK)
    texts = [getattr(record, column) for record in block]
    plain = "".join(text if len(text) == size and text.isascii() else " " * size for text in texts)
    grids = table[np.frombuffer(plain.encode(), np.uint8)].reshape(-1, size)
    for row in np.flatnonzero((grids == _UNREAD).any(axis=1)):
        try:
            grids[row] = as_grid(world.board, texts[row], chars).cells
        except InputError as error:
            fault = error.diagnostics[0]
            cause = fault.title if texts[row] else "it is empty"
            raise _no_grid(path, block[row], column, cause, fault.hint) from None
    return grids


def _no_grid(path: Path, record: _Record, column: str, cause: str, hint: str) -> InputError:
    if "E+" in getattr(record, column).upper():
        hint = "a spreadsheet has rounded it as a number; load that column as text"
    return bad_input(f"{path}:{record.line}: the {column} is no grid: {cause}", hint=hint)


def _records(path: Path) -> Iterator[_Record]:
    header, question, answer = _columns(path)
    part, found = header.column(_PART), False
    try:
        for line, row in columns.rows(text_lines(path), header):
            label = "" if part is None else re.split(r"[\W_]", row[part].strip().lower())[0]
            found = True
            yield _Record(line, row[question].strip(), row[answer].strip(), label)
    except Misread as error:
        raise bad_input(f"{path}:{error.line}: {error}") from None
    if not found:
        raise bad_input(f"{path} has a header and no puzzles")


def _columns(path: Path) -> tuple[columns.CsvHeader, int, int]:
    """The header, and the places of the question and the answer: by name, or else by shape."""
    above = None
    for line in columns.headers(text_lines(path)):
        question, answer = line.column(_QUESTION), line.column(_ANSWER)
        if question is not None and answer is not None:
            return line, question, answer
        grids = [at for at, text in enumerate(line.titles) if re.search("[0-9._# ]{12}", text)]
        if len(grids) == 2:
            grids.sort(key=lambda at: -sum(map(line.titles[at].count, "._0")))
            fits = above and len(above.titles) == len(line.titles)
            titles = above.titles if above and fits else ["\n"] * len(line.titles)
            return columns.CsvHeader(line.line - 1, line.separator, titles), grids[0], grids[1]
        if grids:
            break
        above = line if any(line.titles) else above
    hint = "the layout is source,question,answer,rating"
    raise bad_input(f"{path}:1: no header names a `question` and an `answer` column", hint=hint)
