"""Conditions as a layered automaton, which reads their cells in turn and accepts where all hold."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.residuals import Residual, Residuals, Shape, TooMuchWork, shape_of

_Moves: TypeAlias = NDArray[np.int64]  # (states, symbols): the next state, or NOWHERE.

NOWHERE = -1
MOST_STATES = 20_000
MOST_WORK = 600_000  # In parts of residuals that are visited.


class Automaton(NamedTuple):
    """The fewest states that will do, numbered layer by layer. It starts in 0 and ends in the last.

    `moves` is None if it needs too many states or too much work.
    """

    moves: _Moves | None
    work: int


def automata(
    formulas: Sequence[ir.Formula], symbols: int, distinct: bool, budget: int = MOST_WORK
) -> Iterator[tuple[tuple[ir.Cell, ...], Automaton]]:
    """A try for each likely order of the cells.

    With `distinct`, it also refuses to read a symbol twice.
    """
    nodes = ir.walk(*formulas)
    mentioned = tuple({cell: None for node in nodes for cell in _own_cells(node)})
    for order in dict.fromkeys([mentioned, tuple(sorted(mentioned))]):
        shape = shape_of(nodes, formulas, order)
        yield order, _unrolled(shape, len(order), symbols, distinct, budget)


def _own_cells(node: ir.Node) -> Sequence[ir.Cell]:
    if isinstance(node, ir.Sum):
        return [cell for cell, _ in node.lookups]
    return ir.cells_of(node) if isinstance(node, ir.Domain | ir.Pair) else ()


@lru_cache(maxsize=512)
def _unrolled(shape: Shape, layers: int, symbols: int, distinct: bool, budget: int) -> Automaton:
    residuals = Residuals(symbols, budget)
    try:
        moves = _merged(list(_layers(residuals, residuals.of(shape), layers, distinct)))
    except TooMuchWork:
        return Automaton(None, budget)
    return Automaton(moves if len(moves) <= MOST_STATES else None, budget - residuals.left)


def _layers(residuals: Residuals, root: Residual, layers: int, distinct: bool) -> Iterator[_Moves]:
    """A state is a residual, by its place in `alive`, and the symbols that have been used."""
    symbols = residuals.symbols
    bits = (1 << np.arange(symbols)) * distinct
    alive, places, used = [root], np.zeros(1, np.int64), np.zeros(1, np.int64)
    for layer in range(layers):
        residuals.spend(len(places))
        numbers: dict[Residual, int] = {0: 0, 1: 1}
        table = [
            numbers.setdefault(following, len(numbers))
            for residual in alive
            for following in residuals.after(residual, layer)
        ]
        targets = np.array(table, np.int64).reshape(-1, symbols)[places]
        possible = (targets != 0) & (used[:, None] & bits == 0)
        keys = targets << symbols | used[:, None] | bits
        moves = np.full_like(targets, NOWHERE)
        states, moves[possible] = np.unique(keys[possible], return_inverse=True)
        yield moves
        reached, places = np.unique(states >> symbols, return_inverse=True)
        known, used = list(numbers), states & (1 << symbols) - 1
        alive = [known[number] for number in reached.tolist()]


def _merged(layers: list[_Moves]) -> _Moves:
    """From the end: drop the states that lead nowhere, and merge those that have the same moves."""
    symbols = layers[0].shape[1]
    merged, count = [np.full((1, symbols), NOWHERE)], 1
    # Until the end, states are numbered from the last. The extra entry serves NOWHERE.
    numbers = np.append(np.zeros(layers[-1].max(initial=0) + 1, np.int64), NOWHERE)
    for moves in reversed(layers):
        rows = numbers[moves]
        useful = (rows != NOWHERE).any(axis=1)
        if not useful.any():
            return np.full((2, symbols), NOWHERE)
        rows = rows[useful]
        whole = rows.view(np.dtype((np.void, rows.itemsize * symbols))).ravel()
        _, firsts, classes = np.unique(whole, return_index=True, return_inverse=True)
        numbers = np.full(len(moves) + 1, NOWHERE)
        numbers[:-1][useful] = count + classes
        merged.append(rows[firsts])
        count += len(firsts)
    backwards = np.concatenate(merged)[::-1]
    return np.where(backwards == NOWHERE, NOWHERE, count - 1 - backwards)
