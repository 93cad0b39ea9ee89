"""The cells of a grid, and the regions that the language has built in."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from math import gcd
from typing import TypeAlias

from gw.compiler.grid import Board
from gw.compiler.grounding.budget import Budget, Misuse
from gw.compiler.support.chunks import chunks
from gw.compiler.values import Place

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
    """A hole has a place, by which it can be named, but it is in no region that is built in."""

    def __init__(self, board: Board, budget: Budget) -> None:
        self.board, self.budget = board, budget
        self.height, self.width = board.height, board.width
        self.places = _places(self.height, self.width)
        self.holes = {self.places[cell] for cell in board.holes}
        self.cells = self._solid(self.places)

    def _solid(self, places: Iterable[Place]) -> Region:
        return tuple([p for p in places if p not in self.holes] if self.holes else places)

    @cached_property
    def by_name(self) -> dict[str, Place]:
        return {place.name: place for place in self.places}

    @cached_property
    def rows(self) -> tuple[Region, ...]:
        return tuple(map(self._solid, chunks(self.places, self.width)))

    @cached_property
    def cols(self) -> tuple[Region, ...]:
        return tuple(self._solid(self.places[i :: self.width]) for i in range(self.width))

    @property
    def diagonal(self) -> Region:
        return self._solid(self.named(i, i) for i in self._square_side())

    @property
    def antidiagonal(self) -> Region:
        return self._solid(self.named(i, self.width + 1 - i) for i in self._square_side())

    def _square_side(self) -> range:
        if self.height != self.width:
            raise Misuse(f"the {self._size} grid is not square, so it has no long diagonals")
        return range(1, self.height + 1)

    @property
    def _size(self) -> str:
        return f"{self.height}x{self.width}"

    def at(self, row: int, col: int) -> Place | None:
        """The cell there, going round the edges that wrap. A hole is none."""
        place = self.place_at(row, col)
        return None if place in self.holes else place

    def place_at(self, row: int, col: int) -> Place | None:
        row = (row - 1) % self.height if self.board.wrap_rows else row - 1
        col = (col - 1) % self.width if self.board.wrap_cols else col - 1
        inside = 0 <= row < self.height and 0 <= col < self.width
        return self.places[row * self.width + col] if inside else None

    def named(self, row: int, col: int) -> Place:
        """A cell written as `r1c1`, which never wraps."""
        if not (1 <= row <= self.height and 1 <= col <= self.width):
            raise Misuse(f"r{row}c{col} is off the {self._size} grid")
        return self.places[(row - 1) * self.width + col - 1]

    def cell(self, row: int, col: int) -> Place:
        return self.place_at(row, col) or self.named(row, col)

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
        return self._solid(
            self.cell(top + r, left + c) for r in range(height) for c in range(width)
        )

    def boxes(self, height: int, width: int) -> tuple[Region, ...]:
        if height < 1 or width < 1 or self.height % height or self.width % width:
            raise Misuse(f"boxes of {height}x{width} do not tile the {self._size} grid")
        tops, lefts = range(1, self.height + 1, height), range(1, self.width + 1, width)
        boxes = (self.rect(top, left, height, width) for top in tops for left in lefts)
        return tuple(filter(None, boxes))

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

    def cut_at_holes(self, line: Sequence[Place]) -> list[Region]:
        """The stretches of the line between the holes that it steps over, or lists."""
        self.budget.spend(len(line))
        pieces = [list(line[:1])]
        for before, cell in pairwise(line):
            if before in self.holes or cell in self.holes or self._has_hole_between(before, cell):
                pieces.append([])
            pieces[-1].append(cell)
        return list(filter(None, map(self._solid, pieces)))

    def _has_hole_between(self, start: Place, end: Place) -> bool:
        down, right = end.row - start.row, end.col - start.col
        steps = gcd(down, right)
        between = (
            self.named(start.row + down * i // steps, start.col + right * i // steps)
            for i in range(1, steps)
        )
        return steps > 1 and self.holes.issuperset(between)

    def segments(self, line: Sequence[Place]) -> list[Region]:
        """`cut_at_holes`, with the two ends joined if they meet across an edge that wraps."""
        pieces = self.cut_at_holes(line)
        if len(pieces) > 1:
            first, last = pieces[0][0], pieces[-1][-1]
            is_far = abs(first.row - last.row) + abs(first.col - last.col) > 1
            if is_far and first in self.adjacent(last):
                pieces = [pieces[-1] + pieces[0], *pieces[1:-1]]
        return pieces

    def labels(self, drawing: str) -> str:
        """A character for each place, holes included."""
        self.budget.spend(len(drawing))
        lines = drawing.split()
        labels = "".join(lines)
        if len(labels) != len(self.places):
            raise Misuse(f"the drawing has {len(labels)} cells, and the grid {len(self.places)}")
        if len(lines) not in (1, len(labels)) and {len(line) for line in lines} != {self.width}:
            odd = next(line for line in lines if len(line) != self.width)
            raise Misuse(f"the row `{odd}` has {len(odd)} cells, and the grid is {self.width} wide")
        return labels

    def regions(self, drawing: str) -> tuple[Region, ...]:
        found: dict[str, list[Place]] = {}
        for label, place in zip(self.labels(drawing), self.places, strict=True):
            if place not in self.holes:
                found.setdefault(label, []).append(place)
        return tuple(tuple(region) for label, region in found.items() if label != ".")
