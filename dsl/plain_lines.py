"""A short cut past the grammar for lines such as `apply Cage(7, [r1c1, r1c2])`.

A puzzle's file is mostly these: one rule, applied to cells, numbers, strings and lists of them.
They get the nodes that the parser would make. Any other line, and so every error, is left to it.
"""

import re

from gw.dsl import syntax
from gw.dsl.diagnostics import SourceFile, Span

_LONGEST = 10_000  # In characters. The parser reads a longer one, since it can be stopped.

_ATOM = r'r([0-9]{1,9})c([0-9]{1,9})|([0-9]{1,9})|"([^"\n]*)"'
_PIECE = re.compile(rf"{_ATOM}|(\[)|\]")


def _items(depth: int) -> str:
    """Matches what stands between brackets, with lists no deeper than this."""
    item = _ATOM.replace("(", "(?:") + (rf"|\[{_items(depth - 1)}\]" if depth else "")
    return rf"\s*(?:(?:{item})\s*(?:,\s*|(?=[])])))*"


# No reserved word starts with a capital.
_LINE = re.compile(rf"(?:\s|#.*\n)*(apply) +([A-Z]\w*)(?:\({_items(2)}\))?(?=[^\S\n]*(?:#.*)?\n)")


def plain_line(source: SourceFile, start: int) -> syntax.Apply | None:
    """The next statement from this offset on, if it is such a line."""
    if not (line := _LINE.match(source.text, start, start + _LONGEST)):
        return None
    items: list[syntax.Expression] = []
    outer: list[tuple[int, list[syntax.Expression]]] = []
    for piece in _PIECE.finditer(source.text, line.end(2), line.end()):
        row, column, number, string, opener = piece.groups()
        first, end = piece.span()
        if opener:
            outer.append((first, items))
            items = []
        elif row:
            items.append(syntax.CellName(Span(source, first, end), int(row), int(column)))
        elif number:
            items.append(syntax.Integer(Span(source, first, end), int(number)))
        elif string is not None:
            items.append(syntax.String(Span(source, first, end), string))
        else:
            inner, (first, items) = tuple(items), outer.pop()
            items.append(syntax.Sequence(Span(source, first, end), inner))
    name = syntax.Name(Span(source, *line.span(2)), line[2])
    arguments = tuple([syntax.Argument(None, item) for item in items])
    instance = syntax.Instance(Span(source, line.start(2), line.end()), name, arguments)
    return syntax.Apply(Span(source, line.start(1), line.end()), (instance,))
