import csv
import io
import re
import shutil
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats

from gw.learn import ladder, open_run, report, sweep, train
from gw.learn.reports import formats
from gw.learn.reports.puzzles import paired_bootstrap
from gw.learn.reports.tables import Row, Table, Value
from gw.worlds.loading import load

QUICK = dict(steps=2, batch=4, eval_examples=2, validations=1)

DIAL = """
title = "<b>Mine</b>"
splits = ["l3-dial-0", "l3-dial-228"]
setups = ["none", "description"]
seeds = [0, 1]
dataset = { worlds = 8, puzzles = 4, test_worlds = 3, test_puzzles = 2 }
settings = { model = "recurrent", steps = 2, batch = 2, width = 4, depth = 1, validations = 1 }
[variants.plain]
[variants.masked]
evaluation.masked = true
only.setups = "description"
"""


@pytest.fixture(scope="module")
def rungs(tmp_path_factory):
    world, names = load("registers", let={"p": "7"}), ["factorized_cyclic_plain", "generic_mlp"]
    folder = tmp_path_factory.mktemp("ladder")
    return ladder(world, folder, seeds=range(2), initializers=names, settings=QUICK)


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


def figures(made, **wanted):
    rows = csv.DictReader(io.StringIO(made.render("csv")))
    return {row["source"]: row for row in rows if wanted.items() <= row.items()}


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


def test_levels_differences_and_published_figures(dial):
    made, place = report(dial.path), dict(split="l3-dial-228", measure="L3")
    found = figures(made, table="Exact match, %", condition="description", **place)
    assert (found["ours"]["mean"], found["ours"]["deviation"]) == ("60.0", "14.1421")
    assert found["published"]["mean"] == "79.0"
    masked = figures(made, table="Exact match, %", condition="description, masked", **place)
    assert list(masked) == ["ours"] and masked["ours"]["mean"] == "0.0"
    gain = figures(made, condition="description minus none", **place)["ours"]
    assert (gain["mean"], gain["low"], gain["high"]) == ("5.0", "0.0", "10.0")


def test_markdown_gets_the_dial_and_the_curves_beside_it(dial, tmp_path):
    made = report(dial.path)
    names = [file.name for file in made.save(tmp_path / "my r.md")]
    assert names[1:] == [f"my-r-{p}.svg" for p in ("l3-dial", "puzzles-validation", "puzzles-loss")]
    text = (tmp_path / "my r.md").read_text()
    assert text.startswith(r"# \<b\>Mine") and "(my-r-l3-dial.svg)" in text
    dashed = [line for line in made.plots[0].figure.axes[0].lines if line.get_linestyle() == "--"]
    assert [list(line.get_ydata()) for line in dashed] == [[52.1, 56.7], [34.6, 79.0]]


def test_the_bootstrap_agrees_with_scipy():
    gains = np.random.default_rng(5).normal(-9, 10, size=30)
    theirs = stats.bootstrap((gains,), np.mean, method="percentile", random_state=1)
    assert paired_bootstrap(gains) == pytest.approx(tuple(theirs.confidence_interval), abs=0.25)


def test_names_stay_text_in_every_format():
    name = r"=<i>|[a](b) \input{x}_ 5%"
    tables = [Table("T", "", [Row({"split": name}, {"L1": Value(1.0, 0.5, 2)})])]
    assert "<i>" not in formats.as_html(name, [name], tables, [])
    markdown = r"| =\<i\>\|[a]\(b) \\input{x}\_ 5% | 1.0 ± 0.5 |"
    assert markdown in formats.as_markdown("", [], tables, {})
    latex = r"\textbackslash{}input\{x\}\_ 5\% & 1.0 $\pm$ 0.5 \\"
    assert latex in formats.as_latex("", [], tables, {})
    assert next(csv.DictReader(io.StringIO(formats.as_csv(tables))))["split"] == "'" + name


def test_a_folder_that_is_no_run_is_bad_input(gw):
    assert "is not a run" in gw("report", "nowhere", status=2).stderr


def test_a_row_with_nothing_to_show_is_left_out(data, tmp_path):
    settings = {"setup": "none", "steps": 0, "depth": 1, "validations": 1}
    for restarts in (0, 1):
        train(settings, restarts=restarts, data=data, output=tmp_path / str(restarts))
    rows = {table.title: len(table.rows) for table in report(tmp_path).tables}
    assert (rows["Exact match, %"], rows["Exact match with checked restarts, %"]) == (2, 1)


def test_the_smallest_sample_is_named(data, tmp_path, monkeypatch):
    monkeypatch.setattr("gw.learn.evaluation.scoring._SMALLEST_SAMPLE", 1)
    monkeypatch.setattr("gw.learn.evaluation.scoring._LEAST_THOUGHT", 0)
    run = train(setup="none", steps=0, depth=1, eval_batch=3, data=data, output=tmp_path)
    assert "as few as 3 puzzles" in report(run).tables[0].note
