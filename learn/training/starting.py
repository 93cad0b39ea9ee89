"""Starting or resuming a run: from settings and data to a finished run folder."""

import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from itertools import count
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import torch
from pydantic_core import to_jsonable_python

from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.learn.devices import hardware_name, pick_device
from gw.learn.evaluation.batches import source_of
from gw.learn.evaluation.evaluating import (
    Notify,
    evaluate,
    final_scores,
    own_dataset,
    refuse_needless_data,
    silent,
    source_of_run,
)
from gw.learn.evaluation.novelty import exam_for
from gw.learn.evaluation.tasks import PuzzleTask, build_task
from gw.learn.models import own
from gw.learn.models.config import Config, Settings
from gw.learn.models.interface import Source, Task
from gw.learn.models.registry import (
    chosen_model,
    configure,
    kind_of,
    model_kind,
    preset_settings,
    running,
    with_nulls,
)
from gw.learn.runs.checkpoints import Bookmark, Checkpoint
from gw.learn.runs.folder import Run, open_run
from gw.learn.runs.manifest import (
    FILES,
    LAST,
    MANIFEST,
    OWN_DATASET,
    SEEN,
    STREAMED,
    VERSION,
    DatasetRecord,
    Manifest,
    Outcome,
    guard,
)
from gw.learn.runs.seen import Seen, trained_worlds
from gw.learn.training.clue_reading import fitted
from gw.learn.training.loop import Loop
from gw.learn.training.small_dataset import small_dataset
from gw.learn.training.stream import StreamedBatches
from gw.learn.training.tensorboard import logging, remove_logs, require_tensorboard
from gw.learn.training.warm_start import inherited, place_of, warm_up
from gw.worlds.datasets import Dataset
from gw.worlds.datasets.builds.endless import require_diggable
from gw.worlds.datasets.dataset import DatasetLike, as_dataset
from gw.worlds.loading import as_world, load, restore

_RUNS = Path("runs")


class _Sitting(NamedTuple):
    """How one command trains. None of it is part of the run."""

    device: torch.device
    sample: bool
    tensorboard: bool
    progress: Progress
    notify: Notify


def train(
    settings: Settings | None = None,
    *,
    data: DatasetLike | None = None,
    world: World | str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    sample: bool = True,
    tensorboard: bool = False,
    device: str = "auto",
    progress: Progress = no_progress,
    notify: Notify = silent,
    **more_settings: object,
) -> Run:
    """Train a model, score it, and return its run.

    Settings are the fields of the model's config, as a mapping or as keywords. Without `data`, a
    small dataset is built from `world`, a family or a single world, by default `paper`. Without
    `output`, the run gets a new folder under `runs/`. `resume` continues the run in `output`, or
    starts it. The scores may rest on an even sample of the test puzzles, unless `sample` is false.
    `tensorboard` also writes the metrics as TensorBoard logs.
    """
    given = {**(settings or {}), **more_settings}
    place = pick_device(device)
    sitting = _Sitting(place, sample, tensorboard, progress, notify)
    family = None if world is None else as_world(world)
    if tensorboard:
        require_tensorboard()
    if resume and force:
        raise bad_input("--resume keeps a run and --force replaces it: choose one")
    if data is not None and family is not None:
        raise bad_input("a dataset brings its own worlds: give --data or --world, not both")
    folder = Path(output) if output is not None else _latest_unfinished() if resume else None
    if folder is not None and resume and (folder / MANIFEST).exists():
        with sole_writer(folder):
            run = open_run(folder, str(given["model"]) if "model" in given else None)
            _refuse_changes(run, given, family, data)
            with running(run.config, place):
                return _resume(run, data, sitting)

    given = inherited(given)
    dataset = None if data is None else as_dataset(data)
    default_family = model_kind(chosen_model(given)).default_family
    family = dataset.family if dataset is not None else family or load(default_family)
    config = configure(fitted(given, family, dataset), family)
    refuse_needless_data(config, data)
    with _claimed(folder, config, force) as folder, running(config, place):
        if dataset is None and config.reads_dataset:
            dataset = small_dataset(family, folder / OWN_DATASET, force, progress, notify)
        source = Source(family) if dataset is None else _trainable(dataset, config, notify)
        task = build_task(config, source, place)
        manifest, seen = _manifest(config, source, task, place), None
        if getattr(config, "warm_start", None):
            manifest.ancestors, seen = warm_up(task, config, source, folder)
        remove_logs(folder)
        for name in set(FILES) - {MANIFEST}:  # Replacing that one keeps its permissions.
            (folder / name).unlink(missing_ok=True)
        if seen:  # Before the manifest, so that resuming never needs the earlier run.
            seen.write(folder / SEEN)
            Checkpoint(Bookmark(), task.model.state_dict()).write(folder / LAST)
            guard(folder / LAST)
        run = _record(manifest, dataset, config, folder)
        return _finish(run, task, sitting)


def _refuse_changes(
    run: Run, given: Settings, family: World | None, data: DatasetLike | None
) -> None:
    config, hint = run.config, "leave it out to continue, or start a new run with another -o"
    given = with_nulls(kind_of(config).config, {**given, "model": config.model})
    if given.get("warm_start") not in (None, getattr(config, "warm_start", None)):
        given = {**given, "warm_start": place_of(given["warm_start"])}
    asked = config.checked({**config.model_dump(), **given})
    for key in given:
        if (was := getattr(config, key)) != (now := getattr(asked, key)):
            raise bad_input(f"{run.path} was started with {key}={was}, not {now}", hint=hint)
    if family is not None and family != restore(run._manifest.family):
        raise bad_input(f"{run.path} was started on another world", hint=hint)
    refuse_needless_data(config, data)


