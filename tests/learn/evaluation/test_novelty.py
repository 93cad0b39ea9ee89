import json
import shutil

import numpy as np
import pytest
from tiny_runs import TINY

from gw.compiler.digging import Digger
from gw.compiler.evaluator import obeyed
from gw.learn import evaluate, open_run, train
from gw.learn.evaluation.judging import Judge
from gw.learn.evaluation.novelty import exam_for
from gw.worlds import loads
from gw.worlds.datasets import build_dataset, dig_dataset, open_dataset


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


def test_levels_go_by_the_grids_of_the_worlds_that_the_run_trained_on(orphan, data, other):
    squares = np.unique(Digger(data.base).sample(0, range(10_000)), axis=0)
    assert len(squares) == 576
    obeying = {r.name: obeyed(r.constraints, squares, 4) for r in data.family.pool.instances}

    def grids(rules):
        return {at for at in range(len(squares)) if all(obeying[rule][at] for rule in rules)}

    def have_met(*rules):
        return any(world <= grids(rules) for world in trained)

    trained = [grids(data.worlds[world].rules) for world in np.unique(data["train"].worlds)]
    exam = exam_for(orphan, other)
    assert exam.novelty.moved > 0 and {"L0", "L3"} <= exam.levels.keys()
    for level, pieces in exam.levels.items():
        for world in {world for part, numbers in pieces for world in part.worlds[numbers]}:
            rules = other.worlds[world].rules
            known = list(filter(have_met, rules))
            new = {
                rule for rule in rules if not grids(known) <= grids([rule]) and rule not in known
            }
            assert set(exam.held_out[world]) == new
            old = "L0" if grids(rules) in trained else "L1" if have_met(*known) else "L2"
            assert level == ("L3" if new else old)


def dug(folder, rules, seed=1, symbols="1..4"):
    text = (
        f"grid 4x4\nsymbols {symbols}\ndistinct rows\ndistinct cols\nrule A {{ {rules} }}\napply A"
    )
    return dig_dataset(loads(text), folder, 40, seed=seed, jobs=1)


@pytest.fixture(scope="module")
def boxed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxed")
    boxes = dug(folder / "data", "distinct boxes(2, 2)", seed=0)
    return train(TINY, setup="none", steps=0, data=boxes, output=folder / "run")


@pytest.mark.parametrize(
    ("rules", "level"),
    [
        ("distinct boxes(2, 2)", "L0"),
        ("require r1c1 != r2c2", "L1"),
        ("for box in boxes(2, 2), s in 1..4 { require count(box, s) == 1 }", "L0"),
        ("require r1c1 < r1c2", "L3"),
    ],
)
def test_a_rule_is_known_by_its_grids_and_not_by_its_name_or_words(boxed, tmp_path, rules, level):
    exam = exam_for(boxed, dug(tmp_path, rules))
    assert list(exam.levels) == [level]
    assert exam.held_out == [("A",) * (level == "L3")]


def test_a_rule_that_trained_rules_imply_together_is_not_held_out():
    text = "grid 1x3\nsymbols 1..4\nrule Less(a, b) { require a < b }\n"
    family = loads(text + "pool 1..3 { Less(r1c1, r1c2), Less(r1c2, r1c3), Less(r1c1, r1c3) }")
    first, second, both = (f"Less(r1c{a},r1c{b})" for a, b in ("12", "23", "13"))
    judge = Judge(family, [(first,), (second,)], family.board)
    grids = np.array([[0, 1, 2]])
    assert judge.verdict(family.with_rules([first, second, both]), grids) == ("L2", ())
    assert judge.verdict(family.with_rules([first, both]), grids) == ("L3", (both,))


def test_other_names_for_the_symbols_make_no_puzzle_new(boxed, tmp_path):
    shifted = dig_dataset(
        loads("grid 4x4\nsymbols 0..3\nuse sudoku\napply Latin, Boxes(2, 2)"), tmp_path, 900, seed=0
    )
    met = rows(open_dataset(boxed.dataset_path)["train"].solutions)
    exam = exam_for(boxed, shifted)
    ((part, numbers),) = exam.levels["L0"]
    assert met & rows(part.solutions) and not met & rows(part.solutions[numbers])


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
