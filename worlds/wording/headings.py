"""What a file says of itself in comments such as `# Title:`, and its rules for a person."""

import re
from collections.abc import Sequence

from gw.compiler.world import Rule, World
from gw.worlds.wording import in_words


def heading(world: World, name: str) -> str:
    """The text after `# Name:` in the world's own file, with the lines indented below it."""
    text = world._sources.files[world._sources.entry] if world._sources else ""
    found = re.search(rf"^#+ *{name}:(.*(?:\n#   .*)*)", text, re.IGNORECASE | re.MULTILINE)
    return " ".join(found[1].replace("\n#", " ").split()) if found else ""


def for_people(puzzles: Sequence[World]) -> list[str]:
    """The `# Rules:` of these puzzles of one genre, or else what their rules mean.

    A rule that names cells is in the picture, so its arguments are left out.
    """
    first = puzzles[0]
    used = first._sources.imports.get("", {}).values() if first._sources else ()
    is_extended = first.added or any(name.lower().endswith(".gw") for name in used)
    if (stated := heading(first, "rules")) and not is_extended:
        return [stated]
    everywhere = set(first.rules).intersection(*(puzzle.rules for puzzle in puzzles))

    def is_pictured(rule: Rule) -> bool:
        return bool(rule.meaning and (rule.cells or rule not in everywhere))

    symbols = first.board.symbols
    listed = ", ".join(map(str, symbols))
    if len(symbols) > 2 and symbols == tuple(range(1, len(symbols) + 1)):
        listed = f"1 to {len(symbols)}"
    general = [rule for rule in first.rules if not is_pictured(rule)]
    rules = dict.fromkeys(rule for puzzle in puzzles for rule in puzzle.rules)
    return [
        f"Each cell holds one of {listed}.",
        *dict.fromkeys(filter(None, map(_with_numbers, general))),
        *in_words([rule for rule in general if not _with_numbers(rule)], first.board),
        *dict.fromkeys(rule.meaning for rule in rules if is_pictured(rule)),
    ]


def _with_numbers(rule: Rule) -> str:
    """Its meaning with each letter's number in its place, if all its arguments are such."""
    text = rule.meaning
    for name, value in rule.arguments.items():
        letter = re.compile(rf"\b{name}\b")
        if type(value) is not int or len(name) > 1 or name in "aA" or not letter.search(text):
            return ""
        text = letter.sub(str(value), text)
    return text
