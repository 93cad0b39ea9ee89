from functools import partial

import pytest
from tiny_experiments import write_experiment


@pytest.fixture
def experiment(tmp_path):
    return partial(write_experiment, tmp_path)
