"""The one reader of puzzles: typed text, JSON as gw prints it, and CSV with a header."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeAlias

from gw.compiler.grid import BLANK, Board, Grid, Symbol
from gw.compiler.support.files import decoded, read_text
from gw.compiler.text.notation import Notation, UnknownSymbol
from gw.dsl.diagnostics import InputError, SourceFile, Span, bad_input

GridLike: TypeAlias = Grid | str | Iterable[Iterable[Symbol | None]]

PUZZLE_FIELDS = ("puzzle", "question", "puzzles", "quizzes")
SOLUTION_FIELDS = ("solution", "answer", "solutions")
LINES_ABOVE_HEADER = 20
_WRAPPING = re.compile(r"^```\w*$|\Asep=.$", re.MULTILINE)  # From Markdown, and for Excel.
_GAP = re.compile(r"(?:\s+|#.*)*+")
_FILE_NAME = re.compile(r"[/\\]|\.[a-z]{2,5}$")


def read_grids(
    board: Board, source: SourceFile, chars: str | None = None, *, solved: bool = False
) -> list[Grid]:
    """Every grid in `source`, of which there is at least one.

    With `solved`, JSON and CSV give their solutions rather than their puzzles, and a blank is an
    error.
    """
    return _Reader(Notation(board, chars), unwrapped(source), solved).grids()


def unwrapped(source: SourceFile) -> SourceFile:
    """The text without what other programs put round it. Each line keeps its number."""
    text = io.StringIO(source.text.removeprefix("\ufeff"), newline=None).read()
    return SourceFile(source.name, _WRAPPING.sub("", text))


def open_grids(
    board: Board, argument: str | Path, chars: str | None = None, *, solved: bool = False
) -> list[Grid]:
    """The grids of a command's argument: a file, `-` for standard input, or the puzzle itself."""
    if isinstance(argument, Path) or argument == "-" or _is_file(argument):
        return read_grids(board, open_source(argument), chars, solved=solved)
    try:
        return read_grids(board, SourceFile("puzzle", argument), chars, solved=solved)
    except InputError:
        is_folder = argument.strip(".") and os.path.isdir(argument)
        if is_folder or ("\n" not in argument and _FILE_NAME.search(argument)):
            raise bad_input(f"there is no file {argument}") from None
        raise


def open_source(name: str | Path) -> SourceFile:
    """A file's text, or that of standard input for `-`."""
    if name != "-":
        return SourceFile(str(name), read_text(Path(name)))
    return SourceFile("stdin", "".join(decoded(sys.stdin.buffer, "stdin")))


def as_grid(board: Board, grid: GridLike, chars: str | None = None) -> Grid:
    """Exactly one grid, from typed text, from rows of symbols, or from another world's grid."""
    if isinstance(grid, str):
        return only(read_grids(board, SourceFile("puzzle", grid), chars))
    if isinstance(grid, Grid) and grid.board == board:
        return grid
    try:
        return _from_rows(Notation(board), grid.rows() if isinstance(grid, Grid) else grid)
    except UnknownSymbol as error:
        raise bad_input(str(error), hint=error.hint) from None


def only(grids: list[Grid]) -> Grid:
    if len(grids) != 1:
        raise bad_input(f"one puzzle is wanted here, and this text holds {len(grids)}")
    return grids[0]


def _is_file(name: str) -> bool:
    return os.path.exists(name) and not os.path.isdir(name)


def _from_rows(notation: Notation, rows: object, span: Span | None = None) -> Grid:
    board = notation.board
    table = [_items(row) for row in _items(rows)]
    if len(table) != board.height or any(len(row) != board.width for row in table):
        raise bad_input(f"a grid here is {board.height} rows of {board.width} symbols", span)
    words = (None if item is None else str(item) for row in table for item in row)
    return Grid(board, tuple(BLANK if word is None else notation.symbol(word) for word in words))


def _items(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, dict) else []


class _Line(NamedTuple):
    number: int
    cells: list[int]
    empty: bool  # Separators alone: a row of blanks, or a gap between tables.


