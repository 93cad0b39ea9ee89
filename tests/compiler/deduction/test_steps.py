"""Each step's stated reasons alone force it: by the plain evaluator, or by a fresh solver."""

import json
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from random_ir import SHAPES, _grids, _Maker

from gw.compiler import Board, Grid, World, dig, ir, rate, solve
from gw.compiler.analysis.domains import domains_of
from gw.compiler.deduction import circuits
from gw.compiler.evaluator import obeyed
from gw.compiler.world import Rule
from gw.worlds import hint, load, loads, steps
from gw.worlds.exchange import import_puzzle

ESCARGOT = "1....7.9..3..2...8..96..5....53..9...1..8...26....4...3......1..4......7..7...3.."
GENRES = {
    "masyu": "grid 5x5\nuse genres/masyu\napply Masyu, WhitePearl(r3c3), BlackPearl(r1c1)",
    "kurodoko": "grid 5x5\nuse genres/kurodoko\napply Kurodoko, Sees(3, r2c2), Sees(5, r4c4)",
    "nurikabe": "grid 5x5\nuse genres/nurikabe\n"
    "apply Nurikabe([r1c1, r3c4, r5c2]), Island(3, r1c1), Island(4, r3c4), Island(3, r5c2)",
    "akari": "grid 5x5\nholes [r2c2, r4c4]\nuse genres/akari\napply Akari, Bulbs(2, r2c2)",
    "slitherlink": "grid 4x4\nuse genres/slitherlink\n"
    "apply Slitherlink, Sides(3, r1c1), Sides(2, r2c3), Sides(3, r3c2), Sides(1, r4c4)",
    "kenken": "grid 4x4\nuse genres/kenken\n"
    "apply KenKen, Times(12, [r1c1, r1c2, r2c1]), Minus(1, [r3c3, r4c3]), Plus(5, [r1c4, r2c4])",
}


def every_rule(rules):
    for rule in rules:
        yield rule
        yield from every_rule(rule.parts)


def check_path(world, puzzle, found, has_no_grid):
    """Reads only what a step states. Returns the kinds of the steps."""
    board = world.board
    number = {board.cell_name(cell): cell for cell in range(board.size)}
    stated = {}
    for rule in every_rule(world.rules):
        for constraint in rule.constraints:
            cells = tuple(map(board.cell_name, ir.cells_of(constraint)))
            stated.setdefault((rule.name, cells), []).append(constraint)

    def mask(symbols):
        return sum(1 << board.symbols.index(symbol) for symbol in symbols)

    known = domains_of(board, puzzle)
    filled = {cell for cell, held in enumerate(puzzle.cells) if held >= 0}
    for step in found.steps:
        cell = number[step.cell]
        assert cell not in filled
        reasons = [constraint for rule in step.rules for constraint in stated[rule]]
        for name, symbols in step.cells.items():
            assert not known[number[name]] & ~mask(symbols), f"{step}: {name} is not known"
            reasons.append(ir.Domain(number[name], mask(symbols)))
        denied = mask(step.struck)
        if step.symbol is not None:
            denied = mask(board.symbols) ^ mask([step.symbol])
            filled.add(cell)
        assert has_no_grid([*reasons, ir.Domain(cell, denied)]), step
        known[cell] &= ~denied
    assert len(filled) == board.size
    assert known == [1 << symbol for symbol in found.solution.cells]
    return Counter(step.kind for step in found.steps)


def check_by_solver(world, puzzle):
    def has_no_grid(constraints):
        alone = World("reasons", world.board, (Rule("reasons", tuple(constraints)),))
        return solve(alone, limit=1, engine="sat").status == "none"

    found = steps(world, puzzle, engine="sat")
    return check_path(world, puzzle, found, has_no_grid)


def random_puzzle(seed):
    """Random rules that one grid obeys, and the givens and pencil marks that single it out."""
    random = Random(seed)
    height, width, symbols = random.choice(SHAPES)
    board = Board(height, width, tuple(range(symbols)))
    maker, grids, rules = _Maker(random, board.size, symbols, seed % 2), _grids(board), []
    solution = grids[random.randrange(len(grids))]
    for _ in range(60):
        constraint = maker.constraint()
        left = grids[obeyed([constraint], grids, symbols)]
        if (
            len(ir.cells_of(constraint)) > 1
            and len(left) < len(grids)
            and (left == solution).all(axis=1).any()
        ):
            grids = left
            rules.append(Rule(f"R{len(rules)}", (constraint,)))
    masks = {}
    while len(others := grids[(grids != solution).any(axis=1)]):
        cell = random.choice(np.flatnonzero(others[0] != solution).tolist())
        masks[cell] = masks.get(cell, (1 << symbols) - 1) ^ 1 << int(others[0][cell])
        grids = grids[grids[:, cell] != others[0][cell]]
    given = {cell for cell in masks if random.random() < 0.3}
    cells = tuple(int(solution[cell]) if cell in given else -1 for cell in range(board.size))
    marks = tuple(sorted((cell, mask) for cell, mask in masks.items() if cell not in given))
    return World("random", board, tuple(rules)), Grid(board, cells, marks)


