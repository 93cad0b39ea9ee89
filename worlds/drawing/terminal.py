"""A scene as plain text: the grid, with a letter beside each marked cell, and a legend."""

from collections.abc import Iterator
from itertools import cycle, pairwise
from string import ascii_lowercase, ascii_uppercase

from gw.compiler.grid import BLANK, HOLE, Board
from gw.compiler.ir import Cell
from gw.worlds import shapes
from gw.worlds.drawing.marks import Layer, Mark, Scene

_JUNCTIONS = " ╵╶└╷│┌├╴┘─┴┐┤┬┼"  # By the walls that meet there: up 1, right 2, down 4, left 8.
_PATHS = {"line", "trail", "thermometer", "dumbbell", "arrow"}
_STROKES = {(0, 1): "-", (1, 0): "¦", (1, 1): "\\", (1, -1): "/"}
_ORDERS = {(0, 1): "<", (0, -1): ">", (1, 0): "^", (-1, 0): "v"}
_POINTS = {"ring": "○", "dot": "●"}
_LISTED_CELLS = 12


def as_text(scene: Scene) -> str:
    page = _Page(scene)
    letters = cycle(ascii_lowercase + ascii_uppercase)
    legend = []
    # A bare number outside the grid cannot say which of several rules it belongs to.
    outside = sum(any(mark.shape == "outside" for mark in layer.marks) for layer in scene.layers)
    for layer in scene.layers:
        legend.append(f"{layer.title}{_sample_note(scene.board, layer)}")
        for mark, text in _listed(scene.board, layer):
            if mark.shape == "outside" and outside > 1 or not page.place_alone(mark):
                page.place(mark, letter := next(letters))
                legend.append(f"  {letter} {text}")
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


def _listed(board: Board, layer: Layer) -> Iterator[tuple[Mark, str]]:
    """Marks of single cells that look alike share a line."""
    alike: dict[tuple[str, str], Mark] = {}
    for number, mark in enumerate(layer.marks):
        key = (
            mark.shape,
            mark.label if len(mark.cells) == 1 and mark.shape != "cage" else str(number),
        )
        earlier = alike[key].cells if key in alike else ()
        alike[key] = Mark(mark.shape, earlier + mark.cells, mark.label, mark.bulb)
    for mark in alike.values():
        label = {"disc": "odd", "square": "even"}.get(mark.shape, mark.label)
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
        self._symbol_width = max(len(str(symbol)) for symbol in board.symbols)
        self._pitch = self._symbol_width + 3
        self._characters: dict[tuple[int, int], str] = {}
        self._signs: set[tuple[int, int]] = set()
        self._draw_walls(scene.walls())
        for cell in range(board.size):
            place = scene.puzzle.cells[cell] if scene.puzzle else BLANK
            symbol = "." if place == BLANK else str(board.symbols[place])
            symbol = HOLE if cell in board.holes else symbol
            y, x = self._corner(cell)
            self._write(y + 1, x + 2, symbol.rjust(self._symbol_width))

    def _corner(self, cell: Cell) -> tuple[int, int]:
        row, col = divmod(cell, self._board.width)
        return 2 * row, self._pitch * col

    def _write(self, y: int, x: int, text: str) -> None:
        self._characters.update({(y, x + step): character for step, character in enumerate(text)})

    def _draw_walls(self, walls: set[tuple[Cell, Cell]]) -> None:
        height, width = self._board.height, self._board.width
        upright = {(row, col) for row in range(height) for col in (0, width)}
        upright |= {divmod(b, width) for a, b in walls if b - a != width}
        level = {(row, col) for row in (0, height) for col in range(width)}
        level |= {divmod(b, width) for a, b in walls if b - a == width}
        for row, col in upright:
            self._write(2 * row + 1, self._pitch * col, "│")
        for row, col in level:
            self._write(2 * row, self._pitch * col + 1, "─" * (self._pitch - 1))
        for row in range(height + 1):
            for col in range(width + 1):
                up, down = (row - 1, col) in upright, (row, col) in upright
                left, right = (row, col - 1) in level, (row, col) in level
                self._write(
                    2 * row, self._pitch * col, _JUNCTIONS[up + 2 * right + 4 * down + 8 * left]
                )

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
        if mark.shape != "outside" or step not in _ORDERS:
            return False
        y, x = self._corner(cells[0])
        y, x = y + 1 - 2 * step[0], x + 2 - self._pitch * step[1]
        if (y, x) in self._characters or len(mark.label) > 2:
            return False
        self._write(y, x - (step[1] > 0), mark.label)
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

    def lines(self) -> list[str]:
        ys, xs = zip(*self._characters, strict=True)
        columns = range(min(xs), max(xs) + 1)
        return [
            "".join(self._characters.get((y, x), " ") for x in columns).rstrip()
            for y in range(min(ys), max(ys) + 1)
        ]
