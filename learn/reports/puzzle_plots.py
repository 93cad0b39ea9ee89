"""A report's figures for models that solve puzzles."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from textwrap import fill

from matplotlib.axes import Axes

from gw.learn.reports import published
from gw.learn.reports.benchmarks import Benchmark, Solved, levels_of
from gw.learn.reports.intervals import RESAMPLES
from gw.learn.reports.plots import Palette, Plot, learning_curves, legend, panels, series
from gw.learn.reports.tables import CHOSE_CHECKPOINT, Value

_DIAL = re.compile(r"(l\d)-dial-(\d+)")
_GROUP_WIDTH = 0.8
_BASELINE_STYLES = ("-", ":", "--", "-.")


def plots(benchmarks: Sequence[Benchmark], palette: Palette) -> list[Plot]:
    by_split: dict[str, list[Solved]] = defaultdict(list)
    dials: dict[str, list[Solved]] = defaultdict(list)
    for condition in (condition for b in benchmarks for condition in b.conditions):
        by_split[condition.split].append(condition)
        if dial := _DIAL.fullmatch(condition.split):
            dials[dial[1].upper()].append(condition)
    tested = [benchmark for benchmark in benchmarks if benchmark.levels]
    return [
        *([_levels_by_setups(tested, palette)] if tested else ()),
        *(
            _dial(level, members, palette)
            for level, members in sorted(dials.items())
            if len({member.split for member in members}) > 1
        ),
        *learning_curves("puzzles", "exact match", by_split, palette),
    ]


def _levels_by_setups(benchmarks: Sequence[Benchmark], palette: Palette) -> Plot:
    figure, all_axes = panels(len(benchmarks), most_in_a_row=2)
    titles = dict.fromkeys(row.title for b in benchmarks for row in b.baselines)
    styles = dict(zip(titles, cycle(_BASELINE_STYLES), strict=False))
    for axes, benchmark in zip(all_axes, benchmarks, strict=True):
        _bars(axes, benchmark, palette)
        for row in benchmark.baselines:
            for place, name in enumerate(benchmark.levels):
                if value := row.values[name]:
                    ends = [place - 0.46, place + 0.46]
                    (line,) = axes.plot(ends, [value.mean] * 2, "k", lw=1.1, label=row.title)
                    line.set(linestyle=styles[row.title], marker="^" * value.is_bound, markersize=3)
        title = "{world}: {split}, draw {draw} (dataset {dataset})".format_map(benchmark.keys)
        axes.set(title=title, ylabel="exact match, %", ylim=(0, 103))
    legend(figure)
    values = [v for b in benchmarks for row in b.exact_match for v in row.values.values() if v]
    floors = [v for b in benchmarks for row in b.baselines for v in row.values.values() if v]
    notes = [
        f"Bars are means over seeds. Whiskers are 95% intervals from {RESAMPLES:,} resamples of "
        "the test worlds, or over the puzzles where a level has one world. Lines need no learning.",
        "Those with arrowheads are lower bounds." * any(value.is_bound for value in floors),
        CHOSE_CHECKPOINT * any(value.chose_checkpoint for value in values),
    ]
    if samples := sorted({value.puzzles for value in values if value.puzzles and value.is_sample}):
        sizes = ", ".join("{:,} of {:,}".format(*sample) for sample in samples)
        notes.append(f"Hatched bars are samples, of {sizes} puzzles.")
    note = " ".join(filter(None, notes))
    return Plot("levels", "Exact match at each level of novelty", note, figure)


def _bars(axes: Axes, benchmark: Benchmark, palette: Palette) -> None:
    rows, ticks = benchmark.exact_match, []
    width = _GROUP_WIDTH / len(rows)
    for place, (name, meaning) in enumerate(benchmark.levels.items()):
        chose = False
        for offset, row in enumerate(rows):
            if not (value := row.values[name]):
                continue
            chose |= value.chose_checkpoint
            x, hatch = place - _GROUP_WIDTH / 2 + (offset + 0.5) * width, "//" * value.is_sample
            colour = palette(row.title)
            axes.bar(
                x, value.mean, 0.9 * width, color=colour, alpha=0.7, hatch=hatch, label=row.title
            )
            axes.plot([x, x], value.interval or (), color="0.15", lw=1, marker="_", ms=4)
            for seed in value.of_each_seed if value.seeds > 1 else ():
                axes.plot(x + 0.25 * width, seed, ".", color="0.15", ms=3, label="one seed")
            for theirs in value.published:
                axes.plot(x, theirs.mean, "kD", mfc="white", ms=4, zorder=3, label="published")
        ticks.append(f"{name}{'†' * chose}\n{fill(meaning, 11)}")
    axes.set_xticks(range(len(ticks)), ticks)


def _dial(level: str, conditions: Sequence[Solved], palette: Palette) -> Plot:
    settings = sorted({int(condition.split.rpartition("-")[2]) for condition in conditions})
    lines: dict[str, dict[int, list[Solved]]] = defaultdict(lambda: defaultdict(list))
    for condition in conditions:
        if levels_of(condition, level):
            place = settings.index(int(condition.split.rpartition("-")[2]))
            lines[condition.title][place].append(condition)
    figure, (axes,) = panels(1)
    for title, points in lines.items():
        values = [
            replace(value, published=published.at_level(draws[0], level))
            for _, draws in sorted(points.items())
            if (
                value := Value.over_seeds(s.exact_match for c in draws for s in levels_of(c, level))
            )
        ]
        series(axes, sorted(points), values, title, palette(title))
    axes.set_xticks(range(len(settings)), map(str, settings))
    exposure = "mix the two groups of rules" if level == "L2" else "support the held-out rules"
    axes.set(xlabel=f"training worlds that {exposure}, of every 500")
    axes.set(ylabel=f"exact match on {level}, %")
    legend(figure, published=any(map(published.of_puzzles, conditions)))
    note = "Mean and standard deviation over seeds and draws. The test worlds stay the same."
    return Plot(f"{level.lower()}-dial", f"The {level} dial", note, figure)
