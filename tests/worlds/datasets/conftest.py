import shutil

import pytest
from families import small_dataset, twin_dataset


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return small_dataset(tmp_path_factory.mktemp("small") / "data")


@pytest.fixture
def copied(small, tmp_path):
    """A folder with the small dataset, which a test may spoil."""
    ignore = shutil.ignore_patterns("baselines.json")
    return shutil.copytree(small.path, tmp_path / "copy", ignore=ignore)


@pytest.fixture(scope="session")
def twins(tmp_path_factory):
    return twin_dataset(tmp_path_factory.getbasetemp())
