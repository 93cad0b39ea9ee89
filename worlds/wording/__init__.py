"""Rules in words, for a reader who has not seen their source: in prompts, and in links."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gw.compiler.grid import Board
from gw.compiler.ir import Constraint
from gw.compiler.values import Filtered, NamedSymbol, Place, Value
from gw.compiler.world import Rule
from gw.worlds.wording.constraints import by_cells
from gw.worlds.wording.formulas import formula


def in_words(rules: Iterable[Rule], board: Board) -> list[str]:
    """What the rules say, as paragraphs of one line each.

    A rule is its `##` meaning and its arguments, and its instances share a paragraph. One with no
    meaning is the rules that it applies, and the rest of it is said cell by cell.
    """
    instances: defaultdict[str, dict[str, None]] = defaultdict(dict)
    unexplained: dict[Constraint, None] = {}
    for rule in _with_parts(rules):
        if rule.meaning:
            values = (f"{name}={_value(value, board)}" for name, value in rule.arguments.items())
            instances[rule.meaning][", ".join(values)] = None
        else:
            applied = {constraint for part in rule.parts for constraint in part.constraints}
            unexplained |= dict.fromkeys(c for c in rule.constraints if c not in applied)
    explained = [_paragraph(meaning, list(each)) for meaning, each in instances.items()]
    return explained + by_cells(unexplained, board)


def _with_parts(rules: Iterable[Rule]) -> Iterator[Rule]:
    for rule in rules:
        yield rule
        if not rule.meaning:
            yield from _with_parts(rule.parts)


def _paragraph(meaning: str, arguments: list[str]) -> str:
    sentence = meaning if meaning.endswith((".", "!", "?")) else f"{meaning}."
    if not any(arguments):
        return sentence
    return f"{sentence} This holds for {'; and for '.join(arguments)}."


def _value(value: Value, board: Board) -> str:
    match value:
        case Place() | NamedSymbol():
            return value.name
        case int():
            return str(value)
        case str():
            return f'"{" ".join(value.split())}"'
        case range() if len(value) > 2:
            return f"[{value[0]} to {value[-1]}]"
        case tuple() | range():
            return f"[{', '.join(_value(item, board) for item in value)}]"
        case Filtered():
            kept = (
                f"{_value(item, board)} if {_value(test, board)}" for item, test in value.entries
            )
            return f"[{', '.join(kept)}]"
    return f"({formula(value, board)})"
