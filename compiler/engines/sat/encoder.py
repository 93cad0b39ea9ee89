"""Sums and the other arithmetic of the IR as clauses: unary where it is small, else binary."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import chain
from math import comb
from operator import mul, or_
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.engines.boolean.clauses import Formula, Lit
from gw.compiler.engines.boolean.elimination import Elimination
from gw.compiler.engines.boolean.encoder import LogicEncoder
from gw.compiler.engines.sat import binary, symbol_sets, unary
from gw.compiler.engines.sat.binary import Binary
from gw.compiler.engines.sat.cuts import Cuts
from gw.compiler.engines.sat.unary import Unary, Window
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import World

Number: TypeAlias = Unary | Binary
Weights: TypeAlias = tuple[int, ...]

_MOST_CASES = 20_000  # Pairs of values that one unary operation may list.
_CASES_A_SYMBOL_SET = 40
_FEW_CELLS = 5  # A count of so few takes fewer clauses by its subsets than by adding.
_CROWDED, _CASES_WHEN_CROWDED = 2_000_000, 64


def encode(world: World, deadline: Deadline = NEVER) -> Formula:
    return CnfEncoder(world, world.constraints, deadline).formula


def _ones(weights: Weights) -> ir.Mask:
    return sum([weight << symbol for symbol, weight in enumerate(weights)])


class CnfEncoder(LogicEncoder):
    def __init__(
        self, world: World, given: Sequence[ir.Constraint], deadline: Deadline, lazy: bool = False
    ) -> None:
        self._terms: dict[ir.Term, Number] = {}
        self._lookups: dict[tuple[tuple[ir.Cell, ...], Weights], Unary] = {}
        super().__init__(world, given, deadline, Cuts if lazy else Elimination)

    @property
    def _most_cases(self) -> int:
        """A formula that is already large gives up some propagation to stay within the limit."""
        return _MOST_CASES if self.formula.size < _CROWDED else _CASES_WHEN_CROWDED

    @cached_property
    def _adder(self) -> unary.Adder:
        return unary.Adder(self.formula)

    def _few_cases(self, left: Unary, right: Unary) -> bool:
        return len(left.values) * len(right.values) <= self._most_cases

    def _require_linear(self, constraint: ir.Linear) -> None:
        self.formula.add(self.literal(constraint))

    def _linear(self, constraint: ir.Linear) -> Lit:
        total, low, high = constraint.total, constraint.low, constraint.high
        cells = tuple(cell for cell, _ in total.lookups)
        rows = {weights for _, weights in total.lookups}
        is_count = not total.terms and len(cells) <= _FEW_CELLS and {0, 1}.issuperset(chain(*rows))
        if is_count and not any(self._groups[cell] for cell in cells):
            counted = [self.holds(cell, _ones(weights)) for cell, weights in total.lookups]
            return self.formula.few_between(counted, low - total.constant, high - total.constant)
        if len(rows) == 1 and not total.terms and [*self._listable_parts(cells)] == [cells]:
            return self._cage(cells, rows.pop(), low - total.constant, high - total.constant)
        return self._between(self._sum(total, (low, high)), low, high)

    def _between(self, number: Number, low: int, high: int) -> Lit:
        if isinstance(number, Binary):
            return binary.between(self.formula, number, low, high)
        return self.formula.all_of((number.at_least(low), number.at_most(high)))

    def _cage(self, cells: tuple[ir.Cell, ...], weights: Weights, low: int, high: int) -> Lit:
        """Bounds on the sum of cells that differ, which only some sets of symbols meet."""
        present = self._presence(cells)
        fitting = symbol_sets.fitting(present, len(cells), weights, low, high)
        if not fitting:
            return self.formula.false
        gate = self._between(self._total(0, self._singly(cells, weights), (low, high)), low, high)
        symbol_sets.tie(self.formula, gate, present, fitting)
        return gate

    def _presence(self, cells: Sequence[ir.Cell]) -> dict[int, Lit]:
        """For each symbol that may stand in the cells, whether it does."""
        symbols = ir.symbols_of(reduce(or_, (self.domains[cell] for cell in cells)))
        return {s: self.formula.any_of(self.holds(cell, 1 << s) for cell in cells) for s in symbols}

    def _singly(self, cells: Sequence[ir.Cell], weights: Weights) -> list[Unary]:
        return [self._lookup((cell,), weights) for cell in cells]

    def _sum(self, total: ir.Sum, window: Window | None = None) -> Number:
        return self._total(total.constant, list(self._parts(total)), window)

    def _total(self, constant: int, parts: Sequence[Number], window: Window | None) -> Number:
        """With a `window`, values outside it are only known to be below it or above it."""
        small = [part for part in parts if isinstance(part, Unary)]
        if len(small) == len(parts):
            if not small:
                return unary.constant(self.formula, constant)
            shifted = window and (window[0] - constant, window[1] - constant)
            if (result := self._adder.total(small, shifted, self._most_cases)) is not None:
                return result.scaled(1, constant)
        return binary.total([Binary(constant), *map(self._binary, parts)])

    def _parts(self, total: ir.Sum) -> Iterator[Number]:
        alike: defaultdict[Weights, list[ir.Cell]] = defaultdict(list)
        for cell, weights in total.lookups:
            alike[weights].append(cell)
        for weights, cells in alike.items():
            yield from (self._lookup(part, weights) for part in self._listable_parts(cells))
        for factor, term in total.terms:
            if factor:
                yield self._term(term).scaled(factor)

    def _listable_parts(self, cells: Sequence[ir.Cell]) -> Iterator[tuple[ir.Cell, ...]]:
        """Runs of cells that differ, and that can hold only a few sets of symbols."""
        for part in self.distinct_parts(cells):
            if comb(self.symbols, len(part)) * _CASES_A_SYMBOL_SET <= self._most_cases:
                yield part
            else:
                yield from ((cell,) for cell in part)

    def _lookup(self, cells: tuple[ir.Cell, ...], weights: Weights) -> Unary:
        """The total weight of the symbols in cells that are known to differ."""
        # Sums that differ only in sign or origin share their variables.
        sign = 1 if weights[-1] >= weights[0] else -1
        plain = tuple(sign * (weight - weights[0]) for weight in weights)
        if (cells, plain) not in self._lookups:
            self._lookups[cells, plain] = (
                self._one_cell(cells[0], plain)
                if len(cells) == 1
                else self._distinct_cells(cells, plain)
            )
        return self._lookups[cells, plain].scaled(sign, weights[0] * len(cells))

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
        number = symbol_sets.total(self.formula, self._presence(cells), len(cells), weights)
        # The same sum cell by cell passes bounds to and from each of them.
        by_cell = self._adder.total(self._singly(cells, weights), None, self._most_cases)
        if by_cell is not None:
            for value in {*by_cell.values, *number.values}:
                self.formula.add(-by_cell.at_least(value), number.at_least(value))
                self.formula.add(by_cell.at_least(value), -number.at_least(value))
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
                if isinstance(a, Unary) and isinstance(b, Unary) and self._few_cases(a, b):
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
            case ir.Area():
                return self._sum(self.reachability.spelt_out(term))
        holds = self.literal(term)  # What is left is a formula, as the type checker sees to.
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
        if len(small) == len(parts) and divisor * widest <= self._most_cases:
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
