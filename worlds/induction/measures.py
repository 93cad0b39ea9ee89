"""What a rule may say of some cells: a number that they give, and its text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler.grid import Board
from gw.worlds.induction.scopes import Sort

# How a rule bounds the number. `in` is for any set of values, and `..` for a range.
Form: TypeAlias = Literal["==", "!=", "<=", ">=", "..", "in"]
Numbers: TypeAlias = NDArray[Any]

# The bits that it takes to name each form that a measure has.
_ANY: Mapping[Form, float] = {"==": 0.7, "<=": 2.5, ">=": 2.5, "!=": 3, "..": 4.5, "in": 5}
_SPREAD: Mapping[Form, float] = {**_ANY, "==": 2, ">=": 1.5}
_EQUAL: Mapping[Form, float] = {"==": 0}
_CYCLIC: Mapping[Form, float] = {"==": 0.3, "!=": 3}
_TABLE: Mapping[Form, float] = {"!=": 0.3, "in": 2.5}
_LARGEST_VALUE = 100  # Larger symbols are only ordered, so that every sum fits 16 bits.


class Measure(NamedTuple):
    """`combine` gets each cell's entry of `table`, shaped (cells of a tuple, tuples, grids).

    The table's last entry fills out a short tuple. A rule is cheaper once its `family` is in use.
    `text` has places for the cells by number, their list as `all`, their `sum` and a free name `x`.
    If there is an `opposite`, the two are conditions, for the numbers 1 and 0.
    """

    family: str
    bits: float
    text: str
    table: Sequence[int]
    combine: Callable[[Numbers], Numbers]
    forms: Mapping[Form, float]
    opposite: str = ""
    choices: int = 1  # How many such measures the family has.

    def of(self, grids: Numbers, tuples: Numbers) -> Numbers:
        """For grids shaped (cells and one filler, grids), the numbers shaped (tuples, grids)."""
        entries = np.array(self.table, np.int16)[grids][tuples.T]
        return self.combine(entries).astype(np.int16, copy=False)


def _total(entries: Numbers) -> Numbers:
    return np.add.reduce(entries, dtype=np.int16)  # type: ignore[no-any-return]


def _variety(symbols: Numbers) -> Numbers:
    """How many different symbols there are. The filler is -1."""
    sets = np.bitwise_or.reduce(
        np.left_shift(1, symbols + 1, dtype=np.int64 if symbols.max() > 13 else np.int16)
    )
    return np.bitwise_count(sets >> 1)  # type: ignore[no-any-return]


def measures(board: Board, sort: Sort, size: int) -> Iterator[Measure]:
    """Those that fit tuples of this sort and size."""
    count = len(board.symbols)
    ranks, values = [*range(count), -1], [*board.values, 0]
    has_sums = max(map(abs, values)) <= _LARGEST_VALUE
    if sort == "cell":
        yield Measure("symbol", 3, "{0}", ranks, _total, {**_ANY, "in": 1.5, "==": 2})
        yield Measure("parity", 3, "{0} % 2", [value % 2 for value in values], _total, _EQUAL)
    if sort == "centred" and count <= 9:
        for own, other in product(range(count), repeat=2):
            text = f"{{0}} == {board.symbols[own]} implies count({{all}}, {board.symbols[other]})"
            table = [(rank == own) * 2 + (rank == other) for rank in ranks]
            yield Measure("neighbours", 4, text, table, _centred, _TABLE, choices=count**2)
    if sort in ("run", "area", "clique") and size <= count:
        yield Measure("distinct", 1.5, "", ranks, _all_differ, _EQUAL, "-")
    if sort == "lines":
        text = f"sum([{{0}}[{{x}}] == {{1}}[{{x}}] for {{x}} in 1..{size // 2}])"
        yield Measure(
            "agreement", 6, text, ranks, lambda x: _total(np.equal(*np.split(x, 2))), _ANY
        )
    if sort == "lines" and has_sums:
        signs = [1] * (size // 2) + [-1] * (size // 2)
        yield Measure("balance", 6, "sum({0}) - sum({1})", values, _weighted(signs), _ANY)
    if sort == "pair":
        yield from _of_pairs(board, ranks, values if has_sums else [])
    if sort in ("pair", "run", "sparse") and count**size <= {"pair": 1024, "run": 729}.get(
        sort, 256
    ):
        yield Measure(
            "pattern", 2.5, "{all}", ranks, lambda x: reduce(lambda a, b: a * count + b, x), _TABLE
        )
    if sort in ("run", "sparse") and has_sums:
        yield from _equations(values, size, count)
    if sort == "run" and size == 3:
        for first, second in product("<>", repeat=2):
            text, test = f"{{0}} {first} {{1}} and {{1}} {second} {{2}}", _trend(first, second)
            yield Measure("trend", 6, text, ranks, test, _EQUAL, f"not ({text})", 4)
    if sort in ("pair", "run", "sparse", "area") and has_sums:
        yield Measure("sum", 2, "{sum}", values, _total, _EQUAL if sort == "sparse" else _ANY)
        # A remainder of many cells is slow to sample, unless the symbols are few.
        spread = size * (values[-2] - values[0]) * (size <= 6 or count < 4)
        for divisor in (divisor for divisor in sorted({2, 3, 4, count}) if divisor < spread):
            bits, rests = 4 if divisor in (2, count) else 6, [value % divisor for value in values]
            text, rest = f"{{(sum)}} % {divisor}", _remainder([1] * size, divisor)
            yield Measure(
                f"sum % {divisor}", bits, text, rests, rest, _CYCLIC if divisor > 2 else _EQUAL
            )
    if sort in ("pair", "run", "area"):
        yield from _of_areas(board, size, has_sums)


def _of_pairs(board: Board, ranks: Sequence[int], values: Sequence[int]) -> Iterator[Measure]:
    count = len(board.symbols)
    yield Measure("distinct", 1.5, "{0} != {1}", ranks, lambda x: x[0] != x[1], _EQUAL, "-")
    for sign, opposite, test in (("<", ">=", np.less), (">", "<=", np.greater)):
        texts = f"{{0}} {sign} {{1}}", f"{{0}} {opposite} {{1}}"
        yield Measure("order", 2, texts[0], ranks, _binary(test), _EQUAL, texts[1], 2)
    is_a_range = board.values[-1] - board.values[0] == count - 1
    text, forms = f"({{1}} - {{0}}) % {count}", _CYCLIC if is_a_range else _EQUAL
    yield Measure("link", 3, text, ranks, _remainder([-1, 1], count), forms)
    if not values:
        return
    yield Measure("gap", 3, "abs({0} - {1})", values, lambda x: abs(x[0] - x[1]), _SPREAD)
    yield Measure("difference", 5, "{1} - {0}", values, lambda x: x[1] - x[0], _ANY)
    text = "{0} == 2 * {1} or {1} == 2 * {0}"
    yield Measure(
        "ratio",
        6,
        text,
        values,
        lambda x: (x[0] == 2 * x[1]) | (x[1] == 2 * x[0]),
        _EQUAL,
        f"not ({text})",
    )
    if count > 3:
        yield Measure("thirds", 6, "({1} - {0}) % 3", values, _remainder([-1, 1], 3), _CYCLIC)


def _of_areas(board: Board, size: int, has_sums: bool) -> Iterator[Measure]:
    symbols, values = board.symbols, board.values
    count, middle = len(symbols), (len(symbols) + 1) // 2
    for rank, symbol in enumerate(symbols):
        table = [other == rank for other in range(count + 1)]
        text = f"count({{all}}, {symbol})"
        yield Measure("count", 2.5 + 3 * (size == 2), text, table, _total, _ANY, choices=count)
    if count < 3:
        return
    classes: dict[str, Sequence[int]] = {"% 2 == 1": [value % 2 for value in values]}
    for cut in range(max(middle - 2, 2), min(middle + 3, count - 1)):
        classes[f">= {symbols[cut]}"] = [rank >= cut for rank in range(count)]
    for test, held in classes.items():
        text = f"sum([{{x}} {test} for {{x}} in {{all}}])"
        yield Measure("class", 4, text, [*held, 0], _total, _ANY, choices=len(classes))
    if size > 2:
        text = "sum([{x} in {all} for {x} in alphabet])"
        yield Measure("variety", 5, text, [*range(count), -1], _variety, _SPREAD)
    if has_sums and size <= 9:
        low, high = [*values, values[0]], [*values, values[-1]]
        yield Measure("extreme", 5.5, "max({all})", low, np.maximum.reduce, _ANY, choices=2)
        yield Measure("extreme", 5.5, "min({all})", high, np.minimum.reduce, _ANY, choices=2)
        if size > 2:
            yield Measure("span", 6, "max({all}) - min({all})", [*values, -999], _span, _ANY)
        if max(map(abs, values)) ** size <= 1_300:
            yield Measure("product", 6, "product({all})", [*values, 1], np.multiply.reduce, _EQUAL)


def _equations(values: Sequence[int], size: int, count: int) -> Iterator[Measure]:
    """Sums with signs and small factors, also modulo the number of symbols."""
    for factors in product((1, -1, 2, -2)[: 4 if size < 4 else 2], repeat=size):
        doubled = sum(abs(factor) == 2 for factor in factors)
        if factors[0] < 0 or doubled > 1 or set(factors) == {1}:
            continue
        terms = (f"{'+-'[k < 0]} {'2 * ' * (abs(k) == 2)}{{{at}}}" for at, k in enumerate(factors))
        text, choices = " ".join(terms)[2:], 12 if doubled else 2 ** (size - 1) - 1
        name, bits = f"equation {doubled}", 4 + 2 * doubled
        yield Measure(name, bits, text, values, _weighted(factors), _EQUAL, choices=choices)
        if count > 2:
            text, rest = f"({text}) % {count}", _remainder(factors, count)
            yield Measure(f"cyclic {name}", bits + 1, text, values, rest, _EQUAL, choices=choices)


def _weighted(factors: Sequence[int]) -> Callable[[Numbers], Numbers]:
    return lambda x: _total(x * np.array(factors, np.int16)[:, None, None])


def _remainder(factors: Sequence[int], divisor: int) -> Callable[[Numbers], Numbers]:
    # NumPy divides by a constant far sooner than it finds a remainder.
    return lambda x: (total := _weighted(factors)(x)) - total // divisor * divisor


def _binary(test: np.ufunc) -> Callable[[Numbers], Numbers]:
    return lambda x: test(x[0], x[1])


def _trend(first: str, second: str) -> Callable[[Numbers], Numbers]:
    tests = {"<": np.less, ">": np.greater}
    return lambda x: tests[first](x[0], x[1]) & tests[second](x[1], x[2])


def _all_differ(symbols: Numbers) -> Numbers:
    return _variety(symbols) == _total(symbols >= 0)  # type: ignore[no-any-return]


def _span(values: Numbers) -> Numbers:
    return values.max(axis=0) - np.where(values == -999, 999, values).min(axis=0)  # type: ignore[no-any-return]


def _centred(entries: Numbers) -> Numbers:
    """How many of the others have the low bit if the first has the high one, or else -1."""
    return np.where(entries[0] > 1, _total(entries[1:] & 1), -1)
