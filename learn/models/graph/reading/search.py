"""An exact search under what a reader believes, in place of the network."""

import numpy as np

from gw.compiler.engines.sat.engine import SatEngine, solve_under
from gw.compiler.grid import BLANK, Cells
from gw.compiler.support.jobs import NEVER
from gw.compiler.world import World
from gw.learn.models.graph.reading.scopes import Array, Scopes

_LEAST_PENALTY = 0.01
_SLICES = 10  # Of conflicts, for each question. They are counted, so no clock decides an answer.


def searched(base: World, scopes: Scopes, penalties: Array, puzzle: Array) -> Cells:
    """A completion under the base, or the puzzle itself if none is found.

    The surest bans come first, and each lot is kept if a completion is still left.
    """
    encoder, solver = SatEngine(base).prepared(NEVER)

    def completion(assumptions: list[int]) -> Cells | None:
        solving, last = solve_under(encoder, solver, assumptions), solver.slices + _SLICES
        try:
            while solver.slices < last:
                next(solving)
        except StopIteration as end:
            found: Cells | None = end.value
            return found
        return None

    kept = [encoder.variable(cell, s) for cell, s in enumerate(puzzle.tolist()) if s != BLANK]
    if (grid := completion(kept)) is None:
        return tuple(puzzle.tolist())
    believed = np.flatnonzero(penalties > _LEAST_PENALTY)
    for level in np.unique(penalties[believed])[::-1]:
        lot, [switch] = believed[penalties[believed] == level], encoder.formula.fresh()
        bans = map(scopes.cells_and_symbols, lot.tolist())
        solver.load([[-switch, *(-encoder.variable(*held) for held in ban)] for ban in bans])
        obeys = not np.isin(scopes.tuples(np.array(grid)), lot).any()
        if better := grid if obeys else completion([*kept, switch]):
            grid = better
            kept.append(switch)
    return grid
