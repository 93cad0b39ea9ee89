"""Telling whether constraints stay the same when cells are renamed or symbols relabelled."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias, assert_never

from gw.compiler import ir
from gw.compiler.analysis.domains import transposed

Relabelling: TypeAlias = tuple[int, ...]  # The new place of each symbol.


def moved(mask: ir.Mask, relabelling: Relabelling) -> ir.Mask:
    return sum(1 << relabelling[symbol] for symbol in ir.symbols_of(mask))


class Forms:
    """Numbers for nodes, whatever the order of their parts. Nodes with one number mean the same."""

    def __init__(self, symbols: int) -> None:
        self._unchanged = tuple(range(symbols))
        self._numbers: dict[tuple[type, Hashable], int] = {}
        self._known: dict[Hashable, dict[ir.Node, int]] = {}

    def of(
        self,
        node: ir.Node,
        relabelling: Relabelling | None = None,
        renamed: Mapping[ir.Cell, ir.Cell] | None = None,
    ) -> int:
        """The number of the node, after moving its symbols and its cells."""
        relabelling, renamed = relabelling or self._unchanged, renamed or {}
        known = self._known.setdefault((relabelling, *renamed.items()), {})
        for part in ir.walk(node, skipping=known):
            form = _form(part, known, relabelling, renamed)
            known[part] = self._numbers.setdefault((type(part), form), len(self._numbers))
        return known[node]


def _form(
    node: ir.Node,
    known: Mapping[ir.Node, int],
    relabelling: Relabelling,
    renamed: Mapping[ir.Cell, ir.Cell],
) -> Hashable:
    def rows(total: ir.Sum) -> list[tuple[ir.Cell, tuple[int, ...]]]:
        return sorted((renamed.get(c, c), _reordered(w, relabelling)) for c, w in total.lookups)

    match node:
        case ir.Domain(cell, allowed):
            return renamed.get(cell, cell), moved(allowed, relabelling)
        case ir.Pair(first, second, table):
            a, b = renamed.get(first, first), renamed.get(second, second)
            table = _relabelled(table, relabelling)
            return (a, b, table) if a < b else (b, a, transposed(table))
        case ir.Distinct(cells):
            return frozenset(renamed.get(cell, cell) for cell in cells)
        case ir.Linear(total, low, high):
            if total.terms:
                return known[total], low, high
            # A count of ones is a count of zeros, seen from the other end.
            lookups = rows(total)
            constant = total.constant + sum(row[0] for _, row in lookups)
            return frozenset(
                (
                    tuple((cell, tuple(sign * (w - row[0]) for w in row)) for cell, row in lookups),
                    (sign * (low - constant), sign * (high - constant))[::sign],
                )
                for sign in (1, -1)
            )
        case ir.Sum(constant, _, terms):
            return constant, tuple(rows(node)), tuple(sorted((k, known[t]) for k, t in terms))
        case ir.AllOf() | ir.AnyOf() | ir.Maximum() | ir.Product():
            return tuple(sorted(known[child] for child in ir.children(node)))
        case ir.Quotient(dividend, divisor) | ir.Remainder(dividend, divisor):
            return known[dividend], divisor
        case ir.Graph(_, vertices, links):
            return tuple(known[v] for v in vertices), tuple((a, b, known[x]) for a, b, x in links)
        case ir.Connected(graph):
            return known[graph]
        case ir.Joined(graph, first, second):
            return known[graph], frozenset((first, second))
        case ir.Area(graph, vertex):
            return known[graph], vertex
    assert_never(node)


def _reordered(row: Sequence[int], relabelling: Relabelling) -> tuple[int, ...]:
    return tuple(value for _, value in sorted(zip(relabelling, row, strict=True)))


@lru_cache(maxsize=1024)
def _relabelled(table: tuple[ir.Mask, ...], relabelling: Relabelling) -> tuple[ir.Mask, ...]:
    return _reordered([moved(row, relabelling) for row in table], relabelling)
