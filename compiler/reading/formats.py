"""Other programs' formats, each rewritten as typed text. A new one is an entry of `_FORMATS`.

A format whose grid is one field of a line, as in OpenSudoku's XML or a site's link, needs none.
"""

import re
from collections.abc import Callable
from html import unescape
from typing import NamedTuple

from gw.compiler.reading.findings import Misread, Remarks
from gw.compiler.reading.notation import Notation


class _Format(NamedTuple):
    remark: str
    cue: str  # Text without it is not searched.
    pattern: str
    rewrite: Callable[[re.Match[str], Notation], str]


def _solo(found: re.Match[str], _: Notation) -> str:
    """Numbers, and a letter for each run of blanks: `a` for one, up to `z`."""
    flags = re.sub("d.", "", found["flags"])
    for flag, kind, parts in (("k", "killer", "cages"), ("j", "jigsaw", "regions")):
        if flag in flags:
            title = (
                f"this is a Solo game id of the {kind} kind, whose {parts} the world does not have"
            )
            raise Misread(title, hint=f"write the {parts} as rules, and type the givens alone")
    if "x" in flags:
        title = "this is a Solo game id of the X kind, whose diagonals the world may not have"
        raise Misread(title, hint="if the world has that rule, take the last `x` off the id's size")
    steps = re.findall("[0-9]+|[^_]", found["cells"])
    return " ".join("_ " * (ord(s) - 96) if "a" <= s <= "z" else s for s in steps)


def _run_lengths(found: re.Match[str], notation: Notation) -> str:
    """`b` is the first symbol and `o` the second, `$` ends a row, and the rest is `b`."""
    board, body = notation.board, "".join(found["cells"].split())
    if len(board.symbols) != 2:
        raise Misread(f"an RLE pattern has two symbols, but this world has {len(board.symbols)}")
    if max(int(found["y"]) - board.height, int(found["x"]) - board.width) > 0:
        size = f"{found['y']}x{found['x']}"
        raise Misread(f"this pattern is {size}, but the grid is {board.height}x{board.width}")
    if stranger := re.search(r"[0-9]{5}|[^0-9bo$]|[0-9]$", body):
        raise Misread(f"this RLE pattern cannot hold `{stranger[0]}`")
    rows = re.sub(r"([0-9]+)(.)", lambda run: run[2] * min(int(run[1]), 999), body).split("$")
    if any(rows[board.height :]) or max(map(len, rows)) > board.width:
        raise Misread("this RLE pattern does not fit the grid")
    rows = (rows + [""] * board.height)[: board.height]
    return " ".join(notation.names[c == "o"] for row in rows for c in row.ljust(board.width, "b"))


def _unless_cells(found: re.Match[str], notation: Notation) -> str:
    """The text inside some markup. But `**5**` is five cells where a star is the blank."""
    return found[0] if found[0].lstrip()[0] in notation.codes else found[1]


def _plain_box(found: re.Match[str], notation: Notation) -> str:
    """A banner of comments has fewer lines than a box, and a blank or a symbol draws no box."""
    is_box = found[0].count("\n") > notation.board.height and found[1] not in notation.codes
    return found[0].replace(found[1], "|") if is_box else found[0]


def _html_row(found: re.Match[str], _: Notation) -> str:
    cells = re.split(r"<t[dh]\b[^<>]*>", found[0])[1:]
    return " ".join(unescape(re.sub("<[^<>]*>", "", cell)).strip() or "_" for cell in cells)


def _latex_row(found: re.Match[str], _: Notation) -> str:
    cells = re.sub(r"\\[a-zA-Z]+|\\\\|[{}$~]|\\", "", found[0]).split("&")
    return " ".join(cell.strip() or "_" for cell in cells)


