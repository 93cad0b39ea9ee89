import numpy as np
import pytest

from gw.compiler.evaluator import obeyed
from gw.dsl import InputError
from gw.worlds import load, loads
from gw.worlds.datasets import audit, open_dataset
from gw.worlds.datasets.builds import single_world
from gw.worlds.datasets.builds.single_world import build_single_world

LATIN = "grid 4x4\nsymbols 1..4\nuse sudoku\napply Latin\n"


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(single_world, "_QUICK", (8, 120, 12))
    monkeypatch.setattr(single_world, "_SLOW", (3, 30, 6))


def test_training_never_has_the_whole_world_or_a_test_grid(tmp_path):
    world = loads(LATIN + "apply Boxes(2, 2)\nrequire r1c1 < r4c4\nrequire r2c1 > r3c3")
    dataset = open_dataset(build_single_world(world, tmp_path).path)
    assert [rule.name for rule in dataset.base.rules] == ["Latin"]
    test, train = dataset[dataset.levels[-1]], dataset["train"]
    [whole] = np.unique(test.worlds)
    assert set(dataset.world(whole).constraints) == set(world.constraints)
    for index in np.unique(train.worlds):
        assert not obeyed(world.constraints, dataset.stock(index), 4).all()
    shown = np.concatenate([train.solutions, *map(dataset.stock, np.unique(train.worlds))])
    assert not (test.solutions[:, None] == shown).all(2).any()
    assert audit(dataset).ok


def test_a_combination_that_is_the_whole_under_other_names_is_not_trained_on(tmp_path):
    world = loads(LATIN + "apply Boxes(2, 2)\ndistinct rect(1, 1, 2, 2)")
    dataset = build_single_world(world, tmp_path)
    assert not any("Boxes(2,2)" in record.rules for record in dataset.worlds[:-1])
    assert dataset.levels[-1] == "L3"


def test_the_instances_of_a_rule_come_and_go_together(tmp_path):
    dataset = build_single_world(load("windoku"), tmp_path)
    assert sorted(len(record.rules) for record in dataset.worlds) == [0, 1, 4, 5]
    assert dataset.levels == ("L0", "L2") and dataset.worlds[-1].blanks == (32, 54)


def test_of_two_rules_neither_is_handed_over(tmp_path):
    dataset = build_single_world(load("sudoku4"), tmp_path)
    assert not dataset.base.rules and dataset.levels == ("L0", "L2")


def test_a_world_of_one_rule_is_its_own_training_world(tmp_path):
    dataset = build_single_world(loads(LATIN), tmp_path)
    assert not dataset.base.rules and len(dataset.worlds) == 1 and dataset.levels == ("L0",)


def test_a_whole_of_few_grids_does_not_shrink_the_training_of_its_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(single_world, "_QUICK", (8, 600, 12))
    row = "rule Row { for c in 1..3 { require cell(1, c) == c } }\n"
    dataset = build_single_world(loads(f"{LATIN}{row}apply Boxes(2, 2), Row"), tmp_path)
    assert len(dataset["train"]) == 600 and len(dataset["L2"]) == 6


def test_a_whole_of_one_grid_is_left_out_and_its_parts_are_trained(tmp_path):
    rows = ("1234", "3412", "2143", "4321")
    pins = (
        f"require r{r}c{c} == {s}" for r, row in enumerate(rows, 1) for c, s in enumerate(row, 1)
    )
    world = loads(LATIN + "rule Pins {\n" + "\n".join(pins) + "\n}\napply Boxes(2, 2), Pins")
    dataset = build_single_world(world, tmp_path)
    assert [record.rules for record in dataset.worlds] == [(), ("Boxes(2,2)",)]
    assert dataset.levels == ("L0",) and "too few solved grids" in str(dataset)
    assert audit(dataset).ok


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid 1x2\nsymbols 1..2\nrequire r1c1 < r1c2", "too few solved grids"),
        (LATIN + "apply Boxes(2, 2)\nrequire r1c1 == r2c2", "too few solved grids"),
        ("grid 2x2\nsymbols 1..2", "no rule"),
    ],
)
def test_a_world_that_cannot_be_tested_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        build_single_world(loads(text), tmp_path)
