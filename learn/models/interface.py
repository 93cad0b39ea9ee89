"""What a model provides, so that one loop trains it and one run folder holds it."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, get_args

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn

from gw.compiler.support.jobs import Deadline, Progress
from gw.compiler.world import World
from gw.learn.models.config import Config, PuzzleConfig, Settings, Setup

if TYPE_CHECKING:
    from gw.worlds.datasets import Dataset


@dataclass(frozen=True, slots=True)
class Source:
    """What a model is built for: a family, with its board, and its description tokens.

    A run keeps these, so that its model can be rebuilt without the dataset.
    """

    family: World
    vocabulary: tuple[str, ...] = ()  # The null token is the first.
    description_length: int = 0
    _dataset: "Dataset | None" = None
    generated: bool = False  # Each puzzle has clues of its own, and `vocabulary` has their tokens.


class Scores(BaseModel):
    """The outcome of an evaluation. Its fields are the JSON output, and `str` is the text."""

    model_config = ConfigDict(frozen=True)

    @property
    def complete(self) -> bool:
        """False where they rest on a sample of the test."""
        return True


class Task(ABC):
    """A model with its data.

    The loop seeds torch before it builds a task, and again before each call. A task that draws on
    torch and `rng` alone, and keeps nothing between calls but its `state_dict`, resumes exactly.
    """

    model: nn.Module

    @abstractmethod
    def losses(self, rng: np.random.Generator, done: float) -> Iterator[Tensor]:
        """Draw a batch and yield its losses. The optimizer steps after each.

        `done` is the share of the schedule that has passed.
        """

    @abstractmethod
    def validate(self, deadline: Deadline) -> dict[str, float]:
        """A few quick figures. The first chooses the best checkpoint, and higher is better."""

    @abstractmethod
    def evaluate(self, progress: Progress, sample: bool) -> Scores:
        """The final scores. With `sample` they may rest on a fixed one, if they say so."""

    def is_decisive(self, figures: Mapping[str, float]) -> bool:
        """Whether a validation may choose a checkpoint. If not, the later weights are kept."""
        return True

    def matrices(self) -> list[nn.Parameter]:
        """The parameters that Muon trains, when it is the optimizer. AdamW has the rest."""
        return []


@dataclass(frozen=True, slots=True)
class Batch:
    """Puzzles, and what the setup tells a model about their worlds. The rest is None.

    Each `group` puzzles in a row share a world and its examples.
    """

    puzzles: Tensor  # (batch, cells), -1 for a blank
    tokens: Tensor | None = None  # description: (batch, length), places in the vocabulary
    examples: Tensor | None = None  # examples: (batch, examples, cells)
    worlds: tuple[World, ...] | None = None  # compiled: one for each puzzle
    group: int = 1
    # Generated puzzles, unless compiled: (batch, cells, layers), places in the vocabulary or 0.
    clues: Tensor | None = None


class Answers(NamedTuple):
    grids: Tensor  # (batch, cells)
    depth: Tensor  # (batch,), the steps of thought that each answer took


class Solver(nn.Module, ABC):
    """A network that solves puzzles. Sampling, scoring and `predict` are provided around it."""

    def __init__(self, config: PuzzleConfig) -> None:
        super().__init__()
        self.config = config

    @abstractmethod
    def losses(self, batch: Batch, solutions: Tensor, done: float) -> Iterator[Tensor]:
        """Yield the losses of one batch. The optimizer steps after each."""

    @abstractmethod
    def answer(self, batch: Batch, attempt: int) -> Tensor | tuple[Tensor, Tensor]:
        """The grids, or those and the steps of thought that each took, up to the config's `depth`.

        An `attempt` above 0 is a restart, and should vary.
        """

    def _searched(self, batch: Batch) -> Tensor | None:
        """On request, the grids that an exact search finds under what the model has read."""
        return None

    def ready(self) -> Self:
        """Called once the weights are on their device. It may still refuse the config."""
        return self

    def matrices(self) -> list[nn.Parameter]:
        """The parameters that Muon trains, when it is the optimizer."""
        return []


Preset: TypeAlias = Settings | Callable[[Settings, World | None], Settings]


@dataclass(frozen=True, slots=True)
class ModelKind:
    """A value of `--model`: a `Solver` that learns from a dataset, or a whole `Task` that does not.

    A preset is settings, or a function to them from the user's own and the family, where known.
    """

    config: type[Config]
    presets: Mapping[str, Preset]
    solver: Callable[[Any, Source], Solver] | None = None
    task: Callable[[Any, Source, torch.device], Task] | None = None
    scores: type[Scores] | None = None  # What the task's `evaluate` returns.
    default_family: str = "paper"
    setups: tuple[Setup, ...] = get_args(Setup)


def define_model(
    solver: type[Solver],
    config: type[PuzzleConfig] = PuzzleConfig,
    *,
    presets: Mapping[str, Preset] | None = None,
    setups: Sequence[Setup] = get_args(Setup),
) -> ModelKind:
    """What a model's file gives the name `MODEL`. gw builds it as `solver(config, source)`.

    `presets` holds the settings of each `--preset`, and `default` is used without that flag.
    """
    for given, base in ((solver, Solver), (config, PuzzleConfig)):
        if not (isinstance(given, type) and issubclass(given, base)):
            raise TypeError(f"{given!r} is not a subclass of gw.learn.{base.__name__}")
    for name, arguments in _CALLS.items():
        try:
            inspect.signature(getattr(solver, name)).bind("self", *arguments)
            fits = name not in solver.__abstractmethods__
        except TypeError:
            fits = False
        if not fits:
            wanted = f"{name}(self, {', '.join(arguments)})"
            raise TypeError(f"{solver.__name__} needs a method `{wanted}`")
    if "code" in config.model_fields:
        raise TypeError("the setting `code` is gw's own: it holds the hash of the model's file")
    if not setups or not set(setups) <= set(get_args(Setup)):
        raise TypeError(f"`setups` lists some of {', '.join(get_args(Setup))}")
    build: Callable[..., Solver] = solver
    return ModelKind(config, {"default": {}, **(presets or {})}, build, setups=tuple(setups))


_CALLS = {
    "__init__": ("config", "source"),
    "losses": ("batch", "solutions", "done"),
    "answer": ("batch", "attempt"),
}
