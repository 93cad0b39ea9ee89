"""Grids from lines. A grid ends where a line does, and a title stands only between two grids."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode

from gw.compiler.grid import BLANK, Cells
from gw.compiler.reading.findings import Found, Misread, Remarks
from gw.compiler.reading.gaps import without_gaps
from gw.compiler.reading.lines import Line, is_numeral, is_plain, misfit, read_line
from gw.compiler.reading.notation import AT_A_HOLE, Notation
from gw.compiler.reading.pencil_marks import with_pencil_marks
from gw.compiler.support.chunks import chunks

_LABEL = re.compile(
    r"""[\s|]*(?:row ?|r)?["\[]?([0-9]+|[a-z])(?:"|,\])?(?:\s*:|[.)] |[,;\s]|(?=[|│]))""",
    re.IGNORECASE,
)
_NO_LABEL = re.compile(r"()[,;\t]")
_NARROW = 6
_SOLUTION_TITLE = re.compile(r"solution|solved|answer", re.IGNORECASE)


class GridFinder:
    """Reads typed text. With `solved`, a solution is taken in place of the puzzle before it."""

    def __init__(self, notation: Notation, remarks: Remarks, solved: bool = False) -> None:
        self.notation, self.remarks, self.solved = notation, remarks, solved
        self.board = notation.board

    def grids(self, texts: Iterable[tuple[int, str]]) -> list[Found]:
        """The grids on these numbered lines."""
        every = (read_line(self.notation, number, text) for number, text in texts)
        lines = without_gaps(self.notation, [line for line in every if line.cells or line.skipped])
        found = with_pencil_marks(self.notation, list(self._assemble(lines)))
        if not found and lines and lines[0].fault:
            raise lines[0].fault.at(lines[0].number)
        return self._unless_answered(found)

    def one(self, text: str, line: int) -> Found:
        """The one grid in a field of a record that starts on `line`."""
        if cells := self.notation.plain_grid(text):
            return Found(line, cells)
        found = self.grids((line, part) for part in text.split("\n"))
        if len(found) != 1:
            raise Misread(f"this record holds {len(found)} grids where one is wanted", line)
        return found[0]

    def paired(self, found: list[Found]) -> list[Found]:
        """Of a puzzle and its solution, the one that is wanted. Other grids are all kept."""
        if len(found) != 2:
            return found
        puzzle, solution = sorted(found, key=lambda grid: -_blanks(grid.cells))
        left = _blanks(solution.cells)
        if left == _blanks(puzzle.cells) or left > _completes(solution.cells, puzzle.cells):
            return found
        if not self.solved:
            self.remarks.add(solution.line, "skipped the solution that goes with the puzzle")
        return [solution if self.solved else puzzle]

    def _unless_answered(self, found: list[Found]) -> list[Found]:
        """Where the full grids solve the others, in order, each goes with its puzzle."""
        solutions = [grid for grid in found if not _is_open(grid)]
        if 2 * len(solutions) != len(found):
            return found
        pairs = list(zip(filter(_is_open, found), solutions, strict=True))
        slips = [_slips(s.cells, p.cells) if max(p.cells) >= 0 else 2 for p, s in pairs]
        if not slips or min(slips) > 0 or max(slips) > 1:
            return found
        return [grid for pair in pairs for grid in self.paired(list(pair))]

    def _assemble(self, lines: list[Line]) -> Iterator[Found]:
        size, at = self.board.size, 0
        held: list[Found] = []  # The last grid, which a solution may follow.
        numeral = wrapped = None
        while at < len(lines):
            line = lines[at]
            if line.cells and len(line.cells) % size == 0:
                if "   " in line.text.strip() and self._may_stand_across(lines, at):
                    raise _undecided(line)
                rows, end = [line], at + 1
            elif labelled := self._labelled(lines, at):
                rows, end = labelled
            elif beside := self._side_by_side(lines[at : at + self.board.height]):
                rows, end = beside, at + self.board.height
            elif not line.cells and not (line.damaged and is_numeral(self.notation, line)):
                at = self._skip_titles(lines, at)
                continue
            else:
                rows = _rows_from(lines, at, size)
                end = at + len(rows)
                if fault := self._fault(rows, lines[max(at - 1, 0)], lines[end : end + 1]):
                    # In a narrow grid, a short number may as well be a damaged row.
                    is_narrow = self.board.width - 1 <= len(line.cells) <= _NARROW
                    if is_narrow or not is_numeral(self.notation, line):
                        raise fault
                    self.remarks.add(line.number, "skipped {} as a title", line.text)
                    numeral, at = fault, at + 1
                    continue
                if any(len(row.cells) % self.board.width for row in rows):
                    wrapped = misfit(self.notation, len(line.cells)).at(line.number)
            if numeral and wrapped:  # A number may have made up for a cell that a grid lacks.
                raise wrapped
            found = self._grids_of(rows)
            title = lines[at - 1].skipped if at else ""
            is_announced = held and _SOLUTION_TITLE.search(title + line.skipped)
            if is_announced and _completes(found[0].cells, held[-1].cells):
                found = self.paired([held.pop(), *found])
            yield from held
            held, at = found, end
        if numeral and (wrapped or not held):
            raise wrapped or numeral
        yield from held

    def _grids_of(self, rows: list[Line]) -> list[Found]:
        size, number = self.board.size, rows[0].number
        for row in rows:
            if row.skipped.strip():
                self.remarks.add(row.number, "skipped {} beside the cells", row.skipped)
        cells = tuple(rows[0].cells) if len(rows) == 1 else tuple(c for r in rows for c in r.cells)
        if len(cells) == size:
            return [Found(number, cells)]
        return self.paired([Found(number, grid) for grid in chunks(cells, size)])

    def _side_by_side(self, block: list[Line]) -> list[Line] | None:
        """The rows of grids that stand next to each other, one grid after another."""
        height, width, first = self.board.height, self.board.width, block[0]
        across, odd = divmod(len(first.cells), width)
        if odd or across < 2 or [len(line.cells) for line in block] != [across * width] * height:
            return None
        if height % across == 0 and 2 * sum(map(self._has_gutters, block)) <= height:
            if all(
                len(line.text.split()) in (1, across * width) and not line.fields for line in block
            ):
                return None
            raise _undecided(first)
        self.remarks.add(first.number, "read grids side by side")
        starts = range(0, across * width, width)
        return [row._replace(cells=row.cells[at : at + width]) for at in starts for row in block]

    def _may_stand_across(self, lines: list[Line], at: int) -> bool:
        """As many grids side by side as a grid has rows look like a grid on each line."""
        block = lines[at : at + self.board.height]
        return len(block) == self.board.height > 1 and all(map(self._has_gutters, block))

    def _has_gutters(self, line: Line) -> bool:
        """Whether the line is rows, with a gap between them that is wider than any inside one."""
        gap = max(re.findall(r"\s+", text := line.text.strip().replace("\t", "  ")) or " ", key=len)
        rows = (read_line(self.notation, 0, part) for part in text.split(gap))
        return len(gap) > 1 and all(len(row.cells) == self.board.width for row in rows)

    def _skip_titles(self, lines: list[Line], at: int) -> int:
        line = lines[at]
        # Lines that are each like a row are a grid in an unknown form, and no titles.
        height, width = self.board.height, self.board.width
        alike = [
            not row.cells and (row.stretch >= width or len("".join(row.text.split())) == width)
            for row in lines[at : at + height]
        ]
        if line.fault and (line.damaged or (alike[0] and 2 * sum(alike) > height > 2)):
            raise line.fault.at(line.number)
        self.remarks.add(line.number, "skipped {} as a title", line.text)
        return at + 1

    def _fault(self, rows: list[Line], before: Line, after: list[Line]) -> Misread | None:
        """Why these lines are not a grid."""
        board, first = self.board, rows[0]
        if first.fault:
            return first.fault.at(first.number)
        counts = [len(row.cells) for row in rows]
        odd = [row for row in rows if len(row.cells) != board.width]
        if usual := any(row.fields for row in rows) and mode(row.fields for row in rows):
            # A separator too many or too few would move cells, and pass for a blank at the end.
            for row in rows:
                if (
                    0 < row.fields != usual
                    and BLANK in row.cells
                    and row.text.rstrip(" ")[-1] in ",;\t"
                ):
                    odd.append(row._replace(cells=[BLANK] * (board.width + row.fields - usual)))
        uneven = any(len(row.cells) % board.width for row in odd)
        is_ragged = sum(counts) != board.size or len(rows) >= board.height
        if odd and 2 * len(odd) <= len(rows) and is_ragged:
            title = f"this row has {len(odd[0].cells)} cells, but the grid is {board.width} wide"
            return Misread(title, odd[0].number, "a blank is written . or _")
        if sum(counts) == board.size:
            if not uneven or (all(map(is_plain, odd)) and not _starts_short(counts, board.width)):
                return None
            return misfit(self.notation, counts[0]).at(first.number)
        for near in (*after, before) if 2 * counts[0] <= board.size else ():
            word = self.notation.word.search(near.text)
            if near.fault and (near.damaged or word and self.notation.spelt(word[0][0])):
                return near.fault.at(near.number)
        count = counts[0] if 2 * counts[0] > board.size else sum(counts)
        return misfit(self.notation, count).at(first.number)

    def _labelled(self, lines: list[Line], at: int) -> tuple[list[Line], int] | None:
        """Rows that are numbered or lettered in order, perhaps under the columns' numbers."""
        height, width = self.board.height, self.board.width
        is_header = _numbers_columns(lines[at], width)
        for start in (at + 1, at) if is_header else (at,):
            block = lines[start : start + height]
            # A table that starts in a sheet's second column has empty labels.
            is_inset = all(line.fields == width + 1 for line in block) and any(
                len(line.cells) > width for line in block
            )
            pattern = _NO_LABEL if is_inset and _NO_LABEL.match(block[0].text) else _LABEL
            labels = [label for line in block if (label := pattern.match(line.text))]
            if len(labels) == height > 2 and _in_order([label[1] for label in labels]):
                rows = [
                    read_line(self.notation, line.number, line.text[label.end() :])
                    for line, label in zip(block, labels, strict=True)
                ]
                whole = sum(len(row.cells) == width for row in rows)
                # In a table with trailing separators, a first column can pass for labels.
                if 2 * whole <= height or all(len(o.cells) == width < o.fields for o in block):
                    continue
                if fault := self._fault([r for r in rows if r.fault] or rows, rows[0], []):
                    raise fault
                self.remarks.add(lines[at].number, "skipped the labels of rows and columns")
                return rows, start + height
        rows, after = lines[at + 1 : at + 1 + height], lines[at + 1 + height : at + 2 + height]
        # The columns' numbers alone look like a first row, but leave a row over.
        if (
            is_header
            and width > _NARROW
            and [len(row.cells) for row in rows] == [width] * height
            and all(not (o.cells or o.damaged) or _numbers_columns(o, width) for o in after)
        ):
            self.remarks.add(lines[at].number, "skipped the labels of rows and columns")
            return rows, at + 1 + height
        return None


