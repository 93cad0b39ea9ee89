"""The mixers with a backward pass written out, which on a CPU saves allocations and passes.

It overwrites the activations that it kept, so a graph can be differentiated only once.
"""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gw.learn.models.recurrent.layers import EPSILON, Kernels


def _columns(state: Tensor, across_positions: bool) -> Tensor:
    """A view with a column for each vector that the MLP maps."""
    return state.flatten(1) if across_positions else state.flatten(0, 1).T


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, across_positions: bool) -> Tensor:
        y = x.clone(memory_format=torch.contiguous_format)
        total = _columns(y, across_positions)
        gate_up = weights[:2].flatten(0, 1) @ total
        gate, up = gate_up.chunk(2)
        silu = F.silu(gate)
        hidden = silu * up
        total.addmm_(weights[2].T, hidden)
        scale = (total * total).mean(0).add_(EPSILON).rsqrt_()
        total.mul_(scale)
        ctx.save_for_backward(x, weights, y, scale, gate_up, silu, hidden)
        ctx.across_positions = across_positions
        return y

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weights, y, scale, gate_up, silu, hidden = ctx.saved_tensors
        d_x = d_y.clone(memory_format=torch.contiguous_format)
        inputs, outputs, d_total = (_columns(t, ctx.across_positions) for t in (x, y, d_x))
        d_total.addcmul_(outputs, (d_total * outputs).mean(0), value=-1).mul_(scale)
        d_weights = torch.empty_like(weights)
        torch.mm(hidden, d_total.T, out=d_weights[2])
        d_hidden = torch.mm(weights[2], d_total, out=hidden)
        gate, up = gate_up.chunk(2)  # Each becomes its own gradient.
        torch.ops.aten.silu_backward(up.mul_(d_hidden), gate, grad_input=gate)
        torch.mul(silu, d_hidden, out=up)
        torch.mm(gate_up, inputs.T, out=d_weights[:2].flatten(0, 1))
        d_total.addmm_(weights[:2].flatten(0, 1).T, gate_up)
        return d_x, d_weights, None


def _mix(state: Tensor, weights: Tensor, across_positions: bool) -> Tensor:
    mixed: Tensor = _Mix.apply(state, weights, across_positions)  # type: ignore[no-untyped-call]
    return mixed


KERNELS = Kernels(
    mix_positions=partial(_mix, across_positions=True),
    mix_channels=partial(_mix, across_positions=False),
)
