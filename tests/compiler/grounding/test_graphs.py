from itertools import product

import pytest
from random_ir import all_solutions

from gw.compiler import ir
from gw.dsl import InputError
from gw.worlds.loading import loads

HEAD = "grid 1x5\nsymbols 0..2\nlet set = [c for c in cells if c > 0]\n"


def run(grid, cell):
    """The places of the unbroken stretch of symbols above 0 in which the cell lies."""
    return [p for p in range(5) if all(grid[min(p, cell) : max(p, cell) + 1])]


@pytest.mark.parametrize(
    "condition, meaning",
    [
        ("joined(set, r1c2, r1c4)", lambda g: 3 in run(g, 1)),
        ("not joined(set, r1c2, r1c2)", lambda g: g[1] == 0),
        ("area(set, r1c3) != 2", lambda g: len(run(g, 2)) != 2),
        ("area(set, r1c3) == r1c1", lambda g: len(run(g, 2)) == g[0]),
        ("sum(group(set, r1c3)) == 4", lambda g: sum(g[p] for p in run(g, 2)) == 4),
        ("r1c5 in group(set, r1c2)", lambda g: 4 in run(g, 1)),
        ("connected([c for c in [r1c1, r1c3] if c > 0])", lambda g: not (g[0] and g[2])),
        ("area([c for c in [r1c1, r1c2] if c > 0], r1c1) == 1", lambda g: g[0] and not g[1]),
        ("area([c for c in cells if c.col > 1 and c > 0], r1c1) == 0", lambda g: True),
        (
            "connected(graph(set, [[r1c1, r1c5]] + pairs(cells)))",
            lambda g: sum(g[p] > 0 and g[p - 1] == 0 for p in range(5)) <= 1,
        ),
        (
            "area(graph(cells, [[a, b] for a, b in pairs(cells) if a == b]), r1c1) == 2",
            lambda g: g[0] == g[1] != g[2],
        ),
        (
            'joined(graph(set + ["out"], pairs(cells) + [[r1c1, "out"]]), r1c3, "out")',
            lambda g: all(g[:3]),
        ),
        (
            "connected([[[0, c.col], [0, c.col + 1]] for c in set])",
            lambda g: sum(g[p] > 0 and (p == 0 or g[p - 1] == 0) for p in range(5)) <= 1,
        ),
    ],
)
def test_a_condition_on_a_graph_has_its_meaning(condition, meaning):
    expected = set(filter(meaning, product(range(3), repeat=5)))
    assert all_solutions(loads(f"{HEAD}require {condition}")) == expected


def test_a_fixed_graph_is_known_while_grounding():
    world = loads(f"""{HEAD}let rooms = graph(cells, without(pairs(cells), [[r1c2, r1c3]]))
        distinct group(rooms, cell(1, area(rooms, r1c5)))
        require not connected(rooms) and joined(rooms, r1c1, r1c2) and r1c1 < 5""")
    assert world.constraints == (ir.Distinct((2, 3, 4)),)


def test_graphs_that_differ_only_in_their_links_are_two_arguments():
    world = loads(f"""{HEAD}rule One(g) {{ require connected(g) }}
        apply One(graph(set, pairs(cells))), One(graph(set, []))""")
    assert len(all_solutions(world)) == 1 + 5 * 2


@pytest.mark.parametrize(
    "condition, message",
    [
        ("connected([1, 2])", "a list of cells, or a list of links"),
        ("connected(cells + pairs(cells))", r"graph\(vertices, links\)"),
        ("connected(graph(cells, cells))", "expected a link"),
        ("area(set, 3) == 1", "a vertex of this graph, such as r1c1"),
        ("area(set, r1c1 + 1) == 1", "a vertex is a cell"),
    ],
)
def test_what_is_no_graph_is_refused(condition, message):
    with pytest.raises(InputError, match=message):
        loads(f"{HEAD}require {condition}")
