"""A dataset on disk, opened for reading."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import NULL_TOKEN, World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.store.arrays import Integers, Layout, checked_array
from gw.worlds.datasets.store.examples import Stock
from gw.worlds.datasets.store.manifest import (
    MANIFEST,
    PARTS,
    STOCK,
    STOCK_WORLDS,
    Manifest,
    damaged,
    own_file,
    part_files,
    read_manifest,
)
from gw.worlds.datasets.store.summary import summary_fields, summary_text
from gw.worlds.datasets.store.token_ids import description_ids, slots, vocabulary
from gw.worlds.loading import restore

if TYPE_CHECKING:
    from gw.worlds.datasets.audits.baselines import Baselines

BASELINES = "baselines.json"


@dataclass(frozen=True, repr=False, eq=False)
class Part:
    """Puzzles, grouped by world. It serves as it is for a `torch.utils.data.DataLoader`.

    `puzzles` and `solutions` are shaped (rows, cells) and hold places in the alphabet, from 0,
    with -1 for a blank. `worlds` holds each row's place in `Dataset.worlds`.
    """

    name: str
    puzzles: Integers
    solutions: Integers
    worlds: Integers

    def __len__(self) -> int:
        return len(self.worlds)

    def __getitem__(self, row: int) -> dict[str, Any]:
        return {
            "puzzle": self.puzzles[row].astype(np.int64),
            "solution": self.solutions[row].astype(np.int64),
            "world": self.worlds[row].astype(np.int64),
        }

    def sample(self, size: int) -> Integers:
        """The numbers of up to `size` rows, evenly spread over the part and so over its worlds."""
        size = min(size, len(self))
        return np.arange(size, dtype=np.int64) * len(self) // max(size, 1)

    def __repr__(self) -> str:
        return f"<Part {self.name}: {len(self):,} puzzles>"


class Dataset:
    """Memory-mapped puzzles in parts, with the worlds that they come from. See `open_dataset`."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path = path
        self._manifest = manifest
        self._worlds: dict[int, World] = {}
        self.content_hash = manifest.content_hash
        self.worlds = manifest.worlds
        self.left_out: dict[str, str] = dict(sorted(manifest.left_out.items()))
        self.split = manifest.recipe.split.name if manifest.recipe.split else None
        self.draw = manifest.recipe.draw
        self.family = restore(manifest.sources)
        self.board = self.family.board
        self.parts: dict[str, Part] = {
            name: Part(name, *self._arrays(*part_files(name)))
            for name in PARTS
            if name == "train" or not manifest.files.keys().isdisjoint(part_files(name))
        }
        grids, owners = self._arrays(STOCK, STOCK_WORLDS)
        self._stock = Stock(grids, owners, self.worlds)

    def _arrays(self, *names: str) -> list[Integers]:
        files = self._manifest.files
        if not files.keys() >= set(names) or len({files[name].rows for name in names}) > 1:
            raise damaged(self.path / MANIFEST, f"must give one length for {', '.join(names)}")
        layouts = {name: Layout.of(name, self.board, len(self.worlds)) for name in names}
        return [checked_array(own_file(self.path, n), layouts[n], files[n]) for n in names]

    def __getitem__(self, part: str) -> Part:
        if part not in self.parts:
            reason = f": {self.left_out[part]}" if part in self.left_out else ""
            hint = f"its parts are {', '.join(self.parts)}"
            raise bad_input(f"{self.path} has no part `{part}`{reason}", hint=hint)
        return self.parts[part]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(name for name in self.parts if name.startswith("L"))

    @cached_property
    def base(self) -> World:
        """The rules that the world's file puts in force, with none added."""
        sources = self.family._sources and replace(self.family._sources, rules=[])
        return replace(self.family, added=(), _sources=sources)

    def world(self, index: int) -> World:
        """The grounded world at this place of `worlds`."""
        if self._manifest.recipe.kind != "benchmark":
            return self.family
        if index not in self._worlds:
            self._worlds[int(index)] = self.family.with_rules(self.worlds[index].rules)
        return self._worlds[index]

    @property
    def slots(self) -> int:
        """How many descriptions a world can have."""
        return slots(self.family)

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The description tokens of the whole pool, the null token first."""
        return (NULL_TOKEN, *vocabulary(self.family))

    def description_ids(self) -> Integers:
        """Each world's tokens as places in `vocabulary`, padded with 0 to four for each slot."""
        worlds = [self.world(index) for index in range(len(self.worlds))]
        return description_ids(self.family, worlds, self.vocabulary)

    def stock(self, world: int) -> Integers:
        """Distinct solved grids of a world, from which its examples are drawn."""
        return self._stock.of(world)

    def examples(
        self, worlds: Integers, solutions: Integers, count: int, rng: np.random.Generator
    ) -> Integers:
        """`count` solved grids of each row's world, never that row's solution.

        They are distinct as far as the world's stock allows. The shape is (rows, count, cells).
        """
        return self._stock.draw(np.asarray(worlds), np.asarray(solutions), count, rng)

    def baselines(self, *, progress: Progress = no_progress) -> dict[str, "Baselines"]:
        """Each level's scores without learning, computed on first use and kept in the folder."""
        from gw.worlds.datasets.audits.baselines import kept_baselines

        return kept_baselines(self, progress)

    def summary(self) -> dict[str, Any]:
        """What printing the dataset shows, as JSON fields."""
        return summary_fields(self, self._manifest)

    def __str__(self) -> str:
        return summary_text(self.summary())

    def __repr__(self) -> str:
        parts = ", ".join(f"{name} {len(part):,}" for name, part in self.parts.items())
        return f"<Dataset {self.path}: {parts}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return open_dataset, (self.path.absolute(),)


def open_dataset(path: str | Path) -> Dataset:
    """Open a dataset's folder. A missing, truncated or altered file is named in the error."""
    return Dataset(Path(path), read_manifest(Path(path)))