_FORMATS = (
    _Format(
        "read a Solo game id; the rules are the world's",
        ":",
        r"(?:^|(?<=#))[0-9]+(?:x[0-9]+|(?=x?j))(?P<flags>[a-z0-9]*)(?::|%3A)"
        r"(?P<cells>[^\s,]*[a-z_][^\s,]*)\S*",
        _solo,
    ),
    _Format(
        "read a HoDoKu line: its placed digits count as givens, and its candidates are left out",
        ":",
        r"^:[0-9]{4}[^:\n]*:[^:\n]*:([^:\n]{16,}):.*",
        lambda found, _: found[1].replace("+", ""),
    ),
    _Format(
        "read a SadMan grid: the digits marked `u`, which a player entered, count as givens",
        "u",
        r"^(?=.*u)[ \t]*(?:u?[0-9]+[ \t]+){3,}u?[0-9]+[ \t]*$",
        lambda found, _: found[0].replace("u", ""),
    ),
    _Format(
        "read an RLE pattern at the top left, with dead cells round it; the rules are the world's",
        "!",
        r"^x *= *(?P<x>[0-9]{1,9}) *, *y *= *(?P<y>[0-9]{1,9}).*\n(?P<cells>[^!]*)!",
        _run_lengths,
    ),
    _Format("skipped a player's digits", "[State]", r"^\[State\][^\[]*", lambda *_: ""),
    _Format("skipped a comment", "//", r"(?:^|(?<=[,;}\]]))[ \t]*//().*", _unless_cells),
    _Format("skipped a list's bullets", "* ", r"^[ \t]*\* ()(?=[^*\n]+$)", _unless_cells),
    _Format("skipped markup", "/", r"(?i)\[/?code\]|</?(?:pre|code)>", lambda *_: " "),
    _Format("read `\\n` as the end of a row", "\\n", r"\\n(?![a-wyz])", lambda *_: " "),
    *(
        _Format(
            f"took `{mark}` for the walls of a box",
            mark * 5,
            rf"^ *([{mark}])\1{{4,}} *(?:\n *\1.*\1 *$)+",
            _plain_box,
        )
        for mark in "*#"
    ),
    _Format("skipped a terminal's colours", "\x1b", r"\x1b\[[0-9;]*m", lambda *_: ""),
    _Format(
        "skipped Markdown's bold",
        "**",
        r"(?<![^\s|])\*\*(\w+)\*\*(?= +[\w.|]|\s*\||$)",
        _unless_cells,
    ),
    _Format(
        "read decimals as whole numbers",
        ".0",
        r"^[ \t]*(?:-?[0-9]+\.0+(?:e\+0[01])?(?:[ \t]+|$)){5,}$",
        lambda found, _: " ".join(f"{float(word):.0f}" for word in found[0].split()),
    ),
    _Format("read an HTML table", "</tr>", r"<tr\b(?:(?!<tr\b)[\s\S])*?</tr>", _html_row),
    _Format("read a LaTeX table", "\\hline", r"^[ \t]*(?:\\hline[ \t]*)+$", lambda *_: ""),
    _Format(
        "read a LaTeX table",
        "\\\\",
        r"^(?![ \t]*[{\[])(?:[^&\n]{0,40}&){2,}[^&\n]{0,40}$",
        _latex_row,
    ),
)


def as_typed(text: str, notation: Notation, remarks: Remarks) -> str:
    """The text with each known format rewritten. Every line keeps its number."""
    for form in _FORMATS:
        if form.cue not in text:
            continue
        pieces, line, end = [], 1, 0
        for found in re.finditer(form.pattern, text, re.MULTILINE):
            line += text.count("\n", end, found.start())
            try:
                typed = form.rewrite(found, notation)
            except Misread as error:
                raise error.at(line) from None
            if typed != found[0]:
                remarks.add(line, form.remark)
            breaks = found[0].count("\n")
            pieces += [text[end : found.start()], typed, "\n" * (breaks - typed.count("\n"))]
            line, end = line + breaks, found.end()
        text = "".join([*pieces, text[end:]])
    return text
