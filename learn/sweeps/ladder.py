"""The ladder: every slot initializer that fits a family, over seeds."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input, did_you_mean
from gw.learn.evaluation.evaluating import Notify, silent
from gw.learn.models.config import Settings
from gw.learn.models.slots.initializers import misfit
from gw.learn.models.slots.supports import enumerate_family
from gw.learn.sweeps.experiments import Variant, bundled_experiments, read_experiment
from gw.learn.sweeps.planning import plan
from gw.learn.sweeps.sweeping import Execution, Sweep, carry_out
from gw.worlds.loading import load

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
    world = world if isinstance(world, World) else load(str(world))
    family, path = enumerate_family(world), bundled_experiments()["ladder"]
    experiment, modulus = read_experiment(path), family.grids.modulus
    for name in initializers:
        if name not in (known := experiment.variants):
            hint = did_you_mean(name, known) or f"the rows are {', '.join(known)}"
            raise bad_input(f"the ladder has no row `{name}`", hint=hint)
    rows, reasons = {}, []
    for name, variant in experiment.variants.items():
        if name in initializers or (not initializers and variant.covers("", None, modulus)):
            if not (reason := misfit(str(variant.settings["initializer"]), family)):
                rows[name] = Variant(settings=variant.settings)
            elif initializers:
                raise bad_input(reason)
            elif reason not in reasons:  # Some rows share an initializer.
                reasons.append(reason)
                notify(f"left out: {reason}")
    experiment = experiment.model_copy(update={"variants": rows, "seeds": tuple(seeds), "let": {}})
    planned = plan(experiment, path.parent, settings or {}, world)
    name = f"ladder-{Path(world.name).stem}-{modulus}"
    folder = Path("sweeps", name) if output is None else Path(output)
    how = Execution(jobs, "cpu", force=force, progress=progress, notify=notify)
    return carry_out(planned, folder, experiment.title, how)
