"""Drawing the training worlds that a split allows."""

from collections.abc import Iterator
from heapq import merge
from itertools import chain, product
from math import ceil
from random import Random

from gw.compiler.support.jobs import JobError
from gw.compiler.world import Rule
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.combinations import number_of_combinations
from gw.worlds.datasets.builds.screening import CLOSER_LOOK_GRIDS
from gw.worlds.datasets.builds.supply import MOST_COMBINATIONS_TO_COUNT, Supply
from gw.worlds.datasets.store.novelty import Combination, Experience, Support
from gw.worlds.datasets.store.parts import PartName

_SUPPORTED_SHARE = 2 / 3


class TrainingWorlds:
    """Along a dial, `worlds` are a prefix of the `plain` ones and a prefix of the `exposed` ones.

    Every level of the dial trains on `always`, and some level on each of `ever`. `left_out` says
    why no rule is `held_out`, where that was the price of having enough worlds.
    """

    def __init__(self, supply: Supply, may_shrink: bool) -> None:
        """With `may_shrink`, the recipe's number of training worlds is only a ceiling."""
        self._supply, self._may_shrink = supply, may_shrink
        self._recipe, self._screen, self._groups = supply.recipe, supply.screen, supply.groups
        self._split = split = supply.split
        self._family, self._pool, self._names = supply.family, supply.pool, supply.names
        self.left_out: dict[PartName, str] = {}
        self._refuse_idle_rules()
        self.plain = plain = self._plain_worlds()
        self.exposed = exposed = self._training_worlds(
            split.exposed_among(len(plain))[1], exposed=True
        )
        while may_shrink and exposed and split.exposed_among(len(plain))[1] > len(exposed):
            plain.pop()
        exposed_here, exposed_at_most = split.exposed_among(size := len(plain))
        if len(exposed) < exposed_at_most:
            raise JobError(
                f"the dial of `{split.name}` needs {exposed_at_most:,} exposed worlds, "
                f"and {supply.family.name} has {len(exposed):,}; ask for fewer with --worlds"
            )
        self.always = Experience(plain[: size - exposed_at_most])
        self.ever = Experience(plain + exposed)
        self.worlds = plain[: size - exposed_here] + exposed[:exposed_here]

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
        is_large = number_of_combinations(self._pool) > MOST_COMBINATIONS_TO_COUNT
        if is_large and wanted > number_of_combinations(self._pool):
            raise JobError(
                f"{self._family.name} has at most {number_of_combinations(self._pool):,} worlds, "
                f"the combinations of its pool, and --worlds asks for {wanted:,}"
            )
        self.held_out = self._groups.held_out | self._drawn_hold_out()
        worlds = self._training_worlds(wanted, exposed=False)
        roomy = len(worlds)
        if self._may_shrink and 0 < roomy < wanted:
            return worlds[: self._leaving_tests(roomy)]
        if len(worlds) < wanted and self.held_out and not self._groups.held_out:
            self.held_out, self._supply.found = frozenset(), 0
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
        Random(self._supply.seed("hold out")).shuffle(rules)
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
        allowed = self._names - self.held_out
        if exposed or not self._groups.apart:
            return self._supply.take(
                self._trainable("exposed" if exposed else "train", allowed, exposed), count
            )

        # The larger group has nearly all the combinations, so worlds go by the share of rules.
        def paced(stream: str, rules: frozenset[str]) -> Iterator[tuple[float, Combination]]:
            for place, names in enumerate(self._trainable(stream, rules, False)):
                if names or stream == "apart":  # The bare base is in both groups.
                    yield place / max(len(rules), 1), names

        apart = self._groups.apart
        merged = merge(paced("apart", allowed & apart), paced("rest", allowed - apart))
        return self._supply.take((names for _, names in merged), count)

    def _trainable(
        self, stream: str, rules: frozenset[str], exposed: bool
    ) -> Iterator[Combination]:
        candidates = self._supply.candidates(
            stream, rules, lambda w: self._groups.exposes(w) == exposed
        )
        unseen = self.held_out if exposed else self.held_out | self._groups.rationed

        def keeps_secrets(names: Combination) -> bool:
            implied = self._screen.may_imply(names)
            return unseen.isdisjoint(implied) and (
                exposed or not self._groups.listed_pairs(implied)
            )

        return self._supply.screened(candidates, "train", keeps_secrets)

    def _shortage(self, available: int, roomy: int) -> str:
        has = f"{self._family.name} has {available:,} worlds that were found fit for training"
        if number_of_combinations(self._pool) <= MOST_COMBINATIONS_TO_COUNT:
            every = self._supply.candidates("all", self._names, lambda names: True)
            total = sum(1 for _ in self._supply.screened(every, "train", lambda names: True))
            has = f"{self._family.name} has {total:,} worlds"
            if total != available:
                has += f", of which the split `{self._split.name}` can train on {available:,}"
        text = f"{has}, too few for {self._recipe.worlds:,} training worlds."
        text = f"{text} {self._screen.failures()}".strip()
        if available:
            fitting = max(1, self._leaving_tests(roomy))
            text += f"\nhint: --worlds {fitting} leaves some over for the test levels"
        return text
