"""The random orders in which cells are filled and blanked. The kernel makes the same ones."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.grid import Cells
from gw.compiler.support.draws import FILLING, MOST_MATES, draw, scaled
from gw.compiler.world import World

_Item = TypeVar("_Item")

_MOST_LOCAL_CELLS = 9


def shuffled(items: Sequence[_Item], key: int) -> list[_Item]:
    order = list(items)
    for place in range(1, len(order)):
        other = scaled(draw(key, place), place + 1)
        order[place], order[other] = order[other], order[place]
    return order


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
    for cells in regions + others if is_local else regions:
        mates[np.ix_(cells, cells)] = True
    return mates


def filling_order(mates: NDArray[np.bool_], key: int) -> list[ir.Cell]:
    """A random order, in which a cell goes sooner the more of its mates have gone.

    It reads the rules and never a position, so cells that the rules treat alike fare alike.
    Scattered digits make a hard Sudoku, which is why mates are kept together.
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
