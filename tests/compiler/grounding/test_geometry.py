"""The regions and lists that are built in."""

import pytest
from meanings import grids_of, spelt

from gw.worlds.loading import loads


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
