"""The propagator for an automaton, which keeps just the candidates on some accepted path."""

from gw.compiler.engines.kernel.layouts import FUEL, Network, Work
from gw.compiler.engines.kernel.native.compiling import inlined
from gw.compiler.engines.kernel.native.vectors import lowest, read, write

BROKEN, POSSIBLE, SURE = range(3)
_REACHED, _ACCEPTING = 1, 2  # The marks of states, which are all 0 between calls.


@inlined
def filter_automaton(tables: Network, work: Work, state: int, first: int, size: int) -> int:
    """After the cells comes a start in `vectors`, from which each state has a row.

    A row is the mask of the symbols that lead somewhere, and then where each leads.
    `SURE` means that every way to fill the cells from their candidates is accepted.
    """
    stack, code, rows, trail = work.stack, tables.code, tables.vectors, work.trail
    queue, left = tables.most_states, 2 * tables.most_states + 1
    changed = 0
    for at in range(first, first + size):
        changed |= read(stack, state + code[at]) ^ read(trail, left + at)
    if not changed:
        return POSSIBLE

    start, stride, begins = code[first + size], tables.symbols + 1, work.scratch
    write(trail, queue, 0)
    head, tail, refused = queue, queue + 1, 0
    for layer in range(size):
        candidates, end = read(stack, state + code[first + layer]), tail
        begins[layer] = head
        while head < end:
            row = start + read(trail, head) * stride
            refused |= candidates & ~read(rows, row)
            ways = candidates & read(rows, row)
            while ways:
                target = read(rows, row + 1 + lowest(ways))
                write(trail, tail, target)
                tail += _REACHED - read(trail, target)
                write(trail, target, _REACHED)
                ways &= ways - 1
            head += 1
    work.registers[FUEL] -= 20 * (tail - queue)

    verdict = BROKEN if head == tail else POSSIBLE if refused else SURE
    if verdict == POSSIBLE:
        write(trail, read(trail, head), _ACCEPTING)
        for layer in range(size - 1, -1, -1):
            cell, supported = state + code[first + layer], 0
            candidates = read(stack, cell)
            while head > begins[layer]:
                head -= 1
                row, good = start + read(trail, head) * stride, 0
                ways = candidates & read(rows, row)
                while ways:
                    accepting = read(trail, read(rows, row + 1 + lowest(ways))) >> 1
                    good |= ways & -ways & -accepting
                    ways &= ways - 1
                write(trail, read(trail, head), _ACCEPTING if good else 0)
                supported |= good
            write(stack, cell, supported)
            write(trail, left + first + layer, supported)
    for at in range(queue, tail):
        write(trail, read(trail, at), 0)
    return verdict
