from collections import Counter

import pytest
from families import small_dataset

from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import build_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.store.splits import Groups, bundled_splits, load_split
from gw.worlds.loading import load

DIALS = {"l2": (0, 5, 25, 100, 373), "l3": (0, 5, 25, 100, 228)}
LEVELS = [f"{dial}-dial-{level}" for dial in DIALS for level in DIALS[dial]]
PAPER_SPLITS = ["mixed", "axis", "row-pair", "no-mix", *LEVELS]


@pytest.fixture(scope="module")
def paper():
    return load("paper")


@pytest.fixture(scope="module")
def built(paper, tmp_path_factory):
    folder = tmp_path_factory.mktemp("splits")
    sizes = {"worlds": 24, "puzzles": 2, "test_worlds": 3}
    return lambda split: build_dataset(paper, folder / split, split=split, **sizes)


def worlds_of(dataset, role):
    return [world.rules for world in dataset.worlds if world.role == role]


def held_out(split, family):
    return Groups(load_split(split), family.pool).held_out


def test_the_papers_splits_are_bundled():
    assert set(bundled_splits()) >= set(PAPER_SPLITS)


@pytest.mark.parametrize("split", PAPER_SPLITS)
def test_a_bundled_split_passes_its_audit(built, split):
    report = audit(built(split), sample=2)
    assert report.problems == [] and report.dataset["strict"]
    assert {"L0", "L1", "L3"} <= set(report.baselines)


def test_what_the_papers_splits_hold_out(paper, built):
    links = [(a, 7 - a, k) for a in (1, 2, 3) for k in range(1, 6)]
    assert held_out("axis", paper) == {f"ColLink({a},{b},k={k})" for a, b, k in links}
    assert held_out("row-pair", paper) == {f"RowLink(2,5,k={k})" for k in range(1, 6)}
    for split in ("axis", "row-pair"):
        assert built(split).summary()["parts"]["L3"]["unsupported"] == 3
    no_mix = built("no-mix")
    types = {rule.name: rule.descriptions[0][0] for rule in paper.pool.instances}
    kinds = Counter(types[name] for world in no_mix.worlds for name in world.held_out)
    assert kinds == {"link": 1, "scattered": 1, "parity": 1}
    for role, groups in (("train", 1), ("L1", 1), ("L2", 2), ("L3", 1)):
        for names in worlds_of(no_mix, role):
            assert len({types[name] in ("link", "shift") for name in names}) == groups


@pytest.mark.parametrize(("dial", "counts"), [("l2", [0, 1, 2, 5, 18]), ("l3", [0, 1, 2, 5, 11])])
def test_a_dial_nests_its_training_worlds_and_keeps_its_tests(paper, built, dial, counts):
    datasets = [built(f"{dial}-dial-{level}") for level in DIALS[dial]]
    groups = Groups(load_split(f"{dial}-dial-0"), paper.pool)
    training = [set(worlds_of(dataset, "train")) for dataset in datasets]
    exposed = [set(filter(groups.exposes, worlds)) for worlds in training]
    assert [len(worlds) for worlds in training] == [24] * 5
    assert [len(worlds) for worlds in exposed] == counts
    for low in range(4):
        assert exposed[low] < exposed[low + 1]
        assert training[low] - exposed[low] > training[low + 1] - exposed[low + 1]
    for level in ("L1", "L2", "L3"):
        assert len({tuple(worlds_of(dataset, level)) for dataset in datasets}) == 1
        assert len({dataset[level].puzzles.tobytes() for dataset in datasets}) == 1


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('hold_out = "Less(1, 2)"', {"Less(1,2)"}),
        ('hold_out = "Less(a=1, b = 2)"', {"Less(1,2)"}),
        ('hold_out = ["More", "Odd(1*"]', {"More(2,1)", "More(16,15)", "Odd(1)", "Odd(11)"}),
        ('[[hold_out]]\r\ntype = "odd"\r\nposition = [1, 6]', {"Odd(1)", "Odd(6)"}),
    ],
)
def test_a_users_split_selects_by_name_or_slot(tmp_path, text, names):
    (tmp_path / "mine.toml").write_bytes(text.encode("utf-8-sig"))
    dataset = small_dataset(tmp_path / "data", split=tmp_path / "mine.toml", puzzles=1)
    assert {name for world in dataset.worlds for name in world.held_out} == names
    assert not any(names & set(world) for world in worlds_of(dataset, "train"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('# note\nholdout = "Odd"', r"(?s)mine.toml:2.*did you mean `hold_out`"),
        ('hold_out = [{ type = ["odd", "les"] }]', "did you mean `less`"),
        ('extend = "axis"', "did you mean `extends`"),
        ('skip = "Odd"', r"the keys are name, hold_out, [\w, ]*out_of, extends"),
        ('hold_out = { rule = "Odd" }', "the keys are name, type, axis, position, parameter"),
        ("", "is an empty split"),
        ('# soon\nname = "mine"', "is an empty split"),
        ("hold_out = [{}]", "a selector needs"),
        ("hold_out = [", "is not TOML"),
        ('extends = "axes"', "did you mean `axis`"),
        ('rationed = "Odd"\nexposed = 9\nmost_exposed = 8', "exposed <= most_exposed"),
        ('# Od\nhold_out = [\n"Less",\n"Od"]', r"(?s)mine.toml:4.*did you mean `Odd`"),
        ('hold_out = { type = "odd", position = "top" }', 'position is one of "1", "11"'),
        ('hold_out = { type = "odd", position = 2 }', "selects type = odd, position = 2"),
        ('keep_apart = [["Odd"], ["Less"]]', "a name in quotes or a table"),
    ],
)
def test_a_faulty_split_is_explained(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        small_dataset(tmp_path / "data", split=tmp_path / "mine.toml")


def test_exposed_worlds_need_no_dial(tmp_path):
    (tmp_path / "mine.toml").write_text('rationed = "More"\nexposed = 100')
    dataset = small_dataset(tmp_path / "data", split=tmp_path / "mine.toml", puzzles=1)
    assert sum("More" in "".join(world) for world in worlds_of(dataset, "train")) == 4


def test_a_share_beside_named_rules_is_never_dropped(tmp_path):
    (tmp_path / "mine.toml").write_text('hold_out = "Odd(1)"\nhold_out_share = 0.7')
    with pytest.raises(JobError, match="can train on [123], too few for 20"):
        small_dataset(tmp_path / "data", split=tmp_path / "mine.toml")


def test_an_instance_is_selected_without_the_names_of_its_arguments(tmp_path, paper):
    (tmp_path / "mine.toml").write_text('hold_out = "RowLink(1, 6, 3)"')
    assert held_out(tmp_path / "mine.toml", paper) == {"RowLink(1,6,k=3)"}
