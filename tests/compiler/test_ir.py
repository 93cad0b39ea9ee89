import gc
import pickle
import weakref
from itertools import product

import pytest
from random_ir import all_solutions, random_world

from gw.compiler import compile_world, count, explain, ir
from gw.compiler.analysis.canonical import Forms
from gw.worlds.loading import loads


def chain(links):
    """Each value is used twice, so as a tree the condition doubles at each line."""
    lets = (f"let a{i + 1} = (a{i} * r1c2 + abs(a{i} - r1c3)) % 7\n" for i in range(links))
    world = loads(
        f"grid 1x4\nsymbols 0..2\nlet a0 = r1c1 + r1c4\n{''.join(lets)}require a{links} > 3"
    )
    grids = set()
    for grid in product(range(3), repeat=4):
        value = grid[0] + grid[3]
        for _ in range(links):
            value = (value * grid[1] + abs(value - grid[2])) % 7
        if value > 3:
            grids.add(grid)
    return world, grids


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat", "kernel"])
def test_a_chain_of_shared_values_is_counted(engine):
    assert count(chain(14)[0], engine=engine).count == 19
    world, grids = chain(28)
    assert count(world, engine=engine).count == len(grids)


def test_every_other_pass_takes_the_longest_chain(tmp_path):
    world, grids = chain(49)
    assert all_solutions(world) == grids
    assert count(world).count == len(grids)
    assert explain(world).satisfiable
    assert compile_world(world, tmp_path).clauses < 100_000
    assert pickle.loads(pickle.dumps(world.constraints)) == world.constraints


def test_equal_nodes_are_one_object_that_goes_with_its_last_user():
    total = ir.Sum(987_654, ((0, (1, 2)),))
    assert total is ir.Sum(987_654, ((0, (1, 2)),), terms=())
    assert ir.Quotient(total, 2) != ir.Remainder(total, 2)
    linear, watched = ir.Linear(total, 0, 1), weakref.ref(total)
    assert (ir.cells_of(linear), ir.bounds(total)) == ((0,), (987_655, 987_656))
    del total, linear
    gc.collect()
    assert watched() is None


def test_a_walk_meets_each_node_once_and_after_its_children():
    for seed in range(20):
        nodes = ir.walk(*random_world(seed).constraints)
        assert len(nodes) == len(set(nodes))
        for place, node in enumerate(nodes):
            assert set(ir.children(node)) <= set(nodes[:place])
            assert ir.rebuilt(node, lambda child: child) is node


def test_a_form_ignores_order_and_follows_renaming_and_relabelling():
    forms, a, b = Forms(2), ir.Domain(0, 0b01), ir.Domain(1, 0b10)
    either = ir.AnyOf((a, b))
    assert forms.of(either) == forms.of(ir.AnyOf((b, a))) != forms.of(ir.AllOf((a, b)))
    assert forms.of(either) != forms.of(either, (1, 0))
    assert forms.of(either) == forms.of(either, (1, 0), {0: 1, 1: 0})
