import pytest
from tiny_runs import FAMILY, TINY

from gw.learn import train
from gw.worlds.datasets import build_dataset


@pytest.fixture(scope="session")
def family_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("family") / "small.gw"
    path.write_text(FAMILY)
    return path


@pytest.fixture(scope="session")
def data(family_file):
    return build_dataset(
        family_file,
        family_file.parent / "data",
        worlds=12,
        puzzles=20,
        test_worlds=3,
        test_puzzles=8,
        min_grids=10,
        blanks=(6, 10),
        jobs=1,
    )


@pytest.fixture(scope="session")
def run(data, tmp_path_factory):
    return train(TINY, data=data, output=tmp_path_factory.mktemp("run"))
