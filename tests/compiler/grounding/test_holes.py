"""Grids with holes."""

from itertools import permutations, product

import pytest
from meanings import grids_of, spelt

from gw.compiler import count
from gw.dsl import InputError
from gw.worlds.loading import loads

WALLS = 'grid 3x4\nholes ".#.. .... ##.."\nsymbols 1..4'
AKARI = """grid 3x4
holes [r1c2, r3c3]
symbols dark, bulb
for line in segments(rows + cols) { require count(line, bulb) <= 1 }
for c in cells { require bulb in [c] + flatten(rays(c)) }
require count(adjacent(r1c2), bulb) == 1
"""


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("len(cells)", "9"),
        ("row(1) + col(2)", "[r1c1,r1c3,r1c4,r2c2]"),
        ("rect(1, 1, 2, 2)", "[r1c1,r2c1,r2c2]"),
        ("[len(box) for box in boxes(1, 2)]", "[1,2,2,2,2]"),
        ("moves(2, 1)", "[[r1c3,r3c4]]"),
        ("around(r2c1) + adjacent(r1c2)", "[r1c1,r2c2,r1c1,r1c3,r2c2]"),
        ("rays(r2c2)", "[[],[],[r2c1],[r2c3,r2c4]]"),
        ("ring(r2c2)", "[[r1c3,r2c3,r3c3],[r2c1,r1c1]]"),
        ("segments([row(1), row(3)])", "[[r1c1],[r1c3,r1c4],[r3c3,r3c4]]"),
        ("segments([r1c1, r1c2, r2c3, r2c1])", "[[r1c1],[r2c3,r2c1]]"),
        ('regions("AAAB .... CCDD")', "[[r1c1,r1c3],[r1c4],[r3c3,r3c4]]"),
    ],
)
def test_what_is_built_in_leaves_holes_out(expression, text):
    assert spelt(expression, WALLS) == text


def test_a_segment_goes_round_an_edge_that_wraps():
    assert spelt("segments(row(1))", WALLS.replace("3x4", "3x4 wrap")) == "[[r1c3,r1c4,r1c1]]"


@pytest.mark.parametrize(
    ("rules", "meaning"),
    [
        ("", lambda a, b, c: True),
        ("forbid [1 1]", lambda a, b, c: not (b and c)),
        ("forbid [1 _ 1]", lambda a, b, c: not (a and b)),
        ("require sum(line) == 2", lambda a, b, c: a + b + c == 2),
        ("require runs(line, 1) == [1, 1]", lambda a, b, c: a and b != c),
        ("require runs(line + [r1c1], 1) == [3]", lambda a, b, c: a and b and c),
        ("require leading(line, 0) == 1", lambda a, b, c: not a),
    ],
)
def test_a_rule_never_reads_a_hole(rules, meaning):
    world = loads(f"grid 1x4\nlet line = row(1)\nholes line[2]\nsymbols 0..1\n{rules}")
    assert grids_of(world) == {
        (a, 0, b, c) for a, b, c in product((0, 1), repeat=3) if meaning(a, b, c)
    }


def akari_by_hand():
    white = [(r, c) for r in range(3) for c in range(4) if (r, c) not in [(0, 1), (2, 2)]]

    def sees(a, b):
        (top, bottom), (left, right) = map(sorted, zip(a, b, strict=True))
        between = product(range(top, bottom + 1), range(left, right + 1))
        return (top == bottom or left == right) and all(cell in white for cell in between)

    for lit in product((False, True), repeat=len(white)):
        bulbs = [cell for cell, on in zip(white, lit, strict=True) if on]
        if len({(0, 0), (0, 2), (1, 1)}.intersection(bulbs)) == 1:
            lights_all = all(any(sees(bulb, cell) for bulb in bulbs) for cell in white)
            yield lights_all and not any(sees(a, b) for a, b in permutations(bulbs, 2))


@pytest.mark.parametrize("engine", ["auto", "kernel", "sat", "cpsat"])
def test_a_hole_does_not_change_a_count(engine):
    assert count(loads(AKARI), engine=engine).count == sum(akari_by_hand()) > 1


def test_two_sudokus_that_share_a_box():
    twins = """grid 6x6
holes rect(1, 5, 2, 2)
holes rect(5, 1, 2, 2)
symbols 1..4
distinct boxes(2, 2)
for k in [1, 3], i in 0..3 { distinct [rect(k + i, k, 1, 4), rect(k, k + i, 4, 1)] }
"""
    assert count(loads(twins)).count == 288 * 288 // 24


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (WALLS + "\nrequire r1c1 < r1c2", "r1c2 is a hole"),
        (WALLS + "\nuse lines\napply Thermo([r2c1, r3c1])", "r3c1 is a hole"),
        (WALLS + "\nshift row(2) to (1, 0)", "r3c1 is a hole"),
        (WALLS + "\nholes cells", "leave no cell"),
        (WALLS + '\nholes "X... .... ...."', "has no hole"),
        (WALLS + "\nholes [11]", "expected a region of cells"),
        (WALLS + "\nfor c in cells { holes c }", "top level"),
    ],
)
def test_a_misuse_is_named(text, words):
    with pytest.raises(InputError, match=rf"(?s){words}.*world.gw:[45]"):
        loads(text)


def test_holes_is_still_a_name():
    world = loads("grid 1x3\nlet holes = [r1c1]\nholes holes\nsymbols 0..1")
    assert world.board.holes == (0,)
    assert len(grids_of(loads("grid 1x2\nsymbols 0..1\nforbid [holes holes]"))) == 2