def _undecided(line: Line) -> Misread:
    title = "cannot tell whether these are grids side by side, or one grid's rows on a line"
    return Misread(title, line.number, "put the grids one under another, with a row on each line")


def _numbers_columns(line: Line, width: int) -> bool:
    numbers = "".join(re.findall("[0-9]", line.text))
    return numbers in ("".join(map(str, range(first, first + width))) for first in (0, 1))


def _rows_from(lines: list[Line], at: int, size: int) -> list[Line]:
    """The lines from `at` that reach a grid's size, or as many as come before a title."""
    end, count = at + 1, len(lines[at].cells)
    while end < len(lines) and 0 < count < size and 0 < len(lines[end].cells) < size:
        end, count = end + 1, count + len(lines[end].cells)
    return lines[at:end]


def _starts_short(counts: list[int], width: int) -> bool:
    """Whether the first line is more like a puzzle's number than the start of its cells."""
    return 2 * counts[0] < width <= counts[1]


def _in_order(labels: list[str]) -> bool:
    orders = [[str(n) for n in range(first, first + len(labels))] for first in (0, 1)]
    orders += [list(order[: len(labels)]) for order in ("abcdefghijklmnop", "abcdefghjklmnopq")]
    labels = [label.lower() for label in labels]
    return not any(labels) or labels in orders or labels[::-1] in orders


def _blanks(cells: Sequence[int]) -> int:
    return sum(code < 0 for code in cells)


def _is_open(grid: Found) -> bool:
    return min(grid.cells) < 0 and _blanks(grid.cells) > grid.cells.count(AT_A_HOLE)


def _slips(solution: Cells, puzzle: Cells) -> int:
    return sum(0 <= given != held for given, held in zip(puzzle, solution, strict=True))


def _completes(solution: Cells, puzzle: Cells) -> bool:
    """Whether the solution keeps the givens, but for one slip."""
    return _slips(solution, puzzle) <= 1
