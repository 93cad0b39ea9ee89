import errno
import json
from pathlib import Path

import pytest
from pysat.solvers import Minisat22

from gw.compiler.digging import digger
from gw.worlds.datasets import open_dataset
from gw.worlds.datasets.formats.grid_text import lines
from gw.worlds.datasets.store.staging import Staging


def windoku_clauses():
    """Written from the puzzle's rules, sharing nothing with the compiler."""
    corners = [(r, c) for r in (0, 3, 6) for c in (0, 3, 6)] + [(1, 1), (1, 5), (5, 1), (5, 5)]
    groups = [[9 * (r + i) + c + j for i in range(3) for j in range(3)] for r, c in corners]
    groups += [range(9 * i, 9 * i + 9) for i in range(9)] + [range(i, 81, 9) for i in range(9)]
    choices = [[9 * cell + digit for digit in range(1, 10)] for cell in range(81)]
    choices += [[9 * cell + digit for cell in group] for group in groups for digit in range(1, 10)]
    return choices + [[-a, -b] for one in choices for a in one for b in one if a < b]


def test_every_windoku_dug_after_compiling_is_unique(gw):
    gw("compile", "worlds/windoku.gw")
    result = gw("dig", "--unique", "-n", 40, "--seed", 0, "--engine", "kernel")
    assert "windoku" in result.stderr and len(result.stdout.split()) == 40
    clauses = windoku_clauses()
    for line in result.stdout.split():
        givens = [[9 * cell + int(digit)] for cell, digit in enumerate(line) if digit != "."]
        with Minisat22(bootstrap_with=clauses + givens) as solver:
            assert solver.solve()
            solver.add_clause([-literal for literal in solver.get_model() if literal > 0])
            assert not solver.solve()


def test_without_a_world_it_says_which_and_reports_a_fresh_seed(gw):
    first = gw("dig")
    assert "sudoku6" in first.stderr and len(first.stdout.strip()) == 36
    assert f"clues: {36 - first.stdout.count('.')}, guesses: " in first.stderr
    seed = first.stderr.partition("seed ")[2].partition(",")[0]
    assert gw("dig", "--seed", seed).stdout == first.stdout != gw("dig").stdout


def test_the_output_depends_on_neither_engine_nor_jobs(gw):
    flags = [("--engine", name) for name in ("kernel", "sat", "cpsat")] + [("--jobs", 3)]
    assert len({gw("dig", "sudoku4", "-n", 3, "--seed", 1, *flag).stdout for flag in flags}) == 1


def test_it_counts_repeats_and_says_when_there_is_nothing_to_dig(gw):
    result = gw("dig", "sudoku4", "-n", 500, "--blanks", 0, "--seed", 0)
    repeats = 500 - len(set(result.stdout.split()))
    assert repeats > 200 and f"{repeats} of the 500 puzzles repeat" in result.stderr
    assert "repeat" not in gw("dig", "sudoku6", "-n", 50, "--seed", 0).stderr
    Path("one.gw").write_text("grid 1x2\nsymbols 1..2\nrequire r1c1 < r1c2")
    assert "one already has one solution" in gw("dig", "one.gw").stderr
    assert "already has" not in result.stderr


def test_json_with_blanks_and_symmetry(gw):
    flags = "-n", 5, "--blanks", "6..8", "--symmetry", "rotate180", "--json"
    for line in gw("dig", "sudoku4", "--seed", 0, *flags).stdout.splitlines():
        record = json.loads(line)
        blank = [symbol is None for row in record["puzzle"] for symbol in row]
        assert blank == blank[::-1] and 16 - record["clues"] == sum(blank) in (6, 8)
        assert sorted(record["solution"][0]) == [1, 2, 3, 4] and record["sampling"] == "uniform"


def test_the_suggested_setup_takes_a_world_that_asks_what_is_connected(gw, tmp_path):
    text = "grid 3x3\nsymbols 0..1\nrequire connected([c for c in cells if c == 1])"
    (world := tmp_path / "blob.gw").write_text(text)
    assert "gw train --setup none" in gw("dig", world, "-n", 4, "--seed", 1, "-o", "d").stderr


def test_a_folder_holds_puzzles_that_would_be_printed(gw):
    command = "dig", "sudoku6", "-n", 50, "--seed", 3, "--engine", "kernel"
    assert "gw train --setup compiled --data 'my d'" in gw(*command, "-o", "my d").stderr
    dataset = open_dataset("my d")
    written = [
        line for part in dataset.parts.values() for line in lines(dataset.board, part.puzzles)
    ]
    assert set(written) < set(gw(*command, "-n", 200).stdout.split())
    assert len(written) == 50 and len(dataset["L0"]) == 5
    assert "--force" in gw("dig", "sudoku4", "-o", "my d", status=2).stderr


@pytest.mark.parametrize("output", [(), ("-o", "d")])
def test_an_unreachable_target_names_the_best_count(gw, output, monkeypatch):
    monkeypatch.setattr(digger, "TRIES", 300)
    result = gw("dig", "sudoku4", "--blanks", 14, "--engine", "kernel", *output, status=1)
    assert "the best was 12" in result.stderr and not result.stdout
    assert not Path("d/manifest.json").exists()


@pytest.mark.parametrize(
    "flags",
    [("--blanks", "many"), ("--blanks", "9..3"), ("--blanks", 17), ("--blanks", 3, "--minimal")],
)
def test_bad_blanks(gw, flags):
    assert "blanks" in gw("dig", "sudoku4", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space"), 1), (KeyboardInterrupt(), 130)]
)
def test_a_dataset_cut_short_says_how_to_carry_on(gw, monkeypatch, error, status):
    def fail(*_):
        raise error

    command = "dig", "sudoku4", "-n", 20, "-o", "d"
    with monkeypatch.context() as patch:
        patch.setattr(Staging, "add", fail)
        assert "in d is not finished; the same command" in gw(*command, status=status).stderr
    assert json.loads(gw(*command, "--json").stdout)["puzzles"] == 20
