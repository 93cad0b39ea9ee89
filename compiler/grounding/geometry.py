"""The cells of a grid, and the regions that the language has built in."""

from functools import cached_property, lru_cache
from itertools import groupby
from typing import TypeAlias

from gw.compiler.grid import Board
from gw.compiler.grounding.budget import Budget, Misuse
from gw.compiler.grounding.values import Place

Region: TypeAlias = tuple[Place, ...]

_SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # Up, down, left, right.
_CLOCKWISE = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


@lru_cache(maxsize=16)
def _places(height: int, width: int) -> Region:
    return tuple(
        Place(r * width + c, r + 1, c + 1, f"r{r + 1}c{c + 1}")
        for r in range(height)
        for c in range(width)
    )


class Geometry:
    def __init__(self, board: Board, budget: Budget) -> None:
        self.board, self.budget = board, budget
        self.height, self.width = board.height, board.width
        self.cells = _places(self.height, self.width)

    @cached_property
    def by_name(self) -> dict[str, Place]:
        return {place.name: place for place in self.cells}

    @cached_property
    def rows(self) -> tuple[Region, ...]:
        return tuple(self.cells[i : i + self.width] for i in range(0, len(self.cells), self.width))

    @cached_property
    def cols(self) -> tuple[Region, ...]:
        return tuple(self.cells[i :: self.width] for i in range(self.width))

    @property
    def diagonal(self) -> Region:
        return tuple(row[i] for i, row in enumerate(self._square_rows()))

    @property
    def antidiagonal(self) -> Region:
        return tuple(row[-1 - i] for i, row in enumerate(self._square_rows()))

    def _square_rows(self) -> tuple[Region, ...]:
        if self.height != self.width:
            raise Misuse(f"the {self._size} grid is not square, so it has no long diagonals")
        return self.rows

    @property
    def _size(self) -> str:
        return f"{self.height}x{self.width}"

    def at(self, row: int, col: int) -> Place | None:
        """The cell there, going round the edges that wrap."""
        row = (row - 1) % self.height if self.board.wrap_rows else row - 1
        col = (col - 1) % self.width if self.board.wrap_cols else col - 1
        inside = 0 <= row < self.height and 0 <= col < self.width
        return self.cells[row * self.width + col] if inside else None

    def named(self, row: int, col: int) -> Place:
        """A cell written as `r1c1`, which never wraps."""
        if not (1 <= row <= self.height and 1 <= col <= self.width):
            raise Misuse(f"r{row}c{col} is off the {self._size} grid")
        return self.cells[(row - 1) * self.width + col - 1]

    def cell(self, row: int, col: int) -> Place:
        return self.at(row, col) or self.named(row, col)

    def row(self, number: int) -> Region:
        return self._line("row", self.rows, number)

    def col(self, number: int) -> Region:
        return self._line("column", self.cols, number)

    def _line(self, noun: str, lines: tuple[Region, ...], number: int) -> Region:
        if not 1 <= number <= len(lines):
            hint = f"{noun}s run from 1 to {len(lines)}"
            raise Misuse(f"{noun} {number} is off the {self._size} grid", hint)
        return lines[number - 1]

    def rect(self, top: int, left: int, height: int, width: int) -> Region:
        if height < 1 or width < 1:
            raise Misuse(f"a rectangle cannot be {height} high and {width} wide")
        self.cell(top + height - 1, left + width - 1)
        self.budget.spend(height * width)
        return tuple(self.cell(top + r, left + c) for r in range(height) for c in range(width))

    def boxes(self, height: int, width: int) -> tuple[Region, ...]:
        if height < 1 or width < 1 or self.height % height or self.width % width:
            raise Misuse(f"boxes of {height}x{width} do not tile the {self._size} grid")
        tops, lefts = range(1, self.height + 1, height), range(1, self.width + 1, width)
        return tuple(self.rect(top, left, height, width) for top in tops for left in lefts)

    def moves(self, down: int, right: int) -> tuple[Region, ...]:
        self.budget.spend(len(self.cells))
        ends = ((cell, self.at(cell.row + down, cell.col + right)) for cell in self.cells)
        return tuple((cell, end) for cell, end in ends if end is not None and end is not cell)

    def around(self, centre: Place) -> Region:
        self.budget.spend(9)
        near = {self.at(centre.row + r, centre.col + c) for r in (-1, 0, 1) for c in (-1, 0, 1)}
        return tuple(sorted((p for p in near if p and p is not centre), key=lambda p: p.cell))

    def adjacent(self, centre: Place) -> Region:
        self.budget.spend(4)
        near = {self.at(centre.row + r, centre.col + c) for r, c in _SIDES}
        return tuple(sorted((p for p in near if p and p is not centre), key=lambda p: p.cell))

    def ring(self, centre: Place) -> tuple[Region, ...]:
        """The lines that the cells around it form, clockwise: one loop, unless some are missing."""
        self.budget.spend(9)
        near = [self.at(centre.row + r, centre.col + c) for r, c in _CLOCKWISE]
        if len({centre, *near} - {None}) <= sum(map(bool, near)):
            raise Misuse(f"the {self._size} grid wraps too tightly to have a ring")
        start = near.index(None) if None in near else 0
        arcs = groupby([*near[start:], *near[: start + 1]], key=bool)
        return tuple(tuple(filter(None, arc)) for is_there, arc in arcs if is_there)

    def ray(self, start: Place, down: int, right: int) -> Region:
        if not down and not right:
            raise Misuse("a ray needs a direction, and (0, 0) is none")
        cells, cell = list[Place](), self.at(start.row + down, start.col + right)
        while cell is not None and cell is not start:
            cells.append(cell)
            cell = self.at(cell.row + down, cell.col + right)
        self.budget.spend(len(cells))
        return tuple(cells)

    def rays(self, start: Place) -> tuple[Region, ...]:
        return tuple(self.ray(start, down, right) for down, right in _SIDES)

    def regions(self, drawing: str) -> tuple[Region, ...]:
        self.budget.spend(len(drawing))
        lines = drawing.split()
        labels = "".join(lines)
        if len(labels) != len(self.cells):
            raise Misuse(f"the drawing has {len(labels)} cells, and the grid {len(self.cells)}")
        if len(lines) not in (1, len(labels)) and {len(line) for line in lines} != {self.width}:
            odd = next(line for line in lines if len(line) != self.width)
            raise Misuse(f"the row `{odd}` has {len(odd)} cells, and the grid is {self.width} wide")
        found: dict[str, list[Place]] = {}
        for label, cell in zip(labels, self.cells, strict=True):
            found.setdefault(label, []).append(cell)
        return tuple(tuple(region) for label, region in found.items() if label != ".")
