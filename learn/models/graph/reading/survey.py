"""One pass over the training worlds' solutions, which decides what a reader can look for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gw.compiler.digging import Digger
from gw.compiler.grid import Board
from gw.compiler.support.jobs import derive_seed
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.learn.models.graph.reading.candidates import Candidates, learned_and_moved, plain
from gw.learn.models.graph.reading.gaps import telling_scopes
from gw.learn.models.graph.reading.mining import MinedRule, mine
from gw.learn.models.graph.reading.scopes import (
    Array,
    Scope,
    Scopes,
    Shape,
    places,
    shapes_by_size,
    turns,
)
from gw.worlds.datasets import Dataset

_MOST_WORLDS, _MOST_GRIDS, _MOST_USUAL = 320, 64_000, 4_096
_MOST_BY_SAT = 512
_TUPLES_SEARCHED, _SCOPES_SEARCHED = 2_000_000, 8_000  # For each size of scope.
_PAIRS, _PAIR_TUPLES, _LARGER_TUPLES = 4_000, 300_000, 40_000
_MOST_CELLS = 1_024


class Survey(NamedTuple):
    scopes: Scopes
    chances: Array  # Of each tuple, under the base.
    tiers: Sequence[Candidates]


def require_readable(base: World) -> None:
    """At the least, each cell's pairs with its two next neighbours must fit."""
    cells, symbols = base.board.size, len(base.board.symbols)
    if cells > _MOST_CELLS or 2 * cells * symbols**2 > _PAIR_TUPLES:
        raise bad_input(
            f"{base.name} is too large for a learned graph: a reader takes {_MOST_CELLS:,} cells "
            f"at most, and {_PAIR_TUPLES // 2:,} cells times symbols squared",
            hint="--setup compiled takes any grid",
        )


def survey(dataset: Dataset, base: World, seed: int, with_plain: bool) -> Survey:
    """It reads the training solutions and which of them share a world, and no world's rules."""
    board, worlds = base.board, _solutions_by_world(dataset, seed)
    count = min(_MOST_USUAL, sum(map(len, worlds)))
    usual = _grids_of_base(base, seed, count)
    small = [s for size in shapes_by_size(board, _PAIR_TUPLES, _PAIRS, 2) for s in size]
    # Few grids cannot show a gap in many tuples.
    searched = min(_TUPLES_SEARCHED, 500 * count)
    larger = [size for size in shapes_by_size(board, searched, _SCOPES_SEARCHED, 8) if size][2:]
    pairs = [scope for shape in small for scope in places(board, shape)]
    telling = [scope for size in larger for scope in telling_scopes(board, size, worlds, usual)]
    shapes = [*small, *(shape for size in larger for shape in size)]
    rules = mine(Scopes(board, pairs + telling), shapes, worlds, usual)
    used, turned = _larger_scopes(board, rules)
    scopes = Scopes(board, pairs + used + [s for shape in turned for s in places(board, shape)])
    counts = scopes.counts(usual)
    possible = (counts > 0) | (scopes.counts(np.concatenate([w[:32] for w in worlds])) > 0)
    weights = np.where(possible, counts + 0.5, 0)
    chances = weights / np.add.reduceat(weights, scopes.starts).repeat(scopes.sizes)
    tiers = list(learned_and_moved(scopes, rules))
    if with_plain:
        tiers.append(plain(scopes, [*turned, *small], rules, chances))
    return Survey(scopes, chances.astype(np.float32), tiers)


def _grids_of_base(base: World, seed: int, count: int) -> Array:
    """Fewer where only SAT can draw them, which may take as long as the whole run."""
    if count > _MOST_BY_SAT and Digger(base).engine != "kernel":
        count = _MOST_BY_SAT
    return Digger(base, expected=count).sample(derive_seed(seed, "survey"), range(count))


def _solutions_by_world(dataset: Dataset, seed: int) -> list[Array]:
    part, rng = dataset["train"], np.random.default_rng(derive_seed(seed, "survey"))
    numbers, starts, sizes = np.unique(part.worlds, return_index=True, return_counts=True)
    chosen = rng.permutation(len(numbers))[:_MOST_WORLDS]
    most = min(_MOST_USUAL // 2, _MOST_GRIDS // len(chosen))
    worlds = []
    for place in chosen:
        solutions = part.solutions[starts[place] :][: min(sizes[place], 2 * most)]
        grids = np.concatenate([solutions, dataset.stock(numbers[place])])
        distinct = np.frombuffer(b"".join(dict.fromkeys(map(bytes, grids))), grids.dtype)
        worlds.append(rng.permutation(distinct.reshape(-1, dataset.board.size))[:most])
    return worlds


def _larger_scopes(board: Board, rules: Sequence[MinedRule]) -> tuple[list[Scope], list[Shape]]:
    """Those of the rules, and as many of their shapes, turned every way, as there is room for."""
    used = [s for rule in rules for part in rule.parts for s in part.scopes if len(s) > 2]
    shapes: dict[frozenset[Scope], Shape] = {}
    covered: set[frozenset[int]] = set()
    for scope in dict.fromkeys(used):
        for shape in turns([divmod(cell, board.width) for cell in scope]):
            more = covered.union(map(frozenset, run := places(board, shape)))
            if run and sum(len(board.symbols) ** len(cells) for cells in more) <= _LARGER_TUPLES:
                covered = more
                shapes.setdefault(frozenset(run), shape)
    return used, list(shapes.values())
