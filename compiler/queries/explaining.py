"""Why a world is empty, or which of its rules are not needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.engines import kernel
from gw.compiler.engines.boolean.clauses import Lit, TooManyClauses
from gw.compiler.engines.boolean.encoder import too_many_clauses
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.sat.cadical import Cadical
from gw.compiler.engines.sat.encoder import CnfEncoder
from gw.compiler.engines.sliced import finish
from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.support.jobs import Deadline, OutOfTime, Progress, no_progress
from gw.compiler.text.reading import GridLike, as_grid
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import Span

_SHARED_SLICES = 5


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
    more than it needs to, and `redundant` may lack some rules.
    """

    satisfiable: bool | None
    conflict: tuple[Premise, ...] = ()
    redundant: tuple[Premise, ...] = ()
    complete: bool = True

    def __str__(self) -> str:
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
    world's own. `engine` takes the hard questions, and never changes the result.
    """
    deadline = Deadline.after(timeout)
    open_engine(world, engine)  # What it cannot take is refused, even if no question is hard.
    grid = world.givens if puzzle is None else as_grid(world.board, puzzle)
    givens = _givens(grid, world._givens_span if puzzle is None else None)
    try:
        trial = _Trial(world, [*world.rules, *givens], engine, deadline)
        core = trial.clash(range(len(trial.rules)))
    except OutOfTime:
        return Explanation(None, complete=False)
    if core is None:
        return _redundant(trial, len(world.rules), progress)
    return _minimal_conflict(trial, core, progress)


def _givens(puzzle: Grid | None, span: Span | None) -> list[Rule]:
    if puzzle is None:
        return []
    board = puzzle.board
    return [
        Rule(f"{board.cell_name(cell)}={board.symbols[s]}", (ir.Domain(cell, 1 << s),), span=span)
        for cell, s in enumerate(puzzle.cells)
        if s != BLANK
    ]


class _Trial:
    """One solver, in which each of `rules` can be assumed, denied or left open.

    There no rule can strengthen another's encoding, so a hard question gets an engine of its own.
    """

    def __init__(
        self, world: World, rules: Sequence[Rule], engine: EngineName, deadline: Deadline
    ) -> None:
        self.rules, self._world, self._engine, self._deadline = rules, world, engine, deadline
        encoder = CnfEncoder(world, (), deadline)
        self._selectors: list[Lit] = []
        for rule in rules:
            literals = []
            for constraint in rule.constraints:
                try:
                    literals.append(encoder.literal(constraint))
                    if len(literals) == len(rule.constraints):
                        literals = [encoder.formula.all_of(literals)]
                except TooManyClauses:
                    raise too_many_clauses(world, constraint) from None
            self._selectors.append(literals[0] if literals else encoder.formula.true)
        self._solver = Cadical(encoder.formula.size)
        finish(self._solver.load(encoder.formula.clauses()), deadline)

    def clash(self, assumed: Sequence[int], denied: int | None = None) -> list[int] | None:
        """None if a grid obeys the rules assumed and breaks the one denied; else enough of them."""
        assumptions = [self._selectors[index] for index in assumed]
        if denied is not None:
            assumptions.append(-self._selectors[denied])
        deciding = self._solver.decide(assumptions)
        try:
            for _ in range(_SHARED_SLICES):
                self._deadline.check()
                next(deciding)
        except StopIteration as decided:
            if decided.value:
                return None
            core = set(self._solver.core(assumptions))
            return [index for index in assumed if self._selectors[index] in core]
        return None if self._has_grid(assumed, denied) else list(assumed)

    def _has_grid(self, assumed: Sequence[int], denied: int | None) -> bool:
        board, rules = self._world.board, [self.rules[index] for index in assumed]
        if denied is not None:
            rules.append(denial(self.rules[denied], board))
        world = replace(self._world, base=tuple(rules), added=())
        name = "sat" if self._engine == "kernel" and not kernel.supports(world) else self._engine
        return open_engine(world, name).find(domains_of(board), self._deadline) is not None

    def premises(self, indexes: Sequence[int]) -> tuple[Premise, ...]:
        return tuple(Premise(self.rules[i].name, self.rules[i].span) for i in sorted(indexes))


def denial(rule: Rule, board: Board) -> Rule:
    """The rule that a grid obeys exactly when it breaks this one."""
    breaches = tuple(way for c in rule.constraints for way in _breaches(c, board))
    return Rule(f"not {rule.name}", (ir.AnyOf(breaches),))


def _breaches(constraint: ir.Constraint, board: Board) -> list[ir.Formula]:
    """Formulas of which at least one holds, exactly when the constraint does not."""
    if not isinstance(constraint, ir.Distinct):
        return [ir.Linear(ir.Sum(0, (), ((1, constraint),)), 0, 0)]
    cells, singles = constraint.cells, tuple(1 << s for s in range(len(board.symbols)))
    if len(cells) > len(singles):
        return [ir.TRUE]
    if len(cells) < len(singles):
        return [ir.Pair(first, second, singles) for first, second in combinations(cells, 2)]
    # In a full group a repeat means a missing symbol, which clause learning refutes far sooner.
    others = (full_mask(board) ^ single for single in singles)
    return [ir.AllOf(tuple(ir.Domain(cell, mask) for cell in cells)) for mask in others]


def _minimal_conflict(trial: _Trial, untried: list[int], progress: Progress) -> Explanation:
    needed: list[int] = []
    total = len(untried)
    try:
        while untried:
            progress(total - len(untried), total, "shrinking the conflict")
            core = trial.clash([*needed, *untried[:-1]])
            if core is None:
                needed.append(untried.pop())
            else:
                untried = sorted(set(core).difference(needed))
    except OutOfTime:
        pass
    return Explanation(False, conflict=trial.premises(needed + untried), complete=not untried)


def _redundant(trial: _Trial, rules: int, progress: Progress) -> Explanation:
    redundant: list[int] = []
    try:
        for index in range(rules):
            progress(index, rules, trial.rules[index].name)
            others = [other for other in range(len(trial.rules)) if other != index]
            if trial.clash(others, denied=index) is not None:
                redundant.append(index)
    except OutOfTime:
        return Explanation(True, redundant=trial.premises(redundant), complete=False)
    return Explanation(True, redundant=trial.premises(redundant))
