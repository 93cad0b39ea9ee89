"""Joins a file, the files that it uses and the command line's additions into one program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias, TypeVar

from gw.dsl import syntax
from gw.dsl.diagnostics import Diagnostic, InputError, SourceFile, Span, bad_input, did_you_mean
from gw.dsl.parser import parse, parse_library
from gw.dsl.sources import Sources

BUNDLED = "<bundled>/"  # How the name of a bundled file starts.
GENRES = "genres/"  # The bundle's one folder.

# Finds what `use` names, given the name of the file that says so and the target as written.
Loader: TypeAlias = Callable[[str, str], SourceFile]
_S = TypeVar("_S", bound=syntax.Statement)


class BundledRule(NamedTuple):
    name: str
    signature: str
    library: str  # What to `use`.
    meaning: str


Library: TypeAlias = Callable[[], Sequence[BundledRule]]  # A call, since it parses every file.


class Global(NamedTuple):
    """A top-level `let`, which its file sees from the offset `since` on."""

    let: syntax.Let
    since: int


@dataclass
class Program:
    """`statements` are the top-level ones of all files, each file's where it is first used.

    A `stored` program comes from a dataset or a run, and must open whatever slips it has.
    """

    sources: Sources
    stored: bool = False
    statements: list[syntax.Statement] = field(default_factory=list)
    rules: dict[str, syntax.RuleDefinition] = field(default_factory=dict)
    scopes: dict[str, dict[str, Global]] = field(default_factory=dict)
    added: list[syntax.Instance] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)

    def let_for(self, key: str, span: Span) -> syntax.Let | None:
        """The top-level `let` with this key that is in scope there."""
        source, start, _ = span
        scope = self.scopes.get(source.name)
        if scope is None:  # The command line sees all of the entry file.
            scope, start = self.scopes[self.sources.entry], len(self.entry.text)
        found = scope.get(key)
        return found.let if found and found.since <= start else None

    @property
    def entry(self) -> SourceFile:
        return SourceFile(self.sources.entry, self.sources.files[self.sources.entry])


def is_bundled(span: Span) -> bool:
    return span.source.name.startswith(BUNDLED)


def is_library(file: str) -> bool:
    return file.startswith(BUNDLED) and file.endswith(".rule")


def library_name(file: str) -> str:
    """What `use` calls this file of the library."""
    return file.removeprefix(BUNDLED).removesuffix(".rule")


def sees_symbols(span: Span) -> bool:
    """A symbol called `x` must not turn the variable of a library pattern into a constant.

    A genre declares its own symbols, and so knows them all.
    """
    name = span.source.name
    return not is_library(name) or name.startswith(BUNDLED + GENRES)


def link(
    entry: SourceFile,
    loader: Loader,
    uses: Sequence[str] = (),
    lets: Mapping[str, str] | None = None,
    rules: Sequence[str] = (),
) -> Program:
    """`uses` are targets as `use` takes them, `lets` expressions and `rules` instances."""
    sources = Sources(entry.name, {}, {}, list(uses), dict(lets or {}), list(rules))
    linker = _Linker(Program(sources), loader)
    for target in uses:
        linker.include(linker.load("", target, None))
    linker.include(entry)
    program = linker.program
    for target in uses:
        for used in program.scopes[sources.imports[""][target]].values():
            linker.define(program.scopes[entry.name], Global(used.let, len(entry.text)))
    for rule in rules:
        program.added += _parse_flag("--rule", "apply ", rule, syntax.Apply).instances
    defined = {key for scope in program.scopes.values() for key in scope if key.isidentifier()}
    for name in sorted(sources.lets.keys() - defined):
        title = f"--let names `{name}`, but {entry.name} has no such top-level `let`"
        program.errors.append(Diagnostic(title, hint=did_you_mean(name, defined)))
    return program


def _parse_flag(flag: str, prefix: str, text: str, kind: type[_S]) -> _S:
    source = SourceFile(flag, prefix + text)
    statements, errors = parse(source)
    if errors:
        raise InputError(*errors)
    if len(statements) != 1 or not isinstance(statements[0], kind):
        raise bad_input(f"{flag} takes one line", statements[-1].span)
    return statements[0]


@dataclass
class _Linker:
    program: Program
    loader: Loader
    open_files: list[str] = field(default_factory=list)

    def load(self, importer: str, target: str, span: Span | None) -> SourceFile:
        try:
            source = self.loader(importer, target)
        except InputError as error:
            located = (replace(problem, span=problem.span or span) for problem in error.diagnostics)
            raise InputError(*self.program.errors, *located) from None
        if source.name in self.open_files:
            cycle = " -> ".join(
                [*self.open_files[self.open_files.index(source.name) :], source.name]
            )
            raise bad_input(f"a file uses itself: {cycle}", span)
        if len(self.open_files) >= syntax.NESTING_LIMIT:
            raise bad_input(f"`use` nests past the limit of {syntax.NESTING_LIMIT}", span)
        self.program.sources.imports.setdefault(importer, {})[target] = source.name
        return source

    def include(self, source: SourceFile) -> None:
        program = self.program
        if source.name in program.scopes:
            return
        program.sources.files[source.name] = source.text
        scope = program.scopes[source.name] = {}
        statements, errors = (parse_library if source.name.startswith(BUNDLED) else parse)(source)
        program.errors += errors
        self.open_files.append(source.name)
        for statement in statements:
            if isinstance(statement, syntax.Use):
                used = self.load(source.name, statement.target, statement.span)
                self.include(used)
                for imported in program.scopes[used.name].values():
                    self.define(scope, Global(imported.let, statement.span.end))
                continue
            is_library = source.name.lower().endswith(".rule")
            if isinstance(statement, syntax.RuleDefinition):
                earlier = program.rules.setdefault(statement.name.word, statement)
                self.report_clash(earlier.name, statement.name)
            elif isinstance(statement, syntax.Let) and not (
                is_library and isinstance(statement, syntax.Layout)
            ):
                since, statement = statement.span.end, self.overridden(statement)
                self.define(scope, Global(statement, since))
            elif is_library and not isinstance(statement, syntax.Broken | syntax.Symbols):
                title = "a .rule file holds only `use`, `symbols`, `let` and `rule`"
                hint = "move this into a rule, or into a .gw file"
                program.errors.append(Diagnostic(title, statement.span, hint=hint))
                continue
            program.statements.append(statement)
        self.open_files.pop()

    def overridden(self, let: syntax.Let) -> syntax.Let:
        text = self.program.sources.lets.get(let.key)
        if text is None:
            return let
        return replace(
            let, value=_parse_flag("--let", f"let {let.name.word} = ", text, syntax.Let).value
        )

    def define(self, scope: dict[str, Global], new: Global) -> None:
        self.report_clash(scope.setdefault(new.let.key, new).let.name, new.let.name)

    def report_clash(self, first: syntax.Name, second: syntax.Name) -> None:
        if first is not second:
            if is_bundled(second.span):  # Point at the one that the user can change.
                first, second = second, first
            title, label = f"`{first.word}` is defined twice", f"also defined at {first.span}"
            self.program.errors.append(Diagnostic(title, second.span, label, "rename one of them"))
