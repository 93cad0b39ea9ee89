"""Following suppositions to a dead end, a round of plain consequences at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial, reduce
from operator import or_
from typing import TypeAlias

from gw.compiler.analysis.implied import members as bits_of
from gw.compiler.deduction.circuits import Moment
from gw.compiler.deduction.reach import Trials
from gw.compiler.deduction.rulebook import Candidate, Candidates, Checker, Group
from gw.compiler.support.chunks import chunks

# A group, those of its members that any trial allows, and the trials in which it is in force.
InForce: TypeAlias = tuple[Group, Sequence[Candidate], Trials]

_BYTES_AT_ONCE = 1 << 13


class Rounds:
    """A round takes each candidate that is the last of a full group to be true, strikes the others
    of its groups, and then lets every check strike what it can. No order within a round matters.

    A circuit does not strike by way of a graph. The candidates in `probes` are each tried on those
    checks that read one, which costs far more. `probed_out` are those that this has struck.

    `dead_end` is what first failed in any trial, and `is_repeat` says that two were true in it.
    """

    def __init__(
        self,
        alive: list[Trials],
        everyone: Trials,
        symbols: int,
        groups: Iterable[InForce],
        checks: Iterable[tuple[Checker, Trials]],
        probes: Candidates = 0,
    ) -> None:
        self.alive, self._everyone, self._symbols = alive, everyone, symbols
        self._groups, self._checks = list(groups), list(checks)
        self._full = [each for each in self._groups if each[0].is_full]
        self._probed = [each for each in self._checks if probes and each[0].reads_a_graph]
        self._probes = probes
        self.probed_out: Candidates = 0
        self.true: list[Trials] = []
        self.failed: Trials = 0
        self.dead_end: Group | Checker | None = None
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

    def _fail(self, trials: Trials, where: Group | Checker, is_repeat: bool = False) -> None:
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
        scene = Moment(alive[:], everyone, self._symbols)
        for check, in_force in self._checks:
            circuit, idle = check.circuit, everyone ^ in_force
            slots = circuit.upward(scene)
            if broken := in_force & ~circuit.holds(slots):
                self._fail(broken, check)
            for candidate, kept in zip(circuit.candidates, circuit.downward(slots), strict=True):
                alive[candidate] &= kept | idle
        if self._probed:
            self._probe(scene.alive)

    def _probe(self, alive: Sequence[Trials]) -> None:
        """Copies of all the trials stand side by side, each with its own candidate supposed."""
        symbols, everyone = self._symbols, self._everyone
        width = (everyone.bit_length() + 7) // 8

        def others(candidate: Candidate) -> Iterator[Candidate]:
            start = candidate - candidate % symbols
            return (other for other in range(start, start + symbols) if other != candidate)

        def copied(trials: Trials, times: int) -> Trials:
            return trials and int.from_bytes(trials.to_bytes(width, "little") * times, "little")

        read = bits_of(self._probes & reduce(or_, (check.bits for check, _ in self._probed)))
        doubtful = [c for c in read if any(alive[c] & alive[other] for other in others(c))]
        for supposed in chunks(doubtful, max(1, _BYTES_AT_ONCE // width)):
            copy = cache(partial(copied, times=len(supposed)))
            wide = list(map(copy, alive))
            for place, candidate in enumerate(supposed):
                for other in others(candidate):
                    wide[other] ^= alive[other] << 8 * width * place
            scene, broken = Moment(wide, copy(everyone), symbols), 0
            for check, in_force in self._probed:
                broken |= copy(in_force) & ~check.circuit.holds(check.circuit.upward(scene))
            for place, candidate in enumerate(supposed):
                if struck := alive[candidate] & broken >> 8 * width * place:
                    self.alive[candidate] &= ~struck
                    self.probed_out |= 1 << candidate
