"""Each construct of the language, against its meaning in plain Python over all grids."""

import json
import pickle
from dataclasses import asdict
from itertools import product

import pytest
from meanings import grids_of, spelt

from gw.compiler import ir
from gw.dsl.sources import Sources
from gw.worlds.loading import load, loads, restore


@pytest.mark.parametrize(
    ("rules", "meaning"),
    [
        ("distinct [r1c1, r1c2, r1c1]", lambda a, b, c, d: a != b),
        ("distinct rows + [r1c1]", lambda a, b, c, d: a != b and c != d),
        ("restrict col(1) to [-1, 2]", lambda a, b, c, d: {a, c} <= {-1, 2}),
        ("link r2c1 -> r1c1 by 1", lambda a, b, c, d: (a - c) % 4 == 1),
        ("link r1c1 -> r1c1 by 4", lambda a, b, c, d: True),
        ("link r1c1 -> r1c1 by 1", lambda a, b, c, d: False),
        ("shift row(1) to (1, 0) by -1", lambda a, b, c, d: (a - c) % 4 == (b - d) % 4 == 1),
        ("require r1c1 * r1c2 - r2c1 == r2c2", lambda a, b, c, d: a * b - c == d),
        ("require r1c1 * r1c1 > -r1c2", lambda a, b, c, d: a * a > -b),
        ("require sum(cells) / -3 == r1c1 % -2", lambda *g: sum(g) // -3 == g[0] % -2),
        ("require sum(cells) % 3 != r1c1 / 2", lambda *g: sum(g) % 3 != g[0] // 2),
        ("require max(cells) - min(cells) <= 1", lambda *g: max(g) - min(g) <= 1),
        ("require 2 > abs(r1c1 - r1c2 + r2c1)", lambda a, b, c, d: abs(a - b + c) < 2),
        ("require count(cells, r1c1) == 2", lambda *g: g.count(g[0]) == 2),
        ("require (r1c1 < r1c2) + (r2c1 < r2c2) == 1", lambda a, b, c, d: (a < b) != (c < d)),
        ("require 1 - (r1c1 < r1c2) == 1", lambda a, b, c, d: a >= b),
        ("require row(1) != reverse(row(2))", lambda a, b, c, d: (a, b) != (d, c)),
        ("require row(1) == cells", lambda a, b, c, d: False),
        ("require row(1) in [[0, 1], row(2)]", lambda a, b, c, d: (a, b) in [(0, 1), (c, d)]),
        (
            "require 2 in row(1) and r2c1 not in 0..1",
            lambda a, b, c, d: 2 in (a, b) and c in (-1, 2),
        ),
        ("require r1c1 in row(2)", lambda a, b, c, d: False),
        ("require r1c1 + 0 in row(2)", lambda a, b, c, d: a in (c, d)),
        ("require sum(cells) in 1..1000000000", lambda *g: sum(g) >= 1),
        (
            "require r1c1 == 0 implies r1c2 == 0 implies r2c1 == 0",
            lambda a, b, c, d: a or b or not c,
        ),
        ("require not r1c1 == 0 or r1c2 == 0 and r2c1 == 0", lambda a, b, c, d: a or not (b or c)),
        ("require r1c1 == 0 and r2c2 > 0", lambda a, b, c, d: a == 0 and d > 0),
        ("require all([]) and not any([]) and sum([]) == 0", lambda *g: True),
        ("for i in 1..2 { require i > 1 and row(1)[i - 1] == 0 or i == 1 }", lambda *g: g[0] == 0),
        (
            "for a, b in [[r1c1, r1c2], [r2c2, r2c1]] { require a < b }",
            lambda a, b, c, d: a < b and d < c,
        ),
        (
            "for k in 0..1, a, b in [rows[k + 1]] { require a + k == b }",
            lambda a, b, c, d: a == b and c + 1 == d,
        ),
        (
            "for a, b in rows { require a + a.row == b }",
            lambda a, b, c, d: a + 1 == b and c + 2 == d,
        ),
        (
            "let k = 1\nfor i in [0] {\n let k = k + 1\n require r1c1 == k }\nrequire r1c2 == k",
            lambda *g: g[:2] == (2, 1),
        ),
        ("forbid [-1 0]", lambda a, b, c, d: (-1, 0) not in [(a, b), (c, d)]),
        ("forbid [_ _ _; _ 1 _]", lambda *g: 1 not in g),
        ("forbid [x _; _ x] rotated", lambda a, b, c, d: a != d and b != c),
        ("forbid [0 1] mirrored in row(1)", lambda a, b, c, d: {a, b} != {0, 1}),
        ("forbid [0 _; _ 1] mirrored", lambda a, b, c, d: (0, 1) not in [(a, d), (b, c), (c, b)]),
        ("forbid [0 _; _ 1] mirrored rotated", lambda a, b, c, d: {0, 1} not in [{a, d}, {b, c}]),
        ("forbid [x _; _ x] in [r1c1, r2c2]", lambda a, b, c, d: a != d),
        ("let k = 2\nforbid [k x; x _]", lambda a, b, c, d: not (a == 2 and b == c)),
        ("forbid [x y] where x in col(2)", lambda a, b, c, d: not {a, c} & {b, d}),
        (
            "for k in 0..1 { forbid [k y] where y > k }",
            lambda a, b, c, d: not (a in (0, 1) and b > a or c in (0, 1) and d > c),
        ),
        ("forbid [x y] where x + y == r1c1", lambda a, b, c, d: b != 0 and c + d != a),
        ("require " + " + ".join(["r1c1"] * 3000) + " == 3000", lambda *g: g[0] == 1),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else "",
)
def test_a_statement_has_its_meaning(rules, meaning):
    expected = {grid for grid in product(range(-1, 3), repeat=4) if meaning(*grid)}
    assert grids_of(loads(f"grid 2x2\nsymbols -1..2\n{rules}")) == expected


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("[height, width, len(alphabet), len(cells)]", "[3,4,4,12]"),
        ("rect(2, 3, 2, 2)", "[r2c3,r2c4,r3c3,r3c4]"),
        ("boxes(3, 2)[2]", "[r1c3,r1c4,r2c3,r2c4,r3c3,r3c4]"),
        ("moves(2, -3)", "[[r1c4,r3c1]]"),
        ("moves(0, 0)", "[]"),
        ("around(r1c1)", "[r1c2,r2c1,r2c2]"),
        ('regions("BB.. .... A..B")', "[[r1c1,r1c2,r3c4],[r3c1]]"),
        ("rotate([1, 2, 3], 1) + rotate([], 1) + rotate(1..2, -1)", "[3,1,2,2,1]"),
        ("transpose([[1, 2], [3, 4]])", "[[1,3],[2,4]]"),
        ("flatten([[1, [2]], 3..4])", "[1,[2],3,4]"),
        ("pairs(1..3)", "[[1,2],[2,3]]"),
        ("slice(5..9, 2, 3) + slice(5..9, 9, 8)", "[6,7]"),
        ("without(row(1), r1c2)", "[r1c1,r1c3,r1c4]"),
        ("without(pairs(col(1)), [[r2c1, r1c1]])", "[[r2c1,r3c1]]"),
        ("[-7 / 2, -7 % 2, 7 % -2, 2 + 3 * 4, 8 - 2 - 1, --1]", "[-4,1,-1,14,5,1]"),
        ("[i * j for i in 1..3, j in i..3 if i != j]", "[2,3,6]"),
        ("[r2c3.row, r2c3.col, r1c1 in row(1), (1 < 2) + 1,]", "[2,3,1,2]"),
    ],
)
def test_a_built_in_has_its_value(expression, text):
    assert spelt(expression) == text


def test_diagonals_are_in_reading_order():
    assert spelt("diagonal + antidiagonal", "grid 2x2\nsymbols 0..1") == "[r1c1,r2c2,r1c2,r2c1]"


def test_wrapping():
    ring = "grid 2x2 wrap cols\nsymbols 0..1"
    assert spelt("[cell(1, 0)] + rect(1, 2, 1, 2)", ring) == "[r1c2,r1c2,r1c1]"
    assert spelt("around(r1c1)", ring) == "[r1c2,r2c1,r2c2]"
    assert spelt("moves(0, 2) + moves(1, 1)", ring) == "[[r1c1,r2c2],[r1c2,r2c1]]"
    assert len(grids_of(loads(ring + "\nforbid [x _ x]"))) == 16  # Its two cells coincide.
    assert grids_of(loads("grid 3x1 wrap rows\nsymbols 0..1\nforbid [1; 0]")) == {
        (0,) * 3,
        (1,) * 3,
    }


def test_places_agree_before_and_after_the_alphabet_is_known():
    world = loads("grid 1x2\nlet line = row(1)\nsymbols 1..len(line)\nrequire r1c1 in line")
    assert world.constraints == ()


def test_a_users_names_do_not_reach_into_the_library():
    plain = loads("grid 3x3\nsymbols 0..1\nuse chess\napply AntiKing").constraints
    assert loads("grid 3x3\nsymbols x, o\nuse chess\napply AntiKing").constraints == plain
    assert (
        loads("grid 3x3\nsymbols 0..1\nlet x = 1\nuse chess\napply AntiKing").constraints == plain
    )


def test_constraints_on_two_cells_are_tables():
    world = loads("grid 2x2\nsymbols 1..9\nrequire abs(r1c1 * r2c2 - 9) % 4 == 1 or r1c1 == 2")
    assert [type(constraint) for constraint in world.constraints] == [ir.Pair]


FAMILY = """grid 2x2
symbols red, green
let k = 7
rule Inner(n) { describe inner, k, -1, (n, (_, in)) }
rule Outer(colour) {
  let h = 2
  describe link, "{h}x{k}", colour, h
  apply Inner(0)
}
rule Both { apply Inner(10), Inner(9), Inner(n=9) }
rule Silent() { }
apply Inner(1)
"""


def test_descriptions():
    world = loads(FAMILY, rules=["Outer(green)", "Silent", "Both"])
    assert [rule.name for rule in world.added] == ["Both", "Outer(green)", "Silent"]
    assert world.tokens == (
        ("inner", "k", "-1", "(9,(_,in))"),
        ("inner", "k", "-1", "(10,(_,in))"),
        ("inner", "k", "-1", "(1,(_,in))"),
        ("link", "2x7", "green", "2"),
    )


def test_a_family_describes_only_what_is_added():
    source = FAMILY + "pool 1..2 {\n for n in [10, 9, 9] { Inner(n=n), }, Silent,\n Both }"
    family = loads(source)
    assert family.tokens == ()
    assert [r.name for r in family.pool.instances] == [
        "Both",
        "Inner(n=9)",
        "Inner(n=10)",
        "Silent",
    ]
    assert loads(source, rules=["Inner(9)"]) == family.with_rules(["Inner(n=9)"])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_world_is_extended_stored_and_restored(tmp_path, newline):
    files = {
        "sub/base.gw": 'let p = 2\ngrid 1x2\nsymbols 0..p\nuse "../my.rule"\n'
        'given "1."\npool 1 { Up }',
        "my.rule": "let first = r1c1\nrule Up { require first < r1c2 }",
        "more.rule": "rule Even { require sum(cells) % 2 == 0 }",
        "top.gw": 'use "sub/base.gw"\nuse "my.rule"\t# twice\n\nrequire first != p - 3\n',
    }
    (tmp_path / "sub").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline=newline)
    world = load(tmp_path / "top.gw", rules=["Even"], use=[tmp_path / "more.rule"], let={"p": 3})
    world = world.with_rules(["Up"])
    assert grids_of(world) == {(1, 3)}
    assert world.givens.line() == "1."
    for name in files:
        (tmp_path / name).unlink()
    assert restore(Sources(**json.loads(json.dumps(asdict(world._sources))))) == world
    assert pickle.loads(pickle.dumps(world)) == world


