"""A scene as an image: the grid, and beside it a legend with a small map of each rule."""

import io
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gw.compiler.ir import Cell, cells_of
from gw.compiler.reading import GridLike
from gw.compiler.support.chunks import chunks
from gw.compiler.world import Rule, World
from gw.worlds.drawing.canvas import GRID, INK, POINTS_PER_CELL, SHADES, SIGNS, WALLS, Canvas, tint
from gw.worlds.drawing.fonts import make_legible
from gw.worlds.drawing.marks import Layer, PathShape, PointShape, Sample, Scene
from gw.worlds.drawing.painter import Painter
from gw.worlds.drawing.scene import scene_of

# Text stays text, and the same scene gives the same bytes.
_SETTINGS = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "gw",
    "pdf.fonttype": 42,
}
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
_FOCUS, _REASON = "#e69f00", "#56b4e9"
_MOST_ENTRIES = 20
_ENTRY_PITCH = 1.2
_DOTS_PER_INCH = 300
_MOST_PIXELS_ACROSS = 4_000


def as_image(scene: Scene, format: str, legend: bool) -> bytes:
    board = scene.board
    inches = POINTS_PER_CELL / 72
    resolution = min(
        _DOTS_PER_INCH, _MOST_PIXELS_ACROSS / (inches * max(board.height, board.width))
    )
    with plain_style():
        figure = Figure(figsize=(board.width * inches, board.height * inches))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, board.width), ylim=(board.height, 0))
        axes.set_axis_off()
        canvas = Canvas(axes, board)
        right = _draw_board(canvas, scene)
        if legend:
            _draw_legend(canvas, scene, max(right, board.width))
        if not (scene.filled or scene.draws_contents or any(e.marks for e in scene.layers)):
            _draw_example(canvas, scene)
        if format != "svg" and (key := make_legible(axes.texts)):
            below = min(text.get_window_extent().y0 for text in axes.texts) / figure.bbox.height
            at = 1j * (board.height * (1 - min(0, below)) + 0.5)
            canvas.text(at, "\n".join(key), 0.2, ha="left", va="top")
        return encoded(figure, format, resolution)


