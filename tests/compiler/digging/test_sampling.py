from itertools import count

import numpy as np
import pytest
from programs import program
from random_ir import all_solutions, random_world
from scipy.stats import chisquare

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging import Digger, listing, sampling, uniform
from gw.compiler.digging.orders import filling_orders
from gw.compiler.engines.kernel import cache
from gw.compiler.engines.kernel.layouts import Clauses
from gw.compiler.engines.sat.engine import SatEngine
from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import NEVER, JobError
from gw.worlds.loading import load, loads

SQUARES = "grid {0}x{0}\nsymbols 0..1\nforbid [1 1] rotated"
ONES = "grid {0}x{0}\nsymbols 0..1\nrequire sum(cells) == 10"


@pytest.fixture
def never_listed(monkeypatch):
    monkeypatch.setattr(sampling, "FEW_GRIDS", 1)


def squares(digger, n):
    board = digger.world.board
    return digger.sample(0, range(n)).reshape(n, board.height, board.width)


def assert_every_grid_is_drawn_evenly(digger, expected):
    grids, counts = np.unique(
        digger.sample(0, range(40 * len(expected))), axis=0, return_counts=True
    )
    assert digger.sampling == "uniform" and set(map(tuple, grids.tolist())) == expected
    assert len(expected) == 1 or chisquare(counts).pvalue > 1e-5


@pytest.mark.parametrize("seed", range(60))
def test_counting_draws_just_the_evaluators_grids_and_evenly(seed, never_listed):
    for world in (random_world(seed), loads(program(seed).source)):
        if expected := all_solutions(world):
            assert_every_grid_is_drawn_evenly(Digger(world, uniform=True), expected)


@pytest.mark.parametrize("method", ["listed", "swept", "listed by parts"])
def test_the_288_small_sudokus_are_drawn_evenly(method, monkeypatch):
    world = load("sudoku4")
    if method != "listed":
        monkeypatch.setattr(sampling, "FEW_GRIDS", 1)
    if method == "listed by parts":
        monkeypatch.setattr(uniform, "_MOST_MOVES", 1)
    expected = set(SatEngine(world).solutions(domains_of(world.board), NEVER))
    fast, slow = (Digger(world, engine=engine, uniform=True) for engine in ("kernel", "sat"))
    assert_every_grid_is_drawn_evenly(fast, expected)
    assert np.array_equal(fast.sample(1, range(50)), slow.sample(1, range(50)))


def test_a_world_too_large_to_count_refuses_uniform(never_listed, monkeypatch):
    monkeypatch.setattr(uniform, "_MOST_MOVES", 1)
    monkeypatch.setattr(uniform, "_MOST_LISTED", 5)
    with pytest.raises(JobError, match="too many grids"):
        Digger(load("sudoku4"), uniform=True).sample(0, range(1))


def test_ten_ones_fall_in_every_row_alike():
    digger = Digger(loads(ONES.format(8)))
    rows = squares(digger, 20_000).sum(axis=(0, 2))
    assert digger.sampling == "uniform" and rows.sum() == 200_000
    assert np.allclose(rows, 25_000, rtol=0.02)


def test_hard_squares_have_their_true_density_in_every_corner():
    digger = Digger(loads(SQUARES.format(8)))
    corners = squares(digger, 20_000).mean(axis=0)[::7, ::7]
    assert digger.sampling == "uniform" and corners.max() / corners.min() < 1.05
    assert np.allclose(corners, 0.3143, atol=0.01)


def test_a_count_past_64_bits_is_drawn_from():
    digger = Digger(loads(SQUARES.format(12)))
    grids = digger.sample(0, range(300))
    assert digger.sampling == "uniform" and len(np.unique(grids, axis=0)) == 300
    assert obeyed(digger.world.constraints, grids, 2).all()
    assert abs(grids.reshape(-1, 12, 12)[:, 3:9, 3:9].mean() - 0.2266) < 0.015


def test_search_favours_no_part_of_the_grid(monkeypatch):
    monkeypatch.setattr(uniform, "CHEAP_WORK", 0)
    ones, hard = Digger(loads(ONES.format(8))), Digger(loads(SQUARES.format(8)))
    assert ones.sampling == hard.sampling == "biased"
    grids = squares(ones, 4_000)
    assert chisquare(grids.sum(axis=0).ravel()).pvalue > 0.001
    assert grids.any(axis=2).sum(axis=1).mean() > 6  # Nor do they huddle: 6.1 rows have a one.
    corners = squares(hard, 20_000).mean(axis=0)[::7, ::7]
    assert corners.max() / corners.min() < 1.05


def test_search_treats_the_ends_of_a_sudoku_alike():
    # In each band: how many of its columns hold the same two digits as another.
    digger = Digger(load("sudoku6"))
    rows = np.sort(squares(digger, 20_000).reshape(-1, 3, 2, 6).transpose(0, 1, 3, 2), axis=3)
    pairs = np.sort(rows[..., 0] * 6 + rows[..., 1], axis=2)
    repeats = (np.diff(pairs, axis=2) == 0).sum(axis=(0, 2))
    assert digger.sampling == "biased" and repeats.max() / repeats.min() < 1.03


def test_the_kernel_orders_cells_with_very_many_mates_as_defined():
    mates = np.random.default_rng(0).random((256, 256)) < 0.5
    keys, orders = np.arange(3, dtype=np.uint64), np.empty((3, 256), np.int16)
    scratch = np.empty(2 * 256, np.uint16), np.empty((2, 257), np.int32)
    cache.load(NEVER, Clauses).order_cells(keys, mates.astype(np.uint16).ravel(), *scratch, orders)
    assert np.array_equal(orders, filling_orders(mates, keys))


def test_copies_of_a_few_grids_prove_that_there_are_many_but_never_too_many(monkeypatch):
    monkeypatch.setattr(listing.time, "monotonic", count().__next__)
    world = load("sudoku4")
    grids = list(SatEngine(world).solutions(domains_of(world.board), NEVER))
    unread = iter(grids)
    assert listing.list_if_few(world, unread, 50, NEVER) is None and len(list(unread)) > 288 - 50
    assert list(map(tuple, listing.list_if_few(world, grids, 289, NEVER))) == grids
    assert listing.list_if_few(world, grids, 288, NEVER) is None


@pytest.mark.parametrize("limit, label", [(288, "biased"), (289, "uniform")])
def test_the_kernel_and_sat_agree_on_which_worlds_are_small(limit, label, monkeypatch):
    monkeypatch.setattr(sampling, "FEW_GRIDS", limit)
    monkeypatch.setattr(uniform, "CHEAP_WORK", 0)
    fast, slow = (Digger(load("sudoku4"), engine=engine) for engine in ("kernel", "sat"))
    assert fast.sampling == slow.sampling == label
    assert np.array_equal(fast.sample(0, range(20)), slow.sample(0, range(20)))
