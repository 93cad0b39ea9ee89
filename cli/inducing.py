"""The commands that go from solved grids to rules."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gw.cli import options
from gw.cli.display import note, print_json, show_progress

if TYPE_CHECKING:
    from gw.compiler.grid import Grid
    from gw.compiler.world import World

commands = typer.Typer()

_Grids = Annotated[
    list[str], typer.Argument(metavar="GRIDS", help="Solved grids: typed, in files, or -.")
]


def _solved(base: "World", arguments: list[str], chars: str | None) -> list["Grid"]:
    from gw.compiler.reading import open_grids

    return [
        grid
        for text in arguments
        for grid in open_grids(base.board, text, chars, solved=True, note=note, obeying=base.rules)
    ]


@commands.command(cls=options.TakesGrids)
def infer(
    family: Annotated[str, typer.Argument(metavar="FAMILY", help="A world with a pool of rules.")],
    grids: _Grids,
    lets: options.Lets = None,
    chars: options.Chars = None,
    as_json: options.Json = False,
) -> None:
    """Name the rules of a family's pool that fit these solved grids."""
    from gw.compiler.queries import inferring

    world = options.open_world(family, None, None, lets)
    inference = inferring.infer(world, _solved(world, grids, chars))
    if as_json:
        print_json(asdict(inference))
    else:
        print(inference)


@commands.command(cls=options.TakesGrids)
def induce(
    base: Annotated[
        str, typer.Argument(metavar="BASE", help="A world with the grid, and the rules you know.")
    ],
    grids: _Grids,
    output: options.Output = None,
    rules: options.Rules = None,
    uses: options.Uses = None,
    lets: options.Lets = None,
    chars: options.Chars = None,
    seed: options.Seed = 0,
    timeout: options.Timeout = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Find the rules behind these solved grids, with no pool, and write them as a world."""
    from gw.compiler.support.files import refuse_existing, write_output
    from gw.worlds.induction import inducing

    time_left = options.countdown(timeout)
    if output:
        refuse_existing(output, force)
    world = options.open_world(base, rules, uses, lets, timeout, pool=False)
    inducing.refuse_large(world.board)
    solved = _solved(world, grids, chars)
    with show_progress("induce") as progress:
        found = inducing.induce(
            world, solved, seed=seed or 0, timeout=time_left(), progress=progress
        )
    if output:
        write_output(output, found.text, force)
    if as_json:
        print_json(found.fields() | {"path": output and str(output)})
    elif output:
        print(f"wrote {output}: {len(found.rules)} rule{'s' * (len(found.rules) != 1)}")
    else:
        print(found)
    if found.too_few:
        note(f"note: too few grids to be sure ({found.grids}); more could change these rules")
