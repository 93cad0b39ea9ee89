"""A seed fixes the output from one release to the next. A change here needs an upgrade step."""

from hashlib import sha256

import numpy as np
import pytest

from gw.compiler import dig
from gw.worlds import load, loads
from gw.worlds.datasets import build_dataset, dig_dataset

PUZZLES = {
    ("sudoku9",): [
        "862.4......19...........6...4..8...9.3......2...3..1..4...6..8.....98.51..5.71...",
        "..71..39.2....9.....8.........41.7......3.46..735..........48.5...2...1.549......",
    ],
    ("windoku",): [
        "9...2.......1......8....6...4......9............3..1.8....9..8.....6..5..5..8....",
        "..6....7.7.....5....8.........6..7.2....1.4...3.............8.1...2...3..9.......",
    ],
    ("takuzu",): ["0...0........0....1..1.0..0...1....1", "......1..1.....11.0......1.....1...0"],
    ("paper", "BoxesRect2x3", "RowLink(1,6,k=3)"): [
        ".............4..2.3.....56..4.1....6",
        ".1.2..3..1......4.6....5............",
    ],
}


def digest(dataset):
    hashed = sha256()
    for part in dataset.parts.values():
        for array in (part.worlds, part.puzzles, part.solutions):
            hashed.update(np.ascontiguousarray(array, "<i4").tobytes())
    return {name: len(part) for name, part in dataset.parts.items()}, hashed.hexdigest()[:16]


@pytest.mark.parametrize("engine", ["auto", "sat"])
@pytest.mark.parametrize("names", PUZZLES, ids=lambda names: names[0])
def test_a_seeds_puzzles(names, engine):
    world = load(names[0], rules=names[1:])
    assert [dug.puzzle.line() for dug in dig(world, 2, seed=7, engine=engine)] == PUZZLES[names]


def test_the_arrays_of_a_familys_dataset(tmp_path):
    sizes = {"worlds": 12, "puzzles": 20, "test_worlds": 3, "test_puzzles": 5}
    rows = {"train": 240, "validation": 204, "L0": 60, "L1": 15, "L2": 15, "L3": 15}
    dataset = build_dataset("paper", tmp_path / "d", split="axis", **sizes)
    assert digest(dataset) == (rows, "741e76b840fbfc81")


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_the_arrays_of_a_dataset_off_the_kernel(engine, tmp_path):
    world = loads("use sudoku6\nuse outside\napply Skyscraper(3, row(2))")
    dataset = dig_dataset(world, tmp_path / "d", 20, seed=7, engine=engine)
    assert digest(dataset) == ({"train": 18, "L0": 2}, "b21349bf88c13c98")
