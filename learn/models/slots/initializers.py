"""The ways to load a world's grids into slots, from the least structure to the most."""

import numpy as np
import torch
from torch import Tensor, nn

from gw.dsl.diagnostics import bad_input
from gw.learn.models.slots.beliefs import Beliefs
from gw.learn.models.slots.config import SlotConfig
from gw.learn.models.slots.supports import Family, Flags, Integers, Supports

_CERTAIN_LOGIT = 8.0
_ABSENT_LOGIT = -1e4
_MATRIX_DEVIATION = 0.02
_EMBEDDING_WIDTH, _HIDDEN_WIDTH = 64, 128


class Initializer(nn.Module):
    """Maps the numbers of worlds to beliefs. `progress` is the share of the training done."""

    def __init__(self, grids: Supports, config: SlotConfig) -> None:
        super().__init__()
        self.grids, self.config = grids, config

    def forward(self, worlds: Integers, progress: float = 1.0) -> Beliefs:
        distinct, places = np.unique(worlds, return_inverse=True)
        return self.load(distinct, progress).select(places)

    def load(self, worlds: Integers, progress: float) -> Beliefs:
        raise NotImplementedError

    def indicators(self, worlds: Integers) -> Tensor:
        """1 where a register of a grid holds a value: (values, worlds, 2, grids)."""
        values = np.arange(self.grids.modulus).reshape(-1, 1, 1, 1)
        return torch.from_numpy(self.grids.pairs[worlds].transpose(0, 2, 1) == values).float()


class Oracle(Initializer):
    """Slot s holds grid s."""

    def load(self, worlds: Integers, progress: float) -> Beliefs:
        registers = (2 * _CERTAIN_LOGIT * self.indicators(worlds)).softmax(0)
        return Beliefs(registers, _ABSENT_LOGIT * torch.from_numpy(~self.grids.present[worlds]))


class Hungarian(Oracle):
    """The control: the matrix that Sinkhorn starts from, untrained, rounded to a permutation."""

    grid_of_slot: Tensor

    def __init__(self, grids: Supports, config: SlotConfig) -> None:
        from scipy.optimize import linear_sum_assignment

        super().__init__(grids, config)
        matrix = _random_matrix(grids.slots, grids.slots).numpy()
        _, grid_of_slot = linear_sum_assignment(matrix, maximize=True)
        self.register_buffer("grid_of_slot", torch.from_numpy(grid_of_slot))

    def load(self, worlds: Integers, progress: float) -> Beliefs:
        ordered, order = super().load(worlds, progress), self.grid_of_slot
        return Beliefs(ordered.registers[..., order], ordered.logits[:, order])


class Generic(Initializer):
    """An MLP emits everything."""

    def __init__(self, grids: Supports, config: SlotConfig) -> None:
        super().__init__(grids, config)
        self.mlp = _SlotMlp(grids, 2 * grids.modulus + 1)

    def load(self, worlds: Integers, progress: float) -> Beliefs:
        emitted = self.mlp(worlds)
        registers = emitted[..., :-1].unflatten(2, (2, -1)).softmax(3)
        return Beliefs(registers.permute(3, 0, 2, 1).contiguous(), emitted[..., -1])


class FreeB(Initializer):
    """A learned matrix gives A in every world, and an MLP gives B."""

    def __init__(self, grids: Supports, config: SlotConfig) -> None:
        super().__init__(grids, config)
        self.matrix = nn.Parameter(_random_matrix(grids.slots, grids.modulus))
        self.logits = nn.Parameter(torch.zeros(grids.slots))
        self.mlp = _SlotMlp(grids, grids.modulus)

    def load(self, worlds: Integers, progress: float) -> Beliefs:
        b = self.mlp(worlds).softmax(2).permute(2, 0, 1)
        a = self.matrix.softmax(1).T[:, None].expand_as(b)
        return Beliefs(torch.stack((a, b), dim=2), self.logits.expand(len(worlds), -1))


