import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from marks import document

LINE = "1..4.4...14.4..1"


def test_a_link_becomes_a_checked_puzzle(gw):
    link = gw("export", "sampler", "--format", "fpuzzles").stdout.strip()
    assert link.startswith("https://www.f-puzzles.com/?load=N4I")
    gw("import", link, "-o", "mine.gw")
    assert gw("solve", "mine.gw", "--json").stdout == gw("solve", "sampler", "--json").stdout


def test_json_files_both_ways(gw):
    gw("export", "sudoku4", "--puzzle", LINE, "--format", "fpuzzles", "-o", "p.json")
    assert json.loads(Path("p.json").read_text())["grid"][0][3] == {"value": 4, "given": True}
    gw("import", "p.json", "-o", "p.gw")
    assert gw("export", "p.gw", "--format", "line").stdout == LINE + "\n"


def test_warnings_go_to_standard_error(gw):
    source = json.dumps(document(4, circle=[{"cells": ["R1C2"]}]))
    assert "--ignore-drawings" in gw("import", "-", stdin=source, status=2).stderr
    result = gw("import", "-", "--json", "--ignore-drawings", stdin=source)
    assert "warning: the drawn circle at r1c2 is left out" in result.stderr
    assert json.loads(result.stdout)["rules"] == ["Latin", "Boxes(2,2)"]


def test_an_export_says_that_its_puzzle_is_not_unique(gw):
    result = gw("export", "sudoku4", "--format", "fpuzzles-json", "--title", "T", "--author", "A")
    assert "warning: this puzzle has multiple solutions" in result.stderr
    assert json.loads(result.stdout).items() >= {"title": "T", "author": "A"}.items()


def test_a_refused_import_writes_nothing(gw):
    source = json.dumps(document(lockout=[{}]))
    assert "`lockout`" in gw("import", source, "-o", "p.gw", status=2).stderr
    assert not Path("p.gw").exists()


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")]
)
def test_pictures_replace_a_file_only_if_asked(gw, name, start):
    Path(name).write_text("mine")
    gw("show", "sudoku4", "-o", name, status=2)
    assert Path(name).read_text() == "mine"
    gw("show", "sudoku4", "--puzzle", LINE, "-o", name, "--force")
    assert Path(name).read_bytes().startswith(start)


def test_what_show_prints_is_a_puzzle(gw):
    picture = gw("show", "sudoku4", "--puzzle", LINE).stdout.partition("\n\n")[0]
    assert gw("export", "sudoku4", "--puzzle", picture, "--format", "line").stdout == LINE + "\n"


def test_a_csv_becomes_a_dataset(gw):
    rows = [
        line.split("#")[0].strip()
        for line in gw("dig", "sudoku4", "--unique", "-n", 20, "--seed", 0).stdout.splitlines()
    ]
    solved = gw("solve", "sudoku4", "-", "--json", stdin="\n".join(rows)).stdout.splitlines()
    answers = ["".join(map(str, sum(json.loads(line)["solution"], []))) for line in solved]
    table = "".join(f"{row},{answer}\n" for row, answer in zip(rows, answers, strict=True))
    Path("p.csv").write_text(f"question,answer\n{table}")
    gw("import", "p.csv", "-o", "data")
    exported = gw("export", "data", "--format", "jsonl").stdout
    assert gw("solve", "sudoku4", "-", "--json", stdin=exported).stdout.count("unique") == 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "sudoku4", "-o", "a.gif"], ".svg, .png or .pdf"),
        (["show", "sudoku4", "--puzzle", LINE * 2], "one puzzle"),
        (["import", "p.csv"], "-o DIR"),
        (["export", "sudoku4", "--format", "line", "--part", "L1"], "--part does not apply"),
        (["export", ".", "--format", "jsonl", "--rule", "Latin"], "--rule does not apply"),
    ],
)
def test_misuse(gw, arguments, message):
    assert message in gw(*arguments, status=2).stderr


@pytest.mark.parametrize("source", ["https://www.f-puzzles.com/?load=N4I", "puzzle.json"])
def test_a_link_given_as_a_world_points_to_import(gw, source):
    assert "gw import" in gw("solve", source, status=2).stderr


@pytest.mark.parametrize("format", ["fpuzzles", "fpuzzles-json", "line"])
def test_a_puzzle_copied_with_its_markdown_fence_is_the_same_puzzle(gw, format):
    text = gw("export", "sudoku4", "--puzzle", LINE, "--format", format).stdout
    fenced = gw("import", "-", stdin=f"```text\r\n{text}```\r\n")
    assert fenced.stdout == gw("import", "-", stdin=text).stdout


SHADED = "grid 1x2\nsymbols o, x\nrequire r1c1 > r1c2\ndraw shade([c for c in cells if c == x])"


def test_show_draws_a_solution_and_says_if_it_is_not_the_one(gw):
    Path("w.gw").write_text(SHADED)
    assert "█" not in gw("show", "w.gw").stdout
    assert "│███  · │" in gw("show", "w.gw", "--solution").stdout
    assert "no solution" in gw("show", "w.gw", "--solution", "--puzzle", "o.", status=1).stderr
    assert "one is drawn" in gw("show", "sudoku4", "--solution").stderr


def test_solve_draws_only_on_a_terminal(gw, monkeypatch):
    Path("w.gw").write_text(SHADED)
    assert gw("solve", "w.gw").stdout == "unique\nx o\n"
    terminal = SimpleNamespace(stdout=SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("gw.cli.solving.sys", terminal)
    assert gw("solve", "w.gw").stdout == "unique\n┌───────┐\n│███  · │\n└───────┘\n"
    Path("w.gw").write_text(SHADED + "\ndraw star(3)")
    result = gw("solve", "w.gw")
    assert result.stdout == "unique\nx o\n" and "expected a place" in result.stderr
