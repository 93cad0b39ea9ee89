"""What one line holds: cells, with or without a note beside them, or a title, or a fault.

A line is fields, of which one may have the shape of a grid or of a row. Only text that cannot be
cells is passed over, so that a damaged puzzle is never taken for a title.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from gw.compiler.grid import BLANK
from gw.compiler.reading.findings import Misread
from gw.compiler.reading.notation import (
    ASSUMED,
    BARS,
    DRAWING,
    PUNCTUATION,
    Notation,
    marked,
)

_DRAWN = re.escape(DRAWING)
_BORDER = re.compile(rf"[\s*.:!'{_DRAWN}]*")
_UNDERLINE = re.compile(r"[\s|_]*_{5}[\s|_]*|\.{3,}(?:[:+]\.{5,})+")
_RULER = re.compile(rf"[\s,;:{_DRAWN}]*")
_ACROSS = re.compile(r"[+=─━═]|[|:]-")
_BESIDE_BORDER = re.compile(rf"(?<=[{_DRAWN}]{{3}})\s+[^\W\d_].*")
_BAR = re.compile(f"[{BARS}]")
_BRACKETS = set("[]{}()")
_GROUP = re.compile(r"[\[{(]([^\[\]{}()]*)[\]})]")
_NOTHING = re.compile(
    r"""(?<=[\[{(,])\s*(?:" ?"|' ?'|None|null|nil|nan|NaN|undefined)\s*(?=[\]}),])"""
    + r"|(?<=\[) (?=\])"
)
_ASSIGNMENT = re.compile(r"""[^=]*=[\s(\[{]*(?=[\[{"'])""")
_CALL = re.compile(r".*?[a-zA-Z][\s(\[{]*[(\[{](?![a-zA-Z])")
_DECIMAL = re.compile(r"-?[0-9]+\.0*")
_LETTERS = re.compile(r"[^\W\d_]+")
_NUMERAL = re.compile(
    r"\(?[0-9]{1,6}(?:[.):]|\.[0-9]{1,2})?|[0-9]{4}(?:[-/.][0-9]{2}){2}|([0-9]{1,2}) ?[ x×,] ?\1"
)
# A number with its trimmings, as in `Q1`, `== 2 ==` or `0.03s`, or a date, a time or `1/50`.
_TRIMMED_NUMERAL = re.compile(
    r"[^0-9._]*(?:[0-9]{1,8}|[0-9]{1,5}(?:[-/.:][0-9]{1,6}){1,2})[^0-9._]*"
)


class Line(NamedTuple):
    """A line with no `cells` is a title, if `skipped` holds it, and else a part of the drawing."""

    number: int
    text: str
    cells: Sequence[int] = ()
    skipped: str = ""
    fault: Misread | None = None  # Why the skipped text is not cells.
    damaged: bool = False  # The fault cannot be passed over.
    fields: int = 0  # Of a table's row.
    stretch: int = 0  # The most cells in one piece of a title.


class _Word(NamedTuple):
    text: str
    cells: list[int] | None
    field: int
    bracketed: bool = False


def read_line(notation: Notation, number: int, text: str) -> Line:
    bare, has_comment = text.strip(), "#" in text and "#" not in notation.codes
    if cells := notation.plain_grid(bare.partition("#")[0].rstrip() if has_comment else bare):
        return Line(number, text, cells)
    if len(bare) == notation.board.size and notation.longest == 1:
        with suppress(KeyError):
            return Line(number, text, [notation.codes[character] for character in bare])
    if not has_comment:
        return _Parser(notation, number, text).line()
    kept, _, comment = text.partition("#")
    line, size = _Parser(notation, number, kept).line(), notation.board.size
    if len(line.cells) >= size or len(text) < size or size == notation.board.width:
        return line
    whole, mended = (_Parser(notation, number, text.replace("#", by)).line() for by in " _")
    if line.skipped and not line.cells and (kept[-1] + comment[:1]).strip():  # As in a link.
        return whole
    was_whole, is_whole = (bool(f.cells) and len(f.cells) % size == 0 for f in (whole, mended))
    if is_whole and not was_whole:  # The mark stands where a cell should.
        return Line(number, text, (), bare, notation.unknown("#"), damaged=True)
    return line


class _Parser:
    def __init__(self, notation: Notation, number: int, text: str) -> None:
        self.notation, self.number, self.text = notation, number, text.translate(notation.typeset)
        self.width, self.size = notation.board.width, notation.board.size
        # One slip in a grid leaves at least this many of its cells in one piece.
        self.half = max(notation.board.height // 2 * self.width, (self.size + 1) // 2 - self.width)

    def line(self) -> Line:
        if not self.text.strip() and self.notation.blank != " " or self._is_border():
            return Line(self.number, self.text)
        words = self._words(self.text)
        found = self._table() or self._grids(words) or self._boxed_row() or self._spaced_row()
        return found or self._cells(words) or self._row_and_note(words) or self._title(words)

    def _with(self, cells: Sequence[int], skipped: str = "", fields: int = 0) -> Line:
        return Line(self.number, self.text, cells, skipped, fields=fields)

    def _is_border(self) -> bool:
        """A line across a table, such as `|-|-|`, or as forums draw it: `.---.---.`"""
        line, codes = _BESIDE_BORDER.sub("", self.text).strip(), self.notation.codes
        if codes.get("-") == ASSUMED:
            if line.count("-") in (self.width, self.size) and "+" not in line:
                return False
        elif not codes.keys().isdisjoint(set(line) & set(DRAWING)):
            return False
        drawn = line.count("_") + line.count(".")
        if self.width + 1 < drawn < self.size - 1 and _UNDERLINE.fullmatch(line):
            return drawn % self.width > 0 or "|" in line
        is_rule = len(line) > self.width and len(set(line)) == 1 and not line.isalnum()
        if is_rule and line[0] not in (*codes, *",;"):
            return True
        if _RULER.fullmatch(line) and _ACROSS.search(line):
            return True
        return "---" in line and ".." not in "".join(line.split()) and bool(_BORDER.fullmatch(line))

    def _words(self, text: str) -> list[_Word]:
        """A bracket of cells is one word. A separator too rare to part rows parts fields."""
        notation, words = self.notation, []
        rare = [mark for mark in '\t,;"' if text.count(mark) < notation.board.height - 1]
        breaks = re.compile(f"[:={''.join(rare)}]")
        pieces = [text]
        if notation.codes.keys().isdisjoint(_BRACKETS):
            pieces = _GROUP.split(_NOTHING.sub(" _ ", text.replace("]).", "])")))
        field = 0
        for place, piece in enumerate(pieces):
            if place % 2 and (cells := self._group(piece)):
                words.append(_Word(piece, cells, field, bracketed=True))
                continue
            end = 0
            for found in notation.word.finditer(piece):
                field += bool(breaks.search(piece, end, found.start()))
                words.append(_Word(found[0], notation.spelt(found[0]), field))
                end = found.end()
            field += bool(breaks.search(piece, end))
        return words

    def _group(self, text: str) -> list[int] | None:
        texts = self.notation.word.findall(text)
        if len(texts) >= self.width > 1 and all(map(_DECIMAL.fullmatch, texts)):
            texts = [text.partition(".")[0] for text in texts]
        if len(texts) > 1 and max(map(len, texts)) >= self.size > self.width:  # A record's fields.
            return None
        cells = _joined([self.notation.spelt(text) for text in texts])
        if self.notation.marks and cells and 1 < len(cells) < self.width and min(cells) >= 0:
            return [marked(set(cells))]
        return cells

    def _table(self) -> Line | None:
        """A cell in each field, where an empty field is a blank."""
        separator = "[,;]" if "," in self.text or ";" in self.text else "\t"
        fields = re.split(separator, self.text)
        if len(fields) == 1 and len(barred := _BAR.split(self.text)) == self.width and barred[0]:
            fields = barred
        if "," in self.text and ";" in self.text and len(fields) < 2 * self.width:
            return None
        if len(fields) == 1 or _BRACKETS.intersection(self.text) - self.notation.codes.keys():
            return None
        bars = set(BARS) - self.notation.codes.keys()
        fields = [field for field in fields if field.strip() not in bars]
        whole = len(fields) - len(fields) % self.width
        cells = [self._one_cell(field) for field in fields]
        # Past the last whole row come trailing separators, or a note.
        beside = [field.strip(' \t"') for field in fields[whole:]]
        if any(text and cell is not None for text, cell in zip(beside, cells[whole:], strict=True)):
            whole, beside = len(fields), []
        if not whole or None in cells[:whole] or any(len(text) >= self.half for text in beside):
            return None
        known = [cell for cell in cells[:whole] if cell is not None]
        return self._with(known, " ".join(beside).strip(), len(fields))

    def _one_cell(self, field: str) -> int | None:
        word = field.strip()
        word = word[1:-1].strip() if len(word) > 1 and word[0] == word[-1] == '"' else word
        if not word or word in self.notation.codes:
            return self.notation.codes.get(word, BLANK)
        if word.endswith(".0") and len(word) != self.width:  # As a data frame writes a number.
            return self.notation.symbol(word)
        cells = self.notation.candidates(word) if self.notation.marks else None
        return cells[0] if cells else None

    def _grids(self, words: list[_Word]) -> Line | None:
        """Words of one length that fill whole grids, beside nothing that could be a damaged one."""
        cells: list[int] = []
        others: list[_Word] = []
        for run in _runs(words):
            found = _joined([word.cells for word in run])
            if found and len(found) % self.size == 0:
                cells += found
            else:
                others += run
        if not cells or self._nears_a_grid(others, self.half):
            return None
        return self._with(cells, " ".join(word.text for word in others))

    def _boxed_row(self) -> Line | None:
        """A row between two bars, whatever stands outside them."""
        if len(pieces := _BAR.split(self.text)) < 3:
            return None
        before, *boxes, after = pieces
        if len(boxes) > self.width and not boxes[0] + boxes[-1]:  # Its walls are double.
            boxes = list(filter(None, boxes))
        cells: list[int] | None = [c for c in map(self._one_cell, boxes) if c is not None]
        if not len(cells or ()) == len(boxes) == self.width:
            cells = self._slots(boxes) or _joined([w.cells for w in self._words(" ".join(boxes))])
        if not cells or len(cells) != self.width:
            return None
        return self._with(cells, f"{before} {after}".strip())

    def _spaced_row(self) -> Line | None:
        """A row whose blanks are spaces, with no box round it."""
        cells = self._slots(_BAR.split(self.text))
        if self.notation.blank == " " and len(self.text) == self.size:
            cells = _joined([self.notation.spelt(character) for character in self.text])
        return self._with(cells) if cells else None

    def _slots(self, boxes: list[str]) -> list[int] | None:
        """Where a space is the blank, a cell is told by its place in a box of even slots."""
        count, odd = divmod(self.width, len(boxes))
        if self.notation.blank != " " or odd or len(set(map(len, boxes))) > 1:
            return None
        pitch, margin = divmod(len(boxes[0]), count)
        if not pitch or margin > 1 or (margin and any(box[0] != " " for box in boxes)):
            return None
        slots = [box[at : at + pitch] for box in boxes for at in range(margin, len(box), pitch)]
        cells = _joined([self.notation.spelt(slot.strip() or " ") for slot in slots])
        return cells if cells and len(cells) == self.width else None

    def _cells(self, words: list[_Word]) -> Line | None:
        """Nothing but cells. Words of uneven length may not make up for a cell that is missing."""
        cells = _joined([word.cells for word in words])
        if cells is None:
            return None
        lengths = [len(word.cells or ()) for word in words]
        if len(cells) > self.width and len(set(lengths)) > 1 and max(lengths) >= self.width > 1:
            odd = [length for length in lengths if length % self.width]
            if odd and (len(cells) % self.width == 0 or max(lengths) >= self.half):
                return self._damaged(misfit(self.notation, max(odd)))
        if len(cells) % self.size == 0 and len(runs := _runs(words)) > 1:
            longest = max(sum(len(word.cells or ()) for word in run) for run in runs)
            if self.size - longest in (1, 2) and self.notation.board.height > 2:
                return self._damaged(misfit(self.notation, longest))
        return self._with(cells)

    def _row_and_note(self, words: list[_Word]) -> Line | None:
        """A row that a note follows, or one inside code, as in `board = [[…],`."""
        groups = [word for word in words if word.bracketed and len(word.cells or ()) > 2]
        if groups and all(len(word.cells or ()) == self.width for word in groups):
            row, note = groups, [w for w in words if not w.bracketed or len(w.cells or ()) <= 2]
        else:
            is_led = words and not words[0].cells
            head = _ASSIGNMENT.match(self.text) or (_CALL.match(self.text) if is_led else None)
            row, *rest = _runs(self._words(self.text[head.end() :]) if head else words) or [[]]
            note = [word for run in rest for word in run]
            if len(row) > self.width or (note and not self._is_prose(note)):
                return None
        cells = _joined([word.cells for word in row])
        if not cells or len(cells) % self.width or self._nears_a_grid(note, self.half):
            return None
        if len(cells) > self.width and not groups:
            return None
        return self._with(cells, " ".join(word.text for word in words if word.cells is None))

    def _title(self, words: list[_Word]) -> Line:
        strangers = [word for word in words if word.cells is None]
        grids = [w for w in words if len(w.text) >= self.half > 2] or strangers
        culprit = max(grids, key=lambda word: (len(word.text) >= self.half) * (not word.cells))
        longest = max(len(_joined([word.cells for word in run]) or ()) for run in _runs(words))
        if culprit.cells or (longest > self.size - self.width and longest % self.size):
            fault = misfit(self.notation, len(culprit.cells or ()) or longest)
        else:
            fault = self.notation.unknown(culprit.text)
        has_cells = any(mark in self.notation.codes for word in words for mark in word.text)
        is_text = self._is_prose(strangers) or not (has_cells or len(strangers) < len(words))
        is_header = len(words) > 1 and all(w.cells is None and w.text[0].isalpha() for w in words)
        near = self._nears_a_grid(words, min(self.half, 2 * self.width))
        damaged = near or not (is_text or is_header)
        return Line(self.number, self.text, (), self.text, fault, damaged, stretch=longest)

    def _damaged(self, fault: Misread) -> Line:
        return Line(self.number, self.text, (), self.text, fault, damaged=True)

    def _is_prose(self, words: list[_Word]) -> bool:
        """Whether a word starts with two different letters that are no symbols."""
        starts = (_LETTERS.match(word.text.lstrip("*_#@!~%$")) for word in words if not word.cells)
        return any(len(set(start[0]) - self.notation.codes.keys()) > 1 for start in starts if start)

    def _nears_a_grid(self, words: list[_Word], least: int) -> bool:
        """Whether there are `least` cells in a piece, or a word much like a grid."""
        spelt = (_joined([word.cells for word in run]) or () for run in _runs(words))
        if any(len(cells) >= max(least, 1) for cells in spelt):
            return True
        codes, kinds = self.notation.codes, len(self.notation.names) + 3
        for word in (word.text for word in words if len(word.text) >= least and not word.cells):
            pieces = ((known, len(list(run))) for known, run in groupby(word, codes.__contains__))
            if any(known and length >= least for known, length in pieces):
                return True
            if abs(len(word) - self.size) <= 1 < self.size // 8 and len(set(word)) <= kinds:
                return True
        return False


def misfit(notation: Notation, count: int) -> Misread:
    board = notation.board
    shape = f"a {board.height}x{board.width} grid has {board.size}"
    title = f"this puzzle has {count} cell{'s' * (count != 1)}, but {shape}"
    return Misread(title, hint="a blank is written . or _")


def is_numeral(notation: Notation, line: Line) -> bool:
    """Whether it could be a puzzle's number, rating, date or size, as well as some cells."""
    text = line.text.strip()
    is_short = 4 * len(text) < notation.board.size and len(line.cells) != notation.board.width
    return bool(_NUMERAL.fullmatch(text) or (is_short and _TRIMMED_NUMERAL.fullmatch(text)))


def is_plain(line: Line) -> bool:
    """Whether nothing but spaces and list punctuation was passed over between its cells."""
    return set(line.text).isdisjoint(set(DRAWING + PUNCTUATION) - set(",;[]{}\"'-")) and (
        not re.search(r"-(?![0-9])|[0-9._]-", line.text)
    )


def _runs(words: list[_Word]) -> list[list[_Word]]:
    """Neighbours in a field that have as many cells as each other."""
    return [list(run) for _, run in groupby(words, lambda w: (w.field, len(w.cells or ())))]


def _joined(parts: Sequence[Sequence[int] | None]) -> list[int] | None:
    return None if None in parts else [cell for part in parts for cell in part or ()]
