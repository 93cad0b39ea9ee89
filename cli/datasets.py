"""The commands that build and audit benchmarks."""

from pathlib import Path
from typing import Annotated

import typer

from gw.cli import options
from gw.cli.digging import (
    Blanks,
    Difficulty,
    Minimal,
    Uniform,
    blank_range,
    show_build,
    show_dataset,
)
from gw.cli.display import note, print_json, show_progress

commands = typer.Typer()


@commands.command()
def dataset(
    family: Annotated[
        str, typer.Argument(metavar="[FAMILY]", help="A world with a pool of rules.")
    ] = "paper",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="By default, datasets/FAMILY-SPLIT[-twins]."),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE.toml",
            help="What training may not see: mixed, axis, no-mix, no-apart, l3-dial-N and others.",
        ),
    ] = "mixed",
    draw: Annotated[int, typer.Option(min=0, help="Which independent draw of the split.")] = 0,
    worlds: Annotated[
        int | None, typer.Option(min=1, help="Training worlds: 500, or what the family can spare.")
    ] = None,
    puzzles: Annotated[int, typer.Option(min=1, help="Training puzzles in each.")] = 2000,
    test_worlds: Annotated[int, typer.Option(min=1, help="Worlds in each of L1 to L3.")] = 30,
    test_puzzles: Annotated[
        int | None, typer.Option(min=1, help="Held-out puzzles a world: 200, or --puzzles if less.")
    ] = None,
    blanks: Blanks = None,
    minimal: Minimal = False,
    difficulty: Difficulty = None,
    twins: Annotated[
        bool,
        typer.Option("--twins", help="Pose each puzzle in two worlds, with two solutions."),
    ] = False,
    guesses: Annotated[
        str | None,
        typer.Option(metavar="LOW..HIGH", help="Guesses a puzzle takes, matched across levels."),
    ] = None,
    completions: Annotated[
        str | None,
        typer.Option(metavar="LOW..HIGH", help="Its completions under the base, matched likewise."),
    ] = None,
    min_grids: Annotated[
        int | None, typer.Option(min=1, help="The fewest grids that make a world.")
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(help="Allow no overlap with training. --no-strict is the paper's protocol."),
    ] = True,
    uniform: Uniform = False,
    lets: options.Lets = None,
    seed: options.Seed = 0,
    engine: options.EngineChoice = "auto",
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Build a benchmark from a family: training worlds, and the test levels L0 to L3."""
    from gw.worlds.datasets import build_dataset

    name = f"{Path(family).stem}-{Path(split).stem}{'-twins' * twins}"
    name += f"-{difficulty}" if difficulty else ""
    output = output or Path("datasets", name)
    time_left = options.countdown(timeout)
    with show_build("dataset", output) as progress:
        built = build_dataset(
            options.open_world(family, None, None, lets, timeout),
            output,
            split=split,
            draw=draw,
            worlds=worlds,
            puzzles=puzzles,
            test_worlds=test_worlds,
            test_puzzles=test_puzzles,
            blanks=blank_range(blanks),
            minimal=minimal,
            difficulty=difficulty,
            twins=twins,
            guesses=blank_range(guesses, "--guesses"),
            completions=blank_range(completions, "--completions"),
            min_grids=min_grids,
            strict=strict,
            uniform=uniform,
            seed=seed or 0,
            engine=engine,
            jobs=jobs,
            timeout=time_left(),
            force=force,
            progress=progress,
        )
    show_dataset(built, as_json)


@commands.command()
def audit(
    folder: options.DatasetArgument,
    sample: Annotated[int, typer.Option(min=1, help="Puzzles of each part to prove unique.")] = 500,
    every: Annotated[bool, typer.Option("--all", help="Prove every puzzle unique.")] = False,
    induce: Annotated[
        int | None,
        typer.Option(min=0, help="Worlds a level for the baseline `induced`: 6, or 0 to skip it."),
    ] = None,
    engine: options.EngineChoice = "auto",
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> None:
    """Re-prove what a dataset claims, and report its overlaps and baselines."""
    from gw.worlds.datasets.audits import auditing

    with show_progress("audit") as progress:
        size = None if every else sample
        report = auditing.audit(
            folder, sample=size, induce=induce, engine=engine, timeout=timeout, progress=progress
        )
    if as_json:
        print_json(report.fields())
    else:
        print(report)
    if not report.ok:
        note(f"error: the audit failed: {report.problems[0]}")
        raise typer.Exit(1)
