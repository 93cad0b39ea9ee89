"""The worlds and rules that come with gw."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from gw.dsl.diagnostics import SourceFile
from gw.dsl.parser import parse_library
from gw.dsl.program import BUNDLED, GENRES, BundledRule
from gw.dsl.syntax import RuleDefinition

FOLDER = Path(__file__).resolve().parent


class BundledWorld(NamedTuple):
    name: str
    summary: str


@cache
def file_names() -> tuple[str, ...]:
    return tuple(
        folder + path.name
        for folder in ("", GENRES)
        for path in sorted((FOLDER / folder).iterdir())
        if path.suffix in (".gw", ".rule")
    )


def short_name(file_name: str) -> str:
    """What `use` and the command line call it."""
    return file_name.rpartition(".")[0]


@cache
def bundled_source(file_name: str) -> SourceFile:
    return SourceFile(BUNDLED + file_name, (FOLDER / file_name).read_text(encoding="utf-8"))


def bundled_worlds() -> list[BundledWorld]:
    """Each bundled world, with the first line of its opening comment."""
    return [
        BundledWorld(short_name(name), bundled_source(name).text.partition("\n")[0].lstrip("# "))
        for name in file_names()
        if name.endswith(".gw")
    ]


def bundled_rules() -> list[BundledRule]:
    """Each rule of the library, with the `##` comment above it."""
    return [
        BundledRule(rule.name.word, rule.signature, short_name(name), rule.meaning)
        for name in file_names()
        if name.endswith(".rule")
        for rule in parse_library(bundled_source(name)).statements
        if isinstance(rule, RuleDefinition)
    ]
