"""A report's figures for models that solve puzzles."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, cycle, product
from math import nan
from textwrap import fill

from matplotlib.axes import Axes

from gw.learn.reports import published
from gw.learn.reports.benchmarks import Benchmark, Solved, levels_of
from gw.learn.reports.intervals import RESAMPLES
from gw.learn.reports.measures import BASELINES, LEVELS
from gw.learn.reports.plots import PER_CENT, Palette, Plot, learning_curves, legend, panels, series
from gw.learn.reports.tables import CHOSE_CHECKPOINT, Row, Value

_DIAL = re.compile(r"(l\d)-dial-(\d+)")
_GROUP_WIDTH = 0.8
# The three floors are black, and each baseline keeps its line from one figure to the next.
_BASELINE_STYLES = dict(zip(BASELINES, cycle(product(("black", "0.55", "0.8"), ("-", "--", ":")))))


def plots(benchmarks: Sequence[Benchmark], palette: Palette) -> list[Plot]:
    by_split: dict[str, list[Solved]] = defaultdict(list)
    dials: dict[str, list[Solved]] = defaultdict(list)
    for condition in (condition for b in benchmarks for condition in b.conditions):
        by_split[condition.source].append(condition)
        if dial := _DIAL.fullmatch(condition.split):
            dials[dial[1].upper()].append(condition)
    tested = [benchmark for benchmark in benchmarks if benchmark.levels]
    paired = [benchmark for benchmark in tested if benchmark.both_twins]
    return [
        *([_levels_by_setups(paired, palette, twins=True)] if paired else ()),
        *([_levels_by_setups(tested, palette, twins=False)] if tested else ()),
        *(
            _dial(level, members, palette)
            for level, members in sorted(dials.items())
            if len({member.split for member in members}) > 1
        ),
        *learning_curves("puzzles", "exact match", by_split, palette),
        *_level_curves(by_split, palette),
    ]


def _levels_by_setups(benchmarks: Sequence[Benchmark], palette: Palette, twins: bool) -> Plot:
    is_wide = any(len(benchmark.levels) > len(LEVELS) for benchmark in benchmarks)
    figure, all_axes = panels(len(benchmarks), most_in_a_row=1 if is_wide else 2)
    measure = "both twins" if twins else "exact match"
    scores = [b.both_twins if twins else b.exact_match for b in benchmarks]
    lines = [b.twin_baselines if twins else b.baselines for b in benchmarks]
    for axes, benchmark, bars, baselines in zip(all_axes, benchmarks, scores, lines, strict=True):
        _bars(axes, benchmark, bars, palette)
        for row in baselines:
            for place, name in enumerate(benchmark.levels):
                if value := row.values.get(name):
                    ends = [place - 0.46, place + 0.46]
                    (line,) = axes.plot(ends, [value.mean] * 2, lw=1.1, label=row.title)
                    colour, dashes = _BASELINE_STYLES.get(row.keys["condition"], ("0.55", "-."))
                    line.set(
                        color=colour, linestyle=dashes, marker="^" * value.is_bound, markersize=3
                    )
        title = "{world}: {split}, draw {draw} (dataset {dataset})".format_map(benchmark.keys)
        axes.set(title=title, ylabel=f"{measure}, %", ylim=PER_CENT)
    legend(figure)
    values = [v for rows in scores for row in rows for v in row.values.values() if v]
    floors = [v for rows in lines for row in rows for v in row.values.values() if v]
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
    title = f"{measure.capitalize()} at each level of novelty"
    return Plot(
        "twins" if twins else "levels",
        title,
        note + " Partners are resampled together." * twins,
        figure,
    )


def _level_curves(by_split: Mapping[str, Sequence[Solved]], palette: Palette) -> list[Plot]:
    """A panel for each level that runs logged at their validations."""
    curves = defaultdict(list)
    for condition in chain(*by_split.values()):
        for run in condition.runs if condition.config == condition.runs[0].config else ():
            rows = [row for row in run.metrics if "validation" in row]
            for level, field in product(LEVELS, ("exact_match", "both_twins")):
                key = f"{level}.{field}"
                if points := [
                    (r["step"], 100 * r["validation"][key]) for r in rows if key in r["validation"]
                ]:
                    curves[condition.source, level].append((condition.title, field, points))
    if not curves:
        return []
    figure, all_axes = panels(len(curves), most_in_a_row=4)
    for axes, ((split, level), lines) in zip(all_axes, curves.items(), strict=True):
        for title, field, points in lines:
            dashes, label = (
                ("--", f"{title}, both twins") if field == "both_twins" else ("-", title)
            )
            steps, values = zip(*points, strict=True)
            axes.plot(steps, values, ".", color=palette(title), ls=dashes, lw=1, label=label)
        axes.set(title=f"{split}: {level}, {LEVELS[level]}", xlabel="training step", ylim=PER_CENT)
        axes.set(xlim=(0, None), ylabel="exact match, %")
    legend(figure)
    note = "One line for each seed, on a fixed sample of each level. These scores chose nothing."
    return [Plot("puzzles-levels", "Exact match on each level during training, %", note, figure)]


def _bars(axes: Axes, benchmark: Benchmark, rows: Sequence[Row], palette: Palette) -> None:
    ticks = []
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
        values, [some, *_] = [], next(iter(points.values()))
        for place, setting in enumerate(settings):
            scores = (s.exact_match for c in points[place] for s in levels_of(c, level))
            theirs = published.at_level(some, level, f"{level.lower()}-dial-{setting}")
            # A setting that was not run leaves a gap in our line, and none in the published one.
            values.append(replace(Value.over_seeds(scores) or Value(nan), published=theirs))
        series(axes, range(len(settings)), values, title, palette(title))
    axes.set_xticks(range(len(settings)), map(str, settings))
    exposure = "mix the two groups of rules" if level == "L2" else "support the held-out rules"
    axes.set(xlabel=f"training worlds that {exposure}, of every 500")
    axes.set(ylabel=f"exact match on {level}, %")
    legend(figure, published=any(map(published.of_puzzles, conditions)))
    note = "Mean and standard deviation over seeds and draws. The test worlds stay the same."
    return Plot(f"{level.lower()}-dial", f"The {level} dial", note, figure)
