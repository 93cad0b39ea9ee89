"""Which combinations of a pool's rules are worlds, and how many blanks each supports."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from gw.compiler.digging import Digger, Sampling
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import Board
from gw.compiler.queries.inferring import consistent_rules, obedience, pool_of
from gw.compiler.support.jobs import derive_seed
from gw.compiler.world import World
from gw.dsl.sources import Sources
from gw.worlds.datasets.builds.scouts import Scouts
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import distinct_grids
from gw.worlds.datasets.store.manifest import NOT_DRAWN, Recipe, Record, Role
from gw.worlds.datasets.store.notes import read_note, write_note
from gw.worlds.datasets.store.novelty import Combination
from gw.worlds.datasets.store.sides import TEST, TRAIN, sides_of

Diggers: TypeAlias = Callable[[Combination], Digger]

# On the paper's 36 cells. Its worlds dig to 14 blanks; the other two numbers are our choice.
_CELLS = 36
_BLANKS = (14, 24)
_GRIDS = 100

FEWEST_GRIDS = 3  # A solution, and two others as examples.
_CALIBRATION_DIGS = 15
_WITNESS_GRIDS = 64
_MOST_RULES_TO_SUBSET = 8  # Past it, looking up every part of a world costs more than counting.
# A rule that most grids of the base obey takes a larger sample to tell from one that is implied.
_WEAK_SHARE = 0.8
CLOSER_LOOK_GRIDS = 1_024
_SECONDS_BETWEEN_NOTES = 2.0
_SECONDS_ALONE = 1.5  # About what another process takes to start.
_AHEAD_FOR_EACH_CORE = 16


def default_blanks(board: Board) -> tuple[int, int]:
    low, high = (max(1, round(n * (board.size - len(board.holes)) / _CELLS)) for n in _BLANKS)
    return low, high


def default_min_grids(board: Board) -> int:
    scaled = round(_GRIDS * (board.size / _CELLS) ** 3)
    return max(FEWEST_GRIDS, min(_GRIDS, scaled))


class _Measure(NamedTuple):
    enough_grids: bool
    depth: int = 0  # The median of the blanks in a minimal puzzle.
    sampling: Sampling = "biased"


class _Witness(NamedTuple):
    """What a sample of a world's grids shows."""

    unbroken: frozenset[str]
    trainable: bool
    testable: bool


_Findings: TypeAlias = tuple[_Measure, _Witness | None]


class _Notes(Record):
    sources: Sources | None
    min_grids: int
    measures: list[tuple[Combination, _Measure]]


