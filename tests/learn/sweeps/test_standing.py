import shutil
from pathlib import Path

import pytest
from tiny_experiments import FAMILY, PUZZLES, SLOTS, statuses

from gw.learn import open_run, report, sweep
from gw.learn.sweeps.experiments import read_experiment
from gw.learn.sweeps.planning import plan

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_finished_runs_are_skipped_and_other_settings_are_refused(gw, experiment, tmp_path):
    path = experiment(SLOTS)
    assert set(statuses(gw("sweep", path, "--json")).values()) == {"finished"}
    manifest = tmp_path / "sweeps/mine/runs/p3-plain-seed0/run.json"
    written = manifest.stat().st_ino, manifest.read_bytes()
    more = statuses(gw("sweep", path, "--seeds", 3, "--json"))
    assert list(more.values()) == ["skipped", "skipped", "finished"]
    assert "steps=2, not 3" in gw("sweep", path, "--set", "steps=3", status=2).stderr
    assert (manifest.stat().st_ino, manifest.read_bytes()) == written
    gw("sweep", path, "--set", "steps=3", "--force")
    assert open_run(manifest.parent).steps == 3


def test_force_keeps_the_datasets_that_match(gw, experiment, tmp_path):
    path = experiment(PUZZLES)
    gw("sweep", path, "-o", "out")
    (manifest,) = tmp_path.glob("out/datasets/*/manifest.json")
    written = manifest.stat().st_ino
    gw("sweep", path, "-o", "out", "--set", "width=5", "--force")
    assert manifest.stat().st_ino == written and not list(tmp_path.glob("out/.*.partial"))
    manifest.write_text("{")
    gw("sweep", path, "-o", "out", status=2)
    gw("sweep", path, "-o", "out", "--force")


@pytest.mark.parametrize("force", [False, True])
def test_a_new_variant_that_only_evaluates_trains_nothing(experiment, tmp_path, force):
    before = sweep(experiment(SLOTS + "[variants.a]\n"), tmp_path / "out")
    weights = [(run.path / "last.safetensors").stat().st_ino for run in before.runs]
    path, notes = experiment(SLOTS + "[variants.b]\nevaluation.eval_lengths = 9\n[variants.a]"), []
    after = sweep(path, before.path, force=force, progress=lambda *told: notes.append(told[2]))
    assert sorted(before.path.glob("runs/*")) == [run.path for run in after.runs]
    assert [(run.path / "last.safetensors").stat().st_ino for run in after.runs] == weights
    assert not after.failed and not any("step" in note for note in notes)
    assert [row.keys["seeds"] for row in report(before.path).tables[0].rows] == ["2", "2"]


def test_a_run_stays_with_its_settings_when_their_variant_changes(experiment, tmp_path):
    sweep(experiment(SLOTS + "[variants.a]\n"), tmp_path / "out", seeds=range(1))
    path = experiment(SLOTS + "[variants.a]\nsettings.steps = 3\n[variants.b]")
    runs = sweep(path, tmp_path / "out", seeds=range(1)).runs
    assert [(run.status, open_run(run.path).steps) for run in runs] == [
        ("finished", 3),
        ("skipped", 2),
    ]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("small.gw", "s + 1", "s + 2"),
        ("mine.toml", "puzzles = 4", "puzzles = 5"),
    ],
)
def test_a_dry_run_foresees_what_the_sweep_does_after_an_edit(
    gw, experiment, tmp_path, file, old, new
):
    command = ["sweep", experiment(PUZZLES), "--json"]
    gw(*command)
    (tmp_path / "small.gw").write_text(FAMILY + "# A comment changes no rule.")
    for flag in ("--dry-run", "--force"):
        assert list(statuses(gw(*command, flag)).values()) == ["skipped"]
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    files = {path: path.read_bytes() for path in tmp_path.rglob("[!.]*") if path.is_file()}
    foreseen = gw(*command, "--dry-run")
    assert list(statuses(foreseen).values()) == ["pending"] and "will refuse" in foreseen.stderr
    assert "another dataset" in gw(*command, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("[!.]*") if path.is_file()} == files
    assert list(statuses(gw(*command, "--force")).values()) == ["finished"]


def test_a_sweep_from_before_strict_datasets_goes_on_only_with_its_own(gw, experiment, tmp_path):
    lenient = PUZZLES.replace("worlds = 4,", "worlds = 4, strict = false,")
    gw("sweep", experiment(lenient), "-o", "out")
    (built,) = tmp_path.glob("out/datasets/*")
    (unmarked,) = plan(read_experiment(experiment(PUZZLES)), tmp_path, {}).datasets
    built.rename(tmp_path / "out" / unmarked)
    for file in (tmp_path / "out/sweep.json", *tmp_path.glob("out/runs/*/run.json")):
        text = file.read_text().replace(f"datasets/{built.name}", unmarked)
        file.write_text(text.replace('sweep",\n  "version": 2', 'sweep",\n  "version": 1'))
    assert "`dataset.strict = false`" in gw("sweep", "mine.toml", "-o", "out", status=2).stderr
    resumed = gw("sweep", experiment(lenient), "-o", "out", "--seeds", 2, "--json")
    assert list(statuses(resumed).values()) == ["skipped", "finished"] and not built.exists()


def test_the_first_format_still_opens_and_a_newer_one_is_refused(gw, tmp_path):
    shutil.copytree(FIXTURES / "sweep", tmp_path / "old")
    table = gw("report", "old", "--format", "md").stdout
    assert "| 3 | oracle | 3 | 1 | 100.0 |" in table and "| 3 | oracle, longer | 6 |" in table
    manifest = tmp_path / "old" / "sweep.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 99'))
    assert "upgrade gw" in gw("report", "old", status=2).stderr


def test_the_second_format_keeps_its_pace(experiment, tmp_path):
    shutil.copytree(FIXTURES / "sweep-v2", tmp_path / "old")
    path = experiment("let.p = 3\nsettings = { initializer = 'oracle', minutes = 0.5 }")
    assert sweep(path, tmp_path / "old", dry_run=True).runs[0].steps == 20
