from itertools import product

import numpy as np
import pytest

from gw.compiler.evaluator import obeyed
from gw.worlds.datasets.formats.wording import formula, in_words
from gw.worlds.loading import loads

CONDITIONS = [
    "sum(cells) == 3",
    "sum(cells) in 2..4",
    "2 * r1c1 - r1c2 - 3 * r2c2 < 1",
    "r1c1 * r1c2 + r2c1 >= r2c2",
    "max(cells) - min(cells) == 1",
    "abs(r1c1 - r1c2) > r2c1 - 1",
    "(sum(cells) - 7) % 3 == (r1c1 - r2c2 - r2c1) / 2 + 1",
    "count(cells, alphabet[2]) == 2",
    "r1c1 < r1c2 implies r2c1 != r2c2 and r1c1 == alphabet[1]",
    "(r1c1 == r1c2) + (r2c1 > r2c2) + r1c1 * r1c1 <= 1",
]


@pytest.mark.parametrize("symbols", ["1..3", "-2, 0, 1, 5", "red, green, blue"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_formula_holds_on_exactly_the_grids_of_its_rule(symbols, condition):
    world = loads(f"grid 2x2\nsymbols {symbols}\nrequire {condition}")
    board = world.board
    grids = np.array(list(product(range(len(board.symbols)), repeat=4)))
    text = " and ".join(f"({formula(c, board)})" for c in world.constraints) or "True"
    code, names = compile(text, "formula", "eval"), {str(s): s for s in board.symbols}
    said = [
        bool(eval(code, names | {board.cell_name(c): board.symbols[s] for c, s in enumerate(grid)}))
        for grid in grids
    ]
    assert said == obeyed(world.constraints, grids, len(board.symbols)).tolist()


def test_a_rules_parameters_are_filled_in():
    world = loads("""
        grid 2x3
        symbols 1..4
        rule Total(n) { for line in rows { require sum(line) == n } }
        apply Total(7)
    """)
    assert in_words(world.rules[0], world.board).endswith(
        ": (r1c1 + r1c2 + r1c3 == 7) (r2c1 + r2c2 + r2c3 == 7)."
    )
