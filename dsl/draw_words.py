"""The words of a `draw` statement: its marks and its colours."""

import re
from collections.abc import Iterator

from gw.dsl import syntax
from gw.dsl.diagnostics import Diagnostic, did_you_mean

# The parameters of each mark. The name of the first says what kind of value it takes.
MARKS: dict[str, tuple[str, ...]] = {
    "lattice": (),
    **dict.fromkeys(("shade", "wall"), ("area",)),
    **dict.fromkeys(("cage", "outline", "corner", "tag"), ("area", "label")),
    "line": ("places",),
    "edge": ("side",),
    **dict.fromkeys(("band", "thermometer", "outside", "diagonal"), ("cells", "label")),
    "dumbbell": ("cells",),
    "arrow": ("cells", "bulb"),
    **dict.fromkeys(("pointer", "split"), ("heading", "label")),
    "wedge": ("heading",),
    **dict.fromkeys(("text", "circle", "dot", "square", "triangle"), ("place", "label")),
    **dict.fromkeys(("star", "lamp", "tent", "tree", "mine", "cross"), ("place",)),
}
COLOURS = {
    "black": "#1a1a1a",
    "grey": "#b8b8b8",
    "white": "#ffffff",
    "red": "#c8442f",
    "orange": "#e69f00",
    "yellow": "#ffe98a",
    "green": "#2e8b57",
    "blue": "#1f6fb2",
    "purple": "#7f5fbf",
}
_NEED_A_LABEL = ("text", "corner", "tag", "outside", "diagonal", "split")
_HEX = re.compile("#[0-9a-fA-F]{6}")


def faults_in(draw: syntax.Draw) -> Iterator[Diagnostic]:
    colour, word = draw.colour, draw.mark.word
    if colour and colour.value not in COLOURS and not _HEX.fullmatch(colour.value):
        every = f'write {", ".join(COLOURS)}, or a string such as "#8fd694"'
        hint = did_you_mean(colour.value, COLOURS) or every
        yield Diagnostic(f"unknown colour `{colour.value[:40]}`", colour.span, hint=hint)
    if word not in MARKS:
        hint = did_you_mean(word, MARKS) or f"the marks are {', '.join(sorted(MARKS))}"
        yield Diagnostic(f"unknown mark `{word}`", draw.mark.span, hint=hint)
        return
    most, found = len(MARKS[word]), len(draw.arguments)
    least = most if word in _NEED_A_LABEL else min(most, 1)
    if not least <= found <= most:
        wanted = f"{least} or {most}" if least < most else most
        title = f"`{word}` takes {wanted} argument{'s' * (most != 1)}, not {found}"
        yield Diagnostic(title, draw.span, hint=f"write `draw {word}({', '.join(MARKS[word])})`")
