"""The constraints of an f-puzzles document as statements over the rule library."""

import re
from collections.abc import Iterable, Iterator
from string import ascii_letters, digits

from gw.compiler.support.chunks import chunks
from gw.dsl.diagnostics import bad_input
from gw.worlds.exchange.fpuzzles.document import Document, Feature, Place, usual_boxes
from gw.worlds.recognising.shapes import box_shape

# Each f-puzzles key, with the library's rule.
FLAGS = {
    "diagonal-": "FallingDiagonal",
    "diagonal+": "RisingDiagonal",
    "antiknight": "AntiKnight",
    "antiking": "AntiKing",
}
_CELLS = {"odd": "Odd", "even": "Even", "minimum": "Minimum", "maximum": "Maximum"}
_AREAS = {"extraregion": "AllDifferent", "rowindexer": "RowIndexer", "columnindexer": "ColIndexer"}
_OUTSIDE = {"sandwichsum": "Sandwich", "xsum": "XSum", "skyscraper": "Skyscraper"}
_LINES = {
    "thermometer": "Thermo",
    "slowthermometer": "SlowThermo",
    "palindrome": "Palindrome",
    "renban": "Renban",
    "betweenline": "Between",
    "entropicline": "Entropic",
    "modularline": "Modular",
    "nabner": "Nabner",
    "doublearrow": "DoubleArrow",
    "zipperline": "Zipper",
}
_OTHERS = [
    "killercage",
    "littlekillersum",
    "arrow",
    "whispers",
    "regionsumline",
    "boxindexer",
    "clone",
    "quadruple",
    "difference",
    "ratio",
    "xv",
]
_MARKED = [*_AREAS, *_OUTSIDE, *_LINES, *_OTHERS]
KEYS = {*FLAGS, *_CELLS, *_MARKED, "disjointgroups", "nonconsecutive"}

XV_TOTALS = {"V": 5, "X": 10}
DIRECTIONS = {"UL": (-1, -1), "UR": (-1, 1), "DL": (1, -1), "DR": (1, 1)}
_LABELS = ascii_letters.swapcase() + digits
_LONGEST_PILL = 4
_NEVER_ZERO = ("killercage", "littlekillersum", "xsum", "skyscraper")  # Tools write 0 for none.
_ON_REGIONS = {"disjointgroups", "regionsumline", "boxindexer"}


class _Unusable(Exception):
    """Why one mark cannot be read."""


