import shutil
from statistics import fmean

import pytest
from tiny_experiments import figures

from gw.learn import open_run, report, sweep, train
from gw.learn.reports import measures, puzzle_tables
from gw.worlds.datasets import build_dataset

QUICK = dict(model="recurrent", steps=1, batch=2, width=4, depth=1, validations=1)
DIAL = """
title = "<b>Mine</b>"
splits = ["l3-dial-0", "l3-dial-228"]
setups = ["none", "description"]
seeds = [0, 1]
dataset = { worlds = 8, puzzles = 4, test_worlds = 3, test_puzzles = 2, strict = false }
settings = { model = "recurrent", steps = 2, batch = 2, width = 4, depth = 1, validations = 1 }
[variants.plain]
[variants.masked]
evaluation.masked = true
only.setups = "description"
"""


@pytest.fixture(scope="module")
def dial(tmp_path_factory):
    """Untrained models score nothing, so the scores are replaced by ones with known statistics."""
    folder = tmp_path_factory.mktemp("dial")
    (folder / "dial.toml").write_text(DIAL)
    result = sweep(folder / "dial.toml", folder / "out")
    assert not result.failed and result.datasets == 2 and len(result.runs) == 8
    for run in (open_run(run.path) for run in result.runs):
        level = run._manifest.outcome.scores["levels"]["L3"]
        level["exact_match"] = 0.5 + 0.2 * run.config.seed
        for place, tally in enumerate(level["worlds"].values()):
            gain = 0.1 * place * run.config.seed * (run.config.setup == "description")
            tally["exact_match"] = 0.25 * place + gain
        run._manifest.write(run.path)
    return result


def test_levels_differences_and_published_figures(dial):
    made, place = report(dial.path), dict(split="l3-dial-228", measure="L3")
    found = figures(made, table="Exact match, %", condition="description", **place)
    assert (found["ours"]["mean"], found["ours"]["deviation"]) == ("60.0", "14.1421")
    assert (found["published"]["mean"], found["published"]["deviation"]) == ("79.0", "5.4")
    masked = figures(made, table="Exact match, %", condition="description, masked", **place)
    assert list(masked) == ["ours"] and masked["ours"]["mean"] == "0.0"
    gain = figures(made, condition="description minus none", **place)["ours"]
    assert (gain["mean"], gain["low"], gain["high"]) == ("5.0", "0.0", "10.0")


def test_markdown_gets_the_dial_and_the_curves_beside_it(dial, tmp_path):
    made = report(dial.path)
    names = [file.name for file in made.save(tmp_path / "my r.md")]
    plots = ("levels", "l3-dial", "puzzles-validation", "puzzles-loss")
    assert names[1:] == [f"my-r-{p}.svg" for p in plots]
    text = (tmp_path / "my r.md").read_text()
    assert text.startswith(r"# \<b\>Mine") and "(my-r-l3-dial.svg)" in text
    assert text.index("(my-r-levels.svg)") < text.index("| ")
    dashed = [line for line in made.plots[1].figure.axes[0].lines if line.get_linestyle() == "--"]
    assert [list(line.get_ydata()) for line in dashed] == [[52.1, 56.7], [34.6, 79.0], [28.0]]


def test_a_dial_setting_that_was_not_run_keeps_its_published_point(dial):
    runs = [run.path for run in dial.runs if "228-draw0-description" not in run.path.name]
    lines = report(*runs).plots[1].figure.axes[0].lines
    assert [34.6, 79.0] in [list(line.get_ydata()) for line in lines]


def test_floors_stand_with_the_scores_in_the_table_and_the_figure(dial):
    made, run = report(dial.path), open_run(dial.runs[0].path)
    place = dict(table="Exact match, %", split="l3-dial-0", measure="L3")
    floor = figures(made, condition="guess", **place)["baseline"]
    score = figures(made, condition="none", **place)["ours"]
    guess = 100 * run.scores.levels["L3"].baselines["guess"]
    assert float(floor["mean"]) == pytest.approx(guess, abs=1e-4)
    assert floor["dataset"] == score["dataset"] == run.dataset_hash[:8]
    assert [score[key] for key in ("world", "depth", "restarts")] == ["paper", "1", "0"]
    assert (score["low"], score["high"]) == ("0.0", "50.0")
    lines = [list(line.get_ydata()) for line in made.plots[0].figure.axes[0].lines]
    assert [guess, guess] in lines and [0, 50] in lines


