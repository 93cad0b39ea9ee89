"""A world's rules as layers of marks."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from gw.compiler import ir
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.values import places_in, spell
from gw.compiler.world import Rule, World
from gw.dsl.draw_words import COLOURS
from gw.worlds.drawing.derived_marks import MarkFinder
from gw.worlds.drawing.lent_marks import Customs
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
    layering = _Layering(world, statements := Statements(world, filled))
    layers = _without_spare_texts(list(layering.layers()))
    return Scene(board, givens, layering.regions, layers, filled, statements.draw_contents)


class _Layering:
    """A rule is drawn as it says; or else as the library rule that it describes; or by a guess."""

    def __init__(self, world: World, statements: Statements) -> None:
        self._world, self._statements = world, statements
        self._inference = MarkFinder(world)
        self.regions = self._inference.regions
        self._colours = cycle(PALETTE)
        customs = Customs(world, self.regions)
        self._lent = {id(r): [] if statements.draws(r) else customs.marks(r) for r in world.rules}

    def layers(self) -> Iterator[Layer]:
        for alike in self._kinds():
            is_stated = any(self._lent[id(r)] or self._statements.draws(r) for r in alike)
            if len(alike) <= (1 if is_stated else _MOST_APART):
                yield from (self._layer(_title(rule), [rule]) for rule in alike)
            elif alike[0].definition:
                yield self._layer(f"{alike[0].kind} × {len(alike)}", alike)
            else:
                yield self._layer(f"{len(alike)} statements", alike)
        if marks := tuple(dict.fromkeys(self._statements.marks(None))):
            yield Layer("", next(self._colours), marks, is_listed=False)

    def _kinds(self) -> list[list[Rule]]:
        """The instances of each rule, and the bare statements of each form.

        A statement whose mark does not tell what it says stands alone, with its text as its title.
        """
        trial = MarkFinder(self._world)  # Its own, since marks use up letters.
        kinds: dict[Hashable, list[Rule]] = {}
        for rule in self._world.rules:
            form = frozenset(map(type, rule.constraints))
            is_alone = rule.definition or (
                form != {ir.Distinct} and any(map(_is_mute, trial.marks(rule.constraints)[0]))
            )
            kinds.setdefault(rule.kind if is_alone else form, []).append(rule)
        return list(kinds.values())

    def _layer(self, title: str, rules: Sequence[Rule]) -> Layer:
        statements, marks, undrawn = self._statements, list[Mark](), list[ir.Constraint]()
        for rule in rules:
            marks += (lent := self._lent[id(rule)]) or statements.marks(rule)
            undrawn += () if lent else statements.undrawn(rule)
        derived, sample = self._inference.marks(list(dict.fromkeys(undrawn)))
        covered = {cell for mark in derived for cell in mark.cells}
        if statements.draw_contents and 2 * len(covered) > self._world.board.size:
            derived = []  # They would bury the picture, and speak of symbols that it hides.
        marks = [*dict.fromkeys(marks), *derived]
        own = [mark.colour for mark in marks if mark.colour != COLOURS["white"]]
        if not marks and all(isinstance(c, ir.Distinct) for c in undrawn):
            own = [_GREY]
        areas = (c.cells for rule in rules for c in rule.constraints if isinstance(c, ir.Distinct))
        is_lent = any(self._lent[id(rule)] for rule in rules)
        return Layer(
            title,
            own[0] if own and all(own) else next(self._colours),
            tuple(marks),
            sample,
            walled=any(area in self.regions for area in areas),
            is_listed=not statements.draw_contents or bool(undrawn) or is_lent,
        )


def _is_mute(mark: Mark) -> bool:
    return mark.shape in ("sign", "link", "outline") and mark.label in ("", "◆")


def _without_spare_texts(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    """A `?` stands for a clue with no number, and so gives way to any other label in its cell."""
    marks = (mark for layer in layers for mark in layer.marks)
    taken = {m.cells for m in marks if m.label not in ("", "?") and m.shape != "corner"}
    return tuple(
        replace(each, marks=tuple(m for m in each.marks if m.label != "?" or m.cells not in taken))
        for each in layers
    )


def _title(rule: Rule) -> str:
    """An instance's name without its layouts and cells, which the picture shows."""
    values = (value for value in rule.arguments.values() if not isinstance(value, str))
    shown = ",".join(spell(value) for value in values if value != () and not any(places_in(value)))
    return f"{rule.kind}({shown})" if shown else rule.kind
