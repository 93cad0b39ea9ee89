import random
from statistics import median

import pytest

from gw.worlds import load, loads, prompt


def lengths(family, worlds):
    rng = random.Random(0)
    names, blank = [rule.name for rule in family.pool.instances], "." * family.board.size
    sizes = [rng.randint(family.pool.least, family.pool.most) for _ in range(worlds)]
    chosen = [family.with_rules(rng.sample(names, size)) for size in [*sizes, family.pool.most]]
    return [len(prompt(world, " ".join(blank)).split()) for world in chosen]


def test_the_papers_prompts_are_short():
    found = lengths(load("paper"), 100)
    assert median(found) < 150 and max(found) <= 600


@pytest.mark.parametrize("name", ["medley", "variants9", "registers"])
def test_no_bundled_prompt_is_long(name):
    assert max(lengths(load(name), 40)) <= 600


@pytest.mark.parametrize("name", ["automata", "order", "sums", "tilings"])
def test_rules_with_no_meaning_are_short_too(cases, name):
    text = (cases / "families" / f"{name}.gw").read_text().replace("0..255", "[30, 110]")
    assert max(lengths(loads(text), 3)) <= 600


def test_a_prompt_states_added_rules_only_if_asked():
    world = load("sudoku4", use=["chess"], rules=["AntiKnight"])
    puzzle, example = "1" + "." * 15, "1234341221434321"
    assert "knight" in prompt(world, puzzle) and "not stated" not in prompt(world, puzzle)
    hidden = prompt(world, puzzle, describe=False, examples=[example])
    assert "knight" not in hidden and "not stated" in hidden and "in a row" in hidden
    assert "1 2 3 4\n3 4 1 2\n" in hidden and "1 . . .\n. . . .\n" in hidden


def test_a_prompt_says_that_the_grid_wraps():
    assert "The first column follows the last." in prompt(load("rule110"), "." * 64)
