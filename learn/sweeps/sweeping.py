"""Running an experiment: each dataset once, each unfinished run, and on past any that fails."""

from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

from gw.compiler.support.files import read_text, sole_writer, write_atomically
from gw.compiler.support.jobs import JobError, Progress, no_progress
from gw.compiler.support.tomls import validated
from gw.dsl.diagnostics import InputError, SourceFile, bad_input
from gw.learn.devices import pick_device, require_device_name
from gw.learn.evaluation.evaluating import Notify, silent
from gw.learn.models.config import Settings
from gw.learn.runs import folder as runs
from gw.learn.sweeps import local
from gw.learn.sweeps.costs import training_flops
from gw.learn.sweeps.experiments import (
    SlurmOptions,
    find_experiment,
    pointing_into,
    read_experiment,
)
from gw.learn.sweeps.folder import (
    MANIFEST,
    Manifest,
    error_path,
    read_manifest,
    run_path,
    scores_of,
)
from gw.learn.sweeps.planning import Plan, PlannedRun, plan
from gw.worlds.datasets import Dataset, build_dataset, open_dataset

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
class Execution:
    """Where and how the runs are done. None of it changes what they are."""

    jobs: int | None = None
    device: str = "auto"
    slurm: SlurmOptions | None = None
    force: bool = False
    progress: Progress = no_progress
    notify: Notify = silent


