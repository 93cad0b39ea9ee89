from random import Random

import numpy as np
import pytest
from random_ir import all_solutions, random_world

from gw.compiler import ir
from gw.compiler.analysis.automata import NOWHERE, automata
from gw.compiler.evaluator import obeyed
from gw.worlds import loads


def accepted(order, moves, grids):
    states = np.zeros(len(grids), np.int64)
    for cell in order:
        states = np.where(states == NOWHERE, NOWHERE, moves[states, grids[:, cell]])
    assert set(states) <= {NOWHERE, len(moves) - 1}
    return states != NOWHERE


@pytest.mark.parametrize("distinct", [False, True])
def test_random_conditions_accept_the_evaluators_grids(distinct):
    for seed in range(300):
        world = random_world(seed, empty=seed % 8 == 0)
        size, symbols = world.board.size, len(world.board.symbols)
        formulas = [c for c in world.constraints if not isinstance(c, ir.Distinct)]
        if cells := ir.cells_of(ir.AllOf(tuple(formulas))):
            grids = np.indices((symbols,) * size).reshape(size, -1).T
            expected = obeyed([*formulas, *[ir.Distinct(cells)] * distinct], grids, symbols)
            for order, automaton in automata(formulas, symbols, distinct):
                assert np.array_equal(accepted(order, automaton.moves, grids), expected), seed


@pytest.mark.parametrize("line", ["row(1)", "reverse(row(1))"])
@pytest.mark.parametrize("rule", ["Sandwich(5, {})", "Skyscraper(3, {})", "XSum(9, {})"])
def test_outside_clues_accept_the_evaluators_lines(rule, line):
    world = loads(f"grid 1x5\nsymbols 1..5\nuse outside\napply {rule.format(line)}")
    grids = np.indices((5,) * 5).reshape(5, -1).T
    order, automaton = next(automata(world.constraints, 5, distinct=False))
    lines = grids[accepted(order, automaton.moves, grids)]
    assert set(map(tuple, lines.tolist())) == all_solutions(world) != set()


def test_two_long_lines_are_compared_cell_by_cell():
    world = loads("grid 2x30\nsymbols 0..1\nrequire row(1) != row(2)")
    order, automaton = next(automata(world.constraints, 2, distinct=False))
    assert order[:4] == (0, 30, 1, 31) and len(automaton.moves) < 3 * 60


def test_too_much_work_gives_no_automaton():
    weights = [Random(cell).randrange(10**6) for cell in range(30)]
    total = ir.Sum(0, tuple((cell, (0, weight)) for cell, weight in enumerate(weights)))
    formula = ir.Linear(total, sum(weights) // 2, sum(weights) // 2)
    assert [made.moves for _, made in automata([formula], 2, False, budget=10_000)] == [None]
