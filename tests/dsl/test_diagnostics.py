import random
import re

import pytest
from lark import Lark

from gw.dsl import InputError
from gw.dsl.lalr import GRAMMAR
from gw.worlds.library import bundled_source, file_names
from gw.worlds.loading import loads

BOARD = "grid 4x4\nsymbols 1..4\n"


def errors(body, board=BOARD, **options):
    with pytest.raises(InputError) as raised:
        loads(board + body, name="latin.gw", **options)
    return [problem for problem in raised.value.diagnostics if problem.severity == "error"]


def test_the_grammar_has_no_conflicts():
    assert Lark(GRAMMAR, parser="lalr", strict=True).rules


@pytest.mark.parametrize("body", ["\x1b[31mdistinct rows", 'use "\x1b[2J.rule"'])
def test_a_message_holds_no_control_code(body):
    assert all(line.isprintable() for e in errors(body) for line in str(e).split("\n"))


def test_a_whole_message():
    (error,) = errors("distinct rows + colums\n")
    assert str(error) == (
        "error: unknown name `colums`\n"
        " --> latin.gw:3:17\n"
        "  |\n"
        "3 | distinct rows + colums\n"
        "  |                 ^^^^^^ not defined here\n"
        "  |\n"
        "hint: did you mean `cols`?"
    )


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("distnct rows", 3, "did you mean `distinct`"),
        ("Distinct rows", 3, "did you mean `distinct`"),
        ("Latin", 3, "write `apply Latin`"),
        ("for i in [1] { Cage(3, row(i)) }", 3, "write `apply Cage`"),
        ("require R1C2 == 1", 3, "lower case: `r1c2`"),
        ("distinct r1c1, r1c2", 3, "between `[` and `]`"),
        ("distinct r1c1..r1c4", 3, "rect(r, c, h, w)"),
        ("for i in range(4) { }", 3, "`first..last`"),
        ("if height > 2 { }", 3, "implies"),
        ("// a note", 3, "starts with `#`"),
        ("require r1c1 ≠ 2", 3, "write `!=`"),
        ("require r1c1 ** 2 == 4", 3, "no powers"),
        ("use sudoku.rule", 3, "write `use sudoku`"),
        ("given 1..4", 3, "double quotes"),
        ("grid 4 x 4", 3, "`grid 9x9`"),
        ("use areas\napply Cage([r1c1, r1c2], 5)", 4, "the rule is `Cage(total, area)`"),
        ("distinct row(5)", 3, "row 5 is off the 4x4 grid"),
        ("distinct [r1c1, r0c1]", 3, "r0c1 is off"),
        ("distinct rect(3, 3, 3, 3)", 3, "r5c5 is off"),
        ("shift row(4) to (1, 0)", 3, "r5c1 is off"),
        ("distinct boxes(3, 2)", 3, "do not tile"),
        ("forbid [x y\n x]", 4, "ragged pattern"),
        ("forbid [_ _]", 3, "other than `_`"),
        ("forbid []", 3, "other than `_`"),
        ("forbid [1 7]", 3, "7 is not in the alphabet"),
        ("restrict row(1) to [5]", 3, "5 is not in the alphabet"),
        ("require r1c1 / 0 == 1", 3, "division by zero"),
        ("require 4 % (2 - 2) == 1", 3, "division by zero"),
        ("require 4 / r1c1 == 1", 3, "divisor may not depend"),
        ("require 1 < r1c1 < 3", 3, "`and`"),
        ("require r1c1 = 1", 3, "compare with `==`"),
        ("require r1c1", 3, "expected a condition"),
        ("require 1", 3, "expected a condition"),
        ("require row(1) < row(2)", 3, "no order"),
        ("require row(1) == 1", 3, "cannot compare"),
        ("require min([]) == 1", 3, "empty list"),
        ("require row(1)[5] == 1", 3, "no item 5"),
        ("require row(1)[0] == 1", 3, "no item 0"),
        ("require row(1)[r1c1] == 1", 3, "for v in alphabet"),
        ("for i in 1..r1c1 { }", 3, "may not depend on what cells hold"),
        ("for c in cells if c > 0 { }", 3, "may not depend on what cells hold"),
        ("for a, b in cells { }", 3, "list of 2"),
        ("link row(1) -> rect(1, 1, 1, 2)", 3, "not 4 and 2"),
        ("link row(1) -> row(2) bye", 3, "unexpected `bye`"),
        ("link row(1) -> row(2) by 1x", 3, "unexpected `1x`"),
        ("let by = 1", 3, "`by` is reserved"),
        ("let r1c1 = 1", 3, "unexpected `r1c1`"),
        ("let a = 1\nlet a = 2", 4, "defined twice"),
        ("require a == 1\nlet a = 2", 3, "move that `let` up"),
        ("distinct rect(1, 1)", 3, "rect(r, c, h, w)"),
        ("distinct rect(1, 1, 2, 2\ndistinct rows", 3, "`(` is never closed"),
        ("rule R {\n distinct rows\n", 3, "`{` is never closed"),
        ("distinct rows }", 3, "unexpected `}`"),
        ("distinct rows +\n", 3, "ends too early"),
        ('given "1...', 3, "never closed"),
        ('given "\n1...\n.x..\n....\n...."', 5, "x"),
        ("rule R { apply R }", 3, "applies itself: R -> R"),
        ("rule A { apply B }\nrule B { apply C }\nrule C { apply B }", 4, "applies itself"),
        ("rule R { distinct rws }", 3, "did you mean `rows`"),
        ("rule R(a) { }\napply R", 4, "needs a value for `a`"),
        ("rule R(a) { }\napply R(1, 2)", 4, "too many"),
        ("rule R(a) { }\napply R(1, a=2)", 4, "already has"),
        ("rule R(a) { }\napply R(b=2)", 4, "no parameter `b`"),
        ("rule R(a) { distinct row(a) }\napply R(9)", 3, "in `R(9)`, applied at latin.gw:4"),
        ("use sudoku\napply Boxes(3, 3)", 4, "do not tile"),
        ("use sudoku\nrule Latin { }", 4, "defined twice"),
        ("use sudokuu", 3, "did you mean `sudoku`"),
        ('use "absent.rule"', 3, "there is no file"),
        ("apply Latin", 3, "add `use sudoku`"),
        ("describe a, b, c, d", 3, "inside a rule"),
        ("rule R { describe a, b }", 3, "four slots"),
        ('rule R(h) { describe a, b, "{w}", d }', 3, "unknown name `w`"),
        ("rule R { grid 2x2 }", 3, "top level"),
        ("grid 4x4", 3, "declared twice"),
        ("rule R { }\npool 2..3 { R }", 4, "the pool has 1"),
        ('distinct regions("AABB AABB CCD CCDDD")', 3, "`CCD` has 3 cells"),
        ("for i in 1..1000000000 { }", 3, "5,000,000 grounding steps"),
        ("for i in 1..9999 { for j in 1..9999 { distinct rows } }", 3, "grounding steps"),
        ("let a = [1 for a in 1..999, b in 1..999, c in 1..999]", 3, "grounding steps"),
        ("require " + "(" * 5000 + "1" + ")" * 5000, 3, "limit of 100"),
        ("require " + "not " * 5000 + "1 == 1", 3, "limit of 100"),
        ("for i in [1] {" * 5000, 3, "limit of 100"),
        ("let a = " + "9" * 9000, 3, "limit of 16 digits"),
        ("let a = 99999999 * 99999999 * r1c1", 3, "limit"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_fault_is_named_with_its_line(body, line, words):
    (error,) = errors(body)
    assert words in str(error)
    assert f"--> latin.gw:{line}:" in str(error) or "applies itself" in words and error.span


@pytest.mark.parametrize(
    ("board", "words"),
    [
        ("", "no `grid`"),
        ("grid 2x2", "no `symbols`"),
        ("grid 0x2\nsymbols 1..2", "cannot be 0x2"),
        ("grid 65x64\nsymbols 1..2", "4,096 cells"),
        ("grid 5x5\nsymbols 1..65", "limit of 64"),
        ("grid 4x4\nsymbols 1..1000000000", "256"),
        ("grid 2x2\nsymbols 2..1", "empty"),
        ("grid 2x2\nsymbols a, b, a", "defined twice"),
        ("grid 2x2\nsymbols 1..r1c1 + 1", "may not depend"),
        ("grid height by 2\nsymbols 1..2", "not known yet"),
        ("grid 2x2 wrap columns\nsymbols 1..2", "`cols`"),
        ("grid 2x3\nsymbols 1..2\ndistinct diagonal", "not square"),
    ],
)
def test_a_faulty_board(board, words):
    (error,) = errors("", board)
    assert words in str(error)
    assert error.span


def test_every_error_comes_in_one_run():
    body = """distnct rows
rule R(a) {
  require a = 1
  distinct colls
}
let k = 2 +
require r1c1 == k
distinct row(9)
require r1c1 / 0 == 1
apply Rr(1)
"""
    assert [error.span.line for error in errors(body)] == [3, 5, 6, 8, 10, 11, 12]


def test_shared_terms_cannot_nest_without_bound():
    lets = "".join(f"let a{i + 1} = max([a{i}, a{i} - r2c2])\n" for i in range(120))
    assert "nests past the limit" in errors("let a0 = sum(row(1))\n" + lets)[0].title


def test_a_long_chain_of_rules_is_refused():
    rules = "".join(f"rule R{i} {{ apply R{i + 1} }}\n" for i in range(2000))
    assert "limit of 100" in errors(rules + "rule R2000 { }\napply R0")[0].title


def test_flags_are_checked():
    assert "did you mean `size`" in str(errors("let size = 1", let={"sise": 2})[0])
    assert "depends on itself" in str(errors("let p = 1", let={"p": "p + 1"})[0])
    assert "--use chess" in str(errors("", rules=["AntiKnight"])[0])
    assert "one line" in str(errors("rule R { }", rules=["R\ndistinct rows"])[0])


def test_a_rule_file_holds_only_definitions(tmp_path):
    (tmp_path / "b.rule").write_text("distinct rows")
    assert "holds only" in errors("", use=[tmp_path / "b.rule"])[0].title


PENCIL = """grid 3 by 3 wrap cols
holes [r2c2]
symbols white, black
let dark(c: cell) = c == black
let seen(line) = [c for c in line if dark(c)]
rule Clue(n, at: cell) {
  expect n > 0, "{n}"
  require runs(ring(at), black) in [[n], [1, 1]] xor product(seen(row(1))) == first(seen(col(1)), 0)
}
for line in segments(rows) {
  require (leading(line, 0) if r1c1 > 0 else 1) < max([2] + seen(line))
}
apply Clue(len(rays(r1c1)), r2c2)
"""


def mutate(rng, words, vocabulary):
    words = list(words)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(words))
        words[place : place + rng.randint(0, 2)] = rng.choices(vocabulary, k=rng.randint(0, 2))
    return " ".join(words)


