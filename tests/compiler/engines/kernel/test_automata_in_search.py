from itertools import permutations
from random import Random

import numpy as np
import pytest
from programs import program
from random_ir import all_solutions, random_world

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging import Digger, sampling, uniform
from gw.compiler.engines import kernel
from gw.compiler.engines.kernel import KernelEngine, propagator_choice, tables
from gw.compiler.engines.sliced import finish
from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import NEVER
from gw.worlds import load, loads


def found(world, domains=None):
    solutions = list(KernelEngine(world).solutions(domains or domains_of(world.board), NEVER))
    assert len(solutions) == len(set(solutions))
    return set(solutions)


def automata_of(world):
    return finish(tables.drafting(world), NEVER).propagators.automata


@pytest.fixture
def only_automata(monkeypatch):
    monkeypatch.setattr(propagator_choice, "_form_of", lambda *_: None)


def test_random_worlds_have_the_evaluators_solutions_within_any_domains(only_automata):
    worlds = [random_world(seed, empty=seed % 8 == 0) for seed in range(400)]
    worlds += [loads(program(seed).source) for seed in range(40)]
    worlds = [world for world in worlds if kernel.supports(world) and automata_of(world)]
    assert len(worlds) > 150
    for seed, world in enumerate(worlds):
        expected, random = all_solutions(world), Random(seed)
        assert found(world) == expected, seed
        domains = [mask & ~(1 << random.randrange(12)) for mask in domains_of(world.board)]
        inside = {g for g in expected if all(m >> s & 1 for m, s in zip(domains, g, strict=True))}
        assert found(world, domains) == inside, seed


def test_random_worlds_are_dug_and_measured_as_by_sat(only_automata, monkeypatch):
    monkeypatch.setattr(sampling, "FEW_GRIDS", 1)
    monkeypatch.setattr(uniform, "CHEAP_WORK", 0)
    for world in filter(kernel.supports, map(random_world, range(80))):
        fast, slow = Digger(world, engine="kernel"), Digger(world, engine="sat")
        dug = fast.dig(0, range(4))
        assert np.array_equal(dug, slow.dig(0, range(4)))
        assert np.array_equal(fast.guesses(*dug), slow.guesses(*dug))


@pytest.mark.parametrize("seed", range(12))
def test_outside_clues_on_a_latin_square(seed, only_automata):
    random, latin = Random(seed), "grid 4x4\nsymbols 1..4\ndistinct rows + cols\nuse outside\n"
    kinds = ["Sandwich(0, {})", "Sandwich(3, {})", "Skyscraper(2, {})", "XSum(6, {})"]
    lines = ["row(1)", "reverse(row(1))", "col(3)", "reverse(col(2))", "diagonal"]
    clues = [random.choice(kinds).format(line) for line in random.sample(lines, 3)]
    world, squares = loads(f"{latin}apply {', '.join(clues)}"), np.array(list(found(loads(latin))))
    expected = squares[obeyed(world.constraints, squares, 4)]
    assert found(world) == set(map(tuple, expected.tolist()))


def test_clues_at_both_ends_of_a_long_line():
    clues = "Skyscraper(3, row(1)), Skyscraper(2, reverse(row(1))), Sandwich(9, row(1))"
    world = loads(f"grid 1x7\nsymbols 1..7\ndistinct cells\nuse outside\napply {clues}")
    lines = np.array(list(permutations(range(7))))
    assert len(automata_of(world)) == 3
    assert found(world) == set(map(tuple, lines[obeyed(world.constraints, lines, 7)].tolist()))


def test_takuzu_has_an_automaton_for_each_line_and_each_two():
    assert len(automata_of(load("takuzu", let={"n": 10}))) == 20 + 90
    small = load("takuzu", let={"n": 4})
    assert automata_of(small) and found(small) == all_solutions(small)
    assert len(found(load("takuzu"))) == 4_140


@pytest.mark.parametrize(
    "world",
    [
        load("takuzu", let={"n": 8}),
        load("sudoku9", rules=["Sandwich(15, row(2))", "Skyscraper(4, col(3))"], use=["outside"]),
    ],
    ids=["takuzu", "outside"],
)
def test_the_kernel_digs_lines_as_sat_does(world, monkeypatch):
    monkeypatch.setattr(sampling, "FEW_GRIDS", 1)
    monkeypatch.setattr(uniform, "CHEAP_WORK", 0)
    fast, slow = Digger(world, engine="kernel"), Digger(world, engine="sat")
    dug = fast.dig(0, range(2))
    assert np.array_equal(dug, slow.dig(0, range(2)))
    assert np.array_equal(fast.guesses(*dug), slow.guesses(*dug))
