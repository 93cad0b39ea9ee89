"""Building `Clauses`."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.evaluator import mask_table
from gw.compiler.implied import linked_literals
from gw.compiler.kernel.layouts import (
    CLAUSE_LIMIT,
    LANE_BITS,
    OPEN,
    Bits,
    Clauses,
    aligned,
    aligned_copy,
    padded,
)
from gw.compiler.kernel.relations import Relations

_MOST_LITERALS = 1_800  # Past this, the table no longer fits a core's cache.


def fits_clauses(relations: Relations) -> bool:
    cells, symbols = len(relations.domains), relations.symbols
    lanes = cells + symbols * len(relations.full_groups)
    small = symbols < LANE_BITS and lanes <= CLAUSE_LIMIT and cells * symbols <= _MOST_LITERALS
    return small and not relations.wider


def build_clauses(relations: Relations, merge_links: bool) -> Clauses:
    cells, symbols = len(relations.domains), relations.symbols
    count = cells * symbols
    by_cell = np.arange(count).reshape(cells, symbols)
    groups = np.array(relations.full_groups, np.intp).reshape(-1, symbols)
    literals = np.vstack([by_cell, by_cell[groups].transpose(0, 2, 1).reshape(-1, symbols)])
    lanes, width = len(literals), padded(len(literals))

    compatible, leaders = _compatible(relations), np.arange(count)
    possible = mask_table(tuple(relations.domains), symbols).ravel()
    if merge_links:
        pairs = [ir.Pair(*cells, allowed) for cells, allowed in relations.pairs.items()]
        for linked in linked_literals(pairs, symbols):
            leaders[linked] = linked[0]
        compatible, possible = _merged(compatible, possible, leaders)

    closes = np.zeros((lanes, count), np.bool_)
    closes[np.arange(lanes)[:, None], leaders[literals]] = True
    kept = _packed(compatible, literals) | ~closes * np.uint16(OPEN)
    keep = aligned((count + 1) * width).reshape(-1, width)
    keep[:count, :lanes] = kept.T[leaders]
    keep[count], keep[:, lanes:] = 0xFFFF, 0xFFFF

    root = np.ones(width, np.uint16)  # Padding is a closed lane.
    root[:lanes] = _packed(possible & compatible.diagonal(), literals) | OPEN
    meanings = np.zeros((width, LANE_BITS), np.uint16)
    meanings[:lanes, :symbols] = literals
    return Clauses(cells, symbols, width, aligned_copy(root), keep.ravel(), meanings.ravel())


def _compatible(relations: Relations) -> NDArray[np.bool_]:
    """Which two literals can hold together."""
    cells, symbols = len(relations.domains), relations.symbols
    compatible = np.ones((cells, symbols, cells, symbols), np.bool_)
    unrivalled = ~mask_table(tuple(relations.rivals), cells)
    for symbol in range(symbols):
        compatible[:, symbol, :, symbol] = unrivalled
    compatible[np.arange(cells), :, np.arange(cells), :] = np.eye(symbols, dtype=np.bool_)
    by_table = defaultdict(list)
    for pair, allowed in relations.pairs.items():
        by_table[allowed].append(pair)
    for allowed, pairs in by_table.items():
        table, (firsts, seconds) = mask_table(allowed, symbols), np.transpose(pairs)
        compatible[firsts, :, seconds, :] &= table
        compatible[seconds, :, firsts, :] &= table.T
    return compatible.reshape(cells * symbols, -1)


def _merged(
    compatible: NDArray[np.bool_], possible: NDArray[np.bool_], leaders: NDArray[np.intp]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Give each literal the conflicts of all those that share its leader."""
    followers = np.flatnonzero(leaders != np.arange(len(leaders)))
    if not followers.size:
        return compatible, possible
    for _ in ("rows", "columns"):
        for follower, leader in zip(followers.tolist(), leaders[followers].tolist(), strict=True):
            compatible[leader] &= compatible[follower]
        compatible = compatible[leaders].T.copy()
    np.logical_and.at(possible, leaders, possible.copy())
    return compatible, possible[leaders]


def _packed(truths: NDArray[np.bool_], literals: NDArray[np.intp]) -> Bits:
    """For each lane, the truths of its literals as bits."""
    packed: Bits = np.zeros((len(literals), *truths.shape[1:]), np.uint16)
    for column in literals.T[::-1]:
        packed += packed
        packed += truths[column]
    return packed
