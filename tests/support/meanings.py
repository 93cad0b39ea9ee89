"""What a text in the rule language means, found with no solver."""

from itertools import product

import numpy as np

from gw.compiler.evaluator import obeyed
from gw.worlds.loading import loads


def grids_of(world):
    """All its grids, as tuples of values."""
    board = world.board
    grids = np.array(list(product(range(len(board.symbols)), repeat=board.size)))
    kept = grids[obeyed(world.constraints, grids, len(board.symbols))]
    return set(map(tuple, np.array(board.values)[kept].tolist()))


def spelt(expression, board="grid 3x4\nsymbols 1..4"):
    """The value of an expression, as a description spells it."""
    source = f"{board}\nrule R(v) {{ describe v, _, _, _ }}\napply R({expression})"
    return loads(source).tokens[0][0]
