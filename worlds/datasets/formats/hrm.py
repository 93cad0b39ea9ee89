"""The array layout that the HRM and TRM trainers read."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.arrays import Integers, npy_header
from gw.worlds.datasets.store.parts import PARTS, Part
from gw.worlds.datasets.store.rows import Rows, Setup

_FIRST_SYMBOL = 2  # After padding and the blank.
_ARRAYS = ("inputs", "labels", "puzzle_identifiers", "puzzle_indices", "group_indices")
FILES = (
    "identifiers.json",
    "tokens.json",
    *(f"test/{name}__{field}.npy" for name in ("all", *PARTS) for field in _ARRAYS),
    *(f"train/all__{field}.npy" for field in _ARRAYS),
    "test/dataset.json",
    "train/dataset.json",
)


class Tokenizer:
    """A row is a prefix, which is not scored, and then the cells.

    The clues of a generated puzzle are in the prefix under every setup, as layers of its grid.
    """

    def __init__(self, dataset: Dataset, setup: Setup, examples: int) -> None:
        self._dataset = dataset
        self._examples = examples if setup == "examples" else 0
        self.tokens = ["<pad>", "<blank>", *map(str, dataset.board.symbols)]
        self._descriptions = np.zeros((len(dataset.worlds), 0), np.int64)
        self._first_word = len(self.tokens)
        if setup == "description" or dataset.is_generated:
            self._descriptions = self._first_word + dataset.description_ids()
            self.tokens += dataset.vocabulary
        grids = dataset.clue_ids(np.arange(1)).shape[2] + self._examples + 1
        self.length = self._descriptions.shape[1] + grids * dataset.board.size
        self.dtype = np.min_scalar_type(len(self.tokens) - 1)

    def encode(self, rows: Rows) -> tuple[Integers, Integers]:
        grids = np.hstack((rows.examples(self._dataset, self._examples), rows.puzzles[:, None]))
        cells = grids.reshape(len(grids), -1).astype(np.int64) + _FIRST_SYMBOL
        clues = self._dataset.clue_ids(rows.worlds).transpose(0, 2, 1).reshape(len(grids), -1)
        inputs = np.hstack((self._descriptions[rows.worlds], self._first_word + clues, cells))
        labels = np.zeros_like(inputs)
        labels[:, -self._dataset.board.size :] = rows.solutions.astype(np.int64) + _FIRST_SYMBOL
        return inputs, labels


def write_hrm(
    folder: Path,
    tokenizer: Tokenizer,
    parts: Sequence[Part],
    blocks: Callable[[Sequence[Part]], Iterable[Rows]],
) -> None:
    """The trainers score each set of `test/` apart, so each held-out part is a set."""
    tests = {part.name: part for part in parts}
    sides = {"train": {"all": tests.pop("train")} if "train" in tests else {}, "test": tests}
    for side, sets in sides.items():
        if sets:
            (folder / side).mkdir()
            for name, part in sets.items():
                _write_set(folder / side, name, tokenizer, blocks([part]), len(part))
            (folder / side / "dataset.json").write_text(json.dumps(_metadata(tokenizer, sets)))
    (folder / "tokens.json").write_text(json.dumps(tokenizer.tokens))
    (folder / "identifiers.json").write_text(json.dumps(["<blank>"]))


def _write_set(
    folder: Path, name: str, tokenizer: Tokenizer, blocks: Iterable[Rows], size: int
) -> None:
    paths = {field: folder / f"{name}__{field}.npy" for field in _ARRAYS}
    with paths["inputs"].open("wb") as inputs, paths["labels"].open("wb") as labels:
        for file in (inputs, labels):
            file.write(npy_header(tokenizer.dtype, (size, tokenizer.length)))
        for rows in blocks:
            for file, array in zip((inputs, labels), tokenizer.encode(rows), strict=True):
                file.write(array.astype(tokenizer.dtype).tobytes())
    np.save(paths["puzzle_identifiers"], np.zeros(size, np.int32))
    for field in ("puzzle_indices", "group_indices"):
        np.save(paths[field], np.arange(size + 1, dtype=np.int32))


def _metadata(tokenizer: Tokenizer, sets: Mapping[str, Part]) -> dict[str, object]:
    size = sum(map(len, sets.values()))
    return {
        "pad_id": 0,
        "ignore_label_id": 0,
        "blank_identifier_id": 0,
        "vocab_size": len(tokenizer.tokens),
        "seq_len": tokenizer.length,
        "num_puzzle_identifiers": 1,
        "total_groups": size,
        "mean_puzzle_examples": 1,
        "total_puzzles": size,
        "sets": list(sets),
    }
