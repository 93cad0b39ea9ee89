"""A world's constraints, sorted by the form in which the kernel takes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from gw.compiler import ir
from gw.compiler.engines.domains import domains_of
from gw.compiler.evaluator import value
from gw.compiler.grid import Board
from gw.compiler.implied import CellSet, cell_set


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
        together = cell_set(cells)
        return all(together & ~self.rivals[cell] == 1 << cell for cell in cells)


def relations_of(constraints: Iterable[ir.Constraint], board: Board) -> Relations:
    symbols = len(board.symbols)
    found = Relations(symbols, domains_of(board), [0] * board.size, [], {}, [])
    for constraint in constraints:
        match constraint:
            case ir.Domain(cell, allowed):
                found.domains[cell] &= allowed
            case ir.Distinct(cells) if len(cells) <= symbols:
                found.groups.append(cells)
                together = cell_set(cells)
                for cell in cells:
                    found.rivals[cell] |= together ^ 1 << cell
            case ir.Distinct():
                found.domains[0] = 0
            case ir.Pair(first, second, allowed):
                if _forbids_equal(allowed):
                    found.rivals[first] |= 1 << second
                    found.rivals[second] |= 1 << first
                if allowed != unequal(symbols):
                    known = found.pairs.get((first, second))
                    found.pairs[first, second] = both(allowed, known) if known else allowed
            case _ if ir.cells_of(constraint):
                found.wider.append(constraint)
            case _ if not value(constraint, {}, symbols):
                found.domains[0] = 0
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
