"""Grounds a whole program into a `World`."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from textwrap import shorten
from typing import Any

from gw.compiler import ir
from gw.compiler.grid import Board, Grid
from gw.compiler.grounding.builtins import CONSTANTS, PARAMETERS
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.grounding.declarations import declare_board, read_givens
from gw.compiler.grounding.expressions import Evaluator
from gw.compiler.grounding.kinds import Scope, as_integer
from gw.compiler.grounding.rules import Errors, GiveUp, RuleGrounder
from gw.compiler.world import Pool, Rule, World, in_slot_order
from gw.dsl import syntax
from gw.dsl.diagnostics import InputError, Span, bad_input
from gw.dsl.names import NameChecker
from gw.dsl.program import Library, Program

_LONGEST_STATEMENT_NAME = 100
_MOST_GROUPS = 64
_DECLARATIONS = (syntax.RuleDefinition, syntax.GridSize, syntax.Holes, syntax.Symbols)
_FOR_DIGGING = (syntax.Layout, syntax.Solution, syntax.Clues)
_COMMENT = re.compile(r'("[^"]*")|#.*')  # A string may hold a `#`.


def ground(program: Program, library: Library, kept: LibraryCache) -> World:
    """The program's world, or an `InputError` with all its faults."""
    kept.trim()
    checker = NameChecker(program, CONSTANTS, PARAMETERS, library)
    checker.check()
    evaluator = Evaluator(program, checker.faulty, checker.own_functions)
    errors = Errors(evaluator)
    world = None
    with suppress(GiveUp):
        declarations = [s.span for s in program.statements if isinstance(s, syntax.Symbols)]
        with errors.at(declarations[0] if declarations else program.entry.line_span(1)):
            world = Assembly(evaluator, errors, declare_board(evaluator), kept).world()
    problems = [*program.errors, *checker.problems, *errors.found.values()]
    problems += world.warnings if world else ()
    problems.sort(key=lambda p: (p.span.file, p.span.start) if p.span else ("", 0))
    if world is None or errors.failures or any(problem.severity == "error" for problem in problems):
        raise InputError(*problems)
    return replace(world, warnings=tuple(problems))


def _statement_name(statement: syntax.Statement) -> str:
    """Its text on one line, without comments, and with `;` between the rows of a pattern."""
    span, text = statement.span, statement.span.text
    if isinstance(statement, syntax.Forbid):
        first, last = statement.rows[0][0].span, statement.rows[-1][-1].span
        rows = "; ".join(" ".join(entry.span.text for entry in row) for row in statement.rows)
        text = f"{text[: first.start - span.start].rstrip()}{rows}{text[last.end - span.start :]}"
    text = _COMMENT.sub(r"\1", text[: 10 * _LONGEST_STATEMENT_NAME])
    return shorten(text, _LONGEST_STATEMENT_NAME, placeholder=" …")


