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

    @property
    def complete(self) -> bool:
        """A run of format 1 may have run out of time, and scored some lengths on fewer programs."""
        return len({masses.examples for masses in (self.untrained, *self.lengths.values())}) == 1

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
    """How well the slots hold their worlds' grids, averaged over the worlds.

    A world with fewer grids than slots has some to spare, so only its heaviest slots count.
    """
    sizes, slots = grids.present.sum(axis=1), grids.slots
    ranks = initial.logits.argsort(dim=1, descending=True, stable=True).argsort(dim=1)
    used = ranks.numpy() < sizes[:, None]  # (worlds, slots)
    peaks, places = initial.registers.max(0)
    likeliest = places.mT.numpy()  # (worlds, slots, 2)
    is_grid = (likeliest[:, :, None] == grids.pairs[:, None]).all(axis=3) & grids.present[:, None]
    held = occurring(likeliest[..., 0], used, grids.modulus)
    wanted = occurring(grids.pairs[..., 0], grids.present, grids.modulus)
    in_use = Beliefs(initial.registers * torch.from_numpy(used)[:, None], initial.logits)
    overlaps = overlap(in_use)[:, 0].numpy() * slots * (slots - 1)
    return {
        "initial_mass": _mean_mass(initial.probabilities(grids), initial),
        "relation": float(is_grid.any(axis=2).mean(axis=1, where=used).mean()),
        "unique": float(((held & wanted).sum(axis=1) / wanted.sum(axis=1)).mean()),
        "overlap": float((overlaps / np.maximum(1, sizes * (sizes - 1))).mean()),
        "purity": float(peaks.prod(1).numpy().mean(axis=1, where=used).mean()),
    }


def _mean_mass(probabilities: Tensor, beliefs: Beliefs) -> float:
    # Rounding can carry a perfect score just past 1.
    return min(1.0, probabilities.double().sum().item() / len(beliefs))
