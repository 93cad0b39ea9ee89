"""Work that pauses often, so that it can be stopped, resumed, or raced against other work."""

import time
from collections.abc import Generator, Iterator
from typing import Generic, NamedTuple, TypeVar

from gw.compiler.support.jobs import Deadline

_Result = TypeVar("_Result")
_Item = TypeVar("_Item")

# In seconds. A longer step is set-up, such as loading the kernel, which is not held against it.
_LONGEST_TURN = 0.25


def finish(work: Generator[None, None, _Result], deadline: Deadline) -> _Result:
    """Run the work to its result, unless the deadline passes first."""
    while True:
        deadline.check()
        try:
            next(work)
        except StopIteration as end:
            result: _Result = end.value
            return result


def for_a_while(work: Iterator[_Item], seconds: float) -> Generator[_Item, None, bool]:
    """The work's items for some CPU time, and then whether it came to its end."""
    until = time.thread_time() + seconds
    for item in work:
        yield item
        if time.thread_time() >= until:
            return False
    return True


def run_for(work: Iterator[None], seconds: float) -> bool:
    """Whether the work comes to its end within some CPU time. It stops at a pause."""
    until = time.thread_time() + seconds
    return all(time.thread_time() < until for _ in work)


class Entrant(NamedTuple, Generic[_Item]):
    """One way to do a job, with its share of the time, and its share while it counts the most."""

    work: Iterator[_Item]
    share: float = 1
    share_ahead: float = 1


def race(*entrants: Entrant[_Item]) -> Iterator[_Item]:
    """The items of several ways to do one job, in turns, until one of them ends."""
    spent, most = [0.0] * len(entrants), 0
    while True:
        turn = spent.index(min(spent))
        work, share, share_ahead = entrants[turn]
        started = time.thread_time()
        try:
            item = next(work)
        except StopIteration:
            return
        if isinstance(item, int) and item >= max(most, 1):
            most, share = item, share_ahead
        spent[turn] += min(time.thread_time() - started, _LONGEST_TURN) / share
        yield item
