import json
from pathlib import Path

import pytest
from tiny_runs import FAMILY, flags

from gw.learn import evaluate, open_run
from gw.learn.training import small_dataset
from gw.worlds.datasets.builds import single_world

TINY_GRAPH = [f"--set={text}" for text in ("steps=2", "batch=8", "unroll=2", "depth=2")]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(single_world, "_QUICK", (4, 40, 8))
    for name, size in {"_WORLDS": 4, "_PUZZLES": 8, "_TEST_PUZZLES": 2}.items():
        monkeypatch.setattr(small_dataset, name, size)


def test_compile_dig_train_and_predict_are_one_pipeline_on_a_rule_of_ones_own(gw):
    Path("mine.rule").write_text("rule Rise { require r1c1 < r4c4 }")
    gw("compile", "sudoku4", "--use", "mine.rule", "--rule", "Rise")
    Path("puzzle.txt").write_text(gw("dig", "--unique", "--seed", 0).stdout)
    result = gw("train", "--setup", "examples", *TINY_GRAPH, "-o", "run")
    assert "trained on sudoku4 + Rise" in result.stdout
    assert "L2 (all of sudoku4 + Rise)" in result.stdout
    run = open_run("run")
    assert [rule.name for rule in run.family.rules] == ["Latin"]
    assert list(run.scores.levels["L2"].worlds) == ["Boxes(2,2) + Rise"]
    world = ["sudoku4", "--use", "mine.rule", "--rule", "Rise"]
    assert "solution" in json.loads(gw("predict", "run", *world, "puzzle.txt", "--json").stdout)
    gw("compile", "sudoku6")
    assert "already finished" in gw("train", "--resume", "-o", "run").stderr
    assert "already finished" in gw("train", "--resume", "-o", "run", "--world", *world).stderr


def test_a_world_with_nothing_to_vary_says_so(gw):
    Path("latin.gw").write_text("grid 4x4\nsymbols 1..4\ndistinct rows + cols")
    assert "latin has nothing to vary" in gw("train", "--world", "latin.gw", *TINY_GRAPH).stderr


def test_a_whole_that_cannot_be_tested_is_not_named_as_the_test(gw):
    rows = "1234341221434321"
    pins = "\n".join(f"require r{at // 4 + 1}c{at % 4 + 1} == {s}" for at, s in enumerate(rows))
    Path("mine.rule").write_text(f"rule Pins {{\n{pins}\n}}")
    result = gw("train", "--world", "sudoku4", "--use", "mine.rule", "--rule", "Pins", *TINY_GRAPH)
    assert "No test has them all" in result.stderr
    assert "The test puzzles are of parts of sudoku4 + Pins" in result.stdout


def test_a_family_gets_a_benchmark_inside_the_run(gw):
    Path("small.gw").write_text(FAMILY)
    gw("compile", "small.gw")
    result = gw("train", *flags(setup="examples"), "-o", "first")
    assert "small dataset of small" in result.stderr
    assert all(word in result.stdout for word in ("recurrent", "mismatched", "guess", "L1"))
    Path("first").rename("moved")
    assert evaluate("moved") == open_run("moved").scores


def test_with_nothing_compiled_the_family_is_the_papers(gw):
    assert "trained on paper" in gw("train", *flags(steps=0, depth=1)).stdout
