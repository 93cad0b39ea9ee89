"""What speed.py measures gw against: python-sat by hand, tdoku and Interactive-Sudoku-Solver."""

import ctypes
import json
import os
import resource
import signal
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, inf
from pathlib import Path
from random import Random
from typing import Any

from pysat.solvers import Solver

from gw.compiler.engines.sat.encoder import encode
from gw.compiler.world import World


class PythonSat:
    """One incremental solver, with the givens as assumptions and one call for each removal."""

    def __init__(self, world: World, solver: str, seed: int = 0) -> None:
        self.symbols = len(world.board.symbols)
        self.variables = range(1, world.board.size * self.symbols + 1)
        self.solver = Solver(solver, bootstrap_with=list(encode(world).clauses()))
        self.random = Random(seed)
        self.switches = iter(range(self.solver.nof_vars() + 1, 2**30))

    def dig(self, blanks: range | None) -> list[int]:
        target = self.random.choice(blanks) if blanks else len(self.variables)
        while True:
            starts = self.variables[:: self.symbols]
            self.solver.set_phases([at + self.random.randrange(self.symbols) for at in starts])
            self.solver.solve()
            givens = self._solution()
            removed = 0
            for given in self.random.sample(givens, len(givens)):
                others = [other for other in givens if other != given]
                if not self.solver.solve([*others, -given]):
                    givens, removed = others, removed + 1
                if removed == target:
                    return givens
            if not blanks:
                return givens

    def is_unique(self, puzzle: Sequence[int]) -> bool:
        givens = [cell * self.symbols + s + 1 for cell, s in enumerate(puzzle) if s >= 0]
        if not self.solver.solve(givens):
            return False
        switch = next(self.switches)
        self.solver.add_clause([-switch, *(-literal for literal in self._solution())])
        another = self.solver.solve([switch, *givens])
        self.solver.add_clause([-switch])
        return not another

    def _solution(self) -> list[int]:
        return [
            literal for literal in self.solver.get_model()[: len(self.variables)] if literal > 0
        ]


class Tdoku:
    """The shared library that tdoku's own build makes, `libtdoku_shared`."""

    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.TdokuConstrain.restype = ctypes.c_bool

    def dig(self) -> bytes:
        while True:
            puzzle = ctypes.create_string_buffer(b"." * 81)
            if self.library.TdokuConstrain(False, puzzle):
                self.library.TdokuMinimize(False, False, puzzle)
                return puzzle.value

    def are_unique(self, puzzles: Sequence[bytes]) -> bool:
        solve = self.library.TdokuSolverDpllTriadSimd
        solution, guesses = ctypes.create_string_buffer(82), ctypes.byref(ctypes.c_size_t())
        return all([solve(puzzle, 2, 0, solution, guesses) == 1 for puzzle in puzzles])


def seconds_within(work: Callable[[], object], limit: int) -> float:
    """The CPU time of work that cannot be interrupted, or infinity if it passes the limit."""
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    _, status, usage = os.wait4(child, 0)
    if os.WIFSIGNALED(status):
        return inf
    assert status == 0
    return usage.ru_utime + usage.ru_stime


def iss_seconds(
    checkout: Path, records: Sequence[dict[str, Any]], repeats: int, timeout: float | None = None
) -> list[list[float]]:
    """Interactive-Sudoku-Solver's times for each record, once its verdicts are seen to be right.

    They are all infinite if its one process takes more CPU time than the timeout.
    """
    command = ["node", str(Path(__file__).with_name("iss.mjs")), str(checkout), str(repeats)]
    lines = "\n".join(map(json.dumps, records))
    limit = timeout and partial(resource.setrlimit, resource.RLIMIT_CPU, (ceil(timeout),) * 2)
    run = subprocess.run(
        command, input=lines, stdout=subprocess.PIPE, text=True, preexec_fn=limit or None
    )
    if timeout and -run.returncode in (signal.SIGXCPU, signal.SIGKILL):
        return [[inf] for _ in records]
    run.check_returncode()
    results = [json.loads(line) for line in run.stdout.splitlines()]
    for record, result in zip(records, results, strict=True):
        assert min(result["solutions"], 2) == min(record["solution_count"], 2), record["id"]
    return [result["seconds"] for result in results]
