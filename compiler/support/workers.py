"""Worker processes, for solvers that hold Python's global lock while they work."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import TypeVar

from gw.compiler.support.jobs import JobError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_TASKS_AHEAD = 4
_MOST_ON_WINDOWS = 61  # A larger pool is an error there.


def ordered_map(
    work: Callable[[_Task], _Result], tasks: Iterable[_Task], jobs: int
) -> Generator[_Result, None, None]:
    """`map` on several cores. The workers end when the caller stops reading, or is killed."""
    jobs = min(jobs, _MOST_ON_WINDOWS) if sys.platform == "win32" else jobs
    context = multiprocessing.get_context("spawn")
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (lifeline,))
    try:
        yield from lazy_map(pool, work, tasks, _TASKS_AHEAD * jobs)
        pool.shutdown()
    except BrokenProcessPool:
        raise JobError("a worker process died, perhaps for lack of memory") from None
    finally:
        our_end.close()
        pool.shutdown()


def lazy_map(
    pool: Executor, work: Callable[[_Task], _Result], tasks: Iterable[_Task], ahead: int
) -> Iterator[_Result]:
    """`pool.map`, but it takes only so many tasks `ahead` of its reader."""
    running: deque[Future[_Result]] = deque()
    for task in tasks:
        running.append(pool.submit(work, task))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def end_with_parent(read_lifeline: Callable[[], object]) -> None:
    """End this process when a pipe from its parent closes, as it does however the parent ends."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            read_lifeline()
        os._exit(0)

    Thread(target=watch, daemon=True).start()


def _start_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent(lifeline.recv)
