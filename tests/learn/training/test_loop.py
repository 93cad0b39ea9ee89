import errno
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tiny_runs import TINY, flags, stop_at

from gw.compiler.support.jobs import JobError
from gw.dsl import InputError
from gw.learn import evaluate, open_run, train
from gw.learn.models.interface import Answers
from gw.learn.models.recurrent.kind import MODEL
from gw.learn.models.recurrent.solver import RecurrentSolver
from gw.learn.models.registry import configure
from gw.learn.training import loop
from gw.learn.training.optimizers import rate_factor
from gw.worlds.datasets import dig_dataset


def same_weights(first, second, checkpoint="last"):
    ours, theirs = first.weights(checkpoint), second.weights(checkpoint)
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.mark.parametrize(
    "settings",
    [
        {"setup": "examples", "optimizer": "adamw", "group": 2},
        {"noise": 0.01, "start_noise": 1, "description_dropout": 0.5, "precision": "bfloat16"},
    ],
)
def test_a_run_stopped_twice_ends_like_one_that_was_not(data, tmp_path, monkeypatch, settings):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop, "_SAVING_SHARE", math.inf)
    settings = TINY | {"steps": 13} | settings
    whole = train(settings, data=data, output=tmp_path / "whole")
    notes = []
    for share in (0.2, 0.8):
        with pytest.raises(KeyboardInterrupt):
            train(settings, data=data, output=tmp_path / "r", resume=True, progress=stop_at(share))
    resumed = train(output=tmp_path / "r", resume=True, notify=notes.append)

    assert notes[0].startswith("Resuming from step 10")
    assert same_weights(whole, resumed) and same_weights(whole, resumed, "best")
    assert resumed.scores == whole.scores and resumed.steps == 13
    timeless = [[{**row, "seconds": 0} for row in run.metrics] for run in (whole, resumed)]
    assert timeless[0] == timeless[1]


def test_a_killed_process_resumes_to_the_same_weights_and_needs_no_or_tools(data, tmp_path, gw):
    shutil.copytree(data.path, tmp_path / "d", ignore=shutil.ignore_patterns("baselines*"))
    settings = TINY | {"steps": 12, "validations": 3}
    code = f"""
import os, sys
sys.modules["ortools"] = None
from gw.learn import train
print(train({settings}, data="d", output="b"), flush=True)
train({settings}, data="d", output="a", progress=lambda done, *_: done > 0.5 and os._exit(9))
"""
    killed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert killed.returncode == 9 and "guess" in killed.stdout, killed.stderr
    assert not open_run("a").finished
    with Path("a/metrics.jsonl").open("a") as metrics:
        metrics.write('{"step": 7')
    assert "Resuming" in gw("train", "--resume", "-o", "a").stderr
    assert same_weights(open_run("a"), open_run("b"))
    assert len(open_run("a").metrics) == len(open_run("b").metrics)


def test_a_full_disk_leaves_a_run_that_resumes(data, gw, monkeypatch):
    def write_until_full(checkpoint, path):
        if checkpoint.position.steps > 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(checkpoint, path)

    command, write = ["train", "--data", data.path, *flags()], loop.Checkpoint.write
    with monkeypatch.context() as patch:
        patch.setattr(loop.Checkpoint, "write", write_until_full)
        assert "gw train --resume -o 'my run'" in gw(*command, "-o", "my run", status=1).stderr
    assert "from step 4" in gw("train", "--resume", "-o", "my run").stderr
    gw(*command, "-o", "whole")
    assert same_weights(open_run("my run"), open_run("whole"))


