"""Twins: two rows of a part with the same givens, in two worlds, with a different solution in each.

No other two rows of such a part share their givens, so the pairs need no column of their own.
"""

import numpy as np

from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import fingerprints


def twin_rows(puzzles: Integers) -> Integers:
    """The rows whose givens stand exactly twice, shaped (pairs, 2), in the order of the first."""
    hashes = fingerprints(puzzles)
    order = np.argsort(hashes, kind="stable")
    _, starts, counts = np.unique(hashes[order], return_index=True, return_counts=True)
    pairs: Integers = order[starts[counts == 2, None] + np.arange(2)]
    return pairs[np.argsort(pairs[:, 0])]
