"""A node of the IR as an expression in Python's notation, where a cell stands for its symbol."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import product, starmap
from operator import eq, ge, gt, le, lt, ne
from typing import assert_never

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.analysis.sums import affine
from gw.compiler.grid import Board

_LONGEST_REPEATED = 40
_COMPARISONS = {"==": eq, "!=": ne, "<": lt, ">": gt, "<=": le, ">=": ge}
_AMOUNTS: dict[str, Callable[[int, int], int]] = {
    "{a} + {b}": lambda a, b: a + b,
    "abs({a} - {b})": lambda a, b: abs(a - b),
    "{b} - {a}": lambda a, b: b - a,
}


def formula(
    node: ir.Term | ir.Sum, board: Board, move: Callable[[ir.Cell], ir.Cell] = lambda cell: cell
) -> str:
    """With `move`, the same of other cells. A long term that recurs is named after a `where`."""
    uses = Counter(child for parent in ir.walk(node) for child in ir.children(parent))
    writer = _Writer(board, move, uses)
    text = writer.text(node)
    named = ", ".join(f"{name} = ({term})" for name, term in writer.named.items())
    return f"{text}, where {named}" if named else text


class _Writer:
    def __init__(
        self, board: Board, move: Callable[[ir.Cell], ir.Cell], uses: Counter[ir.Node]
    ) -> None:
        self.named: dict[str, str] = {}
        self._board = board
        self._move = move
        self._uses = uses
        self._texts: dict[ir.Node, str] = {}
        self._numeric = isinstance(board.symbols[0], int)

    def text(self, node: ir.Term | ir.Sum | ir.Graph) -> str:
        if node not in self._texts:
            text = self._text(node)
            if self._uses[node] > 1 and len(text) > _LONGEST_REPEATED:
                self.named[name := f"T{len(self.named) + 1}"] = text
                text = name
            self._texts[node] = text
        return self._texts[node]

    def _text(self, node: ir.Term | ir.Sum | ir.Graph) -> str:
        match node:
            case ir.Domain(cell, allowed):
                places = range(len(self._board.symbols))
                return self._listed([cell], {(s,): bool(allowed >> s & 1) for s in places})
            case ir.Pair():
                return self._pair(node)
            case ir.Linear(total, low, high):
                constant, text = self._sum(total)
                least, most = ir.bounds(total)
                if low == high or low <= least:
                    return f"{text} {'==' if low == high else '<='} {high - constant}"
                if high >= most:
                    return f"{text} >= {low - constant}"
                return f"{low - constant} <= {text} <= {high - constant}"
            case ir.AllOf(parts):
                return " and ".join(sorted(f"({self.text(part)})" for part in parts)) or "True"
            case ir.AnyOf(parts):
                if pattern := self._forbidden_pattern(parts):
                    return pattern
                return " or ".join(sorted(f"({self.text(part)})" for part in parts)) or "False"
            case ir.Product(left, right):
                return f"({self.text(left)}) * ({self.text(right)})"
            case ir.Maximum(options):
                return f"max({', '.join(sorted(map(self.text, options)))})"
            case ir.Quotient(dividend, divisor):
                return f"({self.text(dividend)}) // {divisor}"
            case ir.Remainder(dividend, divisor):
                return f"({self.text(dividend)}) % {divisor}"
            case ir.Sum():
                constant, text = self._sum(node)
                sign = "-" if constant < 0 else "+"
                return f"{text} {sign} {abs(constant)}" if constant else text
            case ir.Connected(graph):
                return f"all vertices of {self.text(graph)} are joined by paths"
            case ir.Joined(graph, first, second):
                ends = f"{graph.names[first]} to {graph.names[second]}"
                return f"a path joins {ends} in {self.text(graph)}"
            case ir.Area(graph, vertex):
                group = f"paths join to {graph.names[vertex]}, with itself, in {self.text(graph)}"
                return f"the number of vertices that {group}"
            case ir.Graph():
                return self._graph(node)
        assert_never(node)

    def _graph(self, graph: ir.Graph) -> str:
        def when(name: str, condition: ir.Formula) -> str:
            return name if condition is ir.TRUE else f"{name} if ({self.text(condition)})"

        names = graph.names
        vertices = f"vertices [{', '.join(map(when, names, graph.vertices))}]"
        listed = ", ".join(when(f"{names[a]}-{names[b]}", held) for a, b, held in graph.links)
        links = f"links [{listed}]"
        by_name = {self._board.cell_name(cell): cell for cell in range(self._board.size)}
        if all(name in by_name for name in names):
            cells = [by_name[name] for name in names]
            vertices = self._holding(graph, cells) or vertices
            links = self._sides(graph, cells) or links
        return f"the graph with {vertices} and, between those, {links}"

    def _holding(self, graph: ir.Graph, cells: list[ir.Cell]) -> str | None:
        """Its vertices, if they are the cells that hold certain symbols."""
        board, first = self._board, graph.vertices[0]
        if not isinstance(first, ir.Domain):
            return None
        if [*graph.vertices] != [ir.Domain(cell, first.allowed) for cell in cells]:
            return None
        is_all = len(cells) == board.size - len(board.holes)
        among = "" if is_all else f" among [{', '.join(graph.names)}]"
        symbols = " or ".join(str(board.symbols[s]) for s in ir.symbols_of(first.allowed))
        return f"a vertex at each cell{among} that holds {symbols}"

    def _sides(self, graph: ir.Graph, cells: list[ir.Cell]) -> str | None:
        """Its links, if they are always there, and just where two cells share a side."""
        board, linked = self._board, {frozenset((cells[a], cells[b])) for a, b, _ in graph.links}
        sides, within = set[frozenset[ir.Cell]](), set(cells)
        for cell in cells:
            row, col = divmod(cell, board.width)
            right = (col + 1) % board.width if board.wrap_cols else min(col + 1, board.width - 1)
            below = (row + 1) % board.height if board.wrap_rows else row + 1
            near = {row * board.width + right, below * board.width + col} & within - {cell}
            sides.update(frozenset((cell, other)) for other in near)
        if linked != sides or any(held is not ir.TRUE for *_, held in graph.links):
            return None
        edges = ["left and right"] * board.wrap_cols + ["top and bottom"] * board.wrap_rows
        meeting = "".join(f" (the grid's {ends} edges meet)" for ends in edges)
        return f"a link wherever two share a side{meeting}"

    def _name(self, cell: ir.Cell) -> str:
        return self._board.cell_name(self._move(cell))

    def _listed(self, cells: list[ir.Cell], verdicts: dict[tuple[int, ...], bool]) -> str:
        """The symbols that the cells may hold together or, if they are fewer, may not."""
        yes, no = ([key for key in verdicts if verdicts[key] == side] for side in (True, False))
        listed, equals, within = (yes, "==", "in") if len(yes) <= len(no) else (no, "!=", "not in")
        subject = _together(map(self._name, cells))
        items = [_together(str(self._board.symbols[s]) for s in each) for each in listed]
        if len(items) == 1:
            return f"{subject} {equals} {items[0]}"
        return f"{subject} {within} {_one_of(items)}"

    def _pair(self, pair: ir.Pair) -> str:
        cells = sorted((pair.first, pair.second), key=self._move)
        order = 1 if cells[0] == pair.first else -1
        keys = list(product(range(len(pair.allowed)), repeat=2))
        truths = [bool(pair.allowed[s] >> t & 1) for s, t in (key[::order] for key in keys)]
        values = list(product(self._board.values, repeat=2))
        a, b = map(self._name, cells)
        for sign, compare in _COMPARISONS.items():
            ordered = self._numeric or sign in ("==", "!=")
            if ordered and truths == list(starmap(compare, values)):
                return f"{a} {sign} {b}"
        if self._numeric and 1 < sum(truths) < len(truths) - 1:
            for amount, of in _AMOUNTS.items():
                yes, no = (
                    {of(*each) for each, truth in zip(values, truths, strict=True) if truth == side}
                    for side in (True, False)
                )
                if yes.isdisjoint(no):
                    return _among(amount.format(a=a, b=b), yes, no)
        return self._listed(cells, dict(zip(keys, truths, strict=True)))

    def _forbidden_pattern(self, parts: tuple[ir.Formula, ...]) -> str | None:
        """`forbid` grounds as a choice among cells, each of which avoids one symbol."""
        every = full_mask(self._board)
        avoided = sorted(
            (self._move(part.cell), part.cell, ir.symbols_of(every ^ part.allowed))
            for part in parts
            if isinstance(part, ir.Domain) and (every ^ part.allowed).bit_count() == 1
        )
        if not parts or len(avoided) < len(parts):
            return None
        symbols = (str(self._board.symbols[symbol]) for _, _, (symbol,) in avoided)
        return f"{_together(self._name(cell) for _, cell, _ in avoided)} != {_together(symbols)}"

    def _sum(self, total: ir.Sum) -> tuple[int, str]:
        """A sum's constant, and the text of the rest."""
        constant, addends = total.constant, []
        for cell, weights in sorted(total.lookups, key=lambda lookup: self._move(lookup[0])):
            line = affine(weights, self._board.values) if self._numeric else None
            if line and line[0]:
                constant += line[1]
                addends.append((line[0], self._name(cell)))
                continue
            usual, *others = (weight for weight, _ in Counter(sorted(weights)).most_common())
            constant += usual
            for weight in others:
                mask = sum(1 << place for place, entry in enumerate(weights) if entry == weight)
                addends.append((weight - usual, f"({self.text(ir.Domain(cell, mask))})"))
        addends += sorted((factor, f"({self.text(term)})") for factor, term in total.terms)
        signed = (
            ("- " if factor < 0 else "+ ")
            + (text if abs(factor) == 1 else f"{abs(factor)} * {text}")
            for factor, text in addends
        )
        return constant, " ".join(signed).removeprefix("+ ") or "0"


def _together(texts: Iterable[str]) -> str:
    first, *others = texts
    return f"({','.join((first, *others))})" if others else first


def _among(amount: str, yes: set[int], no: set[int]) -> str:
    if len(yes) == 1 or len(no) == 1:
        return f"{amount} == {min(yes)}" if len(yes) == 1 else f"{amount} != {min(no)}"
    if min(yes) > max(no) or max(yes) < min(no):
        return f"{amount} >= {min(yes)}" if min(yes) > max(no) else f"{amount} <= {max(yes)}"
    within, values = ("in", yes) if len(yes) <= len(no) else ("not in", no)
    return f"{amount} {within} {_one_of(sorted(values))}"


def _one_of(values: Iterable[object]) -> str:
    """In square brackets, two numbers would read as an interval."""
    return f"{{{', '.join(map(str, values))}}}"
