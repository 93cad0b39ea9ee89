"""The claims and the floors of a generated dataset, whose rows have clues of their own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging.singles import Singles
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import Cells, Grid, blank_grid
from gw.compiler.ir import Constraint
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import Rule, World
from gw.worlds.datasets.audits.chances import Chances
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.generated import GeneratedWorlds
from gw.worlds.datasets.store.parts import Part

_GROUNDS_KEPT = 1_024


def record_problems(worlds: GeneratedWorlds, index: int, puzzle: Integers) -> Iterator[str]:
    """A model reads the stored givens and tokens, and the proofs read the text."""
    world = worlds.world(index)
    if (world.givens or blank_grid(world.board)).cells != tuple(puzzle.tolist()):
        yield "the givens are not those of its text"
    if worlds.genre.tokens(world) != worlds.placed(index):
        yield "the tokens are not those of its clues"


def spare_clue(
    worlds: GeneratedWorlds, index: int, puzzle: Grid, engine: EngineName, deadline: Deadline
) -> str:
    """Names a clue that a minimal puzzle could do without, if it has one."""
    world, domains = worlds.world(index), domains_of(puzzle.board, puzzle)
    for clue in (rule for rule in worlds.genre.clues(world) if rule.kind in worlds.genre.loose):
        if open_engine(_without(world, [clue]), engine).count(domains, 2, deadline) == 1:
            return f"the puzzle is not minimal: {clue.name} could go"
    return ""


class ClueMethods:
    """`guess` ignores a puzzle's clues but not its layout, and `singles` uses them all."""

    limit = 100  # Each puzzle needs a solver of its own, so fewer completions are counted.
    work = 0

    def __init__(self, worlds: GeneratedWorlds, part: Part) -> None:
        self._worlds, self._part = worlds, part
        self._count = lru_cache(_GROUNDS_KEPT)(self._completions)

    def chances(self, rows: Integers) -> dict[str, Chances]:
        guesses, singles, part = [], [], self._part
        for row in rows:
            world, puzzle = self._worlds.world(int(part.worlds[row])), part.puzzles[row].tolist()
            bare = _without(world, self._worlds.genre.clues(world))
            count = self._count(bare.constraints, tuple(puzzle))
            guesses.append(1 / max(count, 1) if count < self.limit else np.nan)
            singles.append(
                Singles(world).fill(puzzle, NEVER) == tuple(part.solutions[row].tolist())
            )
        return {"guess": np.array(guesses), "singles": np.array(singles, np.float64)}

    def _completions(self, constraints: tuple[Constraint, ...], puzzle: Cells) -> int:
        board = self._worlds.board
        engine = open_engine(World("", board, (Rule("", constraints),)), "sat")
        return engine.count(domains_of(board, Grid(board, puzzle)), self.limit, NEVER)


def _without(world: World, rules: list[Rule]) -> World:
    names = {rule.name for rule in rules}
    kept = tuple(rule for rule in world.rules if rule.name not in names)
    return replace(world, base=kept, added=(), _sources=None)
