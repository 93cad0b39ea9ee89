"""Runs the examples of each page in order, in one empty folder. `.long` blocks are left out."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gw.compiler.counting import count
from gw.worlds.loading import load, loads

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNABLE = {"gw", "toml", "sh", "python"}
PLAIN_COMMAND = re.compile(r"""gw(?: (?:[\w./=,-]+|'[^']*'|"[\w. ]*"))*""")


def examples(page):
    return [(kind, text) for kind, text in BLOCK.findall(page.read_text()) if kind in RUNNABLE]


def run_line(gw, line):
    """Only what needs a shell gets one, since a new process takes seconds to import torch."""
    if PLAIN_COMMAND.fullmatch(line):
        gw(*shlex.split(line)[1:])
    else:
        shell = ["bash", "-e", "-o", "pipefail", "-c", line]
        run = subprocess.run(shell, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert run.returncode == 0, line + run.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, gw, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for kind, text in examples(page):
        file = re.match(r"# (\S+\.(?:gw|rule|toml))\n", text)
        if file:
            Path(file[1]).write_text(text)
        if kind == "gw" and not (file and file[1].endswith(".rule")):
            world = load(file[1]) if file else loads(text)
            assert not world.warnings, text
            if grids := re.search(r"^# grids: (\d+)$", text, re.MULTILINE):
                assert count(world).count == int(grids[1]), text
        elif kind == "sh":
            for line in text.splitlines():
                run_line(gw, line)
        elif kind == "python":
            exec(compile(text, page.name, "exec"), names)


def test_the_manual_builds_with_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert '<span class="k">distinct</span>' in (tmp_path / "language" / "index.html").read_text()
