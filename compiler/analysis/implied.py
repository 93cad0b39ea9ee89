"""What follows from a world's constraints. Adding any of it leaves the set of solutions unchanged.

A full group is a `Distinct` with as many cells as there are symbols, so it holds each symbol once.
Sets of cells are integers here, with a bit for each cell.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, combinations
from operator import or_
from typing import TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.sums import fixed_total
from gw.compiler.world import World

CellSet: TypeAlias = int

# These bound the work on large worlds. A pass that stops early merely finds less.
_MOST_GROUPS = 256
_MOST_CAGES = 256
_MOST_SUMS = 120

_LONGEST_SUM = 6
_LAYOUTS_KEPT = 8  # Most puzzles share their rows, columns and boxes with the one before.


def implied(world: World) -> tuple[ir.Constraint, ...]:
    """Hidden groups, and the sums that cages leave over in full groups."""
    values = world.board.values
    hidden = hidden_groups(world.constraints, len(values))
    return (*hidden, *leftover_sums((*world.constraints, *hidden), values))


@lru_cache(maxsize=4096)
def cell_set(cells: tuple[ir.Cell, ...]) -> CellSet:
    return sum(1 << cell for cell in cells)


def members(cells: CellSet) -> tuple[ir.Cell, ...]:
    found = []
    while cells:
        found.append((cells & -cells).bit_length() - 1)
        cells &= cells - 1
    return tuple(found)


def hidden_groups(constraints: Sequence[ir.Constraint], symbols: int) -> list[ir.Distinct]:
    """Full groups that nobody wrote.

    If n disjoint full groups hold n - 1 other disjoint ones, the remaining cells are a full group.
    """
    return list(_hidden_among(_full_groups(constraints, symbols), symbols))


@lru_cache(maxsize=_LAYOUTS_KEPT)
def _hidden_among(written: tuple[CellSet, ...], symbols: int) -> tuple[ir.Distinct, ...]:
    groups = list(written)
    while len(groups) <= _MOST_GROUPS:
        layers = _layers(groups)
        if all(len(layer) == len(layers[0]) for layer in layers):
            break  # The usual case: no layer has a gap.
        found = (
            rest
            for outer in layers
            for inner in layers
            if len(inner) < len(outer)
            for rest in _remainders(outer, inner)
            if rest.bit_count() == symbols
        )
        if not (new := [group for group in dict.fromkeys(found) if group not in groups]):
            break
        groups += new
    return tuple(ir.Distinct(members(group)) for group in groups[len(written) :])


def _full_groups(constraints: Sequence[ir.Constraint], symbols: int) -> tuple[CellSet, ...]:
    distinct = [c.cells for c in constraints if isinstance(c, ir.Distinct)]
    return tuple(dict.fromkeys([cell_set(cells) for cells in distinct if len(cells) == symbols]))


def _layers(areas: Iterable[CellSet]) -> list[list[CellSet]]:
    """The areas in lists of disjoint ones, such as the rows, the columns and the boxes."""
    layers: list[list[CellSet]] = []
    covered: list[CellSet] = []
    for area in areas:
        place = next((n for n, cells in enumerate(covered) if not cells & area), len(layers))
        if place == len(layers):
            layers.append([])
            covered.append(0)
        layers[place].append(area)
        covered[place] |= area
    return layers


def _union(areas: Iterable[CellSet]) -> CellSet:
    return reduce(or_, areas, 0)


def _remainders(outer: list[CellSet], inner: list[CellSet]) -> Iterator[CellSet]:
    covers = (_union(group for group in outer if group & seed) for seed in inner)
    for cover in {*covers, _union(outer)}:
        yield cover & ~_union(group for group in inner if not group & ~cover)


def leftover_sums(constraints: Sequence[ir.Constraint], values: Sequence[int]) -> list[ir.Linear]:
    """Innies and outies: a band of full groups has a known total, and so have the cages on it."""
    values = tuple(values)
    if not any(isinstance(constraint, ir.Linear) for constraint in constraints):
        return []  # Sums of two cells alone rarely leave anything short.
    fixed = ((constraint, fixed_total(constraint, values)) for constraint in constraints)
    totals = {cell_set(ir.cells_of(cage)): total for cage, total in fixed if total is not None}
    groups = _full_groups(constraints, len(values))
    if not totals or len(totals) > _MOST_CAGES or len(groups) > _MOST_GROUPS:
        return []
    equations: dict[tuple[CellSet, CellSet], int] = {}
    tilings = [[(c, c.bit_count(), totals[c]) for c in cages] for cages in _layers(totals)[:2]]
    gaps = [~_union(cage for cage, _, _ in cages) for cages in tilings]
    for band in _bands(groups, len(values)):
        for cages, gap in zip(tilings, gaps, strict=True):
            if (band & gap).bit_count() > max(_LONGEST_SUM, len(values) - 1):
                continue
            whole = band.bit_count() // len(values) * sum(values)
            for covered, caged in _covers(band, cages):
                innies, outies = band & ~covered, covered & ~band
                longest = _LONGEST_SUM if innies and outies else len(values) - 1
                left = innies | outies
                if covered and 0 < left.bit_count() <= longest and left not in totals:
                    sides = (innies, outies) if innies > outies else (outies, innies)
                    equations[sides] = whole - caged if innies > outies else caged - whole
    shortest = sorted(equations, key=lambda sides: _union(sides).bit_count())[:_MOST_SUMS]
    signed = tuple(-value for value in values), values
    return [_difference(*sides, equations[sides], signed) for sides in shortest]


def _covers(band: CellSet, cages: list[tuple[CellSet, int, int]]) -> Iterable[tuple[CellSet, int]]:
    """The cells and total of the cages inside the band, mostly inside it, and touching it."""
    inside = mostly = touching = inside_total = mostly_total = touching_total = 0
    for cage, size, total in cages:
        if shared := cage & band:
            touching, touching_total = touching | cage, touching_total + total
            if 2 * shared.bit_count() > size:
                mostly, mostly_total = mostly | cage, mostly_total + total
                if shared == cage:
                    inside, inside_total = inside | cage, inside_total + total
    return {inside: inside_total, mostly: mostly_total, touching: touching_total}.items()


@lru_cache(maxsize=_LAYOUTS_KEPT)
def _bands(groups: tuple[CellSet, ...], symbols: int) -> tuple[CellSet, ...]:
    """Unions of disjoint full groups: runs within a layer, and any two."""
    bands: list[CellSet] = []
    for layer in _layers(groups):
        for start in range(len(layer)):
            bands += accumulate(layer[start : start + symbols], or_)
        if len(layer) <= symbols <= 16:
            bands += (one | other for one, other in combinations(layer, 2))
    return tuple(dict.fromkeys(bands))


def _difference(
    plus: CellSet, minus: CellSet, total: int, signed: tuple[tuple[int, ...], ...]
) -> ir.Linear:
    lookups = tuple([(cell, signed[plus >> cell & 1]) for cell in members(plus | minus)])
    return ir.Linear(ir.Sum(0, lookups), total, total)


def linked_literals(
    pairs: Iterable[tuple[ir.Cell, ir.Cell, tuple[ir.Mask, ...]]], symbols: int
) -> list[list[int]]:
    """Classes of literals, `cell * symbols + symbol`, that hold all together or not at all.

    A `Pair` that matches symbols one to one, as a link does, merges its two cells in this way.
    """
    classes: dict[int, list[int]] = {}
    for first, second, allowed in pairs:
        if is_one_to_one(allowed):
            for literal, mask in enumerate(allowed, first * symbols):
                if not mask:
                    continue
                partner = second * symbols + mask.bit_length() - 1
                own = classes.setdefault(literal, [literal])
                if (other := classes.get(partner, [partner])) is not own:
                    own += other
                    for joined in other:
                        classes[joined] = own
    return [linked for literal, linked in classes.items() if linked[0] == literal]


@lru_cache(maxsize=1024)
def is_one_to_one(allowed: tuple[ir.Mask, ...]) -> bool:
    return (
        _union(allowed).bit_count() == sum(map(int.bit_count, allowed)) == sum(map(bool, allowed))
    )


def only_differ(constraint: ir.Constraint) -> bool:
    """Whether it says that its cells differ and no more, and so holds under any relabelling."""
    if isinstance(constraint, ir.Pair):
        anything = (1 << len(constraint.allowed)) - 1
        return all(mask == anything ^ 1 << s for s, mask in enumerate(constraint.allowed))
    return isinstance(constraint, ir.Distinct)


def survives_rotation(constraints: Iterable[ir.Constraint]) -> bool:
    """Whether moving every symbol one place on, cyclically, plainly turns grids into grids."""
    others = [constraint for constraint in constraints if not isinstance(constraint, ir.Distinct)]
    return all(isinstance(other, ir.Pair) and _is_cyclic(other.allowed) for other in others)


@lru_cache(maxsize=1024)
def _is_cyclic(allowed: tuple[ir.Mask, ...]) -> bool:
    size = len(allowed)
    rotated = [(mask << 1 | mask >> size - 1) % (1 << size) for mask in allowed]
    return rotated == [*allowed[1:], allowed[0]]
