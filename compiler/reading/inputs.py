"""Grids from a text, a file, a command's argument or a Python value."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from gw.compiler.grid import BLANK, Board, Grid, Symbol
from gw.compiler.reading import columns
from gw.compiler.reading.assumptions import assumptions
from gw.compiler.reading.findings import Found, Misread, Remarks
from gw.compiler.reading.formats import as_typed
from gw.compiler.reading.grid_finder import GridFinder
from gw.compiler.reading.lines import read_line
from gw.compiler.reading.notation import notation_of
from gw.compiler.reading.pencil_marks import in_braces
from gw.compiler.reading.records import cells_of, json_grids, json_values
from gw.compiler.support.files import decoded, read_text
from gw.compiler.world import Rule
from gw.dsl.diagnostics import InputError, SourceFile, bad_input

GridLike: TypeAlias = Grid | str | Iterable[Iterable[Symbol | None]]
Note: TypeAlias = Callable[[str], object]

_WRAPPING = re.compile(r"^```\w*$|\Asep=.$", re.MULTILINE)  # From Markdown, and for Excel.
_FILE_NAME = re.compile(r"[/\\]|\.[a-z]{2,10}$")


def read_grids(
    board: Board,
    source: SourceFile,
    chars: str | None = None,
    *,
    solved: bool = False,
    marks: bool = False,
    note: Note | None = None,
    obeying: Sequence[Rule] = (),
) -> list[Grid]:
    """Every grid in `source`, of which there is at least one.

    With `solved`, a solution is taken in place of its puzzle, and a blank is an error. Pencil marks
    are an error without `marks`. `note` is told what was skipped or assumed. Solved grids
    that break a rule which they should be `obeying` are an error too.
    """
    source = unwrapped(source)
    try:
        found, remarks = _read_or_braced(board, source.text, chars, solved)
        for line, grid in found:
            if grid.marks and not marks:
                title = "this puzzle has pencil marks, and only plain givens can be used here"
                raise Misread(title, line, "`gw solve` and `gw count` take them")
            if solved and BLANK in grid.cells:
                cell = board.cell_name(grid.cells.index(BLANK))
                raise Misread(f"a full grid is needed, but {cell} is blank", line)
            if grid.marks:
                remarks.add(line, "took several symbols in a cell for its candidates")
        if breach := first_breach(obeying, [grid.cells for _, grid in found], len(board.symbols)):
            title = f"this grid breaks `{breach[1].name}`, a rule of the base"
            raise Misread(title, found[breach[0]][0], "`gw check` names the cells")
    except Misread as error:
        raise error.placed(source) from None
    if not found:
        raise bad_input(f"{source.name} holds no grid")
    if note:
        for text in remarks.texts(source.name):
            note(text)
    return [grid for _, grid in found]


def read_json(board: Board, source: SourceFile) -> list[tuple[int, object]]:
    """Each value of JSON or JSON Lines, with its line. Empty for any other text."""
    source = unwrapped(source)
    try:
        return json_values(source.text, notation_of(board)) or []
    except Misread as error:
        raise error.placed(source) from None


def first_breach(rules: Sequence[Rule], grids: Any, symbols: int) -> tuple[int, Rule] | None:
    """The place of the first full grid that breaks one of the rules, and that rule."""
    if not rules or not len(grids):
        return None
    from gw.compiler.evaluator import obeyed

    verdicts = ((obeyed(rule.constraints, grids, symbols), rule) for rule in rules)
    breaches = ((int(kept.argmin()), rule) for kept, rule in verdicts if not kept.all())
    return min(breaches, key=lambda breach: breach[0], default=None)


def _read_or_braced(
    board: Board, text: str, chars: str | None, solved: bool
) -> tuple[list[tuple[int, Grid]], Remarks]:
    try:
        return _read(board, text, chars, solved)
    except Misread:
        notation = notation_of(board, chars)
        if found := in_braces(notation, text, lambda plain: _read(board, plain, chars, solved)[0]):
            return found, Remarks()
        raise


def _read(
    board: Board, text: str, chars: str | None, solved: bool
) -> tuple[list[tuple[int, Grid]], Remarks]:
    """Read under the first assumption that fits the whole text, or raise the furthest fault."""
    plain = notation_of(board, chars)
    text = plain.with_holes_marked(text)
    faults: list[tuple[int, int, Misread]] = []
    values = json_values(text, plain)
    for notation, assumed, evidence in assumptions(plain, text, chars):
        layout = GridFinder(notation, Remarks(), solved)
        for remark in assumed:
            layout.remarks.add(0, remark)
        try:
            found = list(json_grids(layout, values)) if values else _typed(layout, text)
            grids = [(grid.line, notation.grid(grid)) for grid in found]
            if notation.marks and sum(len(grid.marks) for _, grid in grids) < 2:
                continue  # More likely a key struck twice.
            if grids or not faults:
                return grids, layout.remarks
        except Misread as fault:
            if (evidence and not fault.refutes) or not faults:
                faults.append((fault.line, evidence, fault))
    raise max(faults, key=lambda fault: fault[:2])[2]


def _typed(layout: GridFinder, text: str) -> list[Found]:
    lines = as_typed(text, layout.notation, layout.remarks).split("\n")
    if header := _header(layout, lines):
        column = header.column(columns.SOLUTION_FIELDS) if layout.solved else None
        column = header.column(columns.PUZZLE_FIELDS) if column is None else column
        if column is not None:
            rows = list(columns.rows((f"{line}\n" for line in lines), header, layout.board.size))
            # A column titled `puzzle` may only number them.
            if not rows or not all(0 < 2 * len(row[column]) < layout.board.size for _, row in rows):
                return [layout.one(row[column], line) for line, row in rows]
    return layout.grids(enumerate(lines, 1))


def _header(layout: GridFinder, lines: list[str]) -> columns.CsvHeader | None:
    """The last line before any cells that names a column of grids, if a record follows it."""
    names = set(columns.PUZZLE_FIELDS + columns.SOLUTION_FIELDS) - set(layout.notation.names)
    found = None
    for header in columns.headers(lines):
        line = read_line(layout.notation, header.line, lines[header.line - 1])
        if names.intersection(header.titles):
            found = header
        elif line.damaged or max(line.cells, default=BLANK) >= 0 or line.text.count('"') % 2:
            is_record = found and (found.separator in line.text or '"' in line.text)
            return (
                found
                if is_record and found and len(found.titles) > ('"' not in line.text)
                else None
            )
    return found


def unwrapped(source: SourceFile) -> SourceFile:
    """The text without what other programs put round it. Each line keeps its number."""
    text = io.StringIO(source.text.replace("\ufeff", ""), newline=None).read()
    return SourceFile(source.name, _WRAPPING.sub("", text))


def open_grids(
    board: Board,
    argument: str | Path,
    chars: str | None = None,
    *,
    solved: bool = False,
    marks: bool = False,
    note: Note | None = None,
    obeying: Sequence[Rule] = (),
) -> list[Grid]:
    with opened(argument) as source:
        return read_grids(
            board, source, chars, solved=solved, marks=marks, note=note, obeying=obeying
        )


@contextmanager
def opened(argument: str | Path) -> Iterator[SourceFile]:
    """The text of a command's argument: a file, `-` for standard input, or the puzzle itself.

    If it then cannot be read and looks like a file's name, the error is that there is no such file.
    """
    name = str(argument)
    is_file = os.path.exists(name) and not os.path.isdir(name)
    is_typed = not (isinstance(argument, Path) or name == "-" or is_file)
    source = SourceFile("puzzle", name) if is_typed else open_source(argument)
    try:
        yield source
    except InputError:
        is_folder = name.strip(".") and os.path.isdir(name)
        is_name = "\n" not in name and "://" not in name and _FILE_NAME.search(name)
        if is_typed and (is_folder or (is_name and re.search("[a-zA-Z]", name))):
            raise bad_input(f"there is no file {name}") from None
        raise


def open_source(name: str | Path) -> SourceFile:
    """A file's text, or that of standard input for `-`."""
    if name != "-":
        return SourceFile(str(name), read_text(Path(name)))
    return SourceFile("stdin", "".join(decoded(sys.stdin.buffer, "stdin")))


def as_grid(board: Board, grid: GridLike, chars: str | None = None, *, marks: bool = False) -> Grid:
    """Exactly one grid, from typed text, from rows of symbols, or from another world's grid."""
    if isinstance(grid, str):
        return only(read_grids(board, SourceFile("puzzle", grid), chars, marks=marks))
    if isinstance(grid, Grid) and grid.board == board:
        return grid
    notation = notation_of(board)
    rows = grid.rows() if isinstance(grid, Grid) else grid
    if isinstance(rows, list | tuple) and len(rows) != board.size:
        rows = [list(row) if isinstance(row, str) else row for row in rows]
    try:
        codes = notation.without_holes(cells_of(notation, rows))
        return Grid(board, tuple(max(code, BLANK) for code in codes))
    except Misread as error:
        raise bad_input(str(error), hint=error.hint) from None


def only(grids: list[Grid]) -> Grid:
    if len(grids) != 1:
        raise bad_input(f"one puzzle is wanted here, and this text holds {len(grids)}")
    return grids[0]
