"""The CP-SAT engine."""

from collections.abc import Iterator, Sequence

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.engines.cpsat import binding
from gw.compiler.engines.cpsat.model import build_model
from gw.compiler.engines.interface import Engine
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import NEVER, Deadline


class CpSatEngine(Engine):
    """The model is built at the first question."""

    _model: binding.Model | None = None

    def search(
        self, domains: Sequence[ir.Mask], deadline: Deadline = NEVER
    ) -> Iterator[Cells | None]:
        if self._model is None:
            self._model = build_model(self._world, deadline)
        model = binding.Model()
        model.copy_from(self._model)
        symbols, anything = len(self._world.board.symbols), full_mask(self._world.board)
        for cell, mask in enumerate(domains):
            if excluded := ir.symbols_of(anything & ~mask):
                negations = [~(cell * symbols + symbol) for symbol in excluded]
                model.constraints.add().bool_and.literals.extend(negations)
        for true in binding.solutions(model, len(domains) * symbols, self._seed):
            yield None if true is None else tuple(variable % symbols for variable in true)
