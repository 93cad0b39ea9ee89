"""One world's grids and puzzles in bulk, as arrays."""

import time
from collections.abc import Callable, Generator
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from threading import Lock
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gw.compiler.deduction.rating import Word, check_word, difficulty
from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.digging.aiming import Aim, aimed
from gw.compiler.digging.bulk import choose_worker
from gw.compiler.digging.listing import Grids
from gw.compiler.digging.parallel import Pace, cores, in_batches
from gw.compiler.digging.sampling import Sampler, Sampling, choose_sampler, title
from gw.compiler.digging.stepwise import Counts, Stepwise
from gw.compiler.digging.symmetry import Orbits, SymmetryName, blank_counts, orbits_of
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import BLANK, Grid
from gw.compiler.support.chunks import chunks
from gw.compiler.support.draws import REDRAW, Keys, draw, scaled
from gw.compiler.support.jobs import NEVER, Deadline, JobError, derive_seed
from gw.compiler.support.workers import ordered_map
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input

# A blank target is given up after this many grids, or this long without any finished puzzle.
TRIES = 10_000
PATIENCE_SECONDS = 20.0
FEWEST_TRIES = 3

BATCH_CELLS = 1 << 19
_PUZZLES_A_TASK = 16
_MOST_REDRAWS = 1_000_000

Wanted: TypeAlias = Callable[[Grids], NDArray[np.bool_]]


class Dug(NamedTuple):
    puzzles: Grids
    solutions: Grids


class _Request(NamedTuple):
    seed: int
    blanks: tuple[int, ...] | None
    orbits: Orbits
    where: Wanted | None
    aim: Aim | None


