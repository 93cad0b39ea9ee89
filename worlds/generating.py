"""Puzzles of any genre, each as a world of its own."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain

from gw.compiler.deduction.rating import Word, check_word, difficulty, word_for
from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.digging.parallel import cores
from gw.compiler.digging.symmetry import SymmetryName
from gw.compiler.engines.choice import check_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.evaluator import obeyed
from gw.compiler.generating.setter import Made, Request, Setter
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.chunks import chunks
from gw.compiler.support.jobs import Deadline, derive_seed
from gw.compiler.support.workers import ordered_map
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.dsl.sources import Sources
from gw.worlds.loading import loads, program_of

__all__ = ["GeneratedPuzzle", "generate"]

_PUZZLES_A_TASK = 4


@dataclass(frozen=True)
class GeneratedPuzzle:
    """A puzzle with one solution. `text` is its source: the genre's rules, `clues` and `givens`.

    Each of the `clues` is an instance as `apply` takes it, such as `Sides(2, r1c4)`. For a draft,
    `is_fewest` says whether it is proved that no smaller addition would do.
    """

    name: str
    givens: Grid
    clues: tuple[str, ...]
    solution: Grid
    text: str = field(repr=False)
    seed: int
    is_fewest: bool | None = None

    @cached_property
    def world(self) -> World:
        """The text, loaded. Its last rules are the `clues`, in their order."""
        return loads(self.text, name=f"{self.name}.gw")

    @cached_property
    def difficulty(self) -> float:
        """What `gw rate` says of it."""
        return difficulty(Rulebook(self.world), self.givens, self.solution.cells)

    @property
    def word(self) -> Word:
        return word_for(self.difficulty)

    @cached_property
    def link(self) -> str | None:
        """Where to play it, if puzz.link or SudokuPad has its rules."""
        from gw.worlds.exchange.exporting import export
        from gw.worlds.exchange.puzzlink.writer import write

        with suppress(InputError):
            return write(self.world, self.givens)
        with suppress(InputError):
            return export(self.world, None, "sudokupad", None, None, None).text
        return None


def generate(
    world: World,
    n: int | range = 1,
    *,
    symmetry: SymmetryName = "none",
    difficulty: Word | None = None,
    minimal: bool = False,
    all_clues: bool = False,
    draft: GridLike | bool = False,
    solution: GridLike | None = None,
    seed: int | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
) -> Iterator[GeneratedPuzzle]:
    """Yield `n` puzzles, or those with these numbers, from a world's `clues`, or else its givens.

    They are minimal unless they have `all_clues`, or need some back to have a `difficulty`, which
    `minimal` forbids. A `draft` is givens to keep, or True for the world's own, and gets the
    fewest clues that can be found. With a `solution`, each puzzle has that one.
    """
    check_engine(engine)
    check_word(difficulty)
    if isinstance(n, int) and n < 0:
        raise bad_input(f"the number of puzzles must be 0 or more, not {n}")
    if minimal and all_clues:
        raise bad_input("--all-clues and --minimal exclude each other")
    if world._sources is None:
        raise bad_input(f"{world.name} has no source text to make puzzles from")
    board, kept = world.board, None
    if draft is not False:
        givens = world.givens if draft is True else as_grid(board, draft)
        cells = givens.cells if givens else (BLANK,) * board.size
        kept = tuple(BLANK if cell in board.holes else held for cell, held in enumerate(cells))
    chosen = None if solution is None else as_grid(board, solution).cells
    request = Request(symmetry, difficulty, minimal, all_clues, kept, chosen)
    indexes = range(n) if isinstance(n, int) else n
    seed = secrets.randbits(32) if seed is None else seed
    errand = _Errand(world._sources, request, engine, len(indexes), seed, Deadline.after(timeout))
    setter = errand.setter()
    if chosen:
        _check_solution(world, chosen, kept or ())
    made: Iterable[Made] = (errand.make(setter, index) for index in indexes)
    if jobs and cores(jobs) > 1 and len(indexes) > _PUZZLES_A_TASK:
        parts = chunks(indexes, _PUZZLES_A_TASK)
        made = chain.from_iterable(ordered_map(errand, parts, cores(jobs)))
    return (_puzzle(world.name, one, seed) for one in made)


def _check_solution(world: World, solution: Cells, draft: Cells) -> None:
    board = world.board
    if BLANK in solution:
        raise bad_input(f"the solution has a blank at {board.cell_name(solution.index(BLANK))}")
    for rule in world.rules:
        if not obeyed(rule.constraints, [solution], len(board.symbols))[0]:
            raise bad_input(f"the solution breaks `{rule.name}`", hint="`gw check` shows where")
    for cell, held in enumerate(draft):
        if held not in (BLANK, solution[cell]):
            raise bad_input(f"the solution and the draft differ at {board.cell_name(cell)}")


def _puzzle(name: str, made: Made, seed: int) -> GeneratedPuzzle:
    puzzle = GeneratedPuzzle(
        name, made.givens, made.clues, made.solution, made.text, seed, made.is_fewest
    )
    if made.difficulty is not None:
        vars(puzzle)["difficulty"] = made.difficulty
    return puzzle


@dataclass(frozen=True)
class _Errand:
    """Making puzzles in a worker process, which keeps its setter from one task to the next."""

    sources: Sources = field(compare=False)  # A worker serves one call, and so one source.
    request: Request
    engine: EngineName
    expected: int
    seed: int
    deadline: Deadline

    def setter(self) -> Setter:
        return Setter(program_of(self.sources), self.request, loads, self.engine, self.expected)

    def make(self, setter: Setter, index: int) -> Made:
        return setter.make(derive_seed("generate", self.seed, index), self.deadline)

    def __call__(self, indexes: range) -> list[Made]:
        return [self.make(_setter_of(self), index) for index in indexes]


_setter_of = cache(_Errand.setter)
