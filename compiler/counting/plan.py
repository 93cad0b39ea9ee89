"""What a sweep over the cells must remember, and the bits of a state that hold it.

A state has three kinds of field: the symbols struck from a cell still to come, the symbol of a
past cell that a constraint has yet to read, and a running total. Each lives from one step to
another, and its bits are then used again.
"""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, count
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from gw.compiler import ir
from gw.compiler.analysis.independence import Component

# Totals are numbered below 0, so that a formula can read one as it reads a cell.
Key: TypeAlias = tuple[Literal["struck", "held"], int]
_Node = TypeVar("_Node", bound=ir.Node)

WORD_BITS = 62
_MOST_WORDS = 64
_FEW_OPTIONS = 10
_LONG_SUM = 4
_MOST_TOTALS = 4096


class Field(NamedTuple):
    word: int
    shift: int
    mask: int


class Addition(NamedTuple):
    """Add `amount`, never negative, to a total. At most `rest` is added at later steps."""

    total: int
    amount: ir.Sum
    rest: int
    window: tuple[int, int] | None
    modulus: int | None


@dataclass(slots=True)
class CellStep:
    cell: ir.Cell
    strikes: list[ir.Pair | ir.Distinct] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)
    checks: list[ir.Constraint] = field(default_factory=list)
    expiring: list[Key] = field(default_factory=list)
    may_merge: bool = True


