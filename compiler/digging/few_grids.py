"""Digging a world of few grids from their list, with no search and the same results."""

import numpy as np

from gw.compiler.digging.listing import Grids
from gw.compiler.digging.orders import permutations
from gw.compiler.digging.stepwise import Counts
from gw.compiler.digging.symmetry import Orbits
from gw.compiler.grid import BLANK
from gw.compiler.support.draws import BLANKING, WORD, Keys

MOST_GRIDS = 1_024


class FewGrids:
    """Holds, for each cell and symbol, the set of grids that have it, a bit for each."""

    def __init__(self, listing: Grids, symbols: int) -> None:
        holds = listing.T[:, None, :] == np.arange(symbols)[:, None]
        padded = np.pad(holds, ((0, 0), (0, 0), (0, -len(listing) % 64)))
        self._holders = np.ascontiguousarray(np.packbits(padded, axis=2)).view(np.uint64)

    def counts(self, puzzles: Grids) -> Counts:
        """How many of the grids complete each puzzle."""
        every = np.bitwise_or.reduce(self._holders[0])
        left = np.tile(every, (len(puzzles), 1))
        for holders, symbols in zip(self._holders, puzzles.T, strict=True):
            left &= np.vstack([holders, every]).take(symbols, axis=0)  # A blank takes the last.
        counts: Counts = np.unpackbits(left.view(np.uint8), axis=1).sum(axis=1, dtype=np.int64)
        return counts

    def carve(self, keys: Keys, grids: Grids, targets: Counts, orbits: Orbits) -> Grids:
        """As `Stepwise.carve`. An orbit can go if the other givens still leave one grid."""
        if not orbits:
            return grids.copy()
        rows, order = np.arange(len(keys)), permutations(keys, BLANKING, len(orbits)).T
        sizes = np.array([len(orbit) for orbit in orbits])
        by_cell = self._holders[np.arange(grids.shape[1])[:, None], grids.T]
        by_orbit = np.stack([np.bitwise_and.reduce(by_cell[list(orbit)]) for orbit in orbits])
        in_turn = by_orbit[order, rows]
        later = np.bitwise_and.accumulate(in_turn[::-1])[::-1]
        kept = np.full_like(later[0], WORD)
        # Unused bits must not count as grids, even when no given is left.
        kept &= np.bitwise_or.reduce(self._holders[0])
        is_blank, room = np.zeros((len(keys), len(orbits)), np.bool_), targets.copy()
        for turn, orbit in enumerate(order):
            left = kept & later[turn + 1] if turn + 1 < len(order) else kept
            goes = (left == later[0]).all(axis=1) & (sizes[orbit] <= room)
            is_blank[rows, orbit] = goes
            room -= goes * sizes[orbit]
            kept = np.where(goes[:, None], kept, kept & in_turn[turn])
        puzzles = grids.copy()
        for number, cells in enumerate(orbits):
            puzzles[np.flatnonzero(is_blank[:, number])[:, None], cells] = BLANK
        return puzzles
