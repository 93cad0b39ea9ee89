"""Digging a dataset's rows, so that no held-out puzzle is also a training puzzle."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import count
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gw.compiler.digging import Digger, Dug, SymmetryName
from gw.compiler.digging.parallel import in_batches
from gw.compiler.engines.kernel import supports
from gw.compiler.support.jobs import NEVER, Deadline, JobError, Progress, derive_seed
from gw.compiler.world import World
from gw.worlds.datasets.store.fingerprints import (
    TEST_SIDE_SHARE,
    FingerprintSet,
    fingerprints,
    first_occurrences,
    on_test_side,
)
from gw.worlds.datasets.store.manifest import PARTS, PartName
from gw.worlds.datasets.store.staging import Staging

_QUICK_CELLS = 100
_QUICK_ORDER = 2_048
_SLOW_ORDER = 32
_FRUITLESS_DIGS = 4_096


class Order(NamedTuple):
    """Some puzzles of one world, dug and written as a unit."""

    part: PartName
    world: int
    seed: int
    indexes: range


def order_size(world: World) -> int:
    """About a second's work at most. It decides the output, so the engine has no say in it."""
    return _QUICK_ORDER if world.board.size <= _QUICK_CELLS and supports(world) else _SLOW_ORDER


def orders_of(part: PartName, world: int, seed: int, rows: int, size: int) -> Iterator[Order]:
    return (Order(part, world, seed, range(rows)[at : at + size]) for at in range(0, rows, size))


def blank_range(limits: tuple[int, int] | None) -> range | None:
    return range(limits[0], limits[1] + 1) if limits else None


def joined(batches: list[Dug]) -> Dug:
    return (
        batches[0] if len(batches) == 1 else Dug(*map(np.concatenate, zip(*batches, strict=True)))
    )


def _rows_of(dug: Dug, rows: slice | NDArray[np.bool_]) -> Dug:
    return Dug(dug.puzzles[rows], dug.solutions[rows])


class Filler:
    """Writes orders in turn, the held-out parts before `train`.

    A puzzle that may not stand where it falls is replaced from a stream of its order's own.
    """

    def __init__(
        self,
        staging: Staging,
        diggers: Callable[[int], Digger],
        symmetry: SymmetryName,
        total: int,
        progress: Progress,
    ) -> None:
        self._staging, self._diggers, self._symmetry = staging, diggers, symmetry
        self._total, self._progress = total, progress
        self._strict = staging.plan.recipe.strict
        self._taken = FingerprintSet()
        for part in filter(self._bars_later_copies, PARTS):
            self._taken.add(fingerprints(staging.puzzles(part)))

    def fill(self, orders: Iterable[Order], threads: int) -> None:
        """Dig the orders that are not yet written, a thread to an order."""
        missing = list(self._missing(orders))

        def work(places: range, deadline: Deadline) -> Dug:
            return self._first_dig(missing[places.start], deadline)

        with closing(in_batches(work, range(len(missing)), 1, threads, NEVER)) as results:
            for order, dug in zip(missing, results, strict=True):
                self._write(order, dug)

    def fill_train(self, seed: int, rows: int, jobs: int | None) -> None:
        """Dig the rest of a lone world's training puzzles, as one stream over all the threads."""
        digger, start = self._diggers(0), self._staging.rows("train")
        size = order_size(digger.world)
        blanks = blank_range(self._staging.plan.worlds[0].blanks)
        waiting: list[Dug] = []
        with closing(
            digger.batches(seed, range(start, rows), blanks, self._symmetry, jobs)
        ) as batches:
            for at in range(start, rows, size):
                indexes = range(at, min(at + size, rows))
                while (ready := sum(len(dug.puzzles) for dug in waiting)) < len(indexes):
                    self._report(ready)
                    waiting.append(next(batches))
                dug = joined(waiting)
                self._write(Order("train", 0, seed, indexes), _rows_of(dug, slice(size)))
                waiting = [_rows_of(dug, slice(size, None))]

    def _report(self, unwritten: int = 0) -> None:
        self._progress(sum(map(self._staging.rows, PARTS)) + unwritten, self._total, "digging")

    def _missing(self, orders: Iterable[Order]) -> Iterator[Order]:
        written = {part: self._staging.rows(part) for part in PARTS}
        for order in orders:
            written[order.part] -= len(order.indexes)
            if written[order.part] < 0:
                yield order

    def _bars_later_copies(self, part: PartName) -> bool:
        return self._strict or part != "train"

    def _first_dig(self, order: Order, deadline: Deadline) -> Dug:
        if not self._strict:
            return self._dig(order, order.seed, order.indexes, deadline)
        share = 1 - TEST_SIDE_SHARE if order.part == "train" else TEST_SIDE_SHARE
        seed = derive_seed(order.seed, order.indexes.start)
        return self._dig(order, seed, range(ceil(len(order.indexes) / share)), deadline)

    def _dig(self, order: Order, seed: int, indexes: range, deadline: Deadline = NEVER) -> Dug:
        blanks = blank_range(self._staging.plan.worlds[order.world].blanks)
        batches = []
        for batch in self._diggers(order.world).batches(seed, indexes, blanks, self._symmetry, 1):
            deadline.check()
            batches.append(batch)
        return joined(batches)

    def _write(self, order: Order, first: Dug) -> None:
        wanted, fruitless = len(order.indexes), 0
        kept = self._allowed(order, first)
        for attempt in count():
            if (missing := wanted - len(kept.puzzles)) <= 0:
                break
            if fruitless >= _FRUITLESS_DIGS:
                raise JobError(self._exhausted(order))
            seed = derive_seed(order.seed, order.indexes.start, "spare", attempt)
            spare = self._dig(order, seed, range(max(2 * missing, fruitless)))
            kept = self._allowed(order, joined([kept, spare]))
            gained = len(kept.puzzles) > wanted - missing
            fruitless = 0 if gained else fruitless + len(spare.puzzles)
        self._staging.add(
            order.world, {order.part: (kept.puzzles[:wanted], kept.solutions[:wanted])}
        )
        if self._bars_later_copies(order.part):
            self._taken.add(fingerprints(kept.puzzles[:wanted]))
        self._report()

    def _allowed(self, order: Order, dug: Dug) -> Dug:
        if order.part != "train" and not self._strict:
            return dug
        if self._strict:
            dug = _rows_of(dug, on_test_side(dug.solutions) == (order.part != "train"))
        hashes = fingerprints(dug.puzzles)
        allowed = ~self._taken.holds(hashes)
        if self._strict:
            allowed &= first_occurrences(hashes)
        return dug if allowed.all() else _rows_of(dug, allowed)

    def _exhausted(self, order: Order) -> str:
        name = " + ".join(self._staging.plan.worlds[order.world].rules) or "the world"
        need = "without repeats" if self._strict else "apart from the held-out ones"
        flag = "--test-puzzles"
        if self._staging.plan.recipe.kind == "dug":
            flag = "-n"
        elif self._strict and order.part == "train":
            flag = "--puzzles"
        return (
            f"{name} has too few distinct puzzles to fill {order.part} {need}; "
            f"ask for a smaller {flag} or a wider --blanks, with --force"
        )
