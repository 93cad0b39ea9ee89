"""Training on generated puzzles, whose clues differ from row to row."""

from pathlib import Path

import numpy as np
import pytest

from gw.dsl.diagnostics import InputError
from gw.learn import evaluate, predict, score, train
from gw.learn.evaluation.batches import source_of
from gw.learn.evaluation.prediction import _clue_ids
from gw.worlds import loads
from gw.worlds.datasets import dig_dataset

# A mark fixes its cell and the givens are blank, so a model can only succeed by reading the clues.
MARKS = """
grid 3x3
symbols off, on
rule On(c: cell) { restrict c to [on] }
rule Off(c: cell) { restrict c to [off] }
clues kept { for c in cells { On(c), Off(c) } }
"""
LINKED = MARKS + "require connected([c for c in cells if c == on])\n"
TINY = {"steps": 2, "depth": 4, "validations": 1, "batch": 8}


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    return dig_dataset(loads(MARKS), tmp_path_factory.mktemp("data") / "marks", 150, seed=0)


@pytest.fixture(scope="module")
def run(marks):
    settings = {"steps": 120, "depth": 2, "validations": 1, "batch": 32, "warmup": 5}
    return train(settings, model="recurrent", data=marks, output=marks.path.parent / "run")


def test_the_recurrent_model_reads_the_clues_and_fails_with_another_puzzles(run):
    level = run.scores.levels["L0"]
    assert run.config.setup == "none"
    assert level.exact_match > 0.8
    assert level.mismatched < 0.1
    assert (level.baselines["guess"], level.baselines["singles"]) == (0, 1)
    assert list(level.clues) == [9]
    assert "another puzzle's clues" in str(run.scores)


def test_a_function_of_the_batch_gets_the_clues_of_its_own_rows(marks):
    on = marks.vocabulary.index("On.c")
    level = score(lambda batch: (batch.clues == on).any(2).long(), marks).levels["L0"]
    assert (level.exact_match, level.mismatched) == (1, 0)


def test_predict_reads_a_puzzles_file_as_training_did(marks, run):
    index = int(marks["L0"].worlds[0])
    world = loads(marks._generated.text(index))
    assert (_clue_ids(source_of(marks), world) == marks.clue_ids([index])[0]).all()
    (answer,) = predict(run, world)
    assert answer.valid
    assert answer.solution.cells == tuple(marks["L0"].solutions[0])
    with pytest.raises(InputError, match="generates puzzles"):
        predict(run, loads(MARKS))
    other = "grid 3x3\nsymbols off, on\nrule Far(c: cell) { restrict c to [on] }\napply Far(r1c1)"
    with pytest.raises(InputError, match="never read a `Far`"):
        predict(run, loads(other))


def test_on_other_data_the_tokens_go_by_name_and_met_puzzles_are_left_out(run, marks, tmp_path):
    # Other words make other puzzles, and the sides of the grids stay as they are.
    other = dig_dataset(
        loads(MARKS.replace("On(c), Off(c)", "Off(c), On(c)")), tmp_path, 60, seed=3
    )
    scores = evaluate(run, other)
    assert scores.levels["L0"].exact_match > 0.8
    assert (scores.novelty.seen_puzzles, scores.novelty.moved) == (0, 0)
    assert np.isin(marks._fingerprints(marks["train"]), run._seen().puzzles).all()


def test_a_run_that_reads_clues_refuses_puzzles_without_them(run, tmp_path):
    plain = dig_dataset(loads("grid 3x3\nsymbols off, on"), tmp_path, 40, seed=0)
    with pytest.raises(InputError, match="have no clues of their own"):
        evaluate(run, plain)


def test_with_no_flags_the_graph_model_trains_where_it_takes_the_rules(marks, tmp_path):
    run = train(TINY, data=marks, output=tmp_path / "run")
    assert (run.config.model, run.config.setup) == ("graph", "compiled")
    assert (run.scores.levels["L0"].exact_match, run.scores.levels["L0"].mismatched) == (1, 0)
    with pytest.raises(InputError, match="cannot read the clues"):
        train(TINY, model="graph", setup="none", data=marks, output=tmp_path / "none")
    with pytest.raises(InputError, match="has no examples"):
        train(TINY, setup="examples", world=loads(MARKS), output=tmp_path / "examples")


def test_and_otherwise_the_recurrent_one_does(tmp_path):
    data = dig_dataset(loads(LINKED), tmp_path / "data", 30, seed=0)
    assert train(TINY, data=data, output=tmp_path / "run").config.model == "recurrent"
    with pytest.raises(InputError, match="cannot take `connected`"):
        train(TINY, setup="compiled", data=data, output=tmp_path / "compiled")
    assert not (tmp_path / "compiled").exists()


def test_the_commands_take_a_generated_file_and_its_run(gw, run):
    Path("marks.gw").write_text(MARKS)
    Path("puzzle.gw").write_text(gw("dig", "marks.gw", "--seed", "5").stdout)
    assert "obeys the rules" in gw("predict", run.path, "puzzle.gw").stdout
    assert "generates puzzles" in gw("predict", run.path, "marks.gw", status=2).output
    assert "100.0%" in gw("eval", run.path, "--by", "clues", "--restarts", "1").stdout
    gw("report", run.path, "-o", "report.md")
    assert "marks" in Path("report.md").read_text()


def test_the_example_of_a_users_model_reads_the_clues(marks, tmp_path):
    model = str(Path(__file__).parents[3] / "examples" / "own_model.py")
    settings = {"steps": 60, "layers": 1, "heads": 1, "warmup": 5, "validations": 1, "lr": 2e-2}
    level = train(settings, model=model, data=marks, output=tmp_path / "run").scores.levels["L0"]
    assert level.exact_match > 0.8 > 0.1 > level.mismatched
