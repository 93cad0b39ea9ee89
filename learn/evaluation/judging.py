"""The level of a world for one run: what it has that no training world had, in any wording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from gw.compiler.digging import Digger
from gw.compiler.evaluator import obeyed
from gw.compiler.grid import Board
from gw.compiler.queries.inferring import implies
from gw.compiler.support.jobs import Deadline, OutOfTime
from gw.compiler.world import Rule, World
from gw.learn.evaluation.batches import Array

_WITNESSES = 32  # Grids of each training world, which refute most implications without a solver.
_SECONDS_A_PROOF = 10.0


def look_alike(first: Board, second: Board) -> bool:
    """A model reads places in the alphabet, so what the symbols are called is nothing to it."""
    return len({(board.height, board.width, len(board.symbols)) for board in (first, second)}) == 1


class Judge:
    """Knows a rule by the grids that obey it or, on a board of another size, by its name.

    `worlds` holds the rules that each training world added to `family`, or None if that is unknown.
    `earlier` holds the training worlds of the runs that it started from.
    """

    def __init__(
        self,
        family: World,
        worlds: list[tuple[str, ...]] | None,
        board: Board,
        earlier: Sequence[World] = (),
    ) -> None:
        self._by_name = not look_alike(family.board, board)
        self._unrecorded = worlds is None and not self._by_name
        self._can_prove = not self._by_name
        if family.added or family.pool is None:
            self._trained = [family]
        elif worlds is None:  # Any of its worlds may have been trained on, so none is called new.
            self._trained, self._can_prove = [replace(family, added=family.pool.instances)], False
        else:
            self._trained = [family.with_rules(names) for names in worlds]
        self._trained += earlier
        self._contents = [self._content(world.rules) for world in self._trained]
        self._unrefuted: dict[str, Array] = {}
        self._proved: dict[tuple[int, str], bool] = {}
        self._met: dict[tuple[str, ...], bool] = {}

    def verdict(self, world: World, grids: Array) -> tuple[str, tuple[str, ...]]:
        """The level of a world that has these grids, and its rules that training never held."""
        known = tuple(rule for rule in world.rules if self._have_met(rule))
        rest = replace(world, base=known, added=())
        if new := [r.name for r in world.rules if r not in known and not self._follows(rest, r)]:
            return "L3", tuple(new)
        if not all(self._have_met(*pair) for pair in combinations(known, 2)):
            return "L2", ()
        return "L0" if self._unrecorded or self._was_trained(rest, grids) else "L1", ()

    def _was_trained(self, world: World, grids: Array) -> bool:
        if self._by_name:
            return False
        symbols = len(world.board.symbols)
        return self._content(world.rules) in self._contents or any(
            obeyed(self._trained[place].constraints, grids, symbols).all()
            and all(self._follows(world, rule) for rule in self._trained[place].rules)
            for place in self._holders(world.rules)
        )

    def _have_met(self, *rules: Rule) -> bool:
        if (names := tuple(rule.name for rule in rules)) not in self._met:
            self._met[names] = next(self._holders(rules), None) is not None
        return self._met[names]

    def _holders(self, rules: Sequence[Rule]) -> Iterator[int]:
        """The training worlds in which all these rules hold, first those that state them."""
        content = self._content(rules)
        stating = [place for place, stated in enumerate(self._contents) if content <= stated]
        yield from stating
        if self._can_prove and rules:
            unrefuted = np.logical_and.reduce([self._may_hold(rule) for rule in rules])
            for place in np.setdiff1d(np.flatnonzero(unrefuted), stating).tolist():
                if all(self._holds(place, rule) for rule in rules):
                    yield place

    def _may_hold(self, rule: Rule) -> Array:
        """For each training world, whether all its witnesses obey the rule."""
        if rule.name not in self._unrefuted:
            symbols = len(self._trained[0].board.symbols)
            verdicts = obeyed(rule.constraints, self._witnesses, symbols)
            self._unrefuted[rule.name] = np.all(verdicts.reshape(-1, _WITNESSES), axis=1)
        return self._unrefuted[rule.name]

    def _holds(self, place: int, rule: Rule) -> bool:
        if (place, rule.name) not in self._proved:
            self._proved[place, rule.name] = self._follows(self._trained[place], rule)
        return self._proved[place, rule.name]

    def _follows(self, world: World, rule: Rule) -> bool:
        """Only a grid that breaks a rule shows it to be new, so a proof cut short does not."""
        if self._content([rule]) <= self._content(world.rules):
            return True
        try:
            return not self._by_name and implies(world, rule, Deadline.after(_SECONDS_A_PROOF))
        except OutOfTime:
            return True

    @cached_property
    def _witnesses(self) -> Array:
        expected = _WITNESSES * len(self._trained)
        diggers = (Digger(world, expected=expected) for world in self._trained)
        return np.concatenate([digger.sample(0, range(_WITNESSES)) for digger in diggers])

    def _content(self, rules: Sequence[Rule]) -> frozenset[object]:
        if self._by_name:
            return frozenset(rule.name for rule in rules)
        return frozenset(constraint for rule in rules for constraint in rule.constraints)