def _resume(run: Run, data: DatasetLike | None, sitting: _Sitting) -> Run:
    device, sample, tensorboard, progress, notify = sitting
    dataset = None if run.finished and data is None else own_dataset(run, data)
    if run.scores is not None:
        notify(f"{run.path} has already finished.")
        if tensorboard:
            with logging(run):
                notify(f"Its logs are written: tensorboard --logdir {run.path}")
        if not sample and not run.scores.complete:
            evaluate(run, dataset, device=str(device), progress=progress)
        return run
    for leftover in run.path.glob(".*.partial"):
        leftover.unlink()
    task = build_task(run.config, source_of_run(run, dataset), device)
    run = _record(run._manifest, dataset, run.config, run.path)
    return _finish(run, task, sitting)


def _finish(run: Run, task: Task, sitting: _Sitting) -> Run:
    device, sample, tensorboard, progress, notify = sitting
    config = run.config
    loop = Loop(task, config, run.path, device)
    if isinstance(task, PuzzleTask) and task.model.config.stream:
        task.draw = StreamedBatches(task.batches, run.path / STREAMED, loop.batches).draw
    verb = f"Resuming from step {loop.steps:,}" if loop.steps else "Training"
    notify(f"{verb}: the {config.model} model, {run.parameters:,} parameters, in {run.path}")
    try:
        with ExitStack() as stack:
            if tensorboard:
                loop.listeners.append(stack.enter_context(logging(run)))
            end = loop.run(progress)
        if isinstance(task, PuzzleTask) and run._is_warm:
            dataset = task.batches.dataset
            task = build_task(config, source_of_run(run, dataset), device, exam_for(run, dataset))
        scores = final_scores(run, task, config, device, progress, sample)
        figures = scores.model_dump(mode="json")
        outcome = Outcome(steps=end.steps, seconds=end.seconds, scores=figures)
        finished = run._manifest.model_copy(update={"outcome": outcome})
        finished.write(run.path)
    except (KeyboardInterrupt, OSError):  # A full disk, too, leaves the last checkpoint whole.
        notify(f"Continue with: {run._resume_command}")
        raise
    return Run(run.path, config, finished)


def _latest_unfinished() -> Path:
    for manifest in sorted(_RUNS.glob(f"*/{MANIFEST}"), key=os.path.getmtime, reverse=True):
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
            if is_new and not (folder / MANIFEST).exists():
                shutil.rmtree(folder, ignore_errors=True)
            raise


def _refuse_occupied(folder: Path, force: bool) -> None:
    if force:
        return
    if (folder / MANIFEST).exists():
        hint = "continue it with --resume, replace it with --force, or choose another name"
        raise bad_input(f"{folder} already holds a run", hint=hint)
    if any(path.name != OWN_DATASET for path in folder.glob("[!.]*")):
        raise bad_input(f"{folder} is not empty", hint="choose another name, or add --force")


def _new_folder(config: Config) -> Path:
    stem = "-".join([config.model.removesuffix(".py"), *config.condition.values()])
    _RUNS.mkdir(exist_ok=True)
    for number in count(1):
        folder = _RUNS / (stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _trainable(dataset: Dataset, config: Config, notify: Notify) -> Source:
    if "train" not in dataset.parts or not len(dataset["train"]):
        raise bad_input(f"{dataset.path} has no training puzzles")
    if getattr(config, "stream", False):
        require_diggable(dataset)
    setup = config.condition.get("setup")
    if len(dataset.worlds) == 1 and setup in ("description", "examples"):
        notify(f"{dataset.path} has one world, so the setup `{setup}` can tell the model nothing.")
    if config.checkpoint == "best" and (config.chosen_on or "validation") not in dataset.parts:
        notify(f"{dataset.path} has no part to choose a checkpoint by, so the last one is scored.")
    return source_of(dataset)


def _manifest(config: Config, source: Source, task: Task, device: torch.device) -> Manifest:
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
        dataset=None,
        vocabulary=source.vocabulary,
        description_length=source.description_length,
        generated=source.generated,
        family=source.family._sources,
        defaults=_defaults(config, source.family) if own.is_own(config.model) else None,
    )


def _defaults(config: Config, family: World) -> dict[str, object]:
    fields = type(config).model_fields
    values = {key: field.default for key, field in fields.items() if key != "code"}
    values |= preset_settings(kind_of(config), config.preset, config.condition, family)
    values |= {"model": config.model, "preset": config.preset, **config.condition}
    return dict(to_jsonable_python(values, serialize_unknown=True))


def _record(manifest: Manifest, dataset: Dataset | None, config: Config, folder: Path) -> Run:
    """Write the manifest, with where the dataset is and what the run meets in it."""
    facts: dict[str, object] = {"version": VERSION}
    if dataset is not None:
        facts["dataset"] = _dataset_record(dataset, folder)
        facts |= {"varied": dataset.varied, "trained_worlds": trained_worlds(dataset)}
    manifest = manifest.model_copy(update=facts)
    manifest.write(folder)
    if dataset is not None:
        if not manifest.ancestors:
            Seen.of(dataset, config.chosen_on).write(folder / SEEN)
        guard(folder / SEEN)
    return Run(folder, config, manifest)


def _dataset_record(dataset: Dataset, folder: Path) -> DatasetRecord:
    path, folder = dataset.path.resolve(), folder.resolve()
    absolute = [] if path.is_relative_to(folder) else [str(path)]
    relative = [os.path.relpath(path, folder)] if path.drive == folder.drive else []
    return DatasetRecord(hash=dataset.content_hash, paths=relative + absolute)
