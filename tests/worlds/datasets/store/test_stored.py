import json
import pickle
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from families import forge, grids_of

from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import dig_dataset, open_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.loading import load, loads

FIXTURES = Path(__file__).parents[3] / "fixtures"


@pytest.mark.parametrize(("version", "strict"), [(1, False), (2, True)])
def test_the_committed_datasets_open_whole(tmp_path, version, strict):
    dataset = open_dataset(shutil.copytree(FIXTURES / f"dataset-v{version}", tmp_path / "data"))
    assert [len(part) for part in dataset.parts.values()] == [24, 12, 2, 2, 2]
    assert dataset.description_ids().shape == (9, 12) and dataset.strict == strict
    assert audit(dataset, sample=None).ok


def test_plain_numpy_reads_the_arrays(small):
    assert np.array_equal(np.load(small.path / "L1.puzzles.npy"), small["L1"].puzzles)


def test_a_part_feeds_a_data_loader(small):
    from torch.utils.data import DataLoader

    batch = next(iter(DataLoader(small["train"], batch_size=8)))
    assert batch["puzzle"].tolist() == small["train"].puzzles[:8].tolist()
    assert batch["solution"].shape == (8, 16) and batch["world"].tolist() == [0] * 8
    assert pickle.loads(pickle.dumps(small)).content_hash == small.content_hash


def test_description_ids_spell_the_tokens(small):
    for index, ids in enumerate(small.description_ids()):
        tokens = [token for slot in small.world(index).tokens for token in slot]
        assert [small.vocabulary[place] for place in ids] == (tokens + ["_"] * 12)[:12]


def test_examples_are_other_grids_of_the_world(small):
    part = small["train"]
    examples = small.examples(part.worlds, part.solutions, 3, np.random.default_rng(0))
    grids = {world: set(map(bytes, grids_of(small.world(world)))) for world in set(part.worlds)}
    for shown, solution, world in zip(examples, part.solutions, part.worlds, strict=True):
        assert len(set(map(bytes, shown)) & grids[world] - {bytes(solution)}) == 3


def test_examples_in_worlds_of_two_grids_and_of_one(tmp_path):
    source, rng = "grid 2x2\nsymbols 1..2\ndistinct rows + cols\n", np.random.default_rng(0)
    two = dig_dataset(loads(source), tmp_path / "two", 10, seed=0)
    train = two["train"]
    assert (two.examples(train.worlds, train.solutions, 3, rng) != train.solutions[:, None]).all()
    one = dig_dataset(loads(source + "require r1c1 == 1"), tmp_path / "one", 1, seed=0)
    with pytest.raises(InputError, match="no grid to show"):
        one.examples(one["train"].worlds, one["train"].solutions, 2, rng)


def test_a_dataset_opens_without_its_rule_files(tmp_path):
    (tmp_path / "mine.rule").write_text("rule Corner(n) { require r1c1 == n }")
    world = load("sudoku4", use=[tmp_path / "mine.rule"], rules=["Corner(2)"])
    dig_dataset(world, tmp_path / "data", 10, seed=0)
    (tmp_path / "mine.rule").unlink()
    dataset = open_dataset(tmp_path / "data")
    assert dataset.world(0).constraints == world.constraints
    assert dataset.base.constraints == load("sudoku4").constraints


def test_a_large_alphabet_keeps_its_symbols(tmp_path):
    world = loads("grid 1x2\nsymbols 1..200\nlink r1c1 -> r1c2 by 1")
    solutions = dig_dataset(world, tmp_path, 30, seed=0)["train"].solutions
    assert solutions.max() > 127 and ((solutions[:, 0] + 1) % 200 == solutions[:, 1]).all()


@pytest.mark.parametrize("name", ["train.puzzles.npy", "examples.worlds.npy", "manifest.json"])
@pytest.mark.parametrize("harm", ["truncate", "alter", "remove", "link"])
def test_a_damaged_file_is_named(copied, small, name, harm):
    path, content = copied / name, (copied / name).read_bytes()
    path.unlink()
    if harm == "truncate":
        path.write_bytes(content[:-40])
    elif harm == "alter":
        path.write_bytes(content[:-9] + bytes([content[-9] ^ 1]) + content[-8:])
    elif harm == "link":
        path.symlink_to(small.path / name)
    with pytest.raises(InputError, match=name):
        open_dataset(copied)


def test_values_out_of_range_are_refused_whatever_the_hashes_say(copied):
    forge(copied, lambda arrays, _: arrays["L0.worlds.npy"].fill(999))
    with pytest.raises(InputError, match="L0.worlds.npy does not fit"):
        open_dataset(copied)


def test_a_newer_version_is_refused(copied):
    (copied / "manifest.json").write_text(json.dumps({"version": 3}))
    with pytest.raises(InputError, match="format version 3"):
        open_dataset(copied)


def test_a_manifest_from_before_a_field_existed_still_opens(copied):
    fields = json.loads((copied / "manifest.json").read_text())
    del fields["recipe"]["symmetry"], fields["content_hash"]
    fields["content_hash"] = sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
    (copied / "manifest.json").write_text(json.dumps(fields))
    assert open_dataset(copied).content_hash == fields["content_hash"]