class Cyclic(Initializer):
    """Each slot learns a distribution over the grids, so B follows from A by the world's rule."""

    def __init__(self, grids: Supports, config: SlotConfig) -> None:
        super().__init__(grids, config)
        self.matrix = nn.Parameter(_random_matrix(grids.slots, grids.slots))
        self.logits = nn.Parameter(torch.zeros(grids.slots))

    def load(self, worlds: Integers, progress: float) -> Beliefs:
        registers = self.indicators(worlds) @ self.assignment(progress).T
        return Beliefs(registers, self.logits.expand(len(worlds), -1))

    def assignment(self, progress: float) -> Tensor:
        """(slots, grids), with rows that sum to 1."""
        return self.matrix.softmax(1)


class Sinkhorn(Cyclic):
    """The columns are normalised too, so that every grid gets a slot."""

    def assignment(self, progress: float) -> Tensor:
        scores: Tensor = self.matrix / self.config.final_temperature**progress
        for _ in range(self.config.sinkhorn_rounds):
            scores = scores.log_softmax(1).log_softmax(0)
        return scores.softmax(1)


class _SlotMlp(nn.Module):
    def __init__(self, grids: Supports, outputs: int) -> None:
        super().__init__()
        self.worlds = nn.Embedding(len(grids), _EMBEDDING_WIDTH)
        self.slots = nn.Embedding(grids.slots, _EMBEDDING_WIDTH)
        self.first = nn.Linear(2 * _EMBEDDING_WIDTH, _HIDDEN_WIDTH)
        self.rest = nn.Sequential(
            nn.GELU(),
            nn.Linear(_HIDDEN_WIDTH, _HIDDEN_WIDTH),
            nn.GELU(),
            nn.Linear(_HIDDEN_WIDTH, outputs),
        )

    def forward(self, worlds: Integers) -> Tensor:
        """(worlds, slots, outputs). The first layer takes each half of its input once."""
        of_world, of_slot = self.first.weight.T.chunk(2)
        by_world = self.worlds(torch.from_numpy(worlds)) @ of_world + self.first.bias
        emitted: Tensor = self.rest(by_world[:, None] + self.slots.weight @ of_slot)
        return emitted


def _random_matrix(rows: int, columns: int) -> Tensor:
    return torch.randn(rows, columns) * _MATRIX_DEVIATION


def _as_many_grids(grids: Supports) -> Flags:
    return np.asarray(grids.present.all(axis=1))


def _b_follows_from_a(grids: Supports) -> Flags:
    every_a = list(range(grids.modulus))
    sets = zip(grids.pairs, grids.present, strict=True)
    return np.array([pairs[present, 0].tolist() == every_a for pairs, present in sets])


def _is_shift(grids: Supports) -> Flags:
    offsets = (grids.pairs[..., 1] - grids.pairs[..., 0]) % grids.modulus
    return np.asarray(_b_follows_from_a(grids) & (offsets == offsets[:, :1]).all(axis=1))


_SHIFT = _is_shift, "B = A + d for every A"
_FUNCTION = _b_follows_from_a, "exactly one B for every A"
_EQUAL = _as_many_grids, "as many grids as the largest world, one for each slot"

# Each initializer's class, and what it needs of every world.
_INITIALIZERS = {
    "oracle": (Oracle, None),
    "indexed_cyclic": (Oracle, _SHIFT),
    "untrained_hungarian": (Hungarian, None),
    "generic_mlp": (Generic, None),
    "factorized_free_b": (FreeB, _FUNCTION),
    "factorized_cyclic": (Cyclic, _SHIFT),
    "sinkhorn_cyclic": (Sinkhorn, _EQUAL),
    "sinkhorn_annealed": (Sinkhorn, _EQUAL),
}


def misfit(name: str, family: Family) -> str | None:
    """Why this initializer cannot hold this family, if it cannot."""
    if need := _INITIALIZERS[name][1]:
        test, wanted = need
        if not (fitting := test(family.grids)).all():
            world = family.worlds[fitting.argmin()]
            return f"{name} does not fit {family.name}: it needs {wanted}, which {world} lacks"
    return None


def build_initializer(family: Family, config: SlotConfig) -> Initializer:
    """Its weights come from torch's global generator."""
    if reason := misfit(config.initializer, family):
        fitting = ", ".join(name for name in _INITIALIZERS if not misfit(name, family))
        raise bad_input(reason, hint=f"these fit: {fitting}")
    return _INITIALIZERS[config.initializer][0](family.grids, config)
