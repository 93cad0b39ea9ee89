from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from gw.compiler.support import workers


@pytest.mark.parametrize(("platform", "size"), [("win32", 61), ("linux", 128)])
def test_a_pool_is_no_larger_than_the_platform_allows(monkeypatch, platform, size):
    sizes = []

    def pool(jobs, *_):
        sizes.append(jobs)
        return ThreadPoolExecutor(1)

    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool)
    assert list(workers.ordered_map(abs, [-1, 2, -3], 128)) == [1, 2, 3]
    assert sizes == [size]
