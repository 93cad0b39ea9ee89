"""The two kinds of supervision and the five regularisers."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gw.learn.models.slots.beliefs import Beliefs, floored_log, last_of, run
from gw.learn.models.slots.config import SlotConfig
from gw.learn.models.slots.programs import Programs
from gw.learn.models.slots.supports import Supports


def training_loss(initial: Beliefs, programs: Programs, config: SlotConfig) -> Tensor:
    history = list(run(initial, programs))
    states = sum(map(len, history))
    if config.supervision == "full_belief":
        surprises = [
            _surprise(beliefs.probabilities(supports), supports)
            for beliefs, supports in zip(history, programs.supports, strict=True)
        ]
        loss = torch.stack(surprises).sum() / states
    else:
        answers = last_of(history).answers(programs.queries)
        of_pairs = answers.gather(1, torch.from_numpy(programs.answers()))
        present = torch.from_numpy(programs.final.present)
        loss = _surprise(of_pairs[present], programs.final) / len(initial)

    terms: tuple[tuple[float, Callable[[], Tensor]], ...] = (
        (config.entropy, lambda: torch.stack(list(map(_entropy, history))).sum() / states),
        (config.coverage, lambda: -floored_log(initial.registers.mean((1, 3))).mean()),
        (config.balance, lambda: -floored_log(initial.logits.softmax(1).mean(0)).mean()),
        (config.relation, lambda: _relation(initial, programs.supports[0])),
        (config.overlap, lambda: overlap(initial).mean()),
    )
    return sum((weight * term() for weight, term in terms if weight), start=loss)


def overlap(beliefs: Beliefs) -> Tensor:
    """The mean inner product of two different slots' distributions: (examples, 2)."""
    registers, slots = beliefs.registers, beliefs.logits.shape[1]
    between = registers.sum(3).square().sum(0) - registers.square().sum(0).sum(2)
    return between / max(1, slots * (slots - 1))


def _surprise(probabilities: Tensor, supports: Supports) -> Tensor:
    """Cross-entropy from the uniform distribution on each support, summed over the supports."""
    sizes = supports.present.sum(axis=1)
    shares = torch.from_numpy(np.repeat(1 / sizes, sizes)).to(probabilities.dtype)
    return -floored_log(probabilities) @ shares


def _entropy(beliefs: Beliefs) -> Tensor:
    """The slot mean of H(a) + H(b), summed over the examples."""
    flat = beliefs.registers.flatten()
    # A distribution sums to 1, so the gradient through the logarithm would cancel anyway.
    return flat @ floored_log(flat.detach()) / -beliefs.logits.shape[1]


def _relation(beliefs: Beliefs, grids: Supports) -> Tensor:
    """Cross-entropy from what the rule makes of each slot's A, held fixed, to its B."""
    a, b = beliefs.of_pairs(grids)
    return -(a.detach() * floored_log(b)).sum() / beliefs.logits.numel()
