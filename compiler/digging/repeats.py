"""Counting the puzzles of a stream that repeat an earlier one."""

import numpy as np

from gw.compiler.digging.listing import Grids
from gw.compiler.support.draws import Keys, draw

_MOST_WATCHED = 20_000_000


class Repeats:
    """Keeps 8 bytes for each puzzle, and so stops watching a very long stream."""

    def __init__(self) -> None:
        self.seen = 0
        self._hashes: list[Keys] = [np.empty(0, np.uint64)]

    def add(self, puzzles: Grids) -> None:
        if self.seen < _MOST_WATCHED:
            weights = draw(0, np.arange(puzzles.shape[1], dtype=np.uint64))
            self._hashes.append(puzzles.astype(np.uint64) @ weights)
            self.seen += len(puzzles)

    def count(self) -> int:
        return self.seen - len(np.unique(np.concatenate(self._hashes)))
