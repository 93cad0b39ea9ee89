"""What is wrong with a puzzle that someone has begun to fill in."""

from dataclasses import replace

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import BLANK, Grid, blank_grid
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World


def starting_point(world: World, puzzle: Grid) -> Grid:
    """The world's givens, unless the puzzle is plainly another one. Else the blank grid."""
    if world.givens:
        pairs = zip(world.givens.cells, puzzle.cells, strict=True)
        kept = [given == held for given, held in pairs if BLANK not in (given, held)]
        if all(kept) or 2 * sum(kept) > len(kept):
            return world.givens
    return blank_grid(world.board)


def filled_in(start: Grid, puzzle: Grid) -> Grid:
    """The puzzle, with any givens of `start` that it leaves out."""
    written = puzzle.cells
    cells = tuple(a if a != BLANK else b for a, b in zip(written, start.cells, strict=True))
    marks = dict(start.marks) | dict(puzzle.marks)
    return replace(
        puzzle, cells=cells, marks=tuple(m for m in marks.items() if cells[m[0]] == BLANK)
    )


def wrong_cells(puzzle: Grid, solution: Grid) -> list[ir.Cell]:
    """The cells whose symbol, or whose pencil marks, rule the solution out."""
    masks = domains_of(puzzle.board, puzzle)
    return [cell for cell, right in enumerate(solution.cells) if not masks[cell] >> right & 1]


def suspects(
    world: World, start: Grid, puzzle: Grid, engine: EngineName, deadline: Deadline
) -> list[ir.Cell]:
    """Of a puzzle with no solution: the cells of which any one, if cleared, brings one back."""
    board, anything = world.board, full_mask(world.board)
    given, masks = domains_of(board, start), domains_of(board, puzzle)
    judge = open_engine(world, engine, expected=board.size)
    return [
        cell
        for cell, mask in enumerate(masks)
        if mask not in (given[cell], anything)
        and judge.find([*masks[:cell], given[cell], *masks[cell + 1 :]], deadline) is not None
    ]
