from random import Random

from gw.dsl import parser, syntax
from gw.dsl.diagnostics import SourceFile, Span
from gw.dsl.lexer import tokens_of
from gw.dsl.line_breaks import top_level_statements
from gw.dsl.plain_lines import plain_line

ATOMS = ["r1c2", "r10c03", "7", "007", "1234567890", '""', '"a, [b] # c"', '"two\n lines"']
SLIPS = [*'"#\n\t ,()[]{}-x²\u00a0', "", "r", "3x3", "apply ", "forbid ", "describe ", "# ]\n"]


def items(random, depth):
    listed = [
        f"[{items(random, depth - 1)}]" if depth and random.random() < 0.4 else random.choice(ATOMS)
        for _ in range(random.randrange(4))
    ]
    return random.choice([",", ", ", " ,\n  "]).join(listed) + random.choice(["", "", " ", ","])


def sources():
    random = Random(0)
    for _ in range(600):
        lines = [
            f"apply Cage({items(random, 3)})",
            "# apply B\napply Latin # a",
            f"apply A({items(random, 1)})",
        ]
        text = "\n".join(random.sample(lines, 3)) + "\n"
        for _ in range(random.randrange(3)):
            at = random.randrange(len(text))
            text = text[:at] + random.choice(SLIPS) + text[at + random.randrange(2) :]
        yield SourceFile("a.gw", text)


def spelt_out(node):
    if isinstance(node, syntax.Node):
        return type(node), spelt_out(tuple(vars(node).values()))
    if isinstance(node, tuple) and not isinstance(node, Span):
        return type(node), [*map(spelt_out, node)]
    return node


def test_the_nodes_and_errors_are_those_of_the_grammar(monkeypatch):
    quick = [spelt_out(parser.parse(source)) for source in sources()]
    assert 200 < sum(plain_line(source, 0) is not None for source in sources()) < 500
    monkeypatch.setattr(parser, "plain_line", lambda *_: None)
    for source, parsed in zip(sources(), quick, strict=True):
        assert spelt_out(parser.parse(source)) == parsed, source.text


def test_a_statement_can_be_read_from_where_the_last_one_ended():
    for source in sources():
        offset = 0
        for tokens in top_level_statements(source, tokens_of(source.text)):
            again = next(top_level_statements(source, tokens_of(source.text, offset)))
            assert [(t.type, t.start_pos) for t in again] == [(t.type, t.start_pos) for t in tokens]
            offset = tokens[-1].end_pos


def test_a_line_too_long_for_the_short_cut_is_read_whole():
    [apply] = parser.parse(SourceFile("a.gw", f"apply A{' ' * 9_993}, B\n")).statements
    assert len(apply.instances) == 2
