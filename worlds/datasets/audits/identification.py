"""How many examples it takes to tell a world's rules from the rest of the pool."""

from dataclasses import dataclass

import numpy as np

from gw.compiler.queries.inferring import obedience
from gw.compiler.support.jobs import derive_seed
from gw.worlds.datasets.store.arrays import blocks
from gw.worlds.datasets.store.stored import StoredDataset

_TRIALS = 33
_REPORTED_EXAMPLES = (1, 2, 3, 4, 6, 8, 16)


@dataclass(frozen=True, slots=True)
class Identification:
    """A world is identified once its examples fit no pool rule that some grid of its stock breaks.

    `examples` has the median number needed for each of `Dataset.worlds`. `identified` maps a number
    of examples to the share of draws, over all worlds, for which it is enough.
    """

    examples: list[int]
    identified: dict[int, float]


def identification(dataset: StoredDataset) -> Identification:
    stocks = [dataset.stock(world) for world in range(len(dataset.worlds))]
    grids = np.concatenate(stocks)
    slices = blocks(range(len(grids)), dataset.board.size)
    obeys = np.concatenate([obedience(dataset.family, grids[block]) for block in slices])
    rng = np.random.default_rng(derive_seed("identification"))
    needed = []
    for table in np.split(obeys, np.cumsum([len(stock) for stock in stocks])[:-1]):
        breaks = ~table[:, ~table.all(axis=0)]
        orders = rng.permuted(np.tile(np.arange(len(table)), (_TRIALS, 1)), axis=1)
        needed.append(1 + breaks[orders].argmax(axis=1).max(axis=1, initial=0))
    return Identification(
        examples=np.median(needed, axis=1).astype(int).tolist(),
        identified={m: float(np.mean(np.array(needed) <= m)) for m in _REPORTED_EXAMPLES},
    )
