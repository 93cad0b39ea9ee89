from dataclasses import replace
from itertools import islice, product
from random import Random

import numpy as np
import pytest
from pysat.solvers import Minisat22
from random_ir import all_solutions, random_world

from gw.compiler import Grid, check, count, dig, explain, ir, solve
from gw.compiler.analysis.domains import domains_of
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.clues import denial
from gw.compiler.engines.sat import cuts
from gw.compiler.engines.sat.encoder import encode
from gw.compiler.evaluator import value
from gw.compiler.support.jobs import NEVER
from gw.dsl import InputError
from gw.worlds.loading import loads

LINES = """
symbols none, right, down, both
let across(c) = c == right or c == both
let downward(c) = c == down or c == both
require not any([across(c) for c in col(width)] + [downward(c) for c in row(height)])
let lines = ([[a, b] for a, b in moves(0, 1) if across(a)]
  + [[a, b] for a, b in moves(1, 0) if downward(a)])
let degree(c) = len([1 for line in lines if c in line])
"""
LOOP = "for c in cells { require degree(c) in [0, 2] }\nrequire len(lines) > 0 and connected(lines)"
CYCLE = "for c in cells { require degree(c) == 2 }\nrequire connected(lines)"
TREE = "require len(lines) == len(cells) - 1 and connected(graph(cells, lines))"
ONES = "\nsymbols 0..1\nlet ones = [c for c in cells if c == 1]\n"
NURIKABE = f"""grid 3x4{ONES}let sea = [c for c in cells if c == 0]
forbid [0 0; 0 0]
require connected(sea)
require area(ones, r1c1) == 3
require area(ones, r3c4) == 3
for c in cells {{ require joined(ones, c, r1c1) + joined(ones, c, r3c4) == c }}
"""


def listed(engine, world):
    found = list(engine.solutions(domains_of(world.board), NEVER))
    assert len(found) == len(set(found))
    return set(found)


def test_the_evaluator_agrees_with_a_flood_fill():
    random = Random(0)
    for _ in range(10):
        links = [(a, b) for a in range(5) for b in range(a) if random.random() < 0.5]
        conditions = [ir.Domain(random.randrange(7), 0b10) for _ in links]
        graph = ir.Graph(
            tuple("abcde"),
            tuple(ir.Domain(vertex, 0b10) for vertex in range(5)),
            tuple((*link, x) for link, x in zip(links, conditions, strict=True)),
        )
        grids = list(product((0, 1), repeat=7))
        nodes = ir.Connected(graph), ir.Joined(graph, 0, 4), ir.Area(graph, 0)
        columns = [value(node, np.array(grids).T, 2).tolist() for node in nodes]
        for grid, *found in zip(grids, *columns, strict=True):
            groups = [{vertex} if grid[vertex] else set() for vertex in range(5)]
            for a, b, condition in graph.links * 5:
                if grid[a] and grid[b] and grid[condition.cell]:
                    groups[a] = groups[b] = groups[a] | groups[b]
            several = len({frozenset(group) for group in groups if group}) > 1
            assert found == [not several, 4 in groups[0], len(groups[0])]


def test_the_random_worlds_have_each_node_both_plain_and_negated():
    constraints = [c for seed in range(60) for c in random_world(seed, graphs=True).constraints]
    nodes = set(ir.walk(*constraints))
    for kind in (ir.Connected, ir.Joined):
        assert sum(isinstance(c, kind) for c in constraints) >= 3
        assert sum(isinstance(node, kind) and ir.unless(node) in nodes for node in nodes) >= 3
    assert sum(isinstance(node, ir.Area) for node in nodes) >= 30


@pytest.mark.parametrize("seed", range(60))
def test_engines_and_counts_agree_with_the_evaluator(seed):
    world = random_world(seed, graphs=True)
    expected = all_solutions(world)
    for engine in ("sat", "cpsat"):
        assert listed(open_engine(world, engine), world) == expected
    assert count(world).count == len(expected)


