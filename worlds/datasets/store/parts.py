"""What a row is. Each column of `Part` is one file of a part, with its layout in `layout_of`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from gw.compiler.grid import BLANK, Board
from gw.worlds.datasets.store.arrays import ArrayLayout, Integers

PartName: TypeAlias = Literal["train", "validation", "L0", "L1", "L2", "L3"]
PARTS: tuple[PartName, ...] = get_args(PartName)


@dataclass(frozen=True, repr=False, eq=False)
class Part:
    """Puzzles, grouped by world. It serves as it is for a `torch.utils.data.DataLoader`.

    `puzzles` and `solutions` are shaped (rows, cells) and hold places in the alphabet, from 0,
    with -1 for a blank. `worlds` holds each row's place in `Dataset.worlds`.
    """

    name: str
    puzzles: Integers
    solutions: Integers
    worlds: Integers

    def __len__(self) -> int:
        return len(self.worlds)

    def __getitem__(self, row: int) -> dict[str, Any]:
        return {c.removesuffix("s"): getattr(self, c)[row].astype(np.int64) for c in COLUMNS}

    def sample(self, size: int) -> Integers:
        """The numbers of up to `size` rows, evenly spread over the part and so over its worlds."""
        size = min(size, len(self))
        return np.arange(size, dtype=np.int64) * len(self) // max(size, 1)

    def __repr__(self) -> str:
        return f"<Part {self.name}: {len(self):,} puzzles>"


COLUMNS = tuple(field.name for field in fields(Part) if field.name != "name")


def rows_of(part: Part, rows: slice | Integers) -> Part:
    return Part(part.name, *(getattr(part, column)[rows] for column in COLUMNS))


def joined_rows(name: str, parts: Sequence[Part]) -> Part:
    return Part(name, *(np.concatenate([getattr(part, c) for part in parts]) for c in COLUMNS))


def file_of(part: str, column: str) -> str:
    return f"{part}.{column}.npy"


def part_files(part: str) -> tuple[str, ...]:
    return tuple(file_of(part, column) for column in COLUMNS)


STOCK, STOCK_WORLDS = file_of("examples", "grids"), file_of("examples", "worlds")
TEXTS, TOKENS, WORDS = CLUE_FILES = tuple(
    file_of("clues", column) for column in ("texts", "tokens", "words")
)
_PART_FILES = tuple(name for part in PARTS for name in part_files(part))
ARRAY_FILES = (*_PART_FILES, STOCK, STOCK_WORLDS, *CLUE_FILES)


def layout_of(file: str, board: Board, worlds: int) -> ArrayLayout:
    symbols = len(board.symbols)
    cell = np.dtype("i1" if symbols <= np.iinfo(np.int8).max else "<i2")
    layouts = {
        "puzzles": ArrayLayout(cell, (board.size,), range(BLANK, symbols)),
        "solutions": ArrayLayout(cell, (board.size,), range(symbols)),
        "grids": ArrayLayout(cell, (board.size,), range(symbols)),
        "worlds": ArrayLayout(np.dtype("<i4"), (), range(worlds)),
        "texts": ArrayLayout(np.dtype("i1"), (), range(128)),
        "words": ArrayLayout(np.dtype("i1"), (), range(128)),
        "tokens": ArrayLayout(np.dtype("<i4"), (), range(2**31)),
    }
    return layouts[file.split(".")[1]]
