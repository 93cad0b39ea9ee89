"""A dataset under construction, which a kill at any moment leaves complete or resumable.

Rows are appended to files in a hidden folder, beside a journal of how many are safely on disk and
of their checksums. The finished files then move up into the dataset's folder, the manifest last.
"""

import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from hashlib import file_digest
from pathlib import Path
from zlib import crc32

import numpy as np

from gw.compiler.grid import Board
from gw.compiler.support.files import keep_permissions, write_atomically
from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.worlds.datasets.store.arrays import HEADER_BYTES, Integers, blocks
from gw.worlds.datasets.store.manifest import (
    CACHES,
    MANIFEST,
    STAGING,
    FileRecord,
    Manifest,
    Outline,
    Record,
    read_manifest,
)
from gw.worlds.datasets.store.notes import read_note, write_note
from gw.worlds.datasets.store.parts import (
    ARRAY_FILES,
    PARTS,
    STOCK,
    STOCK_WORLDS,
    PartName,
    file_of,
    layout_of,
    part_files,
)

_JOURNAL = "journal.json"
_SECONDS_BETWEEN_CHECKPOINTS = 1.0


class Journal(Record):
    """`files` holds the number of rows of each file, and their CRC-32."""

    plan: Outline
    files: dict[str, tuple[int, int]] = {}
    bookmark: dict[str, int] = {}

    @property
    def has_puzzles(self) -> bool:
        return bool(self.files.keys() - {STOCK, STOCK_WORLDS})


def read_journal(folder: Path) -> Journal | None:
    return read_note(folder / STAGING / _JOURNAL, Journal)


