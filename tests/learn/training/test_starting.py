import json
import shutil
from pathlib import Path

import pytest
from tiny_runs import TINY, flags, stop_at

from gw.compiler.support.files import sole_writer
from gw.learn import open_run, train


def test_results_are_never_replaced_unasked(data, gw):
    command = ["train", "--data", data.path, *flags(steps=2)]
    names = [json.loads(gw(*command, "--json").stdout)["run"] for _ in range(2)]
    assert names == ["runs/recurrent-description", "runs/recurrent-description-2"]
    assert "already holds a run" in gw(*command, "-o", names[0], status=2).stderr
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    assert "not empty" in gw(*command, "-o", "mine", status=2).stderr
    gw(*command, "-o", "mine", "--force")
    gw(*command, "-o", "mine", "--force", "--seed", 4)
    assert Path("mine/notes.txt").read_text() == "keep" and open_run("mine").config.seed == 4
    with sole_writer(Path("mine")):
        assert "another gw process" in gw("train", "--resume", "-o", "mine", status=1).stderr


def test_resuming_refuses_other_settings_and_other_data(data, gw):
    with pytest.raises(KeyboardInterrupt):
        train(TINY, data=data, progress=stop_at(0.8))
    assert "width=8, not 9" in gw("train", "--resume", "--set", "width=9", status=2).stderr
    gw("dig", "sudoku4", "-n", 30, "--seed", 0, "-o", "other")
    assert "hash differs" in gw("train", "--resume", "--data", "other", status=2).stderr
    shutil.copytree(data.path, "moved")
    gw("train", "--resume", "--data", "moved", *flags())
    assert open_run("runs/recurrent-description").dataset_path == Path("moved").resolve()
    assert "no unfinished run" in gw("train", "--resume", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "widht=3"], "did you mean `width`?"),
        (["--set", "width=wide"], "width=wide"),
        (["--set", "width"], "name=value"),
        (["--setup", "example"], "'examples'"),
        (["--preset", "papr"], "did you mean `paper`?"),
        (["--minutes", "nan"], "finite"),
        (["--minutes", "0"], "greater than 0"),
        (["--seed", "1", "--set", "seed=2"], "disagree"),
        (["--device", "gpu"], "unknown device"),
        (["--set", "pad_to=3"], "pad_to=3"),
        (["--set", "kernels=fused"], "kernels=fused needs"),
    ],
)
def test_bad_settings_are_named_and_leave_nothing(data, gw, arguments, message):
    result = gw("train", "--model", "recurrent", "--data", data.path, *arguments, status=2)
    assert message in result.stderr
    assert not list(Path().glob("runs/*"))
