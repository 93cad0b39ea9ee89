"""Each genre against its rules in plain Python, on all the solutions of small random boards.

A case gives a world's text, its solutions in the genre's own terms, and how to read a grid so.
"""

from collections import Counter
from functools import cache
from itertools import combinations, groupby, pairwise, permutations, product
from math import prod
from random import Random

import pytest
from pencil import STEPS, by_cell, groups, homeward, links, outline, step

from gw.compiler.counting import count
from gw.compiler.queries.solving import solve
from gw.worlds.loading import loads

CLOCKWISE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


def grid(height, width):
    return list(product(range(1, height + 1), range(1, width + 1)))


def text(value):
    if isinstance(value, tuple):
        return f"r{value[0]}c{value[1]}"
    return f"[{', '.join(map(text, value))}]" if isinstance(value, list) else str(value)


def apply(rule, *arguments):
    return f"apply {rule}({', '.join(map(text, arguments))})\n"


def beside(cell):
    return {step(cell, way) for way in STEPS}


def touching(cell):
    return [(cell[0] + r, cell[1] + c) for r, c in CLOCKWISE]


def sides(cells):
    return [(a, b) for a in sorted(cells) for b in sorted(beside(a)) if a < b and b in cells]


def parts(cells):
    return groups(cells, sides(cells))


def apart(cells):
    return not sides(cells)


def pool(cells):
    return any({(r + 1, c), (r, c + 1), (r + 1, c + 1)} <= cells for r, c in cells)


def ray(cell, way, within):
    return [ahead, *ray(ahead, way, within)] if (ahead := step(cell, way)) in within else []


def seen(cell, within):
    return {cell}.union(*(ray(cell, way, within) for way in STEPS))


def lines(cells):
    return [
        [c for c in cells if c[axis] == at] for axis in (0, 1) for at in {c[axis] for c in cells}
    ]


def run_lengths(flags):
    return [len(list(run)) for flag, run in groupby(flags) if flag]


def shadings(cells):
    return [frozenset(s) for size in range(len(cells) + 1) for s in combinations(cells, size)]


def holding(*symbols):
    return lambda held: frozenset(cell for cell in held if held[cell] in symbols)


BLACK = holding("black")


def random_rooms(random, cells, number):
    owner = {cell: room for room, cell in enumerate(random.sample(cells, number))}
    while len(owner) < len(cells):
        a, b = random.sample(random.choice(sides(cells)), 2)
        if a in owner:
            owner.setdefault(b, owner[a])
    return [[cell for cell in cells if owner[cell] == room] for room in range(number)]


def random_walls(random, cells, rooms):
    """Perhaps a wall inside a room, and then all the walls."""
    within = [side for room in rooms for side in sides(room)]
    inner = random.sample(within, random.randint(0, 1))
    return [list(side) for side in inner], {*sides(cells)} - {*within} | {*inner}


@cache
def loops(height, width):
    cells, found = set(grid(height, width)), set()
    paths = [[cell] for cell in cells]
    for path in paths:
        if len(path) > 3 and path[0] in beside(path[-1]):
            found.add(frozenset(tuple(sorted(side)) for side in pairwise([*path, path[0]])))
        paths += [[*path, c] for c in beside(path[-1]) & cells - {*path} if c > path[0]]
    return found


def cuts(cells, pieces):
    if not cells:
        return [frozenset()]
    fitting = [piece for piece in pieces if min(cells) in piece and piece <= cells]
    return [rest | {piece} for piece in fitting for rest in cuts(cells - piece, pieces)]


def norinori(random):
    rooms = random_rooms(random, cells := grid(3, 4), 2)
    found = [s for s in shadings(cells) if all(len(s & {*room}) == 2 for room in rooms)]
    found = [s for s in found if all(len(part) == 2 for part in parts(s))]
    return cells, apply("Norinori", rooms), found, BLACK


def akari(random):
    walls, n = random.sample(cells := grid(3, 4), 3), random.randint(0, 2)
    floor = {*cells} - {*walls}
    found = [
        s
        for s in shadings(floor)
        if len(beside(walls[0]) & s) == n
        and all(len(seen(c, floor) & s) == 1 if c in s else seen(c, floor) & s for c in floor)
    ]
    return (
        cells,
        f"holes {text(walls)}\napply Akari\n" + apply("Bulbs", n, walls[0]),
        found,
        holding("bulb"),
    )


