"""The steps that solve a puzzle, and a hint at the next one, in words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

from gw.compiler import ir
from gw.compiler.deduction import mistakes
from gw.compiler.deduction.paths import Deduction, path
from gw.compiler.deduction.rulebook import Rulebook, check_size
from gw.compiler.deduction.waves import Kind
from gw.compiler.engines.interface import EngineName
from gw.compiler.grid import BLANK, Grid, Symbol
from gw.compiler.queries.rating import NOT_UNIQUE, posed
from gw.compiler.queries.solving import Answer, Status, solve
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.support.jobs import Deadline, OutOfTime, Progress, no_progress
from gw.compiler.world import World
from gw.worlds.wording import deductions as words

HintStatus: TypeAlias = Literal["step", "solved", "mistake", "none", "multiple", "unknown"]

_OUT_OF_TIME = "The time ran out."
_CELLS_NAMED = 12


@dataclass(frozen=True, slots=True)
class Step:
    """`cell` holds `symbol` or, if that is None, none of the `struck` symbols.

    The reasons, which alone force it, are `rules`, each with the cells on which it is used, and
    what `cells` may hold, as the puzzle and earlier steps show. `text` is all that on one line.
    """

    kind: Kind
    cell: str
    symbol: Symbol | None
    struck: tuple[Symbol, ...]
    rules: tuple[tuple[str, tuple[str, ...]], ...]
    cells: dict[str, tuple[Symbol, ...]]
    text: str

    def as_json(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in ("kind", "cell", "symbol", "struck")}
        rules = [{"rule": rule, "cells": cells} for rule, cells in self.rules]
        return {**fields, "rules": rules, "cells": self.cells, "text": self.text}

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Steps:
    """Only a puzzle whose `status` is "unique" has `steps`, and the `solution` that they reach.

    `working` says what each rule that they name means, and then numbers them.
    """

    status: Status
    steps: tuple[Step, ...] = ()
    solution: Grid | None = None
    working: str = ""

    def __str__(self) -> str:
        if self.status != "unique":
            return f"{self.status}: {NOT_UNIQUE[self.status]}"
        return (
            f"unique\n{self.working}\n\n{self.solution}"
            if self.steps
            else f"unique\n{self.solution}"
        )


@dataclass(frozen=True, slots=True)
class Hint:
    """`cells` are those that `text` is about: the step's, the wrong ones, the suspects in a puzzle
    with no solution, or those in which two solutions differ.

    If `step` only strikes candidates, `then` are the steps from there to a filled cell.
    """

    status: HintStatus
    text: str
    puzzle: Grid
    cells: tuple[str, ...] = ()
    step: Step | None = None
    then: tuple[Step, ...] = ()

    def __str__(self) -> str:
        return self.text


def steps(
    world: World,
    puzzle: GridLike | None = None,
    *,
    engine: EngineName = "auto",
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Steps:
    """Solve a puzzle step by step. `engine` only proves that it has one solution."""
    check_size(world)
    deadline, grid = Deadline.after(timeout), posed(world, puzzle)
    answer = solve(world, grid, engine=engine, timeout=deadline.remaining)
    if answer.status != "unique":
        return Steps(answer.status)
    try:
        return steps_to(Rulebook(world, deadline), grid, answer.solutions[0], deadline, progress)
    except OutOfTime:
        return Steps("unknown")


def steps_to(
    book: Rulebook,
    puzzle: Grid,
    solution: Grid,
    deadline: Deadline,
    progress: Progress = no_progress,
) -> Steps:
    """The steps of a puzzle that is known to have this one solution."""
    found = path(book, puzzle, solution.cells, deadline, progress=progress)
    made = tuple(_step(book, deduction) for deduction in found)
    rules = (book.owners[constraint] for step in found for constraint in step.constraints)
    meanings = {rule.definition.signature: rule.meaning for rule in rules if rule.definition}
    lines = [f"{name}: {meaning}" for name, meaning in meanings.items() if meaning]
    lines += [f"{number}. {step}" for number, step in enumerate(made, 1)]
    return Steps("unique", made, solution, "\n".join(lines))


def hint(
    world: World,
    puzzle: GridLike | None = None,
    *,
    givens: GridLike | None = None,
    engine: EngineName = "auto",
    timeout: float | None = None,
) -> Hint:
    """The easiest step towards the next cell, or the mistake in what has been filled in.

    `puzzle` is the grid as far as it is filled, with any pencil marks. `givens` is what it began
    as, by default the world's own.
    """
    check_size(world)
    deadline, grid = Deadline.after(timeout), posed(world, puzzle)
    start = mistakes.starting_point(world, grid) if givens is None else as_grid(world.board, givens)
    grid = mistakes.filled_in(start, grid)
    with suppress(OutOfTime):
        return _hint(world, start, grid, engine, deadline)
    return Hint("unknown", _OUT_OF_TIME, grid)


def _hint(world: World, start: Grid, grid: Grid, engine: EngineName, deadline: Deadline) -> Hint:
    def solved(puzzle: Grid) -> Answer:
        answer = solve(world, puzzle, engine=engine, timeout=deadline.remaining)
        if answer.status == "unknown":
            raise OutOfTime
        return answer

    board, answer = world.board, solved(grid)
    changes_a_given = any(a not in (BLANK, b) for a, b in zip(start.cells, grid.cells, strict=True))
    is_astray = (answer.status == "none" or changes_a_given) and grid != start
    if is_astray and (first := solved(start)).status == "unique":
        wrong = mistakes.wrong_cells(grid, first.solutions[0])
        faults = " ".join(_fault(grid, cell) for cell in wrong)
        return Hint("mistake", faults + _clashes(answer), grid, _names(grid, wrong))
    if answer.clashes:
        cells = tuple(dict.fromkeys(cell for clash in answer.clashes for cell in clash.cells))
        return Hint("mistake", f"There is no solution.{_clashes(answer)}", grid, cells)
    if answer.status == "none":
        cells = _names(grid, mistakes.suspects(world, start, grid, engine, deadline))
        advice = "Clearing no one cell brings one back; `gw explain` finds what clashes."
        if cells:
            advice = f"Clearing {words.listed(cells, 'or')} would bring one back."
        return Hint("none", f"There is no solution. {advice}", grid, cells)
    if answer.status == "multiple":
        # Which two solutions come first is the engine's affair, so the one for hints is fixed.
        cells = solve(world, grid, engine="sat", timeout=deadline.remaining).differences
        shown = [*cells[:_CELLS_NAMED], *["elsewhere"] * (len(cells) > _CELLS_NAMED)]
        where = f" Two of them differ at {words.listed(shown)}." if cells else ""
        return Hint("multiple", f"There are several solutions.{where}", grid, cells)
    if BLANK not in grid.cells:
        return Hint("solved", "The puzzle is solved.", grid)
    book = Rulebook(world, deadline)
    found, *others = path(book, grid, answer.solutions[0].cells, deadline, whole=False)
    lines = [words.claim(book, found)]
    lines += [f"  Rule: {sentence}" for sentence in words.sentences(book, found.constraints)]
    if found.facts:
        lines.append(f"  Cells: {'; '.join(words.holding(board, *fact) for fact in found.facts)}.")
    step, then = _step(book, found), tuple(_step(book, other) for other in others)
    if then:
        lines += ["Then, to fill a cell:", *(f"  {later}" for later in then)]
    return Hint("step", "\n".join(lines), grid, (step.cell,), step, then)


def _names(grid: Grid, cells: Sequence[ir.Cell]) -> tuple[str, ...]:
    return tuple(map(grid.board.cell_name, cells))


def _fault(grid: Grid, cell: ir.Cell) -> str:
    name = grid.board.cell_name(cell)
    if grid.cells[cell] == BLANK:
        return f"The pencil marks of {name} lack the right symbol."
    return f"{name} is wrong: it is not {grid.board.symbols[grid.cells[cell]]}."


def _clashes(answer: Answer) -> str:
    return "".join(f"\n  The filled cells break {clash}" for clash in answer.clashes[:_CELLS_NAMED])


def _step(book: Rulebook, found: Deduction) -> Step:
    board = book.board

    def symbols(mask: ir.Mask) -> tuple[Symbol, ...]:
        return tuple(board.symbols[s] for s in ir.symbols_of(mask))

    reasons = {
        "Rules": words.applied(book, found.constraints),
        "Cells": [words.holding(board, *fact) for fact in found.facts],
    }
    said = [f"{label}: {'; '.join(each)}." for label, each in reasons.items() if each]
    return Step(
        found.kind,
        board.cell_name(found.cell),
        None if found.symbol is None else board.symbols[found.symbol],
        symbols(found.struck),
        tuple(
            (book.owners[constraint].name, tuple(map(board.cell_name, ir.cells_of(constraint))))
            for constraint in found.constraints
        ),
        {board.cell_name(cell): symbols(mask) for cell, mask in found.facts},
        " ".join([words.claim(book, found), *said]),
    )
