"""How a link's body spells a sequence of marks. Each code is a table, read in either direction."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from string import ascii_lowercase, ascii_uppercase, digits
from typing import TypeAlias

from gw.dsl.diagnostics import InputError, bad_input

Mark: TypeAlias = Hashable  # None is a blank.
UNKNOWN = -1  # A clue without a number.

_BASE_36 = digits + ascii_lowercase
_LONGEST_TOKEN = 4


def damaged(fault: str) -> InputError:
    return bad_input(
        f"the link is damaged: {fault}", hint="copy it again, whole; a last `.` is easily lost"
    )


class Body:
    """The text after a link's size, and how much of it has been read."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0


class Code:
    """Each token stands for some marks. The blanks of those in `padded` may run past the end."""

    def __init__(self, tokens: Mapping[str, tuple[Mark, ...]], padded: str = "") -> None:
        self.tokens, self.padded = tokens, padded

    @cached_property
    def marks(self) -> list[Mark]:
        found = dict.fromkeys(mark for marks in self.tokens.values() for mark in marks)
        return [mark for mark in found if mark is not None]

    def read(self, body: Body, count: int) -> list[Mark]:
        marks: list[Mark] = []
        token: str | None = None
        while len(marks) < count:
            ahead = body.text[body.at : body.at + _LONGEST_TOKEN]
            if not ahead:
                raise damaged("it ends before its grid is full")
            starts = (ahead[:length] for length in range(1, len(ahead) + 1))
            if (token := next((start for start in starts if start in self.tokens), None)) is None:
                raise damaged(f"{ahead[0]!r} cannot be character {body.at + 1} after its size")
            marks += self.tokens[token]
            body.at += len(token)
        if marks[count:] and not (token in [*self.padded] and set(marks[count:]) == {None}):
            raise damaged("it holds more than its grid")
        return marks[:count]

    def write(self, marks: Sequence[Mark]) -> str:
        spelling = {stands_for: token for token, stands_for in reversed(list(self.tokens.items()))}
        longest, text, at = max(map(len, spelling)), "", 0
        whole = (*marks, *[None] * longest)
        while at < len(marks):
            for end in range(at + longest, at, -1):
                token = spelling.get(whole[at:end])
                if token and (end <= len(marks) or token in self.padded):
                    text, at = text + token, end
                    break
            else:
                raise bad_input(f"a link cannot hold the clue {marks[at]}")
        return text


def _each(tokens: Iterable[tuple[str, Mark]]) -> dict[str, tuple[Mark, ...]]:
    return {token: (mark,) for token, mark in tokens}


def _skips(first: str) -> dict[str, tuple[Mark, ...]]:
    """From this character to `z`, each stands for one more blank."""
    letters = _BASE_36[_BASE_36.index(first) :]
    return {letter: (None,) * length for length, letter in enumerate(letters, 1)}


def _packed(base: int, cells: int) -> Code:
    """Each character is several digits of this base, the highest first. 0 is a blank."""
    return Code(
        dict(zip(_BASE_36, product([None, *range(1, base)], repeat=cells), strict=False)), _BASE_36
    )


def _hex(prefix: str, places: int) -> list[tuple[str, int]]:
    return [(f"{prefix}{number:0{places}x}", number) for number in range(16**places)]


def _two_digits(number: int) -> str:
    return _BASE_36[number // 36] + _BASE_36[number % 36]


_SMALL = [*_hex("", 1), *_hex("-", 2), (".", UNKNOWN)]
_RUNS = [
    *product([UNKNOWN, 1, 2, 3, 4, 5], repeat=2),
    *product([UNKNOWN, 1, 2, 3], repeat=3),
    *product([UNKNOWN, 1], repeat=4),
]
_TOTALS = [("-", 0), *zip(_BASE_36[:20] + ascii_uppercase, range(46), strict=True)]

BITS = _packed(2, 5)
PEARLS = _packed(3, 3)
NUMBERS = Code(_each([*_SMALL, *_hex("+", 3)]) | _skips("g"))
UP_TO_FOUR = Code(
    {_BASE_36[5 * blanks + n]: (n, *[None] * blanks) for blanks in range(3) for n in range(5)}
    | _each([(".", UNKNOWN)])
    | _skips("g"),
    padded="56789abcde",
)
# A way is 1 to 4 for up, down, left and right, or 0 for none.
ARROWS = Code(
    _each(
        (token, (way, number))
        for way in range(5)
        for token, number in [(f"{way}.", UNKNOWN), *_hex(f"{way}", 1), *_hex(f"{way + 5}", 2)]
    )
    | _each([("+", (0, UNKNOWN))])
    | _skips("a")
)
PRINTED = Code(
    _each((token, None) for token in ".%@")
    | _each(zip(_BASE_36[1:], range(1, 36), strict=True))
    | _each((f"-{_two_digits(number)}", number) for number in range(1, 36**2))
)
SIGNS = Code(_each(zip("1234", ["start", "goal", "circle", "triangle"], strict=True)) | _skips("5"))
BENDS = Code(
    _each([*_SMALL, *zip("ghij", ["up", "down", "left", "right"], strict=True)])
    | _skips("k")
    | _each((token, None) for token in "%@")  # A question mark, which says nothing.
)
RUNS = Code(
    _each([("0", ()), *((str(n), (n,)) for n in range(1, 9)), ("9", (1,) * 4), (".", (UNKNOWN,))])
    | _each((_two_digits(number), runs) for number, runs in enumerate(_RUNS, 360))
    | _skips("g")
)
TREES = Code({_BASE_36[blanks]: (1, *[None] * blanks) for blanks in range(18)} | _skips("i"))
# A total is 0 where there is none. A pair is the one below, and the one to the right.
TOTALS = Code(_each(_TOTALS))
TOTAL_PAIRS = Code(
    _each([(".", (0, 0)), *((a + b, (x, y)) for (a, x), (b, y) in product(_TOTALS, repeat=2))])
    | _skips("k")
)
