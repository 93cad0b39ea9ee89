"""Runs a generator's statements: its base and `solution` blocks once, its `clues` for each grid."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from gw.compiler import ir, limits
from gw.compiler.generating.solved import Reading, SolvedEvaluator
from gw.compiler.grid import Cells
from gw.compiler.grounding.assembly import Assembly
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.grounding.chance import Chance
from gw.compiler.grounding.declarations import declare_board
from gw.compiler.grounding.expressions import unchecked_evaluator
from gw.compiler.grounding.kinds import Scope, as_condition, as_integer, as_regions
from gw.compiler.grounding.rules import Errors, GiveUp, RuleGrounder
from gw.compiler.values import Value, places_in
from gw.compiler.world import Rule
from gw.dsl import syntax
from gw.dsl.diagnostics import InputError, bad_input
from gw.dsl.program import Program

_MOST_INSTANCES = 20_000  # That are remembered, before grounding starts afresh.
_FEW_VALUES = 12  # Of a `?`: testing so many known instances is quicker than working it out.


@dataclass(frozen=True, slots=True, eq=False)
class Clue:
    """An instance that may stand in a puzzle, with its arguments in order; or else a given."""

    rule: Rule
    cells: tuple[ir.Cell, ...]
    values: tuple[Value, ...] | None

    @property
    def is_given(self) -> bool:
        return self.values is None


class Block(NamedTuple):
    kept: bool
    clues: list[Clue]


class Sites:
    """A generator under one layout.

    `world` is its base. A solution is drawn from `drawn`, which has the `solution` blocks too.
    `lawful` has only their instances, which may be the rules of the genre, and `laws` are their
    constraints.
    """

    def __init__(self, program: Program, layouts: Chance, kept: LibraryCache) -> None:
        self.evaluator = evaluator = unchecked_evaluator(program)
        evaluator.layouts = layouts
        self._errors, self._kept = Errors(evaluator), kept
        self._odds: tuple[syntax.Odds, Scope] | None = None
        with self._reporting(), self._errors.at(program.entry.line_span(1)):
            assembly = Assembly(evaluator, self._errors, declare_board(evaluator), kept)
            self.world, self._grounder = assembly.world(), assembly.grounder
            tastes = self._tastes()
        self.drawn = replace(self.world, added=(*self.world.added, *tastes))
        laws = [rule for rule in tastes if rule.definition]
        self.lawful = replace(self.world, added=(*self.world.added, *laws))
        self.laws = {constraint for rule in laws for constraint in rule.constraints}
        self.blocks = [s for s in program.statements if isinstance(s, syntax.Clues)]
        kept_sites = (s for block in self.blocks if block.kept for s in block.body)
        # A kept clue that stands in no loop, such as `Nurikabe(…)`, is about the whole puzzle.
        self._whole = {s.instance.rule.word: s for s in kept_sites if isinstance(s, syntax.Site)}
        self._refuse_restated()
        clued = frozenset(cell for rule in self.world.rules for cell in rule.cells)
        self._solved = SolvedEvaluator(evaluator, clued)
        self._runner = RuleGrounder(self._solved, self._errors, kept)
        self._instances: dict[tuple[syntax.Instance, tuple[Value, ...]], Clue] = {}
        # By all but their `?`: the instances for each value of it, with None for a faulty one.
        self._places: dict[tuple[syntax.Instance, tuple[Value, ...]], dict[Value, Clue | None]] = {}
        self._givens: dict[tuple[ir.Cell, int], Clue] = {}

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        self.evaluator.budget.left = limits.GROUNDING_STEPS
        with suppress(GiveUp):
            yield
        if self._errors.found:
            raise InputError(*self._errors.found.values())

    def _refuse_restated(self) -> None:
        for rule in self.world.rules:
            site = self._whole.get(rule.kind)
            if site and rule.span and rule.span.file != site.span.file:
                title = f"the generator applies `{rule.kind}` itself, once for each puzzle"
                raise bad_input(title, rule.span, hint="leave it out of the draft")

    def lost_rule(self, solution: Cells, clues: Iterable[Clue]) -> str:
        """The genre's own rule, if that comes as a clue and this solution breaks it."""
        stated, reading = {clue.rule.kind for clue in clues}, Reading(solution)
        lost = [k for k, site in self._whole.items() if k not in stated and not site.condition]
        return lost[0] if lost and not all(map(reading.__getitem__, self.laws)) else ""

    def _tastes(self) -> list[Rule]:
        rules: list[Rule] = []

        def visit(statement: syntax.Statement, scope: Scope) -> None:
            if isinstance(statement, syntax.Odds):
                self._odds = statement, dict(scope)
            elif isinstance(statement, syntax.Instance):
                rules.append(self._grounder.instance(statement, scope))
            else:
                constraints = tuple(self._grounder.constrainer.ground(statement, scope))
                rules.append(Rule(statement.span.text, constraints, span=statement.span))

        for block in self.evaluator.program.statements:
            if isinstance(block, syntax.Solution):
                self._grounder.run(block.body, {}, visit)
        return rules

    def odds(self, chance: Chance) -> list[int] | None:
        """They may be a random choice too, which is made for each puzzle."""
        if self._odds is None:
            return None
        statement, scope = self._odds
        self.evaluator.budget.left, self.evaluator.context.chance = limits.GROUNDING_STEPS, chance
        try:
            return self.evaluator.read(self._as_odds, statement.weights, scope)
        finally:
            self.evaluator.context.chance = None

    def _as_odds(self, value: Value) -> list[int]:
        odds = list(map(as_integer, self.evaluator.context.items(value)))
        symbols = len(self.world.board.symbols)
        if len(odds) != symbols or min(odds) < 0:
            raise Misuse(f"`odds` takes a number from 0 up for each of the {symbols} symbols")
        return odds

    def clues(self, solution: Cells, chance: Chance) -> list[Block]:
        """What each `clues` block offers for this solution. With no block, any cell is a given."""
        if not self.blocks:
            cells = self.evaluator.context.grid.cells
            return [Block(False, [self.given(place.cell, solution) for place in cells])]
        if len(self._instances) > _MOST_INSTANCES:
            self._forget_instances()
            self._places = {}
        self._solved.turn_to(solution, chance)
        found: list[Block] = []
        seen: set[object] = {rule._key for rule in self.world.rules}

        def visit(statement: syntax.Statement, scope: Scope) -> None:
            for clue in self._offered(statement, scope):
                if (key := clue.rule._key or clue) not in seen:
                    seen.add(key)
                    found[-1].clues.append(clue)

        with self._reporting():
            for block in self.blocks:
                found.append(Block(block.kept, []))
                self._runner.run(block.body, {}, visit)
        return found

    @property
    def used_chance(self) -> bool:
        """Whether the last clues came of a random choice, and not of their solution alone."""
        return self._solved.context.has_rolled

    def _forget_instances(self) -> None:
        self._grounder = RuleGrounder(self.evaluator, self._errors, self._kept)
        self._instances = {}

    def given(self, cell: ir.Cell, solution: Cells) -> Clue:
        if (key := (cell, solution[cell])) not in self._givens:
            rule = Rule(self.world.board.cell_name(cell), (ir.Domain(cell, 1 << solution[cell]),))
            self._givens[key] = Clue(rule, (cell,), None)
        return self._givens[key]

    def _offered(self, statement: syntax.Statement, scope: Scope) -> list[Clue]:
        solved = self._solved
        if isinstance(statement, syntax.GivenSites):
            regions = solved.read(lambda v: as_regions(v, solved.budget), statement.region, scope)
            places = (place for place in chain(*regions) if place not in solved.context.grid.holes)
            return [self.given(place.cell, solved.reading.grid) for place in places]
        assert isinstance(statement, syntax.Site)
        if statement.condition and not solved.read(as_condition, statement.condition, scope):
            return []
        instance, values, unknown = statement.instance, list[Value](), None
        for at, (_, node) in enumerate(instance.arguments):
            unknown = at if isinstance(node, syntax.Unknown) else unknown
            values.append(0 if unknown == at else solved.value(node, scope))
        if unknown is None:
            clue: Clue | None = self._instance(instance, tuple(values))
        else:
            clue = self._read_off(instance, values, unknown)
        return [clue] if clue and self._holds(clue) else []

    def _holds(self, clue: Clue) -> bool:
        return all(map(self._solved.reading.__getitem__, clue.rule.constraints))

    def _instance(self, instance: syntax.Instance, values: tuple[Value, ...]) -> Clue:
        if (clue := self._instances.get((instance, values))) is None:
            scope = {str(at): value for at, value in enumerate(values)}
            arguments = tuple(
                syntax.Argument(keyword, syntax.Name(node.span, str(at)))
                for at, (keyword, node) in enumerate(instance.arguments)
            )
            rule = self._grounder.instance(replace(instance, arguments=arguments), scope)
            in_order = tuple(rule.arguments.values())
            cells = tuple(place.cell for place in places_in(in_order))
            clue = self._instances[instance, values] = Clue(rule, cells, in_order)
        return clue

    def _read_off(self, instance: syntax.Instance, values: list[Value], at: int) -> Clue | None:
        """The instance whose `?` the rule equates with something, or else the least that holds."""
        known = self._places.setdefault((instance, tuple(values)), {})

        def with_value(value: Value) -> Clue:
            return self._instance(instance, (*values[:at], value, *values[at + 1 :]))

        definition = self.evaluator.program.rules[instance.rule.word]
        words = [
            (argument.keyword or parameter).word
            for argument, parameter in zip(instance.arguments, definition.parameters, strict=True)
        ]
        if equated := _equated(definition, words[at]):
            for clue in known.values() if len(known) <= _FEW_VALUES else ():
                if clue and self._holds(clue):
                    return clue
            lets, side = equated
            scope = dict(zip(words, values, strict=True))
            try:
                for let in lets:
                    scope[let.key] = self._solved.bound_by(let, scope)
                value = self._solved.value(side, scope)
            except InputError:
                with_value(0)  # Its complaint points at the user's line.
                raise
            value = self._solved.context.maths.number(value) if _is_single(value) else value
            known[value] = with_value(value)
            return known[value]
        board, faults, errors = self.world.board, None, self._errors
        largest = max(board.size, max(board.values) * max(board.height, board.width))
        for number in range(min(0, *board.values), largest + 1):
            if number not in known:
                earlier, failures = errors.found.copy(), errors.failures
                known[number] = with_value(number)
                # An `expect` may refuse some values. That is no failure, which would end a loop.
                if errors.failures > failures:
                    known[number], faults = None, faults or errors.found
                    errors.found, errors.failures = earlier, failures
                    self._forget_instances()
            if (clue := known[number]) and self._holds(clue):
                return clue
        if faults and not any(known.values()):
            raise InputError(*faults.values())
        return None


def _is_single(value: Value) -> bool:
    return not isinstance(value, tuple | range | str)


@lru_cache(maxsize=256)
def _equated(
    rule: syntax.RuleDefinition, word: str
) -> tuple[list[syntax.Let], syntax.Expression] | None:
    """What the rule requires its parameter to equal, and the `let`s that come before."""

    def reads_it(node: syntax.Node) -> bool:
        return any(isinstance(n, syntax.Name) and n.word == word for n in syntax.walk(node))

    lets: list[syntax.Let] = []
    for statement in rule.body:
        if isinstance(statement, syntax.Let):
            if reads_it(statement):
                return None
            lets.append(statement)
        elif isinstance(statement, syntax.Require):
            whole = statement.condition
            is_and = isinstance(whole, syntax.Chain) and whole.operators[0] == "and"
            for part in syntax.parts(whole) if is_and else [whole]:
                if isinstance(part, syntax.Chain) and part.operators == ("==",):
                    for one, other in (part.operands, part.operands[::-1]):
                        if isinstance(one, syntax.Name) and reads_it(one) and not reads_it(other):
                            return lets, other
    return None
