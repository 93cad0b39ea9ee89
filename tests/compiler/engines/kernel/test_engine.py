from itertools import islice
from random import Random

import numpy as np
import pytest
from programs import program
from published import records, with_library
from random_ir import all_solutions, random_world
from variants import latin_squares, solutions_of, variant

from gw.compiler.analysis.domains import domains_of
from gw.compiler.engines import choice, kernel
from gw.compiler.engines.kernel import KernelEngine, cache, engine, tables
from gw.compiler.engines.kernel.layouts import Clauses, Network
from gw.compiler.support.jobs import NEVER, Deadline, OutOfTime
from gw.dsl.diagnostics import InputError
from gw.worlds.loading import load, loads


def found(world, domains=None):
    solutions = list(KernelEngine(world).solutions(domains or domains_of(world.board), NEVER))
    assert len(solutions) == len(set(solutions))
    return set(solutions)


@pytest.fixture(params=[Clauses, Network], ids=["clauses", "network"])
def layout(request, monkeypatch):
    """Use this layout wherever it can hold the world."""
    monkeypatch.setattr(tables, "_needs_arcs", lambda relations: request.param is Network)
    return request.param


def test_random_constraints_have_the_evaluators_solutions(layout):
    worlds = [random_world(seed, empty=seed % 8 == 0) for seed in range(400)]
    worlds = list(filter(kernel.supports, worlds))
    assert len(worlds) > 300
    for world in worlds:
        assert found(world) == all_solutions(world), world.constraints


def test_random_programs_have_their_meaning(layout):
    compared = 0
    for seed in range(40):
        written = program(seed, kernel=layout is Clauses)
        world = loads(written.source)
        assert kernel.supports(world) or layout is Network
        if kernel.supports(world):
            assert found(world) == written.grids, written.source
            compared += bool(written.grids) and type(KernelEngine(world).tables(NEVER)) is layout
    assert compared >= 15


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_variants_have_the_evaluators_solutions_within_any_domains(first):
    for seed in range(first, first + 50):
        world, random = variant(seed), Random(seed)
        expected = solutions_of(world)
        assert found(world) == expected, seed
        domains = [mask & ~(1 << random.randrange(12)) for mask in domains_of(world.board)]
        inside = {g for g in expected if all(m >> s & 1 for m, s in zip(domains, g, strict=True))}
        assert found(world, domains) == inside, seed


def test_overlapping_groups_have_the_evaluators_solutions(layout):
    """Here candidates lock, and a symbol has fewer places in a group than a cell has symbols."""
    sizes = set()
    for seed in range(20):
        random = Random(seed)
        square = random.choice(latin_squares(5))
        lines = ["grid 5x5", "symbols 1..5", "distinct rows + cols"]
        for size in 5, 5, 4, 3, 2:
            cells = [random.choice(np.flatnonzero(square == s)) for s in range(size)]
            lines.append(f"distinct [{', '.join(f'r{c // 5 + 1}c{c % 5 + 1}' for c in cells)}]")
        world = loads("\n".join(lines))
        domains = [random.randrange(32) | random.randrange(32) | 1 << int(s) for s in square]
        expected = solutions_of(world)
        inside = {g for g in expected if all(m >> s & 1 for m, s in zip(domains, g, strict=True))}
        assert isinstance(KernelEngine(world).tables(NEVER), layout)
        assert found(world) == expected and found(world, domains) == inside, seed
        sizes.add(len(inside))
    assert 1 in sizes and len(sizes) > 5


@pytest.mark.parametrize(
    "rule",
    [
        "distinct cells\nrequire sum(cells) == 25",
        "distinct cells\nrequire r1c1 + r1c2 == r1c3",
        "require r1c1 + r1c2 - 3 * r1c3 in 4..6",
        "require r1c1 * r1c2 % 7 == r1c3",
        "require r1c1 > r1c2 + 5\nlink r1c2 -> r1c3 by 9",
        "distinct cells\nrequire max(cells) - min(cells) == 2",
        "distinct cells\nrequire max(cells) - r1c2 == 2",
        "require 4000 * r1c1 + 4100 * r1c2 + r1c3 >= 100000",
        "require r1c1 == 17",
    ],
)
@pytest.mark.parametrize("symbols", [15, 16])
def test_the_widest_alphabets(rule, symbols, layout):
    world = loads(f"grid 1x3\nsymbols 1..{symbols}\n{rule}")
    assert found(world) == all_solutions(world)


