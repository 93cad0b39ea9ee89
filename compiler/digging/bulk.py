"""The work of `Stepwise`, done many rows at a time by the kernel, with the same results."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, chain
from math import inf
from typing import Any

import numpy as np

from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.implied import survives_rotation
from gw.compiler.digging.listing import Grids
from gw.compiler.digging.stepwise import Counts, Stepwise
from gw.compiler.digging.symmetry import Orbits
from gw.compiler.engines import kernel
from gw.compiler.engines.choice import check_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.kernel.cache import load
from gw.compiler.engines.kernel.engine import run_rows
from gw.compiler.engines.kernel.layouts import Bits, Clauses, Tables, aligned, aligned_copy, padded
from gw.compiler.engines.kernel.tables import Blueprint, singles_tables
from gw.compiler.engines.sliced import finish
from gw.compiler.grid import BLANK
from gw.compiler.support.draws import Keys
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError

# A row that a whole call cannot finish goes to `Stepwise`, where `auto` can hand it over to SAT.
CALL_FUEL = 100_000_000
COUNTING_SLICES = 30
_MOST_SLICES = 300  # Listing goes on while it looks like ending within this many.

# Rough costs in seconds, which only decide whether the kernel is worth waiting for.
_SAT_PER_CELL_AND_LITERAL = 4e-7

_ORDERS_AT_ONCE = 8


def choose_worker(
    world: World, engine: EngineName, expected: int | None, deadline: Deadline
) -> Stepwise:
    check_engine(engine)
    if engine == "kernel":
        return Bulk(world, engine, finish(kernel.drafting(world), deadline))
    patience = _patience(world, expected)
    if engine == "auto" and kernel.seconds_to_start() <= patience:
        with suppress(InputError):  # The kernel does not take this world.
            blueprint = finish(kernel.drafting(world), deadline)
            if kernel.seconds_to_start(blueprint.layout) <= patience:
                return Bulk(world, engine, blueprint)
    return Stepwise(world, engine)


def _patience(world: World, expected: int | None) -> float:
    """How long the kernel is worth waiting for. One puzzle never waits for a compile."""
    if expected is None:
        return inf
    by_sat = expected * world.board.size**2 * len(world.board.symbols) * _SAT_PER_CELL_AND_LITERAL
    return by_sat if expected > 1 else min(by_sat, kernel.LOADING_SECONDS)


class Bulk(Stepwise):
    is_kernel = True

    def __init__(self, world: World, engine: EngineName, blueprint: Blueprint) -> None:
        super().__init__(world, engine)
        self._kernel = kernel.KernelEngine(world, blueprint=blueprint)
        self._for_singles: list[Tables | None] = []

    def count(self, limit: int, deadline: Deadline) -> int:
        total, domains = 0, domains_of(self.world.board)
        for number, (found, _) in enumerate(self._kernel.slices(domains, deadline, limit, False)):
            total += found
            if total >= limit:
                return limit
            if number == COUNTING_SLICES:
                return super().count(limit, deadline)
        return total

    def _listed(self, limit: int, deadline: Deadline) -> Grids | None:
        parts, total, domains = [], 0, domains_of(self.world.board)
        symbols, turns = len(self.world.board.symbols), 1
        if survives_rotation(self.world.constraints):
            domains[0], turns = 1, symbols  # The other grids are rotations of these.
        for found, grids in self._kernel.slices(domains, deadline, first=limit // symbols + 1):
            parts.append(grids)
            total += found * turns
            if total >= limit:
                return None
            if len(parts) >= COUNTING_SLICES and total < len(parts) * limit / _MOST_SLICES:
                return super()._listed(limit, deadline)
        grids = np.concatenate(parts)
        return np.concatenate([(grids + turn) % symbols for turn in range(turns)])

    def sample(self, keys: Keys, deadline: Deadline) -> Grids:
        size = self.world.board.size
        orders, grids = (np.empty((len(keys), size), np.int16) for _ in range(2))
        ranks = aligned(_ORDERS_AT_ONCE * padded(size))
        cells = np.empty((_ORDERS_AT_ONCE, size + 1), np.int32)
        load(deadline, Clauses).order_cells(keys, self._mate_lanes, ranks, cells, orders)
        for row in _run("sample", self._kernel.tables(deadline), deadline, keys, orders, grids):
            grids[row] = super().sample(keys[row], deadline)
        return grids

    def carve(
        self, keys: Keys, grids: Grids, targets: Counts, orbits: Orbits, deadline: Deadline
    ) -> Grids:
        members = np.fromiter(chain(*orbits), np.int32)
        bounds = np.fromiter(accumulate(map(len, orbits), initial=0), np.int32)
        puzzles, tables = grids.copy(), self._kernel.tables(deadline)
        arrays = keys, grids, targets, members, bounds, puzzles
        for row in _run("carve", tables, deadline, *arrays):
            puzzles[row] = super().carve(keys[row], grids[row], targets[row], orbits, deadline)
        return puzzles

    def solve(self, puzzles: Grids, limit: int, deadline: Deadline) -> tuple[Counts, Grids]:
        counts, solutions = np.zeros(len(puzzles), np.int64), np.full_like(puzzles, BLANK)
        tables = self._kernel.tables(deadline)
        for row in _run("solve", tables, deadline, puzzles, limit, counts, solutions):
            counts[row], solutions[row] = super().solve(puzzles[row], limit, deadline)
        return counts, solutions

    def singles(self, puzzles: Grids, deadline: Deadline) -> Grids:
        # A network and the definition may notice a clash at different points.
        tables = self._singles_tables(deadline)
        if not isinstance(tables, Clauses):
            return super().singles(puzzles, deadline)
        filled, unused = puzzles.copy(), np.zeros(len(puzzles), np.int64)
        for row in _run("singles", tables, deadline, filled, puzzles[:0], unused):
            filled[row] = super().singles(puzzles[row], deadline)
        return filled

    def guesses(self, puzzles: Grids, solutions: Grids, deadline: Deadline) -> Counts:
        guesses, tables = np.zeros(len(puzzles), np.int64), self._singles_tables(deadline)
        if tables is None:
            return super().guesses(puzzles, solutions, deadline)
        for row in _run("singles", tables, deadline, puzzles, solutions, guesses):
            guesses[row] = super().guesses(puzzles[row], solutions[row], deadline)
        return guesses

    @cached_property
    def _mate_lanes(self) -> Bits:
        size = self.world.board.size
        lanes = np.zeros((size, padded(size)), np.uint16)
        lanes[:, :size] = self._mates
        return aligned_copy(lanes)

    def _singles_tables(self, deadline: Deadline) -> Tables | None:
        if not self._for_singles:
            self._for_singles.append(singles_tables(self.world, deadline))
        return self._for_singles[0]


def _run(name: str, tables: Tables, deadline: Deadline, *arrays: Any) -> Iterator[slice]:
    return run_rows(
        getattr(load(deadline, type(tables)), name), tables, CALL_FUEL, deadline, *arrays
    )
