"""The scores on one dataset: those of its conditions, of its baselines, and its overlaps."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeAlias

from gw.dsl.diagnostics import InputError
from gw.learn.reports import published
from gw.learn.reports.conditions import Condition
from gw.learn.reports.intervals import over_puzzles, over_worlds
from gw.learn.reports.measures import BASELINES, LEVELS, baseline
from gw.learn.reports.tables import Row, Value
from gw.learn.runs.scores import Evaluation, LevelScores
from gw.worlds.datasets import Dataset, open_dataset
from gw.worlds.datasets.audits.baselines import Baselines, pair_bounds
from gw.worlds.datasets.audits.induced import kept_induced
from gw.worlds.datasets.formats.graded import Graded

Solved: TypeAlias = Condition[Evaluation]


class _Floors(NamedTuple):
    shares: Mapping[str, float | None]
    bounds: tuple[str, ...]
    puzzles: tuple[int, int]
    twins: Mapping[str, float]
    support: Mapping[str, Mapping[str, float]]

    @classmethod
    def of(cls, how: Baselines) -> "_Floors":
        return cls(how.shares(), how.bounds, (how.puzzles, how.of), how.both_twins, how.support)


@dataclass(frozen=True)
class Benchmark:
    """Trained `conditions` and `graded` language models, of which either may be none."""

    conditions: Sequence[Solved]
    graded: Sequence[Graded] = ()

    @cached_property
    def dataset(self) -> Dataset | None:
        """None if it has gone from where its runs knew it."""
        for run in (run for condition in self.conditions for run in condition.runs):
            with suppress(InputError):
                if path := run.dataset_path:
                    return open_dataset(path)
        for graded in self.graded:
            with suppress(InputError):
                if (found := open_dataset(graded.dataset)).content_hash == graded.dataset_hash:
                    return found
        return None

    @cached_property
    def keys(self) -> dict[str, str]:
        if not self.conditions:
            graded = self.graded[0]
            where = (
                Path(graded.world).stem,
                graded.split,
                str(graded.draw),
                graded.dataset_hash[:8],
            )
            return dict(zip(("world", "split", "draw", "dataset"), where, strict=True))
        first = self.conditions[0]
        return {
            "world": first.scores[0].world,
            "split": first.split,
            "draw": str(first.draw),
            "dataset": (first.runs[0].dataset_hash or "")[:8],
        }

    @property
    def levels(self) -> dict[str, str]:
        """Each level, with what is new in it."""
        if not self.conditions:
            names = {name for graded in self.graded for name in graded.parts}
            return {name: meaning for name, meaning in LEVELS.items() if name in names}
        scores = self.conditions[0].scores[0]
        return {
            name: "whole world" if name == scores.whole else _meaning(name)
            for name in scores.levels
        }

    def row(self, condition: Solved, values: dict[str, Value | None]) -> Row:
        settings = dict(condition.config)
        keys = self.keys | {"condition": condition.label, "seeds": str(len(condition.runs))}
        keys |= {"steps": condition.steps}
        keys |= {key: str(settings[key]) for key in ("depth", "restarts")}
        return Row(keys, values, condition.title)

    @cached_property
    def exact_match(self) -> list[Row]:
        """A row for each condition, with its intervals and what is published of it."""
        return self._rows(twins=False)

    @cached_property
    def both_twins(self) -> list[Row]:
        """The same for pairs. There are none in a dataset without twins."""
        return [row for row in self._rows(twins=True) if any(row.values.values())]

    def _rows(self, twins: bool) -> list[Row]:
        value = _both_twins if twins else _exact_match
        rows = [
            self.row(c, {name: value(c, name) for name in self.levels}) for c in self.conditions
        ]
        return rows + [self._graded_row(graded, twins) for graded in self.graded]

    def _graded_row(self, graded: Graded, twins: bool) -> Row:
        values: dict[str, Value | None] = dict.fromkeys(self.levels)
        for name in values.keys() & graded.parts.keys():
            grade = graded.parts[name]
            if (mean := grade.both_twins if twins else grade.exact_match) is not None:
                groups = (graded.couples if twins else graded.worlds)[name]
                interval = _interval([(100 * share, size) for share, size in groups])
                sample = (2 * grade.pairs if twins else grade.prompts, grade.puzzles)
                values[name] = Value(100 * mean, interval=interval, puzzles=sample)
        label = ", ".join(filter(None, (graded.model, graded.told)))
        return Row(self.keys | {"condition": label}, values, f"{label} (prompted)")

    @cached_property
    def baselines(self) -> list[Row]:
        return self._baseline_rows(self._floors)

    @cached_property
    def twin_baselines(self) -> list[Row]:
        return self._baseline_rows(
            {
                name: how._replace(shares=how.twins, bounds=pair_bounds(how.bounds))
                for name, how in self._floors.items()
            }
        )

    @cached_property
    def by_support(self) -> list[Row]:
        """L3, apart for the held-out rules that training supports and those that it does not."""
        rows = []
        for condition in self.conditions:
            shares = defaultdict(list)
            for level in levels_of(condition, "L3"):
                for label, tally in level.support.items():
                    shares[label].append(tally.exact_match)
            values = {k: marked(Value.over_seeds(shares[k]), condition, "L3") for k in shares}
            rows.append(self.row(condition, values))
        if not any(row.values for row in rows) or (how := self._floors.get("L3")) is None:
            return []
        return rows + self._baseline_rows(
            {k: how._replace(shares=each) for k, each in how.support.items()}
        )

    @cached_property
    def _floors(self) -> dict[str, _Floors]:
        """With `induced` too, if the dataset has been audited since the scores were stored."""
        floors = self._stored_floors()
        novelty = self.conditions[0].scores[0].novelty if self.conditions else None
        if novelty and (novelty.moved or novelty.seen_puzzles or novelty.seen_grids):
            return floors  # Its levels go by what the run met, so they are not the audit's.
        for name, found in kept_induced(self.dataset).items() if self.dataset else ():
            if how := floors.get(name):
                shares = {**how.shares, "induced": found.share}
                floors[name] = how._replace(shares=shares, twins={**how.twins, **found.both_twins})
        return floors

    def _stored_floors(self) -> dict[str, _Floors]:
        """As they were stored, for graded models on each level's largest sample."""
        if not self.conditions:
            kept = [item for graded in self.graded for item in graded.baselines.items()]
            largest = dict(sorted(kept, key=lambda item: item[1].puzzles))
            return {name: _Floors.of(largest[name]) for name in self.levels if name in largest}
        levels = self.conditions[0].scores[0].levels
        # A run of version 1 lacks the later floors, and does not say which are bounds.
        if any(level.baseline_puzzles is None for level in levels.values()) and self.dataset:
            return {name: _Floors.of(how) for name, how in self.dataset.baselines().items()}
        return {
            name: _Floors(
                level.baselines,
                level.bounds,
                (level.baseline_puzzles or level.available, level.available),
                level.twin_baselines,
                level.support_baselines,
            )
            for name, level in levels.items()
        }

    def _baseline_rows(self, columns: Mapping[str, _Floors]) -> list[Row]:
        rows = []
        for name in dict.fromkeys(chain(BASELINES, *(how.shares for how in columns.values()))):
            values: dict[str, Value | None] = dict.fromkeys(columns)
            for key, how in columns.items():
                if value := Value.over_seeds([how.shares.get(name)]):
                    size = None if name == "induced" else how.puzzles  # It has its own few.
                    values[key] = replace(value, puzzles=size, is_bound=name in how.bounds)
            if any(values.values()):
                keys = self.keys | {"condition": name}
                rows.append(Row(keys, values, baseline(name).title, is_baseline=True))
        return rows