def test_what_the_library_keeps_between_worlds_follows_the_board():
    rules = "use variants\napply NoSum(3, []), AntiKing, Ratio(2, r1c2, r1c1)"
    for alphabet in ("1..4", "0..3", "1, 2, 4", "1..4"):
        world = loads(f"grid 2x2\nsymbols {alphabet}\n{rules}")
        assert grids_of(world) == {
            (a, b, c, d)
            for a, b, c, d in product(world.board.values, repeat=4)
            if 3 not in (a + b, c + d, a + c, b + d) and a != d and b != c
            if a == 2 * b or b == 2 * a
        }
    boards = [f"grid 3x3{wrap}\nsymbols 1..4\nuse chess\napply AntiKing" for wrap in ("", " wrap")]
    assert [len(loads(board).constraints) for board in boards] == [8, 18]


def test_a_stored_library_is_grounded_as_it_was_stored():
    world = loads("grid 2x2\nsymbols 1..2\nuse sudoku\napply Latin")
    stored = asdict(world._sources)
    stored["files"] = {n: t.replace("rows + cols", "rows") for n, t in stored["files"].items()}
    assert [len(w.constraints) for w in (world, restore(Sources(**stored)))] == [4, 2]


def test_conditions_on_items_of_a_list_share_a_table_only_in_the_same_roles():
    condition = "i > 4 or line[i] + i % 2 <= line[i % len(line) + 1] + len(line) / 4"
    world = loads(
        f"grid 1x4\nsymbols 1..4\nlet line = row(1)\nfor i in 1..5 {{ require {condition} }}"
    )
    assert grids_of(world) == {
        grid
        for grid in product(range(1, 5), repeat=4)
        if all(grid[i - 1] + i % 2 <= grid[i % 4] + 1 for i in range(1, 5))
    }


