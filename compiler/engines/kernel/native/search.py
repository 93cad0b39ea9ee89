"""Depth-first search over either layout. Level n of the stack starts at `n * width`."""

from typing import Any

from gw.compiler.engines.kernel.layouts import FUEL, LANES, LEVEL, Tables, Work
from gw.compiler.engines.kernel.native import clauses, network
from gw.compiler.engines.kernel.native.compiling import by_layout, called, inlined
from gw.compiler.engines.kernel.native.vectors import load, lowest, read, spread, store

FOUND, EXHAUSTED, OUT_OF_FUEL = range(3)

place = by_layout(clauses.place, network.place)
forbid = by_layout(clauses.forbid, network.forbid)
propagate = by_layout(clauses.propagate, network.propagate)
learn = by_layout(clauses.learn, network.learn)
choose = by_layout(clauses.choose, network.choose)


@called
def search(tables: Tables, work: Work, bottom: int, state: int) -> int:
    """Look for a solution in the states from `state` down to `bottom`, which share none.

    `registers[LEVEL]` is left at the state to go on from. A solution lies just above that.
    """
    outcome = EXHAUSTED
    while state >= bottom:
        if work.registers[FUEL] <= 0:
            outcome = OUT_OF_FUEL
            break
        if not propagate(tables, work, state):
            if state > bottom:
                learn(tables, work, state)
            state -= tables.width
            continue
        cell, symbol = choose(tables, work, state)
        if cell < 0:
            outcome, state = FOUND, state - tables.width
            break
        place(tables, work, state + tables.width, state, cell, symbol)
        forbid(tables, work, state, cell, symbol)
        state += tables.width
    work.registers[LEVEL] = state
    return outcome


@inlined
def reset(tables: Tables, work: Work, state: int) -> None:
    """Begin a puzzle, in which the faults of another would only mislead."""
    for at in range(0, tables.width, LANES):
        store(work.stack, state + at, load(tables.root, at))
    for at in range(0, len(work.faults), LANES):
        store(work.faults, at, spread(0))


@inlined
def meet(tables: Tables, work: Work, target: int, one: int, other: int) -> None:
    for at in range(0, tables.width, LANES):
        store(work.stack, target + at, load(work.stack, one + at) & load(work.stack, other + at))


@inlined
def candidates(tables: Tables, work: Work, state: int, cell: int) -> int:
    return int(read(work.stack, state + cell) & ((1 << tables.symbols) - 1))


@inlined
def write_out(tables: Tables, work: Work, state: int, grids: Any, row: int) -> None:
    """Copy a solved state into a row of `grids`."""
    for cell in range(tables.cells):
        grids[row, cell] = lowest(read(work.stack, state + cell))
