"""A training step as one CUDA graph, which holds the forward and the backward pass."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

# Ids, tokens, targets and both states, to the loss and the detached new states.
Step: TypeAlias = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]


class _WithGradients(torch.autograd.Function):
    """A loss whose gradients are known already. It must be the root of the backward pass."""

    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: list[Tensor], *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.gradients


class ReplayedStep:
    """`step`, recorded at the first call. The states that it returns last until the next.

    The batch runs as `lanes` equal parts on streams of their own, so that one part's kernels fill
    the multiprocessors that another's leave idle.
    """

    def __init__(self, step: Step, parameters: Sequence[Tensor], lanes: int) -> None:
        self._step, self._parameters = step, parameters
        self._streams = [torch.cuda.Stream() for _ in range(lanes)]  # type: ignore[no-untyped-call]
        self._graph = torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if not self._inputs:
            self._record(inputs)
        for static, given in zip(self._inputs, inputs, strict=True):
            if static is not given:
                static.copy_(given)
        self._graph.replay()
        loss = _WithGradients.apply(self._loss, self._gradients, *self._parameters)  # type: ignore[no-untyped-call]
        return loss, self._inputs[-2], self._inputs[-1]

    def _record(self, inputs: Sequence[Tensor]) -> None:
        self._inputs = [tensor.clone() for tensor in inputs]
        # Recording must use up no random numbers, or a resumed run would take another course.
        with torch.random.fork_rng([inputs[0].device]):
            self._run()  # Compiles the kernels, which cannot happen inside a graph.
            with torch.cuda.graph(self._graph):
                self._loss, self._gradients = self._run()

    def _run(self) -> tuple[Tensor, list[Tensor]]:
        main, lanes = torch.cuda.current_stream(), len(self._streams)
        outputs = []
        for lane, stream in enumerate(self._streams):
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                parts = [tensor.tensor_split(lanes, dim=1)[lane] for tensor in self._inputs]
                outputs.append(self._run_lane(parts, 1 / lanes))
        for stream in self._streams:
            main.wait_stream(stream)
        for others in outputs[1:]:
            torch._foreach_add_(outputs[0], others)
        loss, *gradients = outputs[0]
        return loss, gradients

    def _run_lane(self, parts: Sequence[Tensor], weight: float) -> list[Tensor]:
        """The lane's share of the loss and of each gradient. Its states are updated in place."""
        loss, slow, fast = self._step(*(part.contiguous() for part in parts))
        loss = loss * weight
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        parts[-2].copy_(slow)
        parts[-1].copy_(fast)
        return [loss.detach(), *(gradient.contiguous() for gradient in gradients)]
