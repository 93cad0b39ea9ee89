"""The SAT engine: one incremental solver for a world, and each question as assumptions."""

from collections.abc import Iterator, Sequence
from random import Random

from gw.compiler import ir
from gw.compiler.analysis.implied import implied
from gw.compiler.engines.boolean.clauses import Lit
from gw.compiler.engines.sat.cadical import Cadical
from gw.compiler.engines.sat.encoder import CnfEncoder
from gw.compiler.engines.sliced import SlicedEngine
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import World


class SatEngine(SlicedEngine):
    """The world is encoded at the first question. A `seed` varies which solutions come first."""

    def __init__(self, world: World, seed: int | None = None) -> None:
        self._world, self._seed = world, seed
        self._ready: tuple[CnfEncoder, Cadical] | None = None
        self._preparing: Iterator[None] = iter(())
        self._spent: list[Lit] = []

    def search(
        self, domains: Sequence[ir.Mask], deadline: Deadline = NEVER
    ) -> Iterator[Cells | None]:
        while self._ready is None:
            # A question that is dropped while the clauses load leaves the rest to the next one.
            for _ in self._preparing:  # noqa: UP028
                yield None
            if self._ready is None:
                self._preparing = self._prepare(deadline)
        encoder, solver = self._ready
        while self._spent:
            solver.add([-self._spent.pop()])
        assumptions = _assumptions(encoder, domains)
        open_cells = [
            cell
            for cell, mask in enumerate(domains)
            if (mask & encoder.domains[cell]).bit_count() > 1
        ]
        # Clauses that rule out the solutions seen so far hold only while `switch` is assumed.
        switch = 0
        try:
            while (yield from solver.decide(assumptions)):
                chosen = [x for x in solver.model()[: encoder.formula.true - 1] if x > 0]
                yield tuple((x - 1) % encoder.symbols for x in chosen)
                if not switch:
                    [switch] = encoder.formula.fresh()
                    assumptions = [switch, *assumptions]
                solver.add([-switch, *(-chosen[cell] for cell in open_cells)])
        finally:
            if switch:
                self._spent.append(switch)

    def _prepare(self, deadline: Deadline) -> Iterator[None]:
        constraints = (*self._world.constraints, *implied(self._world))
        encoder = CnfEncoder(self._world, constraints, deadline)
        solver = Cadical(encoder.formula.size)
        yield from solver.load(encoder.formula.clauses())
        if self._seed is not None:
            random = Random(self._seed)
            picks = (random.choice(ir.symbols_of(domain)) for domain in encoder.domains)
            solver.prefer(
                [
                    encoder.variable(cell, symbol) * (1 if symbol == pick else -1)
                    for cell, pick in enumerate(picks)
                    for symbol in range(encoder.symbols)
                ]
            )
        self._ready = encoder, solver


def _assumptions(encoder: CnfEncoder, domains: Sequence[ir.Mask]) -> list[Lit]:
    assumptions = []
    for cell, (mask, possible) in enumerate(zip(domains, encoder.domains, strict=True)):
        if excluded := possible & ~mask:
            if mask.bit_count() == 1:
                assumptions.append(encoder.variable(cell, mask.bit_length() - 1))
            else:
                assumptions += [-encoder.variable(cell, s) for s in ir.symbols_of(excluded)]
    return assumptions