def test_damaged_optimizer_state_is_refused(data, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(TINY, data=data, output=tmp_path, progress=stop_at(0.8))
    last = loop.Checkpoint.read(path := tmp_path / "last.safetensors")
    loop.Checkpoint(last.position, last.weights, {"odd": torch.zeros(1)}).write(path)
    with pytest.raises(InputError, match=r"last\.safetensors is damaged"):
        train(output=tmp_path, resume=True)


def test_the_seed_fixes_the_weights_and_spares_the_callers_generator(data, tmp_path):
    before = torch.get_rng_state()
    runs = [train(TINY, seed=s, data=data, output=tmp_path / str(n)) for n, s in enumerate("001")]
    assert same_weights(runs[0], runs[1]) and not same_weights(runs[0], runs[2])
    assert torch.equal(before, torch.get_rng_state())


def test_minutes_fit_the_whole_schedule(data, tmp_path, monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

        def tick(self, done, total, note):
            self.now += note.startswith("step")

    clock = Clock()
    monkeypatch.setattr(loop, "time", clock)
    settings = TINY | {"steps": None, "minutes": 0.5, "warmup": 0}
    run = train(settings, data=data, output=tmp_path, progress=clock.tick)
    rates = [row["lr"] for row in run.metrics if "lr" in row]
    assert run.seconds == run.steps == 30
    assert rates[0] == run.config.lr and rates[-1] == 0 and rates == sorted(rates, reverse=True)


def test_schedules():
    def factors(**settings):
        config = configure({"preset": "paper", "steps": 1000} | settings)
        return [rate_factor(config, step, step / 1000) for step in (99, 500, 750)]

    assert factors() == [0.5, 1, 1]
    assert factors(schedule="linear", decay_share=0.5) == [0.5, 1, 0.5]
    assert factors(schedule="cosine")[1:] == pytest.approx([0.5, 0.5 - math.sqrt(2) / 4])


def test_training_learns_and_keeps_the_best_checkpoint(data, tmp_path):
    run = train(
        TINY, width=16, batch=32, warmup=5, steps=40, validations=4, data=data, output=tmp_path
    )
    losses = [row["loss"] for row in run.metrics if "loss" in row]
    checks = [row for row in run.metrics if "validation" in row]
    assert losses[-1] < losses[0] - 0.5 and [row["step"] for row in checks] == [10, 20, 30, 40]
    assert evaluate(run) == run.scores


def test_the_best_checkpoint_is_the_best_validated(data, tmp_path, monkeypatch):
    scores = iter([0.2, 0.9, 0.5])
    monkeypatch.setattr(
        "gw.learn.evaluation.scoring.Scorer.validate",
        lambda *_: {"score": next(scores), "puzzles": 200},
    )
    train(TINY, validations=3, data=data, output=tmp_path)
    assert loop.Checkpoint.read(tmp_path / "best.safetensors").position.steps == 4


def test_divergence_is_an_error_and_is_never_saved(data, tmp_path):
    with pytest.raises(JobError, match="diverged by step"):
        train(TINY, lr=1e30, optimizer="adamw", data=data, output=tmp_path)
    assert not list(tmp_path.glob("*.safetensors"))


@pytest.mark.parametrize("puzzles", [0, 199])
def test_a_small_validation_chooses_nothing(data, tmp_path, monkeypatch, puzzles):
    figures = iter({"score": score, "puzzles": puzzles} for score in (0.2, 0.9, 0.5))
    monkeypatch.setattr("gw.learn.evaluation.scoring.Scorer.validate", lambda *_: next(figures))
    train(TINY, validations=3, data=data, output=tmp_path)
    assert loop.Checkpoint.read(tmp_path / "best.safetensors").position.steps == 6


def test_no_test_puzzle_is_seen_before_the_weights_are_chosen(tmp_path, monkeypatch):
    def answer(self, batch, attempt):
        asked.append(set(map(tuple, batch.puzzles.tolist())))
        return Answers(batch.puzzles, torch.ones(len(batch.puzzles)))

    def at_the_end(done, total, note):
        if note.startswith("scoring"):
            raise KeyboardInterrupt

    dug, asked = dig_dataset("sudoku4", tmp_path / "d", 60, seed=0, jobs=1), []
    assert "validation" not in dug.parts
    monkeypatch.setattr(RecurrentSolver, "answer", answer)
    with pytest.raises(KeyboardInterrupt):
        train(TINY, setup="none", data=dug, output=tmp_path / "r", progress=at_the_end)
    tested = set(map(tuple, dug["L0"].puzzles.tolist()))
    assert [bool(puzzles & tested) for puzzles in asked] == [False, False, True]
    assert loop.Checkpoint.read(tmp_path / "r" / "best.safetensors").position.steps == 6


def test_only_the_papers_protocol_lets_l0_choose_and_it_is_marked(data, run, tmp_path):
    presets = {name: configure({"model": "recurrent", "preset": name}) for name in MODEL.presets}
    assert {name for name in presets if presets[name].chosen_on} == {"paper", "screening"}
    marked = train(TINY, validate_on="L0", data=data, output=tmp_path)
    assert marked.scores.chosen_on == "L0" and "L0*" in str(marked)
    assert evaluate(marked, settings={"checkpoint": "last"}).chosen_on is None
    assert run.scores.chosen_on is None and "*" not in str(run.scores)
