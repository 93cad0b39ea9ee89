import json
import random
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
import torch
from families import twin_dataset
from tiny_runs import TINY

from gw.compiler.evaluator import obeyed
from gw.learn import report, score, train
from gw.learn.reports.benchmarks import Benchmark
from gw.learn.reports.conditions import find_conditions
from gw.learn.reports.differences import difference
from gw.worlds.datasets import grade


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    return twin_dataset(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def logged(twins, tmp_path_factory):
    return train(TINY | {"log_levels": True}, data=twins, output=tmp_path_factory.mktemp("logged"))


def both_solutions(twins):
    return {
        tuple(twins[name].puzzles[pair[0]].tolist()): twins[name].solutions[pair].tolist()
        for name in twins.levels
        for pair in twins.twin_rows(name)
    }


@pytest.mark.parametrize("setup", ["none", "description", "examples"])
def test_a_coin_that_ignores_the_rules_never_gets_both(twins, setup):
    known = both_solutions(twins)

    def toss(batch):
        coins = (
            torch.randint(2, ()) + np.random.randint(2) + random.getrandbits(1)
            for _ in batch.puzzles
        )
        rows = zip(batch.puzzles.tolist(), coins, strict=True)
        return torch.tensor([known[tuple(puzzle)][coin % 2] for puzzle, coin in rows])

    for level in score(toss, twins, setup=setup).levels.values():
        assert (level.exact_match, level.both_twins) == (0.5, 0)


def test_a_solver_gets_both_and_is_split_by_support(twins):
    known = both_solutions(twins)

    def solve(batch):
        rows = zip(batch.puzzles.tolist(), batch.worlds, strict=True)
        options = ((np.array(known[tuple(puzzle)]), world) for puzzle, world in rows)
        return np.array([grids[obeyed(w.constraints, grids, 4).argmax()] for grids, w in options])

    scores = score(solve, twins, setup="compiled")
    assert all(level.both_twins == 1 > level.mismatched_twins for level in scores.levels.values())
    labels = [twins.worlds[world].support for world in twins["L3"].worlds]
    support = scores.levels["L3"].support
    assert {key: tally.puzzles for key, tally in support.items()} == {
        k: labels.count(k) for k in labels
    }
    assert "both twins" in str(scores) and "supported" in str(scores)


def test_a_limit_keeps_pairs_together_and_stores_nothing(logged, gw):
    stored = logged.scores
    for level in stored.levels.values():
        assert 2 * sum(tally.puzzles for tally in level.couples.values()) == level.puzzles
    flags = "--part", "L3", "--part", "validation", "--limit", 9, "--json"
    levels = json.loads(gw("eval", logged.path, *flags).stdout)["levels"]
    assert list(levels) == ["L3", "validation"]
    assert {(level["puzzles"], level["baseline_puzzles"]) for level in levels.values()} == {(8, 8)}
    assert sum(tally["puzzles"] for tally in levels["L3"]["couples"].values()) == 4
    assert not (logged.path / "scores.json").exists()
    assert "no part `L9`" in gw("eval", logged.path, "--part", "L9", status=2).stderr


def test_logging_the_levels_changes_no_weight(logged, twins, tmp_path):
    plain = train(TINY, data=twins, output=tmp_path)
    assert all(torch.equal(w, plain.weights()[name]) for name, w in logged.weights().items())
    for run, is_logged in ((logged, True), (plain, False)):
        figures = [row["validation"] for row in run.metrics if "validation" in row]
        assert [("L3.both_twins" in each) for each in figures] == [is_logged] * 2


def test_a_report_leads_with_both_twins_beside_its_floors(logged):
    made = report(logged)
    model, *floors = made.tables[0].rows
    assert made.tables[0].title == "Both twins, %" and model.values["L3"].interval
    means = {row.keys["condition"]: row.values["L3"].mean for row in floors}
    assert means["guess"] == means["blind"] == 0 < means["trained_rules"]
    assert any(table.title.startswith("L3 by the support") for table in made.tables)
    names = [plot.name for plot in made.plots]
    assert names[0] == "twins" and "puzzles-levels" in names
    assert list(means) == ["guess", "blind", "trained_rules", "singles", "inferred", "inferred_8"]
    of_pairs, of_puzzles = (
        {
            line.get_label(): (line.get_color(), line.get_linestyle())
            for line in plot.figure.axes[0].lines
            if not line.get_label().startswith("_")
        }
        for plot in made.plots[:2]
    )
    assert of_pairs == of_puzzles and len(set(of_pairs.values())) == len(means)


def test_a_difference_in_both_twins_is_over_couples(logged, twins, tmp_path):
    other = train(TINY | {"setup": "none"}, data=twins, output=tmp_path)
    level = logged.scores.levels["L0"]
    shares = dict(zip(level.couples, cycle((1.0, 0.0))))
    couples = {k: t.model_copy(update={"exact_match": shares[k]}) for k, t in level.couples.items()}
    levels = {"L0": level.model_copy(update={"couples": couples})}
    first, second = find_conditions([other, logged]).conditions
    second = replace(second, scores=(logged.scores.model_copy(update={"levels": levels}),))
    gain = difference(Benchmark([first, second]), first, second, twins=True).values["L0"]
    sizes = [tally.puzzles for tally in couples.values()]
    assert gain.mean == pytest.approx(100 * np.average(list(shares.values()), weights=sizes))
    assert gain.interval[0] < gain.mean < gain.interval[1]
    assert "Paired differences in both twins" in str(report(other, logged))


def test_grading_sets_each_attempt_at_a_twin_beside_the_others(twins, gw, tmp_path):
    lines = gw("export", twins.path, "--format", "prompts", "--part", "L1").stdout.splitlines()
    prompts, pairs = list(map(json.loads, lines)), twins.twin_rows("L1")
    tries = {0: ([1, 1], [1, 0]), 1: ([1, 0], [0, 1]), 2: ([1], [])}
    responses = [
        {"id": prompts[row]["id"], "response": prompts[row]["answer"] if right else "No idea."}
        for pair, each in tries.items()
        for row, attempts in zip(pairs[pair], each, strict=True)
        for right in attempts
    ]
    (path := tmp_path / "responses.jsonl").write_text("\n".join(map(json.dumps, responses)))
    assert grade(twins, path)["L1"].both_twins == 0.5 / len(pairs)
    shown = gw("grade", twins.path, path, "--subset", "-o", tmp_path / "graded").stdout
    assert "both twins" in shown and "25.0%" in shown
    assert report(tmp_path / "graded").tables[0].rows[0].values["L1"].mean == 25
