"""Seeded programs over the whole grammar, each with its meaning worked out in plain Python.

Every generator returns source text beside a function of a grid. Nothing here uses gw, so the
programs check the parser and the grounder as well as the engines.
"""

import operator
from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

SHAPES = [(2, 2, 4), (2, 2, 5), (2, 3, 3), (3, 2, 3), (1, 4, 5), (3, 3, 2), (2, 4, 2), (1, 3, 9)]
NAMES = ["red", "green", "blue", "cyan", "pink", "grey", "teal", "gold", "plum"]
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
CONNECTIVES = {
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "implies": lambda a, b: not a or b,
}


@dataclass(frozen=True)
class Program:
    """`grids` holds each solution as places in the alphabet, in reading order."""

    source: str
    grids: frozenset


def program(seed, kernel=False):
    """With `kernel`, only statements that ground to one-cell, two-cell and distinct constraints."""
    writer = _Writer(Random(seed), kernel)
    lines = writer.header()
    grids = list(product(writer.values, repeat=writer.height * writer.width))
    wanted = writer.random.randint(1, 4)
    for _ in range(12):
        text, holds = writer.top_statement()
        left = [grid for grid in grids if holds(grid)]
        # Most random rules leave nothing, and an empty world tests little.
        if left or writer.random.random() < 0.08:
            lines, grids, wanted = [*lines, text], left, wanted - 1
        if not wanted:
            break
    places = frozenset(tuple(value - writer.values[0] for value in grid) for grid in grids)
    return Program("\n".join(lines) + "\n", places)


