"""Random programs over two registers, with the exact support after each instruction."""

from dataclasses import dataclass

import numpy as np

from gw.learn.models.slots.supports import Flags, Integers, Supports

# X += c for a signed constant, X += sign * (the other register), and X mod m == r.
SHIFT, COMBINE, OBSERVE = range(3)
_KIND_SHARES = (0.35, 0.35, 0.3)

# The weights of A and B in each query: A, B, A + B, A - B.
QUERIES = np.array([(1, 0), (0, 1), (1, 1), (1, -1)])


@dataclass(frozen=True, slots=True)
class Instructions:
    """One instruction for each program that is still running."""

    kinds: Integers
    registers: Integers  # 0 for A, 1 for B
    arguments: Integers  # The constant, the sign or the remainder.


@dataclass(frozen=True, slots=True)
class Programs:
    """A batch, longest first, so that the programs still running are always a prefix of it.

    `supports[t]` is what remains possible after t instructions, for the programs that have t.
    """

    worlds: Integers
    divisor: int  # The m of the observations.
    steps: tuple[Instructions, ...]
    supports: tuple[Supports, ...]
    final: Supports
    queries: Integers  # Rows of QUERIES.

    def answers(self) -> Integers:
        """What each program's query gives for each pair of its final support: (programs, slots)."""
        weighted = self.final.pairs * QUERIES[self.queries][:, None]
        answers: Integers = weighted.sum(axis=2) % self.final.modulus
        return answers


def draw_programs(
    rng: np.random.Generator, grids: Supports, lengths: Integers, queries: Integers, divisor: int
) -> Programs:
    """One program for each length and query, started from a uniformly drawn world."""
    order = np.argsort(-lengths, kind="stable")
    worlds = rng.integers(len(grids), size=len(lengths))
    steps, supports, final = [], [grids[worlds]], grids[worlds]
    for done in range(lengths.max()):
        running = supports[-1][: np.count_nonzero(lengths > done)]
        steps.append(_draw_step(rng, running, divisor))
        supports.append(execute(steps[-1], running, divisor))
        final.pairs[: len(running)] = supports[-1].pairs
        final.present[: len(running)] = supports[-1].present
    return Programs(worlds, divisor, tuple(steps), tuple(supports), final, queries[order])


def execute(step: Instructions, before: Supports, divisor: int) -> Supports:
    """Arithmetic maps each pair, one to one, and an observation filters them."""
    rows, kinds, arguments = np.arange(len(before)), step.kinds[:, None], step.arguments[:, None]
    own, other = before.pairs[rows, :, step.registers], before.pairs[rows, :, 1 - step.registers]
    added = (kinds == SHIFT) * arguments + (kinds == COMBINE) * arguments * other
    pairs = before.pairs.copy()
    pairs[rows, :, step.registers] = (own + added) % before.modulus
    kept = (kinds != OBSERVE) | (own % divisor == arguments)
    return Supports(before.modulus, pairs, before.present & kept)


def occurring(values: Integers, present: Flags, size: int) -> Flags:
    """For each row, which of 0..size-1 stand at a present place in it."""
    seen = np.zeros((len(values), size), np.bool_)
    seen[present.nonzero()[0], values[present]] = True
    return seen


def _draw_step(rng: np.random.Generator, before: Supports, divisor: int) -> Instructions:
    count = len(before)
    kinds = rng.choice(len(_KIND_SHARES), size=count, p=_KIND_SHARES)
    registers = rng.integers(2, size=count)
    signs = rng.integers(2, size=count) * 2 - 1
    constants = rng.integers(1, before.modulus, size=count)
    held = before.pairs[np.arange(count), :, registers]
    possible = occurring(held % divisor, before.present, divisor)
    remainders = np.where(possible, rng.random(possible.shape), -1).argmax(axis=1)
    return Instructions(kinds, registers, np.choose(kinds, (signs * constants, signs, remainders)))
