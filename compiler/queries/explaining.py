"""Why a world is empty, or which of its rules are not needed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gw.compiler.engines.choice import AutoEngine, open_engine
from gw.compiler.engines.clues import denial, givens
from gw.compiler.engines.interface import Engine, EngineName
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.jobs import Deadline, OutOfTime, Progress, no_progress
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import Span

if TYPE_CHECKING:
    from gw.compiler.queries.surveying import PoolRule


@dataclass(frozen=True, slots=True)
class Premise:
    """A rule, or a given such as `r1c1=5`, with the line that put it in force."""

    name: str
    source: Span | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.source})" if self.source else self.name

    def __repr__(self) -> str:
        return f"<Premise {self}>"


@dataclass(frozen=True, slots=True)
class Explanation:
    """If the time ran out, `complete` is false: `satisfiable` may be None, `conflict` may hold
    more than it needs to, and `redundant` may lack some rules. `pool` is a family's.
    """

    satisfiable: bool | None
    conflict: tuple[Premise, ...] = ()
    redundant: tuple[Premise, ...] = ()
    complete: bool = True
    pool: tuple["PoolRule", ...] = ()

    def __str__(self) -> str:
        if not self.pool:
            return self._verdict()
        from gw.compiler.queries.surveying import survey_text

        return f"the base is {self._verdict()}\n\n{survey_text(self.pool)}"

    def _verdict(self) -> str:
        if self.satisfiable is None:
            return "unknown: the time ran out"
        if not self.satisfiable:
            minimal = "and each is needed for that" if self.complete else "but the time ran out"
            ending = "" if self.complete else " before the list was minimal"
            lines = [f"no grid: these cannot all hold, {minimal}{ending}"]
        elif self.redundant:
            lines = ["satisfiable; any one of these rules can go, since the rest imply it"]
        else:
            lines = ["satisfiable, and no rule is redundant" if self.complete else "satisfiable"]
        lines += [f"  {premise}" for premise in self.conflict + self.redundant]
        if self.satisfiable and not self.complete:
            lines.append("the time ran out before every rule was tried")
        return "\n".join(lines)


def explain(
    world: World,
    puzzle: GridLike | None = None,
    *,
    engine: EngineName = "auto",
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Explanation:
    """A minimal set of rules and givens that clash or, if none do, the redundant rules.

    A rule is redundant when the other rules and the givens imply it. The puzzle is by default the
    world's own. `engine` takes the hard questions, and never changes the result. For a family
    with no rule added and no puzzle, it also says what each rule of the pool does to the base.
    """
    deadline = Deadline.after(timeout)
    open_engine(world, engine)  # What it cannot take is refused, even if no question is hard.
    grid = world.givens if puzzle is None else as_grid(world.board, puzzle, marks=True)
    span = world._givens_span if puzzle is None else None
    clues = [*world.rules, *([] if grid is None else givens(grid, span))]
    judge = AutoEngine(replace(world, base=(), added=()), hard=engine)
    try:
        verdict = judge.decide(clues, deadline)
    except OutOfTime:
        return Explanation(None, complete=False)
    if verdict.solution is None:
        return _minimal_conflict(judge, list(verdict.core), deadline, progress)
    redundant: list[Rule] = []
    try:
        for place, rule in enumerate(world.rules):
            progress(place, len(world.rules), rule.name)
            question = [*clues[:place], *clues[place + 1 :], denial(rule, world.board)]
            if judge.decide(question, deadline).solution is None:
                redundant.append(rule)
    except OutOfTime:
        return Explanation(True, redundant=_premises(redundant), complete=False)
    if not world.pool or world.added or puzzle is not None:
        return Explanation(True, redundant=_premises(redundant))
    from gw.compiler.queries.surveying import survey

    pool = survey(world, engine, deadline, progress)
    complete = all(rule.status != "unknown" for rule in pool)
    return Explanation(True, redundant=_premises(redundant), complete=complete, pool=pool)


def _minimal_conflict(
    judge: Engine, untried: list[Rule], deadline: Deadline, progress: Progress
) -> Explanation:
    needed: list[Rule] = []
    total = len(untried)
    with suppress(OutOfTime):
        while untried:
            progress(total - len(untried), total, "shrinking the conflict")
            verdict = judge.decide([*needed, *untried[:-1]], deadline)
            if verdict.solution is None:
                blamed = set(map(id, verdict.core))
                untried = [clue for clue in untried[:-1] if id(clue) in blamed]
            else:
                needed.append(untried.pop())
    return Explanation(False, conflict=_premises(untried + needed[::-1]), complete=not untried)


def _premises(clues: Sequence[Rule]) -> tuple[Premise, ...]:
    return tuple(Premise(clue.name, clue.span) for clue in clues)
