"""Solving puzzles: none, one or several solutions, and what each cell can hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gw.compiler import ir
from gw.compiler.analysis.domains import confined, domains_of, narrow
from gw.compiler.engines.choice import AutoEngine, check_engine, open_engine
from gw.compiler.engines.interface import Engine, EngineName
from gw.compiler.grid import Cells, Grid, Symbol
from gw.compiler.queries.checking import Violation, clashes
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.chunks import chunks
from gw.compiler.support.jobs import NEVER, Deadline, OutOfTime
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input

Status: TypeAlias = Literal["unique", "multiple", "none", "unknown"]
Candidates: TypeAlias = tuple[tuple[tuple[Symbol, ...], ...], ...]

_PUZZLES_A_TASK = 256
_PAUSES_TO_REPEAT = 20


@dataclass(frozen=True, slots=True, repr=False)
class Answer:
    """What is known of a puzzle. `complete` says that `solutions` holds them all.

    `candidates`, if asked for, has the symbols that each cell takes in some solution, row by row.
    `clashes` are the rules that the givens break as they stand.
    """

    status: Status
    solutions: tuple[Grid, ...] = ()
    complete: bool = False
    candidates: Candidates | None = None
    clashes: tuple[Violation, ...] = field(default=(), compare=False)

    @property
    def solution(self) -> Grid | None:
        return self.solutions[0] if self.solutions else None

    @property
    def differences(self) -> tuple[str, ...]:
        """The cells in which the listed solutions disagree."""
        columns = enumerate(zip(*(grid.cells for grid in self.solutions), strict=True))
        cells = [cell for cell, symbols in columns if len(set(symbols)) > 1]
        return tuple(self.solutions[0].board.cell_name(cell) for cell in cells)

    def __str__(self) -> str:
        return self.report(str)

    def report(self, shown: Callable[[Grid], str]) -> str:
        """The verdict in words, and each solution as `shown`."""
        headline = {
            "unique": "unique",
            "multiple": "multiple solutions",
            "none": "none: there is no solution",
            "unknown": "unknown: the time ran out",
        }[self.status]
        if self.status == "multiple" and self.complete:
            headline += f": exactly {len(self.solutions)}"
        if self.status == "unknown" and self.solutions:
            headline += ", and this solution may not be the only one"
        lines = [headline, *(f"  the givens break {clash}" for clash in self.clashes)]
        if self.solutions:
            lines.append("\n\n".join(map(shown, self.solutions)))
        if self.differences:
            lines.append(f"\nthey differ at {' '.join(self.differences)}")
        if self.candidates and self.solutions:
            lines += ["\ncandidates", _table(self.candidates)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Answer {self.status}{f': {self.solution.line()}' if self.solution else ''}>"


_UNKNOWN = Answer("unknown")


def _table(candidates: Candidates) -> str:
    short = all(len(str(symbol)) == 1 for row in candidates for cell in row for symbol in cell)
    rows = [[("" if short else ",").join(map(str, cell)) for cell in row] for row in candidates]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(" ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@dataclass(frozen=True, slots=True)
class _Request:
    world: World
    limit: int
    candidates: bool
    engine: EngineName
    seed: int | None
    deadline: Deadline

    def __post_init__(self) -> None:
        check_engine(self.engine)
        if self.limit < 1:
            raise bad_input(f"a limit is a number from 1 up, not {self.limit}")


def solve(
    world: World,
    puzzle: GridLike | None = None,
    *,
    limit: int = 2,
    candidates: bool = False,
    engine: EngineName = "auto",
    timeout: float | None = None,
    seed: int | None = None,
) -> Answer:
    """Solve a puzzle, by default the world's own, and list up to `limit` solutions."""
    request = _Request(world, limit, candidates, engine, seed, Deadline.after(timeout))
    return _answer(
        request, world.givens if puzzle is None else as_grid(world.board, puzzle, marks=True)
    )


def solve_all(
    world: World,
    puzzles: Iterable[GridLike],
    *,
    limit: int = 2,
    candidates: bool = False,
    engine: EngineName = "auto",
    timeout: float | None = None,
    seed: int | None = None,
    jobs: int = 1,
) -> Iterator[Answer]:
    """What `solve` says of each puzzle, in order and much sooner. The timeout is for them all."""
    request = _Request(world, limit, candidates, engine, seed, Deadline.after(timeout))
    if jobs < 1:
        raise bad_input(f"jobs is a number from 1 up, not {jobs}")
    grids = [as_grid(world.board, puzzle, marks=True) for puzzle in puzzles]
    if jobs == 1 or len(grids) <= 1:
        return _answers(request, len(grids), grids)
    return _in_parallel(request, grids, jobs)


