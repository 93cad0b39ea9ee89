"""What may be joined in a graph, and what must be, while some cells are open. For many trials."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from gw.compiler import ir

Trials: TypeAlias = int  # A bit for each trial.
Question: TypeAlias = ir.Connected | ir.Joined | ir.Area


class Reach:
    """A graph of which each vertex and link is there in some of the trials."""

    def __init__(self, graph: ir.Graph, vertices: Sequence[Trials], links: Sequence[Trials]):
        self.there = vertices
        self._ways: list[list[tuple[ir.Vertex, Trials]]] = [[] for _ in vertices]
        for (first, second, _), holds in zip(graph.links, links, strict=True):
            if is_open := holds & vertices[first] & vertices[second]:
                self._ways[first].append((second, is_open))
                self._ways[second].append((first, is_open))
        self._groups: dict[ir.Vertex, list[Trials]] = {}
        self._near: dict[tuple[ir.Vertex, int], list[Trials]] = {}

    def group(self, root: ir.Vertex) -> list[Trials]:
        if root not in self._groups:
            self._groups[root] = self.flood({root: self.there[root]})
        return self._groups[root]

    def near(self, root: ir.Vertex, sure: "Reach", most: int, everyone: Trials) -> list[Trials]:
        """The group, if it has `most` vertices at most, among which are those that are `sure`."""
        if (root, most) not in self._near:
            core = [*sure.group(root)]
            core[root] = everyone
            reached = [0] * len(core)
            for of_size in _sizes(core, everyone)[1 : most + 1]:
                wider = [old | met & of_size for old, met in zip(reached, core, strict=True)]
                for vertex, trials in enumerate(reached):
                    for other, is_open in self._ways[vertex] if trials else ():
                        wider[other] |= trials & is_open
                reached = wider
            self._near[root, most] = reached
        return self._near[root, most]

    def flood(self, seeds: dict[ir.Vertex, Trials]) -> list[Trials]:
        reached = [seeds.get(vertex, 0) for vertex in range(len(self.there))]
        pending, waiting = deque(seeds), set(seeds)
        while pending:
            waiting.remove(vertex := pending.popleft())
            for other, is_open in self._ways[vertex]:
                if (wider := reached[other] | reached[vertex] & is_open) != reached[other]:
                    reached[other] = wider
                    if other not in waiting:
                        waiting.add(other)
                        pending.append(other)
        return reached


def area_limit(constraint: ir.Constraint) -> tuple[ir.Area, int] | None:
    """The area that a constraint bounds, if it does just that, and the most that it allows."""
    match constraint:
        case ir.Linear(ir.Sum(constant, (), ((1, ir.Area() as area),)), _, high):
            if high - constant < len(area.graph.vertices):
                return area, high - constant
    return None


def answers(
    question: Question, may: Reach, must: Reach, limits: Mapping[ir.Vertex, int], everyone: Trials
) -> list[Trials]:
    """For each value from 0 up, the trials in which the question may still have it.

    `limits` are the most vertices that the groups of some vertices can have.
    """
    if isinstance(question, ir.Joined):
        first, second = question.first, question.second
        joined = may.group(first)[second]
        for root, other in ((first, second), (second, first)):
            if root in limits and joined:
                joined &= may.near(root, must, limits[root], everyone)[other]
        return [everyone & ~must.group(first)[second], joined]
    if isinstance(question, ir.Area):
        least, most = (_sizes(each.group(question.vertex), everyone) for each in (must, may))
        possible, within = [], 0
        for begins, ends in zip(least, most, strict=True):
            possible.append(within | begins)
            within = (within | begins) & ~ends
        return possible
    seeds, seeded = {}, 0
    for vertex, there in enumerate(must.there):
        if first_there := there & ~seeded:
            seeds[vertex], seeded = first_there, seeded | there
    return [_left_out(may, must.flood(seeds)), everyone & ~_left_out(must, may.flood(seeds))]


def _left_out(graph: Reach, reached: Sequence[Trials]) -> Trials:
    missed = 0
    for there, met in zip(graph.there, reached, strict=True):
        missed |= there & ~met
    return missed


def _sizes(group: Sequence[Trials], everyone: Trials) -> list[Trials]:
    """For each size from 0 up, the trials in which the group has it."""
    digits = [0] * len(group).bit_length()
    for carry in group:
        place = 0
        while carry:
            digits[place], carry = digits[place] ^ carry, digits[place] & carry
            place += 1
    sizes = [everyone]
    for digit in digits:
        sizes = [trials & ~digit for trials in sizes] + [trials & digit for trials in sizes]
    return sizes[: len(group) + 1]
