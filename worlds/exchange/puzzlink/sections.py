"""The parts of a link's body. Each becomes lines of a world, and is made again from a world."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, islice
from string import ascii_lowercase, ascii_uppercase, digits
from textwrap import fill
from typing import Any, Protocol, TypeAlias

from gw.compiler.grid import BLANK, HOLE, Board, Grid
from gw.compiler.support.chunks import chunks
from gw.compiler.support.groups import groups_of
from gw.compiler.values import Place, places_in, spell
from gw.compiler.world import Rule
from gw.dsl.diagnostics import bad_input
from gw.worlds.exchange.puzzlink import codes
from gw.worlds.exchange.puzzlink.codes import UNKNOWN, Body, Code, Mark, damaged

# An instance up to its last argument, which is the clue's cell: `Island(3, `.
Clue: TypeAlias = str


@dataclass
class SourceDraft:
    """A world being written: what stands above the genre's rule, and what stands below."""

    board: Board
    names: list[str] = field(default_factory=list)
    clues: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def name_cells(self, name: str, cells: Iterable[int]) -> None:
        self.name_list(name, map(self.board.cell_name, cells))

    def name_list(self, name: str, items: Iterable[str]) -> None:
        self.names.append(fill(f"let {name} = [{', '.join(items)}]", 100, subsequent_indent="  "))

    def drawing(self, labels: Sequence[str], gap: str = "") -> str:
        rows = map(gap.join, chunks(labels, self.board.width))
        return '"\n' + "".join(f"  {row}\n" for row in rows) + '"'


@dataclass
class Puzzle:
    """A world being exported: the arguments of its genre's rule, and its other instances."""

    board: Board
    arguments: dict[str, Any]
    clues: Sequence[Rule]
    givens: Grid | None

    def numbers(self, kind: str) -> dict[int, Any]:
        """The first argument of each such instance, by the first of its cells."""
        found = (rule for rule in self.clues if rule.kind == kind and rule.cells)
        return {min(rule.cells): next(iter(rule.arguments.values())) for rule in found}


class Section(Protocol):
    def read(self, body: Body, draft: SourceDraft) -> None: ...

    def write(self, puzzle: Puzzle) -> str: ...


def clue(rule: str, *arguments: object) -> list[Clue]:
    return [f"{rule}({''.join(f'{argument}, ' for argument in arguments)}"]


@dataclass
class CellClues:
    """A mark in some cells. `meaning` gives its instances, or None if the genre has no such mark.

    The marked cells are listed as the argument `listed`, or are `holes`.
    """

    code: Code
    meaning: Callable[[Any], list[Clue] | None]
    listed: str = ""
    holes: bool = False

    def read(self, body: Body, draft: SourceDraft) -> None:
        self._place(self.code.read(body, draft.board.size), draft)

    def _place(self, marks: Sequence[Mark], draft: SourceDraft) -> None:
        marked = [cell for cell, mark in enumerate(marks) if mark is not None]
        if self.listed:
            draft.name_cells(self.listed, marked)
        if self.holes and marked:
            labels = ["." if mark is None else HOLE for mark in marks]
            draft.names.append(f"holes {draft.drawing(labels)}")
        for cell in marked:
            name = draft.board.cell_name(cell)
            if (clues := self.meaning(marks[cell])) is None:
                raise bad_input(f"the clue at {name} is none that this genre's usual rules have")
            draft.clues += [f"apply {start}{name})" for start in clues]

    def write(self, puzzle: Puzzle) -> str:
        return self.code.write(self._marks(puzzle))

    @cached_property
    def _by_clues(self) -> dict[frozenset[Clue], Mark]:
        """Where marks mean the same, the one that `UNKNOWN` spells wins, and then the first."""
        marks = sorted(self.code.marks, key=lambda mark: mark != UNKNOWN)
        meanings = ((self.meaning(mark), mark) for mark in reversed(marks))
        return {frozenset(clues): mark for clues, mark in meanings if clues is not None}

    def _marks(self, puzzle: Puzzle) -> list[Mark]:
        listed = [place.cell for place in places_in(puzzle.arguments.get(self.listed, ()))]
        found: dict[int, set[Clue]] = {cell: set() for cell in (*listed, *puzzle.board.holes)}
        for rule in puzzle.clues:
            *arguments, last = rule.arguments.values() or [0]
            if isinstance(last, Place):
                spelt = (spell(argument).replace(",", ", ") for argument in arguments)
                found.setdefault(last.cell, set()).update(clue(rule.kind, *spelt))
        cells = range(puzzle.board.size)
        return [self._by_clues.get(frozenset(found[c])) if c in found else None for c in cells]


