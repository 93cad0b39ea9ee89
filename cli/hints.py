"""The commands that solve as a person does: `gw hint`, `gw rate` and `gw solve --steps`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gw.cli import options
from gw.cli.display import note, print_json, show_progress

if TYPE_CHECKING:
    from gw.compiler.grid import Grid
    from gw.compiler.support.jobs import Deadline
    from gw.compiler.world import World
    from gw.worlds.drawing.marks import Scene

commands = typer.Typer()


@commands.command("hint", cls=options.TakesGrids)
def hint_command(
    world: options.WorldArgument,
    puzzle: Annotated[
        str | None,
        typer.Argument(
            metavar="[PUZZLE]", help="The grid as far as it is filled: typed, a file or -."
        ),
    ] = None,
    givens: Annotated[
        str | None,
        typer.Option(help="The puzzle as it began, to find mistakes. By default, the world's."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Draw the hint as SVG, PNG or PDF.")
    ] = None,
    chars: options.Chars = None,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    engine: options.EngineChoice = "auto",
    timeout: options.Timeout = None,
    force: options.Force = False,
    json: options.Json = False,
) -> None:
    """Show the easiest next step and why it holds, or the mistake in what is filled in."""
    from gw.compiler.deduction.mistakes import starting_point
    from gw.compiler.queries.rating import posed
    from gw.compiler.support.jobs import Deadline
    from gw.worlds import hint
    from gw.worlds.drawing import save_scene
    from gw.worlds.drawing.scene import scene_of
    from gw.worlds.drawing.terminal import as_text
    from gw.worlds.posing import may_bring_rules

    deadline, loaded = Deadline.after(timeout), options.open_world(world, rule, use, let, timeout)
    # A record goes first, since the other grid is read on its board. Stdin can be read only once.
    is_late = may_bring_rules(puzzle) if givens == "-" else not may_bring_rules(givens)
    loaded, start = options.one_puzzle(loaded, None if is_late else givens, chars, timeout)
    loaded, so_far = options.one_puzzle(loaded, puzzle, chars, timeout, marks=True)
    if is_late:
        loaded, start = options.one_puzzle(loaded, givens, chars, timeout)
    grid = posed(loaded, so_far or start)
    start = start or starting_point(loaded, grid)
    spelt, (typed, given) = _spelt(loaded, [grid, start], chars)
    found = hint(spelt, typed, givens=given, engine=engine, timeout=deadline.remaining)

    board = loaded.board
    numbers = {board.cell_name(cell): cell for cell in range(board.size)}
    focus = tuple(numbers[name] for name in found.cells)
    reasons = tuple(numbers[name] for name in found.step.cells) if found.step else ()
    filled = replace(found.puzzle, board=board, marks=())
    shown = (
        replace(filled, cells=tuple(map(min, start.cells, filled.cells))) if start.clues else filled
    )

    def scene() -> "Scene":
        return replace(scene_of(loaded, shown, filled), focus=focus, reasons=reasons)

    if output is not None:
        save_scene(scene(), output, legend=True, force=force)
        note(f"wrote {output}")
    if json:
        step, then = found.step and found.step.as_json(), [each.as_json() for each in found.then]
        fields = {"status": found.status, "text": found.text, "cells": found.cells}
        print_json({**fields, "step": step, "then": then})
        return
    print(found)
    if focus and output is None:
        print(f"\n{as_text(scene(), lists_rules=False)}")


@commands.command("rate", cls=options.TakesGrids)
def rate_command(
    world: options.WorldArgument,
    puzzles: options.Puzzles = None,
    chars: options.Chars = None,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    engine: options.EngineChoice = "auto",
    timeout: options.Timeout = None,
    json: options.Json = False,
) -> None:
    """Say how hard puzzles are: a number, and easy, medium, hard or fiendish."""
    from gw.compiler.queries.rating import rate_all
    from gw.compiler.support.jobs import Deadline

    deadline, loaded = Deadline.after(timeout), options.open_world(world, rule, use, let, timeout)
    groups = options.many_puzzles(loaded, puzzles, chars, timeout)
    total = sum(len(group.grids) for group in groups)
    ratings = (rating for group in groups for rating in rate_all(*group, engine, deadline))
    with show_progress("rating") as progress:
        for number, rating in enumerate(ratings, 1):
            if json:
                print_json(
                    {"status": rating.status, "difficulty": rating.difficulty, "word": rating.word}
                )
            else:
                print(rating)
            progress(number, total, "")


def print_steps(
    puzzles: Sequence[tuple["World", "Grid"]],
    chars: str | None,
    engine: str,
    deadline: "Deadline",
    json: bool,
) -> None:
    from gw.worlds import steps

    with show_progress("explaining") as progress:
        for number, (world, grid) in enumerate(puzzles, 1):
            spelt, [puzzle] = _spelt(world, [grid], chars)
            found = steps(
                spelt, puzzle, engine=engine, timeout=deadline.remaining, progress=progress
            )
            if json:
                solution = found.solution and found.solution.rows()
                path = [step.as_json() for step in found.steps]
                print_json({"status": found.status, "solution": solution, "steps": path})
            else:
                print(f"puzzle {number}:\n" * (len(puzzles) > 1) + str(found))


def _spelt(
    world: "World", grids: Sequence["Grid"], chars: str | None
) -> tuple["World", list["Grid"]]:
    """The same, with symbols that read as the puzzles were typed."""
    if chars is None:
        return world, list(grids)
    from gw.compiler.reading.notation import Notation

    board = replace(world.board, symbols=tuple(Notation(world.board, chars).names))
    return replace(world, board=board, givens=None), [replace(g, board=board) for g in grids]
