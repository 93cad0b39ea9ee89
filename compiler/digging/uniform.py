"""Drawing every grid of a world equally often, by counting how each start can be finished."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from math import log2
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.independence import Component, split
from gw.compiler.counting.frontier import FrontierSweep, Moves, Words
from gw.compiler.counting.plan import best_plan
from gw.compiler.digging.listing import Grids
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.sliced import finish
from gw.compiler.support.draws import Keys, draw, turn_of
from gw.compiler.support.jobs import Deadline, JobError
from gw.compiler.world import World

# From keys to a row of symbols for each.
Drawer: TypeAlias = Callable[[Keys], Grids]

# Counting is cheap if it tries this many symbols in all, each weighed by the rules that it meets.
CHEAP_WORK = 2_000_000
_CHEAP_CUT_BITS = 32
_MOST_MOVES = 20_000_000
_MOST_LISTED = 200_000
_CHANCE_BITS = 40


class _Step(NamedTuple):
    """The ways on from each state. A move is taken by the chances just below its bound."""

    cell: ir.Cell
    bounds: Words  # The state in the high bits, and its moves' running share in the low ones.
    symbols: NDArray[np.int16]
    targets: NDArray[np.int32]


def from_table(table: Grids, counter: int, keys: Keys) -> Grids:
    """For each key, a row of the table."""
    rows: Grids = table[_chances(keys, counter) * len(table) >> _CHANCE_BITS]
    return rows


def cheap_drawer(world: World, deadline: Deadline) -> Drawer | None:
    """None unless counting is cheap, which depends on the rules alone. The world has a grid."""
    if _cut_bits(world) > _CHEAP_CUT_BITS:
        return None
    drawers, work_left = [], float(CHEAP_WORK)
    for part in _parts(world, deadline):
        if (swept := _swept(world, part, work_left, deadline)) is None:
            return None
        drawers.append((part, swept[0]))
        work_left -= swept[1]
    return partial(_joined, world.board.size, drawers)


def drawer(world: World, engine: EngineName, deadline: Deadline) -> Drawer:
    """Raises `JobError` for a world that is too large to count. The world has a grid."""
    drawers = []
    for part in _parts(world, deadline):
        swept = _swept(world, part, float("inf"), deadline)
        drawers.append((part, swept[0] if swept else _listed(world, part, engine, deadline)))
    return partial(_joined, world.board.size, drawers)


def _parts(world: World, deadline: Deadline) -> list[Component]:
    return [part for part in split(world, domains_of(world.board), deadline) or () if part.cells]


def _cut_bits(world: World) -> float:
    """What `distinct` makes a count remember halfway, which rules out most Sudokus at a glance."""
    board = world.board
    groups = [set(c.cells) for c in world.constraints if isinstance(c, ir.Distinct)]
    by_rows = range(board.size)
    halves = (
        set(order[: board.size // 2])
        for order in (by_rows, sorted(by_rows, key=lambda cell: cell % board.width))
    )
    cuts = (set().union(*(group & half for group in groups if group - half)) for half in halves)
    return min(map(len, cuts)) * log2(len(board.symbols))


def _chances(keys: Keys, counter: int) -> Words:
    chances: Words = (draw(keys, np.full_like(keys, counter)) >> 64 - _CHANCE_BITS).astype(np.int64)
    return chances


def _joined(size: int, drawers: list[tuple[Component, Drawer]], keys: Keys) -> Grids:
    grids = np.empty((len(keys), size), np.int16)
    for part, fill in drawers:
        symbols = fill(keys)
        for number, options in reversed(list(enumerate(part.choices, 1))):
            counter = turn_of(part.cells[0], number)
            relabellings = from_table(np.array(options, np.int16), counter, keys)
            symbols = np.take_along_axis(relabellings, symbols, axis=1)
        grids[:, list(part.cells)] = symbols
    return grids


def _swept(
    world: World, part: Component, most_work: float, deadline: Deadline
) -> tuple[Drawer, int] | None:
    """Keep every move of the frontier count, and say how much work that was."""
    plan = finish(best_plan(part, world.board.width, len(world.board.symbols)), deadline)
    if plan is None:
        return None
    sweep, work, stored = FrontierSweep(plan), 0, 0
    layer = sweep.start()
    history: list[tuple[ir.Cell, int, Moves]] = []
    for step in plan.steps:
        states = len(layer.ways)
        tried = states * plan.domains[step.cell].bit_count()
        work += tried * (1 + len(step.checks) + len(step.additions))
        if work > most_work or stored > _MOST_MOVES or not sweep.fits(layer, step):
            return None
        layer, moves = finish(sweep.advance(layer, step), deadline)
        history.append((step.cell, states, moves))
        stored += len(moves.parents)
    steps: list[_Step] = []
    endings: NDArray[Any] = np.ones(len(layer.ways), np.int64)
    while history:
        deadline.check()
        weighed, endings = _weighed(*history.pop(), endings)
        steps.append(weighed)
    return partial(_walk, part, steps[::-1]), work


def _weighed(
    cell: ir.Cell, states: int, moves: Moves, endings: NDArray[Any]
) -> tuple[_Step, NDArray[Any]]:
    """From the ways to finish each later state: the step, and the same for each earlier one.

    Moves go in the order of their symbols, so a key's grid does not depend on how states are kept.
    """
    sizes = np.diff(moves.starts, append=len(moves.parents))
    targets = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    order = np.lexsort((moves.symbols, moves.parents))
    order = order[endings[targets[order]] > 0]
    parents, targets = moves.parents[order], targets[order]
    if int(endings.max()) * len(order) >= 1 << 63:
        endings = endings.astype(object)
    running = np.append(0, np.cumsum(endings[targets]))
    edges = running[np.searchsorted(parents, np.arange(states + 1))]
    totals = np.diff(edges)
    shares = ((running[1:] - edges[parents]) / totals[parents]).astype(np.float64)
    bounds = (parents << _CHANCE_BITS) + (shares * (1 << _CHANCE_BITS)).astype(np.int64)
    return _Step(cell, bounds, moves.symbols[order].astype(np.int16), targets), totals


def _walk(part: Component, steps: list[_Step], keys: Keys) -> Grids:
    settled = np.array([part.domains[cell].bit_length() - 1 for cell in part.cells], np.int16)
    columns = {cell: column for column, cell in enumerate(part.cells)}
    grids, states = np.tile(settled, (len(keys), 1)), np.zeros(len(keys), np.int64)
    for cell, bounds, symbols, targets in steps:
        chances = (states << _CHANCE_BITS) + _chances(keys, turn_of(cell, 0))
        taken = np.searchsorted(bounds, chances, side="right")
        grids[:, columns[cell]], states = symbols[taken], targets[taken].astype(np.int64)
    return grids


def _listed(world: World, part: Component, engine: EngineName, deadline: Deadline) -> Drawer:
    alone, domains = part.alone(world)
    found = islice(open_engine(alone, engine).solutions(domains, deadline), _MOST_LISTED + 1)
    rows = sorted(tuple(solution[cell] for cell in part.cells) for solution in found)
    if len(rows) > _MOST_LISTED:
        raise JobError(f"{world.name} has too many grids to count, so none can be drawn uniformly")
    return partial(from_table, np.array(rows, np.int16), turn_of(part.cells[0], 0))
