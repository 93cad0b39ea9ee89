import json
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from gw.worlds.loading import load


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_every_bundled_world_is_listed_and_loads_cleanly(gw):
    listed = records(gw("worlds", "--json"))
    assert {"windoku", "paper", "registers"} <= {world["name"] for world in listed}
    for world in listed:
        assert world["summary"].endswith(".")
        assert load(f"worlds/{world['name']}.gw") == load(world["name"])


def test_every_bundled_rule_has_a_meaning(gw):
    listed = records(gw("rules", "--json"))
    assert all(rule["meaning"] for rule in listed)
    assert len({rule["name"] for rule in listed}) == len(listed)
    assert re.search(r"^Boxes\(h, w\) +sudoku +No symbol", gw("rules").stdout, re.MULTILINE)


@pytest.mark.parametrize("size", [4, 5])
def test_a_new_world_digs_and_is_never_replaced_unasked(gw, size):
    assert gw("new", "mine", "--size", size).stdout == "mine.gw\n"
    solution = records(gw("dig", "mine.gw", "--json"))[0]["solution"]
    assert solution[0][0] < solution[-1][-1]
    assert "already exists" in gw("new", "mine.gw", status=2).stderr
    assert load("mine.gw").board.width == size


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"torch", "numba", "pysat", "ortools", "numpy", "lark"}),
        (["compile", "worlds/windoku.gw"], {"torch", "numba", "matplotlib", "scipy"}),
        (["dig", "--unique"], {"torch", "numba", "matplotlib", "ortools"}),
    ],
)
def test_heavy_imports_are_late(tmp_path, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-c", "from gw.cli.main import app; app()"]
    run = subprocess.run(command + arguments, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    imported = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "typer" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("name", ["", "folder/", ".gw"])
def test_a_new_world_needs_a_name(gw, name):
    assert "needs a name" in gw("new", name, status=2).stderr


def test_the_version_is_that_of_the_distribution(gw):
    assert gw("--version").stdout == f"gw {version('gwlang')}\n"
