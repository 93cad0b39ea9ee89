"""Four ways to give the model a description other than as its prefix, and one for clues.

Each of the four ends in a matrix of zeros, so that at first it changes nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gw.compiler.world import TOKENS_PER_RULE
from gw.learn.models.recurrent.layers import matrix, truncated_normal

_PATTERNS = 32


@dataclass(frozen=True, slots=True)
class Sizes:
    width: int
    blocks: int
    tokens: int
    positions: int
    cells: int  # They are the last positions.
    has_clues: bool = False


class Injection(nn.Module):
    """The identity. `told` is the embedded description, shaped (tokens, batch, channels)."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes

    def into_inputs(self, inputs: Tensor, told: Tensor) -> Tensor:
        return inputs

    def after_block(self, block: int, told: Tensor) -> Callable[[Tensor], Tensor]:
        """What to do to the state after this block, at every update of a segment."""
        return lambda state: state

    def _at_cells(self, change: Tensor) -> Tensor:
        return F.pad(change, (0, 0, 0, 0, self.sizes.positions - self.sizes.cells, 0))


class Clues(Injection):
    """`told` is layers of the grid, and a cell's input is the sum of all that stands there."""

    def into_inputs(self, inputs: Tensor, told: Tensor) -> Tensor:
        return inputs + self._at_cells(told.view(-1, self.sizes.cells, *told.shape[1:]).sum(0))


class _RuleEncoder(nn.Module):
    """Merges each rule's tokens into one vector: (rules, batch, outputs), at first zero."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.first = matrix(2 * width, TOKENS_PER_RULE * width)
        self.last = nn.Parameter(torch.zeros(outputs, 2 * width))

    def forward(self, told: Tensor) -> Tensor:
        rules = told.view(-1, TOKENS_PER_RULE, *told.shape[1:]).transpose(1, 2).flatten(2)
        return F.linear(F.gelu(F.linear(rules.float(), self.first)), self.last)


class Composed(Injection):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.encoder = _RuleEncoder(sizes.width, sizes.width)

    def into_inputs(self, inputs: Tensor, told: Tensor) -> Tensor:
        rules = self.encoder(told).to(inputs.dtype)
        return inputs + F.pad(rules, (0, 0, 0, 0, 0, len(inputs) - len(rules)))


class SpatialField(Injection):
    """The rules weigh a bank of learned patterns, each with a vector for every cell."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.encoder = _RuleEncoder(sizes.width, _PATTERNS)
        patterns = truncated_normal(sizes.cells, _PATTERNS, sizes.width, deviation=_PATTERNS**-0.5)
        self.patterns = nn.Parameter(patterns)

    def into_inputs(self, inputs: Tensor, told: Tensor) -> Tensor:
        field = self.encoder(told).sum(0) @ self.patterns
        return inputs + self._at_cells(field.to(inputs.dtype))


class Film(Injection):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.encoders = nn.ModuleList(
            _RuleEncoder(sizes.width, 2 * sizes.width) for _ in range(sizes.blocks)
        )

    def after_block(self, block: int, told: Tensor) -> Callable[[Tensor], Tensor]:
        scale, shift = self.encoders[block](told).mean(0).to(told.dtype).chunk(2, -1)
        return lambda state: torch.addcmul(state + shift, state, scale)


class CrossAttention(Injection):
    """One head. The tokens carry their places, since a rule is the four in one slot."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        blocks, width = sizes.blocks, sizes.width
        self.places = nn.Parameter(truncated_normal(sizes.tokens, 1, width, deviation=1))
        self.keys = nn.Parameter(truncated_normal(blocks, width, width, deviation=width**-0.5))
        self.values = nn.Parameter(torch.zeros(blocks, width, width))

    def after_block(self, block: int, told: Tensor) -> Callable[[Tensor], Tensor]:
        placed = (told + self.places).transpose(0, 1)
        keys = (placed @ self.keys[block] * self.sizes.width**-0.5).to(told.dtype)
        values = (placed @ self.values[block]).to(told.dtype)

        def attend(state: Tensor) -> Tensor:
            cells = state[-self.sizes.cells :].transpose(0, 1)
            read = (cells @ keys.mT).softmax(-1) @ values
            return state + self._at_cells(read.transpose(0, 1))

        return attend


INJECTIONS: dict[str, type[Injection]] = {
    "tokens": Injection,
    "composed": Composed,
    "cross_attention": CrossAttention,
    "spatial": SpatialField,
    "film": Film,
}
