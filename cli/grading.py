"""The command that grades a language model's responses."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gw.cli import options
from gw.cli.display import print_json, print_table

commands = typer.Typer()


@commands.command()
def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A dataset's folder.")],
    responses: Annotated[
        str, typer.Argument(metavar="RESPONSES", help="JSON lines with `id` and `response`, or -.")
    ],
    as_json: options.Json = False,
) -> None:
    """Check a language model's responses to `gw export --format prompts`."""
    from gw.worlds.datasets.formats import prompts

    grades = prompts.grade(folder, responses)
    if as_json:
        print_json(
            {"parts": {n: {"exact_match": g.exact_match, **asdict(g)} for n, g in grades.items()}}
        )
    else:
        rows = ((n, f"{g.exact_match:.1%}", g.responses, g.unreadable) for n, g in grades.items())
        print_table(("part", "exact match", "responses", "unreadable"), rows)
