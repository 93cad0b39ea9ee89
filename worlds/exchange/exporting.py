"""A world and its puzzle in other tools' formats."""

import json
import re
import warnings
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias, get_args

from gw.compiler.grid import blank_grid
from gw.compiler.queries.solving import Answer, solve
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.world import World
from gw.dsl.diagnostics import Diagnostic, bad_input
from gw.worlds.exchange.fpuzzles import drawings, links, writer
from gw.worlds.exchange.fpuzzles.document import LARGEST_SIZE
from gw.worlds.exchange.puzzlink import writer as puzzlink

PuzzleFormat: TypeAlias = Literal["fpuzzles", "fpuzzles-json", "sudokupad", "puzzlink", "line"]

SECONDS_TO_SOLVE = 60.0
_CREDIT = re.compile(r"^#+ *(title|author): *(.*\S)", re.IGNORECASE | re.MULTILINE)


class Exported(NamedTuple):
    text: str
    warnings: list[Diagnostic]


def export_puzzle(
    world: World,
    puzzle: GridLike | None = None,
    *,
    format: PuzzleFormat = "fpuzzles",
    title: str | None = None,
    author: str | None = None,
    timeout: float | None = SECONDS_TO_SOLVE,
) -> str:
    """A link, JSON, or a line of givens. `puzzle` defaults to the world's own.

    A rule that the format cannot say raises `InputError`, which names it. A puzzle that is not
    proved unique within `timeout` goes without a solution, and with a `UserWarning`.
    """
    text, doubts = export(world, puzzle, format, title, author, timeout)
    for doubt in doubts:
        warnings.warn(doubt.title, stacklevel=2)
    return text


def export(
    world: World,
    puzzle: GridLike | None,
    format: PuzzleFormat,
    title: str | None,
    author: str | None,
    timeout: float | None,
) -> Exported:
    if format not in get_args(PuzzleFormat):
        raise bad_input(f"a puzzle's format is one of {', '.join(get_args(PuzzleFormat))}")
    board = world.board
    givens = world.givens if puzzle is None else as_grid(board, puzzle)
    if format == "puzzlink":
        link = puzzlink.write(world, givens)
        return Exported(link, _doubts(solve(world, givens, timeout=timeout)))
    size, target = board.width, "a line" if format == "line" else "f-puzzles"
    if board.height != size or board.symbols != tuple(range(1, size + 1)) or size > LARGEST_SIZE:
        shape = f"an n x n grid of the symbols 1..n, up to n = {LARGEST_SIZE}"
        raise bad_input(f"{target} holds only {shape}")
    if board.holes:
        raise bad_input(f"{target} cannot hold a grid with holes")
    givens = givens or blank_grid(board)
    if format == "line":
        writer.check_plain(world, givens)
        return Exported(givens.line(), _doubts(solve(world, givens, timeout=timeout)))

    fields = _credits(world, title, author) | writer.write(world, givens)
    answer = solve(world, givens, timeout=timeout)
    doubts = _doubts(answer, ", so it goes without a stored solution")
    if answer.status == "unique":
        fields["solution"] = [place + 1 for place in answer.solutions[0].cells]
    if fields.get(drawings.OWN) is True:
        lost = "your own rules go only as drawings and words, so `gw import` cannot read them back"
        doubts.append(Diagnostic(lost, severity="warning"))
    # A bare payload is recognised by how it starts, which is with the size.
    text = json.dumps({"size": size} | fields, separators=(",", ":"))
    if format != "fpuzzles-json":
        text = (links.FPUZZLES if format == "fpuzzles" else links.SUDOKUPAD) + links.pack(text)
    return Exported(text, doubts)


def _credits(world: World, title: str | None, author: str | None) -> dict[str, object]:
    """What was asked for, or else the world's `# Title:` and `# Author:` comments."""
    text = world._sources.files[world._sources.entry] if world._sources else ""
    found = {key.lower(): value for key, value in reversed(_CREDIT.findall(text))}
    return {
        "title": title or found.get("title", PurePath(world.name).stem),
        "author": author or found.get("author", "Anonymous"),
    }


def _doubts(answer: Answer, consequence: str = "") -> list[Diagnostic]:
    if answer.status == "unique":
        return []
    title, hint = {
        "none": ("has no solution", "`gw explain` finds the rules that clash"),
        "multiple": ("has multiple solutions", "`gw solve` shows where two differ"),
        "unknown": ("was not proved unique in time", "allow more time with --timeout"),
    }[answer.status]
    return [Diagnostic(f"this puzzle {title}{consequence}", hint=hint, severity="warning")]
