"""Turning a dataset's rows into what a setup lets a model see."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gw.compiler.grid import Board
from gw.compiler.world import NULL_TOKEN
from gw.dsl.diagnostics import bad_input
from gw.learn.models.config import PuzzleConfig
from gw.learn.models.interface import Batch, Source
from gw.worlds.datasets import Dataset

Array: TypeAlias = NDArray[Any]


def source_of(dataset: Dataset) -> Source:
    return Source(dataset.family, dataset.vocabulary, 4 * dataset.slots, dataset)


def require_board(config: PuzzleConfig, source: Source, board: Board, name: str) -> None:
    """Only a model that reads the compiled rules can leave the board that it was trained on."""
    trained, given = _shape(source.family.board), _shape(board)
    if config.setup != "compiled" and trained != given:
        raise bad_input(
            f"{name} does not fit this run: it is {given}, and the run learned {trained}",
            hint="a run of `gw train --setup compiled` takes any grid",
        )


def _shape(board: Board) -> str:
    return f"{board.height}x{board.width} with the symbols {' '.join(map(str, board.symbols))}"


def token_ids(source: Source, tokens: Sequence[str], name: str) -> list[int]:
    """A description in the run's own vocabulary, padded with nulls to the run's length."""
    length = source.description_length
    if any(token != NULL_TOKEN for token in tokens[length:]):
        raise bad_input(f"{name} does not fit this run, which reads {length // 4} rules at most")
    places = {token: place for place, token in enumerate(source.vocabulary)}
    if unknown := [token for token in tokens if token not in places]:
        raise bad_input(
            f"{name} does not fit this run, which has no description token `{unknown[0]}`",
            hint="the setups `examples` and `compiled` need no tokens",
        )
    return [places[token] for token in tokens[:length]] + [0] * (length - len(tokens))


def on_device(array: Array, device: torch.device) -> Tensor:
    return torch.from_numpy(array.astype(np.int64)).to(device, non_blocking=True)


class Batches:
    def __init__(
        self, config: PuzzleConfig, source: Source, dataset: Dataset, device: torch.device
    ) -> None:
        require_board(config, source, dataset.board, str(dataset.path))
        self.config, self.dataset, self.device = config, dataset, device
        if config.setup == "description":
            self._tokens = self._descriptions(source)

    def _descriptions(self, source: Source) -> Array:
        dataset, name = self.dataset, str(self.dataset.path)
        if not source.description_length:
            hint = "give its rules a `describe` line, or use --setup examples"
            raise bad_input(f"{name} has no described rule", hint=hint)
        texts = np.array(dataset.vocabulary, dtype=object)[dataset.description_ids()]
        return np.array([token_ids(source, list(row), name) for row in texts])

    def draw(self, rng: np.random.Generator) -> tuple[Batch, Tensor]:
        """A training batch and its solutions."""
        config, part = self.config, self.dataset["train"]
        group = config.group
        leaders = rng.integers(len(part), size=config.batch // group)
        rows, worlds = np.repeat(leaders, group), part.worlds[leaders]
        if group > 1:
            starts, stops = self._world_rows
            rows = rng.integers(starts[worlds], stops[worlds], (group, len(worlds))).T.ravel()
            rows[::group] = leaders
        examples = self.examples(worlds, part.solutions[leaders], rng)
        if examples is not None and group > 1:
            examples = np.repeat(examples, group, axis=0)
            shown = (examples == part.solutions[rows][:, None]).all(2).any(1)
            # A group's examples avoid its leader's solution, so the leader is always safe.
            rows = np.where(shown, np.repeat(leaders, group), rows)
        puzzles, solutions = self._training_rows(rows)
        return self.batch(puzzles, np.repeat(worlds, group), examples, group), solutions

    def examples(self, worlds: Array, solutions: Array, rng: np.random.Generator) -> Array | None:
        if self.config.setup != "examples":
            return None
        return self.dataset.examples(worlds, solutions, self.config.examples, rng)

    def batch(self, puzzles: Tensor, worlds: Array, examples: Array | None, group: int) -> Batch:
        """The puzzles, with what the setup tells of these worlds."""
        if examples is not None:
            return Batch(puzzles, examples=on_device(examples, self.device), group=group)
        if self.config.setup == "description":
            return Batch(puzzles, tokens=on_device(self._tokens[worlds], self.device), group=group)
        if self.config.setup == "compiled":
            grounded = tuple(map(self.dataset.world, worlds.tolist()))
            return Batch(puzzles, worlds=grounded, group=group)
        return Batch(puzzles, group=group)

    def _training_rows(self, rows: Array) -> tuple[Tensor, Tensor]:
        if self.device.type == "cpu":
            part, device = self.dataset["train"], self.device
            return on_device(part.puzzles[rows], device), on_device(part.solutions[rows], device)
        puzzles, solutions = self._resident[:, on_device(rows, self.device)].long()
        return puzzles, solutions

    @cached_property
    def _resident(self) -> Tensor:
        """The training puzzles and solutions, in the GPU's memory."""
        part = self.dataset["train"]
        return torch.from_numpy(np.stack([part.puzzles, part.solutions])).to(self.device)

    @cached_property
    def _world_rows(self) -> tuple[Array, Array]:
        """Where each world's training rows start and stop."""
        present, first, counts = np.unique(
            self.dataset["train"].worlds, return_index=True, return_counts=True
        )
        starts, stops = np.zeros((2, len(self.dataset.worlds)), dtype=np.int64)
        starts[present], stops[present] = first, first + counts
        return starts, stops
