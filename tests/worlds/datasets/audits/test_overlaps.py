from itertools import combinations

import numpy as np
import pytest
from families import forge, grids_of, problems_after, small_dataset

from gw.compiler.evaluator import obeyed
from gw.worlds.datasets import dig_dataset
from gw.worlds.datasets.audits import overlaps
from gw.worlds.datasets.audits.auditing import audit

CROWDED = {"worlds": 60, "puzzles": 30, "test_worlds": 20, "test_puzzles": 6}


def overlaps_by_brute_force(dataset):
    def grids(names):
        return set(map(bytes, grids_of(dataset.family.with_rules(names))))

    trained = [grids(w.rules) for w in dataset.worlds if w.role == "train"]
    same = [w.rules for w in dataset.worlds if w.role != "train" and grids(w.rules) in trained]
    held_out = {name for world in dataset.worlds for name in world.held_out}
    implied = [
        (others, name)
        for world in dataset.worlds
        for name in (held_out if world.role == "train" else world.held_out)
        if grids(others := tuple(n for n in world.rules if n != name)) <= grids([name])
    ]
    train = dataset["train"]
    seen = {bytes(grid) for world in set(train.worlds) for grid in dataset.stock(world)}
    seen |= set(map(bytes, train.solutions))
    solutions = {
        n: sum(bytes(s) in seen for s in dataset[n].solutions) for n in list(dataset.parts)[1:]
    }
    repeats = {n: len(p) - len(set(map(bytes, p.puzzles))) for n, p in dataset.parts.items()}
    return same, sorted(implied), solutions, repeats


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("held_out", ["More(2,1)", "Odd(6)"])
def test_overlaps_are_reported_and_strict_has_none(tmp_path, strict, held_out):
    (tmp_path / "split.toml").write_text(f'hold_out = "{held_out}"')
    dataset = small_dataset(tmp_path / "d", split=tmp_path / "split.toml", strict=strict, **CROWDED)
    report = audit(dataset, sample=1)
    same, implied, solutions, repeats = overlaps_by_brute_force(dataset)
    assert report.ok
    assert [twin.rules for twin in report.same_grids] == same
    assert sorted((rule.rules, rule.implied) for rule in report.implied_rules) == implied
    assert (report.solutions_in_training, report.repeated_puzzles) == (solutions, repeats)
    assert bool(same or implied) == any(solutions.values()) == (not strict)
    assert not (strict and any(repeats.values()))


def test_a_false_claim_of_strictness_fails(tmp_path):
    small_dataset(tmp_path, strict=False)
    found = problems_after(tmp_path, lambda _, manifest: manifest["recipe"].update(strict=True))
    assert "solutions are in training" in found


def test_a_held_out_rule_is_watched_even_if_no_l3_world_holds_it(tmp_path):
    (tmp_path / "two.toml").write_text('hold_out = ["Less(1,5)", "More(2,1)"]')
    sizes = {"puzzles": 1, "test_puzzles": 1, "test_worlds": 1, "strict": False}
    dataset = small_dataset(tmp_path / "data", split=tmp_path / "two.toml", **sizes)
    assert list(dataset.summary()["held_out"]) == ["Less(1,5)"]
    leaky = {w.rules for w in dataset.worlds if w.role == "train" and "Less(1,2)" in w.rules}
    found = {r.rules for r in audit(dataset, sample=1).implied_rules if r.implied == "More(2,1)"}
    assert leaky and leaky <= found


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("split", ["hold_out = []", 'keep_apart = "More"'])
def test_an_l2_pair_is_new_in_more_than_name(tmp_path, split, strict):
    (tmp_path / "split.toml").write_text(split)
    sizes = {"worlds": 12, "puzzles": 1, "test_worlds": 25, "test_puzzles": 1}
    dataset = small_dataset(tmp_path / "d", split=tmp_path / "split.toml", strict=strict, **sizes)
    pool, met = dataset.family.pool.instances, set()
    for index in range(12):
        grids = grids_of(dataset.world(index))
        met.update(combinations([r.name for r in pool if obeyed(r.constraints, grids, 4).all()], 2))

    def new_pairs(names):
        pairs = set(combinations(names, 2)) - met
        return {p for p in pairs if "More" not in split or ("More" in p[0]) != ("More" in p[1])}

    stale = [w.rules for w in dataset.worlds if w.role == "L2" and not new_pairs(w.rules)]
    assert [found.rules for found in overlaps.overlaps_of(dataset).implied_pairs] == stale
    assert "L2" in dataset.levels and bool(stale) != strict


@pytest.mark.parametrize("strict", [False, True])
def test_a_world_that_implies_a_rationed_rule_is_exposed(tmp_path, strict):
    (tmp_path / "split.toml").write_text('rationed = "More(2,1)"')
    sizes = {"puzzles": 1, "test_puzzles": 1, "test_worlds": 1}
    dataset = small_dataset(tmp_path / "d", split=tmp_path / "split.toml", strict=strict, **sizes)
    leaky = {w.rules for w in dataset.worlds if w.role == "train" and "Less(1,2)" in w.rules}
    assert leaky <= {found.rules for found in overlaps.overlaps_of(dataset).implied_rules}
    assert bool(leaky) != strict


@pytest.mark.parametrize(
    ("source", "target", "problem"),
    [
        ("train", "L0", "L0: 1 solutions are in training"),
        ("train", "validation", "validation: 1 solutions are in training"),
        ("validation", "L0", "L0: 1 solutions are in validation"),
    ],
)
def test_a_grid_planted_in_a_dug_dataset_fails(tmp_path, source, target, problem):
    def plant(arrays, manifest):
        grid = arrays[f"{source}.solutions.npy"][0]
        arrays[f"{target}.solutions.npy"][0] = grid
        arrays[f"{target}.puzzles.npy"][0] = np.where(np.arange(16) < 2, -1, grid)

    dig_dataset("sudoku4", tmp_path, 1_000, blanks=(2, 8), seed=0)
    forge(tmp_path, plant)
    assert problem in audit(tmp_path, sample=1).problems


def test_overlaps_are_kept_for_reports(tmp_path, monkeypatch):
    dataset = small_dataset(tmp_path, strict=False)
    found = overlaps.overlaps_of(dataset)
    assert any("solutions are in training" in sentence for sentence in found.sentences())
    monkeypatch.setattr(overlaps, "find_overlaps", lambda *_: pytest.fail("found twice"))
    assert overlaps.overlaps_of(dataset) == found
