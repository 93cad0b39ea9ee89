"""Making the levels of a benchmark equally hard.

A range alone does not do it, since each level leans to its own end of the range. So every part
also holds its running mean near one target, and passes over the puzzles that would move it away.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from gw.compiler.digging import Digger
from gw.compiler.support.jobs import JobError, derive_seed
from gw.worlds.datasets.builds.screening import Screen
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import Fingerprints
from gw.worlds.datasets.store.hardness import Gauge, mismatch
from gw.worlds.datasets.store.manifest import Recipe, Role
from gw.worlds.datasets.store.novelty import Combination
from gw.worlds.datasets.store.parts import PARTS, PartName
from gw.worlds.datasets.store.staging import Staging

_PILOT_DIGS, _PILOT_HITS = 1_024, 8
_PATIENCE = 100  # Worlds in a row that miss the range, before a part gives up.
_SLACK = 0.02
# After so many refusals in a row a puzzle is taken anyway, and later worlds make up for it.
_REFUSALS = 64


class Hardness(Gauge):
    """Measures the puzzles of any world, and learns from a pilot what each level tends to."""

    def __init__(self, recipe: Recipe, diggers: Callable[[Combination], Digger]) -> None:
        super().__init__(recipe)
        self._diggers = diggers
        self._is_dial = bool(recipe.split and recipe.split.most_exposed)
        self._pilots: defaultdict[Role, list[np.ndarray]] = defaultdict(list)
        self._refused: defaultdict[Role, set[Combination]] = defaultdict(set)

    def of(self, rules: Combination, puzzles: Integers, solutions: Integers) -> Integers:
        return self.measure(self._diggers(rules), self._diggers(()), puzzles, solutions)

    def sift(
        self, screen: Screen, worlds: Iterable[Combination], role: Role
    ) -> Iterator[Combination]:
        """The worlds that have puzzles in the range often enough."""
        failures = 0
        for names in worlds:
            if self.limits:
                blanks, seed = screen.blanks(names), derive_seed("pilot", *names)
                dug = self._diggers(names).dig(
                    seed, range(_PILOT_DIGS), blanks and range(blanks[0], blanks[1] + 1)
                )
                values = self.of(names, *dug)
                if len(values := values[self.within(values)]) < _PILOT_HITS:
                    self._refused[role].add(names)
                    if (failures := failures + 1) > _PATIENCE:
                        return
                    continue
                failures = 0
                self.note(role, values)
            yield names

    def replaced(self) -> dict[Role, int]:
        return {role: len(worlds) for role, worlds in self._refused.items()}

    def note(self, role: Role, values: Integers) -> None:
        self._pilots[role].append(values.mean(axis=0))

    def targets(self) -> dict[str, float]:
        """The mean over the roles. Training changes along a dial, and the tests must not."""
        roles: list[Role] = [
            role for role in self._pilots if role != "train" or not self._is_dial
        ] or [*self._pilots]
        means = np.mean([np.mean(self._pilots[role], axis=0) for role in roles] or [[]], axis=0)
        return dict(zip(self.limits, means.round(4).tolist(), strict=True))


class Balance:
    """Each part's totals so far. `state` goes into the bookmark, so that a build can resume."""

    def __init__(self, staging: Staging) -> None:
        self._staging, self._targets = staging, staging.plan.matched
        keys = (f"{part} {name}" for part in PARTS for name in (*self._targets, "rows", "refused"))
        self.state = {key: staging.bookmark.get(key, 0) for key in keys if self._targets}

    def restart(self) -> None:
        """A stream's refusals are its own."""
        self.state |= {key: 0 for key in self.state if key.endswith("refused")}

    def pick(
        self, part: PartName, values: Integers, most: int, hashes: Fingerprints | None = None
    ) -> Integers:
        """Up to `most` places in `values`, shaped (units, rows, measures), with distinct hashes."""
        if not self._targets:
            return np.arange(min(most, len(values)))
        means, size = list(self._targets.values()), values.shape[1]
        totals = [self.state[f"{part} {name}"] for name in self._targets]
        rows, refused = self.state[f"{part} rows"], self.state[f"{part} refused"]

        def strain(totals: list[int], rows: int) -> float:
            return sum(
                max(abs(total - mean * rows) / max(_SLACK * mean * rows, 0.5) - 1, 0) ** 2
                for total, mean in zip(totals, means, strict=True)
            )

        picks: dict[int, int] = {}
        now, keys = strain(totals, rows), range(len(values)) if hashes is None else hashes.tolist()
        for place, (key, added) in enumerate(zip(keys, values.sum(axis=1).tolist(), strict=True)):
            if len(picks) == most:
                break
            if key in picks:
                continue
            after = [total + value for total, value in zip(totals, added, strict=True)]
            if (then := strain(after, rows + size)) > now and refused < _REFUSALS:
                refused += 1
            else:
                picks[key] = place
                totals, rows, now, refused = after, rows + size, then, 0
        self.state[f"{part} refused"] = refused
        return np.array(list(picks.values()), np.int64)

    def count(self, part: PartName, values: Integers) -> None:
        """Add the units that were in fact kept."""
        for name, total in zip(self._targets, values.sum(axis=(0, 1)).tolist(), strict=True):
            self.state[f"{part} {name}"] += total
        if self._targets:
            self.state[f"{part} rows"] += values.shape[0] * values.shape[1]

    def refuse_mismatch(self) -> None:
        for level in (part for part in PARTS if self._targets and part.startswith("L")):
            totals = {name: self.state[f"{level} {name}"] for name in self._targets}
            if fault := mismatch(level, self.state[f"{level} rows"], totals, self._targets):
                raise JobError(
                    f"the levels cannot be made equally hard: {fault};"
                    " ask for a narrower range or more --test-puzzles, with --force"
                )
