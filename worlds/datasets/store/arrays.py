"""The `.npy` files of a dataset: their types, their headers and their checks."""

from collections.abc import Iterator
from hashlib import sha256
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.grid import BLANK, Board
from gw.worlds.datasets.store.manifest import FileRecord, damaged

Integers: TypeAlias = NDArray[np.signedinteger[Any]]

# NumPy pads a header so that its length is the same for any number of rows.
HEADER_BYTES = 128
_BLOCK_BYTES = 1 << 20
_BLOCK_CELLS = 1 << 20


class Layout(NamedTuple):
    """The type and shape of a file's rows, and the values that they may hold."""

    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]
    values: range

    @classmethod
    def of(cls, name: str, board: Board, worlds: int) -> "Layout":
        if name.endswith(".worlds.npy"):
            return cls(np.dtype("<i4"), (), range(worlds))
        dtype = np.dtype("i1" if len(board.symbols) <= np.iinfo(np.int8).max else "<i2")
        lowest = BLANK if name.endswith(".puzzles.npy") else 0
        return cls(dtype, (board.size,), range(lowest, len(board.symbols)))

    def header(self, rows: int) -> bytes:
        return npy_header(self.dtype, (rows, *self.row_shape))

    def size(self, rows: int) -> int:
        return HEADER_BYTES + rows * prod(self.row_shape) * self.dtype.itemsize

    def map(self, path: Path, rows: int) -> Integers:
        return np.asarray(np.memmap(path, self.dtype, "r", HEADER_BYTES, (rows, *self.row_shape)))


def npy_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    header = BytesIO()
    fields = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def checked_array(path: Path, layout: Layout, record: FileRecord) -> Integers:
    """Map a file, once a pass in bounded memory shows that it is what the manifest says."""
    size, expected = path.stat().st_size, layout.size(record.rows)
    if size != expected:
        verb = "is truncated" if size < expected else "was altered"
        raise damaged(path, f"{verb}: it has {size:,} bytes, not {expected:,}")
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        digest, fits = sha256(header), header == layout.header(record.rows)
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
            values = np.frombuffer(block, layout.dtype)
            fits &= int(values.min()) in layout.values and int(values.max()) in layout.values
    if digest.hexdigest() != record.sha256:
        raise damaged(path, "was altered: it does not match its hash in the manifest")
    if not fits:
        raise damaged(path, "does not fit the dataset's grid and worlds")
    return layout.map(path, record.rows)


def blocks(rows: range, cells: int) -> Iterator[slice]:
    """`rows` in slices that are cheap to hold in memory."""
    step = max(1, _BLOCK_CELLS // cells)
    return (slice(start, min(start + step, rows.stop)) for start in rows[::step])


def runs(worlds: Integers) -> Iterator[tuple[int, range]]:
    """Each stretch of rows that share a world, with that world."""
    edges = [0, *(np.flatnonzero(worlds[1:] != worlds[:-1]) + 1).tolist(), len(worlds)]
    for start, stop in zip(edges, edges[1:], strict=False):
        if start < stop:
            yield int(worlds[start]), range(start, stop)
