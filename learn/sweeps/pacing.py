"""From a length in minutes to one in steps, the same for all the runs that a sweep compares."""

import time
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from gw.compiler.support.jobs import JobError, Progress
from gw.dsl.diagnostics import InputError
from gw.learn.evaluation.batches import source_of
from gw.learn.evaluation.tasks import build_task
from gw.learn.models.config import Settings, layered
from gw.learn.models.interface import Source
from gw.learn.models.registry import running
from gw.learn.sweeps.planning import PlannedRun
from gw.learn.training.optimizers import Optimizer
from gw.worlds.datasets import open_dataset

_MOST_SECONDS = 4.0
_SHARE_OF_A_RUN = 0.1


def in_steps(run: PlannedRun, pace: float) -> PlannedRun:
    """A timed run, as the steps that its minutes allow at `pace` steps a minute."""
    config = run.config
    steps = max(1, round(pace * (config.minutes or 0)))
    length: Settings = {"steps": steps if config.steps is None else min(steps, config.steps)}
    config = config.model_copy(update={**length, "minutes": None})
    return replace(run, config=config, settings=layered(run.settings, length))


def measure_paces(
    timed: Iterable[PlannedRun], folder: Path, device: torch.device, progress: Progress
) -> dict[str, float]:
    """For each model, the steps a minute of its slowest recipe, so that no run is much too long."""
    recipes = {(r.config.model_copy(update={"seed": 0}), r.origin.family): r for r in timed}
    paces: dict[str, float] = {}
    for place, run in enumerate(recipes.values()):
        progress(place, len(recipes), "timing a step")
        # A recipe that fails here fails in its run too, which says why.
        with suppress(InputError, JobError), running(run.config, device):
            pace = _steps_a_minute(run, folder, device)
            paces[run.config.model] = min(pace, paces.get(run.config.model, pace))
    return paces


def _steps_a_minute(run: PlannedRun, folder: Path, device: torch.device) -> float:
    source = source_of(open_dataset(folder / run.data)) if run.data else Source(run.origin.family)
    task, rng = build_task(run.config, source, device), np.random.default_rng(0)
    optimizer = Optimizer(run.config, task)

    def moments() -> Generator[float, None, None]:
        while True:
            for loss in task.losses(rng, 0.0):
                optimizer.step(loss, 0.0)
                loss.item()  # Waits for a GPU.
                yield time.monotonic()

    seconds = min(_MOST_SECONDS, 60 * (run.config.minutes or 0) * _SHARE_OF_A_RUN)
    with closing(moments()) as ends:
        start, steps = next(ends), 1  # The first step also warms up.
        while (spent := next(ends) - start) < seconds:
            steps += 1
    return 60 * steps / spent
