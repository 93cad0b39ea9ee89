"""Pencil marks in one Python integer, which settle most of digging's questions with no solver.

As in the kernel's `Clauses`, each cell has a lane, and so has each symbol of each full group. A
lane has a bit for each literal still possible, and then a guard, which is set until one is placed.
Ruling something out only clears bits, so the AND of two states holds what is known in either.
Only `Domain`, `Pair` and `Distinct` are read: a dead end is always real, but a solution only if
the marks are `exact`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from operator import or_

from gw.compiler import ir
from gw.compiler.analysis.domains import consequences, domains_of
from gw.compiler.analysis.implied import hidden_groups, linked_literals
from gw.compiler.grid import Cells
from gw.compiler.world import World

MOST_DEAD_ENDS = 40  # Then a solver is the better bet.
_BITS_KEPT = 2**29  # In each of the caches, and in a state for each cell.


class Marks:
    """A world too large for them has marks that are all 0, and settle nothing."""

    def __init__(self, world: World) -> None:
        board, symbols = world.board, len(world.board.symbols)
        constraints = (*world.constraints, *hidden_groups(world.constraints, symbols))
        groups = [c.cells for c in constraints if isinstance(c, ir.Distinct)]
        full = [group for group in groups if len(group) == symbols]
        self._symbols, self._stride = symbols, symbols + 1
        self._anything = (1 << symbols) - 1
        lanes = board.size + symbols * len(full)
        self._fits = lanes * self._stride * board.size <= _BITS_KEPT
        self.exact = self._fits and ir.all_narrow(constraints)

        # The cells come last, where bits are found first and read soonest.
        self._starts = [lane * self._stride for lane in range(lanes - board.size, lanes)]
        self._literals = [0] * (1 + lanes * self._stride * self._fits)  # By a bit's place, from 1.
        self._in_groups = [0] * board.size  # A cell's first symbol's bits in the groups' lanes.
        self._watchers: list[list[ir.Pair | ir.Distinct]] = [[] for _ in range(board.size)]
        self._links: list[int] = []  # The bits of literals that hold all together or not at all.
        self.root = self._ones = self._guards = 0
        kept = lru_cache(_BITS_KEPT // (lanes * self._stride))
        self.keep = kept(self._keep)
        self._placing, self._rivals = kept(self._both), kept(self._differing)
        self.without = kept(lambda literal: self._less(self._spots(literal)))
        if self._fits:
            self._lay_out(constraints, full, domains_of(board), lanes)

    def _lay_out(
        self,
        constraints: Sequence[ir.Constraint],
        full: list[Cells],
        domains: list[ir.Mask],
        lanes: int,
    ) -> None:
        symbols, stride = self._symbols, self._stride
        for cell, start in enumerate(self._starts):
            self._literals[start + 1 : start + stride] = range(cell * symbols, (cell + 1) * symbols)
        for number, group in enumerate(full):
            for bit, cell in enumerate(group, number * symbols * stride):
                self._in_groups[cell] |= 1 << bit
                places = slice(bit + 1, bit + 1 + symbols * stride, stride)
                self._literals[places] = range(cell * symbols, (cell + 1) * symbols)
        for constraint in constraints:
            if isinstance(constraint, ir.Domain):
                domains[constraint.cell] &= constraint.allowed
            elif isinstance(constraint, ir.Pair | ir.Distinct):
                for cell in ir.cells_of(constraint):
                    self._watchers[cell].append(constraint)
        everything = (1 << lanes * stride) - 1
        self._ones = everything // ((1 << stride) - 1)
        self._guards = self._ones << symbols
        banned = (self._outside(cell, mask) for cell, mask in enumerate(domains))
        pairs = ((c.first, c.second, c.allowed) for c in constraints if isinstance(c, ir.Pair))
        self._links = [sum(map(self._spots, linked)) for linked in linked_literals(pairs, symbols)]
        self.root = everything
        self.root = self._less(reduce(or_, banned))

    def _less(self, struck: int) -> int:
        """The root without these bits, nor those that are linked to them."""
        return self.root & ~reduce(
            or_, [linked for linked in self._links if linked & struck], struck
        )

    def _spots(self, literal: int) -> int:
        """Every bit that stands for `cell * symbols + symbol`."""
        cell, symbol = divmod(literal, self._symbols)
        own = self._fits << self._starts[cell] + symbol
        return own | self._in_groups[cell] << symbol * self._stride

    def _outside(self, cell: ir.Cell, mask: ir.Mask) -> int:
        first = cell * self._symbols
        return sum(self._spots(first + symbol) for symbol in ir.symbols_of(self._anything & ~mask))

    def _differing(self, cell: ir.Cell) -> tuple[int, int]:
        """The bits of the first symbol of the cell's rivals: in their own lanes, and in groups."""
        groups = (c.cells for c in self._watchers[cell] if isinstance(c, ir.Distinct))
        rivals = set().union(*groups) - {cell}
        own = sum(1 << self._starts[rival] for rival in rivals)
        return own, sum(self._in_groups[rival] for rival in rivals)

    def _keep(self, literal: int) -> int:
        """To place a literal is to AND a state with this."""
        cell, symbol = divmod(literal, self._symbols)
        own, in_groups = self._rivals(cell)
        struck = own << symbol | in_groups << symbol * self._stride
        struck |= self._outside(cell, 1 << symbol)
        for constraint in self._watchers[cell]:
            if isinstance(constraint, ir.Pair):
                struck |= self._outside(*consequences(constraint, cell, symbol)[0])
        closed = (self._spots(literal) | self._guards) - self._ones & self._guards
        return self._less(struck | closed)

    def _both(self, literal: int) -> tuple[int, int]:
        keep = self.keep(literal)
        return keep, keep & ~self._spots(literal)

    def candidates(self, state: int, cell: ir.Cell) -> ir.Mask:
        return state >> self._starts[cell] & self._anything if self._fits else self._anything

    def propagate(self, state: int) -> int | None:
        """The state with all its singles placed, or None at a dead end."""
        guards, ones, symbols = self._guards, self._ones, self._symbols
        placing, literals = self._placing, self._literals
        while True:
            # Taking 1 from a lane clears its lowest bit, and its guard only if it is empty.
            less = (state | guards) - ones
            if less & guards != guards:
                return None
            unplaced = state & guards
            singles = unplaced ^ unplaced & (state & less | guards) - ones
            if not singles:
                return state
            bits = state & singles - (singles >> symbols)
            while bits:
                keep, others = placing(literals[bits.bit_length()])
                state &= keep
                bits &= others

    def has_solution(self, state: int) -> bool | None:
        """None if a solver must tell."""
        guards, ones, waiting = self._guards, self._ones, [state]
        for _ in range(MOST_DEAD_ENDS):
            reached = self.propagate(waiting.pop())
            while reached is not None:
                if not self.exact:
                    return None
                if not (unplaced := reached & guards):
                    return True
                rest = reached | guards
                rest &= rest - ones
                rest &= rest - ones | guards
                pairs = unplaced ^ unplaced & rest - ones  # The lanes with two literals left.
                guard = (pairs or unplaced).bit_length() - 1
                literal = self._literals[(reached & (1 << guard) - 1).bit_length()]
                waiting.append(reached & self.without(literal))
                reached = self.propagate(reached & self.keep(literal))
            if not waiting:
                return False
        return None

    def first_grid(self, order: Sequence[ir.Cell], turn: Callable[[int, int], int]) -> Cells | None:
        """The first grid, if cells go in this order and symbols by their `turn` at the cell.

        None if a solver must tell.
        """
        starts, anything, waiting = self._starts, self._anything, [(self.root, 0)]
        for _ in range(MOST_DEAD_ENDS * self.exact):
            state, done = waiting.pop()
            reached = self.propagate(state)
            while reached is not None:
                if not reached & self._guards:
                    return tuple([(reached >> at & anything).bit_length() - 1 for at in starts])
                while (mask := reached >> starts[order[done]] & anything) & mask - 1 == 0:
                    done += 1
                cell = order[done]
                _, symbol = min([(turn(cell, symbol), symbol) for symbol in _symbols(mask)])
                waiting.append((reached & self.without(cell * self._symbols + symbol), done))
                reached = self.propagate(reached & self.keep(cell * self._symbols + symbol))
            if not waiting:
                break
        return None


_symbols = lru_cache(maxsize=4096)(ir.symbols_of)
