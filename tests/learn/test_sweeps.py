import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from gw.compiler.support.files import sole_writer
from gw.learn import report
from gw.learn.runs.folder import open_run
from gw.learn.sweeps.experiments import BUNDLED, bundled_experiments, read_experiment
from gw.learn.sweeps.planning import plan
from gw.learn.sweeps.sweeping import sweep

FIXTURE = Path(__file__).parent.parent / "fixtures" / "sweep"

SLOTS = """
let.p = 3
seeds = [0, 1]

[settings]
initializer = "sinkhorn_cyclic"
steps = 2
batch = 4
eval_examples = 2
validations = 1
"""


@pytest.fixture
def experiment(tmp_path):
    def write(text):
        (tmp_path / "mine.toml").write_text(text)
        return tmp_path / "mine.toml"

    return write


def statuses(result):
    return {row["name"]: row["status"] for row in map(json.loads, result.stdout.splitlines())}


def planned(name, scale):
    return plan(read_experiment(bundled_experiments()[name]).at_scale(scale), BUNDLED, {})


@pytest.mark.parametrize("name", bundled_experiments())
def test_every_bundled_experiment_expands_at_three_scales(name):
    tiny, laptop, paper = (planned(name, scale) for scale in ("tiny", "laptop", "paper"))
    assert all(run.config.steps <= 50 for run in tiny.runs.values())
    assert 0 < len(laptop.runs) <= len(paper.runs)
    assert {trial.variant for trial in tiny.trials} == {trial.variant for trial in paper.trials}


@pytest.mark.parametrize("name", bundled_experiments())
def test_every_bundled_experiment_runs_to_its_report(name, tmp_path):
    result = sweep(name, tmp_path, scale="tiny", device="cpu")
    made = report(tmp_path)
    assert {run.status for run in result.runs} == {"finished"} and not made.remarks
    assert len(made.tables[0].rows) == len(planned(name, "tiny").trials)
    assert ("published" in made.render("md")) == (name not in ("graph", "hard"))


def test_a_scales_length_replaces_the_files(experiment):
    path = experiment(
        SLOTS
        + "[variants.a]\n[variants.b]\nsettings.minutes = 1\n"
        + "[scales.real]\nsettings.minutes = 10\nvariants.b.settings.steps = 7\n"
    )
    runs = sweep(path, scale="real", seeds=range(1), dry_run=True).runs
    assert [(run.steps, run.minutes) for run in runs] == [(None, 10), (7, None)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("let.p = 3\nvariants.a.settings.initializer = 'oracle'", ["p3-a-seed0"]),
        (
            "splits = 'axis'\nsettings.setup = 'none'\n"
            "variants.a.only.setups = 'none'\nvariants.b.only.setups = 'examples'",
            ["axis-draw0-a-seed0"],
        ),
    ],
)
def test_a_model_or_a_setup_counts_wherever_it_is_set(experiment, text, names):
    assert [run.name for run in sweep(experiment(text), dry_run=True).runs] == names


@pytest.mark.parametrize("line", ["draws = [0, 1]", "variants.more.dataset.worlds = 9"])
def test_a_finished_dataset_cannot_be_varied(gw, experiment, data, line):
    result = gw("sweep", experiment(f"data = '{data.path}'\n{line}"), "--dry-run", status=2)
    assert "mine.toml:2:" in result.stderr and "split" in result.stderr


def test_a_bad_flag_is_not_blamed_on_the_file(gw, experiment):
    result = gw("sweep", experiment(SLOTS), "--set", "steps=x", status=2)
    assert "steps=x" in result.stderr and "mine.toml" not in result.stderr


def test_force_keeps_the_datasets_that_match(gw, experiment, tmp_path):
    path = experiment(
        "splits = 'mixed'\ndataset = { worlds = 4, puzzles = 4, test_worlds = 1 }\n"
        "settings = { model = 'recurrent', steps = 0, width = 4, depth = 1 }\n"
    )
    gw("sweep", path, "-o", "out")
    (manifest,) = tmp_path.glob("out/datasets/*/manifest.json")
    written = manifest.stat().st_ino
    gw("sweep", path, "-o", "out", "--set", "width=5", "--force")
    assert manifest.stat().st_ino == written and not list(tmp_path.glob("out/.*.partial"))
    manifest.write_text("{")
    gw("sweep", path, "-o", "out", status=2)
    gw("sweep", path, "-o", "out", "--force")