def test_overlaps_are_shown(family_file, tmp_path):
    sizes = dict(worlds=4, puzzles=20, test_worlds=1, min_grids=10, blanks=(6, 10))
    dataset = build_dataset(family_file, tmp_path / "data", strict=False, jobs=1, **sizes)
    made = report(train(QUICK, data=dataset, output=tmp_path / "run"))
    shown = [dataset.stock(place) for place, w in enumerate(dataset.worlds) if w.role == "train"]
    trained = {grid.tobytes() for grids in (dataset["train"].solutions, *shown) for grid in grids}
    share = 100 * fmean(grid.tobytes() in trained for grid in dataset["L0"].solutions)
    table = "Test solutions that are also in training, %"
    found = figures(made, table=table, measure="L0")["ours"]
    assert (
        float(found["mean"]) == pytest.approx(share) and share > 0 and "overlap" in made.remarks[0]
    )


@pytest.fixture(scope="module")
def loose(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loose")
    changes = {
        "plain": dict(setup="none"),
        "checked": dict(setup="none", restarts=1),
        "longer": dict(setup="description", steps=2, validate_on="L0"),
    }
    return {
        name: train(QUICK | more, data=data, output=folder / name) for name, more in changes.items()
    }


def test_a_row_with_nothing_to_show_is_left_out(loose):
    made = report(loose["plain"], loose["checked"])
    rows = {table.title: sum(not row.is_baseline for row in table.rows) for table in made.tables}
    assert (rows["Exact match, %"], rows["Exact match with checked restarts, %"]) == (2, 1)
    assert rows["Paired differences, points"] == 1 and made.title == "Report on small"
    assert not made.remarks


def test_unequal_runs_get_no_difference(loose):
    made = report(loose["plain"], loose["longer"])
    assert "minus" not in str(made)
    assert "unequal length: description (2 steps) and none (1)" in made.remarks[-1]


def test_only_a_level_that_chose_the_checkpoint_is_marked(loose):
    made = report(loose["plain"], loose["longer"])
    cells = {
        (row.keys["condition"], name): str(value)
        for row in made.tables[0].rows
        for name, value in row.values.items()
    }
    assert [place for place, cell in cells.items() if "†" in cell] == [("description", "L0")]
    assert "chose the checkpoint" in made.plots[0].note


def test_a_sample_shows_its_size_until_a_full_evaluation_replaces_it(gw, loose, tmp_path):
    run = open_run(shutil.copytree(loose["checked"].path, tmp_path / "run"))
    level = run._manifest.outcome.scores["levels"]["L1"]
    level["puzzles"], size = 3, f"3 of {level['available']}"
    run._manifest.write(run.path)
    made = report(run.path, loose["plain"])
    tables = {table.title: table for table in made.tables}
    for title in ("Exact match, %", "Exact match with checked restarts, %"):
        assert size in str(tables[title].rows[0].values["L1"])
    assert size in made.plots[0].note
    assert "L1" not in tables["Paired differences, points"].rows[0].values
    gw("eval", run.path)
    assert size not in str(report(run.path))


def test_a_further_metric_or_baseline_needs_no_other_code(loose, monkeypatch, tmp_path):
    run = open_run(shutil.copytree(loose["plain"].path, tmp_path / "run"))
    run._manifest.outcome.scores["levels"]["L1"]["baselines"]["new"] = 0.79
    run._manifest.write(run.path)
    monkeypatch.setattr(puzzle_tables, "FURTHER_METRICS", [measures.Metric("depth", "Thought", "")])
    made = report(run.path)
    assert figures(made, condition="new", measure="L1")["baseline"]["mean"] == "79.0"
    assert figures(made, table="Thought", measure="L1")["ours"]["mean"] == "100.0"
    assert "baseline: new" in [line.get_label() for line in made.plots[0].figure.axes[0].lines]
