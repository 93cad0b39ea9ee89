import json
import random

import numpy as np
import pytest

from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.reading import as_grid, open_grids, read_grids
from gw.dsl.diagnostics import InputError, SourceFile

FOUR = Board(4, 4, (1, 2, 3, 4))
PUZZLE, SOLUTION = "1..4.....14.4..1", "1234341221434321"
OTHER = "2..3.4....3.4..1"
ROWS = [[1, None, None, 4], [None] * 4, [None, 1, 4, None], [4, None, None, 1]]
BOARDS = [
    FOUR,
    Board(1, 1, (1,)),
    Board(3, 1, (0, 1)),
    Board(2, 3, (-1, 0, 1)),
    Board(1, 2, tuple(range(97))),
    Board(2, 2, ("red", "green", "Red")),
    Board(4, 4, tuple(range(1, 17))),
]


def lines(text, board=FOUR, **options):
    return [grid.line() for grid in read_grids(board, SourceFile("p.txt", text), **options)]


@pytest.mark.parametrize(
    "text",
    [
        PUZZLE,
        "1004000001404001",
        "1__4 ____ _14_ 4__1",
        "\ufeff1..4\r\n....\r\n.14.\r\n4..1\r\n",
        "1..4\r....\r.14.\r4..1",
        "1..4..\n...14.\n4..1",
        "\t1..4\n\t....\n\t.14.\n\t4..1",
        "1..4-....-.14.-4..1",
        "1..4,....,.14.,4..1,",
        "1 . . 4; . . . .; . 1 4 .; 4 . . 1",
        "1,,,4\n,,,\n,1,4,\n4,,,1\n",
        "1,,,4,,,,,,1,4,,4,,,1",
        "1,,,4,,\n,,,,,\n,1,4,,,\n4,,,1,,\n",
        "1\t\t\t4\n\t\t\t\n\t1\t4\t\n4\t\t\t1\n",
        "1; ; ;4\n;;;\n;1;4;\n4;;;1\n",
        ",,,\n1,,,4\n.,.,.,.\n,1,4,\n4,,,1\n,,,\n",
        "1,,,4\n,,,\n,1,4,\n4,,,1\n,,,\n,,,\n",
        '"1","","","4"\n"","","",""\n"","1","4",""\n"4","","","1"',
        "1.0,,,4.0\n,,,\n,1.0,4.0,\n4.0,,,1.0",
        "# A title\n+-----+-----+\n| 1 . | . 4 |\n| . . | . . |\n+-----+-----+\n|.1|4.|\n|4.|.1|",
        ".-----.-----.\n| 1 . | . 4 |\n| . . | . . |\n:-----+-----:\n|.1|4.|\n|4.|.1|\n'-----'",
        "┌──┬──┐\n│1.│.4│\n│..│..│\n├──┼──┤\n│.1│4.│\n│4.│.1│\n└──┴──┘",
        "| 1 |  |  | 4 |\n|---|---|---|---|\n|  |  |  |  |\n|  | 1 | 4 |  |\n| 4 |  |  | 1 |",
        "|1| | |4|\n|-|-|-|-|\n| | | | |\n| |1|4| |\n|4| | |1|",
        "|1|.|.|4|\n| :-: | :-: | :-: | :-: |\n|.|.|.|.|\n|.|1|4|.|\n|4|.|.|1|",
        "║1│ │ │4║\n║─│─│─│─║\n║ │ │ │ ║\n|=|=|=|=|\n║ │1│4│ ║\n║4│ │ │1║",
        "1,,|,,4\n,,|,,\n-,-,+,-,-\n,1,|,4,\n4,,|,,1",
        "1\t.\t|\t.\t4\n.\t.\t|\t.\t.\n-\t-\t+\t-\t-\n.\t1\t|\t4\t.\n4\t.\t|\t.\t1",
        f"{PUZZLE}  # 6 clues, 0 guesses",
        json.dumps({"puzzle": ROWS, "solution": SOLUTION}),
        json.dumps([{"question": PUZZLE}], indent=2),
        json.dumps(ROWS, indent=1),
        f"```json\n{json.dumps(ROWS)}\n```",
        f"source,question,answer\nmine,{PUZZLE},{SOLUTION}\n",
        f'Puzzles\n\nID; "Puzzle" ;Solution\n;;\n7;"{PUZZLE}";{SOLUTION}\n',
        f"sep=\t\nanswer\tquestion\n{SOLUTION}\t{PUZZLE}",
        f"puzzle\n{PUZZLE}\n",
        f"puzzle,grid\n12,{PUZZLE}\n",
        f"[Puzzle]\n{PUZZLE}\n[State]\n{PUZZLE.replace('1.', '12', 1)}\n",
        json.dumps({"regions": [[1, 1, 2, 2]] * 2 + [[3, 3, 4, 4]] * 2, "grid": ROWS}),
        'id,puzzle\n1,"1..4\n....\n.14.\n4..1"\n',
    ],
)
def test_spellings_of_one_puzzle(text):
    assert lines(text) == [PUZZLE]