class Assembly:
    def __init__(
        self, evaluator: Evaluator, errors: Errors, board: Board, kept: LibraryCache
    ) -> None:
        self.evaluator, self.errors, self.board = evaluator, errors, board
        self.grounder = RuleGrounder(evaluator, errors, kept)
        # In the order of the source: an instance by its key, a bare statement by its node.
        self.base: dict[Any, Rule | dict[ir.Constraint, None]] = {}
        self.pools: list[tuple[Pool, Span]] = []
        self.givens: tuple[Grid, Span] | None = None

    def world(self) -> World:
        program = self.evaluator.program
        for statement in program.statements:
            if isinstance(statement, syntax.Let):
                if statement.parameters is None:
                    with self.errors.at(statement.span):
                        self.evaluator.top_level(statement)
            elif not isinstance(statement, (*_DECLARATIONS, *_FOR_DIGGING)):
                self.grounder.run([statement], {}, self._visit)
        added = [
            rule
            for rule in self._instances(program.added)
            if self.pools or rule._key not in self.base
        ]
        base, pool = self._base_rules(), self._whole_pool()
        instances = (*base, *added, *(pool.instances if pool else ()))
        return World(
            PurePath(program.sources.entry).stem,
            self.board,
            base,
            tuple(added),
            pool,
            self.givens[0] if self.givens else None,
            tuple(self.grounder.constrainer.idle_requirements(instances)),
            any(isinstance(statement, _FOR_DIGGING) for statement in program.statements),
            _givens_span=self.givens[1] if self.givens else None,
            _sources=program.sources,
        )

    def _visit(self, statement: syntax.Statement, scope: Scope) -> None:
        if isinstance(statement, syntax.Instance):
            rule = self.grounder.instance(statement, scope)
            here = rule if rule.span is statement.span else replace(rule, span=statement.span)
            self.base.setdefault(rule._key, here)
        elif isinstance(statement, syntax.Pool):
            self._add_pool(statement)
        elif isinstance(statement, syntax.Given):
            # A file may replace the puzzle of a world that it extends.
            if self.givens and self.givens[1].file == statement.span.file:
                raise bad_input(
                    "a world has one `given`", statement.span, f"the first is at {self.givens[1]}"
                )
            self.givens = read_givens(self.board, statement), statement.span
        else:
            constraints = self.base.setdefault(statement, {})
            assert isinstance(constraints, dict)
            constraints.update(dict.fromkeys(self.grounder.constrainer.ground(statement, scope)))

    def _instances(
        self, block: tuple[syntax.Statement, ...] | list[syntax.Instance]
    ) -> tuple[Rule, ...]:
        found: dict[Any, Rule] = {}

        def visit(statement: syntax.Statement, scope: Scope) -> None:
            assert isinstance(statement, syntax.Instance)
            rule = self.grounder.instance(statement, scope)
            found[rule._key] = rule

        self.grounder.run(block, {}, visit)
        return in_slot_order(found.values())

    def _add_pool(self, statement: syntax.Pool) -> None:
        if self.pools and (first := self.pools[0][1]).file != statement.span.file:
            title = "a family has one pool, and its groups stand in one file"
            raise bad_input(title, statement.span, f"the first is at {first}")
        if len(self.pools) == _MOST_GROUPS:
            raise bad_input(f"a pool has at most {_MOST_GROUPS} groups", statement.span)
        pool = self._pool(statement)
        names = {rule.name for rule in pool.instances}
        for earlier, span in self.pools:
            for rule in (rule for rule in earlier.instances if rule.name in names):
                title = f"`{rule.name}` is in two groups of the pool"
                raise bad_input(title, statement.span, f"the first is at {span}")
        self.pools.append((pool, statement.span))

    def _whole_pool(self) -> Pool | None:
        groups = tuple(pool for pool, _ in self.pools)
        if len(groups) < 2:
            return groups[0] if groups else None
        instances = in_slot_order(rule for group in groups for rule in group.instances)
        most = sum(min(group.most, len(group.instances)) for group in groups)
        return Pool(instances, sum(group.least for group in groups), most, groups)

    def _pool(self, statement: syntax.Pool) -> Pool:
        failures = self.errors.failures
        instances = self._instances(statement.body)
        size = self.evaluator.value(statement.size, {})
        sizes = size if isinstance(size, range) else range(as_integer(size), as_integer(size) + 1)
        if not sizes or sizes[0] < 0 or sizes[-1] < 1:
            hint = "write how many rules each world adds, as in `pool 2..4`"
            raise bad_input("this is no size for a pool", statement.size.span, hint=hint)
        if max(1, sizes[0]) > len(instances) and self.errors.failures == failures:
            title = f"a world needs {max(1, sizes[0])} rules, and the pool has {len(instances)}"
            raise bad_input(title, statement.span)
        return Pool(instances, sizes[0], sizes[-1])

    def _base_rules(self) -> tuple[Rule, ...]:
        rules: dict[object, Rule] = {}
        for key, part in self.base.items():
            if isinstance(part, Rule):
                rules[key] = part
                continue
            name = _statement_name(key)
            name = f"{name} ({key.span})" if name in rules else name
            rules[name if name not in rules else key] = Rule(
                name, tuple(part), (), key.span, (key.span,) * len(part)
            )
        return tuple(rules.values())
