"""The statements that constrain cells, each turned into its ground constraints."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial

from gw.compiler import ir
from gw.compiler.grounding.arithmetic import as_formula
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.caching import LibraryCache, inputs_of
from gw.compiler.grounding.expressions import AlreadyReported, Evaluator
from gw.compiler.grounding.kinds import (
    Condition,
    Scope,
    as_condition,
    as_integer,
    as_region,
    as_regions,
    wrong,
)
from gw.compiler.grounding.patterns import Template, pattern_entries, placements
from gw.compiler.values import Place, Value, spell
from gw.compiler.world import Rule
from gw.dsl import syntax
from gw.dsl.diagnostics import Diagnostic, InputError
from gw.dsl.parser import MOST_ERRORS
from gw.dsl.program import is_bundled

_UNBINDING = (
    syntax.RuleDefinition,
    syntax.For,
    syntax.Let,
    syntax.Describe,
    syntax.Expect,
    syntax.Draw,
)


class Constrainer:
    def __init__(self, evaluator: Evaluator, kept: LibraryCache) -> None:
        self.evaluator, self.budget = evaluator, evaluator.budget
        self.grid, self.maths = evaluator.context.grid, evaluator.context.maths
        self.logic = self.maths.logic
        self._inputs = cache(partial(inputs_of, own_functions=evaluator.own_functions))
        self._own_tables: dict[Hashable, tuple[ir.Mask, ...]] = {}
        self._library_tables = kept.tables
        self._reads_cells: dict[syntax.Expression, bool] = {}  # By the condition of a `require`.

    def idle_requirements(self, instances: Iterable[Rule]) -> Iterator[Diagnostic]:
        """Each `require` that read no cell in any round. It may be checking its rule's arguments,
        so it is an error only if the rule says nothing else, and was given numbers for cells.
        """
        idle = [node for node, reads in self._reads_cells.items() if not reads]
        hint = (
            'a cell is written like `r1c2`; to check a number, write `expect condition, "message"`'
        )
        own = [node for node in idle if not is_bundled(node.span)]
        lost: set[object] = set()
        program = self.evaluator.program
        mistyped = set(self._given_numbers(instances) if own and not program.stored else ())
        for rule in program.statements if mistyped else ():
            if isinstance(rule, syntax.RuleDefinition) and rule.name.word in mistyped:
                said = {
                    node.condition if isinstance(node, syntax.Require) else node
                    for node in syntax.walk(rule)
                    if isinstance(node, syntax.Statement) and not isinstance(node, _UNBINDING)
                }
                lost |= said if said.issubset(own) else set()
        for node in own[:MOST_ERRORS]:
            title = "this condition reads no cell" + ", so its rule is lost" * (node in lost)
            yield Diagnostic(title, node.span, "", hint, "error" if node in lost else "warning")

    def _given_numbers(self, instances: Iterable[Rule]) -> Iterator[str]:
        """The rules with several arguments like 12, which is how other tools write r1c2."""
        spellings = {10 * p.row + p.col for p in self.grid.places if max(p.row, p.col) < 10}

        def found(value: Value) -> int:
            if isinstance(value, tuple):
                return sum(map(found, value))
            if isinstance(value, range):
                return sum(spelling in value for spelling in spellings)
            return isinstance(value, int) and value in spellings

        rules, seen = list(instances), set[str]()
        for rule in rules:
            if rule.name not in seen:
                seen.add(rule.name)
                rules += rule.parts
                if found(tuple(rule.arguments.values())) > 1:
                    yield rule.kind

    def ground(self, statement: syntax.Statement, scope: Scope) -> Iterator[ir.Constraint]:
        for constraint in self._constraints(statement, scope):
            for cell in ir.cells_of(constraint) if self.grid.holes else ():
                if (place := self.grid.places[cell]) in self.grid.holes:
                    hint = "a hole can only say where, as in `adjacent(hole)` or `ray(hole, 0, 1)`"
                    raise Misuse(f"{place.name} is a hole, and holds nothing", hint)
            yield constraint

    def _constraints(self, statement: syntax.Statement, scope: Scope) -> Iterator[ir.Constraint]:
        formulas: Iterable[ir.Formula]
        match statement:
            case syntax.Require():
                formulas = [self._require(statement.condition, scope)]
            case syntax.Distinct():
                for group in self._regions(statement.region, scope):
                    if len(cells := {place.cell for place in group}) > 1:
                        yield ir.Distinct(tuple(sorted(cells)))
                return
            case syntax.Restrict(_, region, symbols):
                mask = self.evaluator.read(self._mask, symbols, scope)
                formulas = [self.logic.domain(p.cell, mask) for p in self._cells(region, scope)]
            case syntax.Link(_, source, target, step):
                sources, targets = (
                    self.evaluator.read(as_region, e, scope) for e in (source, target)
                )
                formulas = self._link(sources, targets, step, scope)
            case syntax.Shift(_, region, down, right, step):
                sources = self._cells(region, scope)
                dr, dc = (self.evaluator.read(as_integer, e, scope) for e in (down, right))
                targets = [self.grid.cell(place.row + dr, place.col + dc) for place in sources]
                formulas = self._link(sources, targets, step, scope)
            case syntax.Forbid():
                formulas = self._forbid(statement, scope)
            case _:
                raise Misuse("this statement cannot stand here")
        for formula in formulas:
            yield from self.logic.conjuncts(formula)

    def _regions(self, node: syntax.Expression, scope: Scope) -> list[Sequence[Place]]:
        return self.evaluator.read(partial(as_regions, budget=self.budget), node, scope)

    def _cells(self, node: syntax.Expression, scope: Scope) -> list[Place]:
        return [place for region in self._regions(node, scope) for place in region]

    def _symbol(self, value: Value) -> int:
        if not isinstance(value, int):
            raise wrong("a symbol", value)
        if value not in self.maths.values:
            hint = f"the alphabet is {spell(self.evaluator.context.alphabet or ())}"
            raise Misuse(f"{int(value)} is not in the alphabet", hint)
        return self.maths.values.index(value)

    def _mask(self, value: Value) -> ir.Mask:
        items = (value,) if isinstance(value, int) else self.evaluator.context.items(value)
        return sum({1 << self._symbol(item) for item in items})

    def _link(
        self,
        sources: Sequence[Place],
        targets: Sequence[Place],
        step: syntax.Expression | None,
        scope: Scope,
    ) -> Iterator[ir.Formula]:
        if len(sources) != len(targets):
            raise Misuse(
                f"`link` needs regions of one length, not {len(sources)} and {len(targets)}"
            )
        places, count = (
            self.evaluator.read(as_integer, step, scope) if step else 0,
            self.logic.symbols,
        )
        self.budget.spend(len(sources) + count // 4)
        forward = tuple([1 << (symbol + places) % count for symbol in range(count)])
        backward = tuple([1 << (symbol - places) % count for symbol in range(count)])
        for source, target in zip(sources, targets, strict=True):
            if source is target:
                yield as_formula(places % count == 0)
            elif source.cell < target.cell:
                yield self.logic.pair(source.cell, target.cell, forward)
            else:
                yield self.logic.pair(target.cell, source.cell, backward)

    def _require(self, condition: syntax.Expression, scope: Scope) -> ir.Formula:
        def build() -> Condition:
            short_cuts = self.evaluator.short_cuts
            held = self.evaluator.read(as_condition, condition, scope)
            may_read = not isinstance(held, bool) or self.evaluator.short_cuts > short_cuts
            self._reads_cells[condition] = may_read or self._reads_cells.get(condition, False)
            return held

        if (inputs := self._inputs(condition)) is None:
            return as_formula(build())
        return self._shared(condition, [self._peek(node, scope) for node in inputs], build)

    def _peek(self, node: syntax.Expression, scope: Scope) -> Value | None:
        """Its value, if it has one. A condition may stop before it comes to a faulty part."""
        try:
            return self.evaluator.value(node, scope)
        except (InputError, AlreadyReported):
            return None

    def _shared(
        self, node: syntax.Node, inputs: Sequence[Value | None], build: Callable[[], Condition]
    ) -> ir.Formula:
        """`build()`, or the table that it gave for two other cells in the same roles.

        Requires that the formula depends on nothing but `node` and what the inputs hold.
        """
        cells = sorted({item.cell for item in inputs if type(item) is Place})
        if len(cells) != 2:
            return as_formula(build())
        roles: list[object] = [node, self.maths.values]
        for item in inputs:
            if type(item) is Place:
                roles.append(item.cell == cells[0])
            elif isinstance(item, int):
                roles.append((type(item), item))
            else:
                return as_formula(build())
        tables = self._library_tables if is_bundled(node.span) else self._own_tables
        if table := tables.get(key := tuple(roles)):
            self.budget.spend(4)
            return ir.Pair(cells[0], cells[1], table)
        formula = as_formula(build())
        if isinstance(formula, ir.Pair):
            tables[key] = formula.allowed
        return formula

    def _forbid(self, pattern: syntax.Forbid, scope: Scope) -> Iterator[ir.Formula]:
        evaluator, maths = self.evaluator, self.maths
        wanted: list[int | str] = []  # A symbol, or the name of a variable.
        for entry in pattern_entries(pattern).values():
            if isinstance(entry, syntax.Name) and evaluator.lookup(entry, scope) is None:
                wanted.append(entry.word)
            else:
                wanted.append(evaluator.read(self._symbol, entry, scope))

        def absent(cells: list[Place]) -> Condition:
            variables: Scope = {}
            matches: list[Condition] = []
            for want, place in zip(wanted, cells, strict=True):
                if isinstance(want, int):
                    matches.append(self.logic.domain(place.cell, 1 << want))
                elif want in variables:
                    matches.append(maths.compare("==", variables[want], place))
                else:
                    variables[want] = maths.number(place)
            if pattern.condition:
                matches.append(evaluator.read(as_condition, pattern.condition, scope | variables))
            return maths.negate(maths.all_of(matches))

        parts = self._inputs(pattern.condition) if pattern.condition else []
        names = [part for part in parts or () if isinstance(part, syntax.Name)]
        outer = [self._peek(name, scope) for name in names if name.word not in wanted]
        # Any other part might read one of the pattern's variables.
        sharable = names == parts and not any(isinstance(item, Place) for item in outer)
        inputs = [*outer, *(want if isinstance(want, int) else -1 for want in wanted)]
        template = Template(absent, self.grid)
        for region in self._regions(pattern.region, scope) if pattern.region else [self.grid.cells]:
            for cells in placements(pattern, self.grid, region):
                if sharable and len(cells) == 2:
                    yield self._shared(pattern, [*inputs, *cells], partial(absent, cells))
                else:
                    yield template.at(cells)
