import json
from pathlib import Path

import pytest

from gw.cli import options

HEAD = "grid 9x9\nsymbols 1..9\n"
SOURCES = {  # Each ends in a fault, which is reported only if it is read to the end.
    "many lines": HEAD + "require r1c1 != r2c2\n" * 2_000 + "require )",
    "one long line": HEAD + "let a = [" + "1, " * 2_000 + ")",
    "long loops": HEAD + "for a in cells, b in cells { require a + b > 1 }\nrequire r99c1 == 1",
}


@pytest.fixture(params=SOURCES)
def late(request, gw, monkeypatch):
    monkeypatch.setattr(options, "_LEAST_SECONDS_TO_READ", 0)
    Path("large.gw").write_text(SOURCES[request.param])
    return lambda command, **more: gw(command, "large.gw", "--timeout", 0, "--json", **more)


def test_a_question_is_left_open_if_reading_the_world_takes_all_the_time(late):
    assert json.loads(late("solve").stdout)["status"] == "unknown"
    assert json.loads(late("count").stdout) == {"count": 0, "exact": False}
    assert json.loads(late("explain").stdout)["satisfiable"] is None


@pytest.mark.parametrize("command", ["dig", "dataset", "hint"])
def test_other_work_fails(late, command):
    assert "the time ran out while reading large.gw" in late(command, status=1).stderr


def test_grounding_passes_checkpoints(monkeypatch):
    from gw.dsl import names
    from gw.dsl.checkpoints import watched_by
    from gw.worlds import loads

    monkeypatch.setattr(names, "checkpoint", lambda: None)
    passed = []
    with watched_by(lambda: passed.append(1)):
        loads(HEAD + "for a in cells, b in cells { require a + b > 2 }")
    assert len(passed) > 3
