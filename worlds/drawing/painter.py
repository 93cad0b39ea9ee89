"""Each shape of mark on a canvas."""

from collections import Counter
from collections.abc import Sequence
from typing import assert_never

from gw.compiler.ir import Cell
from gw.worlds.drawing.canvas import INK, Canvas, Point, tint
from gw.worlds.drawing.marks import Mark

# From back to front.
SHADES, LINES, GRID, OUTLINES, WALLS, SIGNS = range(1, 7)
_PAPER = "white"
_TAG_PLACES = (0.32j, -0.32j, -0.3 - 0.32j, 0.3 - 0.32j)


class Painter:
    """Draws marks, and keeps those that want the same place apart."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._tags: Counter[Cell] = Counter()
        self._outlines: Counter[Cell] = Counter()
        self._outside: Counter[Point] = Counter()

    def paint(self, mark: Mark, colour: str) -> None:
        canvas = self._canvas
        points = [canvas.centre(cell) for cell in mark.cells]
        middle = sum(points) / len(points)
        match mark.shape:
            case "shade":
                canvas.fill(mark.cells, colour, SHADES, alpha=0.2)
            case "cage" | "outline":
                self._outline(mark, colour)
            case "line":
                canvas.path(points, colour, 0.22, LINES)
            case "thread":
                reach = (points[1] - points[0]) / 2
                canvas.path([points[0] - reach, points[-1] + reach], tint(colour, 0.6), 0.05, LINES)
            case "thermometer":
                canvas.path(points, colour, 0.26, LINES)
                canvas.disc(points[0], 0.38, colour, LINES)
            case "dumbbell":
                canvas.path(points, colour, 0.06, LINES)
                for end in (points[0], points[-1]):
                    canvas.disc(end, 0.38, _PAPER, LINES + 0.5, edge=colour)
            case "arrow":
                self._arrow(points[: mark.bulb], points[mark.bulb :], colour)
            case "link":
                self._link(points[0], points[-1], mark.label, colour)
            case "sign":
                self._label(middle, mark.label, 0.27, colour)
            case "order":
                self._order(points[0], points[1], mark.label == "≤")
            case "ring" | "dot" | "badge":
                self._token(points, mark)
            case "tag" | "note":
                self._tag(mark, colour)
            case "copy":
                self._tag(Mark("note", mark.cells[:1], mark.label.partition("+")[0]), colour)
                self._tag(Mark("tag", mark.cells[1:], mark.label), colour)
            case "disc":
                canvas.disc(middle, 0.37, tint(colour, 0.3), LINES)
            case "square":
                canvas.fill(mark.cells, tint(colour, 0.3), LINES, side=0.7)
            case "outside":
                self._clue(points, mark.label, colour)
            case _:
                assert_never(mark.shape)

    def _label(self, at: Point, text: str, size: float, colour: str, **style: object) -> None:
        backing = {"facecolor": _PAPER, "edgecolor": "none", "pad": 0.5}
        self._canvas.text(at, text, size, colour, SIGNS, bbox=backing, **style)

    def _outline(self, mark: Mark, colour: str) -> None:
        depth = min(3, max(self._outlines[cell] for cell in mark.cells))
        self._outlines.update(mark.cells)
        inset, dashed = 0.09 + 0.06 * depth, mark.shape == "cage"
        sides = self._canvas.border(mark.cells, inset)
        self._canvas.strokes(sides, colour, 0.02 if dashed else 0.03, OUTLINES, dashed)
        if mark.label:
            corner = self._canvas.centre(min(mark.cells)) + (inset - 0.52) + (inset - 0.43) * 1j
            self._label(corner, mark.label, 0.24, INK if dashed else colour, ha="left")

    def _arrow(self, bulb: Sequence[Point], shaft: Sequence[Point], colour: str) -> None:
        canvas = self._canvas
        if shaft:
            path = [min(bulb, key=lambda point: abs(point - shaft[0])), *shaft]
            heading = _unit(path[-1] - path[-2])
            canvas.path([*path[:-1], path[-1] + 0.15 * heading], colour, 0.05, LINES)
            self._head(path[-1] + 0.15 * heading, heading, 0.24, colour, 0.05, LINES)
        for fill, radius, z in ((colour, 0.41, LINES + 0.4), (_PAPER, 0.36, LINES + 0.5)):
            canvas.path(bulb, fill, 2 * radius, z)
            canvas.disc(bulb[0], radius, fill, z)

    def _head(
        self, tip: Point, heading: Point, size: float, colour: str, width: float, z: float
    ) -> None:
        wings = [tip - size * heading * (0.8 + side) for side in (0.6j, -0.6j)]
        self._canvas.path([wings[0], tip, wings[1]], colour, width, z)

    def _link(self, start: Point, end: Point, label: str, colour: str) -> None:
        bend = (start + end) / 2 + 0.25j * (end - start)
        start, end = (point + 0.3 * _unit(bend - point) for point in (start, end))
        steps = (step / 24 for step in range(25))
        curve = [(1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end for t in steps]
        self._canvas.path(curve, colour, 0.035, OUTLINES)
        for point in (start, end):
            self._canvas.disc(point, 0.06, colour, SIGNS)
        if label:
            self._label(curve[len(curve) // 2], label, 0.3, colour)

    def _order(self, small: Point, large: Point, or_equal: bool) -> None:
        middle, growing = (small + large) / 2, _unit(large - small)
        if abs(large - small) > 1:
            self._canvas.path([small + 0.3 * growing, large - 0.3 * growing], INK, 0.02, OUTLINES)
        self._canvas.disc(middle, 0.17, _PAPER, SIGNS)
        self._head(middle - 0.1 * growing, -growing, 0.22, INK, 0.045, SIGNS + 0.1)
        if or_equal:
            below = middle + 0.21j * (growing if growing.real > 0 else -growing)
            self._canvas.path(
                [below - 0.1 * growing, below + 0.08 * growing], INK, 0.045, SIGNS + 0.1
            )

    def _token(self, points: Sequence[Point], mark: Mark) -> None:
        middle, words = sum(points) / len(points), mark.label.split()
        if max(abs(point - middle) for point in points) > 0.75:  # The cells do not meet in a point.
            for point in points:
                self._canvas.path([point, middle], tint(INK, 0.4), 0.03, LINES)
        radius = 0.3 if mark.shape == "badge" else 0.15 if words else 0.11
        fill, ink = (INK, _PAPER) if mark.shape == "dot" else (_PAPER, INK)
        self._canvas.disc(middle, radius, fill, SIGNS, edge=INK)
        lines = [" ".join(words[start : start + 2]) for start in range(0, len(words), 2)]
        for number, line in enumerate(lines):
            self._canvas.text(middle + 0.21j * (number - (len(lines) - 1) / 2), line, 0.21, ink)

    def _tag(self, mark: Mark, colour: str) -> None:
        if mark.shape == "tag":
            self._canvas.fill(mark.cells, colour, SHADES, alpha=0.13)
        for cell in mark.cells:
            place = _TAG_PLACES[self._tags[cell] % len(_TAG_PLACES)]
            self._tags[cell] += 1
            size = min(0.25, 1.4 / max(1, len(mark.label)))
            self._canvas.text(self._canvas.centre(cell) + place, mark.label, size, colour)

    def _clue(self, points: Sequence[Point], label: str, colour: str) -> None:
        board, first = self._canvas.board, points[0]
        corner = complex(1 if first.real < 1 else -1, -1 if first.imag < 1 else 1)
        step = points[1] - first if len(points) > 1 else corner
        at = first - step
        if abs(step) > 1.5 or (0 < at.real < board.width and 0 < at.imag < board.height):
            self._canvas.path(points, tint(colour, 0.35), 0.1, LINES)
            self._label(first - 0.3 - 0.3j, label, 0.24, colour)
            return
        if step.real and step.imag:
            self._canvas.path([at + 0.22 * step, at + 0.42 * step], colour, 0.03, SIGNS)
            self._head(at + 0.42 * step, _unit(step), 0.13, colour, 0.03, SIGNS)
        self._canvas.text(at - 0.6 * step * self._outside[at], label, 0.38, colour)
        self._outside[at] += 1


def _unit(direction: Point) -> Point:
    return direction / abs(direction) if direction else 1
