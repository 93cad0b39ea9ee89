"""The sum of cells that differ follows from which symbols are present, in whatever order.

`present` has a literal for each symbol that may stand in the cells.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

from gw.compiler.engines.boolean.clauses import Formula, Lit
from gw.compiler.engines.sat import unary
from gw.compiler.engines.sat.unary import Unary

SymbolSet: TypeAlias = tuple[int, ...]


def fitting(
    symbols: Iterable[int], size: int, weights: Sequence[int], low: int, high: int
) -> list[SymbolSet]:
    sets = combinations(symbols, size)
    return [chosen for chosen in sets if low <= sum(weights[s] for s in chosen) <= high]


def tie(
    formula: Formula, gate: Lit, present: Mapping[int, Lit], sets: Iterable[SymbolSet]
) -> list[Lit]:
    """`gate` holds exactly when one of the sets is present. The result has a literal for each."""
    options = []
    supports: dict[Lit, list[Lit]] = {sign * x: [] for x in present.values() for sign in (1, -1)}
    for chosen in sets:
        signs = [literal if s in chosen else -literal for s, literal in present.items()]
        options.append(formula.all_of(signs))
        formula.add(-options[-1], gate)
        for sign in signs:
            supports[sign].append(options[-1])
    formula.add(-gate, *options)
    for sign, fits in supports.items():
        if len(fits) < len(options):
            formula.add(-gate, -sign, *fits)
    return options


def total(formula: Formula, present: Mapping[int, Lit], size: int, weights: Sequence[int]) -> Unary:
    sets = list(combinations(present, size))
    totals = [sum(weights[s] for s in chosen) for chosen in sets]
    if len(set(totals)) <= 1:
        return unary.constant(formula, min(totals, default=0))
    number = unary.unknown(formula, totals)
    by_total: defaultdict[int, list[Lit]] = defaultdict(list)
    for value, option in zip(totals, tie(formula, formula.true, present, sets), strict=True):
        formula.add(-option, number.at_least(value))
        formula.add(-option, number.at_most(value))
        by_total[value].append(option)
    for value, less, more in number.cases():
        formula.add(less, more, *by_total[value])
    return number
