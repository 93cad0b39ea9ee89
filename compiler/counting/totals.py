"""The count of a world: its parts in turn, each by a frontier sweep or by an engine."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from math import prod

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.independence import Component, split
from gw.compiler.counting.frontier import FrontierSweep
from gw.compiler.counting.plan import best_plan
from gw.compiler.engines.choice import check_engine, open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.sliced import Entrant, finish, for_a_while, race
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.jobs import Deadline, OutOfTime, Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input

_HEAD_START = 0.01
_SECONDS_A_TURN = 0.1
_LEADING_DIGITS = Context(prec=12, rounding=ROUND_DOWN)


@dataclass(frozen=True, slots=True, repr=False)
class Count:
    """The number of grids if `exact`, and otherwise a lower bound."""

    count: int
    exact: bool

    def __str__(self) -> str:
        digits = f"{Decimal(self.count):f}"  # `str` refuses numbers of many thousand digits.
        return f"{digits} (exact)" if self.exact else f"at least {digits} (a lower bound)"

    def __repr__(self) -> str:
        return f"Count(count={Decimal(self.count):f}, exact={self.exact})"


def count(
    world: World,
    puzzle: GridLike | None = None,
    *,
    limit: int | None = None,
    engine: EngineName = "auto",
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Count:
    """Count the grids that complete a puzzle, by default the world's own.

    With more than `limit` grids, or past the timeout, the result is a lower bound. A named engine
    lists the grids of each part, where `auto` also runs a frontier count. `progress` gets the
    lower bound so far as the work done, of a total of 0.
    """
    deadline = Deadline.after(timeout)
    check_engine(engine)
    if limit is not None and limit < 1:
        raise bad_input(f"a limit is a number from 1 up, not {limit}")
    grid = world.givens if puzzle is None else as_grid(world.board, puzzle, marks=True)
    least = noted = 0
    note = ""
    try:
        for least in _bounds(world, domains_of(world.board, grid), engine, deadline):
            if limit is not None and least > limit:
                return Count(limit, exact=False)
            if least != noted:
                noted, note = least, f"at least {_LEADING_DIGITS.create_decimal(least):,g}"
            progress(least, 0, note)
    except OutOfTime:
        return Count(least, exact=False)
    return Count(least, exact=True)


def _bounds(
    world: World, domains: list[ir.Mask], engine: EngineName, deadline: Deadline
) -> Iterator[int]:
    """Growing lower bounds, of which the last is exact. The parts take turns."""
    parts = split(world, domains, deadline)
    if parts is None:
        return
    running = {place: _tally(world, part, engine, deadline) for place, part in enumerate(parts)}
    found, total, unproven = [0] * len(parts), prod(part.copies for part in parts), len(parts)
    while running:
        for place, tally in list(running.items()):
            turn = for_a_while(tally, _SECONDS_A_TURN)
            try:
                while True:
                    if (least := next(turn)) > found[place]:
                        unproven -= not found[place]
                        total, found[place] = total // max(found[place], 1) * least, least
                    yield 0 if unproven else total
                    deadline.check()
            except StopIteration as turn_over:
                if turn_over.value:
                    if not found[place]:
                        return
                    del running[place]


def _tally(world: World, part: Component, engine: EngineName, deadline: Deadline) -> Iterator[int]:
    if not part.constraints:
        yield prod(mask.bit_count() for mask in part.domains.values())
        return
    plan = None
    if engine == "auto" and part.cells:
        plan = finish(best_plan(part, world.board.width, len(world.board.symbols)), deadline)
    sweep = FrontierSweep(plan).tally() if plan else None
    if sweep and (yield from for_a_while(sweep, _HEAD_START)):
        return
    alone, domains = part.alone(world)
    listing = open_engine(alone, engine).tally(domains, deadline)
    yield from race(Entrant(listing), Entrant(sweep, 2, share_ahead=10)) if sweep else listing
