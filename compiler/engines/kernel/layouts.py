"""The arrays that Python hands to the compiled code.

A state is a row of 16-bit lanes, which starts with the candidates of each cell. Ruling something
out only ever clears bits, so the AND of two states holds what is known in either. A literal,
`cell * symbols + symbol`, says that the cell holds the symbol.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bits: TypeAlias = NDArray[np.uint16]
Numbers: TypeAlias = NDArray[np.int32]

LANES = 32  # In one vector. Rows are padded to whole vectors.
LANE_BITS = 16
OPEN = 0x8000
CLAUSE_LIMIT = 2048

# The places in `Work.registers`.
LEVEL, FUEL, DEAD_ENDS = range(3)

# The kinds of propagator. A `GROUP` is a full one.
GROUP, SETS, SUM, TABLE, AUTOMATON = range(5)


class Clauses(NamedTuple):
    """A world of `Domain`, `Pair` and `Distinct`, as clauses of which exactly one literal holds.

    Each cell has a lane, and so has each symbol of each group that holds them all. A lane has a bit
    for each literal still possible, and `OPEN` until one is placed. To place a literal is to AND
    the state with its row of `keep`, which has every rule of the world folded into it.
    """

    cells: int
    symbols: int
    width: int
    root: Bits
    keep: Bits  # (literals + 1, width), flat. The last row keeps everything.
    literals: Bits  # (width, LANE_BITS), flat: what each bit stands for.


class Network(NamedTuple):
    """A world as propagators over the candidates of its cells.

    A state has `span` lanes of candidates, then the same as propagation last saw them, which shows
    what changed. With automata, it ends in a bit for each propagator that can still fail.
    """

    cells: int
    symbols: int
    width: int
    span: int
    most_states: int  # In one automaton.
    root: Bits
    rivals: Bits  # (cells, span), flat: all ones where two cells must differ.
    images: Bits  # (maps, 2, 256), flat: the image of a set of symbols, by its low and high byte.
    groups: Bits  # (full groups, symbols), flat: their cells.
    vectors: Bits  # The weights of sums, the rows of tables and the moves of automata.
    watchers: NDArray[np.int64]  # (cells, words): a bit for each propagator that reads the cell.
    # `code[cell]` and `code[cell + 1]` bound the cell's arcs, each (other cell, map), and
    # `code[cells + 1 + p]` is where propagator p starts: its kind, its number of cells, those
    # cells, and what its kind needs.
    code: Numbers
    priors: NDArray[np.float32]  # How constrained each cell looks before any search.
    singles_only: bool  # Deduce no more than `digging.singles` does.


Tables: TypeAlias = Clauses | Network
Layout: TypeAlias = type[Clauses] | type[Network]


class Work(NamedTuple):
    """The memory of one search. Fuel is spent at roughly one unit a nanosecond."""

    stack: Bits  # (levels, width), flat.
    choices: Numbers  # A placing or an orbit for each level, while sampling or digging.
    registers: NDArray[np.int64]
    hints: Bits  # For each cell, the bit of a symbol that a network tries first, or 0.
    faults: Bits  # How often each lane of clauses has lately run out, in this puzzle.
    blame: NDArray[np.float32]  # How much each cell of a network has had to do with dead ends.
    before: Bits  # A network's candidates as the last propagation found them.
    pending: NDArray[np.int64]
    scratch: Numbers
    # For automata: a mark for each state, a queue of states, and then, in line with the cells that
    # `code` lists, the candidates that each automaton last left.
    trail: Bits


def new_work(tables: Tables) -> Work:
    levels = 2 * tables.cells + 8
    priors, words, trail = np.zeros(0, np.float32), 0, 0
    if isinstance(tables, Network):
        priors, words = tables.priors.copy(), tables.watchers.shape[1]
        trail = tables.most_states and 2 * tables.most_states + 1 + len(tables.code)
    return Work(
        stack=aligned(levels * tables.width),
        choices=np.zeros(levels, np.int32),
        registers=np.zeros(3, np.int64),
        hints=np.zeros(tables.cells, np.uint16),
        faults=aligned(tables.width if isinstance(tables, Clauses) else 0),
        blame=priors,
        before=np.empty(padded(tables.cells), np.uint16),
        pending=np.zeros(words, np.int64),
        scratch=np.empty(4 * tables.cells + 4 * LANE_BITS, np.int32),
        trail=np.zeros(trail, np.uint16),
    )


def padded(lanes: int) -> int:
    return -(-lanes // LANES) * LANES


def aligned(lanes: int) -> Bits:
    """Uninitialised lanes whose vectors never straddle a cache line."""
    block = np.empty(lanes + LANES, np.uint16)
    start = -block.ctypes.data // block.itemsize % LANES
    return block[start : start + lanes]


def aligned_copy(lanes: NDArray[Any]) -> Bits:
    copy = aligned(lanes.size)
    copy.reshape(lanes.shape)[...] = lanes
    return copy
