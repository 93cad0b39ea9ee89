"""A formula under construction, and logic gates that are built once each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations
from typing import TypeAlias

from gw.compiler import limits
from gw.compiler.support.jobs import Deadline

Lit: TypeAlias = int  # A variable from 1, or its negative, as in DIMACS.
Clause: TypeAlias = Sequence[Lit]

_PAIRWISE_UP_TO = 16
_CLAUSES_BETWEEN_CLOCK_READINGS = 20_000


class TooManyClauses(Exception):
    """The formula has passed `limits.CLAUSES`."""


class Formula:
    """Clauses over variables that each have one value in a given grid.

    Large runs of clauses are only counted when they are added, and made when they are read. So a
    formula past the limit is refused early, and one within it never stands whole in memory.
    """

    def __init__(self, reserved: int, deadline: Deadline) -> None:
        self.variables = self.true = reserved + 1
        self.false = -self.true
        self.size = 1  # At least the number of clauses.
        self.deadline = deadline
        self._next_check = 0
        self._made: list[Clause] = [(self.true,)]
        self._promised: list[Iterable[Clause]] = []
        self._conjunctions: dict[frozenset[Lit], Lit] = {}

    def fresh(self, count: int = 1) -> range:
        self.variables += count
        return range(self.variables - count + 1, self.variables + 1)

    def add(self, *clause: Lit) -> None:
        if self.true not in clause:
            self._made.append(clause or (self.false,))
            self._grow(1)

    def promise(self, at_most: int, clauses: Iterable[Clause]) -> None:
        self._promised.append(clauses)
        self._grow(at_most)

    def _grow(self, count: int) -> None:
        self.size += count
        if self.size > self._next_check:
            if self.size > limits.CLAUSES:
                raise TooManyClauses
            self.deadline.check()
            self._next_check = min(self.size + _CLAUSES_BETWEEN_CLOCK_READINGS, limits.CLAUSES)

    def clauses(self) -> Iterator[Clause]:
        """Hand over the clauses added since the last call."""
        runs = (self._made, *self._promised)
        self._made, self._promised = [], []
        return chain.from_iterable(runs)

    def all_of(self, literals: Iterable[Lit]) -> Lit:
        parts = frozenset(literals) - {self.true}
        if self.false in parts or any(-part in parts for part in parts):
            return self.false
        if len(parts) <= 1:
            return next(iter(parts), self.true)
        if parts not in self._conjunctions:
            [gate] = self.fresh()
            self._conjunctions[parts] = gate
            self.promise(len(parts) + 1, _conjunction(gate, parts))
        return self._conjunctions[parts]

    def any_of(self, literals: Iterable[Lit]) -> Lit:
        return -self.all_of(-literal for literal in literals)

    def at_most_one(self, literals: Sequence[Lit]) -> None:
        count = len(literals)
        if count <= _PAIRWISE_UP_TO:
            self.promise(count * (count - 1) // 2, combinations([-x for x in literals], 2))
        else:
            self.promise(4 * count, _ladder(literals, (literals[0], *self.fresh(count - 1))))

    def few_between(self, literals: Sequence[Lit], low: int, high: int) -> Lit:
        """Whether `low` to `high` of them hold. It lists their subsets, so they must be few."""
        [gate], count = self.fresh(), len(literals)
        form = _between(count, max(low, 0), min(high, count))
        literal = [0, *literals, gate, -gate, *[-x for x in reversed(literals)]].__getitem__
        self.promise(len(form), [tuple(map(literal, clause)) for clause in form])
        return gate

    def at_least_two(self, literals: Sequence[Lit]) -> Lit:
        seen, repeats = self.false, []
        for literal in literals:
            repeats.append(self.all_of((seen, literal)))
            seen = self.any_of((seen, literal))
        return self.any_of(repeats)


@cache
def _between(count: int, low: int, high: int) -> list[Clause]:
    """For the literals 1 to `count`, and a gate that comes next."""
    gate, literals = count + 1, range(1, count + 1)
    if low > high:
        return [(-gate,)]
    clauses: list[Clause] = [(-gate, *some) for some in combinations(literals, count - low + 1)]
    clauses += [(-gate, *[-x for x in some]) for some in combinations(literals, high + 1)]
    for held in combinations(literals, low):
        for failed in combinations([x for x in literals if x not in held], count - high):
            clauses.append((gate, *[-x for x in held], *failed))
    return clauses


def _conjunction(gate: Lit, parts: frozenset[Lit]) -> Iterator[Clause]:
    yield (gate, *(-part for part in parts))
    for part in parts:
        yield (-gate, part)


def _ladder(literals: Sequence[Lit], seen: Sequence[Lit]) -> Iterator[Clause]:
    """`seen[i]` says that one of the literals up to the i-th holds."""
    for literal, before, after in zip(literals[1:], seen, seen[1:], strict=False):
        yield from ((-before, -literal), (-before, after), (-literal, after))
        yield (-after, before, literal)
