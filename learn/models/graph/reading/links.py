"""Soft constraints, which stand for a world's own rules where the compiler's are not given.

A *link* is two cells and a cyclic offset between their symbols, or one cell and its symbol. A soft
graph gives each link a penalty: minus the log chance that the world has a grid with that link.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from gw.compiler import ir
from gw.compiler.grid import BLANK
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input

MAX_LINKS = 600_000
_MAX_PENALTY = 7.0  # As much as one broken rule of the compiled graph.


@dataclass(frozen=True, slots=True)
class SoftLinks:
    between: Tensor  # (lanes, cells, cells x offsets)
    alone: Tensor  # (cells, symbols, lanes)

    def strain(self, beliefs: Tensor) -> Tensor:
        """The penalty that each cell expects for each of its symbols."""
        by_lane = beliefs.permute(2, 0, 1)
        symbols = by_lane.shape[-1]
        turned = torch.cat([by_lane, by_lane[..., :-1]], -1).unfold(-1, symbols, 1)
        return self.alone + (self.between @ turned.flatten(1, 2)).permute(1, 2, 0)

    def in_lanes(self, lanes: Tensor) -> "SoftLinks":
        return SoftLinks(self.between[lanes], self.alone[..., lanes])


class Links(nn.Module):
    """The links of a board. Their tables are (pairs, offsets, lanes). A cell pairs with itself."""

    first: Tensor
    second: Tensor
    open: Tensor  # The links that no `distinct` of the base already forbids.
    _square: Tensor

    def __init__(self, base: World) -> None:
        super().__init__()
        self.board = board = base.board
        cells, symbols = board.size, len(board.symbols)
        self.shape = (cells * (cells + 1) // 2, symbols)
        if (count := self.shape[0] * symbols) > MAX_LINKS:
            raise bad_input(
                f"{base.name} is too large for a learned graph: it has {count:,} pairs of cells "
                f"and offsets, and the limit is {MAX_LINKS:,}",
                hint="--setup compiled takes any grid",
            )
        first, second = np.triu_indices(cells)
        apart = np.zeros((cells, cells), dtype=np.bool_)
        for constraint in base.constraints:
            if isinstance(constraint, ir.Distinct):
                apart[np.ix_(constraint.cells, constraint.cells)] = True
        is_open = np.ones((*self.shape, 1), dtype=np.float32)
        is_open[apart[first, second] & (first != second), 0] = 0
        square = np.empty((cells, cells, symbols), dtype=np.int64)
        places = np.arange(count).reshape(self.shape)
        square[second, first] = places[:, -np.arange(symbols)]
        square[first, second] = places
        for name, table in dict(first=first, second=second, open=is_open, _square=square).items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def counts(self, grids: Tensor) -> Tensor:
        """How many of each lane's grids have each link. `grids` is (lanes, grids, cells)."""
        held = grids.permute(2, 1, 0).contiguous().short()
        first, second, symbols = held[self.first], held[self.second], self.shape[1]
        offsets = second - first * (self.first != self.second)[:, None, None]
        offsets += (offsets < 0) * symbols
        known = (first != BLANK) & (second != BLANK)
        counts = torch.zeros(*self.shape, len(grids), device=grids.device)
        return counts.scatter_add_(1, offsets.clamp(0, symbols - 1).long(), known.float())

    def graph(self, penalties: Tensor) -> SoftLinks:
        bounded = (penalties.clamp(max=_MAX_PENALTY) * self.open).flatten(0, 1)
        square = bounded.T.contiguous().index_select(1, self._square.ravel())
        square = square.view(-1, *self._square.shape)
        diagonal = square.diagonal(dim1=1, dim2=2)
        alone = diagonal.permute(2, 1, 0).clone(memory_format=torch.contiguous_format)
        diagonal.zero_()
        return SoftLinks(square.flatten(2), alone)
