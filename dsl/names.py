"""Checks what needs no grid: names, arguments, recursion and where each statement may stand.

It reads every rule, applied or not. A statement that it faults is never grounded.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from gw.dsl import draw_words, slips, syntax
from gw.dsl.checkpoints import checkpoint
from gw.dsl.diagnostics import Diagnostic, InputError, Span, did_you_mean
from gw.dsl.parser import MOST_ERRORS
from gw.dsl.program import GENRES, Library, Program, is_bundled
from gw.dsl.suggestions import likely_rules
from gw.dsl.syntax import NESTING_LIMIT, PLACEHOLDER, WILDCARD, Name

_CELL_IN_ANY_CASE = re.compile(r"r[0-9]+c[0-9]+", re.IGNORECASE)
_TOP_LEVEL_ONLY = (
    syntax.GridSize,
    syntax.Holes,
    syntax.Symbols,
    syntax.Use,
    syntax.Given,
    syntax.RuleDefinition,
    syntax.Pool,
    syntax.Layout,
    syntax.Solution,
    syntax.Clues,
)


@dataclass
class NameChecker:
    """`functions` has each built-in's parameters, and `library` is for hints."""

    program: Program
    constants: Collection[str]
    functions: Mapping[str, tuple[str, ...]]
    library: Library
    problems: list[Diagnostic] = field(default_factory=list)
    faulty: set[syntax.Statement] = field(default_factory=set)
    own_functions: set[str] = field(default_factory=set)  # Each may hide a built-in.
    _symbols: set[str] = field(default_factory=set)
    _unreadable: set[str] = field(default_factory=set)  # Defined by a line with a syntax error.
    _applied: dict[str, dict[str, syntax.Instance]] = field(default_factory=dict)
    _rule: str | None = None
    _statement: syntax.Statement | None = None
    _outermost: syntax.Statement | None = None

    def check(self) -> None:
        for statement in self.program.statements:
            if isinstance(statement, syntax.Symbols):
                self._symbols.update(name.word for name in statement.names)
            elif isinstance(statement, syntax.Broken):
                self._unreadable.update(statement.words[1:])
        for statement in (*self.program.statements, *self.program.added):
            if not is_bundled(statement.span) or isinstance(statement, syntax.Let):
                self._outermost = statement
                self._check(statement, set(), top=True)
        if not self._unreadable and not self.faulty:
            applied = {word for instances in self._applied.values() for word in instances}
            self._note(slips.unapplied_rules(self.program, applied))
        try:
            TopologicalSorter(self._applied).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            self._statement = instance = self._applied[cycle[-2]][cycle[-1]]
            self._fault(f"a rule applies itself: {' -> '.join(cycle)}", instance.span)
            raise InputError(*self.program.errors, *self.problems) from None

    def _fault(self, title: str, span: Span, label: str = "", hint: str = "") -> None:
        self._skip()
        self._report(Diagnostic(title, span, label, hint))

    def _report(self, error: Diagnostic) -> None:
        self.problems.append(error)
        if sum(problem.severity == "error" for problem in self.problems) >= MOST_ERRORS:
            raise InputError(*self.program.errors, *self.problems)

    def _note(self, found: Iterable[Diagnostic]) -> None:
        """A statement with a slip is still grounded, since a stored program must open."""
        for slip in found:
            if self.program.stored or slip.severity == "warning":
                if len(self.problems) < MOST_ERRORS:
                    self.problems.append(replace(slip, severity="warning"))
            else:
                self._report(slip)

    def _skip(self) -> None:
        if self._statement is not None:
            self.faulty.add(self._statement)

    def _block(self, body: Sequence[syntax.Statement], outer: set[str]) -> None:
        scope, own = set(outer), list[Name]()
        for statement in body:
            self._check(statement, scope, top=False)
            if isinstance(statement, syntax.Let):
                own.append(Name(statement.name.span, statement.key))
                scope.add(statement.key)
            elif isinstance(statement, syntax.Broken):
                self._unreadable.update(statement.words[1:])
        self._statement = None
        self._unique(own)
        self._note(slips.in_block(body, outer, self.program))

    def _unique(self, names: Iterable[Name]) -> set[str]:
        seen: dict[str, Name] = {}
        for name in names:
            if seen.setdefault(name.word, name) is not name and name.word != WILDCARD:
                label = f"also defined at {seen[name.word].span}"
                self._fault(f"`{name.word}` is defined twice", name.span, label)
        return set(seen)

    def _check(self, statement: syntax.Statement, scope: set[str], top: bool) -> None:
        checkpoint()
        self._statement = statement
        if not top and isinstance(statement, _TOP_LEVEL_ONLY):
            return self._fault("this statement belongs at the top level of a file", statement.span)
        match statement:
            case syntax.Instance():
                self._instance(statement, scope)
            case syntax.Apply():
                for instance in statement.instances:
                    self._check(instance, scope, top)
            case syntax.RuleDefinition(_, name, parameters, body):
                self._rule = name.word
                self._block(body, self._unique(parameters))
                self._rule = None
            case syntax.For(_, header, body):
                self._block(body, self._header(header, scope, 0))
            case syntax.Pool(_, size, body):
                self._expression(size, scope, 0)
                self._block(body, scope)
            case syntax.Solution() | syntax.Clues():
                self._block(statement.body, scope)
            case syntax.Site(_, instance, condition):
                self._instance(instance, scope)
                if condition:
                    self._expression(condition, scope, 0)
            case syntax.Odds() if not isinstance(self._outermost, syntax.Solution):
                self._fault("`odds` belongs inside `solution { … }`", statement.span)
            case syntax.Describe():
                self._describe(statement, scope)
            case syntax.Forbid():
                self._forbid(statement, scope)
            case syntax.Let(_, name, value, parameters):
                if top and statement.key in self._symbols and not is_bundled(name.span):
                    self._fault(f"`{name.word}` is already the name of a symbol", name.span)
                if parameters is not None:
                    self.own_functions.add(name.word)
                self._expression(value, scope | self._unique(parameters or ()), 0)
            case syntax.Expect(_, condition, message):
                self._expression(condition, scope, 0)
                self._placeholders(message, scope)
            case syntax.Draw():
                self._draw(statement, scope)
            case syntax.Symbols() if statement.names:
                self._unique(statement.names)
            case _:
                for part in syntax.parts(statement):
                    self._expression(part, scope, 0)

    def _header(self, header: syntax.Header, scope: set[str], depth: int) -> set[str]:
        for extra, (names, source) in enumerate(header.clauses):
            self._expression(source, scope, depth + extra)
            scope = scope | self._unique(names)
        if header.condition:
            self._expression(header.condition, scope, depth)
        return scope

    def _known(self, name: Name, scope: set[str]) -> bool:
        word = name.word
        return (
            word in scope
            or word in self.constants
            or word in self._symbols
            or self.program.let_for(word, name.span) is not None
        )

    def _expression(self, node: syntax.Node, scope: set[str], depth: int) -> None:
        if depth > NESTING_LIMIT:
            title = f"an expression nests past the limit of {NESTING_LIMIT}"
            raise InputError(Diagnostic(title, node.span))
        match node:
            case syntax.CellName() | syntax.Integer():
                pass
            case Name():
                if not self._known(node, scope):
                    self._unknown_name(node, scope)
            case syntax.Sequence():
                for item in node.items:
                    self._expression(item, scope, depth + 1)
            case syntax.Attribute(_, cell):
                self._expression(cell, scope, depth + 1)
            case syntax.Comprehension(_, item, header):
                self._expression(item, self._header(header, scope, depth + 1), depth + 1)
            case syntax.Call(_, _, arguments):
                self._call(node, scope)
                for argument in arguments:
                    self._expression(argument, scope, depth + 1)
            case _:
                for part in syntax.parts(node):
                    self._expression(part, scope, depth + 1)

    def _unknown_name(self, name: Name, scope: set[str]) -> None:
        word, lets = name.word, self.program.scopes.get(name.span.file, {})
        if word in self._unreadable:
            return self._skip()
        if word in lets:
            hint = f"it is defined at {lets[word].let.span}; move that `let` up"
        elif _CELL_IN_ANY_CASE.fullmatch(word):
            hint = f"a cell is written in lower case: `{word.lower()}`"
        elif word in self.functions:
            hint = f"it is a function: write `{self._signature(word)}`"
        elif word in self.own_functions:
            hint = f"it is a function: write `{word}(…)`"
        elif word in self.program.rules:
            hint = f"it is a rule: write `apply {word}`"
        else:
            hint = did_you_mean(word, [*scope, *lets, *self._symbols, *self.constants])
        self._fault(f"unknown name `{word}`", name.span, "not defined here", hint)

    def _signature(self, function: str) -> str:
        return f"{function}({', '.join(self.functions[function])})"

    def _call(self, call: syntax.Call, scope: set[str]) -> None:
        word, here = call.function.word, self._statement
        key, lets = syntax.function_key(word), self.program.scopes.get(call.span.file, {})
        if key in scope or self.program.let_for(key, call.span):
            return None
        if word not in self.functions:
            if word in self._unreadable:
                return self._skip()
            hint = did_you_mean(word, [*self.functions, *sorted(self.own_functions - {word})])
            if isinstance(here, syntax.Let) and here.key == key:
                hint = "a function cannot call itself"
            elif key in lets:
                hint = f"it is defined at {lets[key].let.span}; move that `let` up"
            elif word in self.program.rules:
                hint = f"it is a rule: write `apply {word}(…)`"
            elif word == "range":
                hint = "write `first..last`, which has both ends"
            self._fault(f"unknown function `{word}`", call.function.span, "not defined here", hint)
        elif (wanted := len(self.functions[word])) != len(call.arguments):
            title = (
                f"`{word}` takes {wanted} argument{'s' * (wanted != 1)}, not {len(call.arguments)}"
            )
            self._fault(title, call.span, hint=f"write `{self._signature(word)}`")

    def _instance(self, instance: syntax.Instance, scope: set[str]) -> None:
        for argument in instance.arguments:
            self._expression(argument.value, scope, 0)
        unknowns = [value for _, value in instance.arguments if isinstance(value, syntax.Unknown)]
        if unknowns and not isinstance(self._outermost, syntax.Clues):
            hint = "a rule in force needs a value; `?` belongs inside `clues { … }`"
            self._fault("there is no solution to read `?` from", unknowns[0].span, hint=hint)
        elif len(unknowns) > 1:
            hint = "work the other out from the cells, as in `sum(cage)`"
            self._fault("a clue has one `?` at most", unknowns[1].span, hint=hint)
        word = instance.rule.word
        if (rule := self.program.rules.get(word)) is None:
            return self._unknown_rule(instance.rule)
        self._applied.setdefault(self._rule or "", {})[word] = instance
        parameters = [parameter.word for parameter in rule.parameters]
        hint = f"write `{word}({', '.join(parameters)})`" if parameters else f"write `{word}`"
        missing, named = list(parameters), False
        for keyword, value in instance.arguments:
            if keyword is None and (named or not missing):
                title = "a plain argument follows a named one" if named else "too many arguments"
                return self._fault(f"{title} for `{word}`", value.span, hint=hint)
            if keyword is not None and keyword.word not in missing:
                fault = "already has its" if keyword.word in parameters else "has no parameter"
                return self._fault(f"`{word}` {fault} `{keyword.word}`", keyword.span, hint=hint)
            named = keyword is not None
            missing.remove(keyword.word if keyword else missing[0])
        if missing:
            self._fault(f"`{word}` needs a value for `{missing[0]}`", instance.span, hint=hint)

    def _unknown_rule(self, name: Name) -> None:
        if name.word in self._unreadable:
            return self._skip()
        defined, bundled = self.program.rules, {rule.name: rule for rule in self.library()}
        # A genre brings its own alphabet, so it is no guess for a world that does not use it.
        general = {word: r for word, r in bundled.items() if not r.library.startswith(GENRES)}
        meanings = {word: rule.meaning for word, rule in (general | defined).items()}
        likely = [name.word] if name.word in bundled else likely_rules(name.word, meanings)
        likely = [word for word in likely if word in defined] or likely
        use = "--use" if name.span.file == "--rule" else "use"
        missing = dict.fromkeys(f"`{use} {bundled[w].library}`" for w in likely if w not in defined)
        hint = f"did you mean {' or '.join(f'`{word}`' for word in likely)}?" if likely else ""
        if name.word in bundled:
            hint = f"it is bundled: add {next(iter(missing))}"
        elif missing:
            hint += f" Add {' or '.join(missing)}"
        self._fault(f"unknown rule `{name.word}`", name.span, "not defined here", hint)

    def _describe(self, statement: syntax.Describe, scope: set[str]) -> None:
        if self._rule is None:
            return self._fault("`describe` belongs inside a rule", statement.span)
        self._note(slips.in_description(statement, self.program.rules[self._rule], scope))
        for node in syntax.walk(statement):
            if isinstance(node, syntax.String):
                self._placeholders(node, scope)

    def _draw(self, statement: syntax.Draw, scope: set[str]) -> None:
        for fault in draw_words.faults_in(statement):
            self._report(fault)
        scope = self._header(statement.header, scope, 0)
        for argument in statement.arguments:
            self._expression(argument, scope, 0)
        labels = list(statement.arguments[1:])
        for label in labels:
            if isinstance(label, syntax.Choice):
                labels += label.chosen, label.otherwise
            elif isinstance(label, syntax.String):
                self._placeholders(label, scope)

    def _placeholders(self, text: syntax.String, scope: set[str]) -> None:
        for word in PLACEHOLDER.findall(text.value):
            if word.endswith("()") or not self._known(Name(text.span, word), scope):
                self._unknown_name(Name(text.span, word), scope)

    def _forbid(self, statement: syntax.Forbid, scope: set[str]) -> None:
        entries = [e for row in statement.rows for e in row if getattr(e, "word", "") != WILDCARD]
        if not entries:
            return self._fault("a pattern needs an entry other than `_`", statement.span)
        new = [e for e in entries if isinstance(e, Name) and not self._known(e, scope)]
        if statement.region:
            self._expression(statement.region, scope, 0)
        if statement.condition:
            self._expression(statement.condition, scope | {name.word for name in new}, 0)
        if not any(name.word in self._unreadable for name in new):
            known = sorted([*scope, *self.program.scopes.get(statement.span.file, ())])
            self._note(slips.in_pattern(statement, new, sorted(self._symbols), known))
