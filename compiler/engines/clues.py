"""Rules to assume in `Engine.decide`, besides a world's own instances."""

from itertools import combinations

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.world import Rule
from gw.dsl.diagnostics import Span


def givens(puzzle: Grid, span: Span | None = None) -> list[Rule]:
    """A clue for each filled cell, named like `r1c1=5`."""
    board = puzzle.board
    return [
        Rule(f"{board.cell_name(cell)}={board.symbols[s]}", (ir.Domain(cell, 1 << s),), span=span)
        for cell, s in enumerate(puzzle.cells)
        if s != BLANK and cell not in board.holes
    ]


def denial(rule: Rule, board: Board) -> Rule:
    """The rule that a grid obeys exactly when it breaks this one."""
    breaches = tuple(way for c in rule.constraints for way in _breaches(c, board))
    return Rule(f"not {rule.name}", (ir.AnyOf(breaches),))


def _breaches(constraint: ir.Constraint, board: Board) -> list[ir.Formula]:
    """Formulas of which at least one holds, exactly when the constraint does not."""
    if not isinstance(constraint, ir.Distinct):
        return [ir.unless(constraint)]
    cells, singles = constraint.cells, tuple(1 << s for s in range(len(board.symbols)))
    if len(cells) > len(singles):
        return [ir.TRUE]
    if len(cells) < len(singles):
        return [ir.Pair(first, second, singles) for first, second in combinations(cells, 2)]
    # In a full group a repeat means a missing symbol, which clause learning refutes far sooner.
    others = (full_mask(board) ^ single for single in singles)
    return [ir.AllOf(tuple(ir.Domain(cell, mask) for cell in cells)) for mask in others]
