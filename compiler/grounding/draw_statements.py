"""Runs a program's `draw` statements, which grounding steps over, and checks their values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from gw.compiler import ir
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.grounding.declarations import declare_board
from gw.compiler.grounding.expressions import Evaluator
from gw.compiler.grounding.kinds import (
    LISTS,
    Condition,
    Scope,
    as_condition,
    as_integer,
    as_region,
    as_regions,
    wrong,
)
from gw.compiler.grounding.rules import Errors, GiveUp, RuleGrounder
from gw.compiler.values import Filtered, Place, Value
from gw.compiler.world import Rule
from gw.dsl import syntax
from gw.dsl.diagnostics import InputError
from gw.dsl.draw_words import COLOURS, MARKS
from gw.dsl.program import Program

_PLACES = "a place is a cell, a list of cells for their middle, or `[cell, down, right]`"
_HEADINGS = "write `[cell, down, right]`, as in `[r1c1, 0, 1]` for the right of r1c1"


class Spot(NamedTuple):
    """The middle of `cells`, moved by half cells. In an area, it is there while `held`."""

    cells: tuple[ir.Cell, ...]
    down: int = 0
    right: int = 0
    held: Condition = True


class Stroke(NamedTuple):
    """One mark, which shows while `held`. Its label is the texts of the parts, joined."""

    mark: str
    colour: str
    spots: tuple[Spot, ...]
    label: tuple[Value, ...]
    held: Condition


@dataclass
class Sketch:
    """The strokes of each instance that has a `draw` of its own, by its key. None is the file's."""

    strokes: dict[Any, list[Stroke]] = field(default_factory=dict)

    def of(self, rule: Rule | None) -> list[Stroke] | None:
        if rule is None:
            return self.strokes.get(None)
        return self.strokes.get(rule._key) if rule.definition else None


def sketch(program: Program) -> Sketch:
    """Requires a program that has been grounded without a fault."""
    evaluator = Evaluator(program, set(), set())
    declare_board(evaluator)
    sketcher = _Sketcher(evaluator, errors := Errors(evaluator), LibraryCache())
    statements = [s for s in program.statements if not isinstance(s, syntax.Let)]
    with suppress(GiveUp):
        sketcher.run([*statements, *program.added], {}, sketcher.visit_top)
    if errors.failures:
        raise InputError(*errors.found.values())
    return sketcher.sketch


