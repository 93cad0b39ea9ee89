"""Decides which line breaks end a statement, and checks that brackets pair up."""

from collections.abc import Iterable, Iterator

from lark import Token

from gw.dsl.diagnostics import Diagnostic, InputError, SourceFile, Span
from gw.dsl.syntax import NESTING_LIMIT

NEWLINE = "_NEWLINE"
_CLOSER_OF = {"LPAR": "RPAR", "LSQB": "RSQB"}
_CLOSERS = frozenset(_CLOSER_OF.values())
# `for` is missing, since a list may hold one.
STATEMENT_WORDS = {
    "APPLY", "DESCRIBE", "DISTINCT", "FORBID", "GIVEN", "GRID", "LET", "LINK", "POOL", "REQUIRE",
    "RESTRICT", "RULE", "SHIFT", "SYMBOLS", "USE",
}  # fmt: skip


def span_of(source: SourceFile, token: Token) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def top_level_statements(source: SourceFile, tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """The tokens of each statement, with its blocks, and with one line break between lines."""
    statement: list[Token] = []
    depth = 0
    for token in _logical_lines(source, tokens):
        if token.type == NEWLINE and (not depth or statement[-1].type == NEWLINE):
            if statement and not depth:
                yield statement
                statement = []
            continue
        statement.append(token)
        if token.type == "LBRACE":
            depth = _deeper(source, token, depth)
        elif token.type == "RBRACE":
            depth = max(0, depth - 1)
    if statement:
        yield statement


def _logical_lines(source: SourceFile, tokens: Iterable[Token]) -> Iterator[Token]:
    depth = 0
    previous = NEWLINE
    in_pattern = describing = False
    held_break: Token | None = None
    for token in tokens:
        kind = token.type
        if kind == NEWLINE and depth:
            held_break = token
            continue
        if depth and (kind in ("LBRACE", "RBRACE") or held_break and kind in STATEMENT_WORDS):
            # A bracket was left open. The parser says so, and the next statement is spared.
            if not describing or not token.isidentifier():
                depth, in_pattern, describing = 0, False, False
                if held_break:
                    yield held_break
        elif held_break and in_pattern:
            yield Token.new_borrow_pos("SEMICOLON", ";", held_break)
        held_break = None
        if kind in _CLOSER_OF:
            in_pattern = previous == "FORBID"
            depth = _deeper(source, token, depth)
        elif kind in _CLOSERS:
            depth, in_pattern = max(0, depth - 1), False
        elif describing and token.isidentifier():
            token.type = "NAME"
        elif kind in ("DESCRIBE", NEWLINE, "RBRACE"):
            describing = kind == "DESCRIBE"
        previous = token.type
        yield token


def _deeper(source: SourceFile, token: Token, depth: int) -> int:
    if depth >= NESTING_LIMIT:
        title = f"brackets nest past the limit of {NESTING_LIMIT}"
        raise InputError(Diagnostic(title, span_of(source, token)))
    return depth + 1


def unclosed_bracket(tokens: list[Token]) -> Token | None:
    """The innermost round or square bracket that these tokens leave open."""
    opened: list[Token] = []
    for token in tokens:
        if token.type in _CLOSER_OF:
            opened.append(token)
        elif opened and token.type == _CLOSER_OF[opened[-1].type]:
            opened.pop()
    return opened[-1] if opened else None
