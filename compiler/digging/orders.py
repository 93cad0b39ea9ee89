"""The random orders in which cells are filled and blanked. The kernel makes the same ones."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.support.draws import FILLING, MOST_MATES, draw, scaled
from gw.compiler.world import World

_Item = TypeVar("_Item")


def shuffled(items: Sequence[_Item], key: int) -> list[_Item]:
    order = list(items)
    for place in range(1, len(order)):
        other = scaled(draw(key, place), place + 1)
        order[place], order[other] = order[other], order[place]
    return order


def mates_of(world: World) -> NDArray[np.bool_]:
    """For each two cells, whether they share a region that holds every symbol once."""
    mates = np.zeros((world.board.size,) * 2, np.bool_)
    for region in world.constraints:
        if isinstance(region, ir.Distinct) and len(region.cells) == len(world.board.symbols):
            cells = np.array(region.cells)
            mates[cells[:, None], cells] = True
    return mates


def filling_order(mates: NDArray[np.bool_], key: int) -> list[ir.Cell]:
    """A random order, in which a cell goes sooner the more of its mates have gone.

    It reads the rules and never a position, so cells that the rules treat alike fare alike.
    Keeping mates together matters for speed: scattered digits make a hard Sudoku.
    """
    cells = shuffled(range(len(mates)), draw(key, FILLING))
    if not mates.any():
        return cells
    lined_up, gone, order = np.array(cells), np.zeros(len(cells), np.int16), []
    for _ in cells:
        place = int(np.minimum(gone, MOST_MATES).argmax())
        order.append(cells[place])
        gone += mates[cells[place]][lined_up]
        gone[place] = -len(cells) - 1
    return order
