"""Draws the solutions of generated puzzles, whole or a patch at a time."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np

from gw.compiler.digging.bulk import choose_worker
from gw.compiler.digging.orders import shuffled
from gw.compiler.digging.stepwise import Stepwise
from gw.compiler.engines.interface import EngineName
from gw.compiler.generating.provers import Prover, open_prover
from gw.compiler.grid import BLANK, Cells
from gw.compiler.grounding.chance import mixed
from gw.compiler.ir import Cell, Distinct
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World

Odds: TypeAlias = Sequence[int] | None  # For each symbol. None favours no symbol.


class Solutions:
    """Cells are filled in a random order, each with a symbol that still leaves a solution.

    The symbol is drawn by its odds. Which grid an engine finds first plays no part. The grids are
    those of the first of the `worlds` that has any with these `givens`. `prover` is the first's.
    """

    def __init__(
        self,
        worlds: Sequence[World],
        prover: Prover,
        givens: Cells,
        engine: EngineName,
        expected: int,
    ) -> None:
        self._world, *self._others = worlds
        self._engine, self._expected = engine, expected
        self._givens = {cell: held for cell, held in enumerate(givens) if held != BLANK}
        self._prover = prover
        self._worker: Stepwise | None = None
        self._witness: Cells | None = None

    def draw(self, odds: Odds, key: int, deadline: Deadline) -> Cells | None:
        """None if there is no grid."""
        givens = list(self._givens.items())
        self._witness = self._witness or self._prover.completion(givens, deadline)
        if self._witness is None and self._others:
            self._world = self._others.pop(0)
            self._prover = open_prover(self._world, self._engine)
            return self.draw(odds, key, deadline)
        if self._witness is None:
            return None
        if odds or givens or not any(isinstance(c, Distinct) for c in self._world.constraints):
            return self.redraw(self._witness, range(len(self._witness)), odds, key, deadline)
        # Digging's own sampler fills a region at a time, which keeps a Sudoku's search easy.
        if self._worker is None:
            self._worker = choose_worker(self._world, self._engine, self._expected, deadline)
        return tuple(self._worker.sample(np.array([key], np.uint64), deadline)[0].tolist())

    def redraw(
        self, grid: Cells, patch: Collection[Cell], odds: Odds, key: int, deadline: Deadline
    ) -> Cells:
        """A solution that is `grid` outside the patch."""
        board = self._world.board
        free = set(patch).difference(self._givens, board.holes)
        filled = [(cell, held) for cell, held in enumerate(grid) if cell not in free]
        for cell in shuffled(sorted(free), key):
            symbols, bits = list(range(len(board.symbols))), mixed(key, cell)
            while (symbol := _drawn(symbols, odds, bits := mixed(bits, 0))) != grid[cell]:
                if found := self._prover.completion([*filled, (cell, symbol)], deadline):
                    grid = found
                    break
                symbols.remove(symbol)
            filled.append((cell, symbol))
        return grid


def _drawn(symbols: list[int], odds: Odds, bits: int) -> int:
    if odds is None or not (total := sum([odds[symbol] for symbol in symbols])):
        return symbols[bits % len(symbols)]
    left = bits % total
    return next(symbol for symbol in symbols if (left := left - odds[symbol]) < 0)
