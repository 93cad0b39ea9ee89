"""A scene as plain text: the grid, with a letter beside each marked cell, and a legend."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, pairwise
from string import ascii_lowercase, ascii_uppercase
from typing import get_args

from gw.compiler.grid import Board
from gw.compiler.ir import Cell
from gw.worlds.drawing.characters import faces_of
from gw.worlds.drawing.marks import GlyphShape, Layer, Mark, Point, Scene, centre, is_dark
from gw.worlds.recognising import shapes

_JUNCTIONS = " ╵╶└╷│┌├╴┘─┴┐┤┬┼"  # By the walls that meet there: up 1, right 2, down 4, left 8.
_BENDS = " ╹╺┗╻┃┏┣╸┛━┻┓┫┳╋"  # The same, for lines through cells.
_PATHS = {"band", "trail", "thermometer", "dumbbell", "arrow"}
_STROKES = {(0, 1): "-", (1, 0): "¦", (1, 1): "\\", (1, -1): "/"}
_ORDERS = {(0, 1): "<", (0, -1): ">", (1, 0): "^", (-1, 0): "v"}
_POINTS = {"ring": "○", "dot": "●"}
_LISTED_CELLS = 12


def as_text(scene: Scene, lists_rules: bool = True) -> str:
    page = _Page(scene)
    letters = cycle(ascii_lowercase + ascii_uppercase)
    legend = []
    # A bare number outside the grid cannot say which of several rules it belongs to.
    outside = sum(any(mark.shape == "outside" for mark in layer.marks) for layer in scene.layers)
    for layer in scene.layers:
        lettered = []
        for mark, text in _listed(scene.board, layer, page.unplaced):
            is_ambiguous = mark.shape == "outside" and outside > 1 and layer.is_listed
            if is_ambiguous or not page.place_alone(mark):
                page.place(mark, letter := next(letters))
                lettered.append(f"  {letter} {text}")
        if lists_rules and layer.is_listed or lettered:
            legend += [f"{layer.title or 'Marks'}{_sample_note(scene.board, layer)}", *lettered]
    page.enclose(scene.reasons, "{}")
    page.enclose(scene.focus, "**")
    return "\n".join([*page.lines(), *([""] if legend else []), *legend])


def _sample_note(board: Board, layer: Layer) -> str:
    if layer.walled:
        return ": the walled regions"
    if (sample := layer.sample) is None:
        return ""
    if sample.focus is None:
        return f": all over the grid, as on {_cells(board, sample.cells)}"
    focus, tie = board.cell_name(sample.focus), sample.label or "with"
    return f": all over the grid, as {focus} {tie} {_cells(board, sample.cells)}"


def _listed(board: Board, layer: Layer, unplaced: set[Mark]) -> Iterator[tuple[Mark, str]]:
    """Marks of single cells that look alike share a line."""
    alike: dict[tuple[str, str], Mark] = {}
    for number, mark in enumerate(layer.marks):
        if mark.shape in get_args(GlyphShape) and mark not in unplaced:
            continue
        is_single = len(mark.cells) == 1 and mark.shape not in ("cage", "outside")
        key = mark.shape, mark.label if is_single else str(number)
        earlier = alike[key].cells if key in alike else ()
        alike[key] = replace(mark, cells=earlier + mark.cells)
    for mark in alike.values():
        label = {"disc": "odd", "square": "even"}.get(mark.shape, mark.label)
        if mark.shape in get_args(GlyphShape):
            label = label or mark.shape
        if mark.shape == "copy":
            label = f"+{label.partition('+')[2]}" if "+" in label else "="
        yield mark, f"{label}: {_cells(board, mark.cells)}" if label else _cells(board, mark.cells)


def _cells(board: Board, cells: shapes.Area) -> str:
    more = f" and {len(cells) - _LISTED_CELLS} more" if len(cells) > _LISTED_CELLS else ""
    return " ".join(map(board.cell_name, cells[:_LISTED_CELLS])) + more


class _Page:
    """Characters by line and column. Cells lie on odd lines, with room for signs between them."""

    def __init__(self, scene: Scene) -> None:
        self._board = board = scene.board
        faces, self.unplaced = faces_of(scene)
        # Among marks, a face may fill the margins of its cell, which keeps the grid nearly square.
        widths = [len(face) - 2 * scene.draws_contents for face in faces.values()]
        widths += [len(m.label) - 2 for m in scene.marks("corner") if m not in self.unplaced]
        if not scene.draws_contents:
            widths += [len(str(symbol)) for symbol in board.symbols]
        self._symbol_width = max([1, *widths])
        self._pitch = self._symbol_width + 3
        self._characters: dict[tuple[int, int], str] = {}
        self._signs: set[tuple[int, int]] = set()
        self._draw_shades(scene)
        self._draw_walls(scene)
        self._draw_lines(scene.marks("line"))
        for cell, face in faces.items():
            y, x = self._corner(cell)
            if face in ".· " and (y + 1, x + self._pitch // 2) in self._characters:
                continue
            if not scene.draws_contents:
                self._write(y + 1, x + 2, face.rjust(self._symbol_width))
            else:
                self._write(y + 1, x + max(1, self._pitch // 2 - (len(face) - 1) // 2), face)
        for mark in scene.marks("corner", "spot", "text"):
            self._draw_small(mark)

    def _at(self, point: Point) -> tuple[int, int]:
        return round(2 * point.imag), int(self._pitch * point.real)

    def _draw_shades(self, scene: Scene) -> None:
        """Shades run on between cells, so that an area reads as one."""
        width, shades = self._board.width, scene.shades()
        if not scene.draws_contents:
            shades = {cell: shades[cell] for cell in shades if cell not in self._board.holes}
        blocks = {c: "█" if is_dark(s) else "░" for c, s in shades.items() if s != "#ffffff"}
        for cell, block in blocks.items():
            y, x = self._corner(cell)
            right = (cell + 1) % width > 0 and blocks.get(cell + 1) == block
            self._write(y + 1, x + 1, block * (self._pitch - 1 + right))
            if blocks.get(cell + width) == block:
                square = right and blocks.get(cell + width + 1) == block
                self._write(y + 2, x + 1, block * (self._pitch - 1 + square))

    def _draw_lines(self, lines: list[Mark]) -> None:
        arms: dict[tuple[int, int], int] = {}
        for mark in lines:
            for (y, x), (end_y, end_x) in map(sorted, pairwise(map(self._at, mark.points))):
                if y != end_y and x != end_x:
                    self._write((y + end_y) // 2, (x + end_x) // 2, "╲" if end_x > x else "╱")
                    continue
                down, right = int(end_y > y), int(end_x > x)
                while (y, x) != (end_y, end_x):
                    arms[y, x] = arms.get((y, x), 0) | (4 if down else 2)
                    y, x = y + down, x + right
                    arms[y, x] = arms.get((y, x), 0) | (1 if down else 8)
        self._characters.update({at: _BENDS[ways] for at, ways in arms.items()})

    def _draw_small(self, mark: Mark) -> None:
        """A corner's label stands on the side above its cell. Others stand beside cells."""
        at = mark.points[0]
        if mark in self.unplaced:
            return
        if mark.shape == "corner":
            y, x = self._corner(min(mark.cells))
            self._write(y, x + 1, mark.label)
        elif at != centre(self._board, mark.cells[0]):
            (y, x), text = self._at(at), mark.label or "•" * (mark.shape == "spot")
            self._write(y, x - (len(text) - 1) // 2, text)

    def _corner(self, cell: Cell) -> tuple[int, int]:
        row, col = divmod(cell, self._board.width)
        return 2 * row, self._pitch * col

    def _write(self, y: int, x: int, text: str) -> None:
        self._characters.update({(y, x + step): character for step, character in enumerate(text)})

    def _draw_walls(self, scene: Scene) -> None:
        height, width = self._board.height, self._board.width
        edges = [mark.points[0] for mark in scene.marks("edge")]
        upright = {(int(at.imag), int(at.real)) for at in edges if at.imag % 1}
        level = {(int(at.imag), int(at.real)) for at in edges if at.real % 1}
        if not (is_lattice := bool(scene.marks("lattice"))):
            walls = scene.walls()
            inside = [divmod(c, width) for c in {*range(height * width)} - scene.outside()]
            upright |= {(r, c + d) for r, c in inside for d in (0, 1) if c + d in (0, width)}
            upright |= {divmod(b, width) for a, b in walls if b - a != width}
            level |= {(r + d, c) for r, c in inside for d in (0, 1) if r + d in (0, height)}
            level |= {divmod(b, width) for a, b in walls if b - a == width}
        for row, col in upright:
            self._write(2 * row + 1, self._pitch * col, "│")
        for row, col in level:
            self._write(2 * row, self._pitch * col + 1, "─" * (self._pitch - 1))
        for row in range(height + 1):
            for col in range(width + 1):
                up, down = (row - 1, col) in upright, (row, col) in upright
                left, right = (row, col - 1) in level, (row, col) in level
                if (ways := up + 2 * right + 4 * down + 8 * left) or is_lattice:
                    self._write(2 * row, self._pitch * col, _JUNCTIONS[ways] if ways else "·")

    def _between(self, first: Cell, second: Cell, sign: str) -> bool:
        """Write the sign, unless another mark's is there."""
        (y1, x1), (y2, x2) = self._corner(first), self._corner(second)
        x = max(x1, x2) if x1 != x2 else x1 + self._symbol_width + 1
        y = (y1 + y2) // 2 + 1
        if is_free := (y, x) not in self._signs:
            self._signs.add((y, x))
            self._write(y, x, sign)
        return is_free

    def place_alone(self, mark: Mark) -> bool:
        """Draw the mark if it speaks for itself, and say whether it did."""
        board, cells = self._board, mark.cells
        step = shapes.offset(board, *cells[:2]) if len(cells) > 1 else (0, 0)
        if len(cells) == 2 and step in _ORDERS:
            sign = _ORDERS[step] if mark.shape == "order" else _POINTS.get(mark.shape)
            if sign and mark.label in ("", "<"):
                return self._between(*cells, sign)
            if mark.shape == "sign" and mark.label in ("X", "V"):
                return self._between(*cells, mark.label)
        return mark.shape == "outside" and self._place_outside(mark)

    def _place_outside(self, mark: Mark) -> bool:
        """Several numbers run outwards, and read from the left or from the top."""
        at, inside = mark.points
        (y, x), step, words = self._at(at), inside - at, mark.label.split()
        if abs(step) != 1 or (y, x) in self._characters:
            return False
        if step.real:
            self._write(y, x - (len(mark.label) - 1) * (step.real > 0), mark.label)
        elif any(len(word) >= self._pitch for word in words):
            return False
        for line, word in enumerate(words if step.imag else ()):
            self._write(
                y + line - (len(words) - 1) * (step.imag > 0), x - (len(word) - 1) // 2, word
            )
        return True

    def place(self, mark: Mark, letter: str) -> None:
        for cell in mark.cells:
            y, x = self._corner(cell)
            after, before = (y + 1, x + self._pitch - 1), (y + 1, x + 1)
            self._characters[before if after in self._characters else after] = letter
        if mark.shape in _PATHS:
            for first, second in map(sorted, pairwise(mark.cells)):
                if stroke := _STROKES.get(shapes.offset(self._board, first, second)):
                    self._between(first, second, stroke)

    def enclose(self, cells: shapes.Area, ends: str) -> None:
        for y, x in map(self._corner, cells):
            self._characters[y + 1, x + 1], self._characters[y + 1, x + self._pitch - 1] = (
                ends[0],
                ends[1],
            )

    def lines(self) -> list[str]:
        ys, xs = zip(*self._characters, strict=True)
        columns = range(min(xs), max(xs) + 1)
        return [
            "".join(self._characters.get((y, x), " ") for x in columns).rstrip()
            for y in range(min(ys), max(ys) + 1)
        ]
