"""Which part each imported row goes to, so that no puzzle or solution stands in two parts."""

import numpy as np
from numpy.typing import NDArray

from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import Fingerprints, first_occurrences
from gw.worlds.datasets.store.sides import (
    LEAST_VALIDATION,
    TEST,
    TRAIN,
    VALIDATION,
    held_out_sizes,
)

DROPPED = -1


class Partition:
    """`sides` starts as the file says, and ends as the dataset will be. `dropped` says why not."""

    def __init__(self, sides: Integers, puzzles: Fingerprints, solutions: Fingerprints) -> None:
        self.sides, self._puzzles, self._solutions = sides.copy(), puzzles, solutions
        self.dropped: dict[str, int] = {}

    def count(self, side: int) -> int:
        return int((self.sides == side).sum())

    def drop(self, rows: NDArray[np.bool_], reason: str) -> None:
        self.dropped[reason] = self.dropped.get(reason, 0) + int(rows.sum())
        self.sides[rows] = DROPPED

    def drop_overlaps(self) -> None:
        """Training keeps what it shares with another part, and the test what validation has too."""
        for side in (TRAIN, TEST, VALIDATION):
            rows = self.sides == side
            rows[rows] = ~first_occurrences(self._puzzles[rows])
            self.drop(rows, "the puzzle repeats")
        for keeper, name, losers in (
            (TRAIN, "train", (TEST, VALIDATION)),
            (TEST, "L0", (VALIDATION,)),
        ):
            for what, prints in (("puzzle", self._puzzles), ("solution", self._solutions)):
                rows = np.isin(self.sides, losers)
                rows[rows] = np.isin(prints[rows], prints[self.sides == keeper])
                self.drop(rows, f"the {what} is also in {name}")

    def hold_out(self, usual: Integers, with_test: bool) -> None:
        """Take the parts that the file lacks from training. `usual` is each grid's side by hash."""
        sizes = held_out_sizes(int((self.sides != DROPPED).sum()))
        if with_test:
            self._move(TEST, sizes.get("L0", 0), usual)
        if (given := self.count(VALIDATION)) < LEAST_VALIDATION:
            self._move(
                VALIDATION, sizes.get("validation", 0) - given, usual, LEAST_VALIDATION - given
            )

    def _move(self, side: int, wanted: int, usual: Integers, least: int = 1) -> None:
        """Move whole grids, first those that other datasets keep on that side, and at most half."""
        rows = np.flatnonzero(self.sides == TRAIN)
        grids, first, sizes = np.unique(
            self._solutions[rows], return_index=True, return_counts=True
        )
        order = np.argsort(usual[rows[first]] != side, kind="stable")
        total = np.cumsum(sizes[order])
        taken = (total - sizes[order] < wanted) & (2 * total <= len(rows))
        if sizes[order][taken].sum() >= least:
            self.sides[rows[np.isin(self._solutions[rows], grids[order][taken])]] = side
