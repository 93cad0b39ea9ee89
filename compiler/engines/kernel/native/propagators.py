"""The propagators of a `Network`.

Each narrows the `size` cells that `code` lists from `first`, and returns False if it cannot hold.
They run only when no cell is empty and every set cell has been struck from its rivals. Once all its
cells are set, each is exact.
"""

from gw.compiler.engines.kernel.layouts import FUEL, LANE_BITS, LANES, Network, Work
from gw.compiler.engines.kernel.native.compiling import inlined
from gw.compiler.engines.kernel.native.vectors import (
    at_most,
    bit_count,
    highest,
    load,
    lowest,
    nonzero,
    read,
    spread,
    store,
)


@inlined
def image(tables: Network, start: int, mask: int) -> int:
    low, high = start + (mask & 255), start + 256 + (mask >> 8)
    return int(read(tables.images, low) | read(tables.images, high))


@inlined
def filter_group(tables: Network, work: Work, state: int, first: int, size: int) -> bool:
    """The cells hold each symbol once."""
    stack, code, cells = work.stack, tables.code, work.scratch
    unset = placed = once = twice = 0
    for at in range(first, first + size):
        mask = read(stack, state + code[at])
        many = mask & (mask - 1) != 0
        cells[unset] = code[at]
        unset += many
        placed |= 0 if many else mask
        twice |= once & mask
        once |= mask
    hidden, crowded = once & ~twice & ~placed, 0
    if hidden:
        for i in range(unset):
            own = read(stack, state + cells[i]) & hidden
            stack[state + cells[i]] &= own if own else -1
            crowded |= own & (own - 1)
    elif twice:
        _lock_candidates(tables, work, state, unset, twice)
    return bit_count(once) == size and not crowded


@inlined
def filter_sets(tables: Network, work: Work, state: int, first: int, size: int) -> bool:
    """The cells differ, and hold one of some sets of symbols: a count, then that many masks."""
    stack, code, scratch = work.stack, tables.code, work.scratch
    cells, masks, supported = 0, LANE_BITS, 2 * LANE_BITS  # Three lists, for the unset cells.
    unset = placed = offered = 0
    for at in range(first, first + size):
        mask = read(stack, state + code[at])
        many = mask & (mask - 1) != 0
        scratch[cells + unset], scratch[masks + unset] = code[at], mask
        scratch[supported + unset] = 0
        unset += many
        placed |= 0 if many else mask
        offered |= mask

    needed, sets = -1, first + size + 1
    work.registers[FUEL] -= 2 * code[sets - 1]
    for at in range(sets, sets + code[sets - 1]):
        if code[at] & ~offered or placed & ~code[at]:
            continue
        # Try the set: one round of naked and hidden singles within it.
        rest = code[at] & ~placed
        once = twice = naked = broken = 0
        for i in range(unset):
            mask = scratch[masks + i] & rest
            single = mask if mask & (mask - 1) == 0 else 0
            broken |= (mask == 0) | (naked & single)
            naked |= single
            twice |= once & mask
            once |= mask
        if broken:
            continue
        needed &= rest
        for i in range(unset):
            mask = scratch[masks + i] & rest
            mask = mask if mask & (mask - 1) == 0 else mask & ~naked
            hidden = mask & ~twice
            scratch[supported + i] |= hidden if hidden else mask
        work.registers[FUEL] -= 4 * unset
    if needed < 0:
        return False
    offered = 0
    for i in range(unset):
        stack[state + scratch[cells + i]] = scratch[supported + i]
        offered |= scratch[supported + i]
    if needed:
        _lock_candidates(tables, work, state, unset, needed)
    return not needed & ~offered


@inlined
def _lock_candidates(tables: Network, work: Work, state: int, unset: int, needed: int) -> None:
    """A symbol that the cells in `scratch` need cannot stand in a rival of all its places."""
    stack, cells, span = work.stack, work.scratch, tables.span
    for at in range(0, 0 if tables.singles_only else span, LANES):
        kept = spread(~needed)
        for i in range(unset):
            mask = spread(read(stack, state + cells[i]))
            kept = kept | mask & ~load(tables.rivals, cells[i] * span + at)
        store(stack, state + at, load(stack, state + at) & kept)


@inlined
def _weighing(tables: Network, weights: int, low: int, high: int) -> int:
    """The symbols whose weight is from `low` to `high`."""
    row = load(tables.vectors, weights)
    heavy_enough = at_most(spread(min(max(low, 0), 0xFFFF)), row)
    light_enough = at_most(row, spread(min(high, 0xFFFF))) if high >= 0 else 0
    return int(heavy_enough & light_enough)


