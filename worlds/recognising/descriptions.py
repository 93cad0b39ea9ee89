"""The cells and numbers that a rule's description names, for pictures and for other tools."""

from typing import NamedTuple

from gw.compiler.values import Value, places_in
from gw.compiler.world import Rule
from gw.worlds.recognising.shapes import Area


class Described(NamedTuple):
    """The first `lead` of `cells` are the first item of a position such as `(bulb, line)`."""

    type: str
    axis: str
    cells: Area
    lead: int
    parameter: Value

    @property
    def numbers(self) -> list[int]:
        items = self.parameter if isinstance(self.parameter, tuple | range) else [self.parameter]
        return [int(item) for item in items if isinstance(item, int)]


def described_by(rule: Rule) -> list[Described]:
    clues = []
    for (kind, axis, *_), (*_, position, value) in zip(rule.descriptions, rule.slots, strict=True):
        cells = tuple(place.cell for place in places_in(position))
        lead = len(list(places_in(position[:1]))) if isinstance(position, tuple) else 1
        clues.append(Described(kind, axis, cells, lead, value))
    return clues
