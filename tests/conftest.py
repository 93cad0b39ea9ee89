import gc
import os
import signal
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gw.cli.main import app

# A shell's background job ignores Ctrl-C, and the commands that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Grounding makes many objects, and each full collection would walk all of torch's too."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _no_induction_unasked(monkeypatch):
    """It takes a moment for each world, which adds up over all the tests that audit."""
    monkeypatch.setattr("gw.worlds.datasets.audits.auditing._INDUCED_WORLDS", 0)


@pytest.fixture
def gw(tmp_path, monkeypatch):
    """Run a command in an empty folder, check its exit status, and return the result."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(
            app, list(map(str, arguments)), input=stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def cases():
    """The folder of other people's puzzles, which the repository does not hold."""
    if not os.environ.get("GW_CASES"):
        pytest.skip("GW_CASES does not name a folder of published puzzles")
    return Path(os.environ["GW_CASES"])
