import json

import pytest
import torch
from tiny_runs import FAMILY, TINY

from gw.compiler.evaluator import obeyed
from gw.learn import predict, train
from gw.learn.models.interface import Answers
from gw.learn.models.recurrent.solver import RecurrentSolver
from gw.worlds.loading import load, loads

SOLVED = "1234341221434321"


def answer_with(monkeypatch, *grids):
    """Make every run give these grids, one for each attempt, and return the batches it sees."""
    seen = []

    def answer(self, batch, attempt):
        seen.append(batch)
        grid, count = torch.tensor([int(c) - 1 for c in grids[attempt]]), len(batch.puzzles)
        return Answers(grid.repeat(count, 1), torch.ones(count))

    monkeypatch.setattr(RecurrentSolver, "answer", answer)
    return seen


@pytest.mark.parametrize(
    ("puzzle", "rule", "valid"),
    [
        ("12" + "." * 14, "Tiles", True),
        ("21" + "." * 14, "Tiles", False),
        ("." * 16, "Link(1,1)", False),
    ],
)
def test_predict_checks_the_rules_and_the_givens(
    run, family_file, gw, monkeypatch, puzzle, rule, valid
):
    answer_with(monkeypatch, SOLVED)
    found = json.loads(
        gw("predict", run.path, family_file, puzzle, "--rule", rule, "--json").stdout
    )
    assert found["solution"] == [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]]
    assert found["valid"] is valid


def test_predict_restarts_until_the_answer_is_valid(run, monkeypatch):
    answer_with(monkeypatch, "1" * 16, "2" * 16, SOLVED)
    [found] = predict(run, run.family, "." * 16, settings={"restarts": 5})
    assert (found.solution.line(), found.valid, found.attempts) == (SOLVED, True, 3)


def test_predict_refuses_a_token_that_the_run_never_had(run, family_file, gw):
    result = gw("predict", run.path, family_file, "." * 16, "--rule", "Link(1,0)", status=2)
    assert "no description token `0`" in result.stderr


def test_predict_never_shows_the_puzzles_own_solution(data, gw, monkeypatch):
    shown = train(TINY, setup="examples", steps=0, data=data, output="r")
    seen, other = answer_with(monkeypatch, SOLVED), "2134342112434312"
    predict(shown, "sudoku4", SOLVED[:12] + "....", examples=[SOLVED, other])
    assert (seen[0].examples + 1).tolist() == [[list(map(int, other))] * 2]
    predict(shown, "sudoku4", SOLVED[:12] + "....")
    assert obeyed(load("sudoku4").constraints, seen[1].examples[0].numpy(), 4).all()
    result = gw("predict", "r", "sudoku4", "1" + "." * 15, "--examples", "1" * 16, status=2)
    assert "example 1 is not a solved grid of sudoku4: it breaks `" in result.stderr


@pytest.mark.parametrize(
    "rules",
    [
        "apply Latin, Tiles, Link(1, 2)",
        "apply Link(1, 2), Tiles\ndistinct rows + cols",
        "apply Latin, Boxes(2, 2), Link(1, 2)",
    ],
)
def test_a_world_file_is_described_as_its_family_would_describe_it(run, monkeypatch, rules):
    definitions = FAMILY[FAMILY.index("rule Tiles") : FAMILY.index("pool")]
    world = loads(f"grid 4x4\nsymbols 1..4\nuse sudoku\n{definitions}\n{rules}")
    seen = answer_with(monkeypatch, SOLVED)
    for told in (world, run.family.with_rules(["Tiles", "Link(1,2)"])):
        predict(run, told, "." * 16)
    assert seen[0].tokens.any() and torch.equal(seen[0].tokens, seen[1].tokens)