def by_dataset(conditions: Sequence[Solved], graded: Iterable[Graded]) -> list[Benchmark]:
    groups: defaultdict[str | None, tuple[list[Solved], list[Graded]]] = defaultdict(
        lambda: ([], [])
    )
    for condition in conditions:
        groups[condition.runs[0].dataset_hash][0].append(condition)
    for model in graded:
        groups[model.dataset_hash][1].append(model)
    return [Benchmark(*group) for group in groups.values()]


def _meaning(level: str) -> str:
    name, _, grid = level.partition("-")
    return LEVELS.get(name, "") + ", larger grid" * bool(grid)


def levels_of(condition: Solved, name: str) -> list[LevelScores]:
    """The scores of each seed at this level."""
    return [scores.levels[name] for scores in condition.scores if name in scores.levels]


def marked(value: Value | None, condition: Solved, name: str) -> Value | None:
    """With what a reader must know of this level: that it chose the checkpoint, or is a sample."""
    if value is None:
        return None
    smallest = min(levels_of(condition, name), key=lambda level: level.puzzles)
    chose = any(scores.chosen_on == name for scores in condition.scores)
    return replace(value, puzzles=(smallest.puzzles, smallest.available), chose_checkpoint=chose)


def measured(condition: Solved, name: str, field: str) -> Value | None:
    shares = (getattr(level, field) for level in levels_of(condition, name))
    return marked(Value.over_seeds(shares), condition, name)


def by_world(condition: Solved, name: str, field: str = "worlds") -> dict[str, tuple[float, int]]:
    """Each world's exact match in per cent, averaged over seeds, and its number of puzzles."""
    tallies = defaultdict(list)
    for level in levels_of(condition, name):
        for world, tally in getattr(level, field).items():
            tallies[world].append(tally)
    return {
        world: (100 * fmean(t.exact_match for t in seeds), min(t.puzzles for t in seeds))
        for world, seeds in sorted(tallies.items())
    }


def _exact_match(condition: Solved, name: str) -> Value | None:
    if (value := measured(condition, name, "exact_match")) is None:
        return None
    interval = _interval(by_world(condition, name).values())
    return replace(value, interval=interval, published=published.at_level(condition, name))


def _both_twins(condition: Solved, name: str) -> Value | None:
    value = measured(condition, name, "both_twins")
    return value and replace(
        value, interval=_interval(by_world(condition, name, "couples").values())
    )


def _interval(worlds: Iterable[tuple[float, int]]) -> tuple[float, float]:
    scores, puzzles = zip(*worlds, strict=True)
    return over_worlds(scores, puzzles) if scores[1:] else over_puzzles(scores[0], puzzles[0])
