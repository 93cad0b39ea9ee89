"""Measures text, and keeps it legible in a PNG or PDF, which cannot borrow a reader's fonts."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

_FAMILY = "DejaVu Sans"  # It comes with Matplotlib.
_LINE_HEIGHT = 1.0


@lru_cache(maxsize=4096)
def extent(text: str, size: float) -> complex:
    """The width and height of one line of text."""
    known = "".join(c if c.isprintable() and ord(c) in _characters(_FAMILY) else "W" for c in text)
    font = FontProperties(family=[_FAMILY], size=1)
    width = text_to_path.get_text_width_height_descent(known, font, ismath=False)[0]
    return size * complex(width + 0.15, _LINE_HEIGHT)


@cache
def _characters(family: str) -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())


def _installed() -> list[str]:
    """A last-resort font has a glyph for everything, which is the same box for a whole script."""
    plain = (font for font in fontManager.ttflist if font.style == "normal" and font.weight == 400)
    return sorted(
        {font.name for font in plain if "lastresort" not in font.name.lower().replace(" ", "")}
    )


def make_legible(texts: Iterable[Text]) -> list[str]:
    """Give each text fonts that hold it, and a numbered stand-in for what no font holds.

    The result is the key to the stand-ins, a line for each.
    """
    lacking = [t for t in texts if not _characters(_FAMILY) >= {*map(ord, t.get_text())} - {10}]
    missing = {ord(c) for text in lacking for c in text.get_text() if c != "\n"}
    families = [_FAMILY]
    missing -= _characters(_FAMILY)
    for family in _installed() if missing else ():
        if missing and missing & _characters(family):
            families.append(family)
            missing -= _characters(family)
    stand_ins: dict[str, str] = {}

    def stand_in(run: re.Match[str]) -> str:
        return stand_ins.setdefault(run[0], f"⟨{len(stand_ins) + 1}⟩")

    for text in lacking:
        text.set_fontfamily(families)
        if missing:
            before = text.get_text()
            text.set_text(re.sub(f"[{''.join(map(chr, missing))}]+", stand_in, before))
            shrunk = extent(before, 1).real / extent(text.get_text(), 1).real
            text.set_fontsize(float(text.get_fontsize()) * min(1, shrunk))
    return [
        f"{name} is {' '.join(f'U+{ord(c):04X}' for c in run)}, which no installed font has"
        for run, name in stand_ins.items()
    ]
