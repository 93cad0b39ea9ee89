"""What all long work shares: a deadline, progress, failure and seeds."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from math import inf
from typing import TypeAlias

from gw.dsl.diagnostics import bad_input

# Called with the work done, the work in all and a short note.
Progress: TypeAlias = Callable[[float, float, str], None]


def no_progress(done: float, total: float, note: str) -> None:
    """The progress of work that nobody watches."""


class JobError(RuntimeError):
    """The input was fine, but the job could not be done. The command line exits with status 1."""


class OutOfTime(JobError):
    """A deadline passed. Whoever can still answer `unknown` catches this."""

    def __init__(self, message: str = "the time ran out; allow more with --timeout") -> None:
        super().__init__(message)


@dataclass(frozen=True, slots=True)
class Deadline:
    moment: float = inf

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        if seconds is not None and not seconds >= 0:
            raise bad_input(f"a timeout is a number of seconds from 0 up, not {seconds}")
        return cls(inf if seconds is None else time.monotonic() + seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self.moment - time.monotonic())

    def check(self) -> None:
        if time.monotonic() >= self.moment:
            raise OutOfTime


NEVER = Deadline()


def derive_seed(*parts: int | str) -> int:
    """A 64-bit seed that depends on these parts alone."""
    text = "\0".join(map(str, parts))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little")
