"""From text to the tokens of the grammar, sooner than Lark's own lexer and with the same result."""

import re
from collections.abc import Iterator
from functools import cache

from lark import Token

from gw.dsl.checkpoints import checkpoint
from gw.dsl.lalr import lalr


@cache
def _scanner() -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern with a group for each kind of token, and the kinds of the reserved words."""
    terminals, ignored = lalr().terminals, lalr().lexer_conf.ignore
    words = {t.pattern.value: t.name for t in terminals if t.pattern.value.isidentifier()}
    kinds = [t for t in terminals if t.pattern.value not in words and t.name not in ignored]
    kinds.sort(key=lambda t: (-t.priority, -t.pattern.max_width))
    skipped = "|".join(t.pattern.to_regexp() for t in terminals if t.name in ignored)
    groups = "|".join(f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in kinds)
    return re.compile(f"(?:{skipped})*+(?:{groups}|$)"), words


def tokens_of(source: str, offset: int = 0) -> Iterator[Token]:
    """They have their offsets, and no line or column."""
    scanner, words = _scanner()
    for number, match in enumerate(scanner.finditer(source, offset), 1):
        if number % 1024 == 0:
            checkpoint()
        if kind := match.lastgroup:
            text, (start, end) = match[kind], match.span(kind)
            kind = words.get(text, kind) if kind == "NAME" else kind
            yield Token(kind, text, start, None, None, None, None, end)
