import json
import random
from itertools import permutations

import published
import pytest
from marks import EXAMPLES, document, imported

from gw.compiler.queries.solving import solve
from gw.dsl.diagnostics import InputError
from gw.worlds.exchange import export_puzzle, import_puzzle
from gw.worlds.exchange.fpuzzles import links
from gw.worlds.exchange.fpuzzles.document import Document
from gw.worlds.exchange.fpuzzles.prose import ruleset
from gw.worlds.loading import load, loads
from gw.worlds.recognising.facts import Facts

LATIN = "grid 6x6\nsymbols 1..6\ndistinct rows + cols\n"
SUDOKU = "grid 4x4\nsymbols 1..4\nuse variants\napply Latin, Boxes(2, 2)\n"
UNIQUE = "12.4.4...14.4..1"
LINE = "1..4.....14.4..1"
pytestmark = pytest.mark.filterwarnings("ignore:this puzzle")


@pytest.mark.parametrize("line", [LINE, "5" + "." * 80, "6" + "." * 35, "16" + " ." * 255])
def test_lines(line):
    assert export_puzzle(import_puzzle(line).world, format="line") == line


@pytest.mark.parametrize("name", ["killer", "futoshiki", "jigsaw", "sampler"])
def test_bundled_puzzles_survive_a_round_trip(name):
    world = load(name)
    again = import_puzzle(export_puzzle(world, format="sudokupad")).world
    assert (again.givens, set(again.constraints)) == (world.givens, set(world.constraints))


@pytest.mark.parametrize(
    ("statements", "key"),
    [
        ("distinct diagonal", "diagonal-"),
        ("distinct rect(2, 2, 2, 3)", "extraregion"),
        ("forbid [x _ _; _ _ x] rotated mirrored", "antiknight"),
        ("forbid [a b] rotated where abs(a - b) == 1", "nonconsecutive"),
        ("require r2c2 > r1c1", "thermometer"),
        ("require r1c1 + r1c2 == 10", "xv"),
        ("require r1c1 + r1c2 == 7", "killercage"),
        ("require sum(rect(1, 1, 1, 3)) == 7", "killercage"),
        ("require r1c3 + r2c2 + r3c1 == 7", "littlekillersum"),
        ("require r3c3 == r2c2 + r2c1", "arrow"),
        ("link r1c1 -> r4c4", "clone"),
        ("restrict r1c1 to [2, 4, 6]", "even"),
    ],
)
def test_plain_statements_become_marks(statements, key):
    fields = json.loads(export_puzzle(loads(LATIN + statements), format="fpuzzles-json"))
    assert fields.keys() == {"size", "title", "author", "ruleset", "grid", key}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LATIN + "link row(1) -> row(6) by 2", "(?s)cannot say the rule link row.*## meaning"),
        (LATIN + "require r1c1 + r2c2 + r3c1 == 7", "cannot say the rule require r1c1"),
        (
            LATIN + "rule Thermo(line) {\ndescribe thermo, _, line, _\nrequire sum(line) > 9\n}\n"
            "apply Thermo([r1c1, r1c2, r1c3])",
            "cannot say the rule Thermo",
        ),
        (
            LATIN + "rule Ring(line) {\ndescribe thermo, _, line, _\nrequire sum(line) > 9\n}\n"
            "apply Ring([r1c1, r1c2, r2c2, r1c1])",
            "cannot say the rule Ring",
        ),
        ("grid 4x4\nsymbols 1..4\ndistinct rows", "would add the rule Latin"),
        ("grid 4x4\nsymbols 0..3", "n x n grid"),
    ],
)
def test_what_fpuzzles_cannot_say_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        export_puzzle(loads(text))


def test_a_line_drops_no_rule():
    with pytest.raises(InputError, match="a line cannot say the rule Cage"):
        export_puzzle(load("killer"), format="line")


