"""One puzzle set aside for each world, so that the worlds before it cannot take all that it has."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gw.worlds.datasets.store.fingerprints import Fingerprints, FingerprintSet


class Reserve:
    """No world sets aside a puzzle that is `taken`, or that another has set aside."""

    def __init__(self, taken: Iterable[Fingerprints] = ()) -> None:
        self._taken, self._set_aside = FingerprintSet(), FingerprintSet()
        self._own: dict[int, np.uint64] = {}
        for hashes in taken:
            self._taken.add(hashes)

    def set_aside(self, world: int, offered: Iterable[Fingerprints]) -> None:
        for hashes in offered:
            if (free := hashes[~self._taken.holds(hashes) & ~self._set_aside.holds(hashes)]).size:
                self._own[world] = free[0]
                self._set_aside.add(free[:1])
                return

    def bars(self, hashes: Fingerprints, world: int | None) -> NDArray[np.bool_]:
        """Which of these puzzles are kept for another world than this one, or for any."""
        barred = self._set_aside.holds(hashes)
        if world is not None and world in self._own:
            barred &= hashes != self._own[world]
        return barred
