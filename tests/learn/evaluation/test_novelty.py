import json
import shutil

import numpy as np
import pytest
from tiny_runs import FAMILY, TINY

from gw.learn import evaluate, open_run, train
from gw.learn.evaluation.novelty import exam_for
from gw.worlds import loads
from gw.worlds.datasets import build_dataset, dig_dataset


@pytest.fixture(scope="module")
def other(family_file, tmp_path_factory):
    """Another draw of the same family, whose tests are free to repeat any grid."""
    sizes = {"worlds": 12, "puzzles": 2, "test_worlds": 3, "test_puzzles": 24, "min_grids": 10}
    folder = tmp_path_factory.mktemp("other") / "data"
    return build_dataset(family_file, folder, draw=1, strict=False, blanks=(6, 10), jobs=1, **sizes)


@pytest.fixture(scope="module")
def orphan(data, tmp_path_factory):
    """A run whose dataset is gone."""
    folder = tmp_path_factory.mktemp("orphan")
    run = train(TINY, data=shutil.copytree(data.path, folder / "data"), output=folder / "run")
    shutil.rmtree(folder / "data")
    return run


def rows(array):
    return set(map(tuple, array.tolist()))


def test_no_puzzle_or_grid_that_the_run_met_is_scored(orphan, data, other):
    trained = np.unique(data["train"].worlds)
    met = rows(data["train"].solutions).union(*(rows(data.stock(world)) for world in trained))
    puzzles = rows(data["train"].puzzles) | rows(data["validation"].puzzles)
    tests = [row for name in other.levels for row in other[name]]
    fresh = sum(
        tuple(row["solution"]) not in met and tuple(row["puzzle"]) not in puzzles for row in tests
    )
    scores = evaluate(orphan, other)
    assert 0 < sum(level.puzzles for level in scores.levels.values()) == fresh < len(tests)
    assert scores.novelty.seen_puzzles + scores.novelty.seen_grids == len(tests) - fresh
    assert "Left out" in str(scores)
    assert open_run(orphan.path).scores.novelty is None


def test_levels_go_by_the_worlds_that_the_run_trained_on(orphan, data, other):
    trained = [set(data.worlds[world].rules) for world in np.unique(data["train"].worlds)]
    exam = exam_for(orphan, other)
    assert exam.novelty.moved > 0 and {"L0", "L3"} <= exam.levels.keys()
    for level, pieces in exam.levels.items():
        for world in {world for part, numbers in pieces for world in part.worlds[numbers]}:
            rules = set(other.worlds[world].rules)
            new = rules - set().union(*trained)
            assert set(exam.held_out[world]) == new
            met = any(rules <= known for known in trained)
            assert level == ("L3" if new else "L0" if rules in trained else "L1" if met else "L2")


def test_a_rule_is_known_by_what_it_says_and_not_by_its_name(tmp_path):
    def dug(name, rules, seed):
        text = f"{FAMILY[: FAMILY.index('rule')]}\n{rules}"
        return dig_dataset(loads(text), tmp_path / name, 40, seed=seed, jobs=1)

    boxes = dug("a", "rule A { distinct boxes(2, 2) }\napply A", 0)
    run = train(TINY, setup="none", steps=0, data=boxes, output=tmp_path / "run")
    renamed = dug("b", "rule B { distinct boxes(2, 2) }\napply B", 1)
    changed = dug("c", "rule A { require r1c1 < r1c2 }\napply A", 1)
    assert list(evaluate(run, renamed).levels) == ["L0"]
    assert list(evaluate(run, changed).levels["L3"].novel_rule_types) == ["A"]


def test_a_run_with_no_record_asks_its_dataset_or_claims_nothing(run, other, tmp_path):
    folder = shutil.copytree(run.path, tmp_path / "old")
    fields = json.loads((folder / "run.json").read_text()) | {"version": 1}
    del fields["trained_worlds"]
    (folder / "seen.npz").unlink()
    (folder / "run.json").write_text(json.dumps(fields))
    assert evaluate(folder, other) == evaluate(run, other)
    fields["dataset"]["paths"] = []
    (folder / "run.json").write_text(json.dumps(fields))
    scores = evaluate(folder, other)
    assert list(scores.levels) == ["L0"] and "no record of its puzzles" in str(scores)
