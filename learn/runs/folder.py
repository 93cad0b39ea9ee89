"""Opening a run's folder, and what it then tells: its scores, its metrics and its weights."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor

from gw.compiler.support.files import read_text, write_atomically
from gw.compiler.support.validation import damaged, read_versioned
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.learn.models import own
from gw.learn.models.config import Config
from gw.learn.models.interface import Scores
from gw.learn.models.registry import code_of, model_kind
from gw.learn.runs.checkpoints import Checkpoint
from gw.learn.runs.manifest import (
    BEST,
    FILES,
    LAST,
    MANIFEST,
    METRICS,
    SCORES,
    SEEN,
    STREAMED,
    VERSION,
    Manifest,
    guard,
)
from gw.learn.runs.scores import Evaluation, title_of
from gw.learn.runs.seen import Seen, StreamedGrids
from gw.worlds.datasets.store.manifest import read_manifest
from gw.worlds.datasets.store.parts import part_files
from gw.worlds.datasets.store.varying import varying
from gw.worlds.loading import restore

_SHIPPED = {"pretrained": Path(__file__).parents[1] / "models" / "graph" / "pretrained"}


class _Stored(BaseModel):
    scores: dict[str, Any]


class _MetricsRow(BaseModel, extra="allow"):
    step: int
    seconds: float
    loss: float = 0.0
    validation: dict[str, float] = Field({}, min_length=1)


@dataclass(frozen=True, repr=False)
class Run:
    """A run folder, finished or not, as it stood when it was opened."""

    path: Path
    config: Config
    _manifest: Manifest

    @property
    def _name(self) -> str:
        """What messages call it: a shipped run's name, and not where gw is installed."""
        return next((name for name, path in _SHIPPED.items() if path == self.path), str(self.path))

    @cached_property
    def family(self) -> World:
        return varying(restore(self._manifest.family), self._manifest.varied)

    @property
    def finished(self) -> bool:
        return self._manifest.outcome is not None

    @cached_property
    def scores(self) -> Scores | None:
        """Those of a full `gw eval`, if one is stored, and else those that ended the run."""
        if (outcome := self._manifest.outcome) is None:
            return None
        path = self.path / (SCORES if (self.path / SCORES).exists() else MANIFEST)
        try:
            stored = (
                _Stored.model_validate_json(read_text(path)) if path.name == SCORES else outcome
            )
            return self.read_scores(stored.scores)
        except ValidationError as error:
            raise damaged(
                error, path, "delete it, and run `gw eval`" * (path.name == SCORES)
            ) from None

    def read_scores(self, fields: Mapping[str, object]) -> Scores:
        """Scores of this run, from their JSON fields. Version 1 lacks the two supplied here."""
        model = self.config.model
        scores = Evaluation if own.is_own(model) else model_kind(model).scores or Evaluation
        known = {"world": title_of(self._manifest.family), "chosen_on": self.chosen_on}
        return scores.model_validate({**known, **fields})

    def _keep_scores(self, scores: Scores) -> None:
        """Store full scores in place of a sample's. A folder that is read-only keeps its own."""
        if self.scores and not self.scores.complete and self.path not in _SHIPPED.values():
            with suppress(OSError):
                stored = _Stored(scores=scores.model_dump(mode="json"))
                write_atomically(self.path / SCORES, stored.model_dump_json() + "\n")
                guard(self.path / SCORES)
                del self.__dict__["scores"]

    @cached_property
    def chosen_on(self) -> str | None:
        """The test level that chose the weights, if one did. Its score then flatters the run."""
        config = self.config
        if self._manifest.version > 1 or config.checkpoint != "best" or not config.reads_dataset:
            return config.chosen_on
        # Version 1 fell back on L0 in a dataset with no validation part, as all of one world were.
        if path := self.dataset_path:
            validated = part_files("validation")[0] in read_manifest(path).files
        else:
            validated = self.family.pool is not None
        return config.chosen_on if validated else "L0"

    @property
    def _has_other_code(self) -> bool:
        return getattr(self.config, "code", None) != self._manifest.config.get("code")

    @property
    def _resume_command(self) -> str:
        model = ["--model", self.config.model] * own.is_own(self.config.model)
        if (path := own.file_of(type(self.config))) and own.is_file(self.config.model):
            model[1] = own.shown(path)
        return shlex.join(["gw", "train", "--resume", "-o", str(self.path), *model])

    def _seen(self) -> Seen | None:
        is_streamed = getattr(self.config, "stream", False)
        # The dataset cannot speak for what these runs met.
        for name in [SEEN, *[STREAMED] * is_streamed] * bool(is_streamed or self._is_warm):
            if not (self.path / name).exists():
                raise bad_input(f"{self._name} has no {name}, the record of what it trained on")
        if not (self.path / SEEN).exists():
            return None
        seen = Seen.read(self.path / SEEN)
        if is_streamed:
            return Seen(
                seen.puzzles, np.union1d(seen.grids, StreamedGrids.read(self.path / STREAMED))
            )
        return seen

    @property
    def _is_warm(self) -> bool:
        return bool(self._manifest.ancestors)

    @cached_property
    def metrics(self) -> list[dict[str, Any]]:
        """Rows of `step` and `seconds`, with either `loss` and `lr` or `validation`."""
        path = self.path / METRICS
        # What follows the last line break was cut short by a kill.
        lines = read_text(path).split("\n")[:-1] if path.exists() else []
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    rows.append(_MetricsRow.model_validate_json(line))
            except ValidationError as error:
                raise damaged(error, f"{path}:{number}") from None
        return [row.model_dump(exclude_unset=True) for row in rows]

    @property
    def steps(self) -> int:
        outcome = self._manifest.outcome
        return outcome.steps if outcome else max((row["step"] for row in self.metrics), default=0)

    @property
    def seconds(self) -> float:
        """The time spent training and validating, over all sittings."""
        if outcome := self._manifest.outcome:
            return outcome.seconds
        return max((row["seconds"] for row in self.metrics), default=0.0)

    @property
    def parameters(self) -> int:
        return self._manifest.parameters

    @property
    def hardware(self) -> str:
        return self._manifest.hardware

    @property
    def dataset_hash(self) -> str | None:
        return self._manifest.dataset.hash if self._manifest.dataset else None

    @property
    def dataset_path(self) -> Path | None:
        """Where the dataset is, if it is still in one of the places on record."""
        record = self._manifest.dataset
        for path in record.paths if record else ():
            with suppress(InputError):
                place = self.path / path
                if place.is_dir() and read_manifest(place).content_hash == self.dataset_hash:
                    return place.resolve()
        return None

    def weights(self, checkpoint: Literal["best", "last"] | None = None) -> dict[str, Tensor]:
        """The weights of a checkpoint, by default the one that the config names."""
        path = self.path / (BEST if (checkpoint or self.config.checkpoint) == "best" else LAST)
        if not path.exists() and not self.finished:
            path = self.path / LAST
        if not path.exists():
            hint = "" if self.finished else f"continue it with `{self._resume_command}`"
            raise bad_input(f"{self._name} has no {path.name}", hint=hint)
        return dict(Checkpoint.read(path).weights)

    @property
    def heading(self) -> str:
        """One line: the model, its world, and how long and where it was trained."""
        config = self.config
        condition = "".join(f", {key} {value}" for key, value in config.condition.items())
        return (
            f"{self._name}: {config.model} model{condition}, "
            f"trained on {title_of(self._manifest.family)}, {self.parameters:,} parameters, "
            f"{self.steps:,} step{'s' * (self.steps != 1)} in {self.seconds:.0f} s "
            f"on {self.hardware}"
        )

    def __str__(self) -> str:
        return f"{self.heading}\n{self.scores or 'unfinished'}"

    def __repr__(self) -> str:
        state = "finished" if self.finished else "unfinished"
        return f"<Run {self._name}: {self.config.model} model, {state}>"


