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
from types import ModuleType

from platformdirs import user_cache_path

from gw.compiler.support import draws
from gw.compiler.support.jobs import Deadline

COMPILE_SECONDS = 30.0  # Roughly. It decides whether a job is worth waiting for the kernel.

_SOURCES = Path(__file__).parent
_ROUTINES = "gw.compiler.engines.kernel.native.routines"
_CPU_INFO = Path("/proc/cpuinfo")
_loading = Lock()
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


def is_compiled() -> bool:
    """Whether the machine code is on disk, so that using it costs only Numba's import."""
    return (home := folder()) is not None and (home / "complete").exists() and _is_intact(home)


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


def is_loaded() -> bool:
    """Whether this process already runs the kernel."""
    return _ROUTINES in sys.modules


def load(deadline: Deadline) -> ModuleType:
    """The module of routines. If they have to be compiled, that obeys the deadline."""
    with _loading:
        if not is_loaded() and not is_compiled():
            if folder() is None:
                _log.warning("compiling the kernel; to keep it, set NUMBA_CACHE_DIR to a folder")
            else:
                _log.warning("compiling the kernel, once for this install")
                _compile_in_a_child(deadline)
                fill()
        return import_module(_ROUTINES) if is_loaded() else _routines()


def _routines() -> ModuleType:
    """The kernel is made of vector instructions, and so has no form for `NUMBA_DISABLE_JIT`."""
    settings = vars(import_module("numba").config)
    usual, settings["DISABLE_JIT"] = settings["DISABLE_JIT"], 0
    try:
        return import_module(_ROUTINES)
    finally:
        settings["DISABLE_JIT"] = usual


def _compile_in_a_child(deadline: Deadline) -> None:
    # LLVM cannot be interrupted, but a process can be killed. If the child fails, the caller
    # compiles here instead, which shows the cause.
    command = [sys.executable, "-P", "-c", f"import {__name__} as cache; cache.fill()"]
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


def fill() -> None:
    """Compile the kernel into its folder, unless another process gets there first."""
    from filelock import FileLock

    if (home := folder()) is None:
        return
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        _is_intact.cache_clear()
        if not is_compiled():
            for leftover in home.glob("*/"):
                shutil.rmtree(leftover)
            _routines()
            (home / "complete").write_bytes(_checksum(home))
            _is_intact.cache_clear()
