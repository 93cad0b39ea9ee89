"""What a picture holds, whatever draws it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from gw.compiler.grid import Board, Grid
from gw.compiler.ir import Cell
from gw.worlds.shapes import Area

AreaShape: TypeAlias = Literal["shade", "cage", "outline"]
# A trail is a plain line through its cells, which has no customary meaning.
PathShape: TypeAlias = Literal[
    "line", "trail", "thread", "thermometer", "dumbbell", "arrow", "link"
]
# These stand at the centre of their cells: for two neighbours, on the side that they share.
PointShape: TypeAlias = Literal["sign", "order", "ring", "dot", "badge"]
# These stand in each of their cells. A tag is a note in a tinted cell, and a copy labelled
# `a+3` is the note `a` in its first cell and the tag `a+3` in its second.
CellShape: TypeAlias = Literal["tag", "note", "copy", "disc", "square"]
Shape: TypeAlias = AreaShape | PathShape | PointShape | CellShape | Literal["outside"]


@dataclass(frozen=True, slots=True)
class Mark:
    """`cells` are in the order of the path. The first `bulb` of them are an arrow's bulb.

    An `order` has its smaller cell first.
    """

    shape: Shape
    cells: Area
    label: str = ""
    bulb: int = 1


@dataclass(frozen=True, slots=True)
class Sample:
    """One instance of a rule that holds all over the grid: `cells` are tied to `focus`, if any."""

    cells: Area
    focus: Cell | None = None
    label: str = ""


@dataclass(frozen=True, slots=True)
class Layer:
    """One entry of the legend: a rule, or many of a kind."""

    title: str
    colour: str
    marks: tuple[Mark, ...]
    sample: Sample | None = None
    walled: bool = False  # Its regions are the scene's.


@dataclass(frozen=True, slots=True)
class Scene:
    board: Board
    puzzle: Grid | None
    regions: tuple[Area, ...]
    layers: tuple[Layer, ...]

    def walls(self) -> set[tuple[Cell, Cell]]:
        """The neighbours, in reading order, that lie in different regions."""
        region_of = {cell: region for region, area in enumerate(self.regions) for cell in area}
        width, size = self.board.width, self.board.size
        across = ((cell, cell + 1) for cell in range(size) if (cell + 1) % width)
        down = ((cell, cell + width) for cell in range(size - width))
        return {(a, b) for a, b in (*across, *down) if region_of.get(a) != region_of.get(b)}
