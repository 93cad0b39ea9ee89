import errno
import json
import math
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from tiny_runs import TINY, flags

from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import JobError
from gw.dsl import InputError
from gw.learn import evaluate, open_run, predict, train
from gw.learn.models.registry import configure
from gw.learn.training import loop, small_dataset
from gw.learn.training.optimizers import rate_factor

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-v1"


def same_weights(first, second, checkpoint="last"):
    ours, theirs = first.weights(checkpoint), second.weights(checkpoint)
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


def stop_at(share):
    def progress(done, total, note):
        if note.startswith("step") and done >= share:
            raise KeyboardInterrupt

    return progress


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


def test_a_killed_process_resumes_to_the_same_weights(data, tmp_path, gw):
    arguments = ["train", "--data", str(data.path), *flags(steps=80, validations=8)]
    command = [sys.executable, "-c", "from gw.cli.main import app; app()", *arguments, "-o", "a"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not Path("a/last.safetensors").exists():
            time.sleep(0.002)
        process.kill()
    assert not open_run("a").finished
    with Path("a/metrics.jsonl").open("a") as metrics:
        metrics.write('{"step": 7')
    assert "Resuming" in gw("train", "--resume", "-o", "a").stderr
    gw(*arguments, "-o", "b")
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


def test_a_moved_run_passes_over_a_folder_that_is_not_its_dataset(data, tmp_path):
    shutil.copytree(data.path, tmp_path / "a" / "data")
    train(TINY, data=tmp_path / "a" / "data", output=tmp_path / "a" / "run")
    (tmp_path / "b" / "data").mkdir(parents=True)
    moved = open_run((tmp_path / "a" / "run").rename(tmp_path / "b" / "run"))
    assert evaluate(moved) == moved.scores
    shutil.rmtree(tmp_path / "a")
    with pytest.raises(InputError, match="moved or changed"):
        evaluate(moved)


@pytest.mark.parametrize("row", ["3", '{"loss": 1}', '{"step":1,"seconds":1,"validation":{}}', "{"])
def test_a_damaged_row_of_metrics_is_named(gw, tmp_path, row):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    (folder / "metrics.jsonl").write_text(f"\n{row}\n")
    assert "metrics.jsonl:2 is damaged" in gw("report", folder, status=2).stderr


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
    run = train(TINY, width=16, batch=32, steps=120, validations=4, data=data, output=tmp_path)
    losses = [row["loss"] for row in run.metrics if "loss" in row]
    checks = [row for row in run.metrics if "validation" in row]
    assert losses[-1] < losses[0] - 0.5 and [row["step"] for row in checks] == [30, 60, 90, 120]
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


def test_results_are_never_replaced_unasked(data, gw):
    command = ["train", "--data", data.path, *flags(steps=2)]
    names = [json.loads(gw(*command, "--json").stdout)["run"] for _ in range(2)]
    assert names == ["runs/recurrent-description", "runs/recurrent-description-2"]
    assert "already holds a run" in gw(*command, "-o", names[0], status=2).stderr
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert "not empty" in gw(*command, "-o", "mine", status=2).stderr
    gw(*command, "-o", "mine", "--force")
    gw(*command, "-o", "mine", "--force", "--seed", 4)
    assert Path("mine/notes.txt").read_text() == "keep" and open_run("mine").config.seed == 4
    with sole_writer(Path("mine")):
        assert "another gw process" in gw("train", "--resume", "-o", "mine", status=1).stderr


def test_resuming_refuses_other_settings_and_other_data(data, gw):
    with pytest.raises(KeyboardInterrupt):
        train(TINY, data=data, progress=stop_at(0.8))
    assert "width=8, not 9" in gw("train", "--resume", "--set", "width=9", status=2).stderr
    gw("dig", "sudoku4", "-n", 30, "--seed", 0, "-o", "other")
    assert "hash differs" in gw("train", "--resume", "--data", "other", status=2).stderr
    shutil.copytree(data.path, "moved")
    gw("train", "--resume", "--data", "moved", *flags())
    assert open_run("runs/recurrent-description").dataset_path == Path("moved").resolve()
    assert "no unfinished run" in gw("train", "--resume", status=2).stderr


def test_without_data_a_small_dataset_is_built_inside_the_run(gw, monkeypatch):
    for name, size in {"_WORLDS": 4, "_PUZZLES": 8, "_TEST_PUZZLES": 2}.items():
        monkeypatch.setattr(small_dataset, name, size)
    result = gw("train", *flags(setup="examples"), "-o", "first")
    assert "small dataset" in result.stderr
    assert all(word in result.stdout for word in ("recurrent", "mismatched", "guess", "L1"))
    Path("first").rename("moved")
    assert evaluate("moved") == open_run("moved").scores


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "widht=3"], "did you mean `width`?"),
        (["--set", "width=wide"], "width=wide"),
        (["--set", "width"], "name=value"),
        (["--setup", "example"], "'examples'"),
        (["--preset", "papr"], "did you mean `paper`?"),
        (["--minutes", "nan"], "finite"),
        (["--minutes", "0"], "greater than 0"),
        (["--seed", "1", "--set", "seed=2"], "disagree"),
        (["--device", "gpu"], "unknown device"),
        (["--set", "pad_to=3"], "pad_to=3"),
        (["--set", "kernels=fused"], "kernels=fused needs"),
    ],
)
def test_bad_settings_are_named_and_leave_nothing(data, gw, arguments, message):
    result = gw("train", "--model", "recurrent", "--data", data.path, *arguments, status=2)
    assert message in result.stderr
    assert not list(Path().glob("runs/*"))


def test_training_on_a_finished_dataset_needs_no_or_tools(data, tmp_path):
    fresh = shutil.copytree(data.path, tmp_path / "d", ignore=shutil.ignore_patterns("baselines*"))
    code = (
        "import sys; sys.modules['ortools'] = None; from gw.learn import train\n"
        f"print(train({TINY}, data={str(fresh)!r}, output={str(tmp_path / 'r')!r}))"
    )
    assert "guess" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_version_1_run_opens_whole():
    run = open_run(FIXTURE)
    assert (run.config.model, run.config.width, run.steps) == ("recurrent", 4, 4)
    assert run.scores.levels["L0"].puzzles > 0 and len(run.metrics) > 2
    assert run.weights("best").keys() == run.weights("last").keys()
    assert predict(run, run.family, "1" + "." * 15)[0].solution.clues == 16


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("run.json", lambda text: text.replace(b'"version": 1', b'"version": 3'), "upgrade gw"),
        ("run.json", lambda text: text[:100], "run.json is damaged"),
        ("run.json", lambda text: text.replace(b'"width": 4', b'"width": 5'), "do not fit"),
        ("run.json", lambda text: text.replace(b'"recurrent"', b'"os"'), "unknown model"),
        ("run.json", lambda text: text.replace(b'"width"', b'"depht"'), "run.json is damaged"),
        ("best.safetensors", lambda content: pickle.dumps(print), "best.safetensors is damaged"),
        ("best.safetensors", lambda content: content[:-9], "best.safetensors is damaged"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(tmp_path, name, change, message):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        predict(folder, "sudoku4", "1" + "." * 15)
