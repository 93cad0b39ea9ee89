import json
from collections import Counter, defaultdict
from itertools import combinations, count

import numpy as np
import pytest
from families import SMALL_FAMILY, completions, contents, grids_of, small_dataset, small_family

from gw.compiler.digging import Digger
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import audit, build_dataset
from gw.worlds.datasets.builds import twin_search
from gw.worlds.datasets.store import staging
from gw.worlds.loading import loads


def solutions_under(rules, puzzle):
    return completions(grids_of(small_family().with_rules(tuple(rules))), puzzle)


def test_each_puzzle_stands_in_two_worlds_with_two_solutions(twins):
    assert list(twins.parts) == ["train", "validation", "L0", "L1", "L2", "L3"]
    for name, part in twins.parts.items():
        pairs = twins.twin_rows(name)
        assert sorted(pairs.ravel()) == list(range(len(part)))
        assert (part.puzzles[pairs[:, 0]] == part.puzzles[pairs[:, 1]]).all()
        assert (part.solutions[pairs[:, 0]] != part.solutions[pairs[:, 1]]).any(axis=1).all()
        assert np.count_nonzero(np.diff(part.worlds)) + 1 == len(set(part.worlds))
        for row in part.sample(40):
            found = solutions_under(twins.worlds[part.worlds[row]].rules, part.puzzles[row])
            assert found.tolist() == [part.solutions[row].tolist()]


def test_an_odd_number_of_worlds_all_get_their_rows(twins):
    assert list(Counter(twins["train"].worlds.tolist()).values()) == [30] * 21


def test_an_l3_twin_needs_its_own_held_out_rule(twins):
    part = twins["L3"]
    for pair in twins.twin_rows("L3"):
        one, other = (twins.worlds[world] for world in part.worlds[pair])
        assert one.held_out != other.held_out
        for world in (one, other):
            trained = (rule for rule in world.rules if rule not in world.held_out)
            assert len(solutions_under(trained, part.puzzles[pair[0]])) > 1


def test_an_l2_twin_needs_both_rules_of_a_new_pair(twins):
    met = {p for w in twins.worlds if w.role == "train" for p in combinations(w.rules, 2)}
    for puzzle, world in zip(twins["L2"].puzzles, twins["L2"].worlds, strict=True):
        rules = twins.worlds[world].rules
        needed = [
            r for r in rules if len(solutions_under((o for o in rules if o != r), puzzle)) > 1
        ]
        assert set(combinations(needed, 2)) - met


def test_an_export_has_both_rows(twins, gw):
    rows = defaultdict(list)
    for line in map(json.loads, gw("export", twins.path, "--format", "jsonl").stdout.splitlines()):
        rows[str(line["puzzle"])].append((line["part"], line["rules"], line["solution"]))
    assert len(rows) == sum(len(twins[name]) for name in ("train", *twins.levels)) // 2
    assert all(a[0] == b[0] and a[1] != b[1] and a[2] != b[2] for a, b in rows.values())


@pytest.mark.parametrize("ask", [{"twins": True}, {"completions": (2, 6)}], ids=str)
def test_a_stopped_build_resumes_to_the_same_bytes(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    sizes, calls = {"worlds": 6, "puzzles": 10, "test_worlds": 2, **ask}, count()

    def stop(done, total, note):
        if note in ("finding twins", "digging") and done > total / 2 and next(calls):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        small_dataset(tmp_path / "a", progress=stop, **sizes)
    small_dataset(tmp_path / "a", **sizes)
    small_dataset(tmp_path / "b", jobs=1, **sizes)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_world_without_twins_is_replaced_and_counted(tmp_path):
    # The idle rule's world has every grid, so another world's solution is always its own too.
    source = SMALL_FAMILY.partition("pool")[0] + "rule Idle { distinct rows }\n"
    source += "pool 1..1 { Odd(1), Odd(6), Odd(11), Idle, Less(1, 2), More(1, 2), Less(6, 7) }"
    (split := tmp_path / "all.toml").write_text("hold_out = []")
    settings = {"twins": True, "split": split, "puzzles": 5, "strict": False}
    dataset = build_dataset(loads(source), tmp_path / "six", worlds=6, draw=1, **settings)
    assert ("Idle",) not in [world.rules for world in dataset.worlds]
    assert dataset.summary()["replaced"] == {"train": 1} and "worlds replaced" in str(dataset)
    with pytest.raises(JobError, match="1 worlds had no twins"):
        build_dataset(loads(source), tmp_path / "seven", worlds=7, **settings)


def test_a_board_too_large_for_samples_to_meet_has_twins(tmp_path, monkeypatch):
    monkeypatch.setattr(twin_search, "_SAMPLE", 128)
    source = "grid 9x9\nsymbols 1..9\nuse sudoku\napply Latin, Boxes(3, 3)\n"
    source += "rule Is(a, s) { restrict cells[a] to [s] }\npool 1..1 { Is(1, 1), Is(1, 2) }"
    (split := tmp_path / "all.toml").write_text("hold_out = []")
    sizes = {"worlds": 2, "puzzles": 3, "strict": False}
    dataset = build_dataset(loads(source), tmp_path / "d", twins=True, split=split, **sizes)
    assert dataset.twin_rows("train").shape == (3, 2)
    for row, world in zip(dataset["train"].puzzles, dataset["train"].worlds, strict=True):
        assert Digger(dataset.world(world)).solve([row])[0] == 1


def test_holes_are_never_blanked(tmp_path):
    source = SMALL_FAMILY.replace("symbols 1..4", "symbols 1..4\nholes cell(2, 1)")
    source = source.partition("pool")[0] + "pool 1..1 { Less(1, 2), More(1, 2) }"
    (split := tmp_path / "all.toml").write_text("hold_out = []")
    sizes = {"worlds": 2, "puzzles": 20}
    dataset = build_dataset(loads(source), tmp_path / "d", twins=True, split=split, **sizes)
    assert (dataset["train"].puzzles[:, 4] == 0).all() and audit(dataset).ok


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"minimal": True}, "--minimal"), ({"worlds": 1}, "two worlds"), ({"test_worlds": 1}, "two")],
)
def test_what_cannot_have_twins_is_refused(settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        small_dataset(tmp_path / "d", twins=True, **settings)
    assert not (tmp_path / "d").exists()
