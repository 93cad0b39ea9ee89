"""What `gw dig` does with clues, drafts and sheets."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gw.cli import options
from gw.cli.display import note, print_json, show_progress
from gw.dsl.diagnostics import bad_input

if TYPE_CHECKING:
    from gw.compiler.world import World
    from gw.worlds.drawing.sheets import Entry
    from gw.worlds.generating import GeneratedPuzzle

_MOST_ON_A_SHEET = 1_000
_FEWEST = "proved: no fewer clues finish this draft"
_FEW = "not proved to be the fewest clues that finish this draft"


def with_draft(
    world: str | None,
    draft: str,
    rules: list[str] | None,
    uses: list[str] | None,
    lets: list[str] | None,
) -> "World":
    """WORLD with the draft's rules and givens, or the draft alone."""
    if world is None or Path(world).resolve() == Path(draft).resolve():
        return options.open_world(draft, rules, uses, lets)
    from gw.worlds.loading import load

    own = load(draft).board
    board = load(world, use=uses or (), let=options.assignments("--let", lets)).board
    if (own.height, own.width) != (board.height, board.width):
        sizes = f"{draft} is {own.height}x{own.width}, and {world} {board.height}x{board.width}"
        raise bad_input(sizes, hint=f"set the size, as with `--let size={own.width}`")
    return options.open_world(world, rules, [*(uses or ()), draft], lets)


def check_sheet(path: Path, count: int, force: bool) -> None:
    """Before any puzzle is made."""
    from gw.compiler.support.files import refuse_existing

    if path.suffix.lower() != ".pdf":
        raise bad_input(f"a sheet cannot be {path}", hint="end its name with .pdf")
    if count > _MOST_ON_A_SHEET:
        raise bad_input(f"{count:,} puzzles are past a sheet's limit of {_MOST_ON_A_SHEET:,}")
    refuse_existing(path, force)


def write_sheet(entries: "list[Entry]", path: Path, seed: int, force: bool) -> None:
    from gw.worlds.drawing.sheets import save_sheet

    with show_progress("sheet") as progress:
        save_sheet(entries, path, footer=f"gw, seed {seed}", force=force, progress=progress)
    note(f"wrote {path}")


def shown(
    world: "World", puzzles: "Iterable[GeneratedPuzzle]", count: int, as_json: bool, quiet: bool
) -> "Iterator[GeneratedPuzzle]":
    """Print each as it passes: a picture on a terminal, and otherwise what `gw solve` reads."""
    from gw.worlds.drawing import show

    seen: set[int] = set()
    with show_progress("dig") as progress:
        for number, puzzle in enumerate(puzzles, 1):
            if as_json:
                print_json(_fields(puzzle))
            elif quiet:
                pass
            elif not world.is_generator:
                print(puzzle.givens.line())
            elif sys.stdout.isatty():
                rating = f"difficulty: {puzzle.difficulty:.2f} {puzzle.word}"
                print("\n" * (number > 1) + show(puzzle.world, legend=False))
                print(rating, *filter(None, [puzzle.link]), sep="\n")
            else:
                print("\n" * (number > 1) + puzzle.text, end="")
            sys.stdout.flush()
            if puzzle.is_fewest is not None:
                note(_FEWEST if puzzle.is_fewest else _FEW)
            seen.add(hash(puzzle.text))
            progress(number, count, "")
            yield puzzle
    if repeated := count - len(seen):
        note(f"{repeated:,} of the {count:,} puzzles repeat an earlier one")


def _fields(puzzle: "GeneratedPuzzle") -> dict[str, object]:
    return {
        "puzzle": puzzle.givens.rows(),
        "solution": puzzle.solution.rows(),
        "clues": puzzle.givens.clues + len(puzzle.clues),
        "rules": puzzle.clues,
        "difficulty": puzzle.difficulty,
        "word": puzzle.word,
        "fewest": puzzle.is_fewest,
        "seed": puzzle.seed,
        "world": puzzle.text,
        "link": puzzle.link,
    }
