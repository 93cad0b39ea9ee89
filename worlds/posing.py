"""Puzzles with the worlds that they stand in, since a JSON record may bring rules of its own."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from gw.compiler.grid import Grid
from gw.compiler.reading import opened, read_grids, read_json
from gw.compiler.reading.inputs import Note
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, SourceFile, Span, bad_input
from gw.worlds.record_worlds import RecordWorlds

_FIELD = re.compile(r"""["'](?:world|rules)["']\s*:""", re.IGNORECASE)
# Other programs' records may have a `world` that is only a name, and `rules` in prose.
_SOURCE = re.compile(r'[\r\n]|\b(?:grid|use)[\s"]')
_INSTANCE = re.compile(r"\w\(|^\s*(?:apply\s+)?\w+\s*(?:[(,]|$)", re.MULTILINE)


class Posed(NamedTuple):
    """Puzzles that follow each other and share a world."""

    world: World
    grids: list[Grid]


class _Stated(NamedTuple):
    """The source of a record's world, and the instances that it names."""

    text: str = ""
    names: tuple[str, ...] = ()


def each_posed(groups: Iterable[Posed]) -> Iterator[tuple[World, Grid]]:
    return ((world, grid) for world, grids in groups for grid in grids)


def may_bring_rules(argument: str | None) -> bool:
    if argument is None:
        return False
    with opened(argument) as source:
        return bool(_FIELD.search(source.text))


def open_puzzles(
    world: World, argument: str, chars: str | None, *, solved: bool, marks: bool, note: Note
) -> list[Posed]:
    """As `open_grids`, but a record stands in its own `world`, or adds its `rules` to this one."""
    with opened(argument) as source:
        items = _items(world, source, note)
        if not any(any(stated) for _, _, stated in items):
            grids = read_grids(world.board, source, chars, solved=solved, marks=marks, note=note)
            return [Posed(world, grids)]
    groups: list[Posed] = []
    worlds, last = RecordWorlds(world), None
    for span, item, stated in items:
        with _placed(span):
            if stated != last:
                groups.append(Posed(worlds.of(*stated), []))
            (own, grids), last = groups[-1], stated
            text = SourceFile("this record", json.dumps(item))
            grids += read_grids(own.board, text, chars, solved=solved, marks=marks)
    return groups


@contextmanager
def _placed(span: Span) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        faults = (each for each in error.diagnostics if each.severity == "error")
        raise InputError(replace(next(faults), span=span, label="")) from None
    except RecursionError:
        raise bad_input("this JSON is too deep to be a grid", span) from None


def _items(world: World, source: SourceFile, note: Note) -> list[tuple[Span, object, _Stated]]:
    """Each record or grid of a text that has such fields. Others are spared a second parse."""
    if not (field := _FIELD.search(source.text)):
        return []
    if not (values := read_json(world.board, source)):
        span = source.line_span(source.text.count("\n", 0, field.start()) + 1)
        title = f"{field[0].rstrip(': ')} would be lost, since this text is not all JSON"
        raise bad_input(title, span, hint="keep only the records, or put `#` before other lines")
    splitter = _Splitter(world)
    items: list[tuple[Span, object, _Stated]] = []
    for line, value in values:
        with _placed(span := source.line_span(line)):
            items += [(span, item, stated) for item, stated in splitter.split(value)]
    for name in sorted(splitter.skipped):
        note(f"note: {source.name}: skipped the field `{name}`, which is not in gw's language")
    return items


class _Splitter:
    """Finds the records that state rules. `skipped` are the fields that it took for foreign."""

    def __init__(self, world: World) -> None:
        self._is_family = world.pool is not None
        self.skipped: set[str] = set()

    def split(self, value: object) -> Iterator[tuple[object, _Stated]]:
        stated, parts = self._stated(value), _parts(value)
        if not any(map(self._holds_rules, parts)):
            yield value, stated
            return
        if isinstance(value, dict):  # It only wraps them if it can hold no grid beside them.
            parts = [part for part in parts if isinstance(part, dict | list | str)]
            if len(parts) > 1 or any(stated):
                title = "rules stand inside a field of this object, and would be lost"
                raise bad_input(title, hint="write one record a line, with its rules at the top")
        for part in parts:
            yield from self.split(part)

    def _holds_rules(self, value: object) -> bool:
        if not isinstance(value, dict | list):
            return False
        return any(self._stated(value)) or any(map(self._holds_rules, _parts(value)))

    def _stated(self, value: object) -> _Stated:
        if not isinstance(value, dict):
            return _Stated()
        fields: dict[str, Any] = {name.lower(): held for name, held in value.items() if held}
        text, names = fields.get("world", ""), fields.get("rules", [])
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise bad_input('`rules` must be a list of instances, such as ["Odd(1)"]')
        if text and not (isinstance(text, str) and _SOURCE.search(text)):
            self.skipped.add("world")
            text = ""
        if names and not (text or self._is_family or any(map(_INSTANCE.search, names))):
            self.skipped.add("rules")
            names = []
        return _Stated(text, tuple(names))


def _parts(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []
