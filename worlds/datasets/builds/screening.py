"""Which combinations of a pool's rules are worlds, and how many blanks each supports."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from gw.compiler.digging import Digger, Sampling
from gw.compiler.grid import Board
from gw.compiler.queries.inferring import consistent_rules
from gw.compiler.support.files import write_atomically
from gw.compiler.support.jobs import derive_seed
from gw.compiler.world import World
from gw.dsl.sources import Sources
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import on_test_side
from gw.worlds.datasets.store.manifest import Recipe, Record
from gw.worlds.datasets.store.novelty import Combination

Diggers: TypeAlias = Callable[[Combination], Digger]

# The paper's settings, on its grid of 36 cells.
_PAPER_CELLS = 36
_PAPER_BLANKS = (14, 24)
_PAPER_GRIDS = 100

_FEWEST_GRIDS = 3  # A solution, and two others as examples.
_CALIBRATION_DIGS = 15
_WITNESS_GRIDS = 64
_SECONDS_BETWEEN_NOTES = 2.0


def default_blanks(board: Board) -> tuple[int, int]:
    low, high = (max(1, round(n * board.size / _PAPER_CELLS)) for n in _PAPER_BLANKS)
    return low, high


def default_min_grids(board: Board) -> int:
    scaled = round(_PAPER_GRIDS * (board.size / _PAPER_CELLS) ** 3)
    return max(_FEWEST_GRIDS, min(_PAPER_GRIDS, scaled))


class _Measure(NamedTuple):
    enough_grids: bool
    depth: int = 0  # The median of the blanks in a minimal puzzle.
    sampling: Sampling = "biased"


class _Notes(Record):
    sources: Sources | None
    min_grids: int
    measures: list[tuple[Combination, _Measure]]


class Screen:
    """The filter on worlds. Its verdicts do not depend on the seed, the split or their order.

    They are saved to the file `notes` now and then, so that a stopped build need not repeat them.
    """

    def __init__(self, family: World, recipe: Recipe, diggers: Diggers, notes: Path) -> None:
        self._family = family
        self._recipe = recipe
        self._diggers = diggers
        self._low, self._high = recipe.blanks or default_blanks(family.board)
        self._measures: dict[Combination, _Measure] = {}
        self._witnessed: dict[Combination, frozenset[str]] = {}
        self._notes, self._noted_at = notes, time.monotonic()
        with suppress(OSError, ValueError):
            saved = _Notes.model_validate_json(notes.read_bytes())
            if (saved.sources, saved.min_grids) == (family._sources, recipe.min_grids):
                self._measures.update(saved.measures)

    def passes(self, names: Combination) -> bool:
        measure = self._measure(names)
        if not measure.enough_grids or measure.depth < self._low:
            return False
        return not self._recipe.strict or len(set(on_test_side(self._sample(names)))) == 2

    def has_enough_grids(self, names: Combination) -> bool:
        if names in self._measures:
            return self._measures[names].enough_grids
        subsets = (part for size in range(len(names)) for part in combinations(names, size))
        if any(self._measures.get(part) == _Measure(False) for part in subsets):
            return False
        return self._diggers(names).count(self._recipe.min_grids) >= self._recipe.min_grids

    def blanks(self, names: Combination) -> tuple[int, int] | None:
        """The calibrated range of a world that passes, or None for minimal puzzles."""
        if self._recipe.minimal:
            return None
        return self._low, min(self._high, self._measure(names).depth)

    def sampling(self, names: Combination) -> Sampling:
        return "uniform" if self._recipe.uniform else self._measure(names).sampling

    def may_imply(self, names: Combination) -> frozenset[str]:
        """The pool rules that no sampled grid breaks. Any other is certainly not implied."""
        if names not in self._witnessed:
            self._witnessed[names] = frozenset(consistent_rules(self._family, self._sample(names)))
        return self._witnessed[names]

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
            if self.has_enough_grids(names):
                seed = derive_seed("calibration", *names)
                depths = self._diggers(names).depths(seed, range(_CALIBRATION_DIGS))
                measure = _Measure(True, int(np.median(depths)), self._diggers(names).sampling)
            self._measures[names] = measure
            if time.monotonic() - self._noted_at >= _SECONDS_BETWEEN_NOTES:
                self._save_notes()
        return self._measures[names]

    def _save_notes(self) -> None:
        notes = _Notes(
            sources=self._family._sources,
            min_grids=self._recipe.min_grids,
            measures=list(self._measures.items()),
        )
        write_atomically(self._notes, notes.model_dump_json())
        self._noted_at = time.monotonic()

    def _sample(self, names: Combination) -> Integers:
        return self._diggers(names).sample(derive_seed("witness", *names), range(_WITNESS_GRIDS))
