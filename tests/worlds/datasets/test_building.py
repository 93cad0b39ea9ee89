import re
from collections import Counter
from itertools import combinations, count
from pathlib import Path

import numpy as np
import pytest
from families import SMALL_FAMILY, completions, contents, grids_of, small_dataset, small_family
from scipy.stats import chisquare

from gw.compiler.digging import Digger
from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import build_dataset, dig_dataset, open_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.builds import screening
from gw.worlds.datasets.builds.screening import default_blanks, default_min_grids
from gw.worlds.loading import load, loads

TINY_FAMILY = SMALL_FAMILY.partition("pool")[0] + "pool 1..2 { Odd(1), Less(1, 2), More(1, 2) }"


def stop_after(rows, error=KeyboardInterrupt):
    def progress(done, total, note):
        if note == "digging" and done > rows:
            raise error

    return progress


def test_every_puzzle_has_its_solution_and_no_other(small):
    assert small.levels == ("L0", "L1", "L2", "L3")
    assert [len(part) for part in small.parts.values()] == [600, 200, 200, 40, 40, 40]
    grids = [grids_of(small.world(index)) for index in range(len(small.worlds))]
    for part in small.parts.values():
        for puzzle, solution, world in zip(part.puzzles, part.solutions, part.worlds, strict=True):
            assert completions(grids[world], puzzle).tolist() == [solution.tolist()]
            low, high = small.worlds[world].blanks
            assert 6 == low <= (puzzle < 0).sum() <= high <= 11


def test_levels_are_as_new_as_they_claim(small):
    worlds = {role: [] for role in ("train", "L1", "L2", "L3")}
    for world in small.worlds:
        worlds[world.role].append(world.rules)
    rules = {name for world in worlds["train"] for name in world}
    pairs = {pair for world in worlds["train"] for pair in combinations(world, 2)}
    assert len({world.rules for world in small.worlds}) == len(small.worlds)
    assert all(rules >= set(w) and pairs >= set(combinations(w, 2)) for w in worlds["L1"])
    assert all(rules >= set(w) and not pairs >= set(combinations(w, 2)) for w in worlds["L2"])
    assert all(len(set(w) - rules) == 1 for w in worlds["L3"])


def test_defaults_scale_with_the_grid():
    boards = [load(name).board for name in ("sudoku4", "sudoku6", "sudoku9")]
    assert [default_blanks(board) for board in boards] == [(6, 11), (14, 24), (32, 54)]
    assert [default_min_grids(board) for board in boards] == [9, 100, 100]


def test_the_filter_drops_worlds_with_few_grids(tmp_path):
    dataset = small_dataset(tmp_path, min_grids=140, worlds=10)
    assert min(len(grids_of(dataset.world(i))) for i in range(len(dataset.worlds))) >= 140


def test_bytes_do_not_depend_on_jobs_and_puzzles_not_on_the_engine(small, tmp_path):
    one, three = (small_dataset(tmp_path / str(jobs), jobs=jobs) for jobs in (1, 3))
    assert contents(one.path) == contents(three.path)
    sizes = {"worlds": 3, "puzzles": 5, "test_worlds": 1, "test_puzzles": 2}
    kernel, sat = (small_dataset(tmp_path / e, engine=e, **sizes) for e in ("kernel", "sat"))
    assert kernel._manifest.files == sat._manifest.files


def test_draws_differ(small, tmp_path):
    other = small_dataset(tmp_path, draw=1)
    assert {w.rules for w in other.worlds} != {w.rules for w in small.worlds}


@pytest.mark.parametrize("strict", [False, True])
def test_a_build_stopped_many_times_resumes_to_the_same_bytes(tmp_path, strict):
    whole, folder = small_dataset(tmp_path / "whole", strict=strict), tmp_path / "stopped"
    # An OSError stands for a kill: rows are on disk that the journal never recorded.
    for rows, error in [
        (50, KeyboardInterrupt),
        (130, OSError),
        (400, KeyboardInterrupt),
        (600, OSError),
    ]:
        with pytest.raises(error):
            small_dataset(folder, strict=strict, progress=stop_after(rows, error))
        with pytest.raises(InputError, match="not finished"):
            open_dataset(folder)
    written = []
    small_dataset(folder, strict=strict, progress=lambda done, total, note: written.append(done))
    assert written[0] > 400
    assert contents(folder) == contents(whole.path)


def test_a_build_stopped_while_choosing_worlds_keeps_its_verdicts(small, tmp_path, monkeypatch):
    def progress(done, total, note):
        if done == 15:
            raise KeyboardInterrupt

    monkeypatch.setattr(screening, "_SECONDS_BETWEEN_NOTES", 0)
    with pytest.raises(KeyboardInterrupt):
        small_dataset(tmp_path, progress=progress)
    calibrated, depths = [], Digger.depths
    monkeypatch.setattr(Digger, "depths", lambda *args: calibrated.append(args) or depths(*args))
    assert small_dataset(tmp_path).content_hash == small.content_hash
    assert len(small.worlds) - 15 <= len(calibrated) < len(small.worlds) - 10