RunLike = Run | str | PathLike[str]


ModelName = str | PathLike[str]


def open_run(path: RunLike, model: ModelName | None = None, *, force: bool = False) -> Run:
    """Open a run folder, or `pretrained`, the one that ships with gw.

    No code of a user's is run but the file or module `model`. It must be as it was in training,
    unless `force` is set.
    """
    run = path if isinstance(path, Run) else _opened(path)
    return run if model is None else _with_code(run, str(model), force)


def _with_code(run: Run, model: str, force: bool) -> Run:
    stored = run._manifest.config
    if not (own.is_own(model) and own.is_own(run.config.model)):
        if model != run.config.model:
            raise bad_input(f"{run._name} was started with model={run.config.model}, not {model}")
        return run
    kind = model_kind(model)
    if code_of(kind) != stored["code"] and not force:
        raise bad_input(
            f"{model} has changed since {run._name} was started, or is another model",
            hint="name the file as it was. To use these weights with this one, give `gw eval` or "
            "`gw predict` --force, or start a new run with --warm-start",
        )
    kept = {key: stored[key] for key in stored.keys() & kind.config.model_fields.keys() - {"code"}}
    with own.blaming(own.file_of(kind.config)):
        return Run(run.path, kind.config.checked(kept), run._manifest)


def _opened(path: str | PathLike[str]) -> Run:
    folder = Path(path)
    if not (folder / MANIFEST).is_file():
        folder = _SHIPPED.get(str(path), folder)
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise bad_input(f"{path} is not a run: {cause}", hint="`gw train -o RUN` makes one")
    for name in FILES:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise bad_input(f"{folder / name} is a link that leads out of the run folder")
    manifest = read_versioned(folder / MANIFEST, Manifest, VERSION)
    try:
        model = str(manifest.config.get("model"))
        kind = own.StoredConfig if own.is_own(model) else model_kind(model).config
        config = kind.checked(manifest.config)
    except InputError as error:
        title = f"{folder / MANIFEST} is damaged, or from a newer gw: {error.diagnostics[0].title}"
        raise bad_input(title) from None
    return Run(folder, config, manifest)
