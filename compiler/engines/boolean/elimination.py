"""Reachability as a circuit of gates, so that each grid still has exactly one model.

Vertices are taken out one at a time, and each leaves a link between every two of its neighbours,
as in Gaussian elimination. On a grid of n cells that makes about n ** 1.5 gates.
"""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import combinations
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.engines.boolean.clauses import Formula, Lit
from gw.compiler.engines.boolean.reachability import Group, Reachability, Wiring

# In the order of elimination: for each vertex, whether it reaches each later one by earlier ones.
_Ways: TypeAlias = dict[ir.Vertex, dict[ir.Vertex, Lit]]


class Elimination(Reachability):
    def __init__(self, formula: Formula, literal: Callable[[ir.Formula], Lit]) -> None:
        super().__init__(formula, literal)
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
        """The vertex with the fewest neighbours goes next."""
        formula, holds, ways = self.formula, wiring.holds, _Ways()
        # The two ends of a link share one list, of the ways in which it may be open.
        options: dict[ir.Vertex, dict[ir.Vertex, list[Lit]]] = {vertex: {} for vertex in holds}

        def offer(first: ir.Vertex, second: ir.Vertex, *conditions: Lit) -> None:
            options[second][first] = shared = options[first].setdefault(second, [])
            shared.append(formula.all_of(conditions))

        for vertex, links in wiring.links.items():
            for other, link in links:
                if vertex < other:
                    offer(vertex, other, link, holds[vertex], holds[other])
        heapify(waiting := [(len(near), vertex) for vertex, near in options.items()])
        while waiting:
            degree, vertex = heappop(waiting)
            if vertex in ways or degree != len(options[vertex]):
                continue
            formula.promise(degree**2, ())  # Even gates that fold away count towards the limit.
            later = ways[vertex] = {v: formula.any_of(x) for v, x in options[vertex].items()}
            for first, second in combinations(later, 2):
                offer(first, second, later[first], later[second])
            for other in later:
                del options[other][vertex]
                heappush(waiting, (len(options[other]), other))
        return ways
