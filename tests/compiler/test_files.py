import errno
import os
from pathlib import Path

import pytest

from gw.compiler import compile_world
from gw.compiler.support.files import refuse_existing, replacing, write_output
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
