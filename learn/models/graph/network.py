"""One step of thought: the same small network at every (cell, symbol) of any world.

Tensors end in (cells, symbols, lanes), with a puzzle in each lane.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gw.compiler.grid import BLANK
from gw.learn.models.graph.config import GraphConfig
from gw.learn.models.graph.factors import FLOOR, FactorGraph
from gw.learn.models.graph.soft import SoftGraph

_RULED_OUT = -1e9
_START_NOISE = 0.5
_FEATURES, _STRAIN_FEATURES = 7, 2


@dataclass(frozen=True, slots=True)
class Problems:
    """Puzzles that share a factor graph. Each may have soft constraints of its own."""

    graph: FactorGraph
    mask: Tensor  # Added to the logits: it holds the givens and the domains.
    soft: SoftGraph | None

    @classmethod
    def of(cls, graph: FactorGraph, puzzles: Tensor, soft: SoftGraph | None) -> "Problems":
        givens = puzzles.T[:, None].contiguous()
        symbols = torch.arange(graph.allowed.shape[1], device=puzzles.device)[:, None]
        possible = torch.where(givens == BLANK, graph.allowed[..., None], givens == symbols)
        return cls(graph, ~possible * _RULED_OUT, soft)

    def in_lanes(self, lanes: Tensor) -> "Problems":
        soft = self.soft and self.soft.in_lanes(lanes)
        return replace(self, mask=self.mask[..., lanes], soft=soft)


class State(NamedTuple):
    memory: Tensor  # (width, ...), bounded.
    price: Tensor  # A running sum of the excess, which never fades.
    fatigue: Tensor  # A fading sum of the strain that the node has been believed under.
    vote: Tensor  # The rest of the logit.
    heard: Tensor  # (ports, symbols, lanes): a fading mean of the strain at each port.

    @classmethod
    def start(cls, width: int, graph: FactorGraph, noise: Tensor) -> "State":
        blank = torch.zeros_like(noise)
        memory = blank.expand(width, *noise.shape)
        return cls(memory, blank, blank, noise * _START_NOISE, graph.ports.spread(blank))

    def in_lanes(self, lanes: Tensor) -> "State":
        return State(*(part[..., lanes] for part in self))


class Thought(NamedTuple):
    beliefs: Tensor  # Over the symbols of each cell.
    doubt: Tensor  # (lanes,): the log odds that the likeliest symbols are not the solution.


class Network(nn.Module):
    """The price and the fatigue start with no effect: training finds the use of both."""

    def __init__(self, config: GraphConfig) -> None:
        super().__init__()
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
        graph = problems.graph
        logits = state.vote - state.price - state.fatigue + problems.mask
        beliefs = logits.softmax(1)
        excess = rivalry = firm = torch.zeros_like(beliefs)
        heard = state.heard
        if graph.full:
            excess, rivalry = graph.full.excess(beliefs), graph.full.rivalry(beliefs)
        if len(heard):
            # What a constraint has told a cell is taken out of what the cell tells it.
            told = self.sharpness.exp() * graph.ports.spread(logits) + self.echo * heard
            heard = graph.strain(told.softmax(1)).lerp(heard, self.damping.sigmoid())
            firm = graph.ports.collect(heard)
        strain = firm + problems.soft.strain(beliefs) if problems.soft else firm
        borne = beliefs * strain
        # The factors bring each feature near unit size.
        features = [
            torch.ones_like(beliefs),
            2 * beliefs,
            0.2 * torch.log(beliefs + FLOOR),
            excess,
            0.15 * rivalry,
            0.5 * torch.log(strain + 1),
            0.25 * (strain - borne.sum(1, keepdim=True)).clamp(-12, 12),
        ]
        memory, inputs = state.memory.flatten(1), torch.stack(features).flatten(1)
        hidden = (self.read.weight @ torch.cat([memory, inputs])).relu_()
        written, alarm = (self.write.weight @ hidden).tensor_split([-1])
        memory = memory.lerp(4 * written.sigmoid() - 2, self.forgetting.sigmoid())
        vote = 3 * self.vote.weight @ torch.cat([memory, inputs])
        following = State(
            memory.view_as(state.memory),
            state.price + self.price_rate * excess,
            state.fatigue * (-self.recovery).sigmoid() + self.fatigue_rate * borne,
            vote.view_as(beliefs) - self.strain_weight * firm,
            heard,
        )
        alarms = (alarm.view_as(beliefs) * beliefs.detach()).sum(1)
        return following, Thought(beliefs, 3 * alarms.amax(0))
