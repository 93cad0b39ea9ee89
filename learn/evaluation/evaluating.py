"""Scoring a run, or a model of the user's own."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from gw.compiler.support.jobs import Progress, no_progress
from gw.dsl.diagnostics import bad_input
from gw.learn.devices import pick_device, reseed, working_on
from gw.learn.evaluation.batches import Batches, source_of
from gw.learn.evaluation.novelty import Exam, exam_for
from gw.learn.evaluation.scoring import Scorer
from gw.learn.evaluation.tasks import build_task
from gw.learn.models.config import Config, PuzzleConfig, Settings, Setup
from gw.learn.models.interface import Answers, Batch, Scores, Source, Task
from gw.learn.models.registry import kind_of, running, with_nulls
from gw.learn.runs.checkpoints import load_weights
from gw.learn.runs.folder import ModelName, Run, RunLike, open_run
from gw.learn.runs.scores import Evaluation
from gw.worlds.datasets import Dataset
from gw.worlds.datasets.dataset import DatasetLike, as_dataset

Notify: TypeAlias = Callable[[str], None]


def silent(text: str) -> None:
    """Notes that nobody reads."""


def evaluate(
    run: RunLike,
    data: DatasetLike | None = None,
    *,
    model: ModelName | None = None,
    settings: Settings | None = None,
    parts: Sequence[str] = (),
    limit: int | None = None,
    device: str = "auto",
    progress: Progress = no_progress,
    notify: Notify = silent,
) -> Scores:
    """Score a run on the dataset that it learned from, or on `data`.

    On other data, levels go by what is new to the run, and what it has met is left out. `settings`
    changes what training left free, such as `depth`. `parts` names the levels to score, and `limit`
    the most puzzles of each. With none of these, the run stores the scores. `model` names the
    code of a model of your own.
    """
    run, place = open_run(run, model), pick_device(device)
    config = config_in_use(run, settings)
    refuse_needless_data(config, data)
    dataset = own_dataset(run) if data is None else as_dataset(data)
    exam = None
    if dataset is not None and dataset.content_hash != run.dataset_hash:
        notify(f"{run._name} learned from another dataset than {dataset.path}.")
        exam = exam_for(run, dataset)
    is_own, is_narrowed = exam is None, bool(parts) or limit is not None
    if is_own and dataset is not None and run._is_warm:
        exam = exam_for(run, dataset)
    if is_narrowed:
        if dataset is None:
            raise bad_input(f"--part and --limit choose puzzles, and {config.model} solves none")
        exam = (exam or Exam.of(dataset)).narrowed(parts, limit, dataset)
    with running(config, place):
        task = build_task(config, source_of_run(run, dataset), place, exam)
        scores = final_scores(run, task, config, place, progress, sample=False)
    if is_own and run.chosen_on and config.checkpoint == "best":
        scores = scores.model_copy(update={"chosen_on": run.chosen_on})
    if is_own and not is_narrowed and config == run.config and not run._has_other_code:
        run._keep_scores(scores)
    return scores


def final_scores(
    run: Run, task: Task, config: Config, device: torch.device, progress: Progress, sample: bool
) -> Scores:
    """The task's scores, with the weights of the checkpoint that `config` names."""
    load_weights(task.model, run.weights(config.checkpoint), run.path)
    task.model.eval()
    reseed(device, config.seed, "evaluation")
    with torch.no_grad():
        return task.evaluate(progress, sample)


def score(
    answer: Callable[[Batch], Tensor],
    data: DatasetLike,
    *,
    setup: Setup = "none",
    examples: int = 2,
    device: str = "cpu",
    progress: Progress = no_progress,
) -> Evaluation:
    """Score any function from a batch to its grids as a run is scored, controls included."""
    settings = {"model": "own", "steps": 0, "setup": setup, "examples": examples}
    dataset, place = as_dataset(data), pick_device(device)
    batches = Batches(PuzzleConfig.checked(settings), source_of(dataset), dataset, place)

    def in_one_step(batch: Batch, attempt: int) -> Answers:
        grids, wanted = torch.as_tensor(answer(batch)), batch.puzzles.shape
        if grids.shape != wanted:
            raise bad_input(f"the answers have the shape {(*grids.shape,)}, not {(*wanted,)}")
        return Answers(grids, torch.ones(len(grids)))

    with working_on(place), torch.no_grad():
        return Scorer(in_one_step, batches).evaluate(progress, sample=False)


def restore(run: Run) -> Task:
    """The run's task on the CPU, with its trained weights, ready to answer."""
    task = build_task(run.config, source_of_run(run, own_dataset(run)), torch.device("cpu"))
    load_weights(task.model, run.weights(), run.path)
    task.model.eval()
    return task


def config_in_use(run: Run, settings: Settings | None) -> Config:
    return run.config.at_test_time(with_nulls(kind_of(run.config).config, settings or {}))


def source_of_run(run: Run, dataset: Dataset | None) -> Source:
    held = run._manifest
    return Source(run.family, held.vocabulary, held.description_length, dataset, held.generated)


def refuse_needless_data(config: Config, data: DatasetLike | None) -> None:
    if data is not None and not config.reads_dataset:
        hint = "it draws its own problems from the family that --world names"
        raise bad_input(f"the {config.model} model reads no dataset", hint=hint)


def own_dataset(run: Run, moved: DatasetLike | None = None) -> Dataset | None:
    """The very dataset that the run learned from, where it was or where it has `moved`."""
    if not run.config.reads_dataset:
        return None
    if (data := run.dataset_path if moved is None else moved) is None:
        record = run._manifest.dataset
        cause = ": it has moved or changed" if record and record.paths else ""
        title = f"cannot find the dataset of {run._name}{cause}"
        raise bad_input(title, hint="name one with --data")
    dataset = as_dataset(data)
    if dataset.content_hash != run.dataset_hash:
        raise bad_input(
            f"{dataset.path} is not the dataset that {run._name} learned from: its hash differs",
            hint="name the right one with --data",
        )
    return dataset
