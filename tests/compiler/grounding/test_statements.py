"""Each construct of the language, against its meaning in plain Python over all grids."""

from itertools import product

import pytest
from meanings import grids_of

from gw.compiler import ir
from gw.worlds.loading import loads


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


def test_a_users_names_do_not_reach_into_the_library():
    plain = loads("grid 3x3\nsymbols 0..1\nuse chess\napply AntiKing").constraints
    assert loads("grid 3x3\nsymbols x, o\nuse chess\napply AntiKing").constraints == plain
    assert (
        loads("grid 3x3\nsymbols 0..1\nlet x = 1\nuse chess\napply AntiKing").constraints == plain
    )


def test_constraints_on_two_cells_are_tables():
    world = loads("grid 2x2\nsymbols 1..9\nrequire abs(r1c1 * r2c2 - 9) % 4 == 1 or r1c1 == 2")
    assert [type(constraint) for constraint in world.constraints] == [ir.Pair]


@pytest.mark.parametrize("alphabet", ["0..3", "-2..1", "9..12"])
def test_a_given_reads_alike_on_one_line_and_on_several(alphabet):
    board = f"grid 2x2\nsymbols {alphabet}\n"
    a, _, b, c = loads(board).board.symbols
    for text in (f"{a} . {b} {c}", f"{a} .\n{b} {c}"):
        assert loads(f'{board}given "{text}"').givens.cells == (0, -1, 2, 3)
