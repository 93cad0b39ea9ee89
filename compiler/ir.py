"""The ground constraints that every back end reads.

A cell is its place in reading order, and a symbol its place in the alphabet, both from 0.
A mask is a set of symbols: bit s stands for symbol s. Nodes are frozen, and equal when they say
the same thing in the same way.

The grounder leaves these forms: there is no negation; a formula on one cell is a `Domain` and a
formula on two cells is a `Pair`; a top-level constraint is never an `AllOf`; every number, partial
sums included, stays within `limits.MAGNITUDE`. A rule that can never hold is `FALSE`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

Cell: TypeAlias = int
Mask: TypeAlias = int


@dataclass(frozen=True, slots=True)
class Domain:
    """The cell holds a symbol of the mask."""

    cell: Cell
    allowed: Mask


@dataclass(frozen=True, slots=True)
class Pair:
    """If `first` holds s, then `second` holds a symbol of `allowed[s]`. `first < second`."""

    first: Cell
    second: Cell
    allowed: tuple[Mask, ...]


@dataclass(frozen=True, slots=True)
class Distinct:
    """No symbol stands twice in these cells: two or more, ascending. Never inside a formula."""

    cells: tuple[Cell, ...]


@dataclass(frozen=True, slots=True)
class Linear:
    """`low <= total <= high`. An open side has the sum's own bound."""

    total: "Sum"
    low: int
    high: int


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Sum:
    """`constant`, plus `weights[symbol]` for each lookup, plus `factor * term` for each term.

    Lookups are in ascending order of cell, one at most for each. Sums, counts and any other
    function of single cells are lookups alone. A formula among the terms counts as 0 or 1.
    """

    constant: int
    lookups: tuple[tuple[Cell, tuple[int, ...]], ...] = ()
    terms: tuple[tuple[int, "Term"], ...] = ()


@dataclass(frozen=True, slots=True)
class Product:
    left: Sum
    right: Sum


@dataclass(frozen=True, slots=True)
class Maximum:
    """The largest of two or more sums. `min` and `abs` are written with it."""

    options: tuple[Sum, ...]


@dataclass(frozen=True, slots=True)
class Quotient:
    """`dividend` over a positive `divisor`, rounded down."""

    dividend: Sum
    divisor: int


@dataclass(frozen=True, slots=True)
class Remainder:
    """What `Quotient` leaves: from 0 up to a positive `divisor`, which it never reaches."""

    dividend: Sum
    divisor: int


Formula: TypeAlias = Domain | Pair | Linear | AllOf | AnyOf
Term: TypeAlias = Formula | Product | Maximum | Quotient | Remainder
Constraint: TypeAlias = Formula | Distinct
Node: TypeAlias = Term | Distinct | Sum

TRUE = AllOf(())
FALSE = AnyOf(())
_LEAVES = (Domain, Pair, Distinct)


def symbols_of(mask: Mask) -> list[int]:
    return [symbol for symbol in range(mask.bit_length()) if mask >> symbol & 1]


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, _LEAVES):
        return ()
    match node:
        case Sum():
            return tuple([term for _, term in node.terms])
        case Linear():
            return (node.total,)
        case AllOf() | AnyOf():
            return node.parts
        case Product():
            return (node.left, node.right)
        case Maximum():
            return node.options
    return (node.dividend,)


def walk(node: Node) -> Iterator[Node]:
    """The node and everything below it."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending += children(current)


def cells_of(node: Node) -> tuple[Cell, ...]:
    """The cells that the node reads, ascending."""
    if isinstance(node, Linear):
        node = node.total
    if isinstance(node, Sum) and not node.terms:
        return tuple([cell for cell, _ in node.lookups])
    found: set[Cell] = set()
    for part in walk(node):
        match part:
            case Pair():
                found.update((part.first, part.second))
            case Domain():
                found.add(part.cell)
            case Sum():
                found.update([cell for cell, _ in part.lookups])
            case Distinct():
                found.update(part.cells)
    return tuple(sorted(found))


@lru_cache(maxsize=1024)
def extremes(weights: tuple[int, ...]) -> tuple[int, int]:
    return min(weights), max(weights)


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
    return 0, 1
