"""The Triton kernels against plain torch, on the CPU through Triton's interpreter."""

import os

import pytest
import torch

os.environ["TRITON_INTERPRET"] = "1"
pytest.importorskip("triton")

from gw.learn.models.recurrent import (
    fused,  # noqa: E402
    layers,  # noqa: E402
)


@pytest.mark.parametrize("shape", [(52, 3, 48), (20, 7, 256), (130, 2, 40), (108, 2, 72)])
@pytest.mark.parametrize(("name", "axis"), [("mix_positions", 0), ("mix_channels", 2)])
def test_a_fused_mixer_has_the_plain_values_and_gradients(shape, name, axis):
    torch.manual_seed(0)
    mlp = layers.SwiGlu(shape[axis], 1.5)
    state, slope = torch.randn(shape, requires_grad=True), torch.randn(shape)

    def through(kernels):
        mixed = getattr(kernels, name)(state, kernels.prepare(mlp.stacked(torch.float32)))
        return mixed, *torch.autograd.grad(mixed, [state, *mlp.parameters()], slope)

    torch.testing.assert_close(
        through(fused.KERNELS), through(layers.Kernels()), rtol=1e-4, atol=1e-4
    )


def test_the_fused_update_damps_and_adds_normal_noise():
    torch.manual_seed(0)
    old, new = (torch.randn(40_000, requires_grad=True) for _ in range(2))
    state = fused.KERNELS.blend(old, new, 0.95, 0.5)
    noise = (state - 0.05 * old - 0.95 * new).detach() / 0.5
    moments = [float(noise.pow(power).mean()) for power in (1, 2, 4)]
    assert moments == pytest.approx([0, 1, 3], rel=0.05, abs=0.02)
    slopes = torch.autograd.grad(state.sum(), [old, new])
    assert [float(slope[0]) for slope in slopes] == pytest.approx([0.05, 0.95])
