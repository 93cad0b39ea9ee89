"""The worlds and rules that come with gw."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from gw.dsl.diagnostics import SourceFile
from gw.dsl.parser import parse_library
from gw.dsl.program import BUNDLED, BundledRule
from gw.dsl.syntax import RuleDefinition

FOLDER = Path(__file__).resolve().parent


class BundledWorld(NamedTuple):
    name: str
    summary: str


@cache
def file_names() -> tuple[str, ...]:
    return tuple(sorted(path.name for path in FOLDER.iterdir() if path.suffix in (".gw", ".rule")))


@cache
def bundled_source(file_name: str) -> SourceFile:
    return SourceFile(BUNDLED + file_name, (FOLDER / file_name).read_text(encoding="utf-8"))


def bundled_worlds() -> list[BundledWorld]:
    """Each bundled world, with the first line of its opening comment."""
    return [
        BundledWorld(Path(name).stem, bundled_source(name).text.partition("\n")[0].lstrip("# "))
        for name in file_names()
        if name.endswith(".gw")
    ]


def bundled_rules() -> list[BundledRule]:
    """Each rule of the library, with the `##` comment above it."""
    return [
        BundledRule(rule.name.word, rule.signature, Path(name).stem, rule.meaning)
        for name in file_names()
        if name.endswith(".rule")
        for rule in parse_library(bundled_source(name)).statements
        if isinstance(rule, RuleDefinition)
    ]
