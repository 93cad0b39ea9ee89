"""Combinations of a pool's rules, in a seeded random order."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations
from math import comb
from random import Random

from gw.compiler.world import Pool
from gw.worlds.datasets.store.novelty import Combination

_MOST_TO_SHUFFLE = 20_000
_MISSES_BEFORE_GIVING_UP = 5_000


def sizes(pool: Pool) -> range:
    return range(pool.least, min(pool.most, len(pool.instances)) + 1)


def number_of_combinations(pool: Pool) -> int:
    subsets = _Subsets(pool, frozenset(rule.name for rule in pool.instances), ())
    return sum(map(subsets.count, sizes(pool)))


def shuffled_combinations(
    pool: Pool,
    seed: int,
    allowed: frozenset[str],
    wanted: Callable[[Combination], bool],
    required: Combination = (),
) -> Iterator[Combination]:
    """The wanted combinations of `required` with `allowed` rules, once each.

    Each size is as likely as any other, for as long as it has combinations left.
    """
    rng = Random(seed)
    places = {rule.name: place for place, rule in enumerate(pool.instances)}
    subsets = _Subsets(pool, allowed, required)

    def of_size(size: int) -> Iterator[Combination]:
        misses, can_finish = 0, subsets.count(size) <= _MOST_TO_SHUFFLE
        for others in subsets.shuffled(size, Random(rng.getrandbits(64))):
            combination = tuple(sorted((*required, *others), key=places.__getitem__))
            if wanted(combination):
                misses = 0
                yield combination
            elif (misses := misses + 1) > _MISSES_BEFORE_GIVING_UP and not can_finish:
                return

    streams = [of_size(size - len(required)) for size in sizes(pool) if size >= len(required)]
    while streams:
        stream = rng.choice(streams)
        if (combination := next(stream, None)) is None:
            streams.remove(stream)
        else:
            yield combination


class _Subsets:
    """The sets of `allowed` rules that, with the `required`, take from each group what it asks."""

    def __init__(self, pool: Pool, allowed: frozenset[str], required: Combination) -> None:
        self._groups: list[tuple[list[str], range]] = []
        for group in pool.groups or (pool,):
            names = [rule.name for rule in group.instances]
            taken = len(set(names).intersection(required))
            free = [name for name in names if name in allowed and name not in required]
            most = min(group.most - taken, len(free))
            self._groups.append((free, range(max(group.least - taken, 0), most + 1)))
        self._ways = cache(self._ways_by_share)

    def count(self, size: int, first: int = 0) -> int:
        """How many have this size, with the groups from `first` on."""
        if first == len(self._groups):
            return int(size == 0)
        return sum(self._ways(size, first).values())

    def shuffled(self, size: int, rng: Random) -> Iterator[Sequence[str]]:
        total = self.count(size)
        if total <= _MOST_TO_SHUFFLE:
            every = list(self._every(size, 0))
            while every:
                place = rng.randrange(len(every))
                every[place], every[-1] = every[-1], every[place]
                yield every.pop()
            return
        seen: set[frozenset[str]] = set()
        while len(seen) < total:
            subset = self._drawn(size, rng)
            if frozenset(subset) not in seen:
                seen.add(frozenset(subset))
                yield subset

    def _ways_by_share(self, size: int, group: int) -> dict[int, int]:
        """For each number of rules that the group can give, how many subsets there are."""
        names, shares = self._groups[group]
        ways = {
            n: comb(len(names), n) * self.count(size - n, group + 1) for n in shares if n <= size
        }
        return {share: number for share, number in ways.items() if number}

    def _every(self, size: int, group: int) -> Iterator[Combination]:
        if group == len(self._groups):
            yield ()
            return
        for share in self._ways(size, group):
            for own in combinations(self._groups[group][0], share):
                yield from (own + rest for rest in self._every(size - share, group + 1))

    def _drawn(self, size: int, rng: Random) -> list[str]:
        subset: list[str] = []
        for group, (names, _) in enumerate(self._groups):
            ways = self._ways(size - len(subset), group)
            share, total = min(ways), sum(ways.values())
            if len(ways) > 1:
                (share,) = rng.choices(list(ways), [number / total for number in ways.values()])
            subset += rng.sample(names, share)
        return subset
