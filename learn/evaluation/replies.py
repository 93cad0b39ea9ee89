"""Checking what a model gives back, so that a mistake in it is named and not scored."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from gw.compiler.grid import BLANK
from gw.learn.evaluation.restarts import Answerer
from gw.learn.models.interface import Answers, Batch, Solver
from gw.learn.models.own import mistake_in


def losses_of(solver: Solver, batch: Batch, solutions: Tensor, done: float) -> Iterator[Tensor]:
    losses, count = solver.losses(batch, solutions, done), 0
    if isinstance(losses, Tensor) or not isinstance(losses, Iterable):
        raise mistake_in(solver.losses, "`losses` must yield each loss, not return it")
    for loss in losses:
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            cause = f"a loss is a tensor of one number, not {_described(loss)}"
            raise mistake_in(solver.losses, cause)
        count += 1
        yield loss
    if not count:
        raise mistake_in(solver.losses, "`losses` yielded no loss")


def answerer(solver: Solver, symbols: int) -> Answerer:
    def answer(batch: Batch, attempt: int) -> Answers:
        reply, wanted = solver.answer(batch, attempt), batch.puzzles.shape
        is_pair = isinstance(reply, tuple) and len(reply) == 2
        grids, depth = reply if is_pair else (reply, torch.ones(len(batch.puzzles)))
        if not isinstance(grids, Tensor) or grids.shape != wanted or grids.is_floating_point():
            cause = f"the answers are {_described(grids)}, not integers shaped {(*wanted,)}"
            raise mistake_in(solver.answer, cause)
        if not isinstance(depth, Tensor) or depth.shape != wanted[:1]:
            cause = f"the depths are {_described(depth)}, not one for each of {len(grids)} puzzles"
            raise mistake_in(solver.answer, cause)
        # What is no symbol leaves its cell unanswered.
        return Answers(grids.long().where((grids >= 0) & (grids < symbols), BLANK), depth)

    return answer


def _described(value: object) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype} shaped {(*value.shape,)}"
    return f"of type {type(value).__name__}"
