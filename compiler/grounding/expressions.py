"""Evaluates expressions, and unrolls the headers of loops."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar, cast

from gw.compiler.grounding import lists
from gw.compiler.grounding.arithmetic import Arithmetic
from gw.compiler.grounding.budget import Budget, Misuse
from gw.compiler.grounding.builtins import CONSTANTS, FUNCTIONS, KINDS, Context
from gw.compiler.grounding.chance import Chance
from gw.compiler.grounding.formulas import Logic
from gw.compiler.grounding.kinds import (
    LISTS,
    Condition,
    Scope,
    as_argument,
    as_condition,
    as_integer,
    as_list,
    entries_of,
    wrong,
)
from gw.compiler.values import Filtered, Place, Value
from gw.dsl import syntax
from gw.dsl.diagnostics import InputError, bad_input
from gw.dsl.program import Program, sees_symbols

_T = TypeVar("_T")


class AlreadyReported(Exception):
    """This needs a value whose own error has been reported."""


class _Function(NamedTuple):
    """A function of a block, with the names that were in scope where it was defined."""

    let: syntax.Let
    scope: Scope


class Evaluator:
    def __init__(
        self, program: Program, faulty: set[syntax.Statement], own_functions: set[str]
    ) -> None:
        self.program, self.faulty, self.own_functions = program, faulty, own_functions
        self.short_cuts = 0  # How often a fixed condition has left a part unread.
        self.budget = Budget()
        self.context = Context(self.budget, Arithmetic((), Logic(0, self.budget)))
        self.symbols: Scope = {}
        self.layouts = Chance(0)  # What a `layout` draws from.
        self._lets: dict[syntax.Let, Value] = {}
        self._started: set[syntax.Let] = set()
        self._by_kind: dict[type, Callable[[Any, Scope], Value]] = {
            syntax.Integer: lambda node, _: node.value,
            syntax.String: lambda node, _: node.value,
            syntax.CellName: lambda node, _: self.context.grid.named(node.row, node.column),
            syntax.Name: self._name,
            syntax.Sequence: self._sequence,
            syntax.Comprehension: self._comprehension,
            syntax.Prefix: self._prefix,
            syntax.Chain: self._chain,
            syntax.Choice: self._choice,
            syntax.Call: self._call,
            syntax.Index: self._index,
            syntax.Attribute: self._attribute,
        }

    def value(self, node: syntax.Expression, scope: Scope) -> Value:
        self.budget.left -= 1
        try:
            return self._by_kind[type(node)](node, scope)
        except Misuse as misuse:
            raise bad_input(misuse.title, node.span, hint=misuse.hint) from None

    def read(self, kind: Callable[[Value], _T], node: syntax.Expression, scope: Scope) -> _T:
        """The value, converted by `kind`, whose complaint points at the expression."""
        try:
            return kind(self.value(node, scope))
        except Misuse as misuse:
            raise bad_input(misuse.title, node.span, hint=misuse.hint) from None

    def top_level(self, let: syntax.Let) -> Value:
        """A top-level value is worked out on first use, since it may stand above `grid`."""
        if let in self.faulty:
            raise AlreadyReported
        if let in self._started and let not in self._lets:
            raise Misuse(f"`{let.name.word}` depends on itself")
        if let not in self._lets:
            self._started.add(let)
            outer = self.context.chance
            self.context.chance = self.layouts if isinstance(let, syntax.Layout) else None
            try:
                self._lets[let] = self.value(let.value, {})
            finally:
                self.context.chance = outer
                self._started.remove(let)
        return self._lets[let]

    def forget_values(self) -> None:
        """All but the layouts, which are drawn once."""
        self._lets = {k: v for k, v in self._lets.items() if isinstance(k, syntax.Layout)}

    def bound_by(self, let: syntax.Let, scope: Scope) -> Value:
        """What a `let` in a block puts in scope. No name can read a function's key."""
        if let.parameters is None:
            return self.value(let.value, scope)
        return cast(Value, _Function(let, dict(scope)))

    def lookup(self, name: syntax.Name, scope: Scope) -> Value | None:
        word = name.word
        if word in scope:
            return scope[word]
        if (let := self.program.let_for(word, name.span)) is not None:
            return self.top_level(let)
        if word in self.symbols and sees_symbols(name.span):
            return self.symbols[word]
        return CONSTANTS[word](self.context) if word in CONSTANTS else None

    def _name(self, name: syntax.Name, scope: Scope) -> Value:
        if (found := self.lookup(name, scope)) is None:
            raise Misuse(f"`{name.word}` has no value here")
        return found

    def _sequence(self, node: syntax.Sequence, scope: Scope) -> Value:
        return tuple([self.value(item, scope) for item in node.items])

    def _comprehension(self, node: syntax.Comprehension, scope: Scope) -> Value:
        rounds = self.rounds(node.header, scope)
        entries = [(self.value(node.item, inner), held) for inner, held in rounds]
        if all(held is True for _, held in entries):
            return tuple([item for item, _ in entries])
        return Filtered(entries)

    def _choice(self, node: syntax.Choice, scope: Scope) -> Value:
        maths, held = self.context.maths, self.read(as_condition, node.condition, scope)
        if isinstance(held, bool):
            self.short_cuts += 1
            return self.value(node.chosen if held else node.otherwise, scope)
        chosen, otherwise = self.value(node.chosen, scope), self.value(node.otherwise, scope)
        return lists.pick(maths, [(chosen, held), (otherwise, maths.negate(held))])

    def _prefix(self, node: syntax.Prefix, scope: Scope) -> Value:
        maths = self.context.maths
        if node.operator == "not":
            return maths.negate(self.read(as_condition, node.operand, scope))
        return maths.add([(-1, self.read(maths.number, node.operand, scope))])

    def _chain(self, node: syntax.Chain, scope: Scope) -> Value:
        maths, operator, operands = self.context.maths, node.operators[0], node.operands
        if operator in ("and", "or", "implies"):
            return self._logical(operator, operands, scope)
        if operator == "xor":
            return lists.odd_count(maths, [self.read(as_condition, o, scope) for o in operands])
        if operator in ("+", "-"):
            return self._additive(node, scope)
        if operator in ("*", "/", "%"):
            result = self.read(maths.number, operands[0], scope)
            for symbol, operand in zip(node.operators, operands[1:], strict=True):
                other = self.read(maths.number, operand, scope)
                result = (
                    maths.multiply(result, other)
                    if symbol == "*"
                    else maths.divide(symbol, result, other)
                )
            return result
        if operator == "..":
            if all(isinstance(operand, syntax.CellName) for operand in operands):
                hint = "for the cells from one to the other, write `rect(r, c, h, w)`"
                raise Misuse("the ends of a range may not depend on what cells hold", hint)
            first, last = (self.read(as_integer, operand, scope) for operand in operands)
            return range(first, last + 1)
        left, right = self.value(operands[0], scope), self.value(operands[1], scope)
        if operator in ("in", "not in"):
            found = lists.contains(maths, right, left)
        elif operator in ("==", "!="):
            found = lists.equal(maths, left, right)
        else:
            return maths.compare(operator, left, right)
        return found if operator in ("in", "==") else maths.negate(found)

    def _logical(self, operator: str, operands: Sequence[syntax.Expression], scope: Scope) -> Value:
        """A side that is known and decides ends it, so `i > 1 and line[i - 1] == 2` is safe."""
        maths, decisive = self.context.maths, operator != "and"
        conditions: list[Condition] = []
        for operand in operands:
            condition = self.read(as_condition, operand, scope)
            if operator == "implies" and not conditions:
                condition = maths.negate(condition)
            conditions.append(condition)
            if condition is decisive:
                self.short_cuts += len(conditions) < len(operands)
                break
        return maths.any_of(conditions) if decisive else maths.all_of(conditions)

    def _additive(self, node: syntax.Chain, scope: Scope) -> Value:
        values = [self.value(operand, scope) for operand in node.operands]
        if any(isinstance(value, (*LISTS, Filtered)) for value in values):
            if "-" in node.operators:
                raise Misuse("lists cannot be subtracted", "`without(list, other)` removes items")
            if not all(isinstance(value, (*LISTS, Filtered, Place)) for value in values):
                hint = "write `sum(list) + n` to add, or `list + [n]` to join"
                raise Misuse("`+` joins two lists or adds two numbers", hint)
            if any(isinstance(value, Filtered) for value in values):
                return Filtered([e for value in values for e in entries_of(value, self.budget)])
            return tuple([item for value in values for item in self.context.items(value)])
        maths = self.context.maths
        signs = [1, *[1 if operator == "+" else -1 for operator in node.operators]]
        return maths.add(zip(signs, map(maths.number, values), strict=True))

    def _call(self, node: syntax.Call, scope: Scope) -> Value:
        name, context = node.function.word, self.context
        key = syntax.function_key(name)
        if key in scope:
            return self._own_call(cast(_Function, scope[key]), node, scope)
        if let := self.program.let_for(key, node.span):
            return self._own_call(_Function(let, {}), node, scope)
        if name not in FUNCTIONS or len(node.arguments) != len(KINDS[name]):
            raise Misuse(f"`{name}` cannot be called like this")
        arguments = [
            context.argument(parameter, self.value(argument, scope))
            for parameter, argument in zip(KINDS[name], node.arguments, strict=True)
        ]
        context.call = node, scope
        return FUNCTIONS[name](context, *arguments)

    def _own_call(self, function: _Function, call: syntax.Call, scope: Scope) -> Value:
        let, inner = function.let, dict(function.scope)
        name, parameters = let.name.word, let.parameters or ()
        if let in self.faulty:
            raise AlreadyReported
        if (wanted := len(parameters)) != len(call.arguments):
            title = f"`{name}` takes {wanted} argument{'s' * (wanted != 1)}"
            hint = f"write `{name}({', '.join(parameter.word for parameter in parameters)})`"
            raise Misuse(f"{title}, not {len(call.arguments)}", hint)
        self.budget.spend(1)
        for parameter, argument in zip(parameters, call.arguments, strict=True):
            check = partial(as_argument, parameter, self.budget)
            inner[parameter.word] = self.read(check, argument, scope)
        try:
            return self.value(let.value, inner)
        except InputError as error:
            label = f"in `{name}`, called at {call.span}"
            raise InputError(
                *(replace(problem, label=label) for problem in error.diagnostics)
            ) from None

    def _index(self, node: syntax.Index, scope: Scope) -> Value:
        items = self.read(as_list, node.sequence, scope)
        position = self.read(as_integer, node.position, scope)
        if not 1 <= position <= len(items):
            raise Misuse(f"a list of {len(items)} has no item {position}", "items count from 1")
        return items[position - 1]

    def _attribute(self, node: syntax.Attribute, scope: Scope) -> Value:
        cell = self.value(node.cell, scope)
        if not isinstance(cell, Place):
            raise wrong(f"a cell before `.{node.name.word}`", cell)
        return cell.row if node.name.word == "row" else cell.col

    def unroll(self, header: syntax.Header, outer: Scope) -> Iterator[Scope]:
        """The scope of each round of a `for`. One dictionary is reused, so keep none of them."""
        for scope, held in self._rounds(header, outer, 0, True):
            if held is not True:
                hint = (
                    "move it into the rule, as in `require a == b implies …` or `require all([… "
                    "for …])`; to compare the places of cells, write `a in [b]`, or use `.row` "
                    "and `.col`"
                )
                span = (header.condition or header.clauses[0].source).span
                title = "a loop's rounds may not depend on what cells hold"
                raise bad_input(title, span, hint=hint)
            yield scope

    def rounds(self, header: syntax.Header, outer: Scope) -> Iterator[tuple[Scope, Condition]]:
        """As `unroll`, with the condition on cells under which each round counts."""
        self.refuse_endless(header, (), outer)
        return self._rounds(header, outer, 0, True)

    def _rounds(
        self, header: syntax.Header, outer: Scope, level: int, so_far: Condition
    ) -> Iterator[tuple[Scope, Condition]]:
        """Each round's scope, and the condition under which the round counts."""
        names, source = header.clauses[level]
        scope, innermost = dict(outer), level + 1 == len(header.clauses)
        for item, held in self.read(self.context.entries, source, outer):
            if len(names) == 1:
                scope[names[0].word] = item
            elif isinstance(item, LISTS) and len(item) == len(names):
                scope.update(zip([name.word for name in names], item, strict=True))
            else:
                title = f"each item must be a list of {len(names)}, one for each name"
                raise bad_input(title, source.span)
            held = so_far if held is True else self.context.maths.all_of([so_far, held])
            if not innermost:
                yield from self._rounds(header, scope, level + 1, held)
            elif header.condition is None:
                yield scope, held
            elif (passed := self.read(as_condition, header.condition, scope)) is not False:
                yield scope, passed if held is True else self.context.maths.all_of([held, passed])

    def refuse_endless(
        self, header: syntax.Header, body: Sequence[syntax.Statement], scope: Scope
    ) -> None:
        """Refuse nested loops that must pass the limit, without running them until they do."""
        clauses = list(header.clauses)
        while not header.condition and body and isinstance(body[0], syntax.For):
            header, body = body[0].header, body[0].body
            clauses += header.clauses
        if len(clauses) < 2:
            return
        rounds, bound = 1, set[str]()
        with suppress(InputError, AlreadyReported):
            for names, source in clauses:
                if any(isinstance(n, syntax.Name) and n.word in bound for n in syntax.walk(source)):
                    break
                rounds *= len(self.read(as_list, source, scope))
                bound.update(name.word for name in names)
                if not 0 < rounds <= self.budget.left:
                    break
        if rounds > self.budget.left:
            self.budget.spend(rounds)


def unchecked_evaluator(program: Program) -> Evaluator:
    """For a program that has been grounded before, and so has no fault."""
    return Evaluator(program, set(), _functions_in(tuple(program.statements)))


@lru_cache(maxsize=8)
def _functions_in(statements: tuple[syntax.Statement, ...]) -> set[str]:
    lets = (n for s in statements for n in syntax.walk(s) if isinstance(n, syntax.Let))
    return {let.name.word for let in lets if let.parameters is not None}
