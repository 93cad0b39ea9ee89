import re
from itertools import product

import numpy as np
import pytest

from gw.compiler.evaluator import obeyed
from gw.worlds.loading import loads
from gw.worlds.wording import in_words

CONDITIONS = [
    "sum(cells) == 3",
    "sum(cells) in 2..4",
    "2 * r1c1 - r1c2 - 3 * r2c2 < 1",
    "r1c1 * r1c2 + r2c1 >= r2c2",
    "max(cells) - min(cells) == 1",
    "abs(r1c1 - r1c2) > r2c1 - 1",
    "(sum(cells) - 7) % 3 == (r1c1 - r2c2 - r2c1) / 2 + 1",
    "count(cells, alphabet[2]) == 2",
    "r1c1 < r1c2 implies r2c1 != r2c2 and r1c1 == alphabet[1]",
    "(r1c1 == r1c2) + (r2c1 > r2c2) + r1c1 * r1c1 <= 1",
    "r1c1 + r1c2 in [1, 3, 5] and abs(r2c1 - r2c2) >= 2 and r1c1 - r2c1 != 1",
    "r1c1 != alphabet[1] or r1c2 != alphabet[3] or r2c2 != alphabet[2]",
]
STATEMENTS = [
    "forbid [1 2]",
    "forbid [x y; _ z] where x + y == 2 * z + 2",
    "forbid [1 2 3; _ 1 _]",
    "for a, b in moves(0, 1) { require b != a + 1 }",
    "for a, b in moves(1, -1) if (a.row + a.col) % 3 != 0 { require a + 2 * b != 7 }",
    "for r in [1, 3], c in [1, 2, 4] { require cell(r, c) + 2 * cell(r + 1, c + 1) != 3 }",
    "for c in cells { require count(around(c), 3) <= 5 }",
]


def words(text):
    world = loads(text)
    return in_words(world.rules, world.board)


def steps(sentence):
    """The moves that a paragraph's last sentence lists."""
    if "(rows down" in sentence:
        return [(0, 0), *map(eval, re.findall(r"\(-?\d+,-?\d+\)", sentence))]
    axes = []
    for way in ("rows down", "columns right"):
        found = re.search(rf"(-?\d+(?: (?:to|or) -?\d+)*) {way}", sentence)
        numbers = [*map(int, re.findall(r"-?\d+", found[1]))] if found else [0]
        axes.append(range(numbers[0], numbers[1] + 1) if found and " to " in found[1] else numbers)
    return list(product(*axes))


def follows(paragraph, board, grids):
    """Which grids obey a paragraph, as a reader would judge from its text alone."""
    claims, _, moves = paragraph.removesuffix(".").partition(". The same holds")
    code = []
    for claim in claims.split("; "):
        claim, _, named = claim.partition(", where ")
        code += [*re.split(r", (?=T\d+ = )", named), f"holds &= bool({claim})"]
    code, verdicts = compile("\n".join(code), "claims", "exec"), np.ones(len(grids), bool)
    for down, right in steps(moves):
        moved = np.roll(grids.reshape(-1, board.height, board.width), (-down, -right), (1, 2))
        for row, grid in enumerate(moved.reshape(grids.shape).tolist()):
            names = {board.cell_name(c): board.symbols[s] for c, s in enumerate(grid)}
            names |= {str(s): s for s in board.symbols} | {"holds": True}
            exec(code, names)
            verdicts[row] &= names["holds"]
    return verdicts


def assert_says_the_same(world, grids):
    said = np.ones(len(grids), bool)
    for paragraph in in_words(world.rules, world.board):
        said &= follows(paragraph, world.board, grids)
    assert said.tolist() == obeyed(world.constraints, grids, len(world.board.symbols)).tolist()
    return said


@pytest.mark.parametrize("symbols", ["1..3", "-2, 0, 1, 5", "red, green, blue"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_formula_holds_on_exactly_the_grids_of_its_rule(symbols, condition):
    world = loads(f"grid 2x2\nsymbols {symbols}\nrequire {condition}")
    assert_says_the_same(world, np.array([*product(range(len(world.board.symbols)), repeat=4)]))


@pytest.mark.parametrize("wrap", ["", "wrap"])
@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_pattern_is_said_once_and_holds_just_where_it_is_moved(statement, wrap):
    world = loads(f"grid 4x5 {wrap}\nsymbols 1..3\n{statement}")
    rng = np.random.default_rng(0)
    grids = np.array([rng.choice(3, 20, p=rng.dirichlet([0.6] * 3)) for _ in range(80)])
    assert 0 < assert_says_the_same(world, grids).mean() < 1
    assert len(in_words(world.rules, world.board)) <= (9 if "around" in statement else 1)


@pytest.mark.parametrize("condition", ["r1c1 in [1, 4]", "r1c2 - r1c1 in [1, 4]"])
def test_two_values_do_not_read_as_an_interval(condition):
    assert words(f"grid 1x2\nsymbols 1..6\nrequire {condition}")[0].endswith(" in {1, 4}.")


def test_a_term_that_recurs_is_named():
    lets = "".join(f"let a{n + 1} = (a{n} * a{n} + r2c1 + r2c2) % 5\n" for n in range(12))
    world = loads(f"grid 2x2\nsymbols 1..3\nlet a0 = r1c1 + r1c2\n{lets}require a12 >= 2")
    assert len(in_words(world.rules, world.board)[0]) < 1000
    assert_says_the_same(world, np.array([*product(range(3), repeat=4)]))


def test_a_rule_is_its_meaning_and_its_arguments():
    assert words("""
        grid 2x3
        symbols red, green, blue
        ## The area holds the colour n times
        rule Often(colour, n, area) { require count(area, colour) == n }
        ## The corners match.
        rule Corners { require r1c1 == r2c3 }
        rule Unexplained { apply Corners
          distinct rows
          distinct [rect(1, 1, 2, 2), [r1c2, r2c1, r2c3]] }
        apply Often(red, 1, row(1)), Often(blue, 0, [r2c2]), Unexplained
    """) == [
        "The area holds the colour n times. This holds for colour=red, n=1, area=[r1c1, r1c2, r1c3]"
        "; and for colour=blue, n=0, area=[r2c2].",
        "The corners match.",
        "No symbol repeats in a row.",
        "No symbol repeats in the rectangle from r1c1 to r2c2; "
        "No symbol repeats among r1c2, r2c1, r2c3.",
    ]


@pytest.mark.parametrize(
    ("top", "graph", "wanted"),
    [
        ("", "[c for c in cells if c == 1]", "each cell that holds 1 and, between those, a link w"),
        ("\nholes r2c2", "[c for c in cells if c > 0]", "each cell that holds 1 or 2 and"),
        ("", "[c for c in row(1) if c == 1]", "each cell among [r1c1, r1c2, r1c3] that holds 1"),
        (" wrap cols", "[c for c in cells if c == 1]", "side (the grid's left and right edges m"),
        (" wrap rows", "[c for c in cells if c == 1]", "side (the grid's top and bottom edges m"),
        ("", "[c for c in cells if c == c.row - 1]", "vertices [r1c1 if (r1c1 == 0), "),
        ("", "graph([c for c in cells if c == 1], moves(0, 1))", "links [r1c1-r1c2, r1c2-r1c3, "),
        ("", "graph(row(1), [[a, b] for a, b in pairs(row(1)) if a < b])", "r1c2 if (r1c1 < r1c2)"),
    ],
)
def test_a_graph_is_listed_only_where_it_is_not_plain(top, graph, wanted):
    assert wanted in str(words(f"grid 3x3{top}\nsymbols 0..2\nrequire connected({graph})"))
