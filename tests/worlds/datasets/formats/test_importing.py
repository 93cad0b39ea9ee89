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
from gw.worlds.datasets.store.manifest import read_manifest
from gw.worlds.loading import loads

ROWS = ["a,1.343.1221.3432.,1234341221434321,0", "b,.1434.2112.4341.,2143432112343412,7"]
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
        "\n".join([HEADER, *ROWS]).replace("1.343.1221.3432.", "1.34 3.12 21.3 432."),
        "\n".join('"' + line.replace(",", '", "') + '"' for line in [HEADER, *ROWS]),
        "\n".join(row[2:-2] for row in ROWS),
        "\r".join(["Id,Sudoku,Solved,Score", *ROWS]),
        "\n".join([HEADER, ROWS[0], HEADER, ROWS[1]]).replace(".", "-"),
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "in.csv").write_bytes(text.encode())
    dataset = import_csv(tmp_path / "in.csv", tmp_path / "data")
    found = [lines(dataset.board, part.puzzles) for part in dataset.parts.values()]
    assert sorted(found) == sorted([row.split(",")[1]] for row in ROWS)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c,1.3,1234341221434321,0", "3 cells, but a 4x4 grid has 16"),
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
    found = {lines(dataset.board, part.solutions)[0] for part in dataset.parts.values()}
    assert found == {row.split(",")[2] for row in ROWS}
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
    assert sorted(rows_of(back, *back.parts)) == sorted(rows_of(dug, "train"))


@pytest.fixture(scope="module")
def dug(tmp_path_factory):
    """Many puzzles share each of the 288 grids."""
    return dig_dataset("sudoku4", tmp_path_factory.mktemp("dug"), 1500, blanks=5, seed=0, jobs=1)


def rows_of(dataset, *parts):
    grids = [(dataset[name].puzzles, dataset[name].solutions) for name in parts]
    pairs = (zip(*(lines(dataset.board, g) for g in pair), strict=True) for pair in grids)
    return [f"mine,{puzzle},{solution},0" for part in pairs for puzzle, solution in part]


def write(path, rows, header=HEADER):
    path.write_text("\n".join([header, *rows]))
    return path


@pytest.mark.parametrize("target", ["folder", "one.csv"])
def test_our_own_export_keeps_its_parts(dug, tmp_path, target):
    export_dataset(dug, "csv", tmp_path / target, parts=["L0", "train", "validation"])
    back = import_csv(tmp_path / target, tmp_path / "back")
    assert {name: rows_of(back, name) for name in back.parts} == {
        name: rows_of(dug, name) for name in ("train", "validation", "L0")
    }


def test_a_file_with_no_parts_is_split_by_grid(dug, tmp_path):
    back = import_csv(write(tmp_path / "in.csv", rows_of(dug, *dug.parts)), tmp_path / "back")
    grids = [set(lines(back.board, part.solutions)) for part in back.parts.values()]
    assert len(grids) == 3 and len(set.union(*grids)) == sum(map(len, grids))
    assert sorted(rows_of(back, *back.parts)) == sorted(rows_of(dug, *dug.parts))
    assert len(back["validation"]) >= 200 and len(back["L0"]) >= 150
    assert audit(back, sample=2).ok


@pytest.mark.parametrize("proved_first", [0, 100])
def test_overlaps_and_ambiguous_puzzles_are_counted(dug, tmp_path, monkeypatch, proved_first):
    monkeypatch.setattr("gw.worlds.datasets.formats.importing._PROVED_FIRST", proved_first)
    train, test = rows_of(dug, "train")[:20], rows_of(dug, "L0")[:5]
    solution = train[0].split(",")[2]
    twin, ambiguous = (f"x,{p},{solution},0" for p in ("." + solution[1:], "." * 16))
    write(tmp_path / "train.csv", [*train, train[3], ambiguous])
    write(tmp_path / "Test.csv", [*train[:2], twin, *test])
    back = import_csv(tmp_path, tmp_path / "back")
    assert (rows_of(back, "train"), rows_of(back, "L0")) == (train, test)
    assert read_manifest(tmp_path / "back").dropped == {
        "the puzzle has several solutions": 1,
        "the puzzle repeats": 1,
        "the puzzle is also in train": 2,
        "the solution is also in train": 1,
    }
    assert audit(back, sample=2).ok


def test_a_test_file_that_copies_the_training_file_gives_no_test(dug, tmp_path):
    for name in ("train.csv", "test.csv"):
        write(tmp_path / name, rows_of(dug, "train")[:20])
    assert list(import_csv(tmp_path, tmp_path / "back").parts) == ["train"]
    assert read_manifest(tmp_path / "back").left_out["L0"] == "every test row was left out"


@pytest.mark.parametrize(
    ("trained", "tested"),
    [("train", "ood"), ("train_easy", ""), ("web", "test_hard"), ("", "Held-out")],
)
def test_rows_that_a_label_sets_apart_are_not_trained_on(dug, tmp_path, trained, tested):
    train, test = rows_of(dug, "train")[:20], rows_of(dug, "L0")[:5]
    rows = [*(f"{row},{tested}" for row in test), *(f"{row},{trained}" for row in train)]
    back = import_csv(write(tmp_path / "in.csv", rows, f"{HEADER},split"), tmp_path / "back")
    assert (rows_of(back, "train"), rows_of(back, "L0")) == (train, test)


def test_test_rows_alone_are_refused(tmp_path):
    path = write(tmp_path / "in.csv", [f"{row},Test" for row in ROWS], f"{HEADER},split")
    with pytest.raises(InputError, match="only held-out rows"):
        import_csv(path, tmp_path / "back")


def test_a_stopped_import_resumes(dug, tmp_path, monkeypatch):
    monkeypatch.setattr("gw.worlds.datasets.formats.csv_rows._BLOCK", 8)
    monkeypatch.setattr("gw.worlds.datasets.formats.importing._PROVED_FIRST", 0)
    path = write(tmp_path / "in.csv", [f"x,{'.' * 16},{ROWS[0][19:]}", *rows_of(dug, "train")[:40]])

    def stop(done, total, _):
        if total and done > 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_csv(path, tmp_path / "stopped", progress=stop)
    for name in ("stopped", "whole"):
        import_csv(path, tmp_path / name)
    assert read_manifest(tmp_path / "stopped") == read_manifest(tmp_path / "whole")
