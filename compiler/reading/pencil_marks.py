"""Pencil marks in slots, as in the 729 characters of a 9x9 grid, and in braces among blanks."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from gw.compiler.grid import Cells, Grid
from gw.compiler.reading.findings import Found, Misread
from gw.compiler.reading.lines import misfit
from gw.compiler.reading.notation import Notation, marked
from gw.compiler.support.chunks import chunks

_BRACES = re.compile(r"\{([^{}\n]*)\}")


def in_braces(
    notation: Notation, text: str, read: Callable[[str], list[tuple[int, Grid]]]
) -> list[tuple[int, Grid]] | None:
    """Grids in which each pair of braces is one cell, or None if the text cannot be read so.

    It is read with a blank for each pair, and with a symbol: where those differ, the marks go.
    """
    groups = [re.findall(r"[^\s,]+", inside) for inside in _BRACES.findall(text)]
    words = [
        [w for word in g for w in ([word] if word in notation.codes else word)] for g in groups
    ]
    places = [{notation.codes.get(word, -1) for word in group} for group in words]
    if not places or any(min(group, default=-1) < 0 for group in places):
        return None
    try:
        blank, filled = (
            read(_BRACES.sub(by.replace("\\", r"\\"), text)) for by in (".", notation.names[0])
        )
    except Misread:
        return None
    pairs = list(zip(blank, filled, strict=False))
    cells = [[c for c, s in enumerate(a.cells) if s != b.cells[c]] for (_, a), (_, b) in pairs]
    if len(blank) != len(filled) or sum(map(len, cells)) != len(places):
        return None
    masks = (sum(1 << place for place in group) for group in places)
    return [
        (line, replace(grid, marks=tuple(zip(own, masks, strict=False))))
        for (line, grid), own in zip(blank, cells, strict=True)
    ]


def with_pencil_marks(notation: Notation, found: list[Found]) -> list[Found]:
    """Pencil marks give each cell a slot for every symbol, so they look like several grids."""
    symbols = len(notation.board.symbols)
    if symbols < 3 or notation.board.size < 16 or len(found) < symbols:
        return found
    if found[0].line == found[symbols - 1].line != found[-1].line:
        groups = [list(group) for _, group in groupby(found, lambda grid: grid.line)]
    elif _slots(notation, found[:symbols]):
        groups = list(chunks(found, symbols))
    else:
        return found
    return [grid for group in groups for grid in _folded(notation, group)]


def _slots(notation: Notation, grids: list[Found]) -> list[Cells] | None:
    """Each cell's slots, if most cells have their symbols in the right ones."""
    symbols, flat = len(notation.board.symbols), tuple(c for grid in grids for c in grid.cells)
    slots = list(chunks(flat, symbols))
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
