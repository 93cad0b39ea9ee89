"""Solved grids that show a model the rules of a world."""

from collections.abc import Sequence

import numpy as np

from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import fingerprints
from gw.worlds.datasets.store.manifest import WorldRecord


class Stock:
    """The example grids of every world, in the order of the worlds and distinct within each."""

    def __init__(self, grids: Integers, owners: Integers, worlds: Sequence[WorldRecord]) -> None:
        self._grids = grids
        self._worlds = worlds
        self._starts = np.searchsorted(owners, np.arange(len(worlds) + 1))
        keys = fingerprints(grids) + owners.astype(np.uint64)
        self._order = np.argsort(keys)
        self._keys = keys[self._order]

    def of(self, world: int) -> Integers:
        return self._grids[self._starts[world] : self._starts[world + 1]]

    def draw(
        self, worlds: Integers, solutions: Integers, count: int, rng: np.random.Generator
    ) -> Integers:
        starts = self._starts[worlds]
        sizes = self._starts[worlds + 1] - starts
        keys = fingerprints(solutions) + worlds.astype(np.uint64)
        nearest = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        stocked = self._keys[nearest] == keys
        own = np.where(stocked, self._order[nearest] - starts, sizes)
        others = sizes - stocked
        if count and not others.all():
            name = " + ".join(self._worlds[worlds[others.argmin()]].rules) or "the world"
            title = f"{name} has no grid to show as an example but the puzzle's own solution"
            raise bad_input(title, hint="examples need a world with two grids or more")
        picks = _without_replacement(others, count, rng)
        return self._grids[starts[:, None] + picks + (picks >= own[:, None])]


def _without_replacement(sizes: Integers, count: int, rng: np.random.Generator) -> Integers:
    """For each size, `count` distinct numbers below it. A row that runs out starts over."""
    picks = np.zeros((len(sizes), count), np.int64)
    for column in range(count):
        pick = rng.integers(np.maximum(sizes - column, 1))
        for taken in np.sort(picks[:, :column], axis=1).T:
            pick += pick >= taken
        repeat = picks[np.arange(len(sizes)), column % sizes]
        picks[:, column] = np.where(column < sizes, pick, repeat)
    return picks
