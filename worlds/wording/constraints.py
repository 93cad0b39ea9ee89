"""Ground constraints in words. What holds at many places is said once, with how it moves."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.grid import Board
from gw.compiler.support.chunks import chunks
from gw.worlds.wording.formulas import formula

Step: TypeAlias = tuple[int, int]  # Rows down, and columns right.


def by_cells(constraints: Collection[ir.Constraint], board: Board) -> list[str]:
    paragraphs, left = [], dict.fromkeys(constraints)
    cells, width = tuple(range(board.size)), board.width
    for name, lines in (
        ("row", [ir.Distinct(row) for row in chunks(cells, width)]),
        ("column", [ir.Distinct(cells[start::width]) for start in range(width)]),
    ):
        if all(line in left for line in lines):
            paragraphs.append(f"No symbol repeats in a {name}.")
            left = {constraint: None for constraint in left if constraint not in lines}

    # Constraints that read alike once they are moved to the top left corner are one pattern.
    patterns: defaultdict[str, dict[Step, ir.Constraint]] = defaultdict(dict)
    for constraint in left:
        down, right = corner = _corner(ir.cells_of(constraint), board)
        patterns[_claim(constraint, board, (-down, -right))][corner] = constraint
    by_places: defaultdict[tuple[Step, ...], list[dict[Step, ir.Constraint]]] = defaultdict(list)
    for pattern in patterns.values():
        by_places[tuple(sorted(pattern))].append(pattern)
    for places, alike in by_places.items():
        first, *others = ("; ".join(_claim(each[at], board) for each in alike) for at in places)
        rest, moved = "".join(f"; {other}" for other in others), f". {_moves(places, board)}"
        paragraphs.append(f"{first}{rest if len(rest) <= 2 * len(moved) else moved}.")
    return paragraphs


def _claim(constraint: ir.Constraint, board: Board, step: Step = (0, 0)) -> str:
    def move(cell: ir.Cell) -> ir.Cell:
        row, col = divmod(cell, board.width)
        return (row + step[0]) % board.height * board.width + (col + step[1]) % board.width

    if not isinstance(constraint, ir.Distinct):
        return formula(constraint, board, move)
    cells = sorted(map(move, constraint.cells))
    (top, left), (bottom, right) = divmod(cells[0], board.width), divmod(cells[-1], board.width)
    rectangle = product(range(top, bottom + 1), range(left, right + 1))
    names = list(map(board.cell_name, cells))
    if len(cells) > 3 and cells == [row * board.width + col for row, col in rectangle]:
        return f"No symbol repeats in the rectangle from {names[0]} to {names[-1]}"
    return f"No symbol repeats among {', '.join(names)}"


def _corner(cells: tuple[ir.Cell, ...], board: Board) -> Step:
    """Where the cells begin. On an axis that wraps, that is after their widest gap."""

    def start(places: set[int], length: int, wraps: bool) -> int:
        if not wraps or not places:
            return min(places, default=0)
        ring = sorted(places)
        return ring[max(range(len(ring)), key=lambda i: (ring[i] - ring[i - 1]) % length)]

    return (
        start({cell // board.width for cell in cells}, board.height, board.wrap_rows),
        start({cell % board.width for cell in cells}, board.width, board.wrap_cols),
    )


def _moves(places: tuple[Step, ...], board: Board) -> str:
    steps = [(down - places[0][0], right - places[0][1]) for down, right in places]
    downs, rights = (sorted(set(axis)) for axis in zip(*steps, strict=True))
    if len(steps) == len(downs) * len(rights):
        ways = ((downs, "rows down"), (rights, "columns right"))
        how = " and ".join(f"{_numbers(each)} {way}" for each, way in ways if each != [0])
    else:
        how = "by (rows down, columns right) = " + " or ".join(f"({d},{r})" for d, r in steps[1:])
    wrapping = ", wrapping round" if board.wrap_rows or board.wrap_cols else ""
    return f"The same holds for these cells moved {how}{wrapping}"


def _numbers(ascending: Iterable[int]) -> str:
    *before, last = ascending
    if len(before) > 1 and len(before) == last - before[0]:
        return f"{before[0]} to {last}"
    return " or ".join(map(str, (*before, last)))
