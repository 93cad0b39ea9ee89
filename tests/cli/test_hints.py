"""`gw hint`, `gw rate`, `gw solve --steps`, `--difficulty` and the export of steps."""

import json
from pathlib import Path

import pytest

from gw.compiler import Grid, dig, rate, solve
from gw.compiler.digging import aiming
from gw.worlds import load, reward
from gw.worlds.datasets import open_dataset

PUZZLE, SOLUTION = "1...  .4.2 ..4. 4..1".replace(" ", ""), "1234341221434321"
SAT = ("--engine", "sat")


def has_spare_givens(world, puzzle):
    givens = [cell for cell, held in enumerate(puzzle.cells) if held >= 0]
    pairs = ({cell, world.board.size - 1 - cell} for cell in givens)
    fewer = (tuple(-1 if c in pair else s for c, s in enumerate(puzzle.cells)) for pair in pairs)
    return any(solve(world, Grid(world.board, c), engine="sat").status == "unique" for c in fewer)


def hinted(gw, *arguments):
    return json.loads(gw("hint", *arguments, "--json", *SAT).stdout)


def test_a_hint_has_words_and_a_picture(gw):
    text = gw("hint", "sudoku4", "123. 3412 2143 4321").stdout
    assert text.startswith("r1c4 is 4, as 4 has no other place in ")
    assert "Rule: No symbol repeats" in text and "*.*" in text and "{3}" in text
    gw("hint", "sudoku4", PUZZLE, "-o", "hint.svg")
    assert "#e69f00" in Path("hint.svg").read_text()
    gw("hint", "sudoku4", PUZZLE, "-o", "hint.svg", status=2)


def test_hints_lead_to_the_solution(gw):
    cells = list(PUZZLE)
    while (found := hinted(gw, "sudoku4", "".join(cells)))["status"] == "step":
        _, row, _, col = found["step"]["cell"]
        cells[4 * int(row) + int(col) - 5] = str(found["step"]["symbol"])
    assert (found["status"], "".join(cells)) == ("solved", SOLUTION)


def test_a_hint_that_strikes_leads_on_to_a_filled_cell_and_pencil_marks_are_kept(gw):
    found = hinted(gw, "futoshiki")
    first = found["step"]
    assert first["symbol"] is None and found["then"][-1]["symbol"] is not None
    names = [f"r{row}c{col}" for row in range(1, 6) for col in range(1, 6)]
    left = "".join(str(n) for n in range(1, 6) if n not in first["struck"])
    for own, others in ((f"{left} ", "12345 "), (f"{{{left}}}", ".")):
        marked = "".join(own if name == first["cell"] else others for name in names)
        assert hinted(gw, "futoshiki", marked)["step"] == found["then"][0]


def test_named_symbols_take_pencil_marks_in_braces(gw):
    Path("row.gw").write_text("grid 1x3\nsymbols red, green, blue\ndistinct rows")
    step = hinted(gw, "row.gw", "red {red, blue} .")["step"]
    assert (step["cell"], step["symbol"]) in [("r1c2", "blue"), ("r1c3", "green")]


@pytest.mark.parametrize(
    ("arguments", "status", "cells"),
    [
        (["13.. .4.2 ..4. 4..1", "--givens", PUZZLE], "mistake", ["r1c2"]),
        (["2... .4.2 ..4. 4..1", "--givens", PUZZLE], "mistake", ["r1c1"]),
        (["1{34}.. .4.2 ..4. 4..1", "--givens", PUZZLE], "mistake", ["r1c2"]),
        (["1..1 .... .... ...."], "mistake", ["r1c1", "r1c4"]),
        (["12.. ..3. .... ..4."], "none", ["r1c1", "r1c2", "r2c3"]),
        ([".2.4 .4.2 2143 4321"], "multiple", ["r1c1", "r1c3", "r2c1", "r2c3"]),
    ],
)
def test_what_is_amiss_is_named(gw, arguments, status, cells):
    found = hinted(gw, "sudoku4", *arguments)
    assert (found["status"], found["cells"], found["step"]) == (status, cells, None)
    assert cells[0] in gw("hint", "sudoku4", *arguments).stdout


def test_a_mistake_is_found_against_the_worlds_own_puzzle(gw):
    right = solve(load("futoshiki"), engine="sat").solution.line()
    wrong = "." * 24 + str(int(right[-1]) % 5 + 1)
    assert hinted(gw, "futoshiki", wrong)["cells"] == ["r5c5"]


