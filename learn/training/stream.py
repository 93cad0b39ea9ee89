"""Endless puzzles: as a torch dataset, and as the batches of `gw train --stream`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed
from torch.utils.data import IterableDataset, get_worker_info

from gw.compiler.support.jobs import derive_seed
from gw.dsl.diagnostics import bad_input
from gw.learn.evaluation.batches import Batches, on_device
from gw.learn.models.interface import Batch
from gw.learn.runs.manifest import guard
from gw.learn.runs.seen import StreamedGrids
from gw.worlds.datasets import Part
from gw.worlds.datasets.builds.endless import Endless, in_batches, require_diggable
from gw.worlds.datasets.dataset import DatasetLike, as_dataset


class Stream(IterableDataset[dict[str, Tensor]]):
    """Batches of fresh puzzles of a dataset's training worlds, never on a grid that it holds out.

    A batch has `puzzle`, `solution`, `world` and, if asked for, that many `examples`. Each worker
    of each rank digs its own. To resume, give as `start` the batches that this rank has taken.
    """

    def __init__(
        self,
        data: DatasetLike,
        batch: int = 256,
        *,
        seed: int = 0,
        start: int = 0,
        examples: int = 0,
    ) -> None:
        if batch < 1 or min(seed, start, examples) < 0:
            raise bad_input("a stream's batch is 1 or more; its seed, start and examples 0 or more")
        self._dataset = as_dataset(data)
        require_diggable(self._dataset)
        self._batch, self._seed, self._start, self._examples = batch, seed, start, examples
        self._rank: tuple[int, int] | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A loader's spawned worker is in no process group, so it is told its parent's rank."""
        return {**vars(self), "_rank": _rank_in_group() or self._rank}

    def __iter__(self) -> Iterator[dict[str, Tensor]]:
        rank, ranks = _rank_in_group() or self._rank or _rank_from_launcher()
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        # A loader asks its workers in turn from the first, which so takes over the next batch.
        first, turn = divmod(self._start + worker, workers)
        shard, count = rank * workers + turn, self._examples
        endless = Endless(
            self._dataset, self._seed, shard=shard, shards=ranks * workers, with_examples=count > 0
        )
        for number, rows in enumerate(endless.batches(self._batch, first), first):
            arrays = {"puzzle": rows.puzzles, "solution": rows.solutions, "world": rows.worlds}
            if count:
                rng = np.random.default_rng(derive_seed("examples", self._seed, shard, number))
                arrays["examples"] = endless.stock.draw(rows.worlds, rows.solutions, count, rng)
            yield {key: torch.from_numpy(array.astype(np.int64)) for key, array in arrays.items()}


def _rank_in_group() -> tuple[int, int] | None:
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return None


def _rank_from_launcher() -> tuple[int, int]:
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


class StreamedBatches:
    """A run's batches from number `start` on. Each grid is on record before it is trained on."""

    def __init__(self, batches: Batches, record: Path, start: int) -> None:
        config, self._batches = batches.config, batches
        self._shows = config.setup == "examples"
        self._endless = Endless(
            batches.dataset, config.seed, group=config.group, with_examples=self._shows
        )
        self._record = StreamedGrids(record)
        guard(record)
        if self._shows:
            self._record.add(self._endless.example_grids)
        blocks = map(self._recorded, self._endless.blocks(start * config.batch))
        self._rows = in_batches(blocks, config.batch)

    def _recorded(self, block: Part) -> Part:
        self._record.add(block.solutions)
        return block

    def draw(self, rng: np.random.Generator) -> tuple[Batch, Tensor]:
        config, device, rows = self._batches.config, self._batches.device, next(self._rows)
        group, chosen, examples = config.group, np.arange(len(rows)), None
        if self._shows:
            leaders = rows.worlds[::group], rows.solutions[::group]
            examples = np.repeat(self._endless.stock.draw(*leaders, config.examples, rng), group, 0)
            # A group's examples avoid its leader's solution, so the leader is always safe.
            shown = (examples == rows.solutions[:, None]).all(2).any(1)
            chosen = np.where(shown, chosen - chosen % group, chosen)
        puzzles, solutions = (on_device(a[chosen], device) for a in (rows.puzzles, rows.solutions))
        return self._batches.batch(puzzles, rows.worlds, examples, group), solutions
