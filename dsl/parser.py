"""From text to statements. A statement with a syntax error is reported and then stepped over."""

from functools import lru_cache
from typing import NamedTuple

from lark import Token, UnexpectedToken

from gw.dsl import syntax
from gw.dsl.builder import current_source
from gw.dsl.checkpoints import checkpoint
from gw.dsl.diagnostics import Diagnostic, InputError, SourceFile, did_you_mean
from gw.dsl.lalr import lalr
from gw.dsl.lexer import tokens_of
from gw.dsl.line_breaks import (
    NEWLINE,
    STATEMENT_WORDS,
    span_of,
    top_level_statements,
    unclosed_bracket,
)
from gw.dsl.plain_lines import plain_line

MOST_ERRORS = 50

_UNRESERVED = {
    word: word.upper()
    for word in ("clues", "draw", "else", "expect", "holes", "layout", "odds", "solution", "xor")
}
_IN_WORDS = {
    "NAME": "a name",
    "INT": "a number",
    "STRING": "a string",
    "SIZE": "a size such as `9x9`",
    NEWLINE: "the end of the line",
    "$END": "the end of the line",
}
_OPERATORS = {
    "AND", "OR", "XOR", "IF", "IMPLIES", "NOT", "IN", "COMPARATOR", "DOTS", "PLUS", "MINUS",
    "FACTOR", "DOT", "LSQB", "LPAR",
}  # fmt: skip
_USAGE = {
    "GRID": "write `grid 9x9`, or `grid n by n`",
    "USE": 'write `use sudoku` for a bundled file, or `use "mine.rule"` for your own',
    "DRAW": "write a mark with its place, as in `draw black circle(r1c1)`",
    "GIVEN": 'write the puzzle between double quotes, as in `given "1..4…"`',
}
_HABITS = {
    "=": "compare with `==`",
    "&": "write `and`",
    "|": "write `or`, or `abs(…)` for a distance",
    ",": "a list stands between `[` and `]`",
    "/": "a comment starts with `#`",
    "≠": "write `!=`",
    "≤": "write `<=`",
    "≥": "write `>=`",
    "?": "`?` stands for a whole argument of a rule, inside `clues { … }`",
    "!": "write `not`",
    **dict.fromkeys("^*", "there are no powers; multiply instead"),
    ";": "put each statement on its own line",
    ":": "a block stands between `{` and `}`",
    '"': "this string is never closed",
    **dict.fromkeys("'“”‘’", 'strings stand between plain double quotes: "…"'),
}


class Parsed(NamedTuple):
    statements: tuple[syntax.Statement, ...]
    errors: tuple[Diagnostic, ...]


def parse(source: SourceFile) -> Parsed:
    current_source.set(source)
    statements: list[syntax.Statement] = []
    errors: list[Diagnostic] = []
    offset = 0
    while True:
        checkpoint()
        if line := plain_line(source, offset):
            statements.append(line)
            offset = line.span.end
            continue
        tokens = next(top_level_statements(source, tokens_of(source.text, offset)), None)
        if tokens is None:
            return Parsed(tuple(statements), tuple(errors))
        offset = span_of(source, tokens[-1]).end
        while not isinstance(outcome := _attempt(source, tokens), syntax.Statement):
            error, place = outcome
            errors.append(error)
            if len(errors) >= MOST_ERRORS:
                raise InputError(*errors)
            tokens = _without_line(tokens, place)
        statements.append(outcome)


parse_library = lru_cache(maxsize=64)(parse)


def _attempt(source: SourceFile, tokens: list[Token]) -> syntax.Statement | tuple[Diagnostic, int]:
    """The statement, or an error with the place of the token at fault."""
    parser = lalr().parse_interactive()
    place, feed = 0, parser.parser_state.feed_token
    try:
        for place, token in enumerate(tokens):
            if place % 1024 == 1023:
                checkpoint()
            if (kind := _UNRESERVED.get(token)) and "NAME" not in (choices := parser.choices()):
                token.type = kind if kind in choices else token.type
            feed(token)
        place += 1
        statement: syntax.Statement = parser.feed_eof(tokens[-1])
        return statement
    except UnexpectedToken:
        return _unexpected(source, tokens, place), place
    except InputError as error:
        return error.diagnostics[0], place - 1


