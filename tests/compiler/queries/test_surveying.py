import json

import pytest
from families import SMALL_FAMILY, grids_of

from gw.compiler import explain
from gw.compiler.queries import surveying
from gw.compiler.queries.compiling import compile_world
from gw.compiler.support.jobs import Deadline, no_progress
from gw.worlds.loading import loads

FAMILY = loads(
    SMALL_FAMILY.replace(
        "pool 1..3 {",
        """rule Idle(k) { forbid [k k] }
        rule Never { link row(1) -> row(2) }
        rule Tie(k) { link row(1) -> row(2) by k }
        pool 1..3 {
        Idle(1), Never, Tie(1), Tie(5)
        """,
    )
)


def test_each_rule_of_a_pool_is_judged_and_measured():
    explanation = explain(FAMILY)
    odd = {r.name: (r.status, r.same_as) for r in explanation.pool if r.status != "narrows"}
    assert odd == {
        "Idle(1)": ("implied", None),
        "Never": ("impossible", None),
        "More(2,1)": ("same", "Less(1,2)"),
        "Tie(5)": ("same", "Tie(1)"),
    }
    for rule in explanation.pool:
        true_share = len(grids_of(FAMILY.with_rules([rule.name]))) / 576
        assert rule.share == pytest.approx(true_share, abs=0 if rule.exact else 0.1)
    assert explanation.complete
    assert "less _ 1 2" in str(explanation) and "the same as Less(1,2)" in str(explanation)


def test_a_share_that_cannot_be_counted_is_marked_as_an_estimate(monkeypatch):
    monkeypatch.setattr(surveying._Surveyor, "_grids", lambda *_: None)
    explanation = explain(FAMILY)
    rule = next(rule for rule in explanation.pool if rule.name == "Odd(1)")
    assert not rule.exact and rule.sampled and rule.share == pytest.approx(0.5, abs=0.15)
    assert "~" in str(explanation)


def test_rules_that_were_not_reached_in_time_are_unknown():
    pool = surveying.survey(FAMILY, "auto", Deadline.after(0), no_progress)
    assert {rule.status for rule in pool} == {"unknown"}


def test_one_world_of_a_family_has_no_survey():
    assert not explain(FAMILY.with_rules(["Odd(1)"])).pool


def test_compiling_a_family_gives_its_tokens_and_the_rules_without(tmp_path):
    compiled = compile_world(FAMILY, tmp_path)
    assert compiled.undescribed == ("Idle(1)", "Never", "Tie(1)", "Tie(5)")
    written = json.loads((tmp_path / "world.tokens.json").read_text())["pool"]
    assert written["Odd(6)"] == [["odd", "_", "6", "_"]] and list(written) == list(compiled.pool)
    assert "odd _ 6 _" in str(compiled)