class FrontierPlan:
    """The steps of a sweep in a given order of the part's open cells."""

    def __init__(self, part: Component, order: Sequence[ir.Cell], symbols: int) -> None:
        self.domains, self.symbols = part.domains, symbols
        self.steps = [CellStep(cell) for cell in order]
        self.position = {cell: place for place, cell in enumerate(order)}
        self.fields: dict[Key, Field] = {}
        self.words = 1
        self._constraints = part.constraints
        self._ready = dict(self.position)  # The step at which a cell or a total is known.
        self._lives: dict[Key, tuple[int, int, int]] = {}  # First step, last step and width.
        self._totals = count(-1, -1)
        self._inner: dict[tuple[ir.Sum, int | None], ir.Sum] = {}
        self._short: dict[tuple[ir.Node, int | None], ir.Node] = {}

    def schedule(self) -> Generator[None, None, int]:
        """Give each constraint its steps. The result is the bits that are live, over all steps."""
        for done, constraint in enumerate(self._constraints):
            self._schedule(constraint)
            if done % 16 == 15:
                yield
        return sum((last - first) * width for first, last, width in self._lives.values())

    def allocate(self) -> bool:
        """Give each field its bits, and say whether a state is small enough."""
        starting: defaultdict[int, list[Key]] = defaultdict(list)
        for key, (first, last, _) in self._lives.items():
            starting[first].append(key)
            self.steps[last].expiring.append(key)
        spare: defaultdict[int, list[Field]] = defaultdict(list)
        used, forgotten = 0, False
        for place, step in enumerate(self.steps):
            for key in starting[place]:
                width = self._lives[key][2]
                if not spare[width]:
                    if used + width > WORD_BITS:
                        self.words, used = self.words + 1, 0
                    spare[width].append(Field(self.words - 1, used, (1 << width) - 1))
                    used += width
                self.fields[key] = spare[width].pop()
            for key in step.expiring:
                spare[self._lives[key][2]].append(self.fields[key])
            forgotten |= ("held", step.cell) not in self._lives
            forgotten |= any(kind == "held" and cell >= 0 for kind, cell in step.expiring)
            step.may_merge = forgotten
        return self.words <= _MOST_WORDS

    def _schedule(self, constraint: ir.Constraint) -> None:
        match constraint:
            case ir.Pair() | ir.Distinct() if self.symbols <= WORD_BITS:
                places = sorted(
                    self.position[c] for c in ir.cells_of(constraint) if c in self.position
                )
                for earlier in places[:-1]:
                    self.steps[earlier].strikes.append(constraint)
                for later in places[1:]:
                    self._keep(("struck", self.steps[later].cell), places[0], later, self.symbols)
            case ir.Distinct(cells):
                for pair in combinations(cells, 2):
                    self.steps[self._read(ir.Distinct(pair))].checks.append(ir.Distinct(pair))
            case ir.Linear(total, low, high):
                terms = tuple((factor, self._shortened(term)) for factor, term in total.terms)
                self._add_up(replace(total, terms=terms), (low, high), None)
            case ir.AnyOf(parts) if len(parts) > _FEW_OPTIONS or (
                parts and all(isinstance(part, ir.Domain) for part in parts)
            ):
                self._schedule(
                    ir.Linear(ir.Sum(0, (), tuple((1, p) for p in parts)), 1, len(parts))
                )
            case _:  # The evaluator judges it, once all that it reads is known.
                check = self._shortened(constraint)
                self.steps[self._read(check)].checks.append(check)

    def _keep(self, key: Key, first: int, last: int, width: int) -> None:
        earliest, latest, _ = self._lives.get(key, (first, last, width))
        self._lives[key] = (min(first, earliest), max(last, latest), width)

    def _read(self, node: ir.Node) -> int:
        """The first step at which the node can be evaluated. What it reads is kept until then."""
        sources = [cell for cell in ir.cells_of(node) if cell in self._ready]
        last = max((self._ready[cell] for cell in sources), default=0)
        for cell in sources:
            if self._ready[cell] < last:
                width = (
                    (self.symbols - 1).bit_length() if cell >= 0 else self._lives["held", cell][2]
                )
                self._keep(("held", cell), self._ready[cell], last, width)
        return last

    def _add_up(
        self, total: ir.Sum, window: tuple[int, int] | None, modulus: int | None
    ) -> tuple[int, int, int]:
        """Start a running total. The result: its number, what it leaves out, and its most."""
        pieces = [ir.Sum(0, (lookup,)) for lookup in total.lookups]
        pieces += [ir.Sum(0, (), (term,)) for term in total.terms]
        ranges = [self._bounds(piece) for piece in pieces]
        least = total.constant + sum(low for low, _ in ranges)
        rest = most = sum(high - low for low, high in ranges)
        amounts = [
            (self._read(piece), replace(piece, constant=-low), high - low)
            for piece, (low, high) in zip(pieces, ranges, strict=True)
            if high > low
        ] or [(0, ir.Sum(0), 0)]
        amounts.sort(key=lambda amount: amount[0])
        if window:
            window = (window[0] - least, window[1] - least)
            most = max(0, min(most, window[0] if window[1] >= most else window[1]))
        most = min(most, modulus - 1) if modulus else most
        number = next(self._totals)
        for place, amount, spread in amounts:
            rest -= spread
            self.steps[place].additions.append(Addition(number, amount, rest, window, modulus))
        self._ready[number] = amounts[-1][0]
        self._keep(("held", number), amounts[0][0], amounts[-1][0], max(1, most.bit_length()))
        return number, least, most

    def _bounds(self, piece: ir.Sum) -> tuple[int, int]:
        if not piece.lookups:
            return ir.bounds(piece)
        [(cell, weights)] = piece.lookups
        possible = [weights[symbol] for symbol in ir.symbols_of(self.domains[cell])]
        return min(possible), max(possible)

    def _shortened(self, node: _Node, modulus: int | None = None) -> _Node:
        """The node, with each long sum inside it read from a running total."""
        if (short := self._short.get((node, modulus))) is None:
            if isinstance(node, ir.Sum):
                terms = tuple((factor, self._shortened(term)) for factor, term in node.terms)
                inner = self._inner_total(ir.Sum(0, node.lookups), modulus)
                short = ir.Sum(node.constant, inner.lookups, terms)
            else:
                divisor = node.divisor if isinstance(node, ir.Remainder) else None
                short = ir.rebuilt(node, partial(self._shortened, modulus=divisor))
            self._short[node, modulus] = short
        assert isinstance(short, type(node))
        return short

    def _inner_total(self, total: ir.Sum, modulus: int | None) -> ir.Sum:
        low, high = ir.bounds(total)
        if len(total.lookups) < _LONG_SUM or min(high - low, modulus or high - low) > _MOST_TOTALS:
            return total
        if (total, modulus) not in self._inner:
            number, least, most = self._add_up(total, None, modulus)
            self._inner[total, modulus] = ir.Sum(
                0, ((number, tuple(range(least, least + most + 1))),)
            )
        return self._inner[total, modulus]


def best_plan(
    part: Component, width: int, symbols: int
) -> Generator[None, None, FrontierPlan | None]:
    """The better of a sweep by rows and one by columns, or None if both remember too much."""
    by_rows = [cell for cell in part.cells if part.domains[cell].bit_count() > 1] or [
        *part.cells[:1]
    ]
    by_columns = sorted(by_rows, key=lambda cell: cell % width)
    plans = []
    for order in [by_rows] if by_rows == by_columns else [by_rows, by_columns]:
        plan = FrontierPlan(part, order, symbols)
        plans.append(((yield from plan.schedule()), plan))
    _, best = min(plans, key=lambda scored: scored[0])
    return best if best.allocate() else None
