"""A dataset's folder, checked and opened for reading."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from gw.compiler.grid import Board, Grid
from gw.compiler.world import NULL_TOKEN, World
from gw.dsl.diagnostics import Diagnostic, bad_input
from gw.worlds.datasets.store.arrays import HEADER_BYTES, ArrayLayout, Integers
from gw.worlds.datasets.store.examples import Stock
from gw.worlds.datasets.store.fingerprints import Fingerprints, fingerprints
from gw.worlds.datasets.store.generated import GeneratedWorlds
from gw.worlds.datasets.store.manifest import (
    LARGER,
    MANIFEST,
    DamagedDataset,
    FileRecord,
    damaged,
    own_file,
    read_manifest,
)
from gw.worlds.datasets.store.notes import read_note, write_note
from gw.worlds.datasets.store.parts import (
    CLUE_FILES,
    PARTS,
    STOCK,
    STOCK_WORLDS,
    Part,
    layout_of,
    part_files,
)
from gw.worlds.datasets.store.token_ids import description_ids, slots, vocabulary
from gw.worlds.datasets.store.twins import twin_rows
from gw.worlds.datasets.store.varying import varying
from gw.worlds.loading import restore

_Figures = TypeVar("_Figures")

_BLOCK_BYTES = 1 << 20


class StoredDataset:
    """Memory-mapped puzzles in parts, with the worlds that they come from."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest = manifest = read_manifest(path)
        self._worlds: dict[int, World] = {}
        self.content_hash = manifest.content_hash
        self.worlds = manifest.worlds
        self.left_out: dict[str, str] = dict(sorted(manifest.left_out.items()))
        self.split = manifest.recipe.split.name if manifest.recipe.split else None
        self.draw = manifest.recipe.draw
        self.is_benchmark = manifest.recipe.kind == "benchmark"
        # In version 1, `strict` let the validation and the test parts share grids.
        self.strict = manifest.recipe.strict and manifest.version > 1
        self.twins = manifest.recipe.twins
        self.is_larger = manifest.recipe.tests_of is not None
        self.varied = manifest.recipe.varied
        self.family = varying(restore(manifest.sources), self.varied)
        self.board = self.family.board
        self.parts: dict[str, Part] = {
            name: Part(name, *self._arrays(*part_files(name)))
            for name in PARTS
            if (name == "train" and not self.is_larger)
            or not manifest.files.keys().isdisjoint(part_files(name))
        }
        self.is_generated = manifest.recipe.kind == "generated"
        self._generated = self._generated_worlds() if self.is_generated else None
        if self._generated:
            self.board, self.worlds = self._generated.board, self.worlds * len(self._generated)
            grids, owners = self["train"].solutions[:0], self["train"].worlds[:0]
        else:
            grids, owners = self._arrays(STOCK, STOCK_WORLDS)
        self._stock = Stock(grids, owners, self.worlds)

    def _generated_worlds(self) -> GeneratedWorlds:
        worlds = GeneratedWorlds(self.family, *(self._arrays(name)[0] for name in CLUE_FILES))
        last = max(int(part.worlds.max()) for part in self.parts.values())
        if not worlds.is_consistent or last >= len(worlds):
            raise damaged(self.path / MANIFEST, "names clues that do not fit the dataset's rows")
        return worlds

    def _arrays(self, *names: str) -> list[Integers]:
        files = self._manifest.files
        if not files.keys() >= set(names) or len({files[name].rows for name in names}) > 1:
            raise damaged(self.path / MANIFEST, f"must give one length for {', '.join(names)}")
        layouts = {name: layout_of(name, self.board, self._manifest.most_worlds) for name in names}
        return [_checked_array(own_file(self.path, n), layouts[n], files[n]) for n in names]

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

    def twin_rows(self, part: str) -> Integers:
        """The row numbers of the part's twins, if it has any, shaped (pairs, 2)."""
        return twin_rows(self[part].puzzles[: None if self.twins else 0])

    @cached_property
    def larger(self) -> Self | None:
        """The levels on a larger grid, where the split asks for one. They have no `train`."""
        split, folder = self._manifest.recipe.split, self.path / LARGER
        if self.is_larger or not (split and split.test_let):
            return None
        larger = type(self)(folder) if (folder / MANIFEST).exists() else None
        if larger is None or larger._manifest.recipe.tests_of != self.content_hash:
            hint = "run the command that made the dataset again, or rebuild it with --force"
            title = f"{folder} does not hold this dataset's tests on the larger grid"
            raise DamagedDataset(Diagnostic(title, hint=hint))
        return larger

    @cached_property
    def base(self) -> World:
        """The rules that the world's file puts in force, with none added."""
        sources = self.family._sources and replace(self.family._sources, rules=[])
        return replace(self.family, added=(), _sources=sources)

    def world(self, index: int) -> World:
        """The grounded world at this place of `worlds`. A generated one has its row's clues."""
        if self._generated:
            return self._generated.world(int(index))
        if not self.is_benchmark:
            return self.family
        if index not in self._worlds:
            self._worlds[int(index)] = self.family.with_rules(self.worlds[index].rules)
        return self._worlds[index]

    def board_of(self, world: int) -> Board:
        """`board`, with the holes of this world."""
        return self._generated.board_of(world) if self._generated else self.board

    def _grid(self, world: int, cells: Integers) -> Grid:
        return Grid(self.board_of(world), tuple(cells.tolist()))

    def clue_ids(self, worlds: Integers) -> Integers:
        """The clues at each cell as places in `vocabulary`, padded with 0: (worlds, cells, layers).

        Only a generated dataset has any layers.
        """
        if self._generated:
            return self._generated.ids(np.asarray(worlds))
        return np.zeros((len(worlds), self.board.size, 0), np.int64)

    def _fingerprints(self, part: Part, rows: slice = slice(None)) -> Fingerprints:
        """A hash of all that poses each puzzle: its givens, and any clues of its own."""
        if self._generated:
            return self._generated.fingerprints(part.puzzles[rows], part.worlds[rows])
        return fingerprints(part.puzzles[rows])

    @property
    def slots(self) -> int:
        """How many descriptions a world can have."""
        return 0 if self._generated else slots(self.family)

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The description tokens of the whole pool, or those of the clues, the null token first."""
        if self._generated:
            return self._generated.vocabulary
        return (NULL_TOKEN, *vocabulary(self.family))

    def description_ids(self) -> Integers:
        """Each world's tokens as places in `vocabulary`, padded with 0 to four for each slot."""
        if self._generated:
            return np.zeros((len(self.worlds), 0), np.int64)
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
        if self._generated and not count:
            return np.zeros((len(worlds), 0, self.board.size), np.int64)
        self._require_examples()
        return self._stock.draw(np.asarray(worlds), np.asarray(solutions), count, rng)

    def _require_examples(self) -> None:
        if self._generated:
            raise bad_input(
                f"{self.path} has no examples: each generated puzzle's clues leave it one grid",
                hint="leave --setup out, and the clues come with the puzzle",
            )

    def _kept(
        self, name: str, kind: type[_Figures], compute: Callable[[], _Figures], method: str = ""
    ) -> _Figures:
        """Figures about this dataset, computed on first use and kept with it for this `method`."""
        figures = read_note(self.path / name, kind, self.content_hash + method)
        if figures is None:
            figures = compute()
            with suppress(OSError):  # They are the same for everyone, so nobody has to write them.
                write_note(self.path / name, kind, figures, self.content_hash + method)
        return figures

    def __repr__(self) -> str:
        parts = ", ".join(f"{name} {len(part):,}" for name, part in self.parts.items())
        return f"<Dataset {self.path}: {parts}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path.absolute(),)


def _checked_array(path: Path, layout: ArrayLayout, record: FileRecord) -> Integers:
    """Map a file, once a pass in bounded memory shows that it is what the manifest says."""
    size, expected = path.stat().st_size, layout.size(record.rows)
    if size != expected:
        verb = "is truncated" if size < expected else "was altered"
        raise damaged(path, f"{verb}: it has {size:,} bytes, not {expected:,}")
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES)
        digest, fits = sha256(header), header == layout.header(record.rows)
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
            values = np.frombuffer(block, layout.dtype)
            fits &= int(values.min()) in layout.values and int(values.max()) in layout.values
    if digest.hexdigest() != record.sha256:
        raise damaged(path, "was altered: it does not match its hash in the manifest")
    if not fits:
        raise damaged(path, "does not fit the dataset's grid and worlds")
    return layout.map(path, record.rows)
