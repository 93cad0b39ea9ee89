"""What a report says of models that solve puzzles."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import TypeAlias

import numpy as np

from gw.learn.reports import published
from gw.learn.reports.conditions import Condition
from gw.learn.reports.plots import Palette, Plot, learning_curves, legend, panels, series
from gw.learn.reports.tables import Row, Table, Value
from gw.learn.runs.scores import Evaluation, LevelScores

Solved: TypeAlias = Condition[Evaluation]

RESAMPLES = 10_000
_DIAL = re.compile(r"(l\d)-dial-(\d+)")


def tables(conditions: Sequence[Solved]) -> list[Table]:
    beside = ""
    if any(map(published.of_puzzles, conditions)):
        beside = (
            " Published figures are from the full recipe on the paper's own draws (one figure for "
            f"each), whatever the scale of ours: {published.study('worlds')['source']}."
        )
    samples = [
        level.puzzles
        for condition in conditions
        for scores in condition.scores
        for level in scores.levels.values()
        if level.puzzles < level.available
    ]
    if samples:
        beside = (
            " Under their time limit, some runs were scored on a sample, of as few as "
            f"{min(samples):,} puzzles. `gw eval` scores them all.{beside}"
        )
    return [
        Table(
            "Exact match, %",
            "Mean ± standard deviation over seeds." + beside,
            [_by_level(c, lambda level: level.exact_match, compare=True) for c in conditions],
        ),
        Table(
            "Paired differences, points",
            f"95% intervals from {RESAMPLES:,} resamples of the test worlds, with each world's "
            "score averaged over seeds. They leave out the variation between seeds.",
            [_difference(first, second) for first, second in _pairs(conditions)],
        ),
        Table(
            "Exact match when told another world's rules, %",
            "A model that uses what it is told scores lower here.",
            [
                _by_level(c, lambda level: level.mismatched)
                for c in conditions
                if _setup(c) != "none"
            ],
        ),
        Table(
            "Exact match with checked restarts, %",
            "The model tried again while the evaluator rejected its answer.",
            [_by_level(c, lambda level: level.checked_match) for c in conditions],
        ),
        Table(
            "L3 by the type of the held-out rule, %",
            "The paper's figure for distinct regions stands beside each such type."
            * any("types" in published.of_puzzles(c) for c in conditions),
            [_by_novel_type(c) for c in conditions],
        ),
        Table(
            "Baselines without learning, %",
            "A uniform guess under the base rules; singles under the true rules; "
            "a solver under the rules inferred from examples.",
            list(_baselines(conditions)),
        ),
    ]


def plots(conditions: Sequence[Solved], palette: Palette) -> list[Plot]:
    by_split: dict[str, list[Solved]] = defaultdict(list)
    dials: dict[str, list[Solved]] = defaultdict(list)
    for condition in conditions:
        by_split[condition.split].append(condition)
        if dial := _DIAL.fullmatch(condition.split):
            dials[dial[1].upper()].append(condition)
    return [
        *(
            _dial(level, members, palette)
            for level, members in sorted(dials.items())
            if len({member.split for member in members}) > 1
        ),
        *learning_curves("puzzles", "exact match", by_split, palette),
    ]


def paired_bootstrap(differences: Sequence[float]) -> tuple[float, float]:
    """The 95% percentile interval of the mean. It is seeded, so a report repeats."""
    rng = np.random.default_rng(0)
    means = rng.choice(differences, (RESAMPLES, len(differences))).mean(axis=1)
    low, high = np.percentile(means, (2.5, 97.5))
    return float(low), float(high)


def _setup(condition: Solved) -> str:
    return condition.scores[0].setup


def _keys(condition: Solved, label: str | None = None) -> dict[str, str]:
    keys = {"split": condition.split, "draw": str(condition.draw)}
    return keys | {"condition": label or condition.label}


def _levels(condition: Solved, name: str) -> list[LevelScores]:
    return [scores.levels[name] for scores in condition.scores if name in scores.levels]


def _by_level(
    condition: Solved, measure: Callable[[LevelScores], float | None], compare: bool = False
) -> Row:
    theirs = published.of_puzzles(condition) if compare else {}
    values = {
        name: Value.over_seeds(map(measure, _levels(condition, name)), theirs.get(name, ()))
        for name in condition.scores[0].levels
    }
    return Row(_keys(condition) | {"seeds": str(len(condition.runs))}, values)


def _by_novel_type(condition: Solved) -> Row:
    theirs = published.of_puzzles(condition).get("types", {})
    shares = defaultdict(list)
    for level in _levels(condition, "L3"):
        for kind, tally in level.novel_rule_types.items():
            shares[kind].append(tally.exact_match)
    values = {
        kind: Value.over_seeds(shares[kind], [theirs.get(kind, theirs["other"])] if theirs else ())
        for kind in sorted(shares)
    }
    return Row(_keys(condition), values)


def _baselines(conditions: Sequence[Solved]) -> Iterator[Row]:
    by_dataset: dict[str | None, Solved] = {}
    for condition in conditions:
        by_dataset.setdefault(condition.runs[0].dataset_hash, condition)
    for condition in by_dataset.values():
        levels = condition.scores[0].levels
        for name in dict.fromkeys(name for level in levels.values() for name in level.baselines):
            label = ", ".join(filter(None, (name, _own_dataset(condition, by_dataset.values()))))
            values = {key: Value.over_seeds([levels[key].baselines.get(name)]) for key in levels}
            yield Row(_keys(condition, label), values)


def _own_dataset(condition: Solved, others: Iterable[Solved]) -> str:
    """What tells its dataset from another of the same split and draw, if there is one."""
    place = (condition.split, condition.draw)
    shared = sum((other.split, other.draw) == place for other in others) > 1
    return f"on the dataset of {condition.label}" if shared else ""


def _pairs(conditions: Sequence[Solved]) -> Iterator[tuple[Solved, Solved]]:
    """On each dataset: the setups of one variant, and each variant against its setup's first."""
    firsts: dict[tuple[str | None, str], Solved] = {}
    for condition in conditions:
        firsts.setdefault((condition.runs[0].dataset_hash, _setup(condition)), condition)
    for first, second in combinations(conditions, 2):
        if (data := first.runs[0].dataset_hash) != second.runs[0].dataset_hash:
            continue
        if _setup(first) == _setup(second):
            if firsts[data, _setup(first)] is first:
                yield first, second
        elif first.variant == second.variant:
            yield (second, first) if _setup(second) == "none" else (first, second)


