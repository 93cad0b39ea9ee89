"""Functions, choices and lists that depend on cells, against plain Python over all grids."""

import math
import random
from itertools import groupby, product, takewhile

import pytest
from meanings import grids_of, spelt

from gw.compiler import count
from gw.dsl import InputError
from gw.worlds.loading import loads


def runs(line, symbol=1):
    return [len(list(run)) for held, run in groupby(line) if held == symbol]


def loop_runs(line):
    cut = next((i for i, held in enumerate(line) if held != 1), 0)
    return runs(line[cut:] + line[:cut])


def above(line, floor=0):
    return [held for held in line if held > floor]


LINE = "grid 1x5\nsymbols -1..2\nlet a = r1c1\nlet b = r1c2\nlet c = r1c3\n"
LINE += "let up = [x for x in cells if x > 0]\nlet loop = cells + [a]\n"
MEANINGS = {
    "(a if b > 0 else c) == r1c4": lambda g: (g[0] if g[1] > 0 else g[2]) == g[3],
    "a > b if c == 0 else a < r1c5": lambda g: g[0] > g[1] if g[2] == 0 else g[0] < g[4],
    "(3 if a > b else -2 if b > c else 1) + r1c4 > 1": lambda g: (
        (3 if g[0] > g[1] else -2 if g[1] > g[2] else 1) + g[3] > 1
    ),
    "([a, b] if c > 0 else [b, 1]) == [r1c4, r1c5]": lambda g: (
        (g[:2] if g[2] > 0 else (g[1], 1)) == g[3:]
    ),
    "(cells[9] if width > 8 else a) == 1": lambda g: g[0] == 1,
    "(a if b > 7 else c) == (b if b < 7 else 0)": lambda g: g[2] == g[1],
    "a > b xor b > c": lambda g: (g[0] > g[1]) != (g[1] > g[2]),
    "a > 0 xor b > 0 xor c > r1c4": lambda g: (g[0] > 0) ^ (g[1] > 0) ^ (g[2] > g[3]),
    "a > 0 or b > 0 xor c > 0 and r1c4 > 0": lambda g: (
        g[0] > 0 or (g[1] > 0) ^ (g[2] > 0 and g[3] > 0)
    ),
    "1 < 2 xor a == 0": lambda g: g[0] != 0,
    "product(cells) == -4 * product([])": lambda g: math.prod(g) == -4,
    "product(up) == 4": lambda g: math.prod(above(g)) == 4,
    "sum(up) == len(up) + 1": lambda g: sum(above(g)) == len(above(g)) + 1,
    "count(up, a) == 2": lambda g: above(g).count(g[0]) == 2,
    "max([a] + up) - min(up + [b]) == 1": lambda g: (
        max([g[0], *above(g)]) - min([g[1], *above(g)]) == 1
    ),
    "all([x > b for x in up])": lambda g: all(x > g[1] for x in above(g)),
    "any([x == y for x in up, y in [b] if x.col > 2 and c > 0])": lambda g: (
        g[2] > 0 and g[1] in above(g[2:])
    ),
    "a in up and 2 not in up": lambda g: g[0] > 0 and 2 not in g,
    "up == [1, 2]": lambda g: above(g) == [1, 2],
    "up == reverse(up)": lambda g: above(g) == above(g)[::-1],
    "[x for x in cells if x != 1] == [0, 0]": lambda g: [x for x in g if x != 1] == [0, 0],
    "first(up, 0) == r1c5": lambda g: [*above(g), 0][0] == g[4],
    "first([x.col for x in cells if x > a], 9) == 3": lambda g: g[1] <= g[0] < g[2],
    "first([x == 2 for x in reverse(up)], 1 > 2)": lambda g: above(g)[-1:] == [2],
    "first(cells, 0).col == a": lambda g: g[0] == 1,
    "leading(cells, a) == 2": lambda g: len(list(takewhile(g[0].__eq__, g))) == 2,
    "leading([x > 0 for x in ray(a, 0, 1)], 1) == a": lambda g: (
        len(list(takewhile(lambda x: x > 0, g[1:]))) == g[0]
    ),
    "runs(cells, 1) == [2, 1]": lambda g: runs(g) == [2, 1],
    "runs(cells, 1) == []": lambda g: 1 not in g,
    "runs(cells, 1) in [[5], [0], [3, 2], [1, 1, 1]]": lambda g: runs(g) in ([5], [1, 1, 1]),
    "runs(cells, a) == [1, b]": lambda g: runs(g, g[0]) == [1, g[1]],
    "runs(cells, 1) == runs(cells, 2)": lambda g: runs(g) == runs(g, 2),
    "runs([x > 0 for x in cells], 1) == [3]": lambda g: runs([x > 0 for x in g]) == [3],
    "runs([[a, b], [c, r1c4]], 1) == [1, 2]": lambda g: runs(g[:2]) + runs(g[2:4]) == [1, 2],
    "all([n == 2 for n in runs(cells, 1)])": lambda g: set(runs(g)) <= {2},
    "max([0] + runs(cells, 1)) == len(runs(cells, 0))": lambda g: (
        max([0, *runs(g)]) == len(runs(g, 0))
    ),
    "count(runs(loop, 1), 2) == 1 and len(runs(loop, 1)) == 2": lambda g: (
        sorted(loop_runs(g)) == [1, 2]
    ),
    "runs(loop, 1) in [[4], [5]]": lambda g: loop_runs(g) in ([4], [5]),
}


