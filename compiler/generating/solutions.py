"""Draws the solutions of generated puzzles, whole or a patch at a time."""

from collections.abc import Collection, Sequence
from typing import TypeAlias, cast

import numpy as np

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging.bulk import choose_worker
from gw.compiler.digging.orders import shuffled
from gw.compiler.digging.stepwise import Stepwise
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import Engine, EngineName
from gw.compiler.grid import Cells, Grid
from gw.compiler.grounding.chance import mixed
from gw.compiler.ir import Cell, Distinct, symbols_of
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World

Odds: TypeAlias = Sequence[int] | None  # For each symbol. None favours no symbol.


class Solutions:
    """Cells are filled in a random order, each with a symbol that still leaves a solution.

    The symbol is drawn by its `odds`. Which grid an engine finds first plays no part. The grids are
    those of the first of the `worlds` that has any.
    """

    def __init__(
        self,
        worlds: Sequence[World],
        givens: Grid | None,
        engine: EngineName,
        expected: int,
    ) -> None:
        world, *self._others = worlds
        self._world, self._name, self._expected = world, engine, expected
        self._domains = domains_of(world.board, givens)
        # Digging's own sampler fills a region at a time, which keeps a Sudoku's search easy.
        has_regions = any(isinstance(constraint, Distinct) for constraint in world.constraints)
        self._is_plain = has_regions and givens is None
        self._engine = self._opened()
        self._worker: Stepwise | None = None
        self._witness: Cells | None = None

    def draw(self, odds: Odds, key: int, deadline: Deadline) -> Cells | None:
        """None if the world has no grid."""
        witness = self._witness = self._witness or self._engine.find(self._domains, deadline)
        if witness is None and self._others:
            self._world = self._others.pop(0)
            self._engine = self._opened()
            return self.draw(odds, key, deadline)
        if witness is None:
            return None
        if self._is_plain and odds is None:
            if self._worker is None:
                self._worker = choose_worker(self._world, self._name, self._expected, deadline)
            grids = self._worker.sample(np.array([key], np.uint64), deadline)
            return cast(Cells, tuple(grids[0].tolist()))
        return self.redraw(witness, range(len(witness)), odds, key, deadline)

    def redraw(
        self, grid: Cells, patch: Collection[Cell], odds: Odds, key: int, deadline: Deadline
    ) -> Cells:
        """A solution that is `grid` outside the patch."""
        domains = [1 << held for held in grid]
        for cell in patch:
            domains[cell] = self._domains[cell]
        is_free = not self._world.constraints
        for cell in shuffled(sorted(patch), key):
            symbols, bits = symbols_of(domains[cell]), mixed(key, cell)
            while True:
                symbol = _drawn(symbols, odds, bits := mixed(bits, 0))
                domains[cell] = 1 << symbol
                if is_free or grid[cell] == symbol:
                    break
                if (found := self._engine.find(domains, deadline)) is not None:
                    grid = found
                    break
                symbols.remove(symbol)
        return tuple([mask.bit_length() - 1 for mask in domains])

    def _opened(self) -> Engine:
        return open_engine(self._world, "sat" if self._name == "auto" else self._name)


def _drawn(symbols: list[int], odds: Odds, bits: int) -> int:
    if odds is None or not (total := sum([odds[symbol] for symbol in symbols])):
        return symbols[bits % len(symbols)]
    left = bits % total
    return next(symbol for symbol in symbols if (left := left - odds[symbol]) < 0)
