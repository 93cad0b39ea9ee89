import numpy as np
import pytest

from gw.compiler import Grid, JobError
from gw.compiler.digging import Digger
from gw.compiler.evaluator import obeyed
from gw.dsl.diagnostics import InputError
from gw.worlds import load, loads
from gw.worlds.induction import induce

LATIN = "grid 5x5\nsymbols 1..5\ndistinct rows + cols\n"


def grids_of(world, count, seed=1):
    return [Grid(world.board, tuple(g)) for g in Digger(world).sample(seed, range(count)).tolist()]


def have_the_same_grids(one, other):
    symbols = len(one.board.symbols)
    return all(
        obeyed(a.constraints, Digger(b).sample(9, range(300)), symbols).all()
        for a, b in ((one, other), (other, one))
    )


@pytest.mark.parametrize(
    ("base", "rules"),
    [
        (LATIN, []),
        (LATIN, ["require sum(rect(2, 2, 2, 2)) == 10", "link row(1) -> row(5) by 2"]),
        (
            LATIN.replace("5", "6"),
            ['distinct regions("AAABBB ACCCBB AACDDB ECCDDF EEDDFF EEEFFF")'],
        ),
        (
            "grid 4x5 wrap\nsymbols a, b, c\n",
            ["forbid [a _ _; _ _ b]", "require count(row(2), c) == 3"],
        ),
        (
            "grid 4x4\nholes r2c2\nsymbols 1..4\n",
            ["for a in rows + cols { require sum(a) % 2 == 0 }"],
        ),
    ],
)
def test_the_very_rules_are_found(base, rules):
    found = induce(loads(base), grids_of(loads(base + "\n".join(rules)), 24))
    assert sorted(rule.text for rule in found.rules) == sorted(rules)
    assert have_the_same_grids(loads(found.text), loads(base + "\n".join(rules)))


def test_a_bare_board_gets_the_plainest_of_the_rules_that_no_drawn_grid_obeys():
    found = induce(loads("grid 6x6\nsymbols 1..6"), grids_of(load("sudoku6"), 2, seed=0))
    assert {rule.text for rule in found.rules} == {"distinct rows + cols", "distinct boxes(2, 3)"}


def test_an_automaton_is_found_as_its_table():
    base = "grid 4x7 wrap cols\nsymbols 0..1\n"
    world = loads(base + "forbid [a b c; _ d _] where d != (b + c > 0 and a + b + c < 3)")
    found = induce(loads(base), grids_of(world, 12))
    assert len(found.rules) == 1 and have_the_same_grids(found.world, world)


def test_a_family_stands_for_its_base_and_the_text_needs_no_other_file(tmp_path):
    (tmp_path / "own.rule").write_text("rule Lines { distinct rows + cols }\n")
    (tmp_path / "family.gw").write_text(
        'grid 4x4\nsymbols 1..4\nuse "own.rule"\napply Lines\ngiven "1... .... .... ...."\n'
        "let diagonal = 3\nlet a = 1\n"
        "rule Secret { distinct [cell(i, i) for i in a..diagonal + 1] }\npool 1 { Secret }\n"
        "require r1c1 <= diagonal\n"
    )
    family = load(tmp_path / "family.gw")
    world = family.with_rules(["Secret"])
    found = induce(family, grids_of(world, 30))
    assert [rule.text for rule in found.rules] == ["distinct diagonal"]
    assert "Secret" not in found.text and "given" not in found.text
    assert have_the_same_grids(loads(found.text), world)


def test_one_grid_is_too_few_and_copies_or_order_change_nothing():
    base = loads("grid 4x4\nsymbols 1..4\ndistinct rows + cols")
    grids = grids_of(base, 2)
    once = induce(base, grids[:1] * 20)
    assert (once.grids, once.too_few) == (1, True) and "too few" in once.text
    assert obeyed(once.world.constraints, np.array([grids[0].cells]), 4).all()
    assert induce(base, grids) == induce(base, grids[::-1])


def test_what_cannot_be_induced_is_refused():
    pair = loads("grid 1x2\nsymbols 1..40")
    with pytest.raises(InputError, match="up to 32 symbols"):
        induce(pair, ["1 2"])
    with pytest.raises(InputError, match="up to 1,000 grids"):
        free = loads("grid 1x11\nsymbols 0..1")
        induce(free, [f"{n:011b}" for n in range(1_001)])
    with pytest.raises(InputError, match="at least one"):
        induce(loads(LATIN), [])
    with pytest.raises(JobError, match="time ran out"):
        induce(loads(LATIN), grids_of(loads(LATIN), 2), timeout=0)
