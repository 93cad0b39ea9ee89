"""What grounding reuses must be what it would have made."""

from dataclasses import asdict
from itertools import product

from meanings import grids_of

from gw.dsl.sources import Sources
from gw.worlds.loading import loads, restore


def test_what_the_library_keeps_between_worlds_follows_the_board():
    rules = "use variants\napply NoSum(3, []), AntiKing, Ratio(2, r1c2, r1c1)"
    for alphabet in ("1..4", "0..3", "1, 2, 4", "1..4"):
        world = loads(f"grid 2x2\nsymbols {alphabet}\n{rules}")
        assert grids_of(world) == {
            (a, b, c, d)
            for a, b, c, d in product(world.board.values, repeat=4)
            if 3 not in (a + b, c + d, a + c, b + d) and a != d and b != c
            if a == 2 * b or b == 2 * a
        }
    boards = [f"grid 3x3{wrap}\nsymbols 1..4\nuse chess\napply AntiKing" for wrap in ("", " wrap")]
    assert [len(loads(board).constraints) for board in boards] == [8, 18]


def test_a_stored_library_is_grounded_as_it_was_stored():
    world = loads("grid 2x2\nsymbols 1..2\nuse sudoku\napply Latin")
    stored = asdict(world._sources)
    stored["files"] = {n: t.replace("rows + cols", "rows") for n, t in stored["files"].items()}
    assert [len(w.constraints) for w in (world, restore(Sources(**stored)))] == [4, 2]


def test_conditions_on_items_of_a_list_share_a_table_only_in_the_same_roles():
    condition = "i > 4 or line[i] + i % 2 <= line[i % len(line) + 1] + len(line) / 4"
    world = loads(
        f"grid 1x4\nsymbols 1..4\nlet line = row(1)\nfor i in 1..5 {{ require {condition} }}"
    )
    assert grids_of(world) == {
        grid
        for grid in product(range(1, 5), repeat=4)
        if all(grid[i - 1] + i % 2 <= grid[i % 4] + 1 for i in range(1, 5))
    }
