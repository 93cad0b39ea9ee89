"""Choosing a benchmark's worlds: those of training, and for each level those that are new."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, filterfalse
from random import Random
from typing import TypeAlias

from gw.compiler.world import Pool
from gw.worlds.datasets.builds.screening import Screen
from gw.worlds.datasets.builds.supply import Needs, Supply
from gw.worlds.datasets.builds.training_worlds import TrainingWorlds
from gw.worlds.datasets.store.manifest import Role, WorldRecord
from gw.worlds.datasets.store.novelty import Combination, Experience, pairs
from gw.worlds.datasets.store.parts import PartName

# The worlds, those of training first, and the reason for each level that has none.
Choice: TypeAlias = tuple[Sequence[WorldRecord], Mapping[PartName, str]]


def select(supply: Supply, may_shrink: bool) -> Choice:
    training = TrainingWorlds(supply, may_shrink)
    levels, trained = _Levels(supply, training), Experience(training.worlds)
    records = [
        record_of(names, role, supply.screen, trained, supply.pool)
        for role, worlds in levels.worlds.items()
        for names in worlds
    ]
    return records, levels.left_out


def record_of(
    names: Combination, role: Role, screen: Screen, trained: Experience, pool: Pool
) -> WorldRecord:
    held_out = trained.untrained(names)
    return WorldRecord(
        rules=names,
        role=role,
        blanks=screen.blanks(names),
        sampling=screen.sampling(names),
        held_out=held_out,
        supported=trained.supports(held_out, pool) if held_out else None,
    )


class _Levels:
    """Test worlds are chosen against all levels of a dial, so that each chooses the same ones."""

    def __init__(self, supply: Supply, training: TrainingWorlds) -> None:
        self._supply, self._pool = supply, supply.pool
        self._recipe, self._screen, self._groups = supply.recipe, supply.screen, supply.groups
        self._always, self._ever, self._held_out = training.always, training.ever, training.held_out
        self.left_out = dict(training.left_out)
        new_combinations = self._new_combinations()
        met = training.plain + ([] if self._groups.separates else training.exposed)
        self.worlds: dict[Role, list[Combination]] = {
            "train": training.worlds,
            "L1": new_combinations,
            "L2": self._new_pairs(new_combinations, met),
            "L3": self._new_rules(),
        }

    def _new_combinations(self) -> list[Combination]:
        """Worlds whose pairs have all met, so that L1 is not L2; failing any, unmet pairs too."""
        exposes = self._groups.exposes
        worlds = self._test_worlds(
            "L1", lambda w: not exposes(w) and self._always.has_every_pair(w)
        )
        worlds = worlds or self._test_worlds("L1", lambda w: not exposes(w))
        if not worlds:
            self.left_out["L1"] = "no other combination of the trained rules is a world"
        return worlds

    def _new_pairs(self, taken: list[Combination], trained: list[Combination]) -> list[Combination]:
        """In a strict benchmark, two rules have also met if a `trained` world implies both."""
        shown = map(self._screen.may_imply, trained) if self._recipe.strict else trained
        met = {pair for rules in shown for pair in pairs(rules)}

        def new_pairs(names: Combination) -> tuple[Combination, ...]:
            new = (pair for pair in combinations(names, 2) if frozenset(pair) not in met)
            return tuple(filter(self._groups.mixes, new) if self._groups.separates else new)

        def has_new_pair(names: Combination) -> bool:
            allowed = self._groups.separates or not self._groups.exposes(names)
            return allowed and bool(new_pairs(names))

        def is_wanted(names: Combination) -> bool:
            return has_new_pair(names) and names not in taken

        if listed := self._groups.listed_pairs(self._always.rules):
            # They take turns, since a world drawn at random may seldom hold one.
            Random(self._supply.seed("pairs")).shuffle(listed)
            holding = _in_turns(self._unseen("L2", is_wanted, pair) for pair in listed)
            worlds = self._supply.take(holding, self._recipe.test_worlds, "L2", new_pairs)
        else:
            worlds = self._test_worlds("L2", is_wanted, new_pairs)
        if not worlds:
            reason = "no other world holds two trained rules that never met in training"
            if self._groups.apart:
                reason = "no other world mixes trained rules of the split's two groups"
            elif self._groups.separates:
                reason = "no world holds a pair of the split, both of whose rules were trained"
            elif any(map(has_new_pair, taken)):
                reason = "L1 took every world with a new pair, since it found no other kind"
            self.left_out["L2"] = reason
        return worlds

    def _new_rules(self) -> list[Combination]:
        """Worlds with one held-out rule each, the rules taking turns."""
        holding = _in_turns(map(self._worlds_holding, sorted(self._held_out)))
        worlds = self._supply.take(
            holding, self._recipe.test_worlds, "L3", lambda w: (self._always.untrained(w),)
        )
        if not worlds:
            reason = "no world holds a held-out rule" if self._held_out else "no rule is held out"
            self.left_out.setdefault("L3", reason)
        return worlds

    def _worlds_holding(self, rule: str) -> Iterator[Combination]:
        return self._unseen("L3", lambda w: not self._groups.exposes(w), (rule,))

    def _test_worlds(
        self, role: Role, wanted: Callable[[Combination], bool], needs: Needs = lambda names: ()
    ) -> list[Combination]:
        return self._supply.take(self._unseen(role, wanted), self._recipe.test_worlds, role, needs)

    def _unseen(
        self, role: Role, wanted: Callable[[Combination], bool], required: Combination = ()
    ) -> Iterator[Combination]:
        candidates = self._supply.candidates(
            " ".join((role, *required)),
            frozenset(self._always.rules),
            lambda names: wanted(names) and not self._ever.has_world(names),
            required,
        )

        def is_new(names: Combination) -> bool:
            others = tuple(name for name in names if name not in required)
            is_implied = role == "L3" and not self._screen.may_imply(others).isdisjoint(required)
            return not is_implied and not self._may_be_trained(names)

        return self._supply.screened(candidates, role, is_new)

    def _may_be_trained(self, names: Combination) -> bool:
        """Whether a training world could have the same grids, under other names."""
        implied = self._screen.may_imply(names)
        return any(
            self._screen.may_imply(self._in_order(world)).issuperset(names)
            for world in self._ever.worlds
            if world <= implied
        )

    def _in_order(self, names: frozenset[str]) -> Combination:
        return tuple(rule.name for rule in self._pool.instances if rule.name in names)


def _in_turns(streams: Iterable[Iterator[Combination]]) -> Iterator[Combination]:
    """A world from each stream, and round again, but none twice."""
    seen: set[Combination] = set()
    while streams:
        alive = []
        for stream in streams:
            if (names := next(filterfalse(seen.__contains__, stream), None)) is not None:
                seen.add(names)
                alive.append(stream)
                yield names
        streams = alive
