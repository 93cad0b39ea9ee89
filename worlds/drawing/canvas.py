"""Matplotlib, measured in cells: x runs right and y down from the grid's top left corner."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

from gw.compiler.grid import Board
from gw.compiler.ir import Cell
from gw.worlds.drawing import marks
from gw.worlds.drawing.marks import Point

POINTS_PER_CELL = 32
INK = "#1a1a1a"
PAPER = "#ffffff"
# From back to front.
SHADES, LINES, GRID, OUTLINES, WALLS, SIGNS = range(1, 7)


def tint(colour: str, strength: float) -> str:
    red, green, blue = (1 - strength * (1 - channel) for channel in to_rgb(colour))
    return to_hex((red, green, blue))


@dataclass(frozen=True)
class Canvas:
    """One view of a board: `scale` times the full size, with its corner at `origin`."""

    axes: Axes
    board: Board
    origin: Point = 0j
    scale: float = 1.0
    points_per_cell: float = POINTS_PER_CELL

    def centre(self, cell: Cell) -> Point:
        return marks.centre(self.board, cell)

    def _xy(self, point: Point) -> tuple[float, float]:
        placed = self.origin + self.scale * point
        return placed.real, placed.imag

    def _points(self, length: float) -> float:
        return length * self.scale * self.points_per_cell

    def _trace(self, pieces: Iterable[Sequence[Point]], z: float, **style: Any) -> None:
        """Many pieces as one path, which keeps an SVG small."""
        if paths := [Path([self._xy(point) for point in piece]) for piece in pieces]:
            whole = Path.make_compound_path(*paths)
            self.axes.add_artist(PathPatch(whole, zorder=z, clip_on=False, **style))

    def fill(
        self, cells: Iterable[Cell], colour: str, z: float, side: float = 1, alpha: float = 1
    ) -> None:
        corners = [side / 2 * corner for corner in (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)]
        squares = ([self.centre(cell) + corner for corner in corners] for cell in sorted(cells))
        self._trace(squares, z, facecolor=colour, linewidth=0, alpha=alpha)

    def path(self, points: Sequence[Point], colour: str, width: float, z: float) -> None:
        xs, ys = zip(*map(self._xy, points), strict=True)
        line = Line2D(xs, ys, color=colour, linewidth=self._points(width), zorder=z, clip_on=False)
        line.set(solid_capstyle="round", solid_joinstyle="round")
        self.axes.add_line(line)

    def dots(self, points: Sequence[Point], radius: float, colour: str, z: float) -> None:
        xs, ys = zip(*map(self._xy, points), strict=True)
        dots = Line2D(xs, ys, color=colour, linestyle="none", marker="o", zorder=z, clip_on=False)
        dots.set(markersize=self._points(2 * radius), markeredgewidth=0)
        self.axes.add_line(dots)

    def strokes(
        self,
        ends: Iterable[tuple[Point, Point]],
        colour: str,
        width: float,
        z: float,
        dashed: bool = False,
        cap: str = "projecting",
    ) -> None:
        self._trace(
            ends,
            z,
            fill=False,
            edgecolor=colour,
            linewidth=self._points(width),
            linestyle=(0, (3.5, 2.5)) if dashed else "solid",
            capstyle="butt" if dashed else cap,
        )

    def polygon(self, corners: Sequence[Point], fill: str, z: float, edge: str = "none") -> None:
        closed = [*corners, *corners[:2]]
        style = {"edgecolor": edge, "linewidth": self._points(0.03), "joinstyle": "round"}
        self._trace([closed], z, facecolor=fill, **style)

    def disc(self, centre: Point, radius: float, fill: str, z: float, edge: str = "none") -> None:
        circle = Circle(self._xy(centre), radius * self.scale, zorder=z, clip_on=False)
        circle.set(facecolor=fill, edgecolor=edge, linewidth=self._points(0.03))
        self.axes.add_patch(circle)

    def text(
        self, at: Point, text: str, size: float, colour: str = INK, z: float = 9, **style: Any
    ) -> None:
        shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
        style = {"ha": "center", "va": "center_baseline", "parse_math": False, **style}
        self.axes.text(
            *self._xy(at), shown, size=self._points(size), color=colour, zorder=z, **style
        )

    def border(self, cells: Iterable[Cell], inset: float = 0) -> Iterator[tuple[Point, Point]]:
        """The sides of an area, moved inwards so that they still meet at its corners."""
        centres = dict.fromkeys(map(self.centre, cells))
        for centre in centres:
            for out in (1, 1j, -1, -1j):
                if centre + out in centres:
                    continue
                ends = []
                for along in (out * 1j, out * -1j):
                    reach = 0.5 - inset
                    if centre + along in centres:
                        reach = 0.5 + inset if centre + along + out in centres else 0.5
                    ends.append(centre + out * (0.5 - inset) + along * reach)
                yield ends[0], ends[1]
