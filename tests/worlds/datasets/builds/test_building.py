from pathlib import Path

import numpy as np
import pytest
from families import SMALL_FAMILY, completions, contents, grids_of, small_dataset, small_family

from gw.compiler.digging import digger
from gw.compiler.digging.stepwise import Stepwise
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import build_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.store.sides import on_test_side
from gw.worlds.loading import load, loads


def test_every_puzzle_has_its_solution_and_no_other(small):
    assert small.levels == ("L0", "L1", "L2", "L3")
    assert [len(part) for part in small.parts.values()] == [600, 200, 200, 40, 40, 40]
    grids = [grids_of(small.world(index)) for index in range(len(small.worlds))]
    for part in small.parts.values():
        for puzzle, solution, world in zip(part.puzzles, part.solutions, part.worlds, strict=True):
            assert completions(grids[world], puzzle).tolist() == [solution.tolist()]
            low, high = small.worlds[world].blanks
            assert 6 == low <= (puzzle < 0).sum() <= high <= 11


def test_no_grid_stands_on_two_sides_and_no_puzzle_twice(small):
    grids = {name: set(map(bytes, part.solutions)) for name, part in small.parts.items()}
    trained = grids["train"].union(*(map(bytes, small.stock(world)) for world in range(20)))
    tested = set().union(*(grids[level] for level in small.levels))
    assert not trained & tested and not grids["validation"] & (trained | tested)
    puzzles = [bytes(puzzle) for part in small.parts.values() for puzzle in part.puzzles]
    assert len(set(puzzles)) == len(puzzles)
    assert set(small["validation"].worlds) == set(small["train"].worlds)


@pytest.mark.parametrize(("puzzles", "rows"), [(49, 0), (50, 200)])
def test_validation_is_large_enough_or_absent(tmp_path, puzzles, rows):
    dataset = small_dataset(tmp_path, worlds=4, puzzles=puzzles, test_worlds=1, test_puzzles=1)
    assert len(dataset.parts.get("validation", ())) == rows
    assert ("validation" in dataset.left_out) == (not rows)


def test_the_papers_protocol_validates_on_the_worlds_that_l0_lacks(tmp_path):
    dataset = small_dataset(tmp_path, strict=False, worlds=52, puzzles=2, test_puzzles=1)
    assert dataset["L0"].worlds.tolist() == [*range(50)] and not dataset.strict
    assert dataset["validation"].worlds.tolist() == [50, 51]


@pytest.mark.parametrize("strict", [False, True])
def test_bytes_depend_on_neither_jobs_nor_batches(tmp_path, monkeypatch, strict):
    sizes = {"worlds": 4, "puzzles": 60, "test_worlds": 1, "strict": strict}
    one, three = (small_dataset(tmp_path / str(jobs), jobs=jobs, **sizes) for jobs in (1, 3))
    monkeypatch.setattr(digger, "BATCH_CELLS", 7 * 16)
    assert contents(one.path) == contents(three.path)
    assert contents(one.path) == contents(small_dataset(tmp_path / "sevens", **sizes).path)


def test_bytes_do_not_depend_on_whether_the_kernel_takes_the_world(tmp_path, monkeypatch):
    sizes = {"worlds": 2, "puzzles": 40, "test_worlds": 1, "test_puzzles": 2}
    taken = small_dataset(tmp_path / "taken", **sizes)
    assert (
        small_dataset(tmp_path / "sat", engine="sat", **sizes)._manifest.files
        == taken._manifest.files
    )
    monkeypatch.setattr(digger, "choose_worker", lambda world, *_: Stepwise(world, "sat"))
    assert contents(small_dataset(tmp_path / "left", **sizes).path) == contents(taken.path)


def test_large_test_worlds_keep_to_their_side_too(tmp_path):
    source = SMALL_FAMILY.replace("4x4", "9x9").replace("1..4", "1..9")
    sizes = {"worlds": 2, "puzzles": 1, "test_worlds": 1, "test_puzzles": 8, "blanks": 5}
    dataset = build_dataset(loads(source), tmp_path, **sizes)
    assert len(dataset["L3"]) == 8 and on_test_side(dataset["L3"].solutions).all()


def test_too_many_puzzles_meet_a_stated_limit(gw):
    for command in (("dataset", "--puzzles"), ("dig", "sudoku4", "-n")):
        assert "at most 1,000,000,000 puzzles" in gw(*command, 10**11, "-o", "d", status=2).stderr
    assert not Path("d").exists()


def test_a_family_with_sums_named_symbols_and_no_descriptions(tmp_path):
    family = loads("""
        grid 3x3
        symbols red, green, blue
        distinct rows
        rule Total(c, n) { require sum(col(c)) == n }
        pool 1..2 { for c in 1..3, n in 2..4 { Total(c, n) } }
    """)
    dataset = build_dataset(family, tmp_path, worlds=8, puzzles=5, test_worlds=2, blanks=(2, 3))
    assert audit(dataset).ok and "L3" in dataset.levels
    with pytest.raises(InputError, match="has no description"):
        dataset.description_ids()


def test_minimal_puzzles_come_from_the_same_worlds(small, tmp_path):
    dataset = small_dataset(tmp_path, minimal=True, puzzles=2, test_puzzles=2)
    assert [w.rules for w in dataset.worlds] == [w.rules for w in small.worlds]
    level = dataset["L3"]
    for puzzle, world in zip(level.puzzles, level.worlds, strict=True):
        grids = grids_of(dataset.world(world))
        for cell in np.flatnonzero(puzzle >= 0):
            assert len(completions(grids, np.where(np.arange(16) == cell, -1, puzzle))) > 1


@pytest.mark.parametrize("bad", [{"worlds": 0}, {"blanks": (9, 3)}, {"blanks": 17}, {"seed": -1}])
def test_bad_settings_write_nothing(tmp_path, bad):
    with pytest.raises(InputError):
        build_dataset(small_family(), tmp_path / "data", **bad)
    assert not (tmp_path / "data").exists()


def test_held_out_puzzles_that_leave_none_for_training_are_blamed(tmp_path):
    sizes = {"worlds": 3, "puzzles": 100, "test_worlds": 1, "strict": False}
    family = load("registers", let={"p": 7})
    with pytest.raises(JobError, match="a smaller --test-puzzles"):
        build_dataset(family, tmp_path, **sizes)
    assert audit(build_dataset(family, tmp_path, **sizes, test_puzzles=1, force=True)).ok
