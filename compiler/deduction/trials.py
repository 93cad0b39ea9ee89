"""Following suppositions to a dead end, a round of plain consequences at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from gw.compiler.deduction.circuits import Scene
from gw.compiler.deduction.reach import Trials
from gw.compiler.deduction.rulebook import Candidate, Check, Group

# A group, those of its members that any trial allows, and the trials in which it is in force.
InForce: TypeAlias = tuple[Group, Sequence[Candidate], Trials]


class Rounds:
    """A round takes each candidate that is the last of a full group to be true, strikes the others
    of its groups, and then lets every check strike what it can. No order within a round matters.

    `dead_end` is what first failed in any trial, and `is_repeat` says that two were true in it.
    """

    def __init__(
        self,
        alive: list[Trials],
        everyone: Trials,
        symbols: int,
        groups: Iterable[InForce],
        checks: Iterable[tuple[Check, Trials]],
    ) -> None:
        self.alive, self._everyone, self._symbols = alive, everyone, symbols
        self._groups, self._checks = list(groups), list(checks)
        self._full = [each for each in self._groups if each[0].is_full]
        self.true: list[Trials] = []
        self.failed: Trials = 0
        self.dead_end: Group | Check | None = None
        self.is_repeat = False

    def __iter__(self) -> Iterator[Trials]:
        """The trials that have failed after no round, after one, and so on while any changes."""
        before = None
        while before != self.alive:
            self._find_last()
            yield self.failed
            before, failed = self.alive[:], self.failed
            self._strike_rivals()
            self._check()
            if failed != self.failed:
                before = None

    def _fail(self, trials: Trials, where: Group | Check, is_repeat: bool = False) -> None:
        if not self.failed:
            self.dead_end, self.is_repeat = where, is_repeat
        self.failed |= trials

    def _find_last(self) -> None:
        alive = self.alive
        true = self.true = [0] * len(alive)
        for group, members, in_force in self._full:
            once = twice = 0
            for member in members:
                twice |= once & alive[member]
                once |= alive[member]
            if (met := once & in_force) != in_force:
                self._fail(met ^ in_force, group)
            if alone := (once ^ twice) & in_force:
                for member in members:
                    true[member] |= alive[member] & alone

    def _strike_rivals(self) -> None:
        alive, true, everyone = self.alive, self.true, self._everyone
        for group, members, in_force in self._groups:
            once = twice = 0
            for member in members:
                twice |= once & true[member]
                once |= true[member]
            if twice & in_force:
                self._fail(twice & in_force, group, is_repeat=True)
            untaken = once & in_force ^ everyone
            for member in members:
                alive[member] &= untaken | true[member]

    def _check(self) -> None:
        alive, everyone = self.alive, self._everyone
        scene = Scene(alive[:], everyone, self._symbols)
        for check, in_force in self._checks:
            circuit, idle = check.circuit, everyone ^ in_force
            slots = circuit.upward(scene)
            if broken := in_force & ~circuit.holds(slots):
                self._fail(broken, check)
            for candidate, kept in zip(circuit.candidates, circuit.downward(slots), strict=True):
                alive[candidate] &= kept | idle
