"""The readers of `reader=links`, which turn what a setup tells into a penalty for each link.

Each adds up penalties that are never negative, so any one cause is enough to forbid a link.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import softplus

from gw.compiler.world import TOKENS_PER_RULE
from gw.learn.models.graph.incidence import Incidence
from gw.learn.models.graph.reading.interface import RULE_WIDTH, Reader, rows_of, token_network
from gw.learn.models.graph.reading.links import Links, SoftLinks
from gw.learn.models.interface import Batch

_UNLIKELY = -6.0  # Where the logit of each penalty starts.
_RUN_WIDTH = 12
_SHAPES = 128
_GIVENS_WORTH = 0.35  # In examples.


class LinkReader(Reader):
    turns = 3  # It has more to learn than the network, and costs less.

    def __init__(self, links: Links) -> None:
        super().__init__()
        self.links = links

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """The penalties, shaped (pairs, offsets, lanes)."""

    def read(self, batch: Batch) -> SoftLinks:
        return self.links.graph(self(batch))

    def losses(self, batch: Batch, solutions: Tensor) -> Iterator[Tensor]:
        """From one puzzle of each group, it predicts which links the group's solutions lack."""
        group, links = batch.group, self.links
        lacking = (links.counts(solutions.view(-1, group, links.board.size)) == 0).float()
        leaders = torch.arange(0, len(solutions), group, device=solutions.device)
        while True:
            rows = leaders[:, None] + torch.randperm(group).to(leaders)
            chosen = rows_of(batch, rows[:, 0])
            if chosen.examples is not None and group > (count := chosen.examples.shape[1]):
                # Other solutions of the group are as good as its examples, and new at each step.
                chosen = replace(chosen, examples=solutions[rows[:, 1 : count + 1]])
            penalties = self(chosen)
            if_lacking = -torch.log(1 + 1e-4 - torch.exp(-penalties))
            yield (penalties.lerp(if_lacking, lacking) * links.open).mean()


class Prior(LinkReader):
    """`none`: one graph for all worlds."""

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        self.logits = nn.Parameter(torch.zeros(*links.shape, 1))

    def forward(self, batch: Batch) -> Tensor:
        return softplus(self.logits + _UNLIKELY / 2).expand(-1, -1, len(batch.puzzles))


class DescriptionReader(LinkReader):
    """`description`: the tokens of each rule generate its penalties, apart from the other rules."""

    def __init__(self, links: Links, vocabulary: int) -> None:
        super().__init__(links)
        self.rule = token_network(vocabulary)
        self.logits = nn.Linear(2 * RULE_WIDTH, links.shape[0] * links.shape[1])

    def forward(self, batch: Batch) -> Tensor:
        assert batch.tokens is not None
        described = batch.tokens.reshape(-1, TOKENS_PER_RULE)
        rules, slots = torch.unique(described, dim=0, return_inverse=True)
        penalties = softplus(self.logits(self.rule(rules)) + _UNLIKELY)
        in_force = nn.functional.one_hot(slots.view(len(batch.tokens), -1)).sum(1).float()
        return (penalties.T @ in_force.T).view(*self.links.shape, -1)


class ExampleReader(LinkReader):
    """`examples`: a link that no example shows may be forbidden, for either of two reasons.

    Its *run*, the same pair moved along the rows, along the columns or anywhere, shows a pattern.
    Or it is part of a *shape*, learned in training, of cells that are never equal or never hold
    some symbol. The givens count as one more example, with gaps.
    """

    _narrow: Tensor
    _kinds: Tensor

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        pairs, symbols = links.shape
        self._runs, anywhere = _runs_of(links)
        self._incidences: dict[torch.device, tuple[Incidence, Incidence]] = {}
        alone = (links.first == links.second).numpy()
        kinds = np.zeros((3, len(anywhere), symbols, 1), dtype=np.float32)
        kinds[0, anywhere] = kinds[1, self._runs[:, alone]] = kinds[2, :, 0] = 1
        narrow = np.flatnonzero(
            (alone[:, None] | (np.arange(symbols) == 0)) * links.open[..., 0].numpy()
        )
        self.register_buffer("_kinds", torch.tensor(kinds), persistent=False)
        self.register_buffer("_narrow", torch.tensor(narrow), persistent=False)
        self.run_in = nn.Linear(len(kinds) + 4, _RUN_WIDTH)
        self.run_out = nn.Linear(_RUN_WIDTH, 1)
        start = 0.3 * torch.randn(_SHAPES, len(narrow))
        self.shape_signs = nn.Parameter(start)
        self.shape_bans = nn.Parameter(start.clone())
        self.shape_odds = nn.Parameter(torch.zeros(_SHAPES, 1))

    def forward(self, batch: Batch) -> Tensor:
        assert batch.examples is not None
        counts = self.links.counts(torch.cat([batch.examples, batch.puzzles[:, None]], 1))
        by_shapes = self._by_shapes(counts.flatten(0, 1)[self._narrow], batch.examples.shape[1])
        penalties = self._by_runs(counts).flatten(0, 1).index_add(0, self._narrow, by_shapes)
        return penalties.view_as(counts) * (counts == 0)

    def _by_runs(self, counts: Tensor) -> Tensor:
        pairs, runs = self._incidence(counts.device)
        shown = runs.collect(pairs.spread(counts.flatten(1))).view(-1, *counts.shape[1:])
        total = shown.sum(1, keepdim=True) + 1
        features = [
            2.0 * (shown == 0),
            torch.log(shown + 1),
            total.log() - 2,
            4 * shown.amax(1, keepdim=True) / total - 1,
            *self._kinds,
        ]
        inputs = torch.stack([feature.expand_as(shown) for feature in features]).flatten(1)
        hidden = torch.addmm(self.run_in.bias[:, None], self.run_in.weight, inputs).relu_()
        logits = self.run_out.weight @ hidden + (self.run_out.bias + _UNLIKELY)
        penalties = softplus(logits).view(len(shown), -1)
        return pairs.collect(runs.spread(penalties)).view_as(counts)

    def _by_shapes(self, counts: Tensor, examples: int) -> Tensor:
        """Each sign of a shape speaks for it while unseen, and against it once seen."""
        seen_by_chance = 1 - (1 - 1 / self.links.shape[1]) ** (examples + _GIVENS_WORTH)
        evidence = (4 * self.shape_signs - 3).sigmoid() @ (seen_by_chance - counts.clamp(max=1))
        present = softplus(2 * evidence + 3 * self.shape_odds - 2).clamp(max=6)
        return 2 * (4 * self.shape_bans - 5.7).sigmoid().T @ present

    def _incidence(self, device: torch.device) -> tuple[Incidence, Incidence]:
        if device not in self._incidences:
            ways, pairs = self._runs.shape
            self._incidences[device] = (
                Incidence(np.tile(np.arange(pairs), ways), pairs, device),
                Incidence(self._runs.ravel(), self._kinds.shape[1], device),
            )
        return self._incidences[device]


def _runs_of(links: Links) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The three runs that each pair is in, and which of all runs may move anywhere."""
    row, column = np.divmod(links.first.numpy(), links.board.width)
    other_row, other_column = np.divmod(links.second.numpy(), links.board.width)
    step, zero = (other_row - row, other_column - column), np.zeros_like(row)
    keys = [np.stack([zero + way, line, *step], 1) for way, line in enumerate([zero, row, column])]
    runs, places = np.unique(np.concatenate(keys), axis=0, return_inverse=True)
    return places.reshape(len(keys), -1), runs[:, 0] == 0
