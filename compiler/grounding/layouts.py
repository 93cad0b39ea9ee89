"""The built-in functions that draw a layout: scattered cells, pieces, rooms, paths, numbers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import TypeAlias

from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.chance import Dice, mixed
from gw.compiler.grounding.geometry import Geometry, Region
from gw.compiler.grounding.kinds import as_integer, as_region, wrong
from gw.compiler.support.chunks import chunks
from gw.compiler.values import Place, Value

_Piece: TypeAlias = frozenset[Place]
_Neighbours: TypeAlias = dict[Place, list[Place]]

_SHAKES_A_CELL = 2
_FILLS_A_CELL = 200
_LAST = 2**64  # A delay beyond any other.


def as_sizes(items: Sequence[Value]) -> list[int]:
    sizes = list(map(as_integer, items))
    if min(sizes, default=0) < 1:
        raise Misuse("expected one or more sizes, each from 1 up")
    return sizes


def pick(dice: Dice, items: Sequence[Value]) -> Value:
    if not items:
        raise Misuse("an empty list has nothing to pick")
    return dice.shuffled(items)[0]


def some(dice: Dice, grid: Geometry, items: Sequence[Value], most: int) -> Value:
    """Up to so many of the items, in their order. A cell comes with its images."""
    order, taken = dice.shuffled(items), set[Value]()
    if not all(isinstance(item, Place) for item in items):
        return tuple(order[: max(most, 0)])
    listed = set(items)
    for place in as_region(tuple(order)):
        orbit = {image for piece in _images(dice, grid, [place]) for image in piece}
        if orbit <= listed and len(taken | orbit) <= most:
            taken |= orbit
    return tuple(item for item in dict.fromkeys(items) if item in taken)


def cut(
    dice: Dice,
    grid: Geometry,
    area: Sequence[Place],
    sizes: Sequence[int],
    apart: Sequence[Sequence[Place]],
) -> Value:
    """Connected pieces that cover the area. None has two cells of one region of `apart`.

    A piece is smaller than the least size only where it can neither grow nor join another.
    """
    near, rank = _neighbours(grid, area), {place: dice.of(place) for place in area}
    marks: defaultdict[Place, set[int]] = defaultdict(set)
    for number, region in enumerate(apart):
        grid.budget.spend(len(region))
        for place in region:
            marks[place].add(number)
    owner: dict[Place, _Piece] = {}

    def is_allowed(piece: _Piece) -> bool:
        """Whether it can take the place of the pieces in it, and its images likewise."""
        images = _images(dice, grid, piece)
        grid.budget.spend(len(piece) * len(images))
        for image in images:
            if not all(place in near and image.issuperset(owner.get(place, ())) for place in image):
                return False
            held = [mark for place in image for mark in marks[place]]
            if len(held) > len(set(held)):
                return False
        return len(piece) * len(images) == len(frozenset().union(*images))

    def settle(piece: _Piece) -> None:
        for image in _images(dice, grid, piece):
            owner.update((place, image) for place in image if place in near)

    def room(place: Place) -> tuple[bool, int]:
        return any(other not in owner and other not in piece for other in near[place]), rank[place]

    for start in sorted(near, key=rank.__getitem__):
        if start in owner:
            continue
        piece, size = frozenset([start]), sizes[mixed(rank[start], 0) % len(sizes)]
        while len(piece) < size:
            free = {other for place in piece for other in near[place] if other not in owner}
            larger = (piece | {other} for other in sorted(free - piece, key=room))
            if (grown := next(filter(is_allowed, larger), None)) is None:
                break
            piece = grown
        settle(piece)
    for place in sorted(near, key=rank.__getitem__):
        if len(piece := owner[place]) < min(sizes):
            joins = sorted((piece | owner[o] for o in near[place] if o not in piece), key=len)
            if joined := next((j for j in joins if len(j) <= max(sizes) and is_allowed(j)), None):
                settle(joined)
    return _in_order(set(owner.values()))


def grow(
    dice: Dice, grid: Geometry, area: Sequence[Place], seeds: Sequence[Value], sizes: Sequence[int]
) -> Value:
    """A room round each seed, which is a cell or a region. They spread until the area is covered.

    A room that has reached its size takes only the cells that no other room can.
    """
    starts = [as_region(seed) for seed in seeds if seed != ()]
    near = _neighbours(grid, [*area, *(place for start in starts for place in start)])
    taken, rank = set[Place](), {place: dice.of(place) for place in near}
    rooms: list[list[Place]] = [[] for _ in starts]
    wanted = [sizes[mixed(rank[start[0]], 0) % len(sizes)] for start in starts]
    queue = sorted((0, place.cell, room) for room, start in enumerate(starts) for place in start)
    while queue:
        delay, cell, room = heappop(queue)
        if (place := grid.places[cell]) in taken:
            continue
        if len(rooms[room]) >= wanted[room] and 0 < delay < _LAST:
            heappush(queue, (delay + _LAST, cell, room))
            continue
        taken.add(place)
        rooms[room].append(place)
        sides = sorted((rank[place] ^ rank[o] | 1, o.cell) for o in near[place] if o not in taken)
        for at, (delay, onward) in enumerate(sides):
            # Each room first takes a step, so that few are a lone cell.
            heappush(queue, (1 if at == 0 and len(rooms[room]) == 1 else delay, onward, room))
    return _in_order(filter(None, rooms))


def shake(dice: Dice, grid: Geometry, areas: Sequence[Sequence[Place]]) -> Value:
    """The areas after many swaps of two cells, none of which parts an area."""
    rooms = [set(area) for area in areas]
    owner = {place: number for number, area in enumerate(areas) for place in area}
    if len(owner) < sum(map(len, areas)):
        raise Misuse("`shake` needs regions that do not overlap")
    near, places = _neighbours(grid, owner), list(owner)
    for turn in range(_SHAKES_A_CELL * len(places)):
        bits = mixed(dice.key, turn)
        leaving, choose = places[bits % len(places)], _chooser(bits)
        own = owner[leaving]
        if not (across := [other for other in near[leaving] if owner[other] != own]):
            continue
        other = owner[choose(across)]
        grid.budget.spend(len(rooms[own]) + len(rooms[other]))
        rest = rooms[own] - {leaving}
        edge = [place for place in rooms[other] if not rest.isdisjoint(near[place])]
        if edge:
            coming = choose(sorted(edge, key=lambda place: place.cell))
            first, second = rest | {coming}, rooms[other] - {coming} | {leaving}
            if _is_connected(first, near) and _is_connected(second, near):
                rooms[own], rooms[other], owner[leaving], owner[coming] = first, second, other, own
    return _in_order(rooms)


def paths(dice: Dice, steps: Sequence[Value], lengths: Sequence[int]) -> Value:
    """Lines that share no cell, each along steps `[a, b]` from a to b, and of a listed length."""
    onward: defaultdict[Place, list[Place]] = defaultdict(list)
    for step in dice.shuffled(steps):
        if len(ends := as_region(step)) != 2:
            raise wrong("a step, which is a list of two cells", step)
        onward[ends[0]].append(ends[1])
    used: set[Place] = set()
    lines = []
    for start in dice.shuffled(list(onward)):
        if start in used:
            continue
        wanted = lengths[mixed(dice.of(start), 0) % len(lengths)]
        pending: list[Region] = [(start,)]
        best, left = tuple[Place, ...](), 8 * min(wanted, len(onward) + 1)
        while pending and len(best) < wanted and (left := left - 1):
            line = pending.pop()
            best = line if len(line) > len(best) and len(line) in lengths else best
            pending += [(*line, to) for to in onward[line[-1]] if to not in used and to not in line]
        if best:
            used.update(best)
            lines.append(best)
    return tuple(lines)


def fill(
    dice: Dice, grid: Geometry, areas: Sequence[Sequence[Place]], items: Sequence[Value]
) -> Value:
    """A table of the items, by row and column, in which no area has one twice.

    Each cell takes an item that the fewest of its rivals have, and those then choose again.
    """
    choices, keys = list(dict.fromkeys(items)), {place: dice.of(place) for place in grid.places}
    if len(choices) < max((len(set(area)) for area in areas), default=1):
        raise Misuse("`fill` needs an item for each cell of its largest region")
    rivals: dict[Place, dict[Place, None]] = {place: {} for place in keys}
    for area in areas:
        grid.budget.spend(len(area) ** 2)
        for place in area:
            rivals[place] |= dict.fromkeys(area)
    pending, held = sorted(keys, key=keys.__getitem__), dict[Place, int]()
    for _ in range(_FILLS_A_CELL * len(keys)):
        place = pending.pop()
        grid.budget.spend(len(rivals[place]) + len(choices))
        taken = Counter(map(held.get, rivals[place]))
        least = min(taken[at] for at in range(len(choices)))
        keys[place] = key = mixed(keys[place], 0)
        free = (at for at in range(len(choices)) if taken[at] == least)
        chosen = min(free, key=partial(mixed, key))
        for other in [other for other in rivals[place] if held.get(other) == chosen]:
            del held[other]
            pending.append(other)
        held[place] = chosen
        if not pending:
            table = [choices[held[place]] for place in grid.places]
            return tuple(chunks(tuple(table), grid.width))
    raise Misuse("`fill` found no way to keep the items apart", "give it more items")


def _chooser(bits: int) -> Callable[[Sequence[Place]], Place]:
    return lambda places: places[mixed(bits, places[0].cell) % len(places)]


def _neighbours(grid: Geometry, area: Iterable[Place]) -> _Neighbours:
    inside = dict.fromkeys(area)
    return {place: [near for near in grid.adjacent(place) if near in inside] for place in inside}


def _is_connected(cells: set[Place], near: _Neighbours) -> bool:
    left = set(cells)
    for place in (reached := [left.pop()]):
        reached += (found := left.intersection(near[place]))
        left -= found
    return not left


def _images(dice: Dice, grid: Geometry, cells: Collection[Place]) -> set[_Piece]:
    moved = (frozenset(grid.places[to[p.cell]] for p in cells) for to in dice.chance.images[1:])
    return {frozenset(cells), *moved}


def _in_order(pieces: Iterable[Iterable[Place]]) -> tuple[Region, ...]:
    ordered = (tuple(sorted(piece, key=lambda place: place.cell)) for piece in pieces)
    return tuple(sorted(ordered, key=lambda piece: piece[0].cell))
