"""A setter's own rules in a link, which carries their source for gw to read again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gw.compiler.world import Rule, World
from gw.dsl import syntax
from gw.dsl.diagnostics import SourceFile, bad_input
from gw.dsl.parser import parse
from gw.dsl.program import BUNDLED, GENRES, is_bundled, library_name
from gw.worlds.loading import program_of

_WORD = re.compile(r"\w+")
_LAST_BRACE = re.compile(r"\}(?:\s++|#.*+)*+\Z")


def is_own(rule: Rule) -> bool:
    return rule.definition is not None and not is_bundled(rule.definition.span)


def is_of_a_genre(rule: Rule) -> bool:
    return rule.definition is not None and rule.definition.span.file.startswith(BUNDLED + GENRES)


def explained(rules: Iterable[Rule]) -> Iterator[Rule]:
    """Each rule split into those that it applies and the rest, so that each has its own mark.

    A part that has no meaning stays within a rule that has one.
    """
    for rule in rules:
        parts = [part for part in rule.parts if part.meaning or not rule.meaning]
        yield from explained(parts)
        applied = {constraint for part in parts for constraint in part.constraints}
        yield replace(rule, constraints=tuple(c for c in rule.constraints if c not in applied))


def source_of(world: World, rules: Sequence[Rule], taken: Iterable[str]) -> str:
    """Statements that apply these rules, with the definitions that they need and no others.

    A definition whose name is `taken` gets another.
    """
    if (sources := world._sources) is None:
        return ""
    program = program_of(replace(sources, lets={}, rules=[]))
    calls = [f"apply {rule.name}" for rule in rules]
    defined = {
        statement.name.word: statement
        for statement in program.statements
        if isinstance(statement, syntax.Let | syntax.RuleDefinition)
    }
    texts: dict[str, str] = {}
    needed = list(dict.fromkeys(_WORD.findall(" ".join(calls))))
    for word in needed:
        if word in defined and not is_bundled(defined[word].span):
            override = sources.lets.get(word)
            texts[word] = f"let {word} = {override}" if override else _text(defined[word])
            needed += set(_WORD.findall(texts[word])).difference(needed)
    clashes = texts.keys() & set(taken)

    def renamed(text: str) -> str:
        return _WORD.sub(lambda word: word[0] + "_" * (word[0] in clashes), text)

    lines = []
    for name, statement in defined.items():
        if name in needed and name not in texts:
            lines.append(f"use {library_name(statement.span.file)}")
        elif name in needed:
            meaning = statement.meaning if isinstance(statement, syntax.RuleDefinition) else ""
            lines.append(f"## {meaning}\n" * bool(meaning) + renamed(texts[name]))
    return "\n".join([*dict.fromkeys(lines), *map(renamed, calls)])


def _text(statement: syntax.Statement) -> str:
    """A rule's span is only its heading, so its end is sought before the next statement."""
    source, start, _ = statement.span
    if not isinstance(statement, syntax.RuleDefinition):
        return statement.span.text
    later = (other.span.start for other in parse(source).statements if other.span.start > start)
    return _LAST_BRACE.sub("}", source.text[start : next(later, None)])


def check_source(text: str) -> None:
    """What a link brings may define and apply rules, and may read no file."""
    statements, errors = parse(SourceFile("the link", text))
    for statement in statements:
        from_library = (
            isinstance(statement, syntax.Use)
            and statement.target.removeprefix(GENRES).isidentifier()
        )
        is_rule = isinstance(statement, syntax.Let | syntax.RuleDefinition | syntax.Apply)
        if errors or not (from_library or is_rule):
            title = "the setter's own rules in this puzzle are damaged, or are not only rules"
            raise bad_input(title, errors[0].span if errors else statement.span)
