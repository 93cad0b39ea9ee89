"""Lays a forbidden pattern on the grid in each of its orientations."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from gw.compiler import ir
from gw.compiler.grounding.arithmetic import as_formula
from gw.compiler.grounding.geometry import Geometry
from gw.compiler.grounding.kinds import Condition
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


class Template:
    """A condition on what some cells hold, worked out once and then moved from place to place.

    It is worked out for stand-ins beyond the grid, once for each order that the cells can have.
    """

    def __init__(self, build: Callable[[list[Place]], Condition], grid: Geometry) -> None:
        self._build, self._budget, self._beyond = build, grid.budget, grid.board.size
        self._nodes: dict[tuple[int, ...], list[ir.Node]] = {}

    def at(self, places: list[Place]) -> ir.Formula:
        cells = sorted([place.cell for place in places])
        ranks = tuple([cells.index(place.cell) for place in places])
        if (nodes := self._nodes.get(ranks)) is None:
            stand_ins = [Place(self._beyond + rank, 0, 0, "") for rank in ranks]
            formula = as_formula(self._build(stand_ins))
            movable = all(cell >= self._beyond for cell in ir.cells_of(formula))
            nodes = self._nodes[ranks] = ir.walk(formula) if movable else []
        if not nodes:  # It names a cell of the grid, which may be one of these.
            return as_formula(self._build(places))
        self._budget.spend(2 * len(nodes))
        to, moved = dict(enumerate(cells, self._beyond)), dict[ir.Node, Any]()
        for node in nodes:
            if isinstance(node, ir.Domain):
                moved[node] = ir.Domain(to[node.cell], node.allowed)
            elif isinstance(node, ir.Pair):
                moved[node] = ir.Pair(to[node.first], to[node.second], node.allowed)
            elif isinstance(node, ir.AllOf | ir.AnyOf):
                moved[node] = type(node)(tuple([moved[part] for part in node.parts]))
            elif isinstance(node, ir.Sum):
                lookups = tuple([(to[cell], weights) for cell, weights in node.lookups])
                terms = tuple([(factor, moved[term]) for factor, term in node.terms])
                moved[node] = ir.Sum(node.constant, lookups, terms)
            else:
                moved[node] = ir.rebuilt(node, moved.__getitem__)
        result: ir.Formula = moved[nodes[-1]]
        return result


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
