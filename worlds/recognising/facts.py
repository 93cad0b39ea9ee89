"""What constraints forbid, in a form where two spellings of one rule compare equal."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import assert_never

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.analysis.sums import equation
from gw.compiler.grid import Board


class Facts:
    """A bit for each forbidden filling of a cell or of two. Wider constraints stay whole.

    What `imply` affirms is true. It may miss a deeper implication, which only costs a refusal.
    """

    def __init__(self, board: Board, constraints: Iterable[ir.Constraint] = ()) -> None:
        self._board = board
        self._forbidden: dict[Hashable, int] = {}
        self.add(constraints)

    def add(self, constraints: Iterable[ir.Constraint]) -> None:
        for constraint in constraints:
            for key, bits in self._atoms(constraint):
                self._forbidden[key] = self._forbidden.get(key, 0) | bits

    def imply(self, constraints: Iterable[ir.Constraint]) -> bool:
        atoms = (atom for constraint in constraints for atom in self._atoms(constraint))
        return not any(bits & ~self._forbidden.get(key, 0) for key, bits in atoms)

    def _atoms(self, constraint: ir.Constraint) -> Iterator[tuple[Hashable, int]]:
        count = len(self._board.symbols)
        every = full_mask(self._board)
        match constraint:
            case ir.Domain(cell, allowed):
                yield cell, every & ~allowed
            case ir.Pair(first, second, table):
                bits = sum((every & ~mask) << (symbol * count) for symbol, mask in enumerate(table))
                yield (first, second), bits
            case ir.Distinct(cells):
                equal = sum(1 << (symbol * count + symbol) for symbol in range(count))
                yield from ((pair, equal) for pair in combinations(cells, 2))
            case ir.Linear() if found := equation(constraint, self._board.values):
                yield (tuple(found[0].items()), found[1]), 1
            case ir.Linear() | ir.AllOf() | ir.AnyOf() | ir.Connected() | ir.Joined():
                yield constraint, 1
            case _:
                assert_never(constraint)
