"""The ground constraints that every back end reads.

A cell is its place in reading order, and a symbol its place in the alphabet, both from 0.
A mask is a set of symbols: bit s stands for symbol s. Nodes that say the same thing in the same
way are one object, so a constraint is a graph, and as a tree it may be exponentially larger. A pass
therefore visits each node once: it goes through `walk`, or remembers what it has done.

The grounder leaves these forms: there is no negation; a formula on one cell is a `Domain` and a
formula on two cells is a `Pair`; a top-level constraint is never an `AllOf`; every number, partial
sums included, stays within `limits.MAGNITUDE`. A rule that can never hold is `FALSE`.
"""

from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar, assert_never

from gw.compiler.support.interning import Interned, remembered

Cell: TypeAlias = int
Mask: TypeAlias = int
Vertex: TypeAlias = int  # A place in `Graph.vertices`.


class Domain(Interned):
    """The cell holds a symbol of the mask."""

    cell: Cell
    allowed: Mask


class Pair(Interned):
    """If `first` holds s, then `second` holds a symbol of `allowed[s]`. `first < second`."""

    first: Cell
    second: Cell
    allowed: tuple[Mask, ...]


class Distinct(Interned):
    """No symbol stands twice in these cells: two or more, ascending. Never inside a formula."""

    cells: tuple[Cell, ...]


class Linear(Interned):
    """`low <= total <= high`. An open side has the sum's own bound."""

    total: "Sum"
    low: int
    high: int


class AllOf(Interned):
    parts: tuple["Formula", ...]


class AnyOf(Interned):
    parts: tuple["Formula", ...]


class Sum(Interned):
    """`constant`, plus `weights[symbol]` for each lookup, plus `factor * term` for each term.

    Lookups are in ascending order of cell, one at most for each. Sums, counts and any other
    function of single cells are lookups alone. A formula among the terms counts as 0 or 1.
    """

    constant: int
    lookups: tuple[tuple[Cell, tuple[int, ...]], ...] = ()
    terms: tuple[tuple[int, "Term"], ...] = ()


class Product(Interned):
    left: Sum
    right: Sum


class Maximum(Interned):
    """The largest of two or more sums. `min` and `abs` are written with it."""

    options: tuple[Sum, ...]


class Quotient(Interned):
    """`dividend` over a positive `divisor`, rounded down."""

    dividend: Sum
    divisor: int


class Remainder(Interned):
    """What `Quotient` leaves: from 0 up to a positive `divisor`, which it never reaches."""

    dividend: Sum
    divisor: int


class Graph(Interned):
    """A vertex is there while its formula holds. So is a link, if both its ends are there too.

    A *group* is all the vertices that such links join to one. `names` serve only to show it.
    """

    names: tuple[str, ...]
    vertices: tuple["Formula", ...]
    links: tuple[tuple[Vertex, Vertex, "Formula"], ...]


class Connected(Interned):
    """The graph has one group at most."""

    graph: Graph


class Joined(Interned):
    """Both vertices are there, and in one group."""

    graph: Graph
    first: Vertex
    second: Vertex


class Area(Interned):
    """The number of vertices in the group of this one, or 0 if it is not there."""

    graph: Graph
    vertex: Vertex


Formula: TypeAlias = Domain | Pair | Linear | AllOf | AnyOf | Connected | Joined
Term: TypeAlias = Formula | Product | Maximum | Quotient | Remainder | Area
Constraint: TypeAlias = Formula | Distinct
Node: TypeAlias = Term | Distinct | Sum | Graph

TRUE = AllOf(())
FALSE = AnyOf(())

_Node = TypeVar("_Node", bound=Node)


def symbols_of(mask: Mask) -> list[int]:
    return [symbol for symbol in range(mask.bit_length()) if mask >> symbol & 1]


def all_narrow(constraints: Iterable[Constraint]) -> bool:
    """Whether each says only what one filled cell leaves to others."""
    return all(isinstance(constraint, Domain | Pair | Distinct) for constraint in constraints)


