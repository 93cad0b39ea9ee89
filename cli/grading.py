"""The command that grades a language model's responses."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gw.cli import options
from gw.cli.display import note, print_json, print_table

commands = typer.Typer()


@commands.command()
def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A dataset's folder.")],
    responses: Annotated[
        str, typer.Argument(metavar="RESPONSES", help="JSON lines with `id` and `response`, or -.")
    ],
    subset: Annotated[
        bool, typer.Option("--subset", help="Only some prompts were asked: leave out the others.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Check a language model's responses to `gw export --format prompts`."""
    from gw.worlds.datasets.dataset import open_dataset
    from gw.worlds.datasets.formats import grading

    dataset = open_dataset(folder)
    found = grading.read_responses(dataset, responses)
    grades = grading.grade_parts(dataset, found, subset)
    if found.told is None:
        note(f"note: these ids name no dataset, so they are taken to be those of {folder}")
    if not subset and (unanswered := sum(each.unanswered for each in grades.values())):
        note(f"note: unanswered prompts are wrong ({unanswered:,}); add --subset if not asked")
    if as_json:
        print_json({"parts": {name: asdict(each) for name, each in grades.items()}})
        return
    print_table(
        ("part", "exact match", "prompts", "responses", "unreadable", "unanswered"),
        (
            (
                name,
                f"{each.exact_match:.1%}",
                each.prompts
                if each.prompts == each.puzzles
                else f"{each.prompts} of {each.puzzles}",
                each.responses,
                each.unreadable,
                each.unanswered,
            )
            for name, each in grades.items()
        ),
    )
