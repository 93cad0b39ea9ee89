"""What is left of a condition as its cells are filled, one after another.

A residual is a number once it is known, with 0 and 1 for a truth, and until then an `Open`. Those
that are plainly the same are one object, so the residuals after some cells are an automaton's
states. A *layer* is a cell's place in the order of filling.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any, TypeAlias, assert_never

from gw.compiler import ir
from gw.compiler.analysis.domains import transposed

# A node a line, children first: a method of `Residuals`, the lines of its children, and constants.
# It names layers and not cells, so a rule has the same shape wherever it is put.
Shape: TypeAlias = tuple[tuple[str, tuple[int, ...], tuple[Any, ...]], ...]


class TooMuchWork(Exception):
    """The residuals have used up their budget."""


class Open:
    """A value from `low` to `high`, which reads no layer before `first`."""

    __slots__ = ("after", "constants", "first", "high", "kind", "low", "parts")
    kind: str
    parts: tuple["Open", ...]
    constants: tuple[Any, ...]
    first: int
    low: int
    high: int
    after: "Sequence[Residual] | None"


Residual: TypeAlias = int | Open


def shape_of(nodes: Sequence[ir.Node], roots: Iterable[ir.Node], order: Sequence[int]) -> Shape:
    """The shape of all the roots together. `nodes` is their `ir.walk`, and has no graph."""
    layers = {cell: layer for layer, cell in enumerate(order)}
    lines = {node: line for line, node in enumerate(nodes)}
    described = [(_described(node, layers), ir.children(node)) for node in nodes]
    described.append((("junction", (0,)), tuple(roots)))
    return tuple(
        [(kind, tuple([lines[n] for n in below]), own) for (kind, own), below in described]
    )


def _described(node: ir.Node, layers: Mapping[ir.Cell, int]) -> tuple[str, tuple[Any, ...]]:
    match node:
        case ir.Domain(cell, allowed):
            return "within", (layers[cell], allowed)
        case ir.Pair(first, second, allowed):
            if layers[first] > layers[second]:
                first, second, allowed = second, first, transposed(allowed)
            return "pair", (layers[first], layers[second], allowed)
        case ir.AllOf() | ir.AnyOf():
            return "junction", (int(isinstance(node, ir.AnyOf)),)
        case ir.Linear(_, low, high):
            return "between", (low, high)
        case ir.Sum(constant, lookups, terms):
            looked_up = tuple(sorted([(layers[cell], weights) for cell, weights in lookups]))
            return "total", (constant, tuple([factor for factor, _ in terms]), looked_up)
        case ir.Product():
            return "product", ()
        case ir.Maximum():
            return "maximum", ()
        case ir.Quotient(_, divisor):
            return "quotient", (divisor,)
        case ir.Remainder(_, divisor):
            return "remainder", (divisor,)
        case ir.Distinct() | ir.Graph() | ir.Connected() | ir.Joined() | ir.Area():
            raise TypeError(f"a {type(node).__name__} has no residuals")
    assert_never(node)


class Residuals:
    """Each kind has a method, which takes its parts and then its constants, and simplifies."""

    def __init__(self, symbols: int, budget: int) -> None:
        self.symbols, self.left = symbols, budget
        self._anything = (1 << symbols) - 1
        self._made: dict[tuple[Any, ...], Open] = {}

    def of(self, shape: Shape) -> Residual:
        made: list[Residual] = []
        for kind, below, constants in shape:
            made.append(getattr(self, kind)([made[line] for line in below], *constants))
        return made[-1]

    def after(self, residual: Residual, layer: int) -> Iterable[Residual]:
        """What is left for each symbol of this layer, once those before it are filled."""
        if isinstance(residual, int) or residual.first != layer:
            return repeat(residual, self.symbols)
        if residual.after is None:
            self.spend(self.symbols * (2 + len(residual.parts)))
            residual.after = self._advanced(residual, layer)
        return residual.after

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise TooMuchWork

    def _advanced(self, node: Open, layer: int) -> Sequence[Residual]:
        constants = node.constants
        match node.kind:
            case "within":
                return [constants[1] >> symbol & 1 for symbol in range(self.symbols)]
            case "pair":
                return [self.within((), constants[1], allowed) for allowed in constants[2]]
            case "weight":
                return list(constants[1])
        make: Callable[..., Residual] = getattr(self, node.kind)
        cases = list(zip(*[self.after(part, layer) for part in node.parts], strict=True))
        made = {parts: make(parts, *constants) for parts in dict.fromkeys(cases)}
        return [made[parts] for parts in cases]

    def _open(
        self, kind: str, parts: tuple[Open, ...], constants: tuple[Any, ...], low: int, high: int
    ) -> Residual:
        if low == high:
            return low
        key = kind, frozenset(parts) if kind == "junction" else parts, constants
        if (node := self._made.get(key)) is None:
            node = self._made[key] = Open()
            node.kind, node.parts, node.constants = kind, parts, constants
            node.first = min([part.first for part in parts]) if parts else constants[0]
            node.low, node.high, node.after = low, high, None
        return node

    def within(self, _: object, layer: int, mask: ir.Mask) -> Residual:
        mask &= self._anything
        return self._open("within", (), (layer, mask), int(mask == self._anything), int(mask > 0))

    def pair(self, _: object, first: int, second: int, allowed: tuple[ir.Mask, ...]) -> Residual:
        return self._open("pair", (), (first, second, allowed), 0, 1)

    def junction(self, parts: Iterable[Residual], decisive: int) -> Residual:
        """All of the parts if `decisive` is 0, and any of them if it is 1."""
        kept: dict[Residual, None] = {}
        masks: dict[int, ir.Mask] = {}
        own = (decisive,)
        for part in parts:
            if isinstance(part, int):
                if part == decisive:
                    return decisive
                continue
            is_alike = part.kind == "junction" and part.constants == own
            for inner in part.parts if is_alike else (part,):
                if inner.kind == "within":
                    layer, mask = inner.constants
                    known = masks.get(layer, mask)
                    masks[layer] = mask | known if decisive else mask & known
                else:
                    kept[inner] = None
        for layer, mask in masks.items():
            kept[self.within((), layer, mask)] = None
        if decisive in kept:
            return decisive
        opens = tuple([part for part in kept if isinstance(part, Open)])
        if len(opens) > 1:
            return self._open("junction", opens, own, 0, 1)
        return opens[0] if opens else 1 - decisive

    def total(
        self,
        parts: Sequence[Residual],
        constant: int,
        factors: Sequence[int],
        lookups: Iterable[tuple[int, tuple[int, ...]]] = (),
    ) -> Residual:
        terms: dict[Open, int] = {}
        pending = [*zip(parts, factors, strict=True)]
        pending += [(self._open("weight", (), own, *ir.extremes(own[1])), 1) for own in lookups]
        for part, factor in pending:
            if isinstance(part, int):
                constant += factor * part
            else:
                terms[part] = terms.get(part, 0) + factor
        low = high = constant
        for part, factor in terms.items():
            low += factor * (part.low if factor > 0 else part.high)
            high += factor * (part.high if factor > 0 else part.low)
        return self._open("total", tuple(terms), (constant, tuple(terms.values())), low, high)

    def _shifted(self, node: Open, by: int) -> Residual:
        constant, factors = node.constants
        return self._open(
            "total", node.parts, (constant + by, factors), node.low + by, node.high + by
        )

    def between(self, parts: Sequence[Residual], low: int, high: int) -> Residual:
        [total] = parts
        if isinstance(total, int):
            return int(low <= total <= high)
        if low <= total.low and total.high <= high:
            return 1
        low, high = max(low, total.low), min(high, total.high)
        if low > high:
            return 0
        if total.kind == "total" and (constant := total.constants[0]):
            return self.between([self._shifted(total, -constant)], low - constant, high - constant)
        return self._open("between", (total,), (low, high), 0, 1)

    def product(self, parts: Sequence[Residual]) -> Residual:
        left, right = parts
        if isinstance(left, int):
            return self.total([right], 0, [left])
        if isinstance(right, int):
            return self.total([left], 0, [right])
        corners = [a * b for a in _ends(left) for b in _ends(right)]
        return self._open("product", (left, right), (), min(corners), max(corners))

    def maximum(self, parts: Sequence[Residual], *floor: int) -> Residual:
        low = max([*floor, *(min(_ends(part)) for part in parts)])
        rivals = tuple({p: None for p in parts if isinstance(p, Open) and p.high > low})
        return self._open("maximum", rivals, (low,), low, max([low, *(p.high for p in rivals)]))

    def quotient(self, parts: Sequence[Residual], divisor: int) -> Residual:
        [dividend] = parts
        if isinstance(dividend, int):
            return dividend // divisor
        low, high = dividend.low // divisor, dividend.high // divisor
        return self._open("quotient", (dividend,), (divisor,), low, high)

    def remainder(self, parts: Sequence[Residual], divisor: int) -> Residual:
        [dividend] = parts
        if isinstance(dividend, int):
            return dividend % divisor
        if dividend.kind == "total" and (turns := dividend.constants[0] // divisor):
            return self.remainder([self._shifted(dividend, -turns * divisor)], divisor)
        return self._open("remainder", (dividend,), (divisor,), 0, divisor - 1)


def _ends(residual: Residual) -> Iterator[int]:
    yield from (residual,) if isinstance(residual, int) else (residual.low, residual.high)
