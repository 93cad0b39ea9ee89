"""Seeded puzzle-like worlds on a Latin square, and their solutions by the plain evaluator."""

from functools import cache
from itertools import permutations
from random import Random

import numpy as np

from gw.compiler.evaluator import obeyed
from gw.worlds.loading import loads


@cache
def latin_squares(size):
    rows = np.array(list(permutations(range(size))), np.int8)
    apart = (rows[:, None] != rows).all(axis=2)
    chosen = np.arange(len(rows))[:, None]
    for _ in range(size - 1):
        square, row = np.nonzero(apart[chosen].all(axis=1))
        chosen = np.column_stack([chosen[square], row])
    return rows[chosen].reshape(len(chosen), -1)


def solutions_of(world):
    grids = latin_squares(world.board.height)
    for constraint in world.constraints[2 * world.board.height :]:
        grids = grids[obeyed([constraint], grids, world.board.height)]
    return set(map(tuple, grids.tolist()))


def variant(seed):
    """Most of its rules are read off one square, so that few worlds are empty."""
    random = Random(seed)
    size = random.choice([4, 4, 5])
    square = (random.choice(latin_squares(size)) + 1).tolist()

    def names(cells):
        return [f"r{cell // size + 1}c{cell % size + 1}" for cell in cells]

    def listed(cells):
        return f"[{', '.join(names(cells))}]"

    def total(cells):
        return sum(square[cell] for cell in cells)

    def distinct_area():
        start = random.randrange(size * size)
        near = sorted(range(size * size), key=lambda c: abs(c - start) + 3 * random.random())
        return list({square[cell]: cell for cell in near[: random.randint(2, 5)]}.values())

    def statement():
        area, cells = distinct_area(), random.sample(range(size * size), random.randint(3, 7))
        a, b, *rest = names(cells)
        first, second = (square[cell] for cell in cells[:2])
        values = [square[cell] for cell in area]
        scattered = {square[cell]: cell for cell in random.sample(range(size * size), 12)}
        return random.choice(
            [
                f"distinct {listed(area)}\nrequire sum({listed(area)}) == {total(area)}",
                f"distinct {listed(area)}\nrequire sum({listed(area)}) == {total(area)}",
                f"require sum({listed(area)}) == {total(area)}",
                f"require sum({listed(cells)}) {random.choice(['==', '<=', '>='])} {total(cells)}",
                f"require 10 * {a} + {b} - sum({listed(cells[2:])})"
                f" == {10 * first + second - total(cells[2:])}",
                f"require count({listed(cells)}, {first}) >= 1",
                f"distinct {listed(area)}\n"
                f"require max({listed(area)}) - min({listed(area)}) == {max(values) - min(values)}",
                f"distinct {listed(area)}\nfor a in {listed(area)}, b in {listed(area)}"
                f" {{ require abs(a - b) <= {max(values) - min(values)} }}",
                f"require {a} * {b} >= {rest[0]} + 2",
                f"require {a} {'<' if first < second else '>='} {b}",
                f"link {a} -> {b} by {(second - first) % size}",
                f"require {a} != {b}",
                f"restrict {a} to [{first}, {random.randint(1, size)}]",
                f"distinct {listed(scattered.values())}",
            ]
        )

    lines = [f"grid {size}x{size}", f"symbols 1..{size}", "distinct rows + cols"]
    lines += [statement() for _ in range(random.randint(size - 2, 2 * size))]
    return loads("\n".join(lines))
