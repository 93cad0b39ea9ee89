import re
import time
from itertools import islice, product
from pathlib import Path
from random import Random

import pytest
from programs import program
from pysat.solvers import Minisat22
from random_ir import all_solutions, random_world

from gw.compiler import count, ir, limits, solve
from gw.compiler.analysis.domains import confined, domains_of, narrow, transposed
from gw.compiler.engines import choice
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.clues import denial
from gw.compiler.engines.interface import Engine
from gw.compiler.engines.sat import cadical, encoder
from gw.compiler.engines.sat.encoder import encode
from gw.compiler.engines.sliced import Entrant, race
from gw.compiler.support.jobs import NEVER, Deadline, OutOfTime
from gw.dsl import InputError
from gw.worlds.loading import load, loads

ENGINES = ["sat", "cpsat"]
# Thirteen pigeons in twelve holes, written so that no engine sees a group.
PIGEONS = """
grid 13x12
symbols 0..1
for line in rows { require any([c == 1 for c in line]) }
for k in 1..12, a, b in moves(k, 0) { require a + b < 2 }
"""


def listed(world, engine, domains=None):
    found = list(open_engine(world, engine).solutions(domains or domains_of(world.board), NEVER))
    assert len(found) == len(set(found))
    return set(found)


@pytest.mark.parametrize("seed", range(120))
def test_a_program_means_the_same_to_python_the_evaluator_and_the_engines(seed):
    written = program(seed)
    world = loads(written.source)
    assert all_solutions(world) == written.grids, written.source
    for engine in ENGINES:
        assert listed(world, engine) == written.grids, written.source


@pytest.mark.parametrize("seed", range(60))
def test_engines_agree_with_the_evaluator_on_any_ir(seed, monkeypatch):
    world = random_world(seed)
    expected = all_solutions(world)
    assert expected
    for engine in ENGINES:
        assert listed(world, engine) == expected
        if seed % 4 == 0:
            assert listed(random_world(seed, empty=True), engine) == set()
    monkeypatch.setattr(encoder, "_MOST_CASES", 6)  # Nearly every number is now binary.
    assert listed(world, "sat") == expected


@pytest.mark.parametrize("seed", range(60, 90))
@pytest.mark.parametrize("most_cases", [6, encoder._MOST_CASES])
def test_the_cnf_has_one_model_for_each_grid(seed, most_cases, monkeypatch):
    monkeypatch.setattr(encoder, "_MOST_CASES", most_cases)
    world = random_world(seed)
    formula = encode(world)
    clauses = list(formula.clauses())
    assert len(clauses) <= formula.size
    symbols = len(world.board.symbols)
    with Minisat22(bootstrap_with=clauses) as solver:
        for grid in sorted(all_solutions(world))[:5]:
            cells = [cell * symbols + symbol + 1 for cell, symbol in enumerate(grid)]
            assert solver.solve(cells)
            solver.add_clause([-literal for literal in solver.get_model()])
            assert not solver.solve(cells)


@pytest.mark.parametrize("engine", [*ENGINES, "auto"])
@pytest.mark.parametrize("seed", range(200, 210))
def test_one_engine_answers_many_questions_even_after_one_is_abandoned(engine, seed):
    world, random = random_world(seed), Random(seed)
    everything, shared = all_solutions(world), open_engine(world, engine)
    for _ in range(4):
        domains = [m & ~(1 << random.randrange(9)) for m in domains_of(world.board)]
        expected = {
            g for g in everything if all(m >> s & 1 for m, s in zip(domains, g, strict=True))
        }
        abandoned = shared.solutions(domains, NEVER)
        assert {next(abandoned, None), next(abandoned, None)} <= expected | {None}
        abandoned.close()
        assert set(shared.solutions(domains, NEVER)) == expected
        narrowed = narrow(world.constraints, domains) or [0] * len(domains)
        assert all(m >> s & 1 for grid in expected for m, s in zip(narrowed, grid, strict=True))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "rules, solutions",
    [
        (
            """grid 1x8
            distinct cells
            let s = r1c1
            let e = r1c2
            let n = r1c3
            let m = r1c5
            let o = r1c6
            require s > 0 and m > 0
            require (1000 * (s + m) + 100 * (e + o) + 10 * (n + r1c7) + r1c4 + e
                == 10000 * m + 1000 * o + 100 * n + 10 * e + r1c8)""",
            {(9, 5, 6, 7, 1, 0, 8, 2)},
        ),
        (
            """grid 2x3
            let a = 100 * r1c1 + 10 * r1c2 + r1c3
            let b = 100 * r2c1 + 10 * r2c2 + r2c3
            require a * b == 991 * 997""",
            {(9, 9, 1, 9, 9, 7), (9, 9, 7, 9, 9, 1)},
        ),
        (
            """grid 1x6
            let n = sum([cells[i] * [100000, 10000, 1000, 100, 10, 1][i] for i in 1..6])
            require n % 9973 == 5 and n / 100000 == 9 and max([n, 990000]) > 990000""",
            {(9, 9, 7, 3, 0, 5)},
        ),
    ],
    ids=["send-more-money", "factors", "remainder"],
)
def test_numbers_of_many_digits(engine, rules, solutions):
    assert listed(loads(f"symbols 0..9\n{rules}"), engine) == solutions


