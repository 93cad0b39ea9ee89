"""Listing a world's grids, with an early stop once they are known to be too many."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import Cells
from gw.compiler.support.chunks import chunks
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World

Grids: TypeAlias = NDArray[np.int16]  # (grids, cells)

_COPIED_CELLS_A_TURN, _CONSTRAINTS_AT_ONCE = 1 << 20, 256


def list_if_few(
    world: World, solutions: Iterable[Cells], limit: int, deadline: Deadline
) -> Grids | None:
    """All the solutions, or None if there are `limit` or more.

    Where grids are slow to find, their rearranged copies reach the limit much sooner. So copying
    gets as much time as the search, which changes when the answer comes but never what it is.
    """
    found: list[bytes] = []
    copier, started, copying = _Copier(world), time.monotonic(), 0.0
    for solution in solutions:
        found.append(np.array(solution, np.int16).tobytes())
        copier.learn(found[-1:])
        while len(copier.known) < limit and copier.waiting:
            if 2 * copying > (now := time.monotonic()) - started:
                break
            copier.take_turn(deadline)
            copying += time.monotonic() - now
        if len(copier.known) >= limit:
            return None
    return _stacked(found, world).copy()


class _Copier:
    """Finds grids among the copies of known ones. The evaluator checks each."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.known: set[bytes] = set()
        self.waiting: list[bytes] = []

    def learn(self, grids: Iterable[bytes]) -> None:
        new = set(grids) - self.known
        self.known |= new
        self.waiting += new

    def take_turn(self, deadline: Deadline) -> None:
        board, constraints = self._world.board, self._world.constraints
        symbols = len(board.symbols)
        share = 1 + _COPIED_CELLS_A_TURN // (board.size * (board.height + board.width + symbols))
        originals = _stacked(self.waiting[-share:], self._world)
        del self.waiting[-share:]
        copies = _copies(originals.reshape(-1, board.height, board.width), symbols)
        grids = np.concatenate([batch.reshape(-1, board.size) for batch in copies])
        for some in chunks(constraints, _CONSTRAINTS_AT_ONCE):
            deadline.check()
            grids = grids[obeyed(some, grids, symbols)]
        self.learn(grid.tobytes() for grid in grids)


def _stacked(grids: list[bytes], world: World) -> Grids:
    return np.frombuffer(b"".join(grids), np.int16).reshape(-1, world.board.size)


def _copies(grids: Grids, symbols: int) -> Iterator[Grids]:
    _, height, width = grids.shape
    yield from (grids[:, order] for order in _reorderings(height))
    yield from (grids[:, :, order] for order in _reorderings(width))
    yield from (order[grids] for order in _reorderings(symbols))
    if height == width:
        yield grids.transpose(0, 2, 1)


def _reorderings(length: int) -> Iterator[Grids]:
    """Reversed, rotated, and with each two neighbours swapped."""
    plain = np.arange(length, dtype=np.int16)
    yield from (plain[::-1], np.roll(plain, 1))
    for place in range(length - 1):
        swapped = plain.copy()
        swapped[place : place + 2] = place + 1, place
        yield swapped
