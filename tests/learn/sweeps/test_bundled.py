import json

import pytest

from gw.learn import report, sweep
from gw.learn.reports.conditions import find_conditions
from gw.learn.reports.published import of_puzzles, study
from gw.learn.sweeps.experiments import BUNDLED, bundled_experiments, read_experiment
from gw.learn.sweeps.planning import plan

OURS = ("graph", "hard", "ladder", "transfer")


def planned(name, scale):
    return plan(read_experiment(bundled_experiments()[name]).at_scale(scale), BUNDLED, {})


@pytest.mark.parametrize("name", bundled_experiments())
def test_every_bundled_experiment_expands_at_three_scales(name):
    tiny, laptop, paper = (planned(name, scale) for scale in ("tiny", "laptop", "paper"))
    assert all(run.config.steps <= 50 for run in tiny.runs.values())
    for run in (*tiny.runs.values(), *laptop.runs.values(), *paper.runs.values()):
        assert run.config.minutes is None
        assert run.dataset_options.get("strict") is (None if name in OURS else False)
    assert 0 < len(laptop.runs) <= len(paper.runs)
    assert {trial.variant for trial in tiny.trials} == {trial.variant for trial in paper.trials}


def test_the_controls_share_runs_and_datasets_where_they_can():
    controls = planned("controls", "paper")
    trials = {trial.name: trial for trial in controls.trials}
    plain = trials["axis-draw0-description-plain-seed3"]
    assert trials["axis-draw0-description-no-halting-seed3"].run == plain.run
    assert controls.runs[plain.run].config.steps == 80_000
    assert controls.runs["axis-draw0-description-longer-seed3"].config.steps == 160_000
    assert controls.runs["axis-draw0-none-more-worlds-seed3"].dataset_options["worlds"] == 1000
    assert len({trial.data for trial in controls.trials}) == 4
    assert "axis-draw0-none-composed-seed0" not in trials


def test_a_dry_run_counts_the_cost_and_writes_nothing(gw, tmp_path):
    result = gw("sweep", "main", "--scale", "paper", "--dry-run", "--json")
    rows = {row["name"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert len(rows) == 4 * 3 * 4 and not list(tmp_path.iterdir())
    row = rows["mixed-draw0-description-plain-seed0"]
    assert row["flops"] / row["steps"] == pytest.approx(2.35e12, rel=0.02)
    assert "12 pending; datasets: 4; cost: 36,000 steps" in gw("sweep", "main", "--dry-run").stdout


def test_every_bundled_experiment_runs_and_every_published_row_has_its_run(tmp_path):
    """The paper's experiments use one folder, so that they share their datasets and runs."""
    trials = {}
    # `transfer` has five large families to build, so small ones stand in for it in another test.
    for name in (name for name in bundled_experiments() if name != "transfer"):
        own = tmp_path / (name if name in OURS else "paper")
        result = sweep(name, own, scale="tiny", device="cpu")
        assert not result.failed, result.failed[0].error
        trials.setdefault(own, set()).update(trial.name for trial in planned(name, "tiny").trials)
    for own, names in trials.items():
        made = report(own)
        rows = [row for row in made.tables[0].rows if not row.is_baseline]
        assert len(rows) == len(names) and not any("unfinished" in text for text in made.remarks)
        assert ("published" in made.render("md")) == (own.name not in ("graph", "hard"))
    met = list(map(of_puzzles, find_conditions([tmp_path / "paper"]).conditions))
    assert [row for row in study("worlds")["rows"] if row not in met] == []
