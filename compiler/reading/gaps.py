"""An empty row of a table is a row of blanks, or a gap between two puzzles."""

from itertools import accumulate

from gw.compiler.grid import BLANK
from gw.compiler.reading.findings import Misread
from gw.compiler.reading.lines import Line
from gw.compiler.reading.notation import DRAWING, Notation


def without_gaps(notation: Notation, lines: list[Line]) -> list[Line]:
    """Keep the empty rows of a table that can only be rows of blanks, and drop the others."""
    empty = {line.number for line in lines if line.cells and _is_empty(line)}
    if not empty:
        return lines
    size, table = notation.board.size, [line for line in lines if line.cells]
    filled = [line for line in table if line.number not in empty]
    ends = list(accumulate(len(line.cells) for line in table))
    last = table[ends.index(size)].number if size in ends else 0
    if not filled or (table[0].number not in empty and filled[-1].number <= last):
        gaps = {number for number in empty if filled and number > last}
    elif (as_gaps := _gaps_lie_between_grids(notation, table, empty)) != (ends[-1] % size == 0):
        gaps = empty if as_gaps else set()
    elif any(line.damaged for line in lines):
        gaps = set()
    else:
        title = "cannot tell whether this empty row is a row of blanks or a gap between puzzles"
        raise Misread(title, min(empty), "put a . in a row of blanks, and delete a gap")
    return [line for line in lines if line.number not in gaps or not _is_empty(line)]


def _is_empty(line: Line) -> bool:
    bare = line.text.strip(DRAWING + ',;" \t')
    return not bare and set(line.cells) == {BLANK}


def _gaps_lie_between_grids(notation: Notation, lines: list[Line], empty: set[int]) -> bool:
    count = 0
    for line in lines:
        if line.number in empty and count % notation.board.size:
            return False
        count += 0 if line.number in empty else len(line.cells)
    return count % notation.board.size == 0