@pytest.mark.parametrize("alphabet", ["0..3", "-2..1", "9..12"])
def test_a_given_reads_alike_on_one_line_and_on_several(alphabet):
    board = f"grid 2x2\nsymbols {alphabet}\n"
    a, _, b, c = loads(board).board.symbols
    for text in (f"{a} . {b} {c}", f"{a} .\n{b} {c}"):
        assert loads(f'{board}given "{text}"').givens.cells == (0, -1, 2, 3)


def test_an_instance_holds_its_definition_and_its_arguments():
    source = """grid 2x2
symbols red, green
use lines
# Not part of the meaning.
## The line rises,
## and ends in the colour.
rule Rising(line, colour) {
  describe rising, _, (line, 2, r2c1), colour
  apply SlowThermo(line)
}
apply Rising(colour=green, line=reverse(row(2)))
forbid [a b  # The top row.
        b a]
"""
    rule, statement = pickle.loads(pickle.dumps(loads(source))).rules
    assert (rule.kind, rule.definition.signature) == ("Rising", "Rising(line, colour)")
    assert (rule.meaning, rule.definition.span.line) == (
        "The line rises, and ends in the colour.",
        7,
    )
    line, colour = rule.arguments.values()
    assert (rule.cells, line[0].col, colour, colour.name) == ((3, 2), 2, 1, "green")
    assert rule.slots == (("rising", "_", (line, 2, line[1]), colour),)
    assert [(part.kind, part.arguments) for part in rule.parts] == [("SlowThermo", {"line": line})]
    assert (statement.kind, statement.definition) == ("forbid [a b; b a]", None)
