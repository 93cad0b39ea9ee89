from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from random_ir import all_solutions, random_world
from scipy.stats import chisquare
from variants import solutions_of, variant

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging import Digger, bulk, dig, digger, sampling, uniform
from gw.compiler.digging.symmetry import orbits_of
from gw.compiler.engines.sat.engine import SatEngine
from gw.compiler.grid import Board
from gw.compiler.reading import as_grid
from gw.compiler.support.jobs import NEVER, JobError, OutOfTime
from gw.dsl.diagnostics import InputError
from gw.worlds.loading import load, loads

LINKED = load("paper").with_rules(["BoxesRect2x3", "RowLink(1,6,k=3)"])
CAGED = loads(
    "use sudoku6\nrequire r1c1 + r1c2 + r2c1 == 9\nrequire r3c3 < r4c4\nrequire r5c5 + r5c6 == r6c1"
)


def same(one, other):
    return all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


def completions(puzzle, grids):
    return int(((grids == puzzle) | (puzzle < 0)).all(axis=1).sum())


@pytest.fixture
def never_listed(monkeypatch):
    """Sample small worlds as if they were large."""
    monkeypatch.setattr(sampling, "FEW_GRIDS", 1)
    monkeypatch.setattr(uniform, "CHEAP_WORK", 0)


@pytest.mark.parametrize("symmetry", ["none", "rotate180"])
def test_minimal_puzzles_are_unique_and_minimal_among_all_grids(symmetry):
    cases = [(w, all_solutions(w)) for w in map(random_world, range(40))]
    cases += [(w, solutions_of(w)) for w in map(variant, range(8))]
    for world, solutions in cases:
        if not solutions:
            continue
        grids = np.array(list(solutions))
        dug = Digger(world).dig(0, range(3), None, symmetry)
        for puzzle, solution in zip(*dug, strict=True):
            assert tuple(solution) in solutions
            assert completions(puzzle, solution[None]) == completions(puzzle, grids) == 1
            for orbit in map(list, orbits_of(world.board, symmetry)):
                assert len(set(puzzle[orbit] < 0)) == 1
                fewer = puzzle.copy()
                fewer[orbit] = -1
                assert puzzle[orbit[0]] < 0 or completions(fewer, grids) > 1


@pytest.mark.parametrize(
    "world", [LINKED, CAGED, load("windoku")], ids=["links", "sums", "windoku"]
)
@pytest.mark.parametrize("blanks, symmetry", [(None, "none"), (range(14, 25), "rotate90")])
def test_the_kernel_and_sat_dig_the_same(world, blanks, symmetry):
    fast, slow = Digger(world, engine="kernel"), Digger(world, engine="sat")
    dug = fast.dig(7, range(4), blanks, symmetry)
    assert same(dug, slow.dig(7, range(4), blanks, symmetry))
    assert np.array_equal(fast.guesses(*dug), slow.guesses(*dug))
    assert np.array_equal(fast.singles(dug.puzzles), slow.singles(dug.puzzles))
    assert same(fast.solve(dug.puzzles), slow.solve(dug.puzzles))


def test_every_engine_samples_and_digs_the_same_by_search(never_listed):
    for seed in range(30):
        if solutions_of(world := variant(seed)):
            engines = ("kernel", "sat", "cpsat") if seed < 2 else ("kernel", "sat")
            first, *others = (Digger(world, engine=e).dig(1, range(2)) for e in engines)
            assert all(same(first, other) for other in others), seed


