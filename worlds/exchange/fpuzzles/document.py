"""An f-puzzles document, checked."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from gw.compiler.support.validation import invalid
from gw.dsl.diagnostics import SourceFile, Span, bad_input
from gw.worlds.recognising.shapes import box_shape

LARGEST_SIZE = 36
LONGEST_TEXT = 2_000_000

Place: TypeAlias = tuple[int, int]  # Row and column, from 1.
Fragment: TypeAlias = dict[str, Any]  # Some fields of a document, or of one of its marks.

# SudokuPad reads these from a cage that has no cells or no colour, as in `title: Tiny`.
# Any other, such as `antiknight: true`, may be a rule.
_NOTE = re.compile(r"(title|author|rules|solution|source|(?:msg|bg|fog)[a-z]*):\s*(.+)", re.DOTALL)
_CLEAR = re.compile(r"#(?:\w{3}0|\w{6}00)")


def cell_names(places: Iterable[Place]) -> list[str]:
    return [f"R{row}C{col}" for row, col in places]


def _place(name: object) -> Place:
    if not (found := re.fullmatch(r"R(\d{1,4})C(\d{1,4})", str(name).strip().upper())):
        raise ValueError("a cell is written like R1C1")
    return int(found[1]), int(found[2])


def _blank_as_none(value: object) -> object:
    return (value.strip() or None) if isinstance(value, str) else value


_Place = Annotated[Place, BeforeValidator(_place)]
_Value = Annotated[int | str | None, BeforeValidator(_blank_as_none)]


class _Model(BaseModel, extra="allow"):
    @property
    def extras(self) -> dict[str, Any]:
        return {key: value for key, value in (self.model_extra or {}).items() if value}

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: object) -> object:
        """Except for a region, where null means none."""
        if not isinstance(fields, dict):
            return fields
        return {key: value for key, value in fields.items() if value is not None or key == "region"}


class Square(_Model):
    value: _Value = None
    given: bool = False
    candidates: list[int] = Field([], alias="givenPencilMarks")
    region: int | None = None
    colour: object = Field(None, alias="c")
    colours: list[object] = Field([], alias="cArray")

    @property
    def coloured(self) -> bool:
        colours = (str(colour).upper() for colour in (self.colour, *self.colours) if colour)
        return any(colour not in ("#FFF", "#FFFFFF", "#FFFFFFFF") for colour in colours)


class Feature(_Model):
    """One constraint or drawing. Its kind says which fields count."""

    cell: _Place | None = None
    cells: list[_Place] = []
    copies: list[_Place] = Field([], alias="cloneCells")
    lines: list[list[_Place]] = []
    direction: str = ""
    value: _Value = None
    values: list[int] = []
    unique: bool = True
    copy_of: str = Field("", alias="fromConstraint")
    own: bool = Field(False, alias="gw")
    outline: str = Field("#0000", alias="outlineC")
    ink: str = Field("#0000", alias="fontC")

    @property
    def places(self) -> list[Place]:
        along = (place for line in self.lines for place in line)
        return [*filter(None, [self.cell]), *self.cells, *self.copies, *along]

    @property
    def note(self) -> re.Match[str] | None:
        unseen = not self.cells or all(map(_CLEAR.fullmatch, (self.outline, self.ink)))
        return _NOTE.fullmatch(str(self.value)) if unseen else None


class Document(_Model, coerce_numbers_to_str=True):
    """The fields that every puzzle has. Constraints are the extra ones."""

    size: int = Field(ge=1, le=LARGEST_SIZE)
    grid: list[list[Square]]
    title: str = ""
    author: str = ""
    ruleset: str = ""
    solution: Any = []  # Flat, in rows, or one string.
    negative: list[str] = []

    @model_validator(mode="after")
    def _square(self) -> "Document":
        if len(self.grid) != self.size or any(len(row) != self.size for row in self.grid):
            raise ValueError(f"`grid` must be {self.size} rows of {self.size} cells")
        return self

    def squares(self) -> Iterator[tuple[Place, Square]]:
        for row, squares in enumerate(self.grid, 1):
            yield from (((row, col), square) for col, square in enumerate(squares, 1))

    def with_notes(self) -> "Document":
        """With the title, author, rules and solution that are hidden in cages."""
        notes: Fragment = {}
        for found in filter(None, (mark.note for mark in self.marks("cage"))):
            if found[1] == "rules":
                notes["ruleset"] = f"{notes.get('ruleset', self.ruleset)}\n{found[2]}".strip()
            elif found[1] in ("title", "author", "solution"):
                notes[found[1]] = getattr(self, found[1]) or found[2]
        return self.model_copy(update=notes)

    def marks(self, key: str) -> list[Feature]:
        entries = self.extras.get(key, [])
        if not isinstance(entries, list):
            raise bad_input(f"`{key}` must be a list")
        try:
            return [Feature.model_validate(entry) for entry in entries]
        except ValidationError as error:
            raise invalid(error, within=(key,)) from None

    def flag(self, key: str) -> bool:
        if self.extras.get(key, True) not in (True, 1):
            raise bad_input(f"`{key}` must be true or false")
        return key in self.extras

    def regions(self) -> list[list[Place]]:
        """The regions in order of first appearance, each in reading order."""
        usual = self._regions(default_boxes=True)
        # A prime size has no boxes. Its pieces still omit the region where it is the row's number.
        jigsaw = usual != usual_boxes(self.size) and all(len(r) == self.size for r in usual)
        return (
            usual if jigsaw or box_shape(self.size)[0] > 1 else self._regions(default_boxes=False)
        )

    def _regions(self, default_boxes: bool) -> list[list[Place]]:
        height, width = box_shape(self.size)
        regions: dict[int, list[Place]] = {}
        for row, squares in enumerate(self.grid):
            for col, square in enumerate(squares):
                region = square.region
                if default_boxes and "region" not in square.model_fields_set:
                    region = row // height * height + col // width
                if region is not None:
                    regions.setdefault(region, []).append((row + 1, col + 1))
        return list(regions.values())


def usual_boxes(size: int) -> list[list[Place]]:
    height, width = box_shape(size)
    return [
        [(top + row, left + col) for row in range(height) for col in range(width)]
        for top in range(1, size + 1, height)
        for left in range(1, size + 1, width)
    ]


def parse_document(source: SourceFile) -> Document:
    if len(source.text) > LONGEST_TEXT:
        raise bad_input(f"{source.name} holds more than the limit of {LONGEST_TEXT:,} characters")
    try:
        fields = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise bad_input(f"broken JSON: {error.msg}", Span(source, error.pos, error.pos)) from None
    except (ValueError, RecursionError):
        raise bad_input(f"the JSON in {source.name} is too large or too deep") from None
    try:
        return Document.model_validate(fields).with_notes()
    except ValidationError as error:
        raise invalid(error, f"{source.name} is no f-puzzles puzzle") from None
