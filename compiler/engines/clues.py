"""Rules to assume in `Engine.decide`, besides a world's own instances."""

from itertools import combinations

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.world import Rule
from gw.dsl.diagnostics import Span


def givens(puzzle: Grid, span: Span | None = None) -> list[Rule]:
    """A clue for each filled cell, like `r1c1=5`, or pencil mark, like `r1c2 in [2, 4]`."""
    board, clues = puzzle.board, []
    for cell, mask in enumerate(domains_of(board, puzzle)):
        is_filled = puzzle.cells[cell] != BLANK
        if (is_filled or mask != full_mask(board)) and cell not in board.holes:
            symbols = ", ".join(str(board.symbols[s]) for s in ir.symbols_of(mask))
            name = board.cell_name(cell) + (f"={symbols}" if is_filled else f" in [{symbols}]")
            clues.append(Rule(name, (ir.Domain(cell, mask),), span=span))
    return clues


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
