"""Re-proving what a dataset claims."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.kernel import supports
from gw.compiler.support.jobs import Deadline, Progress, no_progress
from gw.compiler.support.text_tables import text_table
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.audits.baselines import (
    TITLES,
    Baselines,
    kept_baselines,
    pair_bounds,
    percent,
)
from gw.worlds.datasets.audits.claims import (
    larger_problems,
    novelty_problems,
    row_problems,
    stock_problems,
    uniqueness_problem,
)
from gw.worlds.datasets.audits.generated import spare_clue
from gw.worlds.datasets.audits.hardness import measured_hardness
from gw.worlds.datasets.audits.identification import Identification, identification
from gw.worlds.datasets.audits.induced import induced_levels
from gw.worlds.datasets.audits.overlaps import Overlaps, find_overlaps
from gw.worlds.datasets.audits.twins import need_checker, pair_problems
from gw.worlds.datasets.store.arrays import Integers, runs
from gw.worlds.datasets.store.manifest import DamagedDataset
from gw.worlds.datasets.store.parts import Part
from gw.worlds.datasets.store.splits import NO_SPLIT, Groups
from gw.worlds.datasets.store.stored import StoredDataset
from gw.worlds.datasets.store.summary import summary_fields, summary_text

_PROVING = "proving"
_MINIMAL_ONE_IN = 25
_INDUCED_WORLDS = 6
_PROBLEMS_SHOWN = 20
_OVERLAPS_SHOWN = 3


@dataclass(repr=False)
class Audit(Overlaps):
    """`problems` are claims that do not hold. Overlaps are problems in a strict dataset only.

    The dictionaries count rows by part. A damaged dataset has a problem and no figures.
    """

    problems: list[str] = field(default_factory=list)
    dataset: dict[str, Any] | None = None
    engines: list[str] = field(default_factory=list)
    proved_unique: dict[str, int] = field(default_factory=dict)
    hardness: dict[str, dict[str, float]] = field(default_factory=dict)
    identification: Identification | None = None
    baselines: dict[str, Baselines] = field(default_factory=dict)
    larger: "Audit | None" = None

    @property
    def ok(self) -> bool:
        return not self.problems

    def fields(self) -> dict[str, Any]:
        baselines = {level: scores.model_dump() for level, scores in self.baselines.items()}
        larger = self.larger.fields() if self.larger else None
        return {"ok": self.ok, **asdict(self), "baselines": baselines, "larger": larger}

    def __str__(self) -> str:
        lines = [*_figures(self, self.dataset)] if self.dataset else []
        if self.larger and (summary := self.larger.dataset):
            lines += [
                f"\nThe tests on the {summary['grid']} grid:",
                *_figures(self.larger, summary),
            ]
        return "\n".join([*lines, *_verdict(self)])

    __repr__ = __str__


def audit(
    dataset: StoredDataset | str | Path,
    *,
    sample: int | None = 500,
    induce: int | None = None,
    engine: EngineName = "auto",
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Audit:
    """Check every row and level, and prove `sample` puzzles of each part unique (None: all).

    The proofs use an engine other than the one that dug. The baseline `induced` is scored on
    `induce` worlds of each level: by default six, and with 0 on none.
    """
    if sample is not None and sample < 1:
        raise bad_input(f"a sample is 1 puzzle or more, not {sample}")
    if (worlds := _INDUCED_WORLDS if induce is None else induce) < 0:
        raise bad_input(f"rules are induced for 0 worlds or more, not {worlds}")
    deadline = Deadline.after(timeout)
    try:
        data = StoredDataset(dataset.path if isinstance(dataset, StoredDataset) else Path(dataset))
        larger = data.larger
    except DamagedDataset as error:
        return Audit([diagnostic.title for diagnostic in error.diagnostics])
    report = _Auditor(data, sample, engine, deadline, progress).run(worlds)
    if larger:
        report.larger = _Auditor(larger, sample, engine, deadline, progress).run(worlds)
        report.problems += [f"on the larger grid, {text}" for text in report.larger.problems]
        report.problems += larger_problems(data, larger)
    return report


class _Auditor:
    def __init__(
        self,
        dataset: StoredDataset,
        sample: int | None,
        engine: EngineName,
        deadline: Deadline,
        progress: Progress,
    ) -> None:
        self._dataset, self._engine = dataset, engine
        self._deadline, self._progress = deadline, progress
        self._recipe, self._dug_by = dataset._manifest.recipe, dataset._manifest.engine
        self._samples = {part: part.sample(sample or len(part)) for part in dataset.parts.values()}
        self._total = sum(map(len, self._samples.values()))
        self._done = 0

    def run(self, induced_worlds: int) -> Audit:
        dataset, pool = self._dataset, self._dataset.family.pool
        found = find_overlaps(dataset, self._deadline, lambda: self._tick("comparing worlds"))
        report = Audit(dataset=summary_fields(dataset), **vars(found))
        self._prove_unique(report)
        for part in dataset.parts.values():
            report.problems += row_problems(dataset, part, lambda: self._tick("checking rows"))
        report.problems += stock_problems(dataset)
        if report.ok:
            report.hardness, faults = measured_hardness(dataset, lambda: self._tick("measuring"))
            report.problems += faults
        report.problems += self._forbidden(found).sentences()
        if dataset.is_benchmark and pool and not dataset.is_larger:
            report.problems += novelty_problems(dataset, self._recipe.split or NO_SPLIT, pool)
            if dataset.twins:
                report.problems += pair_problems(
                    dataset, Groups(self._recipe.split or NO_SPLIT, pool)
                )
            report.identification = identification(dataset) if report.ok else None
        if report.ok:
            tick = partial(self._tick, "inducing")
            induced = induced_levels(dataset, induced_worlds, self._deadline, tick)
            report.baselines = kept_baselines(dataset, lambda *_: self._tick("baselines"), induced)
        return report

    def _forbidden(self, found: Overlaps) -> Overlaps:
        """The overlaps that the dataset claims not to have."""
        if self._dataset.strict:
            return found
        if self._recipe.strict:  # Of version 1.
            return replace(found, solutions_in_validation={}, implied_pairs=[])
        return Overlaps(puzzles_in_training=found.puzzles_in_training)

    def _tick(self, note: str) -> None:
        self._deadline.check()
        # Only proving has a known length.
        self._progress(self._done, self._total if note == _PROVING else 0, note)

    def _prove_unique(self, report: Audit) -> None:
        dataset = self._dataset
        by_world: defaultdict[int, list[tuple[Part, Integers]]] = defaultdict(list)
        for part, rows in self._samples.items():
            for world, stretch in runs(part.worlds[rows]):
                by_world[world].append((part, rows[stretch.start : stretch.stop]))
        proved = Counter(dict.fromkeys(dataset.parts, 0))
        minimal = self._recipe.minimal and self._recipe.symmetry == "none"
        for world, shares in by_world.items():
            name = self._other_engine(dataset.world(world))
            report.engines = sorted({*report.engines, name})
            engine = open_engine(dataset.world(world), name)
            spare_rule = need_checker(
                dataset, world, partial(open_engine, name=name), self._deadline
            )
            for part, row in ((part, row) for part, rows in shares for row in rows):
                self._tick(_PROVING)
                puzzle = dataset._grid(world, part.puzzles[row])
                deeply = minimal and self._done % _MINIMAL_ONE_IN == 0
                own = dataset._generated
                of_givens = deeply and not (own and own.genre.keeps_givens)
                fault = uniqueness_problem(engine, puzzle, of_givens, self._deadline)
                if own and deeply and not fault:
                    fault = spare_clue(own, world, puzzle, name, self._deadline)
                if fault := fault or spare_rule(puzzle):
                    report.problems.append(f"{part.name} row {row}: {fault}")
                proved[part.name] += not fault
                self._done += 1
        report.proved_unique = dict(proved)

    def _other_engine(self, world: World) -> EngineName:
        dug_by = self._dug_by
        if dug_by == "auto":
            dug_by = "kernel" if not self._dataset.is_generated and supports(world) else "sat"
        if self._engine == dug_by:
            hint = "leave --engine out, and the audit takes another"
            raise bad_input(f"the {dug_by} engine dug these puzzles", hint=hint)
        if self._engine != "auto":
            return self._engine
        return "cpsat" if dug_by == "sat" else "sat"


def _figures(report: Audit, summary: dict[str, Any]) -> Iterator[str]:
    yield summary_text({**summary, "larger": None})
    yield f"\nEvery row was checked; uniqueness was proved by {' and '.join(report.engines)}."
    if summary["generated"]:
        yield "Each was held to its own clues. The baseline `guess` ignores them."
    if summary["twins"]:
        yield "Every row has one twin. Those proved in L2 and L3 also need their new rules."
    columns = {
        "puzzle trained": report.puzzles_in_training,
        "solution trained": report.solutions_in_training,
        "solution validated": report.solutions_in_validation,
        "repeated": report.repeated_puzzles,
    }
    rows = [
        (
            name,
            f"{report.proved_unique[name]:,} of {part['puzzles']:,}",
            *(f"{column[name]:,}" if name in column else "-" for column in columns.values()),
        )
        for name, part in summary["parts"].items()
    ]
    yield text_table(("part", "proved unique", *columns), rows, right=range(1, 6), fold=True)
    if summary["worlds"] > 1:
        for title, found in (
            ("Test worlds with the grids of a training world", report.same_grids),
            ("Held-out rules implied by a world's other rules", report.implied_rules),
            ("L2 worlds whose new pairs training worlds imply", report.implied_pairs),
        ):
            yield f"\n{title}: {len(found)}"
            yield from (f"  {overlap}" for overlap in found[:_OVERLAPS_SHOWN])
    for name in summary["matched"] if report.hardness else ():
        means = (f"{part} {each[name]:.2f}" for part, each in report.hardness.items())
        yield f"\nMean {name}: {', '.join(means)}"
    if needs := report.identification:
        shares = ", ".join(f"{m}: {share:.0%}" for m, share in needs.identified.items())
        spread = f"{median_low(needs.examples)} in the median, at most {max(needs.examples)}"
        yield f"\nExamples that identify a world: {spread}"
        yield f"Draws identified, by examples: {shares}"
    if report.baselines:
        yield f"\n{_baseline_table(report.baselines)}"
    if sizes := [
        f"{n} {s.induced_puzzles:,}" for n, s in report.baselines.items() if s.induced_puzzles
    ]:
        yield f"Induced has no pool. Its puzzles are of a few worlds: {', '.join(sizes)}."


def _baseline_table(levels: dict[str, Baselines]) -> str:
    names = [n for n in TITLES if any(each.shares()[n] is not None for each in levels.values())]
    rows = []
    for level, scores in levels.items():
        lines = [(level, f"{scores.puzzles:,} of {scores.of:,}", scores.shares(), scores.bounds)]
        for label, shares in scores.support.items() if len(scores.support) > 1 else ():
            lines.append((f"  {label}", "", dict(shares), scores.bounds))
        if scores.both_twins:
            lines.append(("  both twins", "", dict(scores.both_twins), pair_bounds(scores.bounds)))
        rows += [
            (title, size, *(percent(shares.get(name), name in bounds) for name in names))
            for title, size, shares, bounds in lines
        ]
    titles = ("baselines", "puzzles scored", *(TITLES[name] for name in names))
    return text_table(titles, rows, right=range(1, len(titles)), fold=True)


def _verdict(report: Audit) -> Iterator[str]:
    gap = "\n" if report.dataset else ""
    yield f"{gap}ok" if report.ok else f"{gap}FAILED"
    yield from (f"  {problem}" for problem in report.problems[:_PROBLEMS_SHOWN])
    if len(report.problems) > _PROBLEMS_SHOWN:
        yield f"  and {len(report.problems) - _PROBLEMS_SHOWN:,} more; --json lists them all"
