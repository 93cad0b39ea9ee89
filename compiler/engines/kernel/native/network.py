"""Propagation over a `Network`. A state is named by its start in the stack."""

from gw.compiler.engines.kernel.layouts import (
    AUTOMATON,
    DEAD_ENDS,
    FUEL,
    GROUP,
    LANE_BITS,
    LANES,
    SETS,
    SUM,
    Network,
    Work,
)
from gw.compiler.engines.kernel.native.automata import BROKEN, SURE, filter_automaton
from gw.compiler.engines.kernel.native.compiling import inlined
from gw.compiler.engines.kernel.native.propagators import (
    filter_group,
    filter_sets,
    filter_sum,
    filter_table,
    image,
)
from gw.compiler.engines.kernel.native.vectors import (
    bit_count,
    load,
    lowest,
    nonzero,
    read,
    read_word,
    spread,
    store,
)

_HALF_LIFE = 2048  # Of blame, in dead ends.
_BLAME_FOR_SET_CELLS = 4  # Shared among them. The propagator that fails shares out 2.
_FLATTENING = 2  # Added to a choice's number of ways, so that blame counts for more than that.


def place(tables: Network, work: Work, target: int, source: int, cell: int, symbol: int) -> None:
    for at in range(0, tables.width, LANES):
        store(work.stack, target + at, load(work.stack, source + at))
    work.stack[target + cell] &= 1 << symbol


def forbid(tables: Network, work: Work, state: int, cell: int, symbol: int) -> None:
    work.stack[state + cell] &= ~(1 << symbol)


def propagate(tables: Network, work: Work, state: int) -> bool:
    """Run to a fixed point, cheapest propagators first. False means that there is no solution."""
    code, pending = tables.code, work.pending
    for word in range(len(pending)):
        pending[word] = 0
    for at in range(0, tables.span, LANES):
        store(work.before, at, load(work.stack, state + tables.span + at))
    while True:
        emptied = _spread_changes(tables, work, state)
        if emptied >= 0:
            work.blame[emptied] += 1
            return False
        number = _next_pending(tables, work, state)
        if number < 0:
            return True
        start = code[tables.cells + 1 + number]
        kind, size = code[start], code[start + 1]
        work.registers[FUEL] -= 10 * size
        if tables.singles_only and not _gives_singles(tables, work, state, start):
            continue
        if kind == GROUP:
            alive = filter_group(tables, work, state, start + 2, size)
        elif kind == SETS:
            alive = filter_sets(tables, work, state, start + 2, size)
        elif kind == SUM:
            alive = filter_sum(tables, work, state, start + 2, size)
        elif kind == AUTOMATON:
            verdict = filter_automaton(tables, work, state, start + 2, size)
            alive = verdict != BROKEN
            if verdict == SURE:
                lane = state + 2 * tables.span + number // LANE_BITS
                work.stack[lane] &= ~(1 << number % LANE_BITS)
        else:
            alive = filter_table(tables, work, state, start + 2, size)
        if not alive:
            for at in range(start + 2, start + 2 + size):
                work.blame[code[at]] += 2 / size
            return False


@inlined
def _next_pending(tables: Network, work: Work, state: int) -> int:
    """Take the first propagator that is pending and can still fail, or else -1."""
    for word in range(len(work.pending)):
        bits = work.pending[word]
        if tables.most_states:
            bits &= read_word(work.stack, state + 2 * tables.span + 4 * word)
        if bits:
            work.pending[word] = bits & (bits - 1)
            return int(64 * word + lowest(bits))
    return -1


@inlined
def _spread_changes(tables: Network, work: Work, state: int) -> int:
    """Pass each changed cell on to its rivals, arcs and watchers. Returns an empty cell, or -1."""
    stack, code, span = work.stack, tables.code, tables.span
    at = quiet = 0
    while quiet < span:
        changed = nonzero(load(stack, state + at) ^ load(stack, state + span + at))
        work.registers[FUEL] -= 2
        if not changed:
            at, quiet = (at + LANES if at + LANES < span else 0), quiet + LANES
            continue
        quiet = 0
        while changed:
            cell = at + lowest(changed)
            changed &= changed - 1
            mask = stack[state + span + cell] = read(stack, state + cell)
            if mask == 0:
                return int(cell)
            is_set = mask & (mask - 1) == 0
            if is_set:
                for to in range(0, span, LANES):
                    struck = load(tables.rivals, cell * span + to) & spread(mask)
                    store(stack, state + to, load(stack, state + to) & ~struck)
            if is_set or not tables.singles_only:
                for arc in range(code[cell], code[cell + 1], 2):
                    stack[state + code[arc]] &= image(tables, code[arc + 1], mask)
            for word in range(len(work.pending)):
                work.pending[word] |= tables.watchers[cell, word]
            work.registers[FUEL] -= 10 + code[cell + 1] - code[cell]
    return -1


@inlined
def _gives_singles(tables: Network, work: Work, state: int, start: int) -> bool:
    """Whether the propagator is a full group, or has no more than one cell left."""
    code, unset = tables.code, 0
    for cell in code[start + 2 : start + 2 + code[start + 1]]:
        unset += bit_count(read(work.stack, state + cell)) > 1
    return bool(unset <= 1 or code[start] == GROUP)


@inlined
def _was_just_set(work: Work, state: int, cell: int) -> bool:
    mask = read(work.stack, state + cell)
    return bool((mask & (mask - 1) == 0) & (mask != read(work.before, cell)))


def learn(tables: Network, work: Work, state: int) -> None:
    """Blame the cells that were set on the way to this dead end, and let old blame fade."""
    work.registers[DEAD_ENDS] += 1
    kept, count = 1.0 if work.registers[DEAD_ENDS] % _HALF_LIFE else 0.5, 0
    for cell in range(tables.cells):
        count += _was_just_set(work, state, cell)
    share = _BLAME_FOR_SET_CELLS / max(count, 1)
    for cell in range(tables.cells):
        work.blame[cell] = work.blame[cell] * kept + share * _was_just_set(work, state, cell)


@inlined
def _preferred(work: Work, state: int, cell: int) -> int:
    mask, hint = read(work.stack, state + cell), read(work.hints, cell)
    return int(hint if hint & mask else mask)


def choose(tables: Network, work: Work, state: int) -> tuple[int, int]:
    """The cell with most blame for each way on, and a symbol. The cell is -1 if all are set.

    The ways on are its candidates or, if fewer, the places that one of them has in a full group.
    """
    best, best_score, ways = -1, -1.0, 0
    for cell in range(tables.cells):
        count = bit_count(read(work.stack, state + cell))
        score = work.blame[cell] / (count + _FLATTENING) if count > 1 else -1.0
        if score > best_score:
            best, best_score, ways = cell, score, count
    symbols, groups = _preferred(work, state, max(best, 0)), len(tables.groups) if ways > 2 else 0
    for first in range(0, groups, tables.symbols):
        once = twice = thrice = often = 0
        for at in range(first, first + tables.symbols):
            mask = read(work.stack, state + read(tables.groups, at))
            often |= thrice & mask
            thrice |= twice & mask
            twice |= once & mask
            once |= mask
        for at in range(first, first + tables.symbols):
            cell = read(tables.groups, at)
            scarce = _preferred(work, state, cell) & twice & ~often
            count, scarce = (2, scarce & ~thrice) if scarce & ~thrice else (3, scarce)
            score = work.blame[cell] / (count + _FLATTENING) if scarce else -1.0
            if score > best_score:
                best, best_score, symbols = cell, score, scarce
    work.registers[FUEL] -= tables.cells + 2 * groups
    return best, lowest(symbols)
