import json
import sys
from pathlib import Path

import pytest
import torch
from tiny_runs import stop_at

from gw.dsl import InputError
from gw.learn import evaluate, open_run, report, sweep, train

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_model.py"
SMALL = {"steps": 4, "batch": 4, "layers": 1, "heads": 1, "head_width": 8, "validations": 1}
MODEL = """\
import random
import numpy as np
import torch
from gw.learn import PuzzleConfig, Solver, define_model

class Config(PuzzleConfig):
    scales: list[float] = [1.0, 2.0]
    batch: int = 4

class Mine(Solver):
    def __init__(self, config, source):
        super().__init__(config)
        self.logits = torch.nn.Parameter(torch.randn(4, source.family.board.size))

    def losses(self, batch, solutions, done):
        noise = random.random() + np.random.rand() + torch.rand(())
        logits = (noise * self.logits).expand(len(solutions), -1, -1)
        yield torch.nn.functional.cross_entropy(logits, solutions)

    def answer(self, batch, attempt):
        return self.logits.argmax(0).expand_as(batch.puzzles)

MODEL = define_model(Mine, Config, presets={"default": {"steps": 6}}, setups=["none"])
"""


@pytest.fixture
def mine(gw, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("mine.py").write_text(MODEL)
    return Path("mine.py")


@pytest.mark.parametrize("setup", ["none", "description", "examples"])
def test_the_example_trains_and_is_scored_with_its_controls(data, tmp_path, setup):
    run = train(SMALL, model=EXAMPLE, setup=setup, data=data, output=tmp_path / "run")
    level = evaluate(run.path, model=EXAMPLE, settings={"restarts": 1}, parts=["L1"]).levels["L1"]
    assert level.mismatched is not None and level.checked_match >= level.exact_match
    assert len(EXAMPLE.read_text().splitlines()) < 80


def test_only_code_that_is_named_runs(gw, data, mine):
    gw("train", "--model", mine, "--data", data.path, "--set", "lr=0.5", "-o", "run")
    world = (data.family._sources.entry, "." * 16)
    gw("eval", "run", "--model", mine)
    gw("predict", "run", *world, "--model", mine)
    mine.write_text("open('imported', 'w').close()\n" + MODEL)
    for command in (
        ["eval", "run"],
        ["predict", "run", *world],
        ["train", "--resume", "-o", "run"],
    ):
        assert "add --model mine.py" in gw(*command, status=2).stderr
    assert "mine.py default, lr=0.5, code=" in gw("report", "run", "--format", "md").stdout
    assert open_run("run").config.scales == [1.0, 2.0] and not Path("imported").exists()


def test_a_changed_file_is_refused_but_another_line_ending_is_no_change(gw, data, mine):
    train(model=mine, data=data, output="run")
    Path("moved.py").write_bytes(b"\xef\xbb\xbf" + MODEL.replace("\n", "\r\n").encode())
    gw("eval", "run", "--model", "moved.py")
    mine.write_text(MODEL + "# more\n")
    for command in (["eval", "run"], ["train", "--resume", "-o", "run"]):
        assert "mine.py has changed" in gw(*command, "--model", mine, status=2).stderr
    assert json.loads(gw("eval", "run", "--model", mine, "--force", "--json").stdout)["levels"]


def test_it_resumes_exactly_whatever_it_draws_from(data, mine):
    whole = train(model=mine, data=data, output="whole")
    with pytest.raises(KeyboardInterrupt):
        train(model=mine, data=data, output="parts", progress=stop_at(0.6))
    parts = train(model=mine, output="parts", resume=True)
    assert torch.equal(whole.weights("last")["logits"], parts.weights("last")["logits"])


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("import random", "import random random", 1, "SyntaxError"),
        ("import random", "import rondom", 1, "ModuleNotFoundError"),
        ("import random", "raise SystemExit(3)", 1, "SystemExit"),
        ("board.size", "board.cells_", 13, "AttributeError"),
        ("logits, solutions)", "logits, solutions[:1])", 18, "ValueError"),
        ("yield", "return", 15, "must yield"),
        ("logits, solutions)", "logits, solutions, reduction='none')", 15, "one number"),
        ("yield torch", "if not len(solutions): yield torch", 15, "no loss"),
        (".expand_as(batch.puzzles)", "", 20, "not integers shaped"),
        ("def answer", "def reply", 23, "needs a method `answer(self, batch, attempt)`"),
        (", done)", ")", 23, "needs a method `losses("),
        ("Config(PuzzleConfig)", "Config", 23, "not a subclass"),
    ],
)
def test_a_mistake_is_shown_at_its_line(gw, data, mine, old, new, line, cause):
    mine.write_text(MODEL.replace(old, new))
    message = gw("train", "--model", mine, "--data", data.path, status=2).stderr
    assert f"--> mine.py:{line}:" in message and cause in message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "absent.py"}, "no file absent.py"),
        ({"model": "json.absent"}, "no module"),
        ({"model": "json.decoder"}, "defines no model"),
        ({"model": "mine"}, "unknown model"),
        ({"setup": "compiled"}, "no setup `compiled`"),
        ({"scale": 1}, "did you mean `scales`"),
        ({"batch": 0}, "batch=0"),
    ],
)
def test_bad_names_and_settings_are_refused(data, mine, settings, cause):
    with pytest.raises(InputError, match=cause):
        train({"model": mine, **settings}, data=data)


def test_a_module_may_import_its_neighbours(gw, data, mine):
    Path("a_lab").mkdir()
    Path("a_lab/sizes.py").write_text("def symbols():\n    return 4\n")
    text = "from .sizes import symbols\n" + MODEL.replace("randn(4", "randn(symbols()")
    Path("a_lab/net.py").write_text(text)
    gw("train", "--model", "a_lab.net", "--data", data.path, "-o", "run")
    assert "a_lab.net model" in gw("eval", "run", "--model", "a_lab.net").stdout


def test_a_sweep_sets_it_beside_ours_and_notices_a_change(data, mine):
    Path("lab").mkdir()
    mine = mine.rename("lab/mine.py")
    Path("lab/both.toml").write_text(
        f"data = [{str(data.path)!r}]\nsetups = ['none']\nsettings = {{ steps = 2 }}\n"
        "variants.mine.settings = { model = 'mine.py', scales = [3] }\n"
        "variants.ours.settings = { model = 'recurrent', width = 8, depth = 1 }\n"
    )
    assert sweep("lab/both.toml", dry_run=True).runs[0].flops is not None
    assert [run.status for run in sweep("lab/both.toml").runs] == ["finished"] * 2
    assert [run.status for run in sweep("lab/both.toml").runs] == ["skipped"] * 2
    mine.write_text(MODEL + "# more\n")
    with pytest.raises(InputError, match="another version of mine.py"):
        sweep("lab/both.toml")
    mine.unlink()
    text = str(report("sweeps/both"))
    assert "mine.py, none, mine" in text and "recurrent, none, ours" in text
