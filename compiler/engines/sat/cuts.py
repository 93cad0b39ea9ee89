"""Reachability by lazy cuts: solve, rule out each stray part of the model, and solve again.

The clauses made in advance let a model claim too much to be joined, but never too little. A cut
holds in every grid, whatever is assumed, so the solver keeps it for all later questions.

Most puzzles need only a few cuts. Where they keep coming, the circuit of `Elimination` takes over.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from math import inf

from gw.compiler import ir
from gw.compiler.engines.boolean.clauses import Clause, Formula, Lit
from gw.compiler.engines.boolean.elimination import Elimination, circuit_size
from gw.compiler.engines.boolean.reachability import Group, Wiring

# Rounds of cuts before a circuit is made. A larger graph needs more, and its circuit costs more.
_ROUNDS, _VERTICES_A_ROUND = 20, 4
_ROOM_FOR_CIRCUITS = 2_000_000  # In clauses.


class Cuts(Elimination):
    def __init__(
        self, formula: Formula, literal: Callable[[ir.Formula], Lit], domains: Sequence[ir.Mask]
    ) -> None:
        super().__init__(formula, literal, domains)
        self._gates: dict[Wiring, Lit] = {}
        self._rounds: Counter[tuple[Wiring, ir.Vertex | None]] = Counter()

    def connected(self, graph: ir.Graph, required: bool = False) -> Lit:
        formula, wiring = self.formula, self.wiring(graph)
        if wiring not in self._gates:
            gate = formula.true if required else formula.fresh()[0]
            if not required:  # Unless it is connected, some closed part leaves a vertex out.
                part = dict(zip(wiring.holds, formula.fresh(len(wiring.holds)), strict=True))
                self._close(wiring, part)
                formula.add(gate, *part.values())
                formula.add(gate, *(formula.all_of((x, -part[v])) for v, x in wiring.holds.items()))
            self._gates[wiring] = gate
        return self._gates[wiring]

    def _group(self, wiring: Wiring, root: ir.Vertex, largest: float) -> Group:
        formula, group = self.formula, dict[ir.Vertex, Lit]()
        for vertex in wiring.distances(root, largest):
            if vertex == root:
                group[vertex] = wiring.holds[root]
            elif vertex not in wiring.groups:
                [group[vertex]] = formula.fresh()
            elif root in wiring.groups[vertex]:
                group[vertex] = wiring.groups[vertex][root]
        if root in wiring.holds and not group:
            formula.add(-wiring.holds[root])
        self._close(wiring, group)
        formula.promise(3 * len(group), _supports(wiring, group, root, formula.true))
        return group

    def against(self, model: list[Lit]) -> list[Clause]:
        if not self._wirings:
            return []
        # A variable that is in no clause may be missing from the model.
        true = {*model, *range(-self.formula.variables, -len(model))}
        cuts: list[Clause] = []
        for graph, wiring in self._wirings.items():
            if (gate := self._gates.get(wiring, self.formula.false)) in true:
                holding = (vertex for vertex, holds in wiring.holds.items() if holds in true)
                strays = sorted(_parts(wiring, holding, true), key=len)[:-1]
                for part in strays:
                    cuts += self._rejoin(wiring, part, gate, true)
                if strays and self._needs_circuit(wiring, None):
                    cuts += _same(gate, super().connected(graph))
            for root, group in wiring.groups.items():
                claimed = (vertex for vertex, inside in group.items() if inside in true)
                strays = [part for part in _parts(wiring, claimed, true) if root not in part]
                for part in strays:
                    exits = _exits(wiring, part, group, true)
                    cuts += ((-group[vertex], *exits) for vertex in part)
                if strays and self._needs_circuit(wiring, root):
                    for vertex, inside in super()._group(wiring, root, inf).items():
                        cuts += _same(inside, group.get(vertex, self.formula.false))
        return cuts

    def _needs_circuit(self, wiring: Wiring, root: ir.Vertex | None) -> bool:
        self._rounds[wiring, root] += 1
        if self._rounds[wiring, root] != _ROUNDS + len(wiring.holds) // _VERTICES_A_ROUND:
            return False
        room = _ROOM_FOR_CIRCUITS - self.formula.size
        return circuit_size(wiring, room) < room

    def _rejoin(
        self, wiring: Wiring, part: dict[ir.Vertex, None], gate: Lit, true: Container[Lit]
    ) -> Iterator[Clause]:
        """If vertices hold both in the part and outside it, some way out of it is open."""
        formula, sides = self.formula, []
        outside = [holds for vertex, holds in wiring.holds.items() if vertex not in part]
        for literals in ([wiring.holds[vertex] for vertex in part], outside):
            if len(literals) == 1 or formula.true in literals:
                sides.append(literals[0] if len(literals) == 1 else formula.true)
            else:
                sides += formula.fresh()
                yield from [(-holds, sides[-1]) for holds in literals]
        yield (-gate, -sides[0], -sides[1], *_exits(wiring, part, wiring.holds, true))


def _same(one: Lit, other: Lit) -> list[Clause]:
    return [(one, -other), (-one, other)]


def _supports(wiring: Wiring, group: Group, root: ir.Vertex, true: Lit) -> Iterator[Clause]:
    """Any other vertex of the group needs the root, and a way in from a neighbour."""
    for vertex, inside in group.items():
        if vertex != root:
            near = [(group[other], link) for other, link in wiring.links[vertex] if other in group]
            yield from ((-inside, group[root]), (-inside, *(neighbour for neighbour, _ in near)))
            if any(link != true for _, link in near):
                yield (-inside, *(neighbour if link == true else link for neighbour, link in near))


def _parts(
    wiring: Wiring, starts: Iterable[ir.Vertex], true: Container[Lit]
) -> Iterator[dict[ir.Vertex, None]]:
    """The groups that these vertices really lie in."""
    seen: set[ir.Vertex] = set()
    for start in starts:
        if start not in seen:
            seen.add(start)
            for vertex in (part := [start]):
                for other, link in wiring.links[vertex]:
                    if other not in seen and link in true and wiring.holds[other] in true:
                        seen.add(other)
                        part.append(other)
            yield dict.fromkeys(part)


def _exits(
    wiring: Wiring, part: dict[ir.Vertex, None], beyond: Group, true: Container[Lit]
) -> list[Lit]:
    """For each link from the part to a vertex of `beyond`, a false literal that it would need."""
    links = (link for vertex in part for link in wiring.links[vertex])
    needs = (beyond[v] if x in true else x for v, x in links if v not in part and v in beyond)
    return list(dict.fromkeys(needs))
