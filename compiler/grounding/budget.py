"""Counts grounding steps, and the errors that a value raises before its line is known."""

from gw.compiler import ir, limits
from gw.dsl.checkpoints import checkpoint
from gw.dsl.syntax import NESTING_LIMIT

# A level of nesting in the source is about two in the IR.
_DEEPEST_NODE = 2 * NESTING_LIMIT
_STEPS_BETWEEN_CHECKPOINTS = 5_000


class Misuse(Exception):
    """A wrong value. The innermost expression or statement that sees it adds the place."""

    def __init__(self, title: str, hint: str = "") -> None:
        self.title, self.hint = title, hint


class Budget:
    def __init__(self) -> None:
        self.left = limits.GROUNDING_STEPS
        self._next_look = max(0, self.left - _STEPS_BETWEEN_CHECKPOINTS)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < self._next_look:
            if self.left < 0:
                limit = f"the limit of {limits.GROUNDING_STEPS:,} grounding steps"
                raise Misuse(f"this takes more than {limit}")
            checkpoint()
            self._next_look = max(0, self.left - _STEPS_BETWEEN_CHECKPOINTS)

    def admit(self, node: ir.Node) -> None:
        """Pay for a new node. What lies below it has been paid for."""
        self.spend(1 + len(ir.children(node)))
        if ir.depth(node) > _DEEPEST_NODE:
            raise Misuse(f"this condition nests past the limit of {NESTING_LIMIT}")
