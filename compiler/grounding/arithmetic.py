"""Numbers that may depend on what cells hold, and comparisons between them."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, reduce
from typing import cast

from gw.compiler import ir, limits
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.formulas import Logic
from gw.compiler.grounding.kinds import LISTS, Condition, Number, as_list, kind_of, wrong
from gw.compiler.values import Place, Value

# What each ordering asks of left - right.
_DIFFERENCES = {"<": (None, -1), "<=": (None, 0), ">": (1, None), ">=": (0, None), "==": (0, 0)}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def within_limit(number: int) -> int:
    if abs(number) > limits.MAGNITUDE:
        raise Misuse(f"a number here can pass the limit of {limits.MAGNITUDE:,}")
    return number


def _reach(node: ir.Sum | ir.Term) -> int:
    return max(map(abs, ir.bounds(node)))


@lru_cache(maxsize=1024)
def _fitting(values: tuple[int, ...], symbol: str, number: int) -> ir.Mask:
    """The symbols that compare so with the number."""
    low, high = _DIFFERENCES[symbol]
    return sum(
        1 << place
        for place, value in enumerate(values)
        if (low is None or low <= value - number) and (high is None or value - number <= high)
    )


def _as_sum(number: Number) -> ir.Sum:
    return ir.Sum(number) if isinstance(number, int) else number


def as_formula(condition: Condition) -> ir.Formula:
    if isinstance(condition, bool):
        return ir.TRUE if condition else ir.FALSE
    return condition


class Arithmetic:
    def __init__(self, values: tuple[int, ...], logic: Logic) -> None:
        self.values, self.logic, self.budget = values, logic, logic.budget
        self._held = cache(lambda cell: ir.Sum(0, ((cell, values),)))

    def number(self, value: Value) -> Number:
        if isinstance(value, Place):
            if not self.values:
                raise Misuse("the alphabet may not depend on what cells hold")
            return self._held(value.cell)
        if isinstance(value, ir.Sum):
            return value
        if isinstance(value, int):
            return within_limit(int(value))
        if isinstance(value, ir.Domain):
            weights = tuple([value.allowed >> symbol & 1 for symbol in range(len(self.values))])
            return ir.Sum(0, ((value.cell, weights),))
        if isinstance(value, ir.AllOf | ir.AnyOf) and not value.parts:
            return ir.Sum(int(value == ir.TRUE))
        if isinstance(value, ir.Formula):
            return ir.Sum(0, (), ((1, value),))
        raise wrong("a number", value, "`sum(…)` adds up a list" * isinstance(value, LISTS))

    def add(self, addends: Iterable[tuple[int, Number]]) -> Number:
        """The sum of these numbers, each times its factor."""
        constant, known = 0, True
        lookups: dict[ir.Cell, tuple[int, ...]] = {}
        terms: dict[ir.Term, int] = {}
        for factor, number in addends:
            if isinstance(number, int):
                constant += factor * number
                continue
            known = False
            constant += factor * number.constant
            self.budget.spend(len(number.lookups) * (1 + len(self.values) // 16))
            for cell, weights in number.lookups:
                if factor != 1:
                    weights = tuple([factor * weight for weight in weights])
                if cell in lookups:
                    weights = tuple(map(operator.add, weights, lookups[cell]))
                lookups[cell] = weights
            for inner, term in number.terms:
                self.budget.spend(2)
                terms[term] = terms.get(term, 0) + factor * inner
        return within_limit(constant) if known else self._sum(constant, lookups, terms)

    def _sum(
        self, constant: int, lookups: dict[ir.Cell, tuple[int, ...]], terms: dict[ir.Term, int]
    ) -> ir.Sum:
        varying, reach = [], 0
        for cell, weights in sorted(lookups.items()):
            least, most = ir.extremes(weights)
            if least == most:
                constant += least
            else:
                varying.append((cell, weights))
                reach += max(most, -least)
        kept = tuple([(factor, term) for term, factor in terms.items() if factor])
        within_limit(abs(constant) + reach + sum(abs(k) * max(1, _reach(term)) for k, term in kept))
        return ir.Sum(constant, tuple(varying), kept)

    def _combine(
        self, numbers: Sequence[Number], compute: Callable[..., int], term: Callable[[], ir.Term]
    ) -> Number:
        """`compute` of the numbers: worked out if they read one cell at most, else a new term."""
        sums = [number for number in numbers if isinstance(number, ir.Sum)]
        if not sums:
            return within_limit(compute(*numbers))
        cells = {cell for total in sums for cell, _ in total.lookups}
        if len(cells) > 1 or any(total.terms for total in sums):
            self.budget.admit(made := term())
            return self._sum(0, {}, {made: 1})
        self.budget.spend(len(numbers) * (1 + len(self.values) // 4))
        zeros = (0,) * len(self.values)
        columns = [
            [total.constant + w for w in (total.lookups[0][1] if total.lookups else zeros)]
            for total in map(_as_sum, numbers)
        ]
        return self._sum(0, {min(cells, default=0): tuple(map(compute, *columns))}, {})

    def multiply(self, left: Number, right: Number) -> Number:
        for factor, other in ((left, right), (right, left)):
            if isinstance(factor, int):
                return self.add([(factor, other)])
            if not factor.lookups and not factor.terms:
                return self.add([(factor.constant, _as_sum(other))])
        return self._combine(
            [left, right], operator.mul, lambda: ir.Product(_as_sum(left), _as_sum(right))
        )

    def divide(self, symbol: str, dividend: Number, divisor: Number) -> Number:
        """`/` or `%`, rounding as Python does."""
        if not isinstance(divisor, int):
            hint = "multiply the other side instead, as in `a == 2 * b`"
            raise Misuse("a divisor may not depend on what cells hold", hint)
        if divisor == 0:
            raise Misuse("division by zero")
        if divisor < 0:
            flipped = self.divide(symbol, self.add([(-1, dividend)]), -divisor)
            return flipped if symbol == "/" else self.add([(-1, flipped)])
        if symbol == "/":
            return self._combine(
                [dividend, divisor],
                operator.floordiv,
                lambda: ir.Quotient(_as_sum(dividend), divisor),
            )
        return self._combine(
            [dividend, divisor], operator.mod, lambda: ir.Remainder(_as_sum(dividend), divisor)
        )

    def largest(self, numbers: Sequence[Number]) -> Number:
        options = list(dict.fromkeys(numbers))
        if len(options) == 1:
            return options[0]
        return self._combine(options, max, lambda: ir.Maximum(tuple(map(_as_sum, options))))

    def smallest(self, numbers: Sequence[Number]) -> Number:
        return self.add([(-1, self.largest([self.add([(-1, number)]) for number in numbers]))])

    def negate(self, condition: Condition) -> Condition:
        return not condition if isinstance(condition, bool) else self.logic.negate(condition)

    def all_of(self, conditions: Sequence[Condition]) -> Condition:
        if all(isinstance(condition, bool) for condition in conditions):
            return all(conditions)
        return self.logic.all_of(map(as_formula, conditions))

    def any_of(self, conditions: Sequence[Condition]) -> Condition:
        if all(isinstance(condition, bool) for condition in conditions):
            return any(conditions)
        return self.logic.any_of(map(as_formula, conditions))

    def within(self, number: Number, low: int | None, high: int | None) -> Condition:
        if isinstance(number, int):
            return (low is None or low <= number) and (high is None or number <= high)
        return self.logic.within(number, low, high)

    def compare(self, symbol: str, left: Value, right: Value) -> Condition:
        if isinstance(left, int) and isinstance(right, int):
            return _COMPARISONS[symbol](within_limit(left), within_limit(right))
        if symbol == "!=":
            return self.negate(self.compare("==", left, right))
        if isinstance(left, (*LISTS, str)) or isinstance(right, (*LISTS, str)):
            return self._compare_whole(symbol, left, right)
        if isinstance(left, Place) and isinstance(right, int) and self.values:
            self.budget.spend(2)
            return self.logic.domain(left.cell, _fitting(self.values, symbol, within_limit(right)))
        left, right = self.number(left), self.number(right)
        low, high = _DIFFERENCES[symbol]
        if isinstance(right, int):  # The sum stays as it is, so that its comparisons share it.
            low, high = (None if side is None else side + right for side in (low, high))
            return self.within(left, low, high)
        if isinstance(left, int):
            high, low = (None if side is None else left - side for side in (low, high))
            return self.within(right, low, high)
        return self.within(self.add([(1, left), (-1, right)]), low, high)

    def _compare_whole(self, symbol: str, left: Value, right: Value) -> Condition:
        if kind_of(left) != kind_of(right):
            hint = "to test each item, write `all([… for x in …])`"
            raise Misuse(f"cannot compare {kind_of(left)} with {kind_of(right)}", hint)
        if symbol != "==":
            raise Misuse(f"{kind_of(left)} has no order", "only `==` and `!=` compare these")
        if isinstance(left, str):
            return left == right
        lefts, rights = as_list(left), as_list(right)
        if len(lefts) != len(rights):
            return False
        self.budget.spend(len(lefts))
        return self.all_of([self.compare("==", a, b) for a, b in zip(lefts, rights, strict=True)])

    def contains(self, container: Value, item: Value) -> Condition:
        if isinstance(container, range):
            return self.within(self.number(item), container.start, container.stop - 1)
        options = as_list(container)
        self.budget.spend(len(options))
        if isinstance(item, Place) and set(map(type, options)) <= {Place}:
            return item in options
        if isinstance(item, Place) and self.values and all(isinstance(o, int) for o in options):
            masks = (_fitting(self.values, "==", cast(int, option)) for option in options)
            return self.logic.domain(item.cell, reduce(operator.or_, masks, 0))
        return self.any_of([self.compare("==", item, option) for option in options])
