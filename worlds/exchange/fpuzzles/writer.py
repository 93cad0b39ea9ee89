"""A world as an f-puzzles document, which is imported again and must say what the world says."""

import re
from collections.abc import Iterator, Sequence
from itertools import cycle, pairwise

from gw.compiler import ir
from gw.compiler.grid import Board, Grid
from gw.compiler.grounding.draw_statements import Sketch, sketch
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import Diagnostic, InputError
from gw.worlds.exchange import own_rules
from gw.worlds.exchange.fpuzzles import drawings, prose
from gw.worlds.exchange.fpuzzles.document import Document, Fragment
from gw.worlds.exchange.fpuzzles.draft import Draft, ground
from gw.worlds.exchange.fpuzzles.proposals import names_of
from gw.worlds.library import bundled_rules
from gw.worlds.loading import program_of
from gw.worlds.recognising import shapes
from gw.worlds.recognising.facts import Facts
from gw.worlds.wording import in_words

_MOST_REFUSALS = 20
# None of these is the colour of a customary line.
_COLOURS = {"red": "#E6261F", "navy": "#1F3A93", "brown": "#8B5A2B", "dark green": "#1E7B34"}
_LINE = re.compile(r"\b(?:line|path|loop)s?\b", re.IGNORECASE)


def check_plain(world: World, givens: Grid) -> None:
    """Refuse a world that is more, or less, than a Sudoku."""
    _check(world, world.rules, Draft(world, givens).plain_sudoku(), "a line")


def write(world: World, givens: Grid) -> Fragment:
    """Every rule, as a constraint or a drawing, and in words."""
    rules = list(dict.fromkeys(own_rules.explained(world.rules)))
    draft = Draft(world, givens)
    fields = draft.complete([c for rule in rules if not _is_drawn(rule) for c in rule.constraints])
    drawn = [rule for rule in rules if rule.meaning and draft.unsaid(rule.constraints)]
    hint = "make it a rule with a `## meaning` line above it, and it goes as a drawing with words"
    _check(world, [rule for rule in rules if rule not in drawn], fields, "f-puzzles", hint)

    document = Document.model_validate(fields)
    pictures, sentences = list(drawings.copies(document)), prose.ruleset(document)
    kinds: dict[str, list[Rule]] = {}
    for rule in rules:
        if rule in drawn or rule.meaning and own_rules.is_own(rule):
            kinds.setdefault(rule.kind, []).append(rule)
    strokes = sketch(program_of(world._sources)) if drawn and world._sources else Sketch()
    for alike, (colour, paint) in zip(kinds.values(), cycle(_COLOURS.items())):
        marks = [
            mark
            for rule in alike
            if rule in drawn
            for mark in _drawing(world.board, rule, paint, strokes)
        ]
        pictures += marks
        looks = " and ".join(dict.fromkeys(f"{colour} {key}" for key, _ in marks))
        name = f"{alike[0].kind} ({looks})" if looks else alike[0].kind
        sentences.append(f"{name}: {' '.join(in_words(alike, world.board))}")
    for key, picture in pictures:
        fields.setdefault(key, []).append(picture)
    if drawn:
        fields[drawings.OWN] = _source(world, drawn, fields) or True
    return fields | {"ruleset": "\n".join(sentences)}


def _is_drawn(rule: Rule) -> bool:
    """A setter's own rule, or a genre's, stays one thing, and is not cut into customary marks."""
    only_regions = all(isinstance(c, ir.Distinct) for c in rule.constraints)
    return (
        (own_rules.is_own(rule) or own_rules.is_of_a_genre(rule))
        and bool(rule.meaning)
        and not only_regions
    )


def _drawing(
    board: Board, rule: Rule, colour: str, strokes: Sketch
) -> Iterator[tuple[str, Fragment]]:
    """A line or a cage. A rule that names no cells and holds over most of the grid has neither."""
    read = sorted({cell for constraint in rule.constraints for cell in ir.cells_of(constraint)})
    if not rule.cells and 2 * len(read) > board.size or not (cells := rule.cells or tuple(read)):
        return
    area = tuple(dict.fromkeys(cells))
    is_path = len(cells) > 1 and all(shapes.touch(board, a, b) for a, b in pairwise(cells))
    says_line = _LINE.search(" ".join([*rule.arguments, rule.meaning]))
    if is_path and (says_line or not shapes.is_connected(board, area)):
        yield "line", drawings.line(names_of(board, cells), colour) | {drawings.OWN: True}
        return
    numbers = [value for value in rule.arguments.values() if isinstance(value, int)]
    label = {"value": str(int(numbers[0]))} if len(numbers) == 1 and rule.cells else {}
    for mark, _, _, parts, held in strokes.of(rule) or ():
        if mark == "corner" and held is True and all(type(part) in (int, str) for part in parts):
            label = {"value": "".join(map(str, parts))}
    yield "cage", drawings.cage(names_of(board, area), colour) | label | {drawings.OWN: True}


def _source(world: World, drawn: Sequence[Rule], fields: Fragment) -> str:
    """The source of the drawn rules, if it gives the same rules again in an imported world."""
    taken = ["layout", "parts", *(rule.name for rule in bundled_rules())]
    source = own_rules.source_of(world, drawn, taken)
    try:
        own_rules.check_source(source)
        _check(world, world.rules, fields, "f-puzzles", more=source)
    except InputError:
        return ""
    return source


def _check(
    world: World,
    rules: Sequence[Rule],
    fields: Fragment,
    target: str,
    hint: str = "",
    more: str = "",
) -> None:
    """The fields must say these rules, and nothing that the world does not."""
    exported = ground(fields, more)
    said, meant = (Facts(world.board, each.constraints) for each in (exported, world))
    errors = [
        Diagnostic(f"{target} cannot say the rule {rule.name}", rule.span, hint=hint)
        for rule in rules
        if not said.imply(rule.constraints)
    ]
    errors += [
        Diagnostic(f"{target} would add the rule {rule.name}, which this world lacks")
        for rule in exported.rules
        if not meant.imply(rule.constraints)
    ]
    if errors:
        raise InputError(*errors[:_MOST_REFUSALS])
