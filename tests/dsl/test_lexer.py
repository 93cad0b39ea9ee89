from random import Random

from gw.dsl.lalr import lalr
from gw.dsl.lexer import tokens_of
from gw.worlds.library import bundled_source, file_names

PIECES = [*'"#\n\t .<>=!-?[x_é²\u00a0', "r1c2", "3x3", "12", "in", "for", "r", "c", "..", "->"]


def test_the_tokens_are_those_of_larks_lexer():
    random = Random(0)
    texts = [bundled_source(name).text for name in file_names()]
    texts += ["".join(random.choices(PIECES, k=12)) for _ in range(500)]
    for text in texts:
        own, larks = tokens_of(text), lalr().parse_interactive(text).lexer_thread.lex(None)
        assert [(t.type, t.value, t.start_pos, t.end_pos) for t in own] == [
            (t.type, t.value, t.start_pos, t.end_pos) for t in larks
        ], text