def is_rectangle(quarters):
    """Whether quarters of cells, each by a side, fill an upright or a tilted bounding box."""
    points = []
    for (r, c), way in quarters:
        down, right = STEPS[way]
        points += [(2 * r + down + k * right, 2 * c + right + k * down) for k in (-1, 1)]
        points += [(2 * r, 2 * c)]
    tilted = [(x + y, x - y) for x, y in points]
    upright, turned = (
        prod(max(a) - min(a) for a in zip(*p, strict=True)) for p in (points, tilted)
    )
    return len(quarters) in (upright, turned / 2)


def shakashaka(random):
    cells = grid(*random.choice([(2, 3), (3, 2)]))
    walls = random.choice([cells[-1:], [c for c in cells if 3 in c], cells[:1] + cells[-1:]])
    floor, n = [c for c in cells if c not in walls], random.choice([None, 0, 1])
    dark = {"empty": "", "NW": "up left", "NE": "up right", "SW": "down left", "SE": "down right"}
    joins = [((c, a), (c, b)) for c in floor for a in ("up", "down") for b in ("left", "right")]
    joins += [
        ((c, a), (step(c, a), b)) for c in floor for a, b in [("down", "up"), ("right", "left")]
    ]
    found = []
    for filling in product(dark, repeat=len(floor)):
        held = dict(zip(floor, filling, strict=True))
        if n in (None, sum(held.get(c, "empty") != "empty" for c in beside(walls[0]))):
            white = [(c, way) for c in floor for way in STEPS if way not in dark[held[c]]]
            found += [filling] * all(map(is_rectangle, groups(white, joins)))
    rules = f"holes {text(walls)}\napply Shakashaka\n" + apply("Triangles", n, walls[0]) * (
        n is not None
    )
    return cells, rules, found, lambda held: tuple(held[c] for c in floor)


def scattered(cells):
    return [s for s in shadings(cells) if apart(s) and len(parts({*cells} - s)) <= 1]


def hitori(random):
    number = {cell: random.randint(0, 4) for cell in grid(3, 4)}
    twins = [
        (a, b)
        for line in lines(number)
        for a, b in combinations(line, 2)
        if number[a] == number[b] > 0
    ]
    found = [s for s in scattered([*number]) if all(a in s or b in s for a, b in twins)]
    rows = [[number[c] for c in line] for line in lines(number)[:3]]
    return [*number], apply("Hitori", rows), found, BLACK


def kurodoko(random):
    (a, b), n = random.sample(cells := grid(3, 4), 2), random.randint(2, 6)
    found = [s for s in scattered(cells) if not {a, b} & s and len(seen(a, {*cells} - s)) == n]
    return cells, "apply Kurodoko\n" + apply("Sees", n, a) + apply("Unshaded", b), found, BLACK


def heyawake(random):
    rooms, n = random_rooms(random, cells := grid(3, 4), 3), random.randint(0, 2)
    inner, walls = random_walls(random, cells, rooms)

    def crossed(white):
        runs = ([c, *ray(c, way, white)] for c in white for way in ("down", "right"))
        return max(len(walls & {*pairwise(run)}) for run in runs)

    found = [s for s in scattered(cells) if len(s & {*rooms[0]}) == n and crossed({*cells} - s) < 2]
    return cells, apply("Heyawake", rooms, inner) + apply("Shaded", n, rooms[0]), found, BLACK


def mazes(cells):
    whites = [s for s in shadings(cells) if not pool(s) and not pool({*cells} - s)]
    return [s for s in whites if len(parts(s)) == 1]


def nurimisaki(random):
    cells = grid(3, 4)

    def capes(white):
        return sorted(c for c in white if len(beside(c) & white) == 1)

    all_mazes = mazes(cells)
    circles = capes(model := random.choice([white for white in all_mazes if capes(white)]))
    n = len(seen(circles[0], model))
    found = [s for s in all_mazes if capes(s) == circles and len(seen(circles[0], s)) == n]
    return (
        cells,
        apply("Nurimisaki", circles) + apply("Sees", n, circles[0]),
        found,
        holding("white"),
    )


def nurimaze(random):
    rooms = random_rooms(random, cells := grid(3, 4), 10)
    start, goal, circle, triangle = random.sample(cells, 4)

    def is_on_route(cell, white):
        return not any({start, goal} <= part for part in parts(white - {cell}))

    found = [
        (frozenset(cells) - s, frozenset(c for c in s if is_on_route(c, s)))
        for s in mazes(cells)
        if len(sides(s)) == len(s) - 1
        and {start, goal, circle, triangle} <= s
        and all(len({c in s for c in room}) == 1 for room in rooms)
        and is_on_route(circle, s)
        and not is_on_route(triangle, s)
    ]
    rules = (
        apply("Nurimaze", rooms, start, goal)
        + apply("OnRoute", circle)
        + apply("OffRoute", triangle)
    )
    return cells, rules, found, lambda held: (BLACK(held), holding("route")(held))


