"""The shape and alphabet of a world, and the grids that fit them."""

from dataclasses import dataclass
from html import escape
from typing import TypeAlias

from gw.compiler.ir import Cell, Mask

BLANK = -1
HOLE = "#"  # How text shows a hole.

Cells: TypeAlias = tuple[int, ...]  # A symbol or BLANK for each cell, in reading order.
Symbol: TypeAlias = int | str  # As users see it.


@dataclass(frozen=True, slots=True)
class Board:
    """Rows, columns and alphabet. `symbols` are integers in ascending order, or names.

    `holes` are the cells that hold nothing, ascending. No rule reads one, and every grid and puzzle
    has 0 there, so that the rest of gw sees a cell that is settled.
    """

    height: int
    width: int
    symbols: tuple[Symbol, ...]
    wrap_rows: bool = False
    wrap_cols: bool = False
    holes: tuple[Cell, ...] = ()

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def values(self) -> tuple[int, ...]:
        """What each symbol counts as in arithmetic."""
        return tuple(s if isinstance(s, int) else place for place, s in enumerate(self.symbols))

    def cell_name(self, cell: Cell) -> str:
        return f"r{cell // self.width + 1}c{cell % self.width + 1}"


@dataclass(frozen=True, slots=True, repr=False)
class Grid:
    """A puzzle or a solution. `cells` holds places in the alphabet, and -1 for a blank.

    `marks` are pencil marks: the blank cells that may hold only some symbols, with those symbols.
    """

    board: Board
    cells: Cells
    marks: tuple[tuple[Cell, Mask], ...] = ()

    def __post_init__(self) -> None:
        if holes := set(self.board.holes):
            cells = tuple(0 if at in holes else held for at, held in enumerate(self.cells))
            object.__setattr__(self, "cells", cells)

    @property
    def clues(self) -> int:
        return len(self.cells) - self.cells.count(BLANK) - len(self.board.holes)

    def rows(self) -> list[list[Symbol | None]]:
        """The symbols row by row, with None for a blank and `#` for a hole."""
        symbols, width = self.board.symbols, self.board.width
        flat = [None if cell == BLANK else symbols[cell] for cell in self.cells]
        for hole in self.board.holes:
            flat[hole] = HOLE
        return [flat[start : start + width] for start in range(0, len(flat), width)]

    def line(self) -> str:
        """The grid on one line, as every command reads it."""
        compact = all(len(str(symbol)) == 1 for symbol in self.board.symbols)
        return ("" if compact else " ").join(text for row in self._texts() for text in row)

    def _texts(self) -> list[list[str]]:
        return [["." if symbol is None else str(symbol) for symbol in row] for row in self.rows()]

    def __str__(self) -> str:
        width = max(len(str(symbol)) for symbol in self.board.symbols)
        return "\n".join(" ".join(text.rjust(width) for text in row) for row in self._texts())

    def __repr__(self) -> str:
        return f"Grid({self.line()!r})"

    def _repr_html_(self) -> str:
        cell = '<td style="border:1px solid #999;min-width:1.2em;text-align:center">{}</td>'
        rows = ("".join(cell.format(escape(text)) for text in row) for row in self._texts())
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f'<table style="border-collapse:collapse">{body}</table>'


def blank_grid(board: Board) -> Grid:
    return Grid(board, (BLANK,) * board.size)
