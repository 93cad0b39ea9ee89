"""Digging until a puzzle has the difficulty that is asked for."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gw.compiler.deduction.rating import Target, Word, difficulty
from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.digging.listing import Grids
from gw.compiler.digging.orders import shuffled
from gw.compiler.digging.sampling import title
from gw.compiler.digging.symmetry import Orbits
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.support.draws import Keys, draw
from gw.compiler.support.jobs import Deadline, derive_seed

_MINIMAL_TRIES = 8
# The search ends at the first count if no puzzle came near, and at the second in any case.
_HOPELESS_TRIES, _TRIES = 1_000, 20_000
_MOST_AT_ONCE = 16


class Aim(NamedTuple):
    """With `may_ease`, a minimal puzzle that is too hard gets givens back, after a few tries."""

    word: Word
    may_ease: bool


def aimed(
    book: Rulebook,
    aim: Aim,
    orbits: Orbits,
    dig: Callable[[Keys], tuple[Grids, Grids]],
    key: int,
    deadline: Deadline,
) -> tuple[Cells, Cells]:
    """The first puzzle of this key's tries that has the word, and its solution."""
    target = Target(aim.word)
    for tried, (puzzle, solution) in enumerate(_tries(dig, key), 1):
        found = difficulty(book, Grid(book.board, tuple(puzzle)), solution, deadline)
        if found >= target.high and aim.may_ease and tried > _MINIMAL_TRIES:
            blank = [orbit for orbit in orbits if puzzle[orbit[0]] == BLANK]
            for orbit in shuffled(blank, derive_seed("ease", key, tried)):
                for cell in orbit:
                    puzzle[cell] = solution[cell]
                found = difficulty(book, Grid(book.board, tuple(puzzle)), solution, deadline)
                if found < target.high:
                    break
        if target.is_hit(found):
            return tuple(puzzle), solution
        if tried >= (_TRIES if target.was_near else _HOPELESS_TRIES):
            break
    advice = "fewer --blanks, and no --minimal", "more --blanks, or a larger grid"
    raise target.failure(title(book.world), *advice)


def _tries(
    dig: Callable[[Keys], tuple[Grids, Grids]], key: int
) -> Iterator[tuple[list[int], Cells]]:
    own, start = derive_seed("aim", key), 0
    while True:
        stop = start + min(1 + start // 4, _MOST_AT_ONCE)
        puzzles, solutions = dig(draw(own, np.arange(start, stop, dtype=np.uint64)))
        yield from zip(puzzles.tolist(), map(tuple, solutions.tolist()), strict=True)
        start = stop
