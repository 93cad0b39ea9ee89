import errno
import os
import stat
from pathlib import Path

import pytest

from gw.compiler import compile_world
from gw.compiler.support.files import refuse_existing, replacing, replacing_files, write_output
from gw.dsl import InputError
from gw.worlds import loads


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("gone", path)])
def test_force_replaces_only_plain_files(tmp_path, make):
    make(tmp_path / "out")
    with pytest.raises(InputError, match="a file is needed"):
        refuse_existing(tmp_path / "out", force=True)


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(OSError, match="No space.*out.csv'"), replacing(tmp_path / "out.csv") as new:
        new.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("has_links", [True, False])
def test_of_two_writers_the_first_to_finish_keeps_the_name(tmp_path, monkeypatch, has_links):
    def no_link(*paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    if not has_links:
        monkeypatch.setattr(os, "link", no_link)
    out = tmp_path / "out"
    with pytest.raises(InputError, match="already exists"), replacing(out, force=False) as slow:
        slow.write_text("slow")
        write_output(out, "quick", force=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["quick"]


def test_a_full_disk_leaves_no_mix_of_two_compiled_worlds(tmp_path, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if ".tokens." in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    compile_world(loads("grid 1x2\nsymbols 1..2"), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(OSError, match="tokens.json"):
        compile_world(loads("grid 1x3\nsymbols 1..3"), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def texts(folder):
    return {p.name: p.read_text() for p in folder.rglob("*") if p.is_file() and p.name != ".lock"}


@pytest.mark.parametrize("permissions", [0o600, 0o444, 0o664, 0o755])
def test_a_replaced_file_keeps_its_permissions(tmp_path, permissions):
    (tmp_path / "out").touch()
    (tmp_path / "out").chmod(permissions)
    with replacing(tmp_path / "out") as scratch:
        scratch.write_text("secret")
        assert mode(scratch) == 0o600
    assert mode(tmp_path / "out") == permissions


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write_output(tmp_path / "out", "", force=True)
    with replacing_files(tmp_path, ["several"], force=True) as scratch:
        (scratch / "several").touch()
    assert mode(tmp_path / "out") == mode(tmp_path / "several") == mode(tmp_path / "usual")


@pytest.mark.parametrize("failing_move", range(4))
def test_files_are_replaced_all_or_none(tmp_path, monkeypatch, failing_move):
    def replace(source, target, moves=iter(range(99)), move=Path.replace):  # noqa: B008
        if next(moves) == failing_move:
            raise OSError(errno.EIO, "Input/output error")
        move(source, target)

    for name in "ab":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OSError), replacing_files(tmp_path, "abc", force=True) as scratch:
        for name in "cb":
            (scratch / name).write_text("new")
    assert texts(tmp_path) == {"a": "old", "b": "old"}


def test_files_that_a_killed_writer_had_moved_aside_come_back(tmp_path):
    (tmp_path / ".partial" / "old").mkdir(parents=True)
    (tmp_path / ".partial" / "old" / "a").write_text("old")
    with pytest.raises(InputError, match="already exists"), replacing_files(tmp_path, "a", False):
        pass
    assert texts(tmp_path) == {"a": "old"}
