"""Combinations of a pool's rules, in a seeded random order."""

from collections.abc import Callable, Iterator, Sequence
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
    return sum(comb(len(pool.instances), size) for size in sizes(pool))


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
    names = [name for name in places if name in allowed and name not in required]

    def of_size(size: int) -> Iterator[Combination]:
        misses, can_finish = 0, comb(len(names), size) <= _MOST_TO_SHUFFLE
        for others in _subsets(names, size, Random(rng.getrandbits(64))):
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


def _subsets(names: Sequence[str], size: int, rng: Random) -> Iterator[Sequence[str]]:
    total = comb(len(names), size)
    if total <= _MOST_TO_SHUFFLE:
        every = list(combinations(names, size))
        while every:
            place = rng.randrange(len(every))
            every[place], every[-1] = every[-1], every[place]
            yield every.pop()
        return
    seen: set[frozenset[str]] = set()
    while len(seen) < total:
        subset = rng.sample(names, size)
        if frozenset(subset) not in seen:
            seen.add(frozenset(subset))
            yield subset
