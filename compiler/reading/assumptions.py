"""The ways in which a text may spell its cells, the plainest first."""

import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gw.compiler.reading.findings import quoted
from gw.compiler.reading.notation import DRAWING, Notation, notation_of

_SAMPLE = 50_000
_NEVER_BLANK = set(string.digits + ",;\"'[]{}()") | set(DRAWING) - {"-", "+"}
_BLANK_WORDS = re.compile(
    r"(?<![\w-])(?:-1|nan|none|null|n/?a|([-._*?x])\1)(?![\w.-])", re.IGNORECASE
)


class Assumption(NamedTuple):
    """If nothing fits, the furthest fault is shown, and of two on a line that of most `evidence`.

    The plain reading has 1, and the faults of an assumption with none are never shown.
    """

    notation: Notation
    remarks: list[str]
    evidence: int


def assumptions(plain: Notation, text: str, chars: str | None) -> Iterator[Assumption]:
    yield Assumption(plain, [], 1)
    board, sample = plain.board, text[:_SAMPLE].translate(plain.typeset)
    usual = sum(sample.count(mark) for mark in "._0" if mark not in plain.names)
    for alphabet in (chars, *(() if chars else _alphabets(plain, sample))):
        notation = notation_of(board, alphabet)
        remarks = [f"took `{alphabet}` for the symbols"] if alphabet != chars else []
        if remarks:
            yield Assumption(notation, remarks, 2)
        for blank, times in _foreign(notation, sample):
            if 10 * times > usual or (notation.longest > 1 and times > board.width):
                said = [*remarks, f"took {quoted(blank)} for a blank"]
                yield Assumption(notation_of(board, alphabet, blank), said, 3 * (times > usual))
        if 8 * usual < len(sample):
            evidence, said = int(usual < board.height), [*remarks, "took a space for a blank"]
            yield Assumption(notation_of(board, alphabet, " "), said, evidence)
            if notation.longest == 1:
                yield Assumption(notation_of(board, alphabet, None, True), remarks, evidence)


def _alphabets(plain: Notation, sample: str) -> Iterator[str]:
    """Numbers past 9 may be typed as letters: as in hexadecimal, or all of them from A."""
    symbols, digits = plain.board.symbols, string.digits + string.ascii_uppercase
    numbers = [symbol for symbol in symbols if isinstance(symbol, int) and 0 <= symbol < 36]
    if len(numbers) == len(symbols) and numbers[-1] > 9:
        used = Counter(sample.upper())
        for alphabet in ("".join(digits[n] for n in numbers), digits[10 : 10 + len(numbers)]):
            letters = [used[letter] for letter in alphabet if letter.isalpha()]
            if len(alphabet) == len(symbols) and 2 * sum(map(bool, letters)) > len(letters):
                yield alphabet


def _foreign(notation: Notation, sample: str) -> list[tuple[str, int]]:
    """The commonest marks outside prose that are no cells. A letter seen once is a typo."""
    codes = notation.codes

    def unless_prose(word: re.Match[str]) -> str:
        return "" if len(set(word[0].lower()) - codes.keys()) > 1 else word[0]

    marks = Counter("".join(re.sub(r"[^\W\d_]+", unless_prose, sample).split()))
    words = Counter(found[0] for found in _BLANK_WORDS.finditer(sample))
    singles = [
        (mark, times)
        for mark, times in marks.most_common()
        if mark not in codes and mark not in _NEVER_BLANK and times > mark.isalnum()
    ]
    doubles = [
        (word, times)
        for word, times in words.most_common()
        if word not in codes and (notation.longest > 1 or len(set(word)) > 1)
    ]
    return doubles[:2] + singles[:4]
