import shutil

import numpy as np
import pytest
from families import completions, latin_squares

from gw.compiler.evaluator import obeyed
from gw.worlds import induction
from gw.worlds.datasets import audit, open_dataset


@pytest.fixture
def inductions(monkeypatch):
    """What each call of `induce` returned."""
    found, induce = [], induction.induce

    def recording(*arguments, **options):
        found.append(induce(*arguments, **options))
        return found[-1]

    monkeypatch.setattr(induction, "induce", recording)
    return found


def test_the_audit_scores_a_guess_under_the_induced_rules_and_keeps_it(copied, inductions):
    dataset = open_dataset(copied)
    assert dataset.baselines()["L1"].induced is None and not inductions
    report = audit(copied, sample=1, induce=1)
    assert "induced from 8" in str(report)
    for name, found in zip(dataset.levels, inductions, strict=True):
        level, chances = dataset[name], []
        for row in np.flatnonzero(level.worlds == level.worlds.min()):
            rivals = completions(latin_squares(), level.puzzles[row])
            rivals = rivals[obeyed(found.world.constraints, rivals, 4)]
            chances.append((rivals == level.solutions[row]).all(axis=1).sum() / max(len(rivals), 1))
        if report.baselines[name].induced_puzzles == len(chances):  # No solution was an example.
            assert report.baselines[name].induced == pytest.approx(np.mean(chances))
    assert (
        report.baselines["L1"].induced_puzzles
        == (dataset["L1"].worlds == dataset["L1"].worlds.min()).sum()
    )
    assert open_dataset(copied).baselines() == report.baselines
    assert audit(copied, sample=1, induce=1).baselines == report.baselines
    assert len(inductions) == len(dataset.levels)


def test_twins_are_scored_in_pairs(twins, tmp_path):
    folder = shutil.copytree(twins.path, tmp_path / "copy")
    for scores in audit(folder, sample=1, induce=1).baselines.values():
        assert scores.both_twins["induced"] <= scores.induced and scores.induced_puzzles % 2 == 0
