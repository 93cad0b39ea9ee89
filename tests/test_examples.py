import os
import subprocess
import sys
from pathlib import Path

from gw.compiler import solve
from gw.worlds import loads
from gw.worlds.exchange import import_puzzle


def test_the_puzzle_setters_example_ends_in_a_link_to_a_unique_puzzle(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = Path(__file__).parent.parent / "examples" / "puzzle_setter.sh"
    run = subprocess.run(["bash", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert solve(loads(import_puzzle(run.stdout.split()[-1]).text)).status == "unique"
