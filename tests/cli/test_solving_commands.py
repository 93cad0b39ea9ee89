import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ortools.sat.python import cp_model
from pysat.formula import CNF
from pysat.solvers import Minisat22

from gw.compiler.queries.compiling import Compiled, last_compiled
from gw.dsl import InputError

UNIQUE, SOLUTION = "12..3.122..3...1", "1234341221434321"
TWO, CLASH = "12343412.1.3.3.1", "1..1............"
GW = [sys.executable, "-c", "from gw.cli.main import app; app()"]
FIXTURE = Path(__file__).parents[1] / "fixtures" / "compiled-v1"


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_compile_writes_models_that_other_solvers_read(gw):
    [summary] = objects(gw("compile", "sudoku4", "--json"))
    dimacs, variables, model_file, _ = map(Path, summary["files"])
    assert dimacs == Path("build/sudoku4/sudoku4.cnf")
    cnf = CNF(from_file=str(dimacs))
    assert (cnf.nv, len(cnf.clauses)) == (summary["variables"], summary["clauses"])
    with Minisat22(bootstrap_with=cnf) as solver:
        assert sum(1 for _ in solver.enum_models()) == 288
    assert json.loads(variables.read_text())["cells"]["r1c2"]["3"] == 7
    model = cp_model.CpModel()
    model.proto.parse_text_format(model_file.read_text())
    solver = cp_model.CpSolver()
    solver.parameters.catch_sigint_signal = False
    assert solver.solve(model) == cp_model.OPTIMAL
    assert sum(list(solver.response_proto.solution)[:64]) == 16


def test_compile_lists_the_pool_and_the_tokens_of_added_rules(gw):
    [base] = objects(gw("compile", "paper", "--json"))
    assert (base["tokens"], len(base["pool"])) == ([], 49)
    [one] = objects(gw("compile", "paper", "--rule", "RowLink(1,6,k=3)", "--json"))
    assert [len(tokens) for tokens in one["tokens"]] == [4]


def test_compile_replaces_its_own_output_and_nothing_else(gw):
    mine = Path("out/sudoku4.cnf")
    mine.parent.mkdir()
    mine.write_text("mine")
    assert "already exists" in gw("compile", "sudoku4", "-o", "out", status=2).stderr
    assert mine.read_text() == "mine"
    assert last_compiled() is None
    gw("compile", "sudoku4", "-o", "out", "--force")
    gw("compile", "sudoku4", "-o", "out")
    assert "p cnf" in mine.read_text()


def test_compile_records_the_world_and_its_flags(gw):
    gw("compile", "registers", "--let", "p=5", "--rule", "Offset(1)")
    assert last_compiled() == Compiled(
        world="registers", rules=["Offset(1)"], use=[], let={"p": "5"}
    )


def test_a_record_of_version_one_opens_and_a_newer_or_damaged_one_is_refused(gw, tmp_path):
    shutil.copytree(FIXTURE, "build")
    assert last_compiled() == Compiled(
        world="registers", rules=["Offset(1)"], use=[], let={"p": "2"}
    )
    gw("compile", "registers", "--let", "p=2")
    record = tmp_path / "build" / ".last-compiled.json"
    for text, message in [
        ('{"version": 2}', "reads up to 1"),
        ("{", "damaged"),
        ('{"version": 1}', "damaged"),
    ]:
        record.write_text(text)
        with pytest.raises(InputError, match=message):
            last_compiled()


@pytest.mark.parametrize("command", [["compile", "windoku"], ["solve", "sudoku4", UNIQUE]])
def test_one_quick_question_loads_nothing_heavy(command, tmp_path):
    script = (
        "import sys; from gw.cli.main import app; app(standalone_mode=False);"
        "print({'numba', 'torch', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1] == "set()"


def test_solve_answers_each_puzzle_of_a_file(gw):
    result = gw("solve", "sudoku4", "-", "--json", stdin=f"{UNIQUE}\n{TWO}\n{CLASH}\n")
    unique, several, none = objects(result)
    assert unique == {
        "status": "unique",
        "solution": [[1, 2, 3, 4], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]],
    }
    assert (several["status"], len(several["solutions"])) == ("multiple", 2)
    assert several["differences"] == ["r3c1", "r3c3", "r4c1", "r4c3"]
    assert (none["status"], none["solution"]) == ("none", None)
    assert none["clashes"][0]["cells"] == ["r1c1", "r1c4"]
    assert "puzzle 3: the givens break Latin" in result.stderr


