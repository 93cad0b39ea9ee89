"""The arithmetic in a training step, counted on one puzzle and with no dataset."""

from functools import cache
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from gw.compiler.grid import BLANK
from gw.compiler.world import NULL_TOKEN, TOKENS_PER_RULE, World
from gw.learn.evaluation.replies import losses_of
from gw.learn.evaluation.tasks import build_solver
from gw.learn.models.config import Config
from gw.learn.models.interface import Batch, Source
from gw.learn.models.registry import running


def training_flops(config: Config, family: World) -> float | None:
    """The matrix products of a whole run of a puzzle solver, if its steps are fixed."""
    if not config.reads_dataset or config.steps is None:
        return None
    single = config.model_copy(update={"seed": 0, "batch": 1, "group": 1, "steps": 1})
    return float(_flops_of_step(single.in_plain_operations(), family) * config.batch * config.steps)


@cache
def _flops_of_step(config: Config, family: World) -> int:
    length = TOKENS_PER_RULE * (family.pool.most if family.pool else len(family.tokens))
    grids = torch.zeros(1, family.board.size, dtype=torch.int64)
    cpu = torch.device("cpu")
    with running(config, cpu), FlopCounterMode(display=False) as counter:
        solver = build_solver(config, Source(family, (NULL_TOKEN,), length), cpu)
        told: dict[str, dict[str, Any]] = {
            "none": {},
            "description": {"tokens": torch.zeros(1, length, dtype=torch.int64)},
            "examples": {"examples": grids.repeat(1, solver.config.examples, 1)},
            "compiled": {"worlds": (family,)},
        }
        batch = Batch(torch.full_like(grids, BLANK), **told[solver.config.setup])
        torch.autograd.backward(next(losses_of(solver, batch, grids, 0.0)))
    return int(counter.get_total_flops())
