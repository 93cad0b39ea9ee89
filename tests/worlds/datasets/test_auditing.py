import json

import numpy as np
import pytest
from families import completions, forge, grids_of, latin_squares, small_dataset

from gw.compiler.evaluator import obeyed
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import dig_dataset, open_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.loading import loads

CROWDED = {"worlds": 60, "puzzles": 30, "test_worlds": 20, "test_puzzles": 6}


def problems_after(folder, change):
    forge(folder, change)
    return "\n".join(audit(folder, sample=None).problems)


def test_a_sound_dataset_passes(small, gw):
    report = json.loads(gw("audit", small.path, "--sample", 20, "--json").stdout)
    assert report["ok"] and report["engines"] == ["sat"]
    assert report["proved_unique"] == dict.fromkeys(small.parts, 20)
    assert len(report["identification"]["examples"]) == len(small.worlds)


def test_the_engine_that_dug_does_not_audit(tmp_path):
    dataset = dig_dataset("sudoku4", tmp_path, 3, engine="sat", seed=0)
    assert audit(dataset).engines == ["cpsat"]
    with pytest.raises(InputError, match="sat engine dug"):
        audit(dataset, engine="sat")


def test_a_planted_ambiguous_puzzle_fails(copied):
    def plant(arrays, manifest):
        manifest["worlds"][0]["blanks"] = [0, 16]
        arrays["train.puzzles.npy"][7, 1:] = -1

    assert problems_after(copied, plant) == "train row 7: the puzzle has several solutions"


def test_a_planted_held_out_puzzle_fails(copied):
    def plant(arrays, manifest):
        for kind in ("puzzles", "solutions"):
            arrays[f"train.{kind}.npy"][0] = arrays[f"L0.{kind}.npy"][0]

    assert problems_after(copied, plant).startswith("L0: 1 puzzles are also in training\n")


@pytest.mark.parametrize("level", ["L1", "L2", "L3"])
def test_a_planted_test_world_in_training_fails(copied, small, level):
    def plant(arrays, manifest):
        leaked = small.worlds[small[level].worlds[0]]
        manifest["worlds"][0]["rules"] = leaked.rules

    assert f"the {level} world" in problems_after(copied, plant)


def test_a_planted_wrong_solution_or_example_fails(copied):
    def plant(arrays, manifest):
        arrays["L1.solutions.npy"][3] = 0
        arrays["examples.grids.npy"][0] = 0

    found = problems_after(copied, plant)
    assert "L1 row 3: the solution breaks a rule" in found and "an example grid" in found


def test_a_false_claim_of_minimal_puzzles_fails(copied):
    assert "is not minimal" in problems_after(copied, lambda _, m: m["recipe"].update(minimal=True))


@pytest.mark.parametrize("name", ["L2.solutions.npy", "manifest.json"])
def test_a_flipped_byte_fails(copied, gw, name):
    content = bytearray((copied / name).read_bytes())
    content[200] ^= 1
    (copied / name).write_bytes(content)
    report = json.loads(gw("audit", copied, "--json", status=1).stdout)
    assert not report["ok"] and name in report["problems"][0]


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


def test_the_guess_is_one_over_the_base_completions(small):
    for level, scores in small.baselines().items():
        counts = [len(completions(latin_squares(), puzzle)) for puzzle in small[level].puzzles]
        assert scores.guess == pytest.approx(np.mean(1 / np.array(counts)))
        assert scores.puzzles == scores.of == len(counts) and scores.capped == 0


def test_inference_scores_as_a_plain_reading_of_it(small, monkeypatch):
    from gw.worlds.datasets.audits import baselines

    level, pool = small["L3"], small.family.pool.instances
    examples = small.examples(level.worlds, level.solutions, 6, np.random.default_rng(0))
    expected = []
    for puzzle, solution, shown in zip(level.puzzles, level.solutions, examples, strict=True):
        kept = [rule for rule in pool if obeyed(rule.constraints, shown[:2], 4).all()]
        rivals = completions(latin_squares(), puzzle)
        merits = sum(obeyed(rule.constraints, rivals, 4).astype(int) for rule in kept)
        expected.append((rivals[merits == merits.max()] == solution).all(axis=1).mean())
    monkeypatch.setattr(type(small), "examples", lambda *_: examples)
    assert baselines.baselines_of(small, level).inferred == pytest.approx(np.mean(expected))


def test_too_many_completions_are_not_listed(tmp_path):
    base = "grid 9x9\nsymbols 1..9\nuse sudoku\napply Latin"
    dataset = dig_dataset(loads(base, rules=["Boxes(3,3)"]), tmp_path, 20, seed=0)
    scores = dataset.baselines()["L0"]
    assert (scores.capped, scores.guess, scores.inferred) == (1, 0, None)


def test_baselines_are_kept_where_they_can_be(copied, small):
    kept = copied / "baselines.json"
    kept.write_text("{ half a file")
    assert open_dataset(copied).baselines() == small.baselines()
    open_dataset(copied).baselines(progress=lambda *_: pytest.fail("computed twice"))
    kept.unlink()
    kept.mkdir()  # Nobody can write there, as in a read-only folder.
    assert open_dataset(copied).baselines() == small.baselines()


def test_a_held_out_rule_is_watched_even_if_no_l3_world_holds_it(tmp_path):
    (tmp_path / "two.toml").write_text('hold_out = ["Less(1,5)", "More(2,1)"]')
    sizes = {"puzzles": 1, "test_puzzles": 1, "test_worlds": 1, "strict": False}
    dataset = small_dataset(tmp_path / "data", split=tmp_path / "two.toml", **sizes)
    assert list(dataset.summary()["held_out"]) == ["Less(1,5)"]
    leaky = {w.rules for w in dataset.worlds if w.role == "train" and "Less(1,2)" in w.rules}
    found = {r.rules for r in audit(dataset, sample=1).implied_rules if r.implied == "More(2,1)"}
    assert leaky and leaky <= found