@contextmanager
def plain_style() -> Iterator[None]:
    """Make and encode a figure in here, so that a user's Matplotlib settings do not change it."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def encoded(figure: Figure, format: str, resolution: float = _DOTS_PER_INCH) -> bytes:
    image, metadata = io.BytesIO(), _METADATA[format]
    figure.savefig(image, format=format, dpi=resolution, bbox_inches="tight", metadata=metadata)
    return image.getvalue()


def draw_puzzle(
    axes: Axes,
    world: World,
    puzzle: GridLike | None = None,
    *,
    solution: GridLike | None = None,
    cells: Iterable[Cell] = (),
    clues: Iterable[Rule] = (),
) -> None:
    """Fill the axes with the grid and its clues, and no legend. Lay the figure out first.

    `solution` may be partial. `cells` are ringed in orange, and the cells of `clues` tinted blue.
    """
    scene, board = scene_of(world, puzzle, solution), world.board
    points = [0j, complex(board.width, board.height)]
    for mark in (mark for layer in scene.layers for mark in layer.marks):
        ends = list(mark.points)
        if mark.shape == "outside":
            out = ends[0] - ends[1]
            pitches = (max(0.62, 0.4 * len(word) * abs(out.real)) for word in mark.label.split())
            ends.append(ends[0] + (sum(pitches) - 0.6) * out)
        beyond = (
            at for at in ends if not (0 <= at.real <= board.width and 0 <= at.imag <= board.height)
        )
        points += (at + side for at in beyond for side in (-0.4 - 0.4j, 0.4 + 0.4j))
    xs, ys = [point.real for point in points], [point.imag for point in points]
    left, right, top, bottom = min(xs) - 0.1, max(xs) + 0.1, min(ys) - 0.1, max(ys) + 0.1
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    axes.apply_aspect()
    across = axes.get_window_extent().width * 72 / axes.figure.dpi
    canvas = Canvas(axes, board, points_per_cell=across / (right - left))
    earlier = len(axes.texts)
    areas = (set(r.cells) or {cell for c in r.constraints for cell in cells_of(c)} for r in clues)
    tinted = {c for area in areas if len(area) < board.size - len(board.holes) for c in area}
    _draw_board(canvas, replace(scene, focus=(*cells,), reasons=(*sorted(tinted),)))
    make_legible(axes.texts[earlier:])


def _draw_board(canvas: Canvas, scene: Scene) -> float:
    """Returns how far right its labels reach."""
    painter = Painter(canvas, scene)
    _draw_grid(canvas, scene, thin=0.015, thick=0.06)
    painter.paint()
    if scene.reasons:
        canvas.fill(scene.reasons, _REASON, SHADES + 0.8, alpha=0.35)
    if scene.focus:
        canvas.strokes(canvas.border(scene.focus, 0.06), _FOCUS, 0.09, SIGNS + 1)
    return painter.room.right


def _draw_example(canvas: Canvas, scene: Scene) -> None:
    """An empty grid has room for one instance of its last rule, captioned: it is no region."""
    sampled = [layer for layer in scene.layers if layer.sample]
    if sampled and (sample := sampled[-1].sample) and (len(sampled) > 1 or not scene.regions):
        _draw_sample(canvas, sample, sampled[-1].colour, labelled=True)
        below = complex(scene.board.width / 2, scene.board.height + 0.3)
        canvas.text(below, "one of many places", 0.28, sampled[-1].colour)


def _draw_grid(canvas: Canvas, scene: Scene, thin: float, thick: float) -> None:
    board = scene.board
    if lattice := scene.marks("lattice"):
        rows, cols = range(board.height + 1), range(board.width + 1)
        corners = [complex(col, row) for row in rows for col in cols]
        canvas.dots(corners, 0.06, lattice[0].colour, WALLS + 0.5)
        return
    right, down = complex(board.width), board.height * 1j
    rules = [(row * 1j, row * 1j + right) for row in range(1, board.height)]
    rules += [(complex(col), col + down) for col in range(1, board.width)]
    if outside := scene.outside():
        cells = (cell for area in scene.regions for cell in area)
        rules = [side for cell in cells for side in canvas.border([cell])]
    canvas.strokes(rules, "#9a9a9a", thin, GRID)
    canvas.strokes((s for area in scene.regions for s in canvas.border(area)), INK, thick, WALLS)
    if outside:
        return
    canvas.strokes([(0, right), (down, down + right)], INK, thick, WALLS, dashed=board.wrap_rows)
    canvas.strokes([(0, down), (right, down + right)], INK, thick, WALLS, dashed=board.wrap_cols)


def _draw_sample(canvas: Canvas, sample: Sample, colour: str, labelled: bool) -> None:
    canvas.fill(sample.cells, tint(colour, 0.25 if labelled else 0.45), SHADES)
    if sample.focus is not None:
        canvas.fill([sample.focus], colour, SHADES)
    for cell in sample.cells if labelled and sample.label else ():
        canvas.text(canvas.centre(cell), sample.label, 0.45, colour)


def _draw_legend(canvas: Canvas, scene: Scene, right: float) -> None:
    """Entries run down beside the grid, in as many columns as they need."""
    board = scene.board
    longer = max(board.height, board.width)
    zoom = max(1.0, longer / 10)
    left = right + 0.6 * zoom
    listed = [layer for layer in scene.layers if layer.is_listed]
    shown = listed[:_MOST_ENTRIES]
    per_column = max(5, int((board.height / zoom + 0.2) / _ENTRY_PITCH))
    for column in chunks(shown, per_column):
        widest = 0
        for number, layer in enumerate(column):
            entry = Canvas(canvas.axes, board, complex(left, _ENTRY_PITCH * zoom * number), zoom)
            corner = entry.origin + 0.5j * zoom * (1 - board.height / longer)
            _draw_map(Canvas(canvas.axes, board, corner, zoom / longer), scene, layer)
            lines = textwrap.wrap(layer.title, 28, max_lines=2, placeholder=" …")
            entry.text(1.2 + 0.5j, "\n".join(lines), 0.29, ha="left", va="center")
            widest = max([widest, *map(len, lines)])
        left += zoom * (1.6 + 0.18 * widest)
    if hidden := len(listed) - len(shown):
        canvas.text(complex(left, 0.5 * zoom), f"and {hidden} more", 0.29 * zoom, ha="left")


def _draw_map(canvas: Canvas, scene: Scene, layer: Layer) -> None:
    plain = Scene(scene.board, None, scene.regions if layer.walled else (), ())
    hair = max(scene.board.height, scene.board.width) / 80
    _draw_grid(canvas, plain, thin=min(0.04, hair / 2), thick=hair * 1.5)
    if layer.sample:
        _draw_sample(canvas, layer.sample, layer.colour, labelled=False)
    areas = []
    for mark in layer.marks:
        points = [canvas.centre(cell) for cell in mark.cells]
        if mark.shape in get_args(PointShape):
            canvas.disc(sum(points) / len(points), 0.3, layer.colour, SIGNS)
        elif mark.shape in (*get_args(PathShape), "line", "outside"):
            canvas.path(points, layer.colour, 0.5 if len(layer.marks) < 6 else 0.25, SIGNS)
        elif mark.shape != "note" or mark is layer.marks[0]:
            areas.append(mark.cells)
    canvas.fill({cell for area in areas for cell in area}, tint(layer.colour, 0.35), SHADES)
    canvas.strokes(
        (side for area in areas for side in canvas.border(area)), layer.colour, hair, SIGNS
    )
