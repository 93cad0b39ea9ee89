import os
import subprocess
import sys

import pytest

from gw.compiler.engines.kernel import cache
from gw.compiler.engines.kernel.layouts import Clauses, Network
from gw.compiler.support.jobs import NEVER


def test_the_cache_follows_every_source_file(tmp_path, monkeypatch):
    (tmp_path / "native").mkdir()
    for name in ("native/callee.py", "draws.py", "layouts.py"):
        (tmp_path / name).write_text("")
    monkeypatch.setattr(cache, "_SOURCES", tmp_path)
    before = cache.folder.__wrapped__()
    (tmp_path / "native/callee.py").write_text("changed = True")
    assert cache.folder.__wrapped__() != before


def test_each_kind_of_processor_has_its_own_cache(tmp_path, monkeypatch):
    def folder(flags, megahertz):
        (tmp_path / "cpuinfo").write_text(f"cpu MHz\t\t: {megahertz}\nflags\t\t: {flags}\n\n")
        return cache.folder.__wrapped__()

    monkeypatch.setattr(cache, "_CPU_INFO", tmp_path / "cpuinfo")
    assert cache.folder.__wrapped__() is not None  # Not every system has the file.
    assert folder("avx2", 2000) == folder("avx2", 3000) != folder("avx2 avx512f", 2000)


def test_a_read_only_install_caches_in_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(os, "access", lambda path, mode: path == tmp_path)
    assert cache.folder.__wrapped__().parent == tmp_path / "gw"
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert cache.folder.__wrapped__() is None


def test_one_puzzle_needs_no_compile_and_a_compile_obeys_the_timeout(tmp_path):
    script = """
import sys
from gw.compiler.digging import dig
from gw.compiler.engines.kernel.layouts import Clauses, Network
from gw.compiler.support.jobs import OutOfTime
from gw.worlds.loading import load
next(dig(load("windoku"), seed=0))
try:
    next(dig(load("windoku"), engine="kernel", timeout=0.2))
except OutOfTime:
    print("numba" in sys.modules)
"""
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", script], env=cold, capture_output=True)
    assert result.stdout.strip() == b"False", result.stderr
    assert not list(tmp_path.glob("*/*/complete"))


@pytest.mark.parametrize("name", ["native/solve.1.nbc", "native/solve.nbi", "complete"])
@pytest.mark.parametrize("damage", ["cut", "emptied", "zeros", "gone"])
def test_a_damaged_file_is_compiled_again(name, damage, tmp_path, monkeypatch):
    compiled, home = [], tmp_path / "Clauses"

    def numba(layout):
        """Like Numba, it trusts whatever files it finds."""
        for file in (home / "native/solve.1.nbc", home / "native/solve.nbi"):
            if not file.exists():
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(b"machine code")
                compiled.append(file)
            assert file.read_bytes() == b"machine code"
        return {}

    def in_a_new_process():
        cache._is_intact.cache_clear()
        monkeypatch.setattr(cache, "_loaded", {})
        cache.load(NEVER, Clauses)
        return len(compiled)

    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "_routines", numba)
    monkeypatch.setattr(cache, "_compile_in_a_child", lambda layout, _: cache.fill(layout))
    assert in_a_new_process() == in_a_new_process() == 2
    victim, content = home / name, (home / name).read_bytes()
    victim.unlink()
    if damage != "gone":
        victim.write_bytes({"cut": content[:5], "emptied": b""}.get(damage, bytes(len(content))))
    assert in_a_new_process() == in_a_new_process() == 4


def test_a_layout_is_compiled_only_when_it_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "_loaded", {})
    monkeypatch.setattr(cache, "_routines", lambda layout: {})
    monkeypatch.setattr(cache, "_compile_in_a_child", lambda layout, _: cache.fill(layout))
    assert cache.seconds_to_start(Network) > cache.seconds_to_start(Clauses) > 1
    cache.load(NEVER, Clauses)
    assert [path.name for path in tmp_path.iterdir()] == ["Clauses"]
    assert cache.seconds_to_start(Clauses) == 0 and cache.seconds_to_start(Network) > 1
    cache.load(NEVER, Network)
    monkeypatch.setattr(cache, "_loaded", {})
    assert cache.seconds_to_start(Network) == cache.LOADING_SECONDS


def test_the_kernel_runs_where_the_user_has_turned_numba_off():
    cache.load(NEVER)
    script = """
from gw.compiler import count
from gw.worlds.loading import load
print(count(load("sudoku4"), engine="kernel").count)
import numba
print(numba.config.DISABLE_JIT)
"""
    off = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run([sys.executable, "-c", script], env=off, capture_output=True)
    assert (result.stdout.split(), result.stderr) == ([b"288", b"1"], b"")
