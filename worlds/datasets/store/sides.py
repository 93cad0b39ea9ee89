"""Which grids may be trained on, validated on and tested on.

Two puzzles with one solution are nearly the same test, and worlds share grids. So a hash of the
grid alone picks its side, the same in every world and in every dataset.
"""

import numpy as np
from numpy.typing import NDArray

from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import fingerprints
from gw.worlds.datasets.store.parts import PartName

TRAIN, VALIDATION, TEST = range(3)
_SIDES = np.array([TEST, TRAIN, TRAIN, TRAIN, VALIDATION, TRAIN, TRAIN, TRAIN])

# On fewer puzzles, the best of several checkpoints is mostly the luckiest.
LEAST_VALIDATION = 200
_MOST_HELD_OUT = 2_000


def sides_of(grids: Integers) -> Integers:
    return _SIDES.take((fingerprints(grids) % np.uint64(len(_SIDES))).astype(np.intp))


def side_of_part(part: PartName) -> int:
    return {"train": TRAIN, "validation": VALIDATION}.get(part, TEST)


def share_of(side: int) -> float:
    return float(np.mean(side == _SIDES))


def on_test_side(grids: Integers) -> NDArray[np.bool_]:
    return np.equal(sides_of(grids), TEST)


def held_out_sizes(count: int) -> dict[PartName, int]:
    """The rows of L0 and `validation` among one world's `count`. A part with none is absent."""
    tenth = min(max(count // 10, 1), _MOST_HELD_OUT)
    sizes: dict[PartName, int] = {"L0": tenth} if count > 1 else {}
    if count >= 5 * LEAST_VALIDATION:
        sizes["validation"] = max(tenth, LEAST_VALIDATION)
    return sizes
