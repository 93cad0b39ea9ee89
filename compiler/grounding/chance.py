"""The randomness behind layouts and clues.

Each cell has a key of its own, and a choice reads the keys of the cells that it is about. So new
keys for a few cells change the choices near them, and leave the rest of a puzzle as it was.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from gw.compiler.grounding.kinds import Scope
from gw.compiler.ir import Cell
from gw.compiler.support.draws import draw
from gw.compiler.support.jobs import derive_seed
from gw.compiler.values import Place, Value, places_in, spell
from gw.dsl.syntax import Call

_Item = TypeVar("_Item", bound=Value)

mixed: Callable[[int, int], int] = draw  # On plain integers.


def let_mark(key: str) -> str:
    """A scope holds this beside a name that a `let` bound, whose value tells no rounds apart."""
    return f"let {key}"


@dataclass(frozen=True)
class Chance:
    """`images` are the motions of a symmetry that layouts should keep, as in `images_of`."""

    key: int
    images: Sequence[Sequence[Cell]] = ()
    redrawn: Mapping[Cell, int] = field(default_factory=dict)

    def with_new_keys(self, cells: Iterable[Cell], key: int) -> "Chance":
        return replace(self, redrawn={**self.redrawn, **dict.fromkeys(cells, key)})

    def folded(self, key: int, places: Iterable[Place]) -> int:
        for place in places:
            key = mixed(key ^ self.redrawn.get(place.cell, 0), place.cell)
        return key

    def dice(self, call: Call, scope: Scope) -> "Dice":
        """Dice of its own for each call in the source, and for each round of its loops."""
        key = mixed(self.key, _identity(call))
        for name, value in scope.items():
            if name.isidentifier() and let_mark(name) not in scope:
                places = list(places_in(value))
                key = self.folded(key, places) if places else derive_seed(key, spell(value))
        return Dice(self, key)


@lru_cache(maxsize=256)
def _identity(call: Call) -> int:
    """It stays the same when other lines of the file change."""
    text = call.span.text
    return derive_seed(text, call.span.source.text.count(text, 0, call.span.start))


@dataclass(frozen=True)
class Dice:
    chance: Chance
    key: int

    def of(self, place: Place) -> int:
        return self.chance.folded(self.key, (place,))

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        def rank(at: int) -> int:
            places = list(places_in(items[at]))
            return self.chance.folded(self.key, places) if places else mixed(self.key, at)

        return [items[at] for at in sorted(range(len(items)), key=rank)]