def uniqueness_prover(world: World, expected: int) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
    """Says which rows of cells have exactly one solution, with one engine for all its calls."""
    engine = open_engine(world, "auto", expected=expected)

    def is_unique(cells: Cells) -> bool:
        return engine.count(domains_of(world.board, Grid(world.board, cells)), 2, NEVER) == 1

    def are_unique(rows: NDArray[Any]) -> NDArray[np.bool_]:
        verdicts = []
        for some in chunks(rows, _PUZZLES_A_TASK):
            puzzles = list(map(tuple, some.tolist()))
            proved = zip(engine.unique_solutions(puzzles, NEVER), puzzles, strict=True)
            verdicts += [solution is not None or is_unique(cells) for solution, cells in proved]
        return np.array(verdicts, np.bool_)

    return are_unique


def _in_parallel(request: _Request, grids: Sequence[Grid], jobs: int) -> Iterator[Answer]:
    from gw.compiler.support.workers import ordered_map

    size = max(1, min(_PUZZLES_A_TASK, len(grids) // (4 * jobs)))
    tasks = chunks(grids, size)
    for answers in ordered_map(partial(_answer_task, request, len(grids) // jobs), tasks, jobs):
        yield from answers


def _answer_task(request: _Request, expected: int, grids: Sequence[Grid]) -> list[Answer]:
    return list(_answers(request, expected, grids))


def _answers(request: _Request, expected: int, grids: Sequence[Grid]) -> Iterator[Answer]:
    if len(grids) <= 1:
        return (_answer(request, grid) for grid in grids)
    shared = open_engine(request.world, request.engine, seed=request.seed, expected=expected)
    batches = chunks(grids, _PUZZLES_A_TASK)
    return (answer for batch in batches for answer in _answer_batch(request, batch, shared))


def _answer_batch(request: _Request, grids: Sequence[Grid], shared: Engine) -> Iterator[Answer]:
    proved: list[Cells | None] = [None] * len(grids)
    if not request.candidates:
        with suppress(OutOfTime):
            proved = shared.unique_solutions([grid.cells for grid in grids], request.deadline)
    for grid, solution in zip(grids, proved, strict=True):
        if solution is not None and not grid.marks:
            yield Answer("unique", (Grid(grid.board, solution),), complete=True)
        else:
            yield _answer(request, grid, shared) if request.deadline.remaining else _UNKNOWN


def _answer(request: _Request, puzzle: Grid | None, shared: Engine | None = None) -> Answer:
    world, wanted = request.world, max(request.limit, 2)
    domains = domains_of(world.board, puzzle)
    engine = shared or open_engine(confined(world, domains), request.engine, seed=request.seed)
    found: list[Cells] = []
    try:
        for cells in engine.solutions(domains, request.deadline):
            found.append(cells)
            if len(found) == wanted:
                break
    except OutOfTime:
        answer = Answer("multiple" if len(found) > 1 else "unknown")
    else:
        status: Status = "multiple" if len(found) > 1 else "unique" if found else "none"
        answer = Answer(status, complete=len(found) < wanted)
        if answer.complete:
            found.sort()
        elif shared or (isinstance(engine, AutoEngine) and engine.used_kernel):
            found = _repeatable(request, domains, wanted) or found
    if answer.status == "none":
        answer = replace(answer, clashes=clashes(world, puzzle))
    if request.candidates and answer.status != "unknown":
        answer = replace(answer, candidates=_candidates(request, engine, domains, found, answer))
    return replace(answer, solutions=tuple(Grid(world.board, c) for c in found[: request.limit]))


def _repeatable(request: _Request, domains: Sequence[ir.Mask], wanted: int) -> list[Cells] | None:
    """Which of many solutions come first must not depend on earlier puzzles or a warm kernel.

    So a fresh engine finds them again, unless that is hard.
    """
    if request.engine == "kernel":
        return None
    name = "sat" if request.engine == "auto" else request.engine
    engine = open_engine(confined(request.world, domains), name, seed=request.seed)
    found: list[Cells] = []
    try:
        for cells in islice(engine.search(domains, request.deadline), wanted + _PAUSES_TO_REPEAT):
            request.deadline.check()
            found += [cells] if cells else []
            if len(found) == wanted:
                return found
    except OutOfTime:
        pass
    return None


def _candidates(
    request: _Request,
    engine: Engine,
    domains: Sequence[ir.Mask],
    found: Sequence[Cells],
    answer: Answer,
) -> Candidates | None:
    """None if the time runs out. Each solution that turns up vouches for all its cells."""
    board = request.world.board
    seen = [0] * board.size

    def record(solution: Cells) -> None:
        seen[:] = (mask | 1 << symbol for mask, symbol in zip(seen, solution, strict=True))

    for solution in found:
        record(solution)
    possible = [] if answer.complete else narrow(request.world.constraints, domains) or []
    try:
        for cell, mask in enumerate(possible):
            while unseen := mask & ~seen[cell]:
                question = [*possible[:cell], unseen, *possible[cell + 1 :]]
                if (witness := engine.find(question, request.deadline)) is None:
                    break
                record(witness)
            possible[cell] = seen[cell]
    except OutOfTime:
        return None
    cells = [tuple(board.symbols[s] for s in ir.symbols_of(mask)) for mask in seen]
    return tuple(chunks(tuple(cells), board.width))
