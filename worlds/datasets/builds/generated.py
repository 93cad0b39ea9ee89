"""Filling the dataset of `gw dig -o` from a generator: puzzles with clues of their own."""

import json
from collections.abc import Iterator
from itertools import chain
from math import isqrt
from pathlib import Path
from typing import cast

import numpy as np

from gw.compiler.digging import SymmetryName
from gw.compiler.support.jobs import JobError
from gw.compiler.world import NULL_TOKEN, World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.dug import LEAST_GRIDS, parts_left_out, rows_wanted
from gw.worlds.datasets.builds.row_digging import Work
from gw.worlds.datasets.builds.writing import sources_of, write_dataset
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store import generated
from gw.worlds.datasets.store.clue_tokens import Genre
from gw.worlds.datasets.store.fingerprints import fingerprints
from gw.worlds.datasets.store.manifest import Outline, Recipe, WorldRecord
from gw.worlds.datasets.store.parts import CLUE_FILES, TEXTS, TOKENS, WORDS, PartName
from gw.worlds.datasets.store.sides import held_out_sizes, side_of_part, sides_of
from gw.worlds.datasets.store.staging import Staging
from gw.worlds.generating import GeneratedPuzzle, generate

_MOST_IDLE = 300  # Puzzles in a row that no part can take, before the generator counts as spent.
_DRAWS_A_GRID = 4
_ENDLESS = 2**48


def write_generated(world: World, output: Path, recipe: Recipe, work: Work) -> Dataset:
    sizes = held_out_sizes(recipe.puzzles)
    probed: list[GeneratedPuzzle] = []

    def puzzles(start: int, jobs: int | None) -> Iterator[GeneratedPuzzle]:
        return generate(
            world,
            range(start, _ENDLESS),
            symmetry=cast(SymmetryName, recipe.symmetry),
            difficulty=recipe.difficulty,
            minimal=recipe.minimal and recipe.difficulty is not None,
            all_clues=recipe.all_clues,
            seed=recipe.seed,
            engine=work.engine,
            jobs=jobs,
            timeout=work.deadline.remaining,
        )

    def make_plan() -> Outline:
        # A generator that cannot succeed fails here, before anything is replaced.
        wanted = max((LEAST_GRIDS[part] for part in sizes), default=1)
        grids = _grids_at_least(wanted, puzzles(0, None), probed, work)
        return Outline(
            recipe=recipe,
            engine=work.engine,
            left_out=parts_left_out(grids if grids < wanted else _ENDLESS, recipe.puzzles),
            sources=sources_of(world),
            worlds=(WorldRecord(rules=tuple(rule.name for rule in world.added)),),
        )

    def fill(staging: Staging) -> None:
        start = staging.bookmark.get("next", 0)
        stream = chain(probed[start:], puzzles(max(start, len(probed)), work.jobs))
        _Dealer(world, staging, rows_wanted(staging.plan), work).deal(stream)

    return write_dataset(output, world, recipe, make_plan, fill, work.force)


def _grids_at_least(
    wanted: int, puzzles: Iterator[GeneratedPuzzle], probed: list[GeneratedPuzzle], work: Work
) -> int:
    """`wanted`, or else how many solutions turned up. A generator's taste cannot be counted.

    Among fewer grids than that, three times its root in draws would nearly always bring a repeat.
    """
    grids = set()
    while len(probed) < _DRAWS_A_GRID * wanted:
        work.progress(0, 1, "looking at the solutions")
        probed.append(next(puzzles))
        grids.add(probed[-1].solution.cells)
        if len(grids) == wanted or len(probed) == len(grids) > 3 * isqrt(wanted) + 2:
            return wanted
    return len(grids)


class _Dealer:
    """Gives each new puzzle to the part on its solution's side, while that has room."""

    def __init__(
        self, generator: World, staging: Staging, rows: dict[PartName, int], work: Work
    ) -> None:
        self._generator, self._staging, self._rows, self._work = generator, staging, rows, work
        self._genre = Genre(generator)
        self._by_side = {side_of_part(part): part for part in rows}
        self._ids: dict[str, int] = {}
        self._first: dict[str, int] = {}
        self._seen: set[int] = set()
        if any(map(staging.rows, rows)):
            self._recall()

    def _recall(self) -> None:
        staging = self._staging
        arrays = (np.concatenate([*staging.read(name)]) for name in CLUE_FILES)
        worlds = generated.GeneratedWorlds(self._generator, *arrays)
        self._ids = {token: number for number, token in enumerate(worlds.vocabulary)}
        self._first = _line_numbers(worlds.text(0))
        for part in self._rows:
            columns = (staging.blocks(part, column) for column in ("puzzles", "worlds"))
            for block in zip(*columns, strict=True):
                self._seen.update(worlds.fingerprints(*block).tolist())

    def deal(self, puzzles: Iterator[GeneratedPuzzle]) -> None:
        staging, total = self._staging, sum(self._rows.values())
        number, idle = staging.bookmark.get("next", 0), 0
        while len(self._seen) < total and idle < _MOST_IDLE:
            self._work.deadline.check()
            self._work.progress(len(self._seen), total, "")
            number += 1
            idle = 0 if self._take(next(puzzles), number) else idle + 1
        if not staging.rows("train"):
            raise JobError(f"{self._generator.name} gave no puzzle that training may have")
        for part in (part for part in self._rows if not staging.rows(part)):
            staging.leave_out(part, "the generator gave no solution that is set apart for it")
        staging.count_dropped({"the generator gave no more new ones": total - len(self._seen)})

    def _take(self, puzzle: GeneratedPuzzle, number: int) -> bool:
        board, own = self._generator.board, puzzle.givens.board
        if (own.height, own.width, own.symbols) != (board.height, board.width, board.symbols):
            title = f"a layout of {self._generator.name} changes its grid or its symbols"
            raise bad_input(title, hint="a dataset has one of each: fix that layout with --let")
        givens, solution = (np.array([grid.cells]) for grid in (puzzle.givens, puzzle.solution))
        part = self._by_side.get(int(sides_of(solution)[0]), "train")
        if self._staging.rows(part) == self._rows[part]:
            return False
        placed = self._genre.tokens(generated.puzzle_world(self._generator, puzzle.text))
        key = (int(fingerprints(givens)[0]) + generated.clues_hash(placed)) % 2**64
        if key in self._seen:
            return False
        tokens = dict.fromkeys((NULL_TOKEN, *(token for _, token in placed)))
        new = [token for token in tokens if token not in self._ids]
        self._ids |= {token: place for place, token in enumerate(new, len(self._ids))}
        words = "".join(f"{json.dumps(token)}\n" for token in new)
        files = {
            TEXTS: generated.text_record(puzzle.text, len(puzzle.clues), self._first),
            TOKENS: generated.token_record(placed, self._ids, board.size),
            WORDS: np.frombuffer(words.encode(), np.int8),
        }
        row = givens, solution, np.array([len(self._seen)])
        self._staging.add_rows({part: row}, {"next": number}, files)
        self._first = self._first or _line_numbers(puzzle.text)
        self._seen.add(key)
        return True


def _line_numbers(text: str) -> dict[str, int]:
    return {line: number for number, line in enumerate(text.split("\n"))}
