"""Fills the large arrays of `Clauses`, which takes NumPy longer than most puzzles take to solve.

A slot, `lane * LANE_BITS + bit`, is one place where a literal stands. Literals that hold together
share a leader, and `heads[leader]` starts a chain, through `links`, of all their slots.
"""

from typing import Any

from gw.compiler.engines.kernel.layouts import LANE_BITS, LANES, OPEN, Clauses
from gw.compiler.engines.kernel.native.compiling import inlined
from gw.compiler.engines.kernel.native.vectors import load, lowest, read, store


@inlined
def _has(lanes: Any, row: int, slot: int) -> bool:
    return bool(read(lanes, row + slot // LANE_BITS) >> slot % LANE_BITS & 1)


@inlined
def _strike(lanes: Any, row: int, slot: int, links: Any) -> None:
    """Clear a chain's bits. They only ever go together, so the first tells whether they have."""
    if _has(lanes, row, slot):
        while slot >= 0:
            lanes[row + slot // LANE_BITS] &= ~(1 << slot % LANE_BITS)
            slot = links[slot]


def fill(
    tables: Clauses, lanes: int, domains: Any, kinds: Any, allowed: Any, leaders: Any, spare: Any
) -> None:
    """Write `keep` and `root`, given `literals`.

    If a cell holds s, another holds a symbol of `allowed[kinds[cell, other] * symbols + s]`.
    """
    symbols, width, keep, root = tables.symbols, tables.width, tables.keep, tables.root
    count, everything = tables.cells * symbols, (1 << symbols) - 1
    heads, links = spare[:count], spare[count:]
    for literal in range(count):
        heads[literal] = -1
    for lane in range(width):
        root[lane] = everything | OPEN if lane < lanes else 0xFFFF
        keep[count * width + lane] = 0xFFFF
        for slot in range(lane * LANE_BITS, lane * LANE_BITS + (symbols if lane < lanes else 0)):
            leader = leaders[tables.literals[slot]]
            links[slot], heads[leader] = heads[leader], slot
    for row in range(0, count * width, width):
        for at in range(0, width, LANES):
            store(keep, row + at, load(root, at))

    for literal in range(count):
        cell, symbol, row = literal // symbols, literal % symbols, leaders[literal] * width
        for other in range(tables.cells):
            banned = everything & ~read(allowed, kinds[cell, other] * symbols + symbol)
            while banned:
                _strike(keep, row, heads[leaders[other * symbols + lowest(banned)]], links)
                banned &= banned - 1
        slot = heads[literal]
        while slot >= 0:
            keep[row + slot // LANE_BITS] &= OPEN - 1
            slot = links[slot]

    for literal in range(count):
        row, head = leaders[literal] * width, heads[leaders[literal]]
        for at in range(0, width, LANES):
            store(keep, literal * width + at, load(keep, row + at))
        if not (domains[literal // symbols] >> literal % symbols & 1 and _has(keep, row, head)):
            _strike(root, 0, head, links)
    for lane in range(lanes, width):
        root[lane] = 1  # Padding is a closed lane.
