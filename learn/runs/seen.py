"""Hashes of the puzzles and grids that a run learned from, which outlive its dataset."""

import os
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from gw.compiler.support.files import replacing
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets import Dataset
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import Fingerprints, FingerprintSet, fingerprints


class Seen(NamedTuple):
    puzzles: Fingerprints  # Those trained on, and those that may have chosen the checkpoint.
    grids: Fingerprints  # Training solutions, and the examples of training worlds.

    @classmethod
    def of(cls, dataset: Dataset, chosen_on: str | None) -> "Seen":
        train, met = dataset["train"], ("train", chosen_on or "validation")
        puzzles = [dataset._fingerprints(p) for name, p in dataset.parts.items() if name in met]
        stocked = () if dataset.is_generated else np.unique(train.worlds)
        grids = [*map(fingerprints, (train.solutions, *map(dataset.stock, stocked)))]
        return cls(*(np.unique(np.concatenate(hashes)) for hashes in (puzzles, grids)))

    def write(self, path: Path) -> None:
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, puzzles=self.puzzles, grids=self.grids)

    @classmethod
    def read(cls, path: Path) -> "Seen":
        """The archive's own checksums find damage."""
        try:
            with path.open("rb") as file, NpzFile(file) as arrays:
                return cls(arrays["puzzles"], arrays["grids"])
        except (BadZipFile, KeyError, ValueError) as error:
            raise bad_input(f"{path} is damaged: {error}") from None


class StreamedGrids:
    """A file that grows by eight bytes for each new grid of a stream."""

    def __init__(self, path: Path) -> None:
        self._path, self._known = path, FingerprintSet()
        path.touch()
        hashes = self.read(path)
        os.truncate(path, hashes.nbytes)  # A kill may have cut the last one short.
        self._known.add(hashes)

    def add(self, grids: Integers) -> None:
        hashes = np.unique(fingerprints(grids))
        hashes = hashes[~self._known.holds(hashes)]
        self._known.add(hashes)
        with self._path.open("ab") as file:
            file.write(hashes.astype("<u8").tobytes())

    @staticmethod
    def read(path: Path) -> Fingerprints:
        return np.fromfile(path, "<u8", path.stat().st_size // 8)


def trained_worlds(dataset: Dataset) -> list[tuple[str, ...]]:
    """The rules that each world with training puzzles adds to the base."""
    trained = [0] if dataset.is_generated else np.unique(dataset["train"].worlds)
    return [dataset.worlds[index].rules for index in trained]
