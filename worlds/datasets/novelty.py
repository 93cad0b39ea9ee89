"""What training has met: its rules, their pairs and the pairs of their description tokens."""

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

    def has_pair(self, pair: frozenset[str]) -> bool:
        return pair in self._pairs

    def untrained(self, world: Combination) -> Combination:
        return tuple(name for name in world if name not in self.rules)

    def has_every_pair(self, world: Combination) -> bool:
        return self._pairs.issuperset(pairs(world))

    def coverage(self, wanted: set[frozenset[str]]) -> float | None:
        """The share of these pairs that met in training."""
        return len(wanted & self._pairs) / len(wanted) if wanted else None

    def supports(self, names: Iterable[str], pool: Pool) -> bool:
        trained = [rule for rule in pool.instances if rule.name in self.rules]
        return all(is_supported(rule, trained) for rule in pool.instances if rule.name in names)


def pairs(world: Iterable[str]) -> Iterator[frozenset[str]]:
    return map(frozenset, combinations(world, 2))


def is_supported(rule: Rule, trained: Iterable[Rule]) -> bool:
    """Whether each pair of the rule's four components occurs together in some trained rule."""
    missing = _component_pairs(rule)
    return bool(missing) and not missing.difference(*map(_component_pairs, trained))


def _component_pairs(rule: Rule) -> set[tuple[_Component, _Component]]:
    return {pair for tokens in rule.descriptions for pair in combinations(enumerate(tokens), 2)}
