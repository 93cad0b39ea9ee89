"""The world that a record stands in, which has all that the record and the named world state."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from gw.compiler.generating.sites import Clue
from gw.compiler.generating.source import instance_text
from gw.compiler.grid import BLANK, Board
from gw.compiler.world import Rule, World
from gw.dsl import syntax
from gw.dsl.diagnostics import InputError, bad_input
from gw.dsl.program import Program
from gw.worlds.loading import foreign_program, grounded, program_of

_NAME = "the record's world"
_HINT = "name the world that made it, with the same flags; or save its `world` as a .gw file"


class RecordWorlds:
    def __init__(self, world: World) -> None:
        assert world._sources is not None
        self._world, self._sources = world, world._sources
        self._pool = {rule.name for rule in world.pool.instances} if world.pool else set()
        self._statements = program_of(self._sources).statements if world.is_generator else []
        blocks = (s for s in self._statements if isinstance(s, syntax.Clues))
        nodes = (node for block in blocks for node in syntax.walk(block))
        self._clue_kinds = {node.rule.word for node in nodes if isinstance(node, syntax.Instance)}
        self._extended = cache(self._with_instances)

    def of(self, text: str, names: Sequence[str]) -> World:
        """For a record with this `world`, which may be empty, and these `rules`."""
        world = self._world
        if text:
            return self._whole(text, names)
        if names and world.is_generator:
            raise bad_input(f"this record has `rules` but no `world`, which {world.name} needs")
        pooled = [name for name in names if name.replace(" ", "") in self._pool]
        if others := tuple(name for name in names if name not in pooled):
            world = self._extended(others)
        return world.with_rules(pooled) if pooled else world

    def _with_instances(self, names: tuple[str, ...]) -> World:
        sources = replace(self._sources, rules=[*self._sources.rules, *names])
        return grounded(replace(program_of(sources), stored=False))

    def _whole(self, text: str, names: Sequence[str]) -> World:
        own = grounded(program := foreign_program(text, _NAME))
        held = {rule.name.replace(" ", "") for rule in own.rules}
        if more := [name for name in names if name.replace(" ", "") not in held]:
            own = grounded(foreign_program(text, _NAME, more))
        clues = [rule for rule in own.rules if rule.kind in self._clue_kinds]
        wanted = self._fitted(program, own.board, clues) if self._statements else self._world
        _require_all_of(wanted, own)
        # Some genres have all their rules in their clues, and would else take any record.
        extra = {rule.kind for rule in own.rules} - {rule.kind for rule in wanted.rules}
        if self._clue_kinds and extra and not clues:
            title = f"this record has `{min(extra)}`, and none of the clues of {wanted.name}"
            raise bad_input(title, hint=_HINT)
        return own

    def _fitted(self, record: Program, board: Board, clues: Sequence[Rule]) -> World:
        """The generator at the record's size, under its layout, and with its clues."""
        free, drawn, sides = set[str](), set[str](), {}
        for statement in self._statements:
            if isinstance(statement, syntax.GridSize):
                free |= syntax.words_read(statement)
                sides = {statement.height: board.height, statement.width: board.width}
            elif isinstance(statement, syntax.Layout):
                free.add(statement.key)
            if isinstance(statement, syntax.Layout) or (
                isinstance(statement, syntax.Let) and drawn & syntax.words_read(statement)
            ):
                drawn.add(statement.name.word)
        lets = {s.key: s.value.span.text for s in record.statements if isinstance(s, syntax.Let)}
        lets |= {side.word: str(n) for side, n in sides.items() if isinstance(side, syntax.Name)}
        lets = self._sources.lets | {name: lets[name] for name in free & lets.keys()}
        stated = (Clue(rule, rule.cells, tuple(rule.arguments.values())) for rule in clues)
        rules = [*self._sources.rules, *map(instance_text, stated)]
        program = program_of(replace(self._sources, lets=lets, rules=rules))
        # A record spells its holes out, and drops the layout that gave them.
        holes = [s for s in program.statements if isinstance(s, syntax.Holes)]
        if any(drawn & syntax.words_read(statement) for statement in holes):
            program.statements = [s for s in program.statements if s not in holes]
            program.statements += [s for s in record.statements if isinstance(s, syntax.Holes)]
        try:
            return grounded(program)
        except InputError as error:
            title = f"{self._world.name} does not fit this record: {error.diagnostics[0].title}"
            raise bad_input(title, hint=_HINT) from None


def _require_all_of(wanted: World, own: World) -> None:
    """Rules are compared by their constraints, since a name says nothing of a body."""

    def lacks(what: str) -> InputError:
        title = f"this record is a whole puzzle, which lacks {what} of {wanted.name}"
        return bad_input(title, hint=_HINT)

    if own.board != wanted.board:
        fields = (f for f in Board.__slots__ if getattr(own.board, f) != getattr(wanted.board, f))
        raise lacks(f"the {next(fields).replace('_', ' ')}")
    held = set(own.constraints)
    for rule in wanted.rules:
        if not held.issuperset(rule.constraints):
            raise lacks(f"`{rule.name}`")
    for cell, given in enumerate(wanted.givens.cells if wanted.givens else ()):
        is_open = given == BLANK or cell in own.board.holes
        if not is_open and not (own.givens and own.givens.cells[cell] == given):
            raise lacks(f"the given at {own.board.cell_name(cell)}")