@pytest.mark.parametrize(
    "rule, grids",
    [
        ("link r1c1 -> r1c2\nlink r1c2 -> r1c3 by 1\nlink r1c3 -> r1c1", 0),
        ("link r1c1 -> r1c2\ndistinct cells", 0),
        ("link r1c1 -> r1c2 by 1\ndistinct cells", 3),
        ("link r1c1 -> r1c2 by 1\nrestrict r1c2 to [1]", 3),
    ],
)
def test_linked_cells_share_their_conflicts(rule, grids):
    assert len(found(loads(f"grid 1x3\nsymbols 1..3\n{rule}"))) == grids


def test_a_search_paused_at_every_step_loses_nothing(monkeypatch, layout):
    monkeypatch.setattr(engine, "FIRST_SLICE", 1)
    monkeypatch.setattr(engine, "LONGEST_SLICE", 1)
    world = load("sudoku4")
    assert isinstance(KernelEngine(world).tables(NEVER), layout)
    assert len(found(world)) == 288


def test_auto_loses_nothing_when_the_engines_take_turns(monkeypatch):
    cache.load(NEVER)
    monkeypatch.setattr(choice, "_HEAD_START", 0)
    monkeypatch.setattr(engine, "FIRST_SLICE", 1)
    monkeypatch.setattr(engine, "LONGEST_SLICE", 1)
    for seed in range(30):
        world = variant(seed)
        auto, anything = choice.AutoEngine(world), domains_of(world.board)
        assert sorted(auto.solutions(anything, NEVER)) == sorted(solutions_of(world)), seed
        assert max(auto.tally(anything)) == len(solutions_of(world)), seed


@pytest.mark.parametrize("seconds_left, loads_it", [(0.5, False), (60, True)])
def test_auto_loads_the_kernel_only_with_time_to_spare(seconds_left, loads_it, monkeypatch):
    monkeypatch.setattr(kernel, "seconds_to_start", lambda *_: kernel.LOADING_SECONDS)
    monkeypatch.setattr(choice.AutoEngine, "_work_ahead", lambda self: 5)
    monkeypatch.setattr(Deadline, "remaining", seconds_left)
    world = load("sudoku4")
    auto = choice.AutoEngine(world)
    assert auto.find(domains_of(world.board), Deadline()) is not None
    assert auto.used_kernel == loads_it


def test_tally_counts_the_papers_example_world():
    world = load("paper").with_rules(["BoxesRect2x3", "RowLink(1,6,k=3)"])
    assert max(KernelEngine(world).tally(domains_of(world.board))) == 144_000


def test_a_batch_vouches_only_for_what_it_has_proved_unique(monkeypatch):
    solved = (0, 1, 2, 3, 2, 3, 0, 1, 1, 0, 3, 2, 3, 2, 1, 0)
    unique, several, none = (-1, *solved[1:]), (-1,) * 16, (1, *solved[1:])
    solver = KernelEngine(load("sudoku4"))
    assert solver.unique_solutions([several, unique, none], NEVER) == [None, solved, None]
    for fuel in range(1, 400, 7):  # Some run out between the first solution and the second.
        monkeypatch.setattr(engine, "LONGEST_SLICE", fuel)
        assert solver.unique_solutions([several], NEVER) == [None]


def test_a_deadline_ends_a_long_search():
    pigeons = loads(
        "grid 1x17\nsymbols 1..16\nfor a in cells, b in cells if a.col < b.col { require a != b }"
    )
    solver = KernelEngine(pigeons)
    cache.load(NEVER)
    with pytest.raises(OutOfTime):
        solver.find(domains_of(pigeons.board), Deadline.after(0.05))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("grid 1x2\nsymbols 1..17", "more than 16 symbols"),
        ("grid 33x32\nsymbols 0..1", "more than 1,024 cells"),
        (
            "grid 5x5\nsymbols 1..9\nrequire sum([a * b for a in row(1), b in col(2)]) == 500",
            "a \\* b",
        ),
    ],
)
def test_a_world_that_does_not_fit_is_refused_with_the_cause(text, cause):
    world = loads(text)
    assert not kernel.supports(world)
    with pytest.raises(InputError, match=cause):
        KernelEngine(world)


def test_published_killers_and_arrows(cases):
    kinds = {"killer", "little_killer", "arrow", "renban"}
    chosen = [r for r in records(cases) if kinds & {c["kind"] for c in r["constraints"]}]
    worlds = [(record, loads(with_library(record))) for record in chosen]
    solved = 0
    for record, world in worlds:
        if kernel.supports(world):
            grids = KernelEngine(world).solutions(domains_of(world.board, world.givens), NEVER)
            assert list(islice(grids, 2)) == [tuple(np.ravel(record["solution"]) - 1)]
            solved += 1
    assert solved >= 12
