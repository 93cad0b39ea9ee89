"""A grounded world: its board, its rules and, for a family, its pool."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

from gw.compiler.grid import Board, Grid
from gw.compiler.ir import Cell, Constraint, Domain
from gw.compiler.values import Value, places_in
from gw.dsl.diagnostics import Diagnostic, Span, bad_input, did_you_mean
from gw.dsl.sources import Sources
from gw.dsl.syntax import DESCRIPTION_SLOTS

Description: TypeAlias = tuple[str, str, str, str]  # type, axis, position, parameter
Slots: TypeAlias = tuple[Value, Value, Value, Value]  # What a description's tokens spell.
TOKENS_PER_RULE = DESCRIPTION_SLOTS
NULL_TOKEN = "_"


@dataclass(frozen=True, slots=True)
class Definition:
    """A `rule` as it was written. `meaning` is the `##` comment above it, on one line."""

    name: str
    parameters: tuple[str, ...]
    meaning: str
    signature: str
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True, repr=False)
class Rule:
    """An instance of a `definition`, or a bare statement, which has none.

    `name` spells an instance's `arguments`, as in `RowLink(1,6,k=3)`, and `descriptions[i]` spells
    `slots[i]`; read the values, not the text. A bare statement is named by its text.
    `span` is where it was put in force, and `origins[i]` the statement behind `constraints[i]`.
    `parts` are the instances that its body applies, whose constraints are among its own.
    """

    name: str
    constraints: tuple[Constraint, ...]
    descriptions: tuple[Description, ...] = ()
    span: Span | None = field(default=None, compare=False)
    origins: tuple[Span, ...] = field(default=(), compare=False)
    # Instances sort by name, then arguments, and equal keys are one instance.
    _key: tuple[Any, ...] = field(default=(), compare=False)
    definition: Definition | None = field(default=None, compare=False)
    arguments: Mapping[str, Value] = field(default_factory=dict, compare=False)  # By parameter.
    slots: tuple[Slots, ...] = field(default=(), compare=False)
    parts: tuple["Rule", ...] = field(default=(), compare=False)

    @property
    def kind(self) -> str:
        """`RowLink` for every instance of that rule, and a bare statement's whole name."""
        return self.definition.name if self.definition else self.name

    @property
    def meaning(self) -> str:
        return self.definition.meaning if self.definition else ""

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The cells that its arguments name, in their order."""
        return tuple(place.cell for place in places_in(tuple(self.arguments.values())))

    def __repr__(self) -> str:
        return f"Rule({self.name!r})"


def spelt(descriptions: Iterable[Description]) -> str:
    return "; ".join(map(" ".join, descriptions)) or "no description"


def in_slot_order(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    return tuple(sorted(rules, key=lambda rule: rule._key or (rule.name,)))


@dataclass(frozen=True, slots=True)
class Pool:
    """Each world of a family adds `least` to `most` of these instances, held in slot order.

    If they are parted into `groups`, a world also takes from each as many as that one asks.
    """

    instances: tuple[Rule, ...]
    least: int
    most: int
    groups: tuple["Pool", ...] = ()

    def admits(self, names: Iterable[str]) -> bool:
        """Whether these instances are a world's, going by their numbers."""
        chosen = set(names)
        return all(
            part.least <= sum(rule.name in chosen for rule in part.instances) <= part.most
            for part in (self, *self.groups)
        )


@dataclass(frozen=True, repr=False)
class World:
    """The rules of a grid. `base` is what its file puts in force, and `added` what came after.

    A world with a `pool` is a family, and stands for its base wherever one world is wanted. So does
    a generator, which has `clues`, a `layout` or a `solution` block for digging to read.
    """

    name: str
    board: Board
    base: tuple[Rule, ...]
    added: tuple[Rule, ...] = ()
    pool: Pool | None = None
    givens: Grid | None = None
    warnings: tuple[Diagnostic, ...] = field(default=(), compare=False)
    is_generator: bool = field(default=False, compare=False)
    _givens_span: Span | None = field(default=None, compare=False)
    _sources: Sources | None = field(default=None, compare=False)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.base + self.added

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """Every ground constraint, once. A hole is held to the first symbol, so it counts once."""
        own = dict.fromkeys(c for rule in self.rules for c in rule.constraints)
        return (*own, *(Domain(hole, 1) for hole in self.board.holes))

    @property
    def tokens(self) -> tuple[Description, ...]:
        """Four tokens for each described rule, in slot order. A family's base has none."""
        described = self.added if self.pool else self.rules
        return tuple(tokens for rule in in_slot_order(described) for tokens in rule.descriptions)

    def with_rules(self, names: Iterable[str]) -> "World":
        """This world with these instances of its pool added."""
        added = in_slot_order(dict.fromkeys((*self.added, *self._instances(names))))
        sources = self._sources and replace(self._sources, rules=[rule.name for rule in added])
        return replace(self, added=added, _sources=sources)

    def _instances(self, names: Iterable[str]) -> Iterator[Rule]:
        by_name = {rule.name: rule for rule in self.pool.instances} if self.pool else {}
        for name in names:
            if (rule := by_name.get(name) or by_name.get(name.replace(" ", ""))) is None:
                hint = did_you_mean(name, by_name)
                raise bad_input(f"`{name}` is not in the pool of {self.name}", hint=hint)
            yield rule

    def __repr__(self) -> str:
        board, names = self.board, [rule.name for rule in self.rules]
        shown = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
        pool = f"; a pool of {len(self.pool.instances)}" if self.pool else ""
        shape = f"{board.height}x{board.width}, {len(board.symbols)} symbols"
        return f"<World {self.name}: {shape}; {shown or 'no rules'}{pool}>"