class Screen:
    """The filter on worlds. Its verdicts do not depend on the seed, the split or their order.

    They are saved to the file `notes` now and then, so that a stopped build need not repeat them.
    With several `cores` it starts processes, which `close` ends.
    """

    def __init__(
        self,
        family: World,
        recipe: Recipe,
        diggers: Diggers,
        notes: Path | None,
        engine: EngineName = "auto",
        cores: int = 1,
    ) -> None:
        self._engine, self._cores, self._began = engine, cores, time.process_time()
        self._scouts: Scouts[Combination, _Findings] | None = None
        self._family = family
        self._recipe = recipe
        self._diggers = diggers
        self._low, self._high = recipe.blanks or default_blanks(family.board)
        self._measures: dict[Combination, _Measure] = {}
        self._witnessed: dict[Combination, _Witness] = {}
        self._suspects: set[str] = set()  # The rules of combinations that had too few grids.
        self._notes, self._noted_at = notes, time.monotonic()
        saved = notes and read_note(notes, _Notes)
        if saved and (saved.sources, saved.min_grids) == (family._sources, recipe.min_grids):
            self._measures.update(saved.measures)

    def scouted(self, candidates: Iterable[Combination]) -> Iterator[Combination]:
        """The same candidates, while other cores examine those to come."""
        rest, size = iter(candidates), 1
        while ahead := list(islice(rest, size)):
            if size > 1 and not self._scouts and time.process_time() > self._began + _SECONDS_ALONE:
                scout = _Scout(self._family, self._recipe, self._engine)
                self._scouts = Scouts(scout, self._cores - 1)
            if self._scouts and size > 1:
                self._scouts.offer(names for names in ahead[1:] if names not in self._measures)
            for names in ahead:
                if self._scouts:
                    self._scouts.withdraw(names)
                yield names
            size = min(2 * size, _AHEAD_FOR_EACH_CORE * self._cores) if self._cores > 1 else 1

    def close(self) -> None:
        if self._scouts:
            self._scouts.close()

    def unused(self, worlds: Iterable[Combination]) -> dict[str, str]:
        """Each pool rule that none of these worlds holds, with the reason."""
        used = set[str]().union(*worlds)
        rules = (rule.name for rule in pool_of(self._family).instances if rule.name not in used)
        return {
            name: self._why_unused(name) if name in self._suspects else NOT_DRAWN for name in rules
        }

    def _why_unused(self, name: str) -> str:
        if self.has_enough_grids((name,)):
            return NOT_DRAWN
        if self._diggers((name,)).count(1):
            return f"under {self._recipe.min_grids:,} grids obey"
        return "no grid obeys"

    def passes(self, names: Combination, role: Role = "train") -> bool:
        """Whether this is a world and, in a strict benchmark, has grids on its role's side."""
        measure = self._measure(names)
        self._suspects.update(() if measure.enough_grids else names)
        if not measure.enough_grids or measure.depth < self._low:
            return False
        if not self._recipe.strict:
            return True
        witness = self._witness(names)
        return witness.trainable if role == "train" else witness.testable

    def has_enough_grids(self, names: Combination) -> bool:
        if names in self._measures:
            return self._measures[names].enough_grids
        sizes = range(len(names) if len(names) <= _MOST_RULES_TO_SUBSET else 0)
        subsets = (part for size in sizes for part in combinations(names, size))
        if any(self._measures.get(part) == _Measure(False) for part in subsets):
            return False
        return self._diggers(names).count(self._recipe.min_grids) >= self._recipe.min_grids

    def blanks(self, names: Combination) -> tuple[int, int] | None:
        """The calibrated range of a world that passes, or None where no range is kept to."""
        if self._recipe.minimal or (self._recipe.difficulty and not self._recipe.blanks):
            return None
        return self._low, min(self._high, self._measure(names).depth)

    def sampling(self, names: Combination) -> Sampling:
        return "uniform" if self._recipe.uniform else self._measure(names).sampling

    def may_imply(self, names: Combination) -> frozenset[str]:
        """The pool rules that no sampled grid breaks. Any other is certainly not implied."""
        return self._witness(names).unbroken

    def failures(self) -> str:
        """Why the combinations tried so far were turned down, and which flags would admit them."""
        measures = list(self._measures.values())
        scarce = sum(not measure.enough_grids for measure in measures)
        shallow = [m.depth for m in measures if m.enough_grids and m.depth < self._low]
        causes = []
        if scarce:
            causes.append(f"{scarce:,} had under {self._recipe.min_grids:,} grids (--min-grids)")
        if shallow:
            best = f"at best {max(shallow)}; --blanks"
            causes.append(f"{len(shallow):,} dug to a median under {self._low} blanks ({best})")
        return f"Of {len(measures):,} combinations tried, {' and '.join(causes)}." if causes else ""

    def _measure(self, names: Combination) -> _Measure:
        if names not in self._measures:
            measure = _Measure(False)
            # A scout's findings count only once asked for, so that no message depends on them.
            if self._scouts and (found := self._scouts.answers.pop(names, None)):
                measure, witness = found
                self._witnessed.update({names: witness} if witness else {})
            elif self.has_enough_grids(names):
                seed = derive_seed("calibration", *names)
                depths = self._diggers(names).depths(seed, range(_CALIBRATION_DIGS))
                measure = _Measure(True, int(np.median(depths)), self._diggers(names).sampling)
            self._measures[names] = measure
            if self._notes and time.monotonic() - self._noted_at >= _SECONDS_BETWEEN_NOTES:
                self._save_notes(self._notes)
        return self._measures[names]

    def _save_notes(self, path: Path) -> None:
        notes = _Notes(
            sources=self._family._sources,
            min_grids=self._recipe.min_grids,
            measures=list(self._measures.items()),
        )
        write_note(path, _Notes, notes)
        self._noted_at = time.monotonic()

    def _witness(self, names: Combination) -> _Witness:
        if names not in self._witnessed:
            grids = self._sample(names, _WITNESS_GRIDS)
            sides = sides_of(distinct_grids(grids)).tolist()
            unbroken = self._obeyed(grids, lambda rule: rule not in names)
            if not unbroken.isdisjoint(self._weak_rules):
                unbroken = self._obeyed(
                    self._sample(names, CLOSER_LOOK_GRIDS), unbroken.__contains__
                )
            # Training needs a solution, and another grid to show as an example.
            self._witnessed[names] = _Witness(
                unbroken.union(names), sides.count(TRAIN) > 1, TEST in sides
            )
        return self._witnessed[names]

    def _obeyed(self, grids: Integers, is_asked: Callable[[str], bool]) -> frozenset[str]:
        pool = pool_of(self._family)
        asked = replace(pool, instances=tuple(r for r in pool.instances if is_asked(r.name)))
        return frozenset(consistent_rules(replace(self._family, pool=asked), grids))

    @cached_property
    def _weak_rules(self) -> frozenset[str]:
        """The pool rules that most grids of the base obey, but not all."""
        for size in (_WITNESS_GRIDS, CLOSER_LOOK_GRIDS):
            shares = obedience(self._family, self._sample((), size)).mean(axis=0)
            if shares.max() < 1:
                break
        rules = zip(pool_of(self._family).instances, shares, strict=True)
        return frozenset(rule.name for rule, share in rules if _WEAK_SHARE <= share < 1)

    def _sample(self, names: Combination, size: int) -> Integers:
        return self._diggers(names).sample(derive_seed("witness", *names), range(size))


@dataclass
class _Scout:
    """A screen of its own, in another process."""

    family: World
    recipe: Recipe
    engine: EngineName

    def __call__(self, names: Combination) -> _Findings:
        self._screen.passes(names)
        return self._screen._measure(names), self._screen._witnessed.get(names)

    @cached_property
    def _screen(self) -> Screen:
        diggers = lru_cache(2)(lambda w: Digger(self.family.with_rules(w), engine=self.engine))
        return Screen(self.family, self.recipe, diggers, None)
