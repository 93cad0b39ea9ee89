import json
import shutil

import pytest
from families import forge

from gw.dsl.diagnostics import InputError
from gw.learn import evaluate, train
from gw.learn.reports.reporting import report
from gw.worlds.datasets import audit, build_dataset, export_dataset
from gw.worlds.loading import loads

FAMILY = """
let n = 4
grid n by n
symbols 1..n
distinct rows + cols
rule Rise(r) {
  describe rise, row, r, _
  require row(r)[1] < row(r)[n]
}
rule Fall(c) {
  describe fall, col, c, _
  require col(c)[1] > col(c)[2]
}
pool 1..2 { for i in 1..n { Rise(i), Fall(i) } }
"""
SIZES = {"worlds": 12, "puzzles": 4, "test_worlds": 2, "test_puzzles": 3}


def build(folder, split='hold_out = "Rise(2)"\ntest_let = { n = 5 }', **settings):
    (folder / "grow.toml").write_text(split)
    return build_dataset(
        loads(FAMILY), folder / "data", split=folder / "grow.toml", **SIZES, **settings
    )


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    return build(tmp_path_factory.mktemp("grown"))


@pytest.fixture
def copy(grown, tmp_path):
    return shutil.copytree(grown.path, tmp_path / "data")


def test_the_levels_stand_again_on_the_larger_grid(grown):
    larger = grown.larger
    assert (grown.board.size, larger.board.size) == (16, 25)
    assert tuple(larger.parts) == grown.levels and "L3" in larger.parts
    report = audit(grown, sample=None)
    assert report.ok and report.larger.proved_unique["L3"] == len(larger["L3"]) == 6
    assert "The tests on the 5x5 grid" in str(report)
    assert json.loads(json.dumps(report.fields()))["larger"]["ok"]


def test_a_wrong_row_on_the_larger_grid_fails_the_audit(copy):
    forge(copy / "larger", lambda arrays, _: arrays["L3.puzzles.npy"][0].fill(-1))
    assert "on the larger grid, L3 row 0" in "\n".join(audit(copy).problems)


def test_a_trained_world_in_the_larger_l3_fails_the_audit(copy):
    def relabel(arrays, manifest):
        manifest["worlds"][-1].update(rules=manifest["worlds"][0]["rules"], held_out=[])

    forge(copy / "larger", relabel)
    assert "is not one of L3" in "\n".join(audit(copy).problems)


def test_a_build_that_stopped_before_the_larger_grid_resumes(grown, copy):
    shutil.rmtree(copy / "larger")
    assert "does not hold this dataset's tests" in audit(copy).problems[0]
    assert build(copy.parent).larger.content_hash == grown.larger.content_hash


@pytest.mark.parametrize(
    "split, message",
    [("test_let = { n = 3 }", "must make the grid larger"), ("test_let = { m = 5 }", "not suit")],
)
def test_a_test_grid_that_is_no_larger_is_refused_before_any_work(tmp_path, split, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, split)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("format", ["jsonl", "csv", "hrm"])
def test_a_folder_export_has_the_larger_grid_in_a_folder(grown, tmp_path, format):
    export_dataset(grown, format, tmp_path / "out")
    names = {path.name for path in (tmp_path / "out" / "larger").iterdir()}
    assert names & {"L3.jsonl", "test.csv", "test"} and not names & {"train.jsonl", "train.csv"}


def test_a_model_that_takes_any_grid_is_scored_on_both(grown, tmp_path):
    settings = {"setup": "compiled", "steps": 1, "depth": 2, "batch": 8}
    run = train(settings, data=grown, output=tmp_path / "run")
    assert list(run.scores.levels) == [*grown.levels, *(f"{name}-5x5" for name in grown.levels)]
    assert list(evaluate(run, parts=["L3-5x5"]).levels) == ["L3-5x5"]
    assert "L3-5x5" in str(report(run))


def test_the_command_suggests_the_setup_that_takes_both_grids(gw, tmp_path):
    (tmp_path / "rising.gw").write_text(FAMILY)
    (tmp_path / "grow.toml").write_text("test_let = { n = 5 }")
    sizes = "--worlds", 2, "--puzzles", 1, "--test-worlds", 1
    result = gw("dataset", "rising.gw", "--split", "grow.toml", *sizes)
    assert "gw train --setup compiled" in result.stderr


def test_a_model_that_is_bound_to_its_grid_is_refused(grown, tmp_path):
    with pytest.raises(InputError, match="it is 5x5 with the symbols 1 2 3 4 5, and the run"):
        train({"setup": "description", "steps": 1}, data=grown, output=tmp_path / "run")
