"""A world's constraints in the forms that deduction reads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.domains import consequences
from gw.compiler.analysis.implied import only_differ
from gw.compiler.deduction.circuits import Circuit, circuit_of
from gw.compiler.deduction.reach import area_limit
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import bad_input

Candidate: TypeAlias = int
Candidates: TypeAlias = int  # A bit for each.

_MOST_CANDIDATES = 1 << 16  # Memory grows with the square of this.


class Group(NamedTuple):
    """Candidates of which one is true at most, or exactly if it `is_full`.

    They are the symbols of a cell, or the places of one symbol in the cells of a `Distinct`.
    """

    members: tuple[Candidate, ...]
    bits: Candidates
    is_full: bool
    sources: tuple[ir.Constraint, ...]  # Empty for a cell.


@dataclass(frozen=True, slots=True, eq=False)
class Checker:
    """A constraint that is no group, and after it those that its circuit takes in."""

    sources: tuple[ir.Constraint, ...]
    circuit: Circuit
    bits: Candidates

    @property
    def reads_a_graph(self) -> bool:
        return ir.reads_a_graph(self.sources[0])


class Rulebook:
    """A constraint that is too large for a circuit is left out, so that only a search uses it."""

    def __init__(self, world: World, deadline: Deadline = NEVER) -> None:
        check_size(world)
        self.world, self.board = world, world.board
        self.symbols = symbols = len(world.board.symbols)
        self.size = world.board.size * symbols
        self.owners = {c: rule for rule in _named(world.rules) for c in rule.constraints}
        self.limits: list[list[ir.Domain]] = [[] for _ in range(world.board.size)]
        self.links: list[list[ir.Pair | ir.Distinct]] = [[] for _ in range(world.board.size)]
        self.groups = [
            _group(range(start, start + symbols), True) for start in range(0, self.size, symbols)
        ]
        formulas: list[ir.Formula] = []
        for constraint in self.owners:
            if isinstance(constraint, ir.Domain):
                self.limits[constraint.cell].append(constraint)
                continue
            cells = ir.cells_of(constraint)
            if isinstance(constraint, ir.Pair | ir.Distinct):
                for cell in cells:
                    self.links[cell].append(constraint)
            if isinstance(constraint, ir.Distinct) or only_differ(constraint):
                places = ([cell * symbols + s for cell in cells] for s in range(symbols))
                self.groups += [_group(each, len(cells) == symbols, constraint) for each in places]
            else:
                formulas.append(constraint)
        self.checks = list(self._checks(formulas, deadline))
        self.rivals = cache(self._rivals)

    def _checks(self, formulas: Sequence[ir.Formula], deadline: Deadline) -> Iterator[Checker]:
        areas = {(a[0].graph, a[0].vertex): f for f in formulas if (a := area_limit(f))}
        graphs = {graph for graph, _ in areas}
        for formula in formulas:
            deadline.check()
            cells = ir.cells_of(formula)
            inside = set(cells).issuperset
            near = dict.fromkeys(link for cell in cells for link in self.links[cell])
            inner: list[ir.Constraint] = [
                c for c in near if isinstance(c, ir.Distinct) and inside(c.cells)
            ]
            for node in ir.walk(formula, skipping=graphs) if ir.reads_a_graph(formula) else ():
                if isinstance(node, ir.Joined):
                    ends = (node.graph, node.first), (node.graph, node.second)
                    inner += [areas[end] for end in ends if end in areas]
            if made := circuit_of(formula, tuple(inner), self.symbols):
                yield Checker((formula, *made[1]), made[0], sum(map(self.of_cell, cells)))

    def alone(self, check: Checker) -> Iterator[Checker]:
        """The check without the constraints that it takes in, if there are any."""
        formula, *inner = check.sources
        if inner and (made := circuit_of(formula, (), self.symbols)):
            yield Checker((formula,), made[0], check.bits)

    def of_cell(self, cell: ir.Cell) -> Candidates:
        return self.groups[cell].bits

    def mask(self, candidates: Candidates, cell: ir.Cell) -> ir.Mask:
        return (candidates & self.of_cell(cell)) >> cell * self.symbols

    def _rivals(self, candidate: Candidate) -> Candidates:
        """What a candidate excludes at a glance: in its cell, and by a `Pair` or a `Distinct`."""
        cell = candidate // self.symbols
        rivals = self.of_cell(cell) ^ 1 << candidate
        for link in self.links[cell]:
            rivals |= self.excluded(link, candidate)
        return rivals

    def excluded(self, link: ir.Pair | ir.Distinct, candidate: Candidate) -> Candidates:
        anything = (1 << self.symbols) - 1
        others = consequences(link, *divmod(candidate, self.symbols))
        return sum((anything & ~allowed) << cell * self.symbols for cell, allowed in others)


def check_size(world: World) -> None:
    if (size := world.board.size * len(world.board.symbols)) > _MOST_CANDIDATES:
        raise bad_input(
            f"{world.name} is too large to solve step by step: its cells times its symbols"
            f" make {size:,}, and the limit is {_MOST_CANDIDATES:,}"
        )


def _group(members: Iterable[Candidate], is_full: bool, *sources: ir.Constraint) -> Group:
    listed = tuple(members)
    return Group(listed, sum(1 << member for member in listed), is_full, sources)


def _named(rules: Iterable[Rule]) -> Iterator[Rule]:
    """The rules, each before those of its parts that say better what a constraint is for."""
    for rule in rules:
        yield rule
        yield from (part for part in _named(rule.parts) if part.meaning and not rule.cells)
