"""A family small enough to list by brute force, and tools for planting faults in a dataset."""

import json
from functools import cache
from hashlib import sha256
from itertools import permutations, product

import numpy as np

from gw.compiler.evaluator import obeyed
from gw.worlds.datasets import audit, build_dataset
from gw.worlds.datasets.store.manifest import Manifest
from gw.worlds.loading import loads

SMALL_FAMILY = """
grid 4x4
symbols 1..4
distinct rows + cols
rule Less(a, b) {
  describe less, _, a, b
  require cells[a] < cells[b]
}
rule More(a, b) {
  describe more, _, a, b
  require cells[a] > cells[b]
}
rule Odd(a) {
  describe odd, _, a, _
  restrict cells[a] to [1, 3]
}
pool 1..3 {
  for a in [1, 6, 11] { Less(a, a + 1), Less(a, a + 4), Odd(a) }
  More(2, 1), More(16, 15)
}
"""
TINY_FAMILY = SMALL_FAMILY.partition("pool")[0] + "pool 1..2 { Odd(1), Less(1, 2), More(1, 2) }"
SMALL_SIZES = {"worlds": 20, "puzzles": 30, "test_worlds": 4, "test_puzzles": 10}


@cache
def small_family():
    return loads(SMALL_FAMILY, name="small.gw")


def small_dataset(folder, **settings):
    return build_dataset(small_family(), folder, **{**SMALL_SIZES, **settings})


def twin_dataset(parent):
    """Built once in this folder, and opened after that."""
    return small_dataset(parent / "twins", twins=True, worlds=21, test_puzzles=20)


@cache
def latin_squares():
    """All 576 of order 4, found without a solver."""
    stacks = np.array(list(product(permutations(range(4)), repeat=4)), np.int8)
    return stacks[(np.sort(stacks, axis=1) == np.arange(4)[:, None]).all(axis=(1, 2))].reshape(
        -1, 16
    )


def grids_of(world):
    return latin_squares()[obeyed(world.constraints, latin_squares(), 4)]


def completions(grids, puzzle):
    return grids[((grids == puzzle) | (puzzle < 0)).all(axis=1)]


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.name != ".lock"}


def forge(folder, change):
    """Call `change(arrays, manifest)` on a dataset's files, then make its hashes fit again."""
    fields = json.loads((folder / "manifest.json").read_text())
    arrays = {name: np.load(folder / name) for name in fields["files"]}
    change(arrays, fields)
    for name, array in arrays.items():
        np.save(folder / name, array)
        fields["files"][name]["sha256"] = sha256((folder / name).read_bytes()).hexdigest()
    (folder / "manifest.json").write_text(Manifest(**fields).sealed().model_dump_json())


def problems_after(folder, change):
    forge(folder, change)
    return "\n".join(audit(folder, sample=None).problems)
