"""The starting beliefs: the grids of each world of a two-register family."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, islice
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.analysis.domains import domains_of
from gw.compiler.support.jobs import NEVER
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input

Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

MOST_WORLDS = 4096
MOST_SLOTS = 256


@dataclass(frozen=True, slots=True)
class Supports:
    """One set of (A, B) pairs for each of several worlds or programs."""

    modulus: int
    pairs: Integers  # (sets, slots, 2)
    present: Flags  # (sets, slots): which of the pairs belong to the set

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, which: slice | Integers) -> "Supports":
        return Supports(self.modulus, self.pairs[which], self.present[which])

    @property
    def slots(self) -> int:
        return int(self.pairs.shape[1])


@dataclass(frozen=True, slots=True)
class Family:
    """The worlds that have any grid, by name, and their grids in ascending order."""

    name: str
    worlds: tuple[str, ...]
    grids: Supports


def modulus_of(world: World) -> int:
    """The size of the alphabet, if the grid is two registers that count from 0."""
    board, modulus = world.board, len(world.board.symbols)
    if board.size != 2:
        raise bad_input(
            f"slot initializers need a grid of two cells, the registers A and B, "
            f"and {world.name} is {board.height}x{board.width}",
            hint="start from the bundled `registers`",
        )
    if modulus < 2 or board.values != tuple(range(modulus)):
        raise bad_input(
            f"registers count from 0 modulo p, with p at least 2, and {world.name} does not",
            hint="write `symbols 0..p - 1`",
        )
    return modulus


@lru_cache(maxsize=4)
def enumerate_family(world: World) -> Family:
    """Ask the compiler for every grid of every world. A world without a pool is a family of one."""
    modulus = modulus_of(world)
    found = {
        ", ".join(names) or world.name: grids
        for names in _rule_sets(world)
        if (grids := _grids(world.with_rules(names)))
    }
    if not found:
        raise bad_input(f"no world of {world.name} has a grid", hint="`gw explain` says why")
    pairs = np.zeros((len(found), max(map(len, found.values())), 2), np.int64)
    present = np.zeros(pairs.shape[:2], np.bool_)
    for row, grids in enumerate(found.values()):
        pairs[row, : len(grids)] = grids
        present[row, : len(grids)] = True
    return Family(world.name, tuple(found), Supports(modulus, pairs, present))


def _rule_sets(world: World) -> list[tuple[str, ...]]:
    if world.pool is None:
        return [()]
    names = [rule.name for rule in world.pool.instances]
    sizes = range(world.pool.least, world.pool.most + 1)
    every = (chosen for size in sizes for chosen in combinations(names, size))
    rule_sets = list(islice(filter(world.pool.admits, every), MOST_WORLDS + 1))
    if len(rule_sets) > MOST_WORLDS:
        raise bad_input(f"{world.name} has over {MOST_WORLDS} worlds, the limit for initializers")
    return rule_sets


def _grids(world: World) -> list[tuple[int, ...]]:
    from gw.compiler.engines.choice import open_engine

    solutions = open_engine(world, "sat").solutions(domains_of(world.board), NEVER)
    grids = sorted(islice(solutions, MOST_SLOTS + 1))
    if len(grids) > MOST_SLOTS:
        rules = ", ".join(rule.name for rule in world.added) or world.name
        raise bad_input(f"{rules} has over {MOST_SLOTS} grids, and each grid needs a slot")
    return grids
