import pytest

from gw.dsl import InputError
from gw.worlds import load, loads, prompt, reward

PUZZLE, SOLUTION = "1.3.3.1..1.3.3.1", "1234341221434321"


@pytest.fixture(scope="module")
def world():
    return load("sudoku4", use=["marks"], rules=["Candidates([2], [r1c2, r3c1])"])


@pytest.mark.parametrize(
    ("response", "exact", "partial"),
    [
        (f"<answer>{SOLUTION}</answer>", 1, 1),
        (f"<think>{SOLUTION}", 0, 0),
        (PUZZLE, 0, 0),
        *((PUZZLE.replace(".", symbol), 0, 0) for symbol in "1234"),
        ("1134341221434321", 0, 3 / 4),  # 7 of 8 blanks, and 4 are free.
        ("2234341221434321", 0, 0),  # It changes a given.
        ("1432321441232341", 0, 0),  # A Sudoku, which breaks the added rule.
    ],
)
def test_only_work_is_rewarded(world, response, exact, partial):
    assert reward(world, PUZZLE, response) == exact
    assert reward(world, PUZZLE, response, partial=True) == partial


def test_echoing_the_prompt_earns_nothing(world):
    assert reward(world, PUZZLE, prompt(world, PUZZLE), partial=True) == 0


def test_any_solution_of_an_open_puzzle_is_right_and_none_is_partly_right():
    world = loads("grid 1x2\nsymbols 1..2\ndistinct cells")
    assert [reward(world, "..", text) for text in ("1 2", "2 1", "1 1")] == [1, 1, 0]
    with pytest.raises(InputError, match="exactly one solution"):
        reward(world, "..", "1 1", partial=True)