class Digger:
    """Samples, digs and solves in one world. Grids are rows of int16, with -1 for a blank.

    What is made for an index depends on the seed and the request, never on the engine, the threads
    or the other indexes. `expected` is the number of puzzles that will be asked for, if it is
    known: `auto` leaves a few to SAT rather than wait for the kernel. Threads may share a digger.
    """

    def __init__(
        self,
        world: World,
        *,
        engine: EngineName = "auto",
        uniform: bool = False,
        deadline: Deadline = NEVER,
        expected: int | None = None,
    ) -> None:
        self.world = world
        self._worker: Stepwise = choose_worker(world, engine, expected, deadline)
        self._uniform, self._deadline = uniform, deadline
        self._pace = Pace()
        self._choosing = Lock()
        self._chosen: Sampler | None = None

    def until(self, deadline: Deadline) -> "Digger":
        """This digger under another deadline. The two share their tables and their sampler."""
        other = copy(self)
        other._deadline = deadline
        return other

    @property
    def engine(self) -> EngineName:
        """What does the digging. `auto` is SAT, which the kernel may join."""
        return "kernel" if self._worker.is_kernel else self._worker.engine

    @property
    def sampling(self) -> Sampling:
        """Whether every grid of the world is equally likely to be drawn."""
        return self._sampler().label

    @property
    def has_one_grid(self) -> bool:
        return self._sampler().only_one

    def count(self, limit: int) -> int:
        """The number of grids, or `limit` if that is less."""
        return self._worker.count(limit, self._deadline)

    def sample(self, seed: int, indexes: range) -> Grids:
        """Solved grids: those that `dig` starts from under the same seed."""
        keys = _keys_of_tries(_keys_of(seed, indexes), np.zeros(len(indexes), np.int64))
        return self._sampler().grids(keys, self._deadline).reshape(-1, self.world.board.size)

    def dig(
        self,
        seed: int,
        indexes: range,
        blanks: range | None = None,
        symmetry: SymmetryName = "none",
        *,
        where: Wanted | None = None,
        difficulty: Word | None = None,
        minimal: bool = False,
    ) -> Dug:
        """Puzzles with one solution each: minimal, or with a number of blanks from the range.

        A solved grid is drawn again until `where` accepts it. To have a `difficulty`, a puzzle may
        keep givens that it does not need, unless `minimal` forbids that.
        """
        nothing = np.empty((0, self.world.board.size), np.int16)
        batches = self.batches(
            seed,
            indexes,
            blanks,
            symmetry,
            jobs=1,
            where=where,
            difficulty=difficulty,
            minimal=minimal,
        )
        return Dug(*map(np.concatenate, zip(Dug(nothing, nothing), *batches, strict=True)))

    def batches(
        self,
        seed: int,
        indexes: range,
        blanks: range | None = None,
        symmetry: SymmetryName = "none",
        jobs: int | None = None,
        *,
        where: Wanted | None = None,
        difficulty: Word | None = None,
        minimal: bool = False,
    ) -> Generator[Dug, None, None]:
        """The puzzles of `dig`, in order, a moment's work at a time.

        The kernel runs on `jobs` threads, by default one for each core. Other engines hold Python's
        lock, so they use processes, and only if `jobs` asks for several.
        """
        orbits, workers = orbits_of(self.world.board, symmetry), cores(jobs)
        counts = None if blanks is None else tuple(blank_counts(blanks, orbits))
        check_word(difficulty)
        aim = difficulty and Aim(difficulty, may_ease=blanks is None and not minimal)
        request, deadline = _Request(seed, counts, orbits, where, aim), self._deadline
        self._sampler()
        if not self._worker.is_kernel and jobs and workers > 1 and len(indexes) > _PUZZLES_A_TASK:
            errand = _Errand(self.world, self._worker.engine, self._uniform, deadline, request)
            return ordered_map(errand, chunks(indexes, _PUZZLES_A_TASK), workers)
        largest = BATCH_CELLS // self.world.board.size
        threads = workers if self._worker.is_kernel and len(indexes) > 1 else 1
        work = partial(self._batch, request)
        return in_batches(work, indexes, largest, threads, deadline, self._pace)

    def depths(self, seed: int, indexes: range) -> Counts:
        """The number of blanks in each minimal puzzle."""
        return _blanks_in(self.dig(seed, indexes).puzzles)

    def solve(self, puzzles: ArrayLike, limit: int = 2) -> tuple[Counts, Grids]:
        """How many solutions each puzzle has, up to `limit`, and one of them or a blank grid."""
        if limit < 1:
            raise bad_input(f"a limit is a number from 1 up, not {limit}")
        return self._worker.solve(self._checked(puzzles), limit, self._deadline)

    def counts(self, puzzles: ArrayLike, limit: int = 2) -> Counts:
        """The numbers of `solve`, with no search in a world whose few grids have been listed."""
        if self._chosen and self._chosen.few:
            return self._chosen.few.counts(self._checked(puzzles)).clip(max=limit)
        return self.solve(puzzles, limit)[0]

    def singles(self, puzzles: ArrayLike) -> Grids:
        """Each puzzle as far as naked and hidden singles fill it, or unchanged if they clash."""
        return self._worker.singles(self._checked(puzzles), self._deadline)

    def guesses(self, puzzles: ArrayLike, solutions: ArrayLike) -> Counts:
        """How many cells of each solution must be shown before singles finish the puzzle."""
        posed, solved = self._checked(puzzles), self._checked(solutions, least=0)
        if len(posed) != len(solved):
            raise bad_input(f"there are {len(posed)} puzzles but {len(solved)} solutions")
        return self._worker.guesses(posed, solved, self._deadline)

    def difficulties(self, puzzles: ArrayLike, solutions: ArrayLike) -> list[float]:
        """What `rate` says of puzzles that have just these solutions."""
        board, solved = self.world.board, self._checked(solutions, least=0).tolist()
        return [
            difficulty(self._rulebook, Grid(board, tuple(puzzle)), solution, self._deadline)
            for puzzle, solution in zip(self._checked(puzzles).tolist(), solved, strict=True)
        ]

    def _batch(self, request: _Request, indexes: range, deadline: Deadline) -> Dug:
        keys = _keys_of(request.seed, indexes)
        if request.aim is None:
            return self._dug(request, deadline, keys)
        dig = partial(self._dug, request, deadline)
        aim = partial(aimed, self._rulebook, request.aim, request.orbits, dig)
        found = np.array([aim(key, deadline) for key in keys.tolist()], np.int16)
        return Dug(found[:, 0].copy(), found[:, 1].copy())

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(self.world, self._deadline)

    def _dug(self, request: _Request, deadline: Deadline, keys: Keys) -> Dug:
        if request.blanks is None:
            tries = np.zeros(len(keys), np.int64)
            return self._try(keys, tries, tries + self.world.board.size, request, deadline)
        targets = np.array(request.blanks)[scaled(keys, len(request.blanks))]
        return self._reach(keys, targets, request, deadline)

    def _try(
        self, keys: Keys, tries: Counts, targets: Counts, request: _Request, deadline: Deadline
    ) -> Dug:
        keys = _keys_of_tries(keys, tries)
        grids = self._sampler().grids(keys, deadline)
        if request.where:
            self._redraw(keys.copy(), grids, request.where, deadline)
        if few := self._sampler().few:
            deadline.check()
            return Dug(few.carve(keys, grids, targets, request.orbits), grids)
        return Dug(self._worker.carve(keys, grids, targets, request.orbits, deadline), grids)

    def _redraw(self, keys: Keys, grids: Grids, where: Wanted, deadline: Deadline) -> None:
        refused = np.arange(len(keys))
        for _ in range(_MOST_REDRAWS):
            if not (refused := refused[~where(grids[refused])]).size:
                return
            deadline.check()
            keys[refused] = _keys_of_tries(keys[refused], np.full(len(refused), REDRAW))
            grids[refused] = self._sampler().grids(keys[refused], deadline)
        raise JobError(f"{title(self.world)} has no grid of the kind that is asked for")

    def _reach(self, keys: Keys, targets: Counts, request: _Request, deadline: Deadline) -> Dug:
        """For each key, the first of its tries that reaches its target."""
        tried = np.zeros(len(keys), np.int64)
        dug = self._try(keys, tried, targets, request, deadline)
        best, last_success = _blanks_in(dug.puzzles), time.monotonic()
        tried += 1
        while (short := np.flatnonzero(best < targets)).size:
            first, waited = short[0], time.monotonic() - last_success
            if tried[first] >= (FEWEST_TRIES if waited > PATIENCE_SECONDS else TRIES):
                raise JobError(
                    f"{title(self.world)} did not reach {targets[first]} blanks in"
                    f" {tried[first]:,} tries: the best was {best[first]}."
                    " Ask for fewer blanks, or use --minimal"
                )
            rows, tries = _next_tries(short, tried[short], room=len(keys))
            again = self._try(keys[rows], tries, targets[rows], request, deadline)
            reached = _blanks_in(again.puzzles)
            np.maximum.at(best, rows, reached)
            np.add.at(tried, rows, 1)
            if (hits := np.flatnonzero(reached == targets[rows])).size:
                finished, earliest = np.unique(rows[hits], return_index=True)
                for whole, part in zip(dug, again, strict=True):
                    whole[finished] = part[hits[earliest]]
                last_success = time.monotonic()
        return dug

    def _sampler(self) -> Sampler:
        with self._choosing:
            if self._chosen is None:
                self._chosen = choose_sampler(self._worker, self._uniform, self._deadline)
            return self._chosen

    def _checked(self, grids: ArrayLike, least: int = BLANK) -> Grids:
        array, board = np.asarray(grids), self.world.board
        if array.ndim != 2 or array.shape[1] != board.size or array.dtype.kind not in "iu":
            raise bad_input(f"grids must be integers shaped (n, {board.size}), not {array.shape}")
        if array.size and not least <= array.min() <= array.max() < len(board.symbols):
            raise bad_input(f"cells must hold numbers from {least} to {len(board.symbols) - 1}")
        return np.array(array, np.int16, order="C")


