"""Sorting a dataset's test puzzles into levels by what is new in them to one run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gw.dsl.diagnostics import bad_input
from gw.learn.evaluation.batches import Array
from gw.learn.evaluation.judging import Judge, look_alike
from gw.learn.runs.folder import Run
from gw.learn.runs.scores import Novelty
from gw.learn.runs.seen import Seen, trained_worlds
from gw.worlds.datasets import Dataset, Part, open_dataset
from gw.worlds.datasets.store.clue_tokens import Genre
from gw.worlds.datasets.store.fingerprints import fingerprints


class ChosenRows(NamedTuple):
    part: Part
    numbers: Array


@dataclass(frozen=True, slots=True)
class Exam:
    """The puzzles to score at each level, and each world's rules that training never held."""

    levels: dict[str, list[ChosenRows]]
    held_out: list[tuple[str, ...]]
    novelty: Novelty | None = None
    limit: int | None = None  # The most puzzles to score at a level.
    larger: "Exam | None" = None  # That of the dataset's larger grid.

    @classmethod
    def of(cls, dataset: Dataset) -> "Exam":
        """For a model that learned from this very dataset."""
        parts = [dataset[name] for name in dataset.levels]
        levels = {part.name: [ChosenRows(part, np.arange(len(part)))] for part in parts}
        larger = cls.of(dataset.larger) if dataset.larger else None
        return cls(levels, [world.held_out for world in dataset.worlds], larger=larger)

    def narrowed(self, parts: Sequence[str], limit: int | None, dataset: Dataset) -> "Exam":
        """Only these levels, if any are named. `train` and `validation` may be named too."""
        if limit is not None and limit < 1:
            raise bad_input(f"a limit is 1 puzzle or more, not {limit}")
        levels, larger, names = {}, None, list(parts or self.levels)
        if self.larger and dataset.larger:
            suffix = suffix_of(dataset.larger)
            theirs = [name.removesuffix(suffix) for name in parts if name.endswith(suffix)]
            names = [name for name in names if not name.endswith(suffix)]
            if theirs or not parts:
                larger = self.larger.narrowed(theirs, limit, dataset.larger)
        for name in names:
            if name not in self.levels and self.novelty:
                hint = f"for this run, its levels are {', '.join(self.levels) or 'none'}"
                raise bad_input(f"{dataset.path} has no level `{name}`", hint=hint)
            levels[name] = self.levels.get(name) or [
                ChosenRows(dataset[name], np.arange(len(dataset[name])))
            ]
        return replace(self, levels=levels, limit=limit, larger=larger)


def suffix_of(larger: Dataset) -> str:
    """What tells a level on the larger grid from its namesake, as in `L1-8x8`."""
    return f"-{larger.board.height}x{larger.board.width}"


def exam_for(run: Run, dataset: Dataset) -> Exam:
    """For a run that learned from another dataset. Puzzles and grids that it met are left out."""
    worlds, seen = history(run)
    verdicts = _verdicts(run, worlds, dataset)
    level_of = np.array([level for level, _ in verdicts])
    levels, seen_puzzles, seen_grids, moved = defaultdict(list), 0, 0, 0
    for part in map(dataset.__getitem__, dataset.levels):
        fresh = np.ones(len(part), dtype=np.bool_)
        if seen is not None and look_alike(dataset.board, run.family.board):
            puzzles = np.isin(dataset._fingerprints(part), seen.puzzles)
            grids = np.isin(fingerprints(part.solutions), seen.grids) & ~puzzles
            seen_puzzles += int(puzzles.sum())
            seen_grids += int(grids.sum())
            fresh = ~(puzzles | grids)
        for level in np.unique(level_of[part.worlds[fresh]]).tolist():
            numbers = np.flatnonzero(fresh & (level_of[part.worlds] == level))
            levels[level].append(ChosenRows(part, numbers))
            moved += len(numbers) * (level != part.name)
    is_known = seen is not None and all(a.puzzles_known for a in run._manifest.ancestors)
    novelty = Novelty(
        seen_puzzles=seen_puzzles if is_known else None,
        seen_grids=seen_grids if is_known else None,
        moved=moved,
        worlds_known=worlds is not None,
    )
    held_out = [names for _, names in verdicts]
    larger = exam_for(run, dataset.larger) if dataset.larger else None
    return Exam(dict(sorted(levels.items())), held_out, novelty, larger=larger)


def _verdicts(
    run: Run, worlds: list[tuple[str, ...]] | None, dataset: Dataset
) -> list[tuple[str, tuple[str, ...]]]:
    """Each world's level, and its rules that training never held."""
    if dataset.is_generated:
        return [(_genre_level(run, worlds, dataset), ())] * len(dataset.worlds)
    earlier = [world for ancestor in run._manifest.ancestors for world in ancestor.worlds()]
    judge = Judge(run.family, worlds, dataset.board, earlier)
    tested = {int(world) for name in dataset.levels for world in np.unique(dataset[name].worlds)}
    return [
        judge.verdict(dataset.world(index), dataset.stock(index)) if index in tested else ("", ())
        for index in range(len(dataset.worlds))
    ]


def _genre_level(run: Run, worlds: list[tuple[str, ...]] | None, dataset: Dataset) -> str:
    """Every puzzle's clues are new, so here a rule is known by its name, without its arguments."""
    family, theirs = run.family, dataset.family
    trained = {rule.kind for rule in family.rules}
    if run._manifest.generated:
        trained |= Genre(family).kinds
    elif family.pool:
        held = {name for names in worlds or () for name in names}
        trained |= {r.kind for r in family.pool.instances if worlds is None or r.name in held}
    trained |= {r.kind for a in run._manifest.ancestors for w in a.worlds() for r in w.rules}
    tested = Genre(theirs).kinds | {rule.kind for rule in theirs.rules}
    if not tested <= trained:
        return "L3"
    is_same = run._manifest.generated and tested == trained
    return "L0" if is_same and look_alike(family.board, dataset.board) else "L1"


def history(run: Run) -> tuple[list[tuple[str, ...]] | None, Seen | None]:
    """A run of version 1 kept no record, so its dataset must speak for it."""
    worlds, seen = run._manifest.trained_worlds, run._seen()
    if (worlds is None or seen is None) and (path := run.dataset_path):
        own = open_dataset(path)
        return trained_worlds(own), Seen.of(own, run.chosen_on)
    return worlds, seen
