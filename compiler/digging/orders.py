"""The random orders in which cells are filled and blanked. The kernel makes the same ones."""

from collections.abc import Sequence
from itertools import groupby
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.grid import Cells
from gw.compiler.support.draws import FILLING, MOST_MATES, Keys, draw, scaled
from gw.compiler.world import World

_Item = TypeVar("_Item")

_MOST_LOCAL_CELLS = 9


def shuffled(items: Sequence[_Item], key: int) -> list[_Item]:
    order = list(items)
    for place in range(1, len(order)):
        other = scaled(draw(key, place), place + 1)
        order[place], order[other] = order[other], order[place]
    return order


def permutations(keys: Keys, purpose: int, length: int) -> NDArray[np.intp]:
    """For each key, `shuffled(range(length), draw(key, purpose))`."""
    counters, rows = np.arange(length, dtype=np.uint64), np.arange(len(keys))
    own = draw(keys, np.full_like(keys, purpose))
    others = scaled(draw(own[:, None], counters), counters + 1).astype(np.intp).T
    orders = np.zeros((length, len(keys)), np.intp)
    for place, other in enumerate(others):
        orders[place] = orders[other, rows]
        orders[other, rows] = place
    return orders.T


def mates_of(world: World) -> NDArray[np.bool_]:
    """For each two cells, whether filling them one soon after the other keeps the search easy.

    Cells of a region that holds every symbol once are mates. So are those of a local rule, unless
    the world has a wide one too: the first cells would use up its total, and so huddle together.
    """
    board = world.board
    regions: list[Cells] = []
    others: list[Cells] = []
    for constraint in world.constraints:
        cells = ir.cells_of(constraint)
        is_full = isinstance(constraint, ir.Distinct) and len(cells) == len(board.symbols)
        (regions if is_full else others).append(cells)
    widest = max(map(len, others), default=0)
    is_local = widest <= _MOST_LOCAL_CELLS and widest < min(board.height, board.width)
    mates = np.zeros((board.size, board.size), np.bool_)
    for _, alike in groupby(sorted(regions + others if is_local else regions, key=len), len):
        groups = np.array(list(alike), np.intp)
        mates[groups[:, :, None], groups[:, None, :]] = True
    return mates


def filling_orders(mates: NDArray[np.bool_], keys: Keys) -> NDArray[np.intp]:
    """For each key a random order, in which a cell goes sooner the more of its mates have gone.

    It reads the rules and never a position, so cells that the rules treat alike fare alike.
    Scattered digits make a hard Sudoku, which is why mates are kept together.
    """
    size, rows = len(mates), np.arange(len(keys))
    shuffles = permutations(keys, FILLING, size)
    if not mates.any():
        return shuffles
    # A rank counts mates that have gone, and among equals the shuffle decides.
    ties = (size - 1 - shuffles.argsort(axis=1)).astype(np.int32)
    ranks, most, orders = ties.copy(), ties + MOST_MATES * size, np.empty_like(shuffles)
    for turn in range(size):
        cells = orders[:, turn] = ranks.argmax(axis=1)
        most[rows, cells] = -1
        ranks = np.minimum(ranks + mates[cells] * np.int32(size), most)
    return orders
