"""A family's worlds in seeded streams: drawn, screened, and sifted for their puzzles."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeAlias

from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import Progress, derive_seed
from gw.compiler.world import World
from gw.worlds.datasets.builds.combinations import shuffled_combinations
from gw.worlds.datasets.builds.screening import Screen
from gw.worlds.datasets.store.manifest import Recipe, Role
from gw.worlds.datasets.store.novelty import Combination
from gw.worlds.datasets.store.splits import NO_SPLIT, Groups

# The groups of rules that make a world new: its new pairs, or its held-out rule.
Needs: TypeAlias = Callable[[Combination], tuple[Combination, ...]]
# Passes on the worlds that can give the kind of puzzle that is asked for.
Sift: TypeAlias = Callable[[Iterable[Combination], Role, Needs], Iterable[Combination]]

MOST_COMBINATIONS_TO_COUNT = 3_000
# How many combinations in a row may fail the screen before a search is given up.
_TRAINING_PATIENCE = MOST_COMBINATIONS_TO_COUNT
_TEST_PATIENCE = 300


class Supply:
    """`found` counts the worlds taken, for the progress."""

    def __init__(
        self, family: World, recipe: Recipe, screen: Screen, sift: Sift, progress: Progress
    ) -> None:
        self.family, self.recipe, self.screen = family, recipe, screen
        self.split, self.pool = recipe.split or NO_SPLIT, pool_of(family)
        self.groups = Groups(self.split, self.pool)
        self.names = frozenset(rule.name for rule in self.pool.instances)
        self.found = 0
        self._sift, self._progress = sift, progress

    def candidates(
        self,
        stream: str,
        allowed: frozenset[str],
        wanted: Callable[[Combination], bool],
        required: Combination = (),
    ) -> Iterator[Combination]:
        return shuffled_combinations(self.pool, self.seed(stream), allowed, wanted, required)

    def screened(
        self,
        candidates: Iterable[Combination],
        role: Role,
        is_strict_enough: Callable[[Combination], bool],
    ) -> Iterator[Combination]:
        """Every test counts against the patience, so that no search can go on without end."""
        patience = _TRAINING_PATIENCE if role == "train" else _TEST_PATIENCE
        total = self.recipe.worlds + self.split.exposed_among(self.recipe.worlds)[1]
        total += 3 * self.recipe.test_worlds
        failures = 0
        for names in self.screen.scouted(candidates):
            self._progress(min(self.found, total), total, "choosing worlds")
            passes = self.screen.passes(names, role)
            if passes and (not self.recipe.strict or is_strict_enough(names)):
                failures = 0
                yield names
            elif (failures := failures + 1) > patience:
                return

    def take(
        self,
        worlds: Iterable[Combination],
        count: int,
        role: Role = "train",
        needs: Needs = lambda names: (),
    ) -> list[Combination]:
        taken = []
        for names in islice(self._sift(worlds, role, needs), count):
            taken.append(names)
            self.found += 1
        return taken

    def seed(self, stream: str) -> int:
        return derive_seed(self.recipe.seed, self.recipe.draw, stream)