def test_exports_keep_the_whole_set_of_solutions():
    rng = random.Random(3)
    forms = ["{} < {}", "{} + {} == 5", "{} == {} + {}", "abs({} - {}) > 1", "{} != 2", "{} != {}"]
    forms += ["{} + {} + {} == 7", "{} == {}", "{} == 2 * {}", "{} >= {}"]
    places = list(permutations(["r2c2", "r2c3", "r3c2", "r1c2"], 3))
    exported = 0
    for _ in range(25):
        conditions = (rng.choice(forms).format(*rng.choice(places)) for _ in range(2))
        requires = "".join(f"require {condition}\n" for condition in conditions)
        world = loads(f"grid 4x4\nsymbols 1..4\ndistinct rows + cols + boxes(2, 2)\n{requires}")
        try:
            again = import_puzzle(export_puzzle(world)).world
        except InputError as error:
            assert "cannot say the rule require" in str(error)
            continue
        exported += 1
        assert solve(again, limit=300).solutions == solve(world, limit=300).solutions
    assert exported >= 8


def exported(text, **options):
    return json.loads(export_puzzle(loads(text), format="fpuzzles-json", **options))


def test_a_published_puzzle_of_each_kind_comes_back_whole(cases):
    longest_first = sorted(published.records(cases), key=lambda r: -len(str(r["constraints"])))
    of_kind = {c["kind"]: record for record in longest_first for c in record["constraints"]}
    for record in {record["id"]: record for record in of_kind.values()}.values():
        world = loads(published.with_library(record))
        again = import_puzzle(export_puzzle(world, timeout=0))
        assert again.warnings == ()
        assert again.world.givens == (world.givens if world.givens.clues else None)
        for one, other in permutations((world, again.world)):
            assert Facts(one.board, one.constraints).imply(other.constraints), record["id"]


def test_a_link_carries_its_credits_its_rules_and_its_solution():
    text = f'# Title: Tiny\n# author: A. Setter\n{SUDOKU}given "{UNIQUE}"'
    fields = exported(text)
    assert (fields["title"], fields["author"]) == ("Tiny", "A. Setter")
    assert fields["ruleset"].startswith("Normal Sudoku rules apply")
    assert fields["solution"] == [1, 2, 3, 4, 3, 4, 1, 2, 2, 1, 4, 3, 4, 3, 2, 1]
    assert exported(imported(fields).text) == fields
    assert exported(text, title="T", author="A").items() >= {"title": "T", "author": "A"}.items()


@pytest.mark.parametrize(
    ("puzzle", "timeout", "message"),
    [
        (LINE, None, "has multiple solutions"),
        ("11" + "." * 14, None, "has no solution"),
        (UNIQUE, 0, "not proved unique"),
    ],
)
def test_only_a_unique_solution_is_stored(puzzle, timeout, message):
    with pytest.warns(UserWarning, match=message):
        assert "solution" not in exported(SUDOKU, puzzle=puzzle, timeout=timeout)


@pytest.mark.parametrize(
    ("call", "drawings", "words"),
    [
        ("Renban([r1c1, r1c2])", {"line": [["R1C1", "R1C2"]]}, "pink Renban"),
        ("Whisper(2, [r1c1, r2c2])", {"line": [["R1C1", "R2C2"]]}, "at least 2."),
        (
            "Whisper(2, [r1c1, r2c2]), Whisper(3, [r4c1, r4c2])",
            {"line": [["R1C1", "R2C2"], ["R4C1", "R4C2"]]},
            "at least 3. Where: r4c1 r4c2.",
        ),
        (
            "DoubleArrow([r1c1, r1c2, r1c3])",
            {"line": [["R1C1", "R1C2", "R1C3"]], "circle": [["R1C1"], ["R1C3"]]},
            "double arrow",
        ),
        ("SlowThermo([r1c2, r2c3])", {"line": [["R1C2", "R2C3"]], "circle": [["R1C2"]]}, "fall"),
        ("RowIndexer([r1c1, r1c3])", {"cage": [["R1C1", "R1C3"]]}, "Where: r1c1 r1c3."),
        ("Skyscraper(2, col(3))", {"text": [["R0C3"], ["R0C3"]]}, "skyscraper"),
        ("Cage(3, [r1c1, r3c3])", {}, "Where: 3 at r1c1 r3c3."),
        ("NoSum(5, []), NoSum(10, [])", {}, "never add up to 10 or to 5"),
        ("Candidates([1, 2], [r1c1])", {}, "r1c1 holds 1 or 2."),
    ],
)
def test_what_a_plain_site_shows(call, drawings, words):
    fields = exported(f"{SUDOKU}apply {call}")
    kinds = [kind for kind in ("line", "circle", "cage", "text") if kind in fields]
    found = {kind: [m.get("cells") or m["lines"][0] for m in fields[kind]] for kind in kinds}
    assert found == drawings
    assert all(mark["fromConstraint"] for kind in kinds for mark in fields[kind])
    assert words in fields["ruleset"]


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_constraint_has_words(example):
    plain, marked = (Document.model_validate(document(**f)) for f in ({}, EXAMPLES[example][0]))
    assert len(ruleset(marked)) - len(ruleset(plain)) == len(EXAMPLES[example][0])


