import numpy as np
import pytest
from families import completions, latin_squares

from gw.compiler.evaluator import obeyed
from gw.compiler.queries import ranking
from gw.worlds.datasets import audit, build_dataset, dig_dataset, open_dataset
from gw.worlds.datasets.audits import baselines, chances
from gw.worlds.loading import loads


def test_the_guess_is_one_over_the_base_completions(small):
    for level, scores in small.baselines().items():
        counts = [len(completions(latin_squares(), puzzle)) for puzzle in small[level].puzzles]
        assert scores.guess == pytest.approx(np.mean(1 / np.array(counts)))
        assert scores.puzzles == scores.of == len(counts) and scores.capped == 0


def test_inference_scores_as_a_plain_reading_of_it(small, monkeypatch):
    level, pool = small["L3"], small.family.pool.instances
    examples = small.examples(level.worlds, level.solutions, 8, np.random.default_rng(0))
    expected = []
    for puzzle, solution, shown in zip(level.puzzles, level.solutions, examples, strict=True):
        kept = [rule for rule in pool if obeyed(rule.constraints, shown[:2], 4).all()]
        rivals = completions(latin_squares(), puzzle)
        merits = sum(obeyed(rule.constraints, rivals, 4).astype(int) for rule in kept)
        expected.append((rivals[merits == merits.max()] == solution).all(axis=1).mean())
    monkeypatch.setattr(type(small), "examples", lambda *_: examples)
    assert baselines.baselines_of(small, level).inferred == pytest.approx(np.mean(expected))


def test_the_blind_solver_and_the_trained_rules_score_as_a_plain_reading_of_them(small):
    level, pool = small["L3"], small.family.pool.instances
    blind, trained, labels = [], [], []
    for puzzle, solution, index in zip(level.puzzles, level.solutions, level.worlds, strict=True):
        rivals, world = completions(latin_squares(), puzzle), small.worlds[index]
        merits = sum(obeyed(rule.constraints, rivals, 4).astype(int) for rule in pool)
        blind.append((rivals[merits == merits.max()] == solution).all(axis=1).mean())
        known = small.family.with_rules([r for r in world.rules if r not in world.held_out])
        trained.append(1 / obeyed(known.constraints, rivals, 4).sum())
        labels.append(world.support)
    scores = small.baselines()["L3"]
    assert (scores.blind, scores.trained_rules) == pytest.approx((np.mean(blind), np.mean(trained)))
    assert scores.bounds == () and set(scores.support) == set(labels)
    for label, shares in scores.support.items():
        assert shares["blind"] == pytest.approx(np.mean(blind, where=np.array(labels) == label))


def test_the_search_scores_as_the_listing_does(small, monkeypatch):
    kept = small.baselines()
    monkeypatch.setattr(chances, "COMPLETIONS", 2)
    for name, listed in kept.items():
        searched = baselines.baselines_of(small, small[name])
        assert searched.capped > 0 and set(searched.bounds) <= {"guess", "trained_rules"}
        assert searched.blind == pytest.approx(listed.blind)
        assert searched.inferred_by_examples == pytest.approx(listed.inferred_by_examples)


def test_a_search_that_gives_up_leaves_a_marked_bound(small, copied, monkeypatch):
    exact = small.baselines()["L1"].blind
    monkeypatch.setattr(chances, "COMPLETIONS", 2)
    monkeypatch.setattr(ranking, "_SLICES", 0)
    report = audit(copied, sample=1)
    scores = report.baselines["L1"]
    assert "blind" in scores.bounds and scores.blind < exact
    assert f"≥ {scores.blind:.1%}" in str(report)


def test_too_many_completions_are_not_listed(tmp_path):
    base = "grid 9x9\nsymbols 1..9\nuse sudoku\napply Latin"
    dataset = dig_dataset(loads(base, rules=["Boxes(3,3)"]), tmp_path, 20, seed=0)
    scores = dataset.baselines()["L0"]
    assert (scores.capped, scores.guess, scores.inferred) == (1, 0, None)


def test_a_guess_at_a_whole_world_is_no_solver(tmp_path):
    scores = dig_dataset("sudoku4", tmp_path, 20, blanks=3, seed=0).baselines()["L0"]
    assert (scores.guess, scores.singles, scores.bounds) == (1 / 4**3, 1, ())


def test_baselines_are_kept_where_they_can_be(copied, small):
    kept = copied / "baselines.json"
    kept.write_text("{ half a file")
    assert open_dataset(copied).baselines() == small.baselines()
    open_dataset(copied).baselines(progress=lambda *_: pytest.fail("computed twice"))
    kept.unlink()
    kept.mkdir()  # Nobody can write there, as in a read-only folder.
    assert open_dataset(copied).baselines() == small.baselines()


def test_a_family_with_no_base_and_few_grids_a_rule_has_exact_floors(tmp_path, monkeypatch):
    family = loads(
        "grid 3x3\nsymbols 0..2\nrule Step(j, k) {\nlink row(1) -> row(2) by j\n"
        "link row(2) -> row(3) by k\n}\npool 1 { for j in 0..2, k in 0..2 { Step(j, k) } }"
    )
    dataset = build_dataset(family, tmp_path, puzzles=5, min_grids=3, minimal=True, strict=False)
    monkeypatch.setattr(chances, "COMPLETIONS", 30)
    monkeypatch.setattr(chances, "Ranking", None)
    level, every = dataset["L0"], np.indices((3,) * 9).reshape(9, -1).T
    merits = sum(obeyed(rule.constraints, every, 3).astype(int) for rule in family.pool.instances)
    fitting = [((every == puzzle) | (puzzle < 0)).all(axis=1) for puzzle in level.puzzles]
    scores = baselines.baselines_of(dataset, level)
    assert scores.bounds == ()
    assert scores.guess == pytest.approx(np.mean([1 / fits.sum() for fits in fitting]))
    assert scores.blind == pytest.approx(np.mean([1 / merits[fits].sum() for fits in fitting]))
