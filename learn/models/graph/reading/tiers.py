"""Candidate rules as tensors that a checkpoint keeps, and the evidence that grids give them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from gw.learn.models.graph.reading.candidates import TRAITS, Candidates

BROKEN = -1e6  # Far enough below 0 that no sum with it comes back up.
_MOST_STRENGTH = 3.0  # In nats, of one factor on one grid.


class Stored(nn.Module):
    """Arrays whose sizes are only known once there has been a survey."""

    def __init__(self, **arrays: Any) -> None:
        super().__init__()
        for name, array in arrays.items():
            self.register_buffer(name, torch.as_tensor(array))
        self.register_load_state_dict_pre_hook(Stored._resize)  # type: ignore[no-untyped-call]

    def fill(self, **arrays: Any) -> None:
        for name, array in arrays.items():
            setattr(self, name, torch.as_tensor(array).to(self.get_buffer(name)))

    def _resize(self, weights: Mapping[str, Tensor], prefix: str, *_: object) -> None:
        self.fill(**{n: weights[prefix + n] for n in self._buffers if prefix + n in weights})


class Tier(Stored):
    """`Candidates`, as tensors."""

    bans: Tensor
    ban_starts: Tensor
    factors: Tensor
    factor_starts: Tensor
    traits: Tensor

    def __init__(self) -> None:
        empty, start = np.zeros(0, np.int32), np.zeros(1, np.int32)
        traits = np.zeros((0, TRAITS), np.float32)
        super().__init__(**Candidates(empty, start, empty, start, traits)._asdict())

    def evidence(self, chances: Tensor, shown: Tensor, grids: Tensor) -> Tensor:
        """(lanes, rules): the log odds that each rule gains, or far below 0 if it is broken.

        All three are (tuples, lanes). `grids` counts those that have no blank in a tuple's scope.
        """
        banned = _sums(self.bans, self.ban_starts, chances.masked_fill(shown, BROKEN))
        # For each factor: -log(1 - banned), the surprise that one grid obeys it.
        strength = banned.clamp(0, 1 - np.exp(-_MOST_STRENGTH)).neg_().log1p_().neg_()
        tested = grids.index_select(0, self.bans[self.ban_starts[:-1]])
        gained = banned.clamp_(max=0).addcmul_(strength, tested)
        return _sums(self.factors, self.factor_starts, gained).T

    def tuples(self, rules: Tensor) -> tuple[Tensor, Tensor]:
        """Every tuple that one of these rules bans, and the place of that rule among them."""
        factors, of_rule = _members(self.factors, self.factor_starts, rules)
        tuples, of_factor = _members(self.bans, self.ban_starts, factors)
        return tuples, of_rule[of_factor]


def _sums(members: Tensor, starts: Tensor, rows: Tensor) -> Tensor:
    return embedding_bag(members, rows, starts, mode="sum", include_last_offset=True)


def _members(members: Tensor, starts: Tensor, lists: Tensor) -> tuple[Tensor, Tensor]:
    first = starts[lists].long()
    lengths = starts[lists + 1] - first
    owners = torch.repeat_interleave(lengths)
    offsets = (first + lengths - lengths.cumsum(0))[owners]
    return members[offsets + torch.arange(len(owners), device=owners.device)].long(), owners
