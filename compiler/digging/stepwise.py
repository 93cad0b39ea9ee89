"""Sampling and digging as questions to any engine, one at a time. This is their definition.

Nothing here depends on which solution an engine finds first, so all engines give the same result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, islice
from math import perm
from operator import and_
from threading import Lock
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.analysis.implied import only_differ
from gw.compiler.counting import Count, count
from gw.compiler.digging.ejection import ejector
from gw.compiler.digging.listing import Grids, list_if_few
from gw.compiler.digging.orders import filling_orders, mates_of, permutations
from gw.compiler.digging.packed_candidates import Marks
from gw.compiler.digging.singles import Singles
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
        self._ejector = ejector(world)

    def count(self, limit: int, deadline: Deadline) -> int:
        """The number of the world's grids, or `limit` if that is less."""
        counted = self._counted(limit, deadline.remaining, deadline)
        if counted.count < limit and not counted.exact:
            raise OutOfTime
        return counted.count

    def listing(self, limit: int, deadline: Deadline) -> Grids | None:
        """All the world's grids in any order, or None if there are `limit` or more."""
        if self._has_many_relabellings(limit, deadline):
            return None
        return self._listed(limit, deadline)

    def _has_many_relabellings(self, limit: int, deadline: Deadline) -> bool:
        """Where the rules tell no symbol from another, one grid stands for very many."""
        symbols = len(self.world.board.symbols)
        if perm(symbols) < limit or not all(map(only_differ, self.world.constraints)):
            return False
        with self._turn:
            grid = self._ejector and self._ejector(0, deadline)
            grid = grid or self._engine.find(domains_of(self.world.board), deadline)
        return grid is not None and perm(symbols, len(set(grid))) >= limit

    def _listed(self, limit: int, deadline: Deadline) -> Grids | None:
        if self._counted(limit, min(_QUICK_COUNT, deadline.remaining), deadline).count == limit:
            return None
        with self._asking() as engine:
            solutions = engine.solutions(domains_of(self.world.board), deadline)
            return list_if_few(self.world, solutions, limit, deadline)

    def sample(self, keys: Keys, deadline: Deadline) -> Grids:
        """Fill the cells in a random order, each with a random symbol that leaves a solution.

        A world that has an `ejector` is too large for that, and does so only if the ejector fails.
        """
        jobs = zip(keys.tolist(), filling_orders(self._mates, keys).tolist(), strict=True)
        with self._turn:
            return self._stack([self._first_grid(*job, deadline) for job in jobs])

    def carve(
        self, keys: Keys, grids: Grids, targets: Counts, orbits: Orbits, deadline: Deadline
    ) -> Grids:
        """Visit the orbits in random order, and blank each unless a second solution appears.

        An orbit that would pass the target is skipped. The result may fall short of it.
        """
        orders = permutations(keys, BLANKING, len(orbits)).tolist()
        shuffled = (tuple([orbits[place] for place in order]) for order in orders)
        jobs = zip(grids.tolist(), targets.tolist(), shuffled, strict=True)
        with self._turn:
            return self._stack([self._carve(*job, deadline) for job in jobs])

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

    def _first_grid(self, key: int, order: list[ir.Cell], deadline: Deadline) -> Cells:
        def turn(cell: ir.Cell, symbol: int) -> int:
            return int(draw(key, turn_of(cell, symbol)))

        deadline.check()
        if self._ejector and (grid := self._ejector(key, deadline)):
            return grid
        marks, symbols = self._marks, len(self.world.board.symbols)
        if grid := marks.first_grid(order, turn):
            return grid
        # The marks and the witness, a grid that agrees with every choice so far, save questions.
        domains, state = domains_of(self.world.board), marks.root
        witness: Cells = (BLANK,) * len(domains)
        for cell in order:
            deadline.check()
            for symbol in sorted(
                ir.symbols_of(marks.candidates(state, cell)), key=partial(turn, cell)
            ):
                if (placed := marks.propagate(state & marks.keep(cell * symbols + symbol))) is None:
                    continue
                domains[cell] = 1 << symbol
                found = witness if witness[cell] == symbol else self._engine.find(domains, deadline)
                if found is not None:
                    witness, state = found, placed
                    break
        return witness

    def _carve(self, grid: list[int], target: int, orbits: Orbits, deadline: Deadline) -> Cells:
        """The givens at any step are those kept so far, and all that come later in `orbits`."""
        marks, symbols, puzzle = self._marks, len(self.world.board.symbols), list(grid)
        literals = [cell * symbols + symbol for cell, symbol in enumerate(grid)]
        backwards = [marks.keep(literals[cell]) for orbit in orbits for cell in orbit][::-1]
        later, kept = list(accumulate(backwards, and_, initial=marks.root))[:-1], marks.root
        for orbit in orbits:
            if not target:
                break
            stays = len(orbit) > target
            for cell in orbit:
                state = kept & later.pop()
                # The puzzle had one solution, so a second must differ at this very cell.
                if not stays and marks.candidates(state, cell) != 1 << grid[cell]:
                    deadline.check()
                    found = marks.has_solution(state & marks.without(literals[cell]))
                    stays = self._can_differ(puzzle, cell, deadline) if found is None else found
                puzzle[cell] = BLANK
            if stays:
                for cell in orbit:
                    puzzle[cell], kept = grid[cell], kept & marks.keep(literals[cell])
            else:
                target -= len(orbit)
        return tuple(puzzle)

    def _can_differ(self, puzzle: list[int], cell: ir.Cell, deadline: Deadline) -> bool:
        domains = [self._anything if symbol == BLANK else 1 << symbol for symbol in puzzle]
        domains[cell] ^= self._anything
        return self._engine.find(domains, deadline) is not None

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
    def _marks(self) -> Marks:
        return Marks(self.world)

    @cached_property
    def _singles(self) -> Singles:
        return Singles(self.world)

    @cached_property
    def _mates(self) -> NDArray[np.bool_]:
        return mates_of(self.world)
