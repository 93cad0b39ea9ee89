import csv
import io
import shutil

import pytest
from tiny_runs import TINY

from gw.learn import evaluate, report, train
from gw.worlds.datasets import audit, build_dataset


def induced_rows(run):
    rows = csv.DictReader(io.StringIO(report(run).render("csv")))
    return {row["measure"]: float(row["mean"]) for row in rows if row["condition"] == "induced"}


def test_an_audit_gives_runs_on_its_levels_the_baseline_induced(data, family_file, tmp_path):
    copy = shutil.copytree(data.path, tmp_path / "data")
    (copy / "induced.json").unlink(missing_ok=True)
    run = train(TINY, data=copy, output=tmp_path / "run")
    assert not induced_rows(run)

    found = {name: how.induced for name, how in audit(copy, sample=1, induce=1).baselines.items()}
    assert induced_rows(run) == {
        name: pytest.approx(100 * s, abs=0.01) for name, s in found.items()
    }
    assert {name: how.baselines["induced"] for name, how in evaluate(run).levels.items()} == found
    for format in ("html", "latex"):
        text = report(run).render(format)
        assert "induced from 8" in text and "`gw" not in text

    sizes = dict(worlds=12, puzzles=20, test_worlds=3, min_grids=10, blanks=(6, 10), jobs=1)
    other = build_dataset(family_file, tmp_path / "other", draw=1, **sizes)
    first = train(TINY, data=other, output=tmp_path / "first")
    further = train(warm_start=str(first.path), steps=1, data=copy, output=tmp_path / "further")
    assert further.scores.novelty.moved and not induced_rows(further)
