"""Two measures of how hard a puzzle is, which a benchmark can bound and match across its levels."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gw.compiler.digging import Digger
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.manifest import Recipe

MOST_COMPLETIONS = 100_000
# Two means that are this near their target are within 10% of each other.
_TOLERANCE = 0.045


class Gauge:
    """`limits` has the range of each measure that a recipe asks for, and may be empty."""

    def __init__(self, recipe: Recipe) -> None:
        asked = {"guesses": recipe.guesses, "completions": recipe.completions}
        self.limits = {name: limits for name, limits in asked.items() if limits}

    def measure(self, world: Digger, base: Digger, puzzles: Integers, grids: Integers) -> Integers:
        """Shaped (puzzles, measures). Completions are counted to just past their range."""
        values = np.zeros((len(puzzles), len(self.limits)), np.int64)
        for column, (name, (_, high)) in zip(values.T, self.limits.items(), strict=True):
            is_guesses = name == "guesses"
            column[:] = (
                world.guesses(puzzles, grids) if is_guesses else base.solve(puzzles, high + 1)[0]
            )
        return values

    def within(self, values: Integers) -> NDArray[np.bool_]:
        low, high = np.array(list(self.limits.values())).reshape(-1, 2).T
        fits: NDArray[np.bool_] = ((low <= values) & (values <= high)).all(axis=1)
        return fits

    def __str__(self) -> str:
        return " and ".join(f"{low}..{high} {name}" for name, (low, high) in self.limits.items())


def mismatch(level: str, rows: int, totals: Mapping[str, int], means: Mapping[str, float]) -> str:
    """How a level's totals miss the means that all levels share, or nothing."""
    for name, mean in means.items():
        if abs(totals[name] - mean * rows) > max(_TOLERANCE * mean * rows, 1):
            return f"{level} has {totals[name] / rows:.2f} {name} in the mean, and not {mean:.2f}"
    return ""
