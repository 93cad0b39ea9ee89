"""Writing a dataset so that a kill at any moment leaves it complete or resumable.

Rows are appended to files in a hidden folder, beside a journal of how many are safely on disk.
The finished files then move up into the dataset's folder, the manifest last.
"""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping
from hashlib import file_digest
from pathlib import Path

import numpy as np

from gw.compiler.grid import Board
from gw.compiler.support.files import sole_writer, write_atomically
from gw.compiler.support.jobs import JobError
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.dsl.sources import Sources
from gw.worlds.datasets.store.arrays import Integers, Layout
from gw.worlds.datasets.store.dataset import BASELINES, Dataset, open_dataset
from gw.worlds.datasets.store.manifest import (
    ARRAY_FILES,
    MANIFEST,
    STAGING,
    STOCK,
    STOCK_WORLDS,
    FileRecord,
    Manifest,
    PartName,
    Plan,
    Recipe,
    Record,
    part_files,
    read_manifest,
)

_JOURNAL = "journal.json"
_SECONDS_BETWEEN_CHECKPOINTS = 1.0
_CHOOSE_OR_FORCE = "choose another folder, or add --force"


class _Journal(Record):
    plan: Plan
    rows: dict[str, int]


class Staging:
    """The files of a dataset under construction."""

    def __init__(self, folder: Path, board: Board, journal: _Journal) -> None:
        self.plan = journal.plan
        self._folder = folder
        self._rows = Counter(journal.rows)
        self._layouts = {
            name: Layout.of(name, board, len(self.plan.worlds)) for name in ARRAY_FILES
        }
        self._unsynced: set[str] = set()
        self._checkpoint_time = time.monotonic()
        if not all(map(self._is_intact, self._rows)):
            self._rows.clear()
        for name, layout in self._layouts.items():
            if self._rows[name]:
                os.truncate(folder / name, layout.size(self._rows[name]))
            else:
                (folder / name).unlink(missing_ok=True)

    def _is_intact(self, name: str) -> bool:
        path = self._folder / name
        if name not in self._layouts or path.is_symlink() or not path.is_file():
            return False
        return path.stat().st_size >= self._layouts[name].size(self._rows[name])

    def rows(self, part: PartName) -> int:
        return self._rows[part_files(part)[0]]

    def puzzles(self, part: PartName) -> Integers:
        return self._read(part_files(part)[0])

    def solutions(self, part: PartName) -> Integers:
        return self._read(part_files(part)[1])

    def stocked_worlds(self) -> int:
        return len(np.unique(self._read(STOCK_WORLDS)))

    def add(self, world: int, parts: Mapping[PartName, tuple[Integers, Integers]]) -> None:
        """Append the puzzles and solutions of each part. A kill keeps all of them or none."""
        arrays: dict[str, Integers] = {}
        for part, (puzzles, solutions) in parts.items():
            columns = puzzles, solutions, np.full(len(puzzles), world)
            arrays.update(zip(part_files(part), columns, strict=True))
        self._append({name: array for name, array in arrays.items() if len(array)})

    def add_stock(self, world: int, grids: Integers) -> None:
        self._append({STOCK: grids, STOCK_WORLDS: np.full(len(grids), world)})

    def _read(self, name: str) -> Integers:
        layout, rows = self._layouts[name], self._rows[name]
        if not rows:
            return np.empty((0, *layout.row_shape), layout.dtype)
        return layout.map(self._folder / name, rows)

    def _append(self, arrays: dict[str, Integers]) -> None:
        for name, array in arrays.items():
            layout = self._layouts[name]
            with (self._folder / name).open("ab") as file:
                if not file.tell():
                    file.write(layout.header(0))
                file.write(np.ascontiguousarray(array, layout.dtype).data)
        self._unsynced.update(arrays)
        # One assignment, so that Ctrl-C cannot leave the files of a part out of step.
        self._rows = self._rows + Counter({name: len(array) for name, array in arrays.items()})
        if time.monotonic() - self._checkpoint_time > _SECONDS_BETWEEN_CHECKPOINTS:
            self.checkpoint()

    def checkpoint(self) -> None:
        while self._unsynced:
            with (self._folder / self._unsynced.pop()).open("r+b") as file:
                os.fsync(file.fileno())
        journal = _Journal(plan=self.plan, rows=self._rows)
        write_atomically(self._folder / _JOURNAL, journal.model_dump_json())
        self._checkpoint_time = time.monotonic()

    def seal(self) -> None:
        """Give each file its final header, and write the manifest beside them."""
        self.checkpoint()
        files = {}
        for name in filter(self._rows.get, ARRAY_FILES):
            with (self._folder / name).open("r+b") as file:
                file.write(self._layouts[name].header(self._rows[name]))
                file.seek(0)
                digest = file_digest(file, "sha256").hexdigest()
                os.fsync(file.fileno())
            files[name] = FileRecord(rows=self._rows[name], sha256=digest)
        manifest = Manifest(**dict(self.plan), files=files).sealed()
        write_atomically(self._folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")


def write_dataset(
    folder: Path,
    world: World,
    recipe: Recipe,
    make_plan: Callable[[], Plan],
    fill: Callable[[Staging], None],
    force: bool,
) -> Dataset:
    """Build, resume or just open the dataset of this recipe. `fill` adds the rows still missing."""
    wanted = _identity(recipe, sources_of(world))
    staged = folder / STAGING
    if not force and not staged.exists() and _is_finished(folder, wanted, None):
        return open_dataset(folder)  # No lock, so the folder may be read-only.
    with sole_writer(folder):
        if staged.is_symlink():
            raise bad_input(f"{staged} is a link", hint="remove it, or choose another folder")
        if (staged / MANIFEST).exists():
            _publish(folder)
        journal = _read_journal(folder)
        resumes = journal is not None and not _differences(journal.plan, wanted)
        # A stopped --force is no leave to replace the finished dataset without one.
        replaces = not resumes or (folder / MANIFEST).exists()
        if replaces and not force and _is_finished(folder, wanted, journal):
            return open_dataset(folder)
        if journal is None or not resumes:
            journal = _Journal(plan=make_plan(), rows={})
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir()
        _complete(Staging(staged, world.board, journal), fill)
        _publish(folder)
    return open_dataset(folder)


def _complete(staging: Staging, fill: Callable[[Staging], None]) -> None:
    staging.checkpoint()
    try:
        fill(staging)
    except (KeyboardInterrupt, JobError):
        staging.checkpoint()
        raise
    staging.seal()


def sources_of(world: World) -> Sources:
    if world._sources is None:
        raise bad_input(f"{world.name} has no source text to store", hint="make it with `load`")
    return world._sources


def unfinished_recipe(folder: Path) -> Recipe | None:
    if (folder / STAGING / MANIFEST).exists():
        return read_manifest(folder / STAGING).recipe
    journal = _read_journal(folder)
    return journal.plan.recipe if journal else None


def _read_journal(folder: Path) -> _Journal | None:
    try:
        return _Journal.model_validate_json((folder / STAGING / _JOURNAL).read_bytes())
    except (OSError, ValueError):
        return None


def _identity(recipe: Recipe, sources: Sources) -> dict[str, object]:
    """What decides a dataset's puzzles. The paths by which its files were found do not."""
    rules = Path(sources.entry).name, [*sources.files.values()], sources.lets, sources.rules
    return {"rules": rules, **dict(recipe)}


def _differences(plan: Plan, wanted: dict[str, object]) -> str:
    held = _identity(plan.recipe, plan.sources)
    return ", ".join(key for key in wanted if held[key] != wanted[key])


def _is_finished(folder: Path, wanted: dict[str, object], journal: _Journal | None) -> bool:
    """Whether the folder holds the wanted dataset. If it holds anything else, it is refused."""
    if (folder / MANIFEST).exists():
        if differences := _differences(read_manifest(folder), wanted):
            title = f"{folder} already holds another dataset, which differs in {differences}"
            raise bad_input(title, hint=_CHOOSE_OR_FORCE)
        return True
    if journal and journal.rows.keys() - {STOCK, STOCK_WORLDS}:
        differences = _differences(journal.plan, wanted)
        title = f"{folder} holds an unfinished dataset, which differs in {differences}"
        raise bad_input(title, hint=f"repeat its command to resume it, {_CHOOSE_OR_FORCE}")
    if folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise bad_input(f"{folder} is not empty", hint=_CHOOSE_OR_FORCE)
    return False


def _publish(folder: Path) -> None:
    """Move the sealed files into place. After a kill, doing it again finishes the move."""
    staged = folder / STAGING
    manifest = read_manifest(staged)
    (staged / _JOURNAL).unlink(missing_ok=True)
    for name in (MANIFEST, BASELINES, *ARRAY_FILES):
        if name not in manifest.files:
            (folder / name).unlink(missing_ok=True)
        elif (staged / name).exists():
            (staged / name).replace(folder / name)
    (staged / MANIFEST).replace(folder / MANIFEST)
    shutil.rmtree(staged)