@pytest.mark.parametrize("seed", range(4))
def test_a_mangled_world_loads_or_is_refused_with_a_line(seed):
    rng = random.Random(seed)
    texts = [bundled_source(name).text for name in file_names() if name.endswith(".gw")]
    texts += [PENCIL] * 6
    worlds = [re.findall(r'"[^"]*"|\w+|\.\.|[=!<>]=|->|[^ ]', re.sub("#.*", "", t)) for t in texts]
    vocabulary = sorted({word for world in worlds for word in world} | set("\0é$;*/%-."))
    refused, weights = 0, [1 / len(world) for world in worlds]  # Long ones are slow to ground.
    for _ in range(150):
        try:
            loads(mutate(rng, rng.choices(worlds, weights)[0], vocabulary))
        except InputError as error:
            refused += 1
            assert re.search(r"--> \S+:\d+:\d+", str(error))
    assert 0 < refused < 150


@pytest.mark.parametrize("start", ["require", "forbid [1 1] where"])
def test_a_decided_condition_never_reads_its_other_side(start):
    guarded = f"{start} (height == width and diagonal == antidiagonal) == (1 > 2)"
    plain = f"{start} 1 < 2"
    first, second = (loads(f"grid 2x3\nsymbols 1..2\n{body}") for body in (guarded, plain))
    assert first.constraints == second.constraints
