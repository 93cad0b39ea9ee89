"""An f-puzzles document as the text of a world. What would lose a rule is refused."""

import re
import textwrap
from collections.abc import Iterator

from gw.compiler.grid import BLANK, Board, Grid
from gw.compiler.queries.checking import clashes
from gw.compiler.world import World
from gw.dsl.diagnostics import Diagnostic, InputError, bad_input, did_you_mean, printable
from gw.worlds.exchange.fpuzzles import drawings, prose
from gw.worlds.exchange.fpuzzles.document import Document, cell_names
from gw.worlds.exchange.fpuzzles.statements import KEYS, Translation, quoted
from gw.worlds.exchange.own_rules import check_source
from gw.worlds.loading import loads

_FOG = {"fogofwar", "foglight"}
_SETTINGS = {"disabledlogic", "truecandidatesoptions", "highlightConflicts"}
_KNOWN = {*KEYS, *drawings.KEYS, drawings.OWN, *_FOG, *_SETTINGS}
# Fields of a cell or a constraint that are a player's notes, or only say how it is drawn.
_LOOKS = re.compile(
    r".*(?:PencilMarks|Constraint|[a-z]C|(?i:colou?r))|highlight.*|candidates|width|height|size|angle|id"
)
_BANS = {"ratio", "xv", "foglight"}
_MOST_PROBLEMS = 20


def read(
    document: Document, ignore_drawings: bool, assumed: list[str]
) -> tuple[str, World, list[str]]:
    """The text, its world, and warnings about what was left out or assumed, here or before."""
    _refuse_unknown(document)
    translation = Translation(document)
    paragraphs = [*translation.paragraphs(), _own_rules(document)]
    drawn = list(drawings.unexplained(document))
    if drawn and not ignore_drawings:
        hint = "if they are decoration, or you will add their rules yourself, use --ignore-drawings"
        titles = [f"{printable(each)} has no constraint behind it" for each in drawn]
        errors = [Diagnostic(title) for title in titles[:_MOST_PROBLEMS]]
        raise InputError(*errors[:-1], Diagnostic(errors[-1].title, hint=hint))
    if (givens := _givens(document)).clues:
        paragraphs.append([f"given {quoted(str(givens).splitlines())}"])
    solution = _solution(document, givens.board)
    notes = [f"{each} is left out, with any rule that it stands for" for each in drawn]
    notes += [*assumed, *translation.assumed, *_left_out(document)]
    if document.solution and solution is None:
        notes.append("the stored `solution` is no grid of this size, so it was not checked")
    paragraphs.insert(0, _header(document, notes) + translation.frame())
    text = "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph) + "\n"
    world = loads(text, name="imported.gw")
    if solution is not None:
        _check_solution(world, givens, solution)
    if _has_other_prose(document):
        notes.append(
            "the rules in prose (`ruleset`) are only a comment: add any that the marks do not say"
        )
    return text, world, [printable(note) for note in notes]


def _refuse_unknown(document: Document) -> None:
    errors = [
        Diagnostic(f"cannot import the constraint {_shown(key)}", hint=did_you_mean(key, KEYS))
        for key, value in document.extras.items()
        if key not in _KNOWN and (not isinstance(value, str) or value.lower() == "true")
    ]
    parts = [("a cell", square.extras) for _, square in document.squares()]
    for key in sorted(key for key in KEYS if isinstance(document.extras.get(key), list)):
        parts += [(f"`{key}`", mark.extras) for mark in document.marks(key)]
    fields = ((part, key) for part, extras in parts for key in extras if not _LOOKS.fullmatch(key))
    errors += [
        Diagnostic(f"cannot import the field {_shown(key)} of {part}, which may change a rule")
        for part, key in dict.fromkeys(fields)
    ]
    errors += [
        Diagnostic(f"cannot import the negative constraint {_shown(key)}")
        for key in document.negative
        if key not in _BANS
    ]
    if errors:
        raise InputError(*errors[:_MOST_PROBLEMS])


