"""The fewest clues that finish a draft, where its solutions are few enough to try them all."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.evaluator import obeyed
from gw.compiler.generating.orbits import Orbit
from gw.compiler.generating.sites import Clue
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import Deadline

MOST_SOLUTIONS = 1_000
_MOST_STEPS = 30_000  # Steps, unlike seconds, give the same answer on every machine.

_Table: TypeAlias = NDArray[np.bool_]  # For each orbit, the rival solutions that it rules out.


class TooLong(Exception):
    """The search has run out of steps, and has proved nothing."""


def fewest(
    grids: Sequence[Cells],
    offers: Mapping[Cells, Sequence[Orbit]],
    symbols: int,
    below: int,
    deadline: Deadline,
) -> tuple[Cells, list[Clue]] | None:
    """One of the `offers`, and the fewest of its clues that rule out all the other `grids`.

    None if that always takes `below` clues or more.
    """
    held, steps = np.array(grids), iter(range(_MOST_STEPS))

    @cache
    def ruled_out(*orbit: Clue) -> _Table:
        return ~obeyed((c for clue in orbit for c in clue.rule.constraints), held, symbols)

    def cover(table: _Table, sizes: NDArray[np.intp], most: int) -> list[int] | None:
        if next(steps, None) is None:
            raise TooLong
        deadline.check()
        if not (rivals := table.shape[1]):
            return []
        if most * table.sum(axis=1).max(initial=0) < rivals:
            return None
        # Some clue must rule out the rival that the fewest can.
        for row in np.flatnonzero(table[:, table.sum(axis=0).argmin()] & (sizes <= most)):
            if (rest := cover(table[:, ~table[row]], sizes, most - sizes[row])) is not None:
                return [int(row), *rest]
        return None

    places = {grid: place for place, grid in enumerate(grids)}
    for most in range(1, below):
        for solution, orbits in offers.items():
            table = np.array([ruled_out(*orbit) for orbit in orbits], bool).reshape(-1, len(grids))
            sizes = np.array([len(orbit) for orbit in orbits], np.intp)
            if rows := cover(np.delete(table, places[solution], axis=1), sizes, most):
                return solution, [clue for row in rows for clue in orbits[row]]
    return None
