"""The marks of pencil puzzles on a canvas: shading, loops, walls, and what stands in a cell."""

from cmath import rect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import pi

from gw.worlds.drawing.canvas import INK, LINES, PAPER, SHADES, SIGNS, WALLS, Canvas, tint
from gw.worlds.drawing.fonts import extent
from gw.worlds.drawing.label_places import Room
from gw.worlds.drawing.marks import Mark, Point, Scene, is_dark

_STAR = [rect(0.16 if n % 2 else 0.4, pi * (n / 5 - 0.5)) + 0.03j for n in range(10)]
_OUTLINES: dict[str, Sequence[Point]] = {
    "star": _STAR,
    "box": [0.34 * corner for corner in (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)],
    "triangle": [-0.33j, 0.34 + 0.27j, -0.34 + 0.27j],
    "tent": [-0.32j, 0.37 + 0.3j, -0.37 + 0.3j],
}
_SPREADS = {
    2: [-0.19 - 0.18j, 0.19 + 0.18j],
    3: [-0.24 - 0.2j, 0.24 - 0.2j, 0.22j],
    4: [-0.26j, -0.28, 0.28, 0.26j],
}
_RADII = {"circle": 0.37, "spot": 0.11}


class Glyphs:
    def __init__(self, canvas: Canvas, scene: Scene, room: Room) -> None:
        self._canvas, self._room = canvas, room
        self._dark = {canvas.centre(cell) for cell, s in scene.shades().items() if is_dark(s)}
        self._framed: set[Point] = set()

    def paint(self, marks: Sequence[Mark]) -> None:
        """Lines of one colour are one path, which keeps an SVG small."""
        pieces: defaultdict[tuple[str, str], list[tuple[Point, Point]]] = defaultdict(list)
        for mark in sorted(marks, key=lambda mark: mark.shape in ("spot", "text")):
            if mark.shape == "line":
                pieces["line", mark.colour] += pairwise(mark.points)
            elif mark.shape == "edge":
                middle = mark.points[0]
                half = 0.5 if middle.real % 1 else 0.5j
                pieces["edge", mark.colour].append((middle - half, middle + half))
            elif mark.points and mark.shape != "shade":
                self._glyph(mark, mark.points[0])
        for (shape, colour), ends in pieces.items():
            width = 0.06 if (shape, colour) == ("edge", INK) else 0.11
            z = WALLS + (0.2 if shape == "line" else 0.1 if colour != INK else 0)
            self._canvas.strokes(dict.fromkeys(ends), colour, width, z, cap="round")

    def ink_at(self, point: Point, colour: str = INK) -> str:
        return PAPER if point in self._dark and is_dark(colour) else colour

    def _glyph(self, mark: Mark, at: Point) -> None:
        canvas, colour, middle = self._canvas, mark.colour, self._canvas.centre(mark.cells[0])
        heading = 2 * (at - middle)
        match mark.shape:
            case "text" if not 0 < at.imag < canvas.board.height:
                canvas.text(at, mark.label, 0.42, colour)
            case "text":
                self._text(at, mark.label, colour)
            case "corner":
                self._corner(canvas.centre(min(mark.cells)), mark.label, colour)
            case "circle" | "spot":
                if mark.shape == "spot" and abs(heading) == 1 and middle in self._framed:
                    at = middle + 0.35 * heading  # On the side, it could be the neighbour's.
                radius = 0.15 if mark.shape == "spot" and mark.label else _RADII[mark.shape]
                canvas.disc(at, radius, colour, SIGNS + 0.1 * (mark.shape == "spot"), edge=INK)
                self._inside(at, mark)
            case "star" | "box" | "triangle" | "tent":
                self._polygon(at, _OUTLINES[mark.shape], colour)
                if mark.shape == "tent":
                    self._polygon(at, [0.02j, 0.11 + 0.3j, -0.11 + 0.3j], INK)
                self._inside(at, mark)
            case "tree":
                canvas.path([at, at + 0.34j], "#7a4f24", 0.13, SIGNS)
                canvas.disc(at - 0.1j, 0.27, colour, SIGNS + 0.1, edge=INK)
            case "lamp":
                self._rays(at, 8, 0.3, 0.41, INK)
                canvas.disc(at, 0.22, colour, SIGNS, edge=INK)
            case "mine":
                self._rays(at, 8, 0, 0.32, colour)
                canvas.disc(at, 0.23, colour, SIGNS)
            case "cross":
                self._rays(at, 4, 0, 0.25, self.ink_at(at, colour), turn=pi / 4)
            case "wedge":
                corners = [heading / 2 * turn for turn in (1, 1j, -1j)]
                canvas.polygon([middle + corner for corner in corners], colour, SHADES + 0.5)
            case "pointer":
                self._pointer(middle, heading / abs(heading), mark.label, colour)
            case "split":
                ink = self.ink_at(middle, colour)
                canvas.path([middle - 0.5 - 0.5j, middle + 0.5 + 0.5j], ink, 0.02, LINES)
                size = min(0.34, 0.55 / extent(mark.label, 1).real)
                canvas.text(
                    middle + (0.21 - 0.2j) * (1 if heading.real else -1), mark.label, size, ink
                )

    def _polygon(self, at: Point, corners: Iterable[Point], colour: str) -> None:
        self._canvas.polygon([at + corner for corner in corners], colour, SIGNS, edge=INK)

    def _rays(
        self, at: Point, count: int, near: float, far: float, colour: str, turn: float = 0
    ) -> None:
        ways = [rect(1, turn + 2 * pi * n / count) for n in range(count)]
        ends = [(at + near * way, at + far * way) for way in ways]
        self._canvas.strokes(ends, colour, 0.05, SIGNS, cap="round")

    def _inside(self, at: Point, mark: Mark) -> None:
        """A shape hides what is under it, and sets the ink and the size of the text on it."""
        (self._dark.add if is_dark(mark.colour) else self._dark.discard)(at)
        self._framed.add(at)
        self._text(at, mark.label, INK, 0.21 if mark.shape == "spot" else 0.58)

    def _text(self, at: Point, label: str, colour: str, size: float = 0.58) -> None:
        """Up to four short numbers share a cell, spread out as in Tapa."""
        words, room = label.split(), 0.66 if at in self._framed else 0.9
        if len(words) in _SPREADS and max(map(len, words)) <= 2 and at not in self._framed:
            size, room = (0.46 if len(words) == 2 else 0.38), 0.5
        else:
            words, size = [label] if words else [], min(size, 0.7 * room)
        for word, offset in zip(words, _SPREADS.get(len(words), [0j]), strict=False):
            fitted = min(size, room / extent(word, 1).real)
            self._canvas.text(at + offset, word, fitted, self.ink_at(at, colour))
            self._room.claim([at + offset], 0.72 * extent(word, fitted))

    def _corner(self, middle: Point, label: str, colour: str) -> None:
        if label:
            size = min(0.26, 0.9 / extent(label, 1).real)
            at = middle - 0.46 - 0.32j + extent(label, size).real / 2
            self._canvas.text(at, label, size, self.ink_at(middle, colour))
            self._room.claim([at], extent(label, size))

    def _pointer(self, middle: Point, way: Point, label: str, colour: str) -> None:
        """With a label, the arrow moves above it or to its right."""
        ink, at = self.ink_at(middle, colour), middle
        if label:
            aside = -1j if way.real else 1
            at += 0.3 * aside
            size = min(0.5, (0.9 if way.real else 0.62) / extent(label, 1).real)
            self._canvas.text(middle - 0.12 * aside, label, size, ink)
        tip, barb = at + 0.3 * way, (0.14 if label else 0.24) * way
        wings = [(tip, tip - barb * (1 + side)) for side in (0.7j, -0.7j)]
        width = 0.04 if label else 0.07
        self._canvas.strokes([(at - 0.3 * way, tip), *wings], ink, width, SIGNS, cap="round")

    def tick(self, at: Point) -> None:
        """For a filled cell that would look blank."""
        self._canvas.disc(at, 0.06, tint(INK, 0.55), SIGNS)
