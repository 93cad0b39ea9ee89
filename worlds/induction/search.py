"""The search for the rules that make the grids shortest to describe, their own text included.

A grid of a world takes log2 of the number of its grids. So a rule saves, for each grid shown, log2
of the share of grids that it rules out, given all the other rules. Sampling measures that share.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from math import inf, sqrt
from typing import NamedTuple, TypeAlias

import numpy as np

from gw.compiler.digging.listing import Grids
from gw.worlds.induction.candidates import Candidates
from gw.worlds.induction.measures import Numbers

Taken: TypeAlias = frozenset[int]  # Of the candidates.

MOST_RULES = 100
_FEW, _MANY = 256, 1_536  # Grids to draw for a clear case, and for a close one.
_SHORTLIST, _PLAINEST, _CROWD, _MOST_TRIALS = 100, 6, 20_000, 40
_RIVAL, _DOUBT = 5.0, 2.0  # In bits.


class Verdict(NamedTuple):
    """`chance` is the share of grids that obey a rule, among those drawn under the others."""

    chance: float
    evidence: float
    cost: float

    @property
    def margin(self) -> float:
        return self.evidence - self.cost


class Search:
    """Adds the best rule while one pays, drops those that no longer do, and tries exchanges.

    `draw` gives up to so many grids of the base with some candidates, in a multiple of 64.
    """

    def __init__(
        self, candidates: Candidates, draw: Callable[[Taken, int], Grids], shown: int
    ) -> None:
        self._candidates, self._draw, self._shown = candidates, cache(draw), shown
        self._ranked, self.verdict = cache(self._rank), cache(self._judge)
        self._implied: dict[Taken, Numbers] = {}
        self._clear = 2.5 * shown / sqrt(_FEW) + 3  # A margin that few grids settle.
        self._useful = self._worth_trying()

    def run(self) -> Taken:
        taken = self._settled(frozenset())
        tried = {taken}
        while len(tried) < _MOST_TRIALS:
            if (trial := next((t for t in self._trials(taken) if t not in tried), None)) is None:
                break
            tried.add(trial)
            if self._saving(taken, trial, _FEW) > -2 and self._saving(taken, trial, _MANY) > 0.3:
                tried.add(taken := self._settled(trial))
        return taken

    def doubts(self, taken: Taken) -> list[int]:
        """The candidates that just fail to pay, best first."""
        return [i for i, v in self._ranked(taken, _MANY, -1).items() if v.margin > -_DOUBT]

    def _worth_trying(self) -> Numbers:
        """The candidates, less those that a cheaper and very strong one implies.

        No sample can rank very strong rules, and a wrong guess leads to worlds that are slow to
        draw from: lines with equal sums, say, where `distinct rows + cols` says more in less.
        """
        alone, left = frozenset[int](), np.arange(len(self._candidates))
        costs, strong = self._candidates.costs(left, alone), left[self._chances(left, alone) == 0]
        for _ in range(_PLAINEST):
            if not strong.size:
                break
            plain = int(strong[costs[strong].argmin()])
            dearer = left[(costs[left] >= costs[plain]) & (left != plain)]
            left = np.setdiff1d(left, dearer[self._chances(dearer, alone | {plain}) == 1])
            strong = np.intersect1d(strong[strong != plain], left)
        return left

    def _chances(self, indexes: Numbers, taken: Taken) -> Numbers:
        return self._weighed(*self._candidates.broken(indexes, self._draw(taken, _FEW)))[0]

    def _settled(self, taken: Taken) -> Taken:
        visited = set()
        while taken not in visited:
            visited.add(taken)
            taken = self._pruned(self._grown(taken, _MANY))
        return taken

    def _grown(
        self, taken: Taken, grids: int, banned: int = -1, family: int = -1, longest: float = inf
    ) -> Taken:
        """With each further rule that pays, but not the `banned` one, nor any of this `family`."""
        while len(taken) < MOST_RULES and (longest == inf or self._length(taken) < longest):
            for size, least in ((_FEW, self._clear), (grids, 0)):
                ranked = self._ranked(taken, size, family).items()
                if (
                    best := next((i for i, v in ranked if i != banned and v.margin > least), -1)
                ) >= 0:
                    taken |= {best}
                    break
            else:
                break
        return taken

    def _pruned(self, taken: Taken) -> Taken:
        for index in sorted(taken, key=lambda i: (self.verdict(i, taken - {i}).margin, i)):
            if self.verdict(index, taken - {index}).margin >= 0:
                break
            taken -= {index}
        return taken

    def _trials(self, taken: Taken) -> Iterator[Taken]:
        """Other texts that may be shorter, though no one rule more or less makes them so."""
        own = {index: self.verdict(index, taken - {index}) for index in sorted(taken)}
        covered: dict[int, list[int]] = {}
        for index, verdict in own.items():
            others = taken - {index}
            rivals = {i: v for i, v in self._ranked(others, _FEW, -1).items() if i != index}
            for rival in (i for i, v in rivals.items() if v.chance < 1.2 * verdict.chance + 0.01):
                covered.setdefault(rival, []).append(index)
            # A rival in its place, unless that just says the same at more length.
            for rival, v in rivals.items():
                is_same = 0 < v.chance == verdict.chance and v.cost >= verdict.cost
                if v.margin > max(verdict.margin - _RIVAL, -_DOUBT) and not is_same:
                    yield self._grown(others | {rival}, _FEW, index)
                    break
            # Without it and the rules that only it makes cheap.
            margins = {i: own[i].evidence - self._cost(i, others - {i}) for i in others}
            if verdict.margin + 2 * sum(min(margin, 0) for margin in margins.values()) < 0:
                yield self._pruned(others)
        for rival, some in covered.items():  # One rule for several.
            rest = taken.difference(some)
            if len(some) > 1 and self._length(rest | {rival}) < self._length(taken):
                yield rest | {rival}
        # Among very strong rules the order is a guess, so each one's family is left out in turn.
        families, alone = self._candidates.families, frozenset[int]()
        strong = (index for index in own if self._tested([index], alone, _FEW)[0] < 1 / _FEW)
        for family in sorted({int(families[index]) for index in strong}):
            rest = frozenset(index for index in taken if families[index] != family)
            trial = self._grown(rest, _FEW, family=family, longest=2 * self._length(taken))
            if self._tested(taken - trial, trial, _FEW)[0] > 0.2:
                yield self._pruned(trial)
        near = self._ranked(taken, _MANY, -1)
        for first in list(near)[:6]:  # Rules that only pay together.
            costs = self._candidates.costs(np.array(list(near)), taken | {first})
            further = [
                v.evidence - c for (i, v), c in zip(near.items(), costs, strict=True) if i != first
            ]
            if near[first].margin + 2 * sum(max(margin + 1, 0) for margin in further) > 0:
                yield self._grown(taken | {first}, _MANY)

    def _cost(self, index: int, others: Iterable[int]) -> float:
        return float(self._candidates.costs(np.array([index]), others)[0])

    def _length(self, taken: Taken) -> float:
        return sum(self._cost(index, (i for i in taken if i < index)) for index in sorted(taken))

    def _saving(self, before: Taken, after: Taken, grids: int) -> float:
        """By how many bits the second describes the grids more briefly."""
        gained, lost = (
            self._tested(b - a, a, grids)[1] for a, b in ((before, after), (after, before))
        )
        return gained - lost + self._length(before) - self._length(after)

    def _judge(self, index: int, others: Taken) -> Verdict:
        rough = Verdict(*self._tested([index], others, _FEW), self._cost(index, others))
        if rough.margin > self._clear or rough.chance == 1:
            return rough
        return Verdict(*self._tested([index], others, _MANY), rough.cost)

    def _tested(self, indexes: Iterable[int], taken: Taken, size: int) -> tuple[float, float]:
        """The chance that a grid under the taken rules obeys all of these, and the evidence."""
        if not (indexes := sorted(indexes)):
            return 1, 0
        masks, bits = self._candidates.broken(np.array(indexes), self._draw(taken, size))
        chance, evidence = self._weighed(np.bitwise_or.reduce(masks, keepdims=True), bits.max())
        return float(chance[0]), float(evidence[0])

    def _rank(self, taken: Taken, size: int, family: int) -> dict[int, Verdict]:
        """The most promising candidates outside one family, best first."""
        indexes = self._useful[self._candidates.families[self._useful] != family]
        if len(indexes) > _CROWD:  # What follows from some of the rules follows from all.
            idle = [implied for some, implied in self._implied.items() if some < taken]
            indexes = np.setdiff1d(indexes, max(idle, key=len, default=[]))
        if size > _FEW:
            indexes = np.array(sorted(self._ranked(taken, _FEW, family)), np.intp)
        chance, evidence = self._weighed(*self._candidates.broken(indexes, self._draw(taken, size)))
        costs = self._candidates.costs(indexes, taken)
        self._implied.setdefault(taken, indexes[chance == 1])
        best = np.argsort((costs - evidence).round(6), kind="stable")
        best = best[chance[best] < 1][:_SHORTLIST]
        rows = np.column_stack([chance, evidence, costs])[best].tolist()
        return {i: Verdict(*row) for i, row in zip(indexes[best].tolist(), rows, strict=True)}

    def _weighed(self, masks: Numbers, bits: Numbers) -> tuple[Numbers, Numbers]:
        """Each rule's chance, and the evidence by Fisher's test, given the grids that break it."""
        drawn, broken = 64 * masks.shape[1], np.bitwise_count(masks).sum(axis=1, dtype=np.intp)
        steps = np.log2(1 + self._shown / np.arange(drawn, 0, -1))
        # Past what a sample can measure, a rule counts for half of what its parts say one by one.
        beyond = self._shown * bits / 2 * (broken == drawn)
        return 1 - broken / drawn, np.maximum(np.append(0, np.cumsum(steps))[broken], beyond)
