import numpy as np
import pytest
from families import completions, latin_squares, problems_after, small_dataset

from gw.compiler.digging import Digger
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import audit, build_dataset

SIZES = {"worlds": 8, "puzzles": 20, "test_puzzles": 20}


@pytest.mark.parametrize("twins", [False, True])
def test_levels_have_the_same_mean_of_completions(twins, tmp_path):
    dataset = small_dataset(tmp_path, completions=(2, 8), twins=twins, strict=not twins, **SIZES)
    means = {}
    for name in dataset.levels:
        counts = [len(completions(latin_squares(), puzzle)) for puzzle in dataset[name].puzzles]
        assert min(counts) >= 2 and max(counts) <= 8
        means[name] = np.mean(counts)
    assert len(means) > 2 and max(means.values()) <= 1.1 * min(means.values())
    report = audit(dataset, sample=5)
    assert report.ok
    assert {name: report.hardness[name]["completions"] for name in means} == pytest.approx(means)


def test_levels_have_the_same_mean_of_guesses(tmp_path):
    sizes = {"worlds": 4, "puzzles": 20, "test_worlds": 2, "split": "axis", "minimal": True}
    dataset, means = build_dataset("paper", tmp_path, guesses=(1, 4), **sizes), []
    for part in map(dataset.parts.get, dataset.levels):
        rows = zip(part.puzzles, part.solutions, part.worlds, strict=True)
        guesses = [Digger(dataset.world(w)).guesses([p], [s])[0] for p, s, w in rows]
        assert 1 <= min(guesses) < max(guesses) <= 4
        means.append(np.mean(guesses))
    assert max(means) <= 1.1 * min(means)


def test_a_false_claim_of_matched_levels_fails_the_audit(copied):
    def plant(arrays, manifest):
        manifest["recipe"]["completions"], manifest["matched"] = [2, 8], {"completions": 7}

    found = problems_after(copied, plant)
    assert "it lacks 2..8 completions" in found and "in the mean, and not 7.00" in found


def test_a_range_out_of_reach_is_an_error(tmp_path):
    with pytest.raises(JobError, match="too few puzzles, at 9..12 guesses"):
        small_dataset(tmp_path, guesses=(9, 12), **SIZES)
    with pytest.raises(InputError, match="no range of completions"):
        small_dataset(tmp_path, completions=(0, 3))