def test_many_puzzles():
    blocks = f"{PUZZLE}\n\n# next\n1234\n3412\n2143\n4321\n{PUZZLE} {PUZZLE}"
    assert lines(blocks) == [PUZZLE, SOLUTION, PUZZLE, PUZZLE]


@pytest.mark.parametrize(
    "text",
    [
        SOLUTION,
        json.dumps({"puzzle": ROWS, "solution": SOLUTION}),
        f"question,answer\n{PUZZLE},{SOLUTION}",
    ],
)
def test_solved_grids(text):
    assert lines(text, solved=True) == [SOLUTION]


def test_a_solved_grid_has_no_blank():
    with pytest.raises(InputError, match="r1c2 is blank\n --> p.txt:2"):
        lines(f"{SOLUTION[::-1].replace('2', '1')}\n{PUZZLE.replace('4', '3')}", solved=True)


def test_other_alphabets():
    assert lines("-1 0 1\n. _ -1", Board(2, 3, (-1, 0, 1))) == ["-1 0 1 . . -1"]
    assert lines("0.1", Board(1, 3, (0, 1))) == ["0.1"]
    assert lines("RED, ,green", Board(1, 3, ("red", "green"))) == ["red . green"]
    large = Board(1, 4, tuple(range(1, 17)))
    assert lines("16 0 01 10", large) == ["16 . 1 10"]
    assert lines("0f.A", large, chars="0123456789ABCDEF") == ["1 16 . 11"]
    assert lines("#._", Board(1, 3, ("dead", "alive")), chars=".#") == ["alive dead ."]


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        (f"{PUZZLE}\n{PUZZLE[1:]}\n{PUZZLE}1", "15 cells, but a 4x4 grid has 16", 2),
        (PUZZLE + "1", "17 cells", 1),
        ("1..4\n...\n.14..\n4..1", "this row has 3 cells", 2),
        ("1..4\n....\n.14.", "12 cells", 1),
        ("1..4\n..5.\n.14.\n4..1", "`5` is not a symbol", 2),
        ("1 -1 -1 4\n....\n.14.\n4..1", "`-1` is not a symbol", 1),
        ("Grid 01", "`Grid` is not a symbol", 1),
        (f"Grid 01\n{PUZZLE}\nGrid 02\n1..4..x..14.4..1 easy", "`x` is not a symbol", 4),
        ("1.x4 top\n....\n.14.\n4..1", "`x` is not a symbol", 1),
        (f"{PUZZLE}\n{PUZZLE[1:]} 3", "15 cells", 2),
        (f"{PUZZLE[1:]},{SOLUTION}", "15 cells", 1),
        (f"{PUZZLE}\n#{PUZZLE[1:]}", "`#` is not a symbol", 2),
        (f"1\n{PUZZLE[1:]}\n2\n{PUZZLE}", "cells", 2),
        ("123x341221434321", "`x` is not a symbol", 1),
        ("1 . . 4\n. . . .\n. 12 4 .\n4 . . 1", "this row has 5 cells", 3),
        ("1xx4\nxxxx\nx1yx\n4xx1", "`y` is not a symbol", 3),
        ("1,,,4,\n,,,3,\n1,4,,\n4,,,1,", "this row has 3 cells", 3),
        ("1..0\n....\n.13.\n3..1", "written 0..3", 1),
        ("2x2k:1b4e1_4a4b1,aa_,3a4", "killer kind", 1),
        ("2x2x:1b4e1_4a4b1", "X kind", 1),
        (f'{{"puzzle": "{PUZZLE}"}}\n{{"puzzle": ', "broken JSON", 2),
        (f'{{"puzzle": "{PUZZLE}"}}\n{{"status": "none"}}', "no `puzzle`", 2),
        ('\n{"puzzle": [[1, 2]]}', "4 rows of 4", 2),
        ("[" * 5000, "too deep", 1),
        (f"puzzle,id\n{PUZZLE},1\n#{PUZZLE[1:]},2", "`#` is not a symbol", 3),
        ("100400000140400.", "full stop", 1),
        (f"id,puzzle\n1,{PUZZLE}\n2,\n", "0 grids", 3),
        (",,,\n1,,,4\n,,,\n,1,4,\n4,,,1\n,,,", "empty row", 1),
    ],
)
def test_mistakes_are_named_with_their_line(text, message, line):
    with pytest.raises(InputError, match=message) as raised:
        lines(text)
    assert str(raised.value.diagnostics[0].span) == f"p.txt:{line}"


