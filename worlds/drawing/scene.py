"""A world's rules as layers of marks."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import cycle

from gw.compiler import ir
from gw.compiler.text.reading import GridLike, as_grid
from gw.compiler.values import places_in, spell
from gw.compiler.world import Rule, World
from gw.worlds.drawing.customs import Customs, has_custom
from gw.worlds.drawing.derived_marks import Inference
from gw.worlds.drawing.marks import Layer, Scene

# After Okabe and Ito, whose colours stay apart for colour-blind readers.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f5fbf", "#8a8a2e")
_GREY = "#606060"
_MOST_APART = 3  # More rules of one kind than this share an entry of the legend.


def scene_of(world: World, puzzle: GridLike | None = None) -> Scene:
    board = world.board
    inference = Inference(world)
    customs = Customs(world, inference.regions)
    colours = cycle(PALETTE)
    layers = []
    for title, rules in _entries(world.rules):
        constraints = list(dict.fromkeys(c for rule in rules for c in rule.constraints))
        walled = any(
            isinstance(c, ir.Distinct) and c.cells in inference.regions for c in constraints
        )
        if all(styled := [customs.marks(rule) for rule in rules]):
            # A colour has a meaning too, so each customary one is a layer of its own.
            coloured = [each for marks in styled for each in marks]
            for colour in dict.fromkeys(colour for _, colour in coloured):
                alike = tuple(mark for mark, its_colour in coloured if its_colour == colour)
                layers.append(Layer(title, colour or next(colours), alike, None, walled))
        else:
            marks, sample = inference.marks(constraints)
            background = not marks and all(isinstance(c, ir.Distinct) for c in constraints)
            colour = _GREY if background else next(colours)
            layers.append(Layer(title, colour, tuple(marks), sample, walled))
    givens = world.givens if puzzle is None else as_grid(board, puzzle)
    return Scene(board, givens, inference.regions, tuple(layers))


def _entries(rules: Sequence[Rule]) -> Iterator[tuple[str, list[Rule]]]:
    """Many instances of a rule share an entry, and so do many bare statements of one form."""
    kinds: dict[Hashable, list[Rule]] = {}
    for rule in rules:
        form = frozenset(map(type, rule.constraints))
        kinds.setdefault(rule.kind if rule.definition else form, []).append(rule)
    for alike in kinds.values():
        if len(alike) <= (1 if any(map(has_custom, alike)) else _MOST_APART):
            yield from ((_title(rule), [rule]) for rule in alike)
        elif alike[0].definition:
            yield f"{alike[0].kind} × {len(alike)}", alike
        else:
            yield f"{len(alike)} statements", alike


def _title(rule: Rule) -> str:
    """An instance's name without its layouts and cells, which the picture shows."""
    values = (value for value in rule.arguments.values() if not isinstance(value, str))
    shown = ",".join(spell(value) for value in values if value != () and not any(places_in(value)))
    return f"{rule.kind}({shown})" if shown else rule.kind