class Staging:
    """The rows written so far. If any of them is damaged, there are none.

    No file here is ever mapped, since Windows cannot move one that is.
    """

    def __init__(self, folder: Path, board: Board, journal: Journal) -> None:
        self.plan = journal.plan
        self._folder, self._journal, self._cells = folder / STAGING, journal, board.size
        self._layouts = {n: layout_of(n, board, self.plan.most_worlds) for n in ARRAY_FILES}
        self._unwritten: dict[str, tuple[int, bytearray]] = {}  # With its place in the file.
        self._checkpoint_time = time.monotonic()
        if not all(map(self._is_intact, journal.files)):
            self._journal = Journal(plan=self.plan)
        for name, layout in self._layouts.items():
            if self._rows(name):
                os.truncate(self._folder / name, layout.size(self._rows(name)))
            else:
                (self._folder / name).unlink(missing_ok=True)

    @property
    def bookmark(self) -> dict[str, int]:
        """What came with the last rows that were added: their writer's place in its work."""
        return self._journal.bookmark

    def rows(self, part: PartName) -> int:
        return self._rows(file_of(part, "worlds"))

    @property
    def all_rows(self) -> int:
        return sum(map(self.rows, PARTS))

    def blocks(self, part: PartName, column: str) -> Iterator[Integers]:
        """One column of the rows so far, in pieces that are cheap to hold."""
        return self.read(file_of(part, column))

    def stocked_worlds(self) -> int:
        return max((int(owners[-1]) + 1 for owners in self.read(STOCK_WORLDS)), default=0)

    def add(
        self,
        world: int,
        parts: Mapping[PartName, Sequence[Integers]],
        bookmark: Mapping[str, int] | None = None,
    ) -> None:
        """Append each part's puzzles and solutions. A kill keeps all of them or none."""
        rows = {part: (*c, np.full(len(c[0]), world)) for part, c in parts.items()}
        self.add_rows(rows, self.bookmark if bookmark is None else bookmark)

    def add_rows(
        self,
        parts: Mapping[PartName, Sequence[Integers]],
        bookmark: Mapping[str, int],
        others: Mapping[str, Integers] | None = None,
    ) -> None:
        """The same for rows of several worlds, with every column and what goes into other files."""
        arrays = dict(others or {})
        for part, columns in parts.items():
            arrays.update(zip(part_files(part), columns, strict=True))
        self._append(arrays, dict(bookmark))

    def add_stock(self, world: int, grids: Integers) -> None:
        self._append({STOCK: grids, STOCK_WORLDS: np.full(len(grids), world)}, self.bookmark)

    def leave_out(self, part: PartName, reason: str) -> None:
        """Finish without this part. Like `count_dropped`, it is not journalled: call it last."""
        self.plan = self.plan.model_copy(update={"left_out": {**self.plan.left_out, part: reason}})

    def count_dropped(self, rows: Mapping[str, int]) -> None:
        """Record, by reason, how many rows were asked for or offered and are not there."""
        dropped = {reason: count for reason, count in rows.items() if count}
        self.plan = self.plan.model_copy(update={"dropped": dropped})

    def checkpoint(self) -> None:
        self._flush()
        write_note(self._folder / _JOURNAL, Journal, self._journal)
        self._checkpoint_time = time.monotonic()

    def seal(self) -> None:
        """Give each file its header, and write the manifest beside them."""
        self.checkpoint()
        unwanted = {name for part in self.plan.left_out for name in part_files(part)}
        files = {}
        for name in ARRAY_FILES:
            if (rows := self._rows(name)) and name not in unwanted:
                with (self._folder / name).open("r+b") as file:
                    file.write(self._layouts[name].header(rows))
                    file.flush()
                    os.fsync(file.fileno())
                files[name] = FileRecord(rows=rows, sha256=sha256_of(self._folder / name))
        manifest = Manifest(**dict(self.plan), files=files).sealed()
        write_atomically(self._folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")

    def _rows(self, name: str) -> int:
        return self._journal.files.get(name, (0, 0))[0]

    def _is_intact(self, name: str) -> bool:
        path, (rows, expected) = self._folder / name, self._journal.files[name]
        if name not in self._layouts or path.is_symlink() or not path.is_file():
            return False
        if path.stat().st_size < self._layouts[name].size(rows):
            return False
        checksum = 0
        for block in self.read(name):
            checksum = crc32(block.data, checksum)
        return checksum == expected

    def read(self, name: str) -> Iterator[Integers]:
        self._flush()
        layout = self._layouts[name]
        row = np.dtype((layout.dtype, layout.row_shape))
        for at in blocks(range(self._rows(name)), self._cells):
            offset = HEADER_BYTES + at.start * row.itemsize
            yield np.fromfile(self._folder / name, row, at.stop - at.start, offset=offset)

    def _flush(self) -> None:
        """Put the added rows on disk. After a Ctrl-C in here, doing it again is harmless."""
        for name, (offset, data) in self._unwritten.items():
            (self._folder / name).touch()
            with (self._folder / name).open("r+b") as file:
                file.seek(offset)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        self._unwritten = {}

    def _append(self, arrays: dict[str, Integers], bookmark: dict[str, int]) -> None:
        files = dict(self._journal.files)
        for name, array in arrays.items():
            if not len(array):
                continue
            layout, (rows, checksum) = self._layouts[name], files.get(name, (0, 0))
            data = np.ascontiguousarray(array, layout.dtype).tobytes()
            self._unwritten.setdefault(name, (layout.size(rows), bytearray()))[1].extend(data)
            files[name] = rows + len(array), crc32(data, checksum)
        # One assignment, so that Ctrl-C cannot leave the files and the bookmark out of step.
        self._journal = self._journal.model_copy(update={"files": files, "bookmark": bookmark})
        if time.monotonic() - self._checkpoint_time > _SECONDS_BETWEEN_CHECKPOINTS:
            self.checkpoint()


def is_sealed(folder: Path) -> bool:
    """Whether a whole dataset waits to move into the folder, or is half way there."""
    staged = folder / STAGING
    try:
        return all(
            sha256_of((staged if (staged / name).exists() else folder) / name) == record.sha256
            for name, record in read_manifest(staged).files.items()
        )
    except (InputError, OSError):
        return False


def publish(folder: Path) -> None:
    """Move the sealed files into place. After a kill, doing it again finishes the move."""
    staged = folder / STAGING
    wanted = read_manifest(staged).files
    arriving = [name for name in (*wanted, MANIFEST) if (staged / name).exists()]
    arrived = wanted.keys() - arriving
    for name in arriving:
        keep_permissions(folder / (name if (folder / name).exists() else MANIFEST), staged / name)
    _set_aside(folder, [n for n in (MANIFEST, *CACHES, *ARRAY_FILES) if n not in arrived])
    for name in arriving:
        (staged / name).replace(folder / name)
    shutil.rmtree(staged)


def _set_aside(folder: Path, names: list[str]) -> None:
    """Move all the old files away or none, so that nothing is renamed over one that is in use."""
    moved: list[tuple[Path, Path]] = []
    try:
        for path in filter(os.path.lexists, map(folder.joinpath, names)):
            if not path.is_dir():
                moved.append((path.replace(folder / STAGING / f"old.{path.name}"), path))
    except PermissionError as error:
        for aside, path in reversed(moved):
            aside.replace(path)
        raise JobError(
            f"cannot replace {error.filename}, which a program may have open;"
            " close it, and the same command finishes the build"
        ) from None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
