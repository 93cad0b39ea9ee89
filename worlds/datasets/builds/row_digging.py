"""Digging a dataset's rows, and dealing each to a part where it may stand.

A world's puzzles come from one seeded stream and are dealt in its order. So the rows depend on
the stream alone, and not on the engine, the threads, the sizes of batches or where a build stopped.
"""

import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import ceil, sqrt
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from gw.compiler.digging import Digger, Dug, SymmetryName
from gw.compiler.digging.digger import Wanted
from gw.compiler.digging.parallel import cores, in_batches
from gw.compiler.engines.interface import EngineName
from gw.compiler.support.jobs import NEVER, Deadline, JobError, Progress, no_progress
from gw.worlds.datasets.builds.matching import Balance, Hardness
from gw.worlds.datasets.builds.reserve import Reserve
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import (
    Fingerprints,
    FingerprintSet,
    distinct_grids,
    fingerprints,
    first_occurrences,
)
from gw.worlds.datasets.store.manifest import Recipe
from gw.worlds.datasets.store.novelty import name_of
from gw.worlds.datasets.store.parts import PARTS, PartName
from gw.worlds.datasets.store.sides import (
    LEAST_VALIDATION,
    TRAIN,
    on_test_side,
    share_of,
    side_of_part,
    sides_of,
)
from gw.worlds.datasets.store.staging import Staging

# A stream ends early after this many puzzles in a row that no part could take.
_FRUITLESS_DIGS = 1_024
_FRUITLESS_DIGS_IN_A_RANGE = 1 << 16  # Few may be as hard as is asked for.
# A test world has no use for most grids. Past this size, it is cheaper not to carve them at all.
_QUICK_CELLS = 64
_TEST_WORLDS_PARTS: tuple[PartName, ...] = ("L1", "L2", "L3")
_HEAD_START_SECONDS, _HEAD_START_DIGS = 1.0, 1 << 15


@dataclass(frozen=True)
class Work:
    """How a build runs. None of it changes a puzzle."""

    engine: EngineName = "auto"
    jobs: int | None = None
    deadline: Deadline = NEVER
    progress: Progress = no_progress
    force: bool = False


class Stream(NamedTuple):
    """The rows that each part wants of one world. Only a strict stream can serve several parts."""

    world: int
    seed: int
    rows: dict[PartName, int]


@dataclass
class _Place:
    """How far a stream has been dealt. `fruitful` is just past the last puzzle that was kept."""

    missing: dict[PartName, int]
    patience: int
    dug: int = 0
    fruitful: int = 0

    @property
    def is_done(self) -> bool:
        return not any(self.missing.values()) or self.dug - self.fruitful >= self.patience


def dig_by(
    recipe: Recipe,
    digger: Digger,
    seed: int,
    indexes: range,
    blanks: tuple[int, int] | None,
    jobs: int | None = 1,
    where: Wanted | None = None,
) -> Iterator[Dug]:
    """Batches of puzzles with the recipe's symmetry and difficulty."""
    return digger.batches(
        seed,
        indexes,
        range(blanks[0], blanks[1] + 1) if blanks else None,
        cast(SymmetryName, recipe.symmetry),
        jobs,
        where=where,
        difficulty=recipe.difficulty,
        minimal=recipe.minimal,
    )


def stock_of(digger: Digger, seed: int, size: int, train_side: bool) -> Integers:
    """The distinct grids among `size` samples, and among more if those leave too few to choose."""
    for draws in (size, 16 * size):
        grids = distinct_grids(digger.sample(seed, range(draws)))
        grids = grids[sides_of(grids) == TRAIN] if train_side else grids
        if len(grids) > size // 4:
            break
    return grids[:size]


