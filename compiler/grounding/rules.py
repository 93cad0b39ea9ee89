"""Runs blocks of statements, and grounds each instance of a rule once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple, cast

from gw.compiler import ir
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.caching import LibraryCache, is_general
from gw.compiler.grounding.constraints import Constrainer
from gw.compiler.grounding.expressions import AlreadyReported, Evaluator
from gw.compiler.grounding.kinds import Scope, as_argument, as_condition, sort_key
from gw.compiler.values import UNSPELT, Value, spell
from gw.compiler.world import Definition, Description, Rule, Slots
from gw.dsl import syntax
from gw.dsl.diagnostics import Diagnostic, InputError, Span, bad_input
from gw.dsl.parser import MOST_ERRORS
from gw.dsl.program import is_bundled

_LONGEST_NAME_IN_A_HINT = 60


class GiveUp(Exception):
    """Nothing more can be checked. The errors so far are the whole report."""


class _Applying(NamedTuple):
    definition: Definition
    name: str
    span: Span


class Errors:
    """Collects one error for each place, so that a run reports all that it can."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.budget = evaluator.budget
        self.found: dict[Span | None, Diagnostic] = {}
        self.failures = 0
        self.applying: list[_Applying] = []

    def record(self, error: Exception, span: Span) -> None:
        self.failures += 1
        if isinstance(error, Misuse):
            error = bad_input(error.title, span, hint=error.hint)
        elif isinstance(error, RecursionError):
            error = bad_input(f"this nests past the limit of {syntax.NESTING_LIMIT}", span)
        for problem in map(self._for_the_user, getattr(error, "diagnostics", ())):
            self.found.setdefault(problem.span, problem)
        if self.budget.left < 0 or len(self.found) >= MOST_ERRORS:
            raise GiveUp

    def _for_the_user(self, problem: Diagnostic) -> Diagnostic:
        own = [applying for applying in self.applying if not is_bundled(applying.span)]
        if not own or problem.span is None:
            return problem
        definition, name, span = own[-1]
        if is_bundled(problem.span):
            hint = (
                f"the rule is `{definition.signature}`" if definition.parameters else problem.hint
            )
            return replace(problem, span=span, label=f"in this rule, at {problem.span}", hint=hint)
        if len(name) > _LONGEST_NAME_IN_A_HINT:
            name = definition.name
        return replace(problem, label=f"in `{name}`, applied at {span}")

    @contextmanager
    def at(self, span: Span) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            self.record(error, span)


_FAULTS = (InputError, Misuse, AlreadyReported, RecursionError)


class _Described(NamedTuple):
    tokens: Description
    slots: Slots


@dataclass
class _Body:
    constraints: dict[ir.Constraint, Span] = field(default_factory=dict)
    description: _Described | None = None
    inherited: dict[Any, _Described] = field(default_factory=dict)  # By the key of its instance.
    parts: dict[Any, Rule] = field(default_factory=dict)


def _defined(rule: syntax.RuleDefinition) -> Definition:
    parameters = tuple(parameter.word for parameter in rule.parameters)
    return Definition(rule.name.word, parameters, rule.meaning, rule.signature, rule.span)


def _name_of(instance: syntax.Instance, values: list[Value]) -> str:
    spelt = []
    for (keyword, node), value in zip(instance.arguments, values, strict=True):
        text = spell(value)
        text = "".join(node.span.text.split()) if text == UNSPELT else text
        spelt.append(f"{keyword.word}={text}" if keyword else text)
    return instance.rule.word + (f"({','.join(spelt)})" if spelt else "")


