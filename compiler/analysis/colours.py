"""Groups of equal symbols, as in Fillomino, which are far easier to solve one symbol at a time."""

from collections.abc import Sequence

from gw.compiler import ir
from gw.compiler.support.interning import remembered


def by_symbol(constraint: ir.Constraint, domains: Sequence[ir.Mask]) -> list[ir.Constraint]:
    """Constraints that say the same within the domains: usually just this one.

    If it ties the area of such a group to the group's symbol, there is one for each symbol.
    """
    match constraint:
        case ir.Linear(
            ir.Sum(constant, [(cell, weights)], [(factor, ir.Area(graph, root))]), low, high
        ) if low <= high and _cells(graph).get(root) == cell:
            parts: list[ir.Constraint] = []
            for symbol in ir.symbols_of(domains[cell]):
                # With any other symbol in the cell this area is 0, and the total is `low`.
                row = tuple(constant + w if s == symbol else low for s, w in enumerate(weights))
                area = ir.Area(_graphs(graph)[symbol], root)
                parts.append(ir.Linear(ir.Sum(0, ((cell, row),), ((factor, area),)), low, high))
            return parts
    return [constraint]


@remembered
def _cells(graph: ir.Graph) -> dict[ir.Vertex, ir.Cell]:
    """The cell of each linked vertex, if every link just says that two such cells are equal."""
    cells: dict[ir.Vertex, ir.Cell] = {}
    for first, second, link in graph.links:
        if not isinstance(link, ir.Pair) or any(x != 1 << s for s, x in enumerate(link.allowed)):
            return {}
        for vertex, cell in ((first, link.first), (second, link.second)):
            if cells.setdefault(vertex, cell) != cell:
                return {}
    return cells


@remembered
def _graphs(graph: ir.Graph) -> list[ir.Graph]:
    """For each symbol, the part of the graph that holds it. Requires that it has `_cells`."""
    cells, (_, _, pair) = _cells(graph), graph.links[0]
    assert isinstance(pair, ir.Pair)

    def holding(vertex: ir.Vertex, mask: ir.Mask) -> ir.Formula:
        if vertex not in cells:
            return ir.FALSE
        return ir.AllOf((graph.vertices[vertex], ir.Domain(cells[vertex], mask)))

    links = tuple((first, second, ir.TRUE) for first, second, _ in graph.links)
    vertices = range(len(graph.vertices))
    return [
        ir.Graph(graph.names, tuple(holding(vertex, mask) for vertex in vertices), links)
        for mask in pair.allowed
    ]
