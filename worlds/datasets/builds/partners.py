"""Choosing whom each world has its twins with. Many pairs of worlds have none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeAlias

import numpy as np

from gw.compiler.support.jobs import JobError
from gw.worlds.datasets.builds.screening import Screen
from gw.worlds.datasets.builds.supply import Needs
from gw.worlds.datasets.builds.twin_search import Candidate, TwinSearch, joined
from gw.worlds.datasets.store.fingerprints import fingerprints
from gw.worlds.datasets.store.manifest import Recipe, Role, WorldRecord
from gw.worlds.datasets.store.novelty import Combination, name_of
from gw.worlds.datasets.store.sides import side_of_part

_Key: TypeAlias = tuple[Role, Combination]

_TRIAL_ROUNDS, _TRIAL_TWINS = 2, 12
_WAITING = 8  # A world is replaced once this many later ones are also without a partner.
_PATIENCE = 60  # Worlds in a row that find no partner, before a part gives up.
_HOSTS = 100


class Matchmaker:
    """Worlds go in couples. One that is left over joins a couple, which makes a circle of three."""

    def __init__(self, search: TwinSearch, screen: Screen, recipe: Recipe) -> None:
        self._search, self._screen, self._recipe = search, screen, recipe
        self._candidates: dict[_Key, Candidate] = {}
        self._partner: dict[_Key, list[_Key]] = {}
        self._enough: dict[Role, int] = {}
        self._placed: set[_Key] = set()

    def sift(
        self, worlds: Iterable[Combination], role: Role, needs: Needs
    ) -> Iterator[Combination]:
        """The worlds that find a partner, couple by couple."""
        waiting: list[Candidate] = []
        matched: list[Candidate] = []
        failures, self._enough[role] = 0, _TRIAL_TWINS
        for names in worlds:
            blanks = self._screen.blanks(names)
            assert blanks
            world = self._candidates[role, names] = Candidate(names, blanks, needs(names))
            partner = next((other for other in waiting if self._suit(other, world, role)), None)
            if partner is None:
                waiting = [*waiting, world][-_WAITING:]
                if (failures := failures + 1) > _PATIENCE:
                    return
                if failures % _WAITING == 0:  # Fewer rows a world are better than no level.
                    self._enough[role] = max(1, self._enough[role] // 3)
                continue
            failures = 0
            waiting.remove(partner)
            matched += partner, world
            self._partner[role, names] = [(role, partner.rules)]
            self._partner[role, partner.rules] = [(role, names)]
            yield from (partner.rules, names)
        for world in waiting:
            if any(self._suit(host, world, role) for host in matched[:_HOSTS]):
                yield world.rules

    def with_partners(self, worlds: Sequence[WorldRecord]) -> list[WorldRecord]:
        """The chosen worlds, with their partners. A test world that has none is left out."""
        keys = [(world.role, world.rules) for world in worlds]
        chosen = set(keys)
        partners = {key: [*chosen.intersection(self._partner.get(key, ()))] for key in keys}
        # A part that was chosen anew may have paired a world with another since.
        partners = {key: [m for m in partners[key] if key in partners[m]] for key in keys}
        for key in (key for key in keys if not partners[key]):
            partners[key] = self._hosts(key, partners)
            for host in partners[key]:
                partners[host].append(key)
            if not partners[key] and key[0] == "train":
                raise JobError(
                    f"{name_of(key[1])} has no twins with another training world;"
                    " ask for an even number of --worlds, or for more"
                )
        places = {key: place for place, key in enumerate(filter(partners.get, keys))}
        self._placed = set(places)
        return [
            world.model_copy(
                update={
                    "partners": tuple(sorted(places[mate] for mate in partners[key])),
                    "needs": self._candidates[key].needs,
                }
            )
            for key, world in zip(keys, worlds, strict=True)
            if key in places
        ]

    def replaced(self) -> dict[Role, int]:
        """How many worlds of each role were tried, and found no partner."""
        placed = self._placed | self._partner.keys()
        return dict(Counter(key[0] for key in self._candidates if key not in placed))

    def _hosts(self, key: _Key, partners: dict[_Key, list[_Key]]) -> list[_Key]:
        """Another single world, or both of a couple, or failing that any one world."""
        role, world = key[0], self._candidates[key]
        others = sorted(
            (k for k in partners if k[0] == role and k != key), key=lambda k: len(partners[k])
        )
        suited = []
        for host in others[:_HOSTS]:
            if self._suit(self._candidates[host], world, role):
                suited.append(host)
                if set(suited).issuperset(partners[host]):
                    return [host, *partners[host]]
        return suited[:1]

    def _suit(self, one: Candidate, other: Candidate, role: Role) -> bool:
        if role == "L3" and one.needs == other.needs:
            return False
        side = side_of_part(role) if self._recipe.strict else None
        wanted = self._recipe.puzzles if role == "train" else self._recipe.test_puzzles
        found, (one, other) = [], sorted((one, other))
        for twins in islice(self._search.rounds(one, other, side), _TRIAL_ROUNDS):
            found.append(twins)
            if len(set(fingerprints(joined(found).puzzles))) >= min(wanted, self._enough[role]):
                values = self._search.measure(one, other, joined(found))
                self._search.hardness.note(role, np.concatenate(list(values.swapaxes(0, 1))))
                return True
        return False
