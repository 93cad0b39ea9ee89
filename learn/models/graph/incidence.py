"""Moving values between the nodes of a graph and its edges, in time linear in the edges."""

from typing import Any, cast

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional


def scatter_repeats(values: Tensor) -> bool:
    """Whether torch's scatter repeats exactly here. On a GPU, only indexing with tensors does."""
    return not values.is_cuda


def added_at(totals: Tensor, places: Tensor, rows: Tensor) -> Tensor:
    """`totals`, with each row added at its place, and the same rounding every time."""
    if scatter_repeats(totals):
        return totals.index_add(0, places, rows)
    return totals.index_put((places,), rows, accumulate=True)


class Incidence:
    """The node at one end of each edge. Values have a row for each node or edge.

    `spread` and `collect` are each other's gradient. Saying so spares torch's own scatter, which
    is slow on a CPU and, on a GPU, adds in no fixed order.
    """

    def __init__(self, ends: ArrayLike, nodes: int, device: torch.device) -> None:
        self.ends = torch.as_tensor(ends, dtype=torch.int64, device=device)
        self.by_node = self.ends.argsort(stable=True)
        self.degrees = self.ends.bincount(minlength=nodes)
        self.starts = self.degrees.cumsum(0) - self.degrees

    def spread(self, nodes: Tensor) -> Tensor:
        """Give each edge the row of its node."""
        return self._tracked(nodes, True)

    def collect(self, edges: Tensor) -> Tensor:
        """Give each node the sum of the rows of its edges."""
        return self._tracked(edges, False)

    def _tracked(self, rows: Tensor, to_edges: bool) -> Tensor:
        if not rows.requires_grad:  # On a few lanes, autograd's wrapper costs more than the move.
            return self._move(rows, to_edges)
        return cast(Tensor, _Move.apply(rows, self, to_edges))  # type: ignore[no-untyped-call]

    def _move(self, rows: Tensor, to_edges: bool) -> Tensor:
        rows = rows.detach().contiguous()
        if to_edges:
            return rows.index_select(0, self.ends)
        sums = functional.embedding_bag(self.by_node, rows.flatten(1), self.starts, mode="sum")
        return sums.view(len(sums), *rows.shape[1:])


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, incidence: Incidence, to_edges: bool) -> Tensor:
        context.incidence, context.to_edges = incidence, to_edges
        return incidence._move(rows, to_edges)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.incidence._move(gradient, not context.to_edges), None, None
