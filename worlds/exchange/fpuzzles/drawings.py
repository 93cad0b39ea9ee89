"""A document's drawings: the copies that make its constraints visible, and those with no rule."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gw.worlds.exchange.fpuzzles.document import Document, Feature, Fragment, Place, cell_names
from gw.worlds.exchange.fpuzzles.statements import KEYS as CONSTRAINTS

KEYS = ("line", "cage", "text", "circle", "rectangle")
OWN = "gw"  # The key of a setter's own rules, and the flag on their drawings.


class Look(NamedTuple):
    name: str  # What the userscript calls the constraint.
    paint: str  # A colour, or the symbol round an outside clue.
    width: float = 0.25


# A userscript added these keys. The sites themselves ignore them, and show only drawn copies.
_LINES = {
    "renban": Look("Renban", "#F067F0", 0.4),
    "whispers": Look("Whispers", "#67F067", 0.3),
    "regionsumline": Look("Region Sum Line", "#2ECBFF"),
    "entropicline": Look("Entropic Line", "#FFCCAA"),
    "modularline": Look("Modular Line", "#33BBAA"),
    "nabner": Look("Nabner", "#E6C700"),
    "zipperline": Look("Zipper Line", "#9D8CF0"),
    "doublearrow": Look("Double Arrow", "#F08C28", 0.1),
    "slowthermometer": Look("Slow Thermometer", "#B5CBE3", 0.4),
}
_INDEXERS = {
    "rowindexer": Look("Row Indexer", "#7CC77C"),
    "columnindexer": Look("Column Indexer", "#C77C7C"),
    "boxindexer": Look("Box Indexer", "#7C7CC7"),
}
_OUTSIDE = {"xsum": Look("X Sum", "◯"), "skyscraper": Look("Skyscraper", "▯")}
_ENDS = {"slowthermometer": (0,), "doublearrow": (0, -1)}
_AREAS = ("extraregion", "clone", "minimum", "maximum", *_INDEXERS)  # Setters shade these.
_BLACK, _WHITE = "#000000", "#FFFFFF"


def line(cells: list[str], colour: str, width: float = 0.25) -> Fragment:
    return {"lines": [cells], "outlineC": colour, "width": width}


def cage(cells: list[str], colour: str) -> Fragment:
    return {"cells": cells, "outlineC": colour, "fontC": _BLACK}


def copies(document: Document) -> Iterator[tuple[str, Fragment]]:
    """The drawings, each with its key, for the constraints that the sites do not draw."""
    for key, look in (_LINES | _INDEXERS | _OUTSIDE).items():
        for kind, drawing in _copies_of(key, look, document.marks(key)):
            yield kind, drawing | {"fromConstraint": look.name}


def _copies_of(key: str, look: Look, marks: list[Feature]) -> Iterator[tuple[str, Fragment]]:
    if key in _INDEXERS and marks:
        yield "cage", cage(cell_names(place for mark in marks for place in mark.cells), look.paint)
    for mark in marks:
        if key in _OUTSIDE and mark.cell:
            for text, size in ((look.paint, 1.2), (str(mark.value), 0.7)):
                where = {"cells": cell_names([mark.cell]), "fontC": _BLACK}
                yield "text", where | {"value": text, "size": size}
        for path in map(cell_names, filter(None, mark.lines) if key in _LINES else ()):
            yield "line", line(path, look.paint, look.width)
            fill = _WHITE if key == "doublearrow" else look.paint
            ring = {"baseC": fill, "outlineC": look.paint, "fontC": _BLACK}
            for end in _ENDS.get(key, ()):
                yield "circle", {"cells": [path[end]], "width": 0.8, "height": 0.8} | ring


def unexplained(document: Document) -> Iterator[str]:
    """Each drawing that has no constraint behind it, in words. It may stand for a rule."""
    expected = Counter(
        _outline(kind, Feature.model_validate(drawing)) for kind, drawing in copies(document)
    )
    caged = document.marks("killercage") + document.marks("extraregion")
    expected.update(_outline("cage", mark) for mark in caged)
    own = document.extras.get(OWN)
    for kind in KEYS:
        for mark in document.marks(kind):
            outline = _outline(kind, mark)
            copied = expected[outline] > 0 and not mark.copy_of or _is_labelled_copy(document, mark)
            if copied:
                expected[outline] -= 1
            elif not (_is_invisible(kind, mark) or mark.own and isinstance(own, str)):
                value = "" if mark.value is None else f" `{str(mark.value)[:20]}`"
                yield f"the drawn {kind}{value}{_at(mark.places)}"
    shaded = {place for key in _AREAS for mark in document.marks(key) for place in mark.places}
    coloured = [place for place, square in document.squares() if square.coloured]
    if not shaded.issuperset(coloured):
        yield f"the colouring{_at([place for place in coloured if place not in shaded])}"
    if own and not isinstance(own, str):
        yield "a rule of the setter's own, which the link gives only in words,"


def _outline(kind: str, mark: Feature) -> tuple[str, frozenset[Place], str]:
    return kind, frozenset(mark.places), str(mark.value)


def _is_labelled_copy(document: Document, drawing: Feature) -> bool:
    """Whether it names a constraint, as the userscript's copies do, which lies where it does."""
    if not (name := re.sub(r"[^a-z]", "", drawing.copy_of.lower())):
        return False
    lists = (key for key, value in document.extras.items() if isinstance(value, list))
    keys = [key for key in lists if key in CONSTRAINTS and (key in name or name in key)]
    behind = {place for key in keys for mark in document.marks(key) for place in mark.places}
    return bool(behind) and behind.issuperset(drawing.places)


def _is_invisible(kind: str, mark: Feature) -> bool:
    if kind == "cage":
        return bool(mark.note) or str(mark.value).upper() in ("FOW", "FOGLIGHT")
    return kind == "text" and mark.value is None


def _at(places: list[Place]) -> str:
    return f" at {' '.join(cell_names(places)).lower()}" if places else ""
