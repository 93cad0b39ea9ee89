"""A world's rules as layers of marks."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import cycle

from gw.compiler import ir
from gw.compiler.text.reading import GridLike, as_grid
from gw.compiler.values import places_in, spell
from gw.compiler.world import Rule, World
from gw.worlds.descriptions import Clue, clues_of
from gw.worlds.drawing.derived_marks import Inference
from gw.worlds.drawing.marks import Layer, Mark, Scene, Shape

# After Okabe and Ito, whose colours stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f5fbf", "#8a8a2e")
_GREY = "#606060"
_MOST_APART = 3  # More rules of one kind than this share an entry of the legend.


@dataclass(frozen=True)
class _Style:
    shape: Shape
    colour: str = ""
    label: str = ""
    usual: str = ""  # A label that goes without saying.

    def mark(self, clue: Clue) -> Mark:
        label = self.label.format(" ".join(map(str, clue.numbers)) or clue.parameter)
        return Mark(self.shape, clue.cells, "" if label == self.usual else label, clue.lead)


@cache
def _styles() -> dict[str, _Style]:
    table = tomllib.loads(files("gw.worlds.drawing").joinpath("styles.toml").read_text("utf-8"))
    return {kind: _Style(**fields) for kind, fields in table.items()}


def scene_of(world: World, puzzle: GridLike | None = None) -> Scene:
    board = world.board
    inference = Inference(board, world.constraints)
    colours = cycle(PALETTE)
    layers = []
    for title, rules in _entries(world.rules):
        constraints = list(dict.fromkeys(c for rule in rules for c in rule.constraints))
        walled = any(
            isinstance(c, ir.Distinct) and c.cells in inference.regions for c in constraints
        )
        if styled := _styled(rules):
            marks, sample = [style.mark(clue) for style, clue in styled], None
            colour = styled[0][0].colour or next(colours)
        else:
            marks, sample = inference.marks(constraints)
            background = not marks and all(isinstance(c, ir.Distinct) for c in constraints)
            colour = _GREY if background else next(colours)
        layers.append(Layer(title, colour, tuple(marks), sample, walled))
    givens = world.givens if puzzle is None else as_grid(board, puzzle)
    return Scene(board, givens, inference.regions, tuple(layers))


def _styled(rules: Iterable[Rule]) -> list[tuple[_Style, Clue]]:
    """A style for each description of these rules, or nothing if one of them has none."""
    styled = []
    for rule in rules:
        clues = clues_of(rule)
        named = {cell for clue in clues for cell in clue.cells}
        if not clues or not all(clue.type in _styles() and clue.cells for clue in clues):
            return []
        # A rule that passes descriptions on may hold statements of its own, which must show too.
        reaches_out = any(_styles()[clue.type].shape == "tag" for clue in clues)
        if not reaches_out and not all(named.issuperset(ir.cells_of(c)) for c in rule.constraints):
            return []
        styled += [(_styles()[clue.type], clue) for clue in clues]
    return styled


def _entries(rules: Iterable[Rule]) -> Iterator[tuple[str, list[Rule]]]:
    kinds: dict[str, list[Rule]] = {}
    for rule in rules:
        kinds.setdefault(rule.kind.split()[0], []).append(rule)
    for kind, alike in kinds.items():
        has_cells = any(tokens[0] in _styles() for rule in alike for tokens in rule.descriptions)
        if len(alike) > (1 if has_cells else _MOST_APART):
            yield f"{kind} × {len(alike)}", alike
        else:
            yield from ((_title(rule), [rule]) for rule in alike)


def _title(rule: Rule) -> str:
    """An instance's name without its layouts and cells, which the picture shows."""
    values = (value for value in rule.arguments.values() if not isinstance(value, str))
    shown = ",".join(spell(value) for value in values if value != () and not any(places_in(value)))
    return f"{rule.kind}({shown})" if shown else rule.kind
