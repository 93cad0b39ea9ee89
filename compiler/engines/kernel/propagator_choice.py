"""Which propagator each constraint on several cells gets, alone or together with others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.automata import MOST_WORK, automata
from gw.compiler.analysis.canonical import Forms
from gw.compiler.analysis.implied import CellSet, cell_set
from gw.compiler.engines.kernel.relations import Relations
from gw.compiler.support.jobs import Deadline

Form: TypeAlias = Literal["sets", "sum", "table"]

TABLE_ROWS = 2**14
WEIGHT_SPAN = 2**16 - 2  # Weights are held in lanes.

_WORK_FOR_A_WORLD = 25 * MOST_WORK
# Constraints that have propagators of their own are joined only where the result is small.
_WORK_TO_JOIN, _STATES_TO_JOIN_A_CELL = MOST_WORK // 20, 64


@dataclass
class Propagators:
    """An automaton is its cells, in the order that it reads them, and its moves."""

    forms: dict[ir.Formula, Form] = field(default_factory=dict)
    automata: list[tuple[tuple[ir.Cell, ...], NDArray[np.int64]]] = field(default_factory=list)
    left_out: list[ir.Formula] = field(default_factory=list)


def choose_propagators(relations: Relations, deadline: Deadline, join: bool) -> Propagators:
    """With `join`, the constraints along one line may share an automaton, which deduces more."""
    forms = {formula: _form_of(formula, relations) for formula in relations.wider}
    chooser = _Chooser(relations, deadline)
    is_worth_joining = join and not {*forms.values()} <= {"sets", "sum"}
    for bundle in _bundles(relations.wider) if is_worth_joining else ([f] for f in forms):
        own = [forms[formula] for formula in bundle]
        is_needed = None in own
        gains = len(bundle) > 1 and (is_needed or own.count("table") > 1)
        if gains and chooser.unroll(bundle, is_needed):
            continue
        for formula, form in zip(bundle, own, strict=True):
            if form:
                chooser.chosen.forms[formula] = form
            elif not chooser.unroll([formula], is_needed=True):
                chooser.chosen.left_out.append(formula)
                chooser.work_left = 0  # The world is all but certain to be refused.
    return chooser.chosen


class _Chooser:
    def __init__(self, relations: Relations, deadline: Deadline) -> None:
        self.relations, self.deadline, self.chosen = relations, deadline, Propagators()
        self.work_left = _WORK_FOR_A_WORLD
        self._paid: dict[int, object] = {}  # Rules of one shape share their automaton.

    def unroll(self, formulas: Sequence[ir.Formula], is_needed: bool) -> bool:
        """Add one automaton for them all, unless it is too large. The first is the widest."""
        if self.work_left <= (0 if is_needed else _WORK_FOR_A_WORLD // 2):
            return False
        cells, budget = ir.cells_of(formulas[0]), MOST_WORK if is_needed else _WORK_TO_JOIN
        distinct = self.relations.all_differ(cells)
        for order, automaton in automata(formulas, self.relations.symbols, distinct, budget):
            self.deadline.check()
            if id(automaton) not in self._paid:
                self._paid[id(automaton)] = automaton
                self.work_left -= automaton.work
            moves = automaton.moves
            if moves is not None and (
                is_needed or len(moves) <= _STATES_TO_JOIN_A_CELL * len(cells)
            ):
                self.chosen.automata.append((order, moves))
                return True
        return False


def _bundles(formulas: Sequence[ir.Formula]) -> list[list[ir.Formula]]:
    """Lists of constraints, each led by one that reads all the cells of the others.

    A constraint joins the narrowest that could lead it, unless there are several: a row's total
    lies within its comparison with each other row, and belongs with none of them.
    """
    bundles: list[list[ir.Formula]] = []
    at_cell: defaultdict[ir.Cell, list[tuple[CellSet, list[ir.Formula]]]] = defaultdict(list)
    for formula in sorted(formulas, key=lambda formula: -len(ir.cells_of(formula))):
        cells = ir.cells_of(formula)
        own = cell_set(cells)
        hosts = [host for host in at_cell[cells[0]] if not own & ~host[0]][-2:]
        if len({span.bit_count() for span, _ in hosts}) == len(hosts) > 0:
            hosts[-1][1].append(formula)
        else:
            bundles.append([formula])
            for cell in cells:
                at_cell[cell].append((own, bundles[-1]))
    return bundles


def _form_of(formula: ir.Formula, relations: Relations) -> Form | None:
    cells = ir.cells_of(formula)
    if relations.all_differ(cells) and _is_symmetric(formula, cells, relations.symbols):
        return "sets"
    match formula:
        case ir.Linear(ir.Sum(lookups=lookups, terms=())):
            if all(high - low <= WEIGHT_SPAN for low, high in {ir.extremes(w) for _, w in lookups}):
                return "sum"
    return "table" if relations.symbols ** len(cells) <= TABLE_ROWS else None


def _is_symmetric(formula: ir.Formula, cells: tuple[ir.Cell, ...], symbols: int) -> bool:
    """Whether the formula reads the same with its cells in any order."""
    if isinstance(formula, ir.Linear) and not formula.total.terms:
        return len({weights for _, weights in formula.total.lookups}) == 1
    # A swap and a rotation generate every permutation.
    orders = [cells, (*cells[1::-1], *cells[2:]), (*cells[1:], cells[0])]
    forms = Forms(symbols)
    return len({forms.of(formula, renamed=dict(zip(cells, o, strict=True))) for o in orders}) == 1
