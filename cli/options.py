"""The arguments and flags that mean the same in every command."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from gw.cli.display import note
from gw.dsl.diagnostics import bad_input

if TYPE_CHECKING:
    from gw.compiler.grid import Grid
    from gw.compiler.world import World
    from gw.worlds.posing import Posed


def _known_engine(name: str) -> str:
    from gw.compiler.engines.choice import check_engine

    check_engine(name)
    return name


WorldArgument = Annotated[
    str, typer.Argument(metavar="WORLD", help="A .gw file, or the name of a bundled world.")
]
DatasetArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A dataset's folder.")]
Puzzles = Annotated[
    str | None,
    typer.Argument(
        metavar="[PUZZLES]", help="A typed puzzle, a file or -. By default, the world's givens."
    ),
]
Rules = Annotated[
    list[str] | None, typer.Option("--rule", help="Add a rule, such as 'RowLink(1,6,k=3)'.")
]
Uses = Annotated[list[str] | None, typer.Option("--use", help="Make a file's rules visible.")]
Lets = Annotated[list[str] | None, typer.Option("--let", help="Override a value, such as p=97.")]
EngineChoice = Annotated[
    str,
    typer.Option(
        "--engine", metavar="NAME", callback=_known_engine, help="auto, kernel, sat or cpsat."
    ),
]
Seed = Annotated[int | None, typer.Option("--seed", min=0, help="Fixes the output.")]
Timeout = Annotated[
    float | None, typer.Option("--timeout", min=0, metavar="SECONDS", help="Give up after this.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", min=1, help="Cores to use. The output is the same for any.")
]
Chars = Annotated[
    str | None, typer.Option("--chars", help="One character for each symbol, in order.")
]
Output = Annotated[Path | None, typer.Option("-o", "--output", help="Where to write.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

# So that even `--timeout 0` reports the faults of an ordinary world, and answers for each puzzle.
_LEAST_SECONDS_TO_READ = 1.0


class TakesGrids(TyperCommand):
    """A command whose argument may be a typed grid, such as `-1 0 1`, which looks like a flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [re.sub(r"^(?=-\d+[\s,;|])", " ", arg) for arg in args])


def assignments(flag: str, texts: list[str] | None) -> dict[str, str]:
    """The names and values of a repeated `flag name=value`."""
    pairs = [text.partition("=") for text in texts or ()]
    for name, equals, _ in pairs:
        if not equals:
            raise bad_input(f"{flag} takes name=value, not `{name}`")
    return {name.strip(): value.strip() for name, _, value in pairs}


def countdown(timeout: float | None) -> Callable[[], float | None]:
    """What is left of --timeout, which includes the time to read the world and its puzzles."""
    from gw.compiler.support.jobs import Deadline

    deadline = Deadline.after(timeout)
    return lambda: None if timeout is None else deadline.remaining


def open_world(
    world: str,
    rules: list[str] | None,
    uses: list[str] | None,
    lets: list[str] | None,
    timeout: float | None = None,
    pool: bool = True,
) -> "World":
    """Load WORLD with its flags, and show its warnings. Past the timeout, raise `OutOfTime`."""
    from gw.worlds.loading import load, load_base

    if "://" in world or world.lower().endswith(".json"):
        hint = "make one from it with `gw import SOURCE -o puzzle.gw`"
        raise bad_input("a world is needed here, not a link or a JSON file", hint=hint)
    with _reading(world, timeout):
        read = load if pool else load_base
        loaded = read(world, rules=rules or (), use=uses or (), let=assignments("--let", lets))
    for warning in loaded.warnings:
        note(str(warning))
    return loaded


def world_or_last(
    verb: str,
    default: str,
    world: str | None,
    rules: list[str] | None,
    uses: list[str] | None,
    lets: list[str] | None,
    timeout: float | None = None,
) -> "World":
    """WORLD if it is named, else the one last compiled here, else `default`."""
    if world is not None:
        return open_world(world, rules, uses, lets, timeout)
    from gw.compiler.queries.compiling import last_compiled

    if (last := last_compiled()) is None:
        note(f"{verb} the bundled {default}, since no world was compiled in this folder")
        return open_world(default, rules, uses, lets, timeout)
    note(f"{verb} {' + '.join((last.world, *last.rules))}, the world last compiled here")
    return open_world(
        last.world,
        [*last.rules, *(rules or ())],
        [*last.use, *(uses or ())],
        [*(f"{name}={value}" for name, value in last.let.items()), *(lets or ())],
        timeout,
    )


def many_puzzles(
    world: "World",
    argument: str | None,
    chars: str | None,
    timeout: float | None = None,
    *,
    marks: bool = True,
    solved: bool = False,
) -> list["Posed"]:
    """By default, the world's own. A JSON record may stand in a world of its own."""
    from gw.compiler.queries.rating import posed
    from gw.worlds.posing import Posed, open_puzzles

    if argument is None:
        groups = [Posed(world, [posed(world, None)])]
    else:
        with _reading("the puzzles", timeout):
            groups = open_puzzles(world, argument, chars, solved=solved, marks=marks, note=note)
    if any(group.world.is_generator for group in groups):
        note(f"note: {world.name} is a generator, so its rules apply without any puzzle's clues")
    return groups


def one_puzzle(
    world: "World",
    argument: str | None,
    chars: str | None,
    timeout: float | None = None,
    *,
    marks: bool = False,
) -> tuple["World", "Grid | None"]:
    """With the world that it stands in."""
    from gw.compiler.reading import only

    if argument is None:
        return world, None
    groups = many_puzzles(world, argument, chars, timeout, marks=marks)
    return groups[0].world, only([grid for group in groups for grid in group.grids])


def one_grid(world: "World", argument: str | None, chars: str | None) -> "Grid | None":
    from gw.compiler.reading import only, open_grids

    return None if argument is None else only(open_grids(world.board, argument, chars, note=note))


@contextmanager
def _reading(what: str, timeout: float | None) -> Iterator[None]:
    from gw.compiler.support.jobs import Deadline, OutOfTime
    from gw.dsl.checkpoints import watched_by

    deadline = Deadline.after(None if timeout is None else max(timeout, _LEAST_SECONDS_TO_READ))
    try:
        with watched_by(deadline.check):
            yield
    except OutOfTime:
        raise OutOfTime(
            f"the time ran out while reading {what}; allow more with --timeout"
        ) from None
