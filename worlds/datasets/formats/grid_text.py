"""Many grids as text at once. A `Grid` for each would cost more than digging it."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gw.compiler.grid import HOLE, Board


def lines(board: Board, grids: NDArray[Any]) -> list[str]:
    """Each grid as `Grid.line` writes it."""
    texts = [*map(str, board.symbols), HOLE, "."]
    gap = "" if all(len(text) == 1 for text in texts) else " "
    return _spell(board, grids, texts, [""] + [gap] * (board.size - 1), "")


def json_grids(board: Board, grids: NDArray[Any], hole: str | None = HOLE) -> list[str]:
    """Each grid as the JSON of `Grid.rows`."""
    gaps = [", " if cell % board.width else "], [" for cell in range(1, board.size)]
    texts = [*map(json.dumps, (*board.symbols, hole, None))]
    return _spell(board, grids, texts, ["[[", *gaps], "]]")


def _spell(
    board: Board, grids: NDArray[Any], symbols: list[str], gaps: list[str], end: str
) -> list[str]:
    """`gaps[cell]` stands before each cell. The last two of `symbols` are a hole and a blank."""
    if board.holes:
        grids = grids.astype(np.int16)
        grids[:, list(board.holes)] = -2
    kinds, kind_of_cell = np.unique(gaps, return_inverse=True)
    table = np.array([[(gap + symbol).encode() for symbol in symbols] for gap in kinds.tolist()])
    padded = np.ascontiguousarray(table[kind_of_cell, grids]).view(np.uint8)
    ends = np.tile(np.frombuffer(f"{end}\n".encode(), np.uint8), (len(grids), 1))
    return np.hstack((padded, ends)).tobytes().replace(b"\0", b"").decode().split("\n")[:-1]
