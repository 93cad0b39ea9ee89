"""Sums and the other arithmetic of the IR as clauses: unary where it is small, else binary."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from math import comb
from operator import mul, or_
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.engines.clauses import Formula, Lit
from gw.compiler.engines.cnf import binary, unary
from gw.compiler.engines.cnf.binary import Binary
from gw.compiler.engines.cnf.unary import Unary
from gw.compiler.engines.logic import LogicEncoder
from gw.compiler.jobs import NEVER, Deadline
from gw.compiler.world import World

Number: TypeAlias = Unary | Binary
Weights: TypeAlias = tuple[int, ...]

_MOST_CASES = 20_000  # Pairs of values that one unary operation may list.
_MOST_SYMBOL_SETS = 500


def encode(world: World, deadline: Deadline = NEVER) -> Formula:
    return CnfEncoder(world, world.constraints, deadline).formula


class CnfEncoder(LogicEncoder):
    def __init__(self, world: World, given: Sequence[ir.Constraint], deadline: Deadline) -> None:
        self._terms: dict[ir.Term, Number] = {}
        self._lookups: dict[tuple[tuple[ir.Cell, ...], Weights], Unary] = {}
        self._additions: dict[tuple[Unary, Unary, int, int], Unary] = {}
        super().__init__(world, given, deadline)

    def _require_linear(self, constraint: ir.Linear) -> None:
        self.formula.add(self.literal(constraint))

    def _linear(self, constraint: ir.Linear) -> Lit:
        low, high = constraint.low, constraint.high
        number = self._sum(constraint.total, (low, high))
        if isinstance(number, Binary):
            return binary.between(self.formula, number, low, high)
        return self.formula.all_of((number.at_least(low), number.at_most(high)))

    def _sum(self, total: ir.Sum, window: tuple[int, int] | None = None) -> Number:
        """With a `window`, values outside it are only known to be below it or above it."""
        parts = list(self._parts(total))
        small = [part for part in parts if isinstance(part, Unary)]
        if len(small) == len(parts):
            if not small:
                return unary.constant(self.formula, total.constant)
            shifted = window and (window[0] - total.constant, window[1] - total.constant)
            if (result := self._add_all(small, shifted)) is not None:
                return result.scaled(1, total.constant)
        return binary.total([Binary(total.constant), *map(self._binary, parts)])

    def _parts(self, total: ir.Sum) -> Iterator[Number]:
        alike: defaultdict[Weights, list[ir.Cell]] = defaultdict(list)
        for cell, weights in total.lookups:
            alike[weights].append(cell)
        for weights, cells in alike.items():
            # Sums that differ only in sign or origin share their variables.
            sign = 1 if weights[-1] >= weights[0] else -1
            plain = tuple(sign * (weight - weights[0]) for weight in weights)
            for part in self.distinct_parts(cells):
                listable = comb(self.symbols, len(part)) <= _MOST_SYMBOL_SETS
                for piece in [part] if listable else [(cell,) for cell in part]:
                    yield self._lookup(piece, plain).scaled(sign, weights[0] * len(piece))
        for factor, term in total.terms:
            if factor:
                yield self._term(term).scaled(factor)

    def _add_all(self, parts: Sequence[Unary], window: tuple[int, int] | None) -> Unary | None:
        """A balanced tree of additions, or None if one of them would be too large."""
        least, most = _span(parts)
        low, high = window or (least, most)

        def plan(run: Sequence[Unary]) -> tuple[Sequence[int], Callable[[], Unary]] | None:
            if len(run) == 1:
                return run[0].values, lambda: run[0]
            left = plan(run[: len(run) // 2])
            right = left and plan(run[len(run) // 2 :])
            if not (left and right) or len(left[0]) * len(right[0]) > _MOST_CASES:
                return None
            # Past these values, the rest of the sum cannot change which side of a bound it is on.
            own_least, own_most = _span(run)
            rest = (least - own_least, most - own_most)
            edges = [low - r for r in rest if low > least] + [high - r for r in rest if high < most]
            values = unary.sums(left[0], right[0])
            if edges:
                values = unary.within(values, min(edges), max(edges))
            return values, lambda: self._add(left[1](), right[1](), values)

        planned = plan(parts)
        return planned[1]() if planned else None

    def _add(self, left: Unary, right: Unary, values: Sequence[int]) -> Unary:
        key = (left, right, values[0], values[-1])
        if key not in self._additions:
            self._additions[key] = unary.add(self.formula, left, right, values)
        return self._additions[key]

    def _lookup(self, cells: tuple[ir.Cell, ...], weights: Weights) -> Unary:
        """The total weight of the symbols in cells that are known to differ."""
        if (cells, weights) not in self._lookups:
            self._lookups[cells, weights] = (
                self._one_cell(cells[0], weights)
                if len(cells) == 1
                else self._distinct_cells(cells, weights)
            )
        return self._lookups[cells, weights]

    def _one_cell(self, cell: ir.Cell, weights: Weights) -> Unary:
        masks: defaultdict[int, ir.Mask] = defaultdict(int)
        for symbol in ir.symbols_of(self.domains[cell]):
            masks[weights[symbol]] |= 1 << symbol
        values = sorted(masks)
        if len(values) <= 2:
            return unary.from_steps(self.formula, values, lambda v: self.holds(cell, masks[v]))
        number = unary.unknown(self.formula, values)
        for value, less, more in number.cases():
            exactly = self.holds(cell, masks[value])
            self.formula.add(-exactly, -less)
            self.formula.add(-exactly, -more)
            self.formula.add(exactly, less, more)
        return number

    def _distinct_cells(self, cells: tuple[ir.Cell, ...], weights: Weights) -> Unary:
        """The sum follows from which symbols are present, in whatever order."""
        formula = self.formula
        symbols = ir.symbols_of(reduce(or_, (self.domains[cell] for cell in cells)))
        present = {s: formula.any_of(self.holds(cell, 1 << s) for cell in cells) for s in symbols}
        totals = {sum(weights[s] for s in chosen) for chosen in combinations(symbols, len(cells))}
        if len(totals) <= 1:
            return unary.constant(formula, min(totals, default=0))
        number = unary.unknown(formula, totals)
        sets: defaultdict[int, list[Lit]] = defaultdict(list)
        supports: defaultdict[Lit, list[Lit]] = defaultdict(list)
        for chosen in combinations(symbols, len(cells)):
            signs = [present[s] if s in chosen else -present[s] for s in symbols]
            gate, value = formula.all_of(signs), sum(weights[s] for s in chosen)
            formula.add(-gate, number.at_least(value))
            formula.add(-gate, number.at_most(value))
            sets[value].append(gate)
            for sign in signs:
                supports[sign].append(gate)
        for value, less, more in number.cases():
            formula.add(less, more, *sets[value])
        for sign, gates in supports.items():
            formula.add(-sign, *gates)
        # The same sum cell by cell passes bounds to and from each of them.
        by_cell = self._add_all([self._lookup((cell,), weights) for cell in cells], None)
        if by_cell is not None:
            for value in {*by_cell.values, *number.values}:
                formula.add(-by_cell.at_least(value), number.at_least(value))
                formula.add(by_cell.at_least(value), -number.at_least(value))
        return number

    def _term(self, term: ir.Term) -> Number:
        if (number := self._terms.get(term)) is None:
            number = self._define_term(term)
            if isinstance(number, Binary):
                number = binary.trimmed(self.formula, number, *ir.bounds(term))
            self._terms[term] = number
        return number

    def _define_term(self, term: ir.Term) -> Number:
        formula = self.formula
        match term:
            case ir.Product(left, right):
                a, b = self._sum(left), self._sum(right)
                if isinstance(a, Unary) and isinstance(b, Unary) and _few_cases(a, b):
                    return unary.combine(formula, a, b, mul)
                return binary.multiply(formula, self._bits(a, left), self._bits(b, right))
            case ir.Maximum(options):
                numbers = [self._sum(option) for option in options]
                small = [number for number in numbers if isinstance(number, Unary)]
                if len(small) == len(numbers):
                    return unary.maximum(formula, small)
                return self._binary_maximum(options, numbers)
            case ir.Quotient(dividend, divisor):
                number = self._sum(dividend)
                if isinstance(number, Unary):
                    return unary.quotient(formula, number, divisor)
                return binary.divide(formula, number, divisor, *ir.bounds(dividend))[0]
            case ir.Remainder(dividend, divisor):
                return self._remainder(dividend, divisor)
        holds = self.literal(term)
        return unary.from_steps(formula, (0, 1), lambda _: holds)

    def _binary_maximum(self, options: Sequence[ir.Sum], numbers: Sequence[Number]) -> Binary:
        best, (low, high) = self._binary(numbers[0]), ir.bounds(options[0])
        for option, number in zip(options[1:], numbers[1:], strict=True):
            own_low, own_high = ir.bounds(option)
            low, high = max(low, own_low), max(high, own_high)
            best = binary.larger(self.formula, best, self._binary(number))
            best = binary.trimmed(self.formula, best, low, high)
        return best

    def _remainder(self, dividend: ir.Sum, divisor: int) -> Number:
        parts = list(self._parts(dividend))
        small = [part for part in parts if isinstance(part, Unary)]
        widest = max((len(part.values) for part in small), default=1)
        if len(small) == len(parts) and divisor * widest <= _MOST_CASES:
            running = unary.constant(self.formula, dividend.constant % divisor)
            for part in small:
                running = unary.combine(self.formula, running, part, lambda a, b: (a + b) % divisor)
            return running
        number = binary.total([Binary(dividend.constant), *map(self._binary, parts)])
        return binary.divide(self.formula, number, divisor, *ir.bounds(dividend))[1]

    def _bits(self, number: Number, source: ir.Sum) -> Binary:
        return binary.trimmed(self.formula, self._binary(number), *ir.bounds(source))

    def _binary(self, number: Number) -> Binary:
        if isinstance(number, Binary):
            return number
        least = number.values[0]
        cases = [(v - least, -self.formula.any_of(unless)) for v, *unless in number.cases()]
        places = range((number.values[-1] - least).bit_length())
        bits = (self.formula.any_of(x for v, x in cases if v >> place & 1) for place in places)
        return binary.from_bits(least, bits)


def _span(parts: Sequence[Unary]) -> tuple[int, int]:
    return sum(part.values[0] for part in parts), sum(part.values[-1] for part in parts)


def _few_cases(left: Unary, right: Unary) -> bool:
    return len(left.values) * len(right.values) <= _MOST_CASES
