"""The array layout that the HRM and TRM trainers read."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gw.compiler.support.files import replacing, write_atomically
from gw.worlds.datasets.store.arrays import Integers, npy_header
from gw.worlds.datasets.store.dataset import Dataset
from gw.worlds.datasets.store.rows import Rows, Setup

_FIRST_SYMBOL = 2  # After padding and the blank.
_ARRAYS = ("inputs", "labels", "puzzle_identifiers", "puzzle_indices", "group_indices")
_SIDE_FILES = ("dataset.json", *(f"all__{field}.npy" for field in _ARRAYS))
FILES = (
    "identifiers.json",
    "tokens.json",
    *(f"{side}/{name}" for side in ("train", "test") for name in _SIDE_FILES),
)


class Tokenizer:
    """A row is a prefix, which is not scored, and then the cells."""

    def __init__(self, dataset: Dataset, setup: Setup, examples: int) -> None:
        self._dataset = dataset
        self._examples = examples if setup == "examples" else 0
        self.tokens = ["<pad>", "<blank>", *map(str, dataset.board.symbols)]
        self._descriptions = np.zeros((len(dataset.worlds), 0), np.int64)
        if setup == "description":
            self._descriptions = len(self.tokens) + dataset.description_ids()
            self.tokens += dataset.vocabulary
        self.length = self._descriptions.shape[1] + (self._examples + 1) * dataset.board.size
        self.dtype = np.min_scalar_type(len(self.tokens) - 1)

    def encode(self, rows: Rows) -> tuple[Integers, Integers]:
        grids = np.hstack((rows.examples(self._dataset, self._examples), rows.puzzles[:, None]))
        cells = grids.reshape(len(grids), -1).astype(np.int64) + _FIRST_SYMBOL
        inputs = np.hstack((self._descriptions[rows.worlds], cells))
        labels = np.zeros_like(inputs)
        labels[:, -self._dataset.board.size :] = rows.solutions.astype(np.int64) + _FIRST_SYMBOL
        return inputs, labels


def write_legend(folder: Path, tokenizer: Tokenizer) -> None:
    write_atomically(folder / "tokens.json", json.dumps(tokenizer.tokens))
    write_atomically(folder / "identifiers.json", json.dumps(["<blank>"]))


def write_side(folder: Path, tokenizer: Tokenizer, blocks: Iterable[Rows], size: int) -> None:
    """Write `train/` or `test/`, which holds the one set `all`."""
    with (
        replacing(folder / "all__inputs.npy") as inputs_path,
        replacing(folder / "all__labels.npy") as labels_path,
        inputs_path.open("wb") as inputs,
        labels_path.open("wb") as labels,
    ):
        for file in (inputs, labels):
            file.write(npy_header(tokenizer.dtype, (size, tokenizer.length)))
        for rows in blocks:
            for file, array in zip((inputs, labels), tokenizer.encode(rows), strict=True):
                file.write(array.astype(tokenizer.dtype).tobytes())
    offsets = np.arange(size + 1, dtype=np.int32)
    for field, values in (
        ("puzzle_identifiers", np.zeros(size, np.int32)),
        ("puzzle_indices", offsets),
        ("group_indices", offsets),
    ):
        with replacing(folder / f"all__{field}.npy") as path, path.open("wb") as file:
            np.save(file, values)
    metadata = {
        "pad_id": 0,
        "ignore_label_id": 0,
        "blank_identifier_id": 0,
        "vocab_size": len(tokenizer.tokens),
        "seq_len": tokenizer.length,
        "num_puzzle_identifiers": 1,
        "total_groups": size,
        "mean_puzzle_examples": 1,
        "total_puzzles": size,
        "sets": ["all"],
    }
    write_atomically(folder / "dataset.json", json.dumps(metadata))
