"""Reading puzzles in the Sudoku-Extreme CSV layout into a dataset."""

import csv
import re
from collections.abc import Iterator
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.text.notation import Notation, UnknownSymbol
from gw.compiler.text.reading import LINES_ABOVE_HEADER, PUZZLE_FIELDS, SOLUTION_FIELDS
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.worlds.datasets.builds.writing import sources_of, write_dataset
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import FingerprintSet, fingerprints, first_occurrences
from gw.worlds.datasets.store.manifest import Plan, Recipe, WorldRecord
from gw.worlds.datasets.store.sides import held_out_sizes
from gw.worlds.datasets.store.staging import Staging
from gw.worlds.loading import load

_WORLD_OF_SIZE = {16: "sudoku4", 36: "sudoku6", 81: "sudoku9"}
_COLUMNS = (("question", *PUZZLE_FIELDS), ("answer", *SOLUTION_FIELDS))
_BLOCK = 8_192
_STOCK = 1_024


class _Record(NamedTuple):
    place: str  # file:line
    question: str
    answer: str


def import_csv(
    source: str | Path,
    output: str | Path,
    *,
    world: World | str | Path | None = None,
    chars: str | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Dataset:
    """Import one CSV, whose last tenth becomes L0, or a folder's `train.csv` and `test.csv`.

    `world` defaults to the Sudoku of the questions' size. Every answer must obey it and agree with
    its question; whether it is the only answer is for the audit to prove.
    """
    source = Path(source)
    paths = [source / "train.csv" if source.is_dir() else source]
    if already_split := (source / "test.csv").exists():
        paths.append(source / "test.csv")
    rules = world if isinstance(world, World) else load(world or _world_by_size(paths[0]))
    notation = Notation(rules.board, chars)
    sizes = [0] * len(paths)
    for place, path in enumerate(paths):
        for puzzles, _ in _blocks(path, rules, notation):
            sizes[place] += len(puzzles)
            progress(0, 1, f"checked {sum(sizes):,} rows")
    total = sum(sizes)
    trained = sizes[0] if already_split else total - held_out_sizes(total).get("L0", 0)
    hashes = [*map(_sha256, paths), *([sha256(chars.encode()).hexdigest()] if chars else [])]
    recipe = Recipe(kind="imported", puzzles=total, imported_hash=" ".join(hashes))
    record = WorldRecord(rules=tuple(rule.name for rule in rules.added))
    plan = Plan(recipe=recipe, engine=None, sources=sources_of(rules), worlds=(record,))

    def fill(staging: Staging) -> None:
        done, written = 0, staging.rows("train") + staging.rows("L0")
        seen = FingerprintSet()
        blocks = (block for path in paths for block in _blocks(path, rules, notation))
        for puzzles, solutions in blocks:
            held_out = np.arange(done, done + len(puzzles)) >= trained
            if not already_split:
                prints = fingerprints(puzzles)
                seen.add(prints[~held_out])
                held_out &= ~seen.holds(prints)
            done += len(puzzles)
            if done > written:
                train = puzzles[~held_out], solutions[~held_out]
                staging.add(0, {"train": train, "L0": (puzzles[held_out], solutions[held_out])})
            progress(done, total, "")
        if not staging.stocked_worlds():
            grids = np.concatenate([*staging.blocks("train", "solutions")])[
                :: max(1, staging.rows("train") // _STOCK)
            ][:_STOCK]
            staging.add_stock(0, grids[first_occurrences(fingerprints(grids))])

    return write_dataset(Path(output), rules, recipe, lambda: plan, fill, force)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _world_by_size(path: Path) -> str:
    first = next(_records(path))
    size = len(re.sub(r"[\s,|]", "", first.question))
    if size not in _WORLD_OF_SIZE:
        cause, hint = f"no Sudoku has {size} cells", "name the puzzles' rules with --world"
        raise _misread(first, "question", cause, hint)
    return _WORLD_OF_SIZE[size]


def _blocks(path: Path, world: World, notation: Notation) -> Iterator[tuple[Integers, Integers]]:
    records = _records(path)
    while block := list(islice(records, _BLOCK)):
        puzzles = _grids(notation, block, "question")
        solutions = _grids(notation, block, "answer")
        _require((solutions != BLANK).all(axis=1), block, "the answer has a blank")
        agrees = ((puzzles == BLANK) | (puzzles == solutions)).all(axis=1)
        _require(agrees, block, "the answer changes a given of the question")
        hint = "if the puzzles have other rules, name them with --world"
        for rule in world.rules:
            verdicts = obeyed(rule.constraints, solutions, len(world.board.symbols))
            _require(verdicts, block, f"the answer breaks `{rule.name}` of {world.name}", hint)
        yield puzzles, solutions


def _require(holds: NDArray[np.bool_], block: list[_Record], fault: str, hint: str = "") -> None:
    if not holds.all():
        raise bad_input(f"{block[holds.argmin()].place}: {fault}", hint=hint)


def _grids(notation: Notation, block: list[_Record], column: str) -> Integers:
    size = notation.board.size
    grids = np.empty((len(block), size), np.int16)
    for grid, record in zip(grids, block, strict=True):
        text = getattr(record, column)
        try:
            cells = notation.cells(text)
        except UnknownSymbol as error:
            raise _misread(record, column, str(error), error.hint) from None
        if len(cells) != size:
            raise _misread(record, column, f"it has {len(cells)} cells, not {size}", "")
        grid[:] = cells
    return grids


def _misread(record: _Record, column: str, cause: str, hint: str) -> InputError:
    if "E+" in getattr(record, column).upper():
        hint = "a spreadsheet has rounded it as a number; load that column as text"
    return bad_input(f"{record.place}: the {column} is no grid: {cause}", hint=hint)


def _records(path: Path) -> Iterator[_Record]:
    """The rows of a file that may be far larger than memory."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            above, separator, columns = _header(path, file)
            rows, found = csv.reader(file, delimiter=separator, skipinitialspace=True), False
            for row in rows:
                question, answer = (row[c].strip() if c < len(row) else "" for c in columns)
                if "".join(row).strip() and not _is_comment(row[0], question, answer):
                    found = True
                    yield _Record(f"{path}:{above + rows.line_num}", question, answer)
    except UnicodeDecodeError:
        raise bad_input(f"{path} is not UTF-8 text", hint="save it as UTF-8") from None
    except csv.Error as error:
        raise bad_input(f"{path} is broken CSV: {error}") from None
    except OSError as error:
        raise bad_input(f"cannot read {path}: {error.strerror}") from None
    if not found:
        raise bad_input(f"{path} has a header and no puzzles")


def _is_comment(first: str, question: str, answer: str) -> bool:
    """A source such as `#12` starts like a comment, but its row goes on to two grids."""
    has_grids = first not in (question, answer) and len(question) == len(answer) > 0
    return first.startswith("#") and not has_grids


def _header(path: Path, file: TextIO) -> tuple[int, str, list[int]]:
    """The header's line, its separator and the places of the question and the answer."""
    for number, line in enumerate(islice(file, LINES_ABOVE_HEADER), 1):
        separator = max(",;\t|", key=line.count)
        titles = next(csv.reader([line.lower()], delimiter=separator, skipinitialspace=True), [])
        places = {title.strip(): place for place, title in enumerate(titles)}
        found = [[places[name] for name in names if name in places] for names in _COLUMNS]
        if all(found):
            return number, separator, [choices[0] for choices in found]
    hint = "the layout is source,question,answer,rating"
    raise bad_input(f"{path}:1: no header names a `question` and an `answer` column", hint=hint)
