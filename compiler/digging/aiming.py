"""Digging until a puzzle has the difficulty that is asked for."""

from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from gw.compiler.deduction.rating import Word, difficulty, least_of, word_for
from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.digging.listing import Grids
from gw.compiler.digging.orders import shuffled
from gw.compiler.digging.sampling import title
from gw.compiler.digging.symmetry import Orbits
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.support.draws import Keys, draw
from gw.compiler.support.jobs import Deadline, JobError, derive_seed

_MINIMAL_TRIES = 8
# The search ends at the first count if no puzzle came near, and at the second in any case.
_HOPELESS_TRIES, _TRIES = 1_000, 20_000
_NEAR = 1.0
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
    low, high = least_of(aim.word), least_of(aim.word, beyond=True)
    easiest, hardest, is_near = inf, 0.0, False
    for tried, (puzzle, solution) in enumerate(_tries(dig, key), 1):
        found = difficulty(book, Grid(book.board, tuple(puzzle)), solution, deadline)
        if found >= high and aim.may_ease and tried > _MINIMAL_TRIES:
            blank = [orbit for orbit in orbits if puzzle[orbit[0]] == BLANK]
            for orbit in shuffled(blank, derive_seed("ease", key, tried)):
                for cell in orbit:
                    puzzle[cell] = solution[cell]
                found = difficulty(book, Grid(book.board, tuple(puzzle)), solution, deadline)
                if found < high:
                    break
        if low <= found < high:
            return tuple(puzzle), solution
        easiest, hardest = min(easiest, found), max(hardest, found)
        is_near |= low - _NEAR <= found < high + _NEAR
        if tried >= (_TRIES if is_near else _HOPELESS_TRIES):
            break
    advice = (
        "fewer --blanks, and no --minimal" if easiest >= high else "more --blanks, or a larger grid"
    )
    words = " to ".join(dict.fromkeys(map(word_for, (easiest, hardest))))
    raise JobError(
        f"{title(book.world)} gave no {aim.word} puzzle in {tried:,} tries: they were {words}"
        f" ({easiest:.2f} to {hardest:.2f}). Ask for that, or try {advice}"
    )


def _tries(
    dig: Callable[[Keys], tuple[Grids, Grids]], key: int
) -> Iterator[tuple[list[int], Cells]]:
    own, start = derive_seed("aim", key), 0
    while True:
        stop = start + min(1 + start // 4, _MOST_AT_ONCE)
        puzzles, solutions = dig(draw(own, np.arange(start, stop, dtype=np.uint64)))
        yield from zip(puzzles.tolist(), map(tuple, solutions.tolist()), strict=True)
        start = stop
