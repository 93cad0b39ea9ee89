"""Finding the grid that a language model gives as its answer.

Thoughts are cut out, then the last answer tags are chosen, then markup becomes white space, and
the last block of rows is the grid. Every pattern is bounded, so the time is linear in the text.
A copy of the puzzle, or a list of the symbols, is no attempt at the grid.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gw.compiler.grid import BLANK, HOLE, Cells, Grid
from gw.compiler.support.chunks import chunks

# Full-width characters, and the minus sign.
_PLAIN = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_THOUGHT = (
    r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratchpad|analysis|reflection)"
)
_THOUGHT_MARK = re.compile(
    rf"(?P<opens>[<◁] ?{_THOUGHT}(?: [^<>\n]{{0,60}})?[>▷]|\[think\]"
    rf"|<\|(?:begin|start)_(?:of_)?{_THOUGHT}\|>"
    rf"|<\|channel\|?>{_THOUGHT})"
    rf"|[<◁] ?/ ?{_THOUGHT} ?[>▷]|\[/think\]|<\|end_(?:of_)?{_THOUGHT}\|>"
    r"|<\|channel\|>final|<channel\|>",
    re.IGNORECASE,
)
_ANSWER_TAG = re.compile(r"<\s{0,3}(/?)\s{0,3}answer\s{0,3}>", re.IGNORECASE)
# Models quote the prompt's instruction, and its tags hold no answer.
_QUOTED = re.compile(r"\W*+(?:and\W*+)?", re.IGNORECASE)
_ROW_BREAK = re.compile(r"\\\\(?:\[[\w.]{1,8}\])?|\\n(?![a-z])|<br ?/?>|</tr>|[;,.] (?=[Rr]ow \d)")
_MARKUP = re.compile(
    r"\\(?:begin\{(?:array|tabular)\}|c(?:mid)?line)\{(?:[^{}\n]|\{[^{}\n]{0,9}\}){0,200}+\}"
    r"|\\(?:begin|end|color|textcolor)\{[\w*]{1,20}\}|\\[a-zA-Z]+"  # LaTeX
    r"|<[/|]?[a-zA-Z][^<>\n]{0,60}>|\[/?(?:EOS|PAD|SEP|INST|END)\]"  # Tags and special tokens
    r"|```[a-zA-Z]{0,12}$",
    re.MULTILINE,
)
_WORD = re.compile(r"(?:(?<!\w)-)?[^\W_]\w*|_\w+|[:=]")
_WORD_OR_HOLE = re.compile(f"{_WORD.pattern}|{HOLE}")
_BLANK_MARKS = frozenset("._?·0")
_WORD_OR_BLANK = re.compile(rf"[._?·]|(?:(?<!\w)-)?[^\W_]\w*|{HOLE}")
_NUMBER = re.compile(r"-?\d+")
# A model that checks its grid lists these too, and they would read as the grid turned over.
_OTHER_GROUP = re.compile(r"\W*+(?:col|c\d|box|block|region|diag)", re.IGNORECASE)


class _Line(NamedTuple):
    """The cells on a line. A `bare` line has nothing else, and another has words around a row."""

    cells: list[str]
    bare: bool


def read_answer(puzzle: Grid, response: str) -> Cells | None:
    """The grid that a response settles on, or None if that is not a whole grid of this board."""
    reader = _Reader(puzzle)
    text = _without_thoughts(response.translate(_PLAIN).replace("\\_", "_"))
    for inside, closed in reversed(list(_tagged(text))):
        if reader.blocks(inside) or (closed and not _QUOTED.fullmatch(inside)):
            return reader.last_grid(inside, alone=True)
    return reader.last_grid(text, alone=False)


def _without_thoughts(text: str) -> str:
    """A thought may never close, or have been opened by the chat template before the text."""
    kept: list[str] = []
    start, thinking = 0, False
    for mark in _THOUGHT_MARK.finditer(text):
        if mark["opens"] and not thinking:
            kept.append(text[start : mark.start()])
        elif not thinking:
            kept.clear()
        start, thinking = mark.end(), bool(mark["opens"])
    return "\n".join(kept if thinking else [*kept, text[start:]])


def _tagged(text: str) -> Iterator[tuple[str, bool]]:
    """What follows each opening tag, and whether a closing tag ends it."""
    _, *pieces = _ANSWER_TAG.split(text)
    slashes, texts = pieces[::2], pieces[1::2]
    for slash, inside, next_slash in zip(slashes, texts, [*slashes[1:], ""], strict=False):
        if not slash:
            yield inside, bool(next_slash)


class _Reader:
    def __init__(self, puzzle: Grid) -> None:
        board = puzzle.board
        names = [str(symbol).translate(_PLAIN) for symbol in board.symbols]
        self._board = board
        self._fold = str.lower if len(set(map(str.lower, names))) == len(names) else str
        self._places = {self._fold(name): place for place, name in enumerate(names)}
        self._word = _WORD_OR_HOLE if board.holes else _WORD
        if board.holes:
            self._places[HOLE] = 0
        self._compact = all(len(name) == 1 for name in names)
        self._signed = any(name.startswith("-") for name in names)
        self._alphabet = [self._fold(name) for name in names]
        self._givens = [None if cell == BLANK else self._alphabet[cell] for cell in puzzle.cells]
        for hole in board.holes:
            self._givens[hole] = HOLE

    def last_grid(self, text: str, *, alone: bool) -> Cells | None:
        """With `alone`, as between answer tags, the block may hold nothing but the grid."""
        size = self._board.size
        for block in reversed(self.blocks(text)):
            block = block if alone else self._without_alphabets(block)
            bare = [line for line in block if line.bare]
            bare_cells = sum(len(line.cells) for line in bare)
            rows = [line.cells for line in (bare if bare_cells >= size else block)]
            cells = [cell for row in rows for cell in row][-size:]
            if len(rows) == self._board.height + 1 and "|" in text and self._is_header(rows[0]):
                del rows[0]
            taken = 0
            while rows and (alone or taken < size):
                taken += len(rows.pop())
            if taken == size:
                holes = tuple(at for at, cell in enumerate(cells) if cell == HOLE)
                known = holes == self._board.holes and all(cell in self._places for cell in cells)
                return tuple(self._places[cell] for cell in cells) if known else None
            # A broken grid withdraws the ones before it. A remark about a row or two does not.
            if taken > size or bare_cells >= self._board.width:
                return None
        return None

    def blocks(self, text: str) -> list[list[_Line]]:
        """The runs of lines that hold cells. Prose ends a run, and a ruler or a gap does not."""
        blocks: list[list[_Line]] = [[]]
        lines = _MARKUP.sub(" ", _ROW_BREAK.sub("\n", text)).splitlines()
        copied = self._copies_of_puzzle(lines)
        for number, line in enumerate(lines):
            if number in copied:
                blocks.append([])
                continue
            if not (words := self._word.findall(self._fold(line))) or set(words) <= {":", "="}:
                continue
            found = self._line(words, len(blocks[-1]))
            if found and (found.bare or not _OTHER_GROUP.match(line)):
                blocks[-1].append(found)
            elif blocks[-1]:
                blocks.append([])
        return [block for block in blocks if block]

    def _copies_of_puzzle(self, lines: list[str]) -> set[int]:
        """The numbers of the lines that restate it, blanks and all, on one line or a row a line."""
        givens, width = self._givens, self._board.width
        if None not in givens:
            return set()
        rows = list(chunks(givens, width))
        spelt = {n: cells for n, line in enumerate(lines) if (cells := self._with_blanks(line))}
        copied = {n for n, cells in spelt.items() if cells[-len(givens) :] == givens}
        numbers = list(spelt)
        for start in range(len(numbers) - len(rows) + 1):
            run = numbers[start : start + len(rows)]
            if all(spelt[n][-width:] == row for n, row in zip(run, rows, strict=True)):
                copied.update(run)
        return copied

    def _with_blanks(self, line: str) -> list[str | None]:
        words = _WORD_OR_BLANK.findall(self._fold(line))
        cells = (cell for w in words for cell in ([w] if w in _BLANK_MARKS else self._cells(w)))
        return [None if c in _BLANK_MARKS and c not in self._places else c for c in cells]

    def _without_alphabets(self, block: list[_Line]) -> list[_Line]:
        """The symbols in order, at a block's end, are a remark unless they can be a grid's row."""
        cells, size = [cell for line in block for cell in line.cells], self._board.size
        rest = []
        if any(line.cells != self._alphabet for line in block):
            spare, odd = divmod(len(cells) - size, len(self._alphabet))
            if odd or spare < 1 or any(line.cells != self._alphabet for line in block[-spare:]):
                return block
            rest = block[:-spare]
        pairs = zip(self._givens, cells[-size:], strict=False)
        fits = len(cells) >= size and all(given in (None, cell) for given, cell in pairs)
        # The spare line may be the first, as a header is. The givens tell, if there are any.
        is_row = fits and (any(self._givens) or not rest or self._is_header(block[0].cells))
        return block if is_row else rest

    def _line(self, words: list[str], lines_above: int) -> _Line | None:
        runs: list[list[str]] = [[]]
        for word in words:
            if self._cells(word):
                runs[-1].append(word)
            else:
                runs.append([])
        width, size = self._board.width, self._board.size
        for run in filter(None, reversed(runs)):
            cells = [cell for word in run for cell in self._cells(word)]
            rest = cells[len(self._cells(run[0])) :]
            if len(rest) == width and run[0] in (str(lines_above), str(lines_above + 1)):
                cells = rest  # The row's number stood before it.
            if len(runs) == 1 or len(cells) in (width, size):
                return _Line(cells, bare=len(runs) == 1 or len(cells) == size)
        return None

    def _cells(self, word: str) -> list[str]:
        """Any number is a cell, so that a grid of the wrong numbers is a wrong grid."""
        if word in self._places:
            return [word]
        word = (word if self._signed else word.removeprefix("-")).strip("_")
        if self._compact and (word.isdecimal() or all(c in self._places for c in word)):
            return list(word)
        return [word] if word in self._places or _NUMBER.fullmatch(word) else []

    def _is_header(self, cells: list[str]) -> bool:
        numbers = (range(first, first + self._board.width) for first in (0, 1))
        return any("".join(cells) == "".join(map(str, each)) for each in numbers)
