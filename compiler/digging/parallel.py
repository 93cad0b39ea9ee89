"""Running batches on threads, in order, so that they stop when their reader does."""

import os
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from typing import TypeVar

from gw.compiler.support.jobs import Deadline, OutOfTime
from gw.compiler.support.workers import lazy_map
from gw.dsl.diagnostics import bad_input

_Batch = TypeVar("_Batch")

BATCH_SECONDS = 0.05


@dataclass(frozen=True)
class _Revocable(Deadline):
    revoked: Event = field(default_factory=Event)

    def check(self) -> None:
        if self.revoked.is_set():
            raise OutOfTime
        super().check()


def cores(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise bad_input(f"jobs must be 1 or more, not {jobs}")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(jobs or usable or 1, 4 * (usable or 1))


@dataclass
class Pace:
    """How many indexes make a moment's work, as far as is known."""

    size: int = 1


def in_batches(
    work: Callable[[range, Deadline], _Batch],
    indexes: range,
    largest: int,
    threads: int,
    deadline: Deadline,
    pace: Pace | None = None,
) -> Generator[_Batch, None, None]:
    """`work` on consecutive parts of `indexes`. Parts grow until they take a moment each."""
    shared, learnt = _Revocable(deadline.moment), pace or Pace()

    def parts() -> Iterator[range]:
        rest = indexes
        while rest:
            part = rest[: learnt.size]
            rest = rest[len(part) :]
            yield part

    def timed(part: range) -> _Batch:
        start, spent = time.monotonic(), time.process_time()
        batch = work(part, shared)
        # Waiting for a busy core must not shrink the batches, which would only add overhead.
        seconds = min(time.monotonic() - start, time.process_time() - spent)
        fitting = int(len(part) * BATCH_SECONDS / max(seconds, 1e-6))
        learnt.size = max(1, min(fitting, max(32 * len(part), learnt.size), largest))
        return batch

    if threads == 1:
        yield from map(timed, parts())
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from lazy_map(pool, timed, parts(), 2 * threads)
    finally:
        shared.revoked.set()
        pool.shutdown(cancel_futures=True)
