"""The SAT engine: one incremental solver for a world, and each question as assumptions."""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain, count
from math import inf
from random import Random

from gw.compiler import ir
from gw.compiler.analysis.implied import implied
from gw.compiler.engines.boolean.clauses import Lit
from gw.compiler.engines.interface import Engine, Verdict
from gw.compiler.engines.sat.cadical import Cadical
from gw.compiler.engines.sat.encoder import CnfEncoder
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import Rule, World

_CUTS_A_PAUSE = 16


class SatEngine(Engine):
    """The world is encoded at the first question, and a clue when it is first assumed.

    A clue's clauses stay, so after very many different clues a new engine is the quicker.
    """

    def __init__(self, world: World, seed: int | None = None) -> None:
        super().__init__(world, seed)
        self._ready: tuple[CnfEncoder, Cadical] | None = None

    def search(
        self, domains: Sequence[ir.Mask], deadline: Deadline = NEVER
    ) -> Iterator[Cells | None]:
        encoder, solver = self.prepared(deadline)
        assumptions = _assumptions(encoder, domains)
        open_cells = [
            cell
            for cell, mask in enumerate(domains)
            if (mask & encoder.domains[cell]).bit_count() > 1
        ]
        # Clauses that rule out the solutions seen so far hold only while `switch` is assumed.
        switch = 0
        try:
            while (grid := (yield from solve_under(encoder, solver, assumptions))) is not None:
                yield grid
                if not switch:
                    [switch] = encoder.formula.fresh()
                    assumptions = [switch, *assumptions]
                solver.add([-switch, *(-encoder.variable(cell, grid[cell]) for cell in open_cells)])
        except KeyboardInterrupt:  # It may have come between making a clause and adding it.
            self._ready = None
            raise
        finally:
            if switch:
                solver.load([[-switch]])

    def decide(
        self, clues: Sequence[Rule], deadline: Deadline, domains: Sequence[ir.Mask] | None = None
    ) -> Verdict:
        verdict = self.attempt(clues, deadline, domains, inf)
        assert verdict is not None
        return verdict

    def attempt(
        self,
        clues: Sequence[Rule],
        deadline: Deadline,
        domains: Sequence[ir.Mask] | None,
        slices: float,
    ) -> Verdict | None:
        """`decide`, or None if that takes more than so many slices of conflicts."""
        encoder, solver = self.prepared(deadline)
        try:
            selectors = [encoder.selector(clue) for clue in clues]
            solver.load(encoder.formula.clauses())
            assumptions = [*_assumptions(encoder, domains), *selectors] if domains else selectors
            solving, last = solve_under(encoder, solver, assumptions), solver.slices + slices
            while solver.slices < last:
                deadline.check()
                next(solving)
        except KeyboardInterrupt:
            self._ready = None
            raise
        except StopIteration as end:
            if end.value is not None:
                return Verdict(end.value)
            failed = set(solver.core(assumptions))
            blamed = (clue for clue, x in zip(clues, selectors, strict=True) if x in failed)
            return Verdict(None, tuple(blamed))
        return None

    def prepared(self, deadline: Deadline) -> tuple[CnfEncoder, Cadical]:
        if self._ready is None:
            constraints = (*self._world.constraints, *implied(self._world))
            encoder = CnfEncoder(self._world, constraints, deadline, lazy=True)
            solver = Cadical(encoder.formula.size)
            if self._seed is not None:
                solver.prefer(_random_grid(encoder, Random(self._seed)))
            self._ready = encoder, solver
        # Ctrl-C while the clauses change hands must not leave a solver that lacks them.
        (encoder, solver), self._ready = self._ready, None
        encoder.formula.deadline = deadline
        solver.load(encoder.formula.clauses())
        self._ready = encoder, solver
        return self._ready


def solve_under(
    encoder: CnfEncoder, solver: Cadical, assumptions: Sequence[Lit]
) -> Generator[None, None, Cells | None]:
    rounds = count(1)
    while (yield from solver.decide(assumptions)):
        model = solver.model()
        if not (cuts := encoder.reachability.against(model)):
            return tuple(
                [(x - 1) % encoder.symbols for x in model[: encoder.formula.true - 1] if x > 0]
            )
        solver.load(chain(cuts, encoder.formula.clauses()))
        if next(rounds) % _CUTS_A_PAUSE == 0:
            yield
    return None


def _random_grid(encoder: CnfEncoder, random: Random) -> list[Lit]:
    picks = (random.choice(ir.symbols_of(domain)) for domain in encoder.domains)
    return [
        encoder.variable(cell, symbol) * (1 if symbol == pick else -1)
        for cell, pick in enumerate(picks)
        for symbol in range(encoder.symbols)
    ]


def _assumptions(encoder: CnfEncoder, domains: Sequence[ir.Mask]) -> list[Lit]:
    assumptions = []
    for cell, (mask, possible) in enumerate(zip(domains, encoder.domains, strict=True)):
        if excluded := possible & ~mask:
            if mask.bit_count() == 1:
                assumptions.append(encoder.variable(cell, mask.bit_length() - 1))
            else:
                assumptions += [-encoder.variable(cell, s) for s in ir.symbols_of(excluded)]
    return assumptions
