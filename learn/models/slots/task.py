"""An initializer with its programs, as the training loop sees it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from gw.compiler.support.jobs import Deadline, Progress, derive_seed
from gw.compiler.world import World
from gw.learn.models.interface import Task
from gw.learn.models.slots.config import SlotConfig
from gw.learn.models.slots.initializers import Initializer, build_initializer
from gw.learn.models.slots.losses import training_loss
from gw.learn.models.slots.metrics import Masses, SlotScores, final_masses, initial_metrics
from gw.learn.models.slots.programs import QUERIES, draw_programs
from gw.learn.models.slots.supports import enumerate_family

# Evaluation takes this many programs of each query kind at a time, which keeps them in the cache.
_CHUNK = 16


class SlotTask(Task):
    """It stays on the CPU, where a step is a few hundred small operations."""

    model: Initializer

    def __init__(self, config: SlotConfig, world: World) -> None:
        self.config, self.family = config, enumerate_family(world)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(derive_seed(config.seed, "initializer"))
            self.model = build_initializer(self.family, config)
        self._untrained = deepcopy(self.model)
        # The share of the schedule that has passed sets the temperature of a validation.
        self._done = 1.0

    def losses(self, rng: np.random.Generator, done: float) -> Iterator[Tensor]:
        config, self._done = self.config, done
        lengths = rng.integers(config.shortest, config.longest + 1, size=config.batch)
        queries = rng.integers(len(QUERIES), size=config.batch)
        programs = draw_programs(rng, self.family.grids, lengths, queries, config.divisor)
        with _fast_arithmetic():  # The backward pass happens during the yield.
            yield training_loss(self.model(programs.worlds, done), programs, config)

    def validate(self, deadline: Deadline) -> dict[str, float]:
        length = self.config.longest
        masses = self._masses(self.model, "validation", length, _CHUNK, self._done)
        return {"belief_mass": masses.belief_mass, "query_mass": masses.query_mass}

    def evaluate(self, progress: Progress, sample: bool) -> SlotScores:
        config, by_length = self.config, {}
        lengths = sorted(set(config.eval_lengths), reverse=True)
        for place, length in enumerate(lengths):
            progress(place, len(lengths) + 1, f"scoring length {length}")
            by_length[length] = self._masses(self.model, "test", length, config.eval_examples)
        longest = lengths[0]
        progress(len(lengths), len(lengths) + 1, "scoring the untrained weights")
        untrained = self._masses(self._untrained, "test", longest, config.eval_examples)
        return SlotScores(
            initializer=config.initializer,
            supervision=config.supervision,
            modulus=self.family.grids.modulus,
            length=longest,
            belief_mass=by_length[longest].belief_mass,
            query_mass=by_length[longest].query_mass,
            untrained=untrained,
            lengths=dict(sorted(by_length.items())),
            **self._initial_metrics(),
        )

    @torch.no_grad()
    def slot_values(self) -> list[list[float]]:
        """Each slot's distribution of A in the first world: (slots, values)."""
        beliefs = self.model.load(np.zeros(1, np.int64), 1.0)
        return beliefs.registers[:, 0, 0].T.tolist()

    @torch.no_grad()
    def _initial_metrics(self) -> dict[str, float]:
        """Exact, since every world is measured."""
        grids, totals = self.family.grids, Counter[str]()
        for worlds in np.array_split(np.arange(len(grids)), -(-len(grids) // _CHUNK)):
            metrics = initial_metrics(self.model(worlds), grids[worlds])
            totals.update({name: value * len(worlds) for name, value in metrics.items()})
        return {name: total / len(grids) for name, total in totals.items()}

    @torch.no_grad()
    def _masses(
        self, model: Initializer, part: str, length: int, each: int, done: float = 1.0
    ) -> Masses:
        """On `each` programs of each query kind. One seed gives all initializers the same ones."""
        rng = np.random.default_rng(derive_seed(self.config.seed, part, length))
        totals, examples = np.zeros(2), 0
        for start in range(0, each, _CHUNK):
            queries = np.arange(len(QUERIES)).repeat(min(_CHUNK, each - start))
            lengths = np.full_like(queries, length)
            programs = draw_programs(rng, self.family.grids, lengths, queries, self.config.divisor)
            with _fast_arithmetic():
                masses = final_masses(model(programs.worlds, done), programs)
            totals += np.multiply(masses, len(queries))
            examples += len(queries)
        belief_mass, query_mass = totals / examples
        return Masses(belief_mass=belief_mass, query_mass=query_mass, examples=examples)


@contextmanager
def _fast_arithmetic() -> Iterator[None]:
    """Products of floored probabilities underflow into denormals, which slow a CPU down."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
