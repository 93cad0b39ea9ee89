"""Two puzzles in each readable form: read whole, and then with one slip."""

import json
import os
import random
from pathlib import Path

import pytest

from gw.compiler.analysis.domains import domains_of
from gw.compiler.grid import Board
from gw.compiler.reading import as_grid, read_grids
from gw.dsl.diagnostics import InputError, SourceFile

NINE = Board(9, 9, tuple(range(1, 10)))
SIXTEEN = Board(16, 16, tuple(range(1, 17)))
SLIPS = "157.0_xlO?*-,;:|# /\t"


def puzzle_and_solution(side, rng):
    box, symbols = int(side**0.5), rng.sample(range(1, side + 1), side)
    full = [symbols[(r * box + r // box + c) % side] for r in range(side) for c in range(side)]
    return [
        s if rng.random() < 0.4 and not side <= at < 2 * side else 0 for at, s in enumerate(full)
    ], full


def rows(cells, gap="", width=9):
    return [gap.join(cells[at : at + width]) for at in range(0, len(cells), width)]


def each(cells, row="{}", gap="", width=9):
    texts = rows(cells, gap, width)
    return "\n".join(row.format(text, n=n, a=chr(64 + n)) for n, text in enumerate(texts, 1))


def boxed(cells, gap=" ", margin=" ", border="+-------+-------+-------+", side=""):
    boxes = [f"{margin}{box}{margin}" for box in rows(cells, gap, 3)]
    bands = rows([f"|{row}|{side}" for row in rows(boxes, "|", 3)], "\n", 3)
    return f"{border}\n" + f"\n{border}\n".join(bands) + f"\n{border}"


def nested(cells, gap=", "):
    return "[[" + f"]{gap}[".join(rows(cells, ", ")) + "]]"


def line(cells):
    return "".join(cells)


# The spelling of a blank, and the text for a puzzle's cells and its solution.
FORMS = {
    "line": (".", lambda c, s: line(c)),
    "zeros": ("0", lambda c, s: line(c)),
    "dashes": ("-", lambda c, s: line(c)),
    "stars": ("*", lambda c, s: line(c)),
    "middle dots": ("·", lambda c, s: each(c, gap=" ")),
    "squares": ("□", lambda c, s: each(c)),
    "capital X": ("X", lambda c, s: each(c, gap=" ")),
    "letter o": ("o", lambda c, s: f"{line(c)} easy"),
    "dash rows": ("-", lambda c, s: each(c)),
    "dash boxes": ("-", lambda c, s: boxed(c)),
    "query rows": ("?", lambda c, s: each(c)),
    "query table": ("?", lambda c, s: each(c, gap=",")),
    "space line": (" ", lambda c, s: line(c)),
    "space rows": (" ", lambda c, s: each(c)),
    "space boxes": (" ", lambda c, s: boxed(c)),
    "tight space boxes": (" ", lambda c, s: boxed(c, "", "", "+---+---+---+")),
    "wrapped": (".", lambda c, s: each(c, width=40)),
    "spaced": (".", lambda c, s: " ".join(c)),
    "row words": (".", lambda c, s: " ".join(rows(c))),
    "slashes": (".", lambda c, s: "/".join(rows(c))),
    "joined by dots": ("0", lambda c, s: ".".join(rows(c))),
    "rating": (".", lambda c, s: f"{line(c)} 7"),
    "id and rating": ("0", lambda c, s: f"a5d84ba8cd47 {line(c)}  1.5"),
    "numbered": (".", lambda c, s: f"12. {line(c)}"),
    "named": (".", lambda c, s: f"Puzzle #3: {line(c)}"),
    "named and spaced": ("0", lambda c, s: f"Puzzle 3: {' '.join(c)}"),
    "fields": (".", lambda c, s: f"17;{line(c)};25;ann;2021_03"),
    "quoted": ("0", lambda c, s: f'4,"{",".join(c)}",hard'),
    "comma solution": ("0", lambda c, s: f"{line(c)},{s}"),
    "solution first": (".", lambda c, s: f"{s}\t{line(c)}\t3.4"),
    "colon solution": (".", lambda c, s: f"{line(c)}:1:{s}"),
    "titled solution": (".", lambda c, s: f"Puzzle:\n{each(c)}\nSolution:\n{each(s)}"),
    "header": (".", lambda c, s: f"source,question,answer\nmine,{line(c)},{s}"),
    "puzzle first": (".", lambda c, s: f"puzzle,id\n{line(c)},7"),
    "other header": (".", lambda c, s: f"No.,Sudoku Puzzle,Score\n17,{line(c)},0.82"),
    "title": ("0", lambda c, s: f"Grid 01\n{each(c)}"),
    "number title": (".", lambda c, s: f"1\n{each(c)}\n"),
    "date title": (".", lambda c, s: f"2024-03-09\n{each(c)}\n~~~~"),
    "section": (".", lambda c, s: f"[Puzzle]\n{each(c)}"),
    "statistics": (".", lambda c, s: f"{boxed(c)}\nNumber of Givens: 25\nDifficulty: Easy"),
    "side text": (".", lambda c, s: boxed(c, side="   z - undo 2")),
    "notes": ("_", lambda c, s: each(c, "{} (row done)")),
    "code notes": ("0", lambda c, s: each(c, "  {{{}}}, // next row", ", ")),
    "screen": (" ", lambda c, s: each(c, "│ {} │  Keys", " │ ")),
    "markdown": ("", lambda c, s: each(c, "| {} |", " | ")),
    "table": ("", lambda c, s: "My puzzle,,,\n" + each(c, gap=",")),
    "tabs": ("0", lambda c, s: each(c, gap="\t")),
    "trailing commas": ("0", lambda c, s: each(c, "{},", ",")),
    "row labels": ("_", lambda c, s: each(c, "Row {n}: {}", " ")),
    "lettered": (".", lambda c, s: "    1 2 3 4 5 6 7 8 9\n" + each(c, "{a} | {} |", " ")),
    "data frame": ("0", lambda c, s: ",1,2,3,4,5,6,7,8,9\n" + each(c, "{n},{}", ",")),
    "link": ("0", lambda c, s: f"https://example.org/sudoku.htm?bd={line(c)}&level=2"),
    "fragment": (".", lambda c, s: f"https://example.org/#{line(c)}"),
    "xml": ("0", lambda c, s: f'<level>easy</level>\n<game data="{line(c)}" />'),
    "hodoku": (".", lambda c, s: f":0000:x:{line(c[:40])}+{line(c[40:])}:413 625::"),
    "json": ("null", lambda c, s: nested(c)),
    "minus one": ("-1", lambda c, s: nested(c, ",\n")),
    "flat json": ("0", lambda c, s: f"[{', '.join(c)}]"),
    "json rows": ("0", lambda c, s: each(c, "[{}]", ", ")),
    "json strings": (".", lambda c, s: '["' + '", "'.join(rows(c)) + '"]'),
    "json other key": ("0", lambda c, s: f'{{"id": 3, "data": {{"board": {nested(c)}}}}}'),
    "json prompt": ("_", lambda c, s: '{"question": "Solve:\\n' + "\\n".join(rows(c, " ")) + '"}'),
    "python": ("None", lambda c, s: "board = " + nested(c, ",\n")),
    "numpy": ("0", lambda c, s: "[[" + "]\n [".join(rows(c, " ")) + "]]"),
    "array": ("0", lambda c, s: "grid = np.array(" + nested(c, ",\n") + ")"),
    "java": (".", lambda c, s: "char g[][] = {\n" + each(c, "{{'{}'}},", "','") + "\n};"),
    "tensor": ("0", lambda c, s: "tensor(" + nested(c, ",\n") + ", dtype=torch.int64)"),
    "prolog": ("_", lambda c, s: "problem(1, " + nested(c, ",\n") + ")."),
    "strings": (".", lambda c, s: 's = ("' + '"\n "'.join(rows(c)) + '")'),
    "size first": ("0", lambda c, s: "9 9\n" + each(c, gap=" ")),
    "counted note": (".", lambda c, s: each(c, "{}  <- 2 left")),
    "underlined": (".", lambda c, s: boxed(c, border="|_______|_______|_______|")),
    "solution below": (".", lambda c, s: f"{line(c)}\n{s}"),
    "decimals": ("0.0", lambda c, s: each(c, gap=" ")),
    "bold": (".", lambda c, s: each(c, "| r{n} | {} |", " | ")),
    "second column": ("0", lambda c, s: each(c, ",{}", ",")),
    "latex": ("", lambda c, s: "\\hline\n" + each(c, "{} \\\\ \\hline", " & ")),
    "html": ("", lambda c, s: each(c, "<tr><td>{}</td></tr>", "</td><td>")),
    "plus": ("+", lambda c, s: each(c, gap=" ")),
    "star box": (".", lambda c, s: boxed(c, border="*" * 25).replace("|", "*")),
    "hash box": (".", lambda c, s: boxed(c, border="#" * 25).replace("|", "#")),
    "bullets": (".", lambda c, s: each(c, "* {}", " ")),
    "numbered comments": ("0", lambda c, s: f"// {s}\n" + each(c, "{{{}}}, // {n}", ",")),
    "tildes": (".", lambda c, s: boxed(c, border="~" * 25)),
    "double walls": (" ", lambda c, s: each(c, "|| {} ||", " | ")),
    "brackets": (" ", lambda c, s: each(c, "[{}]", "][")),
    "solution beside": (
        ".",
        lambda c, s: "\n".join(map("   ".join, zip(rows(c), rows(s), strict=True))),
    ),
    "forum code": (".", lambda c, s: f"Q1\n[code]{each(c)}[/code]\n0.003s"),
    "slashed date": (".", lambda c, s: f"03/09/2024\n{each(c)}\n=== 1 ==="),
    "call": ("0", lambda c, s: "m <- matrix(c(" + ",\n".join(rows(c, ",")) + "), nrow=9)"),
    "escaped lines": (".", lambda c, s: 'g = "' + "\\n".join(rows(c)) + '"'),
    "sql": ("0", lambda c, s: f"INSERT INTO p VALUES (1, '{line(c)}', '{s}');"),
    "sentence": ("0", lambda c, s: f"Try \u200b{line(c)}. Thanks"),
    "column numbers": ("0", lambda c, s: "0,1,2,3,4,5,6,7,8\n" + each(c, gap=",")),
    "quoted labels": ("NA", lambda c, s: each(c, '"{n}",{}', ",")),
    "candidates": ("2459", lambda c, s: boxed(c)),
    "candidate line": ("2459", lambda c, s: " ".join(c)),
    "braces": ("{2459}", lambda c, s: each(c, gap=" ")),
    "pencil marks": (".2.45...9", lambda c, s: line(c)),
    "pencil mark rows": (".2.45...9", lambda c, s: each(c)),
    "hexadecimal": (".", lambda c, s: each(c, width=16)),
    "hexadecimal line": ("0", lambda c, s: f"{line(c)} hard"),
    "letters": ("-", lambda c, s: each(c, gap=" ", width=16)),
    "sixteen": ("--", lambda c, s: each(c, gap=" ", width=16)),
}
ALPHABETS = {
    "hexadecimal": "123456789ABCDEFG",
    "hexadecimal line": "123456789abcdefg",
    "letters": "ABCDEFGHIJKLMNOP",
    "decimals": [f"{n}.0" for n in range(1, 10)],
    "bold": [f"**{n}**" for n in range(1, 10)],
    "sixteen": [str(n) for n in range(1, 17)],
    "pencil marks": ["." * n + str(n + 1) + "." * (8 - n) for n in range(9)],
}
ALPHABETS["pencil mark rows"] = ALPHABETS["pencil marks"]


class Sample:
    def __init__(self, name):
        self.blank, self.form = FORMS[name]
        alphabet = ALPHABETS.get(name, "123456789")
        self.board, rng = NINE if len(alphabet) == 9 else SIXTEEN, random.Random(name)
        pairs = [puzzle_and_solution(len(alphabet), rng) for _ in range(2)]
        open_cell = 0b100011010 if "45" in self.blank else (1 << len(alphabet)) - 1
        self.domains = [[1 << s - 1 if s else open_cell for s in puzzle] for puzzle, _ in pairs]
        self.cells = [[alphabet[s - 1] if s else self.blank for s in p] for p, _ in pairs]
        self.solutions = ["".join(map(str, solution)) for _, solution in pairs]

    def text(self, cells):
        return "\n".join(map(self.form, cells, self.solutions))

    def read(self, text):
        grids = read_grids(self.board, SourceFile("p.txt", text), marks=True)
        return [domains_of(self.board, grid) for grid in grids]


@pytest.mark.parametrize("name", FORMS)
def test_a_form_is_read_however_it_is_saved(name):
    sample = Sample(name)
    text = sample.text(sample.cells)
    assert sample.read(text) == sample.domains
    assert sample.read("\ufeff" + f"{text}\n\n".replace("\n", "\r\n")) == sample.domains


@pytest.mark.parametrize("name", FORMS)
def test_a_slip_is_an_error_or_changes_only_its_cell(name):
    sample, rng = Sample(name), random.Random(name)
    size = sample.board.size
    for trial in range(int(os.environ.get("GW_SLIPS", 8))):
        which, at = rng.randrange(2), rng.choice([0, size - 1, *rng.sample(range(size), 4)])
        cells = [list(grid) for grid in sample.cells]
        old, place = cells[which][at], rng.randrange(len(cells[which][at]) or 1)
        if trial % 4:
            cells[which][at] = old[:place] + rng.choice(SLIPS) + old[place + 1 :]
        elif trial % 8:
            cells[which][at] = ""
        else:
            del cells[which][at]
        text = sample.text(cells)
        try:
            found = sample.read(text)
        except InputError as error:
            assert error.diagnostics[0].span, text
            continue
        assert len(found) == 2, text
        found[which][at] = sample.domains[which][at]
        assert found == sample.domains, text


def test_solo_ids_and_grids_in_progress():
    four = Board(4, 4, (1, 2, 3, 4))
    assert as_grid(four, "2x2:1b4e1_4a4b1").line() == "1..4.....14.4..1"
    begun = as_grid(four, "1 u2 23 4\n23 4 1 23\n23 1 4 23\n4 23 23 1", marks=True)
    assert (begun.line(), len(begun.marks)) == ("12.4.41..14.4..1", 7)


def test_files_as_people_brought_them(gw):
    folder = Path(os.environ.get("GW_CASES", "missing"), "typed")
    if not folder.is_dir():
        pytest.skip("GW_CASES names no folder of typed puzzles")
    for case in map(json.loads, (folder / "expected.jsonl").read_text().splitlines()):
        command = [str(folder / a) if (folder / a).is_file() else a for a in case["command"]]
        if "solutions" in case["expect"]:
            answers = [json.loads(text) for text in gw(*command).stdout.splitlines()]
            found = [(a["status"], sum(a["solution"], [])) for a in answers]
            assert found == [("unique", s) for s in case["expect"]["solutions"]], case["file"]
        elif command[0] == "solve":
            message = gw(*command, status=2).stderr
            assert ("killer kind" if "killer" in case["file"] else "written 0..15") in message
