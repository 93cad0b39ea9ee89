"""The statements of a generator, and its random choices."""

from random import Random

import pytest
from random_ir import random_world

from gw.compiler.counting import count
from gw.compiler.evaluator import obeyed
from gw.compiler.generating.sites import Sites
from gw.compiler.generating.solved import Reading
from gw.compiler.generating.source import instance_text
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.grounding.chance import Chance
from gw.dsl.diagnostics import InputError
from gw.worlds.generating import generate
from gw.worlds.loading import loads, program_of

SQUARE = (0, 1, 2, 1, 2, 0, 2, 0, 1)
HEAD = "grid 3x3\nsymbols 1..3\nuse variants\n"
HOLD = "rule Hold(x) { require r1c1 > 0 and r1c2 > 0 and sum(cells) >= 0 }\n"
UP = 'rule Up(n, c) {\nexpect n > 0, "too low"\nrequire c < n\n}\n'


def sites_of(text):
    return Sites(program_of(loads(text)._sources), Chance(0), LibraryCache())


def offered(text):
    return [instance_text(c) for c in sites_of(HEAD + text).clues(SQUARE, Chance(0))[0].clues]


def drawn(expression, keys=8, size=6):
    """Its value under each key, with a cell's number for the cell."""

    def plain(value):
        return tuple(map(plain, value)) if type(value) is tuple else getattr(value, "cell", value)

    sites = sites_of(f"grid {size}x{size}\nsymbols 1..2\n{HOLD}clues {{ Hold({expression}) }}")
    blocks = (sites.clues((0,) * size**2, Chance(key)) for key in range(keys))
    return [plain(found[0].clues[0].values[0]) for found in blocks]


def is_connected(cells, size=6):
    reached = [cells[0]]
    for cell in reached:
        near = [
            cell - size,
            cell + size,
            *(c for c in (cell - 1, cell + 1) if c // size == cell // size),
        ]
        reached += [other for other in near if other in cells and other not in reached]
    return len(reached) == len(cells)


@pytest.mark.parametrize(
    ("text", "clues"),
    [
        ("clues { LessThan(r1c1, r1c2), LessThan(r1c2, r1c1) }", ["LessThan(r1c1, r1c2)"]),
        ("clues { Cage(area=[r1c2, r1c3], total=?) }", ["Cage(5, [r1c2, r1c3])"]),
        ("clues { Cage(?, [r1c2, r2c1]) }", []),
        ("clues { XSum(?, row(2)) }", ["XSum(5, [r2c1, r2c2, r2c3])"]),
        ("clues { for c in row(1) if c > 1 { Odd(c) if c != 2 } }", ["Odd(r1c3)"]),
        ("clues { Odd([c for c in col(1) if c != 2]) }", ["Odd([r1c1, r3c1])"]),
        ("apply Odd(r1c1)\nclues { Odd(r1c1), Odd(unclued(row(1))[2]) }", ["Odd(r1c3)"]),
        ("rule Runs(n) { require runs(row(1), 2) == n }\nclues { Runs(?) }", ["Runs([1])"]),
        ('rule Up(n) {\nexpect n > 2, "no"\nrequire r1c2 < n\n}\nclues { Up(?) }', ["Up(3)"]),
        (
            f"{UP}clues {{ for c in row(1) {{ Up(?, c) }} }}",
            [f"Up({n + 1}, r1c{n})" for n in (1, 2, 3)],
        ),
    ],
)
def test_what_a_solution_offers(text, clues):
    assert offered(text) == clues


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("apply Cage(?, row(1))", "no solution to read `\\?` from"),
        ("clues { Difference(?, ?, r1c1) }", "one `\\?` at most"),
        ("clues { Cage(1 + ?, row(1)) }", "a whole argument"),
        ("clues all { Latin }", "`kept` or nothing"),
        ("clues { Odd(nowhere) }", "unknown name"),
        ("odds [1, 2, 3]", "belongs inside `solution"),
        ("solution { odds [1, 2] }", "each of the 3 symbols"),
        ("rule R { clues { Latin } }\napply R", "top level"),
        ("let c = pick(cells)", "a random choice cannot stand here"),
        ("clues { Odd(pick([])) }", "nothing to pick"),
        ("clues { Odd(cut(cells, [0], [])) }", "each from 1 up"),
        ("clues { Odd(fill(rows, 1..2)) }", "an item for each cell"),
        ("clues { Odd(fill(rows + cols + [diagonal, antidiagonal], 1..3)) }", "found no way"),
        ("clues { Cage(?, 7) }", "world.gw:4"),
        (UP + "clues { Up(0, r1c1), Up(?, r1c2) }", "too low"),
        ("let g = groups([c for c in cells if c == 1])", "may not depend"),
        ("layout x = sum(cells)\nrequire x == 18", "cannot be written down"),
    ],
)
def test_faults_are_reported(text, message):
    with pytest.raises(InputError, match=message):
        next(generate(loads(HEAD + text), seed=0))


