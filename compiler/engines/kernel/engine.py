"""The kernel as an `Engine`."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gw.compiler.engines.interface import Engine
from gw.compiler.engines.kernel import cache
from gw.compiler.engines.kernel.layouts import FUEL, LEVEL, Tables, new_work
from gw.compiler.engines.kernel.tables import Blueprint, drafting
from gw.compiler.engines.sliced import finish
from gw.compiler.grid import Cells
from gw.compiler.ir import Mask
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import World

FIRST_SLICE, LONGEST_SLICE = 1_000_000, 10_000_000  # In fuel.
_MOST_KEPT = 1_024


class KernelEngine(Engine):
    """Searches are independent of each other, so threads may share an engine."""

    def __init__(
        self, world: World, seed: int | None = None, blueprint: Blueprint | None = None
    ) -> None:
        super().__init__(world, seed)
        self._blueprint = blueprint or finish(drafting(world), NEVER)
        self.layout = self._blueprint.layout
        self._tables: Tables | None = None

    def tables(self, deadline: Deadline) -> Tables:
        if self._tables is None:
            self._tables = self._blueprint.tables(deadline)
        return self._tables

    def search(self, domains: Sequence[Mask], deadline: Deadline = NEVER) -> Iterator[Cells | None]:
        for _, grids in self.slices(domains, deadline, first=1):
            yield from map(tuple, grids.tolist())
            yield None

    def tally(self, domains: Sequence[Mask], deadline: Deadline = NEVER) -> Iterator[int]:
        """The number of solutions so far, after each slice of work. The last is exact."""
        total = 0
        for found, _ in self.slices(domains, deadline, first=2**62, keep=False):
            total += found
            yield total

    def unique_solutions(self, puzzles: Sequence[Cells], deadline: Deadline) -> list[Cells | None]:
        posed = np.array(puzzles, np.int16).reshape(-1, self._world.board.size)
        counts, grids = np.zeros(len(posed), np.int64), np.empty_like(posed)
        solve, tables = cache.load(deadline, self.layout).solve, self.tables(deadline)
        for row in run_rows(solve, tables, LONGEST_SLICE, deadline, posed, 2, counts, grids):
            counts[row] = 0
        pairs = zip(counts.tolist(), grids.tolist(), strict=True)
        return [tuple(grid) if count == 1 else None for count, grid in pairs]

    def slices(
        self, domains: Sequence[Mask], deadline: Deadline, first: int, keep: bool = True
    ) -> Iterator[tuple[int, NDArray[np.int16]]]:
        """How many solutions each slice of the search finds, and with `keep`, which.

        Slices grow, and stop early at as many solutions as came before, or else at `first`.
        """
        routines, tables = cache.load(deadline, self.layout), self.tables(deadline)
        work, fuel, total = new_work(tables), FIRST_SLICE, 0
        routines.begin(tables, work, np.array(domains, np.uint16))
        while work.registers[LEVEL] >= 0:
            deadline.check()
            limit = max(first, min(total, _MOST_KEPT))
            grids = np.empty((limit if keep else 0, tables.cells), np.int16)
            work.registers[FUEL] = fuel
            found = routines.resume(tables, work, limit, grids)
            fuel, total = min(2 * fuel, LONGEST_SLICE), total + found
            yield found, grids[:found]


def run_rows(
    routine: Callable[..., int], tables: Tables, fuel: int, deadline: Deadline, *arrays: Any
) -> Iterator[slice]:
    """Call a routine until it is through its rows, and yield each row that one call cannot do."""
    work, start = new_work(tables), 0
    while start < len(arrays[0]):
        deadline.check()
        work.registers[FUEL] = fuel
        reached = routine(tables, work, start, *arrays)
        if reached == start:
            yield slice(start, start + 1)
        start = max(reached, start + 1)
