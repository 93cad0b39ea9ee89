"""Pencil marks in slots, as in the 729 characters of a 9x9 grid."""

from itertools import groupby

from gw.compiler.grid import Cells
from gw.compiler.text.reading.findings import Found, Misread
from gw.compiler.text.reading.lines import misfit
from gw.compiler.text.reading.notation import Notation, marked


def with_pencil_marks(notation: Notation, found: list[Found]) -> list[Found]:
    """Pencil marks give each cell a slot for every symbol, so they look like several grids."""
    symbols = len(notation.board.symbols)
    if symbols < 3 or notation.board.size < 16 or len(found) < symbols:
        return found
    if found[0].line == found[symbols - 1].line != found[-1].line:
        groups = [list(group) for _, group in groupby(found, lambda grid: grid.line)]
    elif _slots(notation, found[:symbols]):
        groups = [found[start : start + symbols] for start in range(0, len(found), symbols)]
    else:
        return found
    return [grid for group in groups for grid in _folded(notation, group)]


def _slots(notation: Notation, grids: list[Found]) -> list[Cells] | None:
    """Each cell's slots, if most cells have their symbols in the right ones."""
    symbols, flat = len(notation.board.symbols), tuple(c for grid in grids for c in grid.cells)
    slots = [flat[start : start + symbols] for start in range(0, len(flat), symbols)]
    return slots if 4 * sum(map(_in_slots, slots)) > 3 * len(slots) else None


def _folded(notation: Notation, grids: list[Found]) -> list[Found]:
    if not (slots := _slots(notation, grids)):
        return grids
    line = grids[0].line
    if len(slots) != notation.board.size:
        raise misfit(notation, len(slots)).at(line)
    for cell, slot in enumerate(slots):
        if not _in_slots(slot):
            title = f"the pencil marks of {notation.board.cell_name(cell)} are missing or misplaced"
            raise Misread(title, grids[cell * len(grids) // len(slots)].line)
    return [Found(line, tuple(marked({c for c in slot if c >= 0}) for slot in slots))]


def _in_slots(slot: Cells) -> bool:
    return max(slot) >= 0 and all(code < 0 or code == place for place, code in enumerate(slot))
