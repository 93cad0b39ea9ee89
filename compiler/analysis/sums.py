"""Recognising sums of what cells hold, such as `a + 2 * b - c == 7`, among ground constraints."""

from functools import lru_cache

from gw.compiler import ir


@lru_cache(maxsize=1024)
def affine(weights: tuple[int, ...], values: tuple[int, ...]) -> tuple[int, int] | None:
    """The factor and the offset, if each symbol's weight is `factor * value + offset`."""
    if len(values) < 2:
        return None
    factor = (weights[1] - weights[0]) // (values[1] - values[0])
    offsets = {weight - factor * value for weight, value in zip(weights, values, strict=True)}
    return (factor, offsets.pop()) if len(offsets) == 1 else None


def equation(
    constraint: ir.Constraint, values: tuple[int, ...]
) -> tuple[dict[ir.Cell, int], int] | None:
    """The factor of each cell and the total, if the constraint is just such an equation.

    At least half of the factors are positive.
    """
    if not isinstance(constraint, ir.Linear):
        return None
    if constraint.total.terms or constraint.low != constraint.high:
        return None
    factors, total = {}, constraint.low - constraint.total.constant
    for cell, weights in constraint.total.lookups:
        if (line := affine(weights, values)) is None:
            return None
        factors[cell], total = line[0], total - line[1]
    if 2 * sum(factor < 0 for factor in factors.values()) > len(factors):
        return {cell: -factor for cell, factor in factors.items()}, -total
    return factors, total


def fixed_total(constraint: ir.Constraint, values: tuple[int, ...]) -> int | None:
    """What the constraint's cells add up to, if it fixes that. A `Pair` may say more besides."""
    if isinstance(constraint, ir.Pair):
        return _pair_total(constraint.allowed, values)
    factors, total = equation(constraint, values) or ({}, 0)
    return total if set(factors.values()) == {1} else None


@lru_cache(maxsize=1024)
def _pair_total(allowed: tuple[ir.Mask, ...], values: tuple[int, ...]) -> int | None:
    totals = {values[a] + values[b] for a, mask in enumerate(allowed) for b in ir.symbols_of(mask)}
    return totals.pop() if len(totals) == 1 else None
