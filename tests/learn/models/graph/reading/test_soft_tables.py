from itertools import product

import numpy as np
import pytest
import torch

from gw.compiler.grid import Board
from gw.learn.models.graph.factors import FLOOR
from gw.learn.models.graph.reading.scopes import Scopes, places, shapes_by_size
from gw.learn.models.graph.reading.search import searched
from gw.learn.models.graph.reading.soft_tables import _STRAIN, SoftTables, with_clashes
from gw.worlds import loads

BOARD = Board(2, 3, (1, 2, 3))
SCOPES = Scopes(BOARD, [(4,), (0, 1), (5, 2), (3, 0, 4), (1, 2, 5, 3)])


@pytest.fixture
def penalties():
    return 1 + 3 * torch.rand(2, SCOPES.size, generator=torch.Generator().manual_seed(0))


def tables_of(penalties):
    return SoftTables.of(SCOPES, penalties, torch.zeros(SCOPES.size))


def test_focus_lets_a_sure_ban_outweigh_several_doubtful_ones():
    penalties = torch.zeros(2, SCOPES.size)
    sure, doubtful = np.zeros(6, int), np.ones(6, int)
    penalties[:, SCOPES.tuples(sure)[0]] = 6
    penalties[:, SCOPES.tuples(doubtful)] = 1.5
    tables = tables_of(penalties).focused(torch.tensor([0.0, 1.0]))
    for grid, expected in (sure, [6, 6]), (doubtful, [5 * 1.5, 5 * 1.5 / 4]):
        paid = tables.penalty(torch.tensor(grid)[:, None].expand(-1, 2))
        assert paid.tolist() == pytest.approx(expected, abs=1e-4)


def test_only_a_table_that_bans_most_tuples_also_bans_those_of_the_base():
    scopes = Scopes(BOARD, [(0, 1, 2)])
    distinct = torch.tensor([len(set(held)) == 3 for held in product(range(3), repeat=3)])
    penalties = torch.zeros(2, 27)
    for lane, banned in enumerate((5, 1)):
        penalties[lane, distinct.nonzero()[:banned, 0]] = 6
    filled = with_clashes(scopes, penalties, distinct / 6)
    assert torch.equal(filled[:, distinct], penalties[:, distinct])
    assert torch.allclose(filled[:, ~distinct], torch.tensor([[25 / 6], [1 / 6]]))


def test_a_grid_pays_the_penalty_of_each_tuple_that_it_has(penalties):
    grids = np.random.default_rng(0).integers(3, size=(2, 6))
    expected = penalties.gather(1, torch.tensor(SCOPES.tuples(grids))).sum(1)
    assert torch.allclose(tables_of(penalties).penalty(torch.tensor(grids).T), expected)


def test_strain_is_minus_the_log_of_a_tables_mean_weight(penalties):
    beliefs = torch.rand(6, 3, 2, generator=torch.Generator().manual_seed(1)).softmax(1)
    expected = torch.zeros_like(beliefs)
    for scope in SCOPES.scopes:
        weights = (1 + penalties[:, SCOPES.numbers(scope)].T) ** -_STRAIN
        for place, cell in enumerate(scope):
            mean = torch.zeros(3, 2)
            for weight, held in zip(weights, product(range(3), repeat=len(scope)), strict=True):
                for other in set(range(len(scope))) - {place}:
                    weight = weight * beliefs[scope[other], held[other]]
                mean[held[place]] += weight
            expected[cell] -= (mean * (1 - FLOOR) + FLOOR).log()
    tables = tables_of(penalties)
    strain = tables.ports.collect(tables.strain(tables.ports.spread(beliefs)))
    assert torch.allclose(strain, expected, atol=1e-4)


def test_a_tuple_has_one_number_in_any_order_of_its_cells():
    forwards, turned = SCOPES.numbers((3, 0, 4)), SCOPES.numbers((0, 4, 3))
    assert forwards[9 * 2 + 3 * 0 + 1] == turned[9 * 0 + 3 * 1 + 2]
    assert dict(SCOPES.cells_and_symbols(int(forwards[19]))) == {3: 2, 0: 0, 4: 1}


def test_shapes_wrap_with_the_board_and_avoid_its_holes():
    ring = Board(1, 4, (0, 1), wrap_cols=True, holes=(1,))
    assert places(ring, ((0, 0), (0, 1))) == [(2, 3), (3, 0)]
    _, pairs, triples = shapes_by_size(BOARD, 10_000, 1_000, 3)
    assert [sum(len(places(BOARD, shape)) for shape in size) for size in (pairs, triples)] == [
        15,
        20,
    ]


def test_the_search_drops_the_weaker_of_two_beliefs_that_clash():
    base = loads("grid 1x3\nsymbols 1..3\ndistinct rows")
    scopes = Scopes(base.board, [(0,), (1,), (2,)])
    # The first cell is surely not 2, probably not 1, and perhaps not 3.
    penalties = np.array([2.0, 9.0, 0.5, 0, 0, 0, 0, 0, 0])
    assert searched(base, scopes, penalties, np.array([-1, -1, 1])) == (2, 0, 1)
    assert searched(base, scopes, penalties, np.array([-1, -1, 2])) == (0, 1, 2)
    assert searched(base, scopes, penalties, np.array([0, 0, -1])) == (0, 0, -1)
