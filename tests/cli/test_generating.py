import json
import re
from pathlib import Path

import pytest

from gw.worlds.loading import load, loads
from gw.worlds.wording.headings import for_people, heading

SMALL = ("--let", "size=4", "--seed", 1)


def pages(name):
    return len(re.findall(rb"/Type /Page\b", Path(name).read_bytes()))


def test_json_has_a_world_that_solves_and_a_link_that_imports(gw):
    record = json.loads(gw("dig", "genres/masyu", *SMALL, "--json").stdout)
    assert gw("dig", "genres/masyu", *SMALL).stdout == record["world"]
    Path("dug.gw").write_text(record["world"])
    gw("import", record["link"], "-o", "linked.gw")
    for name in ("dug.gw", "linked.gw"):
        answer = json.loads(gw("solve", name, "--json").stdout)
        assert (answer["status"], answer["solution"]) == ("unique", record["solution"])
    assert json.loads(gw("rate", "dug.gw", "--json").stdout)["difficulty"] == record["difficulty"]
    assert record["clues"] == len(record["rules"])


def test_a_plain_world_keeps_a_draft_or_a_solution(gw):
    line = gw("dig", "sudoku4", "--draft", "1234 .... .... ....").stdout.strip()
    assert line.startswith("1234") and "unique" in gw("solve", "sudoku4", line, "--json").stdout
    record = json.loads(gw("dig", "sudoku4", "--solution", "1234341221434321", "--json").stdout)
    assert record["solution"][1] == [3, 4, 1, 2]
    Path("mine.gw").write_text('use sudoku4\ngiven "12.. .... .... ...."')
    assert gw("dig", "--draft", "mine.gw").stdout.startswith("12")
    finished = gw("dig", "sudoku4", "--draft", "abcd" + "." * 12, "--chars", "abcd", "--json")
    assert json.loads(finished.stdout)["fewest"] and "proved: no fewer" in finished.stderr
    assert "--let size=4" in gw("dig", "genres/thermo", "--draft", "mine.gw", status=2).stderr


@pytest.mark.parametrize("world", [("genres/kenken", *SMALL), ("sudoku4",)])
def test_a_sheet_has_its_solutions_at_the_back_and_replaces_nothing(gw, world):
    assert gw("dig", *world, "-n", 2, "--sheet", "s.pdf").stdout == ""
    assert pages("s.pdf") == 2
    assert "already exists" in gw("dig", *world, "--sheet", "s.pdf", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("genres/kenken", "--blanks", 3),
        ("genres/kenken", "--uniform"),
        ("sudoku4", "--all-clues"),
        ("sudoku4", "--sheet", "s.png"),
        ("sudoku4", "--sheet", "s.pdf", "-n", 1001),
        ("sudoku4", "--sheet", "s.pdf", "-o", "data"),
    ],
)
def test_flags_that_cannot_apply_are_refused(gw, arguments):
    gw("dig", *arguments, status=2)
    assert not list(Path().glob("[sd]*"))


def test_the_rules_in_words():
    world = loads(
        "# title: Two\n# Rules: One line,\n#   and more.\n# No more.\ngrid 1x1\nsymbols 1"
    )
    assert (heading(world, "title"), for_people([world])) == ("Two", ["One line, and more."])
    assert for_people([load("sudoku6")]) == [
        "Each cell holds one of 1 to 6.",
        "No symbol repeats in a row or a column.",
        "No symbol repeats in a box of 2 rows by 3 columns.",
    ]
