"""A sequence in slices of one size."""

from collections.abc import Iterator
from typing import Any, Protocol, TypeVar


class _Sliceable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, key: slice, /) -> Any: ...


_Items = TypeVar("_Items", bound=_Sliceable)


def chunks(items: _Items, size: int) -> Iterator[_Items]:
    """The last may be shorter. Unlike `itertools.batched`, it keeps their type."""
    return (items[start : start + size] for start in range(0, len(items), size))
