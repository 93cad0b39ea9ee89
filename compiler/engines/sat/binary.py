"""Numbers with too many values to list, as weighted literals that adders turn into bits."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from gw.compiler.engines.boolean.clauses import Clause, Formula, Lit


class Binary(NamedTuple):
    """`offset`, plus the weight of each literal that is true."""

    offset: int
    parts: tuple[tuple[int, Lit], ...] = ()

    def scaled(self, factor: int) -> "Binary":
        return Binary(factor * self.offset, tuple((factor * w, x) for w, x in self.parts))


def total(numbers: Sequence[Binary]) -> Binary:
    parts = tuple(part for number in numbers for part in number.parts)
    return Binary(sum(number.offset for number in numbers), parts)


def from_bits(offset: int, bits: Iterable[Lit]) -> Binary:
    return Binary(offset, tuple((1 << place, bit) for place, bit in enumerate(bits)))


def compressed(formula: Formula, number: Binary) -> Binary:
    """The same number, with one part for each power of two, from 1 up."""
    offset = number.offset
    columns: defaultdict[int, deque[Lit]] = defaultdict(deque)
    for weight, literal in number.parts:
        if literal in (formula.true, formula.false):
            offset += weight * (literal == formula.true)
            continue
        if weight < 0:
            offset, weight, literal = offset + weight, -weight, -literal
        for place in range(weight.bit_length()):
            if weight >> place & 1:
                columns[place].append(literal)
    bits: list[Lit] = []
    while columns:
        column = columns.pop(len(bits), deque([formula.false]))
        while len(column) > 1:
            inputs = (column.popleft(), column.popleft(), (column or [formula.false]).pop())
            digit, carry = formula.fresh(2)
            formula.promise(20, _full_adder(inputs, digit, carry))
            column.append(digit)
            columns[len(bits) + 1].append(carry)
        bits.append(column[0])
    return from_bits(offset, bits)


def _full_adder(inputs: tuple[Lit, Lit, Lit], digit: Lit, carry: Lit) -> Iterator[Clause]:
    for signs in product((1, -1), repeat=3):
        odd = signs.count(1) % 2
        yield (*(-s * x for s, x in zip(signs, inputs, strict=True)), digit if odd else -digit)
    for a, b in combinations(inputs, 2):
        yield from ((-a, -b, carry), (a, b, -carry))
    for x in inputs:  # These follow from the others, and help propagation.
        yield from ((-carry, -digit, x), (carry, digit, -x))


def between(formula: Formula, number: Binary, low: int, high: int) -> Lit:
    bits = compressed(formula, number)
    return formula.all_of((_at_least(formula, bits, low), -_at_least(formula, bits, high + 1)))


def _at_least(formula: Formula, bits: Binary, bound: int) -> Lit:
    bound -= bits.offset
    if not 0 < bound < 1 << len(bits.parts):
        return formula.true if bound <= 0 else formula.false
    reached = formula.true
    for weight, bit in bits.parts:
        reached = (formula.all_of if bound & weight else formula.any_of)((bit, reached))
    return reached


def trimmed(formula: Formula, number: Binary, low: int, high: int) -> Binary:
    """The fewest bits for a number that is known to lie from `low` to `high`."""
    width = (high - low).bit_length()
    # Modulo 2 ** width, adding the offset's distance from `low` makes `low` the offset.
    bits = compressed(formula, number)
    distance = (bits.offset - low) % (1 << width)
    if distance:
        [one] = formula.fresh()
        formula.add(one)
        bits = compressed(formula, Binary(0, (*bits.parts[:width], (distance, one))))
    return Binary(low, bits.parts[:width])


def multiply(formula: Formula, left: Binary, right: Binary) -> Binary:
    crossed = tuple((v * w, formula.all_of((x, y))) for v, x in left.parts for w, y in right.parts)
    rest = Binary(0, right.parts).scaled(left.offset)
    return total([left.scaled(right.offset), rest, Binary(0, crossed)])


def larger(formula: Formula, left: Binary, right: Binary) -> Binary:
    lead = compressed(formula, total([left, right.scaled(-1)]))
    ahead = Binary(0, ((1, _at_least(formula, lead, 0)),))
    return total([right, multiply(formula, ahead, lead)])


def divide(
    formula: Formula, dividend: Binary, divisor: int, low: int, high: int
) -> tuple[Binary, Binary]:
    """The quotient and the remainder of a number from `low` to `high`."""
    least = low // divisor
    quotient = from_bits(least, formula.fresh((high // divisor - least).bit_length()))
    remainder = from_bits(0, formula.fresh((divisor - 1).bit_length()))
    formula.add(-_at_least(formula, remainder, divisor))
    difference = total([quotient.scaled(divisor), remainder, dividend.scaled(-1)])
    formula.add(between(formula, difference, 0, 0))
    return quotient, remainder
