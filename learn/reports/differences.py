"""Paired differences between the conditions on one dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

from gw.learn.reports import published
from gw.learn.reports.benchmarks import Benchmark, Solved, by_world, marked
from gw.learn.reports.intervals import over_worlds
from gw.learn.reports.tables import Row, Value


def pairs(conditions: Sequence[Solved]) -> Iterator[tuple[Solved, Solved]]:
    """The setups of one variant, and each variant against its setup's first."""
    firsts = {setup_of(condition): condition for condition in reversed(conditions)}
    for first, second in combinations(conditions, 2):
        if setup_of(first) == setup_of(second):
            if firsts[setup_of(first)] is first:
                yield first, second
        elif first.variant == second.variant:
            yield (second, first) if setup_of(second) == "none" else (first, second)


def setup_of(condition: Solved) -> str:
    return condition.scores[0].setup


def trained_alike(first: Solved, second: Solved) -> bool:
    """Otherwise their difference would be that of their lengths too."""
    return len({run.steps for run in first.runs + second.runs}) == 1


def difference(benchmark: Benchmark, first: Solved, second: Solved, twins: bool) -> Row:
    """In exact match over worlds, or in both twins over couples of them."""
    is_published = setup_of(first) == "none" and not twins
    theirs = published.of_puzzles(second).get("minus_none", {}) if is_published else {}
    values = {}
    for name in benchmark.levels:
        before, after = (
            by_world(c, name, "couples" if twins else "worlds") for c in (first, second)
        )
        sizes = {s.levels[name].puzzles for s in first.scores + second.scores if name in s.levels}
        if len(before) < 2 or before.keys() != after.keys() or len(sizes) > 1:
            continue  # There is nothing to resample, or they were scored on different puzzles.
        gains = [after[world][0] - score for world, (score, _) in before.items()]
        puzzles = [count for _, count in before.values()]
        known = [theirs[name]] if name in theirs and published.of_puzzles(first) else []
        value = Value(
            fmean(gains, puzzles),
            seeds=min(len(first.runs), len(second.runs)),
            interval=over_worlds(gains, puzzles),
            published=[Value(mean, interval=(a, b), is_difference=True) for mean, a, b in known],
            is_difference=True,
        )
        chooser = first if first.scores[0].chosen_on == name else second
        values[name] = marked(value, chooser, name)
    row, other = benchmark.row(second, values), benchmark.row(first, {}).keys
    keys = {k: v if v == other[k] else f"{v} and {other[k]}" for k, v in row.keys.items()}
    return replace(row, keys=keys | {"condition": f"{second.label} minus {first.label}"}, title="")
