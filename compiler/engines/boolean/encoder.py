"""The part of an encoding that needs no arithmetic, which CNF and CP-SAT share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain
from operator import or_
from typing import assert_never

from gw.compiler import ir, limits
from gw.compiler.analysis.colours import by_symbol
from gw.compiler.analysis.domains import domains_of, full_mask, narrow, transposed
from gw.compiler.engines.boolean.clauses import Clause, Formula, Lit, TooManyClauses
from gw.compiler.engines.boolean.elimination import Elimination
from gw.compiler.engines.boolean.reachability import Reachability
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import InputError, bad_input


class LogicEncoder(ABC):
    """Variable `cell * symbols + symbol + 1` says that the cell holds the symbol.

    Every other variable is defined in both directions, so each grid has exactly one model, unless
    `reachability` is lazy.
    `given` are required from the start; `literal` then names any other constraint.
    """

    def __init__(
        self,
        world: World,
        given: Sequence[ir.Constraint],
        deadline: Deadline,
        reachability: type[Reachability] = Elimination,
    ) -> None:
        self.world = world
        self.symbols = len(world.board.symbols)
        self.formula = Formula(world.board.size * self.symbols, deadline)
        self._full = full_mask(world.board)
        self._masks: dict[tuple[ir.Cell, ir.Mask], Lit] = {}
        self._literals: dict[ir.Constraint, Lit] = {}
        self._selectors: dict[tuple[ir.Constraint, ...], Lit] = {}
        self._groups: defaultdict[ir.Cell, list[frozenset[ir.Cell]]] = defaultdict(list)
        anything = domains_of(world.board)
        narrowed = narrow(given, anything, deadline)
        self.domains = narrowed or anything
        self.reachability = reachability(self.formula, self.literal, self.domains)
        self._declare_cells()
        if narrowed is None:
            self.formula.add()
        else:
            self._require_all(given)

    @abstractmethod
    def _linear(self, constraint: ir.Linear) -> Lit:
        """A literal that is true exactly when the constraint holds."""

    @abstractmethod
    def _require_linear(self, constraint: ir.Linear) -> None: ...

    def _at_most_one(self, literals: Sequence[Lit]) -> None:
        self.formula.at_most_one(literals)

    def variable(self, cell: ir.Cell, symbol: int) -> Lit:
        return cell * self.symbols + symbol + 1

    def holds(self, cell: ir.Cell, mask: ir.Mask) -> Lit:
        """The literal for "this cell holds a symbol of the mask"."""
        inside, outside = self.domains[cell] & mask, self.domains[cell] & ~mask
        if not (inside and outside):
            return self.formula.true if inside else self.formula.false
        if (inside.bit_count(), inside) > (outside.bit_count(), outside):
            return -self.holds(cell, outside)
        if inside.bit_count() == 1:
            return self.variable(cell, inside.bit_length() - 1)
        if (cell, inside) not in self._masks:
            [gate] = self.formula.fresh()
            self._masks[cell, inside] = gate
            self.formula.promise(self.symbols + 2, self._split(cell, gate, inside, outside))
        return self._masks[cell, inside]

    def _split(
        self, cell: ir.Cell, gate: Lit, inside: ir.Mask, outside: ir.Mask
    ) -> Iterator[Clause]:
        for side, mask in ((gate, inside), (-gate, outside)):
            options = self._options(cell, mask)
            yield (-side, *options)
            yield from ((-option, side) for option in options)

    def _options(self, cell: ir.Cell, mask: ir.Mask) -> list[Lit]:
        first = self.variable(cell, 0)
        return [first + symbol for symbol in _symbols(mask & self.domains[cell])]

    def _declare_cells(self) -> None:
        for cell, domain in enumerate(self.domains):
            options = self._options(cell, domain)
            self.formula.add(*options)
            self._at_most_one(options)
            for symbol in _symbols(self._full & ~domain):
                self.formula.add(-self.variable(cell, symbol))

    def _require_all(self, constraints: Sequence[ir.Constraint]) -> None:
        parts = {constraint: by_symbol(constraint, self.domains) for constraint in constraints}
        for part in chain(*parts.values()):
            if isinstance(part, ir.Linear) and part.total.terms:
                self.reachability.promise(part)
        # Groups go first, since pairs and sums are encoded more tightly within them.
        for constraint in sorted(constraints, key=lambda c: not isinstance(c, ir.Distinct)):
            try:
                for part in parts[constraint]:
                    self._require(part)
            except TooManyClauses:
                raise _too_many_clauses(self.world.rules, constraint) from None

    def _require(self, constraint: ir.Constraint) -> None:
        match constraint:
            case ir.Distinct(cells):
                self._require_distinct(cells)
            case ir.Pair():
                self._require_pair(constraint)
            case ir.Linear():
                self._require_linear(self.reachability.trimmed(constraint))
                self.reachability.confine(constraint, self.formula.true)
            case ir.Connected(graph):
                self.formula.add(self.reachability.connected(graph, required=True))
            case ir.AnyOf(parts):
                self.formula.add(*map(self.literal, parts))
            case _:
                self.formula.add(self.literal(constraint))

    def _places(self, cells: Sequence[ir.Cell]) -> list[list[Lit]]:
        """For each symbol that can stand in the cells, the variables that put it there."""
        present = reduce(or_, (self.domains[cell] for cell in cells))
        return [
            [self.variable(cell, symbol) for cell in cells if self.domains[cell] >> symbol & 1]
            for symbol in _symbols(present)
        ]

    def _require_distinct(self, cells: Sequence[ir.Cell]) -> None:
        group, places = frozenset(cells), self._places(cells)
        if len(places) < len(cells):
            self.formula.add()
            return
        if not any(group <= other for other in self._groups[cells[0]]):
            for literals in places:
                self._at_most_one(literals)
        if len(places) == len(cells):
            for literals in places:
                self.formula.add(*literals)
        for cell in cells:
            self._groups[cell].append(group)

    def _require_pair(self, pair: ir.Pair) -> None:
        table = pair.allowed
        if any(pair.second in group for group in self._groups[pair.first]):
            if _only_keeps_apart(table):
                return
            table = _kept_apart(table)
        if _forbids_one_at_most(table):
            self.formula.promise(self.symbols, self._supports(pair.first, pair.second, table))
            return
        for cell, other, rows in (
            (pair.first, pair.second, table),
            (pair.second, pair.first, transposed(table)),
        ):
            self.formula.promise(self.symbols, self._supports(cell, other, rows))

    def _supports(
        self, cell: ir.Cell, other: ir.Cell, table: Sequence[ir.Mask]
    ) -> Iterator[Clause]:
        """Each symbol of `cell` needs a partner in `other`. Both ways, this is arc consistent."""
        for symbol in _symbols(self.domains[cell]):
            unless = -self.variable(cell, symbol)
            forbidden = self.domains[other] & ~table[symbol]
            if forbidden.bit_count() == 1:
                yield (unless, -self.variable(other, forbidden.bit_length() - 1))
            elif forbidden:
                yield (unless, *self._options(other, table[symbol]))

    def literal(self, constraint: ir.Constraint) -> Lit:
        """A literal that is true exactly when the constraint holds."""
        if (known := self._literals.get(constraint)) is None:
            known = self._literals[constraint] = self._define(constraint)
        return known

    def selector(self, clue: Rule) -> Lit:
        """A literal that is true exactly when the whole rule holds."""
        if (known := self._selectors.get(clue.constraints)) is None:
            literals = []
            try:
                for constraint in clue.constraints:
                    literals.append(self.literal(constraint))
                known = self._selectors[clue.constraints] = self.formula.all_of(literals)
            except TooManyClauses:
                raise _too_many_clauses([clue], constraint) from None
        return known

    def _define(self, constraint: ir.Constraint) -> Lit:
        match constraint:
            case ir.Domain(cell, allowed):
                return self.holds(cell, allowed)
            case ir.Pair():
                return self._pair(constraint)
            case ir.Distinct(cells):
                return self._distinct(cells)
            case ir.Linear():
                gate = self._linear(self.reachability.trimmed(constraint))
                self.reachability.confine(constraint, gate)
                return gate
            case ir.Connected(graph):
                return self.reachability.connected(graph)
            case ir.Joined():
                return self.reachability.joined(constraint)
            case ir.AllOf(parts):
                return self.formula.all_of(map(self.literal, parts))
            case ir.AnyOf(parts):
                return self.formula.any_of(map(self.literal, parts))
        assert_never(constraint)

    def _pair(self, pair: ir.Pair) -> Lit:
        [gate] = self.formula.fresh()
        for cell, other, table in (
            (pair.first, pair.second, pair.allowed),
            (pair.second, pair.first, transposed(pair.allowed)),
        ):
            cases = [
                (self.holds(cell, symbols), self.holds(other, partners))
                for partners, symbols in _equal_rows(table)
            ]
            self.formula.promise(2 * len(cases), _by_cases(gate, cases))
        return gate

    def _distinct(self, cells: Sequence[ir.Cell]) -> Lit:
        if any(group.issuperset(cells) for group in self._groups[cells[0]]):
            return self.formula.true
        formula, places = self.formula, self._places(cells)
        if len(places) < len(cells):
            return formula.false
        gate = formula.all_of(-formula.at_least_two(literals) for literals in places)
        if len(places) == len(cells):
            # Clause learning cannot find this pigeonhole argument by itself.
            complete = formula.all_of(map(formula.any_of, places))
            formula.add(-gate, complete)
            formula.add(gate, -complete)
        return gate

    def distinct_parts(self, cells: Iterable[ir.Cell]) -> Iterator[tuple[ir.Cell, ...]]:
        """Split the cells into parts, each known to hold no symbol twice. Large parts go first."""
        left = set(cells)
        while left:
            shared = (left & group for cell in sorted(left) for group in self._groups[cell])
            part = max(shared, key=len, default=set())
            if len(part) <= 1:
                break
            left -= part
            yield tuple(sorted(part))
        yield from ((cell,) for cell in sorted(left))


def _too_many_clauses(rules: Iterable[Rule], constraint: ir.Constraint) -> InputError:
    spans = (
        origin
        for rule in rules
        for candidate, origin in zip(rule.constraints, rule.origins, strict=False)
        if candidate is constraint
    )
    return bad_input(
        f"this world needs more than the limit of {limits.CLAUSES:,} clauses",
        next(spans, None),
        "the limit is passed here",
        "use a smaller grid or fewer symbols, or state the rule over fewer cells",
    )


def _by_cases(gate: Lit, cases: Iterable[tuple[Lit, Lit]]) -> Iterator[Clause]:
    for case, outcome in cases:
        yield from ((-case, -gate, outcome), (-case, gate, -outcome))


_symbols = lru_cache(maxsize=1 << 14)(ir.symbols_of)


@lru_cache(maxsize=4096)
def _equal_rows(table: tuple[ir.Mask, ...]) -> list[tuple[ir.Mask, ir.Mask]]:
    """Each different row of the table, with the symbols that have it."""
    rows: defaultdict[ir.Mask, ir.Mask] = defaultdict(int)
    for symbol, row in enumerate(table):
        rows[row] |= 1 << symbol
    return list(rows.items())


@lru_cache(maxsize=4096)
def _kept_apart(table: tuple[ir.Mask, ...]) -> tuple[ir.Mask, ...]:
    return tuple(row & ~(1 << symbol) for symbol, row in enumerate(table))


@lru_cache(maxsize=4096)
def _only_keeps_apart(table: tuple[ir.Mask, ...]) -> bool:
    return all(row.bit_count() == len(table) - 1 for row in _kept_apart(table))


@lru_cache(maxsize=4096)
def _forbids_one_at_most(table: tuple[ir.Mask, ...]) -> bool:
    return all(row.bit_count() >= len(table) - 1 for row in table)
