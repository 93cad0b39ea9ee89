import shutil

import numpy as np
import pytest
from families import problems_after

from gw.worlds.datasets import audit


@pytest.fixture
def forged(twins, tmp_path):
    return shutil.copytree(twins.path, tmp_path / "copy")


def test_twins_are_no_repeats(twins):
    report = audit(twins, sample=None)
    assert report.ok and not any(report.repeated_puzzles.values())
    assert "both twins" in str(report)


def test_a_row_without_its_twin_and_a_pair_with_one_solution_fail(twins, forged):
    def plant(arrays, manifest):
        arrays["L1.puzzles.npy"][0] = arrays["L1.solutions.npy"][0]
        first, second = twins.twin_rows("L0")[0]
        arrays["L0.solutions.npy"][second] = arrays["L0.solutions.npy"][first]
        for column in ("puzzles", "solutions"):
            arrays[f"train.{column}.npy"][1] = arrays[f"train.{column}.npy"][0]

    found = problems_after(forged, plant)
    assert "L1 row 0: its givens do not stand in exactly two rows" in found
    assert "L0 row 0: its twin has the same solution" in found
    assert "train: 1 puzzles are repeats" in found


def test_twins_that_can_do_without_their_new_rules_fail(twins, forged):
    def plant(arrays, manifest):
        for level in ("L2", "L3"):
            arrays[f"{level}.puzzles.npy"][0] = arrays[f"{level}.solutions.npy"][0]

    found = problems_after(forged, plant)
    for level in ("L2", "L3"):
        assert f"{level} row 0: the twin has one solution even without" in found


def test_worlds_that_claim_too_little_fail(twins, forged):
    def plant(arrays, manifest):
        one, other = twins["L3"].worlds[twins.twin_rows("L3")[0]]
        manifest["worlds"][one]["held_out"] = manifest["worlds"][other]["held_out"]
        manifest["worlds"][twins["L2"].worlds[0]]["needs"] = []
        manifest["worlds"][0]["partners"] = []

    found = problems_after(forged, plant)
    for fault in ("same held-out rule", "need no held-out rule", "no new pair", "not partners"):
        assert fault in found


def test_floors_that_are_told_nothing_solve_no_pair(twins):
    for name, floors in twins.baselines().items():
        assert floors.both_twins["guess"] == floors.both_twins["blind"] == 0
        assert floors.blind <= 0.5 and floors.puzzles == len(twins[name])
        assert (floors.trained_rules is None) == (name != "L3")
    floors = twins.baselines()["L3"]
    assert 0 < floors.trained_rules <= 0.5 and 0 < floors.both_twins["trained_rules"] <= 0.25
    assert np.isclose(floors.inferred_by_examples[8], floors.inferred_8)
