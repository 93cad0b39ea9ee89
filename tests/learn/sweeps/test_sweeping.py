import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from filelock import FileLock
from tiny_experiments import PUZZLES, SLOTS, statuses

from gw.compiler.support.files import sole_writer
from gw.learn import open_run, sweep
from gw.worlds.datasets import open_dataset


def test_it_carries_on_past_a_failed_run(gw, experiment):
    path = experiment(SLOTS + "[variants.wild]\nsettings.lr = 1e30\n[variants.tame]\n")
    result = gw("sweep", path, "--seed", 0, "--set", "steps=4", "--json", status=1)
    assert statuses(result) == {"p3-wild-seed0": "failed", "p3-tame-seed0": "finished"}
    assert "diverged" in result.stderr
    assert "1 unfinished" in gw("report", "sweeps/mine", "--format", "md").stdout


def test_a_folder_in_use_is_left_alone(gw, experiment, tmp_path):
    path = experiment(SLOTS)
    with sole_writer(tmp_path / "busy"):
        assert "another gw process" in gw("sweep", path, "-o", "busy", status=1).stderr
    assert "is not empty" in gw("sweep", path, "-o", ".", status=2).stderr


def test_a_stopped_sweep_resumes_and_other_processes_give_the_same_scores(experiment, tmp_path):
    def stop_in_the_second(done, total, note):
        if "seed1: step 1" in note:
            raise KeyboardInterrupt

    path = experiment(SLOTS)
    with pytest.raises(KeyboardInterrupt):
        sweep(path, tmp_path / "cut", progress=stop_in_the_second)
    resumed, whole = sweep(path, tmp_path / "cut", jobs=2), sweep(path, tmp_path / "whole")
    assert [run.status for run in resumed.runs] == ["skipped", "finished"]
    assert open_run(resumed.runs[1].path).scores == open_run(whole.runs[1].path).scores


KILLED_ONCE_ITS_RUN_TRAINS = """
import os, signal
from gw.learn import sweep

def progress(*_):
    if os.path.exists("out/runs/p3-plain-seed0/last.safetensors"):
        os.kill(os.getpid(), signal.SIGKILL)

sweep("mine.toml", "out", seeds=range(1), settings={"steps": 10**9}, jobs=2, progress=progress)
"""


def test_a_sweep_that_is_killed_takes_its_workers_with_it(experiment, tmp_path):
    experiment(SLOTS)
    command = [sys.executable, "-c", KILLED_ONCE_ITS_RUN_TRAINS]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as parent:
        try:
            assert parent.wait(300) == -signal.SIGKILL
            with FileLock(tmp_path / "out/runs/p3-plain-seed0/.lock", timeout=60) as lock:
                assert lock.is_locked
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)


def test_a_sweep_is_strict_and_scores_every_test_puzzle(experiment, tmp_path):
    text = PUZZLES.replace("test_worlds = 1", "test_worlds = 1, test_puzzles = 100")
    (run,) = (open_run(run.path) for run in sweep(experiment(text), tmp_path / "out").runs)
    dataset = open_dataset(run.dataset_path)
    scored = {name: level.puzzles for name, level in run.scores.levels.items()}
    assert dataset.strict and scored == {name: len(dataset[name]) for name in dataset.levels}


def test_minutes_become_the_same_steps_for_every_setup_once(experiment, tmp_path):
    timed = PUZZLES.replace("steps = 1", "minutes = 0.001")
    path = experiment(timed.replace('"none"', '["none", "examples"]'))
    first = sweep(path, tmp_path / "out")
    more = sweep(path, tmp_path / "out", seeds=range(2))
    assert [run.status for run in more.runs] == ["skipped", "finished"] * 2
    lengths = {(run.steps, run.config.minutes) for run in (open_run(r.path) for r in more.runs)}
    assert lengths == {(first.runs[0].steps, None)}
    assert {run.status for run in sweep(path, tmp_path / "out", dry_run=True).runs} == {"skipped"}
