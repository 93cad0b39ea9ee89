"""Building the task that a config names. Every puzzle solver shares one."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from gw.compiler.support.jobs import Deadline, Progress
from gw.learn.devices import reseed
from gw.learn.evaluation.batches import Batches
from gw.learn.evaluation.scoring import Scorer
from gw.learn.models.config import Config, PuzzleConfig
from gw.learn.models.interface import Solver, Source, Task
from gw.learn.models.registry import model_kind
from gw.learn.runs.scores import Evaluation


class PuzzleTask(Task):
    model: Solver

    def __init__(self, model: Solver, batches: Batches) -> None:
        self.model, self._batches = model, batches
        self._scorer = Scorer(model.answer, batches)

    def losses(self, rng: np.random.Generator, done: float) -> Iterator[Tensor]:
        return self.model.losses(*self._batches.draw(rng), done)

    def validate(self, deadline: Deadline) -> dict[str, float]:
        return self._scorer.validate(deadline)

    def evaluate(self, deadline: Deadline, progress: Progress) -> Evaluation:
        return self._scorer.evaluate(deadline, progress)

    def matrices(self) -> list[nn.Parameter]:
        return self.model.matrices()


def build_solver(config: PuzzleConfig, source: Source, device: torch.device) -> Solver:
    build = model_kind(config.model).solver
    assert build is not None
    reseed(device, config.seed, "weights")
    return build(config, source).to(device).ready()


def build_task(config: Config, source: Source, device: torch.device) -> Task:
    if isinstance(config, PuzzleConfig):
        assert source.dataset is not None
        batches = Batches(config, source, source.dataset, device)
        return PuzzleTask(build_solver(config, source, device), batches)
    build = model_kind(config.model).task
    assert build is not None
    reseed(device, config.seed, "weights")
    return build(config, source, device)
