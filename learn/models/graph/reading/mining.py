"""Learning rules from solutions alone: the few sets of gaps that tell the training worlds apart.

A world's *rivals* are other grids that the rules found so far leave it. A rule gains the log of
the factor by which it cuts them, so what follows from other rules gains nothing.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gw.learn.models.graph.reading.gaps import SIGNIFICANT, Part, shared_gaps
from gw.learn.models.graph.reading.scopes import Array, Scope, Scopes, Shape

MOST_RULES = 192
_MOST_RIVALS, _MOST_HELD = 28_000, 40_000_000  # Grids, and their tuples on all scopes.
_FEW_RIVALS = 4  # Added to each count of them.
_LEAST_GAIN = 0.4
_NARROWINGS = 6
_LARGER_MISSING = 0.02  # Of so many larger scopes, some lack more than the estimate.
_SURPRISING = 6.0  # In nats.


class MinedRule(NamedTuple):
    parts: tuple[Part, ...]
    share: float  # Of the training worlds that obey it.


class _Find(NamedTuple):
    """Some worlds that may have a rule in common."""

    worlds: Array
    gaps: Array  # All that the worlds share.
    rejected: Array  # A bit for each rival.

    @property
    def area(self) -> float:
        """Gaps times worlds, less nearly one, since a world alone shares all its gaps."""
        return float(len(self.gaps) * (self.worlds.sum() - 0.9))


def mine(
    scopes: Scopes, shapes: Sequence[Shape], worlds: Sequence[Array], usual: Array
) -> list[MinedRule]:
    """`worlds` holds each world's distinct solutions, and `usual` grids of the base."""
    miner = _Miner(scopes, shapes, worlds, usual)
    finds = miner.with_joins(miner.needed(miner.finds()))
    cores = ((miner.core(find.worlds), find.worlds) for find in finds[:MOST_RULES])
    return [MinedRule(parts, float(members.mean())) for parts, members in cores if parts]


