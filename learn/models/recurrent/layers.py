"""The block, in plain torch. States are shaped (positions, batch, channels).

In that layout both of a block's MLPs are products of whole matrices, and nothing is transposed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EPSILON = 1e-5
_CUT_MASS = math.erf(math.sqrt(2))  # The share of a normal within two deviations,
_CUT_DEVIATION = 0.8796256610342398  # and the deviation of that share.

# A state and an MLP's stacked matrices, to the new state.
Mixer: TypeAlias = Callable[[Tensor, Tensor], Tensor]


def truncated_normal(*shape: int, deviation: float, device: torch.device | None = None) -> Tensor:
    """A normal cut at two deviations, then widened until its own deviation is `deviation`."""
    uniform = torch.empty(shape, device=device).uniform_(-_CUT_MASS, _CUT_MASS)
    return uniform.erfinv_().mul_(math.sqrt(2) * deviation / _CUT_DEVIATION)


def matrix(outputs: int, inputs: int) -> nn.Parameter:
    return nn.Parameter(truncated_normal(outputs, inputs, deviation=inputs**-0.5))


class SwiGlu(nn.Module):
    def __init__(self, size: int, expansion: float) -> None:
        super().__init__()
        hidden = max(1, round(expansion * size * 2 / 3))
        self.gate_up, self.down = matrix(2 * hidden, size), matrix(size, hidden)

    def stacked(self, dtype: torch.dtype) -> Tensor:
        """Gate, up, and down transposed: (3, hidden, size)."""
        return torch.cat([self.gate_up, self.down.T]).to(dtype).view(3, -1, len(self.down))


class Block(nn.Module):
    def __init__(self, positions: int, width: int, expansion: float) -> None:
        super().__init__()
        self.positions, self.channels = SwiGlu(positions, expansion), SwiGlu(width, expansion)


def rms_norm(state: Tensor, dim: int) -> Tensor:
    wide = state.float()
    return (wide * torch.rsqrt(wide.square().mean(dim, keepdim=True) + EPSILON)).to(state.dtype)


def mix_positions(state: Tensor, weights: Tensor) -> Tensor:
    flat, (gate, up, down) = state.flatten(1), weights
    mixed = torch.addmm(flat, down.T, F.silu(gate @ flat) * (up @ flat))
    return rms_norm(mixed, 0).view_as(state)


def mix_channels(state: Tensor, weights: Tensor) -> Tensor:
    flat, (gate, up, down) = state.flatten(0, 1), weights
    mixed = torch.addmm(flat, F.silu(flat @ gate.T) * (flat @ up.T), down)
    return rms_norm(mixed, 1).view_as(state)


def blend(old: Tensor, new: Tensor, damping: float, noise: float) -> Tensor:
    state = new if damping == 1 else torch.lerp(old, new, damping)
    return state.add(torch.randn_like(state), alpha=noise) if noise else state


def padded(weights: Tensor, multiple: int) -> Tensor:
    """Hidden units of zeros, up to a multiple of `multiple`. They change no result."""
    return F.pad(weights, (0, 0, 0, -weights.shape[1] % multiple))


@dataclass(frozen=True, slots=True)
class Kernels:
    """One way to compute the model's heavy functions. `prepare` lays out weights for the mixers."""

    mix_positions: Mixer = mix_positions
    mix_channels: Mixer = mix_channels
    blend: Callable[[Tensor, Tensor, float, float], Tensor] = blend
    prepare: Callable[[Tensor], Tensor] = Tensor.contiguous
