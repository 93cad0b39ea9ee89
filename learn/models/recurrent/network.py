"""The network: two states, one shared function that updates them, and two heads."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gw.learn.models.recurrent.config import RecurrentConfig
from gw.learn.models.recurrent.injections import INJECTIONS, Clues, Sizes
from gw.learn.models.recurrent.layers import Block, Kernels, matrix, truncated_normal

_HALT_BIAS = -5.0
# Past this many numbers in the states of one pass, a CPU recomputes them to spare its memory.
_KEPT_ON_A_CPU = 20_000_000


class Segment(NamedTuple):
    logits: Tensor  # (cells, batch, vocabulary)
    halt: Tensor  # (batch,), a logit
    slow: Tensor
    fast: Tensor


class Network(nn.Module):
    def __init__(self, config: RecurrentConfig, sizes: Sizes, vocabulary: int) -> None:
        super().__init__()
        self.config, self.sizes = config, sizes
        width = config.width
        self.embedding = nn.Parameter(truncated_normal(vocabulary, width, deviation=width**-0.5))
        self.blocks = nn.ModuleList(
            Block(sizes.positions, width, config.expansion) for _ in range(config.blocks)
        )
        self.head = matrix(vocabulary, width)
        self.halt_weight = nn.Parameter(torch.zeros(width))
        self.halt_bias = nn.Parameter(torch.tensor(_HALT_BIAS))
        self.injection = (Clues if sizes.has_clues else INJECTIONS[config.injection])(sizes)

    def start(self, batch: int, dtype: torch.dtype) -> Tensor:
        """A slow or a fast state, before the first segment."""
        shape, device = (self.sizes.positions, batch, self.config.width), self.head.device
        if not self.config.start_noise:
            return torch.zeros(shape, dtype=dtype, device=device)
        return truncated_normal(*shape, deviation=self.config.start_noise, device=device).to(dtype)

    def segment(
        self, ids: Tensor, tokens: Tensor, slow: Tensor, fast: Tensor, kernels: Kernels
    ) -> Segment:
        """`ids` is (positions, batch). `tokens` is the description or clues, for an injection."""
        config = self.config
        table = (self.embedding * config.width**0.5).to(slow.dtype)
        # The padding among clues is nothing, so that the number of layers makes no difference.
        told = _look_up(table, tokens.where(tokens > 0, -1) if self.sizes.has_clues else tokens)
        inputs = self.injection.into_inputs(_look_up(table, ids), told)
        update = self._updater(told, kernels)
        for passes_left in reversed(range(config.passes)):
            with torch.set_grad_enabled(torch.is_grad_enabled() and not passes_left):
                context = slow + inputs
                for _ in range(config.fast_updates):
                    fast = update(fast, context)
                slow = update(slow, fast)
        logits = F.linear(slow[-self.sizes.cells :], self.head.to(slow.dtype))
        halt = slow[0].float() @ self.halt_weight + self.halt_bias
        return Segment(logits, halt, slow, fast)

    def _updater(self, told: Tensor, kernels: Kernels) -> Callable[[Tensor, Tensor], Tensor]:
        """The update of a state, with the weights cast and padded once for the whole segment."""
        config = self.config
        stages = [
            (
                kernels.prepare(block.positions.stacked(told.dtype)),
                kernels.prepare(block.channels.stacked(told.dtype)),
                self.injection.after_block(place, told),
            )
            for place, block in enumerate(self.blocks)
            if isinstance(block, Block)
        ]

        def transform(state: Tensor) -> Tensor:
            for positions, channels, inject in stages:
                state = kernels.mix_positions(state, positions)
                state = inject(kernels.mix_channels(state, channels))
            return state

        def update(state: Tensor, context: Tensor) -> Tensor:
            heavy = state.is_cpu and state.numel() * config.fast_updates > _KEPT_ON_A_CPU
            if heavy and torch.is_grad_enabled():
                new = checkpoint(transform, state + context, use_reentrant=False)
            else:
                new = transform(state + context)
            return kernels.blend(state, new, config.damping, config.noise)

        return update


def _look_up(table: Tensor, ids: Tensor) -> Tensor:
    """As a product, whose gradient costs far less than a scatter into so few rows."""
    return (ids[..., None] == torch.arange(len(table), device=ids.device)).to(table.dtype) @ table


def stablemax_log(logits: Tensor) -> Tensor:
    """Log probabilities from x + 1 above zero and 1 / (1 - x) below it."""
    # Never zero, so that the slope at zero is the true one, which `abs` would lose.
    sign = torch.ones_like(logits).copysign(logits.detach())
    return (sign * torch.log(1 + sign * logits)).log_softmax(-1)


def segment_loss(
    logits: Tensor, halt: Tensor, targets: Tensor, stablemax: bool, halt_weight: float
) -> Tensor:
    """Cross-entropy on the cells, plus the halting head's against "every cell is right"."""
    logits = logits.float()
    logs = stablemax_log(logits) if stablemax else logits.log_softmax(-1)
    solved = (logits.argmax(-1) == targets).all(0).float()
    halting = F.binary_cross_entropy_with_logits(halt, solved)
    return F.nll_loss(logs.flatten(0, 1), targets.flatten()) + halt_weight * halting