def sweep(
    experiment: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    scale: str | None = None,
    settings: Settings | None = None,
    seeds: range | None = None,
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

    `settings` override those of every run. `force` replaces runs that were made with other
    settings or data, which are otherwise an error. A failed run is in the result, not raised.
    """
    path = find_experiment(experiment)
    chosen = read_experiment(path).at_scale(scale)
    if seeds is not None:
        chosen = chosen.model_copy(update={"seeds": tuple(seeds)})
    if sbatch and not slurm:
        raise bad_input("--sbatch has no meaning without --slurm")
    asked = chosen.slurm.model_dump() | {"sbatch": {**chosen.slurm.sbatch, **(sbatch or {})}}
    options = validated(SlurmOptions, asked, SourceFile("--sbatch", "")) if slurm else None
    with pointing_into(path, settings or ()):
        planned = plan(chosen, path.parent, settings or {})
    name = "-".join(filter(None, (path.stem, chosen.scale)))
    folder = Path("sweeps", name) if output is None else Path(output)
    if dry_run:
        return _priced(_standing(planned, folder), planned)
    title = (chosen.title or path.stem) + (f" ({chosen.scale} scale)" if chosen.scale else "")
    return carry_out(
        planned, folder, title, Execution(jobs, device, options, force, progress, notify)
    )


def carry_out(planned: Plan, folder: Path, title: str, how: Execution) -> Sweep:
    if how.slurm:
        from gw.learn.sweeps import slurm

        slurm.require_slurm(folder)
        require_device_name(how.device)
    else:
        pick_device(how.device)
    if not (folder / MANIFEST).exists() and any(folder.glob("[!.]*")) and not how.force:
        raise bad_input(f"{folder} is not empty", hint="choose another name, or add --force")
    with sole_writer(folder):
        if how.slurm:
            slurm.wait_for_earlier(folder, how.slurm, how.progress)
        _clear_conflicts(planned, folder, None, how.force)
        _write_manifest(planned, folder, title)
        (folder / "logs").mkdir(exist_ok=True)
        hashes, errors = _build_datasets(planned, folder, how)
        _clear_conflicts(planned, folder, hashes, how.force)
        before = _standing(planned, folder)
        outcomes = {run.name: run for run in before.runs}
        sizes: dict[str, float] = {}
        for name in [run.name for run in before.runs if run.status == "pending"]:
            error_path(folder, name).unlink(missing_ok=True)
            if error := errors.get(planned.runs[name].data):
                write_atomically(error_path(folder, name), error)
                outcomes[name] = _outcome(outcomes[name], planned, folder)
            else:
                sizes[name] = outcomes[name].minutes or outcomes[name].steps or 1
        how.notify(str(before))
        with closing(_launch(sizes, folder, how)) as ended:
            for name in ended:
                outcome = outcomes[name] = _outcome(outcomes[name], planned, folder)
                how.notify(f"{name}: {outcome.status}")
    return replace(before, runs=tuple(outcomes.values()))


def _launch(sizes: dict[str, float], folder: Path, how: Execution) -> Generator[str, None, None]:
    if how.slurm and sizes:
        from gw.learn.sweeps.slurm import run_as_array

        yield from run_as_array(folder, list(sizes), how.device, how.slurm, how.progress)
    elif how.jobs:
        yield from local.run_at_once(folder, sizes, how.device, how.jobs, how.progress)
    else:
        yield from local.run_in_turn(folder, sizes, how.device, how.progress)


def _write_manifest(planned: Plan, folder: Path, title: str) -> None:
    """Trials that an earlier command finished or began here stay on the list."""
    names = {trial.name for trial in planned.trials}
    earlier = read_manifest(folder).trials if (folder / MANIFEST).exists() else []
    kept = [t for t in earlier if t.name not in names and _started(folder, t.run)]
    origins = [run.origin for run in planned.runs.values() if run.data is None]
    families = {o.name: o.family._sources for o in origins if o.family._sources}
    Manifest(title=title, trials=planned.trials + kept, families=families).write(folder)


def _build_datasets(
    planned: Plan, folder: Path, how: Execution
) -> tuple[dict[str | None, str], dict[str | None, str]]:
    """The hash of each dataset, and the error of each that could not be built."""
    hashes: dict[str | None, str] = {}
    errors: dict[str | None, str] = {}
    for data, run in {run.data: run for run in planned.runs.values() if run.data}.items():
        try:
            hashes[data] = _dataset(run, folder / data, how).content_hash
        except JobError as error:
            errors[data] = f"its dataset could not be built: {error}"
    return hashes, errors


def _dataset(run: PlannedRun, path: Path, how: Execution) -> Dataset:
    origin = run.origin
    if origin.split_file is None:
        return open_dataset(path)
    build = partial(
        build_dataset,
        origin.family,
        path,
        split=origin.split_file,
        draw=origin.draw,
        jobs=how.jobs,
        progress=lambda done, total, note: how.progress(done, total, f"{path.name}: {note}"),
        **run.dataset_options,
    )
    try:
        return build()
    except InputError:
        if not how.force:
            raise
    return build(force=True)  # Only now, since that would rebuild one that matches too.


def _clear_conflicts(
    planned: Plan, folder: Path, hashes: Mapping[str | None, str] | None, force: bool
) -> None:
    """A run that was made another way must never pass for the planned one."""
    for name, wanted in planned.runs.items():
        run = _started(folder, name)
        if run and (difference := _difference(run, wanted, hashes or {})):
            if not force:
                hint = "write to another folder with -o, or replace such runs with --force"
                raise bad_input(f"{run.path} was made with {difference}", hint=hint)
            with sole_writer(run.path):  # Fails if it is being trained.
                pass
            # Moved in one step, since half a run could be neither resumed nor replaced.
            with TemporaryDirectory(".partial", ".", folder) as discarded:
                run.path.rename(Path(discarded, name))


def _difference(run: runs.Run, wanted: PlannedRun, hashes: Mapping[str | None, str]) -> str:
    was = dict(run.config)
    for key, value in wanted.config:
        if was.get(key) != value:
            return f"{key}={was.get(key)}, not {value}"
    if wanted.data is None:
        return "" if run.family == wanted.origin.family else "another family"
    same = hashes.get(wanted.data, run.dataset_hash) == run.dataset_hash
    return "" if same else "another dataset"


def _started(folder: Path, name: str) -> runs.Run | None:
    path = run_path(folder, name)
    return runs.open_run(path) if (path / runs.MANIFEST).exists() else None


def _is_done(name: str, planned: Plan, folder: Path) -> bool:
    run = _started(folder, name)
    if run is None or _difference(run, planned.runs[name], {}):
        return False
    return all(scores_of(trial, run) is not None for trial in planned.trials if trial.run == name)


def _standing(planned: Plan, folder: Path) -> Sweep:
    standing = tuple(
        SweepRun(
            name,
            run_path(folder, name),
            "skipped" if _is_done(name, planned, folder) else "pending",
            run.config.steps,
            run.config.minutes,
        )
        for name, run in planned.runs.items()
    )
    return Sweep(folder, standing, len({run.data for run in planned.runs.values() if run.data}))


def _outcome(run: SweepRun, planned: Plan, folder: Path) -> SweepRun:
    if _is_done(run.name, planned, folder):
        return replace(run, status="finished")
    path = error_path(folder, run.name)
    error = read_text(path) if path.exists() else f"it was stopped; see {path.parent}"
    return replace(run, status="failed", error=error)


def _priced(standing: Sweep, planned: Plan) -> Sweep:
    flops = [training_flops(run.config, run.origin.family) for run in planned.runs.values()]
    priced = (replace(run, flops=cost) for run, cost in zip(standing.runs, flops, strict=True))
    return replace(standing, runs=tuple(priced))


def _cost(sweep_runs: list[SweepRun]) -> str:
    amounts = (
        (sum(run.minutes or 0 for run in sweep_runs), "{:,g} minutes"),
        (sum(run.steps or 0 for run in sweep_runs), "{:,} steps"),
        (sum(run.flops or 0 for run in sweep_runs), "{:.2e} FLOP"),
    )
    return ", ".join(form.format(amount) for amount, form in amounts if amount)
