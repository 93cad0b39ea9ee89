"""Building a `Network`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, chain, combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.automata import NOWHERE
from gw.compiler.analysis.domains import transposed
from gw.compiler.analysis.implied import CellSet, members
from gw.compiler.engines.kernel.layouts import (
    AUTOMATON,
    GROUP,
    LANE_BITS,
    LANES,
    SETS,
    SUM,
    TABLE,
    Network,
    aligned_copy,
    padded,
)
from gw.compiler.engines.kernel.propagator_choice import Form, Propagators
from gw.compiler.engines.kernel.relations import Relations, both, unequal
from gw.compiler.evaluator import mask_table, value
from gw.compiler.grid import Cells
from gw.compiler.support.jobs import Deadline

_Masks: TypeAlias = tuple[ir.Mask, ...]
_BLOCK_ROWS = LANES * LANE_BITS


def build_network(
    relations: Relations, propagators: Propagators, deadline: Deadline, singles_only: bool
) -> Network:
    builder = _Builder(relations)
    for formula, form in propagators.forms.items():
        deadline.check()
        builder.add(formula, form)
    for cells, moves in propagators.automata:
        builder.add_automaton(cells, moves)
    return builder.finish(singles_only)


class _Builder:
    def __init__(self, relations: Relations) -> None:
        self.relations, self.symbols = relations, relations.symbols
        self.maps: dict[_Masks, int] = {}
        self.vectors: dict[bytes, int] = {}
        self.vector_lanes = self.most_states = 0
        self.propagators: list[list[int]] = []
        self.sets: dict[Cells, frozenset[ir.Mask]] = {}
        rivals = relations.rivals
        self.pairs = {
            (a, b): both(allowed, unequal(self.symbols)) if rivals[a] >> b & 1 else allowed
            for (a, b), allowed in relations.pairs.items()
        }

    def add(self, formula: ir.Formula, form: Form) -> None:
        cells = ir.cells_of(formula)
        if form == "sets":
            self._allow_sets(cells, _sets_obeying(formula, cells, self.symbols))
        elif form == "sum" and isinstance(formula, ir.Linear):
            self._add_sum(formula)
        elif form == "table":
            self._add_table(formula, cells)

    def add_automaton(self, cells: Cells, moves: NDArray[np.int64]) -> None:
        rows = np.zeros(padded(len(moves) * (self.symbols + 1)), np.uint16)
        masks = (moves != NOWHERE) @ (1 << np.arange(self.symbols))
        rows[: masks.size + moves.size] = np.column_stack([masks, moves.clip(0)]).ravel()
        self.propagators.append([AUTOMATON, len(cells), *cells, self._vector(rows.tobytes())])
        self.most_states = max(self.most_states, len(moves))

    def finish(self, singles_only: bool) -> Network:
        if not singles_only:
            self._add_symmetric_pairs()
        cells = len(self.relations.domains)
        span = padded(cells)
        sets = [[SETS, len(c), *c, len(masks), *masks] for c, masks in self.sets.items()]
        groups = [[GROUP, len(c), *c] for c in self.relations.full_groups]
        propagators = sorted(
            sets + groups + self.propagators,
            key=lambda code: (code[0] in (TABLE, AUTOMATON), code[1]),
        )
        arcs: list[list[int]] = [[] for _ in range(cells)]
        for (first, second), allowed in self.pairs.items():
            arcs[first] += second, self._map(allowed)
            arcs[second] += first, self._map(transposed(allowed))
        header = cells + 1 + len(propagators)
        starts = list(accumulate(map(len, arcs + propagators), initial=header))
        code = [*starts[: cells + 1], *starts[cells:-1], *chain(*arcs, *propagators)]

        sizes = np.array([code[1] for code in propagators], np.intp)
        read = np.fromiter(chain(*[code[2 : 2 + code[1]] for code in propagators]), np.intp)
        reads = np.zeros((cells, -(-len(propagators) // 64) * 64), np.bool_)
        reads[read, np.arange(len(sizes)).repeat(sizes)] = True
        priors = 1 + np.diff(starts[: cells + 1]) / 8
        priors += np.bincount(read, (4 / sizes).repeat(sizes), cells)
        watchers = np.packbits(reads, axis=1, bitorder="little").view("<i8")

        # No cell has been seen yet. Padding is a set cell, seen as it is.
        root = np.ones((2, span), np.uint16)
        root[0, :cells] = self.relations.domains
        root[1, :cells] = 0xFFFF
        can_fail = np.full(self.most_states and padded(4 * watchers.shape[1]), 0xFFFF)
        rivals = mask_table(tuple(self.relations.rivals), span) * np.uint16(0xFFFF)
        return Network(
            cells=cells,
            symbols=self.symbols,
            width=2 * span + len(can_fail),
            span=span,
            most_states=self.most_states,
            root=aligned_copy(np.append(root, can_fail)),
            rivals=aligned_copy(rivals),
            images=np.frombuffer(bytearray().join(map(_images, self.maps)), np.uint16),
            groups=np.fromiter(chain(*self.relations.full_groups), np.uint16),
            vectors=aligned_copy(np.frombuffer(b"".join(self.vectors), np.uint16)),
            watchers=watchers,
            code=np.array(code, np.int32),
            priors=priors.astype(np.float32),
            singles_only=singles_only,
        )

    def _allow_sets(self, cells: Cells, masks: frozenset[ir.Mask]) -> None:
        self.sets[cells] = self.sets.get(cells, masks) & masks

    def _add_symmetric_pairs(self) -> None:
        """Cells that differ and all stand in one symmetric relation hold one of a few sets."""
        rivals = self.relations.rivals
        for cells in (
            *self.relations.groups,
            *[(a, b) for a, b in self.pairs if rivals[a] >> b & 1],
        ):
            if cells[:2] not in self.pairs:
                continue
            tables = {self.pairs.get(pair) for pair in combinations(cells, 2)}
            if len(tables) == 1 and (table := tables.pop()) and table == transposed(table):
                masks = _cliques(table, len(cells))
                if len(masks) <= self.symbols or len(cells) > 2:
                    self._allow_sets(cells, masks)

    def _add_sum(self, linear: ir.Linear) -> None:
        parts = list(self._parts(linear.total))
        floor, ceiling = ir.bounds(linear.total)
        cells = [cell for _, part in parts for cell in part]
        code = [SUM, len(cells), *cells]
        code += (
            min(max(end - floor, -1), ceiling - floor + 1) for end in (linear.low, linear.high)
        )
        for weights, part in parts:
            vector, ranking = _weight_vector(weights)
            code += len(part), self._vector(vector), self._map(ranking)
        self.propagators.append(code)

    def _parts(self, total: ir.Sum) -> Iterator[tuple[tuple[int, ...], Cells]]:
        """The cells of a sum, in large sets that differ and share their weights."""
        rivals, alike = self.relations.rivals, defaultdict[tuple[int, ...], CellSet](int)
        for cell, weights in total.lookups:
            alike[weights] |= 1 << cell

        def grown(part: CellSet, common: CellSet) -> CellSet:
            while common := common & rivals[part.bit_length() - 1] & -(1 << part.bit_length()):
                part |= common & -common
            return part

        for weights, rest in alike.items():
            while rest:
                part, seeds = 0, members(rest)
                for skipped, seed in enumerate(seeds[:LANE_BITS]):
                    if part.bit_count() >= len(seeds) - skipped:
                        break  # A part only grows upwards, so no later one is larger.
                    part = max(part, grown(1 << seed, rest), key=int.bit_count)
                yield weights, members(part)
                rest ^= part

    def _add_table(self, formula: ir.Formula, cells: Cells) -> None:
        shape = (self.symbols,) * len(cells)
        held = dict(zip(cells, np.indices(shape, sparse=True), strict=True))
        rows = np.argwhere(np.broadcast_to(value(formula, held, self.symbols), shape))
        blocks = -(-len(rows) // _BLOCK_ROWS)
        having = np.zeros((blocks * _BLOCK_ROWS, len(cells), self.symbols), np.bool_)
        having[: len(rows)] = rows[:, :, None] == np.arange(self.symbols)
        by_block = having.reshape(blocks, _BLOCK_ROWS, len(cells) * self.symbols).transpose(0, 2, 1)
        start = self._vector(np.packbits(by_block, axis=2).tobytes())
        self.propagators.append([TABLE, len(cells), *cells, start, blocks])

    def _map(self, images: _Masks) -> int:
        return self.maps.setdefault(images, 512 * len(self.maps))

    def _vector(self, content: bytes) -> int:
        if content not in self.vectors:
            self.vectors[content] = self.vector_lanes
            self.vector_lanes += len(content) // 2
        return self.vectors[content]


@lru_cache(maxsize=64)
def _combinations(symbols: int, size: int) -> NDArray[np.intp]:
    return np.array(list(combinations(range(symbols), size)), np.intp).reshape(-1, size)


def _masks_of(rows: NDArray[np.intp]) -> frozenset[ir.Mask]:
    return frozenset((1 << rows).sum(axis=1).tolist())


def _sets_obeying(formula: ir.Formula, cells: Cells, symbols: int) -> frozenset[ir.Mask]:
    if isinstance(formula, ir.Linear) and not formula.total.terms:
        constant, weights = formula.total.constant, formula.total.lookups[0][1]
        return _sets_weighing(weights, len(cells), formula.low - constant, formula.high - constant)
    rows = _combinations(symbols, len(cells))
    holds = value(formula, dict(zip(cells, rows.T, strict=True)), symbols)
    return _masks_of(rows[np.broadcast_to(holds, len(rows))])


@lru_cache(maxsize=1024)
def _sets_weighing(weights: tuple[int, ...], size: int, low: int, high: int) -> frozenset[ir.Mask]:
    rows = _combinations(len(weights), size)
    totals = np.array(weights)[rows].sum(axis=1)
    return _masks_of(rows[(low <= totals) & (totals <= high)])


@lru_cache(maxsize=1024)
def _cliques(table: _Masks, size: int) -> frozenset[ir.Mask]:
    """The sets of symbols in which the table allows every two."""
    rows, allowed = _combinations(len(table), size), mask_table(table, len(table))
    firsts, seconds = np.triu_indices(size, 1)
    return _masks_of(rows[allowed[rows[:, firsts], rows[:, seconds]].all(axis=1)])


@lru_cache(maxsize=1024)
def _weight_vector(weights: tuple[int, ...]) -> tuple[bytes, _Masks]:
    """The weights from 0, by symbol and then by rank, and the map from symbols to ranks."""
    lifted = np.array(weights) - min(weights)
    vector = np.zeros((2, LANE_BITS), np.uint16)
    vector[:, : len(weights)] = lifted, np.sort(lifted)
    return vector.tobytes(), tuple((1 << lifted.argsort(kind="stable").argsort()).tolist())


@lru_cache(maxsize=1024)
def _images(images: _Masks) -> bytes:
    """The image of each set of symbols within the low byte, and then within the high one."""
    by_byte = [0], [0]
    for symbol, image in enumerate((*images, *[0] * (LANE_BITS - len(images)))):
        table = by_byte[symbol // 8]
        table += [known | image for known in table]
    return np.array(by_byte, np.uint16).tobytes()
