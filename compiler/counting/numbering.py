"""A number for each grid of a world, so that grids can be drawn uniformly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.independence import Part, split
from gw.compiler.counting.frontier import Moves, Sweep
from gw.compiler.counting.plan import best_plan
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.sliced import finish
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import NEVER, Deadline, JobError
from gw.compiler.world import World

# From ranks to the symbols of a part's cells, shaped (ranks, cells).
_Reader: TypeAlias = Callable[[NDArray[Any]], NDArray[np.int16]]

_MOST_MOVES = 20_000_000
_MOST_LISTED = 200_000


@dataclass(frozen=True, slots=True)
class Numbering:
    """Ranks from 0 up to `total`, one for each grid, in an order that no engine affects."""

    total: int
    _size: int
    _parts: tuple[tuple[Part, int, _Reader], ...]

    def grid(self, rank: int) -> Cells:
        return tuple(self.grids([rank])[0].tolist())

    def grids(self, ranks: Sequence[int]) -> NDArray[np.int16]:
        left = np.array(ranks, dtype=np.int64 if self.total < 1 << 63 else object)
        grids = np.empty((len(left), self._size), np.int16)
        for part, total, read in self._parts:
            symbols, left = read(left % total), left // total
            for options in reversed(part.choices):
                picks, left = (left % len(options)).astype(np.int64), left // len(options)
                symbols = np.array(options, np.int16)[picks[:, None], symbols]
            grids[:, list(part.cells)] = symbols
        return grids


def numbering(world: World, engine: EngineName = "auto", deadline: Deadline = NEVER) -> Numbering:
    """Raises `JobError` for a world that is too large to count."""
    parts = split(world, domains_of(world.board), deadline)
    numbered = tuple(
        (part, *(_swept(world, part, deadline) or _listed(world, part, engine, deadline)))
        for part in parts or ()
    )
    total = prod(part.copies * total for part, total, _ in numbered) if parts else 0
    return Numbering(total, world.board.size, numbered)


def _swept(world: World, part: Part, deadline: Deadline) -> tuple[int, _Reader] | None:
    """Keep every layer of the frontier count, to walk back through them from a rank."""
    if not part.cells:
        return None
    plan = finish(best_plan(part, world.board.width, len(world.board.symbols)), deadline)
    if plan is None:
        return None
    sweep, stored = Sweep(plan), 0
    layer = sweep.start()
    history: list[tuple[int, Moves, NDArray[Any]]] = []
    for step in plan.steps:
        if stored > _MOST_MOVES or not sweep.fits(layer, step):
            return None
        ways = layer.ways
        layer, (parents, symbols, starts) = finish(sweep.advance(layer, step), deadline)
        # The order within a group is the sort's own affair, which differs between processors.
        groups = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(parents)))
        order = np.argsort((groups * len(ways) + parents) * plan.symbols + symbols, kind="stable")
        moves = Moves(parents[order], symbols[order], starts)
        before = np.append(0, np.cumsum(ways.astype(layer.ways.dtype)[moves.parents]))
        history.append((part.cells.index(step.cell), moves, before))
        stored += len(parents)
    settled = np.array([part.domains[cell].bit_length() - 1 for cell in part.cells], np.int16)

    def read(ranks: NDArray[Any]) -> NDArray[np.int16]:
        grids, states = np.tile(settled, (len(ranks), 1)), np.zeros(len(ranks), np.int64)
        for column, moves, before in reversed(history):
            ranks = ranks.astype(before.dtype) + before[moves.starts[states]]
            taken = np.searchsorted(before, ranks, side="right") - 1
            grids[:, column] = moves.symbols[taken]
            states, ranks = moves.parents[taken], ranks - before[taken]
        return grids

    return int(layer.ways.sum()), read


def _listed(
    world: World, part: Part, engine: EngineName, deadline: Deadline
) -> tuple[int, _Reader]:
    if not part.constraints and not part.cells:
        return 1, lambda ranks: np.empty((len(ranks), 0), np.int16)
    alone, domains = part.alone(world)
    found = islice(open_engine(alone, engine).solutions(domains, deadline), _MOST_LISTED + 1)
    rows = sorted(tuple(solution[cell] for cell in part.cells) for solution in found)
    if len(rows) > _MOST_LISTED:
        raise JobError(f"{world.name} has too many grids to count, so none can be drawn uniformly")
    table = np.array(rows, np.int16).reshape(len(rows), len(part.cells))
    return len(rows), lambda ranks: table[ranks.astype(np.int64)]