class Translation:
    """The statements that say what a document says."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._size = document.size
        self.assumed: list[str] = []  # How `paragraphs` read the marks that left a doubt.
        self._regions = document.regions()
        self._boxed = self._regions == usual_boxes(self._size)
        self._parts = "boxes({}, {})".format(*box_shape(self._size)) if self._boxed else "parts"

    def frame(self, name_parts: bool = False) -> list[str]:
        """The grid, its rows and columns, and its regions, named `parts` where rules need them."""
        size = self._size
        opening = [f"grid {size}x{size}", f"symbols 1..{size}", "use variants", ""]
        if self._boxed:
            return [*opening, "apply Latin, Boxes({}, {})".format(*box_shape(size))]
        needs_parts = name_parts or not _ON_REGIONS.isdisjoint(self._document.extras)
        if not self._regions:
            return [*opening, "apply Latin", *["let parts = []"] * needs_parts]
        if len(self._regions) > len(_LABELS):
            raise bad_input(f"this puzzle has more than the limit of {len(_LABELS)} regions")
        label = {p: _LABELS[number] for number, region in enumerate(self._regions) for p in region}
        steps = range(1, size + 1)
        rows = ("".join(label.get((row, col), ".") for col in steps) for row in steps)
        parts = ["let parts = regions(layout)"] * needs_parts
        return [*opening, f"let layout = {quoted(rows)}", *parts, "apply Latin, Jigsaw(layout)"]

    def paragraphs(self) -> list[list[str]]:
        """The other constraints, a paragraph for each kind."""
        whole_grid = [f"apply {rule}" for key, rule in FLAGS.items() if self._document.flag(key)]
        paragraphs = [whole_grid + self._disjoint_groups(), list(self._single_cells())]
        paragraphs += [list(self._marked(key)) for key in _MARKED]
        paragraphs.append([f"apply {ban}" for ban in self._bans()])
        return [paragraph for paragraph in paragraphs if paragraph]

    def _disjoint_groups(self) -> list[str]:
        if not self._document.flag("disjointgroups"):
            return []
        if self._boxed:
            return ["apply DisjointGroups({}, {})".format(*box_shape(self._size))]
        if len(set(map(len, self._regions))) != 1:
            raise bad_input("`disjointgroups` needs regions, all of one size")
        return ["distinct transpose(parts)"]

    def _single_cells(self) -> Iterator[str]:
        for key, rule in _CELLS.items():
            try:
                if marks := self._document.marks(key):
                    yield f"apply {rule}({self._area(_cell_of(mark) for mark in marks)})"
            except _Unusable as error:
                raise bad_input(f"cannot import `{key}`: {error}") from None
        alike: dict[tuple[int, ...], list[Place]] = {}
        for place, square in self._document.squares():
            if set(square.candidates) not in (set(), set(range(1, self._size + 1))):
                alike.setdefault(tuple(sorted(set(square.candidates))), []).append(place)
        for values, places in alike.items():
            if not 1 <= values[0] <= values[-1] <= self._size:
                cell = self._name(places[0])
                raise bad_input(f"the pencil marks of {cell} are not all from 1 to {self._size}")
            yield f"apply Candidates({list(values)}, {self._area(places)})"

    def _marked(self, key: str) -> Iterator[str]:
        for number, mark in enumerate(self._document.marks(key), 1):
            is_zero = key in _NEVER_ZERO and set(str(mark.value)) == {"0"}
            try:
                calls = self._calls(
                    key, mark.model_copy(update={"value": None}) if is_zero else mark
                )
            except _Unusable as error:
                raise bad_input(f"cannot import `{key}` number {number}: {error}") from None
            where = "".join(" at r{}c{}".format(*place) for place in mark.places[:1])
            if is_zero and calls:
                doubt = "has the value 0, and is read as having no total"
                self.assumed.append(f"the killer cage{where} {doubt}")
            elif not calls:
                doubt = "has the value 0" if is_zero else "is empty"
                self.assumed.append(f"the `{key}`{where} {doubt}, and is left out")
            yield from (f"apply {call}" for call in calls)

    def _calls(self, key: str, mark: Feature) -> list[str]:
        if not mark.unique:
            raise _Unusable("`unique` is false, and digits never repeat in a cage")
        if key in ("difference", "ratio") and _number(mark, 1) < 1:
            raise _Unusable("its value is less than 1")
        if key in (*_LINES, *_AREAS, "arrow", "regionsumline") and mark.value is not None:
            raise _Unusable("it has a value, which this constraint does not take")
        if key in _LINES:
            return [f"{_LINES[key]}({line})" for line in self._lines(mark)]
        if key in _AREAS:
            return [f"{_AREAS[key]}({self._area(mark.cells)})"]
        if mark.value is None and key in (*_OUTSIDE, "littlekillersum", "xv"):
            return []
        match key:
            case "killercage" if mark.value is None:
                return [f"AllDifferent({self._area(mark.cells)})"]
            case "killercage":
                return [f"Cage({_number(mark)}, {self._area(mark.cells)})"]
            case "littlekillersum":
                return [f"LittleKiller({_number(mark)}, {self._path(self._diagonal(mark))})"]
            case "arrow":
                return list(self._arrows(mark))
            case "whispers":
                gap = _number(mark, (self._size + 1) // 2)
                return [f"Whisper({gap}, {line})" for line in self._lines(mark)]
            case "regionsumline":
                return [f"RegionSum({line}, {self._parts})" for line in self._lines(mark)]
            case "boxindexer":
                return [f"BoxIndexer({self._area(mark.cells)}, {self._parts})"]
            case "clone":
                if len(mark.cells) != len(mark.copies):
                    raise _Unusable("`cells` and `cloneCells` differ in length")
                return [f"Clone({self._path(mark.cells)}, {self._path(mark.copies)})"]
            case "quadruple":
                if not all(1 <= value <= self._size for value in mark.values):
                    raise _Unusable(f"its values are not all from 1 to {self._size}")
                return [f"Quadruple({mark.values}, {self._area(mark.cells)})"] * bool(mark.values)
            case "difference":
                return [f"Difference({_number(mark, 1)}, {self._pair(mark)})"]
            case "ratio":
                return [f"Ratio({_number(mark, 2)}, {self._pair(mark)})"]
            case "xv":
                if (total := XV_TOTALS.get(str(mark.value).upper())) is None:
                    raise _Unusable("its value is neither X nor V")
                return [f"PairSum({total}, {self._pair(mark)})"]
        return [f"{_OUTSIDE[key]}({_number(mark)}, {self._line_from(_cell_of(mark))})"]

    def _bans(self) -> Iterator[str]:
        document = self._document
        ratios = document.marks("ratio")
        dots = self._pairs(document.marks("difference") + ratios)
        if document.flag("nonconsecutive"):
            yield "NonConsecutive" if dots == "[]" else f"NoDifference(1, {dots})"
        if "ratio" in document.negative:
            for factor in sorted({_number(mark, 2) for mark in ratios} or {2}):
                yield f"NoRatio({factor}, {dots})"
        if "xv" in document.negative:
            letters = self._pairs(mark for mark in document.marks("xv") if mark.value is not None)
            yield from (f"NoSum({total}, {letters})" for total in XV_TOTALS.values())

    def _arrows(self, mark: Feature) -> Iterator[str]:
        if len(mark.cells) > 1 and (self._size > 9 or len(mark.cells) > _LONGEST_PILL):
            raise _Unusable(f"a bulb is read as a number of up to {_LONGEST_PILL} single digits")
        bulb = self._path(mark.cells)
        for line in mark.lines:
            if len(line) > 1:
                if line[0] not in mark.cells:
                    raise _Unusable("a line does not start in its bulb")
                shaft = self._path(line[1:])
                one_cell = len(mark.cells) == 1
                yield f"Arrow({bulb[1:-1]}, {shaft})" if one_cell else f"PillArrow({bulb}, {shaft})"

    def _line_from(self, clue: Place) -> str:
        (row, col), far = clue, self._size + 1
        if row in (0, far) and 0 < col < far:
            return f"reverse(col({col}))" if row else f"col({col})"
        if col in (0, far) and 0 < row < far:
            return f"reverse(row({row}))" if col else f"row({row})"
        raise _Unusable(f"R{row}C{col} is not beside a row or a column")

    def _diagonal(self, mark: Feature) -> list[Place]:
        if mark.cells or mark.direction.upper() not in DIRECTIONS:
            return mark.cells
        (row, col), (down, right) = _cell_of(mark), DIRECTIONS[mark.direction.upper()]
        places = ((row + step * down, col + step * right) for step in range(1, self._size + 1))
        return [place for place in places if self._on_grid(place)]

    def _on_grid(self, place: Place) -> bool:
        return min(place) >= 1 and max(place) <= self._size

    def _name(self, place: Place) -> str:
        if not self._on_grid(place):
            raise _Unusable("R{}C{} is off the grid".format(*place))
        return "r{}c{}".format(*place)

    def _path(self, places: Iterable[Place]) -> str:
        if not (names := [self._name(place) for place in places]):
            raise _Unusable("it has no cells")
        return f"[{', '.join(names)}]"

    def _area(self, places: Iterable[Place]) -> str:
        return self._path(dict.fromkeys(places))

    def _lines(self, mark: Feature) -> list[str]:
        if not mark.lines:
            raise _Unusable("it has no `lines`")
        return [self._path(line) for line in mark.lines if line]

    def _pair(self, mark: Feature) -> str:
        if len(mark.cells) != 2:
            raise _Unusable(f"it has {len(mark.cells)} cells, not 2")
        return self._path(mark.cells)[1:-1]

    def _pairs(self, marks: Iterable[Feature]) -> str:
        pairs = [f"{self._path(mark.cells)}," for mark in marks]
        rows = map(" ".join, chunks(pairs, 6))
        return "[\n  " + "\n  ".join(rows) + "\n]" if pairs else "[]"


def quoted(rows: Iterable[str]) -> str:
    """A string literal with a line for each row."""
    return '"\n  ' + "\n  ".join(rows) + '"'


def _cell_of(mark: Feature) -> Place:
    if mark.cell is None:
        raise _Unusable("it has no `cell`")
    return mark.cell


def _number(mark: Feature, default: int = 0) -> int:
    if mark.value is None:
        return default
    if not re.fullmatch(r"-?[0-9]{1,9}", str(mark.value)):
        raise _Unusable(f"its value {str(mark.value)[:20]!r} is not a number of up to nine digits")
    return int(mark.value)
