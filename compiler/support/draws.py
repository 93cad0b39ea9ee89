"""Random draws by counter: each is a hash of a key and a number, so none depends on another.

The hash is SplitMix64. The kernel compiles these same functions, and `draw` also takes uint64
arrays, so every engine sees the same numbers.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Keys: TypeAlias = NDArray[np.uint64]

WORD = 0xFFFFFFFFFFFFFFFF

# A key's counters: the order of blanking, the order of filling, the key that replaces this one,
# and then one for each symbol of each cell.
BLANKING, FILLING, REDRAW = range(3)
SYMBOLS_PER_CELL = 256

MOST_MATES = 62  # The order of filling counts no further, so that a cell's rank fits 16 bits.


def draw(key: Any, counter: Any) -> Any:
    """64 random bits."""
    state = (key + counter * 0x9E3779B97F4A7C15 + 0x9E3779B97F4A7C15) & WORD
    state = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & WORD
    state = ((state ^ (state >> 27)) * 0x94D049BB133111EB) & WORD
    return state ^ (state >> 31)


def scaled(bits: Any, bound: Any) -> Any:
    """A number below a small `bound`, from 64 random bits."""
    return ((bits >> 32) * bound) >> 32


def turn_of(cell: int, symbol: int) -> int:
    """The counter whose draw says when sampling tries this symbol here: the lowest goes first."""
    return REDRAW + 1 + cell * SYMBOLS_PER_CELL + symbol
