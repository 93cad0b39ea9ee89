"""Starting from another run's weights. What that run met then counts as met by this one."""

from pathlib import Path
from typing import Any

import numpy as np

from gw.dsl.diagnostics import bad_input
from gw.learn.evaluation.judging import look_alike
from gw.learn.evaluation.novelty import history
from gw.learn.models import own
from gw.learn.models.config import Config, Settings, layered
from gw.learn.models.interface import Source, Task
from gw.learn.models.registry import model_kind
from gw.learn.runs.checkpoints import load_weights
from gw.learn.runs.folder import open_run
from gw.learn.runs.manifest import Ancestor
from gw.learn.runs.seen import Seen

_NOT_INHERITED = {"seed", "stream", "warm_start", "code", "model"}


def inherited(given: Settings) -> dict[str, Any]:
    """The settings of the run in `warm_start`, under those given. A new preset starts afresh."""
    if given.get("warm_start") is None:
        return dict(given)
    parent = open_run(str(given["warm_start"]))
    was = parent.config.model
    if own.is_own(was) and "model" not in given:
        raise own.not_named(was)
    model = str(given.get("model", was))
    if model != was and not (own.is_own(model) and own.is_own(was)):
        raise bad_input(f"{parent._name} has the weights of the {was} model, not of {model}")
    keys = model_kind(model).config.model_fields.keys() - _NOT_INHERITED
    if given.get("preset", parent.config.preset) != parent.config.preset:
        keys &= {"setup"}
    kept = {key: value for key, value in parent.config.stored().items() if key in keys}
    return layered(kept, given, {"model": model, "warm_start": place_of(parent.path)})


def place_of(run: object) -> str:
    """How the setting names a run: in full, unless it ships with gw."""
    opened = open_run(str(run))
    return str(opened.path.resolve()) if opened._name == str(opened.path) else opened._name


def warm_up(
    task: Task, config: Config, source: Source, folder: Path
) -> tuple[list[Ancestor], Seen]:
    """Give the task the earlier run's weights, and return what they have met."""
    parent, dataset = open_run(str(getattr(config, "warm_start", None))), source._dataset
    manifest, (worlds, seen) = parent._manifest, history(parent)
    if parent.path.resolve() == folder.resolve():
        raise bad_input(f"{folder} cannot be replaced by a run that starts from it")
    if worlds is None:
        raise bad_input(f"{parent._name} has no record of its worlds, and its dataset is gone")
    if manifest.generated or source.generated:
        raise bad_input("a warm start cannot yet keep track of generated puzzles")
    if not look_alike(parent.family.board, source.family.board):
        raise bad_input(f"{parent._name} learned on a grid of another shape or alphabet")
    if config.condition.get("setup") == "description" and manifest.vocabulary != source.vocabulary:
        raise bad_input(f"{parent._name} has other description tokens than {source.family.name}")
    load_weights(task.model, parent.weights(), parent.path)
    assert dataset is not None
    ours = Seen.of(dataset, config.chosen_on)
    ancestor = Ancestor(
        family=manifest.family,
        varied=manifest.varied,
        trained_worlds=worlds,
        puzzles_known=seen is not None,
    )
    return [*manifest.ancestors, ancestor], Seen(*map(np.union1d, ours, seen or ours))
