"""What a language model's response to a puzzle is worth."""

from collections import Counter

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK
from gw.compiler.queries.solving import solve
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.prompting.answers import read_answer


def reward(world: World, puzzle: GridLike, response: str, *, partial: bool = False) -> float:
    """1 if the response's grid keeps the givens and obeys every rule, and otherwise 0.

    With `partial`, a wrong grid that keeps the givens earns for the blanks that it has right,
    beyond those that the best single symbol would fill. The puzzle must then have one solution.
    """
    if not isinstance(response, str):
        raise bad_input(f"a response is the model's text, and not a {type(response).__name__}")
    givens = as_grid(world.board, puzzle)
    answer = read_answer(givens, response)
    if answer is None or any(
        g not in (BLANK, a) for g, a in zip(givens.cells, answer, strict=True)
    ):
        return 0.0
    if obeyed(world.constraints, [answer], len(world.board.symbols))[0]:
        return 1.0
    if not partial:
        return 0.0
    found = solve(world, givens)
    if found.status != "unique":
        raise bad_input("partial credit needs a puzzle with exactly one solution")
    solution = found.solutions[0].cells
    blanks = [cell for cell, given in enumerate(givens.cells) if given == BLANK]
    right = sum(answer[cell] == solution[cell] for cell in blanks)
    free = max(Counter(solution[cell] for cell in blanks).values())
    return (right - free) / (len(blanks) - free) if right > free else 0.0
