"""Which rules of a family's pool fit some solved grids."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.clues import denial
from gw.compiler.evaluator import value
from gw.compiler.grid import BLANK, Grid
from gw.compiler.ir import Constraint
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.reading.inputs import first_breach
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import Pool, Rule, World
from gw.dsl.diagnostics import bad_input


@dataclass(frozen=True, slots=True)
class Inference:
    """`consistent` names the pool rules that every grid obeys: the true ones, and maybe more."""

    consistent: tuple[str, ...]
    grids: int
    pool: int

    def __str__(self) -> str:
        return "\n".join(self.consistent) or "no rule of the pool fits"


def infer(family: World, grids: Iterable[GridLike]) -> Inference:
    """The pool rules that fit these solved grids, each of which must obey the family's base."""
    pool = pool_of(family)
    cells = solved_cells(family, grids)
    return Inference(consistent_rules(family, cells), len(cells), len(pool.instances))


def solved_cells(base: World, grids: Iterable[GridLike]) -> NDArray[np.int16]:
    """At least one grid, shaped (grids, cells). Each must be full, and obey the base."""
    given = [grids] if isinstance(grids, str | Grid) else grids
    cells = np.array([as_grid(base.board, grid).cells for grid in given], np.int16)
    if not len(cells):
        raise bad_input("inference needs at least one solved grid")
    if (unsolved := (cells == BLANK).any(axis=1)).any():
        raise bad_input(f"grid {unsolved.argmax() + 1} has blanks, and a solved grid is needed")
    if breach := first_breach(base.rules, cells, len(base.board.symbols)):
        title = f"grid {breach[0] + 1} breaks `{breach[1].name}`, a rule of the base"
        raise bad_input(title, breach[1].span, hint="`gw check` names the cells")
    return cells


def consistent_rules(family: World, grids: ArrayLike) -> tuple[str, ...]:
    """The names of the pool rules that all the full `grids`, shaped (grids, cells), obey."""
    verdicts = _verdicts(family, grids)
    always = cache(lambda constraint: bool(verdicts(constraint).all()))
    return tuple(r.name for r in pool_of(family).instances if all(map(always, r.constraints)))


def obedience(family: World, grids: ArrayLike) -> NDArray[np.bool_]:
    """Whether each full grid obeys each pool rule, shaped (grids, rules)."""
    verdicts, every = cache(_verdicts(family, grids)), np.ones(len(np.asarray(grids)), np.bool_)
    rules = pool_of(family).instances
    return np.array([reduce(np.logical_and, map(verdicts, r.constraints), every) for r in rules]).T


def _verdicts(family: World, grids: ArrayLike) -> Callable[[Constraint], NDArray[np.bool_]]:
    """Which grids obey a constraint. A pool's rules may share most of theirs, so callers cache."""
    held, symbols = np.ascontiguousarray(np.asarray(grids).T), len(family.board.symbols)
    return lambda constraint: np.asarray(value(constraint, held, symbols))


def implies(world: World, rule: Rule, deadline: Deadline) -> bool:
    """Whether every grid of the world obeys the rule."""
    return open_engine(world, "sat").decide([denial(rule, world.board)], deadline).solution is None


def pool_of(family: World) -> Pool:
    if family.pool is None:
        hint = "a family lists its optional rules, as in `pool 1..2 { AntiKing, AntiKnight }`"
        raise bad_input(f"{family.name} is not a family: it has no pool", hint=hint)
    return family.pool
