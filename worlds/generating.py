"""Puzzles of any genre, each as a world of its own."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from gw.compiler.deduction.rating import Word, check_word, difficulty, word_for
from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.digging.parallel import cores
from gw.compiler.digging.symmetry import SymmetryName
from gw.compiler.engines.choice import check_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.evaluator import obeyed
from gw.compiler.generating.setter import Made, Request, Setter
from gw.compiler.grid import BLANK, Grid
from gw.compiler.reading import GridLike, as_grid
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

    Each of the `clues` is an instance as `apply` takes it, such as `Sides(2, r1c4)`.
    """

    name: str
    givens: Grid
    clues: tuple[str, ...]
    solution: Grid
    text: str = field(repr=False)
    seed: int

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
    `minimal` forbids. A `draft` is givens to keep, or True for the world's own, and gets as few
    clues as can be found. With a `solution`, each puzzle has that one.
    """
    check_engine(engine)
    check_word(difficulty)
    if isinstance(n, int) and n < 0:
        raise bad_input(f"the number of puzzles must be 0 or more, not {n}")
    if minimal and all_clues:
        raise bad_input("--all-clues and --minimal exclude each other")
    if world._sources is None:
        raise bad_input(f"{world.name} has no source text to make puzzles from")
    kept = None
    if draft is not False:
        blank = Grid(world.board, (BLANK,) * world.board.size)
        kept = (world.givens or blank) if draft is True else as_grid(world.board, draft)
    chosen = None if solution is None else _checked(world, as_grid(world.board, solution), kept)
    request = Request(symmetry, difficulty, minimal, all_clues, kept, chosen)
    indexes, seed = range(n) if isinstance(n, int) else n, _fresh(seed)
    errand = _Errand(world._sources, request, engine, len(indexes), seed, Deadline.after(timeout))
    errand.setter()  # Refuses bad input before the first puzzle is asked for.
    if jobs and cores(jobs) > 1 and len(indexes) > _PUZZLES_A_TASK:
        parts = (
            indexes[at : at + _PUZZLES_A_TASK] for at in range(0, len(indexes), _PUZZLES_A_TASK)
        )
        batches = ordered_map(errand, parts, cores(jobs))
    else:
        batches = (errand(range(index, index + 1)) for index in indexes)
    return (_puzzle(world.name, made, seed) for batch in batches for made in batch)


def _fresh(seed: int | None) -> int:
    return secrets.randbits(32) if seed is None else seed


def _checked(world: World, solution: Grid, draft: Grid | None) -> Grid:
    board = world.board
    if BLANK in solution.cells:
        raise bad_input(
            f"the solution has a blank at {board.cell_name(solution.cells.index(BLANK))}"
        )
    for rule in world.rules:
        if not obeyed(rule.constraints, [solution.cells], len(board.symbols))[0]:
            raise bad_input(f"the solution breaks `{rule.name}`", hint="`gw check` shows where")
    for cell, held in enumerate(draft.cells if draft else ()):
        if held not in (BLANK, solution.cells[cell]):
            raise bad_input(f"the solution and the draft differ at {board.cell_name(cell)}")
    return solution


def _puzzle(name: str, made: Made, seed: int) -> GeneratedPuzzle:
    puzzle = GeneratedPuzzle(name, made.givens, made.clues, made.solution, made.text, seed)
    if made.difficulty is not None:
        vars(puzzle)["difficulty"] = made.difficulty
    return puzzle


_LAST_SETTER: dict[str, Setter] = {}  # A worker process keeps it from one task to the next.


@dataclass
class _Errand:
    sources: Sources
    request: Request
    engine: EngineName
    expected: int
    seed: int
    deadline: Deadline
    token: str = field(default_factory=secrets.token_hex)

    def setter(self) -> Setter:
        if (setter := _LAST_SETTER.get(self.token)) is None:
            setter = Setter(program_of(self.sources), self.request, self.engine, self.expected)
            _LAST_SETTER.clear()
            _LAST_SETTER[self.token] = setter
        return setter

    def __call__(self, indexes: range) -> list[Made]:
        setter, keys = self.setter(), (derive_seed("generate", self.seed, i) for i in indexes)
        return [setter.make(key, self.deadline) for key in keys]
