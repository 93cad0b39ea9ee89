"""The table of engines, and `auto`, which shares a question between the kernel and SAT."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TypeVar

from gw.compiler.engines import kernel
from gw.compiler.engines.interface import Engine, EngineName, Verdict
from gw.compiler.engines.sat.engine import SatEngine
from gw.compiler.engines.sliced import Entrant, for_a_while, race, run_for
from gw.compiler.grid import Cells
from gw.compiler.ir import Distinct, Linear, Mask
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import InputError, bad_input, did_you_mean

_Item = TypeVar("_Item")

# In seconds: the kernel's head start, and the SAT work that pays for loading it.
_HEAD_START = 0.02
_WORTH_LOADING = 1.0
_LONG_COUNT = 10.0
_QUESTIONS_TO_JUDGE_BY = 8
_SHARED_SLICES = 5
_TURNS_BESIDE_DRAFTING = 3
_EARLY_SHARE, _EARLY_SECONDS = 4, 2.0


def _cpsat(world: World, seed: int | None) -> Engine:
    from gw.compiler.engines.cpsat.engine import CpSatEngine

    return CpSatEngine(world, seed)


# How to open each engine, given a world, a seed and the number of questions to expect.
ENGINES: dict[EngineName, Callable[[World, int | None, int], Engine]] = {
    "auto": lambda world, seed, expected: AutoEngine(world, seed, expected),
    "kernel": lambda world, seed, expected: kernel.KernelEngine(world),
    "sat": lambda world, seed, expected: SatEngine(world, seed),
    "cpsat": lambda world, seed, expected: _cpsat(world, seed),
}


def check_engine(name: str) -> None:
    if name not in ENGINES:
        hint = did_you_mean(name, ENGINES) or f"the engines are {', '.join(ENGINES)}"
        raise bad_input(f"there is no engine `{name}`", hint=hint)


def open_engine(
    world: World, name: EngineName = "auto", *, seed: int | None = None, expected: int = 1
) -> Engine:
    """`expected` is how many questions will be asked, which tells `auto` what set-up pays."""
    check_engine(name)
    return ENGINES[name](world, seed, expected)


class _Draft:
    """The kernel's engine for a world, once `steps` are done, unless it does not take the world."""

    def __init__(self, world: World) -> None:
        self.engine: kernel.KernelEngine | None = None
        self.steps = self._steps(world)

    def _steps(self, world: World) -> Iterator[None]:
        with suppress(InputError):
            blueprint = yield from kernel.drafting(world)
            self.engine = kernel.KernelEngine(world, blueprint=blueprint)


class AutoEngine(Engine):
    """Cheap search for a moment, and then search and clause learning in turns.

    Where this process has not loaded the kernel, SAT works alone until loading it pays.
    """

    def __init__(
        self, world: World, seed: int | None = None, expected: int = 1, hard: EngineName = "auto"
    ) -> None:
        super().__init__(world, seed)
        self._expected, self._hard = expected, hard
        self._sat = SatEngine(world, seed)
        self._asked = 0
        self._first_asked = 0.0
        self._draft = _Draft(world)
        self.used_kernel = False

    def decide(
        self, clues: Sequence[Rule], deadline: Deadline, domains: Sequence[Mask] | None = None
    ) -> Verdict:
        """The one SAT solver takes easy questions, and a fresh engine named `hard` the others.

        A clue that is only assumed cannot tighten the encoding of another, as a rule does.
        """
        verdict = self._sat.attempt(clues, deadline, domains, _SHARED_SLICES)
        return verdict or super().decide(clues, deadline, domains)

    def _afresh(self, world: World) -> Engine:
        try:
            return open_engine(world, self._hard, seed=self._seed)
        except InputError:  # It takes the world, but not these clues.
            return SatEngine(world, self._seed)

    def _kernel(self, patience: float, deadline: Deadline) -> Engine | None:
        """The kernel, if it takes this world and can start within so many seconds."""
        if kernel.seconds_to_start() > patience:
            return None
        for _ in self._draft.steps:
            deadline.check()
        engine = self._draft.engine
        if engine is None or kernel.seconds_to_start(engine.layout) > patience:
            return None
        self.used_kernel = True
        return engine

    @cached_property
    def _head_start(self) -> float:
        """About what the encoding costs, which cannot pause once it has begun."""
        sums = sum(isinstance(constraint, Linear) for constraint in self._world.constraints)
        return _HEAD_START * min(1 + sums / 4, 10)

    def search(self, domains: Sequence[Mask], deadline: Deadline = NEVER) -> Iterator[Cells | None]:
        seen: set[Cells] = set()
        for found in self._share(lambda engine: engine.search(domains, deadline), deadline):
            if found is None or found in seen:
                yield None
            else:
                seen.add(found)
                yield found

    def tally(self, domains: Sequence[Mask], deadline: Deadline = NEVER) -> Iterator[int]:
        return self._share(lambda e: e.tally(domains, deadline), deadline, may_compile=True)

    def unique_solutions(self, puzzles: Sequence[Cells], deadline: Deadline) -> list[Cells | None]:
        return (self._kernel(0, deadline) or self._sat).unique_solutions(puzzles, deadline)

    def _share(
        self,
        ask: Callable[[Engine], Iterator[_Item]],
        deadline: Deadline,
        may_compile: bool = False,
    ) -> Iterator[_Item]:
        learning, work_ahead = ask(self._sat), self._work_ahead()

        def within(patience: float) -> Engine | None:
            # Loading cannot pause, so it does not begin just before the deadline.
            return self._kernel(patience if deadline.remaining >= _WORTH_LOADING else 0, deadline)

        # Automata can take longer to build than SAT takes to answer, so those two take turns too.
        while not kernel.seconds_to_start() and not run_for(self._draft.steps, _HEAD_START):
            if (yield from for_a_while(learning, _TURNS_BESIDE_DRAFTING * _HEAD_START)):
                return
        engine = within(work_ahead if work_ahead > _WORTH_LOADING else 0)
        stages = [(_WORTH_LOADING, kernel.LOADING_SECONDS), (_LONG_COUNT, inf)]
        for seconds, patience in stages[: 1 + may_compile]:
            if engine is None:
                if (yield from for_a_while(learning, seconds)):
                    return
                engine = within(patience)
        if engine is None:
            yield from learning
            return
        searching = ask(engine)
        if (yield from for_a_while(searching, self._head_start)):
            return
        # Search wins most races on a Sudoku, but the longer one runs, the more learning pays.
        if any(isinstance(constraint, Distinct) for constraint in self._world.constraints):
            early = race(Entrant(learning), Entrant(searching, _EARLY_SHARE, _EARLY_SHARE))
            if (yield from for_a_while(early, _EARLY_SECONDS)):
                return
        yield from race(Entrant(learning), Entrant(searching, share_ahead=4))

    def _work_ahead(self) -> float:
        """How many seconds the questions still to come would keep SAT busy, or 0 if unknown."""
        answered, self._asked = self._asked, self._asked + 1
        if answered <= 1:  # The first question pays for the encoding, and so says little.
            self._first_asked = time.perf_counter()
        if answered < _QUESTIONS_TO_JUDGE_BY:
            return 0
        each = (time.perf_counter() - self._first_asked) / (answered - 1)
        return each * (self._expected - answered)
