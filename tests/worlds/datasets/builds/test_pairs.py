import numpy as np
import pytest
from families import grids_of, problems_after, small_dataset

from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import audit

PAIRS = 'never_together = [["Odd(1)", "Odd(6)"], ["Odd(11)", { type = "less", position = 1 }]]'
LISTED = [{"Odd(1)", "Odd(6)"}, {"Odd(11)", "Less(1,2)"}, {"Odd(11)", "Less(1,5)"}]


def build(folder, split=PAIRS, **settings):
    (folder / "pairs.toml").write_text(split)
    return small_dataset(
        folder / "data", split=folder / "pairs.toml", puzzles=2, test_puzzles=1, **settings
    )


def holds_a_pair(world):
    return any(pair <= set(world.rules) for pair in LISTED)


@pytest.mark.parametrize("strict", [True, False])
def test_listed_pairs_meet_in_l2_alone(tmp_path, strict):
    dataset = build(tmp_path, strict=strict)
    assert all(holds_a_pair(world) == (world.role == "L2") for world in dataset.worlds)
    assert all(any(pair <= set(world.rules) for world in dataset.worlds) for pair in LISTED)
    assert audit(dataset).ok


def test_training_does_not_show_a_pair_under_another_name(tmp_path):
    dataset = build(tmp_path, 'never_together = [["Less(1,2)", "Odd*"]]', worlds=40)
    trained = [" ".join(world.rules) for world in dataset.worlds if world.role == "train"]
    assert not any("Odd" in rules and "More(2,1)" in rules for rules in trained)


def test_a_dial_lets_some_pairs_meet(tmp_path):
    dataset = build(tmp_path, f"{PAIRS}\nexposed = 3\nout_of = 20")
    assert sum(holds_a_pair(world) for world in dataset.worlds if world.role == "train") == 3
    assert audit(dataset).ok


@pytest.mark.parametrize(
    "role, rules, problem",
    [
        ("train", ["Odd(1)", "Odd(6)"], "1 training worlds are exposed, and the split says 0"),
        ("train", ["More(2,1)", "Odd(11)"], "implies the held-out Less(1,2) + Odd(11)"),
        ("L2", ["Less(1,5)", "Less(6,7)", "Less(11,12)"], "holds none of the split's pairs"),
    ],
)
def test_the_audit_finds_a_planted_pair(tmp_path, role, rules, problem):
    dataset = build(tmp_path)
    index = next(i for i, world in enumerate(dataset.worlds) if world.role == role)
    grids = grids_of(dataset.family.with_rules(rules))

    def plant(arrays, manifest):
        manifest["worlds"][index]["rules"] = rules
        stock = arrays["examples.worlds.npy"] == index
        arrays["examples.grids.npy"][stock] = np.resize(grids, (stock.sum(), 16))

    assert problem in problems_after(tmp_path / "data", plant)


@pytest.mark.parametrize(
    "split, message",
    [
        ('never_together = ["Odd(1)", "Odd(6)"]', "a pair is two selectors"),
        ('never_together = [["Odd(1)", "Od(6)"]]', "no pool rule matches"),
        ('never_together = [["Odd(1)", "Odd(1)"]]', "no two different rules"),
        (f'{PAIRS}\nkeep_apart = "Odd"', "keep_apart or never_together, not both"),
    ],
)
def test_a_faulty_pair_is_refused(tmp_path, split, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, split)
