"""Numbers with few values, as one literal for each "at least this". Bounds propagate fully."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from gw.compiler.engines.boolean.clauses import Clause, Formula, Lit
from gw.compiler.support.jobs import NEVER

Window: TypeAlias = tuple[int, int]  # The least and the most.

_SMALL_ADDITION = 100  # In pairs of values.


class Unary(NamedTuple):
    """`steps[i]` says that the number is at least `values[i]`. One more step, false, ends them."""

    values: tuple[int, ...]
    steps: tuple[Lit, ...]

    def at_least(self, value: int) -> Lit:
        return self.steps[bisect_left(self.values, value)]

    def at_most(self, value: int) -> Lit:
        return -self.steps[bisect_right(self.values, value)]

    def cases(self) -> Iterator[tuple[int, Lit, Lit]]:
        """Each value, with the literals for "less than it" and "more than it"."""
        for value, (step, following) in zip(self.values, pairwise(self.steps), strict=True):
            yield value, -step, following

    def scaled(self, factor: int, offset: int = 0) -> "Unary":
        values = tuple(factor * value + offset for value in self.values)
        if factor > 0:
            return Unary(values, self.steps)
        return Unary(values[::-1], tuple(-step for step in reversed(self.steps)))


def from_steps(formula: Formula, values: Iterable[int], at_least: Callable[[int], Lit]) -> Unary:
    ordered = tuple(sorted(set(values)))
    return Unary(ordered, (formula.true, *map(at_least, ordered[1:]), formula.false))


def constant(formula: Formula, value: int) -> Unary:
    return Unary((value,), (formula.true, formula.false))


def unknown(formula: Formula, values: Iterable[int]) -> Unary:
    """A new number, which the caller goes on to define."""
    ordered = tuple(sorted(set(values)))
    steps = formula.fresh(len(ordered) - 1)
    formula.promise(len(steps), ((lower, -higher) for lower, higher in pairwise(steps)))
    return Unary(ordered, (formula.true, *steps, formula.false))


def _sums(left: Sequence[int], right: Sequence[int]) -> Sequence[int]:
    """Every total of one value from each ascending sequence, ascending."""
    if left[-1] - left[0] == len(left) - 1 and right[-1] - right[0] == len(right) - 1:
        return range(left[0] + right[0], left[-1] + right[-1] + 1)
    return sorted({a + b for a in left for b in right})


def _within(values: Sequence[int], low: int, high: int) -> Sequence[int]:
    """The values from `low` to `high`, and the nearest on each side to stand for the rest."""
    return values[max(0, bisect_left(values, low) - 1) : bisect_right(values, high) + 1]


class Adder:
    """Adds numbers up in balanced trees, and builds each partial sum once."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._built: dict[tuple[Unary, Unary, int, int], Unary] = {}

    def total(self, parts: Sequence[Unary], window: Window | None, most_cases: int) -> Unary | None:
        """None if one addition would list more than `most_cases` pairs of values.

        With a `window`, values outside it are only known to be below it or above it.
        """
        least, most = _span(parts)
        low, high = window or (least, most)

        def plan(run: Sequence[Unary]) -> tuple[Sequence[int], Callable[[], Unary]] | None:
            if len(run) == 1:
                return run[0].values, lambda: run[0]
            left = plan(run[: len(run) // 2])
            right = left and plan(run[len(run) // 2 :])
            if not (left and right) or len(left[0]) * len(right[0]) > most_cases:
                return None
            # Past these values, the rest of the sum cannot change which side of a bound it is on.
            own_least, own_most = _span(run)
            rest = (least - own_least, most - own_most)
            edges = [low - r for r in rest if low > least] + [high - r for r in rest if high < most]
            values = _sums(left[0], right[0])
            if edges:
                values = _within(values, min(edges), max(edges))
            return values, lambda: self._add(left[1](), right[1](), values)

        planned = plan(parts)
        return planned[1]() if planned else None

    def _add(self, left: Unary, right: Unary, values: Sequence[int]) -> Unary:
        """The sum, held to the range of `values`, which must miss no total within that range."""
        key = (left, right, values[0], values[-1])
        if key not in self._built:
            total = self._built[key] = unknown(self._formula, values)
            cases = len(left.values) * len(right.values)
            self._formula.promise(2 * cases, _addition(left, right, total))
        return self._built[key]


def _span(parts: Sequence[Unary]) -> Window:
    return sum(part.values[0] for part in parts), sum(part.values[-1] for part in parts)


def _addition(left: Unary, right: Unary, total: Unary) -> Iterator[Clause]:
    if len(left.values) * len(right.values) > _SMALL_ADDITION:
        yield from _addition_clauses(left, right, total)
        return
    steps = [total.steps[0], *left.steps[1:-1], *right.steps[1:-1], *total.steps[1:-1]]
    literal = [0, *steps, *[-step for step in reversed(steps)]].__getitem__
    for clause in _addition_form(left.values, right.values, total.values):
        yield tuple(map(literal, clause))


@lru_cache(maxsize=1024)
def _addition_form(*numbers: tuple[int, ...]) -> list[Clause]:
    """The clauses where 1 is true, and the steps of the three numbers are numbered from 2."""
    formula = Formula(0, NEVER)
    return list(_addition_clauses(*(unknown(formula, values) for values in numbers)))


def _addition_clauses(left: Unary, right: Unary, total: Unary) -> Iterator[Clause]:
    true = total.steps[0]
    for sign in (1, -1):  # Upper bounds are the lower bounds of the negated numbers.
        first, second, result = left.scaled(sign), right.scaled(sign), total.scaled(sign)
        least, most = result.values[0], result.values[-1]
        for a, a_step in zip(first.values, first.steps, strict=False):
            for place in range(bisect_right(second.values, least - a), len(second.values)):
                reached = a + second.values[place]
                clause = (-a_step, -second.steps[place], result.at_least(min(reached, most)))
                yield clause if -true not in clause else [x for x in clause if x != -true]
                if reached >= most:
                    break


def combine(formula: Formula, left: Unary, right: Unary, rule: Callable[[int, int], int]) -> Unary:
    """Any function of two numbers, case by case."""
    result = unknown(formula, (rule(a, b) for a in left.values for b in right.values))
    left_cases, right_cases = (
        [(value, formula.any_of(unless)) for value, *unless in number.cases()]
        for number in (left, right)
    )
    clauses = (
        (not_a, not_b, bound(rule(a, b)))
        for a, not_a in left_cases
        for b, not_b in right_cases
        for bound in (result.at_least, result.at_most)
    )
    formula.promise(2 * len(left_cases) * len(right_cases), clauses)
    return result


def maximum(formula: Formula, options: Sequence[Unary]) -> Unary:
    least = max(option.values[0] for option in options)
    values = (value for option in options for value in option.values if value >= least)
    return from_steps(formula, values, lambda v: formula.any_of(o.at_least(v) for o in options))


def quotient(formula: Formula, dividend: Unary, divisor: int) -> Unary:
    values = (value // divisor for value in dividend.values)
    return from_steps(formula, values, lambda value: dividend.at_least(value * divisor))
