"""What the grammar allows, but a writer seldom means.

A slip that changes which grids are solutions, or what a model is told, is an error. Any other is a
warning.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from gw.dsl import syntax
from gw.dsl.diagnostics import Diagnostic, closest, did_you_mean
from gw.dsl.program import BUNDLED, Program
from gw.dsl.syntax import WILDCARD, Name

_MISSPELT = 0.75  # `stoen` is 0.8 like `stone`.


def in_pattern(
    pattern: syntax.Forbid, variables: Sequence[Name], symbols: Collection[str], known: list[str]
) -> Iterator[Diagnostic]:
    """`variables` are the entries that name nothing, and `known` the other names in scope."""
    uses = Counter(name.word for name in variables)
    tested = syntax.words_read(pattern.condition) if pattern.condition else set()
    for name in {name.word: name for name in reversed(variables)}.values():
        word = name.word
        if word in tested:
            continue
        if uses[word] > 1:
            if symbol := closest(word, symbols, _MISSPELT):
                title = f"`{word}` is no symbol, so it matches any"
                yield Diagnostic(title, name.span, hint=f"did you mean `{symbol}`?")
        elif not word.startswith(WILDCARD):
            meant = did_you_mean(word, [*symbols, *known, *(w for w in uses if w != word)])
            title = f"`{word}` is used only once, so it matches any symbol"
            # In `[a b c] where a < c`, a letter only keeps a place, unless symbols are letters.
            is_spare = tested and not meant and len(word) == 1 and 1 not in map(len, symbols)
            hint = meant or f"write `_` for anything, or `_{word}` for any cell that is there"
            yield Diagnostic(title, name.span, "", hint, "warning" if is_spare else "error")


def in_description(
    describe: syntax.Describe, rule: syntax.RuleDefinition, scope: set[str]
) -> Iterator[Diagnostic]:
    later = {let.key for let in rule.body if isinstance(let, syntax.Let)} - scope - {WILDCARD}
    for node in syntax.walk(describe):
        if isinstance(node, Name) and node.word in later:
            title = f"`{node.word}` is a plain word here, since its `let` comes later"
            hint = (
                f'for its value, move `describe` below the `let`; for the word, write "{node.word}"'
            )
            is_type = node is describe.slots[0]  # Which is nearly always meant as a word.
            yield Diagnostic(title, node.span, "", hint, "warning" if is_type else "error")


def in_block(
    body: Sequence[syntax.Statement], outer: set[str], program: Program
) -> Iterator[Diagnostic]:
    """Each `let` that nothing reads. One that hides a name was meant to change that name."""
    if not any(isinstance(statement, syntax.Let) for statement in body):
        return
    read: set[str] = set()
    for statement in reversed(body):
        if any(isinstance(node, syntax.Broken) for node in syntax.walk(statement)):
            return
        if isinstance(statement, syntax.Let) and (word := statement.name.word) not in read:
            title, span = (
                f"this `{word}` ends with its block, and is never read",
                statement.name.span,
            )
            if statement.key in outer or program.let_for(statement.key, span):
                hint = "`let` changes nothing outside its block; try `sum([… for …])`"
                yield Diagnostic(title, span, hint=hint)
            elif not word.startswith(WILDCARD):
                yield Diagnostic(title, span, severity="warning")
        read |= syntax.words_read(statement)


def unapplied_rules(program: Program, applied: Collection[str]) -> Iterator[Diagnostic]:
    """Those of the world's own file. A file that it uses may offer more than it needs."""
    entry = program.sources.entry
    if entry.startswith(BUNDLED) or entry.lower().endswith(".rule"):
        return
    for word, rule in program.rules.items():
        if word not in applied and rule.span.file == entry:
            title, hint = (
                f"`{word}` is never applied",
                f"write `apply {rule.signature}`, or put it in a pool",
            )
            yield Diagnostic(title, rule.name.span, "", hint, "warning")
