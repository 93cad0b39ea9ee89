"""Time the fused kernels under other tiles, to choose those in `recurrent/fused.py`.

python benchmarks/gpu_tiles.py
"""

from functools import partial
from itertools import product

import torch
from triton.runtime.errors import OutOfResources
from triton.testing import do_bench_cudagraph

from gw.learn.models.recurrent.fused import KERNELS, TILES, Tiles
from gw.learn.models.recurrent.layers import SwiGlu

# For each padded size, a state of the paper's model and the axis that the MLP runs along.
STATES = {64: ((52, 512, 256), 0), 128: ((108, 512, 256), 0), 256: ((52, 512, 256), 2)}


def candidates(kernel: str, size: int) -> list[Tiles]:
    shapes = [(64, 32, 4), (128, 32, 4), (128, 32, 8)]
    if kernel == "backward" and size == 256:
        return [Tiles(rows, 16, 4, 1) for rows in (8, 16, 32)]
    if kernel == "hidden_gradients":
        shapes += [(64, 64, 4), (128, 64, 8)]
    if kernel == "weight_gradients":
        shapes = [(32, 64, 4), (64, 64, 4), (64, 64, 8)]
    return [Tiles(*shape, stages) for shape, stages in product(shapes, (2, 3, 4))]


def run_mixer(state: torch.Tensor, weights: torch.Tensor, axis: int, backward: bool) -> None:
    inputs = [tensor.detach().requires_grad_() for tensor in (state, weights)]
    mixed = (KERNELS.mix_channels if axis else KERNELS.mix_positions)(*inputs)
    if backward:
        torch.autograd.grad(mixed, inputs, state)


def microseconds(kernel: str, size: int, tiles: Tiles) -> float:
    """For the forward pass, or for both passes when the kernel is one of the backward pass."""
    shape, axis = STATES[size]
    state = torch.randn(shape, device="cuda", dtype=torch.bfloat16)
    weights = KERNELS.prepare(SwiGlu(shape[axis], 4).cuda().stacked(torch.bfloat16)).detach()
    TILES[kernel, size] = tiles
    try:
        work = partial(run_mixer, state, weights, axis, kernel != "forward")
        return 1000 * float(do_bench_cudagraph(work, rep=3, return_mode="median"))
    except OutOfResources:
        return float("inf")


def main() -> None:
    for kernel, size in TILES:
        times = {tiles: microseconds(kernel, size, tiles) for tiles in candidates(kernel, size)}
        ranked = sorted(times, key=times.__getitem__)
        TILES[kernel, size] = ranked[0]
        print(kernel, size, *(f"{tuple(t)} {times[t]:.0f} us" for t in ranked[:4]), flush=True)


if __name__ == "__main__":
    main()
