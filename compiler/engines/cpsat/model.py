"""A world as a CP-SAT model."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from gw.compiler import ir
from gw.compiler.engines.boolean.clauses import Lit
from gw.compiler.engines.boolean.encoder import LogicEncoder
from gw.compiler.engines.cpsat.binding import Model
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import World

_CLAUSES_BETWEEN_CLOCK_READINGS = 10_000


class _Affine(NamedTuple):
    """`offset`, plus each variable (numbered from 1) times its factor."""

    offset: int
    factors: dict[int, int]


def build_model(world: World, deadline: Deadline = NEVER) -> Model:
    """Variable `cell * symbols + symbol`, from 0, says that the cell holds the symbol."""
    return _ModelEncoder(world, deadline).model


class _ModelEncoder(LogicEncoder):
    def __init__(self, world: World, deadline: Deadline) -> None:
        self.model = Model()
        self._ranges: dict[int, tuple[int, int]] = {}
        self._terms: dict[ir.Term, _Affine] = {}
        self._lookups: dict[tuple[ir.Cell, tuple[int, ...]], int] = {}
        super().__init__(world, world.constraints, deadline)
        for variable in range(1, self.formula.variables + 1):
            self.model.variables.add().domain.extend(self._ranges.get(variable, (0, 1)))
            deadline.check()
        clauses = self.formula.clauses()
        while run := list(islice(clauses, _CLAUSES_BETWEEN_CLOCK_READINGS)):
            deadline.check()
            for clause in run:
                self.model.constraints.add().bool_or.literals.extend(_references(clause))

    def _at_most_one(self, literals: Sequence[Lit]) -> None:
        self._constraint(len(literals)).at_most_one.literals.extend(_references(literals))

    def _constraint(self, size: int) -> Any:
        self.formula.promise(size, ())  # It counts towards the limit, as clauses do.
        return self.model.constraints.add()

    def _require_linear(self, constraint: ir.Linear) -> None:
        self._post(self._sum(constraint.total), [constraint.low, constraint.high])

    def _linear(self, constraint: ir.Linear) -> Lit:
        total, (least, most) = self._sum(constraint.total), ir.bounds(constraint.total)
        low, high = constraint.low, constraint.high
        if low > high:
            return self.formula.false
        [gate] = self.formula.fresh()
        self._post(total, [low, high], gate)
        self._post(total, [min(least, low - 1), low - 1, high + 1, max(most, high + 1)], -gate)
        return gate

    def _post(self, total: _Affine, ranges: Sequence[int], *conditions: Lit) -> None:
        """The total lies in one of the ranges, given as first, last, first, last."""
        if ranges[0] > ranges[1]:
            self.formula.add(*(-condition for condition in conditions))
            return
        constraint = self._constraint(len(total.factors))
        constraint.enforcement_literal.extend(_references(conditions))
        constraint.linear.vars.extend(_references(list(total.factors)))
        constraint.linear.coeffs.extend(list(total.factors.values()))
        constraint.linear.domain.extend([bound - total.offset for bound in ranges])

    def _integer(self, low: int, high: int) -> int:
        [variable] = self.formula.fresh()
        self._ranges[variable] = (low, high)
        return variable

    def _sum(self, total: ir.Sum) -> _Affine:
        offset = total.constant
        factors: defaultdict[int, int] = defaultdict(int)
        for cell, weights in total.lookups:
            least = min(weights)
            offset += least
            if max(weights) > least:
                factors[self._lookup(cell, tuple(weight - least for weight in weights))] += 1
        for factor, term in total.terms:
            part = self._term(term)
            offset += factor * part.offset
            for variable, weight in part.factors.items():
                factors[variable] += factor * weight
        return _Affine(offset, {variable: k for variable, k in factors.items() if k})

    def _lookup(self, cell: ir.Cell, weights: tuple[int, ...]) -> int:
        if (cell, weights) not in self._lookups:
            factors = {self.variable(cell, s): w for s, w in enumerate(weights) if w}
            self._lookups[cell, weights] = self._named(_Affine(0, factors), 0, max(weights))
        return self._lookups[cell, weights]

    def _named(self, total: _Affine, low: int, high: int) -> int:
        """One variable that equals the total."""
        variable = self._integer(low, high)
        self._post(_Affine(total.offset, {**total.factors, variable: -1}), [0, 0])
        return variable

    def _term(self, term: ir.Term) -> _Affine:
        if (known := self._terms.get(term)) is None:
            known = self._terms[term] = self._define_term(term)
        return known

    def _define_term(self, term: ir.Term) -> _Affine:
        match term:
            case ir.Product(left, right):
                sides = [self._named(self._sum(s), *ir.bounds(s)) for s in (left, right)]
                factors = [_Affine(0, {side: 1}) for side in sides]
                return self._result(self._constraint(2).int_prod, term, factors)
            case ir.Maximum(options):
                totals = [self._sum(option) for option in options]
                return self._result(self._constraint(len(totals)).lin_max, term, totals)
            case ir.Quotient(dividend, divisor) | ir.Remainder(dividend, divisor):
                # CP-SAT's own division rounds towards zero.
                total = self._sum(dividend)
                quotient = self._integer(*ir.bounds(ir.Quotient(dividend, divisor)))
                remainder = self._integer(0, divisor - 1)
                difference = {**total.factors, quotient: -divisor, remainder: -1}
                self._post(_Affine(total.offset, difference), [0, 0])
                return _Affine(0, {quotient if isinstance(term, ir.Quotient) else remainder: 1})
            case ir.Area():
                return self._sum(self.reachability.spelt_out(term))
        holds = self.literal(term)
        return _Affine(0, {holds: 1}) if holds > 0 else _Affine(1, {-holds: -1})

    def _result(self, operation: Any, term: ir.Term, arguments: Sequence[_Affine]) -> _Affine:
        result = _Affine(0, {self._integer(*ir.bounds(term)): 1})
        _write(operation.target, result)
        for argument in arguments:
            _write(operation.exprs.add(), argument)
        return result


def _write(expression: Any, total: _Affine) -> None:
    expression.vars.extend(_references(list(total.factors)))
    expression.coeffs.extend(list(total.factors.values()))
    expression.offset = total.offset


def _references(literals: Sequence[Lit]) -> list[int]:
    """CP-SAT numbers variables from 0, and writes the negation of i as -i - 1."""
    return [literal - 1 if literal > 0 else literal for literal in literals]
