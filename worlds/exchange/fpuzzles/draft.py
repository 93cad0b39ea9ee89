"""The marks of f-puzzles that a world implies. They are proposed freely, and kept if sound."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from gw.compiler import ir
from gw.compiler.grid import BLANK, Grid
from gw.compiler.support.chunks import chunks
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError
from gw.worlds.exchange.fpuzzles import proposals
from gw.worlds.exchange.fpuzzles.document import Document, Fragment, usual_boxes
from gw.worlds.exchange.fpuzzles.statements import FLAGS, Translation
from gw.worlds.loading import loads
from gw.worlds.recognising import shapes
from gw.worlds.recognising.descriptions import described_by
from gw.worlds.recognising.facts import Facts


def ground(fields: Fragment, more: str = "") -> World:
    """The rules that the importer finds in these fields, and `more` statements."""
    translation = Translation(Document.model_validate(fields))
    paragraphs = [translation.frame(), *translation.paragraphs(), [more]]
    return loads("\n".join(line for paragraph in paragraphs for line in paragraph))


class Draft:
    """A document that grows by the marks which the world implies and which say something new."""

    def __init__(self, world: World, givens: Grid) -> None:
        self._world, self._board = world, world.board
        self._meant = Facts(world.board, world.constraints)
        self._said = Facts(world.board)
        self._marks: Fragment = {}
        self._squares: list[Fragment] = [
            {} if place == BLANK else {"value": place + 1, "given": True} for place in givens.cells
        ]

    def plain_sudoku(self) -> Fragment:
        size = self._board.width
        return {"size": size, "grid": list(chunks(self._squares, size))}

    def complete(self, constraints: list[ir.Constraint]) -> Fragment:
        """With the world's customary clues, and whatever marks say these constraints."""
        board, world = self._board, self._world
        self._choose_regions()
        self._said.add(ground(self.plain_sudoku()).constraints)
        clues = (clue for rule in world.rules for clue in described_by(rule))
        self._consider((f for clue in clues for f in proposals.from_clue(board, clue)), always=True)
        self._consider({key: True} for key in (*FLAGS, "disjointgroups"))
        self._consider_bans()  # Early too, which spares a guess for each side of each cell.
        self._consider(
            f for c in self.unsaid(constraints) for f in proposals.from_constraint(board, c)
        )
        self._consider_bans()
        groups = [c for c in self.unsaid(constraints) if isinstance(c, ir.Distinct)]
        self._consider(proposals.from_distinct(board, group) for group in groups)
        for domain in self.unsaid(constraints):
            if isinstance(domain, ir.Domain):
                square = self._squares[domain.cell]
                values = {place + 1 for place in ir.symbols_of(domain.allowed)}
                if left := sorted(values & {*square.get("givenPencilMarks", values)}):
                    # SudokuPad shows only the second.
                    square["givenPencilMarks"] = square["centerPencilMarks"] = left
                    self._said.add([domain])
        return self.plain_sudoku() | self._marks

    def _consider_bans(self) -> None:
        dots = {key: self._marks.get(key, []) for key in ("difference", "ratio", "xv")}
        bans = {"nonconsecutive": True}, {"negative": ["ratio"]}, {"negative": ["xv"]}
        self._consider(bans, context=dots)

    def _choose_regions(self) -> None:
        size = self._board.width
        boxes = [tuple((r - 1) * size + c - 1 for r, c in box) for box in usual_boxes(size)]
        if shapes.box_shape(size)[0] > 1 and self._meant.imply(map(ir.Distinct, boxes)):
            return
        regions = shapes.regions_among(self._board, self._world.constraints)
        region_of = {cell: number for number, region in enumerate(regions) for cell in region}
        for cell, square in enumerate(self._squares):
            square["region"] = region_of.get(cell)

    def unsaid(self, constraints: Iterable[ir.Constraint]) -> list[ir.Constraint]:
        return [c for c in constraints if not self._said.imply([c])]

    def _consider(
        self, fragments: Iterable[Fragment], always: bool = False, context: Fragment | None = None
    ) -> None:
        """Keep each sound fragment that adds something; with `always`, redundant ones too."""
        for fragment, constraints in self._grounded(list(fragments), context or {}):
            if self._meant.imply(constraints) and (always or not self._said.imply(constraints)):
                self._said.add(constraints)
                for key, value in fragment.items():
                    self._marks[key] = value is True or self._marks.get(key, []) + value

    def _grounded(
        self, fragments: list[Fragment], context: Fragment
    ) -> Iterator[tuple[Fragment, tuple[ir.Constraint, ...]]]:
        """What each fragment means to the importer, from one source with a rule for each."""
        if not fragments:
            return
        plain = Document.model_validate(self.plain_sudoku())
        lines = Translation(plain).frame(name_parts=True)
        named = {}
        for number, fragment in enumerate(fragments):
            with suppress(InputError):  # A guess that is not even a valid mark.
                paragraphs = Translation(plain.model_copy(update=context | fragment)).paragraphs()
                body = (line for paragraph in paragraphs for line in paragraph)
                lines += [f"rule Guess{number} {{", *body, "}", f"apply Guess{number}"]
                named[f"Guess{number}"] = fragment
        try:
            rules = loads("\n".join(lines)).rules
        except InputError:  # The library refuses one of them, such as a thermometer that loops.
            for fragment in fragments if len(fragments) > 1 else ():
                yield from self._grounded([fragment], context)
            return
        for rule in rules:
            if rule.name in named:
                yield named[rule.name], rule.constraints
