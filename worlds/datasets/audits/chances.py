"""Each puzzle's chance of being solved by a method that does not learn. NaN is not settled."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging import Digger
from gw.compiler.digging.bulk import choose_worker
from gw.compiler.engines.boolean.clauses import TooManyClauses
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import Engine
from gw.compiler.grid import BLANK, Grid
from gw.compiler.queries.inferring import obedience, pool_of
from gw.compiler.queries.ranking import Ranking
from gw.compiler.support.jobs import NEVER, derive_seed
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets.store.arrays import Integers, runs
from gw.worlds.datasets.store.novelty import without
from gw.worlds.datasets.store.parts import Part
from gw.worlds.datasets.store.stored import StoredDataset

Chances: TypeAlias = NDArray[np.float64]
Obeying: TypeAlias = NDArray[np.bool_]  # (grids, pool rules)

EXAMPLES = (1, 2, 3, 4, 6, 8)
COMPLETIONS = 1_000  # With this many or more, they are searched and not listed.
_A_SEARCH = 500


class Methods:
    """The methods on some rows of a part. `work` counts completions, and so much for a search."""

    limit = COMPLETIONS

    def __init__(self, dataset: StoredDataset, part: Part, rows: Integers) -> None:
        self._dataset, self._part, self._rows = dataset, part, rows
        self.work = 0

    def chances(self, rows: Integers) -> dict[str, Chances]:
        """By method, for ascending rows. `inferred` has its number of examples after a space."""
        dataset, part = self._dataset, self._part
        found, singles, trained = {}, [], []
        for index, stretch in runs(part.worlds[rows]):
            world, puzzles = dataset.worlds[index], part.puzzles[rows[stretch]]
            filled = Digger(dataset.world(index)).singles(puzzles)
            singles.append((filled == part.solutions[rows[stretch]]).all(axis=1))
            if world.held_out:
                known = dataset.family.with_rules(without(world.rules, *world.held_out))
                trained.append(_guess(known, puzzles, Digger(known).solve(puzzles, COMPLETIONS)[0]))
        found["singles"] = np.concatenate(singles).astype(np.float64)
        if len(trained) == len(singles):
            found["trained_rules"] = np.concatenate(trained)
        if not any(world.rules for world in dataset.worlds):
            # The base is the whole world, so a guess that obeyed it would be a solver.
            return found | {"guess": _at_random(dataset.base, part.puzzles[rows])}
        counts, firsts = self._base.solve(part.puzzles[rows], COMPLETIONS)
        self.work += int(counts.sum())
        found["guess"] = _guess(dataset.base, part.puzzles[rows], counts)
        if not dataset.is_benchmark:
            return found
        return found | self._ranked(rows, self._rivals(part.puzzles[rows], counts, firsts))

    def _rivals(self, puzzles: Integers, counts: Integers, firsts: Integers) -> list[Obeying]:
        """The pool rules that each completion obeys. Of too many, only those that obey some."""
        board, family = self._dataset.board, self._dataset.family
        listings: list[Integers] = []
        for puzzle, count, first in zip(puzzles.tolist(), counts, firsts, strict=True):
            if 1 < count < COMPLETIONS:
                domains = domains_of(board, Grid(board, tuple(puzzle)))
                listings.append(np.array(list(self._lister.solutions(domains, NEVER)), np.int16))
            else:
                listings.append(first[None][: int(count == 1)])
        ends = np.cumsum([len(listed) for listed in listings])
        rivals = np.split(obedience(family, np.concatenate(listings)), ends[:-1])
        for place in np.flatnonzero(counts >= COMPLETIONS):
            if listed := _grids_of_pool(family):
                given = puzzles[place] != BLANK
                rivals[place] = listed[1][
                    (listed[0][:, given] == puzzles[place, given]).all(axis=1)
                ]
        return rivals

    def _ranked(self, rows: Integers, rivals: list[Obeying]) -> dict[str, Chances]:
        """The methods that pick a completion which obeys most of the rules that they believe."""
        truths = obedience(self._dataset.family, self._part.solutions[rows])
        believed = {"blind": np.ones_like(truths)} | self._inferred(rows)
        chances = np.zeros((len(rows), len(believed)))
        for place, beliefs in enumerate(np.stack(list(believed.values()), axis=1)):
            merit = (beliefs & truths[place]).sum(axis=1)
            if len(rivals[place]):
                merits = beliefs.astype(np.float32) @ rivals[place].T
                best = merits.max(axis=1)
                chances[place] = (merit == best) / (merits == best[:, None]).sum(axis=1)
                continue
            distinct, first, kinds = np.unique(beliefs, True, True, axis=0)
            searched = map(self._search, [rows[place]] * len(first), distinct, merit[first])
            chances[place] = np.array(list(searched), np.float64)[kinds.ravel()]
        return dict(zip(believed, chances.T, strict=True))

    def _inferred(self, rows: Integers) -> dict[str, NDArray[np.bool_]]:
        dataset, part, most = self._dataset, self._part, max(EXAMPLES)
        rng = np.random.default_rng(derive_seed("baselines", part.name, int(rows[0])))
        try:
            examples = dataset.examples(part.worlds[rows], part.solutions[rows], most, rng)
        except InputError:  # A world with one grid has no examples.
            return {}
        shown = obedience(dataset.family, examples.reshape(len(rows) * most, -1))
        believed = np.logical_and.accumulate(shown.reshape(len(rows), most, -1), axis=1)
        return {f"inferred {count}": believed[:, count - 1] for count in EXAMPLES}

    def _search(self, row: int, believed: NDArray[np.bool_], merit: int) -> float | None:
        if merit == believed.sum():
            return 1.0  # The beliefs include the true rules, so no other completion obeys them all.
        if self._ranking is None:
            return None
        self.work += _A_SEARCH
        puzzle, solution = self._part.puzzles[row].tolist(), self._part.solutions[row].tolist()
        return self._ranking.chance(puzzle, solution, believed.tolist(), int(merit))

    @cached_property
    def _base(self) -> Digger:
        return Digger(self._dataset.base)

    @cached_property
    def _lister(self) -> Engine:
        return open_engine(self._dataset.base, expected=len(self._rows) * COMPLETIONS)

    @cached_property
    def _ranking(self) -> Ranking | None:
        """None if the whole pool is too large a formula."""
        merits = obedience(self._dataset.family, self._part.solutions[self._rows]).sum(axis=1)
        with suppress(InputError, TooManyClauses):
            return Ranking(self._dataset.family, int(merits.max()))
        return None


@lru_cache(maxsize=1)
def _grids_of_pool(family: World) -> tuple[Integers, Obeying] | None:
    """Every grid that obeys a pool rule, if each rule leaves few and every world has one."""
    pool, listings = pool_of(family), []
    for rule in pool.instances if pool.least else ():
        worker = choose_worker(family.with_rules([rule.name]), "auto", None, NEVER)
        if (listing := worker.listing(COMPLETIONS, NEVER)) is None:
            return None
        listings.append(listing)
    if not listings:
        return None
    grids = np.asfortranarray(np.unique(np.concatenate(listings), axis=0))
    return grids, np.ascontiguousarray(obedience(family, grids))


def _guess(world: World, puzzles: Integers, counts: Integers) -> Chances:
    if not any(rule.constraints for rule in world.rules):
        return _at_random(world, puzzles)
    return np.where(counts < COMPLETIONS, 1 / np.maximum(counts, 1), np.nan)


def _at_random(world: World, puzzles: Integers) -> Chances:
    return np.asarray((1 / len(world.board.symbols)) ** (puzzles == BLANK).sum(axis=1))
