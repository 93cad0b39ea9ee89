"""Finding the twins of two worlds: givens that have one solution in each, and not the same one.

Two grids that agree in many cells are proposed, and their common cells are the givens. Every
question has one answer, so the twins do not depend on the engine.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.digging import Digger
from gw.compiler.grid import BLANK
from gw.compiler.support.draws import Keys, draw
from gw.compiler.support.jobs import derive_seed
from gw.worlds.datasets.builds.matching import Hardness
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import distinct_grids, fingerprints, first_occurrences
from gw.worlds.datasets.store.novelty import Combination, without
from gw.worlds.datasets.store.sides import TEST, share_of, sides_of

_Mask: TypeAlias = NDArray[np.bool_]

_SAMPLE = 2_048  # The grids of each world that are drawn at once, on all sides.
_SAMPLES_KEPT = 64
_COMPARED = 1_024
_NEIGHBOURS = 3
_STEERED = 128
_FEW = 4  # A round that has fewer twins from its samples also steers.


class Candidate(NamedTuple):
    """A world. Its twins must need every rule of one of the groups in `needs`, if there are any."""

    rules: Combination
    blanks: tuple[int, int]
    needs: tuple[Combination, ...] = ()


class Twins(NamedTuple):
    puzzles: Integers
    first: Integers
    second: Integers

    def take(self, rows: Integers | _Mask) -> "Twins":
        return Twins(*(column[rows] for column in self))


def joined(pieces: list[Twins]) -> Twins:
    return Twins(*map(np.concatenate, zip(*pieces, strict=True)))


class TwinSearch:
    """`solver` answers questions about any rules, and `sampler` draws the grids of a world."""

    def __init__(
        self,
        solver: Callable[[Combination], Digger],
        sampler: Callable[[Combination], Digger],
        hardness: Hardness,
        seed: int,
    ) -> None:
        self.hardness = hardness
        self._solver, self._sampler, self._seed = solver, sampler, seed
        self._sample = lru_cache(_SAMPLES_KEPT)(self._draw)

    def rounds(self, one: Candidate, other: Candidate, side: int | None) -> Iterator[Twins]:
        """Batches of twins without end, with both solutions on this side. Some may recur."""
        couple, used = (one, other), set[int]()
        low, high = max(one.blanks[0], other.blanks[0]), min(one.blanks[1], other.blanks[1])
        known: list[Integers] = []
        for number in count():
            key = derive_seed(self._seed, str(side), number, *one.rules, "", *other.rules)
            fresh = [self._grids(a, b, side, number) for a, b in (couple, couple[::-1])]
            known = [
                distinct_grids(np.concatenate([new, *known[place : place + 1]]))[:_COMPARED]
                for place, new in enumerate(fresh)
            ]
            symbols = len(self._solver(one.rules).world.board.symbols)
            proposed = _closest(fresh, known, symbols, key)
            twins = self._refine(couple, proposed, low, high, used, key)
            # Where a sample holds most of a world, the closest grids are already in it.
            if len(twins.puzzles) < _FEW and self._is_large(couple[1 - number % 2]):
                turn = number % 2
                grids = fresh[turn][:_STEERED]
                near = self._steer(grids, couple[1 - turn], key)
                found = (near != BLANK).all(axis=1)
                found &= True if side is None else sides_of(near) == side
                ends = (grids[found], near[found])[:: -1 if turn else 1]
                steered = self._refine(couple, _common(*ends), low, high, used, key)
                twins = joined([twins, steered])
            twins = twins.take(first_occurrences(fingerprints(twins.puzzles)))
            values = self.measure(one, other, twins)
            yield twins.take(
                self.hardness.within(values[:, 0]) & self.hardness.within(values[:, 1])
            )

    def measure(self, one: Candidate, other: Candidate, twins: Twins) -> Integers:
        """How hard each twin is, shaped (pairs, 2, measures)."""
        ends = (one, twins.first), (other, twins.second)
        return np.stack([self.hardness.of(w.rules, twins.puzzles, grids) for w, grids in ends], 1)

    def _draw(self, rules: Combination, number: int) -> tuple[Integers, Integers]:
        seed = derive_seed(self._seed, "twins", *rules)
        indexes = range(number * _SAMPLE, (number + 1) * _SAMPLE)
        grids = self._sampler(rules).sample(seed, indexes)
        return grids, sides_of(grids)

    def _is_large(self, world: Candidate) -> bool:
        return len(distinct_grids(self._sample(world.rules, 0)[0])) > 0.9 * _SAMPLE

    def _grids(self, world: Candidate, other: Candidate, side: int | None, number: int) -> Integers:
        """A round's grids. Every side gets about as many, so that all have like twins."""
        rounds = round((1 if side is None else share_of(side)) / share_of(TEST))
        grids, sides = self._sample(world.rules, number // rounds)
        grids = distinct_grids(
            (grids if side is None else grids[sides == side])[number % rounds :: rounds]
        )
        # A grid of both worlds would solve the givens in both.
        return grids.compress(self._solver(other.rules).counts(grids, 1) == 0, axis=0)

    def _steer(self, grids: Integers, world: Candidate, key: int) -> Integers:
        """A grid of the world near each of these, or a blank one. Large boards need this.

        The cells are visited in random order, and each is kept if the world can still complete it.
        """
        solver, rows = self._solver(world.rules), np.arange(len(grids))
        kept, witness = np.full_like(grids, BLANK), np.full_like(grids, BLANK)
        for cells in _orders(_keys(key, len(grids)), grids.shape[1]).T:
            kept[rows, cells] = grids[rows, cells]
            asked = rows[witness[rows, cells] != grids[rows, cells]]
            counts, found = solver.solve(kept[asked], 1)
            witness[asked[counts > 0]] = found[counts > 0]
            kept[asked[counts == 0], cells[asked[counts == 0]]] = BLANK
        counts, found = solver.solve(kept)
        found[counts != 1] = BLANK
        return found

    def _refine(
        self,
        couple: tuple[Candidate, Candidate],
        twins: Twins,
        low: int,
        high: int,
        used: set[int],
        key: int,
    ) -> Twins:
        """The proposals that are twins. They lose only as many givens as they must."""
        twins = twins.take(_blanks(twins.puzzles) <= high)
        twins = twins.take(self._unique(couple, twins.puzzles))
        keys = _keys(key, len(twins.puzzles))
        self._carve(couple, twins.puzzles, np.full(len(keys), low), keys)
        hashes = fingerprints(np.hstack([twins.first, twins.second]))
        new = first_occurrences(hashes) & np.array([h not in used for h in hashes.tolist()], bool)
        used.update(hashes.tolist())
        # More blanks make another puzzle of the same two grids, and one that needs more rules.
        again = np.flatnonzero(~(new & self._needy(couple, twins.puzzles)))
        deeper, least = twins.puzzles[again], _blanks(twins.puzzles[again])
        spans = np.maximum(high - least, 1).astype(np.uint64)
        targets = np.minimum(least + 1 + (keys[again] % spans).astype(np.int64), high)
        self._carve(couple, deeper, targets, keys[again])
        twins.puzzles[again] = deeper
        fit = _blanks(twins.puzzles) >= low
        fit[again] &= self._needy(couple, deeper)
        return twins.take(fit)

    def _unique(self, couple: tuple[Candidate, Candidate], puzzles: Integers) -> _Mask:
        unique = np.ones(len(puzzles), np.bool_)
        for world in couple:
            unique[unique] = self._solver(world.rules).counts(puzzles[unique]) == 1
        return unique

    def _carve(
        self, couple: tuple[Candidate, Candidate], puzzles: Integers, targets: Integers, keys: Keys
    ) -> None:
        """Blank givens in place, in random order, as far as both solutions stay unique."""
        rows = np.flatnonzero(_blanks(puzzles) < targets)
        holes, idle = self._solver(couple[0].rules).world.board.holes, puzzles[rows] == BLANK
        idle[:, list(holes)] = True
        orders, givens = _orders(keys[rows], puzzles.shape[1], last=idle), (~idle).sum(axis=1)
        for turn in range(puzzles.shape[1]):
            going = (_blanks(puzzles[rows]) < targets[rows]) & (turn < givens)
            rows, orders, givens = rows[going], orders[going], givens[going]
            if not rows.size:
                return
            trial = puzzles[rows]
            trial[np.arange(len(rows)), orders[:, turn]] = BLANK
            unique = self._unique(couple, trial)
            puzzles[rows[unique]] = trial[unique]

    def _needy(self, couple: tuple[Candidate, Candidate], puzzles: Integers) -> _Mask:
        """Whether each twin has several solutions without any one rule of a group that it needs."""
        rows = np.arange(len(puzzles))
        for world in (world for world in couple if world.needs):
            several = {
                rule: self._solver(without(world.rules, rule)).solve(puzzles[rows])[0] > 1
                for rule in {rule for group in world.needs for rule in group}
            }
            groups = [np.all([several[rule] for rule in group], axis=0) for group in world.needs]
            rows = rows[np.any(groups, axis=0)]
        return np.isin(np.arange(len(puzzles)), rows)


def _closest(fresh: list[Integers], known: list[Integers], symbols: int, key: int) -> Twins:
    """Each fresh grid with the known grids of the other world that agree with it most."""
    if not all(map(len, known)):
        return _common(known[0][:0], known[1][:0])
    ends = []
    for grids, others in zip(fresh, known[::-1], strict=True):
        # Small whole numbers add up exactly, in whatever order the product takes them.
        agreement = _one_hot(grids, symbols) @ _one_hot(others, symbols).T
        agreement += (_keys(key, len(others)) % np.uint64(2)).astype(np.float32)
        nearest = []
        for _ in range(min(_NEIGHBOURS, len(others))):
            nearest.append(agreement.argmax(axis=1))
            agreement[np.arange(len(grids)), nearest[-1]] = -1
        ends.append((np.tile(grids, (len(nearest), 1)), others[np.concatenate(nearest)]))
    twins = joined([_common(*ends[0]), _common(*ends[1][::-1])])
    return twins.take(np.argsort(_keys(key + 1, len(twins.puzzles))))


def _one_hot(grids: Integers, symbols: int) -> NDArray[np.float32]:
    hot = np.eye(symbols, dtype=np.float32).take(grids, axis=0)
    return hot.reshape(len(grids), grids.shape[1] * symbols)


def _common(first: Integers, second: Integers) -> Twins:
    return Twins(np.where(first == second, first, BLANK).astype(np.int16), first, second)


def _blanks(puzzles: Integers) -> Integers:
    blanks: Integers = (puzzles == BLANK).sum(axis=1)
    return blanks


def _keys(key: int, size: int) -> Keys:
    keys: Keys = draw(key, np.arange(size, dtype=np.uint64))
    return keys


def _orders(keys: Keys, cells: int, last: _Mask | bool = False) -> Integers:
    """A random order of the cells for each key, in which those marked `last` come last."""
    ranks = draw(keys[:, None], np.arange(cells, dtype=np.uint64)) >> np.uint64(1)
    return np.argsort(np.where(last, ~np.uint64(0), ranks), axis=1, kind="stable")
