"""The one training loop. It saves between batches, and resumes from there exactly."""

import json
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gw.compiler.support.jobs import NEVER, Deadline, JobError, Progress, derive_seed
from gw.dsl.diagnostics import bad_input
from gw.learn.devices import reseed
from gw.learn.models.config import Config
from gw.learn.models.interface import Task
from gw.learn.runs.checkpoints import Bookmark, Checkpoint, load_weights
from gw.learn.runs.manifest import BEST, LAST, METRICS, guard
from gw.learn.training.optimizers import Optimizer, rate_factor

_LOSS_ROWS = 200
_SECONDS_BETWEEN_SAVES = 3.0
_SAVING_SHARE = 0.005
_VALIDATION_SHARE = 0.05
_DIVERGED_FACTOR = 1000.0


class Loop:
    """Trains a task in a folder, from that folder's last checkpoint if it has one."""

    def __init__(self, task: Task, config: Config, folder: Path, device: torch.device) -> None:
        self._task, self._config, self._folder, self._device = task, config, folder, device
        self._optimizer = Optimizer(config, task)
        self._at = Bookmark()
        self._best = -math.inf
        self._losses: list[Tensor] = []  # Left on the device, which so never waits for us.
        self._note = ""
        self.listeners: list[Callable[[Mapping[str, Any]], None]] = []  # Each gets every new row.
        if (folder / LAST).exists():
            last = Checkpoint.read(folder / LAST)
            load_weights(task.model, last.weights, folder)
            try:
                self._optimizer.load(last.optimizer)
            except (KeyError, ValueError):
                raise bad_input(f"the optimizer's state in {folder / LAST} is damaged") from None
            self._at = last.position
        if (folder / BEST).exists():
            score = Checkpoint.read(folder / BEST).position.score
            self._best = -math.inf if score is None else score
        with (folder / METRICS).open("ab") as metrics:
            # Rows after the checkpoint are about to be lived again.
            metrics.truncate(min(metrics.tell(), self._at.metrics_bytes))
        guard(folder / METRICS)
        self._started = time.monotonic() - self._at.seconds
        self._next_save = Deadline.after(0)

    @property
    def steps(self) -> int:
        return self._at.steps

    @property
    def batches(self) -> int:
        return self._at.batches

    def run(self, progress: Progress) -> Bookmark:
        config, at = self._config, self._at
        while self._done() < 1:
            rows_before = int(self._done() * _LOSS_ROWS)
            self._train_batch(progress)
            done = self._done()
            if int(done * _LOSS_ROWS) > rows_before or at.first_loss is None:
                self._log_loss()
            if done < 1 and int(done * config.validations) > at.validations:
                self._validate(int(done * config.validations))
            elif not self._next_save.remaining:
                self._save()
        if at.validations < config.validations:
            self._validate(config.validations)
        return at

    def _done(self) -> float:
        """The share of the schedule that has passed, by steps or by the clock."""
        steps, minutes = self._config.steps, self._config.minutes
        by_steps = 0.0 if steps is None else self._at.steps / steps if steps else 1.0
        by_clock = 0.0 if minutes is None else self._seconds() / (60 * minutes)
        return min(1.0, max(by_steps, by_clock))

    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _train_batch(self, progress: Progress) -> None:
        at, seed, done = self._at, self._config.seed, self._done()
        reseed(self._device, seed, "torch", at.batches)
        rng = np.random.default_rng(derive_seed(seed, "numpy", at.batches))
        self._task.model.train()
        for loss in self._task.losses(rng, done):
            self._losses.append(loss.detach().clone())
            self._optimizer.step(loss, rate_factor(self._config, at.steps, done))
            at.steps += 1
            done = self._done()
            progress(done, 1.0, f"step {at.steps:,}{self._note}")
            if done >= 1:
                break
        at.batches += 1

    def _log_loss(self) -> None:
        if not self._losses:
            return
        at, loss = self._at, float(torch.stack(self._losses).mean())
        if at.first_loss is None:
            at.first_loss = float(self._losses[0])
        self._losses.clear()
        if not loss <= _DIVERGED_FACTOR * max(1.0, abs(at.first_loss)) or math.isinf(loss):
            raise self._diverged(f"the loss is {loss:.3g}")
        rate = self._config.lr * rate_factor(self._config, at.steps - 1, self._done())
        self._log({"loss": loss, "lr": rate})
        validated = "" if at.score is None else f", validation {at.score:.1%}"
        self._note = f", loss {loss:.3f}{validated}"

    def _log(self, row: dict[str, object]) -> None:
        row = {"step": self._at.steps, "seconds": round(self._seconds(), 3), **row}
        with (self._folder / METRICS).open("ab") as metrics:
            metrics.write(json.dumps(row).encode() + b"\n")
            self._at.metrics_bytes = metrics.tell()
        for listener in self.listeners:
            listener(row)

    def _validate(self, number: int) -> None:
        config, at = self._config, self._at
        self._log_loss()
        weights = self._sound_weights()
        deadline = NEVER  # A clock would make a run of fixed steps unrepeatable.
        if config.minutes is not None:
            deadline = Deadline.after(60 * config.minutes * _VALIDATION_SHARE / config.validations)
        reseed(self._device, config.seed, "validation")
        self._task.model.eval()
        with torch.no_grad():
            figures = self._task.validate(deadline)
        self._log({"validation": figures})
        at.validations, at.score = number, next(iter(figures.values()))
        at.seconds = self._seconds()
        decisive = self._task.is_decisive(figures)
        if not decisive or not at.score < self._best:
            self._best = at.score if decisive else -math.inf
            position = at if decisive else at.model_copy(update={"score": None})
            self._write(Checkpoint(position, weights), BEST)
        self._save()

    def _save(self) -> None:
        weights = self._sound_weights()
        began = self._at.seconds = self._seconds()
        self._write(Checkpoint(self._at, weights, self._optimizer.tensors()), LAST)
        cost = self._seconds() - began
        self._next_save = Deadline.after(max(_SECONDS_BETWEEN_SAVES, cost / _SAVING_SHARE))

    def _write(self, checkpoint: Checkpoint, name: str) -> None:
        checkpoint.write(self._folder / name)
        guard(self._folder / name)

    def _sound_weights(self) -> dict[str, Tensor]:
        if not all(weight.isfinite().all() for weight in self._task.model.parameters()):
            raise self._diverged("the weights are no longer finite")
        return self._task.model.state_dict()

    def _diverged(self, sign: str) -> JobError:
        rates = "lr and muon_lr" if self._config.optimizer == "muon" else "lr"
        return JobError(
            f"training diverged by step {self._at.steps:,}: {sign}\n"
            f"hint: start again with a lower {rates}, or with --set clip=1"
        )
