"""Other processes that work ahead, so that a loop finds some of its answers ready."""

import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from threading import Condition, Thread
from typing import Generic, TypeVar

_Task = TypeVar("_Task", bound=Hashable)
_Answer = TypeVar("_Answer")

# Not `multiprocessing`, which would run a caller's script again unless that guards against it.
_PROGRAM = """
import pickle, sys
tasks, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
sys.path[:] = pickle.load(tasks)
work = pickle.load(tasks)
while True:
    pickle.dump(work(pickle.load(tasks)), answers)
    answers.flush()
"""


class Scouts(Generic[_Task, _Answer]):
    """They take tasks from the far end, while the caller does its own from the near one.

    Nobody waits for a scout, so one that is slow or dies costs only its help.
    """

    def __init__(self, work: Callable[[_Task], _Answer], count: int) -> None:
        self.answers: dict[_Task, _Answer] = {}
        self._tasks: deque[_Task] = deque()
        self._changed, self._is_closed = Condition(), False
        self._scouts: list[tuple[subprocess.Popen[bytes], Thread]] = []
        opening = pickle.dumps(sys.path) + pickle.dumps(work)
        with suppress(OSError):
            for _ in range(count):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
                thread = Thread(target=self._serve, args=(process, opening), daemon=True)
                thread.start()
                self._scouts.append((process, thread))

    def offer(self, tasks: Iterable[_Task]) -> None:
        """These replace any that no scout has begun."""
        with self._changed:
            self._tasks = deque(task for task in tasks if task not in self.answers)
            self._changed.notify_all()

    def withdraw(self, task: _Task) -> None:
        with self._changed, suppress(ValueError):
            self._tasks.remove(task)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for process, thread in self._scouts:
            process.kill()
            thread.join()

    def _serve(self, process: subprocess.Popen[bytes], opening: bytes) -> None:
        assert process.stdin and process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:
            process.stdin.write(opening)
            process.stdin.flush()
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._tasks or self._is_closed)
                    if self._is_closed:
                        return
                    task = self._tasks.pop()
                pickle.dump(task, process.stdin)
                process.stdin.flush()
                self.answers[task] = pickle.load(process.stdout)
