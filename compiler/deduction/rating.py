"""How hard a puzzle is: a number from the waves that solve it, and a word for the number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf, log2
from typing import Literal, TypeAlias, get_args

from gw.compiler.deduction.rulebook import Rulebook, check_size
from gw.compiler.deduction.waves import waves
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.queries.solving import Status, solve_all
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.jobs import NEVER, Deadline, OutOfTime
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input, did_you_mean

Word: TypeAlias = Literal["easy", "medium", "hard", "fiendish"]
WORDS: tuple[Word, ...] = get_args(Word)

_WEIGHT_OF_ROUNDS = 1.5
_ROUNDS_A_SEARCH = 20
_POINTS_A_WORD = 3

NOT_UNIQUE: dict[Status, str] = {
    "none": "there is no solution",
    "multiple": "there are several solutions",
    "unknown": "the time ran out",
}


@dataclass(frozen=True, slots=True)
class Rating:
    """Only a puzzle whose `status` is "unique" has a `difficulty` and a `word`."""

    status: Status
    difficulty: float | None = None

    @property
    def word(self) -> Word | None:
        return None if self.difficulty is None else word_for(self.difficulty)

    def __str__(self) -> str:
        if self.difficulty is None:
            return f"{self.status}: {NOT_UNIQUE[self.status]}"
        return f"{self.difficulty:.2f} {self.word}"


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


def posed(world: World, puzzle: GridLike | None) -> Grid:
    """The puzzle with its pencil marks, or else the world's own."""
    if puzzle is not None:
        return as_grid(world.board, puzzle, marks=True)
    return world.givens or Grid(world.board, (BLANK,) * world.board.size)


def rate(
    world: World,
    puzzle: GridLike | None = None,
    *,
    engine: EngineName = "auto",
    timeout: float | None = None,
) -> Rating:
    """Rate a puzzle, by default the world's own. `engine` only proves that it has one solution."""
    return next(rate_all(world, [posed(world, puzzle)], engine, Deadline.after(timeout)))


def rate_all(
    world: World, puzzles: Iterable[Grid], engine: EngineName, deadline: Deadline
) -> Iterator[Rating]:
    check_size(world)
    grids, book = list(puzzles), None
    answers = solve_all(world, grids, engine=engine, timeout=deadline.remaining)
    for grid, answer in zip(grids, answers, strict=True):
        rating = Rating(answer.status)
        if answer.status == "unique":
            try:
                book = book or Rulebook(world, deadline)
                number = difficulty(book, grid, answer.solutions[0].cells, deadline)
                rating = Rating("unique", number)
            except OutOfTime:
                rating = Rating("unknown")
        yield rating