def _difference(first: Solved, second: Solved) -> Row:
    theirs = published.of_puzzles(second).get("minus_none", {}) if _setup(first) == "none" else {}
    values = {}
    for name in first.scores[0].levels:
        before, after = _by_world(first, name), _by_world(second, name)
        if len(gains := [100 * (after[w] - before[w]) for w in sorted(before.keys() & after)]) > 1:
            known = [theirs[name]] if name in theirs else []
            values[name] = Value(
                fmean(gains),
                seeds=min(len(first.runs), len(second.runs)),
                interval=paired_bootstrap(gains),
                published=[Value(mean, interval=(low, high)) for mean, low, high in known],
            )
    return Row(_keys(second, f"{second.label} minus {first.label}"), values)


def _by_world(condition: Solved, name: str) -> dict[str, float]:
    shares = defaultdict(list)
    for level in _levels(condition, name):
        for world, tally in level.worlds.items():
            shares[world].append(tally.exact_match)
    return {world: fmean(over_seeds) for world, over_seeds in shares.items()}


def _dial(level: str, conditions: Sequence[Solved], palette: Palette) -> Plot:
    settings = sorted({int(condition.split.rpartition("-")[2]) for condition in conditions})
    lines: dict[str, dict[int, list[Solved]]] = defaultdict(lambda: defaultdict(list))
    for condition in conditions:
        if _levels(condition, level):
            place = settings.index(int(condition.split.rpartition("-")[2]))
            lines[condition.label][place].append(condition)
    figure, (axes,) = panels(1)
    for label, points in lines.items():
        values = [
            Value.over_seeds(
                [scores.exact_match for draw in draws for scores in _levels(draw, level)],
                published.of_puzzles(draws[0]).get(level, ()),
            )
            for _, draws in sorted(points.items())
        ]
        series(axes, sorted(points), list(filter(None, values)), label, palette(label))
    axes.set_xticks(range(len(settings)), map(str, settings))
    axes.set(xlabel="exposed training worlds, of every 500", ylabel=f"exact match on {level}, %")
    legend(figure, published=any(map(published.of_puzzles, conditions)))
    note = "Mean and standard deviation over seeds and draws. The test worlds stay the same."
    return Plot(f"{level.lower()}-dial", f"The {level} dial", note, figure)
