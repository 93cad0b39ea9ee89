"""The `gw` command: its sub-commands, and the exit status of each kind of failure."""

import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gw.cli import (
    datasets,
    digging,
    exchange,
    experiments,
    grading,
    hints,
    inducing,
    library,
    solving,
    training,
)
from gw.cli.display import note
from gw.dsl.diagnostics import InputError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        from gw.compiler.support.jobs import JobError

        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Files and pipes get UTF-8, which gw reads. A console shows what it can.
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except InputError as error:
            note(str(error))
            raise typer.Exit(2) from None
        except BrokenPipeError:
            # The reader has what it wanted. Python would fail again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(0) from None
        except (JobError, OSError, MemoryError) as error:
            note(f"error: {str(error) or 'out of memory'}")
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            note("stopped")
            raise typer.Exit(130) from None


app = typer.Typer(
    cls=_Commands,
    help="Write the rules of a grid world. Get puzzles, datasets and trained models.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gw {version('gwlang')}")
        raise typer.Exit


@app.callback()
def _gw(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for _group in (
    library,
    solving,
    hints,
    digging,
    exchange,
    datasets,
    inducing,
    grading,
    training,
    experiments,
):
    app.add_typer(_group.commands)
