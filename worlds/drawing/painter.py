"""Each shape of mark on a canvas."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import get_args

from gw.compiler.grid import BLANK
from gw.compiler.ir import Cell
from gw.compiler.support.chunks import chunks
from gw.worlds.drawing.canvas import INK, LINES, OUTLINES, PAPER, SHADES, SIGNS, Canvas, tint
from gw.worlds.drawing.fonts import extent
from gw.worlds.drawing.glyphs import Glyphs
from gw.worlds.drawing.label_places import Room
from gw.worlds.drawing.marks import AreaShape, GlyphShape, Mark, Point, PointShape, Scene
from gw.worlds.recognising import shapes

_SOLVED = "#1f6fb2"
_CORNERS = (-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j)
_IN_A_CELL = [complex(x, y) for x in (0, -0.27, 0.27) for y in (0.34, -0.34)]
_IN_A_CELL += [complex(x, y) for y in (0, 0.17, -0.17) for x in (-0.33, 0.33)]
_ALONG_A_SIDE = (0, 0.3, -0.3, 0.15, -0.15)


class Painter:
    """Draws a scene's givens and marks, and keeps those that want the same place apart."""

    def __init__(self, canvas: Canvas, scene: Scene) -> None:
        self._canvas, self._scene = canvas, scene
        self.room = Room()
        self._glyphs = Glyphs(canvas, scene, self.room)
        self._marks = [
            (mark, mark.colour or layer.colour)
            for layer in scene.layers
            for mark in layer.marks
            if mark.shape not in get_args(GlyphShape)
        ]
        outlined = (mark for mark, _ in self._marks if mark.shape in ("cage", "outline"))
        self._cover = Counter(cell for mark in outlined for cell in mark.cells)
        signs = (mark for mark, _ in self._marks if mark.shape in get_args(PointShape))
        self._signs = Counter(frozenset(mark.cells) for mark in signs)
        outside = (self._outside(mark) for mark, _ in self._marks if mark.shape == "outside")
        self._clues = Counter(at for at, _ in outside)
        tags = (mark for mark, _ in self._marks if mark.shape in ("tag", "note", "copy"))
        self._tags = Counter(cell for mark in tags for cell in mark.cells)
        self._tinted: set[Cell] = set()
        self._outlines: Counter[Cell] = Counter()
        self._strokes: Counter[frozenset[Point]] = Counter()

    def paint(self) -> None:
        """Marks with little choice of place go first."""
        self._glyphs.paint(self._scene.marks(*get_args(GlyphShape)))
        self._contents()
        for mark, colour in sorted(self._marks, key=lambda each: self._turn(each[0])):
            self._paint(mark, colour)

    def _turn(self, mark: Mark) -> int:
        if mark.shape == "outside":
            return int(abs(self._outside(mark)[1]) == 1)
        first = ("badge", *get_args(PointShape), *get_args(AreaShape))
        return (*first, mark.shape).index(mark.shape)

    def _contents(self) -> None:
        canvas, scene = self._canvas, self._scene
        shades = scene.shades()
        for colour in dict.fromkeys(shades.values()):
            canvas.fill([cell for cell in shades if shades[cell] == colour], colour, SHADES - 0.5)
        drop = 0.08j * bool(scene.marks("corner"))
        size = min(
            0.5 if drop else 0.58, 1.3 / max(len(str(symbol)) for symbol in canvas.board.symbols)
        )
        for cell, name in scene.written().items():
            at, is_given = canvas.centre(cell), scene.puzzle and scene.puzzle.cells[cell] != BLANK
            canvas.text(
                at + drop, name, size, self._glyphs.ink_at(at, INK if is_given else _SOLVED)
            )
            self.room.claim([at], 0.72 * extent(name, size))
        for cell in sorted(scene.ticked()):
            self._glyphs.tick(canvas.centre(cell))

    def _paint(self, mark: Mark, colour: str) -> None:
        canvas = self._canvas
        points = [canvas.centre(cell) for cell in mark.cells]
        match mark.shape:
            case "wash":
                canvas.fill(mark.cells, colour, SHADES, alpha=0.2)
            case "cage" | "outline":
                self._outline(mark, colour)
            case "band":
                self._line(points, colour, 0.22, mark.label)
            case "trail":
                self._line(points, tint(colour, 0.5), 0.06, mark.label, colour)
                for point in points:
                    canvas.disc(point, 0.09, tint(colour, 0.5), LINES)
            case "thread":
                reach = (points[1] - points[0]) / 2
                canvas.path([points[0] - reach, points[-1] + reach], tint(colour, 0.6), 0.05, LINES)
            case "thermometer":
                self._line(points, colour, 0.26, mark.label)
                canvas.disc(points[0], 0.38, colour, LINES - 0.1)
            case "dumbbell":
                self._line(points, colour, 0.06)
                for end in (points[0], points[-1]):
                    canvas.disc(end, 0.38, PAPER, LINES + 0.5, edge=colour)
            case "arrow":
                self._arrow(points[: mark.bulb], points[mark.bulb :], colour)
            case "link":
                self._link(points[0], points[-1], mark.label, colour)
            case "sign":
                size, ink = (0.34, INK) if mark.label in ("X", "V") else (0.27, colour)
                self._label(self._meeting(mark, points), mark.label, size, ink)
            case "order":
                self._order(mark, points[0], points[1])
            case "ring" | "dot" | "badge":
                self._token(points, mark)
            case "tag" | "note":
                self._tag(mark, colour)
            case "copy":
                self._tag(Mark("note", mark.cells[:1], mark.label.partition("+")[0]), colour)
                self._tag(Mark("tag", mark.cells[1:], mark.label), colour)
            case "disc":
                canvas.disc(points[0], 0.37, tint(colour, 0.3), SHADES + 0.5)
            case "square":
                canvas.fill(mark.cells, tint(colour, 0.3), SHADES + 0.5, side=0.7)
            case "outside":
                self._clue(mark, colour)

    def _label(
        self, places: Sequence[Point], text: str, size: float, colour: str, backed: bool = True
    ) -> None:
        if text:
            at, scale = self.room.claim(places, extent(text, size))
            backing = {"facecolor": PAPER, "edgecolor": "none", "pad": 0.3} if backed else None
            self._canvas.text(at, text, size * scale, colour, SIGNS + 0.2, bbox=backing)

    def _outline(self, mark: Mark, colour: str) -> None:
        canvas = self._canvas
        depth = min(3, max(self._outlines[cell] for cell in mark.cells))
        self._outlines.update(mark.cells)
        inset, dashed = 0.09 + 0.06 * depth, mark.shape == "cage"
        sides = canvas.border(mark.cells, inset)
        canvas.strokes(sides, colour, 0.02 if dashed else 0.03, OUTLINES, dashed)
        # Pieces that do not join would pass for separate areas.
        pieces = shapes.pieces(canvas.board, mark.cells)
        for one, other in pairwise(pieces):
            start = shapes.nearest(canvas.board, other[0], one)
            end = shapes.nearest(canvas.board, start, other)
            self._link(canvas.centre(start), canvas.centre(end), "", colour)
        # In a cell that no other outline shares, a label plainly belongs to this one.
        cells = sorted(mark.cells, key=lambda cell: (self._cover[cell], cell))
        reach = 0.54 - inset - extent(mark.label, 0.24).real / 2, 0.43 - inset
        corners = [complex(c.real * reach[0], c.imag * reach[1]) for c in _CORNERS]
        places = [canvas.centre(cell) + corner for cell in cells for corner in corners]
        self._label(places, mark.label, 0.24, INK if dashed else colour)

    def _line(
        self, points: Sequence[Point], colour: str, width: float, label: str = "", ink: str = INK
    ) -> None:
        """A line over another is thinner. A jump is an arc, and so not in the cells it passes."""
        steps = [frozenset(step) for step in pairwise(points)]
        depth = max((self._strokes[step] for step in steps), default=0)
        self._strokes.update(steps)
        width = max(min(width, 0.04), width * 0.55**depth)
        runs = [[points[0]]]
        for start, end in pairwise(points):
            if abs(end - start) > 1.5:
                self._canvas.path(_arc(start, end), colour, min(width, 0.04), LINES)
                runs.append([])
            runs[-1].append(end)
        for run in runs:
            if len(run) > 1:
                self._canvas.path(run, colour, width, LINES + depth / 100)
            if len(run) == 1 or len(runs) > 1:
                for end in (run[0], run[-1]):
                    self._canvas.disc(end, max(width / 2, 0.09), colour, LINES)
        between = [(a + b) / 2 for a, b in pairwise(points) if abs(b - a) <= 1.5]
        around = [point + place for point in points for place in _IN_A_CELL]
        self._label(between + around, label, 0.22, ink, backed=ink != INK)

    def _arrow(self, bulb: Sequence[Point], shaft: Sequence[Point], colour: str) -> None:
        canvas = self._canvas
        if shaft:
            start = min(bulb, key=lambda point: abs(point - shaft[0]))
            last = [start, *shaft][-2]
            heading = _unit(shaft[-1] - last)
            self._line([start, *shaft], colour, 0.05)
            canvas.path([shaft[-1], shaft[-1] + 0.15 * heading], colour, 0.05, LINES)
            self._head(shaft[-1] + 0.15 * heading, heading, 0.24, colour, 0.05, LINES)
        for fill, radius, z in ((colour, 0.41, LINES + 0.4), (PAPER, 0.36, LINES + 0.5)):
            canvas.path(bulb, fill, 2 * radius, z)
            canvas.disc(bulb[0], radius, fill, z)

    def _head(
        self, tip: Point, heading: Point, size: float, colour: str, width: float, z: float
    ) -> None:
        wings = [tip - size * heading * (0.8 + side) for side in (0.6j, -0.6j)]
        self._canvas.path([wings[0], tip, wings[1]], colour, width, z)

    def _link(self, start: Point, end: Point, label: str, colour: str) -> None:
        curve = _arc(start, end, trim=0.3)
        self._canvas.path(curve, colour, 0.035, OUTLINES)
        for point in (curve[0], curve[-1]):
            self._canvas.disc(point, 0.06, colour, SIGNS)
        self._label(
            sorted(curve, key=lambda p: abs(p - curve[len(curve) // 2])), label, 0.3, colour
        )

    def _meeting(self, mark: Mark, points: Sequence[Point]) -> list[Point]:
        """Places near the middle of the cells. Signs that share a side stand along it."""
        across = 1j * _unit(points[-1] - points[0])
        slides = (-0.17, 0.17) * (self._signs[frozenset(mark.cells)] == 2) + _ALONG_A_SIDE
        return [sum(points) / len(points) + slide * across for slide in slides]

    def _order(self, mark: Mark, small: Point, large: Point) -> None:
        if abs(large - small) > 1:
            curve = _arc(small, large, trim=0.3)
            self._link(small, large, "", INK)
            places = curve[len(curve) // 2 :]
        else:
            places = self._meeting(mark, [small, large])
        middle, scale = self.room.claim(places, 0.3 + 0.3j)
        growing = _unit(large - small)
        self._canvas.disc(middle, 0.17 * scale, PAPER, SIGNS)
        self._head(middle - 0.1 * scale * growing, -growing, 0.22 * scale, INK, 0.045, SIGNS + 0.1)
        if mark.label == "≤":
            below = middle + 0.21j * scale * (growing if growing.real > 0 else -growing)
            stroke = [below - 0.1 * scale * growing, below + 0.08 * scale * growing]
            self._canvas.path(stroke, INK, 0.045, SIGNS + 0.1)

    def _token(self, points: Sequence[Point], mark: Mark) -> None:
        words = mark.label.split()
        radius = 0.3 if mark.shape == "badge" else 0.15 if words else 0.11
        places = self._meeting(mark, points)
        middle, scale = self.room.claim(places, (1.5 if radius > 0.2 else 2) * radius * (1 + 1j))
        # On a side it belongs to two cells, and on a corner to four. Any others are pointed out.
        reach = max(abs(point - sum(points) / len(points)) for point in points)
        if not (reach <= 0.5 and len(set(points)) <= 2 or reach < 0.75 and len(set(points)) == 4):
            for point in points:
                self._canvas.path([point, middle], tint(INK, 0.4), 0.03, LINES)
                self._canvas.disc(point, 0.07, tint(INK, 0.4), LINES)
        fill, ink = (INK, PAPER) if mark.shape == "dot" else (PAPER, INK)
        self._canvas.disc(middle, radius * scale, fill, SIGNS, edge=INK)
        lines = list(map(" ".join, chunks(words, 2)))
        size = 0.21 * scale
        for number, line in enumerate(lines):
            self._canvas.text(middle + size * 1j * (number - (len(lines) - 1) / 2), line, size, ink)

    def _tag(self, mark: Mark, colour: str) -> None:
        if mark.shape == "tag":
            self._canvas.fill(set(mark.cells) - self._tinted, colour, SHADES, alpha=0.13)
            self._tinted.update(mark.cells)
        is_crowded = any(self._tags[cell] > 2 for cell in mark.cells)
        size = min(0.15 if is_crowded else 0.25, 0.9 / extent(mark.label, 1).real)
        spare = 0.5 - extent(mark.label, size).real / 2
        spots = sorted(_IN_A_CELL, key=abs, reverse=True) if is_crowded else _IN_A_CELL
        inside = [complex(max(-spare, min(spare, spot.real)), spot.imag) for spot in spots]
        for cell in mark.cells:
            places = [self._canvas.centre(cell) + place for place in inside]
            self._label(places, mark.label, size, colour, backed=False)

    def _outside(self, mark: Mark) -> tuple[Point, Point]:
        """Where a clue stands, and its step into the grid."""
        return mark.points[0], mark.points[1] - mark.points[0]

    def _clue(self, mark: Mark, colour: str) -> None:
        """Where clues share a place, a diagonal's keeps to its arrow, and the others step back."""
        at, step = self._outside(mark)
        diagonal, shared = step.real and step.imag, self._clues[at] > 1
        if diagonal:
            self._canvas.path([at + 0.3 * step, at + 0.46 * step], colour, 0.03, SIGNS)
            self._head(at + 0.46 * step, _unit(step), 0.12, colour, 0.03, SIGNS)
        elif not shared and self._scene.draws_contents or " " in mark.label:
            words = mark.label.split()[:: -1 if step.real + step.imag > 0 else 1]
            for word in words:
                pitch = max(0.62, extent(word, 0.46).real + 0.1) if step.real else 0.62
                self._label([at + (0.3 - pitch / 2) * step], word, 0.46, colour, backed=False)
                at -= pitch * step
            return
        if diagonal and shared:
            above_or_below = 0 < at.real < self._canvas.board.width
            places = [at + (0.24 * step.real if above_or_below else 0.24j * step.imag)]
        else:
            places = [at - 0.3 * further * step for further in range(12)]
        self._label(places, mark.label, 0.28 if diagonal and shared else 0.38, colour, backed=False)


def _arc(start: Point, end: Point, trim: float = 0) -> list[Point]:
    bend = (start + end) / 2 + 0.25j * (end - start)
    start, end = (point + trim * _unit(bend - point) for point in (start, end))
    steps = (step / 24 for step in range(25))
    return [(1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end for t in steps]


def _unit(direction: Point) -> Point:
    return direction / abs(direction) if direction else 1