@pytest.mark.parametrize("chars", ["ABC", "ABCA", "AB,D"])
def test_bad_chars(chars):
    with pytest.raises(InputError, match="--chars"):
        lines(PUZZLE, chars=chars)


def test_arguments(tmp_path):
    (tmp_path / "p").write_text(PUZZLE)
    assert open_grids(FOUR, str(tmp_path / "p")) == open_grids(FOUR, PUZZLE)
    assert len(open_grids(FOUR, PUZZLE * 500)) == 500
    with pytest.raises(InputError, match="there is no file missing.txt"):
        open_grids(FOUR, "missing.txt")
    with pytest.raises(InputError, match="holds no grid"):
        open_grids(FOUR, "# nothing")


def test_python_values():
    grid = as_grid(FOUR, PUZZLE)
    assert as_grid(FOUR, ROWS) == grid
    assert as_grid(FOUR, np.array([[value or 0 for value in row] for row in ROWS])) == grid
    assert as_grid(Board(4, 4, (0, 1, 2, 3, 4)), grid).line() == PUZZLE
    for wrong in (PUZZLE * 2, ROWS[1:], [[5] * 4] * 4, 7):
        with pytest.raises(InputError):
            as_grid(FOUR, wrong)


@pytest.mark.parametrize("board", BOARDS)
def test_what_gw_prints_is_read_back(board):
    rng = random.Random(1)
    for _ in range(50):
        grid = Grid(
            board, tuple(rng.randrange(BLANK, len(board.symbols)) for _ in range(board.size))
        )
        for text in (grid.line(), str(grid), json.dumps({"puzzle": grid.rows()})):
            assert as_grid(board, text) == grid


def test_fuzzed_text_is_read_or_refused():
    rng = random.Random(2)
    pieces = [*'0123459._,;\t |+-#"[]{}:\n\n\r\0é²', "puzzle", "red", "null", "---", ".0", PUZZLE]
    seeds = [PUZZLE, json.dumps({"puzzle": ROWS}), f"id,puzzle\n1,{PUZZLE}", "1,,,4\n,,,\n" * 2, ""]
    read = 0
    for _ in range(1500):
        text, board = list(rng.choice(seeds)), rng.choice([FOUR, *BOARDS])
        for _ in range(rng.randrange(1, 6)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.randrange(3)] = [rng.choice(pieces)]
        try:
            grids = read_grids(board, SourceFile("p.txt", "".join(text)))
        except InputError as error:
            assert "p.txt" in str(error)
            continue
        read += 1
        assert all(as_grid(board, grid.rows()) == grid for grid in grids)
    assert read > 25


