import pytest
from marks import document, imported, names

from gw.dsl.diagnostics import InputError

SOLUTION = [1, 2, 3, 4, 3, 4, 1, 2, 2, 1, 4, 3, 4, 3, 2, 1]
PAIR, OTHER = ["R1C1", "R1C2"], ["R3C1", "R3C2"]
RENBAN = {"renban": [{"lines": [PAIR]}]}


def titles(fields, **options):
    return [warning.title for warning in imported(fields, **options).warnings]


def coloured(**fields):
    puzzle = document(4, **fields)
    puzzle["grid"][0][0]["c"] = "#A8A8A8"
    return puzzle


@pytest.mark.parametrize(
    ("fields", "mark"),
    [
        (document(4, cage=[{"cells": PAIR, "value": "3"}]), "the drawn cage `3` at r1c1 r1c2"),
        (document(4, text=[{"cells": ["R0C1"], "value": 7}]), "the drawn text `7` at r0c1"),
        (document(4, rectangle=[{"cells": PAIR}]), "the drawn rectangle at r1c1 r1c2"),
        (document(4, line=[{"lines": [PAIR], "fromConstraint": "Renban"}]), "the drawn line"),
        (document(4, line=[{"lines": [OTHER], "fromConstraint": "Renban"}], **RENBAN), "r3c1"),
        (document(4, line=[{"lines": [PAIR], "fromConstraint": "Lockout"}], **RENBAN), "r1c1"),
        (document(4, line=[{"lines": [PAIR]}] * 2, **RENBAN), "the drawn line at r1c1 r1c2"),
        (document(4, line=[{"lines": [PAIR]}], thermometer=[{"lines": [PAIR]}]), "drawn line"),
        (coloured(), "the colouring at r1c1"),
        (document(4, gw=True), "only in words"),
    ],
)
def test_a_drawing_with_no_constraint_is_refused_or_stays_as_a_comment(fields, mark):
    with pytest.raises(InputError, match=f"(?s){mark}.*no constraint.*--ignore-drawings"):
        imported(fields)
    result = imported(fields, ignore_drawings=True)
    (warning,) = result.warnings
    assert mark in warning.title
    assert any(line.startswith("#") and mark in line for line in result.text.splitlines())


@pytest.mark.parametrize(
    "fields",
    [
        document(4, line=[{"lines": [PAIR], "fromConstraint": "Renban"}], **RENBAN),
        document(4, line=[{"lines": [PAIR[::-1]], "isNewConstraint": True}], **RENBAN),
        document(
            4,
            whispers=[{"lines": [PAIR]}],
            line=[{"lines": [PAIR], "fromConstraint": "German Whispers"}],
        ),
        coloured(extraregion=[{"cells": PAIR + OTHER}]),
        document(4, text=[{"cells": PAIR, "value": " "}], line=[]),
        document(4, disabledlogic=["aic"], antiknight=False),
    ],
)
def test_a_constraints_own_drawing_is_no_such_mark(fields):
    assert titles(fields) == []


def test_what_sudokupad_hides_in_cages_is_read():
    notes = ["title: Tiny", "rules: No 1 touches a 4.", "solution: " + "1" * 16]
    cages = [{"cells": [], "value": note} for note in notes]
    result = imported(document(4, cage=cages[:2]))
    assert result.text.startswith("# Title: Tiny\n") and "# No 1 touches a 4.\n" in result.text
    assert "prose" in result.warnings[0].title
    with pytest.raises(InputError, match="`solution` breaks Latin"):
        imported(document(4, cage=cages))


@pytest.mark.parametrize("zero", ["0", 0, " 0"])
def test_a_cage_of_zero_has_no_total(zero):
    result = imported(document(4, killercage=[{"cells": PAIR, "value": zero}]))
    assert names(result.world)[2:] == ["AllDifferent([r1c1,r1c2])"]
    assert [warning.title for warning in result.warnings] == [
        "the killer cage at r1c1 has the value 0, and is read as having no total"
    ]


