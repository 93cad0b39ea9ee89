"""Ways in which a test can be less new than its level says, which the paper does not control."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gw.compiler.queries.inferring import consistent_rules, implies, pool_of
from gw.compiler.support.jobs import Deadline, OutOfTime
from gw.worlds.datasets.store.arrays import blocks
from gw.worlds.datasets.store.dataset import Dataset
from gw.worlds.datasets.store.fingerprints import FingerprintSet, fingerprints, first_occurrences
from gw.worlds.datasets.store.novelty import Combination

_SECONDS_A_PROOF = 5.0


@dataclass(frozen=True, slots=True)
class SameGrids:
    """A training world under other names. `proved` is false if a proof ran out of time."""

    part: str
    rules: Combination
    trained: Combination
    proved: bool


@dataclass(frozen=True, slots=True)
class ImpliedRule:
    """A held-out rule that the other `rules` of an L3 or a training world imply."""

    part: str
    rules: Combination
    implied: str
    proved: bool


def rows_in_training(dataset: Dataset) -> tuple[dict[str, int], dict[str, int]]:
    """For each held-out part, the rows whose puzzle, and those whose solution, training has seen.

    A solution is seen if it solves a training puzzle or is an example grid of a training world.
    """
    train = dataset["train"]
    puzzles, solutions = FingerprintSet(), FingerprintSet()
    for block in blocks(range(len(train)), dataset.board.size):
        puzzles.add(fingerprints(train.puzzles[block]))
        solutions.add(fingerprints(train.solutions[block]))
    stocks = [dataset.stock(world) for world in np.unique(train.worlds)]
    solutions.add(fingerprints(np.concatenate(stocks)))
    held_out = [part for part in dataset.parts.values() if part is not train]
    return (
        {p.name: int(puzzles.holds(fingerprints(p.puzzles)).sum()) for p in held_out},
        {p.name: int(solutions.holds(fingerprints(p.solutions)).sum()) for p in held_out},
    )


def repeated_puzzles(dataset: Dataset) -> dict[str, int]:
    """For each part, the rows whose puzzle stands earlier in that part."""
    return {
        name: int((~first_occurrences(fingerprints(part.puzzles))).sum())
        for name, part in dataset.parts.items()
    }


class WorldOverlaps:
    """Stocked grids refute nearly every implication at once, and a solver settles the rest."""

    def __init__(self, dataset: Dataset, deadline: Deadline, tick: Callable[[], None]) -> None:
        self._dataset, self._deadline, self._tick = dataset, deadline, tick
        self._pool = {rule.name: rule for rule in pool_of(dataset.family).instances}
        self._implies = cache(self._prove)
        self._unrefuted = [
            frozenset(consistent_rules(dataset.family, dataset.stock(index)))
            for index in range(len(dataset.worlds))
        ]
        self._trained = [i for i, world in enumerate(dataset.worlds) if world.role == "train"]

    def same_grids(self) -> Iterator[SameGrids]:
        worlds = self._dataset.worlds
        for test, obeyed in zip(worlds, self._unrefuted, strict=True):
            for index in self._trained if test.role != "train" else ():
                twin = worlds[index].rules
                if obeyed.issuperset(twin) and self._unrefuted[index].issuperset(test.rules):
                    proofs = [self._implies(test.rules, name) for name in twin]
                    proofs += [self._implies(twin, name) for name in test.rules]
                    if False not in proofs:
                        yield SameGrids(test.role, test.rules, twin, all(proofs))
                        break

    def implied_rules(self, held_out: frozenset[str]) -> Iterator[ImpliedRule]:
        for world, obeyed in zip(self._dataset.worlds, self._unrefuted, strict=True):
            for name in sorted(held_out & obeyed) if world.role == "train" else world.held_out:
                others = tuple(other for other in world.rules if other != name)
                if (proof := self._implies(others, name)) is not False:
                    yield ImpliedRule(world.role, others, name, bool(proof))

    def _prove(self, names: Combination, rule: str) -> bool | None:
        if rule in names:
            return True
        self._tick()
        soon = Deadline.after(_SECONDS_A_PROOF)
        deadline = replace(soon, moment=min(soon.moment, self._deadline.moment))
        try:
            return implies(self._dataset.family.with_rules(names), self._pool[rule], deadline)
        except OutOfTime:
            self._deadline.check()
            return None
