"""Every rule of the language's forms that all the grids obey, and which other grids obey each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import comb, log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gw.compiler.digging.listing import Grids
from gw.compiler.grid import Board
from gw.compiler.support.jobs import Deadline
from gw.worlds.induction.measures import Form, Measure, Numbers, measures
from gw.worlds.induction.scopes import Scope

# A candidate is listed if its evidence may come within so many bits of its place and value.
_SLACK, _LEAST_EVIDENCE = 4, 2.5
_FEWEST_IN_A_SET = 3
_ZERO = 1.5  # The bits that name it. Any other value is one among all that occur.
_AT_ONCE = 1 << 23

# How rules are expected to repeat: the weight of a new family, and of a new kind within a family.
_NEW_FAMILY, _NEW_KIND = 0.55, 2.0
_ONE_MORE = 1.1  # Over 1, since a missing rule loses more puzzles than a spurious one.


class Candidate(NamedTuple):
    """The measure of each of the scope's tuples is from `low` to `high`, and not `banned`."""

    scope: Scope
    measure: Measure
    form: Form
    low: int
    high: int
    banned: Sequence[int]


class _Block(NamedTuple):
    """The candidates of one measure. Each has a run of tests, which `starts` marks.

    A test fails if the number of its tuple is at most `spans` past `firsts`, counted in 16 bits.
    """

    measure: Measure
    tuples: Numbers
    starts: Numbers
    tested: Numbers
    firsts: Numbers
    spans: Numbers


