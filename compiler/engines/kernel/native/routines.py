"""The kernel's entry points. Each layout has its own machine code for them.

Each spends `registers[FUEL]` and returns when it is gone, so no call is long. Those that work
through rows start at `start`, and return the first row that they did not finish.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from gw.compiler.engines.kernel.layouts import (
    FUEL,
    LANE_BITS,
    LANES,
    LEVEL,
    Clauses,
    Layout,
    Network,
    Tables,
    Work,
    new_work,
)
from gw.compiler.engines.kernel.native.clause_arrays import fill
from gw.compiler.engines.kernel.native.compiling import Function, entry_point, inlined, jit
from gw.compiler.engines.kernel.native.search import (
    EXHAUSTED,
    FOUND,
    OUT_OF_FUEL,
    candidates,
    forbid,
    meet,
    place,
    propagate,
    reset,
    search,
    write_out,
)
from gw.compiler.engines.kernel.native.vectors import (
    bit_count,
    if_zero,
    load,
    lowest,
    smaller,
    smallest,
    spread,
    store,
    write,
)
from gw.compiler.grid import BLANK
from gw.compiler.support import draws

_wide: Any = np.int64  # One type of argument means one compiled copy of the callee.
draw, scaled, turn_of = map(inlined, (draws.draw, draws.scaled, draws.turn_of))

# After this many dead ends, sampling proves that a state has a solution before going on from it.
_BLIND_DEAD_ENDS = 12

# A cell's rank is its place in the shuffle, under 1,024, plus this much for each mate still to go.
_A_MATE, _GONE = 1_024, 0xFFFF

_INT, _GRIDS, _KEYS = jit.int64, jit.int16[:, ::1], jit.uint64[::1]
_COUNTS, _NUMBERS, _BITS = jit.int64[::1], jit.int32[::1], jit.uint16[::1]


_ENTRY_POINTS: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []


def compiled_for(layout: Layout, folder: Path | None) -> dict[str, Any]:
    """The entry points by name, compiled now or read from the folder."""
    bits, numbers = np.zeros(1, np.uint16), np.zeros(1, np.int32)
    watchers, priors = np.zeros((1, 1), np.int64), np.zeros(1, np.float32)
    example: Tables = Clauses(1, 1, 1, bits, bits, bits)  # Only its types matter.
    if layout is Network:
        example = Network(
            1, 1, 1, 1, 1, bits, bits, bits, bits, bits, watchers, numbers, priors, False
        )
    tables, work = jit.typeof(example), jit.typeof(new_work(example))
    wanted = [(function, (tables, work, *rest)) for function, rest in _ENTRY_POINTS]
    if layout is Clauses:
        wanted += [
            (fill, (tables, _INT, _BITS, jit.int32[:, ::1], _BITS, _NUMBERS, _NUMBERS)),
            (order_cells, (_KEYS, _BITS, _BITS, jit.int32[:, ::1], _GRIDS)),
        ]
    return {function.__name__: entry_point(function, types, folder) for function, types in wanted}


def _taking(*parameters: Any) -> Callable[[Function], Function]:
    """An entry point for both layouts, with these parameters after the tables and the work."""

    def register(function: Function) -> Function:
        _ENTRY_POINTS.append((function, parameters))
        return function

    return register


@inlined
def _pose(tables: Tables, work: Work, puzzles: Any, row: int) -> None:
    reset(tables, work, 0)
    for cell in range(tables.cells):
        if puzzles[row, cell] != BLANK:
            place(tables, work, 0, 0, cell, _wide(puzzles[row, cell]))


@_taking(_BITS)
def begin(tables: Tables, work: Work, domains: Any) -> None:
    """Set up the search that `resume` carries out."""
    reset(tables, work, 0)
    for cell in range(tables.cells):
        for symbol in range(tables.symbols):
            if not domains[cell] >> symbol & 1:
                forbid(tables, work, 0, cell, symbol)
    work.registers[LEVEL] = 0


@_taking(_INT, _GRIDS)
def resume(tables: Tables, work: Work, limit: int, grids: Any) -> int:
    """Count up to `limit` more solutions, and keep those that fit in `grids`.

    The search is over once `registers[LEVEL]` is negative.
    """
    found = 0
    while found < limit and search(tables, work, 0, work.registers[LEVEL]) == FOUND:
        if found < len(grids):
            write_out(tables, work, work.registers[LEVEL] + tables.width, grids, found)
        found += 1
    return found


@_taking(_INT, _GRIDS, _INT, _COUNTS, _GRIDS)
def solve(
    tables: Tables, work: Work, start: int, puzzles: Any, limit: int, counts: Any, grids: Any
) -> int:
    for row in range(start, len(puzzles)):
        _pose(tables, work, puzzles, row)
        counts[row] = work.registers[LEVEL] = 0
        while counts[row] < limit:
            outcome = search(tables, work, 0, work.registers[LEVEL])
            if outcome == OUT_OF_FUEL:
                return row
            if outcome == EXHAUSTED:
                break
            if counts[row] == 0:
                write_out(tables, work, work.registers[LEVEL] + tables.width, grids, row)
            counts[row] += 1
    return len(puzzles)


@inlined
def _earliest(key: Any, cell: int, symbols: int) -> int:
    """The symbol that this cell tries first."""
    best = lowest(symbols)
    best_turn: Any = np.uint64(draws.WORD)
    while symbols:
        turn = draw(key, np.uint64(turn_of(cell, lowest(symbols))))
        best, best_turn = (lowest(symbols), turn) if turn < best_turn else (best, best_turn)
        symbols &= symbols - 1
    return int(best)


@inlined
def _is_set(tables: Tables, work: Work, state: int, cell: int) -> bool:
    return bool(bit_count(candidates(tables, work, state, cell)) == 1)


@inlined
def _shuffle(key: Any, order: Any, length: int) -> None:
    for turn in range(length):
        other = scaled(draw(key, np.uint64(turn)), np.uint64(turn + 1))
        order[turn] = order[other]
        order[other] = turn


def order_cells(keys: Any, mates: Any, ranks: Any, cells: Any, orders: Any) -> None:
    """`orders.filling_orders`. The least rank goes next.

    Each step waits for the one before, so several keys take turns: one for each row of the scratch
    arrays `ranks` and `cells`. A row of `cells` ends in its least rank.
    """
    size, width = orders.shape[1], len(ranks) // len(cells)
    for block in range(0, len(keys), len(cells)):
        count = min(len(cells), len(keys) - block)
        for own in range(count):
            _shuffle(draw(keys[block + own], np.uint64(draws.FILLING)), cells[own], size)
            for at in range(0, width, LANES):
                store(ranks, own * width + at, spread(_GONE))
            for turn in range(size):
                write(ranks, own * width + cells[own, turn], draws.MOST_MATES * _A_MATE + turn)
            cells[own, size] = draws.MOST_MATES * _A_MATE
        for turn in range(size):
            for own in range(count):
                least, best = cells[own, size], spread(_GONE)
                cell = orders[block + own, turn] = cells[own, least & _A_MATE - 1]
                for at in range(0, width, LANES):
                    lanes = load(ranks, own * width + at)
                    lanes = if_zero(lanes ^ spread(least), spread(_GONE), lanes)
                    sooner = if_zero(lanes & spread(-_A_MATE), lanes, lanes + spread(-_A_MATE))
                    sooner = if_zero(~lanes, lanes, sooner)
                    lanes = if_zero(load(mates, cell * width + at), lanes, sooner)
                    store(ranks, own * width + at, lanes)
                    best = smaller(best, lanes)
                cells[own, size] = smallest(best)


@_taking(_INT, _KEYS, _GRIDS, _GRIDS)
def sample(tables: Tables, work: Work, start: int, keys: Any, orders: Any, grids: Any) -> int:
    """`Stepwise.sample`, in a world that has a grid."""
    width = tables.width
    for row in range(start, len(keys)):
        reset(tables, work, 0)
        state = turn = dead_ends = 0
        doubtful = False
        while turn < tables.cells:
            if work.registers[FUEL] <= 0:
                return row
            alive = propagate(tables, work, state)
            if alive and doubtful:
                meet(tables, work, state + width, state, state)
                outcome = search(tables, work, state + width, state + width)
                if outcome == OUT_OF_FUEL:
                    return row
                alive = outcome == FOUND
            if not alive:
                if state == 0:
                    return row
                state, dead_ends = state - width, dead_ends + 1
                choice, doubtful = work.choices[state // width], dead_ends > _BLIND_DEAD_ENDS
                turn = choice // LANE_BITS
                forbid(tables, work, state, _wide(orders[row, turn]), choice % LANE_BITS)
                continue
            while turn < tables.cells and _is_set(tables, work, state, _wide(orders[row, turn])):
                turn += 1
            if turn < tables.cells:
                cell = _wide(orders[row, turn])
                symbol = _earliest(keys[row], cell, candidates(tables, work, state, cell))
                work.choices[state // width] = turn * LANE_BITS + symbol
                place(tables, work, state + width, state, cell, symbol)
                state, doubtful = state + width, False
        write_out(tables, work, state, grids, row)
    return len(keys)


@_taking(_INT, _KEYS, _GRIDS, _COUNTS, _NUMBERS, _NUMBERS, _GRIDS)
def carve(
    tables: Tables,
    work: Work,
    start: int,
    keys: Any,
    grids: Any,
    targets: Any,
    members: Any,
    bounds: Any,
    puzzles: Any,
) -> int:
    """`Stepwise.carve`. Orbit n is `members[bounds[n] : bounds[n + 1]]`.

    No state is rebuilt: the givens at any step are those kept so far, ANDed with all that come
    later in the order. Level n holds the cells from the nth on.
    """
    width, orbits = tables.width, len(bounds) - 1
    kept, trial = (tables.cells + 1) * width, (tables.cells + 2) * width
    order = work.choices
    for row in range(start, len(keys)):
        _shuffle(draw(keys[row], np.uint64(draws.BLANKING)), order, orbits)

        later = tables.cells * width
        reset(tables, work, later)
        reset(tables, work, kept)
        for turn in range(orbits - 1, -1, -1):
            for at in range(bounds[order[turn] + 1] - 1, bounds[order[turn]] - 1, -1):
                cell = _wide(members[at])
                puzzles[row, cell] = grids[row, cell]
                work.hints[cell] = 1 << grids[row, cell]  # A second solution tends to be near.
                place(tables, work, later - width, later, cell, _wide(grids[row, cell]))
                later -= width
        work.registers[FUEL] -= tables.cells * width // 16

        wanted = targets[row]
        for turn in range(orbits):
            if wanted == 0:
                break
            first, end = bounds[order[turn]], bounds[order[turn] + 1]
            outcome = EXHAUSTED if end - first <= wanted else FOUND
            for at in range(first, end):
                cell, later = _wide(members[at]), later + width
                left = candidates(tables, work, kept, cell) & candidates(tables, work, later, cell)
                if outcome == EXHAUSTED and left & (left - 1):
                    meet(tables, work, trial, kept, later)
                    forbid(tables, work, trial, cell, _wide(grids[row, cell]))
                    outcome = search(tables, work, trial, trial)
            if outcome == OUT_OF_FUEL:
                return row
            for at in range(first, end):
                cell = _wide(members[at])
                if outcome == FOUND:
                    place(tables, work, kept, kept, cell, _wide(grids[row, cell]))
                else:
                    puzzles[row, cell], wanted = BLANK, wanted - 1
        if work.registers[FUEL] <= 0:
            return row + 1
    return len(keys)


@_taking(_INT, _GRIDS, _GRIDS, _COUNTS)
def singles(
    tables: Tables, work: Work, start: int, puzzles: Any, solutions: Any, guesses: Any
) -> int:
    """`Singles.guesses`, or with no solutions, `Singles.fill` in place."""
    for row in range(start, len(puzzles)):
        if work.registers[FUEL] <= 0:
            return row
        _pose(tables, work, puzzles, row)
        guesses[row] = 0
        while propagate(tables, work, 0):
            best, fewest = -1, tables.symbols + 1
            for cell in range(tables.cells):
                mask = candidates(tables, work, 0, cell)
                if not len(solutions) and bit_count(mask) == 1:
                    puzzles[row, cell] = lowest(mask)
                if 1 < bit_count(mask) < fewest:
                    best, fewest = cell, bit_count(mask)
            if best < 0 or not len(solutions):
                break
            place(tables, work, 0, 0, best, _wide(solutions[row, best]))
            guesses[row] += 1
    return len(puzzles)
