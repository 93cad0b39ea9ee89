"""A rule's ground constraints as text, for a reader who has not seen its source."""

from collections import Counter, defaultdict

from gw.compiler import ir
from gw.compiler.grid import Board
from gw.compiler.world import Rule


def in_words(rule: Rule, board: Board) -> str:
    """Constraints that say one thing of different cells share a sentence."""
    subjects: defaultdict[str, list[str]] = defaultdict(list)
    for constraint in rule.constraints:
        claim, subject = _claim(constraint, board)
        subjects[claim].append(f"({subject})")
    return " ".join(f"{claim}: {' '.join(each)}." for claim, each in subjects.items())


def _claim(constraint: ir.Constraint, board: Board) -> tuple[str, str]:
    def either(mask: ir.Mask) -> str:
        return " or ".join(str(board.symbols[s]) for s in ir.symbols_of(mask)) or "nothing"

    cells = " ".join(map(board.cell_name, ir.cells_of(constraint)))
    anything = (1 << len(board.symbols)) - 1
    differ = tuple(anything ^ 1 << symbol for symbol in range(len(board.symbols)))
    match constraint:
        case ir.Distinct():
            return "No symbol repeats within a group", cells
        case ir.Pair(allowed=table) if table == differ:
            return "No symbol repeats within a group", cells
        case ir.Domain(_, allowed):
            return f"Each of these cells holds {either(allowed)}", cells
        case ir.Pair(allowed=table):
            cases = zip(board.symbols, table, strict=True)
            limits = ", ".join(f"{s} -> {either(mask)}" for s, mask in cases if mask != anything)
            return f"In each pair, the first symbol limits the second ({limits})", cells
    return "Each of these is true, where a condition counts as 1 or 0", formula(constraint, board)


def formula(node: ir.Term | ir.Sum, board: Board) -> str:
    """An expression with Python's operators, in which a cell stands for what it holds."""
    match node:
        case ir.Domain(cell, allowed):
            symbols = ", ".join(str(board.symbols[s]) for s in ir.symbols_of(allowed))
            return f"{board.cell_name(cell)} in [{symbols}]"
        case ir.Pair(first, second, table):
            cases = (
                ir.AllOf((ir.Domain(first, _places_of(mask, table)), ir.Domain(second, mask)))
                for mask in dict.fromkeys(table)
                if mask
            )
            return formula(ir.AnyOf(tuple(cases)), board)
        case ir.Linear(total, low, high):
            constant, text = _split_sum(total, board)
            least, most = ir.bounds(total)
            if low == high or low <= least:
                return f"{text} {'==' if low == high else '<='} {high - constant}"
            if high >= most:
                return f"{text} >= {low - constant}"
            return f"{low - constant} <= {text} <= {high - constant}"
        case ir.AllOf(parts):
            return " and ".join(f"({formula(part, board)})" for part in parts) or "True"
        case ir.AnyOf(parts):
            return " or ".join(f"({formula(part, board)})" for part in parts) or "False"
        case ir.Product(left, right):
            return f"({formula(left, board)}) * ({formula(right, board)})"
        case ir.Maximum(options):
            return f"max({', '.join(formula(option, board) for option in options)})"
        case ir.Quotient(dividend, divisor):
            return f"({formula(dividend, board)}) // {divisor}"
        case ir.Remainder(dividend, divisor):
            return f"({formula(dividend, board)}) % {divisor}"
        case ir.Sum():
            constant, text = _split_sum(node, board)
            return f"{text} {'-' if constant < 0 else '+'} {abs(constant)}" if constant else text


def _split_sum(total: ir.Sum, board: Board) -> tuple[int, str]:
    """A sum's constant, and the text of the rest."""
    constant, addends = total.constant, []
    numbers = [symbol for symbol in board.symbols if isinstance(symbol, int)]
    for cell, weights in total.lookups:
        slope = (weights[1] - weights[0]) // (numbers[1] - numbers[0]) if numbers[1:] else 0
        rests = [w - slope * n for w, n in zip(weights, numbers, strict=False)]
        if slope and len(set(rests)) == 1:
            constant += rests[0]
            addends.append((slope, board.cell_name(cell)))
            continue
        usual, *others = (weight for weight, _ in Counter(sorted(weights)).most_common())
        constant += usual
        for weight in others:
            condition = ir.Domain(cell, _places_of(weight, weights))
            addends.append((weight - usual, f"({formula(condition, board)})"))
    addends += [(factor, f"({formula(term, board)})") for factor, term in total.terms]
    signed = (
        f"{'-' if factor < 0 else '+'} {text if abs(factor) == 1 else f'{abs(factor)} * {text}'}"
        for factor, text in addends
    )
    return constant, " ".join(signed).removeprefix("+ ") or "0"


def _places_of(value: int, table: tuple[int, ...]) -> ir.Mask:
    return sum(1 << place for place, entry in enumerate(table) if entry == value)