def test_the_kernel_counts_guesses_as_they_are_defined():
    guessed = 0
    for world in [*map(variant, range(30, 60)), *map(random_world, range(60))]:
        fast, slow = Digger(world), Digger(world, engine="sat")
        if fast.count(1):
            puzzles, solutions = fast.dig(0, range(6))
            puzzles[3:, : world.board.size // 2] = -1
            guesses = fast.guesses(puzzles, solutions)
            assert np.array_equal(guesses, slow.guesses(puzzles, solutions))
            guessed += guesses.sum()
    assert guessed > 100


def test_worker_processes_dig_the_same():
    world = load("sudoku4")
    assert list(dig(world, 40, seed=3, engine="sat", jobs=2)) == list(dig(world, 40, seed=3))


def test_sampling_survives_many_dead_ends():
    world = load("sudoku9", rules=["AntiKnight"], use=["chess"])
    fast, slow = (Digger(world, engine=e).sample(3, range(3)) for e in ("kernel", "sat"))
    assert np.array_equal(fast, slow)


def test_rows_too_hard_for_one_call_come_out_the_same(monkeypatch):
    expected = Digger(LINKED).dig(2, range(20))
    monkeypatch.setattr(bulk, "CALL_FUEL", 1_500)
    starved = Digger(LINKED)
    assert same(starved.dig(2, range(20)), expected)
    assert (starved.solve(expected.puzzles)[0] == 1).all()


def test_a_puzzle_depends_on_its_index_alone():
    blanks = range(26, 30)  # Deep enough that most puzzles take several tries.
    whole = Digger(LINKED).dig(5, range(600), blanks)
    parts = list(Digger(LINKED).batches(5, range(600), blanks, jobs=3))
    assert same(whole, map(np.concatenate, zip(*parts, strict=True)))
    assert same(Digger(LINKED).dig(5, range(590, 593), blanks), (a[590:593] for a in whole))
    assert not same(whole, Digger(LINKED).dig(6, range(600), blanks))


def test_grids_that_are_not_wanted_are_drawn_again():
    def starts_low(grids):
        return grids[:, 0] == 0

    whole = Digger(LINKED).dig(5, range(60), range(26, 30), where=starts_low)
    assert starts_low(whole.solutions).all() and len(np.unique(whole.solutions, axis=0)) > 50
    part = Digger(LINKED, engine="sat").dig(5, range(7, 9), range(26, 30), where=starts_low)
    assert same(part, (array[7:9] for array in whole))


def test_blanks_are_spread_evenly_over_their_range():
    puzzles = Digger(LINKED).dig(0, range(2200), range(14, 25)).puzzles
    counts = Counter((puzzles < 0).sum(axis=1).tolist())
    assert sorted(counts) == list(range(14, 25))
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_dug_windokus_are_unique_by_sat():
    world = load("windoku")
    solver = SatEngine(world)
    for dug in dig(world, 10, seed=0, engine="kernel"):
        assert list(solver.solutions(domains_of(world.board, dug.puzzle), NEVER)) == [
            dug.solution.cells
        ]


@pytest.mark.parametrize("engine", ["kernel", "sat"])
def test_an_unreachable_target_names_the_best_count(engine, monkeypatch):
    monkeypatch.setattr(digger, "TRIES", 300)
    with pytest.raises(JobError, match="13 blanks in 300 tries: the best was 12"):
        list(dig(load("sudoku4"), 50, blanks=13, seed=0, engine=engine))


def test_slow_tries_are_given_up_sooner(monkeypatch):
    monkeypatch.setattr(digger, "PATIENCE_SECONDS", -1)
    with pytest.raises(JobError, match="in 3 tries"):
        list(dig(load("sudoku4"), blanks=13, seed=0))


@pytest.mark.parametrize("engine", ["kernel", "sat"])
def test_an_empty_world_says_so(engine):
    with pytest.raises(JobError, match="has no grids"):
        dig(loads("grid 1x3\nsymbols 1..2\ndistinct cells"), engine=engine)


def test_givens_play_no_part():
    world = load("sudoku6")
    given = replace(world, givens=as_grid(world.board, "11" + "." * 34))
    assert list(dig(given, seed=1, engine="sat")) == list(dig(world, seed=1, engine="sat"))


def test_a_world_that_the_kernel_cannot_take_goes_to_sat():
    sums = loads("grid 1x3\nsymbols 0..19\nrequire (r1c1 + r1c2) % 20 == r1c3")
    assert {dug.clues for dug in dig(sums, 5, seed=0)} == {2}


def test_a_fresh_seed_is_reported_and_repeats():
    (first,) = dig(LINKED, blanks=20)
    assert first.clues == 16 and [first] == list(dig(LINKED, blanks=20, seed=first.seed))


def test_a_timeout_ends_digging_on_every_thread():
    with pytest.raises(OutOfTime):
        for _ in dig(load("sudoku9"), 10**9, seed=0, jobs=2, timeout=0.2):
            pass


@pytest.mark.parametrize("engine", ["kernel", "sat"])
def test_singles_and_guesses(engine):
    world = load("sudoku4")
    solved, solver = as_grid(world.board, "1234341221434321").cells, Digger(world, engine=engine)
    texts = [".2343.1221.3432.", ".2.4.4.221434321", "11" + "." * 14, ".....1......" + "..1."]
    puzzles = np.array([as_grid(world.board, text).cells for text in texts])
    filled = solver.singles(puzzles)
    assert tuple(filled[0]) == solved and np.array_equal(filled[1:3], puzzles[1:3])
    assert np.flatnonzero(filled[3] == 0).tolist() == [3, 5, 8, 14]  # Hidden singles alone.
    assert solver.guesses(puzzles[:2], [solved, solved]).tolist() == [0, 1]
    assert solver.solve(puzzles, limit=5)[0].tolist() == [1, 2, 0, 5]


@pytest.mark.parametrize(
    "symmetry, cells",
    [
        ("rotate180", {1, 14}),
        ("rotate90", {1, 7, 14, 8}),
        ("mirror", {1, 2}),
        ("flip", {1, 13}),
        ("diagonal", {1, 4}),
        ("antidiagonal", {1, 11}),
        ("full", {1, 2, 4, 7, 8, 11, 13, 14}),
    ],
)
def test_the_cells_that_each_symmetry_ties_to_r1c2(symmetry, cells):
    assert set(orbits_of(Board(4, 4, (1, 2)), symmetry)[1]) == cells


@pytest.mark.parametrize(
    "options, message",
    [
        ({"blanks": 7}, "cannot have 7 blanks"),
        ({"blanks": range(4, 2)}, "from low to high"),
        ({"blanks": 3, "symmetry": "rotate180"}, "no pattern with this symmetry has 3 blanks"),
        ({"symmetry": "rotate90"}, "needs a square grid"),
        ({"symmetry": "spiral"}, "not a symmetry"),
        ({"engine": "z3"}, "no engine"),
        ({"jobs": 0}, "jobs must be"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        dig(loads("grid 2x3\nsymbols 1..3\ndistinct rows"), **options)


@pytest.mark.parametrize("puzzles", [[[0] * 15], [[4] * 16], [[-2] * 16], [[0.5] * 16]])
def test_arrays_that_do_not_fit_never_reach_the_kernel(puzzles):
    with pytest.raises(InputError):
        Digger(load("sudoku4")).solve(puzzles)
