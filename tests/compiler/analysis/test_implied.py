import numpy as np
import pytest
from variants import solutions_of, variant

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.implied import hidden_groups, implied, linked_literals, survives_rotation
from gw.compiler.engines.sat.engine import SatEngine
from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import NEVER
from gw.worlds.loading import load, loads

ROWS = "grid 4x4\nsymbols 1..4\ndistinct rows + cols\n"
DIGITS = (1, 2, 3, 4)


def test_windoku_has_five_hidden_groups():
    bands = ([0, 4, 8], [1, 2, 3], [5, 6, 7])
    expected = {
        tuple(9 * row + col for row in rows for col in cols)
        for rows in bands
        for cols in bands
        if bands[0] in (rows, cols)
    }
    assert {group.cells for group in hidden_groups(load("windoku").constraints, 9)} == expected


def test_plain_sudoku_implies_nothing():
    assert implied(load("sudoku9")) == ()


@pytest.mark.parametrize("rule", ["Windows6", "WindowsWrapH"])
def test_hidden_groups_hold_in_every_grid(rule):
    world = load("paper").with_rules([rule])
    solver, groups = SatEngine(world), implied(world)
    assert groups
    for group in groups:
        # A full group fails exactly when it lacks some symbol, and the symbols are alike here.
        domains = [m & ~(c in group.cells) for c, m in enumerate(domains_of(world.board))]
        assert solver.find(domains, NEVER) is None


def test_cages_leave_innies_and_outies():
    world = loads(ROWS + "require r1c1 + r1c2 == 5\nrequire r1c3 + r1c4 + r2c4 == 7")
    assert ir.Linear(ir.Sum(0, ((2, DIGITS), (3, DIGITS))), 5, 5) in implied(world)
    assert ir.Linear(ir.Sum(0, ((7, DIGITS),)), 2, 2) in implied(world)


def test_what_is_implied_loses_no_solution():
    checked = 0
    for seed in range(1000, 1100):
        world = variant(seed)
        if grids := list(solutions_of(world)):
            extra = implied(world)
            assert obeyed(extra, np.array(grids), world.board.height).all(), seed
            checked += len(extra)
    assert checked > 100


def test_links_merge_literals_along_a_chain():
    world = loads("grid 1x3\nsymbols 1..3\nlink r1c1 -> r1c2 by 1\nlink r1c2 -> r1c3 by 1")
    classes = linked_literals(((p.first, p.second, p.allowed) for p in world.constraints), 3)
    assert sorted(map(sorted, classes)) == [[0, 4, 8], [1, 5, 6], [2, 3, 7]]


@pytest.mark.parametrize(
    "rule, survives",
    [
        ("link r1c1 -> r2c2 by 1", True),
        ("forbid [x _; _ x]", True),
        ("require r1c1 + r2c2 == 5", False),
        ("require r1c1 < r1c2", False),
        ("restrict r1c1 to [1, 3]", False),
    ],
)
def test_which_rules_survive_rotating_the_symbols(rule, survives):
    world = loads(ROWS + rule)
    grids = solutions_of(world)
    assert survives_rotation(world.constraints) == survives
    assert ({tuple((s + 1) % 4 for s in grid) for grid in grids} == grids) == survives
