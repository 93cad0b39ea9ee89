"""What every back end can be asked."""

from collections.abc import Iterator, Sequence
from typing import Literal, Protocol, TypeAlias

from gw.compiler.grid import Cells
from gw.compiler.ir import Mask
from gw.compiler.support.jobs import Deadline

EngineName: TypeAlias = Literal["auto", "kernel", "sat", "cpsat"]


class Engine(Protocol):
    """One world, ready for many questions. `domains` narrows each cell to a mask of symbols.

    Past the deadline a method raises `OutOfTime`, and on Ctrl-C `KeyboardInterrupt`, so no answer
    ever stands for "unknown". Which solution comes first is the engine's own affair.
    """

    def find(self, domains: Sequence[Mask], deadline: Deadline) -> Cells | None:
        """A solution, or None if there is none."""

    def solutions(self, domains: Sequence[Mask], deadline: Deadline) -> Iterator[Cells]:
        """Every solution, once each. The caller may stop early, and then ask something else."""
