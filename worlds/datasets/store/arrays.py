"""The `.npy` files of a dataset: their types and headers, and ways through their rows."""

from collections.abc import Iterator
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.signedinteger[Any]]

# NumPy pads a header so that its length is the same for any number of rows.
HEADER_BYTES = 128
_BLOCK_CELLS = 1 << 20


class ArrayLayout(NamedTuple):
    """The type and shape of a file's rows, and the values that they may hold."""

    dtype: np.dtype[Any]
    row_shape: tuple[int, ...]
    values: range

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
