"""A report's tables for models that solve puzzles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace

from gw.learn.reports import published
from gw.learn.reports.benchmarks import Benchmark, Solved, levels_of, marked, measured
from gw.learn.reports.differences import difference, pairs, setup_of, trained_alike
from gw.learn.reports.families import across_families
from gw.learn.reports.intervals import RESAMPLES
from gw.learn.reports.measures import (
    BOTH_TWINS,
    BY_SUPPORT,
    EXACT_MATCH,
    FURTHER_METRICS,
    Metric,
    baseline,
)
from gw.learn.reports.tables import Row, Table, Value
from gw.worlds.datasets.audits.overlaps import overlaps_of

_OVERLAPS = "Test solutions that are also in training, %"


def tables(benchmarks: Sequence[Benchmark]) -> list[Table]:
    meanings = defaultdict(set)
    for benchmark in benchmarks:
        for name, meaning in benchmark.levels.items():
            meanings[name].add(meaning)
    headings = {name: f"{name} {' or '.join(sorted(words))}" for name, words in meanings.items()}
    by_level = [
        _beside_floors(
            BOTH_TWINS, [r for b in benchmarks for r in (*b.both_twins, *b.twin_baselines)]
        ),
        _beside_floors(
            EXACT_MATCH, [r for b in benchmarks for r in (*b.exact_match, *b.baselines)]
        ),
        Table(
            _OVERLAPS,
            "These datasets are not strict, so a model can score on them from memory. Training's "
            "example grids count too. "
            "An audit of the dataset lists the overlaps.",
            [row for benchmark in benchmarks for row in _overlaps(benchmark)],
        ),
        *(_differences(benchmarks, twins) for twins in (True, False)),
        *(_further(metric, benchmarks) for metric in FURTHER_METRICS),
    ]
    support = _beside_floors(BY_SUPPORT, [row for b in benchmarks for row in b.by_support])
    by_level = [replace(table, headings=headings) for table in by_level]
    return [*map(across_families, by_level[:2]), *by_level, support, _by_novel_type(benchmarks)]


def remarks(benchmarks: Sequence[Benchmark]) -> Iterator[str]:
    if leaking := [b.keys["split"] for b in benchmarks if any(_overlaps(b))]:
        yield (
            f"Training and test overlap in {', '.join(dict.fromkeys(leaking))}, which flatters "
            f"the scores. See the table “{_OVERLAPS}”."
        )
    if lost := [b.keys["dataset"] for b in benchmarks if b.dataset is None]:
        yield f"Overlaps cannot be shown for a dataset that has moved or gone: {', '.join(lost)}."
    unequal = [
        f"{second.label} ({second.steps} steps) and {first.label} ({first.steps})"
        for benchmark in benchmarks
        for first, second in pairs(benchmark.conditions)
        if not trained_alike(first, second)
    ]
    if unequal:
        listed = "; ".join(dict.fromkeys(unequal))
        yield f"No difference is given between runs of unequal length: {listed}."


def _beside_floors(metric: Metric, rows: Sequence[Row]) -> Table:
    notes = [metric.note, "Mean ± standard deviation over seeds."]
    notes += [baseline(row.keys["condition"]).meaning for row in rows if row.is_baseline]
    if any(value and value.published for row in rows for value in row.values.values()):
        notes.append(
            "Published figures are from the paper's own recipe and draws (one figure for each), "
            f"whatever the scale of ours: {published.study('worlds')['source']}."
        )
    return Table(metric.title, " ".join(filter(None, dict.fromkeys(notes))), rows)


def _differences(benchmarks: Sequence[Benchmark], twins: bool) -> Table:
    measure, units = ("both twins", "couples of worlds") if twins else ("exact match", "worlds")
    return Table(
        f"Paired differences{' in both twins' * twins}, points",
        f"In {measure}, with 95% intervals from {RESAMPLES:,} resamples of the test's {units}, "
        "each averaged over seeds. They leave out the variation between seeds.",
        [
            difference(benchmark, *pair, twins)
            for benchmark in benchmarks
            for pair in pairs(benchmark.conditions)
            if trained_alike(*pair)
        ],
    )


def _further(metric: Metric, benchmarks: Sequence[Benchmark]) -> Table:
    rows = [
        b.row(condition, {name: measured(condition, name, metric.field) for name in b.levels})
        for b in benchmarks
        for condition in b.conditions
        if not (metric.needs_telling and setup_of(condition) == "none")
    ]
    return Table(metric.title, metric.note, rows)


def _overlaps(benchmark: Benchmark) -> Iterator[Row]:
    dataset = benchmark.dataset
    if dataset is None or dataset.strict or not (found := overlaps_of(dataset)).sentences():
        return
    counts: dict[str, Sized] = {
        "test worlds equal to a trained one": found.same_grids,
        "held-out rules implied": found.implied_rules,
        "held-out pairs implied": found.implied_pairs,
    }
    shares = {
        name: Value(100 * found.solutions_in_training.get(name, 0) / len(dataset[name]))
        for name in dataset.levels
    }
    yield Row(benchmark.keys | {key: str(len(cases)) for key, cases in counts.items()}, shares)


def _by_novel_type(benchmarks: Sequence[Benchmark]) -> Table:
    solved = [(b, condition) for b in benchmarks for condition in b.conditions]
    note = "The paper's figure for distinct regions stands beside each such type."
    return Table(
        "L3 by the type of the held-out rule, %",
        note * any("types" in published.of_puzzles(condition) for _, condition in solved),
        [b.row(condition, _novel_types(condition)) for b, condition in solved],
    )


def _novel_types(condition: Solved) -> dict[str, Value | None]:
    theirs = published.of_puzzles(condition).get("types", {})
    shares = defaultdict(list)
    for level in levels_of(condition, "L3"):
        for kind, tally in level.novel_rule_types.items():
            shares[kind].append(tally.exact_match)
    values = {}
    for kind in sorted(shares):
        known = [theirs.get(kind, theirs["other"])] if theirs else []
        values[kind] = marked(Value.over_seeds(shares[kind], known), condition, "L3")
    return values
