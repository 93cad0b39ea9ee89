"""The commands that ask about one world: compile, solve, count, check and explain."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from math import inf
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from gw.cli import options
from gw.cli.display import note, print_json, show_progress
from gw.cli.hints import print_steps
from gw.dsl.diagnostics import bad_input

if TYPE_CHECKING:
    from gw.compiler.counting import Count
    from gw.compiler.grid import Grid
    from gw.compiler.queries.checking import Violation
    from gw.compiler.queries.explaining import Premise
    from gw.compiler.queries.solving import Answer
    from gw.compiler.world import World

commands = typer.Typer()

_Read = TypeVar("_Read")
_Puzzle = Annotated[
    str | None,
    typer.Option("--puzzle", help="A typed puzzle, a file or -. By default, the world's givens."),
]
# So that a script can pass the same flags to every command that searches.
_IdleSeed = Annotated[
    int | None, typer.Option("--seed", min=0, help="Accepted; no seed changes the answer.")
]
_IdleJobs = Annotated[
    int | None, typer.Option("--jobs", min=1, help="Accepted; this command uses one core.")
]

_SECONDS_BEFORE_HINT = 3.0


@commands.command("compile")
def compile_command(
    world: options.WorldArgument,
    output: options.Output = None,
    force: options.Force = False,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    json: options.Json = False,
) -> None:
    """Write a world as DIMACS, a CP-SAT model and description tokens."""
    from gw.compiler.queries.compiling import Compiled, compile_world, remember

    result = compile_world(options.open_world(world, rule, use, let), output, force=force)
    lets = options.assignments("--let", let)
    remember(Compiled(world=world, rules=rule or [], use=use or [], let=lets))
    if json:
        print_json(
            {
                "variables": result.variables,
                "clauses": result.clauses,
                "tokens": result.tokens,
                "files": [str(path) for path in result.files],
                "pool": result.pool,
                "pool_tokens": result.pool_tokens,
                "undescribed": result.undescribed,
            }
        )
    else:
        print(result)
        note("next: `gw dig --unique` digs a puzzle of this world")


@commands.command("solve", cls=options.TakesGrids)
def solve_command(
    world: options.WorldArgument,
    puzzles: options.Puzzles = None,
    limit: Annotated[int, typer.Option(min=1, help="List up to this many solutions.")] = 2,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="Show what each cell holds in some solution.")
    ] = False,
    steps: Annotated[
        bool, typer.Option("--steps", help="Show each step to the solution, and why it holds.")
    ] = False,
    chars: options.Chars = None,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    engine: options.EngineChoice = "auto",
    seed: options.Seed = None,
    timeout: options.Timeout = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Solve puzzles, and say whether each solution is unique."""
    from gw.compiler.queries.solving import Answer, solve_all
    from gw.compiler.support.jobs import Deadline
    from gw.worlds.posing import each_posed

    if steps and (candidates or limit > 2):
        raise bad_input("--steps is for one solution, and cannot go with --candidates or --limit")
    time_left = options.countdown(timeout)
    loaded = _in_time(lambda: options.open_world(world, rule, use, let, timeout))
    groups = loaded and _in_time(lambda: options.many_puzzles(loaded, puzzles, chars, time_left()))
    if not groups:
        if json:
            print_json(_answer_fields(Answer("unknown"), candidates))
        else:
            print(Answer("unknown"))
        return
    posed = list(each_posed(groups))
    if steps:
        print_steps(posed, chars, engine, Deadline.after(time_left()), json)
        return
    answers = (
        answer
        for group in groups
        for answer in solve_all(
            *group,
            limit=limit,
            candidates=candidates,
            engine=engine,
            timeout=time_left(),
            seed=seed,
            jobs=jobs or 1,
        )
    )
    is_alone = len(posed) == 1
    with show_progress("solving") as progress:
        for number, ((own, grid), answer) in enumerate(zip(posed, answers, strict=True), 1):
            if json:
                print_json(_answer_fields(answer, candidates))
            elif is_alone or candidates or limit > 2:
                shown = _as_shown(own) if sys.stdout.isatty() and chars is None else str
                report = _spelt(own, answer, chars).report(shown)
                print(report if is_alone else f"puzzle {number}: {report}")
            else:
                solution = _spelt(own, answer, chars).solution
                print(f"{solution.line()}  # {answer.status}" if solution else f"# {answer.status}")
            if json or not is_alone:
                for clash in answer.clashes:
                    note(f"puzzle {number}: the givens break {clash}")
            if is_alone and answer.status == "none" and not (answer.clashes or grid.marks):
                note("hint: `gw explain` finds the rules and givens that clash")
            if candidates and answer.candidates is None:
                note(f"puzzle {number}: the time ran out before the candidates were known")
            progress(number, len(posed), "")


