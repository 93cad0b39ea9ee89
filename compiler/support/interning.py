"""Frozen values of which only one exists for any given fields."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from operator import attrgetter
from typing import Any, ClassVar, Self, TypeVar, cast, dataclass_transform
from weakref import ref

_Function = TypeVar("_Function", bound=Callable[[Any], Any])

_alive: dict[tuple[Any, ...], "ref[Interned]"] = {}


def _forget(key: tuple[Any, ...], dead: "ref[Interned]") -> None:
    if _alive.get(key) is dead:
        _alive.pop(key, None)


@dataclass_transform(frozen_default=True, eq_default=False)
class Interned:
    """Each subclass is a frozen dataclass, whose equal values are one object while any is in use.

    So comparing or hashing one costs the same whatever it holds. A hash differs from run to run:
    keep these in dicts, not sets, wherever their order can reach a result.
    """

    # No metaclass does this, since one would slow every `isinstance` and `match`.
    _fill: ClassVar[Callable[..., None]]
    _identity: ClassVar[Callable[[Any], tuple[Any, ...]]]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)
        cls._identity = attrgetter("__class__", *vars(cls)["__match_args__"])
        cls._fill = cls.__init__
        del cls.__init__  # It would run again on a value that is already shared.

    def __new__(cls, *fields: Any, **named: Any) -> Self:
        made: Any = object.__new__(cls)
        made._fill(*fields, **named)
        key = cls._identity(made)
        own = ref(made, partial(_forget, key))
        # `setdefault` is atomic, so threads that make the same value get the same object.
        if (value := _alive.setdefault(key, own)()) is None:
            _alive[key], value = own, made
        return cast(Self, value)

    def __reduce__(self) -> tuple[Any, ...]:
        kind, *fields = type(self)._identity(self)
        return kind, tuple(fields)


def remembered(function: _Function) -> _Function:
    """Keep a function's result on its one `Interned` argument, so that the two go together."""
    name = f"_{function.__name__}"

    @wraps(function)
    def recall(value: Interned) -> Any:
        if (result := getattr(value, name, None)) is None:
            object.__setattr__(value, name, result := function(value))
        return result

    return cast(_Function, recall)