class _Miner:
    def __init__(
        self, scopes: Scopes, shapes: Sequence[Shape], worlds: Sequence[Array], usual: Array
    ) -> None:
        self._scopes = scopes
        self._counts = np.stack([scopes.counts(grids).astype(np.float32) for grids in worlds])
        of_base = scopes.counts(usual)  # For each tuple, as is each world's row of the counts.
        self._possible = (of_base > 0) | self._counts.any(0)
        chances = np.where(self._possible, of_base + 0.5, 0).astype(np.float32) / len(usual)
        self._gaps = shared_gaps(scopes, shapes, self._counts, chances)
        self._holders = np.array([gap.worlds for gap in self._gaps], np.float32)  # (gaps, worlds)
        # Other worlds' solutions make near misses, which grids of the base seldom are.
        most = min(_MOST_RIVALS, _MOST_HELD // len(scopes.scopes))
        taken = [grids[: most // len(worlds)] for grids in worlds]
        rivals = np.concatenate([*taken, usual])
        owners = np.repeat(np.arange(len(worlds) + 1), [*map(len, taken), len(usual)])
        self._rivals = np.stack([_bits(owners != world) for world in range(len(worlds))])
        held = (scopes.strides.T @ rivals.T.astype(np.float32)).astype(np.int16)
        self._held: dict[Scope, Array] = dict(zip(scopes.scopes, held, strict=True))
        self._rejected = np.array([self._rejects(gap.part) for gap in self._gaps])

    def _rejects(self, part: Part) -> Array:
        """A bit for each rival that has a banned tuple."""
        broken = np.zeros(len(self._held[self._scopes.scopes[0]]), np.bool_)
        for scope in part.scopes:
            stored, banned = self._scopes.as_stored(scope, part.banned)
            broken |= banned.take(self._held[stored])
        return _bits(broken)

    def _shared_by(self, worlds: Array) -> Array:
        return np.flatnonzero(self._holders @ worlds.astype(np.float32) == worlds.sum())

    def _find(self, worlds: Array) -> _Find:
        shared = self._shared_by(worlds)
        return _Find(worlds, shared, np.bitwise_or.reduce(self._rejected[shared]))

    def finds(self) -> list[_Find]:
        """Sets of worlds that gain by the gaps that they share. Those that share most go first."""
        left, taken = self._rivals.copy(), list[_Find]()
        seeds = {gap.worlds.tobytes(): gap.worlds for gap in self._gaps}
        for seed in sorted(map(self._find, seeds.values()), key=lambda find: -find.area):
            if len(taken) < 2 * MOST_RULES and _gain(seed, left) >= _LEAST_GAIN:
                for find in (self._narrowed(seed), seed):
                    if _gain(find, left) >= _LEAST_GAIN:
                        taken.append(find)
                        left[find.worlds] &= ~find.rejected
        return taken

    def _narrowed(self, find: _Find) -> _Find:
        """Each gap of a rule may be one of other rules too, so it takes several to tell it."""
        overlaps = self._holders @ find.worlds.astype(np.float32)
        overlaps[overlaps == find.worlds.sum()] = 0
        likeness = overlaps**2 / self._holders.sum(1)
        subsets: dict[bytes, Array] = {}
        for gap in np.argsort(-likeness, kind="stable")[: 8 * _NARROWINGS]:
            if overlaps[gap] and len(subsets) < _NARROWINGS:
                worlds = find.worlds & self._gaps[gap].worlds
                subsets[worlds.tobytes()] = worlds
        best = max([find, *map(self._find, subsets.values())], key=lambda find: find.area)
        return find if best is find else self._narrowed(best)

    def needed(self, finds: list[_Find]) -> list[_Find]:
        """Without those that the others explain. Weak ones, which many rules imply, go first."""
        finds = sorted(finds, key=lambda find: int(_ones(find.rejected)))
        kept: dict[int, float] = {}  # The place of each, and what only it gains.
        for place, find in enumerate(finds):
            left = self._rivals.copy()
            for other in [*(finds[earlier] for earlier in kept), *finds[place + 1 :]]:
                left[other.worlds & find.worlds] &= ~other.rejected
            if (gain := _gain(find, left)) >= _LEAST_GAIN:
                kept[place] = gain
        return [finds[place] for place in sorted(kept, key=lambda place: -kept[place])]

    def with_joins(self, finds: list[_Find]) -> list[_Find]:
        """Two finds that meet far more often than by chance are pieces of one rule."""
        finds = list(finds)
        for place, find in enumerate(finds):
            for other in finds[:place] if len(finds) < MOST_RULES else ():
                both, chance = find.worlds & other.worlds, find.worlds.sum() * other.worlds.mean()
                met = max(chance, both.sum())
                surprising = met * np.log(met / chance) - met + chance > _SURPRISING
                if surprising and not any((both == known.worlds).all() for known in finds):
                    finds.append(self._find(both))
        return finds

    def core(self, worlds: Array) -> tuple[Part, ...]:
        """A few parts of all that these worlds lack, which reject what the whole would.

        The rest follows from those parts and the base, and would not move with the rule.
        """
        scopes, counts = self._scopes, self._counts[worlds]
        lacking = self._possible & ~counts.any(0)
        alike: dict[bytes, dict[Scope, None]] = defaultdict(dict)
        for place in np.flatnonzero(np.add.reduceat(lacking, scopes.starts)):
            # On larger scopes, the worlds also lack many tuples by chance.
            if len(scope := scopes.scopes[place]) <= 2:
                alike[lacking[scopes.numbers(scope)].tobytes()][scope] = None
        for gap in self._shared_by(worlds):
            if len((part := self._gaps[gap].part).scopes[0]) > 2 or len(part.scopes) > 1:
                alike[part.banned.tobytes()] |= dict.fromkeys(part.scopes)
        parts = [Part(tuple(on), np.frombuffer(table, np.bool_)) for table, on in alike.items()]
        # What only one of the worlds shows, the next may lack, and the other way round.
        totals = counts.sum(0)
        rare = totals * (((counts > 0).sum(0) if len(counts) > 2 else totals) == 1)
        missing = [
            sum(rare[scopes.numbers(s)].sum() for s in p.scopes) / len(p.scopes) for p in parts
        ]
        grids = totals[: scopes.sizes[0]].sum()  # Each has one tuple on the first scope.
        is_larger = np.array([len(part.scopes[0]) > 2 for part in parts])
        chosen = _cover(
            rejected=np.array([self._rejects(part) for part in parts]),
            rivals=np.bitwise_and.reduce(self._rivals[worlds]),
            sizes=np.array([len(part.banned) for part in parts]),
            missing=(np.array(missing) + 1) / grids + _LARGER_MISSING * is_larger,
        )
        return tuple(parts[at] for at in chosen)


def _bits(truths: Array) -> Array:
    return np.packbits(np.append(truths, np.zeros(-len(truths) % 64, np.bool_))).view(np.uint64)


def _ones(bits: Array) -> Array:
    ones: Array = np.bitwise_count(bits).sum(-1)
    return ones


def _gain(find: _Find, left: Array) -> float:
    """In nats, over the find's worlds. `left` has a row of bits for each world's rivals."""
    rivals = left[find.worlds]
    before, after = (_ones(some) + _FEW_RIVALS for some in (rivals, rivals & ~find.rejected))
    return float(np.log(before / after).sum())


def _cover(rejected: Array, rivals: Array, sizes: Array, missing: Array) -> list[int]:
    """Greedily, and small tables first, the parts that reject more than they would by chance.

    By chance, each rejects the share `missing` of the rivals.
    """

    def worth(parts: Array, left: Array) -> Array:
        caught = _ones(rejected[parts] & left)
        rate = np.maximum(caught / max(1, int(_ones(left))), missing[parts])
        nats: Array = caught * (np.log(rate / missing[parts]) - 1 + missing[parts] / rate)
        return nats

    chosen, left = [], rivals
    for size in np.unique(sizes):
        parts = np.flatnonzero(sizes == size)
        while (nats := worth(parts, left)).max() > SIGNIFICANT:
            chosen.append(int(parts[nats.argmax()]))
            left = left & ~rejected[chosen[-1]]
    for part in list(chosen):
        others = [other for other in chosen if other != part]
        if worth(np.array([part]), rivals & ~np.bitwise_or.reduce(rejected[others])) <= SIGNIFICANT:
            chosen = others
    return chosen
