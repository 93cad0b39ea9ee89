"""A count as a product: parts that share no open cell, each reduced by relabelling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

from gw.compiler import ir
from gw.compiler.analysis.canonical import Forms, Relabelling, moved
from gw.compiler.analysis.domains import confined, narrow
from gw.compiler.support.groups import groups_of
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import Rule, World


@dataclass(frozen=True, slots=True)
class Component:
    """Open cells that constraints connect. `domains` has every cell that the constraints read.

    Each way to fill the part stands for others: those that follow by taking one relabelling from
    each of `choices`, last to first.
    """

    cells: tuple[ir.Cell, ...]
    constraints: tuple[ir.Constraint, ...]
    domains: dict[ir.Cell, ir.Mask]
    choices: tuple[tuple[Relabelling, ...], ...] = ()

    @property
    def copies(self) -> int:
        return prod(map(len, self.choices))

    def alone(self, world: World) -> tuple[World, list[ir.Mask]]:
        """The part as a world and a question for an engine. Other cells are pinned."""
        own = set(self.constraints)
        rules = [_keeping(rule, own) for rule in world.rules]
        domains = [self.domains.get(cell, 1) for cell in range(world.board.size)]
        return confined(replace(world, base=tuple(rules), added=()), domains), domains


def _keeping(rule: Rule, kept: set[ir.Constraint]) -> Rule:
    places = [place for place, constraint in enumerate(rule.constraints) if constraint in kept]
    origins = tuple(rule.origins[place] for place in places) if rule.origins else ()
    return replace(rule, constraints=tuple(rule.constraints[p] for p in places), origins=origins)


def split(world: World, domains: Sequence[ir.Mask], deadline: Deadline) -> list[Component] | None:
    """Parts that hold every cell once, or None if there is plainly no solution."""
    narrowed = narrow(world.constraints, domains, deadline)
    if narrowed is None:
        return None
    symbols = len(world.board.symbols)
    links: list[tuple[ir.Cell, ir.Cell]] = []
    settled: list[ir.Cell] = []
    homes = []
    for constraint in world.constraints:
        deadline.check()
        if isinstance(constraint, ir.Domain):
            continue
        read = ir.cells_of(constraint)
        if isinstance(constraint, ir.Distinct) and len(read) > symbols:
            return None
        open_cells = [cell for cell in read if narrowed[cell].bit_count() > 1]
        homes.append((constraint, read, open_cells[:1]))
        links += [(cell, open_cells[0]) for cell in open_cells[1:]]
    members = groups_of(len(narrowed), links)
    for cell, mask in enumerate(narrowed):
        if mask.bit_count() == 1:
            settled.append(cell)
            members[cell] = settled
    constraints: defaultdict[int, list[ir.Constraint]] = defaultdict(list)
    reads: defaultdict[int, set[ir.Cell]] = defaultdict(set)
    for constraint, read, home in homes:
        key = id(members[home[0]] if home else settled)
        constraints[key].append(constraint)
        reads[key].update(read)
    parts = []
    for key, cells in {id(cells): cells for cells in (settled, *members)}.items():
        own = {cell: narrowed[cell] for cell in sorted(reads[key].union(cells))}
        part = Component(tuple(sorted(cells)), tuple(constraints[key]), own)
        reduced = _reduced(part, len(narrowed), symbols, deadline) if len(cells) > 1 else part
        if reduced is None:
            return None
        parts.append(reduced)
    return parts


def _reduced(part: Component, size: int, symbols: int, deadline: Deadline) -> Component | None:
    """While relabelling makes all the symbols of some cell alike, fix that cell to one of them."""
    relabellings = _relabellings(part, symbols, deadline)
    domains, choices = part.domains, []
    while relabellings:
        orbits = {mask: _orbit(mask, relabellings) for mask in set(domains.values())}
        alike = (c for c in part.cells if 1 < len(orbits[domains[c]]) == domains[c].bit_count())
        if (cell := next(alike, None)) is None:
            break
        choices.append(orbits[domains[cell]])
        fixed = [domains.get(other, 1) for other in range(size)]
        fixed[cell] &= -fixed[cell]
        if (narrowed := narrow(part.constraints, fixed, deadline)) is None:
            return None
        domains = {other: narrowed[other] for other in domains}
        masks = set(domains.values())
        relabellings = [r for r in relabellings if all(moved(m, r) == m for m in masks)]
    return replace(part, domains=domains, choices=tuple(choices))


def _relabellings(part: Component, symbols: int, deadline: Deadline) -> list[Relabelling]:
    """Those of the usual relabellings that leave the part as it is."""
    masks, identity = set(part.domains.values()), tuple(range(symbols))
    forms, own = Forms(symbols), set[int]()
    movable = [c for c in part.constraints if not isinstance(c, ir.Distinct)]

    def form(constraint: ir.Constraint, relabelling: Relabelling) -> int:
        deadline.check()
        return forms.of(constraint, relabelling)

    def keeps(relabelling: Relabelling) -> bool:
        if any(moved(mask, relabelling) != mask for mask in masks):
            return False
        if not own:
            own.update(form(constraint, identity) for constraint in movable)
        return all(form(constraint, relabelling) in own for constraint in movable)

    return [r for r in dict.fromkeys(_usual(symbols)) if r != identity and keeps(r)]


def _usual(symbols: int) -> Iterator[Relabelling]:
    """Swaps, turns of the alphabet and its reversal. A large alphabet swaps only neighbours."""
    identity = tuple(range(symbols))
    for a in range(symbols):
        for b in range(a + 1, symbols if symbols <= 16 else min(a + 2, symbols)):
            yield tuple(b if s == a else a if s == b else s for s in identity)
    for turn in range(1, symbols):
        if symbols % turn == 0:
            yield identity[turn:] + identity[:turn]
    yield identity[::-1]


def _orbit(mask: ir.Mask, relabellings: Sequence[Relabelling]) -> tuple[Relabelling, ...]:
    """For each symbol that the mask's first can be turned into, one relabelling that does so."""
    first = (mask & -mask).bit_length() - 1
    ways = {first: tuple(range(len(relabellings[0])))}
    for symbol in (reached := [first]):
        for step in relabellings:
            if step[symbol] not in ways:
                ways[step[symbol]] = tuple(step[s] for s in ways[symbol])
                reached.append(step[symbol])
    return tuple(ways.values())
