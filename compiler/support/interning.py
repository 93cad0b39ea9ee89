"""Frozen values of which only one exists for any given fields."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform
from weakref import ref

_Function = TypeVar("_Function", bound=Callable[[Any], Any])

_alive: dict[tuple[Any, ...], "ref[Interned]"] = {}


def _forget(key: tuple[Any, ...], dead: "ref[Interned]") -> None:
    if _alive.get(key) is dead:
        _alive.pop(key, None)


class _Interning(type):
    _identity: Callable[[Any], tuple[Any, ...]]

    def __call__(cls, *fields: Any, **named: Any) -> Any:
        made = type.__call__(cls, *fields, **named)
        key = cls._identity(made)
        own = ref(made, partial(_forget, key))
        # `setdefault` is atomic, so threads that make the same value get the same object.
        if (value := _alive.setdefault(key, own)()) is None:
            _alive[key], value = own, made
        return value


@dataclass_transform(frozen_default=True, eq_default=False)
class Interned(metaclass=_Interning):
    """Each subclass is a frozen dataclass, whose equal values are one object while any is in use.

    So comparing or hashing one costs the same whatever it holds. A hash differs from run to run:
    keep these in dicts, not sets, wherever their order can reach a result.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False)(cls)
        cls._identity = attrgetter("__class__", *vars(cls)["__match_args__"])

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
