import re
import shutil
from statistics import fmean, stdev

import pytest
from tiny_experiments import figures

from gw.learn import ladder, open_run, report, train
from gw.worlds.loading import load

QUICK = dict(steps=2, batch=4, eval_examples=2, validations=1)


@pytest.fixture(scope="module")
def rungs(tmp_path_factory):
    world, names = load("registers", let={"p": "7"}), ["factorized_cyclic_plain", "generic_mlp"]
    folder = tmp_path_factory.mktemp("ladder")
    return ladder(world, folder, seeds=range(2), initializers=names, settings=QUICK)


def test_seeds_are_averaged_beside_the_published_row(rungs):
    masses = [100 * open_run(run.path).scores.belief_mass for run in rungs.runs[:2]]
    found = figures(report(rungs.path), condition="factorized_cyclic_plain", measure="belief")
    assert float(found["ours"]["mean"]) == pytest.approx(fmean(masses), abs=1e-4)
    assert float(found["ours"]["deviation"]) == pytest.approx(stdev(masses), abs=1e-4)
    assert (found["ours"]["seeds"], found["published"]["mean"]) == ("2", "64.4")


def test_loose_runs_are_grouped_by_their_settings(tmp_path):
    world = load("registers", let={"p": "7"})
    for name, more in dict(a={}, b={"seed": 1}, c={"entropy": 0.5}).items():
        train(QUICK, initializer="sinkhorn_cyclic", world=world, output=tmp_path / name, **more)
    rows = report(tmp_path, tmp_path / "a").tables[0].rows
    assert [(row.keys["condition"], row.keys["seeds"]) for row in rows] == [
        ("sinkhorn_cyclic", "2"),
        ("sinkhorn_cyclic, entropy=0.5", "1"),
    ]
    assert [len(row.values["belief"].published) for row in rows] == [1, 0]


def test_a_repeated_seed_is_remarked_on(rungs, tmp_path):
    twin = shutil.copytree(rungs.runs[0].path, tmp_path / "twin")
    assert not report(rungs.runs[1].path, twin).remarks
    assert "share a seed" in report(rungs.runs[0].path, twin).remarks[0]


def test_an_unknown_ending_needs_a_format(gw, rungs, tmp_path):
    assert "cannot be a .pdf" in gw("report", rungs.path, "-o", "r.pdf", status=2).stderr
    gw("report", rungs.path, "-o", "r.txt", "--format", "csv")
    assert [file.read_text()[:6] for file in tmp_path.iterdir()] == ["table,"]


def test_the_page_holds_the_studys_figures_and_needs_no_other_file(gw, rungs, tmp_path):
    gw("report", rungs.path, "-o", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert re.findall('<img alt="(.*?)"', page)[:5] == [
        "Belief mass by initializer",
        "Belief mass by program length",
        "Relation against coverage",
        "Belief mass by modulus",
        "What each slot holds",
    ]
    assert set(re.findall(r'(?:src|href)="(\w+:)', page)) == {"data:"}
    assert "already exists" in gw("report", rungs.path, "-o", "page.html", status=2).stderr


def test_an_initializer_scored_on_fewer_programs_says_how_many(rungs, tmp_path):
    run = open_run(shutil.copytree(rungs.runs[0].path, tmp_path / "cut"))
    run._manifest.outcome.scores["lengths"]["3"]["examples"] = 4
    run._manifest.write(run.path)
    assert "(4 of 8)" in str(report(run.path)) and "of 8" not in str(report(rungs.path))