@pytest.mark.parametrize("seed", range(60, 80))
def test_the_cnf_has_one_model_for_each_grid(seed):
    world = random_world(seed, graphs=True)
    symbols = len(world.board.symbols)
    with Minisat22(bootstrap_with=encode(world).clauses()) as solver:
        models = [model[: world.board.size * symbols] for model in solver.enum_models()]
    grids = [tuple((x - 1) % symbols for x in model if x > 0) for model in models]
    assert sorted(grids) == sorted(all_solutions(world))


@pytest.mark.parametrize("seed", range(80, 100))
def test_cuts_made_under_one_clue_lose_no_grid_under_another(seed):
    whole = random_world(seed, graphs=True)
    world = replace(whole, base=whole.base[1::2])
    engine = open_engine(world, "sat")
    for rule in whole.base:
        for clue in (rule, denial(rule, world.board)):
            expected = all_solutions(replace(world, added=(clue,)))
            assert engine.decide([clue], NEVER).solution in (expected or {None})
    assert listed(engine, world) == all_solutions(world)


@pytest.mark.parametrize("engine", ["sat", "cpsat"])
@pytest.mark.parametrize(
    "source, grids",
    [
        (f"grid 4x4{LINES}{LOOP}", 213),
        (f"grid 4x4{LINES}{CYCLE}", 6),
        (f"grid 3x3{LINES}{TREE}", 192),
        (f"grid 3x3{ONES}require 1 in cells and connected(ones)", 218),
        (f"grid 3x3{ONES}require not connected(ones)", 512 - 219),
        (f"grid 1x6 wrap cols{ONES}require connected(ones)", 6 * 5 + 2),
    ],
    ids=["loops", "cycles", "trees", "sets", "not sets", "arcs"],
)
def test_known_counts(source, grids, engine):
    assert count(loads(source), engine=engine).count == grids


def test_areas_are_solved_dug_and_explained():
    world = loads(NURIKABE)
    grids = all_solutions(world)
    assert len(grids) > 1 and listed(open_engine(world, "sat"), world) == grids
    dug = next(dig(world, seed=0))
    assert solve(world, dug.puzzle, engine="cpsat").solutions == (dug.solution,)
    conflict = explain(world, ".0.. 0... ....").conflict
    assert {premise.name for premise in conflict} >= {"require area(ones, r1c1) == 3", "r1c2=0"}


@pytest.mark.parametrize("engine", ["sat", "cpsat"])
@pytest.mark.parametrize("vertices", ["cells", "[c for c in cells if c != r1c1 + 1]"])
@pytest.mark.parametrize("rule", ["size == c", "size > c - 1 or size == 0", "2 * c - size in 1..3"])
def test_groups_of_equal_symbols(rule, vertices, engine):
    world = loads(f"""grid 2x3 wrap cols
        symbols 1..4
        let links = [[a, b] for a, b in moves(0, 1) + moves(1, 0) if a == b]
        let alike = graph({vertices}, links)
        require r2c2 != 2
        for c in cells {{
          let size = area(alike, c)
          require {rule}
        }}""")
    assert listed(open_engine(world, engine), world) == all_solutions(world) != set()


def test_a_circuit_takes_over_from_cuts_and_loses_no_grid(monkeypatch):
    monkeypatch.setattr(cuts, "_ROUNDS", 1)
    monkeypatch.setattr(cuts, "_VERTICES_A_ROUND", 1000)
    for world in [loads(NURIKABE), *(random_world(seed, graphs=True) for seed in range(30))]:
        assert listed(open_engine(world, "sat"), world) == all_solutions(world)


def test_two_colours_that_both_connect_take_few_rounds():
    world = loads(f"""grid 10x10{ONES}forbid [x x; x x]
        require connected(ones) and connected([c for c in cells if c == 0])""")
    steps = islice(open_engine(world, "sat").search(domains_of(world.board)), 40)
    assert check(world, Grid(world.board, next(filter(None, steps))))


def test_the_kernel_refuses_by_name():
    with pytest.raises(InputError, match=r"`require connected\(ones\)`: it asks what is connected"):
        open_engine(loads(f"grid 2x2{ONES}require connected(ones)"), "kernel")
