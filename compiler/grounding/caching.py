"""Which results of grounding can be used again, and where the library's are kept between worlds."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from gw.compiler import ir
from gw.compiler.grounding.kinds import Scope
from gw.compiler.values import NamedSymbol
from gw.dsl import syntax
from gw.dsl.program import Program, is_bundled

_MOST_TABLES = 1024
_MOST_BODIES = 32


@dataclass
class LibraryCache:
    """What bundled rules came to in earlier worlds.

    `tables` has what a condition says of any two cells, by the alphabet and the condition's inputs.
    `bodies` has each instance that `is_general`, with its cost in steps, by the board.
    """

    tables: dict[Hashable, tuple[ir.Mask, ...]] = field(default_factory=dict)
    bodies: dict[Hashable, tuple[Any, int]] = field(default_factory=dict)

    def trim(self) -> None:
        for kept, most in ((self.tables, _MOST_TABLES), (self.bodies, _MOST_BODIES)):
            if len(kept) > most:
                kept.clear()


def inputs_of(
    condition: syntax.Expression, own_functions: set[str]
) -> list[syntax.Expression] | None:
    """The parts that feed a condition, if it can tell nothing of a cell but what it holds."""
    calls = (node for node in syntax.walk(condition) if isinstance(node, syntax.Call))
    if own_functions and any(call.function.word in own_functions for call in calls):
        return None
    inputs: dict[object, syntax.Expression] = {}
    pending = [condition]
    while pending:
        match node := pending.pop():
            case syntax.Name():
                inputs[node.word] = node
            case syntax.Prefix():
                pending.append(node.operand)
            case syntax.Chain() if not node.operators[0].endswith("in"):
                pending += node.operands
            case syntax.Call() if node.function.word == "abs":
                pending += node.arguments
            case syntax.Index() | syntax.Call() if _is_cheap(node):
                inputs[node] = node
            case syntax.Integer():
                pass
            case _:
                return None
    return list(inputs.values())


def _is_cheap(node: syntax.Expression) -> bool:
    """`line[i + 1]` and `len(line)` cost little, even if they have to be worked out twice."""
    if isinstance(node, syntax.Call):
        return node.function.word == "len" and all(map(_is_cheap, node.arguments))
    if isinstance(node, syntax.Index):
        return _is_cheap(node.sequence) and _is_cheap(node.position)
    if isinstance(node, syntax.Chain):
        return all(map(_is_cheap, node.operands))
    return isinstance(node, (syntax.Name, syntax.Integer))


def is_general(definition: syntax.RuleDefinition, arguments: Scope, program: Program) -> bool:
    """Whether this is a library rule for the whole board, such as `AntiKnight` or `Boxes(3, 3)`.

    It must read nothing that a program could change, so no top-level `let` but a function.
    """
    if not is_bundled(definition.span):
        return False
    lets = (found.let for found in program.scopes[definition.span.file].values())
    return all(
        type(value) in (int, NamedSymbol) or value == () for value in arguments.values()
    ) and all(let.parameters is not None for let in lets)
