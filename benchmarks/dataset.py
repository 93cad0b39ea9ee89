"""The CPU time and memory of `gw dataset`, against python-sat digging as many puzzles.

Run it with `python benchmarks/dataset.py`. It needs 1 GB of free disk.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from peers import PythonSat

from gw.worlds import load

SAT_PUZZLES = 3_000


class Build(NamedTuple):
    puzzles: int
    seconds: float
    peak_bytes: int


def build(*flags: str) -> Build:
    """One whole command, from the start of its process to the end."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "from gw.cli.main import app; app()"]
        command += ["dataset", "--json", "--jobs", "1", "-o", folder, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            summary = json.loads(process.stdout.read())
            usage = os.wait4(process.pid, 0)[2]
    unit = 1 if sys.platform == "darwin" else 1024
    return Build(summary["puzzles"], usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit)


def sat_seconds_a_puzzle() -> float:
    world = load("paper").with_rules(["BoxesRect2x3", "RowLink(1,6,k=3)"])
    baseline, start = PythonSat(world, "minisat22"), time.process_time()
    for _ in range(SAT_PUZZLES):
        baseline.dig(range(14, 25))
    return (time.process_time() - start) / SAT_PUZZLES


def main() -> None:
    build("--worlds", "1", "--puzzles", "1", "--test-worlds", "1")  # The kernel compiles once.
    sat = sat_seconds_a_puzzle()
    paper, tenfold = build(), build("--puzzles", "20000", "--test-puzzles", "2000")
    print(f"python-sat: {sat * 1e6:.0f} µs a puzzle")
    for run in (paper, tenfold):
        print(
            f"{run.puzzles:>10,} puzzles: {run.seconds:5.1f} CPU s, {run.peak_bytes / 1e6:.0f} MB, "
            f"{sat * run.puzzles / run.seconds:.0f} times python-sat"
        )
    print(f"ten times the puzzles cost {tenfold.seconds / paper.seconds:.1f} times as much")


if __name__ == "__main__":
    main()
