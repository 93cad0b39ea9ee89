"""Gaps in the training worlds' solutions: tuples that a world lacks, and not by chance."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gw.compiler.grid import Board
from gw.learn.models.graph.reading.scopes import Array, Scope, Scopes, Shape, places

SIGNIFICANT = 10.0  # In nats.
_MOST_WORLDS = 64
_TUPLES_KEPT, _SCOPES_KEPT = 80_000, 160  # For each size of scope.
_SLACK = 2.5  # Times the share of a world's grids that its sample is expected to miss.
_MOST_GAPS = 8_000


class Part(NamedTuple):
    """The tuples that are banned on each of some scopes of one size."""

    scopes: tuple[Scope, ...]
    banned: Array


class Gap(NamedTuple):
    part: Part
    worlds: Array  # Which of the training worlds have it.


def telling_scopes(
    board: Board, shapes: Sequence[Shape], worlds: Sequence[Array], usual: Array
) -> list[Scope]:
    """Places of these shapes that lack tuples which neither the base nor fewer cells rule out.

    A gap counts at one place, or over all places of a shape. `usual` holds grids of the base.
    """
    worlds = worlds[:: -(-len(worlds) // _MOST_WORLDS)]
    runs = [places(board, shape) for shape in shapes]
    cells = np.array([scope for run in runs for scope in run])
    starts = np.cumsum([0, *map(len, runs[:-1])])
    possible = _counts(board, cells, np.concatenate([usual, *(w[:16] for w in worlds)])) > 0
    alone, pooled = np.zeros(len(cells)), np.zeros(len(runs))
    for grids in worlds:
        counts = _counts(board, cells, grids)
        # The product of the marginals that each leave one cell out, with each cell counted once.
        expected = possible.astype(np.float32)
        for axis in range(cells.shape[1]):
            expected *= counts.sum(axis, keepdims=True) ** np.float32(1 / (cells.shape[1] - 1))
        counts, expected = counts.reshape(-1, len(cells)), expected.reshape(-1, len(cells))
        expected /= expected.sum(0)
        alone += _votes(counts, expected)
        pooled += _votes(*(np.add.reduceat(table, starts, 1) for table in (counts, expected)))
    ranked = [(alone[at], [tuple(cells[at].tolist())]) for at in np.flatnonzero(alone)]
    ranked += [(pooled[at] / len(runs[at]) ** 0.5, runs[at]) for at in np.flatnonzero(pooled)]
    room, kept = min(_SCOPES_KEPT, _TUPLES_KEPT // len(counts)), dict[Scope, None]()
    for _, scopes in sorted(ranked, key=lambda entry: -entry[0]):
        if len(more := kept | dict.fromkeys(scopes)) <= room:
            kept = more
    return list(kept)


def _counts(board: Board, cells: Array, grids: Array) -> Array:
    """Shaped (symbols, ..., symbols, scopes). With the scopes last, sums are quick."""
    (scopes, arity), symbols = cells.shape, len(board.symbols)
    strides = np.zeros((scopes, board.size), np.float32)
    strides[np.arange(scopes)[:, None], cells] = symbols ** np.arange(arity) * scopes
    numbers = (strides @ grids.T.astype(np.float32)).astype(np.int64) + np.arange(scopes)[:, None]
    counts = np.bincount(numbers.ravel(), minlength=symbols**arity * scopes)
    return counts.astype(np.float32).reshape((symbols,) * arity + (scopes,))


def _votes(counts: Array, expected: Array) -> Array:
    """A world's vote is shared among its gaps, so that one with many does not drown the others."""
    lacking = (expected * (counts == 0)).sum(0) / expected.sum(0)
    nats = _surprise(lacking, (counts == 1).sum(0), counts.sum(0))
    weights = np.where(nats > SIGNIFICANT, nats, 0)
    shares: Array = weights / (weights.sum() + 10 * SIGNIFICANT)
    return shares


def _surprise(expected: Array, seen_once: Array, grids: Array) -> Array:
    """At so many grids missing a share `expected`. Good and Turing estimate what chance misses."""
    missing = (seen_once + 1) / grids
    expected = np.maximum(expected, missing)
    nats: Array = grids * (expected - missing - missing * np.log(expected / missing))
    return nats


def shared_gaps(
    scopes: Scopes, shapes: Sequence[Shape], counts: Array, chances: Array
) -> list[Gap]:
    """The gaps, at one place or at all places of a shape, that most worlds have in just that form.

    `counts` is (worlds, tuples), and `chances` has each tuple's chance under the base.
    """
    runs = (places(scopes.board, shape) for shape in shapes)
    whole = [tuple(run) for run in runs if len(run) > 1 and all(scope in scopes for scope in run)]
    found = []
    for run in [*((scope,) for scope in scopes.scopes), *whole]:
        numbers = np.stack([scopes.numbers(scope) for scope in run])
        pooled, usual = counts[:, numbers].sum(1), chances[numbers].mean(0)
        lacking = (pooled == 0) & (usual > 0)
        for key, votes in Counter(map(bytes, _alike(pooled, lacking, usual))).items():
            worlds = np.frombuffer(key, np.bool_)
            if (banned := lacking[worlds].all(0)).any():
                found.append((votes, Gap(Part(run, banned), worlds)))
        missed = lacking & (pooled.sum(1, keepdims=True) * usual > 2 * SIGNIFICANT)
        for number in np.flatnonzero(missed.any(0)) if len(run) > 1 else ():
            gap = Gap(Part(run, np.arange(len(usual)) == number), lacking[:, number])
            found.append((missed[:, number].sum(), gap))
    found.sort(key=lambda entry: -entry[0])
    return [gap for _, gap in found[:_MOST_GAPS]]


def _alike(counts: Array, lacking: Array, chances: Array) -> Array:
    """For each world with a gap in this table, the worlds that keep to what it shows."""
    grids, seen_once = counts.sum(1), (counts == 1).sum(1)
    telling = np.flatnonzero(_surprise(lacking @ chances, seen_once, grids) > SIGNIFICANT)
    strays = lacking[telling].astype(np.float32) @ counts.T / grids
    alike: Array = strays <= _SLACK * (seen_once / grids)[telling, None]
    return alike
