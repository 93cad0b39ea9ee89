from itertools import combinations

import pytest
from families import SMALL_FAMILY, SMALL_SIZES, problems_after

from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import audit, build_dataset
from gw.worlds.datasets.builds import combinations as drawing
from gw.worlds.loading import loads

RULES = SMALL_FAMILY.partition("pool")[0]
GROUPED = f"""{RULES}
pool 1 {{ for a in [1, 6, 11] {{ Odd(a) }} }}
pool 0..2 {{ for a in [1, 6, 11] {{ Less(a, a + 1), Less(a, a + 4) }} }}
"""


def fits(names):
    return sum(n.startswith("Odd") for n in names) == 1 and len(names) <= 3


@pytest.mark.parametrize("most_to_shuffle", [0, 1000])
@pytest.mark.parametrize("required", [(), ("Odd(6)",), ("Less(1,2)",), ("Odd(1)", "Odd(6)")])
def test_a_grouped_pool_gives_each_fitting_combination_once(monkeypatch, most_to_shuffle, required):
    monkeypatch.setattr(drawing, "_MOST_TO_SHUFFLE", most_to_shuffle)
    pool = loads(GROUPED).pool
    names = [rule.name for rule in pool.instances]
    every = [c for size in range(6) for c in combinations(names, size)]
    drawn = drawing.shuffled_combinations(pool, 1, frozenset(names), lambda _: True, required)
    assert sorted(drawn) == sorted(c for c in every if fits(c) and set(required) <= set(c))
    assert list(filter(pool.admits, every)) == list(filter(fits, every))
    assert drawing.number_of_combinations(pool) == 3 * (1 + 6 + 15)


def test_a_rule_stands_in_one_group():
    with pytest.raises(InputError, match=r"`Odd\(1\)` is in two groups"):
        loads(GROUPED + "pool 1 { Odd(1), Odd(2) }")


def test_another_file_cannot_add_a_group():
    with pytest.raises(InputError, match="its groups stand in one file"):
        loads("use sums\npool 1 { Across(1, 1, 6) }")


def test_a_grouped_family_builds_and_its_audit_counts_each_group(tmp_path):
    dataset = build_dataset(loads(GROUPED), tmp_path, **SMALL_SIZES)
    assert all(fits(world.rules) for world in dataset.worlds) and audit(dataset, sample=5).ok

    def widen_the_first_group(arrays, manifest):
        files = manifest["sources"]["files"]
        files["world.gw"] = files["world.gw"].replace("pool 1 {", "pool 2 {")

    assert "is no combination that the pool allows" in problems_after(
        tmp_path, widen_the_first_group
    )
