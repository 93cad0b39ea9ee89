"""A link as the text of a world. Nothing is fetched."""

import re
from collections.abc import Callable
from itertools import accumulate, dropwhile
from urllib.parse import unquote

from gw.compiler import limits
from gw.compiler.grid import Board
from gw.dsl.diagnostics import bad_input, did_you_mean
from gw.worlds.exchange.puzzlink.codes import Body, damaged
from gw.worlds.exchange.puzzlink.genres import BY_NAME, GENRES, Genre
from gw.worlds.exchange.puzzlink.sections import SourceDraft

SITE = "https://puzz.link/p?"

# Any site's player is `p` or `p.html`. Settings such as `type=editor&` may come before the genre.
_START = re.compile(
    r"(?:(?:https?://)?(?:[^\s?]*/p(?:\.html)?|(?:www\.)?(?:puzz\.link|pzv\.jp)[^\s?]*))?"
    r"\?(?:\w+=\w+&)*",
    re.IGNORECASE,
)
_SITELESS = re.compile(rf"(?:{'|'.join(BY_NAME)})/(?:[^/]*/)*?[0-9]+/[0-9]+/")
# What may follow a whole body: whatever is plainly no part of it, and the `.0` of some real links.
_LEFTOVER = re.compile(r"(?:\.0|\.*)(?:$|[^\w.+-])")
_FLAGS = {
    "d": "an old encoding",
    "e": "rooms may go unvisited",
    "f": "the loop visits everything",
    "o": "shaded cells lie outside the loop",
}


def is_link(text: str) -> bool:
    return any(map(_starts_link, text.splitlines()))


def _starts_link(line: str) -> bool:
    line = line.strip()
    return bool((found := _START.match(line)) and found.end() > 1 or _SITELESS.match(line))


def read(text: str, warn: Callable[[str], None] = lambda title: None) -> str:
    """Words may stand above the link and after it, and mail may have broken it into lines."""
    lines = dropwhile(lambda line: not _starts_link(line), text.splitlines())
    words = " ".join(lines).split()
    link = "".join(words)
    query = link[found.end() :] if (found := _START.match(link)) else link
    if "/" not in query:
        query = unquote(query)
    name, *parts = re.sub("%2[Bb]", "+", query).split("/")
    genre = _genre(re.sub("_(edit|play)$", "", name.lower()))
    if parts and parts[0].startswith("v:"):
        title = f"the link is marked `{parts[0][:40]}`, as a variant whose rules it does not hold"
        raise bad_input(title, hint="delete that part, import it, and add the variant's rules")
    if parts and re.fullmatch("[a-z]+", parts[0]):
        _check_flags(genre, parts.pop(0))
    draft, body = SourceDraft(_board(parts[:2])), Body("/".join(parts[2:]))
    for section in genre.sections:
        section.read(body, draft)
    if not _LEFTOVER.match(body.text, body.at):
        if len(body.text) - body.at not in accumulate(map(len, reversed(words))):
            raise damaged("it holds more than its grid")
        warn("the text that follows the link is left out")
    for title in draft.warnings:
        warn(title)
    source = "/".join([genre.names.split()[0], *parts[:2], body.text[: body.at]])
    top = [
        f"# From {SITE}{source}",
        f"grid {draft.board.height}x{draft.board.width}",
        f"use genres/{genre.library}",
    ]
    blocks = (top, draft.names, [f"apply {genre.instance}"], draft.clues)
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _genre(name: str) -> Genre:
    if name not in BY_NAME:
        known = ", ".join(genre.names.split()[0] for genre in GENRES)
        hint = f"{did_you_mean(name[:40], BY_NAME)} It reads {known}".strip()
        raise bad_input(f"gw does not read the genre `{name[:40]}`", hint=hint)
    return BY_NAME[name]


def _check_flags(genre: Genre, flags: str) -> None:
    for flag in flags:
        if flag not in genre.idle_flags:
            meaning = f" ({_FLAGS[flag]})" if flag in _FLAGS else ""
            title = f"the link has the flag `{flag}`{meaning}"
            raise bad_input(f"{title}, and gw reads only the usual {genre.rule}")


def _board(size: list[str]) -> Board:
    if len(size) < 2 or not all(re.fullmatch("0*[1-9][0-9]*", side) for side in size):
        raise damaged("its genre is not followed by a width and a height")
    if max(map(len, size)) > 9 or int(size[0]) * int(size[1]) > limits.CELLS:
        shape = f"{size[1][:12]}x{size[0][:12]}"
        raise bad_input(f"a {shape} grid is past the limit of {limits.CELLS:,} cells")
    return Board(int(size[1]), int(size[0]), ())
