"""What every back end can be asked. It has to supply `search`, and the rest follows from that."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import TypeAlias

from gw.compiler.analysis.domains import domains_of
from gw.compiler.grid import Cells
from gw.compiler.ir import Mask
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import Rule, World

EngineName: TypeAlias = str  # A key of `choice.ENGINES`.


@dataclass(frozen=True, slots=True)
class Verdict:
    """A solution or, if there is none, a `core`: some of the clues, which already leave none.

    The core keeps the order of the clues, and may hold more of them than it needs to.
    """

    solution: Cells | None
    core: tuple[Rule, ...] = ()


class Engine(ABC):
    """One world, ready for many questions. `domains` narrows each cell to a mask of symbols.

    Past the deadline a method raises `OutOfTime`, and on Ctrl-C `KeyboardInterrupt`, so no answer
    ever stands for "unknown". Which solution comes first is the engine's own affair, which a
    `seed` may vary.
    """

    def __init__(self, world: World, seed: int | None = None) -> None:
        self._world, self._seed = world, seed

    @abstractmethod
    def search(self, domains: Sequence[Mask], deadline: Deadline = NEVER) -> Iterator[Cells | None]:
        """Every solution, once each, and None at each pause. Pauses must come often.

        The deadline serves the steps that cannot pause, such as encoding.
        """

    def solutions(self, domains: Sequence[Mask], deadline: Deadline) -> Iterator[Cells]:
        """Every solution, once each. The caller may stop early, and then ask something else."""
        deadline.check()
        for found in self.search(domains, deadline):
            if found is not None:
                yield found
            deadline.check()

    def find(self, domains: Sequence[Mask], deadline: Deadline) -> Cells | None:
        """A solution, or None if there is none."""
        return next(self.solutions(domains, deadline), None)

    def count(self, domains: Sequence[Mask], limit: int, deadline: Deadline) -> int:
        """The number of solutions, or `limit` if that is less."""
        return sum(1 for _ in islice(self.solutions(domains, deadline), limit))

    def decide(
        self, clues: Sequence[Rule], deadline: Deadline, domains: Sequence[Mask] | None = None
    ) -> Verdict:
        """Whether a solution obeys these clues too. They hold for this question alone.

        A clue is any rule, and `engines.clues` makes the usual ones. An engine with no better way
        starts afresh on the world and the clues, and blames them all.
        """
        fresh = self._afresh(replace(self._world, added=(*self._world.added, *clues)))
        solution = fresh.find(domains or domains_of(self._world.board), deadline)
        return Verdict(solution, tuple(clues) if solution is None else ())

    def _afresh(self, world: World) -> "Engine":
        return type(self)(world, self._seed)

    def tally(self, domains: Sequence[Mask], deadline: Deadline = NEVER) -> Iterator[int]:
        """Lower bounds on the number of solutions. The largest is exact once they end."""
        return accumulate(
            (found is not None for found in self.search(domains, deadline)), initial=0
        )

    def unique_solutions(self, puzzles: Sequence[Cells], deadline: Deadline) -> list[Cells | None]:
        """A short cut: for each puzzle its only solution if that is quick to prove, else None."""
        return [None] * len(puzzles)