@pytest.mark.parametrize("condition", MEANINGS)
def test_a_condition_and_its_negation_have_their_meaning(condition):
    grids = set(product(range(-1, 3), repeat=5))
    expected = set(filter(MEANINGS[condition], grids))
    assert set() < expected < grids
    for text, wanted in ((condition, expected), (f"not ({condition})", grids - expected)):
        world = loads(f"{LINE}require {text}")
        assert grids_of(world) == wanted
        assert count(world, engine="sat").count == len(wanted)


def test_every_clue_of_a_nonogram_line():
    lines = list(product((0, 1), repeat=8))
    for clue in {tuple(runs(line)) for line in lines}:
        world = loads(f"grid 1x8\nsymbols 0..1\nrequire runs(cells, 1) == {list(clue)}")
        assert grids_of(world) == {line for line in lines if tuple(runs(line)) == clue}


@pytest.mark.parametrize("engine", ["kernel", "sat", "cpsat"])
def test_each_engine_takes_them(engine):
    rng = random.Random(0)
    chosen = ["runs(cells, 1) == [2, 1]", "product(up) == 4", *rng.sample(sorted(MEANINGS), 2)]
    for condition in chosen:
        expected = sum(map(bool, map(MEANINGS[condition], product(range(-1, 3), repeat=5))))
        assert count(loads(f"{LINE}require {condition}"), engine=engine).count == expected


@pytest.mark.parametrize(
    ("rules", "meaning"),
    [
        ("let digit(c) = c % 2\nrequire digit(r1c1) > digit(r1c2)", lambda a, b: a % 2 > b % 2),
        ("let k = 1\nlet f() = k\nfor k in [2] { require r1c1 == f() }", lambda a, b: a == 1),
        ("let f = 2\nlet f(f) = f + 1\nrequire r1c1 == f(f)", lambda a, b: a == 3),
        ("let sum(x) = sum(x) + 1\nrequire sum(cells) == 3", lambda a, b: a + b == 2),
        (
            "rule R(k) { let f(c) = c + k\n for k in [0] { require f(r1c1) == r1c2 } }\napply R(2)",
            lambda a, b: a + 2 == b,
        ),
        (
            "let abs(c) = c * c.col\nfor a, b in [cells, reverse(cells)] { require abs(a) > b }",
            lambda a, b: a > b and 2 * b > a,
        ),
        (
            "let abs(x) = 0\nuse neighbours\napply Difference(3, r1c1, r1c2)",
            lambda a, b: a * b == 0 and a + b == 3,
        ),
        ("let big(v) = v > 1\nforbid [x y] where big(x + y)", lambda a, b: a + b <= 1),
        (
            "let xor = 1\nlet else = 2\nlet expect = 0\nlet product = r1c1\n"
            "require product == xor xor r1c2 == (else if xor > expect else xor)",
            lambda a, b: (a == 1) != (b == 2),
        ),
        ("forbid [xor else] where xor < else", lambda a, b: a >= b),
        (
            "rule expect(k) { require r1c1 == k }\npool 1 { expect(1) }\napply expect(2)",
            lambda a, b: a == 2,
        ),
    ],
)
def test_functions_and_new_words_as_names(rules, meaning):
    expected = {grid for grid in product(range(4), repeat=2) if meaning(*grid)}
    assert grids_of(loads(f"grid 1x2\nsymbols 0..3\n{rules}")) == expected


