"""Running an experiment: each dataset once, each unfinished run, and on past any that fails."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

from gw.compiler.support.files import read_text, sole_writer, write_atomically
from gw.compiler.support.jobs import JobError, Progress, no_progress
from gw.compiler.support.tomls import validated
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, SourceFile, bad_input
from gw.learn.devices import pick_device, require_device_name
from gw.learn.evaluation.evaluating import Notify, silent
from gw.learn.models.config import Settings
from gw.learn.sweeps import local
from gw.learn.sweeps.costs import training_flops
from gw.learn.sweeps.experiments import (
    SlurmOptions,
    find_experiment,
    pointing_into,
    read_experiment,
)
from gw.learn.sweeps.folder import MANIFEST, Manifest, error_path, run_path
from gw.learn.sweeps.pacing import measure_paces
from gw.learn.sweeps.planning import Plan, PlannedRun, plan
from gw.learn.sweeps.standing import Standing

Status: TypeAlias = Literal["pending", "skipped", "finished", "failed"]


@dataclass(frozen=True, slots=True)
class SweepRun:
    """A run is `skipped` when it had finished before. `flops` is counted only in a dry run."""

    name: str
    path: Path
    status: Status
    steps: int | None
    minutes: float | None
    flops: float | None = None
    error: str | None = None

    @property
    def cost(self) -> str:
        return _cost([self])


@dataclass(frozen=True, slots=True)
class Sweep:
    path: Path
    runs: tuple[SweepRun, ...]
    datasets: int

    @property
    def failed(self) -> tuple[SweepRun, ...]:
        return tuple(run for run in self.runs if run.status == "failed")

    def __str__(self) -> str:
        statuses = [run.status for run in self.runs]
        counts = [f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses)]
        datasets = f"; datasets: {self.datasets}" if self.datasets else ""
        cost = _cost([run for run in self.runs if run.status == "pending"])
        return f"{self.path}: runs: {', '.join(counts)}{datasets}" + (cost and f"; cost: {cost}")


@dataclass(frozen=True, slots=True)
class _Execution:
    """Where and how the runs are done. None of it changes what they are."""

    jobs: int | None
    device: str
    slurm: SlurmOptions | None
    force: bool
    progress: Progress
    notify: Notify


def sweep(
    experiment: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    scale: str | None = None,
    settings: Settings | None = None,
    seeds: range | None = None,
    world: World | None = None,
    variants: Sequence[str] = (),
    dry_run: bool = False,
    slurm: bool = False,
    sbatch: Mapping[str, str] | None = None,
    jobs: int | None = None,
    device: str = "auto",
    force: bool = False,
    progress: Progress = no_progress,
    notify: Notify = silent,
) -> Sweep:
    """Do what is left of an experiment, given as a TOML file or by its bundled name.

    `settings` override those of every run, `world` replaces the file's `family` and `let`, and
    `variants` names those to run. `force` replaces runs that were made with other settings or
    data, which are otherwise an error. A failed run is in the result, not raised.
    """
    if sbatch and not slurm:
        raise bad_input("--sbatch has no meaning without --slurm")
    path = find_experiment(experiment)
    written = read_experiment(path)
    with pointing_into(path, scale):
        chosen = written.at_scale(scale).narrowed(seeds, variants, world)
        planned = plan(chosen, path.parent, settings or {}, world)
    asked = chosen.slurm.model_dump() | {"sbatch": {**chosen.slurm.sbatch, **(sbatch or {})}}
    options = validated(SlurmOptions, asked, SourceFile("--sbatch", "")) if slurm else None
    name = "-".join(filter(None, (path.stem, chosen.scale)))
    folder = Path("sweeps", name) if output is None else Path(output)
    if dry_run:
        return _forecast(planned, Standing(folder), force, notify)
    title = chosen.title or path.stem
    title += f" ({chosen.scale} scale)" if chosen.scale and world is None else ""
    how = _Execution(jobs, device, options, force, progress, notify)
    _check_means(planned, folder, how)
    with sole_writer(folder):
        if options:
            from gw.learn.sweeps.slurm import wait_for_earlier

            wait_for_earlier(folder, options, progress)
        standing = Standing(folder)
        return _carry_out(_prepared(planned, standing, title, how), standing, how)


def _forecast(planned: Plan, standing: Standing, force: bool, notify: Notify) -> Sweep:
    planned = standing.fitted(planned)
    if refusal := _refusal(planned, standing):
        fate = "--force replaces it" if force else "the sweep will refuse to go on without --force"
        notify(f"{refusal.diagnostics[0].title}: {fate}")
    listed = _listed(planned, standing)
    flops = [training_flops(run.config, run.origin.family) for run in planned.runs.values()]
    priced = (replace(run, flops=cost) for run, cost in zip(listed.runs, flops, strict=True))
    return replace(listed, runs=tuple(priced))


def _check_means(planned: Plan, folder: Path, how: _Execution) -> None:
    if how.slurm:
        from gw.learn.sweeps.slurm import require_slurm

        require_slurm(folder)
        require_device_name(how.device)
        standing = Standing(folder)
        if _unpaced(standing.fitted(planned), standing):
            raise bad_input(
                "runs are compared at equal steps, and a node's steps cannot be timed from here",
                hint="give the length as `steps`, in the file or with --set",
            )
    else:
        pick_device(how.device)
    if not (folder / MANIFEST).exists() and any(folder.glob("[!.]*")) and not how.force:
        raise bad_input(f"{folder} is not empty", hint="choose another name, or add --force")


def _prepared(asked: Plan, standing: Standing, title: str, how: _Execution) -> Plan:
    """Build the datasets, fix the lengths, and clear the way. Runs are discarded last."""
    folder, planned = standing.folder, standing.fitted(asked)
    if not how.force and (refusal := _refusal(planned, standing)):
        raise refusal
    if not (folder / MANIFEST).exists():
        _write_manifest(planned, standing, title)
    (folder / "logs").mkdir(exist_ok=True)
    for data, run in planned.datasets.items():
        if not isinstance(standing.datasets.get(data), str):
            standing.datasets[data] = _built(run, folder / data, how)
    if timed := _unpaced(planned, standing):
        paces = measure_paces(timed, folder, pick_device(how.device), how.progress)
        for model, pace in paces.items():
            how.notify(f"For equal steps, a minute of the {model} model is {pace:,.0f} steps.")
        standing.paces |= paces
        planned = standing.fitted(asked)
    if not how.force and (refusal := _refusal(planned, standing)):
        raise refusal
    for name, run in planned.runs.items():
        if standing.difference(name, run) and not _lacks_dataset(run, standing):
            _discard(run_path(folder, name), folder)
    _write_manifest(planned, standing, title)
    return planned


def _carry_out(planned: Plan, standing: Standing, how: _Execution) -> Sweep:
    folder, before = standing.folder, _listed(planned, standing)
    outcomes = {run.name: run for run in before.runs}
    sizes: dict[str, float] = {}
    for name in [run.name for run in before.runs if run.status == "pending"]:
        error_path(folder, name).unlink(missing_ok=True)
        if error := _lacks_dataset(planned.runs[name], standing):
            write_atomically(error_path(folder, name), error)
            outcomes[name] = _outcome(outcomes[name], planned, standing)
        else:
            sizes[name] = outcomes[name].steps or 1
    how.notify(str(before))
    with closing(_launch(sizes, folder, how)) as ended:
        for name in ended:
            outcome = outcomes[name] = _outcome(outcomes[name], planned, standing)
            how.notify(f"{name}: {outcome.status}")
    return replace(before, runs=tuple(outcomes.values()))


def _launch(sizes: dict[str, float], folder: Path, how: _Execution) -> Generator[str, None, None]:
    if how.slurm and sizes:
        from gw.learn.sweeps.slurm import run_as_array

        yield from run_as_array(folder, list(sizes), how.device, how.slurm, how.progress)
    elif how.jobs:
        yield from local.run_at_once(folder, sizes, how.device, how.jobs, how.progress)
    else:
        yield from local.run_in_turn(folder, sizes, how.device, how.progress)


def _unpaced(planned: Plan, standing: Standing) -> list[PlannedRun]:
    """The runs whose length is still in minutes, but for those that were begun so."""
    return [
        run
        for name, run in planned.runs.items()
        if run.config.minutes and (not standing.started(name) or standing.difference(name, run))
    ]


def _refusal(planned: Plan, standing: Standing) -> InputError | None:
    """A run or a dataset that was made another way must never pass for the planned one."""
    hint = "write to another folder with -o, or replace what differs with --force"
    for data, run in planned.datasets.items():
        if isinstance(error := standing.datasets.get(data), InputError):
            title = error.diagnostics[0].title
            if standing.earlier.version == 1 and "strict" not in run.dataset_options:
                hint = f"keep this dataset with `dataset.strict = false` in the file; or {hint}"
            return bad_input(title, hint=hint)
    for name, run in planned.runs.items():
        if not _lacks_dataset(run, standing) and (difference := standing.difference(name, run)):
            title = f"{run_path(standing.folder, name)} was made with {difference}"
            return bad_input(title, hint=hint)
    return None


def _built(run: PlannedRun, path: Path, how: _Execution) -> str | JobError:
    """The dataset's hash, or why it could not be built."""

    def progress(done: float, total: float, note: str) -> None:
        how.progress(done, total, f"{path.name}: {note}")

    try:
        return run.dataset(path, jobs=how.jobs, force=how.force, progress=progress).content_hash
    except JobError as error:
        return error


