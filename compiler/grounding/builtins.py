"""The built-in names. The name of each parameter says what kind of value it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from inspect import signature
from itertools import pairwise
from typing import Any

from gw.compiler import ir
from gw.compiler.grid import Board
from gw.compiler.grounding import layouts, lists
from gw.compiler.grounding.arithmetic import Arithmetic
from gw.compiler.grounding.budget import Budget, Misuse
from gw.compiler.grounding.chance import Chance, Dice
from gw.compiler.grounding.formulas import Logic
from gw.compiler.grounding.geometry import Geometry
from gw.compiler.grounding.graphs import GraphValue, as_graph
from gw.compiler.grounding.kinds import (
    LISTS,
    Condition,
    Scope,
    as_condition,
    as_integer,
    as_list,
    as_region,
    as_regions,
    entries_of,
    sort_key,
    wrong,
)
from gw.compiler.values import Entry, Filtered, NamedSymbol, Place, Value
from gw.dsl.syntax import Call

_AS_THEY_ARE = ("vertex", "target", "cell", "drawing", "symbol", "default", "line", "items")


@dataclass
class Context:
    """What built-ins work with. The grid is declared first, and then the alphabet."""

    budget: Budget
    maths: Arithmetic
    alphabet: tuple[int, ...] | None = None
    geometry: Geometry | None = None
    chance: Chance | None = None  # Only a `layout` and `clues` have one.
    has_rolled: bool = False
    call: tuple[Call, Scope] | None = None  # That of the built-in which is at work.
    clued: frozenset[ir.Cell] | None = None  # What the instances in force name, once that is known.
    # By the identity of a list, which is kept so that no other can take it.
    _graphs: dict[int, tuple[Value, GraphValue]] = field(default_factory=dict)

    @property
    def grid(self) -> Geometry:
        if self.geometry is None:
            raise Misuse("the grid is not known yet, since its size depends on this")
        return self.geometry

    @property
    def dice(self) -> Dice:
        if self.chance is None or self.call is None:
            hint = "write `layout name = …`, or move it inside `clues { … }`"
            raise Misuse("a random choice cannot stand here", hint)
        self.has_rolled = True
        return self.chance.dice(*self.call)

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

    def entries(self, value: Value) -> Sequence[Entry]:
        return entries_of(value, self.budget)

    def graph(self, value: Value) -> GraphValue:
        if id(value) not in self._graphs:
            self._graphs[id(value)] = value, as_graph(self.maths, self.grid.adjacent, value)
        return self._graphs[id(value)][1]

    def argument(self, parameter: str, value: Value) -> Any:
        if parameter == "graph":
            return self.graph(value)
        if parameter == "area":
            return as_region(tuple(self.items(value)))
        if parameter in ("areas", "apart"):
            return [area for area in as_regions(value, self.budget) if area]
        if parameter in ("sizes", "lengths"):
            return layouts.as_sizes((value,) if isinstance(value, int) else self.items(value))
        if parameter in ("list", "region", "other", "steps", "seeds"):
            return self.items(value)
        if parameter in ("entries", "vertices", "links"):
            return self.entries(value)
        if parameter == "cell" and not isinstance(value, Place):
            raise wrong("a cell", value)
        if parameter == "drawing" and not isinstance(value, str):
            raise wrong("a string", value)
        if parameter == "number":
            return self.maths.number(value)
        return value if parameter in _AS_THEY_ARE else as_integer(value)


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
    nested = [context.items(item) if isinstance(item, LISTS) else (item,) for item in items]
    return tuple(item for inner in nested for item in inner)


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


def _reverse(context: Context, items: Value) -> Value:
    if isinstance(items, Filtered):
        return Filtered(context.entries(items)[::-1])
    return tuple(reversed(context.items(items)))


def _count(maths: Arithmetic, entries: Sequence[Entry], symbol: Value) -> Value:
    cells = {item.cell for item, held in entries if type(item) is Place and held is True}
    if len(cells) == len(entries) > 0 and symbol in maths.values and len(maths.values) > 1:
        maths.budget.spend(3 * len(cells))
        weights = tuple([int(value == symbol) for value in maths.values])
        return ir.Sum(0, tuple([(cell, weights) for cell in sorted(cells)]))
    return maths.add((1, maths.number(held)) for held in lists.matches(maths, entries, symbol))


def _all(maths: Arithmetic, entries: Sequence[Entry]) -> Value:
    pairs = ((as_condition(item), held) for item, held in entries)
    return maths.all_of(
        [c if held is True else maths.any_of([maths.negate(held), c]) for c, held in pairs]
    )


def _any(maths: Arithmetic, entries: Sequence[Entry]) -> Value:
    pairs = ((as_condition(item), held) for item, held in entries)
    return maths.any_of([c if held is True else maths.all_of([held, c]) for c, held in pairs])


def _closed(line: Sequence[Value]) -> bool:
    return len(line) > 1 and isinstance(line[0], Place) and line[0] is line[-1]


def _segments(context: Context, lines: Value) -> Value:
    regions = as_regions(lines, context.budget)
    return tuple(piece for line in regions for piece in context.grid.segments(line))


def _unbroken(context: Context, line: Value) -> Sequence[Sequence[Value]]:
    """The items of a line or, if they are cells with holes between, its stretches in order."""
    items = tuple(context.items(line))
    if not context.grid.holes or set(map(type, items)) != {Place}:
        return [items]
    pieces = context.grid.cut_at_holes(as_region(items))
    if len(pieces) > 1 and _closed(items) and pieces[0][0] is items[0]:
        return [pieces[-1] + pieces[0][1:], *pieces[1:-1]]
    return pieces or [()]


def _holding(context: Context, line: Sequence[Value], symbol: Value) -> list[Condition]:
    return [context.maths.compare("==", item, symbol) for item in line]


def _runs(context: Context, line: Value, symbol: Value) -> Value:
    items = context.items(line)
    several = all(isinstance(item, tuple) for item in items)
    lines = [piece for one in (items if several else [line]) for piece in _unbroken(context, one)]
    return lists.Runs(
        context.maths,
        [_holding(context, one, symbol) for one in lines if not _closed(one)],
        [_holding(context, one[:-1], symbol) for one in lines if _closed(one)],
    )


def _unclued(context: Context, area: Sequence[Place]) -> Value:
    if context.clued is None:
        raise Misuse("`unclued` belongs inside `clues { … }`")
    return tuple(place for place in area if place.cell not in context.clued)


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
    "adjacent": lambda x, cell: x.grid.adjacent(cell),
    "ring": lambda x, cell: x.grid.ring(cell),
    "ray": lambda x, cell, dr, dc: x.grid.ray(cell, dr, dc),
    "rays": lambda x, cell: x.grid.rays(cell),
    "segments": lambda x, line: _segments(x, line),
    "closed": lambda x, list: _closed(list),
    "regions": lambda x, drawing: x.grid.regions(drawing),
    "len": lambda x, items: lists.length(x.maths, items),
    "reverse": lambda x, items: _reverse(x, items),
    "rotate": lambda x, list, n: _rotate(list, n),
    "transpose": lambda x, list: _transpose(x, list),
    "flatten": lambda x, list: _flatten(x, list),
    "pairs": lambda x, list: tuple(pairwise(list)),
    "slice": lambda x, list, first, last: _slice(list, first, last),
    "without": lambda x, list, other: _without(x, list, other),
    "sum": lambda x, entries: lists.total(x.maths, entries),
    "product": lambda x, entries: lists.product(x.maths, entries),
    "min": lambda x, entries: x.maths.smallest(lists.candidates(x.maths, "min", entries)),
    "max": lambda x, entries: x.maths.largest(lists.candidates(x.maths, "max", entries)),
    "abs": lambda x, number: x.maths.largest([number, x.maths.add([(-1, number)])]),
    "count": lambda x, entries, symbol: _count(x.maths, entries, symbol),
    "all": lambda x, entries: _all(x.maths, entries),
    "any": lambda x, entries: _any(x.maths, entries),
    "first": lambda x, entries, default: lists.first(x.maths, entries, default),
    "leading": lambda x, line, symbol: lists.leading(
        x.maths, _holding(x, _unbroken(x, line)[0], symbol)
    ),
    "runs": lambda x, line, symbol: _runs(x, line, symbol),
    "graph": lambda x, vertices, links: GraphValue(x.maths, vertices, links),
    "connected": lambda x, graph: graph.connected(),
    "joined": lambda x, graph, vertex, target: graph.joined(vertex, target),
    "group": lambda x, graph, vertex: graph.group(vertex),
    "area": lambda x, graph, vertex: graph.area(vertex),
    "groups": lambda x, graph: graph.groups(),
    "unclued": lambda x, area: _unclued(x, area),
    "pick": lambda x, list: layouts.pick(x.dice, list),
    "shuffle": lambda x, list: tuple(x.dice.shuffled(list)),
    "some": lambda x, list, n: layouts.some(x.dice, x.grid, list, n),
    "cut": lambda x, area, sizes, apart: layouts.cut(x.dice, x.grid, area, sizes, apart),
    "grow": lambda x, area, seeds, sizes: layouts.grow(x.dice, x.grid, area, seeds, sizes),
    "shake": lambda x, areas: layouts.shake(x.dice, x.grid, areas),
    "fill": lambda x, areas, list: layouts.fill(x.dice, x.grid, areas, list),
    "paths": lambda x, steps, lengths: layouts.paths(x.dice, steps, lengths),
}

KINDS = {name: tuple(signature(call).parameters)[1:] for name, call in FUNCTIONS.items()}
# To a user, the three ways to take a list are one.
PARAMETERS = {
    name: tuple("list" if kind in ("items", "entries") else kind for kind in kinds)
    for name, kinds in KINDS.items()
}