def test_a_usual_dot_has_no_number():
    dots = "Difference(1, r1c1, r1c2), Difference(2, r3c1, r3c2), Ratio(2, r4c3, r4c4)"
    fields = exported(f"{SUDOKU}apply {dots}")
    assert [dot.get("value") for dot in fields["difference"] + fields["ratio"]] == [None, "2", None]


PRODUCT = "## The cage multiplies to the total.\nrule {}(total, area) {{\n{}\n}}\n"
TIMES = "require area[1] * area[2] == total"


@pytest.mark.parametrize(
    ("statements", "drawing", "words"),
    [
        (
            PRODUCT.format("Times", TIMES) + "apply Times(6, [r1c1, r1c2])",
            ("cage", "6"),
            "(red cage): The cage multiplies to the total. This holds for total=6",
        ),
        (
            "let unused = 1\nlet parts = 2\n## Steps on the line are wide.\nrule Wide(line) {\n"
            "for a, b in pairs(line) { require abs(a - b) >= parts }\n}\n"
            "## All the clues.\n"
            "rule Clues { apply Wide([r1c1, r1c2, r2c3]), Renban([r4c1, r4c2]) }\napply Clues",
            ("line", None),
            "Wide (red line): Steps on the line are wide. This holds for line=[r1c1, r1c2, r2c3]",
        ),
        (
            "## No 1 is above a 4.\nrule Ban { forbid [1; 4] }\napply Ban",
            None,
            "Ban: No 1 is above a 4.",
        ),
        (
            "## Two corners differ.\nrule Corners { distinct [r1c1, r4c4] }\napply Corners",
            None,
            "Corners: Two corners differ.",
        ),
        ("use paper\napply RowLink(1, 3, k=1)", ("cage", None), "a=1, b=3, k=1"),
    ],
)
def test_an_own_rule_goes_as_a_drawing_with_its_meaning_and_comes_back(statements, drawing, words):
    fields = exported(SUDOKU + statements)
    own = [
        (key, m.get("value")) for key in ("line", "cage") for m in fields.get(key, []) if "gw" in m
    ]
    assert own == [drawing] * bool(drawing)
    assert words in fields["ruleset"] and "unused" not in json.dumps(fields)
    expected = solve(loads(SUDOKU + statements), limit=300).solutions
    assert 0 < len(expected) < 288
    assert solve(imported(fields).world, limit=300).solutions == expected
    if drawing:
        del fields["gw"]
        with pytest.raises(InputError, match="no constraint behind it"):
            imported(fields)


def test_an_own_rule_may_bear_a_librarys_name_and_live_in_another_file(tmp_path):
    (tmp_path / "mine.rule").write_text(
        "let more = 0\n" + PRODUCT.format("Cage", TIMES + " + more")
    )
    text = SUDOKU.replace("variants", "sudoku") + 'use "mine.rule"\napply Cage(4, [r1c1, r1c2])'
    (tmp_path / "p.gw").write_text(text)
    world = load(tmp_path / "p.gw", let={"more": 2})
    link = export_puzzle(world)
    assert "mine.rule" not in links.unpack(link)
    assert set(import_puzzle(link).world.constraints) == set(world.constraints)


def test_a_loop_stays_closed():
    world = loads(f"{SUDOKU}apply RegionSum([r1c2, r1c3, r2c3, r2c2, r1c2], boxes(2, 2))")
    fields = json.loads(export_puzzle(world, format="fpuzzles-json"))
    ring = [["R1C2", "R1C3", "R2C3", "R2C2", "R1C2"]]
    assert fields["regionsumline"][0]["lines"] == fields["line"][0]["lines"] == ring
    assert len(solve(imported(fields).world, limit=300).solutions) == 128
