"""Guesses at the f-puzzles marks behind a world's rules. The exporter keeps the sound ones."""

from collections.abc import Iterable, Iterator

from gw.compiler import ir
from gw.compiler.grid import Board
from gw.worlds.exchange.fpuzzles.document import Fragment
from gw.worlds.exchange.fpuzzles.statements import DIRECTIONS, XV_TOTALS
from gw.worlds.recognising import shapes
from gw.worlds.recognising.descriptions import Described

# The type in each library rule's description, with its f-puzzles key.
_LINES = {
    "thermo": "thermometer",
    "slow_thermo": "slowthermometer",
    "whisper": "whispers",
    "palindrome": "palindrome",
    "renban": "renban",
    "between": "betweenline",
    "region_sum": "regionsumline",
    "entropic": "entropicline",
    "modular": "modularline",
    "nabner": "nabner",
    "double_arrow": "doublearrow",
    "zipper": "zipperline",
}
_OUTSIDE = {"sandwich": "sandwichsum", "x_sum": "xsum", "skyscraper": "skyscraper"}
_INDEXERS = {"row": "rowindexer", "col": "columnindexer", "box": "boxindexer"}
_XV_LETTERS = {total: letter for letter, total in XV_TOTALS.items()}


def from_clue(board: Board, clue: Described) -> Iterator[Fragment]:
    """What a description suggests."""
    if not (cells := clue.cells):
        return
    names, number = names_of(board, cells), next(iter(clue.numbers), None)
    value = {} if number is None else {"value": str(number)}
    on_side = len(cells) == 2 and shapes.share_side(board, *cells)
    match clue.type:
        case kind if kind in _LINES:
            yield {_LINES[kind]: [{"lines": [names], **value}]}
        case kind if kind in _OUTSIDE and (step := shapes.crossing(board, cells)):
            yield {_OUTSIDE[kind]: [{"cell": _before(board, cells[0], step), **value}]}
        case "cage":
            yield {"killercage": [{"cells": names, **value}]}
        case "little_killer" if number is not None:
            yield from _little_killer(board, cells, number)
        case "arrow" | "pill_arrow" if 0 < clue.lead < len(cells):
            yield _arrow(board, cells[: clue.lead], cells[clue.lead :])
        case "clone":
            yield {"clone": [{"cells": names[: clue.lead], "cloneCells": names[clue.lead :]}]}
        case "quadruple" if len(cells) == 4:
            yield {"quadruple": [{"cells": names, "values": clue.numbers}]}
        case "minimum" | "maximum":
            yield {clue.type: [{"cell": name} for name in names]}
        case "index" if clue.axis in _INDEXERS:
            yield {_INDEXERS[clue.axis]: [{"cells": names}]}
        case "difference" | "ratio" if on_side:
            yield _dot(clue.type, names, number)
        case "pair_sum" if on_side and number in _XV_LETTERS:
            yield {"xv": [{"cells": names, "value": _XV_LETTERS[number]}]}


def from_constraint(board: Board, constraint: ir.Constraint) -> Iterator[Fragment]:
    """What a ground constraint suggests, best first, however it was written."""
    cells = ir.cells_of(constraint)
    names = names_of(board, cells)
    if isinstance(constraint, ir.Domain):
        yield from ({key: [{"cell": names[0]}]} for key in ("odd", "even"))
    if isinstance(constraint, ir.Pair):
        yield from _from_pair(board, constraint)
    if (total := shapes.plain_total(board, constraint)) is not None:
        yield {"killercage": [{"cells": names, "value": str(total)}]}
        yield from _little_killer(board, cells, total)
    if arrow := shapes.as_arrow(board, constraint):
        yield _arrow(board, arrow[:1], arrow[1:])


def from_distinct(board: Board, distinct: ir.Distinct) -> Fragment:
    key = "extraregion" if len(distinct.cells) == board.width else "killercage"
    return {key: [{"cells": names_of(board, distinct.cells)}]}


def _from_pair(board: Board, pair: ir.Pair) -> Iterator[Fragment]:
    allowed, names = shapes.allowed_values(board, pair), names_of(board, (pair.first, pair.second))
    gaps = {abs(a - b) for a, b in allowed}
    if gaps == {0}:
        yield {"clone": [{"cells": names[:1], "cloneCells": names[1:]}]}
    if not allowed or not shapes.touch(board, pair.first, pair.second):
        return
    a, b = min(allowed)
    if shapes.share_side(board, pair.first, pair.second):
        if len(gaps) == 1:
            yield _dot("difference", names, abs(a - b))
        yield _dot("ratio", names, max(a, b) // min(a, b))
        if a + b in _XV_LETTERS:
            yield {"xv": [{"cells": names, "value": _XV_LETTERS[a + b]}]}
    if shapes.plain_total(board, pair) is not None:
        return
    for key in ("thermometer", "slowthermometer"):
        yield from ({key: [{"lines": [line]}]} for line in (names, names[::-1]))
    yield {"whispers": [{"lines": [names], "value": str(min(gaps))}]}


def _dot(key: str, names: list[str], number: int | None) -> Fragment:
    """The sites print a dot's value in it, so the usual one is left out."""
    is_usual = number in (None, {"difference": 1, "ratio": 2}[key])
    return {key: [{"cells": names} | ({} if is_usual else {"value": str(number)})]}


def _arrow(board: Board, bulb: shapes.Area, shaft: shapes.Area) -> Fragment:
    start = shapes.nearest(board, shaft[0], bulb)
    return {
        "arrow": [{"cells": names_of(board, bulb), "lines": [names_of(board, [start, *shaft])]}]
    }


def _little_killer(board: Board, cells: shapes.Area, total: int) -> Iterator[Fragment]:
    """The clue of a diagonal that runs from edge to edge, if these cells are one."""
    for direction, step in DIRECTIONS.items():
        if step == shapes.crossing(board, cells):
            clue = {"cell": _before(board, cells[0], step), "direction": direction}
            yield {
                "littlekillersum": [clue | {"cells": names_of(board, cells), "value": str(total)}]
            }


def _before(board: Board, first: ir.Cell, step: tuple[int, int]) -> str:
    (row, col), (down, right) = divmod(first, board.width), step
    return f"R{row - down + 1}C{col - right + 1}"


def names_of(board: Board, cells: Iterable[ir.Cell]) -> list[str]:
    return [board.cell_name(cell).upper() for cell in cells]