class Candidates:
    """`usual` are some grids of the base, which show what the measures could have been."""

    def __init__(
        self, board: Board, scopes: Iterable[Scope], grids: Grids, usual: Grids, deadline: Deadline
    ) -> None:
        self._filler, self._grids = len(board.symbols), len(grids)
        self._listed: list[Candidate] = []
        self._blocks: list[_Block] = []
        self._prices: list[tuple[float, ...]] = []
        self._labels: dict[object, int] = {}
        groups: defaultdict[tuple[Any, int], list[Scope]] = defaultdict(list)
        for scope in scopes:
            groups[scope.sort, max(map(len, scope.tuples))].append(scope)
        places = Counter((s.kind, s.sort) for group in groups.values() for s in group)
        shown, others = self._filled(grids), self._filled(usual)
        for (sort, size), group in groups.items():
            rows: dict[tuple[int, ...], int] = {}
            members = np.array([rows.setdefault(t, len(rows)) for s in group for t in s.tuples])
            tuples = np.array([(*t, *[board.size] * (size - len(t))) for t in rows])
            starts = np.cumsum([0, *(len(scope.tuples) for scope in group)])
            ways = np.array([s.kind.places or places[s.kind, s.sort] for s in group], np.float64)
            for measure in measures(board, sort, size):
                deadline.check()
                numbers = measure.of(shown, tuples), measure.of(others, tuples)
                found = list(self._fitting(measure, *numbers, members, starts, np.log2(ways)))
                if found:
                    self._add(measure, group, found, tuples, members, starts, ways)
        self._ends = np.cumsum([0, *(len(block.starts) - 1 for block in self._blocks)])
        self._table = np.array(self._prices, np.float64).reshape(-1, 7).T
        self.families = self._table[0]

    def __len__(self) -> int:
        return len(self._listed)

    def __getitem__(self, index: int) -> Candidate:
        return self._listed[index]

    def _filled(self, grids: Grids) -> Numbers:
        return np.vstack([grids.T, np.full(len(grids), self._filler)]).astype(np.intp)

    def _fitting(
        self,
        measure: Measure,
        shown: Numbers,
        usual: Numbers,
        members: Numbers,
        starts: Numbers,
        place_bits: Numbers,
    ) -> Iterator[tuple[int, Form, int, int, Sequence[int], float]]:
        """Each scope's number, a form, its bounds and banned values, and the bits to name those."""
        lows = np.minimum.reduceat(shown.min(axis=1)[members], starts[:-1])
        highs = np.maximum.reduceat(shown.max(axis=1)[members], starts[:-1])
        is_fixed = (lows == highs) & ((lows == 1) | (measure.opposite != "-"))
        if len(measure.forms) == 1 and not is_fixed.any():
            return
        least = int(min(lows.min(), usual.min()))
        values = np.arange(least, int(max(highs.max(), usual.max())) + 1)

        def tally(numbers: Numbers) -> Numbers:
            codes = numbers + (np.arange(len(numbers)) * len(values) - least)[:, None]
            counts = np.bincount(codes.ravel(), minlength=len(numbers) * len(values))
            return np.add.reduceat(counts.reshape(len(numbers), -1)[members], starts[:-1])

        seen, rates = tally(shown), tally(usual) / usual.shape[1]
        unseen = (seen == 0) * rates * (values >= 0 if measure.family == "neighbours" else 1)
        choices = ((seen > 0) | (rates > 0)).sum(axis=1)
        value_bits = np.log2(choices) * (measure.opposite != "-")
        # No more grids can break a rule than the mean number of places where one does.
        needed = np.maximum(place_bits + value_bits - _SLACK, _LEAST_EVIDENCE)
        enough = np.minimum(1 - 2 ** (-needed / self._grids), 0.9)
        below = (unseen * (values < lows[:, None])).sum(axis=1)
        above = (unseen * (values > highs[:, None])).sum(axis=1)
        wanted: dict[Form, NDArray[np.bool_]] = {
            "==": is_fixed & (below + above >= enough),
            "<=": (above >= enough) & ((lows < highs) | (below > 0)),
            ">=": (below >= enough) & ((lows < highs) | (above > 0)),
            "..": (lows < highs) & (np.minimum(below, above) >= enough / 2),
        }
        for form in (form for form in wanted if form in measure.forms):
            for at in np.flatnonzero(wanted[form]).tolist():
                low = -(2**15) if form == "<=" else int(lows[at])
                high = 2**15 - 1 if form == ">=" else int(highs[at])
                bits = value_bits[at] * (1 + 0.5 * (form == ".."))
                if low == high == 0:  # Of two conditions that say the same, the unnegated wins.
                    bits = min(bits, _ZERO) + 0.001
                yield at, form, low, high, (), bits
        if "!=" in measure.forms:
            for at, code in np.argwhere(unseen >= enough[:, None]).tolist():
                yield at, "!=", 0, 0, (least + code,), value_bits[at]
        if "in" in measure.forms:
            missing = (unseen > 0).sum(axis=1)
            is_set = (missing >= np.maximum(_FEWEST_IN_A_SET, choices / 3)) & (
                unseen.sum(axis=1) >= enough
            )
            # Where values were seen just once, others are likely to be missing by chance.
            is_set &= (8 * (seen == 1).sum(axis=1) <= choices - missing) | (
                measure.family == "symbol"
            )
            for at in np.flatnonzero(is_set).tolist():
                banned = values[unseen[at] > 0].tolist()
                yield at, "in", 0, 0, banned, value_bits[at] + log2(comb(choices[at], len(banned)))

    def _add(
        self,
        measure: Measure,
        group: Sequence[Scope],
        found: Sequence[tuple[int, Form, int, int, Sequence[int], float]],
        tuples: Numbers,
        members: Numbers,
        starts: Numbers,
        ways: Numbers,
    ) -> None:
        bans, counts = [], []
        for at, form, low, high, banned, bits in found:
            scope = group[at]
            self._listed.append(Candidate(scope, measure, form, low, high, banned))
            own = [(at, value, 0) for value in banned] or [(at, high + 1, low - high - 2)]
            bans += own
            counts.append(len(own) * len(scope.tuples))
            family = measure.family, "<=" if form == ">=" else form
            keys = family, (family, scope.kind), (family, id(scope))
            labels = [self._labels.setdefault(key, len(self._labels)) for key in keys]
            shares = 2 ** -(measure.bits + measure.forms[form]), 2**-scope.kind.bits
            self._prices.append((*labels, *shares, ways[at], bits + log2(measure.choices)))
        scopes, firsts, spans = np.array(bans).T
        lengths = np.diff(starts)[scopes]
        tested = members[_runs(starts[scopes], lengths)]
        firsts, spans = (np.repeat(each.astype(np.uint16), lengths) for each in (firsts, spans))
        self._blocks.append(_Block(measure, tuples, np.cumsum([0, *counts]), tested, firsts, spans))

    def costs(self, indexes: Numbers, taken: Iterable[int]) -> Numbers:
        """The bits that each would add to the text of the rules that are taken.

        A rule is cheaper for each other one of its family, its kind of scope and its very scope.
        This is a Chinese restaurant process, but a new family costs more where families repeat.
        """
        *labels, family_share, kind_share, places, bits = self._table[:, indexes]
        others = self._table[:3, list(taken)]
        family, kind, scope = (
            (own[:, None] == used).sum(axis=1) for own, used in zip(labels, others, strict=True)
        )
        variety = (len(set(others[0])) + 1) / (len(others[0]) + 1)
        rate = _ONE_MORE * (family + _NEW_FAMILY * family_share * variety)
        rate *= (kind + _NEW_KIND * kind_share) / (family + _NEW_KIND)
        rate *= (scope + 1) / (kind + places)
        return bits - np.log2(rate)  # type: ignore[no-any-return]

    def broken(self, indexes: Numbers, grids: Grids) -> tuple[Numbers, Numbers]:
        """For ascending candidates, a bit for each grid that breaks it. The grids come in 64s.

        Also the bits that it would tell of one grid, if its tests were independent.
        """
        filled, cuts = self._filled(grids), np.searchsorted(indexes, self._ends)
        masks, bits = [np.empty((0, len(grids) // 64), np.uint64)], [np.empty(0)]
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            block = self._blocks[number]
            own = indexes[cuts[number] : cuts[number + 1]] - self._ends[number]
            sizes = np.diff(block.starts)[own]
            parts = min(len(own), 1 + int(sizes.sum()) * len(grids) // _AT_ONCE)
            for some, lengths in zip(
                np.array_split(own, parts), np.array_split(sizes, parts), strict=True
            ):
                tests = _runs(block.starts[some], lengths)
                used, rows = np.unique(block.tested[tests], return_inverse=True)
                numbers = block.measure.of(filled, block.tuples[used]).view(np.uint16)[rows]
                numbers -= block.firsts[tests, None]
                failed = np.packbits(numbers <= block.spans[tests, None], axis=1).view(np.uint64)
                passed = 1 - np.bitwise_count(failed).sum(axis=1) / (len(grids) + 1)
                starts = np.cumsum(lengths) - lengths
                masks.append(np.bitwise_or.reduceat(failed, starts))
                bits.append(-np.add.reduceat(np.log2(passed), starts))
        return np.concatenate(masks), np.concatenate(bits)


def _runs(starts: Numbers, lengths: Numbers) -> Numbers:
    """The numbers from each start on, so many of each, joined."""
    offsets = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return np.asarray(offsets + np.arange(len(offsets)))
