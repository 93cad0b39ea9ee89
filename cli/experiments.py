"""`gw ladder`, `gw sweep` and `gw report`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gw.cli import options
from gw.cli.display import note, print_json, print_table, show_progress

if TYPE_CHECKING:
    from gw.learn.sweeps.sweeping import Sweep

commands = typer.Typer()

_Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of every run."),
]
_Seeds = Annotated[
    int | None,
    typer.Option(
        min=1, max=10_000, help="Run this many seeds, from --seed. --seed alone runs one."
    ),
]
_RunsAtOnce = Annotated[
    int | None, typer.Option("--jobs", min=1, help="Do this many runs at once, on a core each.")
]


def _seed_range(seed: int | None, seeds: int | None) -> range | None:
    if seed is None and seeds is None:
        return None
    return range(seed or 0, (seed or 0) + (seeds or 1))


def _conclude(result: "Sweep") -> None:
    """Say why runs failed, or how to see the results."""
    for run in result.failed:
        note(f"error: {run.name} failed: {run.error}")
    if result.failed:
        note("The same command tries the failed runs again.")
        raise typer.Exit(1)
    note(f"For tables and plots: gw report {shlex.quote(str(result.path))} -o report.html")


@commands.command()
def ladder(
    world: Annotated[
        str, typer.Option(metavar="FAMILY", help="A family over two registers.")
    ] = "registers",
    lets: options.Lets = None,
    initializers: Annotated[
        list[str] | None, typer.Option("--initializer", help="Only this row. May repeat.")
    ] = None,
    seed: options.Seed = None,
    seeds: _Seeds = None,
    sets: _Sets = None,
    output: options.Output = None,
    jobs: _RunsAtOnce = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train every slot initializer on three seeds, and set the scores beside the published ones."""
    from gw.learn.runs.folder import open_run
    from gw.learn.sweeps import ladder

    family = options.open_world(world, None, None, lets)
    with show_progress("ladder") as progress:
        result = ladder.ladder(
            family,
            output,
            seeds=_seed_range(seed, seeds) or ladder.SEEDS,
            initializers=initializers or (),
            settings=options.assignments("--set", sets),
            jobs=jobs,
            force=force,
            progress=progress,
            notify=note,
        )
    finished = [open_run(run.path) for run in result.runs if run.status != "failed"]
    if as_json:
        for run in finished:
            facts = {"run": str(run.path), "seed": run.config.seed}
            facts |= {"steps": run.steps, "seconds": run.seconds}
            print_json(facts | (run.scores.model_dump(mode="json") if run.scores else {}))
    elif finished:
        from gw.learn.reports.reporting import report

        print(report(result.path).tables[0])
    _conclude(result)


@commands.command()
def sweep(
    experiment: Annotated[
        str | None, typer.Argument(help="A TOML file or a bundled name. Without one, list those.")
    ] = None,
    scale: Annotated[
        str | None, typer.Option(help="One of its scales: tiny, laptop or paper if it is bundled.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs and their cost, and write nothing.")
    ] = False,
    show: Annotated[bool, typer.Option("--show", help="Print the file, to copy and edit.")] = False,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit a job array, and wait.")] = False,
    sbatch: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="An option for Slurm, such as partition=gpu."),
    ] = None,
    sets: _Sets = None,
    seed: options.Seed = None,
    seeds: _Seeds = None,
    output: options.Output = None,
    jobs: _RunsAtOnce = None,
    device: options.Device = "auto",
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Run an experiment: splits by setups by variants by seeds. Again, it does what is left."""
    from gw.compiler.support.files import read_text
    from gw.learn.sweeps.experiments import find_experiment

    if experiment is None:
        return _list_bundled(as_json)
    if show:
        return print(read_text(find_experiment(experiment)), end="")
    from gw.learn.sweeps import sweeping

    with show_progress("sweep") as progress:
        result = sweeping.sweep(
            experiment,
            output,
            scale=scale,
            settings=options.assignments("--set", sets),
            seeds=_seed_range(seed, seeds),
            dry_run=dry_run,
            slurm=slurm,
            sbatch=options.assignments("--sbatch", sbatch),
            jobs=jobs,
            device=device,
            force=force,
            progress=progress,
            notify=note,
        )
    if as_json:
        for run in result.runs:
            print_json(asdict(run) | {"path": str(run.path)})
    else:
        rows = ((run.name, run.status, run.cost) for run in result.runs)
        print_table(("run", "status", "cost"), rows)
        print(result)
    if not dry_run:
        _conclude(result)


def _list_bundled(as_json: bool) -> None:
    from gw.learn.sweeps.experiments import bundled_experiments, read_experiment

    titles = {name: read_experiment(path).title for name, path in bundled_experiments().items()}
    if as_json:
        for name, title in titles.items():
            print_json({"name": name, "title": title})
    else:
        print_table(("experiment", "title"), titles.items())


@commands.command()
def report(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Runs, sweeps, or folders of runs.")
    ],
    form: Annotated[
        Literal["html", "md", "csv", "latex"] | None,
        typer.Option("--format", help="By default that of -o's ending, or html."),
    ] = None,
    output: options.Output = None,
    force: options.Force = False,
) -> None:
    """Tables and plots over seeds, with the published figures beside them."""
    from gw.learn.reports import reporting

    made = reporting.report(*runs)
    for remark in made.remarks:
        note(remark)
    if output is None and form in (None, "html") and sys.stdout.isatty():
        output = Path("report.html")
    if output is None:
        print(made.render(form or "html"), end="")
    else:
        note(f"wrote {', '.join(map(str, made.save(output, form, force=force)))}")
