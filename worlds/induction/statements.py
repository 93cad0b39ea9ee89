"""A candidate as a statement of the language, in the shortest form that it has."""

from itertools import product

from gw.compiler.grid import Board, Symbol
from gw.worlds.induction.candidates import Candidate

_OPPOSITES = {"==": "!=", "!=": "==", "<=": ">", ">=": "<", "in": "not in", "not in": "in"}
_MOST_PATTERNS = 12


def statement(board: Board, rule: Candidate, free_name: str) -> str:
    scope, family = rule.scope, rule.measure.family
    if family == "distinct" and scope.regions:
        return f"distinct {scope.regions}"
    if family == "distinct" and scope.whole:
        return f"{scope.head} {{ distinct {scope.whole} }}"
    if scope.sort == "cell":
        codes = enumerate(rule.measure.table[:-1])
        kept = [board.symbols[rank] for rank, code in codes if _allows(rule, code)]
        return f"restrict {scope.regions if scope.head else scope.names[0]} to {_listed(kept)}"
    if family == "pattern" and scope.picture and len(rule.banned) <= _MOST_PATTERNS:
        patterns = _patterns(board, rule)
        return "\n".join(scope.picture.format(*patterns[code]) for code in rule.banned)
    if family == "link" and rule.form == "==":
        line = f"link {scope.link or ' -> '.join(scope.names)}{f' by {rule.low}' * bool(rule.low)}"
        return f"{scope.head} {{ {line} }}" if scope.head and not scope.link else line
    holds, fails = _conditions(board, rule, free_name)
    if scope.head.startswith("forbid"):
        return f"{scope.head} where {fails}"
    return f"{scope.head} {{ require {holds} }}" if scope.head else f"require {holds}"


def _allows(rule: Candidate, number: int) -> bool:
    return number not in rule.banned if rule.banned else rule.low <= number <= rule.high


def _patterns(board: Board, rule: Candidate) -> list[tuple[Symbol, ...]]:
    return list(product(board.symbols, repeat=len(rule.scope.names)))


def _listed(items: object) -> str:
    return str(items).replace("'", "").replace("(", "[").replace(")", "]")


def _conditions(board: Board, rule: Candidate, free_name: str) -> tuple[str, str]:
    """What holds of one tuple, and its opposite."""
    measure, names, whole = rule.measure, rule.scope.names, rule.scope.whole
    total = f"sum({whole})" if whole else " + ".join(names)
    words = {"all": whole or f"[{', '.join(names)}]", "x": free_name, "sum": total}
    words["(sum)"] = total if whole else f"({total})"
    if measure.family == "distinct" and not measure.text:
        # As pairs, which every engine propagates. A count of the symbols is slow to sample.
        later = (f"{name} in [{', '.join(names[at:])}]" for at, name in enumerate(names[:-2], 1))
        repeats = " or ".join([*later, " == ".join(names[-2:])])
        return f"not ({repeats})", repeats
    text = measure.text.format(*names, **words)
    if measure.opposite:
        opposite = measure.opposite.format(*names, **words)
        return (text, opposite) if rule.low else (opposite, text)
    sign, value = str(rule.form), object()
    if measure.family == "pattern":
        patterns = _patterns(board, rule)
        banned = [patterns[code] for code in rule.banned]
        others = [pattern for code, pattern in enumerate(patterns) if code not in rule.banned]
        sign, value = ("in", others) if len(others) < len(banned) else ("not in", banned)
        sign, value = ("!=", banned[0]) if len(banned) == 1 else (sign, value)
    elif rule.banned:
        sign, value = ("not in", rule.banned) if rule.form == "in" else ("!=", rule.banned[0])
    elif rule.form == "..":
        sign, value = "in", f"{rule.low}..{rule.high}"
    else:
        value = rule.high if rule.form == "<=" else rule.low
    return f"{text} {sign} {_listed(value)}", f"{text} {_OPPOSITES[sign]} {_listed(value)}"
