"""Runs of the graph model that version 0.1 left unfinished, with the answers that it gave."""

import json
import shutil
from pathlib import Path

import pytest

from gw.compiler.reading import as_grid
from gw.learn import predict, train
from gw.worlds import loads

FIXTURES = Path(__file__).parents[3] / "fixtures"
STORED = json.loads((FIXTURES / "run-v1-graph" / "answers.json").read_text())


@pytest.mark.parametrize("setup", STORED)
def test_a_version_1_run_gives_the_answers_that_it_gave(setup):
    stored = STORED[setup]
    run, world = FIXTURES / "run-v1-graph" / setup, loads(stored["world"])
    answers = predict(run, world, stored["puzzles"], examples=stored["examples"])
    expected = [(as_grid(world.board, grid), depth) for grid, depth in stored["answers"]]
    assert [(answer.solution, answer.depth) for answer in answers] == expected


@pytest.mark.parametrize("setup", STORED)
def test_a_version_1_run_resumes_to_the_weights_that_it_would_have_had(setup, tmp_path):
    for name in ("dataset-v1", "run-v1-graph"):
        shutil.copytree(FIXTURES / name, tmp_path / name)
    run = train(output=tmp_path / "run-v1-graph" / setup, resume=True)
    assert run.finished and run.steps == 48
    votes = run.weights()["network.vote.weight"][0].tolist()
    assert votes == pytest.approx(STORED[setup]["resumed_vote"], abs=1e-4)
