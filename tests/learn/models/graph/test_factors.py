from itertools import product

import numpy as np
import pytest
import torch
from random_ir import random_world

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK
from gw.dsl.diagnostics import InputError
from gw.learn.models.graph import gates
from gw.learn.models.graph.factors import FLOOR, FactorGraph
from gw.learn.models.graph.incidence import Incidence
from gw.learn.models.graph.network import Problems
from gw.worlds.loading import loads

CPU = torch.device("cpu")


def graph_of(world, merging=False):
    return FactorGraph(world.board, world.constraints, CPU, merging)


def every_grid(board):
    return np.array(list(product(range(len(board.symbols)), repeat=board.size)))


def random_beliefs(board):
    shape, generator = (board.size, len(board.symbols), 1), torch.Generator().manual_seed(0)
    return torch.randn(shape, generator=generator).softmax(1)


def strain_of(graph, beliefs):
    return graph.ports.collect(graph.strain(graph.ports.spread(beliefs)))


def unstrained(world, grids, merging=False):
    """Which grids, believed outright, no message speaks against."""
    graph = graph_of(world, merging)
    beliefs = torch.eye(len(world.board.symbols))[torch.tensor(grids)].permute(1, 2, 0).contiguous()
    rivalry = graph.full.rivalry(beliefs) if graph.full else 0
    against = (rivalry + strain_of(graph, beliefs) + ~graph.allowed[..., None]) * beliefs
    return (against.amax((0, 1)) < 0.5).numpy()


