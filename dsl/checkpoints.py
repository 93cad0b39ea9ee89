"""Lets a caller stop the reading of a large source, which passes a checkpoint every few ms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_watcher: ContextVar[Callable[[], None]] = ContextVar("watcher", default=lambda: None)


def checkpoint() -> None:
    _watcher.get()()


@contextmanager
def watched_by(watcher: Callable[[], None]) -> Iterator[None]:
    """Call the watcher at each checkpoint. It stops the work by raising."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
