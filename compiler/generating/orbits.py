"""Which clues a symmetry ties together, so that they stay or go as one *orbit*."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from gw.compiler.generating.sites import Clue
from gw.compiler.ir import Cell
from gw.dsl import syntax
from gw.dsl.program import Program

Orbit: TypeAlias = list[Clue]


def orbits_of(clues: Sequence[Clue], images: Sequence[Sequence[Cell]]) -> Iterator[Orbit]:
    """A clue is lost if one of its images has none."""
    if len(images) == 1:
        yield from ([clue] for clue in clues)
        return
    # A line is told from its reverse only where clues stand at both ends, as in Skyscrapers.
    lines = {clue.cells for clue in clues if _is_line(clue.cells)}
    has_ends = any(line[::-1] in lines for line in lines)

    def spot(cells: Sequence[Cell], is_given: bool) -> object:
        return is_given, tuple(cells) if has_ends and _is_line(cells) else frozenset(cells)

    at: dict[object, Orbit] = {}
    for clue in clues:
        at.setdefault(spot(clue.cells, clue.is_given), []).append(clue)
    done: set[object] = set()
    for clue in clues:
        moved = ([image[cell] for cell in clue.cells] for image in images)
        spots = dict.fromkeys(spot(cells, clue.is_given) for cells in moved)
        if done.isdisjoint(spots) and all(each in at for each in spots):
            done.update(spots)
            yield [clue for each in spots for clue in at[each]]


def _is_line(cells: Sequence[Cell]) -> bool:
    return len(cells) > 2 and len({b - a for a, b in pairwise(cells)}) == 1


def can_be_symmetric(program: Program) -> bool:
    blocks = [s for s in program.statements if isinstance(s, syntax.Clues)]
    calls = (n for s in program.statements for n in syntax.walk(s) if isinstance(n, syntax.Call))
    return (
        not blocks
        or not all(block.kept for block in blocks)
        or any(call.function.word in ("cut", "some") for call in calls)
    )
