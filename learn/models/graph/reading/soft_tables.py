"""Soft constraints as tables of penalties, with other scopes and tables in each lane."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from gw.learn.models.graph.factors import FLOOR
from gw.learn.models.graph.incidence import scatter_repeats
from gw.learn.models.graph.reading.scopes import Scopes

_SCOPES_A_CELL, _LARGER_TUPLES_A_CELL = 6, 1_000
_VETO = 5.0  # A strain that only a rule beyond doubt reaches.
# A penalty p strains by this times log(1 + p): a faint one is still felt, and a firm one can yield.
_STRAIN = 2.0
_FAINT = 0.02  # Of a lane's highest penalty.


class _Block(NamedTuple):
    arity: int
    weights: Tensor  # (scopes, tuples, lanes): e to the minus strain.


class _Ports(NamedTuple):
    """The cell that each port reads. Ports go by block, then by place in a scope, then by scope."""

    ends: Tensor  # (ports, 1, lanes)
    cells: int

    def spread(self, nodes: Tensor) -> Tensor:
        if scatter_repeats(nodes):  # It is the gradient of `gather`.
            return nodes.gather(0, self.ends.expand(-1, nodes.shape[1], -1))
        return nodes[self._places(nodes)]

    def collect(self, edges: Tensor) -> Tensor:
        nodes = edges.new_zeros(self.cells, *edges.shape[1:])
        if scatter_repeats(nodes):
            return nodes.scatter_add(0, self.ends.expand_as(edges), edges)
        return nodes.index_put(self._places(nodes), edges, accumulate=True)

    def _places(self, nodes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        symbols, lanes = (torch.arange(size, device=nodes.device) for size in nodes.shape[1:])
        return self.ends, symbols[:, None], lanes


@dataclass(frozen=True, slots=True)
class SoftTables:
    ports: _Ports
    blocks: Sequence[_Block]
    symbols: int
    firmest: Tensor  # Each lane's highest penalty.

    @classmethod
    def of(cls, scopes: Scopes, penalties: Tensor, chances: Tensor) -> "SoftTables":
        """Each lane keeps the scopes with its highest `penalties`, which are (lanes, tuples)."""
        lanes, cells = len(penalties), scopes.board.size
        firmest = highest(penalties)
        least = _FAINT * firmest
        ends, blocks = [penalties.new_zeros(0, lanes, dtype=torch.int64)], []
        for block in scopes.blocks:
            count, arity = block.cells.shape
            tables = penalties[:, block.tuples].view(lanes, count, -1)
            peak = tables.amax(2)
            mean = (tables * chances[block.tuples].view(count, -1)).sum(2)
            room = min(_SCOPES_A_CELL * cells, _LARGER_TUPLES_A_CELL * cells // tables.shape[2])
            matters = peak > least
            # A lane with fewer scopes than the others is filled out with tables of zeros.
            if kept := min(room, int(matters.sum(1).max())):
                chosen = ((peak + mean / 4) * matters).topk(kept).indices
                tables = (tables * matters[..., None]).take_along_dim(chosen[..., None], 1)
                weights = (1 + tables).pow(-_STRAIN)
                blocks.append(_Block(arity, weights.permute(1, 2, 0).contiguous()))
                members = torch.as_tensor(block.cells, device=chosen.device)[chosen]
                ends.append(members.permute(2, 1, 0).flatten(0, 1))
        return cls(_Ports(torch.cat(ends)[:, None], cells), blocks, scopes.symbols, firmest[:, 0])

    def in_lanes(self, lanes: Tensor) -> "SoftTables":
        blocks = [_Block(arity, weights[..., lanes]) for arity, weights in self.blocks]
        ports = self.ports._replace(ends=self.ports.ends[..., lanes])
        return SoftTables(ports, blocks, self.symbols, self.firmest[lanes])

    def focused(self, focus: Tensor) -> "SoftTables":
        blocks = []
        for arity, weights in self.blocks:
            penalties = focused(_penalties(weights).clamp(min=0), self.firmest, focus)
            blocks.append(_Block(arity, (1 + penalties).pow(-_STRAIN)))
        return replace(self, blocks=blocks)

    def strain(self, beliefs: Tensor) -> Tensor:
        """At each port: minus the log of its table's expected weight, if it has each symbol."""
        heard = []
        for block, told in zip(self.blocks, self._by_block(beliefs), strict=True):
            heard += _expectations(block.weights, list(told))
        return -torch.log(torch.cat(heard) * (1 - FLOOR) + FLOOR)

    def vetoed(self, beliefs: Tensor) -> Tensor:
        """At each cell: the symbols that some table leaves next to no chance."""
        strain = self.strain(self.ports.spread(beliefs))
        return self.ports.collect((strain > _VETO).float()) > 0

    def penalty(self, grids: Tensor) -> Tensor:
        """What each lane's grid pays. `grids` is (cells, lanes)."""
        total = torch.zeros_like(grids[0], dtype=torch.float32)
        held = self.ports.spread(grids[:, None])
        for block, symbols in zip(self.blocks, self._by_block(held), strict=True):
            numbers = symbols[0]
            for digit in symbols[1:]:
                numbers = numbers * self.symbols + digit
            total += _penalties(block.weights.gather(1, numbers)).sum((0, 1))
        return total

    def _by_block(self, at_ports: Tensor) -> list[Tensor]:
        parts = torch.split(at_ports, [arity * len(weights) for arity, weights in self.blocks])
        return [
            torch.unflatten(p, 0, (b.arity, -1)) for p, b in zip(parts, self.blocks, strict=True)
        ]