def test_what_solve_prints_for_a_file_can_be_checked(gw):
    solved = gw("solve", "sudoku4", "-", stdin=f"{UNIQUE}\n{UNIQUE}\n").stdout
    assert solved == f"{SOLUTION}  # unique\n" * 2
    assert gw("check", "sudoku4", "-", stdin=solved).stdout == "grid 1: valid\ngrid 2: valid\n"


def test_solve_shows_candidates_in_the_characters_given(gw):
    shown = gw("solve", "sudoku4", "ABCDCDAB.A.C.C.A", "--chars", "ABCD", "--candidates").stdout
    assert "they differ at r3c1 r3c3 r4c1 r4c3" in shown
    assert shown.endswith("A  B C  D\nC  D A  B\nBD A BD C\nBD C BD A\n")


def test_count_says_whether_it_is_exact(gw):
    assert objects(gw("count", "sudoku4", "--json")) == [{"count": 288, "exact": True}]
    assert gw("count", "sudoku4", "--puzzle", TWO).stdout == "2 (exact)\n"
    assert gw("count", "sudoku4", "--limit", 10).stdout == "at least 10 (a lower bound)\n"


@pytest.mark.parametrize("command", ["solve", "count", "explain"])
@pytest.mark.parametrize("engine", ["auto", "kernel", "sat", "cpsat"])
def test_every_search_takes_the_shared_flags(gw, command, engine):
    question = [command, "sudoku4", *["--puzzle"] * (command != "solve"), UNIQUE, "--json"]
    flags = ["--engine", engine, "--seed", 3, "--timeout", 600, "--jobs", 2]
    assert gw(*question, *flags).stdout == gw(*question).stdout


def test_a_long_count_says_how_to_stop_it_and_ctrl_c_prints_its_bound(gw, monkeypatch):
    def interrupted(*_):
        yield from (0, 10**400)
        raise KeyboardInterrupt

    monkeypatch.setattr("gw.compiler.counting.totals._bounds", interrupted)
    monkeypatch.setattr("gw.cli.solving._SECONDS_BEFORE_HINT", 0)
    result = gw("count", "sudoku4", "--json", status=130)
    assert objects(result) == [{"count": 10**400, "exact": False}]
    assert result.stderr.count("gives a lower bound") == 1
    assert "hint" not in gw("count", "sudoku4", "--timeout", 600, status=130).stderr


def test_check_names_the_rule_its_line_and_its_cells(gw):
    Path("w.gw").write_text(
        "grid 1x3\nsymbols 1..3\nrule Up {\n require r1c1 < r1c3\n}\napply Up\n"
    )
    assert objects(gw("check", "w.gw", "123", "--json")) == [{"valid": True, "violations": []}]
    assert (
        gw("check", "w.gw", "321", status=1).stdout == "invalid\n  Up (w.gw:6, w.gw:4): r1c1 r1c3\n"
    )
    [report] = objects(gw("check", "w.gw", "321", "--json", status=1))
    assert report["violations"] == [
        {"rule": "Up", "file": "w.gw", "line": 4, "applied": "w.gw:6", "cells": ["r1c1", "r1c3"]}
    ]


def test_explain_names_rules_and_givens_with_their_lines(gw):
    rules = "distinct cells\nrequire r1c1 < r1c2\nrequire r1c1 != r1c3\n"
    Path("w.gw").write_text(f'grid 1x3\nsymbols 1..3\n{rules}given "3.1"\n')
    [empty] = objects(gw("explain", "w.gw", "--json"))
    assert (empty["satisfiable"], empty["conflict"]) == (False, ["require r1c1 < r1c2", "r1c1=3"])
    assert empty["sources"] == {"require r1c1 < r1c2": "w.gw:4", "r1c1=3": "w.gw:6"}
    assert "require r1c1 != r1c3 (w.gw:5)" in gw("explain", "w.gw", "--puzzle", "...").stdout


@pytest.mark.parametrize("flags", [["--engine", "sat"], ["--engine", "cpsat"], ["--jobs", "2"]])
def test_ctrl_c_ends_a_solve_with_status_130(flags, tmp_path):
    # The first puzzle has no solution, and the second has too many to list.
    (tmp_path / "p.txt").write_text(f"11{'.' * 79}\n{'.' * 81}\n")
    command = [*GW, "solve", "sudoku9", "p.txt", "--json", "--limit", "999999999", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes) as child:
        try:
            assert "the givens break" in child.stderr.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.3)
            os.killpg(child.pid, signal.SIGINT)
            assert child.wait(30) == 130
            assert child.stderr.read().splitlines()[1:] == ["stopped"]
        finally:
            child.kill()