def unless(formula: Formula) -> Linear:
    """The plainest opposite of a formula: counted as 0 or 1, it is 0."""
    return Linear(Sum(0, (), ((1, formula),)), 0, 0)


def _contents(node: Node) -> tuple[Iterable[Cell], tuple[Node, ...]]:
    """The cells that the node itself reads, ascending, and the nodes just below it."""
    match node:
        case Sum():
            return (cell for cell, _ in node.lookups), tuple([term for _, term in node.terms])
        case Linear():
            return (), (node.total,)
        case Pair():
            return (node.first, node.second), ()
        case Domain():
            return (node.cell,), ()
        case Distinct():
            return node.cells, ()
        case AllOf() | AnyOf():
            return (), node.parts
        case Product():
            return (), (node.left, node.right)
        case Maximum():
            return (), node.options
        case Quotient() | Remainder():
            return (), (node.dividend,)
        case Connected() | Joined() | Area():
            return (), (node.graph,)
        case Graph():
            return (), (*node.vertices, *[formula for _, _, formula in node.links])
    assert_never(node)


def children(node: Node) -> tuple[Node, ...]:
    return _contents(node)[1]


def rebuilt(node: _Node, change: Callable[[Any], Node]) -> _Node:
    """The node with `change(child)` in the place of each child."""

    def changed(field: Any) -> Any:
        if isinstance(field, tuple):
            return tuple(map(changed, field))
        return change(field) if isinstance(field, Interned) else field

    kind, fields = node.__reduce__()
    result: _Node = kind(*changed(fields)) if children(node) else node
    return result


def walk(*roots: Node, skipping: Container[Node] = ()) -> list[Node]:
    """The roots and everything below them, once each, with children before their parents."""
    done: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        node, expanded = pending.pop()
        if expanded:
            done[node] = None
        elif node not in done and node not in skipping:
            pending.append((node, True))
            pending += [(child, False) for child in reversed(children(node))]
    return list(done)


@remembered
def cells_of(node: Node) -> tuple[Cell, ...]:
    """The cells that the node reads, ascending."""
    own, below = _contents(node)
    if not below:
        return tuple(own)
    read = list({id(cells): cells for cells in map(cells_of, below)}.values())
    if (own := tuple(own)) or len(read) > 1:
        return tuple(sorted(set(own).union(*read)))
    return read.pop()


@remembered
def depth(node: Node) -> int:
    """The most nodes on a way down from this one."""
    below = children(node)
    return 1 + max(map(depth, below)) if below else 1


@remembered
def reads_a_graph(node: Node) -> bool:
    return isinstance(node, Graph) or any(map(reads_a_graph, children(node)))


@lru_cache(maxsize=1024)
def extremes(weights: tuple[int, ...]) -> tuple[int, int]:
    return min(weights), max(weights)


@remembered
def bounds(node: Sum | Term) -> tuple[int, int]:
    """A range that holds every value of the node, though not always the tightest."""
    match node:
        case Sum():
            least = most = node.constant
            for _, weights in node.lookups:
                low, high = extremes(weights)
                least, most = least + low, most + high
            for factor, term in node.terms:
                low, high = sorted([factor * end for end in bounds(term)])
                least, most = least + low, most + high
            return least, most
        case Product(left, right):
            right_bounds = bounds(right)
            corners = [a * b for a in bounds(left) for b in right_bounds]
            return min(corners), max(corners)
        case Maximum(options):
            lows, highs = zip(*map(bounds, options), strict=True)
            return max(lows), max(highs)
        case Quotient(dividend, divisor):
            low, high = bounds(dividend)
            return low // divisor, high // divisor
        case Remainder(_, divisor):
            return 0, divisor - 1
        case Area(graph):
            return 0, len(graph.vertices)
        case Domain() | Pair() | Linear() | AllOf() | AnyOf() | Connected() | Joined():
            return 0, 1
    assert_never(node)
