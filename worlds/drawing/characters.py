"""What stands in each cell of a text picture."""

from gw.compiler.grid import HOLE
from gw.compiler.ir import Cell
from gw.worlds.drawing.marks import Mark, Scene, centre, is_dark

_LONGEST_FACE = 7
_SHAPES = {  # In a light colour, and in a dark one.
    "circle": "○●", "spot": "◦•", "box": "□■", "triangle": "△▲", "star": "☆★",
    "lamp": "☼☼", "tent": "▲▲", "tree": "♣♣", "mine": "**", "cross": "××",
}  # fmt: skip
_BRACKETS = {"circle": "({})", "box": "[{}]"}
_ARROWS = dict(zip((-1j, 1 - 1j, 1, 1 + 1j, 1j, -1 + 1j, -1, -1 - 1j), "↑↗→↘↓↙←↖", strict=True))
_WEDGES = {-1 - 1j: "◤", 1 - 1j: "◥", -1 + 1j: "◣", 1 + 1j: "◢"}


def faces_of(scene: Scene) -> tuple[dict[Cell, str], set[Mark]]:
    """The text of each cell, and the marks that have no room and must be listed."""
    board = scene.board
    labels, frames = scene.written(), dict[Cell, Mark]()
    halves: dict[Cell, list[str]] = {}
    unplaced = {mark for mark in scene.marks("corner") if len(mark.label) > _LONGEST_FACE}
    for mark in scene.marks(*_SHAPES, "text", "pointer", "wedge", "split"):  # type: ignore[arg-type]
        cell, text = mark.cells[0], mark.label.replace(" ", ",")
        heading = 2 * (mark.points[0] - centre(board, cell))
        if mark.shape == "pointer":
            text += _ARROWS[heading]
        elif mark.shape == "wedge":
            text = _WEDGES[heading]
        elif heading and mark.shape != "split":
            is_caption = not 0 < mark.points[0].imag < board.height
            if mark.shape not in ("spot", "text") or len(text) > 2 and not is_caption:
                unplaced.add(mark)
            continue
        if len(text) > _LONGEST_FACE or text and cell in labels:
            unplaced.add(mark)
        elif mark.shape == "split":
            halves.setdefault(cell, ["", ""])[heading == 1] = text
        elif mark.shape in _SHAPES and frames.setdefault(cell, mark).shape != mark.shape:
            unplaced.add(mark)
        elif text:
            labels[cell] = text
    faces = dict.fromkeys(range(board.size), " " if scene.marks("lattice") else ".")
    if not scene.draws_contents:
        faces |= dict.fromkeys(board.holes, HOLE)
    elif not scene.marks("lattice"):
        faces |= dict.fromkeys([*scene.known(), *board.holes], "·")
    faces |= dict.fromkeys(scene.outside(), " ") | dict.fromkeys(scene.ticked(), "-")
    faces |= labels | {cell: "\\".join(numbers) for cell, numbers in halves.items()}
    for cell, mark in frames.items():
        shape = _SHAPES[mark.shape][is_dark(mark.colour)]
        is_open = mark.shape in _BRACKETS and not is_dark(mark.colour)
        frame = _BRACKETS[mark.shape] if is_open else shape + "{}"
        faces[cell] = frame.format(labels[cell]) if cell in labels else shape
    return faces, unplaced
