import json
from pathlib import Path

import pytest
from tiny_runs import flags

from gw.learn import report


def test_stored_grades_make_a_report_with_their_floors():
    made = report(Path(__file__).parents[2] / "fixtures" / "graded-v1")
    model, guess, *_ = made.tables[0].rows
    assert (model.title, model.values["L3"].mean) == ("scripted, description (prompted)", 100)
    assert guess.is_baseline and guess.values["L3"].puzzles == (2, 2)
    assert "scripted" in made.render("html") and "scripted" in made.render("csv")


def test_a_graded_model_stands_beside_the_runs_on_its_dataset(gw, data):
    gw("train", "--data", data.path, *flags(), "-o", "runs/tiny")
    prompts = gw("export", data.path, "--format", "prompts", "--part", "L1").stdout.splitlines()
    lines = [json.dumps({**p, "response": p["answer"]}) for p in map(json.loads, prompts[:3])]
    gw("grade", data.path, "-", "-o", "runs/scripted", stdin="\n".join(lines))
    _, graded, *floors = report("runs").tables[0].rows
    assert graded.values["L1"].mean == pytest.approx(100 * 3 / len(prompts))
    assert graded.values["L1"].interval[0] == 0 and graded.values["L0"] is None
    assert [row.keys["condition"] for row in floors].count("guess") == 1
    assert all(row.is_baseline for row in floors)
