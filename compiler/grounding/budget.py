"""Counts grounding steps, and the errors that a value raises before its line is known."""

from gw.compiler import ir, limits
from gw.dsl.syntax import NESTING_LIMIT

# A level of nesting in the source is about two in the IR.
_DEEPEST_NODE = 2 * NESTING_LIMIT


class Misuse(Exception):
    """A wrong value. The innermost expression or statement that sees it adds the place."""

    def __init__(self, title: str, hint: str = "") -> None:
        self.title, self.hint = title, hint


class Budget:
    def __init__(self) -> None:
        self.left = limits.GROUNDING_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise Misuse(
                f"this takes more than the limit of {limits.GROUNDING_STEPS:,} grounding steps"
            )

    def admit(self, node: ir.Node) -> None:
        """Pay for the node as a tree, so that sharing cannot hide one of exponential size."""
        if isinstance(node, ir.Linear) and not node.total.terms:
            return self.spend(2 + len(node.total.lookups))
        level: list[tuple[ir.Node, int]] = [(node, 1)]  # With how often each occurs.
        for _ in range(_DEEPEST_NODE):
            below: dict[int, tuple[ir.Node, int]] = {}
            for parent, times in level:
                self.spend(times * (1 + len(getattr(parent, "lookups", ()))))
                for child in ir.children(parent):
                    below[id(child)] = child, times + below.get(id(child), (child, 0))[1]
            if not (level := list(below.values())):
                return
        raise Misuse(f"this condition nests past the limit of {NESTING_LIMIT}")
