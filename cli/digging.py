"""`gw dig`, and the flags that it shares with `gw dataset`."""

import os
import re
import secrets
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gw.cli import options
from gw.cli.display import note, print_json, show_progress
from gw.dsl.diagnostics import bad_input

if TYPE_CHECKING:
    from gw.compiler.digging import Digger, Dug
    from gw.compiler.support.jobs import Progress
    from gw.worlds.datasets import Dataset

commands = typer.Typer()

Blanks = Annotated[
    str | None,
    typer.Option("--blanks", metavar="N|LOW..HIGH", help="Blanks in a puzzle, such as 14..24."),
]
Minimal = Annotated[bool, typer.Option("--minimal", help="Dig until no clue can go.")]
Difficulty = Annotated[
    Literal["easy", "medium", "hard", "fiendish"] | None,
    typer.Option(case_sensitive=False, help="Only puzzles that `gw rate` calls this."),
]
Uniform = Annotated[
    bool, typer.Option("--uniform", help="Count the grids, and draw each equally often.")
]
_Symmetry = Literal[
    "none", "rotate180", "rotate90", "mirror", "flip", "diagonal", "antidiagonal", "full"
]
_DEFAULT_WORLD = "sudoku6"


@commands.command()
def dig(
    world: Annotated[
        str | None,
        typer.Argument(metavar="[WORLD]", help="By default, the world last compiled here."),
    ] = None,
    unique: Annotated[
        bool, typer.Option("--unique", help="One solution each, which always holds.")
    ] = True,
    count: Annotated[int, typer.Option("-n", min=1, max=2**48, help="How many puzzles.")] = 1,
    blanks: Blanks = None,
    minimal: Minimal = False,
    difficulty: Difficulty = None,
    symmetry: Annotated[_Symmetry, typer.Option(help="The pattern of the clues.")] = "none",
    uniform: Uniform = False,
    output: options.Output = None,
    rules: options.Rules = None,
    uses: options.Uses = None,
    lets: options.Lets = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = "auto",
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Dig puzzles with one solution: a line each, or with -o a dataset to train on."""
    if blanks is not None and minimal:
        raise bad_input("--blanks and --minimal exclude each other")
    span, chosen = (
        blank_range(blanks),
        options.world_or_last("digging", _DEFAULT_WORLD, world, rules, uses, lets),
    )
    if output is not None:
        from gw.worlds.datasets import dig_dataset

        with show_build("dig", output) as progress:
            dataset = dig_dataset(
                chosen,
                output,
                count,
                blanks=span,
                symmetry=symmetry,
                difficulty=difficulty,
                minimal=minimal,
                uniform=uniform,
                seed=seed,
                engine=engine,
                jobs=jobs,
                timeout=timeout,
                force=force,
                progress=progress,
            )
        show_dataset(dataset, as_json)
        return

    from gw.compiler.digging import Digger
    from gw.compiler.digging.repeats import Repeats
    from gw.compiler.support.jobs import Deadline

    seed = secrets.randbits(32) if seed is None else seed
    deadline = Deadline.after(timeout)
    digger = Digger(chosen, engine=engine, uniform=uniform, deadline=deadline, expected=count)
    batches = digger.batches(
        seed, range(count), span, symmetry, jobs, difficulty=difficulty, minimal=minimal
    )
    note(f"seed {seed}, {digger.sampling} sampling of grids")
    if digger.has_one_grid:
        note(f"{chosen.name} already has one solution, so it needs no givens; `gw solve` shows it")
    repeats = Repeats()
    with show_progress("dig") as progress:
        done = 0
        for dug in batches:
            texts = _texts(digger, dug, seed, as_json)
            if difficulty and (as_json or sys.stdout.isatty()):
                form = (
                    '{}, "difficulty": {}, "word": "{}"}}' if as_json else "{}, difficulty: {} {}"
                )
                rated = zip(texts, digger.difficulties(*dug), strict=True)
                texts = (form.format(text.removesuffix("}"), n, difficulty) for text, n in rated)
            sys.stdout.write("\n".join(texts) + "\n")
            sys.stdout.flush()
            if count == 1 and not as_json and not sys.stdout.isatty():
                note(next(_measure_texts(digger, dug)))
            repeats.add(dug.puzzles)
            progress(done := done + len(dug.puzzles), count, "")
    if repeated := repeats.count():
        among = f"the first {repeats.seen:,}" if repeats.seen < count else f"the {count:,}"
        note(f"{repeated:,} of {among} puzzles repeat an earlier one")


def _texts(digger: "Digger", dug: "Dug", seed: int, as_json: bool) -> Iterator[str]:
    from gw.worlds.datasets.formats.grid_text import json_grids, lines

    board = digger.world.board
    if not as_json and not sys.stdout.isatty():
        return iter(lines(board, dug.puzzles))
    if not as_json:
        return map("{}  # {}".format, lines(board, dug.puzzles), _measure_texts(digger, dug))
    measures = _measures(digger, dug)
    grids = json_grids(board, dug.puzzles), json_grids(board, dug.solutions)
    shared = f'"seed": {seed}, "sampling": "{digger.sampling}"'
    return (
        f'{{"puzzle": {puzzle}, "solution": {solution}, '
        f'"clues": {clues}, "guesses": {guesses}, {shared}}}'
        for puzzle, solution, clues, guesses in zip(*grids, *measures, strict=True)
    )


def _measures(digger: "Digger", dug: "Dug") -> tuple[list[int], list[int]]:
    from gw.compiler.grid import BLANK

    clues = (dug.puzzles != BLANK).sum(axis=1) - len(digger.world.board.holes)
    return clues.tolist(), digger.guesses(*dug).tolist()


def _measure_texts(digger: "Digger", dug: "Dug") -> Iterator[str]:
    return map("clues: {}, guesses: {}".format, *_measures(digger, dug))


def blank_range(text: str | None, flag: str = "--blanks") -> range | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:\.\.|-)\s*(\d{1,9})\s*)?", text)):
        raise bad_input(f"{flag} takes a number or a range such as 14..24, not `{text}`")
    low, high = int(found[1]), int(found[2] or found[1])
    if low > high:
        raise bad_input(f"{flag} {text} is empty", hint=f"write {high}..{low}")
    return range(low, high + 1)


@contextmanager
def show_build(label: str, folder: Path) -> Iterator["Progress"]:
    """Progress on a dataset and, if it is cut short, the way to carry on."""
    from gw.compiler.support.jobs import OutOfTime
    from gw.worlds.datasets.store.manifest import STAGING

    try:
        with show_progress(label) as progress:
            yield progress
    except (KeyboardInterrupt, OutOfTime, OSError):
        if os.path.isdir(folder / STAGING):
            note(f"the dataset in {folder} is not finished; the same command resumes it")
        raise


def show_dataset(dataset: "Dataset", as_json: bool) -> None:
    if as_json:
        print_json(dataset.summary())
    else:
        print(dataset)
    sys.stdout.flush()
    # Examples tell a model which world it is in, which is no news where there is only one.
    setup = "examples" if len(dataset.worlds) > 1 else "compiled"
    note(f"to train on it: gw train --setup {setup} --data {shlex.quote(str(dataset.path))}")
