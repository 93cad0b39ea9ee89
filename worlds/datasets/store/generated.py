"""The worlds of a generated dataset, in which each row has one of its own: its text and tokens."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from gw.compiler.grid import HOLE, Board
from gw.compiler.support.jobs import derive_seed
from gw.compiler.world import World
from gw.dsl.program import is_library, library_name
from gw.dsl.sources import Sources
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.clue_tokens import Genre, Placed
from gw.worlds.datasets.store.fingerprints import Fingerprints, fingerprints
from gw.worlds.loading import restore

_WORLDS_KEPT = 256


def json_line(value: object) -> Integers:
    return np.frombuffer(f"{json.dumps(value, separators=(',', ':'))}\n".encode(), np.int8)


def text_record(text: str, clues: int, first: Mapping[str, int]) -> Integers:
    """A line that the dataset's `first` text has is kept as its number there."""
    return json_line([clues, [first.get(line, line) for line in text.split("\n")]])


def token_record(placed: Iterable[Placed], ids: Mapping[str, int], cells: int) -> Integers:
    return np.array([*(ids[token] * cells + cell for cell, token in placed), 0], np.int64)


def puzzle_world(generator: World, text: str) -> World:
    """A puzzle's text, loaded with the library's files as they were when it was generated."""
    sources, entry = generator._sources, f"{generator.name}.gw"
    assert sources is not None
    library = {name: held for name, held in sources.files.items() if is_library(name)}
    targets = {library_name(name): name for name in library}
    imports = {**sources.imports, entry: targets}
    return restore(Sources(entry, {entry: text, **library}, imports))


def clues_hash(placed: Iterable[Placed]) -> int:
    """It depends on no numbering of the tokens, so it is the same in every dataset."""
    return sum(_token_hash(*each) for each in placed) % 2**64


@lru_cache(maxsize=1 << 16)
def _token_hash(cell: int, token: str) -> int:
    return derive_seed("clue", cell, token)


class GeneratedWorlds:
    """`words` and `texts` are JSON lines. `tokens` has each world's, and then a 0."""

    def __init__(
        self, generator: World, texts: Integers, tokens: Integers, words: Integers
    ) -> None:
        self._generator, self._texts, self._tokens = generator, texts, tokens
        self.board = replace(generator.board, holes=())
        self.vocabulary = tuple(map(json.loads, words.tobytes().splitlines()))
        self._text_starts = _starts(texts == ord("\n"))
        self._token_starts = _starts(tokens == 0)
        self.world = lru_cache(_WORLDS_KEPT)(self._load)

    def __len__(self) -> int:
        return len(self._text_starts) - 1

    @property
    def is_consistent(self) -> bool:
        known = self._tokens.max() // self.board.size < len(self.vocabulary)
        return bool(known) and len(self._token_starts) == len(self._text_starts)

    @cached_property
    def genre(self) -> Genre:
        return Genre(self._generator)

    def text(self, index: int) -> str:
        lines = self._record(index)[1]
        return "\n".join(self._first[line] if isinstance(line, int) else line for line in lines)

    def clue_count(self, index: int) -> int:
        return self._record(index)[0]

    def placed(self, index: int) -> list[Placed]:
        start, stop = self._token_starts[index : index + 2]
        codes = (divmod(code, self.board.size) for code in self._tokens[start : stop - 1].tolist())
        return [(cell, self.vocabulary[token]) for token, cell in codes]

    def board_of(self, index: int) -> Board:
        holes = tuple(cell for cell, token in self.placed(index) if token == HOLE)
        return replace(self.board, holes=holes)

    def fingerprints(self, puzzles: Integers, worlds: Integers) -> Fingerprints:
        clues = [clues_hash(self.placed(index)) for index in worlds.tolist()]
        return fingerprints(puzzles) + np.array(clues, np.uint64)

    def ids(self, worlds: Integers) -> Integers:
        """The tokens at each cell of these worlds, padded with 0: (worlds, cells, layers)."""
        starts, cells = self._token_starts[worlds], self.board.size
        counts = self._token_starts[worlds + 1] - 1 - starts
        rows = np.repeat(np.arange(len(worlds)), counts)
        at = np.arange(len(rows)) + (starts - np.cumsum(counts) + counts)[rows]
        tokens, where = np.divmod(self._tokens[at], cells)
        spots = rows * cells + where
        ids = np.zeros((len(worlds) * cells, self.layers), np.int64)
        ids[spots, np.arange(len(spots)) - np.searchsorted(spots, spots)] = tokens
        return ids.reshape(len(worlds), cells, self.layers)

    @cached_property
    def layers(self) -> int:
        """The most tokens that stand at one cell."""
        cells = np.where(self._tokens == 0, -1, self._tokens % self.board.size)
        changes = np.flatnonzero((cells[1:] != cells[:-1]) | (cells[1:] < 0))
        return int(np.diff(changes, prepend=-1).max(initial=1))

    @cached_property
    def _first(self) -> list[str]:
        return [str(line) for line in self._record(0)[1]]

    def _record(self, index: int) -> tuple[int, list[int | str]]:
        start, stop = self._text_starts[index : index + 2]
        count, lines = json.loads(self._texts[start:stop].tobytes())
        return count, lines

    def _load(self, index: int) -> World:
        return puzzle_world(self._generator, self.text(index))


def _starts(is_end: NDArray[np.bool_]) -> Integers:
    return np.concatenate([[0], np.flatnonzero(is_end) + 1])
