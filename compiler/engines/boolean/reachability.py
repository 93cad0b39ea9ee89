"""What the two encodings of reachability share: a graph's literals, and areas as sums."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.engines.boolean.clauses import Clause, Formula, Lit

Group: TypeAlias = Mapping[ir.Vertex, Lit]  # Whether each vertex is in it. One left out is not.


class Wiring:
    """A graph as literals, less the vertices and links that can never hold."""

    def __init__(self, graph: ir.Graph, literal: Callable[[ir.Formula], Lit], false: Lit) -> None:
        self.holds = {v: x for v, x in enumerate(map(literal, graph.vertices)) if x != false}
        self.links: dict[ir.Vertex, list[tuple[ir.Vertex, Lit]]] = {v: [] for v in self.holds}
        for first, second, condition in graph.links:
            if first in self.holds and second in self.holds and literal(condition) != false:
                self.links[first].append((second, literal(condition)))
                self.links[second].append((first, literal(condition)))
        self.groups: dict[ir.Vertex, Group] = {}
        self.asked: Counter[ir.Vertex] = Counter()

    def distances(self, start: ir.Vertex, below: float = inf) -> dict[ir.Vertex, int]:
        """The vertices that a group of at most `below` around `start` can hold, nearest first."""
        steps = {start: 0} if start in self.holds and below > 0 else {}
        for vertex in (reached := list(steps)):
            if steps[vertex] + 1 < below:
                for other, _ in self.links[vertex]:
                    if other not in steps:
                        steps[other] = steps[vertex] + 1
                        reached.append(other)
        return steps


class Reachability(ABC):
    def __init__(
        self, formula: Formula, literal: Callable[[ir.Formula], Lit], domains: Sequence[ir.Mask]
    ) -> None:
        self.formula, self._literal, self._domains = formula, literal, domains
        self._wirings: dict[ir.Graph, Wiring] = {}
        # Limits on areas that every grid obeys.
        self._largest: defaultdict[ir.Graph, dict[ir.Vertex, float]] = defaultdict(dict)

    @abstractmethod
    def connected(self, graph: ir.Graph, required: bool = False) -> Lit:
        """Whether the graph is connected. `required` says that the caller will insist on it."""

    @abstractmethod
    def _group(self, wiring: Wiring, root: ir.Vertex, largest: float) -> Group:
        """The vertices that are joined to the root. No grid has more than `largest` of them."""

    def against(self, model: list[Lit]) -> list[Clause]:
        """Clauses that the model breaks, and that a lazy encoding had left out."""
        return []

    def wiring(self, graph: ir.Graph) -> Wiring:
        if graph not in self._wirings:
            self._wirings[graph] = Wiring(graph, self._literal, self.formula.false)
        return self._wirings[graph]

    def group(self, graph: ir.Graph, root: ir.Vertex) -> Group:
        wiring = self.wiring(graph)
        if root not in wiring.groups:
            wiring.groups[root] = self._group(wiring, root, self._largest[graph].get(root, inf))
        return wiring.groups[root]

    def joined(self, node: ir.Joined) -> Lit:
        """One group answers for all the pairs that have its root, so roots are kept few."""
        wiring, ends = self.wiring(node.graph), (node.first, node.second)
        wiring.asked.update(ends)
        small = self._largest[node.graph]
        root = max(ends, key=lambda v: (v in wiring.groups, v in small, wiring.asked[v]))
        return self.group(node.graph, root).get(sum(ends) - root, self.formula.false)

    def promise(self, linear: ir.Linear) -> None:
        """Every grid obeys the constraint."""
        for area, largest in self._limits(linear):
            known = self._largest[area.graph]
            known[area.vertex] = min(largest, known.get(area.vertex, inf))

    def spelt_out(self, area: ir.Area, enough: float = inf) -> ir.Sum:
        """The area as a sum of `Joined`. Past `enough`, it may come out smaller, down to that."""
        group = self.group(area.graph, area.vertex)
        near = sorted(self.wiring(area.graph).distances(area.vertex, enough).keys() & group.keys())
        return ir.Sum(0, (), tuple([(1, ir.Joined(area.graph, area.vertex, v)) for v in near]))

    def trimmed(self, linear: ir.Linear) -> ir.Linear:
        """The same constraint, less the vertices that are too far off to change its result."""
        total, terms = linear.total, list[tuple[int, ir.Term]]()
        if not any(isinstance(term, ir.Area | ir.Joined) for _, term in total.terms):
            return linear
        for factor, term in total.terms:
            if isinstance(term, ir.Area):
                enough = min(self._thresholds(linear, factor))
                terms += [(factor, joined) for _, joined in self.spelt_out(term, enough).terms]
            elif not isinstance(term, ir.Joined) or self._literal(term) != self.formula.false:
                terms.append((factor, term))
        spelt = ir.Sum(total.constant, total.lookups, tuple(terms))
        return ir.Linear(spelt, linear.low, linear.high)

    def confine(self, linear: ir.Linear, gate: Lit) -> None:
        """A small group has no distant vertex. Clause learning would be slow to see that."""
        for area, largest in self._limits(linear):
            near = self.wiring(area.graph).distances(area.vertex, largest)
            for vertex, inside in self.group(area.graph, area.vertex).items():
                if vertex not in near:
                    self.formula.add(-gate, -inside)

    def _limits(self, linear: ir.Linear) -> Iterator[tuple[ir.Area, float]]:
        """The areas that the constraint bounds, each with the most it may be."""
        for factor, term in linear.total.terms:
            if isinstance(term, ir.Area) and (fails := self._thresholds(linear, factor)[0]) < inf:
                yield term, fails - 1

    def _thresholds(self, linear: ir.Linear, factor: int) -> tuple[float, float]:
        """For an area with this factor: from where the constraint must fail, and must hold."""
        total, low, high = linear.total, linear.low, linear.high
        least, most = ir.bounds(ir.Sum(total.constant, (), total.terms))
        for cell, weights in total.lookups:
            possible = [weights[symbol] for symbol in ir.symbols_of(self._domains[cell])]
            least, most = least + min(possible), most + max(possible)
        if factor < 0:
            least, most, low, high, factor = -most, -least, -high, -low, -factor
        if high < most:
            return (high - least) // factor + 1, inf
        return inf, -((least - low) // factor)

    def _close(self, wiring: Wiring, group: Group) -> None:
        """The group's vertices hold, and no open link leads out of it."""
        size = sum(1 + len(wiring.links[vertex]) for vertex in group)
        self.formula.promise(size, _closure(wiring, group, self.formula.false))


def _closure(wiring: Wiring, group: Group, false: Lit) -> Iterator[Clause]:
    holds = wiring.holds
    for vertex, inside in group.items():
        yield (-inside, holds[vertex])
        for other, link in wiring.links[vertex]:
            yield (-inside, -link, -holds[other], group.get(other, false))