def _own_rules(document: Document) -> list[str]:
    source = document.extras.get(drawings.OWN)
    lines = [printable(line) for line in source.splitlines()] if isinstance(source, str) else []
    check_source("\n".join(lines))
    return lines


def _has_other_prose(document: Document) -> bool:
    """What gw's own exports say in words, they say in constraints too."""
    lines, ours = document.ruleset.strip().splitlines(), prose.ruleset(document)
    has_source = isinstance(document.extras.get(drawings.OWN), str)
    return bool(lines) and lines[: len(ours) if has_source else None] != ours


def _header(document: Document, notes: list[str]) -> list[str]:
    credits = {"Title": document.title, "Author": document.author}
    sections = [
        [f"# {key}: {' '.join(printable(text).split())}" for key, text in credits.items() if text]
    ]
    if document.ruleset.strip():
        sections.append(
            _comment(f"The rules in prose, which gw does not read:\n{document.ruleset}")
        )
    if notes:
        sections.append(_comment("\n- ".join(["Left out or assumed:", *notes])))
    return [line for section in sections if section for line in ("#", *section)][1:]


def _givens(document: Document) -> Grid:
    size = document.size
    board = Board(size, size, tuple(range(1, size + 1)))
    clues = [square.value if square.given else None for _, square in document.squares()]
    return _grid(board, clues, "the given")


def _solution(document: Document, board: Board) -> Grid | None:
    stated = document.solution
    if isinstance(stated, str):
        words = re.findall(r"[^\s,]+", stated)
        stated = words if len(words) == board.size else list("".join(words))
    if not isinstance(stated, list):
        return None
    flat = [item for row in stated for item in (row if isinstance(row, list) else [row])]
    return _grid(board, flat, "the stored solution's") if len(flat) == board.size else None


def _grid(board: Board, values: list[object] | list[int | str | None], noun: str) -> Grid:
    places = {str(symbol): place for place, symbol in enumerate(board.symbols)}
    texts = [str(value or "").removesuffix(".0") for value in values]
    for cell, text in enumerate(texts):
        if text not in ("", "0", ".", "?", *places):
            where = f"{_shown(text)} in {board.cell_name(cell)}"
            raise bad_input(f"{noun} {where} is not in 1..{board.width}")
    return Grid(board, tuple(places.get(text, BLANK) for text in texts))


def _check_solution(world: World, givens: Grid, solution: Grid) -> None:
    """A setter's solution that breaks a rule shows that the rule was misread."""
    broken = {v.rule: f" at {' '.join(v.cells)}" for v in clashes(world, solution)}
    for cell, (given, solved) in enumerate(zip(givens.cells, solution.cells, strict=True)):
        if BLANK not in (given, solved) and given != solved:
            broken[f"the given in {world.board.cell_name(cell)}"] = ""
    hint = "the mark means something else in this puzzle, or the stored solution is out of date"
    titles = [f"the puzzle's own `solution` breaks {rule}{at}" for rule, at in broken.items()]
    if titles:
        raise InputError(*(Diagnostic(title, hint=hint) for title in titles[:_MOST_PROBLEMS]))


def _left_out(document: Document) -> Iterator[str]:
    entered = [place for place, square in document.squares() if square.value and not square.given]
    if entered:
        count = "1 digit is" if len(entered) == 1 else f"{len(entered)} digits are"
        cells = " ".join(cell_names(entered)).lower()
        yield f"{count} entered but not marked as given, and left out: {cells}"
    if document.extras.keys() & _FOG:
        yield "the fog is left out: it hides clues, and changes no rule"
    for key in sorted(document.extras.keys() - _KNOWN):
        yield f"the note {_shown(key)} is left out: {document.extras[key][:200]}"


def _comment(prose: str) -> list[str]:
    lines = (line for part in prose.splitlines() for line in textwrap.wrap(printable(part), 96))
    return [f"# {line}" for line in lines]


def _shown(key: str) -> str:
    return f"`{printable(key[:40])}`"