class Filler:
    """Writes streams in turn.

    In a strict dataset a row goes to the part of its grid's side, and no puzzle stands twice.
    Otherwise the held-out streams must come first, and `train` passes over their puzzles.
    """

    def __init__(
        self,
        staging: Staging,
        diggers: Callable[[int], Digger],
        work: Work,
        hardness: Hardness | None = None,
    ) -> None:
        self._staging, self._diggers, self._work = staging, diggers, work
        self._hardness, self._balance = hardness if staging.plan.matched else None, Balance(staging)
        self._recipe = staging.plan.recipe
        self._taken, self._held_out_grids = FingerprintSet(), FingerprintSet()
        self._reserve = Reserve()
        self._reserved_for_training: bool | None = None
        for part in PARTS:
            for puzzles in staging.blocks(part, "puzzles"):
                self._remember(part, fingerprints(puzzles))
            for solutions in staging.blocks(part, "solutions"):
                self._remember_grids(part, solutions)

    def fill(self, streams: Sequence[Stream]) -> None:
        """Dig what is not yet written. A world that runs out of puzzles gives fewer rows."""
        planned: Counter[PartName] = Counter()
        for stream in streams:
            planned.update(stream.rows)
        patience = _FRUITLESS_DIGS_IN_A_RANGE if self._hardness else _FRUITLESS_DIGS
        places = [_Place(dict(stream.rows), patience) for stream in streams]
        bookmark = self._staging.bookmark
        first = bookmark.get("stream", 0)
        if bookmark:
            missing = {part: bookmark[part] for part in streams[first].rows}
            places[first] = _Place(missing, patience, bookmark["dug"], bookmark["fruitful"])
        with closing(self._head_starts(streams[first:], places[first:])) as heads:
            for number, head in enumerate(heads, first):
                stream, place = streams[number], places[number]
                self._set_aside(streams, self._is_trained(stream))
                with closing(self._batches(stream, place, head)) as batches:
                    while not place.is_done:
                        self._write(number, stream, place, next(batches))
                        self._work.progress(self._staging.all_rows, planned.total(), "digging")
                self._refuse_empty(stream, place)
        self._balance.refuse_mismatch()
        account(self._staging, planned)

    def _is_trained(self, stream: Stream) -> bool:
        return self._staging.plan.worlds[stream.world].role == "train"

    def _set_aside(self, streams: Sequence[Stream], for_training: bool) -> None:
        """Once for the test worlds and once for training's, so that no test depends on those."""
        if for_training == self._reserved_for_training or len(self._staging.plan.worlds) == 1:
            return
        tests = _TEST_WORLDS_PARTS if for_training else ()
        taken = (fingerprints(p) for part in tests for p in self._staging.blocks(part, "puzzles"))
        self._reserve, self._reserved_for_training = Reserve(taken), for_training
        planned = sum(sum(stream.rows.values()) for stream in streams)
        for stream in streams:
            role = self._staging.plan.worlds[stream.world].role
            if role in stream.rows and self._is_trained(stream) == for_training:
                self._work.progress(self._staging.all_rows, planned, "setting puzzles aside")
                self._reserve.set_aside(stream.world, self._first_puzzles(stream, role))

    def _first_puzzles(self, stream: Stream, part: PartName) -> Iterator[Fingerprints]:
        start = 0
        while start < _FRUITLESS_DIGS:
            indexes = range(start, start := min(2 * start + 2, _FRUITLESS_DIGS))
            for dug in self._dig(stream, indexes, 1):
                fits = (sides_of(dug.solutions) == side_of_part(part)) | (not self._recipe.strict)
                yield fingerprints(dug.puzzles[fits])

    def _head_starts(
        self, streams: Sequence[Stream], places: Sequence[_Place]
    ) -> Generator[list[Dug], None, None]:
        """Each stream's first batches, dug ahead on threads. Most streams need no more."""
        threads = cores(self._work.jobs) if len(streams) > 1 else 1

        def dig_ahead(numbers: range, deadline: Deadline) -> list[Dug]:
            stream, place = streams[numbers.start], places[numbers.start]
            head: list[Dug] = []
            if threads > 1 and not place.is_done:
                enough = time.monotonic() + _HEAD_START_SECONDS
                for dug in self._dig(stream, self._next_round(place)[:_HEAD_START_DIGS], 1):
                    deadline.check()
                    head.append(dug)
                    if time.monotonic() > enough:
                        break
            return head

        return in_batches(dig_ahead, range(len(streams)), 1, threads, NEVER)

    def _batches(
        self, stream: Stream, place: _Place, head: list[Dug]
    ) -> Generator[Dug, None, None]:
        """The stream from `place` on, without end. The caller moves `place` past each batch."""
        expected = self._next_round(place)
        yield from head
        if place.dug < expected.stop:
            yield from self._dig(stream, range(place.dug, expected.stop), self._work.jobs)
        while True:  # What is left is too little to share out.
            yield from self._dig(stream, self._next_round(place), 1)

    def _next_round(self, place: _Place) -> range:
        """About as many puzzles as will fill the parts, and more the longer none was kept."""
        several = len(place.missing) > 1
        need = max(
            rows / (share_of(side_of_part(part)) if several else 1)
            for part, rows in place.missing.items()
        )
        extra = place.dug // 4 if self._hardness else 0
        return range(
            place.dug, place.dug + ceil(need + sqrt(need)) + extra + place.dug - place.fruitful
        )

    def _dig(self, stream: Stream, indexes: range, jobs: int | None) -> Iterator[Dug]:
        world, digger = self._staging.plan.worlds[stream.world], self._diggers(stream.world)
        only_tests = self._recipe.strict and world.role != "train"
        where = on_test_side if only_tests and digger.world.board.size > _QUICK_CELLS else None
        return dig_by(self._recipe, digger, stream.seed, indexes, world.blanks, jobs, where)

    def _write(self, number: int, stream: Stream, place: _Place, dug: Dug) -> None:
        hashes = fingerprints(dug.puzzles)
        values = np.zeros((len(hashes), 1, 0), np.int64)
        if self._hardness:
            values = self._hardness.of(self._staging.plan.worlds[stream.world].rules, *dug)[:, None]
        if not place.dug:
            self._balance.restart()
        dealt = self._deal(dug, hashes, values, place, stream.world)
        # The stream ends at its first long gap, wherever in a batch that falls.
        starts = np.sort(np.concatenate([[place.fruitful - place.dug - 1], *dealt.values()])) + 1
        gaps = np.flatnonzero(np.diff(starts) > place.patience)
        end = int(starts[gaps[0] if gaps.size else -1])
        dealt = {part: rows[rows < end] for part, rows in dealt.items()}
        place.fruitful = place.dug + end
        place.dug += len(hashes)
        for part, rows in dealt.items():
            place.missing[part] -= len(rows)
            self._remember(part, hashes[rows])
            self._balance.count(part, values[rows])
        bookmark = {"stream": number, "dug": place.dug, "fruitful": place.fruitful}
        bookmark.update([*place.missing.items(), *self._balance.state.items()])
        columns = {part: [column[rows] for column in dug] for part, rows in dealt.items()}
        self._staging.add(stream.world, columns, bookmark)

    def _deal(
        self, dug: Dug, hashes: Fingerprints, values: Integers, place: _Place, world: int
    ) -> dict[PartName, Integers]:
        """The rows of the batch that each part takes."""
        new = ~self._taken.holds(hashes)

        def take(part: PartName, fit: NDArray[np.bool_]) -> Integers:
            rows = np.flatnonzero(
                fit & self._hardness.within(values[:, 0]) if self._hardness else fit
            )
            distinct = hashes[rows] if self._recipe.strict else None
            return rows[self._balance.pick(part, values[rows], place.missing[part], distinct)]

        if not self._recipe.strict:
            # Only training needs puzzles that no held-out row has.
            free = ~self._reserve.bars(hashes, None) | (not self._reserved_for_training)
            return {part: take(part, new if part == "train" else free) for part in place.missing}
        new &= ~self._reserve.bars(hashes, world)
        if not self._hardness:  # There, a puzzle that was passed over may be taken later.
            new &= first_occurrences(hashes)
        sides, dealt = sides_of(dug.solutions), {}
        for part in sorted(place.missing, key=side_of_part, reverse=True):
            fits: NDArray[np.bool_] = sides == side_of_part(part)
            if part == "train" and self._recipe.kind == "dug":
                # With no other world to mind, a grid that the full parts left over can be trained.
                fits |= ~self._held_out_grids.holds(fingerprints(dug.solutions))
            dealt[part] = take(part, new & fits)
            self._remember_grids(part, dug.solutions[dealt[part]])
        return dealt

    def _remember(self, part: PartName, puzzles: Fingerprints) -> None:
        if self._recipe.strict or part != "train":
            self._taken.add(puzzles)

    def _remember_grids(self, part: PartName, solutions: Integers) -> None:
        if self._recipe.kind == "dug" and part != "train":
            self._held_out_grids.add(fingerprints(solutions))

    def _refuse_empty(self, stream: Stream, place: _Place) -> None:
        world = self._staging.plan.worlds[stream.world]
        if world.role in stream.rows and place.missing[world.role] == stream.rows[world.role]:
            raise JobError(
                f"{name_of(world.rules)} has no puzzle for {world.role} that other worlds have not"
                f" taken. No givens may stand in two worlds, and the {self._staging.all_rows:,}"
                " puzzles so far have all that it can pose, so the family's worlds share too few"
                " for these sizes.\nhint: ask for fewer --worlds and --test-worlds,"
                " a smaller --test-puzzles or --puzzles, or a wider --blanks,"
                f"{' or --no-strict,' * self._recipe.strict} with --force"
            )


def account(staging: Staging, planned: Counter[PartName]) -> None:
    """Count the rows that are missing, and leave out a part that has too few."""
    short = {}
    for part in filter(planned.get, PARTS):
        rows = staging.rows(part)
        least = LEAST_VALIDATION if part == "validation" and staging.plan.recipe.strict else 1
        if rows < least:
            reason = f"the grids set apart for it gave {rows} puzzles, and it needs {least}"
            staging.leave_out(part, reason)
        short[f"{part} ran out of distinct puzzles"] = max(planned[part] - rows, 0)
    staging.count_dropped(short)
