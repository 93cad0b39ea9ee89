import errno
import json
import stat

import numpy as np
import pytest

from gw.compiler.grid import Grid
from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import dig_dataset, export_dataset
from gw.worlds.loading import load

FOLDERS = ["csv", "hrm", "jsonl"]


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_jsonl_holds_every_row(small, tmp_path):
    export_dataset(small, "jsonl", tmp_path / "all.jsonl")
    found, level = records(tmp_path / "all.jsonl"), small["L3"]
    assert len(found) == sum(len(small[name]) for name in ("train", *small.levels))
    assert found[-1] == {
        "part": "L3",
        "rules": list(small.worlds[level.worlds[-1]].rules),
        "puzzle": Grid(small.board, tuple(level.puzzles[-1])).rows(),
        "solution": Grid(small.board, tuple(level.solutions[-1])).rows(),
    }
    with pytest.raises(InputError, match="already exists"):
        export_dataset(small, "jsonl", tmp_path / "all.jsonl")


def test_jsonl_names_pool_instances_only(tmp_path):
    world = load("paper", rules=["RowLink(1,6,3)", "Boxes(2, 3)"])
    export_dataset(dig_dataset(world, tmp_path / "dug", 1), "jsonl", tmp_path / "out.jsonl")
    assert records(tmp_path / "out.jsonl")[0]["rules"] == ["RowLink(1,6,k=3)"]


@pytest.mark.parametrize("format", FOLDERS)
def test_a_folder_holds_one_export_and_the_users_own_files(small, tmp_path, format):
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    for folder in (used, fresh):
        (folder / "test").mkdir(parents=True)
        (folder / "test" / "notes.txt").write_text("mine")
    export_dataset(small, format, used)
    before = files(used)
    with pytest.raises(InputError, match="already exists"):
        export_dataset(small, format, used, parts=["train"])
    with sole_writer(used), pytest.raises(JobError, match="another gw process"):
        export_dataset(small, format, used, force=True)
    assert files(used) == before
    for folder in (used, fresh):
        export_dataset(small, format, folder, parts=["train"], force=True)
    assert files(used) == files(fresh)
    assert (used / "test" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("format", "name"), [("hrm", "file"), ("prompts", "")])
def test_an_output_of_the_wrong_kind_is_refused(small, tmp_path, format, name):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="is needed"):
        export_dataset(small, format, tmp_path / name, force=True)


def test_an_export_spares_a_file_that_appears_meanwhile(small, tmp_path):
    path = tmp_path / "all.jsonl"
    with pytest.raises(InputError, match="already exists"):
        export_dataset(small, "jsonl", path, progress=lambda *_: path.write_text("theirs"))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("setup", ["none", "description", "examples"])
def test_a_prompt_tells_what_its_setup_allows(small, tmp_path, setup):
    export_dataset(small, "prompts", tmp_path / "p.jsonl", parts=["L1"], setup=setup)
    for record, solution in zip(records(tmp_path / "p.jsonl"), small["L1"].solutions, strict=True):
        assert ("not stated" in record["prompt"]) == (setup != "description")
        assert ("r1c2 is" in record["prompt"]) == (setup == "description")
        assert record["prompt"].count("A grid that obeys") == (2 if setup == "examples" else 0)
        assert str(Grid(small.board, tuple(solution))) not in record["prompt"]


def test_a_jsonl_folder_has_a_file_and_a_split_for_each_part(small, tmp_path):
    export_dataset(small, "jsonl", tmp_path / "out")
    [config] = json.loads((tmp_path / "out" / ".huggingface.yaml").read_text())["configs"]
    assert [entry["split"] for entry in config["data_files"]] == list(small.parts)
    for entry in config["data_files"]:
        found = [record["part"] for record in records(tmp_path / "out" / entry["path"])]
        assert found == [entry["split"]] * len(small[entry["split"]])


@pytest.mark.parametrize(("setup", "prefix"), [("none", 0), ("description", 12), ("examples", 32)])
def test_hrm_has_a_set_for_each_part(small, tmp_path, setup, prefix):
    export_dataset(small, "hrm", tmp_path, setup=setup)
    held_out = {name: part for name, part in small.parts.items() if name != "train"}
    for side, sets in (("train", {"all": small["train"]}), ("test", held_out)):
        metadata = json.loads((tmp_path / side / "dataset.json").read_text())
        assert metadata["sets"] == list(sets)
        assert metadata["total_groups"] == sum(map(len, sets.values()))
        for name, part in sets.items():
            inputs, labels, identifiers, *offsets = (
                np.load(tmp_path / side / f"{name}__{field}.npy")
                for field in (
                    "inputs",
                    "labels",
                    "puzzle_identifiers",
                    "puzzle_indices",
                    "group_indices",
                )
            )
            assert inputs.dtype == np.uint8 and inputs.shape == (len(part), metadata["seq_len"])
            assert np.array_equal(inputs[:, prefix:], part.puzzles + 2)
            assert np.array_equal(labels[:, prefix:], part.solutions + 2)
            assert not labels[:, :prefix].any()
            assert inputs.min() > 0 and inputs.max() < metadata["vocab_size"]
            assert identifiers.tolist() == [0] * len(part)
            assert [each.tolist() for each in offsets] == [list(range(len(part) + 1))] * 2


@pytest.mark.parametrize("format", FOLDERS)
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_export_leaves_the_earlier_one(small, tmp_path, format, failure):
    def fail_at_the_end(done, total, note):
        if done == total:
            raise failure

    export_dataset(small, format, tmp_path, parts=["train", "L1"])
    before = files(tmp_path)
    with pytest.raises(type(failure)):
        export_dataset(small, format, tmp_path, force=True, progress=fail_at_the_end)
    assert files(tmp_path) == before


@pytest.mark.parametrize("format", FOLDERS)
def test_a_private_export_stays_private(small, tmp_path, format):
    def modes():
        written = (p for p in (out, *out.rglob("*")) if p.name != ".lock")
        return {(p.is_dir(), stat.S_IMODE(p.stat().st_mode)) for p in written}

    out = tmp_path / "out"
    export_dataset(small, format, out, parts=["train", "L1"])
    for path in (out, *out.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    export_dataset(small, format, out, force=True)
    assert modes() == {(True, 0o700), (False, 0o600)}
