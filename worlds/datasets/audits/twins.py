"""Re-proving that a dataset is made of twins, and that they need their new rules."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from gw.compiler.analysis.domains import domains_of
from gw.compiler.engines.interface import Engine
from gw.compiler.grid import Grid
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World
from gw.worlds.datasets.store.arrays import blocks
from gw.worlds.datasets.store.novelty import Experience, name_of, without
from gw.worlds.datasets.store.splits import Groups
from gw.worlds.datasets.store.stored import StoredDataset


def pair_problems(dataset: StoredDataset, groups: Groups) -> Iterator[str]:
    """Every row has one twin, and the worlds of L2 and L3 ask the right needs of theirs."""
    worlds = dataset.worlds
    trained = Experience(worlds[index].rules for index in np.unique(dataset["train"].worlds))
    for name, part in dataset.parts.items():
        pairs = dataset.twin_rows(name)
        if (single := np.setdiff1d(np.arange(len(part)), pairs)).size:
            yield f"{name} row {single[0]}: its givens do not stand in exactly two rows"
        for block in blocks(range(len(pairs)), dataset.board.size):
            first, second = pairs[block].T
            if (same := (part.solutions[first] == part.solutions[second]).all(axis=1)).any():
                yield f"{name} row {first[same.argmax()]}: its twin has the same solution"
        for one, other in np.unique(part.worlds[pairs], axis=0).tolist():
            couple = f"{name}: {name_of(worlds[one].rules)} and {name_of(worlds[other].rules)}"
            if other not in worlds[one].partners or one not in worlds[other].partners:
                yield f"{couple} have twins, and are not partners"
            if name == "L3" and set(worlds[one].held_out) & set(worlds[other].held_out):
                yield f"{couple} have twins, and hold the same held-out rule"
        for world in (worlds[index] for index in np.unique(part.worlds)):
            if name == "L3" and world.needs != (world.held_out,):
                yield f"the twins of the L3 world {name_of(world.rules)} need no held-out rule"
            new = [
                len(set(pair) & set(world.rules)) == 2
                and (groups.mixes(pair) or not trained.has_every_pair(pair))
                for pair in world.needs
            ]
            if name == "L2" and not (new and all(new)):
                yield f"the twins of the L2 world {name_of(world.rules)} need no new pair"


def need_checker(
    dataset: StoredDataset, index: int, engine_of: Callable[[World], Engine], deadline: Deadline
) -> Callable[[Grid], str]:
    """For a world's puzzles: which rule one can do without, though it must not, or nothing."""
    world = dataset.worlds[index]

    @cache
    def lacking(rule: str) -> Engine:
        return engine_of(dataset.family.with_rules(without(world.rules, rule)))

    def problem(puzzle: Grid) -> str:
        domains, spare = domains_of(puzzle.board, puzzle), None
        for group in world.needs:
            spare = next((r for r in group if lacking(r).count(domains, 2, deadline) < 2), None)
            if spare is None:
                break
        return f"the twin has one solution even without {spare}" if spare else ""

    return problem
