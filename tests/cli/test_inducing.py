import json
from pathlib import Path

GRID = "1234341221434321"


def test_the_file_is_one_that_solve_and_dig_take_and_is_not_replaced(gw):
    Path("latin.gw").write_text("grid 4x4\nsymbols 1..4\nuse sudoku\napply Latin\n")
    Path("grids.jsonl").write_text(gw("dig", "sudoku4", "-n", 30, "--seed", 0, "--json").stdout)
    fields = json.loads(gw("induce", "latin.gw", "grids.jsonl", "-o", "a/b.gw", "--json").stdout)
    assert [rule["text"] for rule in fields["rules"]] == ["distinct boxes(2, 2)"]
    assert Path("a/b.gw").read_text() == fields["text"]
    assert "288" in gw("count", "a/b.gw").stdout
    gw("dig", "a/b.gw")
    assert "already exists" in gw("induce", "latin.gw", GRID, "-o", "a/b.gw", status=2).stderr
    assert Path("a/b.gw").read_text() == fields["text"]


def test_a_bad_grid_is_named_by_file_and_line(gw):
    for last, message in (("." + GRID[:0:-1], "r1c1 is blank"), ("2" + GRID[1:], "breaks `Latin`")):
        Path("grids.txt").write_text(f"{GRID}\n\n{last}\n")
        error = gw("induce", "sudoku4", "grids.txt", status=2).stderr
        assert message in error and "grids.txt:3" in error


def test_a_large_board_is_refused_before_its_grids_are_read(gw):
    Path("large.gw").write_text("grid 20x20\nsymbols 0..1\n")
    assert "up to 256 cells" in gw("induce", "large.gw", "absent.txt", status=2).stderr
