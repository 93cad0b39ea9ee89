"""A world's ground constraints as a factor graph, and the messages that it carries.

Beliefs are shaped (cells, symbols, lanes), with a puzzle in each lane. No message holds a learned
weight, so each means the same for a rule that training never saw.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gw.compiler import ir
from gw.compiler.evaluator import mask_table
from gw.compiler.grid import Board
from gw.learn.graph.gates import Forest
from gw.learn.graph.incidence import Incidence

# Added to a chance before its logarithm, so that no factor has a veto.
FLOOR = 1e-3
_COUNT_FLOOR = 2e-2


class Messages(NamedTuple):
    """What the factors of a cell say of each of its symbols, summed over those factors.

    A full group is a `distinct` with a cell for each symbol, and so holds each exactly once.
    """

    excess: Tensor  # Full groups: the log of how often the group holds the symbol.
    rivalry: Tensor  # Full groups: minus the log chance that no other cell holds it.
    strain: Tensor  # The rest: minus the log chance that it holds, if the cell takes the symbol.


class FactorGraph:
    def __init__(
        self, board: Board, constraints: Iterable[ir.Constraint], device: torch.device
    ) -> None:
        symbols = len(board.symbols)
        everything = (1 << symbols) - 1
        differ = tuple(everything ^ (1 << symbol) for symbol in range(symbols))
        domains = [everything] * board.size
        groups: list[tuple[ir.Cell, ...]] = []
        forest = Forest(symbols)
        for constraint in constraints:
            match constraint:
                case ir.Domain(cell, allowed):
                    domains[cell] &= allowed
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
        self._full = _Groups(full, board, device) if full else None
        self._partial = _Groups(partial, board, device) if partial else None
        self._trees = _Trees(forest, board, device) if forest.roots else None

    def messages(self, beliefs: Tensor) -> Messages:
        excess = rivalry = strain = torch.zeros_like(beliefs)
        taken = math.log1p(FLOOR) - torch.log(1 + FLOOR - beliefs)
        if self._full:
            excess, rivalry = self._full.excess(beliefs), self._full.of_others(taken)
        if self._partial:
            strain = self._partial.of_others(taken)
        if self._trees:
            strain = strain + self._trees.strain(beliefs)
        return Messages(excess, rivalry, strain)


class _Groups:
    """Sets of cells that differ."""

    def __init__(
        self, groups: Sequence[tuple[ir.Cell, ...]], board: Board, device: torch.device
    ) -> None:
        owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self._cells = Incidence(np.concatenate(groups), board.size, device)
        self._groups = Incidence(owners, len(groups), device)
        self._degrees = self._cells.degrees[:, None, None].float()

    def excess(self, beliefs: Tensor) -> Tensor:
        counts = (self._totals(beliefs) + _COUNT_FLOOR) / (1 + _COUNT_FLOOR)
        return self._cells.collect(self._groups.spread(counts.log())).view_as(beliefs)

    def of_others(self, values: Tensor) -> Tensor:
        """For each cell, the sum over the other cells of each of its groups."""
        with_own = self._cells.collect(self._groups.spread(self._totals(values)))
        return with_own.view_as(values) - self._degrees * values

    def _totals(self, values: Tensor) -> Tensor:
        return self._groups.collect(self._cells.spread(values.flatten(1)))


class _Level(NamedTuple):
    left: Incidence  # Into the slots of all lower levels.
    right: Incidence
    output: Incidence  # Into the slots of this level.
    start: int


class _Trees:
    """Every other constraint. Chances flow up each tree of gates, and then back down to its cells.

    Where a formula reads each cell once, the message is its exact chance under the beliefs.
    """

    def __init__(self, forest: Forest, board: Board, device: torch.device) -> None:
        starts = np.cumsum([0, *forest.slots]).tolist()
        cells, slots = zip(*forest.leaves, strict=True)
        nodes = np.array(cells)[:, None] * forest.symbols + np.arange(forest.symbols)
        self.nodes = Incidence(nodes.ravel(), board.size * forest.symbols, device)
        self.leaves = Incidence(np.concatenate(slots), forest.slots[0], device)
        self.levels = []
        for level, gates in enumerate(forest.gates[1:], 1):
            left = np.concatenate([starts[gate.left.level] + gate.left_slots for gate in gates])
            right = np.concatenate([starts[gate.right.level] + gate.right_slots for gate in gates])
            output = np.concatenate([gate.slots for gate in gates])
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

    def strain(self, beliefs: Tensor) -> Tensor:
        chances = self.leaves.collect(self.nodes.spread(beliefs.flatten(0, 1)))
        inputs = []
        for level in self.levels:
            left, right = level.left.spread(chances), level.right.spread(chances)
            inputs.append((left, right))
            if level is not self.levels[-1]:
                chances = torch.cat([chances, level.output.collect(left * right)])
        # For each slot: the chance that the formula holds, if the wire carries that value.
        holds = self.holds.expand(-1, beliefs.shape[-1])
        for level, (left, right) in zip(reversed(self.levels), reversed(inputs), strict=True):
            below, here = holds.tensor_split([level.start])
            output = level.output.spread(here)
            holds = below + level.left.collect(output * right) + level.right.collect(output * left)
        surprise = math.log1p(FLOOR) - torch.log(holds + FLOOR)
        return self.nodes.collect(self.leaves.spread(surprise)).view_as(beliefs)
