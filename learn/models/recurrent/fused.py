"""The Triton kernels as differentiable functions, with the tiles that they are launched in."""

from functools import partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
import triton
from torch import Tensor

from gw.learn.models.recurrent import layers, triton_kernels

_NARROW = 128  # Up to this many features, the backward pass fits in registers.
_SHARES = 88  # Of the rows, for the weights' gradients.
_BLEND_BLOCK = 1024


class Tiles(NamedTuple):
    rows: int
    units: int
    warps: int
    stages: int

    def options(self) -> dict[str, int]:
        names = ("ROWS", "UNITS", "num_warps", "num_stages")
        return dict(zip(names, self, strict=True))


# By kernel and padded size. They are fixed, since tuning at run time would make runs differ.
TILES = {
    ("forward", 64): Tiles(128, 32, 4, 2),
    ("forward", 128): Tiles(128, 32, 8, 3),
    ("forward", 256): Tiles(128, 32, 8, 3),
    ("backward", 64): Tiles(64, 32, 4, 2),
    ("backward", 128): Tiles(128, 32, 8, 2),
    ("backward", 256): Tiles(16, 16, 4, 1),
    ("hidden_gradients", 256): Tiles(64, 64, 4, 3),
    ("weight_gradients", 64): Tiles(64, 64, 4, 3),
    ("weight_gradients", 128): Tiles(64, 64, 8, 2),
}


def _prepare(weights: Tensor) -> Tensor:
    size = weights.shape[2]
    padded = max(64, triton.next_power_of_2(size))
    multiple = 32 if padded <= _NARROW else 64  # The most units that an unmasked tile has.
    return layers.padded(F.pad(weights, (0, padded - size)), multiple).contiguous()


def _vectors(state: Tensor, transposed: bool) -> Tensor:
    """A view with a row for each vector that the MLP maps."""
    return state.flatten(1).T if transposed else state.flatten(0, 1)


def _sizes(state: Tensor, weights: Tensor, transposed: bool) -> dict[str, int]:
    (rows, size), (_, hidden, padded) = _vectors(state, transposed).shape, weights.shape
    return dict(rows=rows, SIZE=size, PADDED=padded, HIDDEN=hidden, TRANSPOSED=transposed)


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, transposed: bool) -> Tensor:
        x = x.contiguous()
        sizes = _sizes(x, weights, transposed)
        y, scales = torch.empty_like(x), x.new_empty(sizes["rows"], dtype=torch.float32)
        tiles = TILES["forward", sizes["PADDED"]]
        triton_kernels.forward[(triton.cdiv(sizes["rows"], tiles.rows),)](
            x, weights, y, scales, **sizes, **tiles.options()
        )
        ctx.save_for_backward(x, weights, y, scales)
        ctx.transposed = transposed
        return y

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weights, y, scales = ctx.saved_tensors
        sizes = _sizes(x, weights, ctx.transposed)
        tiles, d_sum = TILES["backward", sizes["PADDED"]], torch.empty_like(x)
        d_x = torch.empty_like(x) if sizes["PADDED"] <= _NARROW else None
        triton_kernels.backward[(triton.cdiv(sizes["rows"], tiles.rows),)](
            x, weights, y, scales, d_y.contiguous(), d_sum, d_x, **sizes, **tiles.options()
        )
        if d_x is None:
            return *_wide_gradients(x, weights, d_sum, sizes), None
        return d_x, _weight_gradients(x, weights, d_sum, sizes), None


def _wide_gradients(
    x: Tensor, weights: Tensor, d_sum: Tensor, sizes: dict[str, int]
) -> tuple[Tensor, Tensor]:
    """The gradients of x and of the weights. The first takes the place of `d_sum`."""
    inputs, d_inputs = (_vectors(state, bool(sizes["TRANSPOSED"])) for state in (x, d_sum))
    (rows, size), (_, hidden, padded) = inputs.shape, weights.shape
    tiles, results = TILES["hidden_gradients", padded], x.new_empty((rows, 3 * hidden))
    triton_kernels.hidden_gradients[(triton.cdiv(rows, tiles.rows) * hidden // tiles.units,)](
        x, weights, d_sum, results, **sizes, **tiles.options()
    )
    d_gate_up, activations = results[:, : 2 * hidden], results[:, 2 * hidden :]
    d_weights = torch.cat([d_gate_up.T @ inputs, activations.T @ d_inputs]).view(3, hidden, size)
    d_inputs.addmm_(d_gate_up, weights[:2].flatten(0, 1)[:, :size])
    return d_sum, d_weights if size == padded else F.pad(d_weights, (0, padded - size))


def _weight_gradients(x: Tensor, weights: Tensor, d_sum: Tensor, sizes: dict[str, int]) -> Tensor:
    tiles = TILES["weight_gradients", sizes["PADDED"]]
    shares = min(_SHARES, triton.cdiv(sizes["rows"], tiles.rows))
    partials = x.new_empty((shares, *weights.shape), dtype=torch.float32)
    triton_kernels.weight_gradients[triton.cdiv(sizes["HIDDEN"], tiles.units), shares](
        x, weights, d_sum, partials, **sizes, **tiles.options()
    )
    return partials.sum(0).to(weights.dtype)


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, old: Tensor, new: Tensor, damping: float, noise: float) -> Tensor:
        ctx.damping = damping
        old, new, count = old.contiguous(), new.contiguous(), old.numel()
        state = torch.empty_like(old)
        # Drawn on the device, so that each replay of a CUDA graph has a new one.
        seed = torch.randint(2**62, (1,), device=old.device)
        triton_kernels.blend[(triton.cdiv(count, _BLEND_BLOCK),)](
            old, new, state, seed, count, damping, noise, BLOCK=_BLEND_BLOCK
        )
        return state

    @staticmethod
    def backward(ctx: Any, d_state: Tensor) -> tuple[Tensor | None, Tensor, None, None]:
        d_old = d_state * (1 - ctx.damping) if ctx.needs_input_grad[0] else None
        return d_old, d_state * ctx.damping, None, None


def _mix(state: Tensor, weights: Tensor, transposed: bool) -> Tensor:
    mixed: Tensor = _Mix.apply(state, weights, transposed)  # type: ignore[no-untyped-call]
    return mixed


KERNELS = layers.Kernels(
    mix_positions=partial(_mix, transposed=True),
    mix_channels=partial(_mix, transposed=False),
    blend=_Blend.apply,
    prepare=_prepare,
)
