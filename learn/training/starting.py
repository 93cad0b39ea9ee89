"""Starting or resuming a run: from settings and data to a finished run folder."""

import os
import platform
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import Deadline, Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.learn.devices import hardware_name, pick_device, reseed, working_on
from gw.learn.evaluation.batches import source_of
from gw.learn.evaluation.evaluating import (
    DatasetLike,
    Notify,
    as_dataset,
    own_dataset,
    refuse_needless_data,
    silent,
    source_of_run,
)
from gw.learn.evaluation.tasks import build_task
from gw.learn.models.config import Config, PuzzleConfig, Settings
from gw.learn.models.interface import Source, Task
from gw.learn.models.registry import chosen_model, configure, model_kind, with_nulls
from gw.learn.runs import folder as runs
from gw.learn.runs.checkpoints import load_weights
from gw.learn.runs.folder import DatasetRecord, Manifest, Outcome, Run, open_run
from gw.learn.training.loop import Loop
from gw.worlds.datasets import Dataset, build_dataset
from gw.worlds.loading import load

_RUNS = Path("runs")
_TRIAL_STEPS = 100
_SMALL: dict[str, Any] = {"worlds": 300, "puzzles": 400, "test_puzzles": 40}


def train(
    settings: Settings | None = None,
    *,
    data: DatasetLike | None = None,
    world: World | str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    device: str = "auto",
    progress: Progress = no_progress,
    notify: Notify = silent,
    **more_settings: object,
) -> Run:
    """Train a model, score it, and return its run.

    Settings are the fields of the model's config, as a mapping or as keywords. Without `data`, a
    small dataset is built from the family `world`, by default the bundled one. Without `output`,
    the run gets a new folder under `runs/`. `resume` continues the run in `output`, or starts it.
    """
    given = {**(settings or {}), **more_settings}
    place = pick_device(device)
    family = world if world is None or isinstance(world, World) else load(str(world))
    if resume and force:
        raise bad_input("--resume keeps a run and --force replaces it: choose one")
    if data is not None and family is not None:
        raise bad_input("a dataset brings its own family: give --data or --world, not both")
    folder = Path(output) if output is not None else _latest_unfinished() if resume else None
    if folder is not None and resume and (folder / runs.MANIFEST).exists():
        with sole_writer(folder), working_on(place):
            return _resume(open_run(folder), given, data, family, place, progress, notify)

    dataset = None if data is None else as_dataset(data)
    default_family = model_kind(chosen_model(given)).default_family
    family = dataset.family if dataset is not None else family or load(default_family)
    config = configure(given, family)
    refuse_needless_data(config, data)
    with _claimed(folder, config, force) as folder, working_on(place):
        if dataset is None and isinstance(config, PuzzleConfig):
            dataset = _small_dataset(family, folder, force, progress, notify)
        source = Source(family) if dataset is None else _trainable(dataset)
        task = build_task(config, source, place)
        for name in (runs.MANIFEST, runs.METRICS, runs.BEST, runs.LAST):
            (folder / name).unlink(missing_ok=True)
        _manifest(config, source, task, folder, place).write(folder)
        return _finish(open_run(folder), task, place, progress, notify)


def _resume(
    run: Run,
    given: Settings,
    data: DatasetLike | None,
    family: World | None,
    device: torch.device,
    progress: Progress,
    notify: Notify,
) -> Run:
    config, hint = run.config, "leave it out to continue, or start a new run with another -o"
    if (model := given.get("model", config.model)) != config.model:
        raise bad_input(f"{run.path} was started with model={config.model}, not {model}", hint=hint)
    asked = config.checked({**config.model_dump(), **with_nulls(type(config), given)})
    for key in given:
        if (was := getattr(config, key)) != (now := getattr(asked, key)):
            raise bad_input(f"{run.path} was started with {key}={was}, not {now}", hint=hint)
    if family is not None and family != run.family:
        raise bad_input(f"{run.path} was started on another family", hint=hint)
    refuse_needless_data(config, data)
    dataset = None if run.finished and data is None else own_dataset(run, data)
    if run.finished:
        notify(f"{run.path} has already finished.")
        return run
    for leftover in run.path.glob(".*.partial"):
        leftover.unlink()
    if dataset is not None:
        run._manifest.dataset = _dataset_record(dataset, run.path)
    task = build_task(config, source_of_run(run, dataset), device)
    return _finish(run, task, device, progress, notify)


