"""Making a dataset: a benchmark from a family, or the puzzles of one world."""

import secrets
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from gw.compiler.deduction.rating import Word
from gw.compiler.digging import SymmetryName
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import Board
from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import Deadline, JobError, Progress, no_progress
from gw.compiler.support.validation import invalid
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.benchmark import write_benchmark
from gw.worlds.datasets.builds.dug import write_dug
from gw.worlds.datasets.builds.generated import write_generated
from gw.worlds.datasets.builds.larger import enlarged, write_larger
from gw.worlds.datasets.builds.row_digging import Work
from gw.worlds.datasets.builds.screening import Screen, default_min_grids
from gw.worlds.datasets.builds.selection import Choice, select
from gw.worlds.datasets.builds.supply import Sift, Supply
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.hardness import MOST_COMPLETIONS
from gw.worlds.datasets.store.manifest import Recipe
from gw.worlds.datasets.store.splits import load_split
from gw.worlds.datasets.store.staging import read_journal
from gw.worlds.loading import as_world

Blanks: TypeAlias = int | range | tuple[int, int]

_WORLDS, _TEST_PUZZLES = 500, 200
_MOST_PUZZLES = 10**9


def build_dataset(
    family: World | str | Path,
    output: str | Path,
    *,
    split: str | Path = "mixed",
    draw: int = 0,
    worlds: int | None = None,
    puzzles: int = 2_000,
    test_worlds: int = 30,
    test_puzzles: int | None = None,
    blanks: Blanks | None = None,
    minimal: bool = False,
    difficulty: Word | None = None,
    twins: bool = False,
    guesses: Blanks | None = None,
    completions: Blanks | None = None,
    min_grids: int | None = None,
    strict: bool = True,
    uniform: bool = False,
    seed: int = 0,
    engine: EngineName = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Dataset:
    """Build a benchmark of `worlds` training worlds with `puzzles` training puzzles each.

    By default there are 500, or as many as a smaller family can spare from its test levels.
    `strict=False` is the paper's protocol, which lets training and the tests share grids.
    With `twins`, each puzzle stands in two worlds of its part, with another solution in each.
    `guesses`, and `completions` under the base, bound each puzzle, and match the levels' means.
    If `output` holds the same benchmark, finished or not, it is opened or resumed.
    """
    base = as_world(family)
    chosen_split = load_split(split, pool_of(base))
    if base.added:
        hint = "`apply` it in the family's file"
        raise bad_input(f"a benchmark's family cannot have `{base.added[0].name}` added", hint=hint)
    if test_worlds < 1 or (test_puzzles is not None and test_puzzles < 1):
        raise bad_input("test_worlds and test_puzzles must be at least 1")
    if twins and minimal:
        hint = "a given that one twin can spare, the other may need; leave out one of the two"
        raise bad_input("--twins cannot go with --minimal", hint=hint)
    if twins and difficulty:
        hint = "a puzzle is not equally hard in its two worlds; leave out one of the two"
        raise bad_input("--twins cannot go with --difficulty", hint=hint)
    if chosen_split.test_let and (twins or guesses is not None or completions is not None):
        title = "--twins, --guesses and --completions cannot go with a split that has `test_let`"
        raise bad_input(title, hint="leave them out, or take another split")
    if twins and 1 in (worlds, test_worlds):
        raise bad_input(
            "twins stand in two worlds, so --worlds and --test-worlds must be 2 or more"
        )
    larger = enlarged(base, chosen_split) if chosen_split.test_let else None
    recipe = _recipe(
        kind="benchmark",
        split=chosen_split,
        seed=seed,
        draw=draw,
        worlds=_WORLDS if worlds is None else worlds,
        puzzles=puzzles,
        test_worlds=test_worlds,
        test_puzzles=test_puzzles or min(_TEST_PUZZLES, puzzles),
        blanks=_limits(blanks, base.board),
        minimal=minimal,
        difficulty=difficulty,
        twins=twins,
        guesses=_range_of("guesses", guesses, 0, base.board.size),
        completions=_range_of("completions", completions, 1, MOST_COMPLETIONS),
        min_grids=default_min_grids(base.board) if min_grids is None else min_grids,
        uniform=uniform,
        strict=strict,
    )

    def choose(screen: Screen, sift: Sift) -> Choice:
        return select(Supply(base, recipe, screen, sift, progress), may_shrink=worlds is None)

    work = Work(engine, jobs, Deadline.after(timeout), progress, force)
    dataset = write_benchmark(base, Path(output), recipe, choose, work)
    trained = sum(world.role == "train" for world in dataset.worlds)
    # The folder may hold an earlier build, which was free to shrink.
    if worlds is not None and trained < worlds:
        raise JobError(f"{base.name} has {trained:,} training worlds in {output}, not {worlds:,}")
    if larger:
        write_larger(dataset, larger, work)
    return dataset


def dig_dataset(
    world: World | str | Path,
    output: str | Path,
    count: int,
    *,
    blanks: Blanks | None = None,
    symmetry: SymmetryName = "none",
    difficulty: Word | None = None,
    minimal: bool = False,
    all_clues: bool = False,
    uniform: bool = False,
    seed: int | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Dataset:
    """Dig `count` puzzles of one world, minimal unless `blanks` is given.

    To have a `difficulty`, a puzzle may keep givens that it does not need, unless it is `minimal`.
    A tenth are L0 and, of 1,000 or more, others are `validation`. No grid stands in two parts.
    A generator gives each puzzle clues of its own: the fewest that will do, or `all_clues`.
    Without a `seed`, an unfinished dataset in `output` keeps its own, and a new one draws one.
    """
    lone = as_world(world)
    if lone.is_generator and (blanks is not None or uniform):
        flag = "--uniform" if uniform else "--blanks"
        raise bad_input(f"{flag} does not go with a world that has `clues`")
    if all_clues and minimal:
        raise bad_input("--all-clues and --minimal exclude each other")
    if all_clues and not lone.is_generator:
        raise bad_input(f"{lone.name} has no `clues`, so --all-clues has none to keep")
    if seed is None:
        unfinished = read_journal(Path(output))
        seed = unfinished.plan.recipe.seed if unfinished else secrets.randbits(32)
    recipe = _recipe(
        kind="generated" if lone.is_generator else "dug",
        seed=seed,
        puzzles=count,
        blanks=_limits(blanks, lone.board),
        minimal=blanks is None and not all_clues and (minimal or not difficulty),
        all_clues=all_clues,
        difficulty=difficulty,
        symmetry=symmetry,
        uniform=uniform,
        strict=True,
    )
    work = Work(engine, jobs, Deadline.after(timeout), progress, force)
    return (write_generated if lone.is_generator else write_dug)(lone, Path(output), recipe, work)


def _ends(span: Blanks) -> tuple[int, int]:
    if isinstance(span, range):
        return span.start, span.stop - 1
    return (span, span) if isinstance(span, int) else span


def _range_of(name: str, span: Blanks | None, least: int, most: int) -> tuple[int, int] | None:
    if span is None:
        return None
    low, high = _ends(span)
    if not least <= low <= min(high, most) or (name == "completions" and high > most):
        raise bad_input(f"{low}..{high} is no range of {name}, which go from {least} to {most:,}")
    return low, min(high, most)


def _limits(blanks: Blanks | None, board: Board) -> tuple[int, int] | None:
    if blanks is None:
        return None
    low, high = _ends(blanks)
    cells = board.size - len(board.holes)
    if not 0 <= low <= high or low > cells:
        raise bad_input(f"{low}..{high} is no range of blanks on a grid of {cells} cells")
    return low, min(high, cells)


def _recipe(**fields: Any) -> Recipe:
    try:
        recipe = Recipe(**fields)
    except ValidationError as error:
        raise invalid(error) from None
    if (rows := recipe.worlds * (recipe.puzzles + recipe.test_puzzles)) > _MOST_PUZZLES:
        raise bad_input(f"a dataset holds at most {_MOST_PUZZLES:,} puzzles, not {rows:,}")
    return recipe
