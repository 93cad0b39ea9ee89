"""Builds formulas in the forms that `ir` promises."""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import and_, or_
from typing import assert_never

import numpy as np

from gw.compiler import evaluator, ir
from gw.compiler.grounding.budget import Budget

_TOO_FEW_FOR_NUMPY = 16  # Symbols.


class Logic:
    def __init__(self, symbols: int, budget: Budget) -> None:
        self.symbols, self.budget = symbols, budget
        self.everything = (1 << symbols) - 1
        self._tables: dict[object, tuple[ir.Mask, ...]] = {}
        self._domain = cache(ir.Domain)
        self._negations: dict[ir.Formula, ir.Formula] = {}

    def domain(self, cell: ir.Cell, allowed: ir.Mask) -> ir.Formula:
        if allowed == self.everything:
            return ir.TRUE
        return self._domain(cell, allowed) if allowed else ir.FALSE

    def pair(self, first: ir.Cell, second: ir.Cell, allowed: tuple[ir.Mask, ...]) -> ir.Formula:
        """Requires `first < second`."""
        self.budget.spend(1 + self.symbols // 8)
        rows = set(allowed)
        if len(rows) == 1:
            return self.domain(second, allowed[0])
        if rows == {0, self.everything}:
            return self.domain(first, _support(allowed))
        return ir.Pair(first, second, allowed)

    def within(self, total: ir.Sum, low: int | None, high: int | None) -> ir.Formula:
        """`low <= total <= high`, where None leaves a side open."""
        self.budget.spend(1 + len(total.lookups) + len(total.terms))
        least, most = ir.bounds(total)
        low = least if low is None else max(low, least)
        high = most if high is None else min(high, most)
        if low > high:
            return ir.FALSE
        if (low, high) == (least, most):
            return ir.TRUE
        if len(total.terms) == 1 and not total.lookups:
            factor, term = total.terms[0]
            if isinstance(term, ir.Formula):
                if low <= total.constant + factor <= high:
                    return term
                return self.negate(term) if low <= total.constant <= high else ir.FALSE
        if not total.terms and len(total.lookups) == 1:
            cell, weights = total.lookups[0]
            low, high = low - total.constant, high - total.constant
            return self.domain(cell, sum(1 << s for s, w in enumerate(weights) if low <= w <= high))
        if total.terms:
            self.budget.admit(total)
        cells = ir.cells_of(total) if total.terms else [cell for cell, _ in total.lookups]
        if len(cells) > 2:
            return ir.Linear(total, low, high)
        return self._tabulate(total, low, high, cells[0], cells[-1])

    def _tabulate(
        self, total: ir.Sum, low: int, high: int, first: ir.Cell, second: ir.Cell
    ) -> ir.Formula:
        shape = total if total.terms else (total.constant, *(w for _, w in total.lookups))
        key, count = (shape, low, high), self.symbols
        if key not in self._tables:
            self.budget.spend(100 + len(ir.walk(total)) * (1 + count * count // 50))
            self._tables[key] = self._table(total, low, high, first, second)
        return self.pair(first, second, self._tables[key])

    def _table(
        self, total: ir.Sum, low: int, high: int, first: ir.Cell, second: ir.Cell
    ) -> tuple[ir.Mask, ...]:
        count = self.symbols
        if not total.terms and count <= _TOO_FEW_FOR_NUMPY:
            (_, firsts), (_, seconds) = total.lookups
            bits = [(1 << s, total.constant + weight) for s, weight in enumerate(seconds)]
            return tuple([sum([bit for bit, b in bits if low <= a + b <= high]) for a in firsts])
        held = {first: np.arange(count)[:, None], second: np.arange(count)[None, :]}
        number = np.broadcast_to(evaluator.value(total, held, count), (count, count))
        rows = np.packbits((low <= number) & (number <= high), axis=1, bitorder="little")
        return tuple(int.from_bytes(row.tobytes(), "little") for row in rows)

    def settled(self, formula: ir.Formula) -> ir.Formula:
        """A new formula, as a table if it reads two cells or fewer."""
        self.budget.admit(formula)
        if len(cells := ir.cells_of(formula) or (0,)) > 2:
            return formula
        return self._tabulate(ir.Sum(0, (), ((1, formula),)), 1, 1, cells[0], cells[-1])

    def negate(self, formula: ir.Formula) -> ir.Formula:
        if formula not in self._negations:
            self._negations[formula] = self._opposite(formula)
        return self._negations[formula]

    def _opposite(self, formula: ir.Formula) -> ir.Formula:
        match formula:
            case ir.Domain(cell, allowed):
                return self._domain(cell, allowed ^ self.everything)
            case ir.Pair(first, second, table):
                return self.pair(first, second, tuple([row ^ self.everything for row in table]))
            case ir.Linear(total, low, high):
                return self.any_of(
                    [self.within(total, None, low - 1), self.within(total, high + 1, None)]
                )
            case ir.AllOf(parts):
                return self.any_of([self.negate(part) for part in parts])
            case ir.AnyOf(parts):
                return self.all_of([self.negate(part) for part in parts])
            case ir.Connected() | ir.Joined():
                return ir.unless(formula)
        assert_never(formula)

    def all_of(self, formulas: Iterable[ir.Formula]) -> ir.Formula:
        return self._join(ir.AllOf, formulas)

    def any_of(self, formulas: Iterable[ir.Formula]) -> ir.Formula:
        return self._join(ir.AnyOf, formulas)

    def _join(self, kind: type[ir.AllOf | ir.AnyOf], formulas: Iterable[ir.Formula]) -> ir.Formula:
        combine, decisive = (and_, ir.FALSE) if kind is ir.AllOf else (or_, ir.TRUE)
        local: dict[tuple[ir.Cell, ...], list[ir.Domain | ir.Pair]] = {}
        wide: list[ir.Formula] = []
        for formula in formulas:
            for part in formula.parts if type(formula) is kind else (formula,):
                if isinstance(part, ir.Domain):
                    local.setdefault((part.cell,), []).append(part)
                elif isinstance(part, ir.Pair):
                    local.setdefault((part.first, part.second), []).append(part)
                elif part == decisive:
                    return decisive
                else:
                    wide.append(part)
        cells = {cell for group in local for cell in group}
        if len(cells) == 2 and not wide:
            local = {tuple(sorted(cells)): [part for group in local.values() for part in group]}
        merged: list[ir.Formula] = []
        for place, group in local.items():
            self.budget.spend(len(group))
            if len(group) == 1:
                merged.append(group[0])
                continue
            tables = [self._rows(part, place[-1]) for part in group]
            rows = tuple([reduce(combine, row) for row in zip(*tables, strict=True)])
            merged.append(self.pair(place[0], place[-1], rows))
        if len(merged) == 1 and not wide:
            return merged[0]
        if any(isinstance(part, ir.AllOf | ir.AnyOf) for part in merged):
            return self._join(kind, merged + wide)  # A merge came out constant.
        parts = tuple(dict.fromkeys(merged + wide))
        if len(parts) == 1:
            return parts[0]
        self.budget.admit(joined := kind(parts))
        return joined

    def _rows(self, part: ir.Domain | ir.Pair, second: ir.Cell) -> tuple[ir.Mask, ...]:
        """The part as a table over two cells, of which it reads one or both."""
        if isinstance(part, ir.Pair):
            return part.allowed
        if part.cell == second:
            return (part.allowed,) * self.symbols
        return tuple([self.everything * (part.allowed >> s & 1) for s in range(self.symbols)])

    def conjuncts(self, formula: ir.Formula) -> Iterator[ir.Formula]:
        """The top-level constraints that say the same as the formula."""
        for part in formula.parts if isinstance(formula, ir.AllOf) else (formula,):
            if isinstance(part, ir.Pair) and 0 in part.allowed and len(set(part.allowed)) == 2:
                yield ir.Domain(part.first, _support(part.allowed))
                yield ir.Domain(part.second, max(part.allowed))
            else:
                yield part


def _support(rows: tuple[ir.Mask, ...]) -> ir.Mask:
    return sum(1 << symbol for symbol, row in enumerate(rows) if row)