def focused(penalties: Tensor, firmest: Tensor, focus: Tensor | float) -> Tensor:
    """Each penalty times a power of its share of the firmest, so that doubtful ones fade."""
    return penalties.pow(1 + focus) / firmest.pow(focus)


def with_clashes(scopes: Scopes, penalties: Tensor, chances: Tensor) -> Tensor:
    """Where a table on three cells or more bans most usual tuples, it bans the unmet ones too.

    Else a sum's message would say little, since every tuple with a repeat would pass.
    """
    filled = penalties.clone()
    for block in (block for block in scopes.blocks if block.cells.shape[1] > 2):
        usual = chances[block.tuples].view(len(block.cells), -1)
        tables = penalties[:, block.tuples].view(len(penalties), *usual.shape)
        mean, peak = (tables * usual).sum(2, keepdim=True), tables.amax(2, keepdim=True)
        typical = focused(mean, peak.clamp(min=FLOOR), 1)
        filled[:, block.tuples] = torch.where(usual > 0, tables, typical.maximum(tables)).flatten(1)
    return filled


def highest(penalties: Tensor) -> Tensor:
    return functional.pad(penalties, (0, 1), value=FLOOR).amax(1, keepdim=True)


def _penalties(weights: Tensor) -> Tensor:
    return weights.pow(-1 / _STRAIN) - 1


def _expectations(weights: Tensor, beliefs: Sequence[Tensor]) -> list[Tensor]:
    """For each cell of a scope, the table's mean over the others. Halving keeps this linear."""
    if len(beliefs) == 1:
        return [weights]
    first, second = beliefs[: len(beliefs) // 2], beliefs[len(beliefs) // 2 :]
    rows, columns = _joint(first), _joint(second)
    table = torch.unflatten(weights, 1, (rows.shape[1], -1))
    of_first, of_second = (table * columns[:, None]).sum(2), (table * rows[:, :, None]).sum(1)
    return _expectations(of_first, first) + _expectations(of_second, second)


def _joint(beliefs: Sequence[Tensor]) -> Tensor:
    if len(beliefs) == 1:
        return beliefs[0]
    return (beliefs[0][:, :, None] * _joint(beliefs[1:])[:, None]).flatten(1, 2)