class _Writer:
    def __init__(self, random, kernel):
        self.random, self.kernel, self.names_used = random, kernel, 0
        self.height, self.width, size = random.choice(SHAPES)
        self.named = random.random() < 0.2
        first = 0 if self.named else random.choice([-2, 0, 1, 1])
        self.values = range(first, first + size)
        self.wrap = random.choice(["", "", "", " wrap", " wrap rows", " wrap cols"])
        self.cells = list(range(self.height * self.width))
        self.rows = [self.cells[r * self.width :][: self.width] for r in range(self.height)]
        self.cols = [self.cells[c :: self.width] for c in range(self.width)]

    def header(self):
        numbers = f"{self.values[0]}..{self.values[-1]}"
        symbols = ", ".join(NAMES[: len(self.values)]) if self.named else numbers
        return [f"grid {self.height}x{self.width}{self.wrap}", f"symbols {symbols}"]

    def pick(self, *makers):
        return self.random.choice(makers)()

    def fresh(self, stem):
        self.names_used += 1
        return f"{stem}_{self.names_used}"

    def symbol(self):
        value = self.random.choice(self.values)
        return NAMES[value] if self.named else str(value), value

    def name(self, cell):
        return f"r{cell // self.width + 1}c{cell % self.width + 1}"

    def moved(self, cell, down, right):
        row, col = cell // self.width + down, cell % self.width + right
        if self.wrap in (" wrap", " wrap rows"):
            row %= self.height
        if self.wrap in (" wrap", " wrap cols"):
            col %= self.width
        return row * self.width + col if 0 <= row < self.height and 0 <= col < self.width else None

    # Regions: text, and a list of cells that is never empty.

    def listed(self, count):
        cells = self.random.sample(self.cells, count)
        return f"[{', '.join(map(self.name, cells))}]", cells

    def region(self, depth=1):
        random = self.random
        r, c = random.randint(1, self.height), random.randint(1, self.width)
        h, w = random.randint(1, self.height - r + 1), random.randint(1, self.width - c + 1)
        block = [cell for row in self.rows[r - 1 :][:h] for cell in row[c - 1 :][:w]]
        options = [
            (f"row({r})", self.rows[r - 1]),
            (f"cols[{c}]", self.cols[c - 1]),
            (f"transpose(rows)[{c}]", self.cols[c - 1]),
            (f"rect({r}, {c}, {h}, {w})", block),
            self.listed(random.randint(1, 3)),
            self.listed(3),
            random.choice([("cells", self.cells), ("flatten(rows)", self.cells)]),
        ]
        if self.height == self.width:
            options.append(("diagonal", [row[i] for i, row in enumerate(self.rows)]))
        if depth:
            (text, cells), (other_text, other) = self.region(0), self.region(0)
            turn, first = random.randint(-3, 3), random.randint(1, len(cells))
            options += [
                (f"reverse({text})", cells[::-1]),
                (
                    f"rotate({text}, {turn})",
                    [cells[(i - turn) % len(cells)] for i in range(len(cells))],
                ),
                (f"slice({text}, {first}, len({text}))", cells[first - 1 :]),
                (f"({text} + {other_text})", cells + other),
                (f"without({text}, {other_text})", [x for x in cells if x not in other]),
                (
                    f"[z for z in {text} if z.col != {c}]",
                    [x for x in cells if x % self.width != c - 1],
                ),
            ]
        return random.choice([option for option in options if option[1]])

    def regions(self):
        down, right = self.random.randint(0, 1), self.random.choice([-1, 1, 2])
        moves = [[cell, self.moved(cell, down, right)] for cell in self.cells]
        marks = [self.random.choice("AB.") for _ in self.cells[1:]] + ["A"]
        layout = " ".join("".join(marks[cell] for cell in row) for row in self.rows)
        text, cells = self.listed(3)
        return self.random.choice(
            [
                ("rows", self.rows),
                ("rows + cols", self.rows + self.cols),
                (f"boxes({self.height}, 1)", self.cols),
                (f"moves({down}, {right})", [m for m in moves if m[1] not in (None, m[0])]),
                (f"pairs({text})", [list(pair) for pair in pairwise(cells)]),
                (
                    f'regions("{layout}")',
                    [[x for x in self.cells if marks[x] == mark] for mark in set(marks) - {"."}],
                ),
            ]
        )

    # Expressions: text, and a function of the grid. `scope` limits the cells that are read.

    def number(self, depth, scope=None):
        random = self.random
        cell, constant = random.choice(scope or self.cells), random.randint(-3, 7)
        if not depth:
            spelt = f"cell({cell // self.width + 1}, {cell % self.width + 1})"
            if random.random() < 0.2:
                return f"({constant})", lambda g: constant
            return random.choice([self.name(cell), spelt]), lambda g: g[cell]
        (a, f), (b, h) = self.number(depth - 1, scope), self.number(random.randrange(depth), scope)
        divisor, scale = random.choice([-3, 2, 3, 5]), random.choice([2, 10, 1000])
        truth, holds = self.condition(depth - 1, scope)
        options = [
            (f"({a} + {b})", lambda g: f(g) + h(g)),
            (f"({a} - {b})", lambda g: f(g) - h(g)),
            (f"({a} * {b})", lambda g: f(g) * h(g)),
            (f"({scale} * {a} + {b})", lambda g: scale * f(g) + h(g)),
            (f"({a} / {divisor})", lambda g: f(g) // divisor),
            (f"({a} % {divisor})", lambda g: f(g) % divisor),
            (f"abs({a} - {b})", lambda g: abs(f(g) - h(g))),
            (f"(-{a})", lambda g: -f(g)),
            (f"max([{a}, {b}])", lambda g: max(f(g), h(g))),
            (f"({truth} + {b})", lambda g: holds(g) + h(g)),
        ]
        if scope is None:
            (area, cells), (symbol, value) = self.region(), self.symbol()
            near = {self.moved(cell, *step) for step in product((-1, 0, 1), repeat=2)} - {
                None,
                cell,
            }
            options += [
                (f"sum({area})", lambda g: sum(g[x] for x in cells)),
                (f"sum({area})", lambda g: sum(g[x] for x in cells)),
                (f"min({area})", lambda g: min(g[x] for x in cells)),
                (f"max({area})", lambda g: max(g[x] for x in cells)),
                (f"count({area}, {symbol})", lambda g: sum(g[x] == value for x in cells)),
                (f"sum(around({self.name(cell)}))", lambda g: sum(g[x] for x in near)),
                (f"sum([y > {a} for y in {area}])", lambda g: sum(g[x] > f(g) for x in cells)),
            ]
            if " y " in a:
                options.pop()
        return random.choice(options)

    def condition(self, depth, scope=None):
        random = self.random
        (a, f), (b, h) = self.number(depth, scope), self.number(random.randint(0, depth), scope)
        sign, compare = random.choice(list(COMPARISONS.items()))
        low = random.randint(-1, 4)
        options = [(f"({a} {sign} {b})", lambda g: compare(f(g), h(g)))] * 3 + [
            (f"({a} in {low}..{low} + 2)", lambda g: low <= f(g) <= low + 2),
            (f"({a} not in [{low}, {b}])", lambda g: f(g) not in (low, h(g))),
        ]
        if depth:
            (p, first), (q, second) = (self.condition(depth - 1, scope) for _ in range(2))
            word, join = random.choice(list(CONNECTIVES.items()))
            options += [(f"({p} {word} {q})", lambda g: join(first(g), second(g)))] * 2
            options.append((f"(not {p})", lambda g: not first(g)))
        if depth and scope is None:
            (left, xs), (right, ys), (area, cells) = self.listed(2), self.listed(2), self.region()
            (symbol, value), (word, fold) = (
                self.symbol(),
                random.choice([("all", all), ("any", any)]),
            )
            options += [
                (f"({left} == {right})", lambda g: [g[x] for x in xs] == [g[y] for y in ys]),
                (f"({left} != {right})", lambda g: [g[x] for x in xs] != [g[y] for y in ys]),
                (f"({symbol} in {area})", lambda g: any(g[x] == value for x in cells)),
                (f"({self.name(xs[0])} in {area})", lambda g: xs[0] in cells),
                (
                    f"{word}([v {sign} {symbol} for v in {area}])",
                    lambda g: fold(compare(g[x], value) for x in cells),
                ),
            ]
        return random.choice(options)

    # Statements: text, and whether a grid obeys it.

    def top_statement(self):
        text, holds = self.statement()
        if self.random.random() < 0.7:
            return text, holds
        name, argument = self.fresh("Rule"), self.random.choice(["1", "k=1"])
        body = f"describe kind, _, (k, 2), k\n  for turn in 1..k {{\n    {text}\n  }}"
        return f"rule {name}(k) {{\n  {body}\n}}\napply {name}({argument})", holds

    def statement(self):
        simple = [self.distinct, self.restrict, self.link, self.shift, self.forbid, self.two_cells]
        rich = [self.require, self.require, self.require, self.cage, self.loop, self.forbid]
        return self.pick(*simple, *([] if self.kernel else rich))

    def distinct(self):
        text, cells = self.region()
        text, groups = self.random.choice([(text, [cells]), self.regions()])
        groups = [set(group) for group in groups]
        return f"distinct {text}", lambda g: all(len({g[x] for x in s}) == len(s) for s in groups)

    def restrict(self):
        (area, cells), symbols = self.region(), dict(self.symbol() for _ in range(3))
        allowed = set(symbols.values())
        return f"restrict {area} to [{', '.join(symbols)}]", lambda g: all(
            g[x] in allowed for x in cells
        )

    def linked(self, pairs, by):
        return lambda g: all((g[b] - g[a] - by) % len(self.values) == 0 for a, b in pairs)

    def link(self):
        count, by = self.random.randint(1, 2), self.random.randint(-2, 3)
        (left, xs), (right, ys) = self.listed(count), self.listed(count)
        suffix = f" by {by}" if by else ""
        return f"link {left} -> {right}{suffix}", self.linked(list(zip(xs, ys, strict=True)), by)

    def shift(self):
        down, right, by = (self.random.randint(-1, 1) for _ in range(3))
        area, cells = self.listed(self.random.randint(1, 2))
        pairs = [(cell, self.moved(cell, down, right)) for cell in cells]
        if any(target is None for _, target in pairs):
            return self.link()
        return f"shift {area} to ({down}, {right}) by {by}", self.linked(pairs, by)

    def forbid(self):
        random = self.random
        count = 2 if self.kernel else random.randint(2, 3)
        spots = random.sample(list(product(range(2), range(3))), count)
        symbol, value = self.symbol()
        names = random.choice([["x"] * 3, ["x", "x", symbol], ["x", "w", "x"], [symbol] * 3])
        entries = dict(zip(spots, names, strict=False))
        text = "; ".join(" ".join(entries.get((r, c), "_") for c in range(3)) for r in range(2))
        text, shapes = f"forbid [{text}]", [entries]
        if random.random() < 0.5:
            text += " rotated"
            for _ in range(3):
                shapes.append({(c, -r): entry for (r, c), entry in shapes[-1].items()})
        if random.random() < 0.4:
            text += " mirrored"
            flips = [(1, -1), (-1, 1)]
            shapes += [
                {(r * i, c * j): e for (r, c), e in s.items()} for s in shapes for i, j in flips
            ]
        area, cells = self.region() if random.random() < 0.3 else ("", self.cells)
        text += f" in {area}" if area else ""
        sign, compare = random.choice(list(COMPARISONS.items()))
        text += f" where x {sign} w + 1" if "w" in entries.values() else ""
        placements = []
        for shape, anchor in product(shapes, self.cells):
            r0, c0 = next(iter(shape))
            placed = {self.moved(anchor, r - r0, c - c0): e for (r, c), e in shape.items()}
            if len(placed) == count and set(placed) <= set(cells):
                placements.append(placed)

        def appears(placed, grid):
            bound = {symbol: value}
            same = all(bound.setdefault(e, grid[cell]) == grid[cell] for cell, e in placed.items())
            return same and ("w" not in bound or compare(bound["x"], bound["w"] + 1))

        return text, lambda g: not any(appears(placed, g) for placed in placements)

    def two_cells(self):
        text, holds = self.condition(2, self.random.sample(self.cells, 2))
        return f"require {text}", holds

    def require(self):
        if self.random.random() < 0.7:
            text, holds = self.condition(self.random.randint(1, 2))
            return f"require {text}", holds
        (text, f), name, low = self.number(2), self.fresh("n"), self.random.randint(0, 4)
        source = f"let {name} = {text}\nrequire {name} == {low} or {name} > {low} + 1"
        return source, lambda g: f(g) == low or f(g) > low + 1

    def cage(self):
        area, cells = self.listed(self.random.randint(2, 3))
        total = sum(self.random.choice(self.values) for _ in cells)
        sign, compare = self.random.choice([("==", operator.eq), *COMPARISONS.items()])
        return (
            f"distinct {area}\nrequire sum({area}) {sign} {total}",
            lambda g: (
                len({g[x] for x in cells}) == len(cells)
                and compare(sum(g[x] for x in cells), total)
            ),
        )

    def loop(self):
        (text, groups), bound = self.regions(), self.random.randint(0, 5)
        sign, compare = self.random.choice(list(COMPARISONS.items()))
        if text.startswith(("moves", "pairs")):
            return f"for a, b in {text} {{ require a + 1 {sign} b }}", lambda g: all(
                compare(g[a] + 1, g[b]) for a, b in groups
            )
        source = f"for part in {text} if len(part) > 1 {{ require sum(part) {sign} {bound} }}"
        return source, lambda g: all(
            compare(sum(g[x] for x in group), bound) for group in groups if len(group) > 1
        )
