"""What a test level scores without any learning."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gw.compiler.analysis.domains import domains_of
from gw.compiler.digging import Digger
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.kernel import supports
from gw.compiler.grid import Grid
from gw.compiler.queries.inferring import obedience
from gw.compiler.support.jobs import NEVER, Progress, derive_seed
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets.store.arrays import Integers, runs
from gw.worlds.datasets.store.manifest import BASELINES, Record
from gw.worlds.datasets.store.parts import Part
from gw.worlds.datasets.store.stored import StoredDataset

_SAMPLE = 1_000
_BLOCK = 250
_EXAMPLES = (1, 2, 3, 4, 6)
_PAPER_EXAMPLES = 2
_KERNEL_COMPLETIONS = 1_000
_SAT_COMPLETIONS = 50


class Baselines(Record):
    """Expected exact match on `puzzles` of a level's `of`, evenly spread over its worlds.

    `guess` picks uniformly among the completions under the base rules. `singles` plays naked and
    hidden singles with the true rules. `inferred` keeps the pool rules that two examples obey and
    picks among the base's completions that obey most of them. The share `capped` has `limit`
    completions or more; these are not listed, so `guess` and `inferred` are then lower bounds.
    """

    guess: float
    singles: float
    inferred: float | None
    inferred_by_examples: dict[int, float]
    puzzles: int
    of: int
    capped: float
    limit: int


def kept_baselines(dataset: StoredDataset, progress: Progress) -> dict[str, Baselines]:
    total, done = sum(min(_SAMPLE, len(dataset[name])) for name in dataset.levels), 0

    def advance(puzzles: int) -> None:
        nonlocal done
        done += puzzles
        progress(done, total, "baselines")

    def score_levels() -> dict[str, Baselines]:
        return {name: baselines_of(dataset, dataset[name], advance) for name in dataset.levels}

    return dataset._kept(BASELINES, dict[str, Baselines], score_levels)


def baselines_of(
    dataset: StoredDataset, level: Part, advance: Callable[[int], None] = lambda puzzles: None
) -> Baselines:
    """The scores on any rows of the dataset, grouped by world."""
    rows = level.sample(_SAMPLE)
    base = _Completer(dataset.base)
    counts: list[int] = []
    inferred: list[NDArray[np.float64]] = []
    for block in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
        if any(world.rules for world in dataset.worlds):
            completions = base.completions(level.puzzles[block])
        else:
            completions = list(level.solutions[block, None])
        advance(len(block))
        counts += map(len, completions)
        if dataset.is_benchmark:
            with suppress(InputError):  # A world with one grid has no examples.
                inferred.append(_infer_and_solve(dataset, level, block, completions))
    scored = np.concatenate(inferred) if sum(map(len, inferred)) == len(rows) else None
    by_examples = {} if scored is None else dict(zip(_EXAMPLES, scored.mean(axis=0), strict=True))
    return Baselines(
        guess=sum(1 / count for count in counts if count) / len(rows),
        singles=_singles(dataset, level, rows),
        inferred=by_examples.get(_PAPER_EXAMPLES),
        inferred_by_examples=by_examples,
        puzzles=len(rows),
        of=len(level),
        capped=counts.count(0) / len(rows),
        limit=base.limit,
    )


class _Completer:
    def __init__(self, base: World) -> None:
        self._base = base
        self.limit = _KERNEL_COMPLETIONS if supports(base) else _SAT_COMPLETIONS

    def completions(self, puzzles: Integers) -> list[Integers]:
        """Every completion of each puzzle, or none if it has `limit` or more."""
        board, engine = self._base.board, open_engine(self._base, expected=len(puzzles))
        counts, firsts = Digger(self._base).solve(puzzles, self.limit)
        listings: list[Integers] = []
        for puzzle, count, first in zip(puzzles.tolist(), counts, firsts, strict=True):
            if 1 < count < self.limit:
                domains = domains_of(board, Grid(board, tuple(puzzle)))
                listings.append(np.array(list(engine.solutions(domains, NEVER)), np.int16))
            else:
                listings.append(first[None][: int(count == 1)])
        return listings


def _singles(dataset: StoredDataset, level: Part, rows: Integers) -> float:
    solved = 0
    for world, stretch in runs(level.worlds[rows]):
        filled = Digger(dataset.world(world)).singles(level.puzzles[rows[stretch]].astype(np.int16))
        solved += int((filled == level.solutions[rows[stretch]]).all(axis=1).sum())
    return solved / len(rows)


def _infer_and_solve(
    dataset: StoredDataset, level: Part, rows: Integers, completions: list[Integers]
) -> NDArray[np.float64]:
    """The chance of being right, shaped (rows, numbers of examples)."""
    solutions, most = level.solutions[rows], max(_EXAMPLES)
    rng = np.random.default_rng(derive_seed("baselines", level.name, int(rows[0])))
    examples = dataset.examples(level.worlds[rows], solutions, most, rng)
    shown = obedience(dataset.family, examples.reshape(len(rows) * most, -1))
    believed = np.logical_and.accumulate(shown.reshape(len(rows), most, -1), axis=1)
    believed = believed[:, np.array(_EXAMPLES) - 1].astype(np.int32)
    truths = obedience(dataset.family, solutions)
    ends = np.cumsum([len(listed) for listed in completions])
    rivals = np.split(obedience(dataset.family, np.concatenate(completions)), ends[:-1])
    chances = np.zeros((len(rows), len(_EXAMPLES)))
    for chance, beliefs, truth, rival in zip(chances, believed, truths, rivals, strict=True):
        merit = beliefs @ truth
        if len(rival):
            merits = beliefs @ rival.T
            best = merits.max(axis=1)
            chance[:] = (merit == best) / (merits == best[:, None]).sum(axis=1)
        else:
            # The beliefs include the true rules, so no other completion obeys them all.
            chance[:] = merit == beliefs.sum(axis=1)
    return chances
