"""Sampling and digging as questions to any engine, one at a time. This is their definition.

Nothing here depends on which solution an engine finds first, so all engines give the same result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from threading import Lock
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.counting import Count, count
from gw.compiler.digging.listing import Grids, list_if_few
from gw.compiler.digging.orders import filling_order, mates_of, shuffled
from gw.compiler.digging.singles import Sheet, Singles
from gw.compiler.digging.symmetry import Orbits
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import Engine, EngineName
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.support.draws import BLANKING, Keys, draw, turn_of
from gw.compiler.support.jobs import Deadline, OutOfTime
from gw.compiler.world import World

Counts: TypeAlias = NDArray[np.int64]

_QUICK_COUNT = 0.3  # In seconds.


class Stepwise:
    is_kernel = False

    def __init__(self, world: World, engine: EngineName) -> None:
        self.world, self.engine = world, engine
        self._anything = full_mask(world.board)
        self._turn = Lock()

    def count(self, limit: int, deadline: Deadline) -> int:
        """The number of the world's grids, or `limit` if that is less."""
        counted = self._counted(limit, deadline.remaining, deadline)
        if counted.count < limit and not counted.exact:
            raise OutOfTime
        return counted.count

    def listing(self, limit: int, deadline: Deadline) -> Grids | None:
        """All the world's grids in any order, or None if there are `limit` or more."""
        if self._counted(limit, min(_QUICK_COUNT, deadline.remaining), deadline).count == limit:
            return None
        with self._asking() as engine:
            solutions = engine.solutions(domains_of(self.world.board), deadline)
            return list_if_few(self.world, solutions, limit, deadline)

    def sample(self, keys: Keys, deadline: Deadline) -> Grids:
        """Fill the cells in a random order, each with a random symbol that leaves a solution."""
        with self._asking() as engine:
            return self._stack([self._first_grid(engine, key, deadline) for key in keys.tolist()])

    def carve(
        self, keys: Keys, grids: Grids, targets: Counts, orbits: Orbits, deadline: Deadline
    ) -> Grids:
        """Visit the orbits in random order, and blank each unless a second solution appears.

        An orbit that would pass the target is skipped. The result may fall short of it.
        """
        jobs = zip(keys.tolist(), grids.tolist(), targets.tolist(), strict=True)
        with self._asking() as engine:
            return self._stack([self._carve(engine, *job, orbits, deadline) for job in jobs])

    def solve(self, puzzles: Grids, limit: int, deadline: Deadline) -> tuple[Counts, Grids]:
        board = self.world.board
        counts, solutions = np.zeros(len(puzzles), np.int64), np.full_like(puzzles, BLANK)
        with self._asking() as engine:
            for row, puzzle in enumerate(puzzles):
                domains = domains_of(board, Grid(board, tuple(puzzle.tolist())))
                for solution in islice(engine.solutions(domains, deadline), limit):
                    counts[row] += 1
                    solutions[row] = solution
        return counts, solutions

    def singles(self, puzzles: Grids, deadline: Deadline) -> Grids:
        return self._stack([self._singles.fill(puzzle, deadline) for puzzle in puzzles.tolist()])

    def guesses(self, puzzles: Grids, solutions: Grids, deadline: Deadline) -> Counts:
        pairs = zip(puzzles.tolist(), solutions.tolist(), strict=True)
        return np.array([self._singles.guesses(*pair, deadline) for pair in pairs], np.int64)

    def _counted(self, limit: int, seconds: float, deadline: Deadline) -> Count:
        return count(
            replace(self.world, givens=None),
            limit=limit,
            engine=self.engine,
            timeout=seconds,
            progress=lambda *_: deadline.check(),
        )

    def _first_grid(self, engine: Engine, key: int, deadline: Deadline) -> Cells:
        # The sheet and the witness, a grid that agrees with every choice so far, save questions.
        domains = domains_of(self.world.board)
        sheet = Sheet(self._singles, [BLANK] * len(domains), deadline)
        witness: Cells = (BLANK,) * len(domains)
        for cell in filling_order(self._mates, key):
            symbols = ir.symbols_of(sheet.candidates[cell])
            for symbol in sorted(symbols, key=lambda symbol: draw(key, turn_of(cell, symbol))):
                domains[cell] = 1 << symbol
                found = witness if witness[cell] == symbol else engine.find(domains, deadline)
                if found is not None:
                    witness = found
                    sheet.write(cell, symbol)
                    break
        return witness

    def _carve(
        self,
        engine: Engine,
        key: int,
        grid: list[int],
        target: int,
        orbits: Orbits,
        deadline: Deadline,
    ) -> Cells:
        domains, puzzle = [1 << symbol for symbol in grid], list(grid)
        for orbit in shuffled(orbits, draw(key, BLANKING)):
            if len(orbit) > target:
                continue
            trial = domains.copy()
            for cell in orbit:
                # The puzzle had one solution, so a second must differ at this very cell.
                trial[cell] ^= self._anything
                if engine.find(trial, deadline) is not None:
                    break
                trial[cell] = self._anything
            else:
                domains, target = trial, target - len(orbit)
                for cell in orbit:
                    puzzle[cell] = BLANK
        return tuple(puzzle)

    def _stack(self, grids: list[Cells]) -> Grids:
        return np.array(grids, np.int16).reshape(-1, self.world.board.size)

    @contextmanager
    def _asking(self) -> Iterator[Engine]:
        with self._turn:
            yield self._engine

    @cached_property
    def _engine(self) -> Engine:
        return open_engine(self.world, self.engine)

    @cached_property
    def _singles(self) -> Singles:
        return Singles(self.world)

    @cached_property
    def _mates(self) -> NDArray[np.bool_]:
        return mates_of(self.world)
