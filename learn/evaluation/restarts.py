"""Checking a model's answers with the evaluator, and asking again for those that fail."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK
from gw.compiler.world import World
from gw.learn.evaluation.batches import Array, on_device
from gw.learn.models.interface import Answers, Batch

Answerer: TypeAlias = Callable[[Batch, int], Answers]


def accepted(worlds: Sequence[World], puzzles: Array, grids: Array) -> Array:
    """Which grids keep their puzzle's givens and obey their world."""
    verdict: Array = ((puzzles == BLANK) | (puzzles == grids)).all(1) & (grids != BLANK).all(1)
    identities = np.array([id(world) for world in worlds])
    for identity, world in {id(world): world for world in worlds}.items():
        rows = np.flatnonzero(verdict & (identities == identity))
        verdict[rows] = obeyed(world.constraints, grids[rows], len(world.board.symbols))
    return verdict


def with_restarts(
    answer: Answerer, batch: Batch, worlds: Sequence[World], first: Array, restarts: int
) -> tuple[Array, Array]:
    """The first answer to each puzzle that the evaluator accepts, and the attempts it took."""
    puzzles, grids = batch.puzzles.cpu().numpy(), first.copy()
    attempts = np.ones(len(grids), dtype=np.int64)
    failed = np.flatnonzero(~accepted(worlds, puzzles, grids))
    for attempt in range(1, restarts + 1):
        if not failed.size:
            break
        again = answer(_rows_of(batch, failed), attempt).grids.cpu().numpy()
        mended = accepted([worlds[row] for row in failed.tolist()], puzzles[failed], again)
        grids[failed[mended]] = again[mended]
        attempts[failed] += 1
        failed = failed[~mended]
    return grids, attempts


def _rows_of(batch: Batch, rows: Array) -> Batch:
    chosen = on_device(rows, batch.puzzles.device)
    return replace(
        batch,
        puzzles=batch.puzzles[chosen],
        tokens=None if batch.tokens is None else batch.tokens[chosen],
        examples=None if batch.examples is None else batch.examples[chosen],
        clues=None if batch.clues is None else batch.clues[chosen],
        worlds=batch.worlds and tuple(batch.worlds[row] for row in rows),
    )
