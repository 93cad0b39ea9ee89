"""A document's constraints in words, for a person who solves it on a site."""

from collections.abc import Iterable, Iterator

from gw.worlds.exchange.fpuzzles.document import Document, Feature, Place, cell_names, usual_boxes

# The colours are those of the drawn copies.
_SENTENCES = {
    "diagonal-": "No digit repeats on the diagonal that falls from the top left corner.",
    "diagonal+": "No digit repeats on the diagonal that rises from the bottom left corner.",
    "antiknight": "Cells a knight's move apart hold different digits.",
    "antiking": "Cells a king's move apart hold different digits.",
    "disjointgroups": "Cells at the same place in their regions hold different digits.",
    "extraregion": "No digit repeats in a shaded extra region.",
    "killercage": "No digit repeats in a black dashed cage, whose digits add up to its number "
    "if it has one.",
    "odd": "A grey disc holds an odd digit.",
    "even": "A grey square holds an even digit.",
    "minimum": "A cell whose arrows point inwards is smaller than each cell that shares a side "
    "with it, unless that one has the same mark.",
    "maximum": "A cell whose arrows point outwards is larger than each cell that shares a side "
    "with it, unless that one has the same mark.",
    "clone": "Shaded clones hold the same digits, cell by cell.",
    "quadruple": "The digits in a circle stand in the four cells around it.",
    "difference": "The cells beside a white dot differ by 1, or by the number in it.",
    "ratio": "Beside a black dot, one cell is the other times 2, or times the number in it.",
    "xv": "The cells beside an X add up to 10, and those beside a V to 5.",
    "thermometer": "Digits rise along a grey thermometer, from its bulb.",
    "slowthermometer": "Digits never fall along a pale blue slow thermometer, from its bulb.",
    "arrow": "The digits on an arrow add up to the number in its bulb.",
    "doublearrow": "On an orange double arrow, the two circles add up to the sum of the digits "
    "between them.",
    "betweenline": "The digits on a grey line between two circles lie strictly between those in "
    "the circles.",
    "palindrome": "A plain grey palindrome line reads the same from both ends.",
    "renban": "A pink Renban line holds consecutive digits, once each and in any order.",
    "nabner": "Any two digits on a yellow Nabner line differ by at least 2.",
    "regionsumline": "Region borders cut a bright blue line into pieces that have the same sum.",
    "entropicline": "On a peach entropic line, cells one or two steps apart hold digits from "
    "different thirds ({thirds}).",
    "modularline": "On a teal modular line, cells one or two steps apart leave different "
    "remainders when divided by 3.",
    "zipperline": "On a violet zipper line, cells equally far from the middle add up to one "
    "total, which a middle cell holds.",
    "littlekillersum": "A number outside the grid with an arrow is the sum of that diagonal.",
    "sandwichsum": "A plain number outside the grid is a sandwich sum: that of the digits between "
    "the 1 and the {size} of its row or column.",
    "xsum": "A number in a circle outside the grid is an X-sum: that of the first X digits from "
    "that side, where X is the first of them.",
    "skyscraper": "A number in a rectangle outside the grid is a skyscraper clue: it counts the "
    "digits that are larger than all before them, seen from that side.",
    "rowindexer": "If a row indexer in row R holds V, then row V of its column holds R.",
    "columnindexer": "If a column indexer in column C holds V, then column V of its row holds C.",
    "boxindexer": "If a box indexer at place P of its region holds V, then place V holds P.",
}
_INDEXERS = ("rowindexer", "columnindexer", "boxindexer")
_OUTSIDE = ("littlekillersum", "sandwichsum", "xsum", "skyscraper")


def ruleset(document: Document) -> list[str]:
    """A sentence or two for each kind of constraint."""
    size, outer = document.size, (document.size + 1) // 3
    thirds = f"1 to {outer}, {outer + 1} to {size - outer}, {size - outer + 1} to {size}"
    sentences = [_frame(document)]
    for key, sentence in _SENTENCES.items():
        if key in document.extras:
            places = "; ".join(_hard_to_see(document, key))
            where = f" Where: {places}." if places else ""
            sentences.append(sentence.format(size=size, thirds=thirds) + where)
    return [*sentences, *_whispers(document), *_candidates(document), *_bans(document)]


def _frame(document: Document) -> str:
    regions, digits = document.regions(), f"the digits 1 to {document.size}"
    if regions == usual_boxes(document.size):
        return f"Normal Sudoku rules apply: each row, column and box holds {digits} once."
    walled = " No digit repeats in a region with thick walls." if regions else ""
    if regions and sum(map(len, regions)) < document.size**2:
        loose = [place for place, _ in document.squares() if not any(place in r for r in regions)]
        walled += f" These cells are in no region: {_listed(loose)}."
    return f"Each row and column holds {digits} once.{walled}"


def _hard_to_see(document: Document, key: str) -> Iterator[str]:
    """The marks of this kind whose drawing leaves a doubt."""
    if not isinstance(document.extras[key], list):
        return
    marks = document.marks(key)
    clues = [m.cell for kind in _OUTSIDE for m in document.marks(kind)] if key in _OUTSIDE else []
    for mark in marks:
        value = "" if mark.value is None else f"{mark.value} at "
        if key == "clone":
            yield f"{_listed(mark.cells)} = {_listed(mark.copies)}"
        elif key in (*_INDEXERS, "extraregion") or key == "killercage" and _is_scattered(mark):
            yield value + _listed(mark.cells)
        elif mark.cell and clues.count(mark.cell) > 1:
            yield value + _listed([mark.cell])


def _is_scattered(mark: Feature) -> bool:
    reached = mark.cells[:1]
    for row, col in reached:
        near = (row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)
        reached += [place for place in near if place in mark.cells and place not in reached]
    return len(reached) < len(mark.cells)


def _whispers(document: Document) -> Iterator[str]:
    lines: dict[int | str, list[str]] = {}
    for mark in document.marks("whispers"):
        gap = (document.size + 1) // 2 if mark.value is None else mark.value
        lines.setdefault(str(gap), []).extend(map(_listed, mark.lines))
    for gap, paths in lines.items():
        where = f" Where: {'; '.join(paths)}." if len(lines) > 1 else ""
        yield f"Neighbours on a green whisper line differ by at least {gap}.{where}"


def _candidates(document: Document) -> Iterator[str]:
    for place, square in document.squares():
        if square.candidates:
            yield f"{_listed([place])} holds {' or '.join(map(str, square.candidates))}."


def _bans(document: Document) -> Iterator[str]:
    opening = "Of two cells that share a side"
    dots = " with no dot on it" if document.extras.keys() & {"difference", "ratio"} else ""
    if "nonconsecutive" in document.extras:
        yield f"{opening}{dots}, the digits are never consecutive."
    if "ratio" in document.negative:
        factors = sorted({str(mark.value or 2) for mark in document.marks("ratio")} or {"2"})
        yield f"{opening}{dots}, neither is the other times {' or '.join(factors)}."
    if "xv" in document.negative:
        yield f"{opening} with no X or V on it, the digits never add up to 10 or to 5."


def _listed(places: Iterable[Place]) -> str:
    return " ".join(cell_names(places)).lower()