def _finish(run: Run, task: Task, device: torch.device, progress: Progress, notify: Notify) -> Run:
    config = run.config
    loop = Loop(task, config, run.path, device)
    verb = f"Resuming from step {loop.steps:,}" if loop.steps else "Training"
    notify(f"{verb}: the {config.model} model, {run.parameters:,} parameters, in {run.path}")
    try:
        end = loop.run(progress)
        load_weights(task.model, run.weights(), run.path)
        reseed(device, config.seed, "evaluation")
        task.model.eval()
        with torch.no_grad():
            deadline = Deadline.after(_closing_seconds(config, end.seconds))
            scores = task.evaluate(deadline, progress)
        figures = scores.model_dump(mode="json")
        outcome = Outcome(steps=end.steps, seconds=end.seconds, scores=figures)
        run._manifest.model_copy(update={"outcome": outcome}).write(run.path)
    except (KeyboardInterrupt, OSError):  # A full disk, too, leaves the last checkpoint whole.
        notify(f"Continue with: gw train --resume -o {shlex.quote(str(run.path))}")
        raise
    return open_run(run.path)


def _closing_seconds(config: Config, seconds: float) -> float:
    """Scoring a large model in full can take hours, which the shortest trial must not."""
    if config.steps is None or config.minutes is not None:
        return max(15.0, seconds / 10)
    # A solver that has hardly trained never halts, so it is the slowest to score and the least
    # worth it. An initializer may be complete with no steps at all.
    is_trial = isinstance(config, PuzzleConfig) and config.steps < _TRIAL_STEPS
    return max(10.0 if is_trial else 60.0, seconds)


def _latest_unfinished() -> Path:
    for manifest in sorted(_RUNS.glob(f"*/{runs.MANIFEST}"), key=os.path.getmtime, reverse=True):
        with suppress(InputError):
            if not open_run(manifest.parent).finished:
                return manifest.parent
    raise bad_input(f"{_RUNS}/ holds no unfinished run", hint="name the run with -o")


@contextmanager
def _claimed(folder: Path | None, config: Config, force: bool) -> Iterator[Path]:
    """Hold a folder that nobody's results are in. One made here goes again if no run starts."""
    is_new = folder is None or not folder.exists()
    if folder is None:
        folder = _new_folder(config)
    elif folder.is_dir():
        _refuse_occupied(folder, force)
    with sole_writer(folder):
        _refuse_occupied(folder, force)
        try:
            yield folder
        except BaseException:
            if is_new and not (folder / runs.MANIFEST).exists():
                shutil.rmtree(folder, ignore_errors=True)
            raise


def _refuse_occupied(folder: Path, force: bool) -> None:
    if force:
        return
    if (folder / runs.MANIFEST).exists():
        hint = "continue it with --resume, replace it with --force, or choose another name"
        raise bad_input(f"{folder} already holds a run", hint=hint)
    if any(path.name != runs.OWN_DATASET for path in folder.glob("[!.]*")):
        raise bad_input(f"{folder} is not empty", hint="choose another name, or add --force")


def _new_folder(config: Config) -> Path:
    stem = config.model + (f"-{config.setup}" if isinstance(config, PuzzleConfig) else "")
    _RUNS.mkdir(exist_ok=True)
    for number in count(1):
        folder = _RUNS / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _small_dataset(
    family: World, folder: Path, force: bool, progress: Progress, notify: Notify
) -> Dataset:
    path = folder / runs.OWN_DATASET
    notify(
        f"No --data was given, so a small dataset is built from the family {family.name}: "
        f"{_SMALL['worlds']} worlds of {_SMALL['puzzles']} puzzles, in {path}"
    )
    return build_dataset(
        family,
        path,
        **_SMALL,
        force=force,
        progress=lambda done, total, note: progress(done, total, f"(dataset) {note}"),
    )


def _trainable(dataset: Dataset) -> Source:
    if "train" not in dataset.parts or not len(dataset["train"]):
        raise bad_input(f"{dataset.path} has no training puzzles")
    return source_of(dataset)


def _manifest(
    config: Config, source: Source, task: Task, folder: Path, device: torch.device
) -> Manifest:
    if source.family._sources is None:
        raise bad_input(f"{source.family.name} has no source text to keep in the run")
    versions = {"python": platform.python_version()}
    for package in ("gwlang", "torch", "numpy"):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return Manifest(
        config=config.model_dump(mode="json"),
        parameters=sum(parameter.numel() for parameter in task.model.parameters()),
        hardware=hardware_name(device),
        versions=versions,
        dataset=None if source.dataset is None else _dataset_record(source.dataset, folder),
        vocabulary=source.vocabulary,
        description_length=source.description_length,
        family=source.family._sources,
    )


def _dataset_record(dataset: Dataset, folder: Path) -> DatasetRecord:
    path, folder = dataset.path.resolve(), folder.resolve()
    absolute = [] if path.is_relative_to(folder) else [str(path)]
    relative = [os.path.relpath(path, folder)] if path.drive == folder.drive else []
    return DatasetRecord(hash=dataset.content_hash, paths=relative + absolute)
