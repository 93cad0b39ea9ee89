"""What each rule of a family's pool does to the base."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from gw.compiler.counting import count
from gw.compiler.digging import Digger
from gw.compiler.engines.choice import AutoEngine
from gw.compiler.engines.clues import denial
from gw.compiler.engines.interface import EngineName
from gw.compiler.queries.inferring import obedience, pool_of
from gw.compiler.support.jobs import Deadline, OutOfTime, Progress
from gw.compiler.support.text_tables import text_table
from gw.compiler.world import Description, Rule, World, spelt

Status: TypeAlias = Literal["narrows", "impossible", "implied", "same", "unknown"]

_SAMPLE, _SAMPLE_STEP = 2_000, 50
_SECONDS_TO_SAMPLE, _SECONDS_TO_COUNT_BASE, _SECONDS_TO_COUNT = 3.0, 3.0, 0.5
_SECONDS_A_PROOF = 10.0


@dataclass(frozen=True, slots=True)
class PoolRule:
    """`share` is that of the base's grids which obey it: `exact`, or among `sampled` grids.

    `same_as` names the first rule that leaves the same grids. Each status but `unknown` is proved.
    """

    name: str
    tokens: tuple[Description, ...]
    status: Status = "unknown"
    same_as: str | None = None
    share: float | None = None
    exact: bool = False
    sampled: int = 0


def survey(
    family: World, engine: EngineName, deadline: Deadline, progress: Progress
) -> tuple[PoolRule, ...]:
    """The pool's rules, in slot order. The base must have a grid."""
    surveyor = _Surveyor(replace(family, givens=None), engine, deadline, progress)
    with suppress(OutOfTime):
        surveyor.run()
    return tuple(surveyor.found.values())


class _Surveyor:
    """Grids refute nearly every suspicion at once, and a solver settles the rest."""

    def __init__(
        self, family: World, engine: EngineName, deadline: Deadline, progress: Progress
    ) -> None:
        self._family, self._engine = family, engine
        self._deadline, self._progress = deadline, progress
        self._rules = pool_of(family).instances
        self._judge = AutoEngine(family, hard=engine)
        self.found = {rule.name: PoolRule(rule.name, rule.descriptions) for rule in self._rules}

    def run(self) -> None:
        grids = self._sample()
        sampled, narrowing = len(grids), set[str]()
        for rule, obeys in zip(self._each("trying"), obedience(self._family, grids).T, strict=True):
            self._note(rule, share=float(obeys.mean()), sampled=sampled)
            try:
                if obeys.all() and self._grid(denial(rule, self._family.board)) is None:
                    self._note(rule, status="implied", share=1.0, exact=True, sampled=0)
                elif not obeys.any() and (witness := self._grid(rule)) is None:
                    self._note(rule, status="impossible", share=0.0, exact=True, sampled=0)
                else:
                    narrowing.add(rule.name)
                    grids += [] if obeys.any() or witness is None else [witness]
            except OutOfTime:
                self._deadline.check()
        self._find_same(grids, narrowing)
        self._count()

    def _sample(self) -> list[Sequence[int]]:
        digger = Digger(
            self._family, engine=self._engine, deadline=self._deadline, expected=_SAMPLE
        )
        grids: list[Sequence[int]] = [*digger.sample(0, range(1)).tolist()]
        enough = Deadline.after(_SECONDS_TO_SAMPLE)
        while len(grids) < _SAMPLE and enough.remaining:
            self._progress(len(grids), _SAMPLE, "sampling the base")
            grids += digger.sample(0, range(len(grids), _SAMPLE)[:_SAMPLE_STEP]).tolist()
        return grids

    def _find_same(self, grids: list[Sequence[int]], narrowing: set[str]) -> None:
        alike: defaultdict[bytes, list[Rule]] = defaultdict(list)
        verdicts = obedience(self._family, np.array(grids)).T
        for rule, obeys in zip(self._each("comparing"), verdicts, strict=True):
            if rule.name not in narrowing:
                continue
            earlier = alike[obeys.tobytes()]
            try:
                same = next((other for other in earlier if self._are_same(rule, other)), None)
            except OutOfTime:
                self._deadline.check()
                continue
            if same is None:
                earlier.append(rule)
                self._note(rule, status="narrows")
            else:
                self._note(rule, status="same", same_as=same.name)

    def _are_same(self, first: Rule, second: Rule) -> bool:
        ways = (first, second), (second, first)
        return all(self._grid(a, denial(b, self._family.board)) is None for a, b in ways)

    def _count(self) -> None:
        """Exact shares where they are quick. One slow instance spares the others of its kind."""
        whole, slow = self._grids(self._family, _SECONDS_TO_COUNT_BASE), set()
        for rule in self._each("counting") if whole else ():
            if whole and not self.found[rule.name].exact and rule.kind not in slow:
                left = self._grids(self._family.with_rules([rule.name]), _SECONDS_TO_COUNT)
                if left is None:
                    slow.add(rule.kind)
                else:
                    self._note(rule, share=left / whole, exact=True, sampled=0)

    def _grids(self, world: World, seconds: float) -> int | None:
        counted = count(world, timeout=min(seconds, self._deadline.remaining))
        return counted.count if counted.exact else None

    def _grid(self, *rules: Rule) -> Sequence[int] | None:
        soon = Deadline.after(min(_SECONDS_A_PROOF, self._deadline.remaining))
        return self._judge.decide(list(rules), soon).solution

    def _each(self, note: str) -> Iterator[Rule]:
        for place, rule in enumerate(self._rules):
            self._deadline.check()
            self._progress(place, len(self._rules), f"{note} {rule.name}")
            yield rule

    def _note(self, rule: Rule, **facts: object) -> None:
        self.found[rule.name] = replace(self.found[rule.name], **facts)  # type: ignore[arg-type]


def survey_text(rules: Sequence[PoolRule]) -> str:
    rows = [(rule.name, spelt(rule.tokens), _share(rule), _remark(rule)) for rule in rules]
    lines = [text_table((f"pool of {len(rules)}", "tokens", "grids left", ""), rows, right=(2,))]
    if sampled := max(rule.sampled for rule in rules):
        lines.append(f"A share after ~ or < is an estimate, from {sampled:,} grids of the base.")
    return "\n".join(lines)


def _share(rule: PoolRule) -> str:
    if rule.share is None:
        return "-"
    if rule.exact:
        return f"{100 * rule.share:.3g}%"
    return f"~{100 * rule.share:.3g}%" if rule.share else f"<{100 / rule.sampled:.2g}%"


def _remark(rule: PoolRule) -> str:
    return {
        "narrows": "",
        "impossible": "impossible: no grid of the base obeys it",
        "implied": "implied by the base",
        "same": f"the same as {rule.same_as}",
        "unknown": "unknown: the time ran out",
    }[rule.status]
