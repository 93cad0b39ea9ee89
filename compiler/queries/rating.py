"""Rating puzzles: each is proved to have one solution, and then solved as a person would."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gw.compiler.deduction.rating import Word, difficulty, word_for
from gw.compiler.deduction.rulebook import Rulebook, check_size
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import Grid, blank_grid
from gw.compiler.queries.solving import Status, solve_all
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.jobs import Deadline, OutOfTime
from gw.compiler.world import World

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


def posed(world: World, puzzle: GridLike | None) -> Grid:
    """The puzzle with its pencil marks, or else the world's own."""
    if puzzle is not None:
        return as_grid(world.board, puzzle, marks=True)
    return world.givens or blank_grid(world.board)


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
