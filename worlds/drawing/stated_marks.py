"""The marks that a world's `draw` statements ask for, given what its cells hold."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, cast

import numpy as np

from gw.compiler import ir
from gw.compiler.evaluator import value as meaning
from gw.compiler.grid import BLANK, Board, Grid, blank_grid
from gw.compiler.grounding.draw_statements import Sketch, Spot, Stroke, sketch
from gw.compiler.values import Filtered, NamedSymbol, Place, Value
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import printable
from gw.dsl.draw_words import COLOURS
from gw.worlds.drawing.marks import Mark, Point, Shape, centre
from gw.worlds.loading import program_of
from gw.worlds.recognising import shapes

_USUAL_COLOURS = {
    **dict.fromkeys(("shade", "wedge"), "#404040"),
    **dict.fromkeys(("circle", "square", "triangle", "lamp"), COLOURS["white"]),
    **dict.fromkeys(("band", "thermometer", "dumbbell", "arrow", "tag", "outline"), ""),
    "tent": COLOURS["orange"],
    "tree": COLOURS["green"],
}
_RENAMED = {"dot": "spot", "square": "box"}
_BETWEEN_CELLS: dict[tuple[str, str], Shape] = {  # These make room for one another.
    ("dot", COLOURS["black"]): "dot",
    ("dot", COLOURS["white"]): "ring",
    ("circle", COLOURS["white"]): "badge",
}
_SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))


class _NotYet(Exception):
    """It reads a blank cell."""


class Statements:
    """Reads one world and one grid. A mark shows once the cells that it reads are filled."""

    def __init__(self, world: World, grid: Grid | None) -> None:
        self._board = board = world.board
        self._sketch = sketch(program_of(world._sources)) if world._sources else Sketch()
        self._cells = (grid or blank_grid(board)).cells
        self._held = np.array(self._cells)
        self._known: dict[ir.Node, Any] = {}
        strokes = [stroke for strokes in self._sketch.strokes.values() for stroke in strokes]
        self.draw_contents = any(map(_reads_cells, strokes))

    def draws(self, rule: Rule) -> bool:
        return self._sketch.of(rule) is not None

    def undrawn(self, rule: Rule) -> list[ir.Constraint]:
        """Its constraints that no `draw` speaks for, in it or in a rule that it applies."""
        if self.draws(rule):
            return []
        drawn = {c for part in _family(rule) if self.draws(part) for c in part.constraints}
        return [constraint for constraint in rule.constraints if constraint not in drawn]

    def marks(self, rule: Rule | None) -> Iterator[Mark]:
        """Those of a rule and of the rules that it applies, or else of the top level."""
        for owner in _family(rule) if rule else [None]:
            for stroke in self._sketch.of(owner) or ():
                if self._holds(stroke.held):
                    yield from self._marks(stroke)

    def _settled(self, node: ir.Node) -> Any:
        if any(self._cells[cell] == BLANK for cell in ir.cells_of(node)):
            raise _NotYet
        if node not in self._known:
            self._known[node] = meaning(node, self._held, len(self._board.symbols))
        return self._known[node]

    def _holds(self, condition: bool | ir.Formula) -> bool | None:
        try:
            return condition if isinstance(condition, bool) else bool(self._settled(condition))
        except _NotYet:
            return None

    def _text(self, value: Value) -> str:
        match value:
            case str():
                return printable(value)
            case NamedSymbol():
                return value.name
            case int():
                return str(int(value))
            case Place():
                if self._cells[value.cell] == BLANK or value.cell in self._board.holes:
                    raise _NotYet
                return str(self._board.symbols[self._cells[value.cell]])
            case tuple() | range():
                return " ".join(map(self._text, value))
            case Filtered():
                if None in (held := [self._holds(condition) for _, condition in value.entries]):
                    raise _NotYet
                return self._text(tuple(item for item, _ in compress(value.entries, held)))
        return str(int(self._settled(value)))

    def _marks(self, stroke: Stroke) -> Iterator[Mark]:
        word, board = stroke.mark, self._board
        colour = stroke.colour or _USUAL_COLOURS.get(word, COLOURS["black"])
        try:
            label = "".join(map(self._text, stroke.label))
        except _NotYet:
            label = ""
        spots = [spot for spot in stroke.spots if self._holds(spot.held)]
        cells = tuple(cell for spot in spots for cell in spot.cells)
        points = tuple(_point(board, spot) for spot in spots)
        if word == "lattice":
            yield Mark("lattice", (), colour=colour)
        elif not cells:
            return
        elif word in ("wall", "edge"):
            for side in self._border(stroke.spots) if word == "wall" else spots:
                yield Mark("edge", side.cells, colour=colour, points=(_point(board, side),))
        elif word == "line":
            for piece in _unwrapped(board, points):
                yield Mark("line", cells, colour=colour, points=piece)
        elif word in ("outside", "diagonal"):
            yield _outside(board, cells, label, colour, is_diagonal=word == "diagonal")
        elif word == "arrow":
            yield Mark("arrow", cells, "", min(int(label or 1), len(cells)), colour)
        elif _is_own_symbol(stroke) and not stroke.colour:
            yield Mark("symbol", cells)
        elif len(cells) > 1 and (word, colour) in _BETWEEN_CELLS:
            yield Mark(_BETWEEN_CELLS[word, colour], cells, label, colour="#404040")
        else:
            yield Mark(cast(Shape, _RENAMED.get(word, word)), cells, label, 1, colour, points)

    def _border(self, area: Sequence[Spot]) -> Iterator[Spot]:
        """The sides between a cell that is known to be in the area and one known not to be."""
        board = self._board
        inside = {spot.cells[0]: self._holds(spot.held) for spot in area}
        for cell in filter(inside.get, inside):
            for down, right in _SIDES:
                row, col = cell // board.width + down, cell % board.width + right
                row = row % board.height if board.wrap_rows else row
                col = col % board.width if board.wrap_cols else col
                is_on_grid = 0 <= row < board.height and 0 <= col < board.width
                if not is_on_grid or inside.get(row * board.width + col, False) is False:
                    yield Spot((cell,), down, right)


def _family(rule: Rule) -> list[Rule]:
    """The rule, and each that it applies at any depth, once."""
    found, seen = [rule], {rule._key}
    for each in found:
        found += (part for part in each.parts if part._key not in seen)
        seen.update(part._key for part in each.parts)
    return found


def _reads_cells(stroke: Stroke) -> bool:
    conditions = (stroke.held, *(spot.held for spot in stroke.spots))
    return any(held is not True for held in conditions) or _is_own_symbol(stroke)


def _is_own_symbol(stroke: Stroke) -> bool:
    shown = [part for part in stroke.label if part != ""]
    return (
        stroke.mark == "text"
        and len(shown) == 1
        and isinstance(shown[0], Place)
        and stroke.spots == (Spot((shown[0].cell,)),)
    )


def _point(board: Board, spot: Spot) -> Point:
    middle = sum(centre(board, cell) for cell in spot.cells) / len(spot.cells)
    return middle + complex(spot.right, spot.down) / 2


def _unwrapped(board: Board, points: Iterable[Point]) -> Iterator[tuple[Point, ...]]:
    """A step across an edge that wraps leaves by one rim and comes back by the other."""
    piece: list[Point] = []
    for point in points:
        step = point - piece[-1] if piece else 0j
        across = board.wrap_cols and abs(step.real) == board.width - 1 > 1
        down = board.wrap_rows and abs(step.imag) == board.height - 1 > 1
        if across or down:
            short = complex(
                -step.real / abs(step.real) if across else step.real,
                -step.imag / abs(step.imag) if down else step.imag,
            )
            yield (*piece, piece[-1] + short / 2)
            piece = [point - short / 2]
        piece.append(point)
    yield tuple(piece)


def _outside(board: Board, cells: shapes.Area, label: str, colour: str, is_diagonal: bool) -> Mark:
    """Its points are where the clue stands, and one step in. It must speak of a whole line."""
    first, step = cells[0], shapes.crossing(board, cells)
    if not is_diagonal:
        row, col = divmod(first, board.width)
        across = range(row * board.width, (row + 1) * board.width)
        down = range(col, board.size, board.width)
        lines = {(0, 1): across, (1, 0): down, (0, -1): across[::-1], (-1, 0): down[::-1]}
        whole = (s for s, line in lines.items() if cells == shapes.solid(board, line))
        step = next(whole, None)
        first = lines[step][0] if step else first
    if step is None or all(step) != is_diagonal:
        return Mark("trail", cells, label, colour=colour)
    inside = centre(board, first)
    return Mark("outside", cells, label, 1, colour, (inside - complex(step[1], step[0]), inside))
