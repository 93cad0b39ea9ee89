"""The questions that generating asks of an engine. No answer depends on which engine it is."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.engines.boolean.clauses import Lit
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import Engine, EngineName
from gw.compiler.engines.sat.engine import SatEngine, solve_under
from gw.compiler.engines.sliced import finish
from gw.compiler.generating.sites import Clue
from gw.compiler.grid import Cells
from gw.compiler.ir import Cell, Domain, Mask
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World

_LISTED = 8  # Solutions that are listed, before each cell is asked about by itself.
_GROWTH, _SLACK = 2, 4_000  # A solver is replaced once it has so many more variables than at first.


def open_prover(world: World, engine: EngineName) -> "Prover":
    return SatProver(world) if engine in ("auto", "sat") else Prover(world, engine)


class Prover:
    """Starts an engine for each set of clues other than givens, so it suits any engine."""

    def __init__(self, world: World, engine: EngineName) -> None:
        self._world, self._name = world, engine
        self._last: tuple[list[Clue], Engine] | None = None

    def doubts(
        self, clues: Sequence[Clue], solution: Cells, most: int, deadline: Deadline
    ) -> set[Cell] | None:
        """The cells that these clues leave open, or None if there are more than `most`."""
        doubts: set[Cell] = set()
        for rival in self._rivals(clues, solution, doubts, deadline):
            doubts.update(cell for cell, held in enumerate(rival) if held != solution[cell])
            if len(doubts) > most:
                return None
        return doubts

    def needs(self, others: Sequence[Clue], orbit: Sequence[Clue], deadline: Deadline) -> bool:
        """Whether a puzzle with one solution has more once it loses the orbit."""
        engine, domains = self._posed(others)
        if not all(clue.is_given for clue in orbit):
            return engine.count(domains, 2, deadline) > 1
        for given in map(_domain, orbit):
            trial = domains.copy()
            trial[given.cell] &= ~given.allowed
            if trial[given.cell] and engine.find(trial, deadline) is not None:
                return True
        return False

    def completion(self, filled: Sequence[tuple[Cell, int]], deadline: Deadline) -> Cells | None:
        """Any solution with these symbols in these cells."""
        engine, domains = self._posed(())
        for cell, symbol in filled:
            domains[cell] = 1 << symbol
        return engine.find(domains, deadline)

    def _rivals(
        self, clues: Sequence[Clue], solution: Cells, known: Collection[Cell], deadline: Deadline
    ) -> Iterator[Cells]:
        """Solutions, until no other differs outside `known`, which grows meanwhile."""
        engine, domains = self._posed(clues)
        listed, full = 0, full_mask(self._world.board)
        for rival in islice(engine.solutions(domains, deadline), _LISTED):
            listed += 1
            yield rival
        for cell, held in enumerate(solution if listed == _LISTED else ()):
            if cell not in known and domains[cell] != 1 << held:
                trial = domains.copy()
                trial[cell] = full ^ 1 << held
                if (found := engine.find(trial, deadline)) is not None:
                    yield found

    def _posed(self, clues: Sequence[Clue]) -> tuple[Engine, list[Mask]]:
        stated = [clue for clue in clues if not clue.is_given]
        if self._last is None or self._last[0] != stated:
            added = (*self._world.added, *(clue.rule for clue in stated))
            self._last = stated, open_engine(replace(self._world, added=added), self._name)
        domains = domains_of(self._world.board)
        for given in (_domain(clue) for clue in clues if clue.is_given):
            domains[given.cell] = given.allowed
        return self._last[1], domains


def _domain(given: Clue) -> Domain:
    [constraint] = given.rule.constraints
    assert isinstance(constraint, Domain)
    return constraint


class SatProver(Prover):
    """Keeps one solver, and assumes the clues. What it learns serves the next puzzle too."""

    def __init__(self, world: World) -> None:
        super().__init__(world, "sat")
        self._required = set(world.constraints)
        self._clashes = defaultdict[tuple[Cell, int], set[tuple[Cell, int]]](set)
        self._renew()

    def _renew(self) -> None:
        self._engine, self._selectors = SatEngine(self._world), dict[Clue, Lit]()
        self._room = 0

    def needs(self, others: Sequence[Clue], orbit: Sequence[Clue], deadline: Deadline) -> bool:
        assumed = self._assumed([*orbit, *others], deadline)
        rest = assumed[len(orbit) :]
        return any(self._find([-x, *rest], deadline) is not None for x in assumed[: len(orbit)])

    def _rivals(
        self, clues: Sequence[Clue], solution: Cells, known: Collection[Cell], deadline: Deadline
    ) -> Iterator[Cells]:
        assumed = self._assumed(clues, deadline)
        encoder, solver = self._engine.prepared(deadline)
        [switch] = encoder.formula.fresh()
        differs = [-encoder.variable(cell, held) for cell, held in enumerate(solution)]
        try:
            while True:
                solver.add([-switch, *[x for cell, x in enumerate(differs) if cell not in known]])
                if (rival := self._find([switch, *assumed], deadline)) is None:
                    return
                yield rival
        finally:
            solver.load([[-switch]])

    def completion(self, filled: Sequence[tuple[Cell, int]], deadline: Deadline) -> Cells | None:
        """The last cell is the one in question. Two cells that clash do so in every puzzle."""
        if filled and not self._clashes[filled[-1]].isdisjoint(filled):
            return None
        symbols = len(self._world.board.symbols)  # This is `variable`, without a call for each.
        assumed = [cell * symbols + held + 1 for cell, held in filled]
        if (found := self._find(assumed, deadline)) is None:
            core = self._engine.prepared(deadline)[1].core(assumed)
            if 0 < len(core) <= 2:
                one, other = (divmod(x - 1, symbols) for x in (core[0], core[-1]))
                self._clashes[one].add(other)
                self._clashes[other].add(one)
        return found

    def _assumed(self, clues: Sequence[Clue], deadline: Deadline) -> list[Lit]:
        if self._room and self._engine.prepared(deadline)[0].formula.variables > self._room:
            self._renew()
        selectors = self._selectors
        if new := [clue for clue in clues if clue not in selectors]:
            encoder, _ = self._engine.prepared(deadline)
            for clue in new:
                own = tuple([c for c in clue.rule.constraints if c not in self._required])
                selectors[clue] = encoder.selector(replace(clue.rule, constraints=own))
            self._room = self._room or _GROWTH * encoder.formula.variables + _SLACK
        return [selectors[clue] for clue in clues]

    def _find(self, assumed: list[Lit], deadline: Deadline) -> Cells | None:
        return finish(solve_under(*self._engine.prepared(deadline), assumed), deadline)
