"""`gw new`, `gw worlds` and `gw rules`: where a user starts."""

import shlex
from typing import Annotated

import typer

from gw.cli.display import note, print_json, print_table
from gw.cli.options import Force, Json

commands = typer.Typer()


@commands.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The file to write, NAME.gw.")],
    size: Annotated[int, typer.Option(help="Rows, columns and symbols.")] = 9,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Start a world of your own."""
    from gw.worlds.starter import new_world

    path = new_world(name, size=size, force=force)
    if as_json:
        print_json({"file": str(path)})
    else:
        print(path)
    note(f"Edit it, then try: gw dig {shlex.quote(str(path))}")


@commands.command()
def worlds(as_json: Json = False) -> None:
    """List the bundled worlds."""
    from gw.worlds.library import bundled_worlds

    if as_json:
        for world in bundled_worlds():
            print_json(world._asdict())
    else:
        print_table(("world", "what it is"), bundled_worlds())


@commands.command()
def rules(as_json: Json = False) -> None:
    """List the bundled rules, and what to `use` for each."""
    from gw.worlds.library import bundled_rules

    if as_json:
        for rule in bundled_rules():
            print_json(rule._asdict())
    else:
        rows = [(rule.signature, rule.library, rule.meaning) for rule in bundled_rules()]
        print_table(("rule", "use", "meaning"), rows)
