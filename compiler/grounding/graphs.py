"""Graphs whose vertices and links may depend on what cells hold, and what is joined in them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property

from gw.compiler import ir
from gw.compiler.grounding.arithmetic import Arithmetic, as_formula
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.kinds import LISTS, Condition, Number, entries_of, kind_of, wrong
from gw.compiler.support.groups import groups_of
from gw.compiler.values import Entry, Filtered, Place, Value, spell

_HOW_TO_LINK = "for anything but cells that share sides, write `graph(vertices, links)`"


class GraphValue(Filtered):
    """As a list, it is its vertices. A link to a vertex that is not listed is never open."""

    def __init__(self, maths: Arithmetic, vertices: Iterable[Entry], links: Iterable[Entry]):
        self._maths = maths
        listed: dict[Hashable, tuple[Value, list[Condition]]] = {}
        for item, held in vertices:
            listed.setdefault(_identity(item), (item, []))[1].append(held)
        super().__init__([(item, self._either(ways)) for item, ways in listed.values()])
        self._numbers = {identity: number for number, identity in enumerate(listed)}
        joining: dict[tuple[ir.Vertex, ir.Vertex], list[Condition]] = {}
        for link, held in links:
            first, second = map(self._number, _ends(link))
            if first is not None and second is not None and first != second:
                joining.setdefault((min(first, second), max(first, second)), []).append(held)
        self._links = [(*ends, self._either(joining[ends])) for ends in sorted(joining)]
        conditions = [held for *_, held in (*self.entries, *self._links)]
        self._is_fixed = all(held is True for held in conditions)

    def contents(self) -> Value:
        return "graph", tuple(self.entries), tuple(self._links)

    def _either(self, ways: Sequence[Condition]) -> Condition:
        return ways[0] if len(ways) == 1 else self._maths.any_of(ways)

    def _number(self, item: Value) -> ir.Vertex | None:
        return self._numbers.get(_identity(item))

    def _asked(self, item: Value) -> ir.Vertex | None:
        number = self._number(item)
        if number is None and self.entries and kind_of(item) not in self._kinds:
            raise wrong(f"a vertex of this graph, such as {spell(self.entries[0][0])}", item)
        return number

    @cached_property
    def _kinds(self) -> set[str]:
        return {kind_of(item) for item, _ in self.entries}

    @cached_property
    def _node(self) -> ir.Graph:
        return ir.Graph(
            tuple([spell(item) for item, _ in self.entries]),
            tuple([as_formula(held) for _, held in self.entries]),
            tuple([(first, second, as_formula(held)) for first, second, held in self._links]),
        )

    @cached_property
    def _widest(self) -> list[list[ir.Vertex]]:
        """For each vertex, its group if every condition holds. A group's vertices share a list."""
        return groups_of(len(self.entries), (link[:2] for link in self._links))

    def connected(self) -> Condition:
        if self._is_fixed:
            return all(group is self._widest[0] for group in self._widest)
        return self._maths.logic.settled(ir.Connected(self._node))

    def joined(self, first: Value, second: Value) -> Condition:
        return self._joined(self._asked(first), self._asked(second))

    def _joined(self, first: ir.Vertex | None, second: ir.Vertex | None) -> Condition:
        if first is None or second is None or self._widest[first] is not self._widest[second]:
            return False
        if first == second or self._is_fixed:
            return self.entries[first][1]
        return self._maths.logic.settled(ir.Joined(self._node, first, second))

    def group(self, item: Value) -> Value:
        root = self._asked(item)
        members = [] if root is None else sorted(self._widest[root])
        self._maths.budget.spend(len(members))
        if self._is_fixed:
            return tuple(self.entries[vertex][0] for vertex in members)
        return Filtered([(self.entries[v][0], self._joined(root, v)) for v in members])

    def groups(self) -> Value:
        if not self._is_fixed:
            hint = "inside `clues { … }` it may, since the grid is solved there"
            raise Misuse("the list of groups may not depend on what cells hold", hint)
        distinct = {id(group): group for group in self._widest}.values()
        return tuple(tuple(self.entries[v][0] for v in sorted(group)) for group in distinct)

    def area(self, item: Value) -> Number:
        if (root := self._asked(item)) is None:
            return 0
        if self._is_fixed:
            return len(self._widest[root])
        if len(ir.cells_of(self._node)) <= 2:
            joined = (self._joined(root, vertex) for vertex in self._widest[root])
            return self._maths.add((1, self._maths.number(held)) for held in joined)
        self._maths.budget.admit(area := ir.Area(self._node, root))
        return ir.Sum(0, (), ((1, area),))


def as_graph(
    maths: Arithmetic, adjacent: Callable[[Place], Sequence[Place]], value: Value
) -> GraphValue:
    """Cells are linked where they share a side. Links stand for themselves and their ends."""
    if isinstance(value, GraphValue):
        return value
    entries = entries_of(value, maths.budget)
    cells = [item for item, _ in entries if isinstance(item, Place)]
    if len(cells) == len(entries):
        sides = [((a, b), True) for a in cells for b in adjacent(a) if a.cell < b.cell]
        return GraphValue(maths, entries, sides)
    if cells or not all(isinstance(item, LISTS) and len(item) == 2 for item, _ in entries):
        raise Misuse("expected a list of cells, or a list of links such as `[a, b]`", _HOW_TO_LINK)
    return GraphValue(
        maths, [(end, held) for link, held in entries for end in _ends(link)], entries
    )


def _ends(link: Value) -> Sequence[Value]:
    if not isinstance(link, LISTS) or len(link) != 2:
        raise wrong("a link, which is a list of two vertices", link)
    return link


def _identity(vertex: Value) -> Hashable:
    if isinstance(vertex, LISTS) and len(vertex) <= 8:
        if all(isinstance(part, Place | int | str) for part in vertex):
            return tuple(vertex)
    elif isinstance(vertex, Place | int | str):
        return vertex
    raise Misuse("a vertex is a cell, a fixed number, a string, or a list of up to 8 of those")
