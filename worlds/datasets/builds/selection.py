"""Drawing the training and test worlds that a split asks for."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import chain, combinations, filterfalse, islice, product
from math import ceil
from random import Random
from typing import TypeAlias

from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import JobError, Progress, derive_seed
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.combinations import number_of_combinations, shuffled_combinations
from gw.worlds.datasets.builds.screening import CLOSER_LOOK_GRIDS, Screen
from gw.worlds.datasets.store.manifest import Recipe, Role, WorldRecord
from gw.worlds.datasets.store.novelty import Combination, Experience, Support, pairs
from gw.worlds.datasets.store.parts import PartName
from gw.worlds.datasets.store.splits import NO_SPLIT, Groups

# The worlds, those of training first, and the reason for each level that has none.
Choice: TypeAlias = tuple[Sequence[WorldRecord], Mapping[PartName, str]]
# The groups of rules that make a world new: its new pairs, or its held-out rule.
Needs: TypeAlias = Callable[[Combination], tuple[Combination, ...]]
# Passes on the worlds that can give the kind of puzzle that is asked for.
Sift: TypeAlias = Callable[[Iterable[Combination], Role, Needs], Iterable[Combination]]

_SUPPORTED_SHARE = 2 / 3
_MOST_COMBINATIONS_TO_COUNT = 3_000
# How many combinations in a row may fail the screen before a search is given up.
_TRAINING_PATIENCE = _MOST_COMBINATIONS_TO_COUNT
_TEST_PATIENCE = 300


class Selection:
    """`worlds` holds the training worlds, then each level's. `left_out` says why a level has none.

    Along a dial, the training worlds are a prefix of one list of unexposed worlds and a prefix of
    one list of exposed ones. Test worlds are chosen against what every level trains on (`_always`)
    and what any level does (`_ever`), so that all levels choose the same ones.
    """

    def __init__(
        self,
        family: World,
        recipe: Recipe,
        screen: Screen,
        progress: Progress,
        sift: Sift,
        may_shrink: bool,
    ) -> None:
        """With `may_shrink`, the recipe's number of training worlds is only a ceiling."""
        self._sift, self._may_shrink = sift, may_shrink
        self._family, self._recipe = family, recipe
        self._split = split = recipe.split or NO_SPLIT
        self._pool = pool = pool_of(family)
        self._screen, self._progress = screen, progress
        self._groups = Groups(split, pool)
        self._names = frozenset(rule.name for rule in pool.instances)
        self._found = 0
        self.left_out: dict[PartName, str] = {}
        self._refuse_idle_rules()

        plain = self._plain_worlds()
        exposed = self._training_worlds(split.exposed_among(len(plain))[1], exposed=True)
        while may_shrink and exposed and split.exposed_among(len(plain))[1] > len(exposed):
            plain.pop()
        exposed_here, exposed_at_most = split.exposed_among(size := len(plain))
        if len(exposed) < exposed_at_most:
            raise JobError(
                f"the dial of `{split.name}` needs {exposed_at_most:,} exposed worlds, "
                f"and {family.name} has {len(exposed):,}; ask for fewer with --worlds"
            )
        self._always = Experience(plain[: size - exposed_at_most])
        self._ever = Experience(plain + exposed)
        training = plain[: size - exposed_here] + exposed[:exposed_here]
        self._trained = Experience(training)

        new_combinations = self._new_combinations()
        levels: dict[Role, list[Combination]] = {
            "train": training,
            "L1": new_combinations,
            "L2": self._new_pairs(
                new_combinations, plain if self._groups.separates else plain + exposed
            ),
            "L3": self._new_rules(),
        }
        self.worlds = [self._record(names, role) for role in levels for names in levels[role]]

    def _record(self, names: Combination, role: Role) -> WorldRecord:
        held_out = self._trained.untrained(names)
        return WorldRecord(
            rules=names,
            role=role,
            blanks=self._screen.blanks(names),
            sampling=self._screen.sampling(names),
            held_out=held_out,
            supported=self._trained.supports(held_out, self._pool) if held_out else None,
        )

    def _is_idle(self, rule: str) -> bool:
        """Whether a strict benchmark would show this rule in every world, through the base."""
        return self._recipe.strict and rule in self._screen.may_imply(())

    def _refuse_idle_rules(self) -> None:
        paired = chain(*self._groups.listed_pairs(self._names))
        kept_back = self._groups.held_out.union(self._groups.rationed, paired)
        for rule in filter(self._is_idle, sorted(kept_back)):
            raise bad_input(
                f"the split `{self._split.name}` cannot keep `{rule}` from training: the base of"
                f" {self._family.name} implies it, or so nearly that none of {CLOSER_LOOK_GRIDS:,}"
                " grids broke it",
                hint="take the rule out of the split or out of the pool",
            )

    def _plain_worlds(self) -> list[Combination]:
        wanted = self._recipe.worlds
        is_large = number_of_combinations(self._pool) > _MOST_COMBINATIONS_TO_COUNT
        if is_large and wanted > number_of_combinations(self._pool):
            raise JobError(
                f"{self._family.name} has at most {number_of_combinations(self._pool):,} worlds, "
                f"the combinations of its pool, and --worlds asks for {wanted:,}"
            )
        self._held_out = self._groups.held_out | self._drawn_hold_out()
        worlds = self._training_worlds(wanted, exposed=False)
        roomy = len(worlds)
        if self._may_shrink and 0 < roomy < wanted:
            return worlds[: self._leaving_tests(roomy)]
        if len(worlds) < wanted and self._held_out and not self._groups.held_out:
            self._held_out, self._found = frozenset(), 0
            worlds = self._training_worlds(wanted, exposed=False)
            self.left_out["L3"] = f"holding rules out would leave only {roomy:,} training worlds"
        if self._may_shrink and 0 < len(worlds) < wanted:
            return worlds[: self._leaving_tests(len(worlds))]
        if len(worlds) < wanted:
            raise JobError(self._shortage(len(worlds), roomy))
        return worlds

    def _leaving_tests(self, worlds: int) -> int:
        """How many of these worlds to train on. One rule alone can make no world of L1 or L2."""
        spared = 0 if self._pool.most == 1 else min(worlds // 3, 3 * self._recipe.test_worlds)
        return worlds - spared

    def _drawn_hold_out(self) -> frozenset[str]:
        """`hold_out_share` of the pool. Most stay supported by the rest, where the pool allows."""
        share = self._split.hold_out_share
        least = 2 if self._recipe.twins else 1  # Twins in L3 hold different held-out rules.
        wanted = max(least, round(share * len(self._names))) if share else 0
        rules = [rule for rule in self._pool.instances if rule.name not in self._groups.held_out]
        Random(self._seed("hold out")).shuffle(rules)
        support = Support(rules)
        drawn: set[str] = set()
        to_keep_supported: list[Rule] = []
        quotas = (True, ceil(wanted * _SUPPORTED_SHARE)), (False, wanted), (True, wanted)
        for (supported, quota), rule in product(quotas, rules):
            if len(drawn) >= quota or rule.name in drawn:
                continue
            support.remove(rule)
            fits = support.covers(rule) == supported and all(map(support.covers, to_keep_supported))
            if (
                fits
                and self._screen.has_enough_grids((rule.name,))
                and not self._is_idle(rule.name)
            ):
                drawn.add(rule.name)
                if supported:
                    to_keep_supported.append(rule)
            else:
                support.add(rule)
        return frozenset(drawn)

    def _training_worlds(self, count: int, exposed: bool) -> list[Combination]:
        allowed = self._names - self._held_out
        if exposed or not self._groups.apart:
            return self._take(
                self._trainable("exposed" if exposed else "train", allowed, exposed), count
            )

        # The larger group has nearly all the combinations, so worlds go by the share of rules.
        def paced(stream: str, rules: frozenset[str]) -> Iterator[tuple[float, Combination]]:
            for place, names in enumerate(self._trainable(stream, rules, False)):
                if names or stream == "apart":  # The bare base is in both groups.
                    yield place / max(len(rules), 1), names

        apart = self._groups.apart
        merged = merge(paced("apart", allowed & apart), paced("rest", allowed - apart))
        return self._take((names for _, names in merged), count)

    def _trainable(
        self, stream: str, rules: frozenset[str], exposed: bool
    ) -> Iterator[Combination]:
        candidates = self._candidates(stream, rules, lambda w: self._groups.exposes(w) == exposed)
        unseen = self._held_out if exposed else self._held_out | self._groups.rationed

        def keeps_secrets(names: Combination) -> bool:
            implied = self._screen.may_imply(names)
            return unseen.isdisjoint(implied) and (
                exposed or not self._groups.listed_pairs(implied)
            )

        return self._screened(candidates, "train", keeps_secrets)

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
            Random(self._seed("pairs")).shuffle(listed)
            holding = _in_turns(self._unseen("L2", is_wanted, pair) for pair in listed)
            worlds = self._take(holding, self._recipe.test_worlds, "L2", new_pairs)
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
        worlds = self._take(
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
        return self._take(self._unseen(role, wanted), self._recipe.test_worlds, role, needs)

    def _unseen(
        self, role: Role, wanted: Callable[[Combination], bool], required: Combination = ()
    ) -> Iterator[Combination]:
        candidates = self._candidates(
            " ".join((role, *required)),
            frozenset(self._always.rules),
            lambda names: wanted(names) and not self._ever.has_world(names),
            required,
        )

        def is_new(names: Combination) -> bool:
            others = tuple(name for name in names if name not in required)
            is_implied = role == "L3" and not self._screen.may_imply(others).isdisjoint(required)
            return not is_implied and not self._may_be_trained(names)

        return self._screened(candidates, role, is_new)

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

    def _candidates(
        self,
        stream: str,
        allowed: frozenset[str],
        wanted: Callable[[Combination], bool],
        required: Combination = (),
    ) -> Iterator[Combination]:
        return shuffled_combinations(self._pool, self._seed(stream), allowed, wanted, required)

    def _screened(
        self,
        candidates: Iterable[Combination],
        role: Role,
        is_strict_enough: Callable[[Combination], bool],
    ) -> Iterator[Combination]:
        """Every test counts against the patience, so that no search can go on without end."""
        patience = _TRAINING_PATIENCE if role == "train" else _TEST_PATIENCE
        total = self._recipe.worlds + self._split.exposed_among(self._recipe.worlds)[1]
        total += 3 * self._recipe.test_worlds
        failures = 0
        for names in self._screen.scouted(candidates):
            self._progress(min(self._found, total), total, "choosing worlds")
            passes = self._screen.passes(names, role)
            if passes and (not self._recipe.strict or is_strict_enough(names)):
                failures = 0
                yield names
            elif (failures := failures + 1) > patience:
                return

    def _take(
        self,
        worlds: Iterable[Combination],
        count: int,
        role: Role = "train",
        needs: Needs = lambda names: (),
    ) -> list[Combination]:
        taken = []
        for names in islice(self._sift(worlds, role, needs), count):
            taken.append(names)
            self._found += 1
        return taken

    def _seed(self, stream: str) -> int:
        return derive_seed(self._recipe.seed, self._recipe.draw, stream)

    def _shortage(self, available: int, roomy: int) -> str:
        has = f"{self._family.name} has {available:,} worlds that were found fit for training"
        if number_of_combinations(self._pool) <= _MOST_COMBINATIONS_TO_COUNT:
            every = self._candidates("all", self._names, lambda names: True)
            total = sum(1 for _ in self._screened(every, "train", lambda names: True))
            has = f"{self._family.name} has {total:,} worlds"
            if total != available:
                has += f", of which the split `{self._split.name}` can train on {available:,}"
        text = f"{has}, too few for {self._recipe.worlds:,} training worlds."
        text = f"{text} {self._screen.failures()}".strip()
        if available:
            fitting = max(1, self._leaving_tests(roomy))
            text += f"\nhint: --worlds {fitting} leaves some over for the test levels"
        return text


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