def test_no_word_is_reserved_and_other_commands_see_the_base():
    names = "let clues = 1\nlet layout = 1\nlet odds = 1\nlet solution = 1\nlet kept = 1\n"
    world = loads(
        f"{HEAD}{names}apply Latin\nrequire r1c1 == clues * layout * odds * solution * kept"
    )
    assert (count(world).count, world.is_generator) == (4, False)
    world = loads(f"{HEAD}apply Latin\nsolution {{ require r1c1 == 1 }}\nclues {{ Odd(r1c1) }}")
    assert (count(world).count, world.is_generator) == (12, True)


def test_odds_of_zero_keep_a_symbol_for_where_it_must_stand():
    world = loads("grid 1x4\nsymbols 0..1\nrequire sum(cells) <= 3\nsolution { odds [0, 1] }")
    solutions = {puzzle.solution.line() for puzzle in generate(world, 30, seed=0)}
    assert solutions == {"0111", "1011", "1101", "1110"}


@pytest.mark.parametrize(
    ("expression", "sizes"),
    [
        ("cut(cells, [2, 3], [])", {1, 2, 3}),
        ("shake(boxes(2, 3))", {6}),
        ("grow(cells, diagonal, [2, 9])", set(range(1, 32))),
    ],
)
def test_pieces_are_connected_and_cover_the_grid(expression, sizes):
    layouts = drawn(expression)
    assert len(set(layouts)) == len(layouts)
    for pieces in layouts:
        assert sorted(cell for piece in pieces for cell in piece) == list(range(36))
        assert all(is_connected(piece) and len(piece) in sizes for piece in pieces)


def test_choices_keep_to_what_they_are_given():
    for pieces in drawn("cut(cells, 3, cols)"):
        assert all(len({cell % 6 for cell in piece}) == len(piece) for piece in pieces)
    for rooms in drawn("grow(cells, col(1), 6)"):
        assert [sum(cell % 6 == 0 for cell in room) for room in rooms] == [1] * 6
    for lines in drawn("paths(moves(0, 1), [3, 4])"):
        assert all(line == tuple(range(line[0], line[-1] + 1)) for line in lines)
        assert {3, 4} >= set(map(len, lines)) and len({*sum(lines, ())}) == len(sum(lines, ()))
    assert {len(set(cells)) for cells in drawn("some(cells, 5)")} == {5}


def test_fill_repeats_no_item_in_a_region():
    tables = drawn("fill(rows + cols, 1..6)")
    assert len(set(tables)) == len(tables)
    for table in tables:
        assert all(sorted(line) == [*range(1, 7)] for line in (*table, *zip(*table, strict=True)))


def test_each_call_and_round_chooses_for_itself():
    for picks in drawn(
        "[pick(1..999), pick(1..999)] + [pick(1..999) for i in 1..2, c in row(1)]", 2
    ):
        assert len(set(picks)) > 12


def test_a_reading_agrees_with_the_evaluator():
    graphs = loads(
        "grid 3x3\nsymbols 0..1\nlet on = [c for c in cells if c == 1]\nrequire connected(on)\n"
        "require joined(on, r1c1, r2c3)\nrequire area(on, r2c2) % 3 == 1"
    )
    random = Random(0)
    for world in [graphs] * 10 + [random_world(seed) for seed in range(40)]:
        symbols = len(world.board.symbols)
        grids = [tuple(random.choices(range(symbols), k=world.board.size)) for _ in range(8)]
        for constraint in world.constraints:
            expected = obeyed([constraint], grids, symbols).tolist()
            assert [Reading(grid)[constraint] for grid in grids] == expected
