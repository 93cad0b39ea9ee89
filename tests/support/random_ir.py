"""Seeded small worlds straight in the IR, and their solutions by the plain evaluator."""

from functools import cache
from itertools import combinations
from random import Random

import numpy as np

from gw.compiler import ir
from gw.compiler.evaluator import obeyed
from gw.compiler.grid import Board
from gw.compiler.world import Rule, World

SHAPES = [(1, 3, 7), (2, 2, 4), (2, 2, 5), (2, 3, 3), (1, 5, 4), (3, 3, 2), (1, 2, 20), (1, 3, 1)]


def _grids(board):
    symbols = len(board.symbols)
    return np.indices((symbols,) * board.size).reshape(board.size, -1).T


def all_solutions(world):
    grids, symbols = _grids(world.board), len(world.board.symbols)
    return set(map(tuple, grids[obeyed(world.constraints, grids, symbols)].tolist()))


@cache
def random_world(seed, empty=False, graphs=False):
    """Each rule removes some grids and leaves some. An `empty` world ends in one that does not."""
    random = Random(seed)
    height, width, symbols = random.choice(SHAPES)
    board = Board(height, width, tuple(range(symbols)))
    maker, grids, rules = _Maker(random, board.size, symbols, graphs), _grids(board), []
    for last in [False] * random.randint(1, 4) + [True] * empty:
        for _ in range(1000 if last else 20):
            constraint = maker.constraint()
            left = grids[obeyed([constraint], grids, symbols)]
            if len(left) == 0 if last else 0 < len(left) < max(len(grids), 2):
                grids = left
                rules.append(Rule(f"R{len(rules)}", (constraint,)))
                break
    assert rules and empty == (len(grids) == 0)
    return World("random", board, tuple(rules))


class _Maker:
    def __init__(self, random, cells, symbols, graphs):
        self.random, self.size, self.symbols, self.graphs = random, cells, symbols, []
        for _ in range(2 * graphs):  # The second may have conditions on the first.
            self.graphs.append(self.graph())

    def graph(self):
        random, size = self.random, self.random.randint(2, 8)
        pairs = list(combinations(range(size), 2))
        pairs = random.sample(pairs, min(len(pairs), random.randint(size - 1, size + 3)))
        held = [ir.TRUE if random.random() < 0.3 else self.formula(0) for _ in range(size)]
        links = [(a, b, ir.TRUE if random.random() < 0.5 else self.formula(0)) for a, b in pairs]
        return ir.Graph(tuple(map(str, range(size))), tuple(held), tuple(links))

    def area(self):
        graph = self.random.choice(self.graphs)
        return ir.Area(graph, self.random.randrange(len(graph.vertices)))

    def reachability(self):
        random, area = self.random, self.area()
        size, kind = len(area.graph.vertices), random.randrange(4)
        if kind == 0:
            formula = ir.Connected(area.graph)
        elif kind == 1:
            formula = ir.Joined(area.graph, area.vertex, random.randrange(size))
        else:
            lookups = self.sum(0).lookups[:1] if kind == 2 else ()
            terms = [(random.choice([1, 1, -1, 2, -3]), a) for a in (area, self.area())]
            formula = self.bounded(ir.Sum(0, lookups, tuple(terms[: random.choice([1, 1, 2])])))
        return ir.unless(formula) if random.random() < 0.35 else formula

    def cells(self, least, most):
        count = self.random.randint(least, min(most, self.size))
        return tuple(sorted(self.random.sample(range(self.size), count)))

    def mask(self):
        return self.random.getrandbits(self.symbols) | self.random.getrandbits(self.symbols)

    def constraint(self):
        if self.random.random() < 0.3:
            return ir.Distinct(self.cells(2, max(2, self.symbols)))
        formula = self.formula(2)
        return ir.AnyOf((formula,)) if isinstance(formula, ir.AllOf) else formula

    def formula(self, depth):
        if self.graphs and self.random.random() < (0.6 if len(self.graphs) > 1 else 0.1):
            return self.reachability()
        kind = self.random.randrange(7 if depth else 3)
        if kind == 0:
            return ir.Domain(self.random.randrange(self.size), self.mask())
        if kind == 1:
            return ir.Pair(*self.cells(2, 2), tuple(self.mask() for _ in range(self.symbols)))
        if kind in (3, 4):
            parts = tuple(self.formula(depth - 1) for _ in range(self.random.randint(1, 3)))
            return (ir.AllOf if kind == 3 else ir.AnyOf)(parts)
        return self.bounded(self.sum(depth))

    def bounded(self, total):
        least, most = ir.bounds(total)
        low, high = sorted(self.random.randint(least, most) for _ in range(2))
        return ir.Linear(
            total, *self.random.choice([(low, high), (least, high), (low, most)] * 2 + [(low, low)])
        )

    def weights(self):
        scale = self.random.choice([1, 1, 3, 40])
        if self.random.random() < 0.5:
            return tuple(scale * (s + 1) for s in range(self.symbols))
        return tuple(self.random.randint(-scale, scale) for _ in range(self.symbols))

    def sum(self, depth):
        shared = self.weights() if self.random.random() < 0.6 else None
        lookups = tuple((cell, shared or self.weights()) for cell in self.cells(1, 5))
        count = self.random.randint(0, 2) if depth else 0
        terms = tuple(
            (self.random.choice([-2, -1, 1, 3]), self.term(depth - 1)) for _ in range(count)
        )
        return ir.Sum(self.random.randint(-3, 3), lookups, terms)

    def term(self, depth):
        if self.graphs and self.random.random() < 0.3:
            return self.area()
        kind = self.random.randrange(5)
        if kind == 0:
            return ir.Product(self.sum(depth), self.sum(0))
        if kind == 1:
            return ir.Maximum(tuple(self.sum(depth) for _ in range(self.random.randint(2, 3))))
        if kind in (2, 3):
            divisor = self.random.choice([1, 2, 3, 7, 50])
            return (ir.Quotient if kind == 2 else ir.Remainder)(self.sum(depth), divisor)
        return self.formula(depth)
