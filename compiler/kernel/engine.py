"""The kernel as an `Engine`."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gw.compiler.engines.sliced import SlicedEngine
from gw.compiler.grid import Cells
from gw.compiler.ir import Mask
from gw.compiler.jobs import NEVER, Deadline
from gw.compiler.kernel import cache
from gw.compiler.kernel.layouts import FUEL, LEVEL, Tables, new_work
from gw.compiler.kernel.tables import require_support, search_tables
from gw.compiler.world import World

FIRST_SLICE, LONGEST_SLICE = 1_000_000, 10_000_000  # In fuel.
_MOST_KEPT = 1_024


class KernelEngine(SlicedEngine):
    """Searches are independent of each other, so threads may share an engine."""

    def __init__(self, world: World) -> None:
        require_support(world)
        self._world = world
        self._tables: Tables | None = None

    def tables(self, deadline: Deadline) -> Tables:
        """The world's tables. After this the routines can be imported."""
        if self._tables is None:
            cache.load(deadline)
            self._tables = search_tables(self._world, deadline)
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

    def slices(
        self, domains: Sequence[Mask], deadline: Deadline, first: int, keep: bool = True
    ) -> Iterator[tuple[int, NDArray[np.int16]]]:
        """How many solutions each slice of the search finds, and with `keep`, which.

        Slices grow, and stop early at as many solutions as came before, or else at `first`.
        """
        tables = self.tables(deadline)
        from gw.compiler.kernel.native import routines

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
