"""Measuring every row again, in a dataset that claims a range and levels that are equally hard."""

from collections.abc import Callable

import numpy as np

from gw.compiler.digging import Digger
from gw.worlds.datasets.store.arrays import blocks, runs
from gw.worlds.datasets.store.hardness import Gauge, mismatch
from gw.worlds.datasets.store.stored import StoredDataset


def measured_hardness(
    dataset: StoredDataset, tick: Callable[[], None]
) -> tuple[dict[str, dict[str, float]], list[str]]:
    """Each part's mean of each measure, and the problems."""
    gauge, means, problems = Gauge(dataset._manifest.recipe), {}, []
    if not gauge.limits:
        return {}, []
    base = Digger(dataset.base)
    for name, part in dataset.parts.items():
        sums = np.zeros(len(gauge.limits), np.int64)
        for world, rows in runs(part.worlds):
            digger = Digger(dataset.world(world))
            for block in blocks(rows, dataset.board.size):
                tick()
                values = gauge.measure(digger, base, part.puzzles[block], part.solutions[block])
                sums += values.sum(axis=0)
                if not (fits := gauge.within(values)).all():
                    problems.append(f"{name} row {block.start + fits.argmin()}: it lacks {gauge}")
        totals = dict(zip(gauge.limits, sums.tolist(), strict=True))
        means[name] = {measure: total / len(part) for measure, total in totals.items()}
        if name in dataset.levels:
            problems += filter(None, [mismatch(name, len(part), totals, dataset._manifest.matched)])
    return means, problems
