"""What is measured of a belief, and the scores that a run reports."""

from collections import deque

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from gw.learn.models.interface import Scores
from gw.learn.models.slots.beliefs import Beliefs, run
from gw.learn.models.slots.losses import overlap
from gw.learn.models.slots.programs import Programs, occurring
from gw.learn.models.slots.supports import Supports


class Masses(BaseModel, frozen=True):
    """The probability that ends on possible pairs, and on possible answers to the query."""

    belief_mass: float
    query_mass: float
    examples: int


class SlotScores(Scores):
    """Fractions. The masses at the top level are those of `length`, the longest evaluated."""

    initializer: str
    supervision: str
    modulus: int
    length: int
    belief_mass: float
    query_mass: float
    initial_mass: float
    relation: float
    unique: float
    overlap: float
    purity: float
    untrained: Masses
    lengths: dict[int, Masses]

    def __str__(self) -> str:
        earlier = (f"{n}: {masses.belief_mass:.1%}" for n, masses in self.lengths.items())
        return (
            f"{self.initializer} at modulus {self.modulus}\n"
            f"before any instruction: belief mass {self.initial_mass:.1%}, "
            f"relation {self.relation:.1%}, unique {self.unique:.1%}, "
            f"overlap {self.overlap:.4f}, purity {self.purity:.1%}\n"
            f"belief mass by length: {', '.join(earlier)}\n"
            f"untrained, at length {self.length}: belief mass {self.untrained.belief_mass:.1%}, "
            f"query mass {self.untrained.query_mass:.1%}\n"
            f"at length {self.length}: belief mass {self.belief_mass:.1%}, "
            f"query mass {self.query_mass:.1%}"
        )


def final_masses(initial: Beliefs, programs: Programs) -> tuple[float, float]:
    """The mean belief mass and query mass after programs that all have one length."""
    (final,) = deque(run(initial, programs), maxlen=1)
    support = programs.final
    possible = torch.from_numpy(occurring(programs.answers(), support.present, support.modulus))
    on_answers = final.answers(programs.queries)[possible]
    return _mean_mass(final.probabilities(support), final), _mean_mass(on_answers, final)


def initial_metrics(initial: Beliefs, grids: Supports) -> dict[str, float]:
    """How well the slots hold their worlds' grids, averaged over the worlds."""
    peaks, places = initial.registers.max(0)
    likeliest = places.mT.numpy()  # (worlds, slots, 2)
    is_grid = (likeliest[:, :, None] == grids.pairs[:, None]).all(axis=3) & grids.present[:, None]
    held = occurring(likeliest[..., 0], np.ones_like(grids.present), grids.modulus)
    wanted = occurring(grids.pairs[..., 0], grids.present, grids.modulus)
    return {
        "initial_mass": _mean_mass(initial.probabilities(grids), initial),
        "relation": float(is_grid.any(axis=2).mean()),
        "unique": float(((held & wanted).sum(axis=1) / wanted.sum(axis=1)).mean()),
        "overlap": overlap(initial)[:, 0].mean().item(),
        "purity": peaks.prod(1).mean().item(),
    }


def _mean_mass(probabilities: Tensor, beliefs: Beliefs) -> float:
    # Rounding can carry a perfect score just past 1.
    return min(1.0, probabilities.double().sum().item() / len(beliefs))
