"""Marks for any rule, from its ground constraints alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, pairwise
from math import prod
from operator import eq, ge, gt, le, lt, ne
from string import ascii_lowercase, ascii_uppercase
from typing import assert_never

import numpy as np

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.evaluator import value
from gw.compiler.world import World
from gw.worlds.drawing.marks import Mark, Sample
from gw.worlds.recognising import shapes
from gw.worlds.recognising.shapes import Area

_RELATIONS = {"=": eq, "≠": ne, "<": lt, ">": gt, "≤": le, "≥": ge}
_LONGEST_TAG = 12
_MOST_MARKS = 300
_MOST_FILLINGS = 600_000
_LETTERS = {"Σ5": "V", "Σ10": "X"}


class MarkFinder:
    """Reads one world. Its regions are walls, and its cages need no mark for being distinct."""

    def __init__(self, world: World) -> None:
        board, constraints = world.board, world.constraints
        self._board = board
        # From 1 to 5, a product of 20 is just a sum of 9. Only the source tells which was meant.
        self._multiplied = {
            constraint
            for rule in world.rules
            for constraint, origin in zip(rule.constraints, rule.origins, strict=False)
            if "*" in origin.text or "product" in origin.text
        }
        regions = tuple(shapes.regions_among(board, constraints))
        # Walls round only some regions would make one more of the cells that are left.
        self.regions = regions if sum(map(len, regions)) == board.size - len(board.holes) else ()
        self._distinct = {c.cells for c in constraints if isinstance(c, ir.Distinct)}
        self._totals: dict[ir.Constraint, int] = {
            c: total
            for c in constraints
            if isinstance(c, ir.Linear) or isinstance(c, ir.Pair) and self._is_group(c)
            if (total := shapes.plain_total(board, c)) is not None
        }
        self._lines = shapes.rows_and_columns(board)
        self._drawn = {*self.regions, *map(ir.cells_of, self._totals)}
        self._letters = (ascii_lowercase[n % 26] + "′" * (n // 26) for n in count())
        self._capitals = (ascii_uppercase[n % 26] + "′" * (n // 26) for n in count())

    def _is_group(self, pair: ir.Pair) -> bool:
        return (pair.first, pair.second) in self._distinct

    def marks(self, constraints: Sequence[ir.Constraint]) -> tuple[list[Mark], Sample | None]:
        """Marks for what is local, and one sample of what holds all over the grid."""
        domains, groups = [], []
        wide: list[ir.Constraint] = []
        tables: defaultdict[tuple[ir.Mask, ...], list[ir.Pair]] = defaultdict(list)
        for constraint in constraints:
            match constraint:
                case ir.Domain():
                    domains.append(constraint)
                case ir.Distinct():
                    groups.append(constraint.cells)
                case ir.Pair() if constraint not in self._totals:
                    tables[constraint.allowed].append(constraint)
                case (
                    ir.Pair() | ir.Linear() | ir.AllOf() | ir.AnyOf() | ir.Connected() | ir.Joined()
                ):
                    wide += [constraint] if ir.cells_of(constraint) else []
                case _:
                    assert_never(constraint)

        local, general = self._sort_groups(groups)
        marks = [*self._domains(domains), *self._groups(local)]
        ties = dict.fromkeys(general, "≠")  # The scopes too many to draw, with their signs.
        too_many = sum(map(len, tables.values())) > _MOST_MARKS
        for pairs in tables.values():
            ends = [(pair.first, pair.second) for pair in pairs]
            relation = self._relation(pairs[0])
            if too_many or relation not in "<>≤≥" and self._everywhere(ends):
                ties |= dict.fromkeys(ends, relation if relation in "=≠" else "")
            else:
                marks += self._pairs(pairs)
        sample = self._star(ties) if ties else None
        scopes = list(dict.fromkeys(map(ir.cells_of, wide)))
        if self._crowded(scopes):
            # Rows and columns go without saying, which may leave room for the other areas.
            areas = [scope for scope in scopes if scope not in self._lines]
            drawn = set() if self._crowded(areas) else set(areas)
            wide = [constraint for constraint in wide if ir.cells_of(constraint) in drawn]
            sample = sample or self._instance([scope for scope in scopes if scope not in drawn])
        return marks + list(dict.fromkeys(map(self._wide, wide))), sample

    def _sort_groups(self, groups: Sequence[Area]) -> tuple[list[Area], list[Area]]:
        """The distinct groups that get a mark each, and those that lie all over the grid."""
        lines = [group for group in groups if group in self._lines]
        others = [
            group for group in groups if group not in self._lines and group not in self._drawn
        ]
        if self._crowded(others):
            return [], lines + others
        if len(lines) >= min(self._board.height, self._board.width):
            return others, lines
        return lines + others, []

    def _crowded(self, scopes: Sequence[Area]) -> bool:
        return len(scopes) > 1 and sum(map(len, scopes)) > 1.5 * self._board.size

    def _everywhere(self, scopes: Sequence[tuple[ir.Cell, ir.Cell]]) -> bool:
        touched = {cell for scope in scopes for cell in scope}
        return len(touched) > 0.85 * self._board.size and len(scopes) > 0.6 * self._board.size

    def _off_centre(self, cells: Iterable[ir.Cell]) -> float:
        board = self._board
        rows, cols = zip(*(divmod(cell, board.width) for cell in cells), strict=True)
        row, col = (board.height - 1) / 2, (board.width - 1) / 2
        return sum((r - row) ** 2 + (c - col) ** 2 for r, c in zip(rows, cols, strict=True)) / len(
            rows
        )

    def _star(self, ties: Mapping[Area, str]) -> Sample:
        """The most central of the busiest cells, and the cells that it is tied to."""
        load = Counter(cell for scope in ties for cell in scope)
        focus = min(load, key=lambda cell: (-load[cell], self._off_centre([cell]), cell))
        tied = {cell for scope in ties if focus in scope for cell in scope}
        signs = set(ties.values())
        return Sample(tuple(sorted(tied - {focus})), focus, signs.pop() if len(signs) == 1 else "")

    def _instance(self, scopes: Sequence[Area]) -> Sample:
        return Sample(min(scopes, key=lambda scope: (-len(scope), self._off_centre(scope))))

    def _domains(self, domains: Iterable[ir.Domain]) -> Iterator[Mark]:
        board = self._board
        masks: dict[ir.Cell, ir.Mask] = {}
        for domain in domains:
            masks[domain.cell] = masks.get(domain.cell, domain.allowed) & domain.allowed
        odd = sum(1 << place for place, number in enumerate(board.values) if number % 2)
        every = full_mask(board)
        has_parity = len(board.symbols) > 3 and isinstance(board.symbols[0], int)
        for cell, mask in masks.items():
            if has_parity and mask in (odd, every & ~odd):
                yield Mark("disc" if mask == odd else "square", (cell,))
            else:
                listed = min(self._listed(mask), f"not {self._listed(every & ~mask)}", key=len)
                yield Mark("tag", (cell,), listed if len(listed) <= _LONGEST_TAG else "…")

    def _listed(self, mask: ir.Mask) -> str:
        names = [str(self._board.symbols[place]) for place in ir.symbols_of(mask)]
        compact = len(names) > 4 and all(len(name) == 1 for name in names)
        return ("" if compact else ",").join(names) or "∅"

    def _groups(self, groups: Sequence[Area]) -> Iterator[Mark]:
        board = self._board
        cover = sum(map(len, groups))
        # Shaded groups that touch would pass for one.
        apart = sorted(map(sorted, shapes.pieces(board, sum(groups, ())))) == sorted(
            map(list, groups)
        )
        for group in groups:
            steps = {shapes.offset(board, a, b) for a, b in pairwise(group)}
            if len(group) > 2 and steps in ({(1, 1)}, {(1, -1)}):
                yield Mark("thread", group)
            elif cover <= board.size / 2 and (len(groups) == 1 or apart):
                yield Mark("wash", group)
            elif shapes.is_connected(board, group):
                yield Mark("outline", group)
            else:
                yield Mark(
                    "tag" if cover <= board.size / 2 else "note", group, next(self._capitals)
                )

    def _relation(self, pair: ir.Pair) -> str:
        """The comparison that the pair is, or `?`."""
        places = range(len(self._board.symbols))
        for sign, holds in _RELATIONS.items():
            if all(pair.allowed[a] == sum(holds(a, b) << b for b in places) for a in places):
                return sign
        return "?"

    def _shift(self, pair: ir.Pair) -> int | None:
        size, step = len(pair.allowed), pair.allowed[0].bit_length() - 1
        shifted = tuple(1 << (place + step) % size for place in range(size))
        return step if pair.allowed == shifted else None

    def _pairs(self, pairs: Sequence[ir.Pair]) -> Iterator[Mark]:
        """Pairs with one table."""
        relation, step = self._relation(pairs[0]), self._shift(pairs[0])
        label = relation.strip("?") or self._arithmetic(pairs[0])
        for pair in pairs:
            cells = (pair.first, pair.second)
            ordered = cells[::-1] if relation in ">≥" else cells
            if step is not None:
                letter = next(self._letters)
                yield Mark("copy", cells, f"{letter}+{step}" if step else letter)
            elif relation in "<>≤≥":
                yield Mark("order", ordered, "<" if relation in "<>" else "≤")
            elif not shapes.share_side(self._board, *cells):
                yield Mark("link", cells, label)
            elif label.startswith("×"):  # On a side, it would read as a ratio.
                yield Mark("outline", cells, label)
            else:
                yield Mark("sign", cells, _LETTERS.get(label, label) or "◆")

    def _arithmetic(self, constraint: ir.Constraint) -> str:
        """A label such as `×20`, if the constraint allows exactly the fillings that it names."""
        cells, symbols = ir.cells_of(constraint), self._board.symbols
        if not isinstance(symbols[0], int) or len(symbols) ** len(cells) > _MOST_FILLINGS:
            return ""
        if not 2 <= len(cells) <= 8:
            return ""
        places = np.indices((len(symbols),) * len(cells), sparse=True)
        numbers = [np.array(symbols, dtype=float)[place] for place in places]
        allowed = value(constraint, dict(zip(cells, places, strict=True)), len(symbols))
        results = {"Σ": sum(numbers), "×": prod(numbers)}
        if constraint in self._multiplied:
            results = dict(reversed(results.items()))
        if len(cells) == 2:
            results["±"] = abs(numbers[0] - numbers[1])
        for sign, result in results.items():
            found = np.asarray(result)[np.broadcast_to(allowed, np.shape(result))]
            if found.size and np.all(allowed == (result == found[0])):
                return f"{sign}{found[0]:.0f}"
        return ""

    def _wide(self, constraint: ir.Constraint) -> Mark:
        cells = ir.cells_of(constraint)
        if arrow := shapes.as_arrow(self._board, constraint):
            return Mark("arrow", arrow)
        if (total := self._totals.get(constraint)) is None:
            return Mark("outline", cells, self._arithmetic(constraint))
        if cells in self._distinct:
            return Mark("cage", cells, str(total))
        return Mark("outline", cells, f"Σ{total}")
