import re
from math import comb, factorial
from pathlib import Path

import pytest
from programs import program
from random_ir import all_solutions, random_world

from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.independence import split
from gw.compiler.counting import Count, count, frontier, totals
from gw.compiler.support.jobs import NEVER
from gw.worlds.loading import load, loads

COUNTED = sorted((Path(__file__).parents[1] / "fixtures" / "counted").glob("*.gw"))
LINE_SUMS = "symbols 0..1\nfor line in rows + cols {{ require {} }}"


@pytest.fixture
def sweep_alone(monkeypatch):
    monkeypatch.setattr(totals, "_HEAD_START", 1e9)


@pytest.mark.parametrize("path", COUNTED, ids=lambda path: path.stem)
def test_a_world_has_the_count_in_its_header(path):
    expected = int(re.search(r"# grids: (\d+)", path.read_text())[1])
    assert count(load(path)) == Count(expected, exact=True)


@pytest.mark.parametrize(
    "source, expected",
    [
        ("grid 6x6\nsymbols 1..6\ndistinct rows + cols", 812_851_200),  # OEIS A002860
        ("grid 8x8\nsymbols 0..1\nforbid [1 1] rotated", 660_647_962_955),  # A006506
        ("grid 8x8\n" + LINE_SUMS.format("sum(line) == 4"), 116_963_796_250),
        ("grid 10x10\n" + LINE_SUMS.format("sum(line) % 2 == 0"), 2**81),
        ("grid 9x9\n" + LINE_SUMS.format("sum(line) == 1"), factorial(9)),
        ("grid 8x8\nsymbols 0..1\nrequire sum(cells) == 32", comb(64, 32)),
        ("grid 6x6\nsymbols 0..1\nrequire any([c == 1 for c in cells])", 2**36 - 1),
        ("grid 60x2\nsymbols 1..3\nforbid [x x] rotated", 6 * 3**59),
        ("grid 2x60\nsymbols 1..3\nforbid [x x] rotated", 6 * 3**59),
        ("grid 4x4\nsymbols 1..16\ndistinct cells", factorial(16)),
        ("grid 20x20\nsymbols 1..3\nforbid [x x]", (3 * 2**19) ** 20),
        ("grid 1x3\nsymbols 0..96\nrequire sum(cells) % 97 == 0", 97**2),
        ("grid 1x3\nsymbols 0..96\ndistinct cells\nrequire r1c1 < r1c2", comb(97, 2) * 95),
    ],
)
def test_known_counts(source, expected, sweep_alone):
    assert count(loads(source)) == Count(expected, exact=True)


@pytest.mark.parametrize("seed", range(150))
def test_the_sweep_agrees_with_the_evaluator(seed, sweep_alone):
    for world in (random_world(seed), loads(program(seed).source)):
        expected = all_solutions(world)
        assert count(world) == Count(len(expected), exact=True)


@pytest.mark.parametrize("seed", range(150, 190))
def test_layers_in_pieces_and_listing_by_engines_agree(seed, sweep_alone, monkeypatch):
    monkeypatch.setattr(frontier, "_WHOLE_LAYER", 200)
    monkeypatch.setattr(frontier, "_BATCH", 16)
    written = program(seed)
    world = loads(written.source)
    for engine in ("auto", "sat", "cpsat"):
        assert count(world, engine=engine) == Count(len(written.grids), exact=True)


@pytest.mark.parametrize(
    "rules, copies",
    [
        ("distinct rows + cols", 24),
        ("distinct rows + cols\nrestrict r1c1 to [1]", 6),
        ("distinct rows + cols\nlink r1c1 -> r2c2 by 1", 4),
        ("distinct rows + cols\nrequire r1c1 < r2c2", 1),
        ("for line in rows + cols, s in alphabet { require count(line, s) == 1 }", 4),
    ],
)
def test_relabelling_is_used_only_where_the_rules_allow_it(rules, copies):
    world = loads(f"grid 4x4\nsymbols 1..4\n{rules}")
    assert split(world, domains_of(world.board), NEVER)[-1].copies == copies


def test_a_puzzle_is_counted_and_replaces_the_givens():
    world = loads('grid 4x4\nsymbols 1..4\ndistinct rows + cols\ngiven "1234 2... .... ...."')
    assert count(world).count == 8
    assert count(world, "1...............").count == 144
    assert count(world, "11..............") == Count(0, exact=True)


def test_a_limit_or_a_timeout_gives_a_lower_bound():
    assert count(load("sudoku4"), limit=288) == Count(288, exact=True)
    assert count(load("sudoku4"), limit=287) == Count(287, exact=False)
    assert count(load("sudoku9"), limit=10**6) == Count(10**6, exact=False)
    stopped = count(load("sudoku9"), timeout=0.3)
    assert not stopped.exact
    assert stopped.count % factorial(9) == 0
    assert count(load("sudoku4"), timeout=0) == Count(0, exact=False)


def test_an_empty_part_makes_every_bound_zero():
    world = loads("grid 4x9\nsymbols 1..9\ndistinct row(1)\nrequire sum(row(2)) * r2c1 == 83")
    assert count(world, limit=5) == Count(0, exact=True)


def test_a_count_of_thousands_of_digits_prints():
    assert len(str(count(loads("grid 64x64\nsymbols 1..64"))).split()[0]) == 7399
