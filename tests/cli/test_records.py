"""A JSON record is read as the puzzle that it is, with the rules that it brings."""

import json
from pathlib import Path

import pytest

from gw.worlds.library import bundled_source

KENKEN = "genres/kenken"
PLAIN = "grid 4x4\nuse genres/kenken\napply KenKen\n"
LATIN = "1234214334124321"  # No sudoku, and its diagonal is all 1.
CORNER = "rule Corner(n) { require r1c1 == n }\n"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def write(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def dug(gw, genre=KENKEN, n=3):
    return lines(gw("dig", genre, "--let", "size=4", "--seed", 1, "-n", n, "--json").stdout)


def assert_solved(gw, world, records, *flags):
    result = gw("solve", world, write("dug.jsonl", *records), "--json", *flags)
    answers = [(answer["status"], answer["solution"]) for answer in lines(result.stdout)]
    assert answers == [("unique", record["solution"]) for record in records]
    assert "is a generator" not in result.stderr


@pytest.mark.parametrize(
    "genre", [KENKEN, "genres/akari", "genres/futoshiki", "genres/maze", "genres/jigsaw"]
)
def test_dug_records_are_solved_rated_and_checked_with_their_own_clues(gw, genre):
    records = dug(gw, genre)
    assert_solved(gw, genre, records)
    assert_solved(gw, genre, records, "--steps", "--let", "size=4")
    ratings = lines(gw("rate", genre, "dug.jsonl", "--json").stdout)
    assert [r["difficulty"] for r in ratings] == [r["difficulty"] for r in records]
    assert [v["valid"] for v in lines(gw("check", genre, "dug.jsonl", "--json").stdout)] == [
        True
    ] * 3


def test_check_holds_a_record_to_its_own_clues(gw):
    first, second = dug(gw, n=2)
    swapped = write("swapped.jsonl", first, second | {"solution": first["solution"]})
    verdicts = lines(gw("check", KENKEN, swapped, "--json", status=1).stdout)
    assert [verdict["valid"] for verdict in verdicts] == [True, False]


@pytest.mark.parametrize(
    "command",
    [("hint",), ("hint", "." * 16, "--givens"), ("count", "--puzzle"), ("explain", "--puzzle")]
    + [("show", "--puzzle"), ("show", "--solution", "--puzzle")]
    + [("export", "--format", "sudokupad", "--puzzle")],
)
def test_a_command_for_one_puzzle_takes_a_record_as_it_takes_its_file(gw, command):
    [record], (name, *flags) = dug(gw, n=1), command
    Path("one.gw").write_text(record["world"])
    own = gw(name, "one.gw", *flags, "." * 16).stdout.replace("one.gw", "the record's world")
    assert gw(name, KENKEN, *flags, write("one.json", record)).stdout == own
    two = gw(name, KENKEN, *flags, write("two.json", record, record), status=2)
    assert "holds 2" in two.stderr


def test_predict_judges_each_record_by_its_own_clues(gw):
    records = dug(gw, "genres/futoshiki", n=2)
    full = [record | {"puzzle": records[0]["solution"]} for record in records]
    result = gw("predict", "pretrained", "genres/futoshiki", write("full.jsonl", *full), "--json")
    assert [answer["valid"] for answer in lines(result.stdout)] == [True, False]


def test_records_may_stand_in_one_array(gw):
    answers = lines(gw("solve", KENKEN, write("all.json", dug(gw)), "--json").stdout)
    assert [answer["status"] for answer in answers] == ["unique"] * 3


def test_exports_bring_their_clues_or_their_rules_of_the_pool(gw):
    gw("dig", KENKEN, "--let", "size=4", "--seed", 1, "-n", 3, "-o", "cages")
    assert_solved(gw, KENKEN, lines(gw("export", "cages", "--format", "jsonl").stdout))
    gw("dataset", "--worlds", 3, "--puzzles", 4, "--test-worlds", 1, "-o", "data")
    records = lines(gw("export", "data", "--format", "jsonl").stdout)
    assert_solved(gw, "paper", records)
    bare = write("bare.jsonl", *({"puzzle": record["puzzle"]} for record in records))
    assert "multiple" in gw("solve", "paper", bare).stdout
    assert "dug.jsonl:" in gw("solve", "order", "dug.jsonl", status=2).stderr


@pytest.mark.parametrize("world", [("sudoku4",), (KENKEN, "--rule", "Plus(1, [r1c1])")])
def test_a_rule_that_the_record_lacks_is_refused(gw, world):
    result = gw("solve", *world, write("dug.jsonl", *dug(gw, n=1)), status=2)
    assert "whole puzzle, which lacks" in result.stderr and "dug.jsonl:1" in result.stderr


@pytest.mark.parametrize("damage", [{"world": "grid 4x4\napply Nothing"}, {"puzzle": [[9]]}])
def test_a_damaged_record_names_its_line_and_none_is_solved(gw, damage):
    first, second = dug(gw, n=2)
    result = gw("solve", KENKEN, write("dug.jsonl", first, second | damage), status=2)
    assert "dug.jsonl:2" in result.stderr and not result.stdout


def test_other_programs_fields_of_those_names_are_passed_over(gw):
    record = {"puzzle": "1....4.2..4.4..1", "world": "classic", "rules": ["no repeats"]}
    result = gw("solve", "sudoku4", write("other.json", record), "--json")
    assert "unique" in result.stdout
    assert "skipped the field `rules`" in result.stderr and "field `world`" in result.stderr


def test_a_puzzle_with_no_clues_is_told_that_a_generator_has_none(gw):
    result = gw("solve", KENKEN, "." * 16, "--let", "size=4", "--json")
    assert "multiple" in result.stdout and "is a generator" in result.stderr


def saved(name, text):
    Path(name).write_text(text)
    return name


def refusal(gw, world, *records):
    result = gw("check", world, write("r.jsonl", *records), status=2)
    assert f"r.jsonl:{len(records)}" in result.stderr and not result.stdout
    return result.stderr


@pytest.mark.parametrize("target", ['"mine.rule"', '"{here}/mine.rule"', "mine"])
def test_a_record_uses_none_of_the_users_files(gw, target):
    saved("mine.rule", CORNER)
    use = f"use {target.format(here=Path.cwd().as_posix())}\n"
    record = {"solution": LATIN, "world": PLAIN + use}
    assert "only bundled files" in refusal(gw, KENKEN, record)
    record = {"solution": LATIN, "rules": [f"KenKen\n{use}"]}
    assert "one line" in refusal(gw, saved("plain.gw", PLAIN), record)
    assert "one line" in refusal(gw, KENKEN, record | {"world": PLAIN})


@pytest.mark.parametrize(
    ("world", "lacked"),
    [
        (PLAIN + "rule Diag { distinct diagonal }\napply Diag", "`Diag`"),
        (PLAIN + "require r1c1 == 4", "`require r1c1 == 4`"),
        ("grid 4x4\nsymbols 1..4\nrule KenKen { require r1c1 == 4 }\napply KenKen", "`KenKen`"),
        (PLAIN + 'given "4..............."', "the given at r1c1"),
        (PLAIN.replace("4x4", "6x6"), "the height"),
        (PLAIN.replace("4x4", "4x4 wrap"), "the wrap rows"),
    ],
)
@pytest.mark.parametrize("clues", ["", "\nlayout unused = pick(cells)"])
def test_a_record_must_hold_all_that_the_world_states(gw, world, lacked, clues):
    record = {"solution": LATIN, "world": PLAIN}
    assert f"lacks {lacked}" in refusal(gw, saved("w.gw", world + clues), record)
    if "6x6" not in world:
        result = gw("solve", "w.gw", write("r.json", {"puzzle": "." * 16, "world": world}))
        assert result.stdout


def test_a_generators_own_rule_holds_at_the_records_size(gw):
    more = saved("more.gw", bundled_source(f"{KENKEN}.gw").text + "distinct diagonal\n")
    assert "lacks `distinct diagonal`" in refusal(gw, more, *dug(gw, n=1))
    assert_solved(gw, more, records := dug(gw, more, n=1))
    assert_solved(gw, KENKEN, records)


def test_a_clue_must_mean_what_the_generator_defines(gw):
    generator = saved("g.gw", PLAIN + CORNER + "clues { Corner(?) }")
    record = {"solution": LATIN, "world": PLAIN + CORNER + "apply Corner(1)"}
    gw("check", generator, write("r.json", record))
    record["world"] = record["world"].replace("==", "<=").replace("(1)", "(2)")
    assert "lacks `Corner(2)`" in refusal(gw, generator, record)


@pytest.mark.parametrize("genre", ["akari", "futoshiki", "hitori", "killer"])
def test_another_genres_record_is_refused(gw, genre):
    assert genre in refusal(gw, f"genres/{genre}", *dug(gw, n=1))


BROKEN = {"solution": LATIN, "rules": ["Corner(2)"]}


@pytest.mark.parametrize("pool", ["", "pool 1 { Corner(2) }", "pool 1 { Corner(3) }"])
@pytest.mark.parametrize(
    ("items", "verdicts"),
    [
        ([BROKEN, LATIN, [int(digit) for digit in LATIN]], [False, True, True]),
        ([{"count": 2, "records": [BROKEN, {"solution": LATIN}]}], [False, True]),
        ([[[BROKEN]]], [False]),
        ([BROKEN | {"rules": "Corner(2)"}], [False]),
        ([{"solution": LATIN, "Rules": ["Corner(2)"]}], [False]),
        ([BROKEN | {"world": PLAIN + CORNER}], [False]),
        ([BROKEN | {"world": PLAIN + "require r1c1 == 2", "rules": []}], [False]),
    ],
)
def test_a_records_rules_hold_however_it_is_written(gw, pool, items, verdicts):
    world = saved("w.gw", PLAIN + CORNER + pool)
    result = gw("check", world, write("r.jsonl", *items), "--json", status=1)
    assert [verdict["valid"] for verdict in lines(result.stdout)] == verdicts


@pytest.mark.parametrize(
    ("record", "why"),
    [
        ({"solution": LATIN, "about": {"rules": ["Corner(2)"]}}, "would be lost"),
        ({"rules": ["Corner(1)"], "records": [BROKEN]}, "would be lost"),
        (BROKEN | {"rules": {"Corner": 2}}, "list of instances"),
        (BROKEN | {"rules": ["Corner(2)", 7]}, "list of instances"),
        (BROKEN | {"rules": ["Edge(2)"]}, "Edge"),
    ],
)
def test_rules_that_cannot_be_kept_are_refused(gw, record, why):
    assert why in refusal(gw, saved("w.gw", PLAIN + CORNER), {"solution": LATIN}, record)


def test_rules_are_refused_among_other_text_and_without_a_generators_world(gw):
    assert "not all JSON" in refusal(gw, saved("w.gw", PLAIN + CORNER), LATIN, BROKEN)
    assert "no `world`" in refusal(gw, KENKEN, *(r | {"world": None} for r in dug(gw, n=1)))


def test_givens_are_read_on_the_records_board(gw):
    record = write("one.json", *dug(gw, n=1))
    assert gw("hint", KENKEN, record, "--givens", "." * 16).stdout == (
        gw("hint", KENKEN, record).stdout
    )


def test_examples_are_read_on_the_records_board(gw):
    [record] = dug(gw, n=1)
    result = gw(
        "predict", "pretrained", KENKEN, write("r.json", record), "--examples", LATIN, status=2
    )
    assert "reads no examples" in result.stderr


@pytest.mark.parametrize("pool", ["", "pool 1 { Corner(3) }"])
def test_an_export_takes_the_flag_for_a_rule_from_outside_the_pool(gw, pool):
    world = saved("w.gw", PLAIN + CORNER + pool)
    gw("dig", world, "--rule", "Corner(2)", "-n", 3, "--seed", 1, "-o", "off")
    records = lines(gw("export", "off", "--format", "jsonl").stdout)
    assert_solved(gw, world, records, "--rule", "Corner(2)")
