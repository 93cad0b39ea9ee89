"""95% intervals. They are seeded, so a report repeats."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

RESAMPLES = 10_000


def over_worlds(values: Sequence[float], puzzles: Sequence[int]) -> tuple[float, float]:
    """Of the mean of one value for each world, weighted by its puzzles: a percentile bootstrap."""
    low, high = stats.bootstrap(
        (values, puzzles),
        lambda chosen, weights, axis: np.average(chosen, axis, weights),
        n_resamples=RESAMPLES,
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    return float(low), float(high)


def over_puzzles(per_cent: float, puzzles: int) -> tuple[float, float]:
    """Of a score in a level of one world: Wilson's interval."""
    right = round(per_cent / 100 * puzzles)
    low, high = stats.binomtest(right, puzzles).proportion_ci(method="wilson")
    return 100 * float(low), 100 * float(high)
