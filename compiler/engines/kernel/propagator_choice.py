"""Which propagator a constraint on several cells can have."""

from typing import Literal, TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.canonical import Forms
from gw.compiler.engines.kernel.relations import Relations

Form: TypeAlias = Literal["sets", "sum", "table"]

TABLE_ROWS = 2**14
WEIGHT_SPAN = 2**16 - 2  # Weights are held in lanes.


def form_of(formula: ir.Formula, relations: Relations) -> Form | None:
    cells = ir.cells_of(formula)
    if relations.all_differ(cells) and _is_symmetric(formula, cells, relations.symbols):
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


def _is_symmetric(formula: ir.Formula, cells: tuple[ir.Cell, ...], symbols: int) -> bool:
    """Whether the formula reads the same with its cells in any order."""
    if isinstance(formula, ir.Linear) and not formula.total.terms:
        return len({weights for _, weights in formula.total.lookups}) == 1
    # A swap and a rotation generate every permutation.
    orders = [cells, (*cells[1::-1], *cells[2:]), (*cells[1:], cells[0])]
    forms = Forms(symbols)
    return len({forms.of(formula, renamed=dict(zip(cells, o, strict=True))) for o in orders}) == 1
