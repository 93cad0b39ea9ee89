"""Where the kernel's machine code is kept, and compiling it once. Numba is not imported here."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib import import_module
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from threading import Lock
from types import SimpleNamespace
from typing import Any

from platformdirs import user_cache_path

from gw.compiler.engines.kernel.layouts import Clauses, Layout, Network
from gw.compiler.support import draws
from gw.compiler.support.jobs import Deadline

# Rough times, which decide whether a job is worth waiting for the kernel.
_COMPILE_SECONDS: dict[Layout, float] = {Clauses: 10.0, Network: 25.0}
LOADING_SECONDS = 0.4

_SOURCES = Path(__file__).parent
_ROUTINES = "gw.compiler.engines.kernel.native.routines"
_CPU_INFO = Path("/proc/cpuinfo")
_loading = Lock()
_loaded: dict[Layout, SimpleNamespace] = {}
_log = logging.getLogger(__name__)


@cache
def folder() -> Path | None:
    """A folder for this very version of the kernel, or None if there is nowhere to write.

    Numba notices a change only in the file of an entry point, so the name covers all the others.
    It covers the processor too, since machines that share a disk each need their own compile.
    """
    numba = find_spec("numba")
    files = [*sorted(_SOURCES.glob("native/*.py")), Path(draws.__file__), _SOURCES / "layouts.py"]
    files += [Path(numba.origin)] if numba and numba.origin else []
    stamps = [(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    version = repr([sys.version, _processor(), stamps])
    name = f"kernel-{blake2b(version.encode(), digest_size=8).hexdigest()}"
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    homes = [Path(chosen)] if chosen else [_SOURCES / "__pycache__", user_cache_path("gw")]
    return next((home / name for home in homes if _is_writable(home / name)), None)


def _processor() -> list[str]:
    """The first core's kind and instruction sets, where the system tells."""
    kinds = ("vendor_id", "cpu family", "model\t", "flags", "CPU part", "Features")
    with suppress(OSError), _CPU_INFO.open(errors="replace") as lines:
        return [line for line in takewhile(str.strip, lines) if line.startswith(kinds)]
    return []


def _is_writable(path: Path) -> bool:
    existing = next(place for place in (path, *path.parents) if os.path.exists(place))
    return existing.is_dir() and os.access(existing, os.W_OK)


def _needed_for(layout: Layout) -> list[Layout]:
    """Each layout is compiled when it is first wanted. What both use comes with clauses."""
    return [Clauses] if layout is Clauses else [Clauses, Network]


def _home(layout: Layout) -> Path | None:
    return (home := folder()) and home / layout.__name__


def _is_on_disk(layout: Layout) -> bool:
    return (home := _home(layout)) is not None and (home / "complete").exists() and _is_intact(home)


def seconds_to_start(layout: Layout = Clauses) -> float:
    """About how long this process must wait before it can search in the layout."""
    missing = [own for own in _needed_for(layout) if own not in _loaded and not _is_on_disk(own)]
    return sum(map(_COMPILE_SECONDS.__getitem__, missing)) + (0 if _loaded else LOADING_SECONDS)


@cache
def _is_intact(home: Path) -> bool:
    """Numba checks nothing that it loads, and damaged machine code can crash or give any answer."""
    try:
        return (home / "complete").read_bytes() == _checksum(home)
    except OSError:
        return False


def _checksum(home: Path) -> bytes:
    digest = blake2b()
    for file in sorted(home.glob("*/*.nb[ci]")):
        digest.update(file.read_bytes())
    return digest.hexdigest().encode()


def load(deadline: Deadline, layout: Layout = Network) -> SimpleNamespace:
    """The routines for a layout. If they have to be compiled, that obeys the deadline."""
    if layout not in _loaded:
        with _loading:
            for own in _needed_for(layout):
                if own not in _loaded:
                    _make_ready(own, deadline)
                    _loaded[own] = SimpleNamespace(**_routines(own))
    return _loaded[layout]


def _make_ready(layout: Layout, deadline: Deadline) -> None:
    if folder() is None:
        _log.warning("compiling the kernel; to keep it, set NUMBA_CACHE_DIR to a folder")
    elif not _is_on_disk(layout):
        part = "the kernel" if layout is Clauses else "the rest of the kernel"
        _log.warning("compiling %s, once for this install", part)
        _compile_in_a_child(layout, deadline)
        fill(layout)


def _routines(layout: Layout) -> dict[str, Any]:
    """The kernel is made of vector instructions, and so has no form for `NUMBA_DISABLE_JIT`."""
    settings = vars(import_module("numba").config)
    usual, settings["DISABLE_JIT"] = settings["DISABLE_JIT"], 0
    try:
        routines: dict[str, Any] = import_module(_ROUTINES).compiled_for(layout, _home(layout))
        return routines
    finally:
        settings["DISABLE_JIT"] = usual


def _compile_in_a_child(layout: Layout, deadline: Deadline) -> None:
    # LLVM cannot be interrupted, but a process can be killed. If the child fails, the caller
    # compiles here instead, which shows the cause.
    script = f"import {__name__} as cache; cache.fill(cache.{layout.__name__})"
    command = [sys.executable, "-P", "-c", script]
    quiet = subprocess.DEVNULL
    env = os.environ | {"NUMBA_DISABLE_JIT": "0"}
    with subprocess.Popen(command, env=env, stdin=quiet, stdout=quiet, stderr=quiet) as child:
        try:
            while child.poll() is None:
                deadline.check()
                time.sleep(0.02)
        finally:
            child.kill()
    if child.returncode == -signal.SIGINT:
        raise KeyboardInterrupt


def fill(layout: Layout) -> None:
    """Compile a layout's routines into its folder, unless another process gets there first."""
    from filelock import FileLock

    if (home := _home(layout)) is None:
        return
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        _is_intact.cache_clear()
        if not _is_on_disk(layout):
            for leftover in home.glob("*/"):
                shutil.rmtree(leftover)
            _routines(layout)
            (home / "complete").write_bytes(_checksum(home))
            _is_intact.cache_clear()
