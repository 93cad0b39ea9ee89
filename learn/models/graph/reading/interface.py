"""What the solver asks of a reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TypeAlias

from torch import Tensor, nn

from gw.compiler.world import TOKENS_PER_RULE
from gw.learn.models.graph.reading.links import SoftLinks
from gw.learn.models.graph.reading.soft_tables import SoftTables
from gw.learn.models.interface import Batch

Soft: TypeAlias = SoftLinks | SoftTables

RULE_WIDTH = 32


class Reader(nn.Module, ABC):
    turns: float  # Its optimizer steps, for each of the network's.

    @abstractmethod
    def read(self, batch: Batch) -> Soft:
        """Soft constraints for each puzzle of the batch."""

    @abstractmethod
    def losses(self, batch: Batch, solutions: Tensor) -> Iterator[Tensor]:
        """Yield losses without end, from the solutions that each group of the batch shares."""


def rows_of(batch: Batch, rows: Tensor) -> Batch:
    """What a reader may see of these rows."""
    tokens = None if batch.tokens is None else batch.tokens[rows]
    examples = None if batch.examples is None else batch.examples[rows]
    return Batch(batch.puzzles[rows], tokens, examples)


def token_network(vocabulary: int) -> nn.Module:
    """From the four tokens of a rule to `2 * RULE_WIDTH` numbers."""
    return nn.Sequential(
        nn.Embedding(vocabulary, RULE_WIDTH),
        nn.Flatten(-2),
        nn.Linear(TOKENS_PER_RULE * RULE_WIDTH, 4 * RULE_WIDTH),
        nn.ReLU(),
        nn.Linear(4 * RULE_WIDTH, 2 * RULE_WIDTH),
        nn.RMSNorm(2 * RULE_WIDTH),
    )
