"""The baseline that knows no pool: a guess under the rules that `induce` finds in the examples.

It takes about a second a world, so only the audit computes it. Others show it where it is kept.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from gw.compiler.digging import Digger
from gw.compiler.evaluator import obeyed
from gw.compiler.grid import Grid
from gw.compiler.support.jobs import Deadline, derive_seed
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets.audits.chances import COMPLETIONS, Chances
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.manifest import INDUCED, Record
from gw.worlds.datasets.store.notes import read_note, write_note
from gw.worlds.datasets.store.parts import Part
from gw.worlds.datasets.store.stored import StoredDataset
from gw.worlds.datasets.store.twins import twin_rows

_EXAMPLES, _PUZZLES_A_WORLD = 8, 100


class Induced(Record):
    """Expected exact match on so many `puzzles`, when so many `worlds` were asked for."""

    share: float
    both_twins: dict[str, float]
    puzzles: int
    worlds: int


def kept_induced(dataset: StoredDataset) -> dict[str, Induced]:
    return read_note(dataset.path / INDUCED, dict[str, Induced], dataset.content_hash) or {}


def induced_levels(
    dataset: StoredDataset, worlds: int, deadline: Deadline, tick: Callable[[], None]
) -> dict[str, Induced]:
    """The scores on so many worlds of each level, unless those that are kept have as many."""
    kept = kept_induced(dataset)
    if not dataset.is_benchmark or worlds <= max((k.worlds for k in kept.values()), default=0):
        return kept
    # Some boards are past the limits of induction, and some worlds have no examples.
    with suppress(InputError):
        kept = {n: _scored(dataset, dataset[n], worlds, deadline, tick) for n in dataset.levels}
        with suppress(OSError):
            write_note(dataset.path / INDUCED, dict[str, Induced], kept, dataset.content_hash)
    return kept


def _scored(
    dataset: StoredDataset, level: Part, worlds: int, deadline: Deadline, tick: Callable[[], None]
) -> Induced:
    """Twins stay together, so a couple of worlds counts as two."""
    pairs = twin_rows(level.puzzles[: None if dataset.twins else 0])
    units = pairs if len(pairs) else np.arange(len(level))[:, None]
    owners = np.sort(level.worlds[units], axis=1)
    groups = np.unique(owners, axis=0)
    size = min(len(groups), -(-worlds // units.shape[1]))
    chosen = groups[np.arange(size) * len(groups) // size]
    rows = np.concatenate([units[(owners == g).all(axis=1)][:_PUZZLES_A_WORLD] for g in chosen])
    chances = np.zeros(rows.shape)
    for world in np.unique(chosen).tolist():
        tick()
        own = level.worlds[rows] == world
        chances[own] = _chances(dataset, level, world, rows[own], deadline)
    chances = chances[~np.isnan(chances).any(axis=1)]
    both = {"induced": float(chances.prod(axis=1).mean())} if len(pairs) else {}
    return Induced(share=chances.mean(), both_twins=both, puzzles=chances.size, worlds=worlds)


def _chances(
    dataset: StoredDataset, level: Part, world: int, rows: Integers, deadline: Deadline
) -> Chances:
    """NaN for a row whose solution is among the examples, which never holds for the first."""
    from gw.worlds.induction import induce

    board, solutions = dataset.board, level.solutions[rows]
    rng = np.random.default_rng(derive_seed("induced", level.name, world))
    [examples] = dataset.examples(np.array([world]), solutions[:1], _EXAMPLES, rng)
    grids = [Grid(board, tuple(cells)) for cells in examples.tolist()]
    found = induce(dataset.base, grids, timeout=deadline.remaining).world
    counts = Digger(found, deadline=deadline).counts(level.puzzles[rows], COMPLETIONS)
    is_open = obeyed(found.constraints, solutions, len(board.symbols)) & (counts < COMPLETIONS)
    is_shown = (solutions[:, None] == examples).all(axis=2).any(axis=1)
    return np.where(is_shown, np.nan, is_open / np.maximum(counts, 1))
