"""Lends the library's marks to a rule that draws nothing, by the type in its description."""

import tomllib
from functools import cache, cached_property
from importlib.resources import files

from gw.compiler import ir
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import InputError
from gw.dsl.program import is_bundled
from gw.worlds.drawing.marks import Mark
from gw.worlds.drawing.stated_marks import Statements
from gw.worlds.loading import loads
from gw.worlds.recognising.descriptions import Described, described_by
from gw.worlds.recognising.facts import Facts
from gw.worlds.recognising.shapes import Area

_REACH_OUT = ("minimum", "maximum", "index")  # These speak of other cells than they name.


@cache
def _styles() -> dict[str, tuple[str, bool]]:
    """For each type, the call that it stands for, and whether its cells form a line."""
    table = tomllib.loads(files("gw.worlds.drawing").joinpath("styles.toml").read_text("utf-8"))
    return {kind: (call, form == "along") for form in table for kind, call in table[form].items()}


class Customs:
    """Reads one world. A solver knows what a customary mark means, so it must be true."""

    def __init__(self, world: World, regions: tuple[Area, ...]) -> None:
        self._world, self._board, self._regions = world, world.board, regions

    def marks(self, rule: Rule) -> list[Mark]:
        """The marks of each description, or else nothing."""
        clues = described_by(rule)
        if not all(clue.type in _styles() and clue.cells for clue in clues):
            return []
        # A rule that passes descriptions on may hold statements of its own, which must show too.
        named = {cell for clue in clues for cell in clue.cells}
        reaches_out = any(clue.type in _REACH_OUT for clue in clues)
        if not reaches_out and not all(named.issuperset(ir.cells_of(c)) for c in rule.constraints):
            return []
        # A stored copy of the library may have no `draw`.
        trusted = rule.definition is not None and is_bundled(rule.definition.span)
        return [mark for clue in clues for mark in self._marks(clue, trusted)]

    def _marks(self, clue: Described, trusted: bool) -> list[Mark]:
        meant = self._meant(clue)
        if meant and (trusted or self._facts.imply(meant.rules[0].constraints)):
            return list(Statements(meant, None).marks(meant.rules[0]))
        label = " ".join(map(str, clue.numbers)) or str(clue.parameter).strip("_")
        return [Mark("trail" if _styles()[clue.type][1] else "outline", clue.cells, label)]

    @cached_property
    def _facts(self) -> Facts:
        return Facts(self._board, self._world.constraints)

    def _meant(self, clue: Described) -> World | None:
        """A world with just the library's rule that the description stands for."""
        board = self._board

        def listed(cells: Area) -> str:
            return f"[{', '.join(map(board.cell_name, cells))}]"

        call = _styles()[clue.type][0].format(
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
        holes = f"\nholes {listed(board.holes)}" * bool(board.holes)
        try:
            return loads(f"{frame}{holes}\nuse variants\napply {call}")
        except InputError:
            return None
