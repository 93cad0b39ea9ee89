"""Reachability as a circuit of gates, so that each grid still has exactly one model.

Vertices are taken out one at a time, and each leaves a link between every two of its neighbours,
as in Gaussian elimination. On a grid of n cells that makes about n ** 1.5 gates.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import combinations
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.engines.boolean.clauses import Formula, Lit
from gw.compiler.engines.boolean.reachability import Group, Reachability, Wiring

# In the order of elimination: for each vertex, whether it reaches each later one by earlier ones.
_Ways: TypeAlias = dict[ir.Vertex, dict[ir.Vertex, Lit]]


class Elimination(Reachability):
    def __init__(
        self, formula: Formula, literal: Callable[[ir.Formula], Lit], domains: Sequence[ir.Mask]
    ) -> None:
        super().__init__(formula, literal, domains)
        self._eliminated: dict[Wiring, _Ways] = {}

    def connected(self, graph: ir.Graph, required: bool = False) -> Lit:
        # In each group just one vertex, the last, reaches no later one.
        wiring = self.wiring(graph)
        lasts = [
            self.formula.all_of((wiring.holds[vertex], *(-way for way in later.values())))
            for vertex, later in self._ways(wiring).items()
        ]
        return -self.formula.at_least_two(lasts)

    def _group(self, wiring: Wiring, root: ir.Vertex, largest: float) -> Group:
        formula, ways = self.formula, self._ways(wiring)
        rising = {root: [wiring.holds[root]]} if root in ways else {}
        for vertex, later in ways.items():
            if vertex in rising:
                reached = formula.any_of(rising[vertex])
                rising[vertex] = [reached]
                for other, way in later.items():
                    rising.setdefault(other, []).append(formula.all_of((reached, way)))
        group: dict[ir.Vertex, Lit] = {}
        for vertex, later in reversed(ways.items()):
            falling = [formula.all_of((group[other], way)) for other, way in later.items()]
            group[vertex] = formula.any_of(rising.get(vertex, []) + falling)
        self._close(wiring, group)  # It follows from the gates, and helps propagation.
        return group

    def _ways(self, wiring: Wiring) -> _Ways:
        if wiring not in self._eliminated:
            self._eliminated[wiring] = self._eliminate(wiring)
        return self._eliminated[wiring]

    def _eliminate(self, wiring: Wiring) -> _Ways:
        formula, holds, ways = self.formula, wiring.holds, _Ways()
        options: defaultdict[frozenset[ir.Vertex], list[Lit]] = defaultdict(list)
        for vertex, links in wiring.links.items():
            for other, link in links:
                is_open = formula.all_of((link, holds[vertex], holds[other]))
                options[frozenset((vertex, other))].append(is_open)
        for vertex, near in _order(wiring):
            formula.promise(len(near) ** 2, ())  # Even gates that fold away count to the limit.
            later = {v: formula.any_of(options.pop(frozenset((vertex, v)))) for v in near}
            for ends in combinations(near, 2):
                options[frozenset(ends)].append(formula.all_of([later[end] for end in ends]))
            ways[vertex] = later
        return ways


def circuit_size(wiring: Wiring, most: int) -> int:
    """About how many clauses the graph's circuit has, or some number past `most`."""
    size = 0
    for _, near in _order(wiring):
        if (size := size + 4 * len(near) ** 2) > most:
            break
    return size


def _order(wiring: Wiring) -> Iterator[tuple[ir.Vertex, list[ir.Vertex]]]:
    """Each vertex, with the neighbours that it has by then. The one with the fewest goes next."""
    left = {vertex: {other for other, _ in links} for vertex, links in wiring.links.items()}
    heapify(waiting := [(len(near), vertex) for vertex, near in left.items()])
    while waiting:
        degree, vertex = heappop(waiting)
        if vertex in left and degree == len(left[vertex]):
            near = left.pop(vertex)
            yield vertex, sorted(near)
            for other in near:
                left[other] = (left[other] | near) - {vertex, other}
                heappush(waiting, (len(left[other]), other))
