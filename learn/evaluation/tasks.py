"""Building the task that a config names. Every puzzle solver shares one."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from gw.compiler.support.jobs import Deadline, Progress
from gw.dsl.diagnostics import bad_input
from gw.learn.devices import reseed
from gw.learn.evaluation.batches import Batches
from gw.learn.evaluation.novelty import Exam, suffix_of
from gw.learn.evaluation.replies import answerer, losses_of
from gw.learn.evaluation.scoring import Scorer
from gw.learn.models.config import Config
from gw.learn.models.interface import Solver, Source, Task
from gw.learn.models.registry import kind_of
from gw.learn.runs.scores import Evaluation

# With fewer validation puzzles, the best score is mostly the luckiest.
_FEWEST_TO_CHOOSE_BY = 200


class PuzzleTask(Task):
    model: Solver

    def __init__(self, model: Solver, source: Source, batches: Batches, exam: Exam | None) -> None:
        self.model, self.batches, self.draw = model, batches, batches.draw
        exam, larger = exam or Exam.of(batches.dataset), batches.dataset.larger
        answer = answerer(model, len(batches.dataset.board.symbols))
        self._scorer = Scorer(answer, batches, exam, model._searched)
        self._larger: dict[str, Scorer] = {}
        if larger and exam.larger:
            # A model that is bound to its grid is refused here, before it trains.
            wider = Batches(model.config, source, larger, batches.device)
            self._larger[suffix_of(larger)] = Scorer(
                answerer(model, len(larger.board.symbols)), wider, exam.larger
            )

    def losses(self, rng: np.random.Generator, done: float) -> Iterator[Tensor]:
        return losses_of(self.model, *self.draw(rng), done)

    def validate(self, deadline: Deadline) -> dict[str, float]:
        return self._scorer.validate(deadline)

    def is_decisive(self, figures: Mapping[str, float]) -> bool:
        return figures["puzzles"] >= (1 if self.model.config.chosen_on else _FEWEST_TO_CHOOSE_BY)

    def evaluate(self, progress: Progress, sample: bool) -> Evaluation:
        scores = self._scorer.evaluate(progress, sample)
        levels = dict(scores.levels)
        for suffix, scorer in self._larger.items():
            found = scorer.evaluate(progress, sample).levels
            levels |= {name + suffix: level for name, level in found.items()}
        return scores.model_copy(update={"levels": levels})

    def matrices(self) -> list[nn.Parameter]:
        return self.model.matrices()


def build_solver(config: Config, source: Source, device: torch.device) -> Solver:
    if (build := kind_of(config).solver) is None:
        raise bad_input(f"the {config.model} model solves no puzzles")
    reseed(device, config.seed, "weights")
    return build(config, source).to(device).ready()


def build_task(
    config: Config, source: Source, device: torch.device, exam: Exam | None = None
) -> Task:
    if build := kind_of(config).task:
        reseed(device, config.seed, "weights")
        return build(config, source, device)
    assert source._dataset is not None
    solver = build_solver(config, source, device)
    return PuzzleTask(solver, source, Batches(solver.config, source, source._dataset, device), exam)
