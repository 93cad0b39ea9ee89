import re

from pygments import token
from pygments.lexers import get_lexer_by_name

from gw.compiler.grounding.builtins import CONSTANTS, FUNCTIONS
from gw.dsl.lalr import GRAMMAR


def test_highlighting_knows_every_word():
    def kind(text):
        return next(get_lexer_by_name("gw").get_tokens(text))[0]

    assert {kind(word) for word in re.findall(r'"([a-z]+)"', GRAMMAR)} == {token.Keyword}
    assert {kind(f"{word}(") for word in [*FUNCTIONS, *CONSTANTS]} == {token.Name.Builtin}
    assert {kind(f"{word} x") for word in ("else", "expect", "holes", "xor")} == {token.Keyword}
    assert (kind('"a\n#b"'), kind("bye")) == (token.String, token.Text)
