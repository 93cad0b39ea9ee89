"""Solved grids of large Latin squares, Sudokus and the like, where one solver call takes seconds.

A random blank cell takes a random symbol that is free. If none is, it takes one from a rival, which
is blanked in its turn. Like the other way of sampling, this reads the rules and never a position.
"""

from collections.abc import Callable
from functools import partial
from random import Random

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.implied import only_differ
from gw.compiler.grid import BLANK, Cells
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World

FEWEST_SYMBOLS = 17
_STEPS_A_CELL = 2_000
_RASHNESS = 0.02  # The chance of blanking several rivals, where blanking one will not do.


def ejector(world: World) -> Callable[[int, Deadline], Cells | None] | None:
    """From a key to a grid, or None once it has tried for long. Only for some large worlds."""
    if len(world.board.symbols) < FEWEST_SYMBOLS:
        return None
    domains = domains_of(world.board)
    groups: list[list[int]] = [[] for _ in domains]  # By cell, each by its number.
    for number, constraint in enumerate(world.constraints):
        if isinstance(constraint, ir.Domain):
            domains[constraint.cell] &= constraint.allowed
        elif only_differ(constraint):
            for cell in ir.cells_of(constraint):
                groups[cell].append(number)
        else:
            return None
    return partial(_grid, domains, groups, len(world.constraints)) if all(domains) else None


def _grid(
    domains: list[ir.Mask], groups: list[list[int]], count: int, key: int, deadline: Deadline
) -> Cells | None:
    chance = Random(key).random  # The one method whose results Python promises to keep.
    grid, blanks = [BLANK] * len(domains), list(range(len(domains)))
    used, lost = [0] * count, [0] * len(domains)  # A cell does not at once take back what it lost.
    holders: dict[tuple[int, int], ir.Cell] = {}
    for step in range(_STEPS_A_CELL * len(domains)):
        if step % 4096 == 0:
            deadline.check()
        place = int(chance() * len(blanks))
        cell, once, twice = blanks[place], 0, 0
        for group in groups[cell]:
            twice |= once & used[group]
            once |= used[group]
        options = domains[cell] & ~once or domains[cell] & ~twice & ~lost[cell]
        if not options and chance() > _RASHNESS:
            lost[cell] = 0
            continue
        options = options or domains[cell]
        for _ in range(int(chance() * options.bit_count())):
            options &= options - 1
        bit = options & -options
        blanks[place] = blanks[-1]
        blanks.pop()
        for group in groups[cell]:
            if used[group] & bit:
                blanks.append(rival := holders[group, bit])
                lost[rival] = bit
                for other in groups[rival]:
                    used[other] ^= bit
        for group in groups[cell]:
            holders[group, bit] = cell
            used[group] |= bit
        grid[cell] = bit.bit_length() - 1
        if not blanks:
            return tuple(grid)
    return None
