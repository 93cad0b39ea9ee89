"""What is legal but seldom meant: an error if it changes the answer, and otherwise a warning."""

from dataclasses import replace

import pytest

from gw.dsl import InputError
from gw.worlds.loading import loads, restore

DIGITS = "grid 4x4\nsymbols 1..4\nuse variants\n"
STONES = "grid 3x3\nsymbols empty, stone\n\n"


def problems(text):
    try:
        return loads(text).warnings
    except InputError as error:
        return error.diagnostics


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (STONES + "forbid [stone stoen] rotated", "did you mean `stone`"),
        (STONES + "forbid [Stone Stone]", "did you mean `stone`"),
        (STONES + "forbid [stone black]", "used only once"),
        ("grid 3x3\nsymbols x, o\n\nforbid [a b q] where a < b", "used only once"),
        (DIGITS + "forbid [x x y]", "write `_` for anything"),
        (DIGITS + "let top = 4\nforbid [a tpo] where a > 1", "did you mean `top`"),
        (DIGITS + "let total = 0\nfor c in row(1) { let total = total + c }", "never read"),
        (DIGITS + "rule R(n) { let n = n + 1 }\napply R(1)", "never read"),
        (
            DIGITS + "rule R { describe a, _, n, _\n let n = row(1)\n distinct n }\napply R",
            "plain word",
        ),
        (DIGITS + "apply Thermo([11, 12, 13])", "written like `r1c2`"),
        (DIGITS + "rule R(a, b) { require a < b }\napply R(11, 12)", "rule is lost"),
        (DIGITS + "rule R(l) { for c in l { require c > 2 } }\napply R([11, 12])", "rule is lost"),
        (DIGITS + "apply Thermo([r1c1, 12])", "expected cells for `line`"),
        (DIGITS + "apply Whisper(2, 11..13)", "expected cells for `line`"),
        (DIGITS + "apply Arrow(11, [r1c2, r1c3])", "expected a cell for `bulb`"),
        (DIGITS + "apply Difference(r1c1, r1c2, 1)", "the rule is `Difference(gap, a, b)`"),
        (DIGITS + "apply NoSum(5, [[11, 12]])", "expected cells for `exempt`"),
        (DIGITS + "pool 1 { Minimum([11]) }", "expected cells for `area`"),
        (DIGITS + "apply Cage(5, [r2c1, r2c2, r2c2])", "r2c2 is listed twice"),
        (DIGITS + "apply LittleKiller(5, [r2c1, r2c1, r1c2])", "r2c1 is listed twice"),
        (DIGITS + "apply PairSum(4, r1c1, r1c1)", "r1c1 is listed twice"),
        (DIGITS + "apply Arrow(r1c1, row(1))", "on its own line"),
        (DIGITS + "apply PillArrow([r1c1, r1c2], col(2))", "on its own line"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_slip_that_changes_the_answer_is_an_error(text, words):
    (error,) = problems(text)
    assert (error.severity, error.span.file) == ("error", "world.gw")
    assert words in str(error)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("require 1 < 2", "reads no cell"),
        ("require r1c1 in row(1)", "reads no cell"),
        ("rule R(n) { require n < 5\n distinct row(n) }\napply R(1)", "reads no cell"),
        ("rule Small(n) { require n < 20 }\napply Small(12)", "reads no cell"),
        ("rule Ordered(a, b) { require a < b }\napply Ordered(2, 3)", "reads no cell"),
        ("rule Top(c) { require c in row(1) }\napply Top(r1c1)", "reads no cell"),
        ("rule Ok(n) { require n < 5 }\nrule R { apply Ok(1) }\napply R", "reads no cell"),
        ("rule Forgotten { require r1c1 == 1 }", "never applied"),
        ("for c in cells { let big = c > 2 }", "never read"),
        ("forbid [a b c] where a < c", "used only once"),
        ("rule R { describe n, _, _, _\n let n = row(1)\n distinct n }\napply R", "plain word"),
    ],
)
def test_any_other_slip_is_a_warning(body, words):
    (warning,) = problems(DIGITS + body)
    assert warning.severity == "warning" and words in warning.title


@pytest.mark.parametrize(
    "body",
    [
        "forbid [a b] where a < b\nforbid [x x]\nforbid [1 _any]",
        "for i in 1..2 { require i == 1 or r1c1 == i }\nrequire width == 4 or r1c1 == 1",
        'rule R { let n = 2\n let m = 3\n describe a, _, n, "{m}" }\npool 1 { R }',
        "distinct [r1c1, r1c1]\nrequire sum([r1c1, r1c1]) == 2 * count([r1c1, r1c1], 2)",
        "apply AllDifferent([r1c1]), Odd(diagonal + row(1)), Cage(r1c1, [r1c2, r1c3])",
    ],
)
def test_what_is_meant_passes_in_silence(body):
    assert problems(DIGITS + body) == ()


@pytest.mark.parametrize(
    ("slip", "same"),
    [
        ("forbid [stone stoen]", "forbid [stone _any]"),
        ("rule R(a, b) { require a < b }\napply R(11, 12)", ""),
        ("let n = 0\nfor c in cells { let n = n + c }\nrequire r1c1 == n", "require r1c1 == 0"),
    ],
)
def test_a_stored_world_opens_with_its_slips(slip, same):
    world = loads(STONES + same)
    stored = restore(replace(world._sources, files={"world.gw": STONES + slip}))
    assert stored.constraints == world.constraints
    assert [warning.severity for warning in stored.warnings] == ["warning"]
