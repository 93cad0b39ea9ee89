import numpy as np
import pytest

from gw.learn.reports.intervals import over_puzzles, over_worlds


def test_the_bootstrap_is_near_the_normal_interval_and_repeats():
    gains = np.random.default_rng(5).normal(-9, 10, size=30)
    margin, interval = 1.96 * gains.std() / 30**0.5, over_worlds(gains, [200] * 30)
    assert interval == pytest.approx((gains.mean() - margin, gains.mean() + margin), abs=0.25)
    assert interval == over_worlds(gains, [200] * 30)


def test_a_perfect_score_in_one_world_still_has_an_interval():
    assert over_puzzles(100, 100) == pytest.approx((96.3, 100), abs=0.01)
