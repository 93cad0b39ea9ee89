"""Lays a forbidden pattern on the grid in each of its orientations."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from gw.compiler.grounding.geometry import Geometry
from gw.compiler.values import Place
from gw.dsl import syntax

Offsets: TypeAlias = tuple[tuple[int, int], ...]


def pattern_entries(pattern: syntax.Forbid) -> dict[tuple[int, int], syntax.Name | syntax.Integer]:
    """The entries other than `_`, by row and column."""
    return {
        (r, c): entry
        for r, row in enumerate(pattern.rows)
        for c, entry in enumerate(row)
        if not (isinstance(entry, syntax.Name) and entry.word == syntax.WILDCARD)
    }


def placements(
    pattern: syntax.Forbid, grid: Geometry, region: Sequence[Place]
) -> Iterator[list[Place]]:
    """For each placement within the region, the cell under each entry."""
    inside = set(region)
    for offsets in _orientations(pattern):
        grid.budget.spend(len(offsets) * len(region))
        for anchor in region:
            cells = [grid.at(anchor.row + r, anchor.col + c) for r, c in offsets]
            if inside.issuperset(cells) and len(set(cells)) == len(cells):
                yield [cell for cell in cells if cell]


def _orientations(pattern: syntax.Forbid) -> list[Offsets]:
    """Offsets from the first entry."""
    places = list(pattern_entries(pattern))
    shapes = [tuple((r - places[0][0], c - places[0][1]) for r, c in places)]
    if pattern.mirrored:
        shapes += [tuple((r, -c) for r, c in shapes[0]), tuple((-r, c) for r, c in shapes[0])]
    if pattern.rotated:
        for shape in list(shapes):
            for _ in range(3):
                shape = tuple((c, -r) for r, c in shape)
                shapes.append(shape)
    return list(dict.fromkeys(shapes))