class RuleGrounder:
    skipped: tuple[type[syntax.Statement], ...] = (syntax.Draw,)  # Only a picture reads these.

    def __init__(self, evaluator: Evaluator, errors: Errors, kept: LibraryCache) -> None:
        self.evaluator, self.errors, self.budget = evaluator, errors, evaluator.budget
        self.constrainer, self._bodies = Constrainer(evaluator, kept), kept.bodies
        self._instances: dict[Any, tuple[Rule, dict[Any, _Described]]] = {}
        self._defined = cache(_defined)

    def run(
        self,
        block: Iterable[syntax.Statement],
        outer: Scope,
        visit: Callable[[syntax.Statement, Scope], None],
    ) -> None:
        """Unroll `let`, `for` and `apply`, and visit each statement that is left."""
        scope = outer
        for statement in block:
            if isinstance(statement, self.skipped):
                continue
            try:
                self.budget.spend(1)
                if statement in self.evaluator.faulty or isinstance(statement, syntax.Broken):
                    raise AlreadyReported
                if isinstance(statement, syntax.Let):
                    scope = dict(outer) if scope is outer else scope
                    scope[statement.key] = self.evaluator.bound_by(statement, scope)
                elif isinstance(statement, syntax.For):
                    self._loop(statement, scope, visit)
                elif isinstance(statement, syntax.Expect):
                    self._expect(statement, scope)
                elif isinstance(statement, syntax.Apply):
                    self.run(statement.instances, scope, visit)
                else:
                    visit(statement, scope)
            except _FAULTS as error:
                self.errors.record(error, statement.span)
                if isinstance(statement, syntax.Let | syntax.Expect | syntax.Broken):
                    return  # What follows may rely on it.

    def _expect(self, statement: syntax.Expect, scope: Scope) -> None:
        held = self.evaluator.read(as_condition, statement.condition, scope)
        if not isinstance(held, bool):
            raise Misuse("`expect` may not depend on what cells hold", "for that, write `require`")
        if not held:
            raise Misuse(self._filled_in(statement.message, scope))

    def _loop(
        self, loop: syntax.For, scope: Scope, visit: Callable[[syntax.Statement, Scope], None]
    ) -> None:
        self.evaluator.refuse_endless(loop.header, loop.body, scope)
        failures = self.errors.failures
        for inner in self.evaluator.unroll(loop.header, scope):
            self.run(loop.body, inner, visit)
            if self.errors.failures > failures:
                return

    def instance(self, instance: syntax.Instance, scope: Scope) -> Rule:
        """The grounded instance, spelt as it was when first met."""
        if (written := self.evaluator.program.rules.get(instance.rule.word)) is None:
            raise Misuse(f"unknown rule `{instance.rule.word}`")
        definition = self._defined(written)
        parameters = definition.parameters
        words = [
            a.keyword.word if a.keyword else p
            for a, p in zip(instance.arguments, parameters, strict=False)
        ]
        if len(instance.arguments) != len(parameters) or set(words) != set(parameters):
            raise Misuse(f"`{instance.rule.word}` cannot be applied like this")
        values = [self.evaluator.value(argument.value, scope) for argument in instance.arguments]
        arguments = {p: values[words.index(p)] for p in parameters}
        key = (definition.name, *[sort_key(value, self.budget) for value in arguments.values()])
        if (known := self._instances.get(key)) is None:
            self._check_kinds(written, arguments, instance)
            name = _name_of(instance, values)
            body = self._kept_body(written, arguments, name, instance.span)
            described = {key: body.description} if body.description else body.inherited
            in_order = [described[inner] for inner in sorted(described)]
            rule = Rule(
                name,
                tuple(body.constraints),
                tuple([description.tokens for description in in_order]),
                instance.span,
                tuple(body.constraints.values()),
                key,
                definition,
                arguments,
                tuple([description.slots for description in in_order]),
                tuple(body.parts.values()),
            )
            known = self._instances[key] = rule, described
        return known[0]

    def _check_kinds(
        self, rule: syntax.RuleDefinition, arguments: Scope, instance: syntax.Instance
    ) -> None:
        try:
            for parameter in rule.parameters:
                as_argument(parameter, self.budget, arguments[parameter.word])
        except Misuse as misuse:
            label = f"the rule is `{rule.signature}`"
            raise bad_input(misuse.title, instance.span, label, misuse.hint) from None

    def _kept_body(
        self, definition: syntax.RuleDefinition, scope: Scope, name: str, span: Span
    ) -> _Body:
        """`_body`, from an earlier world with this board if it must come out the same."""
        if not is_general(definition, scope, self.evaluator.program):
            return self._body(definition, scope, name, span)
        key = (self.evaluator.context.grid.board, definition, *map(spell, scope.values()))
        if kept := self._bodies.get(key):
            body, steps = cast(tuple[_Body, int], kept)
            if steps <= self.budget.left and len(self.errors.applying) < syntax.NESTING_LIMIT:
                self.budget.spend(steps)
                return body
        left, failures = self.budget.left, self.errors.failures
        body = self._body(definition, scope, name, span)
        if self.errors.failures == failures and not body.parts:  # Parts are the program's rules.
            self._bodies[key] = body, left - self.budget.left
        return body

    def _body(
        self, definition: syntax.RuleDefinition, scope: Scope, name: str, span: Span
    ) -> _Body:
        if len(self.errors.applying) >= syntax.NESTING_LIMIT:
            raise Misuse(
                f"rules apply one another past the nesting limit of {syntax.NESTING_LIMIT}"
            )
        body = _Body()

        def visit(statement: syntax.Statement, scope: Scope) -> None:
            if isinstance(statement, syntax.Instance):
                inner = self.instance(statement, scope)
                described = self._instances[inner._key][1]
                self.budget.spend(len(inner.constraints) + len(described))
                body.constraints.update(zip(inner.constraints, inner.origins, strict=True))
                body.inherited.update(described)
                body.parts[inner._key] = inner
            elif isinstance(statement, syntax.Describe):
                if body.description:
                    raise Misuse("a rule describes itself only once")
                tokens, slots = zip(*[self._slot(s, scope) for s in statement.slots], strict=True)
                body.description = _Described(tokens, slots)
            else:
                for constraint in self.constrainer.ground(statement, scope):
                    body.constraints.setdefault(constraint, statement.span)

        self.errors.applying.append(_Applying(self._defined(definition), name, span))
        try:
            self.run(definition.body, scope, visit)
        finally:
            self.errors.applying.pop()
        return body

    def _slot(self, slot: syntax.Expression, scope: Scope) -> tuple[str, Value]:
        """The token, and the value that it spells."""
        if isinstance(slot, syntax.Sequence):
            tokens, values = zip(*[self._slot(item, scope) for item in slot.items], strict=True)
            return f"({','.join(tokens)})", values
        value: Value
        if isinstance(slot, syntax.Name):
            word = slot.word
            if word in scope and word != syntax.WILDCARD:
                value = scope[word]
            else:
                value = self.evaluator.context.grid.by_name.get(word, word)
        elif isinstance(slot, syntax.String):
            value = self._filled_in(slot, scope)
        else:
            value = self.evaluator.value(slot, scope)
        return self._text(value), value

    def _filled_in(self, text: syntax.String, scope: Scope) -> str:
        value = self.evaluator.value
        return syntax.PLACEHOLDER.sub(
            lambda m: self._text(value(syntax.Name(text.span, m[1]), scope)), text.value
        )

    def _text(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        if not isinstance(value, range):
            sort_key(value, self.budget)  # Pays for every item, before any is spelt.
        if UNSPELT in (spelt := spell(value)):
            raise Misuse("a description may not depend on what cells hold")
        return spelt