def _as_shown(world: "World") -> Callable[["Grid"], str]:
    """As a picture, if the world's marks stand for its symbols."""
    from gw.dsl.diagnostics import InputError
    from gw.worlds.drawing import show
    from gw.worlds.drawing.stated_marks import Statements

    try:
        is_drawn = Statements(world, None).draw_contents
    except InputError as error:  # A faulty mark must not cost the answer.
        note(str(error))
        return str
    return (lambda grid: show(world, grid, legend=False)) if is_drawn else str


def _spelt(world: "World", answer: "Answer", chars: str | None) -> "Answer":
    """The answer in the characters that the puzzle was typed in."""
    if chars is None:
        return answer
    from gw.compiler.reading.notation import Notation

    board = replace(world.board, symbols=tuple(Notation(world.board, chars).names))
    letters = dict(zip(world.board.symbols, board.symbols, strict=True))
    return replace(
        answer,
        solutions=tuple(replace(grid, board=board) for grid in answer.solutions),
        candidates=answer.candidates
        and tuple(tuple(tuple(letters[s] for s in cell) for cell in r) for r in answer.candidates),
    )


def _answer_fields(answer: "Answer", candidates: bool) -> dict[str, object]:
    fields: dict[str, object] = {
        "status": answer.status,
        "solution": answer.solution and answer.solution.rows(),
    }
    if answer.status == "multiple":
        fields["solutions"] = [grid.rows() for grid in answer.solutions]
        fields["complete"] = answer.complete
        fields["differences"] = answer.differences
    if answer.clashes:
        fields["clashes"] = [_violation_fields(clash) for clash in answer.clashes]
    if candidates:
        fields["candidates"] = answer.candidates
    return fields


@commands.command("count")
def count_command(
    world: options.WorldArgument,
    puzzle: _Puzzle = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop past this many grids.")] = None,
    chars: options.Chars = None,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    engine: options.EngineChoice = "auto",
    seed: _IdleSeed = None,
    timeout: options.Timeout = None,
    jobs: _IdleJobs = None,
    json: options.Json = False,
) -> None:
    """Count a world's grids, exactly or as a lower bound, which Ctrl-C also prints."""
    from gw.compiler.counting import Count, count
    from gw.compiler.queries.checking import clashes

    time_left = options.countdown(timeout)
    posed = _puzzle_in_time(world, rule, use, let, puzzle, chars, timeout)
    if posed is None:
        _print_count(Count(0, exact=False), json)
        return
    loaded, grid = posed
    least = 0
    hint_at = time.monotonic() + _SECONDS_BEFORE_HINT if limit is None and timeout is None else inf

    def watch(done: float, _total: float, text: str) -> None:
        nonlocal least, hint_at
        least = int(done)
        if time.monotonic() >= hint_at:
            hint_at = inf
            note("hint: this count may never end; Ctrl-C, --timeout or --limit gives a lower bound")
        progress(0, 0, text)

    try:
        with show_progress("counting") as progress:
            result = count(
                loaded, grid, limit=limit, engine=engine, timeout=time_left(), progress=watch
            )
    except KeyboardInterrupt:
        _print_count(Count(least, exact=False), json)
        raise
    found = clashes(loaded, grid or loaded.givens) if result.count == 0 else ()
    for clash in found:
        note(f"the givens break {clash}")
    _print_count(result, json, found)


