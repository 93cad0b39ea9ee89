"""A JSON record is read as the puzzle that it is, with the rules that it brings."""

import json
from pathlib import Path

import pytest

KENKEN = "genres/kenken"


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


@pytest.mark.parametrize("genre", [KENKEN, "genres/akari", "genres/futoshiki"])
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
    assert "not in the pool" in gw("solve", "order", "dug.jsonl", status=2).stderr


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
    assert "unique" in gw("solve", "sudoku4", write("other.json", record), "--json").stdout


def test_a_puzzle_with_no_clues_is_told_that_a_generator_has_none(gw):
    result = gw("solve", KENKEN, "." * 16, "--let", "size=4", "--json")
    assert "multiple" in result.stdout and "is a generator" in result.stderr
