"""Finds each label a place where it covers no other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import floor
from typing import NamedTuple

from gw.worlds.drawing.marks import Point

_SCALES = (1.0, 0.8, 0.6, 0.45)


class _Box(NamedTuple):
    centre: Point
    extent: Point  # Its width and height.

    def overlap(self, other: "_Box") -> float:
        apart, reach = self.centre - other.centre, (self.extent + other.extent) / 2
        return max(0.0, reach.real - abs(apart.real)) * max(0.0, reach.imag - abs(apart.imag))

    def squares(self) -> Iterator[tuple[int, int]]:
        low, high = self.centre - self.extent / 2, self.centre + self.extent / 2
        for x in range(floor(low.real), floor(high.real) + 1):
            yield from ((x, y) for y in range(floor(low.imag), floor(high.imag) + 1))


class Room:
    """The boxes that are taken, measured in cells. `right` is how far right they reach."""

    def __init__(self) -> None:
        self._taken: defaultdict[tuple[int, int], list[_Box]] = defaultdict(list)
        self.right = 0.0

    def claim(self, places: Sequence[Point], extent: Point) -> tuple[Point, float]:
        """The first free place, at the largest scale that has one; or else the least covered."""
        best = None
        for scale, place in ((scale, place) for scale in _SCALES for place in places):
            box = _Box(place, extent * scale)
            covered = sum(box.overlap(b) for square in box.squares() for b in self._taken[square])
            if best is None or covered < best[0]:
                best = covered, box, scale
            if not covered:
                break
        assert best is not None
        _, box, scale = best
        for square in box.squares():
            self._taken[square].append(box)
        self.right = max(self.right, (box.centre + box.extent / 2).real)
        return box.centre, scale
