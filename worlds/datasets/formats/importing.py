"""Reading puzzles in the Sudoku-Extreme CSV layout into a dataset."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import numpy as np

from gw.compiler.queries.solving import uniqueness_prover
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.writing import sources_of, write_dataset
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.formats.csv_rows import CsvBlock, checked_blocks, sudoku_for
from gw.worlds.datasets.formats.partition import DROPPED, Partition
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import distinct_grids, fingerprints
from gw.worlds.datasets.store.manifest import Outline, Recipe, WorldRecord
from gw.worlds.datasets.store.parts import PartName
from gw.worlds.datasets.store.sides import LEAST_VALIDATION, TEST, TRAIN, VALIDATION, sides_of
from gw.worlds.datasets.store.staging import Staging, sha256_of
from gw.worlds.loading import as_world

_PARTS: dict[PartName, int] = {"train": TRAIN, "validation": VALIDATION, "L0": TEST}
_SIDE_OF_NAME = (
    dict.fromkeys(("train", "training"), TRAIN)
    | dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION)
    | dict.fromkeys(("test", "testing", "eval", "holdout", "heldout", "held"), TEST)
    | dict.fromkeys(("l0", "l1", "l2", "l3"), TEST)
)
_UNNAMED = -2
_AMBIGUOUS = "the puzzle has several solutions"
_STOCK = 1_024
# So many rows are proved before the parts are chosen. The rest wait for the step that can resume.
_PROVED_FIRST = 32_768


def import_csv(
    source: str | Path,
    output: str | Path,
    *,
    world: World | str | Path | None = None,
    chars: str | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Dataset:
    """Import one CSV, or a folder's `train.csv`, `validation.csv` and `test.csv`.

    A row keeps the part that its file or its `split` or `source` column names, and a missing part
    is taken from training. Rows with several solutions, repeats and overlaps are left out and
    counted. `world` defaults to the Sudoku of the questions' size.
    """
    files = _files(Path(source))
    rules = as_world(world or sudoku_for(next(iter(files))))
    characters = sum(path.stat().st_size for path in files if path.exists())
    are_unique = uniqueness_prover(rules, expected=characters // (2 * rules.board.size) + 1)

    def blocks() -> Iterator[tuple[slice, CsvBlock, int]]:
        done = 0
        for path, side in files.items():
            for block in checked_blocks(path, rules, chars):
                yield slice(done, done := done + len(block.labels)), block, side

    columns = []
    for at, (puzzles, solutions, labels), side in blocks():
        unique = are_unique(puzzles) if at.start < _PROVED_FIRST else np.ones(len(labels), np.bool_)
        prints = fingerprints(puzzles), fingerprints(solutions)
        columns.append((_named_sides(labels, side), *prints, sides_of(solutions), unique))
        progress(0, 0, f"checked {at.stop:,} rows")
    named, puzzle_prints, solution_prints, usual, unique = map(
        np.concatenate, zip(*columns, strict=True)
    )
    # Where a file says which rows are for training, no other row is.
    named[named == _UNNAMED] = TEST if TRAIN in named else TRAIN
    partition = Partition(named, puzzle_prints, solution_prints)
    partition.drop(~unique, _AMBIGUOUS)
    partition.drop_overlaps()
    _require_training(source, partition, named, rules)
    partition.hold_out(usual, with_test=TEST not in named)

    hashes = [*map(sha256_of, files), *([sha256(chars.encode()).hexdigest()] if chars else [])]
    recipe = Recipe(
        kind="imported", puzzles=len(named), imported_hash=" ".join(hashes), strict=True
    )
    record = WorldRecord(rules=tuple(rule.name for rule in rules.added))
    plan = Outline(recipe=recipe, engine=None, sources=sources_of(rules), worlds=(record,))

    def fill(staging: Staging) -> None:
        for at, (puzzles, solutions, _), _ in blocks():
            if at.stop > staging.bookmark.get("rows", 0):
                sides, late = partition.sides[at].copy(), staging.bookmark.get("ambiguous", 0)
                if at.start >= _PROVED_FIRST:
                    kept = np.flatnonzero(sides != DROPPED)
                    ambiguous = kept[~are_unique(puzzles[kept])]
                    sides[ambiguous], late = DROPPED, late + len(ambiguous)
                parts = {p: (puzzles[sides == s], solutions[sides == s]) for p, s in _PARTS.items()}
                staging.add(0, parts, bookmark={"rows": at.stop, "ambiguous": late})
            progress(at.stop, len(named), "")
        _finish(staging, dict(partition.dropped), had_test=TEST in named)

    return write_dataset(Path(output), rules, recipe, lambda: plan, fill, force)


def _files(source: Path) -> dict[Path, int]:
    """Each file, with the side that its name gives it."""
    if not source.is_dir():
        return {source: _UNNAMED}
    found = {path.name.lower(): path for path in sorted(source.iterdir())}
    files = {found[f"{n}.csv"]: side for n, side in _SIDE_OF_NAME.items() if f"{n}.csv" in found}
    return files or {source / "train.csv": TRAIN}


def _named_sides(labels: list[str], side_of_file: int) -> Integers:
    """A row is held out if its own label or its file's name says so."""
    sides = np.array([_SIDE_OF_NAME.get(label, side_of_file) for label in labels], np.int8)
    return np.where(sides == TRAIN, np.int8(max(side_of_file, TRAIN)), sides)


def _require_training(
    source: str | Path, partition: Partition, named: Integers, world: World
) -> None:
    if TRAIN not in named:
        hint = "import the folder that holds train.csv too; `gw solve` reads these rows as they are"
        raise bad_input(
            f"{source} has only held-out rows, and a dataset needs training rows", hint=hint
        )
    if not partition.count(TRAIN):
        title = f"every training puzzle of {source} has several solutions in {world.name}"
        raise bad_input(title, hint="if the puzzles have more rules, name them with --world")


def _finish(staging: Staging, dropped: dict[str, int], had_test: bool) -> None:
    if not staging.stocked_worlds():
        step = max(1, staging.rows("train") // _STOCK)
        grids = np.concatenate([block[::step] for block in staging.blocks("train", "solutions")])
        staging.add_stock(0, distinct_grids(grids)[:_STOCK])
    dropped[_AMBIGUOUS] += staging.bookmark["ambiguous"]
    if (few := staging.rows("validation")) < LEAST_VALIDATION:
        reason = f"it would have fewer than {LEAST_VALIDATION} puzzles"
        staging.leave_out("validation", reason)
        dropped["validation is too small to use"] = few
    if not staging.rows("L0"):
        cause = "every test row was left out" if had_test else "there are too few solution grids"
        staging.leave_out("L0", cause)
    staging.count_dropped(dropped)
