"""What a word of a typed puzzle stands for.

A cell's code is its place in the alphabet, or negative. Each way to write a blank has a code of its
own until the grid is whole, since a grid that mixes two of them holds a typo.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import islice

from gw.compiler.grid import BLANK, HOLE, Board, Cells, Grid
from gw.compiler.reading.findings import Found, Misread, quoted
from gw.dsl.diagnostics import bad_input, did_you_mean

ZERO = -2  # A 0 where that is no symbol.
ASSUMED = -3  # The blank that this notation assumes.
AT_A_HOLE = -4  # Lower codes are pencil marks.

BARS = "|│┃║"
DRAWING = "|+=-" + "".join(map(chr, range(0x2500, 0x2580)))
PUNCTUATION = ",;:!/\\?&<>()[]{}\"'`"
_TYPESET = {"–": "-", "—": "-", "−": "-", "…": "...", "“": '"', "”": '"', "‘": "'", "’": "'"}
_TYPESET |= {chr(ord("０") + digit): str(digit) for digit in range(10)}
_TYPESET |= dict.fromkeys(
    "\u200b\u200e\u200f\u2060\ufe0f\u20e3", ""
)  # Unseen, or an emoji's frame.
_NO_CELL = 127
_HOLE_MARK = "■"  # Stands for a hole while a text is read, since `#` also starts a comment.
_BEFORE_A_WORD = re.compile(rf"{HOLE}[ \t]+(?=([^\W\d_]\w*))")
_WHOLE_NUMBER = re.compile(r"(-?)0*([0-9]{1,18})(?:\.0+)?")


class Notation:
    """The spellings of a board's symbols: their own, or one of `chars` each.

    `blank` is one more way to write a blank. With `marks`, a word is one cell's candidates.
    """

    def __init__(
        self, board: Board, chars: str | None = None, blank: str | None = None, marks: bool = False
    ) -> None:
        if chars is not None:
            _check_chars(board, chars)
        self.board, self.blank, self.marks = board, blank, marks
        self.names = list(chars) if chars else [str(symbol) for symbol in board.symbols]
        exact = {name: place for place, name in enumerate(self.names)}
        uses = Counter(name.lower() for name in self.names)
        any_case = {
            spelling: place
            for name, place in exact.items()
            if uses[name.lower()] == 1
            for spelling in (name.lower(), name.upper(), name.title())
        }
        assumed = () if blank is None else (blank, blank.lower(), blank.upper())
        blanks = {".": BLANK, "_": BLANK, "0": ZERO} | dict.fromkeys(assumed, ASSUMED)
        if board.holes:
            blanks[_HOLE_MARK] = AT_A_HOLE
        self.codes = blanks | any_case | exact
        self.longest = max(map(len, self.names))
        self.typeset = {ord(mark): by for mark, by in _TYPESET.items() if mark not in exact}
        # A dash is a line of the drawing, unless it is a cell or the sign of a number.
        spelling = set("".join(self.codes)) - (set() if (blank or "-") == "--" else {"-"})
        spelling |= {"-"} & self.codes.keys()
        apart = re.escape("".join(set(DRAWING + PUNCTUATION) - spelling))
        negative = any(word.startswith("-") for word in self.codes)
        sign = r"-(?=[0-9])" if negative else r"(?<![^\s,;\[])-(?=[0-9])"
        self.word = re.compile(rf"(?:{sign})?[^\s{apart}]+")

        self._bytes = bytes(
            max(self.codes[chr(byte)], BLANK) % 256 if chr(byte) in self.codes else _NO_CELL
            for byte in (range(256) if self.longest == 1 and len(self.names) < _NO_CELL else ())
        )

    def plain_grid(self, text: str) -> Cells | None:
        """The short cut for the usual text: a character for each cell, and one kind of blank."""
        if len(text) != self.board.size or not (self._bytes and text.isascii()):
            return None
        if ("0" in text and ("." in text or "_" in text)) or self.blank or self.board.holes:
            return None
        codes = text.encode().translate(self._bytes)
        return None if _NO_CELL in codes else tuple(memoryview(codes).cast("b"))

    def with_holes_marked(self, text: str) -> str:
        """Where the board has holes, a `#` is one, unless a space and prose follow it."""
        if not self.board.holes or HOLE in self.codes:
            return text

        def is_prose(start: re.Match[str]) -> bool:
            """One strange word among cells is a typo, which must not hide them."""
            if self.spelt(start[1]):
                return False
            words = self.word.findall(start.string[start.end() :].replace(HOLE, _HOLE_MARK))
            return 2 * sum(not self.spelt(word) for word in words) >= len(words)

        def in_line(line: str) -> str:
            notes = filter(is_prose, islice(_BEFORE_A_WORD.finditer(line), self.board.size + 1))
            end = next((note.start() for note in notes), len(line))
            return line[:end].replace(HOLE, _HOLE_MARK) + line[end:]

        return "\n".join(map(in_line, text.split("\n")))

    def without_holes(self, cells: Cells, line: int = 0) -> Cells:
        """The codes with 0 at each hole. A hole may be typed as a blank, but only a hole as one."""
        if not (holes := set(self.board.holes)):
            return cells
        for cell, code in enumerate(cells):
            if cell in holes and not AT_A_HOLE <= code < 0:
                raise Misread(f"{self.board.cell_name(cell)} is a hole, and holds no symbol", line)
            if code == AT_A_HOLE and cell not in holes:
                raise Misread(f"{self.board.cell_name(cell)} is no hole in this world", line)
        return tuple(0 if cell in holes else code for cell, code in enumerate(cells))

    def symbol(self, word: str) -> int | None:
        """The code of a word that is one cell."""
        if word not in self.codes and (number := _WHOLE_NUMBER.fullmatch(word)):
            word = number.expand(r"\1\2")
        return self.codes.get(self.with_holes_marked(word) if word == HOLE else word)

    def spelt(self, word: str) -> list[int] | None:
        """A word is one symbol, one cell's candidates, or a run of cells of a character each."""
        codes, board = self.codes, self.board
        if word in codes:
            return [codes[word]]
        if self.marks:
            return self.candidates(word)
        word = self._without_joints(word)
        if codes.keys() >= set(word):
            whole_rows = len(word) > self.longest and len(word) % board.width == 0
            if self.longest == 1 or whole_rows or not word.strip("._"):
                return [codes[character] for character in word]
        code = self.symbol(word) if self.longest > 1 else None
        return None if code is None else [code]

    def candidates(self, word: str) -> list[int] | None:
        places = {self.codes.get(character, BLANK) for character in word}
        return [marked(places)] if len(places) == len(word) and min(places) >= 0 else None

    def _without_joints(self, word: str) -> str:
        """Rows may be joined by any character but a symbol, even one that is a blank elsewhere."""
        height, width = self.board.height, self.board.width
        if word.find(".") == self.board.size == len(word) - 1 and self.codes["0"] == ZERO:
            return word[:-1] if "0" in word else word  # The full stop of a sentence.
        if height > 2 and len(word) - self.board.size in (height - 1, height):
            joints = word[width :: width + 1]
            if word.count(joints[0]) == len(joints) and self.codes.get(joints[0], BLANK) < 0:
                return word.replace(joints[0], "") if len(set(joints)) == 1 else word
        return word

    def unknown(self, word: str) -> Misread:
        """The fault in a word that is not cells."""
        strangers = [character for character in word if character not in self.codes]
        if self.longest == 1 and strangers and word[0] != "-" and not word.isalpha():
            word = strangers[0]
        names = self.names if len(self.names) <= 16 else [*self.names[:3], "…", self.names[-1]]
        hint = f"the symbols are {' '.join(names)}"
        if "." not in self.names:
            hint += ", and . is a blank"
        if self.longest > 1:
            hint += "; put spaces between them, or give each one character with --chars"
        if word.isalpha() and len(word) > 1:
            hint = did_you_mean(word, self.names) or hint
        return Misread(f"{quoted(word)} is not a symbol of this world", hint=hint, word=word)

    def grid(self, found: Found) -> Grid:
        """The grid of these codes, if they agree on how a blank is written."""
        line, cells = found.line, self.without_holes(found.cells, found.line)
        if min(cells) >= BLANK:
            return Grid(self.board, cells)
        used, symbols = set(cells), self.board.symbols
        marks = tuple((cell, -code >> 2) for cell, code in enumerate(cells) if code < ASSUMED)
        if (ASSUMED in used or marks) and used & {BLANK, ZERO}:
            raise Misread("this grid writes its blanks in two ways", line, refutes=True)
        top = len(symbols)
        if ZERO in used and used & {BLANK, ASSUMED} and top - 1 not in used and symbols[0] == 1:
            title = (
                f"this grid seems to be written 0..{top - 1}, as it has both 0 and . and no "
                f"{symbols[-1]}, but the world's symbols are 1..{symbols[-1]}"
            )
            hint = f"give the world `symbols 0..{top - 1}`, or write every blank the same way"
            raise Misread(title, line, hint)
        if ZERO in used and cells.count(BLANK) == 1 and cells[-1] == BLANK:
            raise Misread("this grid's blanks are 0, so its last cell may be a full stop", line)
        return Grid(self.board, tuple([max(code, BLANK) for code in cells]), marks)


notation_of = lru_cache(maxsize=64)(Notation)


def marked(places: set[int]) -> int:
    """The code of a cell that may hold these symbols."""
    return min(places) if len(places) == 1 else -sum(4 << place for place in places)


def _check_chars(board: Board, chars: str) -> None:
    wanted = len(board.symbols)
    if len(chars) != wanted:
        raise bad_input(f"--chars names {len(chars)} characters, but there are {wanted} symbols")
    if len(set(chars)) != wanted:
        raise bad_input(f"--chars names `{Counter(chars).most_common(1)[0][0]}` more than once")
    if any(character.isspace() or character in ",;" for character in chars):
        raise bad_input("--chars cannot hold a space, a comma or a semicolon: they separate cells")
