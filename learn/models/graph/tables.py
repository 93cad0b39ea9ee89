"""Merging the constraints on the same few cells, so that their message is exact for all at once.

A cage's sum lets two cells make 4 with 2 and 2, and its `distinct` lets them hold 1 and 9. Their
table has only 1 and 3. No puzzle's givens take part, so a world is merged once.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.implied import hidden_groups, only_differ
from gw.compiler.evaluator import value

_MOST_TUPLES, _MOST_TUPLES_IN_ALL = 70_000, 20_000_000


class Table(NamedTuple):
    """`allowed` has an axis for each cell, with a place for each symbol of its domain."""

    cells: tuple[ir.Cell, ...]
    domains: list[list[int]]
    allowed: NDArray[np.bool_]


def merged(
    constraints: Sequence[ir.Constraint], domains: Sequence[ir.Mask], symbols: int
) -> list[ir.Constraint | Table]:
    """The same rules, where a constraint on few cells has taken in all those on some of them.

    A table also knows which of its cells differ by a wider `distinct`, such as a row. The full
    groups that follow from others, as five do in Windoku, are added.
    """
    constraints = [*constraints, *hidden_groups(constraints, symbols)]
    constraints = sorted(constraints, key=lambda constraint: -len(ir.cells_of(constraint)))
    choices = [ir.symbols_of(mask) for mask in domains]
    groups: defaultdict[ir.Cell, set[int]] = defaultdict(set)
    for place, constraint in enumerate(constraints):
        for cell in ir.cells_of(constraint) if only_differ(constraint) else ():
            groups[cell].add(place)
    found: list[ir.Constraint | Table] = []
    tables_at: defaultdict[ir.Cell, list[Table]] = defaultdict(list)
    room = _MOST_TUPLES_IN_ALL
    for constraint in constraints:
        cells = ir.cells_of(constraint)
        if len(cells) < 2 or ir.reads_a_graph(constraint):
            found.append(constraint)
            continue
        is_group = only_differ(constraint) and len(cells) == symbols
        table = next((t for t in tables_at[cells[0]] if set(cells) <= set(t.cells)), None)
        if table is None and not is_group and not (only_differ(constraint) and len(cells) == 2):
            shape = [len(choices[cell]) for cell in cells]
            if len(cells) <= 16 and 0 < prod(shape) <= min(_MOST_TUPLES, room):
                room -= prod(shape)
                table = Table(cells, [choices[cell] for cell in cells], np.ones(shape, np.bool_))
                for pair in combinations(cells, 2):
                    if groups[pair[0]] & groups[pair[1]]:
                        _narrow(table, ir.Distinct(pair), symbols)
                for cell in cells:
                    tables_at[cell].append(table)
                found.append(table)
        if table is None or is_group:
            found.append(constraint)
        else:
            _narrow(table, constraint, symbols)
    return found


def _narrow(table: Table, constraint: ir.Constraint, symbols: int) -> None:
    held = dict(zip(table.cells, np.ix_(*table.domains), strict=True))
    table.allowed[...] &= value(constraint, held, symbols)
