"""A line that ends where it starts."""

from itertools import combinations, product

import pytest
from meanings import grids_of

from gw.compiler import count
from gw.dsl import InputError
from gw.worlds.loading import loads

RING = ["r1c1", "r1c2", "r1c3", "r2c3", "r2c2", "r2c1"]
PLACES = [0, 1, 2, 5, 4, 3]


def world(rule, cells):
    return loads(f"grid 2x3\nsymbols 1..4\nuse lines\napply {rule.format(', '.join(cells))}")


def near(x, steps):
    return [(x[i], x[i - step]) for i in range(len(x)) for step in steps if step < len(x)]


@pytest.mark.parametrize(
    ("rule", "length", "meaning"),
    [
        ("Whisper(2, [{}])", 6, lambda x: all(abs(a - b) >= 2 for a, b in near(x, [1]))),
        ("Renban([{}])", 3, lambda x: sorted(x) in ([1, 2, 3], [2, 3, 4])),
        ("Nabner([{}])", 2, lambda x: all(abs(a - b) >= 2 for a, b in combinations(x, 2))),
        ("SlowThermo([{}])", 4, lambda x: len(set(x)) == 1),
        ("RegionSum([{}], cols)", 6, lambda x: x[5] + x[0] == x[1] == x[2] + x[3] == x[4]),
        ("RegionSum([{}], rows)", 6, lambda x: sum(x[:3]) == sum(x[3:])),
        ("RegionSum([{}], [cells])", 6, lambda x: True),
        *[
            ("Modular([{}])", n, lambda x: all((a - b) % 3 for a, b in near(x, [1, 2])))
            for n in (2, 3, 5, 6)
        ],
        *[
            ("Entropic([{}])", n, lambda x: all(a // 2 != b // 2 for a, b in near(x, [1, 2])))
            for n in (2, 5, 6)
        ],
    ],
)
def test_a_loop_means_the_same_from_any_start(rule, length, meaning):
    grids = product(range(1, 5), repeat=6)
    expected = {grid for grid in grids if meaning([grid[place] for place in PLACES[:length]])}
    for start in range(length):
        cells = RING[start:length] + RING[: start + 1]
        assert grids_of(world(rule, cells)) == grids_of(world(rule, cells[::-1])) == expected


@pytest.mark.parametrize(
    "rule",
    [
        *(
            f"{name}([{{}}])"
            for name in ("Thermo", "Palindrome", "Zipper", "Between", "DoubleArrow")
        ),
        "Arrow(r2c1, [{}])",
        "PillArrow([r2c1], [{}])",
    ],
)
def test_a_line_with_two_ends_cannot_be_a_loop(rule):
    with pytest.raises(InputError, match=r"(?s)(?=.*cannot be a loop).*world.gw:4"):
        world(rule, ["r1c1", "r1c2", "r2c2", "r1c1"])


def test_a_region_sum_loop_in_a_sudoku():
    ring = "RegionSum([r1c2, r1c3, r2c3, r2c2, r1c2], boxes(2, 2))"
    sudoku = loads(f"grid 4x4\nsymbols 1..4\nuse variants\napply Latin, Boxes(2, 2), {ring}")
    assert count(sudoku, engine="sat").count == 128
