import json

import pytest
from families import problems_after

from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import dig_dataset
from gw.worlds.datasets.audits.auditing import audit


def test_a_sound_dataset_passes(small, gw):
    report = json.loads(gw("audit", small.path, "--sample", 20, "--json").stdout)
    assert report["ok"] and report["engines"] == ["sat"]
    assert report["proved_unique"] == dict.fromkeys(small.parts, 20)
    assert len(report["identification"]["examples"]) == len(small.worlds)


def test_the_engine_that_dug_does_not_audit(tmp_path):
    dataset = dig_dataset("sudoku4", tmp_path, 3, engine="sat", seed=0)
    assert audit(dataset).engines == ["cpsat"]
    with pytest.raises(InputError, match="sat engine dug"):
        audit(dataset, engine="sat")


def test_a_planted_ambiguous_puzzle_fails(copied):
    def plant(arrays, manifest):
        manifest["worlds"][0]["blanks"] = [0, 16]
        arrays["train.puzzles.npy"][7, 1:] = -1

    assert problems_after(copied, plant) == "train row 7: the puzzle has several solutions"


def test_a_planted_held_out_puzzle_fails(copied):
    def plant(arrays, manifest):
        for kind in ("puzzles", "solutions"):
            arrays[f"train.{kind}.npy"][0] = arrays[f"L0.{kind}.npy"][0]

    assert problems_after(copied, plant).startswith("L0: 1 puzzles are also in training\n")


@pytest.mark.parametrize("level", ["L1", "L2", "L3"])
def test_a_planted_test_world_in_training_fails(copied, small, level):
    def plant(arrays, manifest):
        leaked = small.worlds[small[level].worlds[0]]
        manifest["worlds"][0]["rules"] = leaked.rules

    assert f"the {level} world" in problems_after(copied, plant)


def test_a_planted_wrong_solution_or_example_fails(copied):
    def plant(arrays, manifest):
        arrays["L1.solutions.npy"][3] = 0
        arrays["examples.grids.npy"][0] = 0

    found = problems_after(copied, plant)
    assert "L1 row 3: the solution breaks a rule" in found and "an example grid" in found


def test_a_false_claim_of_minimal_puzzles_fails(copied):
    assert "is not minimal" in problems_after(copied, lambda _, m: m["recipe"].update(minimal=True))


@pytest.mark.parametrize("name", ["L2.solutions.npy", "manifest.json"])
def test_a_flipped_byte_fails(copied, gw, name):
    content = bytearray((copied / name).read_bytes())
    content[200] ^= 1
    (copied / name).write_bytes(content)
    report = json.loads(gw("audit", copied, "--json", status=1).stdout)
    assert not report["ok"] and name in report["problems"][0]
