"""Building `Clauses`."""

from itertools import chain

import numpy as np

from gw.compiler import ir
from gw.compiler.analysis.domains import transposed
from gw.compiler.analysis.implied import linked_literals
from gw.compiler.engines.kernel import cache
from gw.compiler.engines.kernel.layouts import (
    CLAUSE_LIMIT,
    LANE_BITS,
    Bits,
    Clauses,
    Numbers,
    aligned,
    padded,
)
from gw.compiler.engines.kernel.relations import Relations, both, unequal
from gw.compiler.evaluator import mask_table
from gw.compiler.support.jobs import Deadline

_MOST_LITERALS = 1_800  # Past this, the table no longer fits a core's cache.


def fits_clauses(relations: Relations) -> bool:
    cells, symbols = len(relations.domains), relations.symbols
    lanes = cells + symbols * len(relations.full_groups)
    small = symbols < LANE_BITS and lanes <= CLAUSE_LIMIT and cells * symbols <= _MOST_LITERALS
    return small and not relations.wider


def build_clauses(relations: Relations, deadline: Deadline, merge_links: bool) -> Clauses:
    cells, symbols = len(relations.domains), relations.symbols
    count = cells * symbols
    groups = np.array(relations.full_groups, np.intp).reshape(-1, symbols)
    lanes = cells + groups.size
    width = padded(lanes)
    by_cell = np.arange(count, dtype=np.uint16).reshape(cells, symbols)
    literals = np.zeros((width, LANE_BITS), np.uint16)
    literals[:cells, :symbols] = by_cell
    literals[cells:lanes, :symbols] = by_cell[groups].transpose(0, 2, 1).reshape(-1, symbols)

    leaders = np.arange(count, dtype=np.int32)
    if merge_links:
        pairs = ((*pair, allowed) for pair, allowed in relations.pairs.items())
        for linked in linked_literals(pairs, symbols):
            leaders[linked] = linked[0]

    root, keep = aligned(width), aligned((count + 1) * width)
    tables = Clauses(cells, symbols, width, root, keep, literals.ravel())
    domains = np.array(relations.domains, np.uint16)
    spare = np.empty(count + literals.size, np.int32)
    cache.load(deadline, Clauses).fill(tables, lanes, domains, *_kinds(relations), leaders, spare)
    return tables


def _kinds(relations: Relations) -> tuple[Numbers, Bits]:
    """For each two cells, the number of the table that relates them; and those tables, flat."""
    cells, symbols = len(relations.domains), relations.symbols
    anything, same = ((1 << symbols) - 1,) * symbols, tuple(1 << s for s in range(symbols))
    kinds = mask_table(tuple(relations.rivals), cells).astype(np.int32)
    tables = [anything, unequal(symbols), same]
    np.fill_diagonal(kinds, 2)
    numbers: dict[tuple[ir.Mask, ...], int] = {}
    for (first, second), allowed in relations.pairs.items():
        if relations.rivals[first] >> second & 1:
            allowed = both(allowed, unequal(symbols))
        if (number := numbers.setdefault(allowed, len(tables))) == len(tables):
            tables += allowed, transposed(allowed)
        kinds[first, second], kinds[second, first] = number, number + 1
    return kinds, np.fromiter(chain(*tables), np.uint16)
