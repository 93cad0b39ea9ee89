"""`gw ladder`."""

from typing import Annotated

import typer

from gw.cli import experiments, options
from gw.cli.display import note, print_json, show_progress

commands = typer.Typer()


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
    seeds: experiments.Seeds = None,
    sets: experiments.Sets = None,
    output: options.Output = None,
    jobs: experiments.RunsAtOnce = None,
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
            seeds=experiments.seed_range(seed, seeds) or ladder.SEEDS,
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
    experiments.conclude(result)
