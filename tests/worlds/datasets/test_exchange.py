import csv
import json

import numpy as np
import pytest

from gw.compiler.grid import Board, Grid
from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets import dig_dataset
from gw.worlds.datasets.audits.auditing import audit
from gw.worlds.datasets.formats.exporting import export_dataset
from gw.worlds.datasets.formats.grid_text import json_grids, lines
from gw.worlds.datasets.formats.importing import import_csv
from gw.worlds.datasets.formats.prompts import Grade, grade, read_answer
from gw.worlds.loading import load, loads

ROWS = ["a,1.3.3.1..1.3.3.1,1234341221434321,0", "b,.2.4.4.22.4.4.2.,1234341221434321,7"]
HEADER = "source,question,answer,rating"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("symbols", [(1, 2, 3), (-1, 0, 10), ("rød", "b", "grön")])
def test_bulk_text_equals_a_grids_own(symbols):
    board, cells = Board(2, 3, symbols), np.random.default_rng(0).integers(-1, 3, (20, 6))
    grids = [Grid(board, tuple(row)) for row in cells.tolist()]
    assert lines(board, cells) == [grid.line() for grid in grids]
    assert json_grids(board, cells) == [json.dumps(grid.rows()) for grid in grids]


def test_jsonl_holds_every_row(small, tmp_path):
    export_dataset(small, "jsonl", tmp_path / "all.jsonl")
    found, level = records(tmp_path / "all.jsonl"), small["L3"]
    assert len(found) == 920
    assert found[-1] == {
        "part": "L3",
        "rules": list(small.worlds[level.worlds[-1]].rules),
        "puzzle": Grid(small.board, tuple(level.puzzles[-1])).rows(),
        "solution": Grid(small.board, tuple(level.solutions[-1])).rows(),
    }
    with pytest.raises(InputError, match="already exists"):
        export_dataset(small, "jsonl", tmp_path / "all.jsonl")


@pytest.mark.parametrize(("setup", "prefix"), [("none", 0), ("description", 12), ("examples", 32)])
def test_the_hrm_layout(small, tmp_path, setup, prefix):
    export_dataset(small, "hrm", tmp_path, setup=setup, parts=["train", "L3"])
    for side, part in (("train", small["train"]), ("test", small["L3"])):
        metadata = json.loads((tmp_path / side / "dataset.json").read_text())
        inputs, labels, offsets = (
            np.load(tmp_path / side / f"all__{field}.npy")
            for field in ("inputs", "labels", "group_indices")
        )
        assert inputs.dtype == np.uint8 and inputs.shape == (len(part), metadata["seq_len"])
        assert np.array_equal(inputs[:, prefix:], part.puzzles + 2)
        assert np.array_equal(labels[:, prefix:], part.solutions + 2)
        assert not labels[:, :prefix].any()
        assert inputs.min() > 0 and inputs.max() < metadata["vocab_size"]
        assert offsets.tolist() == list(range(metadata["total_groups"] + 1))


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


@pytest.mark.parametrize("setup", ["none", "description", "examples"])
def test_a_prompt_tells_what_its_setup_allows(small, tmp_path, setup):
    export_dataset(small, "prompts", tmp_path / "p.jsonl", parts=["L1"], setup=setup)
    for record, solution in zip(records(tmp_path / "p.jsonl"), small["L1"].solutions, strict=True):
        assert (record["rules"][0] in record["prompt"]) == (setup == "description")
        assert record["prompt"].count("A grid that obeys") == (2 if setup == "examples" else 0)
        assert str(Grid(small.board, tuple(solution))) not in record["prompt"]


def test_responses_are_graded(small, tmp_path):
    export_dataset(small, "prompts", tmp_path / "p.jsonl", parts=["L1"])
    prompts = records(tmp_path / "p.jsonl")[:3]
    responses = [f"<answer>{prompts[0]['answer']}</answer>", "1" * 16, "I give up"]
    answered = [json.dumps({**p, "response": r}) for p, r in zip(prompts, responses, strict=True)]
    (tmp_path / "r.jsonl").write_text("\n".join(answered))
    assert grade(small, tmp_path / "r.jsonl") == {"L1": Grade(responses=3, correct=1, unreadable=1)}
    with pytest.raises(InputError, match="p.jsonl:1"):
        grade(small, tmp_path / "p.jsonl")


@pytest.mark.parametrize(
    ("response", "cells"),
    [
        ("<answer>2 1\n1 2</answer> no, <ANSWER>\n1 2\n2 1\n</ANSWER>", (0, 1, 1, 0)),
        ("Row 1 needs a 2.\n```\n| 1 | 2 |\n|---|---|\n| 2 | 1 |\n```\nDone.", (0, 1, 1, 0)),
        ("Answer: [[1, 2], [2, 1]]", (0, 1, 1, 0)),
        ("<answer>1 2\n2 1\n1 2</answer>", None),
        ("<answer>1 .\n2 1</answer>", None),
    ],
)
def test_the_answer_is_found_in_a_response(response, cells):
    assert read_answer(Board(2, 2, (1, 2)), response) == cells


def test_symbols_that_differ_only_in_case_are_told_apart():
    assert read_answer(Board(1, 2, ("a", "A")), "<answer>A a</answer>") == (1, 0)
    assert read_answer(Board(1, 2, ("red", "blue")), "<answer>Blue RED</answer>") == (1, 0)


def test_jsonl_names_pool_instances_only(tmp_path):
    world = load("paper", rules=["RowLink(1,6,3)", "Boxes(2, 3)"])
    export_dataset(dig_dataset(world, tmp_path / "dug", 1), "jsonl", tmp_path / "out")
    assert records(tmp_path / "out")[0]["rules"] == ["RowLink(1,6,k=3)"]


@pytest.mark.parametrize("format", ["csv", "hrm"])
def test_a_folder_holds_one_export_and_the_users_own_files(small, tmp_path, format):
    def files(folder):
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    used, fresh = tmp_path / "used", tmp_path / "fresh"
    for folder in (used, fresh):
        (folder / "test").mkdir(parents=True)
        (folder / "test" / "notes.txt").write_text("mine")
    export_dataset(small, format, used)
    before = files(used)
    with pytest.raises(InputError, match="already exists"):
        export_dataset(small, format, used, parts=["train"])
    with sole_writer(used), pytest.raises(JobError, match="another gw process"):
        export_dataset(small, format, used, force=True)
    assert files(used) == before
    for folder in (used, fresh):
        export_dataset(small, format, folder, parts=["train"], force=True)
    assert files(used) == files(fresh)
    assert (used / "test" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("format", "name"), [("hrm", "file"), ("jsonl", ""), ("prompts", "")])
def test_an_output_of_the_wrong_kind_is_refused(small, tmp_path, format, name):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="is needed"):
        export_dataset(small, format, tmp_path / name, force=True)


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
    assert np.array_equal(back["train"].puzzles, dug["train"].puzzles)


def test_an_export_spares_a_file_that_appears_meanwhile(small, tmp_path):
    path = tmp_path / "all.jsonl"
    with pytest.raises(InputError, match="already exists"):
        export_dataset(small, "jsonl", path, progress=lambda *_: path.write_text("theirs"))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]
