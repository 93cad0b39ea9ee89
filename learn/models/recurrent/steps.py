"""The training step, plain or fast, and the choice between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import torch
from torch import Tensor

from gw.dsl.diagnostics import bad_input
from gw.learn.models.recurrent import cpu_mixers, layers
from gw.learn.models.recurrent.cuda_graph import ReplayedStep, Step
from gw.learn.models.recurrent.layers import Kernels
from gw.learn.models.recurrent.network import Network, segment_loss

_ALIGNED = 16
_LANES = 2
_WIDEST_FUSED = 256
# The fused kernels' tiles need the shared memory of these GPUs.
_FUSED_CAPABILITY = (9, 0)


@dataclass(frozen=True, slots=True)
class Backend:
    dtype: torch.dtype
    step: Step
    answering: Kernels  # For batches of any size, so nothing here is compiled for one.


def choose_backend(network: Network) -> Backend:
    config, device = network.config, network.head.device
    dtype = _dtype(config.precision, device)
    name, obstacle = config.kernels, _obstacle_to_fusing(network, dtype)
    if name == "auto":
        name = "lean" if device.type == "cpu" else "plain"
    if name in ("plain", "lean"):
        kernels = cpu_mixers.KERNELS if name == "lean" else Kernels()
        return Backend(dtype, partial(_step, network, kernels, segment_loss), kernels)
    if name == "compiled":
        training, answering = _compiled_kernels(), Kernels()
    elif obstacle:
        raise bad_input(f"kernels=fused needs {obstacle}", hint="use kernels=compiled or plain")
    else:
        from gw.learn.models.recurrent.fused import KERNELS

        training = answering = KERNELS
    step: Step = partial(_step, network, training, torch.compile(segment_loss, dynamic=False))
    if device.type == "cuda":
        lanes = 1 if config.batch % _LANES else _LANES
        step = ReplayedStep(step, list(network.parameters()), lanes)
    return Backend(dtype, step, answering)


def _obstacle_to_fusing(network: Network, dtype: torch.dtype) -> str | None:
    device, sizes = network.head.device, network.sizes
    if device.type != "cuda" or torch.cuda.get_device_capability(device) != _FUSED_CAPABILITY:
        return "a Hopper GPU, such as an H100"
    if find_spec("triton") is None:
        return "Triton"
    if dtype != torch.bfloat16:
        return "precision=bfloat16"
    if max(sizes.width, sizes.positions) > _WIDEST_FUSED:
        return f"a width and a number of positions of {_WIDEST_FUSED} at most"
    largest_batch = max(network.config.batch, network.config.eval_batch)
    if largest_batch * _WIDEST_FUSED**2 >= 2**31:
        return f"batches under {2**31 // _WIDEST_FUSED**2:,}"
    return None


def _compiled_kernels() -> Kernels:
    return Kernels(
        mix_positions=torch.compile(layers.mix_positions, dynamic=False),
        mix_channels=torch.compile(layers.mix_channels, dynamic=False),
        blend=torch.compile(layers.blend, dynamic=False),
        prepare=partial(layers.padded, multiple=_ALIGNED),
    )


def _dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        if device.type == "cuda":
            native = torch.cuda.get_device_capability(device) >= (8, 0)
        else:
            native = torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if native else torch.float32
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


def _step(
    network: Network,
    kernels: Kernels,
    loss: Callable[[Tensor, Tensor, Tensor, bool, float], Tensor],
    ids: Tensor,
    tokens: Tensor,
    targets: Tensor,
    slow: Tensor,
    fast: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    config = network.config
    logits, halt, slow, fast = network.segment(ids, tokens, slow, fast, kernels)
    total = loss(logits, halt, targets, config.loss == "stablemax", config.halt_weight)
    return total, slow.detach(), fast.detach()
