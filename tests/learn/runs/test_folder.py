import pickle
import shutil
from pathlib import Path

import pytest
from tiny_runs import TINY, stop_at

from gw.dsl import InputError
from gw.learn import evaluate, open_run, predict, train

FIXTURE = Path(__file__).parents[2] / "fixtures" / "run-v1"


def test_a_moved_run_passes_over_a_folder_that_is_not_its_dataset(data, tmp_path):
    shutil.copytree(data.path, tmp_path / "a" / "data")
    train(TINY, data=tmp_path / "a" / "data", output=tmp_path / "a" / "run")
    (tmp_path / "b" / "data").mkdir(parents=True)
    moved = open_run((tmp_path / "a" / "run").rename(tmp_path / "b" / "run"))
    assert evaluate(moved) == moved.scores
    shutil.rmtree(tmp_path / "a")
    with pytest.raises(InputError, match="moved or changed"):
        evaluate(moved)


@pytest.mark.parametrize("row", ["3", '{"loss": 1}', '{"step":1,"seconds":1,"validation":{}}', "{"])
def test_a_damaged_row_of_metrics_is_named(gw, tmp_path, row):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    (folder / "metrics.jsonl").write_text(f"\n{row}\n")
    assert "metrics.jsonl:2 is damaged" in gw("report", folder, status=2).stderr


def test_a_version_1_run_opens_whole():
    run = open_run(FIXTURE)
    assert (run.config.model, run.config.width, run.steps) == ("recurrent", 4, 4)
    assert run.scores.levels["L0"].puzzles > 0 and len(run.metrics) > 2
    assert run.weights("best").keys() == run.weights("last").keys()
    assert predict(run, run.family, "1" + "." * 15)[0].solution.clues == 16


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("run.json", lambda text: text.replace(b'"version": 1', b'"version": 3'), "upgrade gw"),
        ("run.json", lambda text: text[:100], "run.json is damaged"),
        ("run.json", lambda text: text.replace(b'"width": 4', b'"width": 5'), "do not fit"),
        ("run.json", lambda text: text.replace(b'"recurrent"', b'"os"'), "unknown model"),
        ("run.json", lambda text: text.replace(b'"width"', b'"depht"'), "run.json is damaged"),
        ("best.safetensors", lambda content: pickle.dumps(print), "best.safetensors is damaged"),
        ("best.safetensors", lambda content: content[:-9], "best.safetensors is damaged"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(tmp_path, name, change, message):
    folder = shutil.copytree(FIXTURE, tmp_path / "run")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        predict(folder, "sudoku4", "1" + "." * 15)


def test_a_version_1_run_says_that_l0_chose_its_weights():
    scores = open_run(FIXTURE).scores
    assert (scores.chosen_on, scores.world) == ("L0", "sudoku4")


def test_a_version_2_run_opens_whole():
    run = open_run(FIXTURE.with_name("run-v2"))
    assert [rule.name for rule in run.family.pool.instances] == ["Boxes(2,2)", "Latin"]
    assert run.scores.complete and run.scores.whole == "L2" and len(run._seen().grids) > 0
    assert run.weights("best").keys() == run.weights("last").keys()
    assert predict(run, "sudoku4", "1" + "." * 15)[0].solution.clues == 16


def zero(path, start, length):
    content = bytearray(path.read_bytes())
    content[start : start + length] = bytes(length)
    path.write_bytes(content)


def test_zeros_in_the_weights_are_found(run, gw):
    zero(shutil.copytree(run.path, Path("r")) / "best.safetensors", -5000, 4096)
    message = "best.safetensors is damaged: it does not match its checksum"
    assert message in gw("eval", "r", status=2).stderr
    assert message in gw("predict", "r", "sudoku4", "." * 16, "--set", "depth=1", status=2).stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: zero(path, -5000, 4096),
        lambda path: path.write_bytes(path.read_bytes().replace(b'batches\\":', b'batchez\\":')),
    ],
    ids=["tensors", "position"],
)
def test_damaged_state_is_not_resumed(data, tmp_path, damage):
    with pytest.raises(KeyboardInterrupt):
        train(TINY, data=data, output=tmp_path, progress=stop_at(0.8))
    damage(tmp_path / "last.safetensors")
    with pytest.raises(InputError, match="does not match its checksum"):
        train(output=tmp_path, resume=True)


def test_a_damaged_record_of_what_was_seen_is_found(run, tmp_path):
    zero(shutil.copytree(run.path, tmp_path / "r") / "seen.npz", 500, 64)
    with pytest.raises(InputError, match=r"seen\.npz is damaged"):
        open_run(tmp_path / "r")._seen()


def test_a_private_run_stays_private_when_it_is_replaced(run, data, tmp_path):
    folder = shutil.copytree(run.path, tmp_path / "r")
    for path in folder.iterdir():
        path.chmod(0o600)
    train(TINY, data=data, output=folder, force=True)
    assert {path.stat().st_mode & 0o777 for path in folder.glob("[!.]*")} == {0o600}
