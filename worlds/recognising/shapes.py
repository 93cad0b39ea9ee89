"""Familiar shapes among ground constraints, for pictures and for other tools."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import hypot, isqrt
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.sums import equation, fixed_total
from gw.compiler.grid import Board
from gw.compiler.support.chunks import chunks

Area: TypeAlias = tuple[ir.Cell, ...]


def box_shape(size: int) -> tuple[int, int]:
    """The height and width of a Sudoku's usual boxes. For a prime size they are its rows."""
    height = max(divisor for divisor in range(1, isqrt(size) + 1) if size % divisor == 0)
    return height, size // height


def offset(board: Board, start: ir.Cell, end: ir.Cell) -> tuple[int, int]:
    """Rows down and columns right, without wrapping."""
    return end // board.width - start // board.width, end % board.width - start % board.width


def share_side(board: Board, first: ir.Cell, second: ir.Cell) -> bool:
    return sum(map(abs, offset(board, first, second))) == 1


def touch(board: Board, first: ir.Cell, second: ir.Cell) -> bool:
    return max(map(abs, offset(board, first, second))) == 1


def rows_and_columns(board: Board) -> set[Area]:
    rows = chunks(range(board.size), board.width)
    columns = (range(start, board.size, board.width) for start in range(board.width))
    return {solid(board, line) for line in (*rows, *columns)}


def solid(board: Board, cells: Iterable[ir.Cell]) -> Area:
    return tuple(cell for cell in cells if cell not in board.holes)


def pieces(board: Board, area: Area) -> list[Area]:
    """The parts of the area that hang together by their sides."""
    unseen, found = set(area), []
    while unseen:
        piece = [min(unseen)]
        unseen.remove(piece[0])
        for cell in piece:
            near = {cell - 1, cell + 1, cell - board.width, cell + board.width} & unseen
            reached = sorted(other for other in near if share_side(board, cell, other))
            unseen.difference_update(reached)
            piece += reached
        found.append(tuple(piece))
    return found


def is_connected(board: Board, area: Area) -> bool:
    return len(pieces(board, area)) <= 1


def crossing(board: Board, line: Area) -> tuple[int, int] | None:
    """The step from cell to cell, if the line runs straight from one edge to another."""
    steps = {offset(board, a, b) for a, b in pairwise(line)}
    (row, col), (last_row, last_col) = (divmod(line[end], board.width) for end in (0, -1))
    for down, right in ((1, 1), (1, -1), (-1, 1), (-1, -1), (0, 1), (1, 0), (0, -1), (-1, 0)):
        ends = (row - down, col - right), (last_row + down, last_col + right)
        inside = (0 <= r < board.height and 0 <= c < board.width for r, c in ends)
        if steps <= {(down, right)} and not any(inside):
            return down, right
    return None


def regions_among(board: Board, constraints: Iterable[ir.Constraint]) -> list[Area]:
    """The boxes or jigsaw pieces: connected, with each symbol once, covering most cells."""
    lines = rows_and_columns(board)
    full = [
        c.cells
        for c in constraints
        if isinstance(c, ir.Distinct) and len(c.cells) == len(board.symbols)
        if c.cells not in lines and is_connected(board, c.cells)
    ]
    # Windows may be stated before the boxes that they overlap, so each start is tried.
    choices = (_disjoint(full[start:]) for start in range(min(len(full), 2 * board.width)))
    best = max(choices, key=len, default=[])
    return best if 2 * sum(map(len, best)) > board.size - len(board.holes) else []


def _disjoint(areas: Sequence[Area]) -> list[Area]:
    taken: set[ir.Cell] = set()
    chosen = []
    for area in areas:
        if taken.isdisjoint(area):
            taken.update(area)
            chosen.append(area)
    return chosen


def allowed_values(board: Board, pair: ir.Pair) -> set[tuple[int, int]]:
    values = board.values
    return {
        (values[first], values[second])
        for first, mask in enumerate(pair.allowed)
        for second in ir.symbols_of(mask)
    }


def plain_total(board: Board, constraint: ir.Constraint) -> int | None:
    """The total, if all that the constraint says is that its cells add up to one."""
    total = fixed_total(constraint, board.values)
    if total is not None and isinstance(constraint, ir.Pair):
        ways = sum(total - value in board.values for value in board.values)
        return total if len(allowed_values(board, constraint)) == ways else None
    return total


def as_arrow(board: Board, constraint: ir.Constraint) -> Area | None:
    """If one cell is the sum of the others: that cell, then the others, each near the last."""
    factors, total = equation(constraint, board.values) or ({}, 1)
    if total or sorted(factors.values()) != [-1] + [1] * (len(factors) - 1):
        return None
    path = [cell for cell, factor in factors.items() if factor < 0]
    while unseen := [cell for cell in factors if cell not in path]:
        path.append(nearest(board, path[-1], unseen))
    return tuple(path)


def nearest(board: Board, start: ir.Cell, cells: Iterable[ir.Cell]) -> ir.Cell:
    return min(cells, key=lambda cell: hypot(*offset(board, start, cell)))
