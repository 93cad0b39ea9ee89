"""Dug puzzles one at a time, each with its measures."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from gw.compiler.deduction.rating import Word
from gw.compiler.digging.digger import Digger
from gw.compiler.digging.sampling import Sampling
from gw.compiler.digging.symmetry import SymmetryName
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import Grid
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input


@dataclass(frozen=True, slots=True)
class DugPuzzle:
    """A puzzle with one solution. `guesses` is 0 if naked and hidden singles solve it."""

    puzzle: Grid
    solution: Grid
    guesses: int
    seed: int
    sampling: Sampling

    @property
    def clues(self) -> int:
        return self.puzzle.clues

    def __str__(self) -> str:
        return f"{self.puzzle}\nclues: {self.clues}, guesses: {self.guesses}"


@dataclass
class _History:
    """What earlier calls leave for later ones, so that a loop pays for a world's set-up once."""

    world: World
    engine: EngineName
    uniform: bool
    asked: int = 0
    judged_at: int = 0
    digger: Digger | None = None

    def digger_for(self, n: int, deadline: Deadline) -> Digger:
        self.asked += n
        known = self.digger
        # As many puzzles again may well follow, and in the end they pay for the kernel.
        if known is None or known.engine == "auto" and self.asked >= 2 * self.judged_at:
            fresh = Digger(
                self.world,
                engine=self.engine,
                uniform=self.uniform,
                deadline=deadline,
                expected=self.asked,
            )
            if known is None or fresh.engine != known.engine:
                fresh.sampling  # noqa: B018  # It is chosen now, so that later calls share it.
                known = self.digger = fresh
            self.judged_at = self.asked
        return known.until(deadline)


_history = lru_cache(maxsize=4)(_History)


def dig(
    world: World,
    n: int = 1,
    *,
    blanks: int | range | None = None,
    symmetry: SymmetryName = "none",
    difficulty: Word | None = None,
    minimal: bool = False,
    seed: int | None = None,
    uniform: bool = False,
    engine: EngineName = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
) -> Iterator[DugPuzzle]:
    """Yield `n` puzzles: minimal ones, or ones with this many blanks, as in `range(14, 25)`.

    To have a `difficulty`, a puzzle may keep givens that it does not need, unless it is `minimal`.
    Without a seed, a fresh one is drawn and each puzzle carries it.
    """
    if n < 0:
        raise bad_input(f"the number of puzzles must be 0 or more, not {n}")
    chosen = secrets.randbits(32) if seed is None else seed
    wanted = blanks if isinstance(blanks, range | None) else range(blanks, blanks + 1)
    deadline = Deadline.after(timeout)
    digger = _history(world, engine, uniform).digger_for(n, deadline)
    batches = digger.batches(
        chosen, range(n), wanted, symmetry, jobs, difficulty=difficulty, minimal=minimal
    )
    board, sampling = world.board, digger.sampling
    return (
        DugPuzzle(Grid(board, tuple(puzzle)), Grid(board, tuple(grid)), guesses, chosen, sampling)
        for dug in batches
        for puzzle, grid, guesses in zip(
            dug.puzzles.tolist(), dug.solutions.tolist(), digger.guesses(*dug).tolist(), strict=True
        )
    )