def test_the_controls_share_runs_and_datasets_where_they_can():
    controls = planned("controls", "paper")
    trials = {trial.name: trial for trial in controls.trials}
    plain = trials["axis-draw0-description-plain-seed3"]
    assert trials["axis-draw0-description-no-halting-seed3"].run == plain.run
    assert controls.runs[plain.run].config.steps == 80_000
    assert controls.runs["axis-draw0-description-longer-seed3"].config.steps == 160_000
    assert controls.runs["axis-draw0-none-more-worlds-seed3"].dataset_options == {"worlds": 1000}
    assert len({trial.data for trial in controls.trials}) == 4
    assert "axis-draw0-none-composed-seed0" not in trials


def test_a_dry_run_counts_the_cost_and_writes_nothing(gw, tmp_path):
    result = gw("sweep", "main", "--scale", "paper", "--dry-run", "--json")
    rows = {row["name"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert len(rows) == 3 * 3 * 4 and not list(tmp_path.iterdir())
    row = rows["mixed-draw0-description-plain-seed0"]
    assert row["flops"] / row["steps"] == pytest.approx(2.35e12, rel=0.02)
    assert "9 pending; datasets: 1; cost: 90 minutes" in gw("sweep", "main", "--dry-run").stdout


def test_finished_runs_are_skipped_and_other_settings_are_refused(gw, experiment, tmp_path):
    path = experiment(SLOTS)
    assert set(statuses(gw("sweep", path, "--json")).values()) == {"finished"}
    manifest = tmp_path / "sweeps/mine/runs/p3-plain-seed0/run.json"
    written = manifest.stat().st_mtime_ns
    more = statuses(gw("sweep", path, "--seeds", 3, "--json"))
    assert list(more.values()) == ["skipped", "skipped", "finished"]
    assert "steps=2, not 3" in gw("sweep", path, "--set", "steps=3", status=2).stderr
    assert manifest.stat().st_mtime_ns == written
    gw("sweep", path, "--set", "steps=3", "--force")
    assert open_run(manifest.parent).steps == 3


def test_it_carries_on_past_a_failed_run(gw, experiment):
    path = experiment(SLOTS + "[variants.wild]\nsettings.lr = 1e30\n[variants.tame]\n")
    result = gw("sweep", path, "--seed", 0, "--set", "steps=4", "--json", status=1)
    assert statuses(result) == {"p3-wild-seed0": "failed", "p3-tame-seed0": "finished"}
    assert "diverged" in result.stderr
    assert "1 unfinished" in gw("report", "sweeps/mine", "--format", "md").stdout


def test_a_stopped_sweep_resumes_and_other_processes_give_the_same_scores(experiment, tmp_path):
    def stop_in_the_second(done, total, note):
        if done > 0.6 * total:
            raise KeyboardInterrupt

    path = experiment(SLOTS)
    with pytest.raises(KeyboardInterrupt):
        sweep(path, tmp_path / "cut", progress=stop_in_the_second)
    resumed, whole = sweep(path, tmp_path / "cut", jobs=2), sweep(path, tmp_path / "whole")
    assert [run.status for run in resumed.runs] == ["skipped", "finished"]
    assert open_run(resumed.runs[1].path).scores == open_run(whole.runs[1].path).scores


def test_a_folder_in_use_is_left_alone(gw, experiment, tmp_path):
    path = experiment(SLOTS)
    with sole_writer(tmp_path / "busy"):
        assert "another gw process" in gw("sweep", path, "-o", "busy", status=1).stderr
    assert "is not empty" in gw("sweep", path, "-o", ".", status=2).stderr


@pytest.mark.skipif("GW_SLURM_PARTITION" not in os.environ, reason="needs a Slurm partition")
def test_slurm_gives_the_scores_of_a_local_run(experiment, tmp_path):
    path, sbatch = experiment(SLOTS), {"partition": os.environ["GW_SLURM_PARTITION"]}
    queued = sweep(path, tmp_path / "on slurm", slurm=True, sbatch=sbatch)
    local = sweep(path, tmp_path / "here")
    assert [run.status for run in queued.runs] == ["finished", "finished"]
    assert open_run(queued.runs[1].path).scores == open_run(local.runs[1].path).scores


def test_the_job_script_quotes_what_users_wrote(gw, experiment, monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    for name, body in dict(srun="", squeue="", sbatch='cp "$1" job.sh; exit 1').items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    path = experiment(SLOTS + "[slurm.sbatch]\nexclusive = true\ncomment = '$(a); b'")
    command = ["sweep", path, "--slurm", "-o", "$(c); d"]
    assert "unknown device" in gw(*command, "--device", "gpu", status=2).stderr
    assert "Slurm refused" in gw(*command, "--sbatch", "cpus-per-task=8", status=1).stderr
    lines = (tmp_path / "job.sh").read_text().splitlines()
    assert {"#SBATCH --exclusive", "#SBATCH --comment='$(a); b'"} <= set(lines)
    assert [line for line in lines if "cpus-per-task" in line] == ["#SBATCH --cpus-per-task=8"]
    words = shlex.split(lines[-1])
    assert words[-1] == str(tmp_path / "$(c); d" / "logs")
    assert words[words.index(sys.executable) + 1] == "-P"


def test_slurm_must_be_there(gw, experiment, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "leave out --slurm" in gw("sweep", experiment(SLOTS), "--slurm", status=1).stderr
    assert not (tmp_path / "sweeps").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("title = 'x'\nseeds = [0", "is not TOML"),
        ("title = 'x'\nsedes = [0]", "mine.toml:2:1"),
        ("sedes = [0]", "did you mean `seeds`?"),
        ("setups = ['descripton']", "'description'"),
        ("splits = ['axsi']", "did you mean `axis`?"),
        ("setups = ['none']", "needs puzzles to learn from"),
        ("splits = ['axis']\nseeds = [1, 1]", "twice"),
        ("splits = ['axis']\n[variants.a]\nonly.splits = ['axes']", "did you mean `axis`?"),
        ("splits = ['axis']\n[variants.'../up']", "should match pattern"),
        ("splits = ['axis']\n[variants.a]\nevaluation.lr = 1", "fixed in training"),
        ("scale = 'huge'", "no scale `huge`"),
        (SLOTS + "entorpy = 1", "did you mean `entropy`?"),
        (SLOTS + "entropy = -1", "mine.toml:11:1"),
        (SLOTS + "seed = 1", "list it in `seeds`"),
        (SLOTS + '[slurm.sbatch]\ncomment = "a\\nb"', "should match pattern"),
        (SLOTS + "[slurm.sbatch]\njob-name = 'x'", "gw sets `job-name` itself"),
        (SLOTS + "[slurm]\nminutes = 1", "equal to 3"),
        ("let.p = []", "at least 1 item"),
        (f"splits = 'axis'\nsettings.steps = {10**400}", "less than or equal"),
        (f"seeds = {list(range(200))}\ndraws = {list(range(200))}", "over 20,000 runs"),
    ],
    ids=lambda text: text[-24:],
)
def test_bad_experiments_are_named_before_anything_runs(gw, experiment, tmp_path, text, message):
    assert message in gw("sweep", experiment(text), status=2).stderr
    assert not (tmp_path / "sweeps").exists()


def test_a_file_as_windows_saves_it(gw, experiment):
    clean = gw("sweep", path := experiment(SLOTS), "--dry-run").stdout
    path.write_text(SLOTS, encoding="utf-8-sig", newline="\r\n")
    assert gw("sweep", path, "--dry-run").stdout == clean


def test_the_first_format_still_opens_and_a_newer_one_is_refused(gw, tmp_path):
    shutil.copytree(FIXTURE, tmp_path / "old")
    table = gw("report", "old", "--format", "md").stdout
    assert "| 3 | oracle | 3 | 1 | 100.0 |" in table and "| 3 | oracle, longer | 6 |" in table
    manifest = tmp_path / "old" / "sweep.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    assert "upgrade gw" in gw("report", "old", status=2).stderr
