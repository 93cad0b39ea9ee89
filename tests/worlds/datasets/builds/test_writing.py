import re
import stat
from itertools import count
from pathlib import Path

import pytest
from families import TINY_FAMILY, contents, small_dataset

from gw.compiler.digging import Digger
from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import build_dataset, dig_dataset, open_dataset
from gw.worlds.datasets.builds import screening, writing


def stop_after(rows, error=KeyboardInterrupt):
    def progress(done, total, note):
        if note == "digging" and done > rows:
            raise error

    return progress


@pytest.mark.parametrize("strict", [False, True])
def test_a_build_stopped_many_times_resumes_to_the_same_bytes(tmp_path, strict):
    whole, folder = small_dataset(tmp_path / "whole", strict=strict), tmp_path / "stopped"
    # An OSError stands for a kill: rows are on disk that the journal never recorded.
    for rows, error in [
        (50, KeyboardInterrupt),
        (130, OSError),
        (400, KeyboardInterrupt),
        (600, OSError),
    ]:
        with pytest.raises(error):
            small_dataset(folder, strict=strict, progress=stop_after(rows, error))
        with pytest.raises(InputError, match="not finished"):
            open_dataset(folder)
    written = []
    small_dataset(folder, strict=strict, progress=lambda done, total, note: written.append(done))
    assert written[0] > 400
    assert contents(folder) == contents(whole.path)


def test_a_build_stopped_while_choosing_worlds_keeps_its_verdicts(small, tmp_path, monkeypatch):
    def progress(done, total, note):
        if done == 15:
            raise KeyboardInterrupt

    monkeypatch.setattr(screening, "_SECONDS_BETWEEN_NOTES", 0)
    with pytest.raises(KeyboardInterrupt):
        small_dataset(tmp_path, progress=progress)
    calibrated, depths = [], Digger.depths
    monkeypatch.setattr(Digger, "depths", lambda *args: calibrated.append(args) or depths(*args))
    assert small_dataset(tmp_path).content_hash == small.content_hash
    assert len(small.worlds) - 15 <= len(calibrated) < len(small.worlds) - 10


def test_a_kill_while_files_move_into_place_resumes(small, tmp_path, monkeypatch):
    moves, replace = count(), Path.replace

    def dying(path, target):
        if path.suffix == ".npy" and next(moves) == 4:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(KeyboardInterrupt):
        small_dataset(tmp_path)
    assert small_dataset(tmp_path).content_hash == small.content_hash
    moves = count()
    with pytest.raises(KeyboardInterrupt):
        dig_dataset("sudoku4", tmp_path / "fresh seed", 20)
    assert len(dig_dataset("sudoku4", tmp_path / "fresh seed", 20)["L0"]) == 2


def test_a_stopped_replacement_needs_force_again(copied, small):
    with pytest.raises(KeyboardInterrupt):
        small_dataset(copied, seed=1, force=True, progress=stop_after(2))
    with pytest.raises(InputError, match="another dataset, which differs in seed"):
        small_dataset(copied, seed=1)
    assert small_dataset(copied).content_hash == small.content_hash
    assert small_dataset(copied, seed=1, force=True).summary()["seed"] == 1


def test_results_are_replaced_only_on_request(copied, small):
    assert small_dataset(copied).content_hash == small.content_hash
    with pytest.raises(InputError, match="another dataset, which differs in seed\n"):
        small_dataset(copied, seed=1)
    with pytest.raises(JobError):
        small_dataset(copied, worlds=5_000, force=True)
    assert open_dataset(copied).content_hash == small.content_hash
    (copied / "notes.txt").write_text("mine")
    assert dig_dataset("sudoku4", copied, 20, force=True).levels == ("L0",)
    assert (copied / "notes.txt").exists() and not (copied / "L3.puzzles.npy").exists()


def test_a_foreign_or_busy_folder_is_refused(tmp_path):
    with sole_writer(tmp_path), pytest.raises(JobError, match="another gw process"):
        small_dataset(tmp_path)
    (tmp_path / "thesis.tex").write_text("")
    (tmp_path / ".lock").unlink(missing_ok=True)
    with pytest.raises(InputError, match="is not empty"):
        small_dataset(tmp_path)
    (tmp_path / "manifest.json").write_text('{"name": "my extension"}')
    with pytest.raises(InputError, match="belongs to something else"):
        small_dataset(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"thesis.tex", "manifest.json"}