def seas(cells):
    return [s for s in shadings(cells) if not pool(s) and len(parts(s)) <= 1]


def tapa(random):
    cells, clue = grid(3, 4), random.choice([(2, 2), (2, 3), (1, 2)])
    lengths = random.choice([[], [-1], [3], [8], [2, 1], [1, 1], [-1, 1], [-1, -1], [1, 1, -1]])

    def fits(black):
        flags = [c in black for c in touching(clue)]
        start = 0 if all(flags) else flags.index(False)
        runs = run_lengths(flags[start:] + flags[:start]) or [0] * (lengths == [-1])
        return len(runs) == len(lengths) and Counter(n for n in lengths if n > 0) <= Counter(runs)

    found = [s for s in seas(cells) if clue not in s and fits(s)]
    return cells, "apply Tapa\n" + apply("Surrounded", lengths, clue), found, BLACK


def shape(piece):
    """The distances between its cells, which tell the tetrominoes apart."""
    return sorted((a - c) ** 2 + (b - d) ** 2 for (a, b), (c, d) in combinations(piece, 2))


def lits(random):
    rooms = random_rooms(random, cells := grid(4, 5), 2)
    inner, walls = random_walls(random, cells, rooms)
    pieces = [
        [p for p in combinations(room, 4) if len(groups(p, {*sides(p)} - walls)) == 1]
        for room in rooms
    ]
    found = [frozenset(a + b) for a, b in product(*pieces) if shape(a) != shape(b)]
    return (
        cells,
        apply("LITS", rooms, inner),
        [s for s in found if not pool(s) and len(parts(s)) == 1],
        BLACK,
    )


def nurikabe(random):
    clues, n = random.sample(cells := grid(3, 4), 2), random.randint(1, 4)
    found = [
        s
        for s in seas(cells)
        if not s & {*clues}
        and all(
            len(island & {*clues}) == 1 and (clues[0] not in island or len(island) == n)
            for island in parts({*cells} - s)
        )
    ]
    return cells, apply("Nurikabe", clues) + apply("Island", n, clues[0]), found, BLACK


def slitherlink(random):
    (r, c), n = random.choice(cells := grid(3, 3)), random.randint(0, 4)
    around = {*sides([(r, c), (r, c + 1), (r + 1, c), (r + 1, c + 1)])}
    found = [loop for loop in loops(4, 4) if len(loop & around) == n]
    return cells, "apply Slitherlink\n" + apply("Sides", n, (r, c)), found, outline


def masyu(random):
    white, black = random.sample(cells := grid(4, 4), 2)

    def near(cell, loop):
        return [c for side in loop if cell in side for c in side if c != cell]

    def turns(cell, loop):
        (a, b), (c, d) = near(cell, loop)
        return a != c and b != d

    found = [
        s
        for s in loops(4, 4)
        if near(white, s) and not turns(white, s) and any(turns(c, s) for c in near(white, s))
        if near(black, s) and turns(black, s) and not any(turns(c, s) for c in near(black, s))
    ]
    return (
        cells,
        "apply Masyu\n" + apply("WhitePearl", white) + apply("BlackPearl", black),
        found,
        links,
    )


def yajilin(random):
    clues = random.sample(cells := grid(4, 4), 2)
    way, n, found = random.choice([*STEPS]), random.randint(0, 1), []
    for loop in loops(4, 4):
        off = {*cells}.difference(*loop)
        shaded = off - {*clues}
        if {*clues} <= off and apart(shaded) and len(shaded & {*ray(clues[0], way, cells)}) == n:
            found.append(loop)
    rules = f"holes {text(clues)}\napply Yajilin\n" + apply("Points", n, f'"{way}"', clues[0])
    return cells, rules, found, links


def country(random):
    rooms, n = random_rooms(random, cells := grid(4, 4), 3), random.randint(2, 4)
    inner, walls = random_walls(random, cells, rooms)
    found = [
        loop
        for loop in loops(4, 4)
        if all(sum(c in room for side in loop & walls for c in side) == 2 for room in rooms)
        if (on := set().union(*loop)) and all(on & {*wall} for wall in walls)
        if len(on & {*rooms[0]}) == n
    ]
    return cells, apply("CountryRoad", rooms, inner) + apply("Visits", n, rooms[0]), found, links