def _line_around(tokens: list[Token], place: int) -> tuple[int, int]:
    """Where the innermost statement at `place` starts and stops, its blocks included."""
    start, depth = place, 0
    while start and (depth or tokens[start - 1].type not in (NEWLINE, "LBRACE")):
        start -= 1
        depth += (tokens[start].type == "RBRACE") - (tokens[start].type == "LBRACE")
    stop, depth = start, 0
    while stop < len(tokens) and (depth or tokens[stop].type not in (NEWLINE, "RBRACE")):
        depth += (tokens[stop].type == "LBRACE") - (tokens[stop].type == "RBRACE")
        stop += 1
    return start, stop


def _without_line(tokens: list[Token], place: int) -> list[Token]:
    start, stop = _line_around(tokens, place)
    if not start or stop == start or place >= len(tokens) or tokens[start].type == "BROKEN":
        start, stop = 0, len(tokens)
    words = " ".join(tokens[start:stop][:2])
    return [*tokens[:start], Token.new_borrow_pos("BROKEN", words, tokens[start]), *tokens[stop:]]


def _unexpected(source: SourceFile, tokens: list[Token], place: int) -> Diagnostic:
    start, _ = _line_around(tokens, place)
    token = tokens[place] if place < len(tokens) else None
    at_end = token is None or token.type == NEWLINE
    if token is None or token.type in (NEWLINE, "LBRACE", "RBRACE"):
        opener = unclosed_bracket(tokens[start:place])
        if opener is None and token is None and tokens.count("{") > tokens.count("}"):  # type: ignore[arg-type]
            opener = next(token for token in tokens if token.type == "LBRACE")
        if opener is not None:
            return Diagnostic(f"`{opener}` is never closed", span_of(source, opener))
    accepted = _accepted(tokens[:place])
    label = f"expected {_in_words(accepted)}"
    if token is None or at_end:
        last = span_of(source, tokens[place - 1])
        span = last._replace(start=last.end)
        hint = "a line break ends a statement, except inside ( ) and [ ]"
        if "ELSE" in accepted:
            hint = "write `a if condition else b`, or `require condition implies …`"
        return Diagnostic("the statement ends too early", span, label, hint)
    hint = _hint(tokens[start:], token, accepted)
    return Diagnostic(f"unexpected `{token[:40]}`", span_of(source, token), label, hint)


def _hint(line: list[Token], token: Token, accepted: set[str]) -> str:
    """What the writer may have meant. `line` runs from the start of the statement at fault."""
    first = line[0] if line else token
    if first is not token and first.type in _USAGE:
        return _HABITS.get(token, _USAGE[first.type])
    if token.type == "NAME":
        words = [_text(kind) for kind in accepted if kind not in _IN_WORDS]
        is_alone = len(line) == 1 or line[1].type in (NEWLINE, "LPAR", "COMMA", "RBRACE")
        if first is token and is_alone and token[0].isupper() and token.lower() not in words:
            return f"to put a rule in force, write `apply {token}`"
        return did_you_mean(token, [word for word in words if word.isalpha()])
    if token.isidentifier() and "NAME" in accepted:
        return f"`{token}` is reserved, and cannot be a name"
    if first is token and token == "if":
        return "write `require condition implies …`, or put the `if` on a `for`"
    return _HABITS.get(token, "")


def _accepted(tokens: list[Token]) -> set[str]:
    """The kinds of token that could follow. The failed parse has reduced too far to tell."""
    parser = lalr().parse_interactive()
    for token in tokens:
        parser.feed_token(token)
    accepted: set[str] = parser.accepts()
    return accepted - {"BROKEN"}


def _text(kind: str) -> str:
    if kind in _UNRESERVED.values():
        return kind.lower()
    return str(lalr().get_terminal(kind).pattern.value)


def _in_words(accepted: set[str]) -> str:
    if accepted >= STATEMENT_WORDS:
        return "a statement"
    if accepted >= {"CELL", "LSQB"}:
        return "a size such as `9x9`" if "SIZE" in accepted else "a value"
    words = set()
    if "FACTOR" in accepted:
        accepted, words = accepted - _OPERATORS, {"an operator"}
    words |= {_IN_WORDS.get(kind) or f"`{_text(kind)}`" for kind in accepted - {"CELL"}}
    *others, last = sorted(words)
    return f"{', '.join(others)} or {last}" if others else last
