"""Writing a benchmark of twins, one circle of partners at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gw.compiler.support.jobs import JobError
from gw.worlds.datasets.builds.matching import Balance
from gw.worlds.datasets.builds.row_digging import Stream, Work, account
from gw.worlds.datasets.builds.twin_search import Candidate, Twins, TwinSearch, joined
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.fingerprints import FingerprintSet, fingerprints
from gw.worlds.datasets.store.novelty import name_of
from gw.worlds.datasets.store.parts import PARTS, PartName
from gw.worlds.datasets.store.sides import side_of_part
from gw.worlds.datasets.store.staging import Staging

# A couple has run out once this many rounds in a row bring fewer new twins than that.
_FRUITLESS_ROUNDS = 6


class TwinFiller:
    """No givens stand in two pairs. The rows of a world stay together, as in any dataset."""

    def __init__(self, staging: Staging, search: TwinSearch, work: Work) -> None:
        self._staging, self._search, self._work = staging, search, work
        self._worlds = staging.plan.worlds
        self._balance = Balance(staging)
        self._taken = FingerprintSet()
        for part in PARTS:
            for puzzles in staging.blocks(part, "puzzles"):
                self._taken.add(fingerprints(puzzles))

    def fill(self, streams: Sequence[Stream]) -> None:
        """A circle gives each part the rows that the streams want of its first world."""
        wanted: defaultdict[int, dict[PartName, int]] = defaultdict(dict)
        for stream in streams:
            wanted[stream.world].update(stream.rows)
        circles = list(self._circles(list(wanted)))
        planned: Counter[PartName] = Counter()
        for circle in circles:
            planned.update({part: rows * len(circle) for part, rows in wanted[circle[0]].items()})
        self._total = planned.total()
        first = self._staging.bookmark.get("circles", 0)
        for number, circle in enumerate(circles[first:], first + 1):
            parts = {part: self._rows(circle, part, n) for part, n in wanted[circle[0]].items()}
            self._staging.add_rows(parts, {"circles": number, **self._balance.state})
        self._balance.refuse_mismatch()
        account(self._staging, planned)

    def _circles(self, order: list[int]) -> Iterator[list[int]]:
        done: set[int] = set()
        for first in (index for index in order if index not in done):
            circle = [first]
            for member in circle:
                circle += [other for other in self._worlds[member].partners if other not in circle]
            done.update(circle)
            yield sorted(circle)

    def _rows(self, circle: list[int], part: PartName, rows: int) -> list[Integers]:
        worlds, pieces = self._worlds, []
        couples = [(one, other) for one in circle for other in worlds[one].partners if one < other]
        for turn, couple in enumerate(couples):
            ways = max(len(worlds[index].partners) for index in couple)
            # Rounding up and down in turn gives a circle of three all the rows that it can have.
            share = max((rows + (ways - 1) * (1 - turn % 2)) // ways, 1)
            twins = self._twins(couple, part, share)
            for index, solutions in zip(couple, twins[1:], strict=True):
                pieces.append((twins.puzzles, solutions, np.full(len(solutions), index)))
        columns = [np.concatenate(column) for column in zip(*pieces, strict=True)]
        for index in set(circle).difference(columns[-1].tolist()):
            if part == "train":
                raise JobError(
                    f"{name_of(worlds[index].rules)} has no twins for training that others have"
                    " not taken; ask for a smaller --puzzles or a wider --blanks, with --force"
                )
        order = np.argsort(columns[-1], kind="stable")
        return [column[order] for column in columns]

    def _twins(self, couple: tuple[int, int], part: PartName, missing: int) -> Twins:
        one, other = (self._candidate(index) for index in couple)
        side = side_of_part(part) if self._staging.plan.recipe.strict else None
        found, counts = [], []
        ends = sorted((one, other))
        self._balance.restart()
        for twins in self._search.rounds(ends[0], ends[1], side):
            self._work.deadline.check()
            hashes = fingerprints(twins.puzzles)
            rows = np.flatnonzero(~self._taken.holds(hashes))
            counts.append(len(rows))
            values = self._search.measure(ends[0], ends[1], twins.take(rows))
            picks = self._balance.pick(part, values, missing)
            self._balance.count(part, values[picks])
            rows = rows[picks]
            self._taken.add(hashes[rows])
            found.append(twins.take(rows))
            self._work.progress(self._staging.all_rows, self._total, "finding twins")
            lately = counts[-_FRUITLESS_ROUNDS:]
            if (
                not (missing := missing - len(rows))
                or sum(lately) < len(lately) == _FRUITLESS_ROUNDS
            ):
                break
        twins = joined(found)
        return twins if one < other else Twins(twins.puzzles, twins.second, twins.first)

    def _candidate(self, index: int) -> Candidate:
        world = self._worlds[index]
        assert world.blanks
        return Candidate(world.rules, world.blanks, world.needs)
