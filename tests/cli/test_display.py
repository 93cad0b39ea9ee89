import sys
from functools import partial
from types import SimpleNamespace

import pytest

from gw.cli.display import show_progress
from gw.compiler.support.text_tables import text_table


@pytest.fixture
def narrow(capsys, monkeypatch):
    """Call it to make the captured streams a terminal of 40 columns."""

    def start():
        for stream in (sys.stdout, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        for name, value in {"COLUMNS": "40", "TERM": "xterm", "NO_COLOR": "1"}.items():
            monkeypatch.setenv(name, value)

    return start


def test_a_line_printed_under_a_progress_bar_stays_one_line(narrow, capsys):
    narrow()
    line = "[1, 2] " * 20 + "." * 81
    with show_progress("dig") as progress:
        progress(1, 2, "")
        print(line)
    assert line in "".join(capsys.readouterr())


def test_a_table_too_wide_for_the_terminal_is_folded(narrow):
    titles, rows = ("part", "proved unique", "solution trained", "repeated"), [("L0", *"123")]
    table = partial(text_table, titles, rows, right=(1, 2, 3), fold=True)
    assert [len(line) for line in table().splitlines()] == [47, 47]
    narrow()
    folded = table().splitlines()
    assert max(map(len, folded)) <= 40 and folded[-1].split() == ["L0", *"123"]


def test_no_time_left_is_shown_until_there_is_a_rate(monkeypatch, capsys):
    times = iter([0, 30, 30.001, 45])
    monkeypatch.setattr("gw.cli.display._SECONDS_BETWEEN_LOG_LINES", 0)
    monkeypatch.setattr("gw.cli.display.time", SimpleNamespace(monotonic=lambda: next(times)))
    with show_progress("dig") as progress:
        for done in (10, 11, 40):
            progress(done, 100, "")
    assert capsys.readouterr().err.splitlines() == ["dig: 10%", "dig: 11%", "dig: 40%, 30 s left"]


def test_a_bar_without_a_rate_shows_no_time(narrow, capsys):
    narrow()
    with show_progress("dig") as progress:
        progress(50, 100, "")
    shown = capsys.readouterr().err
    assert "50%" in shown and ":" not in shown