@dataclass(frozen=True)
class _Reader:
    notation: Notation
    source: SourceFile
    solved: bool

    @property
    def _fields(self) -> tuple[str, ...]:
        return SOLUTION_FIELDS + PUZZLE_FIELDS if self.solved else PUZZLE_FIELDS

    def grids(self) -> list[Grid]:
        text = self.source.text
        start = self._past_gap(0)
        if text.startswith(("{", "["), start) and text[start] not in self.notation.names:
            grids = list(self._json())
        elif header := self._csv_header():
            grids = list(self._csv(*header))
        else:
            grids = self._typed(enumerate(text.split("\n"), 1))
        if not grids:
            raise bad_input(f"{self.source.name} holds no grid")
        return grids

    def _error(self, title: str, line: int, hint: str = "") -> InputError:
        return bad_input(title, self.source.line_span(line), hint=hint)

    def _unknown(self, error: UnknownSymbol, line: int) -> InputError:
        span = self.source.line_span(line)
        if (offset := span.text.find(error.word)) >= 0:
            span = Span(self.source, span.start + offset, span.start + offset + len(error.word))
        return bad_input(str(error), span, hint=error.hint)

    def _checked(self, grid: Grid, line: int) -> Grid:
        if self.solved and BLANK in grid.cells:
            cell = grid.board.cell_name(grid.cells.index(BLANK))
            raise self._error(f"a full grid is needed, but {cell} is blank", line)
        return grid

    def _typed(self, texts: Iterable[tuple[int, str]]) -> list[Grid]:
        return list(self._assemble(self._without_gaps(list(self._lines(texts)))))

    def _without_gaps(self, lines: list[_Line]) -> list[_Line]:
        """Keep the empty rows of a table that can only be rows of blanks, and drop the others."""
        filled = [line for line in lines if not line.empty]
        if len(filled) in (0, len(lines)):
            return lines
        size = self.notation.board.size
        ends = list(accumulate(len(line.cells) for line in lines))
        if size in ends and not lines[0].empty and filled[-1] in lines[: ends.index(size) + 1]:
            return lines[: ends.index(size) + 1]
        as_blanks, as_gaps = ends[-1] % size == 0, self._gaps_lie_between_grids(lines)
        if as_blanks != as_gaps:
            return lines if as_blanks else filled
        first = next(line.number for line in lines if line.empty)
        title = "cannot tell whether this empty row is a row of blanks or a gap between puzzles"
        raise self._error(title, first, "put a . in a row of blanks, and delete a gap")

    def _lines(self, texts: Iterable[tuple[int, str]]) -> Iterator[_Line]:
        for number, text in texts:
            if not (text := self.notation.without_comment(text)):
                continue
            try:
                cells = self.notation.cells(text)
            except UnknownSymbol as error:
                raise self._unknown(error, number) from None
            if cells:
                yield _Line(number, cells, max(cells) == BLANK and self.notation.is_empty_row(text))

    def _gaps_lie_between_grids(self, lines: list[_Line]) -> bool:
        size, count = self.notation.board.size, 0
        for line in lines:
            if line.empty and count % size:
                return False
            count += 0 if line.empty else len(line.cells)
        return count % size == 0

    def _assemble(self, lines: list[_Line]) -> Iterator[Grid]:
        """A grid may wrap anywhere, but it ends where a line does."""
        board = self.notation.board
        pending: list[_Line] = []
        cells: list[int] = []
        for line in lines:
            pending.append(line)
            cells += line.cells
            if len(cells) < board.size:
                continue
            ragged = len(pending) == board.height and self._odd_row(pending)
            if ragged or len(cells) % board.size or (len(cells) > board.size and len(pending) > 1):
                raise self._misfit(pending)
            for start in range(0, len(cells), board.size):
                grid = Grid(board, tuple(cells[start : start + board.size]))
                yield self._checked(grid, pending[0].number)
            pending, cells = [], []
        if pending:
            raise self._misfit(pending)

    def _odd_row(self, lines: list[_Line]) -> _Line | None:
        """The first line that is not a row, where most lines are."""
        odd = [line for line in lines if len(line.cells) != self.notation.board.width]
        return odd[0] if odd and 2 * len(odd) <= len(lines) else None

    def _misfit(self, lines: list[_Line]) -> InputError:
        board = self.notation.board
        hint = "a blank is written . or _, and a note needs a # before it"
        if row := self._odd_row(lines):
            title = f"this row has {len(row.cells)} cells, but the grid is {board.width} wide"
            return self._error(title, row.number, hint)
        one_a_line = 2 * len(lines[0].cells) > board.size
        count = sum(len(line.cells) for line in (lines[:1] if one_a_line else lines))
        shape = f"a {board.height}x{board.width} grid has {board.size}"
        return self._error(f"this puzzle has {count} cells, but {shape}", lines[0].number, hint)

    def _field(self, text: str, line: int) -> Grid:
        """The one grid in a field of a record that starts on `line`."""
        grids = self._typed((line, part) for part in text.split("\n"))
        if len(grids) != 1:
            raise self._error(f"this record holds {len(grids)} grids where one is wanted", line)
        return grids[0]

    def _past_gap(self, position: int) -> int:
        gap = _GAP.match(self.source.text, position)
        return gap.end() if gap else position

    def _json(self) -> Iterator[Grid]:
        text, decoder = self.source.text, json.JSONDecoder()
        line, counted, end = 1, 0, 0
        while (start := self._past_gap(end)) < len(text):
            line, counted = line + text.count("\n", counted, start), start
            try:
                value, end = decoder.raw_decode(text, start)
            except json.JSONDecodeError as error:
                at = min(error.pos, len(text.rstrip()))
                raise bad_input(
                    f"broken JSON: {error.msg}", Span(self.source, at, at + 1)
                ) from None
            except (ValueError, RecursionError):
                raise self._error("this JSON is too large or too deep to be a grid", line) from None
            for record in value if _holds_many(value) else [value]:
                yield self._record(record, line, Span(self.source, start, end))

    def _record(self, value: object, line: int, span: Span) -> Grid:
        if isinstance(value, dict):
            found = [value[name] for name in self._fields if value.get(name) is not None]
            if not found:
                raise self._error(f"this record has no `{self._fields[0]}`", line)
            value = found[0]
        if isinstance(value, str):
            return self._field(value, line)
        try:
            return self._checked(_from_rows(Notation(self.notation.board), value, span), line)
        except UnknownSymbol as error:
            raise self._unknown(error, line) from None

    def _csv_header(self) -> tuple[int, str, int] | None:
        """The header's line, its separator, and the place of the wanted column in it."""
        lines = self.source.text.split("\n", LINES_ABOVE_HEADER)[:LINES_ABOVE_HEADER]
        wanted = [name for name in self._fields if name not in self.notation.names]
        headers = []
        for number, line in enumerate(lines, 1):
            separator = max(",;\t|", key=line.count)
            if self._holds_cells(line, separator):
                break
            titles = [title.strip().strip('"').strip().lower() for title in line.split(separator)]
            places = [titles.index(name) for name in wanted if name in titles]
            if places and not line.startswith("#"):
                headers.append((number, separator, places[0]))
        # A title above the header may itself read "Puzzles".
        return headers[-1] if headers else None

    def _holds_cells(self, line: str, separator: str) -> bool:
        """Whether a line is rows of a grid or a record with one, and so no title to pass over."""
        board, line = self.notation.board, self.notation.without_comment(line)
        for text, unit in ((line, board.width), *((f, board.size) for f in line.split(separator))):
            with suppress(UnknownSymbol):
                cells = self.notation.cells(text)
                if max(cells, default=BLANK) != BLANK and len(cells) % unit == 0:
                    return True
        return False

    def _csv(self, header_line: int, separator: str, column: int) -> Iterator[Grid]:
        header, *lines = io.StringIO(self.source.text).readlines()[header_line - 1 :]
        lines = ["\n" if line == header else line for line in lines]  # Files joined end to end.
        if separator not in header and '"' not in self.source.text:  # A list under a title.
            yield from self._typed(
                enumerate((line.rstrip("\n") for line in lines), header_line + 1)
            )
            return
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        line = header_line + 1
        try:
            for row in rows:
                if "".join(row).strip() and not row[0].startswith("#"):
                    yield self._field(row[column] if column < len(row) else "", line)
                line = header_line + 1 + rows.line_num
        except csv.Error as error:
            raise self._error(f"broken CSV: {error}", line) from None


def _holds_many(value: object) -> bool:
    """Whether a JSON value is a list of records or of grids, rather than the rows of one grid."""
    if not isinstance(value, list) or not value:
        return False
    first = value[0]
    return isinstance(first, dict | str) or any(isinstance(row, list) for row in _items(first))
