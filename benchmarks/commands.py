"""The parts of speed.py that time whole commands, each in a process of its own."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory


def run(*arguments: str | Path, **environment: str) -> tuple[float, float]:
    """The CPU seconds of a gw command and its children, and the most megabytes that one held."""
    command = [Path(sys.executable).with_name("gw"), *arguments]
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def memory(options: argparse.Namespace) -> Iterator[str]:
    world = ["paper", "--rule", "BoxesRect2x3", "--rule", "RowLink(1,6,k=3)"]
    with TemporaryDirectory() as folder:
        request = ["-n", "1000000", "--blanks", "14..24", "--jobs", "1"]
        seconds, megabytes = run("dig", *world, *request, "-o", Path(folder, "dug"))
    yield f"`gw dig` writes a million 6x6 puzzles in {seconds:.1f} s and {megabytes:.0f} MB"


def compiling(options: argparse.Namespace) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        first, second, warm = (
            run("dig", world, "--engine", "kernel", NUMBA_CACHE_DIR=folder)[0]
            for world in ("sudoku6", "killer", "sudoku6")
        )
    yield (
        f"Compiling the kernel takes {first - warm:.0f} s for clauses,"
        f" and {second - warm:.0f} s more for a network"
    )


def evaluating(options: argparse.Namespace) -> Iterator[str]:
    with TemporaryDirectory() as folder:
        data = Path(folder, "paper")
        run("dataset", "paper", "-o", data)
        seconds, _ = run("eval", "pretrained", "--data", data)
    yield f"`gw eval pretrained` scores the paper's dataset in {seconds:.0f} s"
