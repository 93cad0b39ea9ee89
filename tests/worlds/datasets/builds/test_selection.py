import re
from itertools import combinations

import pytest
from families import (
    SMALL_FAMILY,
    TINY_FAMILY,
    grids_of,
    small_dataset,
)

from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import build_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.builds.screening import default_blanks, default_min_grids
from gw.worlds.loading import load, loads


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


def test_draws_differ(small, tmp_path):
    other = small_dataset(tmp_path, draw=1)
    assert {w.rules for w in other.worlds} != {w.rules for w in small.worlds}


def test_a_small_family_says_how_many_worlds_it_has(tmp_path):
    family = loads(TINY_FAMILY)
    with pytest.raises(JobError, match="has 5 worlds, too few for 500") as caught:
        build_dataset(family, tmp_path, worlds=500)
    suggested = int(re.search(r"--worlds (\d+)", str(caught.value))[1])
    assert audit(build_dataset(family, tmp_path, worlds=suggested, puzzles=10)).ok


def test_the_default_number_of_worlds_shrinks_to_the_family(tmp_path):
    dataset = build_dataset(loads(TINY_FAMILY), tmp_path, puzzles=10)
    assert "L3" in dataset.levels and audit(dataset).ok
    assert build_dataset(loads(TINY_FAMILY), tmp_path, puzzles=10).worlds == dataset.worlds


@pytest.mark.parametrize(
    "family, split, rule",
    [
        ("order", "no-apart", "Apart"),
        ("sums", "no-down", "Down"),
        ("tilings", "no-slanted", "NotSlanted"),
    ],
)
def test_a_bundled_family_has_a_split_that_holds_out_a_whole_rule(tmp_path, family, split, rule):
    dataset = build_dataset(family, tmp_path, split=split, worlds=8, puzzles=2, test_worlds=2)
    holders = {w.role for w in dataset.worlds if any(n.startswith(rule + "(") for n in w.rules)}
    assert holders == {"L3"}


def test_a_level_that_cannot_be_had_is_left_out_with_the_reason(tmp_path):
    dataset = build_dataset(loads(TINY_FAMILY), tmp_path, worlds=5, puzzles=10)
    assert dataset.levels == ("L0",)
    assert list(dataset.left_out) == ["L1", "L2", "L3", "validation"]
    assert "L3 is left out: holding rules out would leave only" in str(dataset)


def test_l2_says_when_l1_has_taken_its_worlds(tmp_path):
    family = loads(SMALL_FAMILY.replace("pool 1..3", "pool 2..2"))
    dataset = build_dataset(family, tmp_path, worlds=20, puzzles=1)
    assert dataset.summary()["parts"]["L1"]["pair_coverage"] == 0
    assert dataset.left_out["L2"].startswith("L1 took every world with a new pair")


IDLE_FAMILY = SMALL_FAMILY.replace(
    "pool 1..3 {", "rule Idle(k) { forbid [k k] }\npool 1..3 {\nfor k in 1..4 { Idle(k) }"
)


@pytest.mark.parametrize("key", ["hold_out", "rationed"])
def test_a_split_cannot_hold_out_what_the_base_implies(tmp_path, key):
    (tmp_path / "idle.toml").write_text(f'{key} = ["Odd(1)", "Idle(2)"]')
    with pytest.raises(InputError, match=r"cannot keep `Idle\(2\)` from training: the base"):
        build_dataset(loads(IDLE_FAMILY), tmp_path / "data", split=tmp_path / "idle.toml", worlds=5)


def test_a_drawn_share_passes_over_what_the_base_implies(tmp_path):
    (tmp_path / "share.toml").write_text("hold_out_share = 0.3")
    sizes = {"worlds": 6, "puzzles": 1, "test_worlds": 8, "split": tmp_path / "share.toml"}
    held_out = build_dataset(loads(IDLE_FAMILY), tmp_path / "data", **sizes).summary()["held_out"]
    assert held_out and not any(name.startswith("Idle") for name in held_out)


def test_a_rule_that_is_seldom_broken_can_be_held_out(tmp_path):
    family = loads("""
        grid 2x4
        symbols 1..6
        rule Not(a, b, c) { forbid [a b c] in row(1) }
        pool 1..1 { for a in 1..4, b in 1..3 { Not(a, b, 1) } }
    """)
    (tmp_path / "rare.toml").write_text('hold_out = "Not(1*"')
    sizes = {"worlds": 9, "puzzles": 1, "test_worlds": 3, "blanks": 0}
    dataset = build_dataset(family, tmp_path / "data", split=tmp_path / "rare.toml", **sizes)
    assert len(dataset.summary()["held_out"]) == 3
