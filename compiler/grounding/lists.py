"""Choices between values, and lists whose items depend on what cells hold.

All of it is written with `Arithmetic`, so no back end has to know of it.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import accumulate

from gw.compiler import ir
from gw.compiler.grounding.arithmetic import Arithmetic
from gw.compiler.grounding.budget import Misuse
from gw.compiler.grounding.kinds import LISTS, Condition, Number, as_list, entries_of
from gw.compiler.values import Entry, Filtered, Place, Value


def pick(maths: Arithmetic, options: Sequence[Entry]) -> Value:
    """The value whose condition holds. Requires that exactly one does."""
    options = [(value, held) for value, held in options if held not in (False, ir.FALSE)]
    values = [value for value, _ in options]
    conditions = [held for _, held in options]
    if all(isinstance(held, bool) for held in conditions):
        return values[0]
    lists = [value for value in values if isinstance(value, LISTS)]
    if len(lists) == len(values) and len(set(map(len, lists))) == 1:
        maths.budget.spend(len(lists[0]))
        columns = zip(*lists, strict=True)
        return tuple(pick(maths, list(zip(column, conditions, strict=True))) for column in columns)
    if lists or any(isinstance(value, str | Filtered) for value in values):
        hint = "it can choose between numbers, between conditions, or between lists of one length"
        raise Misuse("what cells hold cannot choose between these values", hint)
    truths = [value for value in values if isinstance(value, Condition)]
    if len(truths) == len(values):
        return maths.any_of([maths.all_of(both) for both in zip(conditions, truths, strict=True)])
    numbers = [maths.number(value) for value in values]
    # With a fixed last option as the base, the others add only how far they are from it.
    base = numbers[-1] if isinstance(numbers[-1], int) else 0
    offsets = [maths.add([(1, number), (-1, base)]) for number in numbers]
    return maths.add([(1, base), (1, total(maths, list(zip(offsets, conditions, strict=True))))])


def or_else(maths: Arithmetic, entries: Sequence[Entry], absent: Value) -> list[Number]:
    """A number for each entry: its own where it is in the list, and otherwise `absent`."""
    return [
        maths.number(
            item if held is True else pick(maths, [(item, held), (absent, maths.negate(held))])
        )
        for item, held in entries
    ]


def total(maths: Arithmetic, entries: Sequence[Entry]) -> Number:
    number, times = maths.number, maths.multiply
    return maths.add(
        [(1, number(n) if held is True else times(number(n), number(held))) for n, held in entries]
    )


def product(maths: Arithmetic, entries: Sequence[Entry]) -> Number:
    return reduce(maths.multiply, or_else(maths, entries, 1) or [1])


def candidates(maths: Arithmetic, function: str, entries: Sequence[Entry]) -> list[Number]:
    """Numbers that have the same `min` and `max` as the list."""
    if not entries:
        raise Misuse(f"an empty list has no `{function}`")
    certain = next((item for item, held in entries if held is True), None)
    if certain is None:
        hint = f"add an item that is always there, as in `{function}([0] + …)`"
        raise Misuse(f"this list may be empty, and would then have no `{function}`", hint)
    return or_else(maths, entries, certain)


def length(maths: Arithmetic, value: Value) -> Number:
    if not isinstance(value, Filtered):
        maths.budget.spend(len(items := as_list(value)))
        return len(items)
    return maths.add((1, maths.number(held)) for _, held in entries_of(value, maths.budget))


def matches(maths: Arithmetic, entries: Sequence[Entry], wanted: Value) -> list[Condition]:
    """For each entry, whether it is in the list and equals `wanted`."""
    equals = ((equal(maths, item, wanted), held) for item, held in entries)
    return [same if held is True else maths.all_of([held, same]) for same, held in equals]


def contains(maths: Arithmetic, container: Value, item: Value) -> Condition:
    if not isinstance(container, Filtered) and not isinstance(item, Filtered):
        return maths.contains(container, item)
    entries = entries_of(container, maths.budget)
    if isinstance(item, Place) and all(isinstance(other, Place) for other, _ in entries):
        return maths.any_of([held for other, held in entries if other is item])
    return maths.any_of(matches(maths, entries, item))


def first(maths: Arithmetic, entries: Sequence[Entry], default: Value) -> Value:
    options: list[Entry] = []
    none_yet: Condition = True
    for item, held in entries:
        options.append((item, maths.all_of([none_yet, held])))
        none_yet = maths.all_of([none_yet, maths.negate(held)])
    return pick(maths, [*options, (default, none_yet)])


def leading(maths: Arithmetic, conditions: Sequence[Condition]) -> Number:
    """How many hold before the first that does not."""
    unbroken = accumulate(conditions, lambda so_far, held: maths.all_of([so_far, held]))
    return maths.add((1, maths.number(held)) for held in unbroken)


def odd_count(maths: Arithmetic, conditions: Sequence[Condition]) -> Condition:
    holding = maths.add((1, maths.number(held)) for held in conditions)
    return maths.within(holding if len(conditions) < 3 else maths.divide("%", holding, 2), 1, 1)


def equal(maths: Arithmetic, left: Value, right: Value) -> Condition:
    if not isinstance(left, Filtered) and not isinstance(right, Filtered):
        return maths.compare("==", left, right)
    for runs, lengths in ((left, right), (right, left)):
        if isinstance(runs, Runs) and not runs.loops and isinstance(lengths, tuple):
            known = [length for length in lengths if isinstance(length, int)]
            if len(known) == len(lengths):
                return runs.are(known)
    lefts, rights = entries_of(left, maths.budget), entries_of(right, maths.budget)
    most = min(len(lefts), len(rights))
    alike = [maths.compare("==", length(maths, left), length(maths, right))]
    places = zip(_by_place(maths, lefts, most), _by_place(maths, rights, most), strict=True)
    return maths.all_of(alike + [maths.compare("==", a, b) for a, b in places])


def _by_place(maths: Arithmetic, entries: Sequence[Entry], places: int) -> list[Number]:
    """The first item of the list, the second and so on, with 0 for those that it lacks."""
    options: list[list[Entry]] = [[] for _ in range(places)]
    earlier: Number = 0
    for item, held in entries:
        maths.budget.spend(places)
        for place, found in enumerate(options):
            found.append((item, maths.all_of([held, maths.within(earlier, place, place)])))
        earlier = maths.add([(1, earlier), (1, maths.number(held))])
    return [total(maths, found) for found in options]


class Runs(Filtered):
    """The lengths of the stretches over which a condition holds, in `lines` and then in `loops`.

    Each stretch that could be a run is an entry, so its items are plain numbers.
    """

    def __init__(
        self, maths: Arithmetic, lines: list[list[Condition]], loops: list[list[Condition]]
    ) -> None:
        self.maths, self.loops = maths, loops
        self.line = [held for line in lines for held in (*line, False)]

    @cached_property
    def entries(self) -> tuple[Entry, ...]:  # type: ignore[override]
        found = self._stretches([False, *self.line], len(self.line), len(self.line))
        for loop in self.loops:
            found += self._stretches([loop[-1], *loop, *loop], len(loop), len(loop) - 1)
            found.append((len(loop), self.maths.all_of(loop)))
        return tuple(entry for entry in found if entry[1] is not False)

    def _stretches(self, line: list[Condition], starts: int, longest: int) -> list[Entry]:
        """The runs that start after each of the first items. One item follows the longest."""
        maths, found = self.maths, list[Entry]()
        for before in range(starts):
            inside = maths.negate(line[before])
            for last in range(before + 1, before + 1 + longest):
                maths.budget.spend(1)
                if line[last] is False:
                    break
                inside = maths.all_of([inside, line[last]])
                found.append((last - before, maths.all_of([inside, maths.negate(line[last + 1])])))
        return found

    def are(self, lengths: Sequence[int]) -> Condition:
        """A run at a time, so that a solver sees where each can still go. Requires no loops."""
        maths, line = self.maths, self.line
        slack = len(line) - sum(lengths) - len(lengths)
        if slack < 0 or min(lengths, default=1) < 1:
            return ir.FALSE
        gaps = [maths.negate(held) for held in line]
        # rest[s]: from `start + s` on, the line has just the runs that have been placed so far.
        start = len(line) - slack
        rest = [maths.all_of(gaps[start + shift :]) for shift in range(slack + 1)]
        for run in reversed(lengths):
            start -= run + 1
            later: Condition = False
            for shift in range(slack, -1, -1):
                at = start + shift
                here = maths.all_of([*line[at : at + run], gaps[at + run], rest[shift]])
                rest[shift] = later = maths.any_of([here, maths.all_of([gaps[at], later])])
        return rest[0]
