from collections import Counter
from random import Random

import numpy as np
import pytest
from random_ir import all_solutions, random_world
from variants import solutions_of, variant

from gw.compiler.digging import Digger, dig, packed_candidates, puzzles, sampling, uniform
from gw.compiler.digging.packed_candidates import Marks
from gw.compiler.support.jobs import OutOfTime
from gw.worlds import load


def worlds():
    for world in (random_world(seed, empty=seed % 8 == 0) for seed in range(300)):
        yield world, all_solutions(world)
    for world in map(variant, range(60)):
        yield world, solutions_of(world)


def test_what_the_marks_settle_is_what_the_evaluator_says():
    verdicts = Counter()
    for seed, (world, solutions) in enumerate(worlds()):
        random, own, size = Random(seed), Marks(world), world.board.size
        symbols, grids = len(world.board.symbols), np.array(list(solutions), int).reshape(-1, size)
        state = own.root
        for _ in range(6):
            verdicts[verdict := own.has_solution(state)] += 1
            assert verdict in (None, len(grids) > 0), seed
            if (reached := own.propagate(state)) is not None:
                masks = np.array([own.candidates(reached, cell) for cell in range(size)])
                assert (masks >> grids & 1).all(), seed
            cell, symbol, holds = random.randrange(size), random.randrange(symbols), random.random()
            state &= (own.keep if holds < 0.5 else own.without)(cell * symbols + symbol)
            grids = grids[(grids[:, cell] == symbol) == (holds < 0.5)]
    assert min(verdicts[True], verdicts[False], verdicts[None]) > 150


def test_the_first_grid_is_the_least_of_the_evaluators():
    compared = 0
    for seed, (world, solutions) in enumerate(worlds()):
        random, size = Random(seed), world.board.size
        order = random.sample(range(size), size)
        turns = [[random.random() for _ in world.board.symbols] for _ in order]
        if grid := Marks(world).first_grid(order, lambda c, s, turns=turns: turns[c][s]):
            assert grid == min(solutions, key=lambda g: [turns[c][g[c]] for c in order]), seed  # noqa: B023
            compared += 1
    assert compared > 60


@pytest.mark.parametrize("limit", ["MOST_DEAD_ENDS", "_BITS_KEPT"])
@pytest.mark.parametrize("engine", ["sat", "cpsat"])
def test_a_solver_alone_digs_the_same(limit, engine, monkeypatch):
    monkeypatch.setattr(sampling, "FEW_GRIDS", 1)
    monkeypatch.setattr(uniform, "CHEAP_WORK", 0)
    world = load("sudoku4")
    expected = Digger(world, engine="kernel").dig(0, range(2), symmetry="mirror")
    monkeypatch.setattr(packed_candidates, limit, 0)
    assert np.array_equal(Digger(world, engine=engine).dig(0, range(2), None, "mirror"), expected)


def test_a_loop_of_digs_sets_up_once_and_each_has_its_own_timeout(monkeypatch):
    puzzles._history.cache_clear()
    world = load("sudoku6")
    expected = [Digger(world).dig(seed, range(1)).puzzles[0].tolist() for seed in range(3)]
    with pytest.raises(OutOfTime):
        next(dig(world, timeout=0))
    next(dig(world, timeout=60))
    monkeypatch.delattr("gw.compiler.digging.digger.choose_sampler")
    with pytest.raises(OutOfTime):
        next(dig(world, timeout=0))
    assert [list(next(dig(world, seed=seed)).puzzle.cells) for seed in range(3)] == expected
