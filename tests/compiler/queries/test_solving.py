from dataclasses import replace
from random import Random

import pytest
from programs import program
from random_ir import all_solutions, random_world

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.engines import choice, kernel
from gw.compiler.grid import BLANK, Grid
from gw.compiler.queries.checking import check
from gw.compiler.queries.explaining import explain
from gw.compiler.queries.solving import solve, solve_all
from gw.compiler.support.jobs import NEVER
from gw.dsl import InputError
from gw.worlds.loading import load, loads

UNIQUE = "12.. 3.12 2..3 ...1"
TWO = "1234 3412 .1.3 .3.1"


def some_puzzle(world, seed):
    random, board = Random(seed), world.board
    cells = [random.randrange(len(board.symbols)) for _ in range(board.size)]
    return Grid(board, tuple(cell if random.random() < 0.4 else BLANK for cell in cells))


def completions(grids, puzzle):
    return {g for g in grids if all(p in (BLANK, s) for p, s in zip(puzzle.cells, g, strict=True))}


@pytest.mark.parametrize("seed", range(60))
def test_status_solutions_and_candidates_match_the_solution_set(seed):
    written = program(seed)
    world = loads(written.source)
    puzzle, board = some_puzzle(world, seed), world.board
    expected = completions(written.grids, puzzle)
    answer = solve(world, puzzle, candidates=True, engine=["auto", "sat", "cpsat"][seed % 3])
    assert answer.status == ["none", "unique", "multiple"][min(len(expected), 2)]
    assert len({grid.cells for grid in answer.solutions} & expected) == min(len(expected), 2)
    assert [set(cell) for row in answer.candidates for cell in row] == [
        {board.symbols[grid[cell]] for grid in expected} for cell in range(board.size)
    ]


def test_an_ambiguous_puzzle_shows_where_its_solutions_differ():
    answer = solve(load("sudoku4"), TWO, limit=5)
    assert (answer.status, answer.complete) == ("multiple", True)
    assert answer.differences == ("r3c1", "r3c3", "r4c1", "r4c3")
    assert "exactly 2" in str(answer)


def test_a_limit_of_one_never_makes_a_puzzle_look_unique():
    answer = solve(load("sudoku4"), TWO, limit=1)
    assert (answer.status, len(answer.solutions), answer.complete) == ("multiple", 1, False)


def test_a_timeout_is_unknown():
    answers = solve_all(load("sudoku4"), [UNIQUE, TWO], timeout=0, candidates=True)
    assert [(a.status, a.solution, a.candidates) for a in answers] == [("unknown", None, None)] * 2


def test_clashing_givens_are_named():
    [clash] = solve(load("sudoku4"), "1..1 .... .... ....").clashes
    assert (clash.rule, clash.cells) == ("Latin", ("r1c1", "r1c4"))


@pytest.mark.parametrize("engine", ["auto", "sat", "cpsat"])
def test_an_answer_does_not_depend_on_the_puzzles_before_it(engine):
    world = load("sudoku4")
    puzzles = [UNIQUE, "." * 16, TWO, "1" + "." * 15, "11" + "." * 14]
    alone = [solve(world, puzzle, engine=engine) for puzzle in puzzles]
    assert list(solve_all(world, puzzles, engine=engine)) == alone


def test_several_jobs_give_the_same_answers():
    world = load("sudoku4")
    puzzles = [some_puzzle(world, seed) for seed in range(20)] + ["." * 16, TWO, UNIQUE]
    assert list(solve_all(world, puzzles, jobs=2)) == list(solve_all(world, puzzles))


def test_a_seed_picks_among_solutions():
    world = load("sudoku6")
    assert solve(world, seed=1) == solve(world, seed=1)
    assert len({solve(world, seed=seed).solution for seed in range(4)}) > 1


def test_a_warm_kernel_changes_no_answer(monkeypatch):
    world, puzzles = load("sudoku4"), [UNIQUE, TWO, "." * 16]
    kernel.KernelEngine(world).find(domains_of(world.board), NEVER)
    warm = [solve(world, puzzle) for puzzle in puzzles]
    monkeypatch.setattr(kernel, "seconds_to_start", lambda *_: kernel.LOADING_SECONDS)
    assert [solve(world, puzzle) for puzzle in puzzles] == warm


