import json
from dataclasses import fields
from itertools import count

import numpy as np
import pytest
import torch
from tiny_runs import TINY, flags

from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import no_progress
from gw.learn import evaluate, open_run, score, train
from gw.learn.evaluation import scoring
from gw.learn.evaluation.batches import Batches, source_of
from gw.learn.evaluation.scoring import Scorer
from gw.learn.models.config import PuzzleConfig
from gw.learn.models.interface import Answers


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


def test_a_model_of_ones_own_may_answer_in_numpy(data):
    in_numpy = score(lambda batch: batch.puzzles.numpy().clip(0), data)
    assert in_numpy == score(lambda batch: batch.puzzles.clamp(min=0), data)


@pytest.fixture
def scarce(monkeypatch):
    """Make the closing sample as small as a costly model's."""
    monkeypatch.setattr(scoring, "_LEAST_THOUGHT", 0)
    monkeypatch.setattr(scoring, "_THOUGHT_A_STEP", 0)


@pytest.mark.parametrize("setup", ["none", "compiled"])
def test_a_sample_takes_as_many_puzzles_from_every_world(data, scarce, monkeypatch, setup):
    def blind(batch, attempt):
        return Answers(batch.puzzles, torch.ones(len(batch.puzzles)))

    scorer = Scorer(blind, batches_of(data, setup=setup))
    scores = scorer.evaluate(no_progress, True)
    assert [tally.puzzles for tally in scores.levels["L0"].worlds.values()] == [2] * 12
    assert "24 of 96" in str(scores) and not scores.complete
    monkeypatch.setattr("time.monotonic", count(step=1e6).__next__)
    assert scorer.evaluate(no_progress, True) == scores


def test_a_puzzle_has_the_same_examples_in_any_batch_or_sample(data, scarce):
    def shown(eval_batch, sample):
        pairs = set()

        def answer(batch, attempt):
            rows = torch.cat([batch.puzzles, batch.examples.flatten(1)], 1)
            pairs.update(map(tuple, rows.tolist()))
            return Answers(batch.puzzles, torch.ones(len(batch.puzzles)))

        Scorer(answer, batches_of(data, eval_batch=eval_batch)).evaluate(no_progress, sample)
        return pairs

    assert shown(5, True) < shown(3, False) == shown(512, False)


def test_a_full_evaluation_is_stored_and_a_changed_one_is_not(data, scarce, tmp_path):
    run = train(TINY, data=data, output=tmp_path)
    evaluate(tmp_path, settings={"depth": 1})
    assert open_run(tmp_path).scores == run.scores and not run.scores.complete
    full = evaluate(run)
    assert full.complete and open_run(tmp_path).scores == run.scores == full
    assert not train(TINY, data=data, output=tmp_path, force=True).scores.complete
    assert train(output=tmp_path, resume=True, sample=False).scores == full
    assert train(TINY, data=data, output=tmp_path, force=True, sample=False).scores == full


def test_a_control_that_rests_on_a_sample_says_so(data, monkeypatch):
    monkeypatch.setattr(PuzzleConfig, "most_mismatched", 6)
    known = {
        tuple(puzzle): solution
        for name in data.levels
        for puzzle, solution in zip(data[name].puzzles.tolist(), data[name].solutions, strict=True)
    }
    asked = []

    def ignoring_the_rules(batch):
        asked.extend(puzzles := batch.puzzles.tolist())
        return np.array([known[tuple(puzzle)] for puzzle in puzzles])

    scores = score(ignoring_the_rules, data, setup="compiled")
    assert len(asked) == sum(level.puzzles + 6 for level in scores.levels.values())
    assert {(one.mismatched, one.mismatched_puzzles) for one in scores.levels.values()} == {(1, 6)}
    assert "samples of up to 6 a level" in str(scores)
    monkeypatch.undo()
    whole = score(ignoring_the_rules, data, setup="description").levels["L0"]
    assert whole.mismatched_puzzles == whole.puzzles
