"""A world's constraints, sorted by the form in which the kernel takes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.implied import CellSet, cell_set
from gw.compiler.evaluator import value
from gw.compiler.grid import Board


@dataclass(frozen=True)
class Relations:
    symbols: int
    domains: list[ir.Mask]
    rivals: list[CellSet]  # For each cell, those that must differ from it.
    groups: list[tuple[ir.Cell, ...]]
    pairs: dict[tuple[ir.Cell, ir.Cell], tuple[ir.Mask, ...]]  # What `rivals` does not say.
    wider: list[ir.Formula]

    @property
    def full_groups(self) -> list[tuple[ir.Cell, ...]]:
        return [group for group in self.groups if len(group) == self.symbols]

    def all_differ(self, cells: tuple[ir.Cell, ...]) -> bool:
        together, rivals = cell_set(cells), self.rivals
        return all(together & ~rivals[cell] == 1 << cell for cell in cells)


def relations_of(constraints: Iterable[ir.Constraint], board: Board) -> Relations:
    symbols = len(board.symbols)
    found = Relations(symbols, domains_of(board), [0] * board.size, [], {}, [])
    rivals, different = found.rivals, unequal(symbols)
    for constraint in constraints:
        if isinstance(constraint, ir.Pair):
            first, second, allowed = constraint.first, constraint.second, constraint.allowed
            if _forbids_equal(allowed):
                rivals[first] |= 1 << second
                rivals[second] |= 1 << first
            if allowed != different:
                known = found.pairs.get((first, second))
                found.pairs[first, second] = both(allowed, known) if known else allowed
        elif isinstance(constraint, ir.Domain):
            found.domains[constraint.cell] &= constraint.allowed
        elif isinstance(constraint, ir.Distinct):
            if len(constraint.cells) > symbols:
                found.domains[0] = 0
                continue
            found.groups.append(constraint.cells)
            together = cell_set(constraint.cells)
            for cell in constraint.cells:
                rivals[cell] |= together
        elif ir.cells_of(constraint):
            found.wider.append(constraint)
        elif not value(constraint, {}, symbols):
            found.domains[0] = 0
    rivals[:] = [others & ~(1 << cell) for cell, others in enumerate(rivals)]
    return found


@lru_cache(maxsize=1024)
def _forbids_equal(allowed: tuple[ir.Mask, ...]) -> bool:
    return not any(mask >> symbol & 1 for symbol, mask in enumerate(allowed))


@lru_cache
def unequal(symbols: int) -> tuple[ir.Mask, ...]:
    return tuple((1 << symbols) - 1 ^ 1 << symbol for symbol in range(symbols))


@lru_cache(maxsize=1024)
def both(one: tuple[ir.Mask, ...], other: tuple[ir.Mask, ...]) -> tuple[ir.Mask, ...]:
    return tuple(a & b for a, b in zip(one, other, strict=True))
