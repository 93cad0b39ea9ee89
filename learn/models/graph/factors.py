"""A world's ground constraints as a factor graph, and the messages that it carries.

Beliefs are shaped (cells or ports, symbols, lanes), with a puzzle in each lane. No message holds a
learned weight, so each means the same for a rule that training never saw.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gw.compiler import ir
from gw.compiler.evaluator import mask_table
from gw.compiler.grid import Board
from gw.learn.models.graph.gates import Forest
from gw.learn.models.graph.incidence import Incidence
from gw.learn.models.graph.tables import Table, merged

# Added to a chance before its logarithm, so that no factor has a veto.
FLOOR = 1e-3
_COUNT_FLOOR = 2e-2


class FactorGraph:
    """A *full* group is a `distinct` with a cell for each symbol, and so holds each exactly once.

    Every other constraint has a *port* at each place where it reads a cell.
    """

    def __init__(
        self,
        board: Board,
        constraints: Sequence[ir.Constraint],
        device: torch.device,
        merging: bool = False,
    ) -> None:
        symbols = len(board.symbols)
        everything = (1 << symbols) - 1
        differ = tuple(everything ^ (1 << symbol) for symbol in range(symbols))
        domains = [everything] * board.size
        groups: list[tuple[ir.Cell, ...]] = []
        forest = Forest(symbols)
        for domain in constraints:
            if isinstance(domain, ir.Domain):
                domains[domain.cell] &= domain.allowed
        for constraint in merged(constraints, domains, symbols) if merging else constraints:
            match constraint:
                case ir.Domain():
                    pass
                case Table():
                    forest.add_table(constraint)
                case ir.Distinct(cells):
                    groups.append(cells)
                case ir.Pair(first, second, table) if table == differ:
                    groups.append((first, second))
                case _:
                    forest.add(constraint)
        full = [group for group in groups if len(group) == symbols]
        partial = [group for group in groups if len(group) != symbols]
        self.allowed = torch.tensor(mask_table(tuple(domains), symbols), device=device)
        self.edges = (board.size + sum(map(len, groups))) * symbols + forest.edges
        self.full = FullGroups(full, board, device) if full else None
        in_groups = [cell for group in partial for cell in group]
        ports = in_groups + [cell for cell, _ in forest.leaves]
        self.ports = Incidence(ports, board.size, device)
        self._group_ports = len(in_groups)
        self._groups = _owners(partial, device) if partial else None
        self._trees = _Trees(forest, device) if forest.roots else None

    def strain(self, beliefs: Tensor) -> Tensor:
        """At each port: minus the log chance that its constraint holds, if it has each symbol.

        The beliefs are those at the ports, and a port's own takes no part in what it hears.
        """
        of_groups, of_trees = beliefs.tensor_split([self._group_ports])
        heard = []
        if self._groups:
            taken = _surprise(1 - of_groups)
            heard.append(self._groups.spread(self._groups.collect(taken)) - taken)
        if self._trees:
            heard.append(_surprise(self._trees.chances(of_trees)))
        return torch.cat(heard) if heard else beliefs

    def broken(self, grids: Tensor) -> Tensor:
        """Which of these grids, shaped (cells, lanes), break a constraint. Only training asks."""
        held = functional.one_hot(grids, self.allowed.shape[1]).transpose(1, 2).float()
        return (self.vetoed(held) * held).flatten(0, 1).any(0)

    def vetoed(self, beliefs: Tensor) -> Tensor:
        """At each cell: the symbols that some constraint leaves no chance at all."""
        of_groups, of_trees = self.ports.spread(beliefs).tensor_split([self._group_ports])
        heard = [(of_groups == 1).float()]
        if self._groups:
            heard[0] = self._groups.spread(self._groups.collect(heard[0])) - heard[0]
        if self._trees:
            heard.append(self._trees.chances(of_trees) == 0)
        vetoes = self.ports.collect(torch.cat(heard))
        if self.full:
            vetoes += self.full.rivalry((beliefs == 1).float()) > 1
        return vetoes > 0


class FullGroups:
    def __init__(
        self, groups: Sequence[tuple[ir.Cell, ...]], board: Board, device: torch.device
    ) -> None:
        self._cells = Incidence(np.concatenate(groups), board.size, device)
        self._groups = _owners(groups, device)
        self._degrees = self._cells.degrees[:, None, None].float()

    def excess(self, beliefs: Tensor) -> Tensor:
        """Over the groups of each cell: the log of how often the group holds each symbol."""
        counts = (self._totals(beliefs) + _COUNT_FLOOR) / (1 + _COUNT_FLOOR)
        return self._cells.collect(self._groups.spread(counts.log()))

    def rivalry(self, beliefs: Tensor) -> Tensor:
        """Over the groups of each cell: minus the log chance that no other holds each symbol."""
        taken = _surprise(1 - beliefs)
        return self._cells.collect(self._groups.spread(self._totals(taken))) - self._degrees * taken

    def _totals(self, values: Tensor) -> Tensor:
        return self._groups.collect(self._cells.spread(values))


def _owners(groups: Sequence[tuple[ir.Cell, ...]], device: torch.device) -> Incidence:
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    return Incidence(owners, len(groups), device)


def _surprise(chances: Tensor) -> Tensor:
    return math.log1p(FLOOR) - torch.log(chances + FLOOR)


class _Level(NamedTuple):
    left: Incidence  # Into the slots of all lower levels.
    right: Incidence
    output: Incidence  # Into the slots of this level.
    start: int


class _Trees:
    """Formulas. Chances flow up each tree of gates, and then back down to its ports.

    Where a formula reads each cell once, the result is its exact chance under the beliefs.
    """

    def __init__(self, forest: Forest, device: torch.device) -> None:
        starts = np.cumsum([0, *forest.slots]).tolist()
        slots = np.concatenate([slots for _, slots in forest.leaves])
        self.leaves = Incidence(slots, forest.slots[0], device)
        self.levels = []
        readers = np.zeros((starts[-1], 1), dtype=np.float32)
        for level, gates in enumerate(forest.gates[1:], 1):
            left = np.concatenate([starts[gate.left.level] + gate.left_slots for gate in gates])
            right = np.concatenate([starts[gate.right.level] + gate.right_slots for gate in gates])
            output = np.concatenate([gate.slots for gate in gates])
            for wire in (wire for gate in gates for wire in (gate.left, gate.right)):
                readers[starts[wire.level] + wire.first :][: len(wire.values)] += 1
            self.levels.append(
                _Level(
                    Incidence(left, starts[level], device),
                    Incidence(right, starts[level], device),
                    Incidence(output, forest.slots[level], device),
                    starts[level],
                )
            )
        holds = np.zeros((starts[-1], 1), dtype=np.float32)
        for root in forest.roots:
            holds[starts[root.level] + root.first + np.flatnonzero(root.values)] = 1
        self.holds = torch.tensor(holds, device=device)
        # A wire that several gates read hears the mean of what they say.
        shared = readers.max() > 1
        self.shares = torch.tensor(1 / readers.clip(min=1), device=device) if shared else None
        outputs = ([gate.output.values.tolist() for gate in gates] for gates in forest.gates[1:])
        self.wires = [_owners(wires, device) for wires in outputs] if shared else []

    def chances(self, beliefs: Tensor) -> Tensor:
        chances = self.leaves.collect(beliefs.flatten(0, 1))
        inputs = []
        for place, level in enumerate(self.levels):
            left, right = level.left.spread(chances), level.right.spread(chances)
            inputs.append((left, right))
            if level is not self.levels[-1]:
                output = level.output.collect(left * right)
                if self.wires:  # Where wires meet again, rounding errors would double each time.
                    wires = self.wires[place]
                    output = output / wires.spread(wires.collect(output)).clamp(min=FLOOR)
                chances = torch.cat([chances, output])
        # For each slot: the chance that the formula holds, if the wire carries that value.
        holds = self.holds.expand(-1, beliefs.shape[-1])
        for level, (left, right) in zip(reversed(self.levels), reversed(inputs), strict=True):
            below, here = holds.tensor_split([level.start])
            output = level.output.spread(here)
            heard = level.left.collect(output * right) + level.right.collect(output * left)
            holds = below + (heard if self.shares is None else heard * self.shares[: level.start])
        return self.leaves.spread(holds).view_as(beliefs)