def _lacks_dataset(run: PlannedRun, standing: Standing) -> str:
    error = standing.datasets.get(run.data)
    return f"its dataset could not be built: {error}" if isinstance(error, JobError) else ""


def _discard(run: Path, folder: Path) -> None:
    with sole_writer(run):  # Fails if it is being trained.
        pass
    # Moved in one step, since half a run could be neither resumed nor replaced.
    with TemporaryDirectory(".partial", ".", folder) as discarded:
        run.rename(Path(discarded, run.name))


def _write_manifest(planned: Plan, standing: Standing, title: str) -> None:
    """Trials that an earlier command finished or began here stay on the list."""
    names = {trial.name for trial in planned.trials}
    kept = [t for t in standing.earlier.trials if t.name not in names and standing.started(t.run)]
    origins = [run.origin for run in planned.runs.values() if run.data is None]
    families = {o.name: o.family._sources for o in origins if o.family._sources}
    manifest = Manifest(
        title=title, trials=planned.trials + kept, families=families, paces=standing.paces
    )
    manifest.write(standing.folder)


def _listed(planned: Plan, standing: Standing) -> Sweep:
    listed = tuple(
        SweepRun(
            name,
            run_path(standing.folder, name),
            "skipped" if standing.is_done(name, planned) else "pending",
            run.config.steps,
            run.config.minutes,
        )
        for name, run in planned.runs.items()
    )
    return Sweep(standing.folder, listed, len(planned.datasets))


def _outcome(run: SweepRun, planned: Plan, standing: Standing) -> SweepRun:
    if standing.is_done(run.name, planned):
        return replace(run, status="finished")
    path = error_path(standing.folder, run.name)
    error = read_text(path) if path.exists() else f"it was stopped; see {path.parent}"
    return replace(run, status="failed", error=error)


def _cost(sweep_runs: list[SweepRun]) -> str:
    amounts = (
        (sum(run.minutes or 0 for run in sweep_runs), "{:,g} minutes"),
        (sum(run.steps or 0 for run in sweep_runs), "{:,} steps"),
        (sum(run.flops or 0 for run in sweep_runs), "{:.2e} FLOP"),
    )
    return ", ".join(form.format(amount) for amount, form in amounts if amount)
