"""The syntax tree. Nodes compare by identity, so they can key a cache."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gw.dsl.diagnostics import Span

NESTING_LIMIT = 100
DESCRIPTION_SLOTS = 4
KINDS = ("cell", "cells", "set")
WILDCARD = "_"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")  # In a string that is filled in.


@dataclass(eq=False, repr=False)
class Node:
    span: Span


class Expression(Node):
    pass


class Statement(Node):
    pass


@dataclass(eq=False, repr=False)
class Integer(Expression):
    value: int


@dataclass(eq=False, repr=False)
class String(Expression):
    value: str


@dataclass(eq=False, repr=False)
class Name(Expression):
    word: str


@dataclass(eq=False, repr=False)
class Parameter(Name):
    kind: str  # One of KINDS, or empty for any value.


@dataclass(eq=False, repr=False)
class CellName(Expression):
    row: int
    column: int


@dataclass(eq=False, repr=False)
class Sequence(Expression):
    items: tuple[Expression, ...]


@dataclass(eq=False, repr=False)
class Prefix(Expression):
    operator: str
    operand: Expression


@dataclass(eq=False, repr=False)
class Chain(Expression):
    """Operands of one precedence, with an operator between each two, so long sums stay flat."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@dataclass(eq=False, repr=False)
class Choice(Expression):
    """`chosen if condition else otherwise`."""

    chosen: Expression
    condition: Expression
    otherwise: Expression


@dataclass(eq=False, repr=False)
class Call(Expression):
    function: Name
    arguments: tuple[Expression, ...]


@dataclass(eq=False, repr=False)
class Index(Expression):
    sequence: Expression
    position: Expression


@dataclass(eq=False, repr=False)
class Attribute(Expression):
    cell: Expression
    name: Name


class Clause(NamedTuple):
    names: tuple[Name, ...]
    source: Expression


class Header(NamedTuple):
    """What follows `for`."""

    clauses: tuple[Clause, ...]
    condition: Expression | None


@dataclass(eq=False, repr=False)
class Comprehension(Expression):
    item: Expression
    header: Header


@dataclass(eq=False, repr=False)
class GridSize(Statement):
    height: Expression
    width: Expression
    wrap_rows: bool
    wrap_cols: bool


@dataclass(eq=False, repr=False)
class Holes(Statement):
    region: Expression


@dataclass(eq=False, repr=False)
class Symbols(Statement):
    items: tuple[Expression, ...]

    @property
    def names(self) -> list[Name]:
        """The named symbols, if every item is a name."""
        names = [item for item in self.items if isinstance(item, Name)]
        return names if len(names) == len(self.items) else []


@dataclass(eq=False, repr=False)
class Use(Statement):
    target: str  # As written: a path keeps its quotes.


@dataclass(eq=False, repr=False)
class Given(Statement):
    puzzle: String


@dataclass(eq=False, repr=False)
class Let(Statement):
    """Names a value or, with `parameters`, a function."""

    name: Name
    value: Expression
    parameters: tuple[Parameter, ...] | None = None

    @property
    def key(self) -> str:
        return self.name.word if self.parameters is None else function_key(self.name.word)


def function_key(word: str) -> str:
    """How a scope lists a function. A value may have the same name, as in `row(row)`."""
    return f"{word}()"


@dataclass(eq=False, repr=False)
class RuleDefinition(Statement):
    name: Name
    parameters: tuple[Parameter, ...]
    body: tuple[Statement, ...]

    @property
    def signature(self) -> str:
        parameters = ", ".join(parameter.word for parameter in self.parameters)
        return f"{self.name.word}({parameters})" if parameters else self.name.word

    @cached_property
    def meaning(self) -> str:
        """The `##` lines just above it, joined."""
        source, lines = self.span.source, list[str]()
        for number in range(self.span.line - 1, 0, -1):
            if not (line := source.line_span(number).text.strip()).startswith("##"):
                break
            lines.append(line.lstrip("#"))
        return " ".join(word for line in reversed(lines) for word in line.split())


class Argument(NamedTuple):
    keyword: Name | None
    value: Expression


@dataclass(eq=False, repr=False)
class Instance(Statement):
    rule: Name
    arguments: tuple[Argument, ...]


@dataclass(eq=False, repr=False)
class Apply(Statement):
    instances: tuple[Instance, ...]


@dataclass(eq=False, repr=False)
class Pool(Statement):
    size: Expression
    body: tuple[Statement, ...]


class Layout(Let):
    """A top-level value that each generated puzzle draws afresh."""


@dataclass(eq=False, repr=False)
class Solution(Statement):
    """What the solutions of generated puzzles obey, though a solver is not told so."""

    body: tuple[Statement, ...]


@dataclass(eq=False, repr=False)
class Odds(Statement):
    weights: Expression


@dataclass(eq=False, repr=False)
class Clues(Statement):
    """Where clues may stand. Digging removes none that are `kept`."""

    kept: bool
    body: tuple[Statement, ...]


@dataclass(eq=False, repr=False)
class Site(Statement):
    instance: Instance
    condition: Expression | None


@dataclass(eq=False, repr=False)
class GivenSites(Statement):
    region: Expression


class Unknown(Expression):
    """`?`: an argument that is read off the solution."""


@dataclass(eq=False, repr=False)
class For(Statement):
    header: Header
    body: tuple[Statement, ...]


@dataclass(eq=False, repr=False)
class Describe(Statement):
    slots: tuple[Expression, ...]


@dataclass(eq=False, repr=False)
class Distinct(Statement):
    region: Expression


@dataclass(eq=False, repr=False)
class Restrict(Statement):
    region: Expression
    symbols: Expression


@dataclass(eq=False, repr=False)
class Link(Statement):
    source: Expression
    target: Expression
    step: Expression | None


@dataclass(eq=False, repr=False)
class Shift(Statement):
    region: Expression
    down: Expression
    right: Expression
    step: Expression | None


@dataclass(eq=False, repr=False)
class Forbid(Statement):
    rows: tuple[tuple[Name | Integer, ...], ...]
    rotated: bool
    mirrored: bool
    region: Expression | None
    condition: Expression | None


@dataclass(eq=False, repr=False)
class Require(Statement):
    condition: Expression


@dataclass(eq=False, repr=False)
class Expect(Statement):
    condition: Expression
    message: String


@dataclass(eq=False, repr=False)
class Draw(Statement):
    """A mark, once for each round of `header` in which its condition holds."""

    colour: String | None
    mark: Name
    arguments: tuple[Expression, ...]
    header: Header  # It may have no clause.


@dataclass(eq=False, repr=False)
class Broken(Statement):
    """Stands for a statement with a syntax error, so that the rest can still be checked."""

    words: tuple[str, ...]  # Its first two.


def parts(node: object) -> Iterator[Node]:
    """The nodes directly inside a node."""
    for part in node if isinstance(node, tuple) else vars(node).values():
        if isinstance(part, Node):
            yield part
        elif isinstance(part, tuple) and not isinstance(part, Span):
            yield from parts(part)


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += parts(current)
