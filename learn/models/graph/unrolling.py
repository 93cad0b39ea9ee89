"""Running the network on puzzles: for a loss in training, and for an answer at test time."""

from collections.abc import Callable, Iterator
from dataclasses import replace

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
_NO_WORSE, _PENALTY_WEIGHT = 0.2, 3.0
_STEPS_BETWEEN_LOOKS = 4
_DRIFT_RATE, _GAIN_RATE = 0.05, 0.16
_FIRMNESS = 0.75  # The chance that two draws from a cell's beliefs agree, where search goes best.
_FAINT = 0.02
_CALM_STEPS = 64  # Exploration takes this long to reach its full strength.
# For each chain. Many doubtful rules can lead a search astray, but a held-out one is doubtful too.
_FOCUS = (0.5, 1.25, 0.0, 1.0, 0.25, 0.75, 1.5, 1.0)
_WIDE_OPEN = 30.0  # The entropy, in nats, of a puzzle that gets the whole depth.
_LEAST_SHARE, _LEAST_STEPS = 1 / 16, 32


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
        fresh = State.start(config.width, problems, torch.randn_like(problems.mask))
        kept = zip(fresh, state or fresh, strict=True)
        state = State(*(torch.where(leaving, new, old.detach()) for new, old in kept))
        thoughts = []
        for _ in range(config.unroll):
            state, thought = network(problems, state)
            thoughts.append(thought)
        beliefs, doubts = map(torch.stack, zip(*thoughts[::-2], strict=True))
        chances = beliefs.gather(2, wanted[:, None].expand(len(beliefs), -1, -1, -1))
        wrong = (chances.squeeze(2) < beliefs.detach().amax(2)).any(1)
        doubtful = wrong
        if tables := problems.tables:
            # The tables say what a grid costs, so the network only has to doubt it for the base.
            grids = beliefs.max(2).indices
            doubtful = torch.stack(list(map(problems.graph.broken, grids)))
            wrong = doubtful | (tables.penalty(grids[0]) > tables.penalty(wanted) + _NO_WORSE)
        doubt_loss = binary_cross_entropy_with_logits(doubts, doubtful.float())
        yield _DOUBT_WEIGHT * doubt_loss - torch.log((chances + _PARDON) / (1 + _PARDON)).mean()
        odds = torch.where(wrong[0], _UNSOLVED_LEAVE, _SOLVED_LEAVE)
        leaving = torch.rand_like(odds) < odds


@torch.inference_mode()
def think(network: Network, config: GraphConfig, problems: Problems, seed: int) -> Answers:
    """The grid that the network doubted least. It stops at one that it is sure of.

    A puzzle that is still open after the calm steps goes on in several chains, each in a lane.
    Every puzzle gets the same noise, and a longer run begins with the steps of a shorter one.
    """
    cells, symbols, puzzles = problems.mask.shape
    device, chains = problems.mask.device, config.chains
    generator = torch.Generator().manual_seed(seed)

    def noise() -> Tensor:
        return torch.randn(cells, symbols, chains, generator=generator).to(device)

    puzzle = torch.arange(puzzles, device=device)  # Of each lane, as is the chain.
    chain = torch.zeros_like(puzzle)
    state = State.start(config.width, problems, noise()[..., chain])
    drift, habit, gain = noise(), torch.zeros_like(problems.mask), puzzle * 0.0
    grids, depths = puzzle.new_zeros(puzzles, chains, cells), puzzle.new_zeros(puzzles)
    least = torch.full((puzzles, chains), torch.inf, device=device)
    allowed = _steps_allowed(config, problems)
    judge = problems.tables
    for step in range(1, config.depth + 1):
        if judge and step in (1, _CALM_STEPS + 1):
            focus = torch.tensor(_FOCUS, device=device)[chain % len(_FOCUS)]
            problems = replace(problems, soft=judge.focused(focus))
        state, (beliefs, doubt) = network(problems, state)
        # Truncated gradients do not teach a network to leave a dead end. So a belief that has
        # lately risen is pushed further, and slow noise tilts the rest.
        habit = habit.lerp(beliefs, max(1 / step, config.habit))
        drift = (1 - _DRIFT_RATE) * drift + (2 * _DRIFT_RATE) ** 0.5 * noise()
        push = config.restlessness * (beliefs - habit) + config.noise * drift[..., chain]
        if config.thermostat:  # Vague beliefs are made to guess, and frozen ones to thaw.
            firmness = beliefs.square().sum(1).mean(0)
            gain = (gain + _GAIN_RATE * (_FIRMNESS - firmness)).clamp(-1, 1)
            push += config.thermostat * gain * (beliefs + _FAINT).log()
        state = state._replace(
            vote=state.vote + min(1, step / _CALM_STEPS) * push,
            # Worlds differ in how much fatigue lets a search settle, so the chains do too.
            fatigue=state.fatigue * (1 - chain / chains),
        )
        if step % _STEPS_BETWEEN_LOOKS and step > _STEPS_BETWEEN_LOOKS:
            continue
        likeliest = beliefs.max(1).indices
        if judge:
            cost = _PENALTY_WEIGHT * judge.penalty(likeliest).log1p()
            doubt = doubt.clamp(min=_SURE - 1) + cost
        better = (doubt < least[puzzle, chain]) | (step <= _STEPS_BETWEEN_LOOKS)
        where = puzzle[better], chain[better]
        least[where], grids[where] = doubt[better], likeliest.T[better]
        depths[puzzle] = step
        done = (least.amin(1) < _SURE) | (step >= allowed)
        done &= config.halting and step >= _STEPS_BETWEEN_LOOKS
        going = (~done[puzzle]).nonzero().ravel()
        if not len(going):
            break
        if step == _CALM_STEPS:
            chain = torch.arange(chains, device=device).repeat(len(going))
            going = going.repeat_interleave(chains)
        elif len(going) < len(puzzle):
            chain = chain[going]
        else:
            continue
        state, problems = state.in_lanes(going), problems.in_lanes(going)
        judge = judge and judge.in_lanes(going)
        puzzle, habit, gain = puzzle[going], habit[..., going], gain[going]
    return Answers(grids[torch.arange(puzzles, device=device), least.argmin(1)], depths)


def _steps_allowed(config: GraphConfig, problems: Problems) -> Tensor:
    """For each puzzle. Where the givens leave little open, a search that goes on has no answer."""
    openness = torch.special.entr(problems.mask.softmax(1)).sum((0, 1))
    openness *= problems.mask.amax(1).amin(0) == 0  # Else they veto every symbol of a cell.
    share = ((openness / _WIDE_OPEN) ** 2).clamp(_LEAST_SHARE if config.pacing else 1, 1)
    return torch.clamp(config.depth * share, min=_LEAST_STEPS)
