"""CSV under a header that names its columns."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gw.compiler.reading.findings import Misread

PUZZLE_FIELDS = ("puzzle", "question", "puzzles", "quizzes", "quiz")
SOLUTION_FIELDS = ("solution", "answer", "solutions")
LINES_ABOVE_HEADER = 20


class CsvHeader(NamedTuple):
    """`titles` are in lower case. A table with no header has one on line 0."""

    line: int
    separator: str
    titles: list[str]

    def column(self, names: Sequence[str]) -> int | None:
        return next((self.titles.index(name) for name in names if name in self.titles), None)


def headers(lines: Iterable[str]) -> Iterator[CsvHeader]:
    """Each of the first lines that is no comment, read as a header."""
    for number, line in zip(range(1, LINES_ABOVE_HEADER + 1), lines, strict=False):
        separator = max(",;\t|", key=line.count)
        if not _is_comment(fields := line.rstrip("\n").split(separator), len(fields)):
            yield CsvHeader(number, separator, _titles(fields))


def rows(lines: Iterable[str], header: CsvHeader, size: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record below the header, with the line on which it starts and a field for each title.

    A first field as long as a grid's `size` is no comment, whatever it starts with.
    """
    below = (line for number, line in enumerate(lines, 1) if number > header.line)
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True)
    line, width, first = header.line + 1, len(header.titles), header.titles[0]
    try:
        for row in reader:
            is_comment = row and _is_comment(row, width) and len(row[0]) != size
            # Files that were joined repeat their header.
            is_header = row and row[0].strip().lower() == first and _titles(row) == header.titles
            if "".join(row).strip() and not is_comment and not is_header:
                yield line, row + [""] * (width - len(row))
            line = header.line + 1 + reader.line_num
    except csv.Error as error:
        raise Misread(f"broken CSV: {error}", line) from None


def _is_comment(row: list[str], width: int) -> bool:
    """A source such as `#12` starts like a comment, and so does a puzzle with a hole in r1c1."""
    first, *others = row
    fits = len(row) == width and " " not in first and any(len(first) <= len(o) for o in others)
    return first.startswith("#") and not fits


def _titles(fields: list[str]) -> list[str]:
    return [field.strip().strip('"').strip().lower() for field in fields]