@pytest.mark.parametrize("seed", range(120))
def test_messages_speak_against_exactly_the_grids_that_break_a_rule(seed, monkeypatch):
    monkeypatch.setattr(gates, "MAX_SLOTS", 10**6)
    world = random_world(seed)
    grids = every_grid(world.board)
    grids = grids[:: len(grids) // 40 + 1]
    expected = obeyed(world.constraints, grids, len(world.board.symbols))
    assert unstrained(world, grids).tolist() == expected.tolist()
    assert unstrained(world, grids, merging=True).tolist() == expected.tolist()


@pytest.mark.parametrize(
    "rules",
    [
        "distinct [r1c1, r1c2, r1c3]\nrequire r1c1 + r1c2 + r1c3 == 8",
        "require sum(cells) == 11\nforbid [x x]\nrequire r1c1 < r1c4",
        "restrict cells to [2, 4]\nrequire count(cells, 2) == 2\nforbid [x x x]",
        "require r1c1 * r1c2 + r1c1 == r1c3 * r1c2 + r1c4",
    ],
)
def test_merged_strain_is_the_exact_chance_of_all_the_rules_on_some_cells(rules):
    world = loads(f"grid 1x5\nsymbols 1..4\n{rules}")
    graph, grids = graph_of(world, merging=True), every_grid(world.board)
    beliefs = random_beliefs(world.board)
    table = beliefs[..., 0].numpy()
    weights = table[np.arange(5), grids].prod(1) * obeyed(world.constraints, grids, 4)
    chances = np.bincount(grids[:, 0], weights) / table[0]
    strain = strain_of(graph, beliefs)[0, :, 0].numpy()
    assert np.exp(-strain) == pytest.approx((chances + FLOOR) / (1 + FLOOR), abs=1e-5)


def test_a_merged_sum_knows_that_its_cells_share_a_row():
    world = loads("grid 1x4\nsymbols 1..4\ndistinct rows\nrequire r1c1 + r1c2 == 4")
    beliefs = torch.full((4, 4, 1), 0.25)
    assert graph_of(world).vetoed(beliefs)[0, :, 0].tolist() == [False, False, False, True]
    assert graph_of(world, True).vetoed(beliefs)[0, :, 0].tolist() == [False, True, False, True]


@pytest.mark.parametrize("seed", range(40))
def test_the_givens_veto_no_symbol_of_a_solution(seed):
    world = random_world(seed)
    grids = every_grid(world.board)
    solutions = grids[obeyed(world.constraints, grids, len(world.board.symbols))][:8]
    if len(solutions):
        shown = np.random.default_rng(seed).random(solutions.shape) < 0.5
        puzzles = torch.tensor(np.where(shown, solutions, BLANK))
        mask = Problems.of(graph_of(world, merging=True), puzzles, None, anchor=8).mask
        assert not mask.gather(1, torch.tensor(solutions).T[:, None]).any()


@pytest.mark.parametrize(
    "condition",
    [
        "r1c1 < r1c2",
        "sum(cells) == 9",
        "count(cells, 2) in 1..2",
        "r1c1 * r1c2 == r2c1 + r2c2",
        "max(row(1)) < min(row(2))",
        "(r1c1 + r1c2 + r2c1) % 3 == r2c2 / 2",
        "r1c1 == r1c2 or r2c1 > 2 and r2c2 != 3",
    ],
)
def test_strain_is_the_exact_chance_of_a_formula_that_reads_each_cell_once(condition):
    world = loads(f"grid 2x2\nsymbols 1..4\nrequire {condition}")
    beliefs, grids = random_beliefs(world.board), every_grid(world.board)
    table = beliefs[..., 0].numpy()
    weights = table[np.arange(4), grids].prod(1) * obeyed(world.constraints, grids, 4)
    chances = np.array([np.bincount(grids[:, cell], weights) for cell in range(4)]) / table
    strain = strain_of(graph_of(world), beliefs)[..., 0].numpy()
    read = slice(2 if condition == "r1c1 < r1c2" else 4)
    assert np.exp(-strain[read]) == pytest.approx((chances[read] + FLOOR) / (1 + FLOOR), abs=1e-5)


@pytest.mark.parametrize("symbols", [3, 4])
def test_a_group_leaves_out_the_belief_of_the_cell_that_hears_it(symbols):
    world = loads(f"grid 1x3\nsymbols 1..{symbols}\ndistinct cells")
    graph, beliefs = graph_of(world), random_beliefs(world.board)
    heard = graph.full.rivalry(beliefs) if symbols == 3 else strain_of(graph, beliefs)
    assert torch.allclose((-heard[0]).exp(), (1 - beliefs[1]) * (1 - beliefs[2]), atol=3 * FLOOR)


def test_excess_is_positive_where_a_full_group_holds_a_symbol_more_than_once():
    world = loads("grid 1x3\nsymbols 1..3\ndistinct cells")
    beliefs = random_beliefs(world.board)
    assert torch.equal(graph_of(world).full.excess(beliefs)[0] > 0, beliefs.sum(0) > 1)


@pytest.mark.parametrize(
    "rule", ["require sum(cells) == 2 * width", "forbid [a b c d] where a == d"]
)
def test_edges_grow_linearly_with_the_size_of_the_rules(rule):
    small, large = (graph_of(loads(f"grid 1x{n}\nsymbols 1..4\n{rule}")).edges for n in (512, 2048))
    assert large < 4.5 * small


def test_a_sum_with_too_many_values_still_tells_near_from_far():
    world = loads(
        "grid 1x8\nsymbols 0..9\n"
        "require sum([[1, 10, 100, 1000][(c.col - 1) % 4 + 1] * c for c in cells]) < 10000"
    )
    assert graph_of(world).edges < 100_000
    assert unstrained(world, np.array([[4] * 8, [6] * 8])).tolist() == [True, False]


def test_rules_with_too_many_edges_are_refused(monkeypatch):
    monkeypatch.setattr(gates, "MAX_EDGES", 100)
    with pytest.raises(InputError, match="limit of 100 edges"):
        graph_of(loads("grid 3x3\nsymbols 1..9\nrequire sum(cells) == 45"))


def test_spreading_and_collecting_have_true_gradients():
    incidence = Incidence([2, 0, 2, 3], 5, CPU)
    nodes = torch.arange(10.0, dtype=torch.float64).view(5, 2).requires_grad_()
    assert incidence.collect(incidence.spread(nodes))[:, 1].tolist() == [1, 0, 10, 7, 0]
    assert torch.autograd.gradcheck(lambda x: incidence.collect(incidence.spread(x) ** 2), nodes)


def test_a_chain_of_shared_values_costs_what_its_lines_do():
    lets = "".join(f"let a{i + 1} = (a{i} * r1c2 + abs(a{i} - r1c3)) % 7\n" for i in range(28))
    world = loads(f"grid 1x4\nsymbols 0..2\nlet a0 = r1c1 + r1c4\n{lets}require a28 > 3")
    graph = FactorGraph(world.board, world.constraints, CPU)
    assert graph.edges < 20_000
    strain = graph.strain(graph.ports.spread(torch.full((4, 3, 1), 1 / 3)))
    assert strain.min() >= -1e-4 and strain.max() > 0  # So each chance lies between 0 and 1.


def test_reachability_is_refused_by_name():
    world = loads("grid 2x2\nsymbols 0..1\nrequire connected([c for c in cells if c == 1])")
    with pytest.raises(InputError, match="cannot take `connected`"):
        FactorGraph(world.board, world.constraints, CPU)
