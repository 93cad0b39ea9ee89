"""The driver against Lark's own lexer and parser."""

import random

from lark import UnexpectedToken

from gw.dsl import InputError, syntax
from gw.dsl.builder import current_source
from gw.dsl.diagnostics import SourceFile
from gw.dsl.driver import Parser, Unexpected, tokens_of
from gw.dsl.layout import top_level_statements
from gw.dsl.tables import lalr
from gw.worlds.library import bundled_source, file_names

NOISE = ["", " ", ")", "[", '"', "\n", "{", "é", "#", "1x", " in ", ",", "->", "..", "r1c", "="]


def texts():
    draw = random.Random(0)
    for name in file_names():
        yield (text := bundled_source(name).text)
        for _ in range(5):
            start = draw.randrange(len(text))
            yield text[max(0, start - 80) : start] + draw.choice(NOISE) + text[start : start + 80]


def by_lark(tokens):
    parser = lalr().parse_interactive()
    for token in tokens:
        parser.feed_token(token)
    return parser.feed_eof(tokens[-1])


def outcome(parse, tokens):
    try:
        return [(type(node), node.span) for node in syntax.walk(parse(tokens))]
    except (Unexpected, UnexpectedToken, InputError):
        return None


def test_tokens_and_trees_are_those_of_lark():
    for text in texts():
        current_source.set(source := SourceFile("a.gw", text))
        lexed = tokens_of(text), lalr().parse_interactive(text).lexer_thread.lex(None)
        own, usual = ([(t.type, t.value, t.start_pos, t.end_pos) for t in ts] for ts in lexed)
        assert own == usual
        for tokens in top_level_statements(source, tokens_of(text)):
            assert outcome(Parser().run, tokens) == outcome(by_lark, tokens)
