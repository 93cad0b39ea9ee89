"""The ladder: every slot initializer that fits a family, over seeds."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.learn.evaluation.evaluating import Notify, silent
from gw.learn.models.config import Settings
from gw.learn.models.slots.initializers import misfit
from gw.learn.models.slots.supports import enumerate_family
from gw.learn.sweeps.experiments import bundled_experiments, read_experiment
from gw.learn.sweeps.sweeping import Sweep, sweep
from gw.worlds.loading import as_world

SEEDS = range(3)


def ladder(
    world: World | str | PathLike[str] = "registers",
    output: str | PathLike[str] | None = None,
    *,
    seeds: range = SEEDS,
    initializers: Sequence[str] = (),
    settings: Settings | None = None,
    jobs: int | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    notify: Notify = silent,
) -> Sweep:
    """Run the rows of the bundled `ladder` experiment on this family, or just `initializers`.

    The result is a sweep, so calling again goes on where it stopped.
    """
    world = as_world(world)
    family, path = enumerate_family(world), bundled_experiments()["ladder"]
    modulus, rows = family.grids.modulus, read_experiment(path).variants
    misfits = {
        name: misfit(str(row.settings["initializer"]), family)
        for name, row in rows.items()
        if (name in initializers if initializers else row.covers("", None, modulus))
    }
    for reason in dict.fromkeys(filter(None, misfits.values())):
        if initializers:
            raise bad_input(reason)
        notify(f"left out: {reason}")
    return sweep(
        path,
        output or Path("sweeps", f"ladder-{Path(world.name).stem}-{modulus}"),
        world=world,
        variants=initializers or [name for name, reason in misfits.items() if not reason],
        seeds=seeds,
        settings=settings,
        jobs=jobs,
        device="cpu",
        force=force,
        progress=progress,
        notify=notify,
    )
