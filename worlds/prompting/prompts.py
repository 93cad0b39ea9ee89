"""A puzzle as text that a language model, or a person, can solve."""

import re
from collections.abc import Iterable

from gw.compiler.grid import Grid
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.world import World
from gw.worlds.wording import in_words
from gw.worlds.wording.headings import heading

_CELL = re.compile(r"\br\d+c\d+\b")
_CONDITION_IN_A_SUM = re.compile(r"[-+*] \([^()]{1,80} (?:[=!<>]=?|in) ")


def prompt(
    world: World, puzzle: GridLike, *, describe: bool = True, examples: Iterable[GridLike] = ()
) -> str:
    """The rules in words, any solved `examples`, the puzzle, and how to answer.

    They follow the file's own `# Rules:`, if it has any. Without `describe`, only the rules of
    the world's file are stated, and none that were added.
    """
    shown = (as_grid(world.board, grid) for grid in examples)
    return introduction(world, describe) + task(as_grid(world.board, puzzle), shown)


def introduction(world: World, describe: bool) -> str:
    board = world.board
    rules = in_words(world.rules if describe else world.base, board)
    if not describe and (world.pool or world.added):
        rules.append("Further rules may hold, which are not stated.")
    text = "".join(f"- {rule}\n" for rule in rules)
    notes = {
        "The first row follows the last.": board.wrap_rows,
        "The first column follows the last.": board.wrap_cols,
        "A # is a hole, which holds no symbol and stays # in your answer.": board.holes,
        "r1c2 is the cell in row 1, column 2.": _CELL.search(text),
        "In arithmetic, a condition counts as 1 or 0.": _CONDITION_IN_A_SUM.search(text),
    }
    symbols = " ".join(map(str, board.symbols))
    opening = f"Complete this {board.height}x{board.width} grid with the symbols {symbols}."
    opening = " ".join([opening, *(note for note, needed in notes.items() if needed)])
    if describe and (stated := heading(world, "rules")):
        title = heading(world, "title")
        opening = f"{title}{': ' * bool(title)}{stated}\n\n{opening}"
    return f"{opening}\n\nRules:\n{text}" if text else f"{opening}\n"


def task(puzzle: Grid, examples: Iterable[Grid]) -> str:
    return (
        "".join(f"\nA grid that obeys every rule:\n{grid}\n" for grid in examples)
        + f"\nPuzzle, with . for a blank:\n{puzzle}\n"
        + "\nGive the whole grid, a row a line, between <answer> and </answer>."
    )
