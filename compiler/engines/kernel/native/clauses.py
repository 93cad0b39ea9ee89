"""Unit propagation over `Clauses`, a vector at a time. A state is named by its start in the stack.

Naked and hidden singles are the same thing here: an open lane with one literal left.
"""

from gw.compiler.engines.kernel.layouts import FUEL, LANE_BITS, LANES, OPEN, Clauses, Work
from gw.compiler.engines.kernel.native.vectors import (
    at_most,
    highest,
    if_zero,
    lane_counts,
    lane_numbers,
    lane_of,
    load,
    lowest,
    nonzero,
    read,
    smaller,
    smallest,
    spread,
    store,
)

# In a lane's rank, a literal counts for 2,048, so the most faults make up for four literals.
_LITERAL_BITS, _MOST_FAULTS = 11, 8_191
_RISE_BITS, _FADE_BITS = 3, 9  # A dead end moves faults 1/8 of the way up, or 1/512 of it down.


def place(tables: Clauses, work: Work, target: int, source: int, cell: int, symbol: int) -> None:
    row = (cell * tables.symbols + symbol) * tables.width
    for at in range(0, tables.width, LANES):
        store(work.stack, target + at, load(work.stack, source + at) & load(tables.keep, row + at))


def forbid(tables: Clauses, work: Work, state: int, cell: int, symbol: int) -> None:
    # The lanes that a literal closes are those it stands in, and there it keeps only its own bit.
    row = (cell * tables.symbols + symbol) * tables.width
    for at in range(0, tables.width, LANES):
        kept, lanes = load(tables.keep, row + at), load(work.stack, state + at)
        store(work.stack, state + at, if_zero(kept & spread(OPEN), lanes & ~kept, lanes))


def propagate(tables: Clauses, work: Work, state: int) -> bool:
    """Place singles until none is left. False means that a lane ran out of literals."""
    stack, keep, width = work.stack, tables.keep, tables.width
    first = second = tables.cells * tables.symbols * width
    rounds = 0
    while True:
        # One pass places two singles and finds the next ones, with no branch to mispredict.
        singles, poorest, numbers = spread(0), spread(-1), lane_numbers() | spread(OPEN)
        for at in range(0, width, LANES):
            lanes = load(stack, state + at) & load(keep, first + at) & load(keep, second + at)
            store(stack, state + at, lanes)
            poorest = smaller(poorest, lanes & spread(OPEN - 1))
            # With OPEN flipped, a single is a power of two, and a closed lane has two bits.
            singles = if_zero((lanes ^ spread(OPEN)) & (lanes + spread(OPEN - 1)), numbers, singles)
            numbers = numbers + spread(LANES)
        rounds += 1
        dead, found = at_most(poorest, spread(0)), nonzero(singles)
        if dead or not found:
            work.registers[FUEL] -= rounds * (8 + width // LANES)
            return bool(dead == 0)
        lane = lane_of(singles, lowest(found)) - OPEN
        first = read(tables.literals, lane * LANE_BITS + lowest(read(stack, state + lane))) * width
        lane = lane_of(singles, highest(found)) - OPEN
        second = read(tables.literals, lane * LANE_BITS + lowest(read(stack, state + lane))) * width


def learn(tables: Clauses, work: Work, state: int) -> None:
    """Fault the lanes that ran out in this dead end."""
    for at in range(0, tables.width, LANES):
        faults, left = load(work.faults, at), load(work.stack, state + at) & spread(OPEN - 1)
        risen = faults + ((spread(_MOST_FAULTS) - faults) >> spread(_RISE_BITS))
        store(work.faults, at, if_zero(left, risen, faults - (faults >> spread(_FADE_BITS))))


def choose(tables: Clauses, work: Work, state: int) -> tuple[int, int]:
    """A cell and a symbol from an open lane that is short and has many faults, or else cell -1."""
    best, places, numbers = spread(-1), spread(0), lane_numbers()
    for at in range(0, tables.width, LANES):
        lanes, trust = load(work.stack, state + at), spread(_MOST_FAULTS) - load(work.faults, at)
        ranks = (lane_counts(lanes) << spread(_LITERAL_BITS)) + trust
        better = smaller(best, if_zero(lanes & spread(OPEN), spread(-1), ranks))
        best, places = better, if_zero(better ^ best, places, numbers)
        numbers = numbers + spread(LANES)
    rank = smallest(best)
    if rank == 0xFFFF:
        return -1, 0
    lane = smallest(if_zero(best ^ spread(rank), places, spread(-1)))
    literal = read(tables.literals, lane * LANE_BITS + lowest(read(work.stack, state + lane)))
    cell = literal // tables.symbols
    return cell, literal - cell * tables.symbols
