"""CaDiCaL, run in short slices so that a deadline or Ctrl-C can end the work between them.

This is the one place that calls `pysolvers`, which is below python-sat's public interface, so
`pyproject.toml` bounds the version.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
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
        self._pending: deque[Iterator[Clause]] = deque()
        self._phases: Sequence[Lit] = ()
        self.slices = 0  # How many have ended with no answer.
        self._budget = _CONFLICTS_A_SLICE * _SMALL_FORMULA // max(clauses, _SMALL_FORMULA) + 1
        if clauses > _HUGE_FORMULA:  # One round of simplification would outlast a slice.
            self._solver.configure({"inprocessing": 0, "lucky": 0})

    def add(self, clause: Clause) -> None:
        self._solver.add_clause(clause)

    def load(self, clauses: Iterable[Clause]) -> None:
        """Add many clauses. The next `decide` reads them, so that it can pause on the way."""
        self._pending.append(iter(clauses))

    def prefer(self, literals: Sequence[Lit]) -> None:
        """Try these literals first, once the clauses are loaded."""
        self._phases = literals

    def _catch_up(self) -> Iterator[None]:
        handle, add = self._solver.cadical, pysolvers.cadical195_add_cl
        while self._pending:
            run = islice(self._pending[0], _CLAUSES_A_SLICE)
            if len([add(handle, clause) for clause in run]) == _CLAUSES_A_SLICE:
                yield
            else:
                self._pending.popleft()
        if self._phases:
            self._solver.set_phases(self._phases)
            self._phases = ()

    def decide(self, assumptions: Sequence[Lit]) -> Generator[None, None, bool]:
        """Whether the clauses and assumptions have a model, with a pause after each slice."""
        while True:
            if self._pending:
                yield from self._catch_up()
            self._solver.conf_budget(self._budget)
            # The 0 leaves Python's handler of Ctrl-C in place. With python-sat's own, which its
            # `solve_limited` installs, Ctrl-C jumps out of the solver and leaves it corrupt.
            verdict = pysolvers.cadical195_solve_lim(self._solver.cadical, assumptions, 0)
            if verdict != _UNDECIDED:
                return bool(verdict == _SATISFIABLE)
            self.slices += 1
            yield

    def model(self) -> list[Lit]:
        """After `decide` said yes: a literal for each variable, in order."""
        return list(pysolvers.cadical195_model(self._solver.cadical) or ())

    def core(self, assumptions: Sequence[Lit]) -> list[Lit]:
        """After `decide` said no: those of its assumptions that suffice for that."""
        return list(pysolvers.cadical195_core(self._solver.cadical, assumptions) or ())
