"""CaDiCaL, run in short slices so that a deadline or Ctrl-C can end the work between them."""

from collections.abc import Generator, Iterable, Sequence
from itertools import islice

import pysolvers
from pysat.solvers import Cadical195

from gw.compiler.engines.boolean.clauses import Clause, Lit

_CLAUSES_A_SLICE = 20_000
_CONFLICTS_A_SLICE = 1_000
_SMALL_FORMULA, _HUGE_FORMULA = 150_000, 1_000_000
_SATISFIABLE, _UNDECIDED = 1, 0


class Cadical:
    """Slices are counted in conflicts, not seconds, so answers do not depend on timing."""

    def __init__(self, clauses: int) -> None:
        self._solver = Cadical195()
        self._budget = _CONFLICTS_A_SLICE * _SMALL_FORMULA // max(clauses, _SMALL_FORMULA) + 1
        if clauses > _HUGE_FORMULA:  # One round of simplification would outlast a slice.
            self._solver.configure({"inprocessing": 0, "lucky": 0})

    def add(self, clause: Clause) -> None:
        self._solver.add_clause(clause)

    def load(self, clauses: Iterable[Clause]) -> Generator[None, None, None]:
        """Add clauses, with a pause after each full slice."""
        handle, add, pending = self._solver.cadical, pysolvers.cadical195_add_cl, iter(clauses)
        while len([add(handle, c) for c in islice(pending, _CLAUSES_A_SLICE)]) == _CLAUSES_A_SLICE:
            yield

    def prefer(self, literals: Sequence[Lit]) -> None:
        self._solver.set_phases(literals)

    def decide(self, assumptions: Sequence[Lit]) -> Generator[None, None, bool]:
        """Whether the clauses and assumptions have a model, with a pause after each slice."""
        while True:
            self._solver.conf_budget(self._budget)
            # The 0 leaves Python's handler of Ctrl-C in place. With python-sat's own, which its
            # `solve_limited` installs, Ctrl-C jumps out of the solver and leaves it corrupt.
            verdict = pysolvers.cadical195_solve_lim(self._solver.cadical, assumptions, 0)
            if verdict != _UNDECIDED:
                return bool(verdict == _SATISFIABLE)
            yield

    def model(self) -> list[Lit]:
        """After `decide` said yes: a literal for each variable, in order."""
        return list(pysolvers.cadical195_model(self._solver.cadical) or ())

    def core(self, assumptions: Sequence[Lit]) -> list[Lit]:
        """After `decide` said no: those of its assumptions that suffice for that."""
        return list(pysolvers.cadical195_core(self._solver.cadical, assumptions) or ())
