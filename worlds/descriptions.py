"""The cells and numbers that a rule's description names, for pictures and for other tools."""

import re
from typing import NamedTuple

from gw.compiler.grid import Board
from gw.compiler.ir import Cell
from gw.compiler.world import Description

_GROUP = re.compile(r"\[[^\[\]]*\]|\br\d+c\d+\b")
_CELL = re.compile(r"\br(\d{1,4})c(\d{1,4})\b")
_NUMBER = re.compile(r"-?\b\d{1,18}\b")


class Clue(NamedTuple):
    """A description, read back. Each cell or list of cells in its position is one of `groups`."""

    type: str
    axis: str
    groups: tuple[tuple[Cell, ...], ...]
    parameter: str

    @property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(cell for group in self.groups for cell in group)

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in _NUMBER.findall(self.parameter)]


def read_clue(board: Board, description: Description) -> Clue:
    kind, axis, position, parameter = description
    groups = (
        tuple(
            (int(row) - 1) * board.width + int(col) - 1
            for row, col in _CELL.findall(group)
            if 1 <= int(row) <= board.height and 1 <= int(col) <= board.width
        )
        for group in _GROUP.findall(position)
    )
    return Clue(kind, axis, tuple(filter(None, groups)), parameter)