def _print_count(result: "Count", json: bool, clashes: "Sequence[Violation]" = ()) -> None:
    if json:
        sys.set_int_max_str_digits(0)  # A count can have thousands of digits.
        named = {"clashes": [_violation_fields(clash) for clash in clashes]} if clashes else {}
        print_json({"count": result.count, "exact": result.exact, **named})
    else:
        print(result)


@commands.command("check", cls=options.TakesGrids)
def check_command(
    world: options.WorldArgument,
    grid: Annotated[str, typer.Argument(metavar="GRID", help="A typed grid, a file or -.")],
    chars: options.Chars = None,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    json: options.Json = False,
) -> None:
    """Name each rule and given that a full grid breaks. The exit status is 1 if there is any."""
    from gw.compiler.queries.checking import check
    from gw.worlds.posing import each_posed

    loaded = options.open_world(world, rule, use, let)
    grids = list(each_posed(options.many_puzzles(loaded, grid, chars, marks=False, solved=True)))
    all_valid = True
    for number, (own, full) in enumerate(grids, 1):
        result = check(own, full)
        all_valid &= result.valid
        if json:
            found = [_violation_fields(violation) for violation in result.violations]
            print_json({"valid": result.valid, "violations": found})
        else:
            print(f"grid {number}: {result}" if len(grids) > 1 else result)
    if not all_valid:
        raise typer.Exit(1)


def _violation_fields(violation: "Violation") -> dict[str, object]:
    source, applied = violation.source, violation.applied
    return {
        "rule": violation.rule,
        "file": source and source.file,
        "line": source and source.line,
        "applied": applied and str(applied),
        "cells": violation.cells,
    }


@commands.command("explain")
def explain_command(
    world: options.WorldArgument,
    puzzle: _Puzzle = None,
    chars: options.Chars = None,
    rule: options.Rules = None,
    use: options.Uses = None,
    let: options.Lets = None,
    engine: options.EngineChoice = "auto",
    seed: _IdleSeed = None,
    timeout: options.Timeout = None,
    jobs: _IdleJobs = None,
    json: options.Json = False,
) -> None:
    """Show the rules and givens that clash or, if none do, the redundant rules and a pool's."""
    from gw.compiler.queries.explaining import Explanation, explain

    time_left, result = options.countdown(timeout), Explanation(None, complete=False)
    if posed := _puzzle_in_time(world, rule, use, let, puzzle, chars, timeout):
        with show_progress("explaining") as progress:
            result = explain(*posed, engine=engine, timeout=time_left(), progress=progress)
    if json:
        print_json(
            {
                "satisfiable": result.satisfiable,
                "conflict": [premise.name for premise in result.conflict],
                "redundant": [premise.name for premise in result.redundant],
                "sources": _sources(result.conflict + result.redundant),
                "complete": result.complete,
                **({"pool": list(map(asdict, result.pool))} if result.pool else {}),
            }
        )
    else:
        print(result)


def _sources(premises: "tuple[Premise, ...]") -> dict[str, str]:
    return {premise.name: str(premise.source) for premise in premises if premise.source}


def _puzzle_in_time(
    world: str,
    rules: list[str] | None,
    uses: list[str] | None,
    lets: list[str] | None,
    puzzle: str | None,
    chars: str | None,
    timeout: float | None,
) -> "tuple[World, Grid | None] | None":
    loaded = _in_time(lambda: options.open_world(world, rules, uses, lets, timeout))
    if loaded is None:
        return None
    return _in_time(lambda: options.one_puzzle(loaded, puzzle, chars, timeout, marks=True))


def _in_time(read: Callable[[], _Read]) -> _Read | None:
    """None if the time runs out first, which leaves the question open and is no failure."""
    from gw.compiler.support.jobs import OutOfTime

    try:
        return read()
    except OutOfTime as error:
        note(str(error))
        return None
