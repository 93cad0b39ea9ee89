"""64-bit hashes of grids, so that millions can be compared in little memory."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.worlds.datasets.store.arrays import Integers, blocks

Fingerprints: TypeAlias = NDArray[np.uint64]

_PREFIX_BITS = 24
_MOST_WATCHED = 20_000_000


def fingerprints(grids: Integers) -> Fingerprints:
    """One hash for each row, whatever the integer type."""
    rows, cells = grids.shape
    hashes = np.ones(rows, np.uint64)
    for block in blocks(range(rows), cells):
        padded = np.zeros((block.stop - block.start, -(-cells // 4) * 4), "<i2")
        padded[:, :cells] = grids[block]
        state = hashes[block]
        for words in padded.view("<u8").T:
            state ^= words
            _scramble(state)
    return hashes


def _scramble(state: Fingerprints) -> None:
    """SplitMix64's finaliser, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)


def first_occurrences(hashes: Fingerprints) -> NDArray[np.bool_]:
    first = np.zeros(len(hashes), np.bool_)
    first[np.unique(hashes, return_index=True)[1]] = True
    return first


def distinct_grids(grids: Integers) -> Integers:
    return grids[first_occurrences(fingerprints(grids))]


class FingerprintSet:
    """Eight bytes a member, in sorted runs that merge as they reach one size.

    A table of the members' first bits answers for most strangers without a search.
    """

    def __init__(self) -> None:
        self._runs: list[Fingerprints] = []
        self._has_prefix = np.zeros(1 << _PREFIX_BITS, np.bool_)

    def add(self, hashes: Fingerprints) -> None:
        self._has_prefix[_prefixes(hashes)] = True
        while self._runs and len(self._runs[-1]) <= 2 * len(hashes):
            hashes = np.concatenate((self._runs.pop(), hashes))
        if len(hashes):
            self._runs.append(np.sort(hashes))

    def holds(self, hashes: Fingerprints) -> NDArray[np.bool_]:
        rows = np.flatnonzero(self._has_prefix[_prefixes(hashes)])
        rows = rows[np.argsort(hashes[rows])]  # Searching in order stays in the cache.
        wanted, found = hashes[rows], np.zeros(len(hashes), np.bool_)
        for run in self._runs:
            found[rows] |= run.take(run.searchsorted(wanted), mode="clip") == wanted
        return found


def _prefixes(hashes: Fingerprints) -> Integers:
    return (hashes >> np.uint64(64 - _PREFIX_BITS)).astype(np.intp)


class Repeats:
    """Counts a stream's repeated puzzles. Each takes 8 bytes, so it stops watching a long one."""

    def __init__(self) -> None:
        self.seen = 0
        self._hashes: list[Fingerprints] = [np.empty(0, np.uint64)]

    def add(self, puzzles: Integers) -> None:
        if self.seen < _MOST_WATCHED:
            self._hashes.append(fingerprints(puzzles))
            self.seen += len(puzzles)

    def count(self) -> int:
        return self.seen - len(np.unique(np.concatenate(self._hashes)))