def test_a_typed_grid_may_start_with_a_negative_symbol(gw):
    Path("spin.gw").write_text(
        "grid 1x3\nsymbols -1..1\ndistinct cells\n"
        "rule Low(c) { require cell(1, c) < 0 }\npool 1..1 { Low(1), Low(2) }"
    )
    assert objects(gw("solve", "spin.gw", "-1 . 0", "--json"))[0]["solution"] == [[-1, 1, 0]]
    assert gw("check", "spin.gw", "-1,0,1").stdout == "valid\n"
    assert gw("infer", "spin.gw", "-1 0 1").stdout == "Low(1)\n"
    assert gw("count", "spin.gw", "--puzzle", "-1 . .").stdout == "2 (exact)\n"
    assert "No such option" in gw("solve", "spin.gw", "--jsno", status=2).stderr


def test_check_and_compile_honour_the_givens(gw):
    Path("two.gw").write_text(
        f'grid 4x4\nsymbols 1..4\ndistinct rows + cols + boxes(2, 2)\ngiven "{TWO}"'
    )
    gw("check", "two.gw", SOLUTION)
    [verdict] = objects(gw("check", "two.gw", "1234341223414123", "--json", status=1))
    assert [(v["rule"], v["line"], v["cells"]) for v in verdict["violations"]][0] == (
        "r3c2=1",
        4,
        ["r3c2"],
    )
    dimacs, _, model_file, _ = objects(gw("compile", "two.gw", "--json"))[0]["files"]
    with Minisat22(bootstrap_with=CNF(from_file=dimacs)) as solver:
        assert [sum(v > 0 for v in model[:64]) for model in solver.enum_models()] == [16, 16]

    class Counter(cp_model.CpSolverSolutionCallback):
        found = 0

        def on_solution_callback(self):
            self.found += 1

    model, solver, counter = cp_model.CpModel(), cp_model.CpSolver(), Counter()
    model.proto.parse_text_format(Path(model_file).read_text())
    solver.parameters.catch_sigint_signal = False
    solver.parameters.enumerate_all_solutions = True
    solver.solve(model, counter)
    assert counter.found == 2


def test_count_names_givens_that_clash(gw):
    result = gw("count", "sudoku4", "--puzzle", CLASH, "--json")
    assert "the givens break Latin" in result.stderr
    assert objects(result)[0]["clashes"][0]["cells"] == ["r1c1", "r1c4"]


def test_redirected_output_is_utf8_in_any_locale(tmp_path):
    (tmp_path / "w.gw").write_text("grid 1x2\nsymbols 1..2\ndistinct cells")
    command = [*GW, "solve", str(tmp_path / "w.gw"), "α.", "--chars", "αβ"]
    env = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    assert "α β" in subprocess.run(command, capture_output=True, env=env).stdout.decode()


def test_a_compiled_file_that_is_gone_does_not_become_the_bundled_one(gw):
    Path("worlds").mkdir()
    Path("worlds/killer.gw").write_text("grid 1x2\nsymbols 1..2\ndistinct cells")
    gw("compile", "worlds/killer.gw")
    Path("worlds/killer.gw").rename("mine.gw")
    assert "killer.gw" in gw("dig", status=2).stderr


def test_pencil_marks_narrow_the_answers_of_solve_and_count(gw):
    marked = "1 2 3 4\n3 4 1 2\n{} 1 24 3\n24 3 24 1\n".format
    Path("p.txt").write_text(marked("24") + marked("12") + marked("13"))
    result = gw("solve", "sudoku4", "p.txt", "--json")
    assert [answer["status"] for answer in objects(result)] == ["multiple", "unique", "none"]
    assert "candidates" in result.stderr
    assert objects(gw("count", "sudoku4", "--puzzle", marked("12"), "--json"))[0]["count"] == 1


def test_help_names_every_engine(gw):
    from gw.compiler.engines.choice import ENGINES

    assert set(ENGINES) <= set(
        gw("solve", "--help").stdout.replace(",", " ").replace(".", " ").split()
    )
