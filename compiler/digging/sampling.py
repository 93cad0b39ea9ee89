"""Where solved grids come from: uniformly where they can be numbered, by search otherwise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Literal, TypeAlias

import numpy as np

from gw.compiler.counting.numbering import Numbering, numbering
from gw.compiler.digging.listing import Grids
from gw.compiler.digging.stepwise import Keys, Stepwise
from gw.compiler.support.draws import ORDER, draw
from gw.compiler.support.jobs import Deadline, JobError
from gw.compiler.world import World

Sampling: TypeAlias = Literal["uniform", "biased"]

FEW_GRIDS = 10_000


@dataclass(frozen=True)
class Sampler:
    label: Sampling
    grids: Callable[[Keys, Deadline], Grids]


def title(world: World) -> str:
    return " + ".join([world.name, *(rule.name for rule in world.added)])


def choose_sampler(worker: Stepwise, uniform: bool, deadline: Deadline) -> Sampler:
    listing = worker.listing(FEW_GRIDS, deadline)
    if listing is None and uniform:
        numbered = numbering(worker.world, worker.engine, deadline)
        return Sampler("uniform", partial(_from_numbering, numbered))
    if listing is None:
        return Sampler("biased", worker.sample)
    if not len(listing):
        raise JobError(
            f"{title(worker.world)} has no grids, so there is nothing to dig;"
            " `gw explain` names the rules that clash"
        )
    return Sampler("uniform", partial(_from_listing, listing[np.lexsort(listing.T[::-1])]))


def _from_listing(listing: Grids, keys: Keys, deadline: Deadline) -> Grids:
    # Drawing whole bits and rejecting what is too large favours no grid, as a remainder would.
    mask = (1 << (len(listing) - 1).bit_length()) - 1
    ranks = draw(keys, np.full_like(keys, ORDER + 1))
    while (rejected := np.flatnonzero(ranks & mask >= len(listing))).size:
        ranks[rejected] = draw(ranks[rejected], keys[rejected])
    grids: Grids = listing[ranks & mask]
    return grids


def _from_numbering(numbered: Numbering, keys: Keys, deadline: Deadline) -> Grids:
    bits, ranks = (numbered.total - 1).bit_length(), []
    for key in keys.tolist():
        deadline.check()
        counters, rank = count(ORDER + 1), numbered.total
        while rank >= numbered.total:
            words = (draw(key, next(counters)) << shift for shift in range(0, bits, 64))
            rank = sum(words) % (1 << bits)
        ranks.append(rank)
    return numbered.grids(ranks)
