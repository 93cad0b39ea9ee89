"""The frontier count: fill the cells in order, and merge the ways that leave the same future."""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.domains import consequences
from gw.compiler.counting.plan import Addition, CellStep, Field, FrontierPlan
from gw.compiler.evaluator import value

Words: TypeAlias = NDArray[np.int64]

# In words of state: the largest layer that is advanced whole, and all that waits after a split.
_WHOLE_LAYER = 24_000_000
_WAITING = 32_000_000
_BATCH = 1 << 16


class Frontier(NamedTuple):
    """States, shaped (words, states), and the number of ways to each."""

    states: Words
    ways: NDArray[Any]


class Moves(NamedTuple):
    """For each way into a layer, the state it came from and the symbol that it placed.

    They are grouped by the state that they lead to, and group i begins at `starts[i]`.
    """

    parents: Words
    symbols: Words
    starts: Words


class _Rules(NamedTuple):
    """What placing each symbol strikes, and the tests for a cell with nothing left."""

    struck: Words
    emptied: list[tuple[int, int]]
    kept: Words


class FrontierSweep:
    def __init__(self, plan: FrontierPlan) -> None:
        self.plan = plan
        self._rules: dict[ir.Cell, _Rules] = {}
        self._mix = np.random.default_rng(0).integers(1 << 62, size=plan.words) * 2 + 1

    def start(self) -> Frontier:
        return Frontier(np.zeros((self.plan.words, 1), np.int64), np.ones(1, np.int64))

    def fits(self, layer: Frontier, step: CellStep, words: int = _WHOLE_LAYER) -> bool:
        options = self.plan.domains[step.cell].bit_count()
        return len(layer.ways) * options * (self.plan.words + 3) <= words

    def tally(self) -> Iterator[int]:
        """Lower bounds on the count, of which the last is exact.

        A layer that is too large is cut into pieces, which are finished one after another.
        """
        steps, total, room = self.plan.steps, 0, _WHOLE_LAYER
        pending = [(0, self.start())]
        while pending:
            place, layer = pending.pop()
            if place == len(steps):
                total += int(layer.ways.sum())
            elif len(layer.ways) > 1 and not self.fits(layer, steps[place], room):
                room, half = min(_WAITING // len(steps), _WHOLE_LAYER), len(layer.ways) // 2
                for piece in (slice(half, None), slice(half)):
                    pending.append((place, Frontier(layer.states[:, piece], layer.ways[piece])))
            elif len(layer.ways):
                work = self.advance(layer, steps[place])
                try:
                    while True:
                        next(work)
                        yield total
                except StopIteration as end:
                    pending.append((place + 1, end.value[0]))
        yield total

    def advance(
        self, layer: Frontier, step: CellStep
    ) -> Generator[None, None, tuple[Frontier, Moves]]:
        batch = max(1, _BATCH // self.plan.domains[step.cell].bit_count())
        pieces = []
        for start in range(0, max(1, len(layer.ways)), batch):
            states, parents, symbols = self._place(layer.states[:, start : start + batch], step)
            pieces.append((states, parents + start, symbols))
            yield
        states, parents, symbols = (np.concatenate(p, axis=-1) for p in zip(*pieces, strict=True))
        ways = layer.ways
        if ways.dtype != object and int(ways.sum()) * self.plan.symbols >= 1 << 63:
            ways = ways.astype(object)
        if not step.may_merge or len(parents) == 0:
            return Frontier(states, ways[parents]), Moves(parents, symbols, np.arange(len(parents)))
        # Sorting by a hash brings equal states together. A collision only misses a merge.
        keys = states[0]
        for word, mix in zip(states[1:], self._mix, strict=False):
            keys = (keys ^ keys >> 31) * mix + word
        order = np.argsort(keys)
        yield
        states, parents, symbols = states.take(order, axis=1), parents[order], symbols[order]
        starts = np.flatnonzero(np.append(True, (states[:, 1:] != states[:, :-1]).any(axis=0)))
        yield
        merged = Frontier(states.take(starts, axis=1), np.add.reduceat(ways[parents], starts))
        return merged, Moves(parents, symbols, starts)

    def _place(self, states: Words, step: CellStep) -> tuple[Words, Words, Words]:
        """The states after each symbol that may go in the cell, with its parent and its symbol."""
        plan, rules = self.plan, self._rules.get(step.cell) or self._tabulate(step)
        options = np.array(ir.symbols_of(plan.domains[step.cell]))
        if struck := plan.fields.get(("struck", step.cell)):
            parents, picks = np.nonzero(_get(states, struck)[:, None] >> options & 1 == 0)
        else:
            parents, picks = np.divmod(np.arange(states.shape[1] * len(options)), len(options))
        symbols = options[picks]
        states = states.take(parents, axis=1) | rules.struck.take(symbols, axis=1)
        alive = np.ones(len(parents), np.bool_)
        for word, everything in rules.emptied:
            alive &= states[word] & everything != everything
        held = _Held(plan, states, {step.cell: symbols})
        for addition in step.additions:
            alive &= self._add(states, held, addition)
        for check in step.checks:
            if np.count_nonzero(alive) < 0.8 * len(alive):
                states, parents, symbols = (
                    a.compress(alive, axis=-1) for a in (states, parents, symbols)
                )
                alive, held = alive[alive], _Held(plan, states, {step.cell: symbols})
            alive &= value(check, held, plan.symbols)
        return states.compress(alive, axis=1) & rules.kept, parents[alive], symbols[alive]

    def _add(self, states: Words, held: "_Held", addition: Addition) -> Any:
        """Update a total, and say which states can still bring it into its window."""
        field = self.plan.fields["held", addition.total]
        before = _get(states, field)
        total = before + value(addition.amount, held, self.plan.symbols)
        possible = True
        if addition.modulus:
            total %= addition.modulus
        if addition.window:
            low, high = addition.window
            possible = (low - addition.rest <= total) & (total <= high)
            if max(low, 0) < high - addition.rest:  # Totals that can no longer fail are all alike.
                total = np.where(
                    total <= high - addition.rest, np.minimum(total, max(low, 0)), total
                )
            total &= field.mask
        states[field.word] ^= (before ^ total) << field.shift
        return possible

    def _tabulate(self, step: CellStep) -> _Rules:
        plan = self.plan
        struck = [[0] * plan.symbols for _ in range(plan.words)]
        touched = set()
        for symbol in ir.symbols_of(plan.domains[step.cell]):
            for constraint in step.strikes:
                for other, allowed in consequences(constraint, step.cell, symbol):
                    if plan.position.get(other, -1) > plan.position[step.cell]:
                        word, shift, _ = plan.fields["struck", other]
                        struck[word][symbol] |= (plan.domains[other] & ~allowed) << shift
                        touched.add((word, plan.domains[other] << shift))
            if field := plan.fields.get(("held", step.cell)):
                struck[field.word][symbol] |= symbol << field.shift
        kept = np.full((plan.words, 1), -1)
        for word, shift, mask in map(plan.fields.__getitem__, step.expiring):
            kept[word] &= ~(mask << shift)
        self._rules[step.cell] = _Rules(np.array(struck), sorted(touched), kept)
        return self._rules[step.cell]


def _get(states: Words, field: Field) -> Words:
    bits: Words = states[field.word] >> field.shift & field.mask
    return bits


class _Held(dict[int, NDArray[Any]]):
    """What the evaluator reads, taken from the states when it first asks."""

    def __init__(self, plan: FrontierPlan, states: Words, known: dict[int, Words]) -> None:
        super().__init__(known)
        self._plan, self._states = plan, states

    def __missing__(self, cell: int) -> NDArray[Any]:
        if field := self._plan.fields.get(("held", cell)):
            self[cell] = _get(self._states, field)
        else:
            self[cell] = np.array(self._plan.domains[cell].bit_length() - 1)
        return self[cell]