class Walls(CellClues):
    """A wall with no number is a `.`, which published links have lost from their ends."""

    def read(self, body: Body, draft: SourceDraft) -> None:
        size, text = draft.board.size, body.text.removesuffix("/")
        if sum(len(self.code.tokens.get(token, ())) for token in text) == size - 1:
            body.text, last = f"{text}g", draft.board.cell_name(size - 1)
            draft.warnings.append(
                f"the link stops before {last}, which is left open, as on puzz.link; if a wall "
                "stands there, the link has lost a last `.`"
            )
        super().read(body, draft)


class Totals(CellClues):
    """Kakuro's clues. The link leaves the top row and the left column until last."""

    def read(self, body: Body, draft: SourceDraft) -> None:
        height, width = draft.board.height + 1, draft.board.width + 1
        draft.board = Board(height, width, ())
        marks: list[Mark] = [(0, 0)] * (height * width)
        inner = self._inner(draft.board)
        for cell, mark in zip(inner, self.code.read(body, len(inner)), strict=True):
            marks[cell] = mark
        for cell in self._outer(marks, width):
            [total] = codes.TOTALS.read(body, 1)
            marks[cell] = (total, 0) if cell < width else (0, total)
        self._place(marks, draft)

    def write(self, puzzle: Puzzle) -> str:
        marks: list[Any] = self._marks(puzzle)
        outer = [max(marks[cell] or [0]) for cell in self._outer(marks, puzzle.board.width)]
        inner = [marks[cell] for cell in self._inner(puzzle.board)]
        return self.code.write(inner) + codes.TOTALS.write(outer)

    def _inner(self, board: Board) -> list[int]:
        return [cell for cell in range(board.width, board.size) if cell % board.width]

    def _outer(self, marks: Sequence[Mark], width: int) -> list[int]:
        above = [cell for cell in range(1, width) if marks[cell + width] is None]
        return above + [cell for cell in range(width, len(marks), width) if marks[cell + 1] is None]


@dataclass
class Rooms:
    """Walls, and then a number for each room if the rule `counted` takes one, from `least` up."""

    inner_walls: bool = False  # Whether a wall inside a room changes anything.
    counted: str = ""
    least: int = 0

    def read(self, body: Body, draft: SourceDraft) -> None:
        board, walls = draft.board, set[tuple[int, int]]()
        for sides in _sides(board):
            bits = codes.BITS.read(body, len(sides))
            walls.update(side for side, bit in zip(sides, bits, strict=True) if bit)
        room_of = _rooms(board, walls)
        labels = _labels(max(room_of) + 1)
        draft.names.append(f"let rooms = regions({draft.drawing([labels[r] for r in room_of])})")
        if self.inner_walls:
            inner = (side for side in sorted(walls) if room_of[side[0]] == room_of[side[1]])
            draft.name_list(
                "inner_walls", (f"[{', '.join(map(board.cell_name, w))}]" for w in inner)
            )
        for room, number in enumerate(codes.NUMBERS.read(body, len(labels) * bool(self.counted))):
            if isinstance(number, int) and number >= self.least:
                instance = f"{self.counted}({number}, rooms[{room + 1}])"
                draft.clues.append(f"apply {instance}  # {labels[room]}")

    def write(self, puzzle: Puzzle) -> str:
        rooms = [[place.cell for place in places_in(room)] for room in puzzle.arguments["rooms"]]
        room_of = {cell: min(room) for room in rooms for cell in room}
        inner = [{p.cell for p in places_in(w)} for w in puzzle.arguments.get("inner_walls", ())]
        text = "".join(
            codes.BITS.write(
                [room_of.get(a) != room_of.get(b) or {a, b} in inner or None for a, b in sides]
            )
            for sides in _sides(puzzle.board)
        )
        if self.counted:
            numbers = puzzle.numbers(self.counted)
            text += codes.NUMBERS.write(
                [numbers.get(first) for first in sorted({*room_of.values()})]
            )
        return text


def _sides(board: Board) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The pairs of cells that are side by side, and those that are one above the other."""
    width = board.width
    beside = [(cell, cell + 1) for cell in range(board.size) if (cell + 1) % width]
    return beside, [(cell, cell + width) for cell in range(board.size - width)]


def _rooms(board: Board, walls: set[tuple[int, int]]) -> list[int]:
    """The number of each cell's room, in the order of their first cells."""
    doors = (side for sides in _sides(board) for side in sides if side not in walls)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(id(room), len(numbers)) for room in groups_of(board.size, doors)]


def _labels(wanted: int) -> list[str]:
    plain = list(ascii_uppercase + ascii_lowercase + digits)[:wanted]
    return plain + list(islice(filter(str.isalpha, map(chr, count(0xC0))), wanted - len(plain)))