def test_kernel_and_sat_in_turns_give_each_solution_once(monkeypatch):
    world = load("sudoku4")
    kernel.KernelEngine(world).find(domains_of(world.board), NEVER)
    monkeypatch.setattr(choice, "_HEAD_START", 0)
    found = list(choice.open_engine(world).solutions(domains_of(world.board), NEVER))
    assert len(found) == len(set(found)) == 288


def test_one_puzzle_never_waits_for_a_compile(monkeypatch):
    monkeypatch.setattr(kernel, "seconds_to_start", lambda *_: 10)
    monkeypatch.setattr(choice, "_WORTH_LOADING", 0)
    monkeypatch.delattr(kernel, "KernelEngine")
    assert solve(load("sudoku4"), UNIQUE).status == "unique"


@pytest.mark.parametrize("options", [{"limit": 0}, {"timeout": -1}, {"jobs": 0}, {"engine": "z3"}])
def test_bad_options_are_bad_input(options):
    with pytest.raises(InputError):
        solve_all(load("sudoku4"), [UNIQUE], **options)


@pytest.mark.parametrize("seed", range(20))
def test_check_accepts_exactly_the_solutions(seed):
    written, random = program(seed), Random(seed)
    world = loads(written.source)
    board = world.board
    grids = [tuple(random.choices(range(len(board.symbols)), k=board.size)) for _ in range(10)]
    for cells in grids + sorted(written.grids)[:5]:
        assert check(world, Grid(board, cells)).valid == (cells in written.grids)


def test_check_refuses_a_blank():
    with pytest.raises(InputError, match="r1c3 is blank"):
        check(load("sudoku4"), UNIQUE)


@pytest.mark.parametrize("seed", range(80))
@pytest.mark.parametrize("hard", [False, True])
def test_explain_finds_a_minimal_conflict_or_exactly_the_redundant_rules(seed, hard, monkeypatch):
    if hard:
        monkeypatch.setattr(choice, "_SHARED_SLICES", 0)
    world = random_world(seed)
    puzzle, board = some_puzzle(world, seed), world.board
    premises = {rule.name: rule.constraints for rule in world.rules}
    for cell, symbol in enumerate(puzzle.cells):
        if symbol != BLANK:
            premises[f"{board.cell_name(cell)}={symbol}"] = (ir.Domain(cell, 1 << symbol),)

    def grids(names):
        constraints = tuple(c for name in names for c in premises[name])
        return all_solutions(
            replace(world, base=(replace(world.base[0], constraints=constraints),))
        )

    engine = ["auto", "sat", "cpsat", "kernel" if kernel.supports(world) else "sat"][seed % 4]
    result, everything = explain(world, puzzle, engine=engine), grids(premises)
    assert (result.satisfiable, result.complete) == (bool(everything), True)
    if everything:
        spare = [r.name for r in world.rules if grids(set(premises) - {r.name}) == everything]
        assert [premise.name for premise in result.redundant] == spare
    else:
        conflict = {premise.name for premise in result.conflict}
        assert not grids(conflict)
        assert all(grids(conflict - {name}) for name in conflict)


@pytest.mark.parametrize("slices", [0, 5])
def test_explain_makes_the_pigeonhole_argument_for_a_last_box(slices, monkeypatch):
    monkeypatch.setattr(choice, "_SHARED_SLICES", slices)
    boxes = "\n".join(f"distinct boxes(3, 3)[{n}]" for n in range(1, 10))
    world = loads(f"grid 9x9\nsymbols 1..9\ndistinct rows\ndistinct cols\n{boxes}")
    assert [premise.source.line for premise in explain(world).redundant] == list(range(5, 14))


def test_explain_past_its_timeout_claims_nothing():
    result = explain(load("sudoku4"), timeout=0)
    assert (result.satisfiable, result.complete) == (None, False)
