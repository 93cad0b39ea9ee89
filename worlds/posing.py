"""Puzzles with the worlds that they stand in, since a JSON record may bring rules of its own."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from gw.compiler.grid import Grid
from gw.compiler.reading import opened, read_grids, read_records
from gw.compiler.reading.inputs import Note
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, SourceFile, bad_input
from gw.worlds.loading import loads


class Posed(NamedTuple):
    """Puzzles that follow each other and share a world."""

    world: World
    grids: list[Grid]


def each_posed(groups: Iterable[Posed]) -> Iterator[tuple[World, Grid]]:
    return ((world, grid) for world, grids in groups for grid in grids)


def open_puzzles(
    world: World, argument: str, chars: str | None, *, solved: bool, marks: bool, note: Note
) -> list[Posed]:
    """As `open_grids`, but a record stands in its own `world`, or adds its `rules` to a family."""
    with opened(argument) as source:
        records = read_records(world.board, source) if _may_bring_rules(source) else []
        if not any(_rules_of(world, record) for _, record in records):
            grids = read_grids(world.board, source, chars, solved=solved, marks=marks, note=note)
            return [Posed(world, grids)]
    groups: list[Posed] = []
    for rules, alike in groupby(records, lambda placed: _rules_of(world, placed[1])):
        for place, (line, record) in enumerate(alike):
            try:
                if place == 0:
                    groups.append(Posed(_world_with(world, rules), []))
                (own, grids), text = groups[-1], SourceFile("this record", json.dumps(record))
                grids += read_grids(own.board, text, chars, solved=solved, marks=marks)
            except InputError as error:
                span = source.line_span(line)
                raise InputError(replace(error.diagnostics[0], span=span, label="")) from None
    return groups


def _may_bring_rules(source: SourceFile) -> bool:
    """Spares other files a second parse."""
    return '"world"' in source.text or '"rules"' in source.text


def _rules_of(world: World, record: dict[str, Any]) -> str | tuple[str, ...]:
    """The source of the record's world, or the instances of the pool that it adds, if any."""
    text, names = record.get("world"), record.get("rules")
    names = names if isinstance(names, list) and all(isinstance(n, str) for n in names) else []
    # Other programs' records may have a `world` that is only a name.
    if isinstance(text, str) and "\n" in text and (world.is_generator or names):
        return text
    return tuple(names) if world.pool else ()


def _world_with(world: World, rules: str | tuple[str, ...]) -> World:
    if not isinstance(rules, str):
        return world.with_rules(rules)
    own = loads(rules, name="the record's world")
    held = {rule.name for rule in own.rules}
    # A generator's own rules vary with its size and layout, so only those of `--rule` must be met.
    for rule in world.added if world.is_generator else world.rules:
        if rule.name not in held:
            title = f"this record is a whole puzzle, which lacks `{rule.name}` of {world.name}"
            hint = "name its generator, with no --rule; or save its `world` as a .gw file"
            raise bad_input(title, hint=hint)
    return own
