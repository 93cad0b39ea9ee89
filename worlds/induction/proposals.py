"""Scopes of any shape, which are too many to list, so the grids must point them out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import comb

import numpy as np

from gw.compiler.digging.listing import Grids
from gw.compiler.grid import Board, Cells
from gw.compiler.ir import symbols_of as members
from gw.worlds.induction.scopes import Kind, Scope, Scopes

_STEPS, _MOST = 20_000, 400
_LABELS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def proposed(scopes: Scopes, grids: Grids) -> Iterator[Scope]:
    board, count = scopes.board, len(scopes.cells)
    found = sorted(_cliques(scopes.cells, grids), key=int.bit_count, reverse=True)[:_MOST]
    found.sort(key=lambda clique: not _is_connected(board, clique))

    def places(clique: int) -> float:
        size = clique.bit_count()
        return count * 3 ** (size - 2) if _is_connected(board, clique) else comb(count, size)

    for clique in found:
        size, is_connected = clique.bit_count(), _is_connected(board, clique)
        bits = 4 + 2 * (size != len(board.symbols))
        kind = Kind(f"clique {size} {is_connected}", bits, places(clique))
        yield scopes.at_one_place("clique", kind, tuple(members(clique)))
    full = [clique for clique in found if clique.bit_count() == len(board.symbols)]
    covers = _covers(sum(1 << cell for cell in scopes.cells), full)
    for cover in islice(filter(None, islice(covers, _STEPS)), _MOST):
        if 1 < len(cover) <= len(_LABELS):
            # The last region is what is left, and each other one starts at the first free cell.
            ways = np.prod([float(places(clique)) / count for clique in cover[1:]])
            regions = [tuple(members(clique)) for clique in cover]
            kind = Kind(f"tiling {ways}", 4, float(ways))
            yield Scope("clique", kind, regions, regions=_drawn(board, regions))
    for cells in islice(_equations(scopes.cells, np.array(board.values)[grids]), _MOST):
        kind = Kind(f"any {len(cells)}", 6, comb(count, len(cells)))
        yield scopes.at_one_place("sparse", kind, cells)


def _cliques(cells: Cells, grids: Grids) -> Iterator[int]:
    """The largest sets of cells that never hold one symbol twice, by Bron and Kerbosch."""
    differ = {a: sum(1 << b for b in cells if (grids[:, a] != grids[:, b]).all()) for a in cells}
    pending = [(0, sum(1 << cell for cell in cells), 0)]
    for _ in range(_STEPS):
        if not pending:
            return
        clique, open_, done = pending.pop()
        if not open_ | done and clique.bit_count() > 2:
            yield clique
        if open_:
            pivot = max(members(open_ | done), key=lambda c: (differ[c] & open_).bit_count())
            for cell in members(open_ & ~differ[pivot]):
                pending.append((clique | 1 << cell, open_ & differ[cell], done & differ[cell]))
                open_, done = open_ ^ 1 << cell, done | 1 << cell


def _is_connected(board: Board, region: int) -> bool:
    spots = {divmod(cell, board.width) for cell in members(region)}
    reached = [spots.pop()]
    for r, c in reached:
        reached += (beside := spots & {(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)})
        spots -= beside
    return not spots


def _covers(free: int, regions: Sequence[int]) -> Iterator[tuple[int, ...] | None]:
    """The ways to part the free cells into some of the regions, and None at each step."""
    yield None if free else ()
    for region in (region for region in regions if region & free & -free):
        for rest in _covers(free ^ region, [other for other in regions if not other & region]):
            yield None if rest is None else (region, *rest)


def _drawn(board: Board, regions: Sequence[Cells]) -> str:
    labels = {cell: label for label, cells in zip(_LABELS, regions, strict=False) for cell in cells}
    text = "".join(labels.get(cell, ".") for cell in range(board.size))
    rows = (text[start : start + board.width] for start in range(0, board.size, board.width))
    return f'regions("{" ".join(rows)}")'


def _equations(cells: Cells, values: Grids) -> Iterator[Cells]:
    """Three or four cells anywhere, of which some sum or difference is the same in every grid."""
    # A cell's key is linear in how it changes from grid to grid, so keys add up as cells do.
    weights = np.random.default_rng(0).integers(1 << 40, size=len(values))
    keys = {cell: key for cell in cells if (key := int(weights @ (values - values[0])[:, cell]))}
    totals: defaultdict[int, list[Cells]] = defaultdict(list)
    for a, b in combinations(keys, 2):
        totals[abs(keys[a] + keys[b])].append((a, b))
    totals.pop(0, None)
    threes = ((*pair, c) for c, key in keys.items() for pair in totals.get(abs(key), ()))
    fours = (a + b for pairs in totals.values() for a, b in combinations(pairs, 2))
    for found in (threes, fours):
        unlike = (tuple(sorted(some)) for some in found if len(set(some)) == len(some))
        yield from dict.fromkeys(islice(unlike, _MOST))
