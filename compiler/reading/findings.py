"""What the steps of the reader hand to each other: a grid found, a fault, and remarks."""

from collections import Counter
from typing import NamedTuple

from gw.compiler.grid import Cells
from gw.dsl.diagnostics import InputError, SourceFile, Span, bad_input

_SHOWN_LENGTH = 30


class Found(NamedTuple):
    """A grid's cells in the codes of `Notation`, and the line on which it starts."""

    line: int
    cells: Cells


class Misread(Exception):
    """A fault at a `word` of a line. `refutes` says that the text is not spelt as was assumed."""

    def __init__(
        self, title: str, line: int = 0, hint: str = "", word: str = "", refutes: bool = False
    ) -> None:
        super().__init__(title)
        self.line, self.hint, self.word, self.refutes = line, hint, word, refutes

    def at(self, line: int) -> "Misread":
        self.line = line
        return self

    def placed(self, source: SourceFile) -> InputError:
        span = source.line_span(self.line) if self.line else None
        if span and self.word and (offset := span.text.find(self.word)) >= 0:
            span = Span(source, span.start + offset, span.start + offset + len(self.word))
        return bad_input(str(self), span, hint=self.hint)


class Remarks:
    """What was skipped or assumed: the first of each kind in full, and a count of the others."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[int, str]] = {}
        self._times: Counter[str] = Counter()

    def add(self, line: int, remark: str, text: str = "") -> None:
        """`text` takes the place of the `{}` in the remark."""
        if remark not in self._first:
            self._first[remark] = line, remark.replace("{}", quoted(text.strip()))
        self._times[remark] += 1

    def texts(self, name: str) -> list[str]:
        return [
            f"note: {name}{f':{line}' if line else ''}: {text}"
            + (f" (and {self._times[kind] - 1:,} more)" if self._times[kind] > 1 else "")
            for kind, (line, text) in self._first.items()
        ]


def quoted(text: str) -> str:
    shown = text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…"
    return f"`{shown if shown.isprintable() else ascii(shown)[1:-1]}`"
