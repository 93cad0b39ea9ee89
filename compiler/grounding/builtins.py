"""The built-in names. The name of each parameter says what kind of value it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import signature
from itertools import pairwise
from typing import Any

from gw.compiler.grid import Board
from gw.compiler.grounding.arithmetic import Arithmetic
from gw.compiler.grounding.budget import Budget, Misuse
from gw.compiler.grounding.formulas import Logic
from gw.compiler.grounding.geometry import Geometry
from gw.compiler.grounding.values import (
    LISTS,
    Number,
    Place,
    Value,
    as_condition,
    as_integer,
    as_list,
    sort_key,
    wrong,
)
from gw.compiler.values import NamedSymbol


@dataclass
class Context:
    """What built-ins work with. The grid is declared first, and then the alphabet."""

    budget: Budget
    maths: Arithmetic
    alphabet: tuple[int, ...] | None = None
    geometry: Geometry | None = None

    @property
    def grid(self) -> Geometry:
        if self.geometry is None:
            raise Misuse("the grid is not known yet, since its size depends on this")
        return self.geometry

    def declare_alphabet(self, board: Board) -> None:
        self.grid.board = board
        self.maths = Arithmetic(board.values, Logic(len(board.symbols), self.budget))
        self.alphabet = tuple(
            NamedSymbol(i, s) if isinstance(s, str) else s for i, s in enumerate(board.symbols)
        )

    def items(self, value: Value) -> Sequence[Value]:
        listed = as_list(value)
        self.budget.spend(len(listed))
        return listed

    def numbers(self, function: str, items: Sequence[Value]) -> list[Number]:
        if not items:
            raise Misuse(f"an empty list has no `{function}`")
        return list(map(self.maths.number, items))

    def argument(self, parameter: str, value: Value) -> Any:
        if parameter in ("list", "region", "other"):
            return self.items(value)
        if parameter == "cell" and not isinstance(value, Place):
            raise wrong("a cell", value)
        if parameter == "drawing" and not isinstance(value, str):
            raise wrong("a string", value)
        if parameter == "number":
            return self.maths.number(value)
        return value if parameter in ("cell", "drawing", "symbol") else as_integer(value)


def _alphabet(context: Context) -> Value:
    if context.alphabet is None:
        raise Misuse("the alphabet is not known yet, since it depends on this")
    return context.alphabet


def _rotate(items: Sequence[Value], places: int) -> Value:
    cut = -places % len(items) if items else 0
    return (*items[cut:], *items[:cut])


def _transpose(context: Context, items: Sequence[Value]) -> Value:
    lines = [context.items(item) for item in items]
    if len({len(line) for line in lines}) > 1:
        raise Misuse("`transpose` needs lists of one length")
    return tuple(zip(*lines, strict=True))


def _flatten(context: Context, items: Sequence[Value]) -> Value:
    lists = [context.items(item) if isinstance(item, LISTS) else (item,) for item in items]
    return tuple(item for inner in lists for item in inner)


def _slice(items: Sequence[Value], first: int, last: int) -> Value:
    if last < first:
        return ()
    if first < 1 or last > len(items):
        raise Misuse(f"a list of {len(items)} has no items {first} to {last}", "they count from 1")
    return tuple(items[first - 1 : last])


def _without(context: Context, items: Sequence[Value], others: Sequence[Value]) -> Value:
    unwanted = {sort_key(other, context.budget) for other in others}
    pairs = (other for other in others if isinstance(other, LISTS) and len(other) == 2)
    unwanted |= {sort_key((pair[1], pair[0]), context.budget) for pair in pairs}
    return tuple(item for item in items if sort_key(item, context.budget) not in unwanted)


def _count(context: Context, items: Sequence[Value], symbol: Value) -> Value:
    maths = context.maths
    return maths.add((1, maths.number(maths.compare("==", item, symbol))) for item in items)


CONSTANTS: dict[str, Callable[[Context], Value]] = {
    "height": lambda x: x.grid.height,
    "width": lambda x: x.grid.width,
    "alphabet": _alphabet,
    "cells": lambda x: x.grid.cells,
    "rows": lambda x: x.grid.rows,
    "cols": lambda x: x.grid.cols,
    "diagonal": lambda x: x.grid.diagonal,
    "antidiagonal": lambda x: x.grid.antidiagonal,
}

FUNCTIONS: dict[str, Callable[..., Value]] = {
    "cell": lambda x, r, c: x.grid.cell(r, c),
    "row": lambda x, i: x.grid.row(i),
    "col": lambda x, j: x.grid.col(j),
    "rect": lambda x, r, c, h, w: x.grid.rect(r, c, h, w),
    "boxes": lambda x, h, w: x.grid.boxes(h, w),
    "moves": lambda x, dr, dc: x.grid.moves(dr, dc),
    "around": lambda x, cell: x.grid.around(cell),
    "regions": lambda x, drawing: x.grid.regions(drawing),
    "len": lambda x, list: len(list),
    "reverse": lambda x, list: tuple(reversed(list)),
    "rotate": lambda x, list, n: _rotate(list, n),
    "transpose": lambda x, list: _transpose(x, list),
    "flatten": lambda x, list: _flatten(x, list),
    "pairs": lambda x, list: tuple(pairwise(list)),
    "slice": lambda x, list, first, last: _slice(list, first, last),
    "without": lambda x, list, other: _without(x, list, other),
    "sum": lambda x, list: x.maths.add((1, x.maths.number(item)) for item in list),
    "min": lambda x, list: x.maths.smallest(x.numbers("min", list)),
    "max": lambda x, list: x.maths.largest(x.numbers("max", list)),
    "abs": lambda x, number: x.maths.largest([number, x.maths.add([(-1, number)])]),
    "count": lambda x, region, symbol: _count(x, region, symbol),
    "all": lambda x, list: x.maths.all_of([as_condition(item) for item in list]),
    "any": lambda x, list: x.maths.any_of([as_condition(item) for item in list]),
}

PARAMETERS = {name: tuple(signature(call).parameters)[1:] for name, call in FUNCTIONS.items()}