def test_steps_come_as_text_and_as_json_in_the_characters_that_were_typed(gw):
    typed = PUZZLE.translate(str.maketrans("1234", "ABCD"))
    found = json.loads(gw("solve", "sudoku4", typed, "--chars", "ABCD", "--steps", "--json").stdout)
    assert found["solution"][0] == list("ABCD") and len(found["steps"]) == PUZZLE.count(".")
    text = gw("solve", "sudoku4", typed, "--chars", "ABCD", "--steps").stdout
    assert f"1. {found['steps'][0]['text']}\n" in text
    assert gw("solve", "sudoku4", "--steps").stdout.startswith("multiple")
    gw("solve", "sudoku4", PUZZLE, "--steps", "--candidates", status=2)


@pytest.mark.parametrize("command", [["hint"], ["rate"], ["solve", "--steps"]])
def test_a_world_past_the_limit_is_refused(gw, command):
    Path("vast.gw").write_text("grid 41x41\nsymbols 1..41")
    assert "the limit is 65,536" in gw(*command, "vast.gw", status=2).stderr


def test_only_a_puzzle_with_one_solution_is_rated(gw):
    text = "\n".join([PUZZLE, "." * 16, "11" + "." * 14])
    rated = list(
        map(json.loads, gw("rate", "sudoku4", "-", "--json", stdin=text).stdout.splitlines())
    )
    assert [(r["status"], r["word"]) for r in rated] == [
        ("unique", "easy"),
        ("multiple", None),
        ("none", None),
    ]


@pytest.mark.parametrize("word", ["easy", "medium", "hard", "fiendish"])
def test_dug_puzzles_have_the_difficulty_that_was_asked_for(gw, word):
    dug = json.loads(gw("dig", "sudoku9", "--difficulty", word, "--seed", 1, "--json", *SAT).stdout)
    rating = rate(load("sudoku9"), dug["puzzle"], engine="sat")
    assert (rating.word, rating.difficulty) == (word, dug["difficulty"])


def test_a_difficulty_gives_the_same_puzzles_on_every_engine():
    world, asked = load("sudoku6"), {"seed": 2, "difficulty": "medium", "symmetry": "rotate180"}
    assert list(dig(world, 2, engine="sat", **asked)) == list(
        dig(world, 2, engine="cpsat", **asked)
    )


@pytest.mark.parametrize("minimal", [False, True])
def test_givens_come_back_to_a_puzzle_that_is_too_hard_unless_it_must_be_minimal(
    minimal, monkeypatch
):
    monkeypatch.setattr(aiming, "_MINIMAL_TRIES", 0)
    world, asked = (
        load("sudoku9"),
        {"difficulty": "easy", "symmetry": "rotate180", "minimal": minimal},
    )
    puzzles = [dug.puzzle for dug in dig(world, 3, seed=1, engine="sat", **asked)]
    for puzzle in puzzles:
        assert rate(world, puzzle, engine="sat").word == "easy"
        blanks = [held < 0 for held in puzzle.cells]
        assert blanks == blanks[::-1]
    assert any(has_spare_givens(world, puzzle) for puzzle in puzzles) != minimal


def test_an_unreachable_difficulty_is_an_error_and_gives_no_puzzle(gw):
    result = gw("dig", "sudoku4", "--difficulty", "hard", *SAT, status=1)
    assert not result.stdout and "no hard puzzle" in result.stderr and "easy" in result.stderr
    gw("dig", "sudoku4", "--difficulty", "tough", status=2)


def test_a_dataset_keeps_its_difficulty_and_exports_worked_solutions_of_train_alone(gw):
    gw(
        "dig",
        "sudoku6",
        "-n",
        10,
        "--difficulty",
        "medium",
        "--seed",
        1,
        "-o",
        "data",
        *SAT,
    )
    gw("audit", "data")
    data, world = open_dataset("data"), load("sudoku6")
    assert data.summary()["difficulty"] == "medium"
    for part in data.parts.values():
        for cells in part.puzzles.tolist():
            assert rate(world, Grid(world.board, tuple(cells)), engine="sat").word == "medium"
    records = list(map(json.loads, gw("export", "data", "--format", "steps").stdout.splitlines()))
    assert [record["part"] for record in records] == ["train"] * len(data["train"])
    for record, cells in zip(records, data["train"].puzzles.tolist(), strict=True):
        assert record["steps"][-1] in record["completion"]
        assert reward(world, Grid(world.board, tuple(cells)), record["completion"]) == 1
