"""The worlds and rules that come with gw."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gw.dsl.diagnostics import SourceFile
from gw.dsl.program import BUNDLED

FOLDER = Path(__file__).resolve().parent
_RULE = re.compile(
    r"^(?:## *(?P<meaning>.*)\n)?rule (?P<name>\w+)(?P<rest>\([^)]*\))?", re.MULTILINE
)


class BundledRule(NamedTuple):
    name: str
    signature: str
    library: str  # What to `use`.
    meaning: str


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
        BundledRule(m["name"], m["name"] + (m["rest"] or ""), Path(name).stem, m["meaning"] or "")
        for name in file_names()
        if name.endswith(".rule")
        for m in _RULE.finditer(bundled_source(name).text)
    ]


@cache
def library_of_rule() -> Mapping[str, str]:
    return {rule.name: rule.library for rule in bundled_rules()}
