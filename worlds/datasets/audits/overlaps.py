"""Ways in which a test can be less new than its level says. A strict dataset has none of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gw.compiler.queries.inferring import consistent_rules, implies, pool_of
from gw.compiler.support.jobs import NEVER, Deadline, OutOfTime
from gw.worlds.datasets.store.arrays import Integers, blocks
from gw.worlds.datasets.store.fingerprints import Fingerprints, FingerprintSet, fingerprints
from gw.worlds.datasets.store.manifest import OVERLAPS
from gw.worlds.datasets.store.novelty import Combination, name_of, pairs
from gw.worlds.datasets.store.splits import NO_SPLIT, Groups
from gw.worlds.datasets.store.stored import StoredDataset

_SECONDS_A_PROOF = 5.0


def _doubt(proved: bool) -> str:
    return "" if proved else " (unproved, but no grid refutes it)"


@dataclass(frozen=True, slots=True)
class SameGrids:
    """A training world under other names. `proved` is false if a proof ran out of time."""

    part: str
    rules: Combination
    trained: Combination
    proved: bool

    def __str__(self) -> str:
        twin = f"the grids of the trained {name_of(self.trained)}"
        return f"{self.part}: {name_of(self.rules)} has {twin}{_doubt(self.proved)}"


@dataclass(frozen=True, slots=True)
class ImpliedRule:
    """A held-out rule that the other `rules` of an L3 or a training world imply."""

    part: str
    rules: Combination
    implied: str
    proved: bool

    def __str__(self) -> str:
        rule = f"the held-out {self.implied}{_doubt(self.proved)}"
        return f"{self.part}: {name_of(self.rules)} implies {rule}"


@dataclass(frozen=True, slots=True)
class ImpliedPairs:
    """An L2 world whose pairs are new only in name: each is implied by some training world."""

    rules: Combination
    proved: bool

    def __str__(self) -> str:
        return f"L2: training implies each new pair of {name_of(self.rules)}{_doubt(self.proved)}"


@dataclass(kw_only=True)
class Overlaps:
    """The dictionaries count rows by part, and the lists hold worlds."""

    puzzles_in_training: dict[str, int] = field(default_factory=dict)
    solutions_in_training: dict[str, int] = field(default_factory=dict)
    solutions_in_validation: dict[str, int] = field(default_factory=dict)
    repeated_puzzles: dict[str, int] = field(default_factory=dict)
    same_grids: list[SameGrids] = field(default_factory=list)
    implied_rules: list[ImpliedRule] = field(default_factory=list)
    implied_pairs: list[ImpliedPairs] = field(default_factory=list)

    def sentences(self) -> list[str]:
        """One for each part and kind of row, and one for each world."""
        counted = {
            "puzzles are also in training": self.puzzles_in_training,
            "solutions are in training": self.solutions_in_training,
            "solutions are in validation": self.solutions_in_validation,
            "puzzles are repeats": self.repeated_puzzles,
        }
        rows = [f"{p}: {n:,} {fault}" for fault in counted for p, n in counted[fault].items() if n]
        return [*rows, *map(str, (*self.same_grids, *self.implied_rules, *self.implied_pairs))]


def overlaps_of(dataset: StoredDataset) -> Overlaps:
    """The dataset's overlaps, found on first use and kept in its folder."""
    return dataset._kept(OVERLAPS, Overlaps, lambda: find_overlaps(dataset, NEVER, lambda: None))


def find_overlaps(dataset: StoredDataset, deadline: Deadline, tick: Callable[[], None]) -> Overlaps:
    found, trained = Overlaps(), Met(dataset)
    validated = Met(dataset, "validation") if "validation" in dataset.parts else None
    for name, part in dataset.parts.items():
        posed = dataset._fingerprints(part)
        copies = np.unique(posed, return_counts=True)[1]
        found.repeated_puzzles[name] = int(np.maximum(copies - 1 - dataset.twins, 0).sum())
        if name != "train":
            found.puzzles_in_training[name] = int(trained.puzzles(posed).sum())
            found.solutions_in_training[name] = int(trained.solutions(part.solutions).sum())
        if validated and name in dataset.levels:
            found.solutions_in_validation[name] = int(validated.solutions(part.solutions).sum())
    if dataset.is_benchmark and dataset.family.pool:
        worlds = _WorldOverlaps(dataset, deadline, tick)
        found.same_grids = list(worlds.same_grids())
        found.implied_rules = list(worlds.implied_rules())
        found.implied_pairs = list(worlds.implied_pairs())
    return found