@pytest.mark.parametrize(
    "limits",
    [{}, {"_MOST_ROWS": 0}, {"_MOST_ROWS": 0, "_MOST_WAYS": 30}],
    ids=["tables", "gates", "too large"],
)
def test_on_random_worlds_the_reasons_force_each_step(limits, monkeypatch, request):
    def forget():
        for cached in (circuits.circuit_of, circuits._fillings, circuits._graph_circuit):
            cached.cache_clear()

    forget()
    request.addfinalizer(forget)
    for name, limit in limits.items():
        monkeypatch.setattr(circuits, name, limit)
    kinds = Counter()
    for seed in range(40 * len(limits), 40 * len(limits) + (10 if "_MOST_WAYS" in limits else 40)):
        world, puzzle = random_puzzle(seed)
        grids, symbols = _grids(world.board), len(world.board.symbols)

        def has_no_grid(constraints, grids=grids, symbols=symbols):
            return not obeyed(constraints, grids, symbols).any()

        kinds += check_path(world, puzzle, steps(world, puzzle, engine="sat"), has_no_grid)
    assert set(kinds) >= (
        {"search"} if "_MOST_WAYS" in limits else {"single", "rule", "refutation"}
    )


@pytest.mark.parametrize("genre", GENRES)
def test_in_genres_the_reasons_force_each_step(genre):
    world = loads(GENRES[genre])
    puzzles = [dug.puzzle for dug in dig(world, 2, seed=1, engine="sat")]
    assert set(sum((check_by_solver(world, p) for p in puzzles), Counter())) - {"single"}


@pytest.mark.parametrize("genre", ["hitori", "nurimisaki", "tapa"])
def test_in_published_puzzles_the_reasons_force_each_step(genre, cases):
    records = map(json.loads, (cases / "pencil.jsonl").read_text().splitlines())
    smallest = min((r for r in records if r["genre"] == genre), key=lambda r: r["rows"] * r["cols"])
    world = import_puzzle(smallest["url"]).world
    assert check_by_solver(world, Grid(world.board, (-1,) * world.board.size))["refutation"]


def test_a_step_that_no_trial_finds_rests_on_a_core_with_nothing_to_spare():
    world = loads(
        "grid 1x5\nsymbols 1..3\nrequire r1c1 != r1c2\n"
        + "".join(
            f"require r1c1 == 1 or r1c{a} != r1c{b}\n" for a in range(2, 6) for b in range(a + 1, 6)
        )
        + "require r1c2 == r1c1 + 1 or r1c1 > 1\n"
        + "".join(f"require r1c{a} == r1c2 or r1c1 > 1\n" for a in range(3, 6))
    )
    blank = Grid(world.board, (-1,) * 5)
    assert check_by_solver(world, blank)["search"]
    search = next(step for step in steps(world).steps if step.kind == "search")
    rules = [rule for rule in world.rules if rule.name in dict(search.rules)]
    supposed = [["."] * 5]
    supposed[0][int(search.cell[-1]) - 1] = search.struck[0]
    assert not search.cells
    for spared in rules:
        others = replace(world, base=tuple(rule for rule in rules if rule != spared))
        assert solve(others, " ".join(map(str, supposed[0])), engine="sat").solution


def test_the_engine_changes_no_step_and_no_rating():
    world = load("sudoku6")
    [dug] = dig(world, seed=3, difficulty="medium", engine="sat")
    for ask in (steps, hint, rate):
        assert ask(world, dug.puzzle, engine="sat") == ask(world, dug.puzzle, engine="cpsat")


def test_a_path_keeps_only_the_strikes_that_it_needs():
    found = steps(load("futoshiki"), engine="sat").steps
    for place, step in enumerate(found):
        assert step.symbol is not None or any(step.cell in s.cells for s in found[place + 1 :])


def test_a_rating_does_not_change_when_a_sudoku_is_turned_and_relabelled():
    world = load("sudoku9")
    [dug] = dig(world, seed=1, difficulty="hard", engine="sat")
    turned = np.rot90(np.array(dug.puzzle.cells).reshape(9, 9)).flatten().tolist()
    other = replace(dug.puzzle, cells=tuple(8 - held if held >= 0 else -1 for held in turned))
    assert rate(world, other, engine="sat") == rate(world, dug.puzzle, engine="sat")


def test_a_sudoku_that_needs_a_search_is_fiendish():
    assert rate(load("sudoku9"), ESCARGOT, engine="sat").word == "fiendish"


def test_a_timeout_is_unknown():
    world = load("sudoku9")
    assert {ask(world, ESCARGOT, timeout=0).status for ask in (steps, hint, rate)} == {"unknown"}


@pytest.mark.parametrize(("name", "least"), [("human-times", 0.6), ("explainer", 0.9)])
def test_ratings_agree_with_published_ones(name, least, cases, gw):
    from scipy.stats import spearmanr

    path = cases / "rated" / f"{name}.csv"
    lines = gw("rate", "sudoku9", path, "--json", "--engine", "sat").stdout.splitlines()
    values = [float(row.split(",")[1]) for row in path.read_text().splitlines()[1:]]
    assert spearmanr([json.loads(line)["difficulty"] for line in lines], values)[0] >= least
