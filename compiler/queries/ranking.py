"""How one completion of a puzzle ranks among the others, by the pool rules that each obeys."""

from collections.abc import Sequence

from gw.compiler.analysis.implied import implied
from gw.compiler.engines.boolean.clauses import Lit
from gw.compiler.engines.sat.cadical import Cadical
from gw.compiler.engines.sat.encoder import CnfEncoder
from gw.compiler.engines.sat.unary import Adder, Unary
from gw.compiler.grid import BLANK
from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import NEVER
from gw.compiler.world import World

_MOST_TIES = 32
_SLICES = 10  # Of conflicts, for each question. They are counted, so no clock decides an answer.


class _Unsettled(Exception):
    """A question took more than its conflicts."""


class Ranking:
    """An optimising search over the completions under a family's base, which never lists them.

    No grid that is asked about may obey more than `most` of the rules that count.
    """

    def __init__(self, family: World, most: int) -> None:
        encoder = self._encoder = CnfEncoder(family, (*family.constraints, *implied(family)), NEVER)
        formula, rules = encoder.formula, pool_of(family).instances
        self._counts = formula.fresh(len(rules))
        points = [
            Unary((0, 1), (formula.true, formula.all_of((x, encoder.selector(r))), formula.false))
            for x, r in zip(self._counts, rules, strict=True)
        ]
        merit = Adder(formula).total(points, (0, most + 1), (len(rules) + 1) ** 2)
        assert merit
        self._merit = merit
        self._solver = Cadical(formula.size)
        self._solver.load(formula.clauses())

    def chance(
        self, puzzle: Sequence[int], grid: Sequence[int], counted: Sequence[bool], merit: int
    ) -> float | None:
        """The chance that `grid`, which obeys `merit` of the `counted` rules, is picked.

        The pick is uniform among the completions that obey most. None if the search gives up.
        """
        variable = self._encoder.variable
        posed = [variable(cell, symbol) for cell, symbol in enumerate(puzzle) if symbol != BLANK]
        posed += [x if counts else -x for x, counts in zip(self._counts, counted, strict=True)]
        blanks = [cell for cell, symbol in enumerate(puzzle) if symbol == BLANK]
        [switch] = self._encoder.formula.fresh()
        try:
            if self._exists([*posed, self._merit.at_least(merit + 1)]):
                return 0.0
            found = [variable(cell, grid[cell]) for cell in blanks]
            for ties in range(1, _MOST_TIES + 1):
                self._solver.add([-switch, *(-x for x in found)])
                if not self._exists([*posed, self._merit.at_least(merit), switch]):
                    return 1 / ties
                model = self._solver.model()[: self._encoder.formula.true - 1]
                chosen = [x for x in model if x > 0]
                found = [chosen[cell] for cell in blanks]
        except _Unsettled:
            pass
        finally:
            self._solver.load([[-switch]])
        return None

    def _exists(self, assumptions: Sequence[Lit]) -> bool:
        deciding, last = self._solver.decide(assumptions), self._solver.slices + _SLICES
        try:
            while self._solver.slices < last:
                next(deciding)
        except StopIteration as end:
            return bool(end.value)
        raise _Unsettled
