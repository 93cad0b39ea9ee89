import numpy as np
import pytest
from families import completions, latin_squares

from gw.compiler.evaluator import obeyed
from gw.worlds.datasets import dig_dataset, open_dataset
from gw.worlds.loading import loads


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
