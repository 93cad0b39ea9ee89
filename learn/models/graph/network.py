"""One step of thought: the same small network at every (cell, symbol) of any world.

Tensors end in (cells, symbols, lanes), with a puzzle in each lane. The *excess* says how far a
cell's groups hold a symbol more than once, the *rivalry* how likely their other cells are to take
it, and the *strain* how unlikely the other constraints find it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gw.compiler.grid import BLANK
from gw.learn.models.graph.config import GraphConfig
from gw.learn.models.graph.factors import FLOOR, FactorGraph
from gw.learn.models.graph.reading.interface import Soft
from gw.learn.models.graph.reading.links import SoftLinks
from gw.learn.models.graph.reading.soft_tables import SoftTables

_RULED_OUT = -1e9
_START_NOISE = 0.5
_FEATURES, _STRAIN_FEATURES = 7, 2


@dataclass(frozen=True, slots=True)
class Problems:
    """Puzzles that share a factor graph. Each may have soft constraints of its own."""

    graph: FactorGraph
    mask: Tensor  # Added to the logits: it holds the givens and the domains.
    soft: Soft | None

    @classmethod
    def of(
        cls, graph: FactorGraph, puzzles: Tensor, soft: Soft | None, anchor: float = 0
    ) -> "Problems":
        """Messages cannot tell a given from a firm guess. So `anchor` lowers, for good, the logits
        of the symbols that the givens rule out through a single constraint.
        """
        givens = puzzles.T[:, None].contiguous()
        symbols = torch.arange(graph.allowed.shape[1], device=puzzles.device)[:, None]
        possible = torch.where(givens == BLANK, graph.allowed[..., None], givens == symbols)
        mask = ~possible * _RULED_OUT
        if anchor:
            vetoed = graph.vetoed(beliefs := mask.softmax(1))
            if isinstance(soft, SoftTables) and soft.blocks:
                vetoed |= soft.vetoed(beliefs)
            mask = mask - anchor * vetoed
        return cls(graph, mask, soft)

    @property
    def tables(self) -> SoftTables | None:
        return self.soft if isinstance(self.soft, SoftTables) and self.soft.blocks else None

    def in_lanes(self, lanes: Tensor) -> "Problems":
        soft = self.soft and self.soft.in_lanes(lanes)
        return replace(self, mask=self.mask[..., lanes], soft=soft)


class State(NamedTuple):
    memory: Tensor  # (width, ...), bounded.
    price: Tensor  # A running sum of the excess, which never fades.
    fatigue: Tensor  # A fading sum of the strain that the node has been believed under.
    vote: Tensor  # The rest of the logit.
    heard: Tensor  # (ports, symbols, lanes): a fading mean of the strain at each port.
    sensed: Tensor  # The same at the ports of soft tables.

    @classmethod
    def start(cls, width: int, problems: Problems, noise: Tensor) -> "State":
        blank = torch.zeros_like(noise)
        memory = blank.expand(width, *noise.shape)
        heard = problems.graph.ports.spread(blank)
        sensed = problems.tables.ports.spread(blank) if problems.tables else blank[:0]
        return cls(memory, blank, blank, noise * _START_NOISE, heard, sensed)

    def in_lanes(self, lanes: Tensor) -> "State":
        return State(*(part[..., lanes] for part in self))


class Thought(NamedTuple):
    beliefs: Tensor  # Over the symbols of each cell.
    doubt: Tensor  # (lanes,): the log odds that the likeliest symbols are not the solution.


class Network(nn.Module):
    """The price and the fatigue start with no effect: training finds the use of both."""

    def __init__(self, config: GraphConfig) -> None:
        super().__init__()
        self._wariness = config.wariness
        width, inputs = config.width, config.width + _FEATURES
        self.read = nn.Linear(inputs, config.hidden, bias=False)
        self.write = nn.Linear(config.hidden, width + 1, bias=False)
        self.vote = nn.Linear(inputs, 1, bias=False)
        self.forgetting = nn.Parameter(torch.linspace(-2, 2, width)[:, None])
        self.price_rate = nn.Parameter(torch.zeros(()))
        self.fatigue_rate = nn.Parameter(torch.zeros(()))
        self.recovery = nn.Parameter(torch.tensor(-3.0))
        self.sharpness = nn.Parameter(torch.tensor(0.6).log())
        self.echo = nn.Parameter(torch.ones(()))
        self.damping = nn.Parameter(torch.zeros(()))
        self.strain_weight = nn.Parameter(torch.tensor(1.5))
        with torch.no_grad():
            self.vote.weight *= 0.3
            # A run that never meets a strain must not answer one with random weights.
            self.read.weight[:, -_STRAIN_FEATURES:] = self.vote.weight[:, -_STRAIN_FEATURES:] = 0

    def forward(self, problems: Problems, state: State) -> tuple[State, Thought]:
        """With b the beliefs, x their features and m the memory, at each (cell, symbol):

        b       = softmax(vote - price - fatigue), over the cell's possible symbols
        m       = lerp(m, 4 sigmoid(write(relu(read([m, x])))) - 2, forgetting)
        vote    = 3 vote([m, x]) - strain_weight * firm
        price   = price + price_rate * excess
        fatigue = (1 - recovery) * fatigue + fatigue_rate * b * strain
        """
        logits = state.vote - state.price - state.fatigue + problems.mask
        beliefs = logits.softmax(1)  # (cells, symbols, lanes), as is all below but the memory.
        excess, rivalry = _from_full_groups(problems.graph, beliefs)
        heard, of_graph = self._from_other_constraints(problems.graph, logits, state.heard)
        sensed, firm = state.sensed, of_graph
        if problems.tables:
            sensed, likely = self._from_other_constraints(problems.tables, logits, sensed)
            firm = firm + likely
        is_links = isinstance(problems.soft, SoftLinks)
        strain = firm + problems.soft.strain(beliefs) if problems.soft and is_links else firm
        borne = beliefs * strain
        features = _features(beliefs, excess, rivalry, strain, borne)
        memory, vote, alarm = self._update(state.memory.flatten(1), features)
        following = State(
            memory=memory.view_as(state.memory),
            price=state.price + self.price_rate * excess,
            fatigue=state.fatigue * (-self.recovery).sigmoid() + self.fatigue_rate * borne,
            vote=vote.view_as(beliefs) - self.strain_weight * firm,
            heard=heard,
            sensed=sensed,
        )
        alarms = (alarm.view_as(beliefs) * beliefs.detach()).sum(1)  # (cells, lanes)
        doubt = 3 * alarms.amax(0)
        if self._wariness:  # Where training solves few puzzles, the alarm alone learns too little.
            conflict = (beliefs * (rivalry + of_graph)).detach().sum(1).amax(0)
            doubt = doubt + self._wariness * torch.log(conflict + FLOOR)
        return following, Thought(beliefs, doubt)

    def _from_other_constraints(
        self, graph: FactorGraph | SoftTables, logits: Tensor, heard: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A round of damped belief propagation: the strain at each port, and at each cell."""
        if not len(heard):
            return heard, torch.zeros_like(logits)
        # What a constraint has told a cell is taken out of what the cell tells it.
        told = self.sharpness.exp() * graph.ports.spread(logits) + self.echo * heard
        heard = graph.strain(told.softmax(1)).lerp(heard, self.damping.sigmoid())
        return heard, graph.ports.collect(heard)

    def _update(self, memory: Tensor, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The new memory (width, nodes), and a vote and an alarm (1, nodes)."""
        hidden = (self.read.weight @ torch.cat([memory, features])).relu_()
        written, alarm = (self.write.weight @ hidden).tensor_split([-1])
        memory = memory.lerp(4 * written.sigmoid() - 2, self.forgetting.sigmoid())
        return memory, 3 * self.vote.weight @ torch.cat([memory, features]), alarm


def _from_full_groups(graph: FactorGraph, beliefs: Tensor) -> tuple[Tensor, Tensor]:
    """The excess and the rivalry in the `distinct` groups that must hold every symbol once."""
    if not graph.full:
        return torch.zeros_like(beliefs), torch.zeros_like(beliefs)
    return graph.full.excess(beliefs), graph.full.rivalry(beliefs)


def _features(
    beliefs: Tensor, excess: Tensor, rivalry: Tensor, strain: Tensor, borne: Tensor
) -> Tensor:
    """(features, nodes), with a node for each (cell, symbol, lane). Each is near unit size."""
    above_expected = strain - borne.sum(1, keepdim=True)
    features = [
        torch.ones_like(beliefs),
        2 * beliefs,
        0.2 * torch.log(beliefs + FLOOR),
        excess,
        0.15 * rivalry,
        0.5 * torch.log(strain + 1),
        0.25 * above_expected.clamp(-12, 12),
    ]
    return torch.stack(features).flatten(1)
