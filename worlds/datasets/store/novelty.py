"""What training has met: its rules, their pairs and the pairs of their description tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import TypeAlias

from gw.compiler.world import Pool, Rule

Combination: TypeAlias = tuple[str, ...]  # The names of pool instances, in slot order.
_Component: TypeAlias = tuple[int, str]  # A slot and its token.


class Experience:
    """The rules of a set of training worlds."""

    def __init__(self, worlds: Iterable[Combination]) -> None:
        self.worlds = {frozenset(world) for world in worlds}
        self.rules = {name for world in self.worlds for name in world}
        self._pairs = {pair for world in self.worlds for pair in pairs(world)}

    def has_world(self, world: Combination) -> bool:
        return frozenset(world) in self.worlds

    def untrained(self, world: Combination) -> Combination:
        return tuple(name for name in world if name not in self.rules)

    def has_every_pair(self, world: Combination) -> bool:
        return self._pairs.issuperset(pairs(world))

    def coverage(self, wanted: set[frozenset[str]]) -> float | None:
        """The share of these pairs that met in training."""
        return len(wanted & self._pairs) / len(wanted) if wanted else None

    def supports(self, names: Combination, pool: Pool) -> bool:
        support = Support(rule for rule in pool.instances if rule.name in self.rules)
        return all(support.covers(rule) for rule in pool.instances if rule.name in names)


def name_of(world: Combination) -> str:
    return " + ".join(world) or "the base"


def without(world: Combination, *rules: str) -> Combination:
    return tuple(name for name in world if name not in rules)


def pairs(world: Iterable[str]) -> Iterator[frozenset[str]]:
    return map(frozenset, combinations(world, 2))


class Support:
    """The pairs of description tokens that occur together in some trained rule."""

    def __init__(self, trained: Iterable[Rule]) -> None:
        self._counts = Counter(pair for rule in trained for pair in _component_pairs(rule))

    def covers(self, rule: Rule) -> bool:
        """Whether the rule is *supported*: it has a description, and each of its pairs occurs."""
        wanted = _component_pairs(rule)
        return bool(wanted) and all(self._counts[pair] for pair in wanted)

    def add(self, rule: Rule) -> None:
        self._counts.update(_component_pairs(rule))

    def remove(self, rule: Rule) -> None:
        self._counts.subtract(_component_pairs(rule))


def _component_pairs(rule: Rule) -> set[tuple[_Component, _Component]]:
    return {pair for tokens in rule.descriptions for pair in combinations(enumerate(tokens), 2)}
