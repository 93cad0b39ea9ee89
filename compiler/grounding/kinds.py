"""Checks that a value is of the kind that its place needs, and orders values."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

from gw.compiler import ir
from gw.compiler.grounding.budget import Budget, Misuse
from gw.compiler.values import Entry, Filtered, Place, Value
from gw.dsl.syntax import Parameter

Number: TypeAlias = int | ir.Sum
Condition: TypeAlias = bool | ir.Formula
Scope: TypeAlias = dict[str, Value]

LISTS = (tuple, range)
_SMALL_GRAPH = 12
_HOW_A_CELL_LOOKS = "a cell is written like `r1c2`"
INSTEAD_OF_CONTENTS = (
    "loop over every possibility instead, and put the test in the rule, as in "
    "`for v in alphabet { require r1c1 == v implies … }`"
)


def kind_of(value: Value) -> str:
    if isinstance(value, Condition):
        return "a condition"
    if isinstance(value, LISTS):
        return "a list"
    if isinstance(value, Filtered):
        return "a list whose items depend on what cells hold"
    if isinstance(value, Place):
        return "a cell"
    return "a string" if isinstance(value, str) else "a number"


def wrong(wanted: str, value: Value, hint: str = "") -> Misuse:
    return Misuse(f"expected {wanted}, found {kind_of(value)}", hint)


def as_integer(value: Value) -> int:
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Place | ir.Sum | ir.Formula):
        hint = "for a cell's place, write `.row` or `.col`; otherwise " * isinstance(value, Place)
        raise Misuse("this number may not depend on what cells hold", hint + INSTEAD_OF_CONTENTS)
    raise wrong("a number", value)


def as_condition(value: Value) -> Condition:
    if isinstance(value, Condition):
        return value
    if isinstance(value, (*LISTS, Filtered)):
        raise wrong("a condition", value, "put `all(…)` or `any(…)` round a list of conditions")
    raise wrong("a condition", value, "compare it with something, as in `… != 0`")


def as_list(value: Value) -> Sequence[Value]:
    if isinstance(value, LISTS):
        return value
    if isinstance(value, Place):
        return (value,)
    if isinstance(value, Filtered):
        hint = "`len`, `count`, `sum`, `all`, `any`, `first`, `in` and `==` can read such a list"
        raise Misuse("this list may not depend on what cells hold", hint)
    raise wrong("a list", value)


def entries_of(value: Value, budget: Budget) -> Sequence[Entry]:
    """The items of any list, each with the condition under which it is there."""
    if isinstance(value, Filtered):
        budget.spend(len(value.entries))
        return value.entries
    budget.spend(len(items := as_list(value)))
    return [(item, True) for item in items]


def as_region(value: Value) -> Sequence[Place]:
    items: Sequence[Any] = as_list(value) if isinstance(value, (*LISTS, Place)) else (value,)
    for item in items:
        if not isinstance(item, Place):
            hint = "`flatten(…)` joins a list of regions" if isinstance(item, tuple) else ""
            where = "" if item is value else " in the list"
            raise Misuse(f"expected a region of cells, found {kind_of(item)}{where}", hint)
    return items


def as_argument(parameter: Parameter, budget: Budget, value: Value) -> Value:
    """The value, if it is of the parameter's kind."""
    if not parameter.kind:
        return value
    name = f"`{parameter.word}`"
    if parameter.kind == "cell":
        if not isinstance(value, Place):
            raise wrong(f"a cell for {name}", value, _HOW_A_CELL_LOOKS)
        return value
    try:
        regions = as_regions(value, budget) if parameter.kind == "cells" else [as_region(value)]
    except Misuse as misuse:
        title = misuse.title.replace("a region of cells", f"cells for {name}")
        raise Misuse(title, misuse.hint or _HOW_A_CELL_LOOKS) from None
    if parameter.kind == "set" and len(set(cells := regions[0])) < len(cells):
        twice = next(place for place, times in Counter(cells).items() if times > 1)
        hint = "it ends where it starts, but this cannot be a loop" * (cells[0] is cells[-1])
        raise Misuse(f"{twice.name} is listed twice in {name}", hint)
    return value


def as_regions(value: Value, budget: Budget) -> list[Sequence[Place]]:
    """One region, or each of a list of regions."""
    if isinstance(value, tuple):
        budget.spend(len(value))
        if (kinds := set(map(type, value))) <= {Place}:
            return [cast("Sequence[Place]", value)]
        if tuple in kinds:
            return [region for item in value for region in as_regions(item, budget)]
    return [as_region(value)]


def sort_key(value: Value, budget: Budget) -> tuple[Any, ...]:
    """Equal for equal values, with cells taken by place, and ordered whatever their kinds."""
    if isinstance(value, Place):
        return (1, value.cell)
    if isinstance(value, int):
        return (0, int(value), isinstance(value, bool))
    if isinstance(value, str):
        budget.spend(len(value) // 100)
        return (2, value)
    if isinstance(value, LISTS):
        budget.spend(len(value))
        return (3, *[(1, v.cell) if type(v) is Place else sort_key(v, budget) for v in value])
    if isinstance(value, Filtered):
        return (5, sort_key(value.contents(), budget))
    places = {node: place for place, node in enumerate(ir.walk(value))}
    budget.spend(len(places))
    if len(places) <= _SMALL_GRAPH:
        return (4, repr(value))
    # As a tree, it may be exponentially larger. Each node names its children by their places.
    return (4, *[repr(ir.rebuilt(node, lambda child: ir.Sum(places[child]))) for node in places])
