"""A grid with holes, through every part of gw that reads or shows a grid."""

import json
from pathlib import Path

import pytest

from gw.compiler import check, dig, explain, solve
from gw.compiler.reading import as_grid
from gw.dsl import InputError
from gw.worlds import loads, reward
from gw.worlds.datasets import audit, dig_dataset, export_dataset, import_csv
from gw.worlds.drawing import show, svg
from gw.worlds.exchange import export_puzzle
from gw.worlds.prompting.prompts import prompt

TEXT = 'grid 4x4\nholes "#... .... ..#. ...."\nsymbols 1..4\ndistinct segments(rows + cols)\n'
WORLD = loads(TEXT)
NAMED = loads('grid 2x3\nholes "#.. ..#"\nsymbols dark, bulb\nrequire count(cells, bulb) == 2')
SOLUTION = "#234 2341 34#2 4123".replace(" ", "")


@pytest.mark.parametrize(
    "typed",
    [
        "#2.4......#.4..3",
        "# A title\n# 2 . 4\n. . . .\n. . # .\n4 . . 3  # A note",
        ".2.4 .... .... 4..3",
        "puzzle,solution\n#2.4......#.4..3," + SOLUTION,
        '{"puzzle": [["#", 2, null, 4], [0, 0, 0, 0], [0, 0, "#", 0], [4, 0, 0, 3]]}',
        [["#", 2, None, 4], [None] * 4, [None] * 4, [4, None, None, 3]],
    ],
)
def test_a_hole_is_typed_as_itself_or_as_a_blank(typed):
    puzzle = as_grid(WORLD.board, typed)
    assert (puzzle.line(), puzzle.clues) == ("#2.4......#.4..3", 4)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("12.4......#.4..3", "r1c1 is a hole"),
        ("#2#4......#.4..3", "r1c3 is no hole"),
        ([[1, 2, None, 4]] * 4, "r1c1 is a hole"),
    ],
)
def test_a_puzzle_for_other_holes_is_refused(typed, words):
    with pytest.raises(InputError, match=words):
        solve(WORLD, typed)


@pytest.mark.parametrize(
    ("world", "good", "damaged"),
    [(WORLD, "#2.4......#.4..3", "#q.4......#.4..3"), (NAMED, "# bulb . . . #", "# blub . . . #")],
)
def test_a_typo_after_a_hole_does_not_make_a_comment(world, good, damaged):
    with pytest.raises(InputError, match="puzzle:2:"):
        as_grid(world.board, f"{good}\n{damaged}")


def test_a_given_and_a_solution_have_their_holes():
    world = loads(f'{TEXT}given "\n#234\n2341\n34#2\n412."')
    assert solve(world).solution.line() == SOLUTION
    assert check(WORLD, SOLUTION).valid and check(WORLD, SOLUTION.replace("#", ".")).valid
    assert "r1c1" not in str(explain(world))


@pytest.mark.parametrize("engine", ["kernel", "sat"])
@pytest.mark.parametrize("symmetry", ["none", "rotate180"])
def test_digging_makes_neither_a_given_nor_a_blank_of_a_hole(engine, symmetry):
    for dug in dig(WORLD, 5, blanks=3, seed=0, engine=engine, symmetry=symmetry):
        line = dug.puzzle.line()
        assert (line[0] + line[10], line.count("."), dug.clues) == ("##", 3, 11)
        assert solve(WORLD, line).solutions == (dug.solution,)


@pytest.mark.parametrize("text", [TEXT, NAMED._sources.files["world.gw"]], ids=["digits", "names"])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_what_dig_prints_is_read_back(gw, text, flags):
    Path("holes.gw").write_text(text)
    printed = gw("dig", "holes.gw", "-n", 3, "--seed", 0, *flags).stdout
    solved = gw("solve", "holes.gw", "-", "--json", stdin=printed).stdout
    assert solved.count('"status": "unique"') == 3
    assert gw("check", "holes.gw", "-", "--json", stdin=solved).stdout.count('"valid": true') == 3
    for record in map(json.loads, printed.splitlines() if flags else ()):
        cells = [cell for row in record["puzzle"] for cell in row]
        assert (cells.count("#"), record["clues"]) == (2, len(cells) - 2 - cells.count(None))


def test_pictures_show_holes_and_links_refuse_them():
    assert str(show(WORLD, SOLUTION)).count("#") == 2
    assert "#555555" in svg(WORLD, SOLUTION)
    with pytest.raises(InputError, match="holes"):
        export_puzzle(WORLD)


def test_an_answer_keeps_the_holes():
    puzzle, rows = (
        SOLUTION[:-1] + ".",
        "\n".join(" ".join(SOLUTION[at : at + 4]) for at in (0, 4, 8, 12)),
    )
    assert "A # is a hole" in prompt(WORLD, puzzle)
    assert reward(WORLD, puzzle, f"### Answer\n<answer>\n{rows}\n</answer>") == 1
    assert reward(WORLD, puzzle, f"<answer>{rows.replace('#', '1')}</answer>") == 0


def test_a_dataset_keeps_the_holes(tmp_path):
    dataset = dig_dataset(WORLD, tmp_path / "data", 40, seed=0)
    assert audit(dataset).problems == []
    assert not dataset["train"].puzzles[:, [0, 10]].any()
    export_dataset(dataset, "csv", tmp_path / "rows.csv")
    _, *rows = (tmp_path / "rows.csv").read_text().splitlines()
    assert {text[0] + text[10] for row in rows for text in row.split(",")[1:3]} == {"##"}
    again = import_csv(tmp_path / "rows.csv", tmp_path / "again", world=WORLD)
    assert sorted(again["train"].puzzles.tolist()) == sorted(dataset["train"].puzzles.tolist())


@pytest.mark.parametrize("header", ["puzzle,solution\n", ""])
def test_a_csv_row_that_starts_with_a_hole_is_no_comment(tmp_path, header):
    puzzles = [SOLUTION[:at] + "." + SOLUTION[at + 1 :] for at in (4, 5)]
    (tmp_path / "p.csv").write_text(header + "".join(f"{p},{SOLUTION}\n" for p in puzzles))
    assert len(import_csv(tmp_path / "p.csv", tmp_path / "d", world=WORLD)["train"].puzzles) == 2
