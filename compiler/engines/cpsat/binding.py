"""The one place that uses the layer below OR-Tools' `cp_model`, which would import pandas.

That layer is not a public interface, so `pyproject.toml` bounds the version.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue
from threading import Semaphore
from typing import TypeAlias

from ortools.sat.python import cp_model_helper as helper

from gw.compiler.support.jobs import JobError

Model: TypeAlias = helper.CpModelProto

_PAUSE_SECONDS = 0.02
_SOLUTIONS_AHEAD = 64


def solutions(model: Model, variables: int, seed: int | None) -> Iterator[list[int] | None]:
    """For each solution, which of the first so many variables are true; and None at each pause.

    The solver runs in a thread, so that this one can stop it at any time.
    """
    collector, solver = _Collector(variables), helper.SolveWrapper()
    solver.set_parameters(_parameters(seed))
    solver.add_solution_callback(collector)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(solver.solve, model)
        running.add_done_callback(lambda _: collector.found.put(None))
        try:
            while not (running.done() and collector.found.empty()):
                yield collector.take()
        finally:
            while not running.done():
                solver.stop_search()
                collector.room.release(_SOLUTIONS_AHEAD)
                wait([running], _PAUSE_SECONDS)
    response = running.result()
    if response.status not in (helper.CpSolverStatus.OPTIMAL, helper.CpSolverStatus.INFEASIBLE):
        reason = response.solution_info.partition("\n")[0] or response.status.name
        raise JobError(f"CP-SAT could not solve this world ({reason}); try --engine sat")


def _parameters(seed: int | None) -> helper.SatParameters:
    parameters = helper.SatParameters()
    parameters.num_workers = 1  # With more, enumeration loses and repeats solutions.
    parameters.enumerate_all_solutions = True
    parameters.catch_sigint_signal = False
    parameters.linearization_level = 0
    if seed is not None:
        parameters.random_seed = seed % 2**31
        parameters.permute_variable_randomly = True
    return parameters


class _Collector(helper.SolutionCallback):
    """Passes solutions between threads, and holds the solver back while nobody reads them."""

    def __init__(self, variables: int) -> None:
        super().__init__()
        self._variables = range(variables)
        self.found: SimpleQueue[list[int] | None] = SimpleQueue()
        self.room = Semaphore(_SOLUTIONS_AHEAD)

    def OnSolutionCallback(self) -> None:
        self.room.acquire()
        self.found.put(list(filter(self.SolutionBooleanValue, self._variables)))

    def take(self) -> list[int] | None:
        try:
            true = self.found.get(timeout=_PAUSE_SECONDS)
        except Empty:
            return None
        self.room.release()
        return true
