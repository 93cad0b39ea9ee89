"""The CP-SAT engine. The solver runs in a thread, so that this one can stop it at any time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue
from threading import Semaphore

from ortools.sat.python import cp_model_helper as helper

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.engines.cpsat.model import build_model
from gw.compiler.engines.sliced import SlicedEngine
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import NEVER, Deadline, JobError
from gw.compiler.world import World

_PAUSE_SECONDS = 0.02
_SOLUTIONS_AHEAD = 64


class CpSatEngine(SlicedEngine):
    """The model is built at the first question. A `seed` varies which solutions come first."""

    def __init__(self, world: World, seed: int | None = None) -> None:
        self._world, self._seed = world, seed
        self._model: helper.CpModelProto | None = None

    def search(
        self, domains: Sequence[ir.Mask], deadline: Deadline = NEVER
    ) -> Iterator[Cells | None]:
        model = self._narrowed_model(domains, deadline)
        collector = _Collector(len(domains), len(self._world.board.symbols))
        solver = helper.SolveWrapper()
        solver.set_parameters(self._parameters())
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

    def _narrowed_model(
        self, domains: Sequence[ir.Mask], deadline: Deadline
    ) -> helper.CpModelProto:
        if self._model is None:
            self._model = build_model(self._world, deadline)
        model = helper.CpModelProto()
        model.copy_from(self._model)
        symbols, anything = len(self._world.board.symbols), full_mask(self._world.board)
        for cell, mask in enumerate(domains):
            if excluded := ir.symbols_of(anything & ~mask):
                negations = [~(cell * symbols + symbol) for symbol in excluded]
                model.constraints.add().bool_and.literals.extend(negations)
        return model

    def _parameters(self) -> helper.SatParameters:
        parameters = helper.SatParameters()
        parameters.num_workers = 1  # With more, enumeration loses and repeats solutions.
        parameters.enumerate_all_solutions = True
        parameters.catch_sigint_signal = False
        parameters.linearization_level = 0
        if self._seed is not None:
            parameters.random_seed = self._seed % 2**31
            parameters.permute_variable_randomly = True
        return parameters


class _Collector(helper.SolutionCallback):
    """Passes solutions between threads, and holds the solver back while nobody reads them."""

    def __init__(self, cells: int, symbols: int) -> None:
        super().__init__()
        self._cells, self._symbols = cells, symbols
        self.found: SimpleQueue[Cells | None] = SimpleQueue()
        self.room = Semaphore(_SOLUTIONS_AHEAD)

    def OnSolutionCallback(self) -> None:
        self.room.acquire()
        chosen = map(self.SolutionBooleanValue, range(self._cells * self._symbols))
        self.found.put(tuple(place % self._symbols for place, true in enumerate(chosen) if true))

    def take(self) -> Cells | None:
        try:
            cells = self.found.get(timeout=_PAUSE_SECONDS)
        except Empty:
            return None
        self.room.release()
        return cells