class Signs:
    """Nurimaze's start, goal, circles and triangles."""

    _RULES = (("circle", "OnRoute"), ("triangle", "OffRoute"))

    def read(self, body: Body, draft: SourceDraft) -> None:
        marks = codes.SIGNS.read(body, draft.board.size)
        for end in ("start", "goal"):
            if marks.count(end) != 1:
                raise damaged(f"a maze has one {end}, not {marks.count(end)}")
            draft.names.append(f"let {end} = {draft.board.cell_name(marks.index(end))}")
        for sign, rule in self._RULES:
            cells = (draft.board.cell_name(c) for c, mark in enumerate(marks) if mark == sign)
            draft.clues += [f"apply {rule}({cell})" for cell in cells]

    def write(self, puzzle: Puzzle) -> str:
        signs = {rule: sign for sign, rule in self._RULES}
        marks = {rule.cells[0]: signs[rule.kind] for rule in puzzle.clues if rule.kind in signs}
        marks |= {puzzle.arguments[end].cell: end for end in ("start", "goal")}
        return codes.SIGNS.write([marks.get(cell) for cell in range(puzzle.board.size)])


class Printed:
    """Hitori's numbers."""

    def read(self, body: Body, draft: SourceDraft) -> None:
        rows = (codes.PRINTED.read(body, draft.board.width) for _ in range(draft.board.height))
        lines = "".join(f"  {[number or 0 for number in row]},\n" for row in rows)
        draft.names.append(f"let numbers = [\n{lines}]")

    def write(self, puzzle: Puzzle) -> str:
        return codes.PRINTED.write([n or None for row in puzzle.arguments["numbers"] for n in row])


class Givens:
    """Sudoku's digits."""

    _SIZES = (4, 6, 9, 16, 25)

    def read(self, body: Body, draft: SourceDraft) -> None:
        size = draft.board.width
        if draft.board.height != size or size not in self._SIZES:
            raise bad_input(f"a Sudoku in a link is square, with a side among {self._SIZES}")
        marks = [None if n == UNKNOWN else n for n in codes.NUMBERS.read(body, size * size)]
        if odd := [mark for mark in marks if mark not in (None, *range(1, size + 1))]:
            raise damaged(f"a {size}x{size} Sudoku has no digit {odd[0]}")
        digits = [str(mark or ".").rjust(len(str(size))) for mark in marks]
        draft.clues += [f"given {draft.drawing(digits, ' ')}"] * any(marks)

    def write(self, puzzle: Puzzle) -> str:
        places = puzzle.givens.cells if puzzle.givens else [BLANK] * puzzle.board.size
        return codes.NUMBERS.write([None if place == BLANK else place + 1 for place in places])


class Stars:
    """Star Battle's number of stars."""

    def read(self, body: Body, draft: SourceDraft) -> None:
        if not (found := re.match(r"([0-9]{1,4})/", body.text)):
            raise damaged("it does not say how many stars a row has")
        draft.names.append(f"let stars = {int(found[1])}")
        body.at = found.end()

    def write(self, puzzle: Puzzle) -> str:
        return f"{puzzle.arguments['stars']}/"


@dataclass
class Margins:
    """Clues above the columns and then left of the rows: a number, or a list of `runs`.

    A list has room for as many runs as could fit, and starts with the one nearest to the grid.
    """

    rule: str
    runs: bool = False

    def _lines(self, board: Board) -> list[tuple[str, range, int]]:
        """Each line's name and cells, and how many marks it takes."""
        height, width = board.height, board.width
        lines = [(f"col({c + 1})", range(c, board.size, width)) for c in range(width)]
        lines += [(f"row({r + 1})", range(r * width, (r + 1) * width)) for r in range(height)]
        return [(name, cells, (len(cells) + 1) // 2 if self.runs else 1) for name, cells in lines]

    def read(self, body: Body, draft: SourceDraft) -> None:
        lines = self._lines(draft.board)
        marks = iter(codes.NUMBERS.read(body, sum(room for *_, room in lines)))
        for name, _, room in lines:
            found = list(islice(marks, room))
            if self.runs and UNKNOWN in found:
                raise bad_input(f"the clue of {name} has a question mark, which gw does not read")
            if self.runs:
                draft.clues.append(f"apply {self.rule}({[n for n in found if n][::-1]}, {name})")
            elif found[0] not in (None, UNKNOWN):
                draft.clues.append(f"apply {self.rule}({found[0]}, {name})")

    def write(self, puzzle: Puzzle) -> str:
        mine = (rule for rule in puzzle.clues if rule.kind == self.rule)
        clues: dict[tuple[int, ...], Any] = {
            r.cells: next(iter(r.arguments.values())) for r in mine
        }
        marks: list[Mark] = []
        for _, cells, room in self._lines(puzzle.board):
            found = clues.get(tuple(cells))
            marks += [*((found or ())[::-1] if self.runs else [found]), *[None] * room][:room]
        return codes.NUMBERS.write(marks)