@pytest.mark.parametrize("form", ["id,puzzle\n7,{}\n", "Puzzles\n{}\n", "puzzle,id\n{},7\n"])
def test_no_puzzle_is_taken_for_a_title(form):
    assert lines(form.format(PUZZLE) + form.format(OTHER)) == [PUZZLE, OTHER]
    assert lines(f"{PUZZLE}\n{form.format(OTHER)}") == [PUZZLE, OTHER]


def test_solutions_go_with_their_puzzles_wherever_they_stand():
    solved = "2143341212344321"
    for order in ([PUZZLE, OTHER, SOLUTION, solved], [SOLUTION, PUZZLE, solved, OTHER]):
        assert lines("\n".join(order)) == [PUZZLE, OTHER]
        assert lines("\n".join(order), solved=True) == [SOLUTION, solved]
    assert lines(f"{PUZZLE}\n{SOLUTION}") == [PUZZLE]
    assert lines(f"{PUZZLE}\n{solved}") == [PUZZLE, solved]
    assert len(lines(f"{PUZZLE}\n.{SOLUTION[1:]}")) == len(lines(f"1{'.' * 15}\n{solved}")) == 2
    assert lines(f"{'.' * 16}\n{solved}") == ["." * 16, solved]


def test_grids_side_by_side_are_not_taken_for_grids_that_wrap():
    rows = [(PUZZLE[at : at + 4], OTHER[at : at + 4]) for at in range(0, 16, 4)]
    assert lines("\n".join(map("   ".join, rows))) == [PUZZLE, OTHER]
    halves = [PUZZLE[:8], PUZZLE[8:], OTHER[:8], OTHER[8:]]
    assert lines("\n".join(halves)) == [PUZZLE, OTHER]
    assert lines("\n".join(map(" ".join, halves))) == [PUZZLE, OTHER]
    with pytest.raises(InputError, match="side by side"):
        lines("\n".join(map(" ".join, rows)))
    with pytest.raises(InputError, match="side by side"):
        lines("\n".join("   ".join(row * 2) for row in rows))


def test_a_table_under_excels_line_that_names_the_separator():
    assert lines("sep=;\n1;;;4\n;4;;\n;1;4;\n4;;;1") == ["1..4.4...14.4..1"]


def test_what_was_skipped_or_assumed_is_told():
    notes = []
    lines("Monday\n1xx4xxxxx14x4xx1 easy\nTuesday\n1xx4xxxxx14x4xx1", note=notes.append)
    assert notes == [
        "note: p.txt: took `x` for a blank",
        "note: p.txt:1: skipped `Monday` as a title (and 1 more)",
        "note: p.txt:2: skipped `easy` beside the cells",
    ]


def test_pencil_marks_are_refused_where_they_would_be_lost():
    text = "1 23 23 4\n23 4 1 23\n23 1 4 23\n4 23 23 1"
    assert as_grid(FOUR, text, marks=True).marks[0] == (1, 0b0110)
    with pytest.raises(InputError, match="pencil marks"):
        as_grid(FOUR, text)


def test_a_run_length_pattern():
    life = Board(3, 4, (0, 1))
    assert lines("#N Glider\nx = 3, y = 3\nbo$2bo$\n3o!", life) == ["010000101110"]
    with pytest.raises(InputError, match="this pattern is 1x5"):
        lines("x = 5, y = 1\n5o!", life)
    with pytest.raises(InputError, match="two symbols"):
        lines("x = 1, y = 1\no!")