@dataclass(frozen=True)
class _Errand:
    """Digging in a worker process, which keeps its digger from one task to the next."""

    world: World
    engine: EngineName
    uniform: bool
    deadline: Deadline
    request: _Request

    def __call__(self, indexes: range) -> Dug:
        digger = _digger_of(self.world, self.engine, self.uniform, self.deadline)
        return digger._batch(self.request, indexes, self.deadline)


@lru_cache(maxsize=1)
def _digger_of(world: World, engine: EngineName, uniform: bool, deadline: Deadline) -> Digger:
    return Digger(world, engine=engine, uniform=uniform, deadline=deadline, expected=1)


def _keys_of(seed: int, indexes: range) -> Keys:
    counters = np.arange(indexes.start, indexes.stop, indexes.step).astype(np.uint64)
    keys: Keys = draw(derive_seed("dig", seed), counters)
    return keys


def _keys_of_tries(keys: Keys, tries: Counts) -> Keys:
    drawn: Keys = draw(keys, tries.astype(np.uint64))
    return drawn


def _blanks_in(puzzles: Grids) -> Counts:
    blanks: Counts = (puzzles == BLANK).sum(axis=1, dtype=np.int16).astype(np.int64)
    return blanks


def _next_tries(rows: Counts, tried: Counts, room: int) -> tuple[Counts, Counts]:
    """Up to `room` tries, as their rows and their numbers.

    A row gets more the more it has had, and early rows go first, so a hopeless one is soon spent.
    """
    shares = np.minimum(1 + tried // 2, TRIES - tried)
    ends = np.cumsum(shares)
    slots = np.arange(min(room, ends[-1]))
    owners = np.searchsorted(ends, slots, side="right")
    return rows[owners], tried[owners] + slots - (ends - shares)[owners]
