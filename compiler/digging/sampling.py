"""Where solved grids come from: uniformly where they can be counted, by search otherwise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from gw.compiler import ir
from gw.compiler.digging import uniform
from gw.compiler.digging.few_grids import MOST_GRIDS, FewGrids
from gw.compiler.digging.listing import Grids
from gw.compiler.digging.stepwise import Stepwise
from gw.compiler.support.draws import Keys, turn_of
from gw.compiler.support.jobs import Deadline, JobError
from gw.compiler.world import World

Sampling: TypeAlias = Literal["uniform", "biased"]

FEW_GRIDS = 10_000


@dataclass(frozen=True)
class Sampler:
    label: Sampling
    grids: Callable[[Keys, Deadline], Grids]
    only_one: bool = False
    few: FewGrids | None = None  # Digs sooner than the engine can.


def title(world: World) -> str:
    return " + ".join([world.name, *(rule.name for rule in world.added)])


def choose_sampler(worker: Stepwise, must_be_uniform: bool, deadline: Deadline) -> Sampler:
    world, listing = worker.world, worker.listing(FEW_GRIDS, deadline)
    drawer: uniform.Drawer | None
    if listing is None and must_be_uniform:
        drawer = uniform.drawer(world, worker.engine, deadline)
    elif listing is None:
        drawer = uniform.cheap_drawer(world, deadline)
    elif len(listing):
        drawer = partial(uniform.from_table, listing[np.lexsort(listing.T[::-1])], turn_of(0, 0))
    else:
        raise JobError(
            f"{title(world)} has no grids, so there is nothing to dig;"
            " `gw explain` names the rules that clash"
        )
    if drawer is None:
        return Sampler("biased", worker.sample)
    few = None
    searches_slowly = worker.engine == "auto" and not ir.all_narrow(world.constraints)
    if listing is not None and len(listing) <= MOST_GRIDS and searches_slowly:
        few = FewGrids(listing, len(world.board.symbols))
    only_one = listing is not None and len(listing) == 1
    return Sampler("uniform", lambda keys, _: drawer(keys), only_one, few)
