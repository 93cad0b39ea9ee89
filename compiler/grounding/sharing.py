"""Which results of grounding can be used again, and where the library's are kept between worlds.

A slot is a list that stays empty until a grounder puts its result there.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any

from gw.compiler import ir
from gw.compiler.grid import Board
from gw.compiler.grounding.values import Scope
from gw.dsl import syntax
from gw.dsl.program import Program, is_bundled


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


@lru_cache(maxsize=1024)
def library_table(values: tuple[int, ...], roles: Hashable) -> list[tuple[ir.Mask, ...]]:
    """The slot for what a condition of the library says of any two cells, in this alphabet."""
    return []


def is_general(definition: syntax.RuleDefinition, arguments: Scope, program: Program) -> bool:
    """Whether this is a library rule for the whole board, such as `AntiKnight` or `Boxes(3, 3)`.

    It must read nothing that a program could change: no top-level `let` and no other rule.
    """
    return (
        all(type(value) is int or value == () for value in arguments.values())
        and is_bundled(definition.span)
        and not program.scopes[definition.span.file]
        and _stands_alone(definition)
    )


@lru_cache(maxsize=256)
def _stands_alone(definition: syntax.RuleDefinition) -> bool:
    return not any(isinstance(node, syntax.Instance) for node in syntax.walk(definition))


@lru_cache(maxsize=32)
def library_instance(board: Board, rule: syntax.RuleDefinition, arguments: Hashable) -> list[Any]:
    """The slot for an instance that `is_general`."""
    return []