def test_zero_is_a_clue_only_where_it_can_hold():
    clue = [{"cell": "R0C1", "value": "0"}]
    result = imported(document(4, sandwichsum=clue, xsum=clue, skyscraper=clue))
    assert [rule.kind for rule in result.world.rules[2:]] == ["Sandwich"]
    assert len(result.warnings) == 2


def test_entered_digits_are_named():
    fields = document(4)
    fields["grid"][1][:3] = [{"value": 1}, {"value": 2, "given": True}, {"value": "3"}]
    assert titles(fields) == [
        "2 digits are entered but not marked as given, and left out: r2c1 r2c3"
    ]
    assert imported(fields).world.givens.line() == ".....2.........."


@pytest.mark.parametrize(
    "solution",
    [
        SOLUTION,
        "".join(map(str, SOLUTION)),
        ",".join(map(str, SOLUTION)),
        [SOLUTION[start : start + 4] for start in (0, 4, 8, 12)],
        list(map(float, SOLUTION)),
        [1, 2] + [0, None] * 7,
    ],
)
def test_a_solution_in_any_form_must_obey_the_rules(solution):
    def puzzle(total):
        return document(4, killercage=[{"cells": PAIR, "value": total}], solution=solution, title=7)

    assert titles(puzzle(3)) == []
    with pytest.raises(InputError, match=r"`solution` breaks Cage\(4,\[r1c1,r1c2\]\) at r1c1 r1c2"):
        imported(puzzle(4), ignore_drawings=True)


def test_a_solution_must_keep_to_the_givens_and_the_alphabet():
    fields = document(4, solution=SOLUTION)
    fields["grid"][0][0] = {"value": 2, "given": True}
    with pytest.raises(InputError, match="breaks the given in r1c1"):
        imported(fields)
    with pytest.raises(InputError, match="solution's `5` in r1c1 is not in 1..4"):
        imported(document(4, solution=[5, *SOLUTION[1:]]))


@pytest.mark.parametrize("solution", [7, "?", {"a": 1}, [[1], 2]])
def test_an_unreadable_solution_is_said_to_be_unchecked(solution):
    (title,) = titles(document(4, solution=solution))
    assert "not checked" in title


@pytest.mark.parametrize("source", ['use "other.gw"', 'given "1..............."', "rule A {"])
def test_own_rules_are_rules_alone(source):
    with pytest.raises(InputError, match="own rules in this puzzle are damaged"):
        imported(document(4, gw=source))


def with_first_cell(**fields):
    puzzle = document(4)
    puzzle["grid"][0][0] |= fields
    return puzzle


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (document(4, antiqueen="true"), "`antiqueen`"),
        (document(4, cage=[{"value": "antiknight: true"}]), "antiknight"),
        (document(4, killercage=[{"cells": PAIR, "value": 6, "operator": "*"}]), "`operator`"),
        (with_first_cell(parity="odd"), "`parity` of a cell"),
        (document(4, modularline=[{"lines": [PAIR], "value": 2}]), "does not take"),
        (document(4, ratio=[{"cells": PAIR, "value": "0"}]), "less than 1"),
        (document(4, arrow=[{"cells": ["R1C1"], "lines": [OTHER]}]), "start in its bulb"),
    ],
)
def test_a_rule_in_an_unusual_place_is_not_lost(fields, words):
    with pytest.raises(InputError, match=words):
        imported(fields)


CAGE = {"cells": PAIR, "value": "3"}


@pytest.mark.parametrize(
    "fields",
    [
        with_first_cell(centerPencilMarks=[1, 2], highlight="#FF0000"),
        document(4, killercage=[CAGE | {"fontC": "#000000"}], cage=[CAGE]),
        document(
            4,
            thermometer=[{"lines": [PAIR]}],
            line=[{"lines": [PAIR], "fromConstraint": "Thermometer"}],
        ),
    ],
)
def test_notes_looks_and_copies_of_the_sites_own_marks_are_no_rules(fields):
    assert titles(fields) == []
