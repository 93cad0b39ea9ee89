import json
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_family"
FIGURES = [
    "546321132465651243324516465132213654",
    "264351315462456213123546642135531624",
    "325146461532216354534261143625652413",
]


def test_a_users_family_goes_from_rules_to_a_trained_model(gw):
    split, sizes = (
        EXAMPLE / "unseen-steps.toml",
        ["--worlds", "15", "--puzzles", "10", "--test-worlds", "2"],
    )
    built = gw("dataset", EXAMPLE / "steps.gw", "--split", split, *sizes, "-o", "data", "--json")
    summary = json.loads(built.stdout)
    assert summary["parts"]["train"] == {"worlds": 15, "puzzles": 150}
    assert summary["held_out"] == {"NoStepDown(-2)": False, "NoStepDown(2)": False}
    assert gw("audit", "data", "--sample", 3).stdout.endswith("\nok\n")
    trained = gw(
        "train", "--setup", "description", "--data", "data", "--set", "steps=2", "-o", "run"
    )
    assert "L3" in trained.stdout


def test_a_world_without_a_pool_is_no_family(gw):
    assert "has no pool" in gw("dataset", "sudoku4", "-o", "data", status=2).stderr
    assert "has no pool" in gw("infer", "sudoku6", FIGURES[0], status=2).stderr
    assert "not a dataset" in gw("audit", "data", status=2).stderr


def test_infer_finds_the_rules_of_the_papers_figures(gw):
    Path("grids.txt").write_text("\n".join(FIGURES))
    found = json.loads(gw("infer", "paper", "grids.txt", "--json").stdout)["consistent"]
    assert {"BoxesRect2x3", "RowLink(1,6,k=3)"} <= set(found)
    assert "RowLink(1,6,k=2)" not in found and "AntiKnight" not in found
    assert set(gw("infer", "paper", FIGURES[0]).stdout.split()) >= set(found)


def test_infer_refuses_a_grid_outside_the_family(gw):
    assert "grid breaks `Latin`" in gw("infer", "paper", FIGURES[0], "1" * 36, status=2).stderr


def test_import_says_what_it_keeps_and_export_which_formats_fit(gw):
    Path("in.csv").write_text("question,answer,rating\n1234341221434...,1234341221434321,7")
    assert "L0 is left out" in gw("import", "in.csv", "-o", "data").stdout
    assert "formats are jsonl" in gw("export", "data", "--format", "line", status=2).stderr