def test_a_build_resumes_by_another_path_to_its_family_but_not_with_other_rules(
    tmp_path, monkeypatch
):
    (tmp_path / "tiny.gw").write_text(TINY_FAMILY)
    monkeypatch.chdir(tmp_path)
    sizes = {"worlds": 3, "puzzles": 10}
    with pytest.raises(KeyboardInterrupt):
        build_dataset("tiny.gw", "data", progress=stop_after(2), **sizes)
    with pytest.raises(InputError, match="unfinished dataset, which differs in draw\n"):
        build_dataset("tiny.gw", "data", draw=1, **sizes)
    resumed = build_dataset(tmp_path / "tiny.gw", "data", **sizes)
    assert contents(resumed.path) == contents(build_dataset("tiny.gw", "whole", **sizes).path)
    (tmp_path / "tiny.gw").write_text(TINY_FAMILY.replace("[1, 3]", "[2, 4]"))
    with pytest.raises(InputError, match="differs in rules\n"):
        build_dataset("tiny.gw", "data", **sizes)


def test_a_stopped_dig_keeps_its_fresh_seed(tmp_path):
    def progress(done, total, note):
        if done > 5_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dig_dataset("sudoku4", tmp_path / "a", 9_000, progress=progress)
    resumed = dig_dataset("sudoku4", tmp_path / "a", 9_000, jobs=2)
    whole = dig_dataset("sudoku4", tmp_path / "b", 9_000, seed=resumed.summary()["seed"], jobs=1)
    assert contents(resumed.path) == contents(whole.path)


def zero_some(path):
    """As a disk that lost a page: the size stays."""
    content = bytearray(path.read_bytes())
    content[200:4_296] = bytes(len(content[200:4_296]))
    path.write_bytes(content)


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("name", ["train.puzzles.npy", "examples.grids.npy", "journal.json"])
def test_damage_to_a_stopped_build_is_dug_again(tmp_path, monkeypatch, name, sealed):
    def dig(folder, **more):
        return dig_dataset("sudoku4", tmp_path / folder, 1_000, seed=0, **more)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "publish", interrupt)
        dig("stopped", progress=stop_after(1_000 if sealed else 500))
    zero_some(tmp_path / "stopped" / ".building" / name)
    assert contents(dig("stopped").path) == contents(dig("whole").path)


def test_a_changed_digit_in_the_journal_is_not_believed(small, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        small_dataset(tmp_path, progress=stop_after(500))
    journal = tmp_path / ".building" / "journal.json"
    changed, changes = re.subn('"dug": ', '"dug": 1', journal.read_text())
    journal.write_text(changed)
    assert changes == 1 and small_dataset(tmp_path).content_hash == small.content_hash


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it needs a list of mapped files")
def test_no_mapped_file_is_moved_and_one_in_use_keeps_the_dataset_whole(tmp_path, monkeypatch):
    replace = Path.replace

    def as_on_windows(path, target):
        for file in (path, target):
            if f"{file}\n" in Path("/proc/self/maps").read_text():
                raise PermissionError(13, "in use", str(file))
        return replace(path, target)

    def dig(seed, **more):
        return dig_dataset("sudoku4", tmp_path, 300, seed=seed, force=True, **more)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(KeyboardInterrupt):
        dig(0, progress=stop_after(50))
    in_use = dig(0)["L0"]
    before = [path.read_bytes() for path in sorted(tmp_path.glob("[!.]*"))]
    with pytest.raises(JobError, match="L0.puzzles.npy, which a program may have open"):
        dig(1)
    assert [path.read_bytes() for path in sorted(tmp_path.glob("[!.]*"))] == before
    del in_use
    assert dig(1, progress=lambda *_: pytest.fail("dug again")).summary()["seed"] == 1


def test_a_private_dataset_stays_private(copied):
    for path in copied.iterdir():
        path.chmod(0o600)
    (copied / "L0.worlds.npy").unlink()
    dig_dataset("sudoku4", copied, 20, force=True)
    assert {stat.S_IMODE(path.stat().st_mode) for path in copied.glob("[!.]*")} == {0o600}