@pytest.mark.parametrize(
    ("wrap", "expression", "text"),
    [
        ("", "adjacent(r1c2)", "[r1c1,r1c3,r2c2]"),
        ("wrap", "adjacent(r1c1)", "[r1c2,r1c4,r2c1,r3c1]"),
        ("", "ray(r1c1, 1, 1)", "[r2c2,r3c3]"),
        ("wrap", "ray(r1c3, 0, 1)", "[r1c4,r1c1,r1c2]"),
        ("", "rays(r3c2)", "[[r2c2,r1c2],[],[r3c1],[r3c3,r3c4]]"),
        ("", "ring(r2c2)", "[[r1c1,r1c2,r1c3,r2c3,r3c3,r3c2,r3c1,r2c1,r1c1]]"),
        ("", "ring(r2c4)", "[[r3c4,r3c3,r2c3,r1c3,r1c4]]"),
        ("", "[closed([r1c1]), closed([r1c1, r1c2, r1c1]), closed([1, 1])]", "[0,1,0]"),
        ("", "[n if n > 1 else 0 for n in 1..3 if n != 2]", "[0,3]"),
    ],
)
def test_a_built_in_has_its_value(wrap, expression, text):
    assert spelt(expression, f"grid 3x4 {wrap}\nsymbols 1..4") == text


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("let f(x) = f(x)", "cannot call itself"),
        ("let f(x) = g(x)\nlet g(x) = f(x)", "move that `let` up"),
        ("let f(x) = x\nrequire f(1, 2) == a", "write `f(x)`"),
        ("let f(x) = x\nrequire f == a", "it is a function"),
        ("let f(x) = row(x)\ndistinct f(7)", "in `f`, called at world.gw:9"),
        ("let f(x: cell) = x\nrequire f(1) == a", "expected a cell for `x`"),
        ("let f(x: line) = x", "the kinds are `cell`, `cells`, `set`"),
        ("require a > 0 if b > 0", "`a if condition else b`"),
        ("require sum([a] if b > 0 else []) == 1", "cannot choose"),
        ("require max(up) == 1", "may be empty"),
        ("require up[1] == 1", "may not depend"),
        ("for x in up { require x == 1 }", "may not depend"),
        ("distinct up", "depend on what cells hold"),
        ("distinct ray(a, 0, 0)", "needs a direction"),
        ('expect width > 5, "{width} is too narrow"', "error: 5 is too narrow"),
        ('expect a > 0, "no"', "write `require`"),
    ],
)
def test_a_misuse_is_named(rules, words):
    with pytest.raises(InputError) as raised:
        loads(LINE + rules)
    assert words in str(raised.value)


def test_functions_cannot_run_for_ever(monkeypatch):
    monkeypatch.setattr("gw.compiler.limits.GROUNDING_STEPS", 10_000)
    doubling = "".join(f"let f{i + 1}(x) = f{i}(x) - f{i}(x)\n" for i in range(40))
    with pytest.raises(InputError, match="grounding steps"):
        loads(f"{LINE}let f0(x) = x\n{doubling}require f40(1) == a")
