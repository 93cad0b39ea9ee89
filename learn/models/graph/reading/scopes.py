"""The sets of cells that a rule may bind, and a number for each tuple of symbols on them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.grid import Board

Array: TypeAlias = NDArray[Any]
Point: TypeAlias = tuple[int, int]
Shape: TypeAlias = tuple[Point, ...]
Scope: TypeAlias = tuple[int, ...]

_MOST_TUPLES = 6_561  # Of one scope.
_FEW_CELLS = 4  # Larger scopes get a small part of the budget.
_GROWN_A_SCOPE = 5  # Shapes to try, for each scope that there is room for.
_SLANT = 0.3  # What a diagonal step costs beyond a straight one.
_IN_LINE = 0.5  # A shape within one row or column counts for this share of its cost.


class Block(NamedTuple):
    """The scopes with one number of cells."""

    cells: Array  # (scopes, arity)
    tuples: slice


class Scopes:
    """A scope's tuples are numbered in a row, with its first cell as the highest digit."""

    def __init__(self, board: Board, scopes: Iterable[Scope]) -> None:
        self.board, self.symbols = board, len(board.symbols)
        distinct: dict[frozenset[int], Scope] = {}
        for scope in scopes:
            distinct.setdefault(frozenset(scope), scope)
        self.scopes = sorted(distinct.values(), key=len)
        self._places = {frozenset(scope): place for place, scope in enumerate(self.scopes)}
        self.sizes = np.array([self.symbols ** len(scope) for scope in self.scopes], np.int64)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.size = int(self.sizes.sum())
        self.strides = np.zeros((board.size, len(self.scopes)), np.float32)
        self.blocks, first = [], 0
        for arity, alike in groupby(self.scopes, len):
            cells, start = np.array(list(alike)), int(self.starts[first])
            self.blocks.append(Block(cells, slice(start, start + len(cells) * self.symbols**arity)))
            columns = np.arange(first, first + len(cells))[:, None]
            self.strides[cells, columns] = self.symbols ** np.arange(arity)[::-1]
            first += len(cells)

    def __contains__(self, scope: Scope) -> bool:
        return frozenset(scope) in self._places

    def tuples(self, grids: Array) -> Array:
        """The number of the tuple that each full grid has on each scope."""
        numbers: Array = (grids.astype(np.float32) @ self.strides).astype(np.int64) + self.starts
        return numbers

    def counts(self, grids: Array) -> Array:
        return np.bincount(self.tuples(grids).ravel(), minlength=self.size)

    def numbers(self, scope: Scope) -> Array:
        """The numbers of a scope's tuples, for its cells in this order and not the stored one."""
        place = self._places[frozenset(scope)]
        order = tuple(map(self.scopes[place].index, scope))
        numbers: Array = self.starts[place] + _reordered(self.symbols, order)
        return numbers

    def cells_and_symbols(self, number: int) -> Iterator[tuple[int, int]]:
        place = int(self.starts.searchsorted(number, "right")) - 1
        number -= int(self.starts[place])
        for cell in reversed(self.scopes[place]):
            number, symbol = divmod(number, self.symbols)
            yield cell, symbol

    def as_stored(self, scope: Scope, table: Array) -> tuple[Scope, Array]:
        """A scope and a table of its tuples, with the cells in the stored order."""
        stored = self.scopes[self._places[frozenset(scope)]]
        return stored, table[_reordered(self.symbols, tuple(map(scope.index, stored)))]


@cache
def _reordered(symbols: int, order: tuple[int, ...]) -> Array:
    return (
        np.arange(symbols ** len(order)).reshape((symbols,) * len(order)).transpose(order).ravel()
    )


def at_origin(points: Iterable[Point]) -> Shape:
    points = tuple(points)
    top, left = min(row for row, _ in points), min(column for _, column in points)
    return tuple((row - top, column - left) for row, column in points)


def turns(points: Sequence[Point]) -> Iterator[Shape]:
    """The eight rotations and reflections, with the points in their order."""
    for flipped in (points, [point[::-1] for point in points]):
        for down, across in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            yield at_origin((down * row, across * column) for row, column in flipped)


def placed(board: Board, shape: Shape) -> tuple[Array, Array]:
    """Wherever the shape fits: its top left corner, and its cells."""
    corners = np.stack(np.divmod(np.arange(board.size), board.width), 1)
    rows, columns = (corners[:, None] + np.array(shape)).transpose(2, 0, 1)
    height, width = np.max(shape, 0) + 1
    fits = (board.wrap_rows | (rows < board.height)) & (board.wrap_cols | (columns < board.width))
    cells = rows % board.height * board.width + columns % board.width
    fits &= ~np.isin(cells, board.holes) & (height <= board.height) & (width <= board.width)
    return corners[fits.all(1)], cells[fits.all(1)]


def places(board: Board, shape: Shape) -> list[Scope]:
    return list(map(tuple, placed(board, shape)[1].tolist()))


@lru_cache(maxsize=8)
def shapes_by_size(board: Board, tuples: int, scopes: int, cells: int) -> list[list[Shape]]:
    """Shapes of one cell, of two, and so on. Of each size, the tightest that fit these budgets."""
    symbols, sizes = len(board.symbols), list[list[Shape]]()
    kept: dict[Shape, float] = {}
    for arity in range(1, cells + 1):
        room = min(scopes if arity <= _FEW_CELLS else scopes // 16, tuples // symbols**arity)
        if symbols**arity > _MOST_TUPLES or (sizes and not kept):
            break
        costs: dict[Shape, float] = (
            _grown(board, kept, _GROWN_A_SCOPE * room) if sizes else {((0, 0),): 0.0}
        )
        seen, kept = set[frozenset[int]](), {}
        for shape in sorted(costs, key=lambda shape: (_looseness(shape, costs[shape]), shape)):
            fresh = set(map(frozenset, places(board, shape))) - seen
            if len(seen) + len(fresh) > room:
                break
            if fresh:
                seen |= fresh
                kept[shape] = costs[shape]
        sizes.append(list(kept))
    return sizes


def _looseness(shape: Shape, cost: float) -> float:
    return cost * (_IN_LINE if 0 in map(max, zip(*shape, strict=True)) else 1)


def _grown(board: Board, costs: dict[Shape, float], most: int) -> dict[Shape, float]:
    """Each shape with one more cell. A cost is the length of a tree that joins the cells."""
    steps = sorted(
        (max(abs(down), abs(across)) + _SLANT * min(abs(down), abs(across)), down, across)
        for down in range(1 - board.height, board.height)
        for across in range(1 - board.width, board.width)
    )[1:]
    grown: dict[Shape, float] = {}
    for shape, cost in costs.items():
        for length, down, across in steps[: max(8, most // (len(costs) * len(shape)))]:
            for point in {(row + down, column + across) for row, column in shape} - set(shape):
                larger = at_origin(sorted((*shape, point)))
                grown[larger] = min(grown.get(larger, np.inf), cost + length)
    return grown
