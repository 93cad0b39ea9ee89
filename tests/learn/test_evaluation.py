import json
import runpy
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_runs import TINY, flags

from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import no_progress
from gw.learn import predict, score, train
from gw.learn.evaluation.batches import Batches, source_of
from gw.learn.evaluation.scoring import Scorer
from gw.learn.models.config import PuzzleConfig
from gw.learn.models.interface import Answers
from gw.learn.models.recurrent.solver import RecurrentSolver
from gw.worlds.loading import load

SOLVED = "1234341221434321"


def batches_of(data, **settings):
    config = PuzzleConfig(model="own", steps=0, **settings)
    return Batches(config, source_of(data), data, torch.device("cpu"))


@pytest.fixture(scope="module")
def oracle(data):
    """Knows each test puzzle's solution in its own world, and in no other."""
    ids = data.description_ids()
    known = {
        (*puzzle.tolist(), *ids[world].tolist()): solution.tolist()
        for part in map(data.parts.get, data.levels)
        for puzzle, solution, world in zip(part.puzzles, part.solutions, part.worlds, strict=True)
    }

    def answer(batch):
        keys = torch.cat([batch.puzzles, batch.tokens], 1).tolist()
        return torch.tensor([known.get(tuple(key), [0] * 16) for key in keys])

    return answer


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    return train(TINY, data=data, output=tmp_path_factory.mktemp("run"))


def answer_with(monkeypatch, *grids):
    """Make every run give these grids, one for each attempt, and return the batches it sees."""
    seen = []

    def answer(self, batch, attempt):
        seen.append(batch)
        grid, count = torch.tensor([int(c) - 1 for c in grids[attempt]]), len(batch.puzzles)
        return Answers(grid.repeat(count, 1), torch.ones(count))

    monkeypatch.setattr(RecurrentSolver, "answer", answer)
    return seen


def test_the_mismatched_control_catches_a_model_that_reads_its_rules(data, oracle):
    scores = score(oracle, data, setup="description")
    assert list(scores.levels) == list(data.levels)
    for name, level in scores.levels.items():
        assert level.exact_match == 1 and level.mismatched < 0.1
        assert level.puzzles == level.available == len(data[name])
        assert level.baselines["guess"] == data.baselines()[name].guess


def test_breakdowns_count_the_right_puzzles(data, oracle):
    def only_with_many_clues(batch):
        return oracle(batch) * ((batch.puzzles >= 0).sum(1, keepdim=True) > 8)

    scores, part = score(only_with_many_clues, data, setup="description"), data["L3"]
    level, right = scores.levels["L3"], (part.puzzles >= 0).sum(1) > 8
    assert 0 < level.exact_match == right.mean() < 1
    assert all(tally.exact_match == (clues > 8) for clues, tally in level.clues.items())
    for world in set(part.worlds):
        tally = level.worlds[" + ".join(data.worlds[world].rules)]
        assert tally.exact_match == right[part.worlds == world].mean()
    holds = np.array([any("Holds" in r for r in data.worlds[w].rules) for w in part.worlds])
    assert level.rule_types["holds"].puzzles == holds.sum()
    assert sum(tally.puzzles for tally in level.novel_rule_types.values()) >= len(part)
    assert "(held out)" in scores.breakdown("rule")


def test_restarts_are_scored_apart_from_exact_match(data, oracle):
    def right_the_third_time(batch, attempt):
        return Answers(oracle(batch) * (attempt == 2), torch.ones(len(batch.puzzles)))

    for restarts, checked in [(0, None), (1, 0), (2, 1)]:
        scorer = Scorer(
            right_the_third_time, batches_of(data, setup="description", restarts=restarts)
        )
        level = scorer.evaluate(no_progress, False).levels["L1"]
        assert (level.exact_match, level.checked_match) == (0, checked)


@pytest.mark.parametrize("group", [1, 8])
def test_examples_fit_the_world_and_are_never_the_solution(data, group):
    batches = batches_of(data, setup="examples", examples=3, batch=512, group=group)
    batch, solutions = batches.draw(np.random.default_rng(0))
    assert not (batch.examples == solutions[:, None]).all(2).any()
    assert ((batch.puzzles == solutions) | (batch.puzzles == -1)).all()
    assert torch.equal(batch.examples, batch.examples[::group].repeat_interleave(group, 0))
    grids = torch.cat([batch.examples, solutions[:, None]], 1).numpy().reshape(-1, 16)
    fits = [obeyed(data.world(w).constraints, grids, 4) for w in set(data["train"].worlds)]
    assert np.reshape(fits, (len(fits), -1, 4 * group)).all(2).any(0).all()


@pytest.mark.parametrize(
    ("setup", "told"),
    [
        ("none", []),
        ("description", ["tokens"]),
        ("examples", ["examples"]),
        ("compiled", ["worlds"]),
    ],
)
def test_a_model_sees_only_what_its_setup_tells(data, setup, told):
    batch, _ = batches_of(data, setup=setup).draw(np.random.default_rng(0))
    present = [field.name for field in fields(batch) if getattr(batch, field.name) is not None]
    assert present == ["puzzles", *told, "group"]


def test_eval_takes_test_time_settings_only(run, gw):
    result = gw("eval", run.path, "--depth", 3, "--set", "halting=false", "--json")
    assert json.loads(result.stdout)["levels"]["L1"]["depth"] == 3
    assert "fixed in training" in gw("eval", run.path, "--set", "width=9", status=2).stderr
    assert "Holds(" in gw("eval", run.path, "--by", "world").stdout
    assert "not a run" in gw("eval", "nowhere", status=2).stderr


def test_a_dug_dataset_trains_and_one_that_does_not_fit_is_refused(run, gw):
    gw("dig", "sudoku6", "-n", 40, "--seed", 0, "-o", "d")
    levels = json.loads(gw("train", "--data", "d", *flags(setup="examples"), "--json").stdout)
    assert list(levels["levels"]) == ["L0"] and levels["levels"]["L0"]["mismatched"] is None
    assert (
        "does not fit this run: it is 6x6" in gw("eval", run.path, "--data", "d", status=2).stderr
    )
    assert "does not fit" in gw("predict", run.path, "sudoku6", "." * 36, status=2).stderr
    refused = gw("predict", run.path, "paper", "--rule", "AntiKing", "." * 36, status=2)
    assert "does not fit" in refused.stderr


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
    assert "example 1 is not a solved grid" in result.stderr


def test_a_model_of_ones_own_may_answer_in_numpy(data):
    in_numpy = score(lambda batch: batch.puzzles.numpy().clip(0), data)
    assert in_numpy == score(lambda batch: batch.puzzles.clamp(min=0), data)


def test_the_example_of_a_users_own_model_runs(data, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_model.py"))
    example["main"](data.path, 5)
    assert "mismatched" in capsys.readouterr().out
