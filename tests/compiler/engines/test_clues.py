from dataclasses import replace
from random import Random

import pytest
from random_ir import all_solutions, random_world

from gw.compiler import Grid, explain, limits
from gw.compiler.analysis.domains import confined, domains_of
from gw.compiler.engines import choice, kernel
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.clues import denial, givens
from gw.compiler.engines.sat import cadical
from gw.compiler.support.jobs import NEVER, Deadline, OutOfTime
from gw.dsl import InputError
from gw.worlds.loading import load, loads


@pytest.mark.parametrize("name", [*choice.ENGINES, "hard"])
def test_a_verdict_is_a_solution_or_a_core_that_has_none(name, monkeypatch):
    if name == "hard":
        monkeypatch.setattr(choice, "_SHARED_SLICES", 0)
    answers = []
    for seed in range(12 if name == "cpsat" else 30):
        whole, random = random_world(seed), Random(seed)
        if name == "kernel" and not kernel.supports(whole):
            continue
        board, world = whole.board, replace(whole, base=whole.base[1::2])
        grid = Grid(board, tuple(random.choices(range(len(board.symbols)), k=board.size)))
        pool = [*whole.base, *givens(grid), *(denial(rule, board) for rule in whole.base[::2])]
        engine = open_engine(world, "auto" if name == "hard" else name)
        for turn in range(6):
            clues = random.sample(pool, random.randint(0, 3))
            domains = [mask & ~(turn % 2 << random.randrange(9)) for mask in domains_of(board)]
            expected = all_solutions(confined(replace(world, added=tuple(clues)), domains))
            verdict = engine.decide(clues, NEVER, domains if turn % 2 else None)
            answers.append(bool(expected))
            if expected:
                assert verdict.solution in expected and not verdict.core
            else:
                assert verdict.solution is None
                assert list(verdict.core) == [clue for clue in clues if clue in verdict.core]
                assert not all_solutions(confined(replace(world, added=verdict.core), domains))
        assert set(engine.solutions(domains_of(board), NEVER)) == all_solutions(world)
    assert min(answers.count(True), answers.count(False)) >= 10


@pytest.mark.parametrize("name", ["auto", "sat"])
def test_sat_keeps_one_solver_and_blames_only_what_it_used(name, monkeypatch):
    world = load("sudoku4")
    clues = givens(Grid(world.board, (0, -1, -1, 0, *[-1] * 11, 2)))
    engine = open_engine(world, name)
    assert engine.decide(clues[1:], NEVER).solution
    monkeypatch.delattr(cadical, "Cadical195")
    assert [clue.name for clue in engine.decide(clues, NEVER).core] == ["r1c1=1", "r1c4=1"]


def test_a_pencil_mark_is_a_clue_and_a_hole_is_none():
    world = loads("grid 1x4\nsymbols 1..3\nholes r1c4\ndistinct cells")
    puzzle = Grid(world.board, (0, -1, -1, 0), marks=((1, 0b011), (2, 0b011)))
    names = ["r1c1=1", "r1c2 in [1, 2]", "r1c3 in [1, 2]"]
    assert [clue.name for clue in givens(puzzle)] == names
    assert [clue.name for clue in explain(world, puzzle).conflict] == ["distinct cells", *names]
    assert open_engine(world, "sat").decide([], NEVER).solution[3] == 0


def test_a_clue_that_ran_out_of_time_or_clauses_can_be_asked_again(monkeypatch):
    world = loads("grid 1x4\nsymbols 1..9\nrequire sum(cells) == 36")
    engine = open_engine(replace(world, base=()), "sat")
    assert engine.decide([], NEVER).solution
    with pytest.raises(OutOfTime):
        engine.decide(world.rules, Deadline.after(0))
    assert engine.decide(world.rules, NEVER).solution == (8, 8, 8, 8)
    monkeypatch.setattr(limits, "CLAUSES", 200)
    with pytest.raises(InputError, match="world.gw:3"):
        open_engine(replace(world, base=()), "sat").decide(world.rules, NEVER)
