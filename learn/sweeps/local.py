"""Running a sweep on this machine."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from gw.compiler.support.jobs import Progress
from gw.learn.sweeps import one_trial
from gw.learn.sweeps.folder import inside

_POLL_SECONDS = 0.1


def run_in_turn(
    folder: Path, sizes: Mapping[str, float], device: str, progress: Progress
) -> Iterator[str]:
    """Yield each run's name as it ends. Their `sizes` share out the progress."""
    behind, reached, whole = 0.0, 0.0, sum(sizes.values())

    def within(name: str, done: float, total: float, note: str) -> None:
        nonlocal reached
        # A run's scoring counts from zero again.
        reached = max(reached, done / (total or 1))
        progress(behind + reached * sizes[name], whole, f"{name}: {note}")

    for name, size in sizes.items():
        reached = 0.0
        one_trial.work(folder, name, device, partial(within, name))
        behind += size
        yield name


def run_at_once(
    folder: Path, sizes: Mapping[str, float], device: str, jobs: int, progress: Progress
) -> Iterator[str]:
    """Likewise, `jobs` at a time, each in a process of one thread."""
    waiting, whole = list(sizes)[::-1], sum(sizes.values())
    running: dict[str, subprocess.Popen[bytes]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                name = waiting.pop()
                running[name] = _start(folder, name, device)
            ahead = sum(sizes[name] for name in (*waiting, *running))
            progress(whole - ahead, whole, ", ".join(running))
            time.sleep(_POLL_SECONDS)
            for name in [name for name, process in running.items() if process.poll() is not None]:
                running.pop(name).communicate()
                yield name
    finally:
        for process in running.values():
            process.kill()
            process.communicate()


def _start(folder: Path, name: str, device: str) -> subprocess.Popen[bytes]:
    """Not in a pool, where one run that is killed for its memory would end all the others."""
    # -P keeps the current folder's files from being imported.
    command = [sys.executable, "-P", "-m", one_trial.__name__, str(folder), name, device]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with inside(folder, "logs", f"{name}.log").open("ab") as log:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment
        )