def firefly(random):
    flies = random.sample(cells := grid(3, 4), 3)
    dots = {fly: random.choice([w for w in STEPS if step(fly, w) in cells]) for fly in flies}
    n = random.randint(0, 3)

    def beams(path):
        if path[-1] in flies:
            return [path] * (step(path[-1], dots[path[-1]]) != path[-2])
        ahead = beside(path[-1]) & {*cells} - {*path[1:]}
        return [beam for c in ahead for beam in beams([*path, c])]

    def turns(beam):
        return sum(a[0] != b[0] and a[1] != b[1] for a, b in zip(beam, beam[2:], strict=False))

    found = []
    for chosen in product(*(beams([fly, step(fly, dots[fly])]) for fly in flies)):
        passed = [cell for beam in chosen for cell in beam[1:-1]]
        joined = len(groups(flies, [(beam[0], beam[-1]) for beam in chosen])) == 1
        if joined and len({*passed}) == len(passed) and turns(chosen[0]) == n:
            found.append({tuple(sorted(side)) for beam in chosen for side in pairwise(beam)})
    rules = apply("Firefly", flies) + apply("Turns", n, dots[flies[0]], flies[0])
    return cells, rules + "".join(apply("Sends", dots[f], f) for f in flies[1:]), found, links


def shikaku(random):
    clues, n = random.sample(cells := grid(3, 4), 4), random.choice([1, 2, 3, 4, 6])
    boxes = {
        frozenset(product(range(a, c + 1), range(b, d + 1)))
        for (a, b), (c, d) in product(cells, cells)
    }
    pieces = [b for b in boxes if len(b & {*clues}) == 1 and (clues[0] not in b or len(b) == n)]
    rules = apply("Shikaku", clues) + apply("Area", n, clues[0])
    return cells, rules, cuts({*cells}, pieces), lambda held: groups(held, homeward(held))


def sashigane(random):
    circle, arrow = random.sample(cells := grid(4, 4), 2)
    n, way, pieces = random.choice([None, 3, 4]), random.choice([*STEPS]), []
    for bend, tall, wide in product(cells, ("up", "down"), ("left", "right")):
        for a, b in product(ray(bend, tall, cells), ray(bend, wide, cells)):
            piece = frozenset(
                c
                for c in cells
                for end in (a, b)
                if min(bend, end) <= c <= max(bend, end)
                and c in seen(end, cells) & seen(bend, cells)
            )
            if circle in piece and (circle != bend or n not in (None, len(piece))):
                continue
            if arrow not in piece or (arrow in (a, b) and step(arrow, way) in piece):
                pieces.append(piece)
    rules = (apply("BendOf", n, circle) if n else apply("Bend", circle)) + apply("End", way, arrow)
    return cells, "apply Sashigane\n" + rules, cuts({*cells}, pieces), lambda h: groups(h, links(h))


def nonogram(random):
    chosen = random.sample(lines(cells := grid(3, 3)), 4)
    clues = [(run_lengths([random.random() < 0.6 for _ in line]), line) for line in chosen]
    found = [
        s
        for s in shadings(cells)
        if all(run_lengths(c in s for c in line) == runs for runs, line in clues)
    ]
    return (
        cells,
        "apply Nonogram\n" + "".join(apply("Blocks", *clue) for clue in clues),
        found,
        BLACK,
    )


def spaced(cells):
    return not any(near in cells for cell in cells for near in touching(cell))


def starbattle(random):
    rooms = random_rooms(random, cells := grid(5, 5), 5)
    ways = [frozenset(enumerate(order, 1)) for order in permutations(range(1, 6))]
    found = [s for s in ways if spaced(s) and all(s & {*room} for room in rooms)]
    return cells, apply("StarBattle", 1, rooms), found, holding("star")


def kakuro(random):
    across, down = random.randint(3, 17), random.randint(3, 17)
    found = [
        (a, b, c, d)
        for a, b, c, d in product(range(1, 10), repeat=4)
        if a != b != d != c != a and a + b == across and b + d == down
    ]
    rules = (
        'holes "### #.. #.."\napply Kakuro\n'
        + apply("Across", across, (2, 1))
        + apply("Down", down, (1, 3))
    )
    return grid(3, 3), rules, found, lambda held: tuple(s for s in held.values() if s != "#")


@cache
def latin_squares():
    rows = list(permutations(range(1, 5)))
    squares = [()]
    for _ in range(4):
        squares = [
            s + r for s in squares for r in rows if all(r[i] not in s[i::4] for i in range(4))
        ]
    return squares


def in_order(held):
    return tuple(held.values())


def kenken(random):
    at, cells = random.sample(range(16), 3), grid(4, 4)
    rule, size, fits = random.choice(
        [
            ("Plus", 3, lambda v: sum(v) == 6),
            ("Times", 3, lambda v: prod(v) == 12),
            ("Minus", 2, lambda v: max(v) - min(v) == 2),
            ("Over", 2, lambda v: max(v) / min(v) == 2),
        ]
    )
    n = {"Plus": 6, "Times": 12}.get(rule, 2)
    found = [s for s in latin_squares() if fits([s[i] for i in at[:size]])]
    return cells, "apply KenKen\n" + apply(rule, n, [cells[i] for i in at[:size]]), found, in_order


def sudoku(random):
    at, cells = random.randrange(16), grid(4, 4)
    boxed = [
        s
        for s in latin_squares()
        if all(len({*s[i : i + 2], *s[i + 4 : i + 6]}) == 4 for i in (0, 2, 8, 10))
    ]
    return (
        cells,
        f"apply Sudoku\nrequire {text(cells[at])} == 1",
        [s for s in boxed if s[at] == 1],
        in_order,
    )


def minesweeper(random):
    (a, b), n = random.sample(cells := grid(3, 3), 2), random.randint(0, 3)
    found = [
        s
        for s in shadings(cells)
        if len(s) == 3 and not s & {a, b} and len(s & {*touching(a)}) == n
    ]
    rules = "apply Minesweeper, MinesInAll(3)\n" + apply("Mines", n, a) + apply("Safe", b)
    return cells, rules, found, holding("mine")


def tents(random):
    cells = grid(4, 4)
    ring = [(1, 2), (2, 1), (2, 3), (3, 2)]  # Its tents can be paired off in two ways.
    trees = random.choice([ring, random.sample(cells, 3), random.sample(cells, 3)])
    line, n = random.choice(lines(cells)), random.randint(0, 2)
    pitches = {
        frozenset(p) for p in product(*(beside(tree) & {*cells} - {*trees} for tree in trees))
    }
    found = [s for s in pitches if len(s) == len(trees) and spaced(s) and len(s & {*line}) == n]
    return cells, apply("Tents", trees) + apply("Pitched", n, line), found, holding(*STEPS)


def maze(random):
    start, goal, wall = random.sample(cells := grid(4, 4), 3)
    n, paths = random.choice([None, None, 5, 6]), [[start]]
    for path in paths:
        ahead = beside(path[-1]) & {*cells} - {wall, *path}
        paths += [[*path, c] for c in ahead if len(beside(c) & {*path}) == 1]
    found = [frozenset(path) for path in paths if path[-1] == goal and n in (None, len(path))]
    rules = apply("Maze", start, goal) + apply("Wall", wall) + apply("PathLength", n) * bool(n)
    return cells, rules, found, holding("path")


GENRES = [
    *(akari, country, firefly, heyawake, hitori, kakuro, kenken, kurodoko, lits, masyu, maze),
    *(minesweeper, nonogram, norinori, nurikabe, nurimaze, nurimisaki, sashigane, shakashaka),
    *(shikaku, slitherlink, starbattle, sudoku, tapa, tents, yajilin),
]


def tally(solutions):
    return Counter(frozenset(s) if isinstance(s, set) else s for s in solutions)


def compare(genre, seed):
    cells, rules, expected, read = genre(Random(seed))
    world = loads(f"grid {cells[-1][0]}x{cells[-1][1]}\nuse genres/{genre.__name__}\n{rules}")
    answer = solve(world, limit=len(expected) + 1, engine="sat")
    assert tally(read(by_cell(found)) for found in answer.solutions) == tally(expected), rules
    return bool(expected)


@pytest.mark.parametrize("genre", GENRES)
def test_a_genre_has_just_the_solutions_of_its_rules(genre):
    solvable = (seed for seed in range(200) if compare(genre, seed))
    assert len([next(solvable) for _ in range(4)]) == 4


def test_a_ring_of_tents_is_one_solution():
    ring = loads("grid 3x3\nuse genres/tents\napply Tents([r1c2, r2c1, r2c3, r3c2])")
    assert solve(ring).status == "unique"


@pytest.mark.parametrize(
    ("library", "rule", "size", "known"),
    [("loops", "Loop", "4x4", 213), ("walls", "Rectangles", "3x3", 322)],
)
def test_the_shared_rules_have_their_known_counts(library, rule, size, known):
    assert (
        count(loads(f"grid {size}\nuse genres/{library}\napply {rule}"), engine="sat").count
        == known
    )
