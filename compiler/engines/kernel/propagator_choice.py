"""Which propagator a constraint on several cells can have."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Literal, TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.domains import transposed
from gw.compiler.engines.kernel.relations import Relations

Form: TypeAlias = Literal["sets", "sum", "table"]

TABLE_ROWS = 2**14
WEIGHT_SPAN = 2**16 - 2  # Weights are held in lanes.


def form_of(formula: ir.Formula, relations: Relations) -> Form | None:
    cells = ir.cells_of(formula)
    if relations.all_differ(cells) and _is_symmetric(formula, cells):
        return "sets"
    return general_form(formula, relations.symbols)


def general_form(formula: ir.Formula, symbols: int) -> Form | None:
    """The form that needs nothing of the other constraints, and is quick to tell."""
    match formula:
        case ir.Linear(ir.Sum(lookups=lookups, terms=())):
            if all(
                max(weights) - min(weights) <= WEIGHT_SPAN for weights in {w for _, w in lookups}
            ):
                return "sum"
    return "table" if symbols ** len(ir.cells_of(formula)) <= TABLE_ROWS else None


def _is_symmetric(formula: ir.Formula, cells: tuple[ir.Cell, ...]) -> bool:
    """Whether the formula reads the same with its cells in any order."""
    if isinstance(formula, ir.Linear) and not formula.total.terms:
        return len({weights for _, weights in formula.total.lookups}) == 1
    # A swap and a rotation generate every permutation.
    orders = [cells, (*cells[1::-1], *cells[2:]), (*cells[1:], cells[0])]
    return len({_shape(formula, dict(zip(cells, order, strict=True))) for order in orders}) == 1


def _shape(node: ir.Node, renamed: Mapping[ir.Cell, ir.Cell]) -> Hashable:
    """The node with its cells renamed, in a form that ignores the order of its parts."""
    below = [_shape(child, renamed) for child in ir.children(node)]
    own: Hashable = None
    match node:
        case ir.Domain(cell, allowed):
            own = renamed[cell], allowed
        case ir.Pair(first, second, table):
            a, b = renamed[first], renamed[second]
            own = (a, b, table) if a < b else (b, a, transposed(table))
        case ir.Sum(constant, lookups, terms):
            own = constant, frozenset((renamed[cell], weights) for cell, weights in lookups)
            below = [(factor, shape) for (factor, _), shape in zip(terms, below, strict=True)]
        case ir.Linear(_, low, high):
            own = low, high
        case ir.Quotient(_, divisor) | ir.Remainder(_, divisor):
            own = divisor
    return type(node).__name__, own, frozenset(Counter(below).items())
