"""The links that carry an f-puzzles puzzle. They are decoded here, and never fetched."""

import re
from string import whitespace
from urllib.parse import unquote

from lzstring import LZString

from gw.dsl.diagnostics import bad_input

FPUZZLES = "https://www.f-puzzles.com/?load="
SUDOKUPAD = "https://sudokupad.app/fpuzzles"

# What LZString unpacks grows at most with the square of its length, so this bounds the memory.
LONGEST_PAYLOAD = 32_768

_LINK = re.compile(r"[a-z]+://|www\.|[\w.-]+\.(?:com|app)/|\?load=|fpuz|scl|ctc|N4I", re.IGNORECASE)
_PAYLOAD = re.compile(r"(?:[?&]load=|(?:^|[/=])fpuz(?:zles)?|^(?=N4I))([^?&#]*)")
_DRAWING = re.compile(r"(?:^|[/=])(?:scl|ctc)")
_WRAPPING = whitespace + "<>\"'"  # What mail and chat put round a link.
_HINT = "open the puzzle in f-puzzles, and export the long link, which holds ?load="


def is_link(text: str) -> bool:
    return bool(_LINK.match(text.strip(_WRAPPING)))


def pack(document: str) -> str:
    return str(LZString.compressToBase64(document))


def unpack(link: str) -> str:
    """The JSON text in a link, or in its payload alone."""
    link = unquote("".join(link.strip(_WRAPPING).splitlines()))
    found, drawing = _PAYLOAD.search(link), _DRAWING.search(link)
    if drawing and not (found and found.start() < drawing.start()):
        title = (
            "this link is in SudokuPad's own scl format, which holds drawings and prose, not rules"
        )
        raise bad_input(title, hint=_HINT)
    if not found:
        title = "this link holds no puzzle: a short link needs its server, and gw fetches nothing"
        raise bad_input(title, hint=_HINT)
    # Mail and browsers turn + into a space, and drop the padding.
    payload = found[1].replace(" ", "+").replace("-", "/").rstrip("=")
    if len(payload) > LONGEST_PAYLOAD:
        title = f"this link has {len(payload):,} characters, past the limit of {LONGEST_PAYLOAD:,}"
        raise bad_input(title, hint="import the puzzle as a JSON file")
    try:
        text = LZString.decompressFromBase64(payload + "=")
    except (KeyError, IndexError, TypeError, UnboundLocalError):  # Its ways to meet damaged input.
        text = None
    if not text:
        raise bad_input("this link is damaged or cut short", hint="copy the whole of it again")
    # The sites count in UTF-16 units, so an emoji arrives as two halves.
    return str(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
