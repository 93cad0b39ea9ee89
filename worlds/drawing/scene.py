"""A world's rules as layers of marks."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from gw.compiler import ir
from gw.compiler.text.reading import GridLike, as_grid
from gw.compiler.values import places_in, spell
from gw.compiler.world import Rule, World
from gw.dsl.marks import COLOURS
from gw.worlds.drawing.customs import Customs
from gw.worlds.drawing.derived_marks import Inference
from gw.worlds.drawing.marks import Layer, Mark, Scene
from gw.worlds.drawing.stated_marks import Statements

# After Okabe and Ito, whose colours stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f5fbf", "#8a8a2e")
_GREY = "#606060"
_MOST_APART = 3  # More rules of one kind than this share an entry of the legend.


def scene_of(
    world: World, puzzle: GridLike | None = None, solution: GridLike | None = None
) -> Scene:
    board = world.board
    givens = world.givens if puzzle is None else as_grid(board, puzzle)
    filled = givens
    if solution is not None:
        filled = as_grid(board, solution)
        if givens:
            both = zip(filled.cells, givens.cells, strict=True)
            filled = replace(filled, cells=tuple(a if a >= 0 else b for a, b in both))
    statements = Statements(world, filled)
    inference = Inference(world)
    customs = Customs(world, inference.regions)
    colours = cycle(PALETTE)
    layers = []
    for rules in _kinds(world.rules):
        lent = [[] if statements.draws(rule) else customs.marks(rule) for rule in rules]
        is_stated = any(lent) or any(map(statements.draws, rules))
        for title, part in _entries(rules, 1 if is_stated else _MOST_APART):
            marks, undrawn = list[Mark](), list[ir.Constraint]()
            for rule, borrowed in zip(rules[part], lent[part], strict=True):
                marks += borrowed or statements.marks(rule)
                undrawn += () if borrowed else statements.undrawn(rule)
            undrawn = list(dict.fromkeys(undrawn))
            derived, sample = inference.marks(undrawn)
            if statements.draw_contents and 2 * len(_cells(derived)) > board.size:
                derived = []  # They would bury the picture, and speak of symbols that it hides.
            marks = [*dict.fromkeys(marks), *derived]
            own = [mark.colour for mark in marks if mark.colour != COLOURS["white"]]
            if not marks and all(isinstance(c, ir.Distinct) for c in undrawn):
                own = [_GREY]
            colour = own[0] if own and all(own) else next(colours)
            areas = (c.cells for r in rules[part] for c in r.constraints if type(c) is ir.Distinct)
            walled = any(area in inference.regions for area in areas)
            is_listed = not statements.draw_contents or bool(undrawn) or any(lent)
            layers.append(Layer(title, colour, tuple(marks), sample, walled, is_listed))
    if marks := list(dict.fromkeys(statements.marks(None))):
        layers.append(Layer("", next(colours), tuple(marks), is_listed=False))
    drawn = _without_spare_texts(layers)
    return Scene(board, givens, inference.regions, drawn, filled, statements.draw_contents)


def _without_spare_texts(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """A `?` stands for a clue with no number, and so gives way to any other label in its cell."""
    marks = (mark for layer in layers for mark in layer.marks)
    taken = {m.cells for m in marks if m.label not in ("", "?") and m.shape != "corner"}
    return tuple(
        replace(each, marks=tuple(m for m in each.marks if m.label != "?" or m.cells not in taken))
        for each in layers
    )


def _cells(marks: Sequence[Mark]) -> set[ir.Cell]:
    return {cell for mark in marks for cell in mark.cells}


def _kinds(rules: Sequence[Rule]) -> list[list[Rule]]:
    """The instances of each rule, and the bare statements of each form."""
    kinds: dict[Hashable, list[Rule]] = {}
    for rule in rules:
        form = frozenset(map(type, rule.constraints))
        kinds.setdefault(rule.kind if rule.definition else form, []).append(rule)
    return list(kinds.values())


def _entries(alike: Sequence[Rule], most_apart: int) -> Iterator[tuple[str, slice]]:
    if len(alike) <= most_apart:
        yield from ((_title(rule), slice(n, n + 1)) for n, rule in enumerate(alike))
    elif alike[0].definition:
        yield f"{alike[0].kind} × {len(alike)}", slice(None)
    else:
        yield f"{len(alike)} statements", slice(None)


def _title(rule: Rule) -> str:
    """An instance's name without its layouts and cells, which the picture shows."""
    values = (value for value in rule.arguments.values() if not isinstance(value, str))
    shown = ",".join(spell(value) for value in values if value != () and not any(places_in(value)))
    return f"{rule.kind}({shown})" if shown else rule.kind
