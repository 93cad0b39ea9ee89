"""Turning a dataset's rows into what a setup lets a model see."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gw.compiler.grid import Board
from gw.compiler.world import TOKENS_PER_RULE, Description, World, in_slot_order
from gw.dsl.diagnostics import bad_input
from gw.learn.models.config import PuzzleConfig
from gw.learn.models.interface import Batch, Source
from gw.worlds.datasets import Dataset
from gw.worlds.datasets.store.clue_tokens import Genre, kind_of_token

Array: TypeAlias = NDArray[Any]


def source_of(dataset: Dataset) -> Source:
    length = TOKENS_PER_RULE * dataset.slots
    return Source(dataset.family, dataset.vocabulary, length, dataset, dataset.is_generated)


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


def token_ids(source: Source, world: World, name: str) -> list[int]:
    """A world's description in the run's own vocabulary, padded with nulls to the run's length."""
    tokens = [token for description in _descriptions(source.family, world) for token in description]
    length = source.description_length
    if len(tokens) > length:
        most = length // TOKENS_PER_RULE
        raise bad_input(f"{name} does not fit this run, which reads {most} rules at most")
    places = {token: place for place, token in enumerate(source.vocabulary)}
    if unknown := [token for token in tokens if token not in places]:
        raise bad_input(
            f"{name} does not fit this run, which has no description token `{unknown[0]}`",
            hint="the setups `examples` and `compiled` need no tokens",
        )
    return [places[token] for token in tokens] + [0] * (length - len(tokens))


def _descriptions(family: World, world: World) -> list[Description]:
    """As training would have told them: a family's base goes unsaid, wherever it is written."""
    if family.pool is None:
        return [tokens for rule in in_slot_order(world.rules) for tokens in rule.descriptions]
    base = {constraint for rule in family.base for constraint in rule.constraints}
    pool = family.pool.instances
    told = []
    for rule in dict.fromkeys(world.added if world.base == family.base else world.rules):
        if rule in pool:
            told.append(rule)
        elif not base.issuperset(rule.constraints):
            same = (known for known in pool if set(known.constraints) == set(rule.constraints))
            told.append(next(same, rule))
    return [tokens for rule in in_slot_order(told) for tokens in rule.descriptions]


def clue_places(source: Source, tokens: Sequence[str], name: str) -> Array:
    """Clue tokens in the run's own vocabulary. A value that the run never met is the null token."""
    places = {token: place for place, token in enumerate(source.vocabulary)}
    known = Genre(source.family).kinds.union(map(kind_of_token, places))
    if foreign := [kind for kind in map(kind_of_token, tokens) if kind not in known]:
        raise bad_input(
            f"{name} does not fit this run, which never read a `{foreign[0]}`",
            hint="a run of `gw train --setup compiled` takes other rules",
        )
    return np.array([places.get(token, 0) for token in tokens], np.int64)


def on_device(array: Array, device: torch.device) -> Tensor:
    return torch.from_numpy(array.astype(np.int64)).to(device, non_blocking=True)


class Batches:
    def __init__(
        self, config: PuzzleConfig, source: Source, dataset: Dataset, device: torch.device
    ) -> None:
        require_board(config, source, dataset.board, str(dataset.path))
        self.config, self.dataset, self.device = config, dataset, device
        self._clue_places: Array | None = None
        if config.setup == "examples":
            dataset._require_examples()
        if config.setup != "compiled" and (source.generated or dataset.is_generated):
            if source.generated != dataset.is_generated:
                ours, theirs = ("have", "no ") if dataset.is_generated else ("have no", "")
                raise bad_input(
                    f"the puzzles of {dataset.path} {ours} clues of their own, "
                    f"and this run learned to read {theirs}such clues",
                    hint="a run of `gw train --setup compiled` takes both kinds",
                )
            self._clue_places = clue_places(source, dataset.vocabulary, str(dataset.path))
        elif config.setup == "description":
            self._tokens = self._token_ids(source)

    def _token_ids(self, source: Source) -> Array:
        dataset, name = self.dataset, str(self.dataset.path)
        if not source.description_length:
            hint = "give its rules a `describe` line, or use --setup examples"
            raise bad_input(f"{name} has no described rule", hint=hint)
        dataset.description_ids()  # It refuses rules that their tokens do not tell apart.
        worlds = map(dataset.world, range(len(dataset.worlds)))
        return np.array([token_ids(source, world, name) for world in worlds])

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
        if self._clue_places is not None:
            clues = on_device(self._clue_places[self.dataset.clue_ids(worlds)], self.device)
            return Batch(puzzles, group=group, clues=clues)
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
