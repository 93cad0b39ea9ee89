"""Pictures, and other tools' formats: `gw show`, `gw import` and `gw export`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import typer

from gw.cli.digging import show_build, show_dataset
from gw.cli.display import note, print_json, show_progress
from gw.cli.options import (
    Chars,
    Force,
    Json,
    Lets,
    Output,
    Rules,
    Timeout,
    Uses,
    WorldArgument,
    one_puzzle,
    open_world,
)
from gw.dsl.diagnostics import bad_input

commands = typer.Typer()

Puzzle = Annotated[
    str | None, typer.Option("--puzzle", help="A typed puzzle, a file or -, in place of `given`.")
]
Format = Literal[
    "fpuzzles",
    "fpuzzles-json",
    "sudokupad",
    "puzzlink",
    "line",
    "jsonl",
    "csv",
    "hrm",
    "prompts",
    "steps",
]


@commands.command()
def show(
    world: WorldArgument,
    puzzle: Puzzle = None,
    solution: Annotated[
        bool, typer.Option("--solution", help="Solve the puzzle, and draw its solution.")
    ] = False,
    timeout: Timeout = None,
    output: Output = None,
    legend: Annotated[bool, typer.Option(help="List the rules beside the picture.")] = True,
    chars: Chars = None,
    rules: Rules = None,
    uses: Uses = None,
    lets: Lets = None,
    force: Force = False,
) -> None:
    """Draw the grid, its givens and its rules: as text, or with -o as SVG, PNG or PDF."""
    from gw.worlds import drawing

    loaded, givens = one_puzzle(open_world(world, rules, uses, lets), puzzle, chars)
    solved = None
    if solution:
        from gw.compiler.queries.solving import solve

        answer = solve(loaded, givens, timeout=timeout)
        if answer.status != "unique":
            note(str(answer).partition("\n")[0] + "; one is drawn" * (answer.status == "multiple"))
        if (solved := answer.solution) is None:
            raise typer.Exit(1)
    if output is None:
        print(drawing.show(loaded, givens, solution=solved, legend=legend))
    else:
        drawing.save_picture(loaded, output, givens, solution=solved, legend=legend, force=force)
        note(f"wrote {output}")


@commands.command("import")
def import_(
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE_OR_URL",
            help="A puzz.link or f-puzzles link, JSON, a Sudoku line, or a CSV.",
        ),
    ],
    output: Output = None,
    world: Annotated[
        str | None, typer.Option(help="For a CSV: its world, if not the Sudoku of its size.")
    ] = None,
    chars: Chars = None,
    ignore_drawings: Annotated[
        bool,
        typer.Option("--ignore-drawings", help="Leave out drawn marks that have no constraint."),
    ] = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Turn a puzzle into a .gw file, or a CSV of puzzles into a dataset. Nothing is fetched."""
    is_table = source.lower().endswith((".csv", ".tsv")) or _is_folder(source)
    if is_table and (output is None or output.suffix != ".gw"):
        _refuse_flags("a dataset", {"--ignore-drawings": ignore_drawings})
        _import_dataset(Path(source), output, world, chars, force, as_json)
        return
    from gw.worlds.exchange import import_puzzle

    _refuse_flags("a puzzle", {"--world": world})
    imported = import_puzzle(source, chars=chars, ignore_drawings=ignore_drawings)
    for warning in imported.warnings:
        note(str(warning))
    if output is not None or not as_json:
        _emit(imported.text, output, force)
    if as_json:
        names = [rule.name for rule in imported.world.rules]
        titles = [warning.title for warning in imported.warnings]
        print_json({"text": imported.text, "rules": names, "warnings": titles})


@commands.command()
def export(
    source: Annotated[str, typer.Argument(metavar="WORLD_OR_DIR", help="A world, or a dataset.")],
    format: Annotated[
        Format, typer.Option(help="The first five are for a world, the others for a dataset.")
    ],
    output: Output = None,
    puzzle: Puzzle = None,
    chars: Chars = None,
    rules: Rules = None,
    uses: Uses = None,
    lets: Lets = None,
    title: Annotated[str | None, typer.Option(help="A link's title.")] = None,
    author: Annotated[str | None, typer.Option(help="A link's author.")] = None,
    timeout: Timeout = None,
    parts: Annotated[
        list[str] | None, typer.Option("--part", help="Only this part of a dataset, such as L1.")
    ] = None,
    setup: Annotated[
        Literal["none", "description", "examples"] | None,
        typer.Option(help="What a prompt says of the rules."),
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="Solved grids in each prompt.")] = 2,
    force: Force = False,
) -> None:
    """Write a puzzle for puzz.link, f-puzzles or SudokuPad, or a dataset for other code."""
    match format:
        case "jsonl" | "csv" | "hrm" | "prompts" | "steps":
            from gw.worlds.datasets.formats.exporting import export_dataset

            flags = {
                "--puzzle": puzzle,
                "--chars": chars,
                "--rule": rules,
                "--use": uses,
                "--let": lets,
                "--title": title,
                "--author": author,
                "--timeout": timeout,
            }
            _refuse_flags("a dataset", flags)
            with show_progress("exporting") as progress:
                export_dataset(
                    source,
                    format,
                    output,
                    parts=parts or (),
                    setup=setup,
                    examples=examples,
                    force=force,
                    progress=progress,
                )
        case _:
            from gw.worlds.exchange import exporting

            _refuse_flags("a puzzle", {"--part": parts, "--setup": setup})
            if _is_folder(source) and os.path.exists(Path(source, "manifest.json")):
                hint = "a dataset's formats are jsonl, csv, hrm, prompts and steps"
                raise bad_input(f"the format {format} is for a world, not a dataset", hint=hint)
            if format == "fpuzzles" and output is not None and output.suffix == ".json":
                format = "fpuzzles-json"
            world = open_world(source, rules, uses, lets, timeout)
            world, givens = one_puzzle(world, puzzle, chars, timeout)
            seconds = exporting.SECONDS_TO_SOLVE if timeout is None else timeout
            text, warnings = exporting.export(world, givens, format, title, author, seconds)
            for warning in warnings:
                note(str(warning))
            _emit(text + "\n", output, force)


def _import_dataset(
    source: Path,
    output: Path | None,
    world: str | None,
    chars: str | None,
    force: bool,
    as_json: bool,
) -> None:
    from gw.worlds.datasets.formats.importing import import_csv

    if output is None:
        raise bad_input("a CSV becomes a dataset", hint="name its folder with -o DIR")
    with show_build("importing", output) as progress:
        dataset = import_csv(
            source, output, world=world, chars=chars, force=force, progress=progress
        )
    note("of the columns, only the questions and the answers are kept")
    show_dataset(dataset, as_json)


def _is_folder(name: str) -> bool:
    return bool(name.strip(".")) and os.path.isdir(name)


def _refuse_flags(subject: str, flags: Mapping[str, object]) -> None:
    if given := [flag for flag, value in flags.items() if value]:
        raise bad_input(f"{given[0]} does not apply to {subject}")


def _emit(text: str, output: Path | None, force: bool) -> None:
    from gw.compiler.support.files import write_output

    if output is None:
        print(text, end="")
    else:
        write_output(output, text, force)
        note(f"wrote {output}")
