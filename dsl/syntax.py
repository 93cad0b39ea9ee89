"""The syntax tree. Nodes compare by identity, so they can key a cache."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, dataclass_transform

from gw.dsl.diagnostics import Span

NESTING_LIMIT = 100
DESCRIPTION_SLOTS = 4
KINDS = ("cell", "cells", "set")
WILDCARD = "_"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")  # In a string that is filled in.


@dataclass_transform(eq_default=False)
@dataclass(eq=False, repr=False)
class Node:
    """Each subclass is a dataclass too."""

    span: Span

    def __init_subclass__(cls) -> None:
        dataclass(eq=False, repr=False)(cls)


class Expression(Node):
    pass


class Statement(Node):
    pass


class Integer(Expression):
    value: int


class String(Expression):
    value: str


class Name(Expression):
    word: str


class Parameter(Name):
    kind: str  # One of KINDS, or empty for any value.


class CellName(Expression):
    row: int
    column: int


class Sequence(Expression):
    items: tuple[Expression, ...]


class Prefix(Expression):
    operator: str
    operand: Expression


class Chain(Expression):
    """Operands of one precedence, with an operator between each two, so long sums stay flat."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Choice(Expression):
    """`chosen if condition else otherwise`."""

    chosen: Expression
    condition: Expression
    otherwise: Expression


class Call(Expression):
    function: Name
    arguments: tuple[Expression, ...]


class Index(Expression):
    sequence: Expression
    position: Expression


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


class Comprehension(Expression):
    item: Expression
    header: Header


class GridSize(Statement):
    height: Expression
    width: Expression
    wrap_rows: bool
    wrap_cols: bool


class Holes(Statement):
    region: Expression


class Symbols(Statement):
    items: tuple[Expression, ...]

    @property
    def names(self) -> list[Name]:
        """The named symbols, if every item is a name."""
        names = [item for item in self.items if isinstance(item, Name)]
        return names if len(names) == len(self.items) else []


class Use(Statement):
    target: str  # As written: a path keeps its quotes.


class Given(Statement):
    puzzle: String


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


class Instance(Statement):
    rule: Name
    arguments: tuple[Argument, ...]


class Apply(Statement):
    instances: tuple[Instance, ...]


class Pool(Statement):
    size: Expression
    body: tuple[Statement, ...]


class Layout(Let):
    """A top-level value that each generated puzzle draws afresh."""


class Solution(Statement):
    """What the solutions of generated puzzles obey, though a solver is not told so."""

    body: tuple[Statement, ...]


class Odds(Statement):
    weights: Expression


class Clues(Statement):
    """Where clues may stand. Digging removes none that are `kept`."""

    kept: bool
    body: tuple[Statement, ...]


class Site(Statement):
    instance: Instance
    condition: Expression | None


class GivenSites(Statement):
    region: Expression


class Unknown(Expression):
    """`?`: an argument that is read off the solution."""


class For(Statement):
    header: Header
    body: tuple[Statement, ...]


class Describe(Statement):
    slots: tuple[Expression, ...]


class Distinct(Statement):
    region: Expression


class Restrict(Statement):
    region: Expression
    symbols: Expression


class Link(Statement):
    source: Expression
    target: Expression
    step: Expression | None


class Shift(Statement):
    region: Expression
    down: Expression
    right: Expression
    step: Expression | None


class Forbid(Statement):
    rows: tuple[tuple[Name | Integer, ...], ...]
    rotated: bool
    mirrored: bool
    region: Expression | None
    condition: Expression | None


class Require(Statement):
    condition: Expression


class Expect(Statement):
    condition: Expression
    message: String


class Draw(Statement):
    """A mark, once for each round of `header` in which its condition holds."""

    colour: String | None
    mark: Name
    arguments: tuple[Expression, ...]
    header: Header  # It may have no clause.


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


def words_read(node: Node) -> set[str]:
    words = set()
    for part in walk(node):
        if isinstance(part, Name):
            words.add(part.word)
        elif isinstance(part, String):
            words.update(PLACEHOLDER.findall(part.value))
    return words
