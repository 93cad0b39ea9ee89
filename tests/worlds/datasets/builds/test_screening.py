import pytest
from families import SMALL_FAMILY, SMALL_SIZES, contents, small_dataset

from gw.compiler.support.jobs import JobError
from gw.worlds.datasets import audit, build_dataset
from gw.worlds.datasets.builds import screening
from gw.worlds.datasets.builds.scouts import Scouts
from gw.worlds.loading import loads


class Punctual(Scouts):
    """Has answered all that is offered before the caller goes on."""

    answered = 0

    def offer(self, tasks):
        tasks = list(tasks)
        super().offer(tasks)
        while not self.answers.keys() >= set(tasks):
            (thread := self._scouts[0][1]).join(0.01)
            assert thread.is_alive()
        Punctual.answered += len(tasks)


def test_worlds_examined_on_other_cores_give_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(screening, "_SECONDS_ALONE", -1)
    monkeypatch.setattr(screening, "Scouts", Punctual)
    alone, helped = (small_dataset(tmp_path / str(jobs), jobs=jobs).path for jobs in (1, 2))
    assert Punctual.answered > 10 and contents(alone) == contents(helped)


def test_a_build_names_the_rules_that_it_left_out(tmp_path):
    more = "rule Never { link row(1) -> row(2) }\nrule Set { distinct boxes(2, 2)\n"
    more += "for k in 1..4 { restrict cells[k] to [k] }\n}\npool 1..3 {\nNever, Set"
    family = loads(SMALL_FAMILY.replace("pool 1..3 {", more))
    dataset = build_dataset(family, tmp_path, **SMALL_SIZES, min_grids=20)
    assert dataset.summary()["unused"] == {"Never": "no grid obeys", "Set": "under 20 grids obey"}
    assert "rules left out, which no grid obeys: Never" in str(dataset)


@pytest.mark.parametrize("strict", [True, False])
def test_each_world_gets_a_puzzle_where_all_share_their_givens(tmp_path, strict):
    dataset = build_dataset("registers", tmp_path, worlds=10, puzzles=5, strict=strict)
    assert len(set(dataset["train"].worlds)) == 10 and audit(dataset, sample=None).ok


def test_more_worlds_than_there_are_givens_say_so(tmp_path):
    family = loads("""
        grid 1x2
        symbols 1..5
        rule Affine(a, b) { require r1c2 - 1 == (a * r1c1 + b) % 5 }
        pool 1 { for a in 1..4, b in 0..4 { Affine(a, b) } }
    """)
    with pytest.raises(JobError, match="No givens may stand in two worlds"):
        build_dataset(family, tmp_path, worlds=12, puzzles=1)
