"""The paper's 49 rules, each against a statement of its meaning that shares no code with it."""

from itertools import combinations, product

import pytest

from gw.compiler import ir
from gw.compiler.evaluator import obeyed
from gw.worlds.loading import load

SIDE = range(1, 7)
CELLS = list(product(SIDE, SIDE))
FAMILY = load("paper")


def differ(related):
    return {(a, s, b, s) for a, b in combinations(CELLS, 2) if related(a, b) for s in SIDE}


def groups(*regions):
    regions = [set(region) for region in regions]
    return differ(lambda a, b: any({a, b} <= region for region in regions))


def same(key):
    return differ(lambda a, b: key(a[0] - 1, a[1] - 1) == key(b[0] - 1, b[1] - 1))


def apart(*steps):
    return differ(lambda a, b: sorted([abs(a[0] - b[0]), abs(a[1] - b[1])]) == list(steps))


def plus(pairs, k):
    return {(a, s, b, t) for a, b in pairs for s, t in product(SIDE, SIDE) if (t - s) % 6 != k}


MAIN, ANTI = [(i, i) for i in SIDE], [(i, 7 - i) for i in SIDE]
# What each rule forbids: (cell, symbol), or (cell, symbol, later cell, symbol).
MEANINGS = {
    "BoxesRect2x3": (same(lambda r, c: (r // 2, c // 3)), "box _ 2x3 _"),
    "BoxesRect3x2": (same(lambda r, c: (r // 3, c // 2)), "box _ 3x2 _"),
    "ScatteredRect2x3": (same(lambda r, c: (r % 2, c % 3)), "scattered _ 2x3 _"),
    "ScatteredRect3x2": (same(lambda r, c: (r % 3, c % 2)), "scattered _ 3x2 _"),
    "MainDiagonal": (groups(MAIN), "diagonal _ main _"),
    "AntiDiagonal": (groups(ANTI), "diagonal _ anti _"),
    "Windows6": (groups(product([2, 3], [2, 3, 4]), product([4, 5], [3, 4, 5])), "window _ _ _"),
    "WindowsWrapH": (
        groups(product([2, 3], [6, 1, 2]), product([4, 5], [6, 1, 2])),
        "window row wrap _",
    ),
    "WindowsWrapV": (
        groups(product([6, 1], [1, 2, 3]), product([6, 1], [4, 5, 6])),
        "window col wrap _",
    ),
    "Center4": (groups(product([3, 4], [3, 4])), "center _ _ _"),
    "Corners4": (groups(product([1, 6], [1, 6])), "corners _ _ _"),
    "AntiKnight": (apart(1, 2), "knight _ _ _"),
    "AntiKing": (apart(1, 1), "king _ _ _"),
    "ParityDiagOdd": (set(product(MAIN, [2, 4, 6])), "parity _ main odd"),
    "ParityDiagEven": (set(product(MAIN, [1, 3, 5])), "parity _ main even"),
    "ParityADiagOdd": (set(product(ANTI, [2, 4, 6])), "parity _ anti odd"),
    "ParityADiagEven": (set(product(ANTI, [1, 3, 5])), "parity _ anti even"),
    "RowShiftK3": (plus([((r, c), (r + 3, c)) for r, c in CELLS if r < 4], 3), "shift row _ 3"),
    "ColShiftK3": (plus([((r, c), (r, c + 3)) for r, c in CELLS if c < 4], 3), "shift col _ 3"),
}
for (a, b), k in product([(1, 6), (2, 5), (3, 4)], range(1, 6)):
    down, across = [((a, i), (b, i)) for i in SIDE], [((i, a), (i, b)) for i in SIDE]
    MEANINGS[f"RowLink({a},{b},k={k})"] = plus(down, k), f"link row ({a},{b}) {k}"
    MEANINGS[f"ColLink({a},{b},k={k})"] = plus(across, k), f"link col ({a},{b}) {k}"


def forbidden(constraint):
    if isinstance(constraint, ir.Distinct):
        return groups([CELLS[cell] for cell in constraint.cells])
    if isinstance(constraint, ir.Domain):
        return {(CELLS[constraint.cell], s) for s in SIDE if not constraint.allowed >> s - 1 & 1}
    first, second, allowed = CELLS[constraint.first], CELLS[constraint.second], constraint.allowed
    return {(first, s, second, t) for s in SIDE for t in SIDE if not allowed[s - 1] >> t - 1 & 1}


@pytest.mark.parametrize("name", MEANINGS)
def test_a_rule_forbids_exactly_what_it_should(name):
    world = FAMILY.with_rules([name])
    meaning, tokens = MEANINGS[name]
    assert set().union(*map(forbidden, world.added[0].constraints)) == meaning
    assert world.tokens == (tuple(tokens.split()),)


def test_the_pool():
    assert [rule.name for rule in FAMILY.pool.instances] == sorted(MEANINGS)
    assert (len(MEANINGS), FAMILY.pool.least, FAMILY.pool.most) == (49, 2, 4)
    assert len({token for rule in FAMILY.pool.instances for token in rule.descriptions[0]}) == 29


def test_the_published_grids_obey_their_world():
    published = [
        "546321132465651243324516465132213654",
        "264351315462456213123546642135531624",
        "325146461532216354534261143625652413",
    ]
    grids = [[int(digit) - 1 for digit in grid] for grid in published]
    for k in range(1, 6):
        world = FAMILY.with_rules(["BoxesRect2x3", f"RowLink(1,6,k={k})"])
        assert list(obeyed(world.constraints, grids, 6)) == [k == 3] * 3
