"""Symmetric patterns of clues."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, TypeAlias, get_args

from gw.compiler.grid import Board
from gw.compiler.ir import Cell, symbols_of
from gw.dsl.diagnostics import bad_input

SymmetryName: TypeAlias = Literal[
    "none", "rotate180", "rotate90", "mirror", "flip", "diagonal", "antidiagonal", "full"
]
Orbits: TypeAlias = tuple[tuple[Cell, ...], ...]

# From a row, a column, the last row and the last column to another row and column.
_Move: TypeAlias = Callable[[int, int, int, int], tuple[int, int]]
_MOVES: dict[str, _Move] = {
    "none": lambda row, col, bottom, right: (row, col),
    "rotate180": lambda row, col, bottom, right: (bottom - row, right - col),
    "rotate90": lambda row, col, bottom, right: (col, bottom - row),
    "mirror": lambda row, col, bottom, right: (row, right - col),
    "flip": lambda row, col, bottom, right: (bottom - row, col),
    "diagonal": lambda row, col, bottom, right: (col, row),
    "antidiagonal": lambda row, col, bottom, right: (right - col, bottom - row),
}
_SQUARE_ONLY = {"rotate90", "diagonal", "antidiagonal"}


@lru_cache(maxsize=16)
def images_of(height: int, width: int, symmetry: SymmetryName) -> tuple[tuple[Cell, ...], ...]:
    """Where each motion of the symmetry takes each cell. The first moves none."""
    if symmetry not in get_args(SymmetryName):
        choices = ", ".join(get_args(SymmetryName))
        raise bad_input(f"`{symmetry}` is not a symmetry", hint=f"choose one of {choices}")
    if symmetry in _SQUARE_ONLY and height != width:
        raise bad_input(f"the symmetry {symmetry} needs a square grid, not {height}x{width}")
    names = [symmetry] if symmetry != "full" else list(_MOVES)
    moves = [_MOVES[name] for name in names if height == width or name not in _SQUARE_ONLY]
    images = [tuple(range(height * width))]
    for image in images:
        for move in moves:
            places = (move(*divmod(cell, width), height - 1, width - 1) for cell in image)
            if (moved := tuple(row * width + col for row, col in places)) not in images:
                images.append(moved)
    return tuple(images)


@lru_cache(maxsize=16)
def orbits_of(board: Board, symmetry: SymmetryName) -> Orbits:
    """The sets of cells that are blanked together, in reading order. A hole is in none."""
    holes, images = set(board.holes), images_of(board.height, board.width, symmetry)
    orbits = (tuple(sorted(set(cells) - holes)) for cells in zip(*images, strict=True))
    return tuple(filter(None, dict.fromkeys(orbits)))


def blank_counts(blanks: range, orbits: Orbits) -> list[int]:
    """The numbers of blanks in the range that whole orbits can make up."""
    cells = sum(map(len, orbits))
    if not blanks or min(blanks[0], blanks[-1]) < 0:
        raise bad_input("blanks must be a number from 0 up, or a range of them from low to high")
    if (most := max(blanks[0], blanks[-1])) > cells:
        raise bad_input(f"a grid of {cells} cells cannot have {most} blanks")
    possible = 1
    for orbit in orbits:
        possible |= possible << len(orbit)
    if counts := [count for count in blanks if possible >> count & 1]:
        return counts
    nearest = min(symbols_of(possible), key=lambda count: abs(count - most))
    wanted = str(most) if len(blanks) == 1 else f"{blanks[0]}..{blanks[-1]}"
    raise bad_input(f"no pattern with this symmetry has {wanted} blanks", hint=f"try {nearest}")
