import sys

import pytest

from gw.cli.display import show_progress
from gw.worlds.datasets.store.summary import table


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
    assert [len(line) for line in table(titles, rows, (1, 2, 3)).splitlines()] == [47, 47]
    narrow()
    folded = table(titles, rows, (1, 2, 3)).splitlines()
    assert max(map(len, folded)) <= 40 and folded[-1].split() == ["L0", *"123"]
