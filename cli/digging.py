"""`gw dig`, and the flags that it shares with `gw dataset`."""

import os
import re
import secrets
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gw.cli import generating, options
from gw.cli.display import note, print_json, show_progress
from gw.dsl.diagnostics import bad_input

if TYPE_CHECKING:
    from gw.compiler.digging import Digger, Dug
    from gw.compiler.support.jobs import Progress
    from gw.worlds.datasets import Dataset
    from gw.worlds.drawing.sheets import Entry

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
    all_clues: Annotated[
        bool, typer.Option("--all-clues", help="Keep every clue, and dig only givens.")
    ] = False,
    draft: Annotated[
        str | None,
        typer.Option(metavar="FILE.gw|PUZZLE", help="Keep its clues and givens; add the fewest."),
    ] = None,
    solution: Annotated[
        str | None, typer.Option(metavar="GRID", help="The solution that each puzzle has.")
    ] = None,
    chars: options.Chars = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE.pdf", help="Write the puzzles as pages to print.")
    ] = None,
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
    """Dig puzzles with one solution: as text, as a --sheet, or with -o as a dataset to train on."""
    if blanks is not None and minimal:
        raise bad_input("--blanks and --minimal exclude each other")
    if sheet is not None:
        generating.check_sheet(sheet, count, force)
    time_left = options.countdown(timeout)
    span, is_world = blank_range(blanks), draft is not None and draft.lower().endswith(".gw")
    if draft is not None and is_world:
        chosen = generating.with_draft(world, draft, rules, uses, lets)
    else:
        chosen = options.world_or_last("digging", _DEFAULT_WORLD, world, rules, uses, lets, timeout)
    timeout = time_left()
    own_work = "--draft" if draft is not None else "--solution" if solution is not None else None
    if output is not None and (other := own_work or (sheet and "--sheet")):
        raise bad_input(f"-o writes a dataset, which takes no {other}")
    if chars is not None and not own_work:
        raise bad_input("--chars says how to read --draft or --solution, and goes with no other")
    if all_clues and not chosen.is_generator:
        raise bad_input(f"{chosen.name} has no `clues`, so --all-clues has none to keep")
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
                all_clues=all_clues,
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

    seed = secrets.randbits(32) if seed is None else seed
    if chosen.is_generator or own_work:
        from gw.worlds.generating import generate

        flags = {"--blanks": blanks is not None, "--uniform": uniform}
        for flag in (flag for flag, is_given in flags.items() if is_given):
            raise bad_input(f"{flag} does not go with {own_work or 'a world that has `clues`'}")
        made = generate(
            chosen,
            count,
            symmetry=symmetry,
            difficulty=difficulty,
            minimal=minimal,
            all_clues=all_clues,
            draft=is_world or options.one_grid(chosen, draft, chars) or False,
            solution=options.one_grid(chosen, solution, chars),
            seed=seed,
            engine=engine,
            jobs=jobs,
            timeout=timeout,
        )
        note(f"seed {seed}")
        puzzles = generating.shown(chosen, made, count, as_json, quiet=sheet is not None)
        entries = [(p.world, p.givens, p.solution, p.difficulty) for p in puzzles if sheet]
        if sheet is not None:
            generating.write_sheet(entries, sheet, seed, force)
        return
    from gw.compiler.digging import Digger
    from gw.compiler.support.jobs import Deadline
    from gw.worlds.datasets.store.fingerprints import Repeats

    deadline = Deadline.after(timeout)
    digger = Digger(chosen, engine=engine, uniform=uniform, deadline=deadline, expected=count)
    batches = digger.batches(
        seed, range(count), span, symmetry, jobs, difficulty=difficulty, minimal=minimal
    )
    note(f"seed {seed}, {digger.sampling} sampling of grids")
    if digger.has_one_grid:
        note(f"{chosen.name} already has one solution, so it needs no givens; `gw solve` shows it")
    repeats, entries = Repeats(), []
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
            if sheet is not None:
                entries += _entries(digger, dug)
            if sheet is None or as_json:
                sys.stdout.write("\n".join(texts) + "\n")
            sys.stdout.flush()
            if count == 1 and not as_json and not sys.stdout.isatty():
                note(next(_measure_texts(digger, dug)))
            repeats.add(dug.puzzles)
            progress(done := done + len(dug.puzzles), count, "")
    if repeated := repeats.count():
        among = f"the first {repeats.seen:,}" if repeats.seen < count else f"the {count:,}"
        note(f"{repeated:,} of {among} puzzles repeat an earlier one")
    if sheet is not None:
        generating.write_sheet(entries, sheet, seed, force)


def _entries(digger: "Digger", dug: "Dug") -> Iterator["Entry"]:
    from gw.compiler.grid import Grid

    world = digger.world
    grids = ([Grid(world.board, tuple(row)) for row in rows.tolist()] for rows in dug)
    return zip(repeat(world), *grids, digger.difficulties(*dug))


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
    from gw.compiler.ir import reads_a_graph

    if as_json:
        print_json(dataset.summary())
    else:
        print(dataset)
    sys.stdout.flush()
    # Examples tell a model which world it is in, which is no news where there is only one.
    # Only `compiled` takes a larger grid.
    setup = "examples" if len(dataset.worlds) > 1 and not dataset.larger else "compiled"
    if setup == "compiled" and any(map(reads_a_graph, dataset.world(0).constraints)):
        setup = "none"  # The compiled graph cannot say what is connected.
    flag = "" if dataset.is_generated else f" --setup {setup}"
    note(f"to train on it: gw train{flag} --data {shlex.quote(str(dataset.path))}")
