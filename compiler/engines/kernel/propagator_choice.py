"""Which propagator each constraint on several cells gets, alone or together with others."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.automata import MOST_STATES, MOST_WORK, automata
from gw.compiler.analysis.canonical import Forms
from gw.compiler.analysis.implied import CellSet, cell_set
from gw.compiler.engines.kernel.relations import Relations
from gw.compiler.world import Rule

Form: TypeAlias = Literal["sets", "sum", "table"]
_Forms: TypeAlias = dict[ir.Formula, Form | None]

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


def choose_propagators(
    relations: Relations, rules: Sequence[Rule] | None
) -> Generator[None, None, Propagators]:
    """Given the `rules`, constraints along one line may share an automaton, which deduces more.

    There is a pause after each automaton.
    """
    forms = {formula: _form_of(formula, relations) for formula in relations.wider}
    chooser = _Chooser(relations)
    if rules is not None and not {*forms.values()} <= {"sets", "sum"}:
        for bundle in chain(_clues(rules, relations, forms), _bundles(forms)):
            own = [forms[formula] for formula in bundle if formula in forms]
            is_needed = None in own
            if (is_needed or own.count("table") > 1) and (
                yield from chooser.unroll(bundle, is_needed)
            ):
                for formula in bundle:
                    forms.pop(formula, None)
    for formula, form in forms.items():
        if form:
            chooser.chosen.forms[formula] = form
        elif not (yield from chooser.unroll([formula], is_needed=True)):
            chooser.chosen.left_out.append(formula)
            chooser.work_left = 0  # The world is all but certain to be refused.
    return chooser.chosen


class _Chooser:
    def __init__(self, relations: Relations) -> None:
        self.relations, self.chosen = relations, Propagators()
        self.work_left = _WORK_FOR_A_WORLD
        self._paid: dict[int, object] = {}  # Rules of one shape share their automaton.

    def unroll(
        self, formulas: Sequence[ir.Formula], is_needed: bool
    ) -> Generator[None, None, bool]:
        """Add one automaton for them all, unless it is too large."""
        if self.work_left <= (0 if is_needed else _WORK_FOR_A_WORLD // 2):
            return False
        cells = tuple(sorted(set().union(*map(ir.cells_of, formulas))))
        distinct, budget = (
            self.relations.all_differ(cells),
            MOST_WORK if is_needed else _WORK_TO_JOIN,
        )
        most_states = MOST_STATES if is_needed else _STATES_TO_JOIN_A_CELL * len(cells)
        for order, automaton in automata(formulas, self.relations.symbols, distinct, budget):
            yield
            if id(automaton) not in self._paid:
                self._paid[id(automaton)] = automaton
                self.work_left -= automaton.work
            if automaton.moves is not None and len(automaton.moves) <= most_states:
                self.chosen.automata.append((order, automaton.moves))
                return True
        return False


def _clues(
    rules: Sequence[Rule], relations: Relations, forms: _Forms
) -> Iterator[list[ir.Formula]]:
    """All that one rule says within one `distinct` group, where some of it needs an automaton."""
    needy = {formula for formula, form in forms.items() if form is None}
    for rule in rules if needy else ():
        spans = {cell_set(ir.cells_of(c)) for c in rule.constraints if c in needy}
        for group in map(cell_set, relations.groups if spans else ()):
            if any(not span & ~group for span in spans):
                formulas = (c for c in rule.constraints if not isinstance(c, ir.Distinct))
                yield [c for c in formulas if not cell_set(ir.cells_of(c)) & ~group]


def _bundles(forms: _Forms) -> Iterator[list[ir.Formula]]:
    """Lists of the constraints still left, in which one reads all the cells of the others.

    A constraint joins the narrowest that could lead it, unless there are several: a row's total
    lies within its comparison with each other row, and belongs with none of them.
    """
    leaders: dict[ir.Formula, ir.Formula] = {}
    at_cell: defaultdict[ir.Cell, list[tuple[CellSet, ir.Formula]]] = defaultdict(list)
    for formula in sorted(forms, key=lambda formula: -len(ir.cells_of(formula))):
        cells = ir.cells_of(formula)
        own = cell_set(cells)
        hosts = [host for host in at_cell[cells[0]] if not own & ~host[0]][-2:]
        is_led = len({span.bit_count() for span, _ in hosts}) == len(hosts) > 0
        leaders[formula] = hosts[-1][1] if is_led else formula
        for cell in () if is_led else cells:
            at_cell[cell].append((own, formula))
    bundles = defaultdict(list)
    for formula in forms:  # The source tends to name the cells in a good order.
        bundles[leaders[formula]].append(formula)
    yield from bundles.values()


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
    orders = [(*cells[1:], cells[0]), (*cells[1::-1], *cells[2:])]
    forms = Forms(symbols)
    own = forms.of(formula)
    return all(forms.of(formula, renamed=dict(zip(cells, o, strict=True))) == own for o in orders)
