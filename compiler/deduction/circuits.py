"""Any constraint as a circuit that strikes candidates, in many trials at once.

A quantity has a slot for each value, which holds the trials in which that value is possible.
A gate lists the ways in which two quantities make a third. A pass up the gates finds whether the
constraint can hold, and a pass down keeps the candidates that take part in that.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial, reduce
from itertools import combinations
from operator import and_, mul, or_
from typing import NamedTuple, TypeAlias, assert_never

import numpy as np
from numpy.typing import NDArray

from gw.compiler import evaluator, ir
from gw.compiler.deduction.reach import Question, Reach, Trials, answers, area_limit

Quantity: TypeAlias = dict[int, int]  # The slot of each value.

_MOST_ROWS = 1 << 16
_MOST_TABLE_WORK = 1 << 25  # Rows times nodes.
_MOST_WAYS = 200_000
_CIRCUITS_KEPT = 4096


class _TooLarge(Exception):
    pass


class _Gate(NamedTuple):
    ways: list[tuple[int, int, int]]  # The slots of two operands, and of their result.
    operands: tuple[int, ...]


class Moment:
    """The trials at one moment, and what they make of each graph, which many rules may read."""

    def __init__(self, alive: Sequence[Trials], everyone: Trials, symbols: int) -> None:
        self.alive, self.everyone, self._symbols = alive, everyone, symbols
        self._graphs: dict[ir.Graph, tuple[Reach, Reach]] = {}

    def answers(self, question: Question, limits: Mapping[ir.Vertex, int]) -> list[Trials]:
        if (graph := question.graph) not in self._graphs:
            circuit, conditions = _graph_circuit(graph, self._symbols)
            slots, count = [*circuit.upward(self), 0], len(graph.vertices)
            may = [slots[each.get(1, -1)] for each in conditions]
            must = [self.everyone & ~slots[each.get(0, -1)] for each in conditions]
            widest, surest = (Reach(graph, each[:count], each[count:]) for each in (may, must))
            self._graphs[graph] = widest, surest
        return answers(question, *self._graphs[graph], limits, self.everyone)


class Circuit:
    """The first slots are the `candidates` of its cells, and the next is always possible."""

    def __init__(self, cells: Sequence[ir.Cell], symbols: int) -> None:
        self.candidates = [cell * symbols + s for cell in cells for s in range(symbols)]
        self._cells = {
            cell: {s: place * symbols + s for s in range(symbols)}
            for place, cell in enumerate(cells)
        }
        self._symbols, self._always = symbols, len(self.candidates)
        self._size, self._ways = self._always + 1, 0
        self._gates: list[_Gate] = []
        self._questions: list[tuple[Question, int]] = []
        self._limits: dict[ir.Graph, dict[ir.Vertex, int]] = {}
        self._known: dict[ir.Node, Quantity] = {}
        self._truth: Quantity = {}

    def upward(self, scene: Moment) -> list[Trials]:
        alive = scene.alive
        slots = [alive[candidate] for candidate in self.candidates]
        slots += [scene.everyone] + [0] * (self._size - self._always - 1)
        for question, start in self._questions:
            possible = scene.answers(question, self._limits.get(question.graph, {}))
            slots[start : start + len(possible)] = possible
        for ways, _ in self._gates:
            for left, right, result in ways:
                slots[result] |= slots[left] & slots[right]
        return slots

    def holds(self, slots: Sequence[Trials]) -> Trials:
        """After `upward`: the trials in which the constraint may still hold."""
        return slots[self._truth[1]] if 1 in self._truth else 0

    def downward(self, slots: list[Trials]) -> list[Trials]:
        """After `upward`: what is left of each of its candidates."""
        if 0 in self._truth:
            slots[self._truth[0]] = 0
        used = [0] * self._size
        for ways, operands in reversed(self._gates):
            for left, right, result in ways:
                if (wanted := slots[result]) and (both := wanted & slots[left] & slots[right]):
                    used[left] |= both
                    used[right] |= both
            for slot in operands:
                slots[slot], used[slot] = used[slot], 0
        return slots[: self._always]

    def _fresh(self, values: Iterable[int]) -> Quantity:
        made = {value: slot for slot, value in enumerate(dict.fromkeys(values), self._size)}
        self._size += len(made)
        return made

    def _constant(self, value: int) -> Quantity:
        return {value: self._always}

    def _gate(self, left: Quantity, right: Quantity, ways: list[tuple[int, int, int]]) -> Quantity:
        """`ways` are values here: of each operand, and of the result."""
        result = self._fresh(value for _, _, value in ways)
        operands = tuple({*left.values(), *right.values()} - {self._always})
        self._gates.append(_Gate([(left[a], right[b], result[c]) for a, b, c in ways], operands))
        return result

    def _join(self, how: Callable[[int, int], int], left: Quantity, right: Quantity) -> Quantity:
        self._ways += len(left) * len(right)
        if self._ways > _MOST_WAYS:
            raise _TooLarge
        return self._gate(left, right, [(a, b, how(a, b)) for a in left for b in right])

    def _map(self, how: Callable[[int], int], operand: Quantity) -> Quantity:
        return self._join(lambda value, _: int(how(value)), operand, self._constant(0))

    def _of(self, node: ir.Sum | ir.Term) -> Quantity:
        if node not in self._known:
            self._known[node] = self._built(node)
        return self._known[node]

    def _built(self, node: ir.Sum | ir.Term) -> Quantity:
        match node:
            case ir.Domain(cell, allowed):
                return self._map(lambda s: allowed >> s & 1, self._cells[cell])
            case ir.Pair(first, second, table):
                return self._join(
                    lambda s, t: table[s] >> t & 1, self._cells[first], self._cells[second]
                )
            case ir.Linear(total, low, high):
                return self._map(lambda n: low <= n <= high, self._total(total, (low, high)))
            case ir.AllOf(parts):
                return reduce(partial(self._join, and_), map(self._of, parts), self._constant(1))
            case ir.AnyOf(parts):
                return reduce(partial(self._join, or_), map(self._of, parts), self._constant(0))
            case ir.Sum():
                return self._total(node, None)
            case ir.Product(left, right):
                return self._join(mul, self._of(left), self._of(right))
            case ir.Maximum(options):
                return reduce(partial(self._join, max), map(self._of, options))
            case ir.Quotient(dividend, divisor):
                return self._map(lambda n: n // divisor, self._of(dividend))
            case ir.Remainder(dividend, divisor):
                return self._map(lambda n: n % divisor, self._of(dividend))
            case ir.Connected() | ir.Joined() | ir.Area():
                _graph_circuit(node.graph, self._symbols)  # If it is too large, so is this.
                self._questions.append((node, self._size))
                return self._fresh(range(ir.bounds(node)[1] + 1))
        assert_never(node)

    def _total(self, total: ir.Sum, limits: tuple[int, int] | None) -> Quantity:
        """Under `limits`, partial sums that must end below, within or above them are merged."""
        parts = [(self._cells[cell], dict(enumerate(weights))) for cell, weights in total.lookups]
        parts += [(q := self._of(term), {n: k * n for n in q}) for k, term in total.terms]
        least = sum(min(weights.values()) for _, weights in parts)
        most = sum(max(weights.values()) for _, weights in parts)

        def added(weights: dict[int, int], before: int, value: int) -> int:
            after = before + weights[value]
            if limits is None:
                return after
            low, high = limits
            if low - least <= after <= high - most:
                return low - least
            return min(max(after, low - most - 1), high - least + 1)

        running = self._constant(total.constant)
        for operand, weights in parts:
            least, most = least - min(weights.values()), most - max(weights.values())
            running = self._join(partial(added, weights), running, operand)
        return running

    def _tabulate(self, rows: NDArray[np.int16]) -> Quantity:
        """Gates that accept just these sorted rows. Prefixes with the same endings share a slot."""
        if not len(rows):
            return {}
        differs = np.logical_or.accumulate(rows[1:] != rows[:-1], axis=1)
        prefixes = np.zeros((len(rows), rows.shape[1] + 1), np.intp)
        prefixes[1:, 1:] = differs.cumsum(axis=0)
        layers, classes = [], np.ones(len(rows), np.intp)
        for column in reversed(range(rows.shape[1])):
            endings = np.zeros((prefixes[-1, column] + 1, self._symbols), np.intp)
            endings[prefixes[:, column], rows[:, column]] = classes
            kinds: dict[tuple[int, ...], int] = {}
            own = [kinds.setdefault(tuple(each), len(kinds) + 1) for each in endings.tolist()]
            layers.append([(a, s, b) for to, a in kinds.items() for s, b in enumerate(to) if b])
            classes = np.array(own)[prefixes[:, column]]
        state = self._constant(1)
        for cell, ways in zip(self._cells.values(), reversed(layers), strict=True):
            state = self._gate(state, cell, ways)
        return state


@lru_cache(maxsize=_CIRCUITS_KEPT)
def circuit_of(
    formula: ir.Formula, inner: tuple[ir.Constraint, ...], symbols: int
) -> tuple[Circuit, tuple[ir.Constraint, ...]] | None:
    """A circuit, and those `inner` constraints that it takes in. None if it is too large.

    On few cells it is a table, which strikes all that can be struck, and takes in each `Distinct`.
    With a graph, it takes in limits on areas.
    """
    cells, nodes = ir.cells_of(formula), ir.walk(formula)
    circuit = Circuit(cells, symbols)
    groups = tuple(c for c in inner if isinstance(c, ir.Distinct))
    is_plain_sum = isinstance(formula, ir.Linear) and not formula.total.terms and not inner
    if cells and not is_plain_sum and not ir.reads_a_graph(formula):
        places = (map(cells.index, group.cells) for group in groups)
        apart = frozenset(pair for group in places for pair in combinations(group, 2))
        rows = _fillings(len(cells), symbols, apart)
        if rows is not None and len(rows) * len(nodes) <= _MOST_TABLE_WORK:
            held = dict(zip(cells, rows.T, strict=True))
            circuit._truth = circuit._tabulate(rows[evaluator.value(formula, held, symbols)])
            return circuit, groups
    limits = {constraint: limit for constraint in inner if (limit := area_limit(constraint))}
    for area, most in limits.values():
        circuit._limits.setdefault(area.graph, {})[area.vertex] = most
    try:
        circuit._truth = circuit._of(formula)
    except _TooLarge:
        return None
    return circuit, tuple(limits)


@lru_cache(maxsize=64)
def _graph_circuit(graph: ir.Graph, symbols: int) -> tuple[Circuit, list[Quantity]]:
    circuit = Circuit(ir.cells_of(graph), symbols)
    return circuit, [circuit._of(f) for f in (*graph.vertices, *(f for _, _, f in graph.links))]


@lru_cache(maxsize=64)
def _fillings(
    cells: int, symbols: int, apart: frozenset[tuple[int, int]]
) -> NDArray[np.int16] | None:
    """Every way to fill so many cells, in order, in which the pairs `apart` differ."""
    rows = np.zeros((1, 0), np.int16)
    for place in range(cells):
        fits = np.ones((len(rows), symbols), np.bool_)
        for earlier in range(place):
            if (earlier, place) in apart:
                fits[np.arange(len(rows)), rows[:, earlier]] = False
        if fits.sum() > _MOST_ROWS:
            return None
        before, symbol = np.nonzero(fits)
        rows = np.column_stack((rows[before], symbol.astype(np.int16)))
    return rows
