"""What a picture holds, whatever draws it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.ir import Cell
from gw.worlds.recognising.shapes import Area

Point: TypeAlias = complex  # In cells: x runs right and y down from the grid's top left corner.

_HOLE = "#555555"

AreaShape: TypeAlias = Literal["wash", "cage", "outline"]
# A trail is a plain line through its cells, which has no customary meaning.
PathShape: TypeAlias = Literal[
    "band", "trail", "thread", "thermometer", "dumbbell", "arrow", "link"
]
# These stand at the centre of their cells: for two neighbours, on the side that they share.
PointShape: TypeAlias = Literal["sign", "order", "ring", "dot", "badge"]
# These stand in each of their cells. A tag is a note in a tinted cell, and a copy labelled
# `a+3` is the note `a` in its first cell and the tag `a+3` in its second.
CellShape: TypeAlias = Literal["tag", "note", "copy", "disc", "square"]
# These stand just where a `draw` puts them. A symbol is what its cell holds.
GlyphShape: TypeAlias = Literal[
    "lattice", "shade", "line", "edge", "symbol", "text", "corner", "pointer", "split", "wedge",
    "circle", "spot", "box", "triangle", "star", "lamp", "tent", "tree", "mine", "cross",
]  # fmt: skip
Shape: TypeAlias = AreaShape | PathShape | PointShape | CellShape | GlyphShape | Literal["outside"]


def centre(board: Board, cell: Cell) -> Point:
    return complex(cell % board.width + 0.5, cell // board.width + 0.5)


def is_dark(colour: str) -> bool:
    red, green, blue = bytes.fromhex(colour[1:])
    return 0.3 * red + 0.59 * green + 0.11 * blue < 128


@dataclass(frozen=True, slots=True)
class Mark:
    """`cells` are in the order of the path. The first `bulb` of them are an arrow's bulb.

    An `order` has its smaller cell first. With no `colour`, a mark has its layer's.
    """

    shape: Shape
    cells: Area
    label: str = ""
    bulb: int = 1
    colour: str = ""
    points: tuple[Point, ...] = ()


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
    is_listed: bool = True


@dataclass(frozen=True, slots=True)
class Scene:
    """`filled` is the puzzle and more. If the scene `draws_contents`, marks stand for symbols."""

    board: Board
    puzzle: Grid | None
    regions: tuple[Area, ...]
    layers: tuple[Layer, ...]
    filled: Grid | None = None
    draws_contents: bool = False
    focus: Area = ()  # The cells that a hint is about,
    reasons: Area = ()  # and those that it rests on.

    def marks(self, *shapes: Shape) -> list[Mark]:
        return [mark for layer in self.layers for mark in layer.marks if mark.shape in shapes]

    def shades(self) -> dict[Cell, str]:
        """The colour of each hole and shaded cell. A dark shade covers a light one."""
        shaded = sorted(self.marks("shade"), key=lambda mark: is_dark(mark.colour))
        holes = dict.fromkeys(() if self.outside() else self.board.holes, _HOLE)
        return holes | {cell: mark.colour for mark in shaded for cell in mark.cells}

    def outside(self) -> set[Cell]:
        """The holes, if they are no walls but unmarked gaps between regions, as in a Samurai."""
        holes, width = set(self.board.holes), self.board.width
        if not self.regions:
            return set()
        blocks = ({c, c + 1, c + width, c + width + 1} for c in holes if (c + 1) % width)
        gaps = set[Cell]().union(*(block for block in blocks if block <= holes))
        marked = (cell for layer in self.layers for mark in layer.marks for cell in mark.cells)
        return holes if gaps == holes and holes.isdisjoint(marked) else set()

    def known(self) -> list[Cell]:
        cells = enumerate(self.filled.cells if self.filled else ())
        return [cell for cell, held in cells if held != BLANK and cell not in self.board.holes]

    def written(self) -> dict[Cell, str]:
        """The symbols that are shown as they are."""
        asked = {mark.cells[0] for mark in self.marks("symbol")}
        return {
            cell: str(self.board.symbols[self.filled.cells[cell]])
            for cell in self.known()
            if self.filled and (cell in asked or not self.draws_contents)
        }

    def ticked(self) -> set[Cell]:
        """In an unfinished grid, the filled cells that would look like blank ones."""
        if not self.draws_contents or not self.filled or BLANK not in self.filled.cells:
            return set()
        marks = (mark for layer in self.layers for mark in layer.marks)
        beside = ("edge", "corner", "outside", "cage", "outline")
        shown = (
            m for m in marks if m.shape not in beside and (m.shape != "shade" or is_dark(m.colour))
        )
        return set(self.known()).difference(*(mark.cells for mark in shown))

    def walls(self) -> set[tuple[Cell, Cell]]:
        """The neighbours, in reading order, that lie in different regions."""
        region_of = {cell: region for region, area in enumerate(self.regions) for cell in area}
        width, size = self.board.width, self.board.size
        across = ((cell, cell + 1) for cell in range(size) if (cell + 1) % width)
        down = ((cell, cell + width) for cell in range(size - width))
        return {(a, b) for a, b in (*across, *down) if region_of.get(a) != region_of.get(b)}
