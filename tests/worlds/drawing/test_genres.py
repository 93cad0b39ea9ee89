import re
from pathlib import Path

import pytest

from gw.compiler.queries.solving import solve
from gw.worlds.drawing import show
from gw.worlds.drawing.scene import scene_of
from gw.worlds.loading import load

ROOT = Path(__file__).parents[3]
EXAMPLES = sorted(ROOT.glob("examples/genres/*.gw"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_a_genre_draws_each_clue_and_its_solution(example):
    world = load(example)
    solution = solve(world).solution
    assert show(world) != show(world, solution=solution)
    assert (ROOT / "docs/pictures/genres" / f"{example.stem}.svg").is_file()
    if example.stem != "sudoku":
        # A legend would mean a rule left to a guess, or a mark with no room.
        assert not re.search(r"r\d+c\d+", show(world, solution=solution))
        assert not any(layer.is_listed for layer in scene_of(world).layers)
