"""How hard a puzzle is: a number from the waves that solve it, and a word for the number."""

from math import inf, log2
from typing import Literal, TypeAlias, get_args

from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.deduction.waves import waves
from gw.compiler.grid import Cells, Grid
from gw.compiler.support.jobs import NEVER, Deadline, JobError
from gw.dsl.diagnostics import bad_input, did_you_mean

Word: TypeAlias = Literal["easy", "medium", "hard", "fiendish"]
WORDS: tuple[Word, ...] = get_args(Word)

_WEIGHT_OF_ROUNDS = 1.5
_ROUNDS_A_SEARCH = 20
_POINTS_A_WORD = 3
_NEAR = 1.0


def word_for(difficulty: float) -> Word:
    return WORDS[min(int(difficulty // _POINTS_A_WORD), len(WORDS) - 1)]


class Target:
    """The difficulties that have one word, from `low` to below `high`, and those that missed it."""

    def __init__(self, word: Word) -> None:
        self.low = WORDS.index(word) * _POINTS_A_WORD
        self.high = inf if word == WORDS[-1] else self.low + _POINTS_A_WORD
        self._word, self._tried = word, list[float]()
        self.was_near = False

    def is_hit(self, difficulty: float) -> bool:
        self._tried.append(difficulty)
        self.was_near |= self.low - _NEAR <= difficulty < self.high + _NEAR
        return self.low <= difficulty < self.high

    def failure(self, name: str, to_ease: str, to_harden: str) -> JobError:
        easiest, hardest = min(self._tried), max(self._tried)
        words = " to ".join(dict.fromkeys(map(word_for, (easiest, hardest))))
        return JobError(
            f"{name} gave no {self._word} puzzle in {len(self._tried):,} tries: they were {words}"
            f" ({easiest:.2f} to {hardest:.2f}). Ask for that, or try"
            f" {to_ease if easiest >= self.high else to_harden}"
        )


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
