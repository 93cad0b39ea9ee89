"""The command that grades a language model's responses."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gw.cli import options
from gw.cli.display import note, print_json, print_table, show_progress

commands = typer.Typer()


@commands.command()
def grade(
    folder: options.DatasetArgument,
    responses: Annotated[
        str,
        typer.Argument(
            metavar="RESPONSES", help="JSON lines with `id` and `response`, an Inspect log, or -."
        ),
    ],
    subset: Annotated[
        bool, typer.Option("--subset", help="Only some prompts were asked: leave out the others.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="Keep the grades in this folder, for `gw report`."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The model's name in a report; by default, that folder's.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Check a language model's responses to `gw export --format prompts`."""
    from gw.worlds.datasets.audits.baselines import percent
    from gw.worlds.datasets.dataset import open_dataset
    from gw.worlds.datasets.formats import graded, grading

    dataset = open_dataset(folder)
    found = grading.read_responses(dataset, responses)
    grades = grading.grade_parts(dataset, found, subset)
    if found.told is None:
        note(f"note: these ids name no dataset, so they are taken to be those of {folder}")
    if not subset and (unanswered := sum(each.unanswered for each in grades.values())):
        note(f"note: unanswered prompts are wrong ({unanswered:,}); add --subset if not asked")
    if output:
        model = name or output.resolve().name
        with show_progress("grade") as progress:
            graded.save_graded(
                output, model, dataset, found, subset=subset, force=force, progress=progress
            )
        note(f"wrote {output / graded.GRADED}")
    if as_json:
        print_json({"parts": {part: asdict(each) for part, each in grades.items()}})
        return
    twins = ["both twins"] * dataset.twins
    rows = (
        (
            part,
            percent(each.exact_match),
            *[percent(each.both_twins)] * dataset.twins,
            each.prompts if each.prompts == each.puzzles else f"{each.prompts} of {each.puzzles}",
            *(each.responses, each.unreadable, each.unanswered),
        )
        for part, each in grades.items()
    )
    counts = "prompts", "responses", "unreadable", "unanswered"
    print_table(("part", "exact match", *twins, *counts), rows)
