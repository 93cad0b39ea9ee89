"""A dataset's rows in blocks, as the exports take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from gw.compiler.support.jobs import derive_seed
from gw.worlds.datasets.store.arrays import Integers, blocks
from gw.worlds.datasets.store.parts import COLUMNS, Part
from gw.worlds.datasets.store.stored import StoredDataset

Setup: TypeAlias = Literal["none", "description", "examples"]


@dataclass(frozen=True, repr=False, eq=False)
class Rows(Part):
    """A block of a part, from its row `start`."""

    start: int

    def examples(self, dataset: StoredDataset, count: int) -> Integers:
        """The same examples in every export of these rows."""
        rng = np.random.default_rng(derive_seed("export", self.name, self.start))
        return dataset.examples(self.worlds, self.solutions, count, rng)


def in_blocks(parts: Sequence[Part]) -> Iterator[Rows]:
    for part in parts:
        for at in blocks(range(len(part)), part.puzzles.shape[1]):
            yield Rows(part.name, start=at.start, **{c: getattr(part, c)[at] for c in COLUMNS})
