"""Where on a board a rule may hold, and how the language says so."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise, product
from math import log2
from typing import Literal, NamedTuple, TypeAlias

from gw.compiler.grid import Board, Cells

Sort: TypeAlias = Literal["cell", "pair", "run", "sparse", "area", "clique", "centred", "lines"]
Shape: TypeAlias = tuple[tuple[int, int], ...]

_SMALL_BOARD = 100  # On more cells, far pairs and odd shapes at one place are too many to try.
_SIDES = ((0, 1), (1, 0), (0, -1), (-1, 0))
_DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


class Kind(NamedTuple):
    """Scopes that are alike. Naming the kind takes `bits`, and then one of its `places` is named.

    Without `places`, there are as many as were listed.
    """

    name: str
    bits: float
    places: float = 0


class Scope(NamedTuple):
    """A rule on it holds for each of the `tuples`. Its `sort` says which measures fit them.

    `head` is the `for` or `forbid` that runs through the tuples, if there are several. Under it,
    `names` are a tuple's cells, or `whole` their list. The last three are shorter ways to write
    `distinct` or `restrict`, `link`, and `forbid`, where there is one.
    """

    sort: Sort
    kind: Kind
    tuples: Sequence[Cells]
    head: str = ""
    names: Sequence[str] = ()
    whole: str = ""
    regions: str = ""
    link: str = ""
    picture: str = ""


class Scopes:
    """The scopes that a board has, whatever the grids. `letters` are names that are free to use."""

    def __init__(self, board: Board, letters: Sequence[str]) -> None:
        self.board, self._letters = board, letters
        self._height, self._width, self._holes = board.height, board.width, set(board.holes)
        self._spots = list(product(range(board.height), range(board.width)))
        self.cells = self._solid(range(board.size))
        self._is_small = len(self.cells) <= _SMALL_BOARD
        rows = {
            f"row({r + 1})": self._laid(_rect(1, board.width), r, 0) for r in range(self._height)
        }
        cols = {
            f"col({c + 1})": self._laid(_rect(board.height, 1), 0, c) for c in range(self._width)
        }
        self._rows, self._cols, self._diagonals = rows, cols, dict[str, Cells]()
        if (side := board.height) == board.width:
            self._diagonals["diagonal"] = tuple(i * side + i for i in range(side))
            self._diagonals["antidiagonal"] = tuple((i + 1) * (side - 1) for i in range(side))

    def __iter__(self) -> Iterator[Scope]:
        parts = (self._moves, self._matched, self._lines, self._areas, self._bent, self._stencils)
        return (s for part in parts for s in part() if s.tuples and all(s.tuples))

    def at_one_place(self, sort: Sort, kind: Kind, cells: Cells, text: str = "") -> Scope:
        names = [self.board.cell_name(cell) for cell in cells]
        return Scope(sort, kind, [cells], "", names, text, text or f"[{', '.join(names)}]")

    def _at(self, row: int, col: int) -> int:
        """The cell there, going round the edges that wrap, or -1."""
        row = row % self._height if self.board.wrap_rows else row
        col = col % self._width if self.board.wrap_cols else col
        return row * self._width + col if 0 <= row < self._height and 0 <= col < self._width else -1

    def _laid(self, shape: Shape, row: int, col: int) -> Cells:
        """The cells and holes under the shape, or none if it does not fit."""
        cells = tuple([self._at(row + r, col + c) for r, c in shape])
        return cells if -1 not in cells and len(set(cells)) == len(cells) else ()

    def _placements(self, *shapes: Shape) -> list[Cells]:
        laid = (self._laid(shape, *spot) for shape in shapes for spot in self._spots)
        return [cells for cells in laid if cells and self._holes.isdisjoint(cells)]

    def _solid(self, cells: Iterable[int]) -> Cells:
        return tuple(cell for cell in cells if cell not in self._holes)

    def _pairs(self, kind: Kind, pairs: Sequence[Cells], source: str = "", **short: str) -> Scope:
        """Pairs that would have a hole or one cell twice are left out, and the rest are listed."""
        a, b = self._letters[:2]
        kept = [pair for pair in pairs if len(set(self._solid(pair))) == 2]
        if not source or len(kept) < len(pairs):
            name, short = self.board.cell_name, {}
            source = f"[{', '.join(f'[{name(p)}, {name(q)}]' for p, q in kept)}]"
        head, link, picture = f"for {a}, {b} in {source}", short.get("link"), short.get("picture")
        return Scope("pair", kind, kept, head, (a, b), link=link or "", picture=picture or "")

    def _moves(self) -> Iterator[Scope]:
        """Cells a fixed step apart: everywhere, in all its directions, along a line, or once."""
        a, width = self._letters[0], self._width
        steps = [s for s in product(range(self._height), range(1 - width, width)) if s > (0, 0)]
        moves = {step: self._placements(((0, 0), step)) for step in steps}

        def union(kind: Kind, some: Sequence[tuple[int, int]], picture: str = "") -> Scope:
            pairs = self._placements(*(((0, 0), step) for step in some))
            return self._pairs(kind, pairs, " + ".join(f"moves{s}" for s in some), picture=picture)

        for step, pairs in moves.items():
            near, far = sorted(map(abs, step))
            bits = {(0, 1): 2, (1, 1): 3, (1, 2): 5, (0, 2): 5.5}.get((near, far), 7 + bool(near))
            picture = _picture(((0, 0), step))
            yield union(Kind(f"step {near},{far}", bits - (far == 1)), [step], picture)
            alike = [other for other in steps if sorted(map(abs, other)) == [near, far]]
            if step == alike[0]:
                yield union(Kind(f"steps {near},{far}", bits), alike)
                both = alike + [(-r, -c) for r, c in alike]
                turned = f"{picture} rotated{' mirrored' * (0 < near < far)}"
                yield union(Kind(f"any step {near},{far}", bits + 0.5), both, turned)
            for axis, lines in enumerate((self._rows, self._cols)):
                if step[axis] and not step[1 - axis] or near and far > 2:
                    continue
                kind = Kind(f"step {near},{far} in a line", bits + 1)
                for number, (name, line) in enumerate(lines.items(), 1):
                    along = [pair for pair in pairs if pair[0] in line]
                    source = f"moves{step} if {a}.{name[:3]} == {number}"
                    is_plain = along == list(pairwise(self._solid(line)))
                    yield self._pairs(kind, along, f"pairs({name})" if is_plain else source)
            once = Kind(f"pair {near},{far}", bits + 1) if far < 3 else Kind("far pair", 7)
            if far < 3 or self._is_small:
                yield from (self.at_one_place("pair", once, pair) for pair in pairs)
        yield union(Kind("king", 4), _DIRECTIONS)

    def _matched(self) -> Iterator[Scope]:
        """Two lines cell by cell, and cells that are mirror images."""
        i, j = self._letters[-2:]
        for text, lines in (("row", self._rows), ("col", self._cols), ("", self._diagonals)):
            if text and not self._holes:
                joined = [first + second for first, second in combinations(lines.values(), 2)]
                head = f"for {i} in 1..{len(lines)}, {j} in {i} + 1..{len(lines)}"
                yield Scope("lines", Kind("all", 1), joined, head, (f"{text}({i})", f"{text}({j})"))
                for both, two in zip(joined, combinations(lines, 2), strict=True):
                    yield Scope("lines", Kind("two", 1), [both], names=two)
            for (one, first), (other, second) in combinations(lines.items(), 2):
                yield self._zipped(Kind("two lines", 3.5), one, first, other, second)
                backwards = f"reverse({other})", second[::-1]
                yield self._zipped(Kind("opposed lines", 6), one, first, *backwards)
            for three in combinations(lines, 3) if self._is_small and not self._holes else ():
                names, triples = (
                    self._letters[:3],
                    [*zip(*map(lines.__getitem__, three), strict=True)],
                )
                head = f"for {', '.join(names)} in transpose([{', '.join(three)}])"
                yield Scope("sparse", Kind("three lines", 6), triples, head, names)
        for row, col in product(self._rows.items(), self._cols.items()) if self._diagonals else ():
            yield self._zipped(Kind("crossing lines", 7), *row, *col)
        wholes = {"cells": tuple(range(self.board.size))}
        for name, line in (self._rows | self._cols | self._diagonals | wholes).items():
            kind, half = Kind("mirror" if name == "cells" else "folded line", 4.5), len(line) // 2
            pairs = [(line[at], line[-1 - at]) for at in range(half)]
            names = f"{name}[{i}]", f"{name}[{len(line) + 1} - {i}]"
            yield self._looped(kind, pairs, f"for {i} in 1..{half}", names, line)
            for pair in (p for p in pairs if self._holes.isdisjoint(p)):
                yield self.at_one_place("pair", Kind("mirrored pair", 5.5), pair)
        down, across = self._height + 1, self._width + 1
        mirrors = [
            (f"1..{down - 1}", f"1..{(across - 1) // 2}", f"{i}, {across} - {j}"),
            (f"1..{(down - 1) // 2}", f"1..{across - 1}", f"{down} - {i}, {j}"),
            (f"1..{down - 1}", f"{i} + 1..{down - 1}", f"{j}, {i}"),
            (f"1..{down - 1}", f"1..{down - 1} - {i}", f"{down} - {j}, {down} - {i}"),
        ]
        for number, (rows, cols, image) in enumerate(mirrors[: 4 if self._diagonals else 2]):
            images = (
                (
                    (r, c),
                    [(r, across - 2 - c), (down - 2 - r, c), (c, r), (down - 2 - c, down - 2 - r)],
                )
                for r, c in self._spots
            )
            pairs = [(self._at(*p), self._at(*q[number])) for p, q in images if p < q[number]]
            head, names = f"for {i} in {rows}, {j} in {cols}", (f"cell({i}, {j})", f"cell({image})")
            yield self._looped(Kind("mirror", 4.5), pairs, head, names, wholes["cells"])

    def _zipped(self, kind: Kind, one: str, first: Cells, other: str, second: Cells) -> Scope:
        pairs = list(zip(first, second, strict=True))
        return self._pairs(kind, pairs, f"transpose([{one}, {other}])", link=f"{one} -> {other}")

    def _looped(
        self, kind: Kind, pairs: Sequence[Cells], head: str, names: Sequence[str], within: Cells
    ) -> Scope:
        is_whole = self._holes.isdisjoint(within)
        return Scope("pair", kind, pairs, head, names) if is_whole else self._pairs(kind, pairs)

    def _region(self, kind: Kind, cells: Cells, text: str = "", sort: Sort = "area") -> list[Scope]:
        """A region as a whole, and cell by cell."""
        if len(cells := self._solid(cells)) < 3:
            return []
        whole, a = self.at_one_place(sort, kind, cells, text), self._letters[0]
        each, head = [(cell,) for cell in cells], f"for {a} in {whole.regions}"
        return [whole, Scope("cell", kind, each, head, (a,), regions=whole.regions)]

    def _each(self, kind: Kind, regions: Iterable[Cells], text: str) -> Scope:
        a, solid = self._letters[0], [self._solid(region) for region in regions]
        return Scope("area", kind, solid, f"for {a} in {text}", whole=a, regions=text)

    def _lines(self) -> Iterator[Scope]:
        rows, cols = list(self._rows.values()), list(self._cols.values())
        for text, lines in (("rows + cols", rows + cols), ("rows", rows), ("cols", cols)):
            yield self._each(Kind("all lines", 2.5), lines, text)
            if self._holes and not (self.board.wrap_rows or self.board.wrap_cols):
                marked = (" ".join("#" if c in self._holes else str(c) for c in x) for x in lines)
                parts = [tuple(map(int, part.split())) for x in marked for part in x.split("#")]
                yield self._each(Kind("segments", 3), filter(None, parts), f"segments({text})")
        for name, line in (self._rows | self._cols | self._diagonals).items():
            kind = Kind("diagonal", 3.5) if name in self._diagonals else Kind("line", 2.5)
            yield from self._region(kind, line, name)
        a, k = self._letters[-2:]
        for sign, factor in (("+", 1), ("-", -1)):
            keys = [r + 1 + factor * (c + 1) for r, c in self._spots]
            span = range(min(keys), max(keys) + 1)
            slants = [tuple(at for at, key in enumerate(keys) if key == n) for n in span]
            one = f"[{a} for {a} in cells if {a}.row {sign} {a}.col == {k}]"
            yield self._each(Kind("slants", 6), slants, f"[{one} for {k} in {span[0]}..{span[-1]}]")
        longest = max(self._height, self._width) if self._is_small else 5
        for (down, right), length in product(_DIRECTIONS, range(3, longest + 1)):
            is_slanted = bool(down and right)
            kind = Kind(
                f"{'slant' if is_slanted else 'run'} of {length}", 2 + length / 2 + 2 * is_slanted
            )
            for row, col in self._spots:
                run = self._laid(tuple((n * down, n * right) for n in range(length)), row, col)
                if run and self._holes.isdisjoint(run):
                    size = (length, 1) if down else (1, length)
                    text = "" if is_slanted else f"rect{(row + 1, col + 1, *size)}"
                    scopes = self._region(kind, run, text, "run" if length < 5 else "area")
                    yield from scopes
                    yield self._pairs(kind, list(pairwise(run)), f"pairs({scopes[0].regions})")

    def _areas(self) -> Iterator[Scope]:
        height, width, a = self._height, self._width, self._letters[0]
        yield from (self.at_one_place("cell", Kind("cell", 3), (cell,)) for cell in self.cells)
        yield from self._region(Kind("board", 3), self.cells, "cells")
        for parity in range(2):
            cells = tuple(self._at(*spot) for spot in self._spots if sum(spot) % 2 == parity)
            text = f"[{a} for {a} in cells if ({a}.row + {a}.col) % 2 == {parity}]"
            yield from self._region(Kind("colour", 6), cells, text)
        depths = [min(y, x, height - 1 - y, width - 1 - x) for y, x in self._spots]
        for ring in range(max(depths) + 1):
            cells = tuple(cell for cell, depth in enumerate(depths) if depth == ring)
            yield from self._region(Kind("ring", 6), cells)
        for y, x in product(range(height // 2), range(width // 2)):
            images = [self._at(*s) for s in product((y, height - 1 - y), (x, width - 1 - x))]
            is_end = (y, x) in ((0, 0), (height // 2 - 1, width // 2 - 1))
            kind = Kind("corners or centre", 2) if is_end else Kind("mirror images", 5)
            yield from self._region(kind, tuple(images))
        for h, w in product(range(1, height + 1), range(1, width + 1)):
            is_line = (h, w) in ((1, width), (height, 1))
            if not (height % h or width % w or is_line) and 1 < h * w < self.board.size:
                tops = product(range(0, height, h), range(0, width, w))
                boxes = [self._laid(_rect(h, w), *top) for top in tops]
                is_full = h * w == len(self.board.symbols)
                kind, text = Kind(f"boxes {is_full}", 5 - 3 * is_full), f"boxes({h}, {w})"
                yield self._each(kind, filter(self._solid, boxes), text)
                if not self._holes:
                    kind = Kind(f"scattered {is_full}", kind.bits + 2)
                    yield self._each(kind, zip(*boxes, strict=True), f"transpose({text})")
            if min(h, w) == 1 or h * w > (36 if self._is_small else 16):
                continue
            kind = Kind(f"rectangle {sorted((h, w))}", 0.5 + 1.6 * log2(h * w))
            for y, x in self._spots:
                if cells := self._laid(_rect(h, w), y, x):
                    text = f"rect{(y + 1, x + 1, h, w)}"
                    yield from self._region(kind, cells, text, "run" if h * w == 4 else "area")
                elif h * w == len(self.board.symbols):
                    ys, xs = (
                        [(y + n) % height for n in range(h)],
                        [(x + n) % width for n in range(w)],
                    )
                    cells = self._solid(self._at(*spot) for spot in product(ys, xs))
                    yield self.at_one_place("clique", Kind("split rectangle", 6), cells)
        king = tuple(s for s in product((-1, 0, 1), repeat=2) if any(s))
        for name, steps in (("adjacent", _SIDES), ("around", king)):
            near = [{self._at(y + dy, x + dx) for dy, dx in steps} for y, x in self._spots]
            stars = [(at, *self._solid(sorted(near[at] - {-1, at}))) for at in self.cells]
            head, whole, kind = f"for {a} in cells", f"{name}({a})", Kind(name, 4)
            yield Scope("centred", kind, stars, head, (a,), whole)
            yield Scope("area", kind, [star[1:] for star in stars], head, whole=whole)
            yield Scope("area", kind, stars, head, whole=f"[{a}] + {whole}")
            for centre, *others in stars:
                text = f"{name}({self.board.cell_name(centre)})"
                yield from self._region(Kind(f"{name} one", 6), tuple(others), text)[:1]
                spokes, names = (
                    [(centre, cell) for cell in others],
                    (self.board.cell_name(centre), a),
                )
                yield Scope("pair", Kind(f"{name} one", 4), spokes, f"for {a} in {text}", names)

    def _bent(self) -> Iterator[Scope]:
        """Bent lines of three or four cells, and the small cages that they cover."""
        paths: list[Shape] = [((0, 0), side) for side in _SIDES]
        for length in (3, 4) if self._is_small else (3,):
            ends = ((p, (p[-1][0] + r, p[-1][1] + c)) for p in paths for r, c in _SIDES)
            paths = [(*path, end) for path, end in ends if end not in path]
            bent = (p for p in paths if p[-1] > p[0] and max(map(abs, p[-1])) < length - 1)
            kind = Kind(f"bent {length}", 2 + length)
            for line in self._placements(*bent):
                cage = self.at_one_place("run" if length == 3 else "area", kind, line)
                yield cage
                yield self._pairs(kind, list(pairwise(line)), f"pairs({cage.regions})")

    def _stencils(self) -> Iterator[Scope]:
        """Shapes of three cells or more, wherever they fit, or all along a line."""
        small = (shape for size in (3, 4) for shape in combinations(_rect(3, 3), size))
        shapes: list[Shape] = [s for s in small if s[0][0] == 0 == min(c for _, c in s)]
        shapes += [_rect(h, w) for h, w in ((1, 4), (4, 1), (1, 5), (5, 1), (2, 3), (3, 2), (3, 3))]
        for shape in [*shapes, ((0, 1), (1, 0), (1, 1), (1, 2), (2, 1))]:
            touching = sum((r + 1, c) in shape for r, c in shape) + sum(
                (r, c + 1) in shape for r, c in shape
            )
            is_solid = touching >= len(shape) - 1 or shape in (_SLANT, _SLANT_BACK)
            h, w = (1 + max(side) for side in zip(*shape, strict=True))
            is_rect = h * w == len(shape)
            sort: Sort = "area" if len(shape) > 5 else "run" if is_solid else "sparse"
            name = f"{'block' if is_rect else 'solid' if is_solid else 'sparse'} {len(shape)}"
            bits = len(shape) / 2 + (2 if is_rect else 3 if is_solid else 5)
            laid, picture = self._placements(shape), _picture(shape)
            yield self._stencil(sort, Kind(name, bits), laid, picture)
            if min(h, w) == 1 == h:
                turns = self._placements(shape, _rect(w, 1))
                turns += [cells[::-1] for cells in turns]
                yield self._stencil(sort, Kind(f"turned {name}", bits), turns, f"{picture} rotated")
            bands = [(y, 0, h, self._width) for y in range(self._height) if w < self._width]
            bands += [(0, x, self._height, w) for x in range(self._width) if h < self._height]
            for y, x, *size in bands:
                band = set(self._laid(_rect(*size), y, x))
                inside = [cells for cells in laid if band.issuperset(cells)]
                text = f"{picture} in rect{(y + 1, x + 1, *size)}"
                yield self._stencil(sort, Kind(f"{name} in a line", bits + 1), inside, text)
            if len(shape) == 3 and not is_solid and self._is_small:
                yield from (self.at_one_place(sort, Kind("near 3", 6), cells) for cells in laid)

    def _stencil(self, sort: Sort, kind: Kind, tuples: Sequence[Cells], picture: str) -> Scope:
        names = self._letters[: picture.count("{")]
        return Scope(sort, kind, tuples, picture.format(*names), names, picture=picture)


_SLANT, _SLANT_BACK = ((0, 0), (1, 1), (2, 2)), ((0, 2), (1, 1), (2, 0))


def _rect(height: int, width: int) -> Shape:
    return tuple(product(range(height), range(width)))


def _picture(shape: Shape) -> str:
    """A `forbid` with a place to fill for each cell of the shape, which is in reading order."""
    rows, cols = (range(min(side), max(side) + 1) for side in zip(*shape, strict=True))
    lines = (" ".join("{}" if (r, c) in shape else "_" for c in cols) for r in rows)
    return f"forbid [{'; '.join(lines)}]"
