"""Fresh puzzles of a dataset's training worlds, without end, and on no grid that it holds out.

They come in blocks whose sizes are known beforehand, so any row is reached by digging one block.
"""

from collections.abc import Iterator
from functools import cache
from itertools import count
from math import ceil, comb

import numpy as np
from numpy.typing import NDArray

from gw.compiler.digging import Digger, Dug
from gw.compiler.grid import BLANK
from gw.compiler.support.jobs import JobError, derive_seed
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.row_digging import dig_by
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.examples import Stock
from gw.worlds.datasets.store.fingerprints import FingerprintSet, fingerprints, first_occurrences
from gw.worlds.datasets.store.hardness import Gauge
from gw.worlds.datasets.store.novelty import name_of
from gw.worlds.datasets.store.parts import Part, joined_rows, rows_of
from gw.worlds.datasets.store.sides import TRAIN, sides_of

# Blocks start small, for worlds that dig slowly, and grow until a call of the kernel pays.
_FIRST_ROWS, _GROWTH = 256, 4
_ROWS_A_WORLD, _LEAST_ROWS, _MOST_CELLS = 1_024, 1 << 15, 1 << 24
_STOCK = 128
_FRUITLESS_DIGS = 1 << 16
# With fewer ways to place the blanks, two shards would often meet by chance.
_MANY_PATTERNS = 1 << 30


def require_diggable(dataset: Dataset) -> None:
    kind = dataset._manifest.recipe.kind
    if kind not in ("benchmark", "dug") or "train" not in dataset.parts:
        hint = "a stream goes on from a dataset whose puzzles were dug from solved grids"
        raise bad_input(f"{dataset.path} cannot be streamed: its puzzles are {kind}", hint=hint)


class Endless:
    """One of `shards` streams. Each `group` rows in a row are of one world."""

    def __init__(
        self,
        dataset: Dataset,
        seed: int,
        *,
        shard: int = 0,
        shards: int = 1,
        group: int = 1,
        with_examples: bool = False,
    ) -> None:
        require_diggable(dataset)
        self._dataset, self._recipe = dataset, dataset._manifest.recipe
        self._seed, self._group = derive_seed("stream", seed, shard), group
        self._shard, self._shards = shard, shards
        self._gauge, self._digger = Gauge(self._recipe), cache(self._new_digger)
        self._held_out_grids, self._held_out_puzzles = FingerprintSet(), FingerprintSet()
        for part in (part for part in dataset.parts.values() if part.name != "train"):
            self._held_out_grids.add(fingerprints(part.solutions))
            self._held_out_puzzles.add(fingerprints(part.puzzles))
        train, stocks = dataset["train"], {}
        self._is_scarce: dict[int, bool] = {}
        for world, first, size in zip(*np.unique(train.worlds, True, False, True), strict=True):
            rows = slice(first, first + min(size, 8 * _STOCK))
            grids = np.concatenate([dataset.stock(world), train.solutions[rows]])
            grids = grids[first_occurrences(fingerprints(grids)) & self._allows(grids)]
            # A world that has no grid to spare is left out. An example takes a second one.
            if len(grids) > with_examples:
                stocks[int(world)] = grids[: max(_STOCK, len(dataset.stock(world)))]
                self._is_scarce[int(world)] = self._has_few_patterns(train.puzzles[rows])
        if not stocks:
            raise bad_input(f"{dataset.path} holds out every grid that a stream could use")
        self._worlds = list(stocks)
        self.example_grids = np.concatenate(list(stocks.values()))
        owners = np.repeat(self._worlds, [len(grids) for grids in stocks.values()])
        self.stock = Stock(self.example_grids, owners, dataset.worlds)

    def blocks(self, start: int = 0) -> Iterator[Part]:
        """The rows from number `start` on."""
        worlds = len(self._worlds)
        most = min(max(_LEAST_ROWS, _ROWS_A_WORLD * worlds), _MOST_CELLS // self._cells)
        wanted = _FIRST_ROWS
        for number in count():
            each = self._group * ceil(min(wanted, most) / worlds / self._group)
            wanted = min(wanted * _GROWTH, most)
            if start < each * worlds:
                yield rows_of(self._block(number, each), slice(start, None))
            start = max(0, start - each * worlds)

    def batches(self, size: int, start: int = 0) -> Iterator[Part]:
        """Batches of `size` rows, from batch number `start` on."""
        return in_batches(self.blocks(start * size), size)

    @property
    def _cells(self) -> int:
        return self._dataset.board.size

    def _block(self, number: int, each: int) -> Part:
        dug = [self._dig(world, number, each) for world in self._worlds]
        puzzles, solutions = map(np.concatenate, zip(*dug, strict=True))
        groups = np.arange(len(puzzles)).reshape(-1, self._group)
        order = np.random.default_rng(derive_seed(self._seed, number)).permutation(groups).ravel()
        return rows_of(Part("train", puzzles, solutions, np.repeat(self._worlds, each)), order)

    def _dig(self, world: int, number: int, missing: int) -> Dug:
        recipe, record, digger = self._recipe, self._dataset.worlds[world], self._digger(world)
        found, done, fruitless = [], 0, 0
        while missing:
            indexes = range(done, done + missing + fruitless)
            seed = derive_seed(self._seed, number, world)
            batches = dig_by(recipe, digger, seed, indexes, record.blanks, where=self._allows)
            puzzles, solutions = map(np.concatenate, zip(*batches, strict=True))
            hashes = fingerprints(puzzles)
            fit = ~self._held_out_puzzles.holds(hashes)
            if self._is_scarce[world]:
                fit &= hashes % np.uint64(self._shards) == self._shard
            if self._gauge.limits:
                values = self._gauge.measure(digger, self._digger(None), puzzles, solutions)
                fit &= self._gauge.within(values)
            rows = np.flatnonzero(fit)[:missing]
            found.append(Dug(puzzles[rows], solutions[rows]))
            done, missing = indexes.stop, missing - len(rows)
            if (fruitless := 0 if len(rows) else fruitless + len(indexes)) > _FRUITLESS_DIGS:
                raise JobError(f"{name_of(record.rules)} has too few puzzles for this stream")
        return Dug(*map(np.concatenate, zip(*found, strict=True)))

    def _allows(self, grids: Integers) -> NDArray[np.bool_]:
        """A dataset that is not strict has tests on the training side too."""
        allowed: NDArray[np.bool_] = sides_of(grids) == TRAIN
        if not self._dataset.strict:
            allowed &= ~self._held_out_grids.holds(fingerprints(grids))
        return allowed

    def _has_few_patterns(self, puzzles: Integers) -> bool:
        cells = self._cells - len(self._dataset.board.holes)
        blanks = np.unique((puzzles == BLANK).sum(axis=1)).tolist()
        is_tied = self._recipe.symmetry != "none"
        return is_tied or min(comb(cells, number) for number in blanks) < _MANY_PATTERNS

    def _new_digger(self, world: int | None) -> Digger:
        if world is None:
            return Digger(self._dataset.base)
        return Digger(self._dataset.world(world), uniform=self._recipe.uniform)


def in_batches(blocks: Iterator[Part], size: int) -> Iterator[Part]:
    left: list[Part] = []
    for block in blocks:
        rows = joined_rows(block.name, [*left, block])
        whole = len(rows) - len(rows) % size
        for start in range(0, whole, size):
            yield rows_of(rows, slice(start, start + size))
        left = [rows_of(rows, slice(whole, None))]