def test_a_kill_while_files_move_into_place_resumes(small, tmp_path, monkeypatch):
    moves, replace = count(), Path.replace

    def dying(path, target):
        if path.suffix == ".npy" and next(moves) == 4:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(KeyboardInterrupt):
        small_dataset(tmp_path)
    assert small_dataset(tmp_path).content_hash == small.content_hash
    moves = count()
    with pytest.raises(KeyboardInterrupt):
        dig_dataset("sudoku4", tmp_path / "fresh seed", 20)
    assert len(dig_dataset("sudoku4", tmp_path / "fresh seed", 20)["L0"]) == 2


def test_a_stopped_replacement_needs_force_again(copied, small):
    with pytest.raises(KeyboardInterrupt):
        small_dataset(copied, seed=1, force=True, progress=stop_after(2))
    with pytest.raises(InputError, match="another dataset, which differs in seed"):
        small_dataset(copied, seed=1)
    assert small_dataset(copied).content_hash == small.content_hash
    assert small_dataset(copied, seed=1, force=True).summary()["seed"] == 1


def test_results_are_replaced_only_on_request(copied, small):
    assert small_dataset(copied).content_hash == small.content_hash
    with pytest.raises(InputError, match="another dataset, which differs in seed\n"):
        small_dataset(copied, seed=1)
    with pytest.raises(JobError):
        small_dataset(copied, worlds=5_000, force=True)
    assert open_dataset(copied).content_hash == small.content_hash
    (copied / "notes.txt").write_text("mine")
    assert dig_dataset("sudoku4", copied, 20, force=True).levels == ("L0",)
    assert (copied / "notes.txt").exists() and not (copied / "L3.puzzles.npy").exists()


def test_a_foreign_or_busy_folder_is_refused(tmp_path):
    with sole_writer(tmp_path), pytest.raises(JobError, match="another gw process"):
        small_dataset(tmp_path)
    (tmp_path / "thesis.tex").write_text("")
    (tmp_path / ".lock").unlink(missing_ok=True)
    with pytest.raises(InputError, match="is not empty"):
        small_dataset(tmp_path)
    (tmp_path / "manifest.json").write_text('{"name": "my extension"}')
    with pytest.raises(InputError, match="belongs to something else"):
        small_dataset(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"thesis.tex", "manifest.json"}


def test_a_build_resumes_by_another_path_to_its_family_but_not_with_other_rules(
    tmp_path, monkeypatch
):
    (tmp_path / "tiny.gw").write_text(TINY_FAMILY)
    monkeypatch.chdir(tmp_path)
    sizes = {"worlds": 3, "puzzles": 10}
    with pytest.raises(KeyboardInterrupt):
        build_dataset("tiny.gw", "data", progress=stop_after(2), **sizes)
    with pytest.raises(InputError, match="unfinished dataset, which differs in draw\n"):
        build_dataset("tiny.gw", "data", draw=1, **sizes)
    resumed = build_dataset(tmp_path / "tiny.gw", "data", **sizes)
    assert contents(resumed.path) == contents(build_dataset("tiny.gw", "whole", **sizes).path)
    (tmp_path / "tiny.gw").write_text(TINY_FAMILY.replace("[1, 3]", "[2, 4]"))
    with pytest.raises(InputError, match="differs in rules\n"):
        build_dataset("tiny.gw", "data", **sizes)


def test_a_small_family_says_how_many_worlds_it_has(tmp_path):
    family = loads(TINY_FAMILY)
    with pytest.raises(JobError, match="has 5 worlds, too few for 500") as caught:
        build_dataset(family, tmp_path)
    suggested = int(re.search(r"--worlds (\d+)", str(caught.value))[1])
    assert audit(build_dataset(family, tmp_path, worlds=suggested, puzzles=10)).ok


def test_a_level_that_cannot_be_had_is_left_out_with_the_reason(tmp_path):
    dataset = build_dataset(loads(TINY_FAMILY), tmp_path, worlds=5, puzzles=10)
    assert dataset.levels == ("L0",)
    assert list(dataset.left_out) == ["L1", "L2", "L3", "validation"]
    assert "L3 is left out: holding rules out would leave only" in str(dataset)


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


def test_a_stopped_dig_keeps_its_fresh_seed(tmp_path):
    def progress(done, total, note):
        if done > 5_000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dig_dataset("sudoku4", tmp_path / "a", 9_000, progress=progress)
    resumed = dig_dataset("sudoku4", tmp_path / "a", 9_000, jobs=2)
    whole = dig_dataset("sudoku4", tmp_path / "b", 9_000, seed=resumed.summary()["seed"], jobs=1)
    assert contents(resumed.path) == contents(whole.path)


def test_held_out_puzzles_that_leave_none_for_training_are_blamed(tmp_path):
    sizes = {"worlds": 3, "puzzles": 100, "test_worlds": 1, "strict": False}
    family = load("registers", let={"p": 7})
    with pytest.raises(JobError, match="a smaller --test-puzzles"):
        build_dataset(family, tmp_path, **sizes)
    assert audit(build_dataset(family, tmp_path, **sizes, test_puzzles=1, force=True)).ok


def test_l2_says_when_l1_has_taken_its_worlds(tmp_path):
    family = loads(SMALL_FAMILY.replace("pool 1..3", "pool 2..2"))
    dataset = build_dataset(family, tmp_path, worlds=20, puzzles=1)
    assert dataset.summary()["parts"]["L1"]["pair_coverage"] == 0
    assert dataset.left_out["L2"].startswith("L1 took every world with a new pair")
