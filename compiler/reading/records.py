"""Grids in JSON: rows of symbols, a flat list or typed text, at any depth of a record."""

import json
import re
from collections.abc import Iterable, Iterator

from gw.compiler.grid import BLANK, Cells
from gw.compiler.reading.columns import PUZZLE_FIELDS, SOLUTION_FIELDS
from gw.compiler.reading.findings import Found, Misread
from gw.compiler.reading.grid_finder import GridFinder
from gw.compiler.reading.lines import read_line
from gw.compiler.reading.notation import Notation, notation_of

_GRID_FIELDS = ("grid", "board", "givens", "clues")  # Beside one, a mask or regions are no puzzle.
_GAP = re.compile(r"(?:\s+|#.*)*+")
_KEY = re.compile(r'\{\s*"[^"\n]*"\s*:')


def json_values(text: str, notation: Notation) -> list[tuple[int, object]] | None:
    """Each value of JSON or JSON Lines, with its line. None for other text, even in brackets."""
    decoder, values = json.JSONDecoder(), []
    line, counted, start = 1, 0, _past_gap(text, 0)
    if not text.startswith(("{", "["), start) or text[start] in notation.names:
        return None
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if not _KEY.search(text):
                return None
            line = text.count("\n", 0, min(error.pos, len(text.rstrip()))) + 1
            raise Misread(f"broken JSON: {error.msg}", line) from None
        except (ValueError, RecursionError):
            raise Misread("this JSON is too large or too deep to be a grid", line) from None
        values.append((line, value))
        start = _past_gap(text, end)
    a_row_a_line = len(values) > 1 and len(_items(values[0][1])) < notation.board.size
    return None if a_row_a_line and _is_flat(values[0][1]) else values


def json_grids(layout: GridFinder, values: list[tuple[int, object]]) -> Iterator[Found]:
    for line, value in values:
        try:
            yield from _grids(layout, value, line)
        except RecursionError:
            raise Misread("this JSON is too deep to be a grid", line) from None


def cells_of(notation: Notation, rows: object) -> Cells:
    """Rows of symbols, or one list of them all, with None for a blank."""
    board, items = notation.board, _items(rows)
    if len(items) != board.size or not _is_flat(items):
        table = [_items(row) for row in items]
        if len(table) != board.height or any(len(row) != board.width for row in table):
            raise Misread(f"a grid here is {board.height} rows of {board.width} symbols")
        items = [item for row in table for item in row]
    cells = []
    for word in ("" if item is None else str(item).strip() for item in items):
        if (code := notation.symbol(word) if word not in ("", "nan") else BLANK) is None:
            raise notation.unknown(word)
        cells.append(code)
    return tuple(cells)


def _grids(layout: GridFinder, value: object, line: int) -> list[Found]:
    notation, items = layout.notation, _items(value)
    if isinstance(value, dict):
        return _record(layout, value, line)
    if isinstance(value, str):
        return [layout.one(value, line)]
    texts = [item for item in items if isinstance(item, str)]
    if texts and len(texts) == len(items) != notation.board.size:
        return layout.grids((line, part) for text in texts for part in text.split("\n"))
    if items and _holds_many(notation, items[0]):
        return [grid for item in items for grid in _grids(layout, item, line)]
    # gw writes the symbols themselves in JSON, whatever --chars says.
    own = notation_of(notation.board, None, notation.blank)
    try:
        is_own = any(isinstance(item, int) for row in items for item in _items(row) or [row])
        spelling = own if is_own or notation.names == own.names else _either(notation, own, value)
        return [Found(line, cells_of(spelling, value))]
    except Misread as error:
        raise error.at(line) from None


def _either(notation: Notation, own: Notation, rows: object) -> Notation:
    words = (str(item) for row in _items(rows) for item in _items(row) or [row] if item)
    return own if all(word in own.codes for word in words) else notation


def _record(layout: GridFinder, record: dict[str, object], line: int) -> list[Found]:
    """The field of the wanted name, or else whichever fields have a grid's shape."""
    fields = {name.lower(): value for name, value in record.items() if value is not None}
    wanted = SOLUTION_FIELDS + PUZZLE_FIELDS if layout.solved else PUZZLE_FIELDS
    shaped = {name: v for name, v in fields.items() if _has_cells(layout.notation, v)}
    for name in wanted:
        if name in shaped or (name in fields and not shaped.keys() - SOLUTION_FIELDS):
            return _grids(layout, fields[name], line)
    others = [name for name in shaped if name not in SOLUTION_FIELDS]
    others = [name for name in others if name in _GRID_FIELDS][:1] or others
    if not others:
        raise Misread(f"this record has no `{wanted[0]}`", line)
    for name in others:
        layout.remarks.add(line, "took the field {} for the grid", name)
    # Two fields may spell the same grid, as a prompt and its rows do.
    lists = dict.fromkeys(tuple(_grids(layout, shaped[name], line)) for name in others)
    return layout.paired([grid for grids in lists for grid in grids])


def _has_cells(notation: Notation, value: object) -> bool:
    """Whether a value holds at least half a grid, sound or damaged."""
    if isinstance(value, dict):
        return any(_has_cells(notation, item) for item in value.values())
    if isinstance(value, str):
        lines = [read_line(notation, 0, text) for text in value.split("\n")]
        count = sum(len(line.text if line.damaged else line.cells) for line in lines)
        return 2 * count > notation.board.size
    items = _items(value)
    if any(_has_cells(notation, item) for item in items if isinstance(item, dict | list | str)):
        return True
    words = [str(item) for row in items for item in _items(row) or [row]]
    count = sum(len(notation.spelt(word) or ()) or word in ("None", "-1", "") for word in words)
    return 2 * count > notation.board.size


def _holds_many(notation: Notation, first: object) -> bool:
    """Whether a list that starts so holds records or grids, rather than one grid's rows."""
    board, items = notation.board, _items(first)
    is_grid = board.height > 1 and len(items) == board.size
    return isinstance(first, dict) or is_grid or any(isinstance(item, list) for item in items)


def _is_flat(value: object) -> bool:
    return not isinstance(value, dict) and not any(_items(item) for item in _items(value))


def _items(value: object) -> list[object]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, dict | str) else []


def _past_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
