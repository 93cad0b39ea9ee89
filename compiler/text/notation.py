"""How the cells on one line of a typed puzzle are spelt."""

import re
from collections import Counter

from gw.compiler.grid import BLANK, Board
from gw.dsl.diagnostics import bad_input, did_you_mean

_BARS = "|│┃║"
_DRAWING = '|+="' + "".join(map(chr, range(0x2500, 0x2580)))
_BORDER = re.compile(r"[\s|+*.:'=\-─-╿]*")
_RULER = re.compile(r"[\s,;|+:=\-─-╿]*")
_ACROSS = re.compile(r"[+=─━═]|[|:]-")
_WHOLE_NUMBER = re.compile(r"(-?)0*([0-9]{1,18})(?:\.0+)?")
_SHOWN_LENGTH = 30


class UnknownSymbol(Exception):
    """A word that names no symbol. The reader adds the file and the line."""

    def __init__(self, word: str, hint: str) -> None:
        shown = word if len(word) <= _SHOWN_LENGTH else f"{word[:_SHOWN_LENGTH]}…"
        shown = shown if shown.isprintable() else ascii(shown)[1:-1]
        super().__init__(f"`{shown}` is not a symbol of this world")
        self.word, self.hint = word, hint


class Notation:
    """The spellings of a board's symbols: their own, or one of `chars` each."""

    def __init__(self, board: Board, chars: str | None = None) -> None:
        if chars is not None:
            _check_chars(board, chars)
        self.board = board
        self.names = list(chars) if chars else [str(symbol) for symbol in board.symbols]
        exact = {name: place for place, name in enumerate(self.names)}
        uses = Counter(name.lower() for name in self.names)
        any_case = {
            spelling: place
            for name, place in exact.items()
            if uses[name.lower()] == 1
            for spelling in (name.lower(), name.upper(), name.title())
        }
        self._places = dict.fromkeys("._0", BLANK) | any_case | exact
        self._longest = max(map(len, self.names))
        self._as_space = {ord(mark): " " for mark in _DRAWING if mark not in exact}
        self._bars = set(_BARS) - exact.keys()
        # A dash is a line of the drawing, unless it is the sign of a number.
        negative = any(name.startswith("-") for name in self.names)
        sign = r"-(?=[0-9])" if negative else r"(?<!\S)-(?=[0-9])"
        self._word = re.compile(r"\S+" if "-" in exact else rf"(?:{sign})?[^\s-]+")

    def symbol(self, word: str) -> int:
        """The place in the alphabet, or the blank, that one word stands for."""
        if word in self._places:
            return self._places[word]
        if (number := _WHOLE_NUMBER.fullmatch(word)) and number.expand(r"\1\2") in self._places:
            return self._places[number.expand(r"\1\2")]
        raise self._unknown(word)

    def without_comment(self, line: str) -> str:
        return line if "#" in self._places else line.partition("#")[0]

    def cells(self, line: str) -> list[int]:
        """The cells on a line without a comment. A line of box-drawing has none."""
        bare = line.strip()
        if len(bare) == self.board.size and self._longest == 1 and self._places.keys() >= set(bare):
            return [self._places[character] for character in bare]
        if self._is_border(bare):
            return []
        fields = [
            self._word.findall(field.translate(self._as_space)) for field in self._fields(line)
        ]
        width = self.board.width
        if len(fields) == width > 1 and all(self._is_one_cell(words) for words in fields):
            return [self.symbol(words[0]) if words else BLANK for words in fields]
        groups = [[cell for word in words for cell in self._spelt(word)] for words in fields]
        if len(groups) == 1 or any(len(group) > 1 for group in groups):
            return [cell for group in groups for cell in group]
        # A table. Empty fields past the last whole row come from trailing separators.
        whole = len(groups) - len(groups) % width
        if not any(groups[whole:]):
            del groups[whole:]
        return [group[0] if group else BLANK for group in groups]

    def is_empty_row(self, line: str) -> bool:
        """Whether the line holds separators alone."""
        return not line.translate(self._as_space).replace(",", "").replace(";", "").strip()

    def _is_border(self, line: str) -> bool:
        """A line across a table, such as `|-|-|`, or as forums draw it: `.---.---.`"""
        if self._places.keys().isdisjoint(line) and _RULER.fullmatch(line) and _ACROSS.search(line):
            return True
        if "-" in self._places or ".." in "".join(line.split()):
            return False
        return "---" in line and bool(_BORDER.fullmatch(line))

    def _fields(self, line: str) -> list[str]:
        separator = "[,;]" if "," in line or ";" in line else "\t"
        if len(fields := re.split(separator, line)) > 1:
            return [field for field in fields if field.strip() not in self._bars]
        boxed = re.split(f"[{_BARS}]", line.strip())
        if len(boxed) == self.board.width + 2 and not boxed[0] and not boxed[-1]:
            return boxed[1:-1]
        return [line]

    def _is_one_cell(self, words: list[str]) -> bool:
        """Whether a field is empty, a symbol, or a number as a data frame writes it: `5.0`."""
        if len(words) != 1:
            return not words
        decimal = words[0].endswith(".0") and len(words[0]) != self.board.width
        return words[0] in self._places or decimal

    def _spelt(self, word: str) -> list[int]:
        """A word is one symbol, or a run of cells with one character each."""
        if word in self._places:
            return [self._places[word]]
        strangers = [character for character in word if character not in self._places]
        if self._longest == 1 and strangers:
            raise self._unknown(word if word[0] == "-" or word.isalpha() else strangers[0])
        whole_rows = len(word) > self._longest and len(word) % self.board.width == 0
        if not strangers and (self._longest == 1 or whole_rows or not word.strip("._")):
            return [self._places[character] for character in word]
        return [self.symbol(word)]

    def _unknown(self, word: str) -> UnknownSymbol:
        names = self.names if len(self.names) <= 16 else [*self.names[:3], "…", self.names[-1]]
        hint = f"the symbols are {' '.join(names)}"
        if "." not in self.names:
            hint += ", and . is a blank"
        if self._longest > 1:
            hint += "; put spaces between them, or give each one character with --chars"
        if word.isalpha() and len(word) > 1:
            hint = (
                did_you_mean(word, self.names) or f"{hint}; a title or a note needs a # before it"
            )
        return UnknownSymbol(word, hint)


def _check_chars(board: Board, chars: str) -> None:
    wanted = len(board.symbols)
    if len(chars) != wanted:
        raise bad_input(f"--chars names {len(chars)} characters, but there are {wanted} symbols")
    if len(set(chars)) != wanted:
        raise bad_input(f"--chars names `{Counter(chars).most_common(1)[0][0]}` more than once")
    if any(character.isspace() or character in ",;" for character in chars):
        raise bad_input("--chars cannot hold a space, a comma or a semicolon: they separate cells")
