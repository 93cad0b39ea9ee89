"""The values of the language, which are also the arguments of a rule's instance.

A Python `int` or `bool` is known while grounding. A `Sum` or a formula depends on what cells hold,
even where it has been folded to a constant.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

from gw.compiler import ir

UNSPELT = "…"


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A cell, with its row and column from 1. A grid has one of each, compared by identity."""

    cell: ir.Cell
    row: int
    col: int
    name: str


class NamedSymbol(int):
    name: str

    def __new__(cls, value: int, name: str = "") -> Self:
        symbol = super().__new__(cls, value)
        symbol.name = name
        return symbol


class Filtered:
    """A list in which each item stands only where its condition holds."""

    def __init__(self, entries: Sequence["Entry"]) -> None:
        self.entries = entries

    def contents(self) -> "Value":
        """All that tells it from another."""
        return tuple(self.entries)


Value: TypeAlias = int | str | Place | range | tuple["Value", ...] | Filtered | ir.Sum | ir.Formula
Entry: TypeAlias = tuple[Value, bool | ir.Formula]


def places_in(value: Value) -> Iterator[Place]:
    """The cells that the value names, in its order, through lists of any depth."""
    if isinstance(value, Place):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from places_in(item)


def spell(value: Value) -> str:
    """The value as it would be typed, without spaces. What depends on cells is `UNSPELT`."""
    match value:
        case Place() | NamedSymbol():
            return value.name
        case tuple():
            return f"[{','.join([v.name if type(v) is Place else spell(v) for v in value])}]"
        case int():
            return str(int(value))
        case str():
            return f'"{value}"'
        case range():
            return f"{value.start}..{value.stop - 1}"
    return UNSPELT
