import csv
import json

import numpy as np
import pytest

from gw.compiler.grid import Board, Grid
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import dig_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.formats.exporting import export_dataset
from gw.worlds.datasets.formats.grid_text import json_grids, lines
from gw.worlds.datasets.formats.importing import import_csv
from gw.worlds.loading import loads

ROWS = ["a,1.3.3.1..1.3.3.1,1234341221434321,0", "b,.2.4.4.22.4.4.2.,1234341221434321,7"]
HEADER = "source,question,answer,rating"


@pytest.mark.parametrize("symbols", [(1, 2, 3), (-1, 0, 10), ("rød", "b", "grön")])
def test_bulk_text_equals_a_grids_own(symbols):
    board, cells = Board(2, 3, symbols), np.random.default_rng(0).integers(-1, 3, (20, 6))
    grids = [Grid(board, tuple(row)) for row in cells.tolist()]
    assert lines(board, cells) == [grid.line() for grid in grids]
    assert json_grids(board, cells) == [json.dumps(grid.rows()) for grid in grids]


@pytest.mark.parametrize("target", ["folder", "one.csv"])
def test_csv_comes_back_as_it_went_out(tmp_path, target):
    dug = dig_dataset("sudoku9", tmp_path / "dug", 20, blanks=40, seed=0)
    export_dataset(dug, "csv", tmp_path / target)
    first = next(csv.DictReader(next(tmp_path.rglob("*.csv")).read_text().splitlines()))
    assert ",".join(first) == HEADER and first["rating"] == "40" and len(first["answer"]) == 81
    back = import_csv(tmp_path / target, tmp_path / "back")
    for name, part in dug.parts.items():
        assert np.array_equal(back[name].puzzles, part.puzzles)
        assert np.array_equal(back[name].solutions, part.solutions)
    assert audit(back, sample=2).ok


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n".join([HEADER.upper(), *ROWS, ",,,", ""]),
        "\n".join(["My puzzles", "", HEADER, ROWS[0], "", ROWS[1]]).replace(",", ";"),
        "\n".join([HEADER, *ROWS]).replace(",", "\t").replace(".", "0"),
        "\n".join([HEADER, "# easy, hard, or both", *(f"#{row}" for row in ROWS), "# end"]),
        "\n".join([HEADER, *ROWS]).replace("1.3.3.1..1.3.3.1", "1.3. 3.1. .1.3 .3.1"),
        "\n".join('"' + line.replace(",", '", "') + '"' for line in [HEADER, *ROWS]),
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "in.csv").write_bytes(text.encode())
    dataset = import_csv(tmp_path / "in.csv", tmp_path / "data")
    found = [lines(dataset.board, part.puzzles) for part in dataset.parts.values()]
    assert found == [[row.split(",")[1]] for row in ROWS]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c,1.3,1234341221434321,0", "3 cells, not 16"),
        ("c,2...............,1234341221434321,0", "changes a given"),
        ("c,................,1234234134124123,0", "breaks `Boxes"),
        ("c,................,1.23434E+15,0", "spreadsheet"),
        ("c,................", "the answer is no grid"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, row, message):
    (tmp_path / "in.csv").write_text("\n".join([HEADER, *ROWS, row]))
    with pytest.raises(InputError, match=f"(?s)in.csv:4.*{message}"):
        import_csv(tmp_path / "in.csv", tmp_path / "data")
    assert not (tmp_path / "data").exists()


def test_a_folder_without_a_test_file_is_imported_like_one_csv(tmp_path):
    (tmp_path / "train.csv").write_text("\n".join([HEADER, *ROWS]))
    dataset = import_csv(tmp_path, tmp_path / "data")
    assert [len(part) for part in dataset.parts.values()] == [1, 1]


def test_a_csv_may_spell_its_symbols_with_chars(tmp_path):
    rows = [row.translate(str.maketrans("1234", "WXYZ")) for row in ROWS]
    (tmp_path / "in.csv").write_text("\n".join([HEADER, *rows]))
    dataset = import_csv(tmp_path / "in.csv", tmp_path / "data", chars="WXYZ")
    assert lines(dataset.board, dataset["train"].solutions) == ["1234341221434321"]
    with pytest.raises(InputError, match="another dataset"):
        import_csv(tmp_path / "in.csv", tmp_path / "data", chars="ZYXW")


def test_no_csv_field_starts_like_a_formula(tmp_path):
    world = loads(
        "grid 1x3\nsymbols -1..1\ndistinct cells\n"
        'rule R(name) { require r1c1 < r1c2 }\npool 1..1 { R("=1+1") }'
    ).with_rules(['R("=1+1")'])
    dug = dig_dataset(world, tmp_path / "dug", 20, blanks=1, seed=0)
    export_dataset(dug, "csv", tmp_path / "out")
    rows = list(csv.reader((tmp_path / "out" / "train.csv").read_text().splitlines()))
    assert any(row[2].split()[0] == "-1" for row in rows) and "=1+1" in rows[1][0]
    assert not any(field[0] in "=+-@" for row in rows for field in row)
    back = import_csv(tmp_path / "out", tmp_path / "back", world=world)
    assert np.array_equal(np.vstack([p.puzzles for p in back.parts.values()]), dug["train"].puzzles)
