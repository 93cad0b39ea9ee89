"""The symbols that each cell may still hold, and what follows from them without search."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from gw.compiler import ir
from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import Rule, World


def full_mask(board: Board) -> ir.Mask:
    return (1 << len(board.symbols)) - 1


def domains_of(board: Board, puzzle: Grid | None = None) -> list[ir.Mask]:
    anything = full_mask(board)
    if puzzle is None:
        return [anything] * board.size
    domains = [anything if symbol == BLANK else 1 << symbol for symbol in puzzle.cells]
    for cell, mask in puzzle.marks:
        domains[cell] = mask
    return domains


def confined(world: World, domains: Sequence[ir.Mask]) -> World:
    """The world with `domains` as one more rule, which lets an encoder leave much out."""
    anything = full_mask(world.board)
    limits = tuple(ir.Domain(cell, mask) for cell, mask in enumerate(domains) if mask != anything)
    return replace(world, added=(*world.added, Rule("givens", limits))) if limits else world


@lru_cache(maxsize=4096)
def transposed(table: tuple[ir.Mask, ...]) -> tuple[ir.Mask, ...]:
    """The table of a `Pair`, as its second cell sees it."""
    width = len(table)
    rows = [f"{mask:0{width}b}" for mask in reversed(table)]
    return tuple(int("".join(column), 2) for column in zip(*rows, strict=True))[::-1]


def narrow(
    constraints: Iterable[ir.Constraint], domains: Sequence[ir.Mask], deadline: Deadline = NEVER
) -> list[ir.Mask] | None:
    """Apply each `Domain`, and strike out what settled cells forbid through `Pair` and `Distinct`.

    No solution is lost. None means that there is none.
    """
    narrowed = list(domains)
    watchers: defaultdict[ir.Cell, list[ir.Pair | ir.Distinct]] = defaultdict(list)
    for constraint in constraints:
        match constraint:
            case ir.Domain(cell, allowed):
                narrowed[cell] &= allowed
            case ir.Pair(first, second):
                watchers[first].append(constraint)
                watchers[second].append(constraint)
            case ir.Distinct(cells):
                for cell in cells:
                    watchers[cell].append(constraint)
    settled = [cell for cell, mask in enumerate(narrowed) if mask.bit_count() <= 1]
    for cell in settled:
        deadline.check()
        if not narrowed[cell]:
            return None
        for constraint in watchers[cell]:
            for other, allowed in consequences(constraint, cell, narrowed[cell].bit_length() - 1):
                if narrowed[other] & ~allowed:
                    narrowed[other] &= allowed
                    if not narrowed[other]:
                        return None
                    if narrowed[other].bit_count() == 1:
                        settled.append(other)
    return narrowed


def consequences(
    constraint: ir.Pair | ir.Distinct, cell: ir.Cell, symbol: int
) -> list[tuple[ir.Cell, ir.Mask]]:
    """What the constraint's other cells may hold once `cell` holds `symbol`."""
    if isinstance(constraint, ir.Distinct):
        return [(other, ~(1 << symbol)) for other in constraint.cells if other != cell]
    if cell == constraint.first:
        return [(constraint.second, constraint.allowed[symbol])]
    return [(constraint.first, transposed(constraint.allowed)[symbol])]