@inlined
def filter_sum(tables: Network, work: Work, state: int, first: int, size: int) -> bool:
    """Weights add up to something from `low` to `high`. Those two come first, then the parts.

    A part is (number of cells, weights, map): cells that differ and share their weights. Its
    vector has the weights by symbol, then in ascending order, and its map takes symbols to ranks
    in that order.
    """
    stack, code, scratch, weighed = work.stack, tables.code, work.scratch, tables.vectors
    low, high = code[first + size], code[first + size + 1]
    # Four lists, for the unset cells: each cell, its weights, and the most that it can free of each
    # bound. Until those are known, `floors` holds its ranks.
    cells, rows, floors, ceilings = 0, size, 2 * size, 3 * size
    unset = least = most = 0
    at, part = first, first + size + 2
    while at < first + size:
        count, weights, ranking = code[part], code[part + 1], code[part + 2]
        ranked, begin, offered = weights + LANE_BITS, unset, 0
        for cell in code[at : at + count]:
            mask = read(stack, state + cell)
            if mask & (mask - 1) == 0:
                low -= read(weighed, weights + lowest(mask))
                high -= read(weighed, weights + lowest(mask))
            else:
                ranks = image(tables, ranking, mask)
                scratch[cells + unset], scratch[rows + unset] = cell, weights
                scratch[floors + unset] = ranks
                offered |= ranks
                unset += 1
        # Since the cells differ, each takes the lightest (or heaviest) rank that is still free.
        light = heavy = 0
        for i in range(begin, unset):
            ranks = scratch[floors + i]
            upward = offered & ~light & (ranks | -ranks)
            downward = offered & ~heavy & ((2 << highest(ranks)) - 1)
            if not (upward and downward):
                return False
            light |= upward & -upward
            heavy |= 1 << highest(downward)
            least += read(weighed, ranked + lowest(upward))
            most += read(weighed, ranked + highest(downward))
        # Taking a cell out frees, at best, the far end of the run of taken ranks that it joined.
        for i in range(begin, unset):
            ranks = scratch[floors + i]
            gaps = offered & ~light & (ranks | -ranks)
            run_top = highest(light & ((gaps & -gaps) - 1))
            gaps = offered & ~heavy & ((2 << highest(ranks)) - 1)
            run_bottom = lowest(heavy & -(1 << highest(gaps << 1 | 1)))
            scratch[floors + i] = read(weighed, ranked + run_top)
            scratch[ceilings + i] = read(weighed, ranked + run_bottom)
        at, part = at + count, part + 3

    if least > high or most < low:
        return False
    for i in range(unset):
        lightest, heaviest = low - most + scratch[ceilings + i], high - least + scratch[floors + i]
        fitting = _weighing(tables, scratch[rows + i], lightest, heaviest)
        stack[state + scratch[cells + i]] &= fitting
    if 2 <= unset <= 3:
        _try_every_way(tables, work, state, unset, size, low, high)
    return True


@inlined
def _try_every_way(
    tables: Network, work: Work, state: int, unset: int, rows: int, low: int, high: int
) -> None:
    """Keep the symbols that the last two or three cells of a sum can take together."""
    stack, scratch, span = work.stack, work.scratch, tables.span
    a, b, c = scratch[0], scratch[unset - 2], scratch[unset - 1]
    three = -1 if unset == 3 else 0  # Of two cells, the first is only a single idle turn.
    ab = read(tables.rivals, a * span + b) & three
    ac = read(tables.rivals, a * span + c) & three
    bc = read(tables.rivals, b * span + c)
    firsts = read(stack, state + a) if three else 1
    seen_a = seen_b = seen_c = 0
    while firsts:
        bit_a = firsts & -firsts
        firsts ^= bit_a
        weight_a = read(tables.vectors, scratch[rows] + lowest(bit_a)) & three
        seconds = read(stack, state + b) & ~(bit_a & ab)
        while seconds:
            bit_b = seconds & -seconds
            seconds ^= bit_b
            used = weight_a + read(tables.vectors, scratch[rows + unset - 2] + lowest(bit_b))
            thirds = _weighing(tables, scratch[rows + unset - 1], low - used, high - used)
            thirds &= read(stack, state + c) & ~(bit_a & ac) & ~(bit_b & bc)
            seen_a |= bit_a if thirds else 0
            seen_b |= bit_b if thirds else 0
            seen_c |= thirds
    stack[state + a] &= seen_a | ~three
    stack[state + b] &= seen_b
    stack[state + c] &= seen_c
    work.registers[FUEL] -= 50


@inlined
def filter_table(tables: Network, work: Work, state: int, first: int, size: int) -> bool:
    """The cells hold a row of a table, given as a start in `vectors` and a number of blocks.

    A block is 512 rows: for each cell and symbol, a vector with a bit for the rows that have it.
    """
    stack, code, scratch = work.stack, tables.code, work.scratch
    start, blocks, stride = code[first + size], code[first + size + 1], tables.symbols * LANES
    for i in range(size):
        scratch[i] = read(stack, state + code[first + i])  # The symbols that lack a row so far.
    for block in range(start, start + blocks * size * stride, size * stride):
        alive = spread(-1)
        for i in range(size):
            having, mask = spread(0), read(stack, state + code[first + i])
            while mask:
                having = having | load(tables.vectors, block + i * stride + lowest(mask) * LANES)
                mask &= mask - 1
            alive = alive & having
        for i in range(size):
            mask = scratch[i]
            while mask:
                if nonzero(alive & load(tables.vectors, block + i * stride + lowest(mask) * LANES)):
                    scratch[i] ^= mask & -mask
                mask &= mask - 1
    for i in range(size):
        stack[state + code[first + i]] &= ~scratch[i]
    work.registers[FUEL] -= blocks * size * tables.symbols
    return True
