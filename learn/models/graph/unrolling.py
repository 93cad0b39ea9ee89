"""Running the network on puzzles: for a loss in training, and for an answer at test time."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gw.learn.models.graph.config import GraphConfig
from gw.learn.models.graph.network import Network, Problems, State
from gw.learn.models.interface import Answers

# The share of lanes that take a new puzzle after each optimizer step.
_SOLVED_LEAVE, _UNSOLVED_LEAVE = 0.75, 0.08
# Bounds the cost of a wrong guess. Plain cross-entropy teaches the network not to guess at all.
_PARDON = 0.05
_DOUBT_WEIGHT = 0.1
_SURE = -5.0
_STEPS_BETWEEN_LOOKS = 4
_HABIT_RATE, _DRIFT_RATE = 0.03, 0.05
_CALM_STEPS = 64  # Exploration takes this long to reach its full strength.


def practise(
    network: Network, config: GraphConfig, pose: Callable[[Tensor], Problems], solutions: Tensor
) -> Iterator[Tensor]:
    """Yield losses on a queue of puzzles without end. `pose` sets those at some of its places.

    States carry over from loss to loss. Hard puzzles stay for long, and a few solved ones stay too,
    so that the network meets the states that a long test leads to.
    """
    queue, device = len(solutions), solutions.device
    lanes = min(config.lanes, queue)
    places, state = torch.zeros(lanes, dtype=torch.int64, device=device), None
    leaving = torch.ones(lanes, dtype=torch.bool, device=device)
    while True:
        places = torch.where(leaving, torch.randint_like(places, queue), places)
        problems, wanted = pose(places), solutions[places].T
        fresh = State.start(config.width, problems.graph, torch.randn_like(problems.mask))
        kept = zip(fresh, state or fresh, strict=True)
        state = State(*(torch.where(leaving, new, old.detach()) for new, old in kept))
        thoughts = []
        for _ in range(config.unroll):
            state, thought = network(problems, state)
            thoughts.append(thought)
        beliefs, doubts = map(torch.stack, zip(*thoughts[::-2], strict=True))
        chances = beliefs.gather(2, wanted[:, None].expand(len(beliefs), -1, -1, -1))
        wrong = (chances.squeeze(2) < beliefs.detach().amax(2)).any(1)
        doubt_loss = binary_cross_entropy_with_logits(doubts, wrong.float())
        yield _DOUBT_WEIGHT * doubt_loss - torch.log((chances + _PARDON) / (1 + _PARDON)).mean()
        odds = torch.where(wrong[0], _UNSOLVED_LEAVE, _SOLVED_LEAVE)
        leaving = torch.rand_like(odds) < odds


def think(network: Network, config: GraphConfig, problems: Problems, seed: int) -> Answers:
    """The grid that the network doubted least. It stops at one that it is sure of.

    Every lane gets the same noise, and a longer run begins with the steps of a shorter one.
    """
    cells, symbols, lanes = problems.mask.shape
    device = problems.mask.device
    generator = torch.Generator().manual_seed(seed)

    def noise() -> Tensor:
        return torch.randn(cells, symbols, 1, generator=generator).to(device)

    state = State.start(config.width, problems.graph, noise().expand(-1, -1, lanes))
    drift, habit = noise(), torch.zeros_like(problems.mask)
    active = torch.arange(lanes, device=device)
    answers = Answers(active.new_zeros(lanes, cells), active.new_zeros(lanes))
    least = torch.full((lanes,), torch.inf, device=device)
    for step in range(1, config.depth + 1):
        state, (beliefs, doubt) = network(problems, state)
        # Truncated gradients do not teach a network to leave a dead end. So a belief that has
        # lately risen is pushed further, and slow noise tilts the rest.
        habit = habit.lerp(beliefs, max(1 / step, _HABIT_RATE))
        drift = (1 - _DRIFT_RATE) * drift + (2 * _DRIFT_RATE) ** 0.5 * noise()
        push = config.restlessness * (beliefs - habit) + config.noise * drift
        state = state._replace(vote=state.vote + min(1, step / _CALM_STEPS) * push)
        if step % _STEPS_BETWEEN_LOOKS and step > _STEPS_BETWEEN_LOOKS:
            continue
        better = (doubt < least[active]) | (step <= _STEPS_BETWEEN_LOOKS)
        least[active[better]] = doubt[better]
        answers.grids[active[better]] = beliefs[..., better].max(1).indices.T
        answers.depth[active] = step
        if config.halting and step >= _STEPS_BETWEEN_LOOKS and (doubt < _SURE).any():
            going = (doubt >= _SURE).nonzero().ravel()
            if not len(going):
                break
            state, problems = state.in_lanes(going), problems.in_lanes(going)
            active, habit = active[going], habit[..., going]
    return answers
