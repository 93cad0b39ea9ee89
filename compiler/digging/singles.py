"""Solving by singles alone, which measures a puzzle without reference to any engine.

A filled cell strikes out what it forbids through a `Pair` or a `Distinct`, and any other constraint
does so once all its cells but one are filled. A naked single is a cell with one candidate left. A
hidden single is a symbol with one place left in a `Distinct` that must hold every symbol.
"""

from collections.abc import Sequence

import numpy as np

from gw.compiler import ir
from gw.compiler.analysis.domains import consequences, domains_of
from gw.compiler.evaluator import value
from gw.compiler.grid import BLANK, Cells
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World


class Singles:
    """A world's constraints, by the cells that they read."""

    def __init__(self, world: World) -> None:
        self.symbols = len(world.board.symbols)
        self.domains = domains_of(world.board)
        self.groups: list[Cells] = []
        self.watchers: list[list[tuple[ir.Constraint, Cells]]] = [[] for _ in self.domains]
        for constraint in world.constraints:
            cells = ir.cells_of(constraint)
            if len(cells) == 1:
                self.domains[cells[0]] &= self.allowed(constraint, cells[0], {})
            if isinstance(constraint, ir.Distinct) and len(cells) == self.symbols:
                self.groups.append(cells)
            for cell in cells:
                self.watchers[cell].append((constraint, cells))

    def allowed(self, constraint: ir.Constraint, cell: ir.Cell, others: dict[int, int]) -> ir.Mask:
        """What `cell` may hold, given what the constraint's other cells do."""
        held = {other: np.array(symbol) for other, symbol in others.items()}
        holds = value(constraint, held | {cell: np.arange(self.symbols)}, self.symbols)
        return sum(1 << s for s in np.flatnonzero(np.broadcast_to(holds, self.symbols)).tolist())

    def fill(self, puzzle: Sequence[int], deadline: Deadline) -> Cells:
        """The puzzle as far as singles go, or unchanged if they meet a contradiction."""
        sheet = Sheet(self, puzzle, deadline)
        return tuple(sheet.cells if sheet.advance() else puzzle)

    def guesses(self, puzzle: Sequence[int], solution: Sequence[int], deadline: Deadline) -> int:
        """How often singles stall, if each time the first cell with fewest candidates is shown."""
        sheet, guesses = Sheet(self, puzzle, deadline), 0
        while sheet.advance() and (blanks := sheet.blanks()):
            cell = min(blanks, key=lambda cell: sheet.candidates[cell].bit_count())
            sheet.write(cell, solution[cell])
            guesses += 1
        return guesses


class Sheet:
    """A puzzle with its pencil marks."""

    def __init__(self, singles: Singles, puzzle: Sequence[int], deadline: Deadline) -> None:
        self._singles, self._deadline = singles, deadline
        self.candidates = list(singles.domains)
        self.cells = [BLANK] * len(puzzle)
        for cell, symbol in enumerate(puzzle):
            if symbol != BLANK:
                self.write(cell, symbol)

    def blanks(self) -> list[ir.Cell]:
        return [cell for cell, symbol in enumerate(self.cells) if symbol == BLANK]

    def write(self, cell: ir.Cell, symbol: int) -> None:
        self._deadline.check()
        self.cells[cell] = symbol
        self.candidates[cell] &= 1 << symbol
        for constraint, cells in self._singles.watchers[cell]:
            if isinstance(constraint, ir.Pair | ir.Distinct):
                for other, allowed in consequences(constraint, cell, symbol):
                    self.candidates[other] &= allowed
            elif len(blanks := [other for other in cells if self.cells[other] == BLANK]) == 1:
                held = {other: self.cells[other] for other in cells}
                self.candidates[blanks[0]] &= self._singles.allowed(constraint, blanks[0], held)

    def advance(self) -> bool:
        """Write singles until none is left. False means a contradiction."""
        while self._narrow_to_hidden_singles() and all(self.candidates):
            marks = ((cell, self.candidates[cell]) for cell in self.blanks())
            if not (singles := [(cell, mask) for cell, mask in marks if mask.bit_count() == 1]):
                return True
            for cell, mask in singles:
                self.write(cell, mask.bit_length() - 1)
        return False

    def _narrow_to_hidden_singles(self) -> bool:
        for group in self._singles.groups:
            once = twice = 0
            for cell in group:
                twice |= once & self.candidates[cell]
                once |= self.candidates[cell]
            if once.bit_count() < len(group):
                return False
            for cell in group:
                if hidden := self.candidates[cell] & ~twice:
                    self.candidates[cell] = hidden if hidden.bit_count() == 1 else 0
        return True
