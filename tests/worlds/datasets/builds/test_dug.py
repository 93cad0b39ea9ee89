from collections import Counter

import pytest
from families import contents
from scipy.stats import chisquare

from gw.compiler.digging import digger
from gw.worlds.datasets import dig_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.store.sides import TEST, TRAIN, VALIDATION, sides_of
from gw.worlds.loading import loads


def test_the_288_grids_of_4x4_sudoku_are_shared_out_and_drawn_equally_often(tmp_path):
    dataset = dig_dataset("sudoku4", tmp_path, 8_000, blanks=8, seed=0)
    assert [len(part) for part in dataset.parts.values()] == [6_400, 800, 800]
    counts = [Counter(map(bytes, part.solutions)) for part in dataset.parts.values()]
    assert sum(map(len, counts)) == len(set().union(*counts)) == 288
    assert set(map(bytes, dataset.stock(0))) <= set(counts[0])
    assert dataset.worlds[0].sampling == "uniform"
    assert all(chisquare(list(count.values())).pvalue > 0.001 for count in counts)


def test_a_world_that_runs_out_of_puzzles_repeats_none(tmp_path):
    dataset = dig_dataset("sudoku4", tmp_path, 9_000, blanks=1, seed=0)
    puzzles = [bytes(puzzle) for part in dataset.parts.values() for puzzle in part.puzzles]
    assert 4_500 < len(set(puzzles)) == len(puzzles) <= 288 * 16
    assert sum(dataset.summary()["dropped"].values()) == 9_000 - len(puzzles)
    assert "train ran out of distinct puzzles" in str(dataset) and audit(dataset, sample=1).ok


@pytest.mark.parametrize(
    ("source", "grids"),
    [
        ("grid 1x2\nsymbols 1..2\nrequire r1c1 < r1c2", 1),
        ("grid 3x3\nsymbols 1..3\ndistinct rows + cols", 12),
    ],
)
def test_a_world_with_a_handful_of_grids_trains_on_all_and_says_why(tmp_path, source, grids):
    dataset = dig_dataset(loads(source), tmp_path, 2_000, seed=0)
    assert list(dataset.parts) == ["train"]
    assert len(set(map(bytes, dataset["train"].solutions))) == grids
    assert f"L0 is left out: the world has too few grids to set some apart: {grids}," in str(
        dataset
    )


@pytest.mark.parametrize(("count", "sizes"), [(1, [1]), (999, [900, 99]), (1_000, [700, 200, 100])])
def test_validation_is_large_enough_or_absent(tmp_path, count, sizes):
    dataset = dig_dataset("sudoku4", tmp_path, count, seed=0)
    assert [len(part) for part in dataset.parts.values()] == sizes
    assert ("validation" in dataset.left_out) == (count < 1_000)


def test_where_a_world_runs_out_does_not_depend_on_the_batches(tmp_path, monkeypatch):
    whole = dig_dataset("sudoku4", tmp_path / "a", 9_000, blanks=1, seed=0, jobs=1)
    monkeypatch.setattr(digger, "BATCH_CELLS", 333 * 16)
    assert contents(
        dig_dataset("sudoku4", tmp_path / "b", 9_000, blanks=1, seed=0).path
    ) == contents(whole.path)


def test_grids_that_the_held_out_parts_leave_over_are_trained_on(tmp_path):
    dataset = dig_dataset("sudoku6", tmp_path, 2_000, blanks=4, seed=0)
    assert set(sides_of(dataset["train"].solutions)) == {TRAIN, VALIDATION, TEST}
    assert audit(dataset, sample=1).ok
