"""A deduction in words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gw.compiler import ir
from gw.compiler.analysis.domains import full_mask
from gw.compiler.deduction.paths import Deduction
from gw.compiler.deduction.reasons import Refutation
from gw.compiler.deduction.rulebook import Checker, Rulebook
from gw.compiler.grid import Board
from gw.compiler.values import Value, spell
from gw.compiler.world import Rule
from gw.worlds.wording import in_words

_CELLS_LISTED = 9
_LONGEST_NAME, _LONGEST_SENTENCE = 60, 400


def listed(items: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final


def holding(board: Board, cell: ir.Cell, mask: ir.Mask) -> str:
    """What a cell holds, by what it may or may not, whichever is shorter."""
    held = [board.symbols[s] for s in ir.symbols_of(mask)]
    barred = [symbol for symbol in board.symbols if symbol not in held]
    verb, symbols = ("is", held) if len(held) <= len(barred) else ("is not", barred)
    return f"{board.cell_name(cell)} {verb} {listed(symbols, 'or')}"


def claim(book: Rulebook, step: Deduction) -> str:
    """What the step finds, and how."""
    board = book.board
    name = board.cell_name(step.cell)
    if step.group:
        assert step.symbol is not None
        symbol = board.symbols[step.symbol]
        if not step.group.sources:
            return f"{name} is {symbol}, as nothing else fits there."
        place = area(board, ir.cells_of(step.group.sources[0]))
        return f"{name} is {symbol}, as {symbol} has no other place in {place}."
    struck = listed((board.symbols[s] for s in ir.symbols_of(step.struck)), "or")
    left = full_mask(board) ^ step.struck if step.symbol is None else 1 << step.symbol
    found = holding(board, step.cell, left)
    if step.refutation:
        return f"{found}: if it were {struck}, {_consequences(book, step.refutation)}."
    if step.kind == "search":
        return f"{found}: if it were {struck}, every way to go on would break a rule."
    is_denial = 2 * left.bit_count() > book.symbols
    subject = "that" if is_denial else "anything else" if step.symbol is None else struck
    return f"{found}, as {subject} would break {_title(book.owners[step.constraints[0]])}."


def _consequences(book: Rulebook, refutation: Refutation) -> str:
    board, (chain, dead_end, is_repeat) = book.board, refutation
    if isinstance(dead_end, Checker):
        end = f"{applied(book, dead_end.sources[:1])[0]} would be broken"
    elif dead_end.sources:
        symbol = board.symbols[dead_end.members[0] % book.symbols]
        fate = "stand twice" if is_repeat else "have no place"
        end = f"{symbol} would {fate} in {area(board, ir.cells_of(dead_end.sources[0]))}"
    else:
        name = board.cell_name(dead_end.members[0] // book.symbols)
        end = f"{name} would need two symbols" if is_repeat else f"nothing would fit {name}"
    links = [
        f"{board.cell_name(cell)}{' would be' if n == 0 else ''} {board.symbols[s]}"
        for n, (cell, s) in enumerate(divmod(candidate, book.symbols) for candidate in chain)
    ]
    return f"{listed(links)}, and then {end}" if links else end


def by_rule(
    book: Rulebook, constraints: Iterable[ir.Constraint]
) -> list[tuple[Rule, list[ir.Constraint]]]:
    rules: dict[int, tuple[Rule, list[ir.Constraint]]] = {}
    for constraint in constraints:
        rule = book.owners[constraint]
        rules.setdefault(id(rule), (rule, []))[1].append(constraint)
    return list(rules.values())


def applied(book: Rulebook, constraints: Iterable[ir.Constraint]) -> list[str]:
    """Each rule's name, and where it is used."""
    return [
        f"{_title(rule)} at {places}" if (places := _places(book, rule, used)) else _title(rule)
        for rule, used in by_rule(book, constraints)
    ]


def sentences(book: Rulebook, constraints: Iterable[ir.Constraint]) -> list[str]:
    """What each rule says, and where it is used."""
    said = []
    for rule, used in by_rule(book, constraints):
        part = replace(rule, constraints=tuple(used), parts=(), arguments=_short_arguments(rule))
        text, places = " ".join(in_words([part], book.board)), _places(book, rule, used)
        if not rule.definition or (not rule.meaning and len(text) > _LONGEST_SENTENCE):
            text = f"{_title(rule)}."
        elif not rule.meaning:
            places = ""
        said.append(f"{text} Here: {places}." if places else text)
    return said


def _title(rule: Rule) -> str:
    if not rule.definition:
        return f"`{rule.name}`"
    if len(rule.name) <= _LONGEST_NAME:
        return rule.name
    shown = ",".join(f"{name}={spell(value)}" for name, value in _short_arguments(rule).items())
    return f"{rule.kind}({shown})" if shown else rule.kind


def _short_arguments(rule: Rule) -> dict[str, Value]:
    """Rooms and long lines would bury the rest, and the picture shows them."""
    most = _LONGEST_NAME if len(rule.name) <= _LONGEST_NAME else _LONGEST_NAME // 3
    return {n: v for n, v in rule.arguments.items() if v != () and len(spell(v)) <= most}


def _places(book: Rulebook, rule: Rule, used: Sequence[ir.Constraint]) -> str:
    """Nothing if the rule's name says where it stands, or if it reads the whole grid."""
    if rule.cells and len(rule.name) <= _LONGEST_NAME and len(rule.constraints) <= _CELLS_LISTED:
        return ""
    board = book.board
    scopes = sorted(set(map(ir.cells_of, used)))
    whole = board.size - len(board.holes)
    places = [area(board, cells) for cells in scopes if 0 < len(cells) < whole]
    return listed(places + ["the whole grid"] * (len(places) < len(scopes))) if places else ""


def area(board: Board, cells: Sequence[ir.Cell]) -> str:
    """Ascending cells, by the shortest name that they have."""
    rows, cols = ({at[axis] for at in (divmod(c, board.width) for c in cells)} for axis in (0, 1))
    names = list(map(board.cell_name, cells))
    if len(cells) > 1 and len(rows) == 1 and len(cells) == board.width:
        return f"row {min(rows) + 1}"
    if len(cells) > 1 and len(cols) == 1 and len(cells) == board.height:
        return f"column {min(cols) + 1}"
    if len(cells) > 2 and len(cells) == (max(rows) - min(rows) + 1) * (max(cols) - min(cols) + 1):
        return f"{names[0]}-{names[-1]}"
    if len(cells) > _CELLS_LISTED:
        return f"{len(cells)} cells from {names[0]} to {names[-1]}"
    return names[0] if len(cells) == 1 else f"[{' '.join(names)}]"