@pytest.mark.parametrize("engine", ENGINES)
def test_a_large_alphabet(engine):
    world = loads("grid 1x3\nsymbols 0..96\ndistinct cells\nrequire sum(cells) == 4")
    assert listed(world, engine) == {
        g for g in product(range(5), repeat=3) if sum(g) == 4 and len(set(g)) == 3
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_more_cells_than_symbols_is_refuted_without_search(engine):
    assert listed(loads("grid 1x41\nsymbols 1..40\ndistinct cells"), engine) == set()


def test_the_cnf_of_a_sum_grows_polynomially():
    def size(cells):
        return encode(
            loads(f"grid 1x{cells}\nsymbols 1..9\nrequire sum(cells) == {5 * cells}")
        ).size

    assert size(9) < 10_000
    assert size(18) < 5 * size(9)


def test_a_cage_propagates_without_search():
    world = loads("grid 1x3\nsymbols 1..9\ndistinct cells\nrequire sum(cells) == 7")
    with Minisat22(bootstrap_with=encode(world).clauses()) as solver:
        possible = [s + 1 for s in range(9) if solver.propagate([s + 1])[0]]
    assert possible == [1, 2, 4]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_clause_limit_names_its_line(engine, monkeypatch):
    world = loads("grid 4x4\nsymbols 1..9\nrestrict r1c1 to [1]\nforbid [x x x] rotated")
    monkeypatch.setattr(limits, "CLAUSES", 800)
    with pytest.raises(InputError, match=r"(?s)limit of 800 clauses.*world.gw:4"):
        listed(world, engine)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_deadline_is_no_answer_and_leaves_the_engine_usable(engine, monkeypatch):
    monkeypatch.setattr(cadical, "_CONFLICTS_A_SLICE", 50)
    world = load("sudoku9")
    shared, anything = open_engine(world, engine), domains_of(world.board)
    with pytest.raises(OutOfTime):
        list(shared.solutions(anything, Deadline.after(0.1)))
    assert shared.find([1, 1, *anything[2:]], NEVER) is None
    assert shared.find(anything, NEVER) is not None


def test_a_deadline_ends_a_hard_proof_and_an_encoding():
    world = loads(PIGEONS)
    with pytest.raises(OutOfTime):
        open_engine(world, "sat").find(domains_of(world.board), Deadline.after(0.1))
    with pytest.raises(OutOfTime):
        encode(world, Deadline(time.monotonic()))


def test_two_searches_may_share_a_sat_engine_from_its_first_pause(monkeypatch):
    monkeypatch.setattr(cadical, "_CLAUSES_A_SLICE", 50)
    world = load("sudoku4")
    shared, anything = open_engine(world, "sat"), domains_of(world.board)
    assert next(shared.search(anything)) is None
    first = shared.solutions(anything, NEVER)
    early = {next(first), next(first)}
    assert shared.find(anything, NEVER) is not None
    assert len(early | set(first)) == 288


@pytest.mark.parametrize(
    "step", [(cadical.pysolvers, "cadical195_add_cl"), (cadical.Cadical, "load")]
)
def test_ctrl_c_while_clauses_load_loses_none(step, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    world = load("sudoku4")
    shared, anything = open_engine(world, "sat"), domains_of(world.board)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(*step, interrupt)
        shared.find(anything, NEVER)
    assert max(islice(shared.tally(anything), 1_000)) == 288


def test_a_new_engine_is_one_entry(monkeypatch):
    class Listing(Engine):
        def search(self, domains, deadline=NEVER):
            return iter(all_solutions(confined(self._world, domains)))

    monkeypatch.setitem(choice.ENGINES, "listing", lambda world, seed, _: Listing(world))
    world = loads("grid 1x3\nsymbols 1..3\ndistinct cells")
    assert count(world, engine="listing").count == 6
    assert solve(world, "12.", engine="listing").status == "unique"
    assert open_engine(world, "listing").decide([denial(world.rules[0], world.board)], NEVER).core


@pytest.mark.parametrize(
    "inside, library, module",
    [
        ("import pysolvers", "python-sat", "sat/cadical.py"),
        ("cp_model_helper", "ortools", "cpsat/binding.py"),
        ('"_nrt"', "numba", "kernel/native/compiling.py"),
    ],
)
def test_one_module_reaches_inside_each_library_whose_version_is_bounded(inside, library, module):
    root = Path(__file__).parents[3]
    users = [path for path in root.glob("compiler/**/*.py") if inside in path.read_text("utf-8")]
    assert users == [root / "compiler/engines" / module]
    assert re.search(f'"{library}>=[^"]+,<', (root / "pyproject.toml").read_text("utf-8"))


def test_an_unknown_engine_is_bad_input():
    with pytest.raises(InputError, match="did you mean `cpsat`"):
        open_engine(load("sudoku4"), "cp-sat")


def test_a_race_ends_with_its_first_finisher():
    assert "last" in list(race(Entrant(iter(int, 1)), Entrant(iter(["first", "last"]))))


def test_a_transposed_table_holds_the_same_pairs():
    table = (0b011, 0b100, 0b101)
    pairs = {(a, b) for a, mask in enumerate(table) for b in ir.symbols_of(mask)}
    assert pairs == {(a, b) for b, m in enumerate(transposed(table)) for a in ir.symbols_of(m)}
