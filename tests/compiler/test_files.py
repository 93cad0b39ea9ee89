import errno
import os

import pytest

from gw.compiler.files import refuse_existing, replacing
from gw.dsl import InputError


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
