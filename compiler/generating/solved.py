"""What formulas and expressions come to on one solved grid, quickly and without arrays."""

from typing import Any, assert_never, get_args

from gw.compiler import ir
from gw.compiler.grid import Cells
from gw.compiler.grounding.arithmetic import Arithmetic
from gw.compiler.grounding.chance import Chance, let_mark
from gw.compiler.grounding.expressions import Evaluator
from gw.compiler.grounding.kinds import Condition, Number, Scope
from gw.compiler.grounding.lists import Runs
from gw.compiler.values import Place, Value
from gw.dsl import syntax

_OPEN = frozenset([ir.Sum, *get_args(ir.Formula)])


class Reading(dict[ir.Node, Any]):
    """The value of each node that is looked up, as the evaluator would give it for this grid."""

    def __init__(self, grid: Cells) -> None:
        self.grid = grid

    def __missing__(self, node: ir.Node) -> Any:
        found = self[node] = self._meaning(node)
        return found

    def _meaning(self, node: ir.Node) -> Any:
        grid, of = self.grid, self.__getitem__
        match node:
            case ir.Domain():
                return node.allowed >> grid[node.cell] & 1 == 1
            case ir.Pair():
                return node.allowed[grid[node.first]] >> grid[node.second] & 1 == 1
            case ir.AllOf():
                return all(map(of, node.parts))
            case ir.AnyOf():
                return any(map(of, node.parts))
            case ir.Linear():
                return node.low <= of(node.total) <= node.high
            case ir.Sum():
                looked_up = sum([weights[grid[cell]] for cell, weights in node.lookups])
                return node.constant + looked_up + sum([k * of(term) for k, term in node.terms])
            case ir.Distinct(cells):
                return len({grid[cell] for cell in cells}) == len(cells)
            case ir.Product(left, right):
                return of(left) * of(right)
            case ir.Maximum(options):
                return max(map(of, options))
            case ir.Quotient(dividend, divisor):
                return of(dividend) // divisor
            case ir.Remainder(dividend, divisor):
                return of(dividend) % divisor
            case ir.Graph():
                return self._groups(node)
            case ir.Connected(graph):
                return all(len(group) == len(of(graph)) for group in of(graph).values())
            case ir.Joined(graph, first, second):
                return second in of(graph).get(first, ())
            case ir.Area(graph, vertex):
                return len(of(graph).get(vertex, ()))
        assert_never(node)

    def _groups(self, graph: ir.Graph) -> dict[ir.Vertex, set[ir.Vertex]]:
        groups = {vertex: {vertex} for vertex, there in enumerate(graph.vertices) if self[there]}
        for first, second, link in graph.links:
            if first in groups and second in groups and second not in groups[first] and self[link]:
                small, large = sorted((groups[first], groups[second]), key=len)
                large |= small
                groups.update(dict.fromkeys(small, large))
        return groups


class _SolvedArithmetic(Arithmetic):
    grid: Cells

    def number(self, value: Value) -> Number:
        if type(value) is Place:
            return self.values[self.grid[value.cell]]
        return int(value) if type(value) is bool else super().number(value)

    def compare(self, symbol: str, left: Value, right: Value) -> Condition:
        if type(left) is Place:
            left = self.values[self.grid[left.cell]]
        if type(right) is Place:
            right = self.values[self.grid[right.cell]]
        return super().compare(symbol, left, right)


class SolvedEvaluator(Evaluator):
    """Here a cell holds a known symbol, so any value may depend on it, and a list is plain."""

    def __init__(self, unsolved: Evaluator, clued: frozenset[ir.Cell]) -> None:
        super().__init__(unsolved.program, set(), set())
        self._unsolved, self.symbols, self.budget = unsolved, unsolved.symbols, unsolved.budget
        context = unsolved.context
        self._maths = _SolvedArithmetic(context.maths.values, context.maths.logic)
        self.context = type(context)(
            self.budget, self._maths, context.alphabet, context.geometry, clued=clued
        )
        self.reading = Reading(())

    def turn_to(self, grid: Cells, chance: Chance) -> None:
        if grid != self.reading.grid:
            self.reading, self._maths.grid = Reading(grid), grid
            self.forget_values()
        self.context.chance, self.context.has_rolled = chance, False
        self.context._graphs.clear()

    def value(self, node: syntax.Expression, scope: Scope) -> Value:
        found = super().value(node, scope)
        if type(found) in _OPEN:
            settled: int = self.reading[found]  # type: ignore[index]
            return settled
        if type(found) is Runs:
            return tuple([length for length, _ in found.entries])
        return found

    def top_level(self, let: syntax.Let) -> Value:
        if isinstance(let, syntax.Layout):
            return self._unsolved.top_level(let)
        return super().top_level(let)

    def bound_by(self, let: syntax.Let, scope: Scope) -> Value:
        bound = super().bound_by(let, scope)
        scope[let_mark(let.key)] = True
        return bound
