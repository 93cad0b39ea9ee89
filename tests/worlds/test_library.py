"""The bundled rules and showcase worlds. test_exchange.py checks the meaning of each mark."""

import re
from collections import Counter
from pathlib import Path

import pytest
from published import records, with_library, written_out

from gw.compiler.counting import count
from gw.compiler.grounding.builtins import CONSTANTS, PARAMETERS
from gw.compiler.queries.solving import solve
from gw.dsl.diagnostics import SourceFile
from gw.dsl.names import NameChecker
from gw.dsl.program import link
from gw.worlds.library import bundled_rules, bundled_source, file_names
from gw.worlds.loading import load, loads

SHOWCASE = [
    "futoshiki",
    "killer",
    "sampler",
    "queens",
    "takuzu",
    "hard_squares",
    "still_life",
    "rule110",
]


def test_names_do_not_clash_and_each_has_a_meaning():
    rules = bundled_rules()
    assert Counter(rule.name for rule in rules).most_common(1)[0][1] == 1
    assert [rule.name for rule in rules if not rule.meaning] == []
    assert loads("grid 6x6\nsymbols 1..6\nuse variants\nuse paper").warnings == ()


@pytest.mark.parametrize("name", SHOWCASE)
def test_showcase_worlds_have_their_stated_counts(name):
    stated = re.search(r"# grids: (\d+)", bundled_source(f"{name}.gw").text)[1]
    counted = count(load(name))
    assert (counted.count, counted.exact) == (int(stated), True)


def test_the_jigsaw_has_one_solution():
    assert solve(load("jigsaw")).status == "unique"


@pytest.mark.parametrize(
    ("rule", "puzzle", "solution"),
    [
        ("RowRotated(1, 3, 1)", "123 111 ...", "123111312"),
        ("ColRotated(1, 2, 1)", "1.1 2.1 3.1", "131211321"),
        ("Window(2, 2, 1, 2)", "111 12. 111", None),
    ],
)
def test_rules_that_no_importer_uses(rule, puzzle, solution):
    world = loads(f"grid 3x3\nsymbols 1..3\nuse areas\napply {rule}")
    found = {grid.line() for grid in solve(world, puzzle, limit=5).solutions}
    assert found == ({solution} if solution else {"111121111", "111123111"})


def test_rule_110_takes_its_published_steps():
    rows = solve(load("rule110"), "00000010" + "." * 56).solution.line()
    assert [rows[start : start + 8] for start in (8, 16, 24)] == [
        "00000110",
        "00001110",
        "00011010",
    ]


@pytest.mark.parametrize("spelling", [with_library, written_out])
@pytest.mark.parametrize("share", range(4))
def test_published_puzzles(cases, spelling, share):
    for record in records(cases)[share::4]:
        answer = solve(loads(spelling(record)), limit=200)
        assert (len(answer.solutions), answer.complete) == (record["solution_count"], True), record[
            "id"
        ]
        if record["solution_count"] == 1:
            assert answer.solution.rows() == record["solution"], record["id"]


@pytest.mark.parametrize("name", ["17clue", "hardest1106", "hardest11plus", "top1465"])
def test_classic_lists_solve_from_one_command(gw, cases, name):
    printed = gw("solve", "sudoku9", cases / "classic" / f"{name}.txt", "--json").stdout
    assert printed.count('"status": "unique"') == 200
    checked = gw("check", "sudoku9", "-", "--json", stdin=printed).stdout
    assert checked.count('"valid": true') == 200


def test_the_manual_shows_each_rule_with_its_meaning():
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "rules.md").read_text(encoding="utf-8")
    for rule in (rule for rule in bundled_rules() if "/" not in rule.library):
        assert f"(pictures/{rule.name}.svg) | `{rule.signature}` | {rule.meaning}" in page
        assert (docs / "pictures" / f"{rule.name}.svg").exists()


@pytest.mark.parametrize("name", file_names())
def test_a_bundled_file_passes_the_checks_that_loading_skips(name):
    def as_a_users_file(importer, target):
        found = next(f for f in (f"{target}.rule", f"{target}.gw") if f in file_names())
        return SourceFile(found, bundled_source(found).text)

    program = link(SourceFile(name, bundled_source(name).text), as_a_users_file)
    checker = NameChecker(program, CONSTANTS, PARAMETERS, list)
    checker.check()
    assert program.errors + checker.problems == []
