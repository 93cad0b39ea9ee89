"""How hard a puzzle is: a number from the waves that solve it, and a word for the number."""

from math import inf, log2
from typing import Literal, TypeAlias, get_args

from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.deduction.waves import waves
from gw.compiler.grid import Cells, Grid
from gw.compiler.support.jobs import NEVER, Deadline
from gw.dsl.diagnostics import bad_input, did_you_mean

Word: TypeAlias = Literal["easy", "medium", "hard", "fiendish"]
WORDS: tuple[Word, ...] = get_args(Word)

_WEIGHT_OF_ROUNDS = 1.5
_ROUNDS_A_SEARCH = 20
_POINTS_A_WORD = 3


def word_for(difficulty: float) -> Word:
    return WORDS[min(int(difficulty // _POINTS_A_WORD), len(WORDS) - 1)]


def least_of(word: Word, beyond: bool = False) -> float:
    """The least difficulty that has this word, or that is `beyond` it."""
    place = WORDS.index(word) + beyond
    return place * _POINTS_A_WORD if place < len(WORDS) else inf


def check_word(word: str | None) -> None:
    if word is not None and word not in WORDS:
        hint = did_you_mean(word, WORDS) or f"the difficulties are {', '.join(WORDS)}"
        raise bad_input(f"there is no difficulty `{word}`", hint=hint)


def difficulty(book: Rulebook, puzzle: Grid, solution: Cells, deadline: Deadline = NEVER) -> float:
    """The rating of a puzzle that is known to have this one solution."""
    board, looks, rounds = book.board, 0, 0
    for before, (move, *_) in waves(book, puzzle, solution, deadline):
        looks += board.size - before.placed.bit_count()
        rounds += _ROUNDS_A_SEARCH if move.kind == "search" else move.rounds
    cells = max(board.size - len(board.holes), 1)
    return round(log2(1 + looks / cells) + _WEIGHT_OF_ROUNDS * log2(1 + rounds), 2)
