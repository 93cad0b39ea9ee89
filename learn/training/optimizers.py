"""AdamW, with Muon for the matrices on request, under a schedule of learning rates."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from gw.learn.models.config import Config
from gw.learn.models.interface import Task


def rate_factor(config: Config, step: int, done: float) -> float:
    """The share of the full rate at `step`, when `done` of the schedule has passed."""
    warmed = min(1.0, (step + 1) / max(1, config.warmup))
    left = min(1.0, (1 - done) / config.decay_share)
    match config.schedule:
        case "constant":
            return warmed
        case "linear":
            return warmed * left
        case "cosine":
            return warmed * (1 - math.cos(math.pi * left)) / 2


class Optimizer:
    def __init__(self, config: Config, task: Task) -> None:
        self._clip = config.clip
        self._parameters = [p for p in task.model.parameters() if p.requires_grad]
        matrices = task.matrices() if config.optimizer == "muon" else []
        others = [p for p in self._parameters if not any(p is matrix for matrix in matrices)]
        self._parts: dict[str, torch.optim.Optimizer] = {}
        if others:
            self._parts["adamw"] = torch.optim.AdamW(
                others,
                lr=config.lr,
                betas=(config.beta1, config.beta2),
                weight_decay=config.weight_decay,
                fused=True,
            )
        if matrices:
            self._parts["muon"] = torch.optim.Muon(
                matrices, lr=config.muon_lr, weight_decay=config.weight_decay
            )

    def step(self, loss: Tensor, factor: float) -> None:
        if not loss.requires_grad:
            return
        torch.autograd.backward(loss)
        if self._clip is not None:
            torch.nn.utils.clip_grad_norm_(self._parameters, self._clip)
        for part in self._parts.values():
            part.param_groups[0]["lr"] = part.defaults["lr"] * factor
            part.step()
            part.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        """The whole state, flat, under names like `adamw.3.exp_avg`."""
        return {
            f"{name}.{index}.{key}": tensor
            for name, part in self._parts.items()
            for index, state in part.state_dict()["state"].items()
            for key, tensor in state.items()
        }

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        states = {name: part.state_dict() for name, part in self._parts.items()}
        for path, tensor in tensors.items():
            name, index, key = path.split(".")
            states[name]["state"].setdefault(int(index), {})[key] = tensor
        for name, part in self._parts.items():
            part.load_state_dict(states[name])
