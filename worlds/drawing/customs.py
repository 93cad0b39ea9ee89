"""The customary marks of rules, which `styles.toml` lists by the type in a description."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import get_args

from gw.compiler import ir
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import InputError
from gw.dsl.program import is_bundled
from gw.worlds import shapes
from gw.worlds.descriptions import Clue, clues_of
from gw.worlds.drawing.marks import AreaShape, Mark, PathShape, Shape
from gw.worlds.facts import Facts
from gw.worlds.loading import loads
from gw.worlds.shapes import Area


@dataclass(frozen=True)
class _Style:
    shape: Shape
    means: str
    colour: str = ""
    label: str = ""
    usual: str = ""


@cache
def _styles() -> dict[str, _Style]:
    table = tomllib.loads(files("gw.worlds.drawing").joinpath("styles.toml").read_text("utf-8"))
    return {kind: _Style(**fields) for kind, fields in table.items()}


def has_custom(rule: Rule) -> bool:
    return any(clue.type in _styles() for clue in clues_of(rule))


class Customs:
    """Reads one world. A solver knows what a customary mark means, so it must be true."""

    def __init__(self, world: World, regions: tuple[Area, ...]) -> None:
        self._world, self._board, self._regions = world, world.board, regions

    def marks(self, rule: Rule) -> list[tuple[Mark, str]]:
        """A mark and its colour, if it has one, for each description; or else nothing."""
        clues = clues_of(rule)
        if not all(clue.type in _styles() and clue.cells for clue in clues):
            return []
        # A rule that passes descriptions on may hold statements of its own, which must show too.
        named = {cell for clue in clues for cell in clue.cells}
        reaches_out = any(_styles()[clue.type].shape == "tag" for clue in clues)
        if not reaches_out and not all(named.issuperset(ir.cells_of(c)) for c in rule.constraints):
            return []
        trusted = rule.definition is not None and is_bundled(rule.definition.span)
        return [self._mark(clue, trusted or self._holds(clue)) for clue in clues]

    def _mark(self, clue: Clue, holds: bool) -> tuple[Mark, str]:
        style, board = _styles()[clue.type], self._board
        parameter = " ".join(map(str, clue.numbers)) or str(clue.parameter).strip("_")
        if not holds:  # It borrows only the place: a plain line or outline, in its own colour.
            along = style.shape in (*get_args(PathShape), "outside")
            between = style.shape not in get_args(AreaShape) and len(clue.cells) == 2
            return Mark("trail" if along or between else "outline", clue.cells, parameter), ""
        usual = style.usual.format(half=(len(board.symbols) + 1) // 2)
        label = (
            "" if usual and parameter == usual else style.label.format(parameter, axis=clue.axis)
        )
        if style.shape == "outside":
            step = shapes.crossing(board, clue.cells)
            if step is None or all(step) != (clue.type == "little_killer"):
                return Mark("trail", clue.cells, label), style.colour
        return Mark(style.shape, clue.cells, label, clue.lead), style.colour

    @cached_property
    def _facts(self) -> Facts:
        return Facts(self._board, self._world.constraints)

    def _holds(self, clue: Clue) -> bool:
        """Whether the world implies the library's rule that this mark stands for."""
        board = self._board

        def listed(cells: Area) -> str:
            return f"[{', '.join(map(board.cell_name, cells))}]"

        call = _styles()[clue.type].means.format(
            cells=listed(clue.cells),
            bare=listed(clue.cells)[1:-1],
            head=listed(clue.cells[: clue.lead]),
            tail=listed(clue.cells[clue.lead :]),
            number=next(iter(clue.numbers), ""),
            numbers=clue.numbers,
            regions=(regions := f"[{', '.join(map(listed, self._regions))}]"),
            Axis=clue.axis.title() if clue.axis in ("row", "col", "box") else "",
            boxes=f", {regions}" * (clue.axis == "box"),
        )
        wrap = " wrap" * (board.wrap_rows and board.wrap_cols)
        frame = f"grid {board.height}x{board.width}{wrap}\nsymbols {str(board.values)[1:-1]}"
        try:
            return self._facts.imply(loads(f"{frame}\nuse variants\napply {call}").constraints)
        except InputError:
            return False
