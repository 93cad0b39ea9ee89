"""The plain evaluator, which is the meaning of the IR. It uses no solver."""

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import combinations
from typing import Any, TypeAlias, assert_never

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gw.compiler import ir

# The symbols that each cell holds, as arrays that broadcast together.
Held: TypeAlias = NDArray[Any] | Mapping[ir.Cell, NDArray[Any]]
_ABSENT = -1


def obeyed(
    constraints: Iterable[ir.Constraint], grids: ArrayLike, symbols: int
) -> NDArray[np.bool_]:
    """Which of the full `grids`, shaped (grids, cells), obey every constraint."""
    held = np.ascontiguousarray(np.asarray(grids).T)
    verdict = np.ones(held.shape[1:], dtype=np.bool_)
    for constraint in constraints:
        verdict &= value(constraint, held, symbols)
    return verdict


def value(node: ir.Node, held: Held, symbols: int) -> Any:
    """The truth or the number that `node` has, for an alphabet of `symbols`."""
    return _meaning(node, held, symbols, {})


def _meaning(node: ir.Node, held: Held, symbols: int, known: dict[ir.Node, Any]) -> Any:
    def of(child: ir.Node) -> Any:
        if child not in known:
            known[child] = _meaning(child, held, symbols, known)
        return known[child]

    match node:
        case ir.Domain(cell, allowed):
            return mask_table((allowed,), symbols)[0, held[cell]]
        case ir.Pair(first, second, table):
            return mask_table(table, symbols)[held[first], held[second]]
        case ir.Distinct(cells):
            differ = (held[a] != held[b] for a, b in combinations(cells, 2))
            return np.False_ if len(cells) > symbols else reduce(np.logical_and, differ, np.True_)
        case ir.Linear(total, low, high):
            number = of(total)
            return (low <= number) & (number <= high)
        case ir.AllOf(parts):
            return reduce(np.logical_and, map(of, parts), np.True_)
        case ir.AnyOf(parts):
            return reduce(np.logical_or, map(of, parts), np.False_)
        case ir.Sum(constant, lookups, terms):
            looked_up = sum(np.array(weights)[held[cell]] for cell, weights in lookups)
            return np.int64(constant) + looked_up + sum(k * of(term) for k, term in terms)
        case ir.Product(left, right):
            return of(left) * of(right)
        case ir.Maximum(options):
            return reduce(np.maximum, map(of, options))
        case ir.Quotient(dividend, divisor):
            return of(dividend) // divisor
        case ir.Remainder(dividend, divisor):
            return of(dividend) % divisor
        case ir.Graph(_, vertices, links):
            return _groups(list(map(of, vertices)), [(a, b, of(link)) for a, b, link in links])
        case ir.Connected(graph):
            last = of(graph).max(axis=0, initial=_ABSENT)
            return ((of(graph) == last) | (of(graph) == _ABSENT)).all(axis=0)
        case ir.Joined(graph, first, second):
            return (of(graph)[first] == of(graph)[second]) & (of(graph)[first] != _ABSENT)
        case ir.Area(graph, vertex):
            return ((of(graph) == of(graph)[vertex]) & (of(graph) != _ABSENT)).sum(axis=0)
    assert_never(node)


def _groups(present: list[Any], links: list[tuple[ir.Vertex, ir.Vertex, Any]]) -> NDArray[Any]:
    """For each vertex, in each grid: a number that its group shares, or `_ABSENT`."""
    from scipy.sparse import coo_array, csgraph

    truths = np.array(np.broadcast_arrays(*present, *(link for _, _, link in links)), np.bool_)
    there, holding = truths[: len(present)], truths[len(present) :]
    # All the grids' graphs are laid side by side, as one.
    places = np.arange(there.size).reshape(there.shape)
    firsts, seconds = np.array([link[:2] for link in links], np.intp).reshape(-1, 2).T
    is_open = holding & there[firsts] & there[seconds]
    ends = places[firsts][is_open], places[seconds][is_open]
    matrix = coo_array((np.ones(len(ends[0])), ends), shape=(there.size, there.size))
    labels = csgraph.connected_components(matrix, directed=False)[1]
    return np.where(there, labels.reshape(there.shape), _ABSENT)


def mask_table(masks: tuple[ir.Mask, ...], symbols: int) -> NDArray[np.bool_]:
    """A row of `symbols` truth values for each mask."""
    width = (symbols + 7) // 8
    packed = np.frombuffer(b"".join(mask.to_bytes(width, "little") for mask in masks), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, width), axis=1, count=symbols, bitorder="little")
    return bits.astype(np.bool_)
