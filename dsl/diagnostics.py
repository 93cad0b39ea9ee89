"""Problems in what a user wrote, held as data and rendered in one place."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, NamedTuple

_EXCERPT_WIDTH = 100


@dataclass(frozen=True)
class SourceFile:
    """A user's text, under the name by which messages call it."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line_span(self, line: int) -> "Span":
        """The whole of a line, counted from 1."""
        starts = self.line_starts
        stop = starts[line] - 1 if line < len(starts) else len(self.text)
        return Span(self, starts[min(line, len(starts)) - 1], stop)


class Span(NamedTuple):
    """A stretch of a source file. It prints as `file:line`."""

    source: SourceFile
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One error or warning. `label` stands beside the marked source text."""

    title: str
    span: Span | None = None
    label: str = ""
    hint: str = ""
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.title}"]
        if self.span is not None:
            lines += _excerpt(self.span, self.label)
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(map(printable, "\n".join(lines).split("\n")))


class InputError(ValueError):
    """Bad input, with every problem that was found. The command line exits with status 2."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def bad_input(title: str, span: Span | None = None, label: str = "", hint: str = "") -> InputError:
    return InputError(Diagnostic(title, span, label, hint))


def closest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """The choice that is spelt most like the word, whatever their case, if any is that alike."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    found = get_close_matches(word.lower()[:_EXCERPT_WIDTH], by_lower_case, 1, likeness)
    return by_lower_case[found[0]] if found else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A hint that names the closest choice, or nothing if none is close."""
    return f"did you mean `{found}`?" if (found := closest(word, choices)) else ""


def printable(line: str) -> str:
    """A terminal would obey the control codes in a user's text."""
    return "".join(character if character.isprintable() else " " for character in line)


def _excerpt(span: Span, label: str) -> list[str]:
    offset = span.column - 1
    skipped = offset - _EXCERPT_WIDTH // 2 if offset > _EXCERPT_WIDTH - 20 else 0
    first = span.start - offset + skipped
    line = span.source.text[first : first + _EXCERPT_WIDTH].partition("\n")[0]
    shown = printable(line)
    indent = offset - skipped
    carets = "^" * max(1, min(span.end - span.start, len(shown) - indent))
    gutter = " " * len(str(span.line))
    return [
        f"{gutter}--> {span}:{span.column}",
        f"{gutter} |",
        f"{span.line} | {shown}".rstrip(),
        f"{gutter} | {' ' * indent}{carets} {label}".rstrip(),
        f"{gutter} |",
    ]
