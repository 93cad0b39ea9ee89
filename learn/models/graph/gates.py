"""Lowering formulas to trees of two-input gates, so that no sum or pattern lists its tuples.

Each wire of a tree has one slot for each value that it can carry. A leaf sorts the symbols of one
cell into its slots, and a gate does so with the pairs of slots of its two inputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, TypeAlias, assert_never

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.evaluator import mask_table
from gw.dsl.diagnostics import bad_input
from gw.learn.models.graph.tables import Table

MAX_SLOTS = 128  # A wire with more values merges neighbours, and its messages are approximate.
MAX_EDGES = 4_000_000
_MOST_COPIES = 32  # Of the average node of a formula, when it is unfolded into a tree.

Indexes: TypeAlias = NDArray[np.int64]
Operation: TypeAlias = Callable[[Any, Any], Any]


@dataclass(frozen=True, slots=True)
class Wire:
    """Slots `first` and onwards of a level, which stand for `values`. Leaves are level 0."""

    level: int
    first: int
    values: Indexes


@dataclass(frozen=True, slots=True)
class Gate:
    """Edge i joins slots `left_slots[i]` and `right_slots[i]` to slot `slots[i]` of its level."""

    left: Wire
    right: Wire
    left_slots: Indexes
    right_slots: Indexes
    slots: Indexes
    output: Wire


@dataclass(frozen=True, slots=True, eq=False)
class _Table:
    """A value for each symbol of a cell, or for each pair of slots of two wires.

    It has no wire yet, so a function of one argument costs no gate.
    """

    inputs: ir.Cell | tuple[Wire, Wire]
    values: NDArray[Any]


_Value: TypeAlias = _Table | int


@dataclass
class Forest:
    """The trees of some formulas. Levels list their gates, and no two trees share a wire."""

    symbols: int
    leaves: list[tuple[ir.Cell, Indexes]] = field(default_factory=list)  # A slot for each symbol.
    gates: list[list[Gate]] = field(default_factory=lambda: [[]])
    slots: list[int] = field(default_factory=lambda: [0])
    roots: list[Wire] = field(default_factory=list)
    edges: int = 0
    _sharing: bool = False
    _lowered: dict[ir.Node, _Value] = field(default_factory=dict)
    _wires: dict[_Table, Wire] = field(default_factory=dict)

    def add(self, formula: ir.Formula) -> None:
        """Plant the tree of a formula. One that reads no cell has nothing to tell any.

        A part that it reads twice is copied, unless the tree would dwarf the formula.
        """
        sizes: dict[ir.Node, int] = {}
        for node in ir.walk(formula):
            sizes[node] = 1 + sum(sizes[child] for child in ir.children(node))
        self._sharing = sizes[formula] > _MOST_COPIES * len(sizes)
        self._lowered, self._wires = {}, {}
        table = self._lower(formula)
        if isinstance(table, _Table):
            self.roots.append(self._wire(table, only_true=True))

    def add_table(self, table: Table) -> None:
        """Plant a tree that halves the table's cells again and again."""
        whole = self._part(table, 0, len(table.cells))
        self.roots.append(self._wire(replace(whole, values=whole.values > 0), only_true=True))

    def _part(self, table: Table, start: int, stop: int) -> _Table:
        """Tuples of these cells that the others complete alike share a value: the place of the
        first of them, from 1. Those that nothing completes have 0.
        """
        shape = table.allowed.shape
        by_tuple = table.allowed.reshape(prod(shape[:start]), prod(shape[start:stop]), -1)
        completions = by_tuple.swapaxes(0, 1).reshape(by_tuple.shape[1], -1)
        is_whole = stop - start == len(shape)
        kinds = completions.any(1) * (1 if is_whole else 1 + _first_alike(completions))
        if stop - start == 1:
            by_symbol = np.zeros(self.symbols, dtype=np.int64)
            by_symbol[table.domains[start]] = kinds
            return _Table(table.cells[start], by_symbol)
        middle = (start + stop) // 2
        left, right = (
            self._wire(self._part(table, *span), exact=True, only_true=True)
            for span in ((start, middle), (middle, stop))
        )
        padded = np.pad(kinds.reshape(prod(shape[start:middle]), -1), (1, 0))
        return _Table((left, right), padded[np.ix_(left.values, right.values)])

    def _lower(self, node: ir.Term | ir.Sum) -> _Value:
        if not (self._sharing and node in self._lowered):
            self._lowered[node] = self._tabulate(node)
        return self._lowered[node]

    def _tabulate(self, node: ir.Term | ir.Sum) -> _Value:
        match node:
            case ir.Domain(cell, allowed):
                return _Table(cell, mask_table((allowed,), self.symbols)[0])
            case ir.Pair(first, second, allowed):
                return self._pair(first, second, mask_table(allowed, self.symbols))
            case ir.Linear(total, low, high):
                return _mapped(self._lower(total), lambda value: (low <= value) & (value <= high))
            case ir.AllOf(parts):
                return self._fold(np.minimum, [*map(self._lower, parts)] or [1])
            case ir.AnyOf(parts):
                return self._fold(np.maximum, [*map(self._lower, parts)] or [0])
            case ir.Sum(constant, lookups, terms):
                addends: list[_Value] = [_Table(cell, np.array(row)) for cell, row in lookups]
                addends += [self._join(np.multiply, k, self._lower(term)) for k, term in terms]
                return self._join(np.add, constant, self._fold(np.add, addends or [0]))
            case ir.Product(left, right):
                return self._join(np.multiply, self._lower(left), self._lower(right))
            case ir.Maximum(options):
                return self._fold(np.maximum, [*map(self._lower, options)])
            case ir.Quotient(dividend, divisor):
                return self._join(np.floor_divide, self._lower(dividend), divisor)
            case ir.Remainder(dividend, divisor):
                return self._join(np.remainder, self._lower(dividend), divisor)
            case ir.Connected() | ir.Joined() | ir.Area():
                raise bad_input(
                    "the compiled graph cannot take `connected`, `joined`, `group` or `area`",
                    hint="train this world with another --setup",
                )
        assert_never(node)

    def _pair(self, first: ir.Cell, second: ir.Cell, allowed: NDArray[np.bool_]) -> _Table:
        """Symbols that the table treats alike share a slot, which stands for the first of them."""
        rows = self._wire(_Table(first, _first_alike(allowed)), exact=True)
        columns = self._wire(_Table(second, _first_alike(allowed.T)), exact=True)
        return _Table((rows, columns), allowed[np.ix_(rows.values, columns.values)])

    def _fold(self, operation: Operation, values: Sequence[_Value]) -> _Value:
        if len(values) == 1:
            return values[0]
        half = len(values) // 2
        left, right = self._fold(operation, values[:half]), self._fold(operation, values[half:])
        return self._join(operation, left, right)

    def _join(self, operation: Operation, left: _Value, right: _Value) -> _Value:
        if isinstance(left, int):
            return _mapped(right, lambda value: operation(left, value))
        if isinstance(right, int):
            return _mapped(left, lambda value: operation(value, right))
        if isinstance(left.inputs, int) and left.inputs == right.inputs:
            return _mapped(left, lambda value: operation(value, right.values))
        for table in (left, right):
            if table not in self._wires:
                self._wires[table] = self._wire(table)
        rows, columns = self._wires[left], self._wires[right]
        return _Table((rows, columns), operation(rows.values[:, None], columns.values))

    def _wire(self, table: _Table, *, exact: bool = False, only_true: bool = False) -> Wire:
        values, slots = np.unique(table.values.astype(np.int64).ravel(), return_inverse=True)
        if len(values) > MAX_SLOTS and not exact:
            slots = slots * MAX_SLOTS // len(values)
            values = values[(2 * np.arange(MAX_SLOTS) + 1) * len(values) // (2 * MAX_SLOTS)]
        if isinstance(table.inputs, int):
            wire = self._reserve(0, values, len(slots))
            self.leaves.append((table.inputs, wire.first + slots))
            return wire
        left, right = table.inputs
        kept = np.flatnonzero(table.values) if only_true else np.arange(len(slots))
        wire = self._reserve(max(left.level, right.level) + 1, values, len(kept))
        rows, columns = np.divmod(kept, len(right.values))
        gate = Gate(
            left, right, left.first + rows, right.first + columns, wire.first + slots[kept], wire
        )
        self.gates[wire.level].append(gate)
        return wire

    def _reserve(self, level: int, values: Indexes, edges: int) -> Wire:
        self.edges += edges
        if self.edges > MAX_EDGES:
            raise bad_input(f"these rules pass the graph model's limit of {MAX_EDGES:,} edges")
        if level == len(self.slots):
            self.slots.append(0)
            self.gates.append([])
        self.slots[level] += len(values)
        return Wire(level, self.slots[level] - len(values), values)


def _mapped(value: _Value, function: Callable[[Any], Any]) -> _Value:
    if isinstance(value, int):
        return int(function(value))
    return replace(value, values=function(value.values.astype(np.int64)))


def _first_alike(rows: NDArray[np.bool_]) -> Indexes:
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(row.tobytes(), place) for place, row in enumerate(rows)])