class _Sketcher(RuleGrounder):
    skipped = ()

    def __init__(self, evaluator: Evaluator, errors: Errors, kept: LibraryCache) -> None:
        super().__init__(evaluator, errors, kept)
        self.sketch = Sketch()
        self._owners: list[list[list[Stroke]]] = []  # What each open instance has drawn.
        self._may_draw = cache(self._leads_to_a_mark)

    def _leads_to_a_mark(self, statement: syntax.Statement) -> bool:
        if isinstance(statement, syntax.For):
            return any(map(self._may_draw, statement.body))
        if isinstance(statement, syntax.Apply):
            return any(map(self._may_draw, statement.instances))
        if isinstance(statement, syntax.Instance):
            return any(map(self._may_draw, self.evaluator.program.rules[statement.rule.word].body))
        return isinstance(statement, syntax.Draw)

    def run(
        self,
        block: Iterable[syntax.Statement],
        outer: Scope,
        visit: Callable[[syntax.Statement, Scope], None],
    ) -> None:
        wanted = [s for s in block if isinstance(s, syntax.Let) or self._may_draw(s)]
        while wanted and isinstance(wanted[-1], syntax.Let):
            wanted.pop()

        def visit_or_draw(statement: syntax.Statement, scope: Scope) -> None:
            if not isinstance(statement, syntax.Draw):
                visit(statement, scope)
            elif self._owners:
                self._owners[-1].append(list(self._strokes(statement, scope)))
            else:
                self.sketch.strokes.setdefault(None, []).extend(self._strokes(statement, scope))

        super().run(wanted, outer, visit_or_draw)

    def visit_top(self, statement: syntax.Statement, scope: Scope) -> None:
        assert isinstance(statement, syntax.Instance)
        self.instance(statement, scope)

    def instance(self, instance: syntax.Instance, scope: Scope) -> Rule:
        drawn: list[list[Stroke]] = []
        self._owners.append(drawn)
        try:
            rule = super().instance(instance, scope)
        finally:
            self._owners.pop()
        if drawn:
            self.sketch.strokes[rule._key] = [stroke for strokes in drawn for stroke in strokes]
        return rule

    def _strokes(self, draw: syntax.Draw, outer: Scope) -> Iterator[Stroke]:
        evaluator, mark = self.evaluator, draw.mark.word
        colour = COLOURS.get(draw.colour.value, draw.colour.value.lower()) if draw.colour else ""
        for scope, held in self._rounds(draw.header, outer):
            self.budget.spend(1)
            label: Sequence[Value] = ()
            if not draw.arguments:
                yield Stroke(mark, colour, (), (), held)
                continue
            if "bulb" in MARKS[mark][1 : len(draw.arguments)]:
                label = [max(1, evaluator.read(as_integer, draw.arguments[1], scope))]
            elif len(draw.arguments) > 1:
                label = self._label(draw.arguments[1], scope)
            for spots in evaluator.read(lambda v: self._where(mark, v), draw.arguments[0], scope):
                if spots:
                    yield Stroke(mark, colour, tuple(spots), tuple(label), held)

    def _rounds(self, header: syntax.Header, scope: Scope) -> Iterator[tuple[Scope, Condition]]:
        if header.clauses:
            yield from self.evaluator.rounds(header, scope)
        elif header.condition is None:
            yield scope, True
        elif (held := self.evaluator.read(as_condition, header.condition, scope)) is not False:
            yield scope, held

    def _label(self, node: syntax.Expression, scope: Scope) -> Sequence[Value]:
        evaluator = self.evaluator
        if isinstance(node, syntax.Choice):
            held = evaluator.read(as_condition, node.condition, scope)
            if isinstance(held, bool):
                return self._label(node.chosen if held else node.otherwise, scope)
        parts: list[Value]
        if isinstance(node, syntax.String):
            pieces = enumerate(syntax.PLACEHOLDER.split(node.value))
            parts = [
                evaluator.value(syntax.Name(node.span, p), scope) if i % 2 else p for i, p in pieces
            ]
        else:
            parts = [evaluator.value(node, scope)]
        self._pay_for(tuple(parts))
        return parts

    def _pay_for(self, value: Value) -> None:
        if isinstance(value, str):
            self.budget.spend(len(value))
        elif isinstance(value, (*LISTS, Filtered)):
            for item, _ in self.evaluator.context.entries(value):
                self._pay_for(item)

    def _where(self, mark: str, value: Value) -> list[list[Spot]]:
        """The spots of each mark that the value asks for."""
        context = self.evaluator.context
        match MARKS[mark][0]:
            case "area" if isinstance(value, Filtered):
                entries = context.entries(value)
                places = as_region(tuple(item for item, _ in entries))
                pairs = zip(places, entries, strict=True)
                return [[Spot((place.cell,), held=held) for place, (_, held) in pairs]]
            case "area" | "cells":
                regions = as_regions(value, self.budget)
                return [[Spot((place.cell,)) for place in region] for region in regions]
            case "places":
                if _is_heading(value) or len(places_ := context.items(value)) < 2:
                    raise Misuse("a line needs a list of two or more places", _PLACES)
                return [[_place(item) for item in places_]]
            case "heading":
                return [[_heading(mark, value)]]
            case "side":
                return [self._side(value)]
        return [] if value == () else [[_place(value)]]

    def _side(self, value: Value) -> list[Spot]:
        """Across an edge that wraps, a side is on both rims."""
        if _is_heading(value):
            return [_heading("edge", value)]
        cells, at = as_region(value), self.evaluator.context.grid.place_at
        sides = [
            Spot((start.cell,), down, right)
            for start, end in ((cells, cells[::-1]) if len(cells) == 2 else ())
            for down, right in ((0, 1), (1, 0), (0, -1), (-1, 0))
            if at(start.row + down, start.col + right) is end
        ]
        if not sides:
            raise Misuse("expected two cells that share a side", f"for one cell, {_HEADINGS}")
        return sides


def _is_heading(value: Value) -> bool:
    return (
        isinstance(value, tuple)
        and len(value) == 3
        and isinstance(value[0], Place)
        and isinstance(value[1], int)
    )


def _place(value: Value) -> Spot:
    if isinstance(value, tuple) and _is_heading(value):
        down, right = as_integer(value[1]), as_integer(value[2])
        if max(abs(down), abs(right)) > 2:
            raise Misuse("a place lies at most 2 half cells from its cell", _HEADINGS)
        return Spot((as_region(value[0])[0].cell,), down, right)
    items = value if isinstance(value, tuple) else (value,)
    cells = tuple(item.cell for item in items if isinstance(item, Place))
    if not cells or len(cells) < len(items):
        raise wrong("a place", value, f"{_PLACES}; for a mark in each of many cells, add `for`")
    return Spot(cells)


def _heading(mark: str, value: Value) -> Spot:
    if not _is_heading(value):
        raise wrong("a cell and a direction", value, _HEADINGS)
    spot = _place(value)
    steps = sorted(map(abs, (spot.down, spot.right)))
    if mark == "wedge" and steps != [1, 1]:
        raise Misuse("a wedge needs a corner, such as `[r1c1, -1, 1]`")
    if mark == "split" and (spot.down, spot.right) not in ((0, 1), (1, 0)):
        raise Misuse("a split cell's number heads right, `[cell, 0, 1]`, or down, `[cell, 1, 0]`")
    if mark == "edge" and steps != [0, 1] or steps[1] != 1:
        raise Misuse(f"`{mark}` cannot head {spot.down} down and {spot.right} right", _HEADINGS)
    return spot