class Met:
    """What a model meets in one part: its rows, and the example grids of their worlds."""

    def __init__(self, dataset: StoredDataset, part: str = "train") -> None:
        self._puzzles, self._solutions = FingerprintSet(), FingerprintSet()
        if dataset.is_larger:  # No model has met a grid of this size.
            return
        rows = dataset[part]
        for block in blocks(range(len(rows)), dataset.board.size):
            self._puzzles.add(dataset._fingerprints(rows, block))
            self._solutions.add(fingerprints(rows.solutions[block]))
        if part == "train" and not dataset.is_generated:
            stocks = [dataset.stock(world) for world in np.unique(rows.worlds)]
            self._solutions.add(fingerprints(np.concatenate(stocks)))

    def puzzles(self, hashes: Fingerprints) -> NDArray[np.bool_]:
        return self._puzzles.holds(hashes)

    def solutions(self, grids: Integers) -> NDArray[np.bool_]:
        return self._solutions.holds(fingerprints(grids))


class _WorldOverlaps:
    """Stocked grids refute nearly every implication at once, and a solver settles the rest."""

    def __init__(
        self, dataset: StoredDataset, deadline: Deadline, tick: Callable[[], None]
    ) -> None:
        self._dataset, self._deadline, self._tick = dataset, deadline, tick
        pool = pool_of(dataset.family)
        self._pool = {rule.name: rule for rule in pool.instances}
        self._groups = Groups(dataset._manifest.recipe.split or NO_SPLIT, pool)
        self._implies = cache(self._prove)
        self._unrefuted = {
            world.rules: frozenset(consistent_rules(dataset.family, dataset.stock(index)))
            for index, world in enumerate(dataset.worlds)
        }
        self._trained = [world.rules for world in dataset.worlds if world.role == "train"]
        if dataset.is_larger:
            self._trained = []

    def same_grids(self) -> Iterator[SameGrids]:
        for test in self._dataset.worlds:
            obeyed = self._unrefuted[test.rules]
            for twin in self._trained if test.role != "train" else ():
                if obeyed.issuperset(twin) and self._unrefuted[twin].issuperset(test.rules):
                    proofs = [self._implies(test.rules, name) for name in twin]
                    proofs += [self._implies(twin, name) for name in test.rules]
                    if False not in proofs:
                        yield SameGrids(test.role, test.rules, twin, all(proofs))
                        break

    def implied_rules(self) -> Iterator[ImpliedRule]:
        worlds, groups = self._dataset.worlds, self._groups
        held_out = groups.held_out.union(*(world.held_out for world in worlds))
        # A strict dataset of version 1 did not claim to keep rationed rules from other worlds.
        rationed = groups.rationed if self._dataset._manifest.version > 1 else frozenset()
        for world in (w for w in worlds if w.role != "train" or self._trained):
            unseen = held_out if groups.exposes(world.rules) else held_out | rationed
            suspects = sorted(unseen & self._unrefuted[world.rules])
            for name in suspects if world.role == "train" else world.held_out:
                others = tuple(other for other in world.rules if other != name)
                if (proof := self._implies(others, name)) is not False:
                    yield ImpliedRule(world.role, others, name, bool(proof))
        for names in (names for names in self._trained if not groups.mixes(names)):
            for pair in groups.listed_pairs(self._unrefuted[names]):
                if (proof := self._some_implies([names], frozenset(pair))) is not False:
                    yield ImpliedRule("train", names, name_of(pair), bool(proof))

    def implied_pairs(self) -> Iterator[ImpliedPairs]:
        """Where a split keeps groups apart, its exposed worlds mix them on purpose."""
        groups = self._groups
        trained = [names for names in self._trained if not groups.mixes(names)]
        for world in self._dataset.worlds:
            if world.role == "L2":
                new = [p for p in pairs(world.rules) if groups.mixes(p) or not groups.separates]
                proofs = []
                for pair in new:
                    proofs.append(self._some_implies(trained, pair))
                    if proofs[-1] is False:
                        break
                else:
                    yield ImpliedPairs(world.rules, all(proofs))

    def _some_implies(self, worlds: list[Combination], rules: frozenset[str]) -> bool | None:
        if any(rules.issubset(names) for names in worlds):
            return True
        verdict: bool | None = False
        for names in (names for names in worlds if rules <= self._unrefuted[names]):
            proofs = [self._implies(names, rule) for rule in sorted(rules)]
            if all(proofs):
                return True
            verdict = verdict if False in proofs else None
        return verdict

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
