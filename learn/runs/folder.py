"""The run folder: a manifest, metrics as JSON lines, and the best and last checkpoints."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from torch import Tensor

from gw.compiler.support.files import read_text, refuse_newer, write_atomically
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.dsl.sources import Sources
from gw.learn.models.config import Config, PuzzleConfig
from gw.learn.models.interface import Scores
from gw.learn.models.registry import model_kind
from gw.learn.runs.checkpoints import Checkpoint
from gw.learn.runs.scores import Evaluation
from gw.worlds.datasets.store.manifest import read_manifest as read_dataset_manifest
from gw.worlds.loading import restore

VERSION = 1
MANIFEST = "run.json"
METRICS = "metrics.jsonl"
BEST = "best.safetensors"
LAST = "last.safetensors"
OWN_DATASET = "dataset"

_SHIPPED = {"pretrained": Path(__file__).parents[1] / "models" / "graph" / "pretrained"}


class DatasetRecord(BaseModel):
    hash: str
    # From the run folder, and absolute unless it is inside, so that either folder may move.
    paths: list[str]


class Outcome(BaseModel):
    steps: int
    seconds: float
    scores: dict[str, Any]


class _MetricsRow(BaseModel, extra="allow"):
    step: int
    seconds: float
    loss: float = 0.0
    validation: dict[str, float] = Field({}, min_length=1)


class Manifest(BaseModel):
    format: Literal["gw-run"] = "gw-run"
    version: int = VERSION
    config: dict[str, Any]
    parameters: int
    hardware: str
    versions: dict[str, str]
    dataset: DatasetRecord | None
    vocabulary: tuple[str, ...]
    description_length: NonNegativeInt
    family: Sources
    outcome: Outcome | None = None

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")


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
        return restore(self._manifest.family)

    @property
    def finished(self) -> bool:
        return self._manifest.outcome is not None

    @cached_property
    def scores(self) -> Scores | None:
        """The evaluation that ended the run."""
        if self._manifest.outcome is None:
            return None
        scores = model_kind(self.config.model).scores or Evaluation
        try:
            return scores.model_validate(self._manifest.outcome.scores)
        except ValidationError as error:
            raise _damaged(self.path / MANIFEST, error) from None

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
                raise _damaged(f"{path}:{number}", error) from None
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
                if (
                    place.is_dir()
                    and read_dataset_manifest(place).content_hash == self.dataset_hash
                ):
                    return place.resolve()
        return None

    def weights(self, checkpoint: Literal["best", "last"] | None = None) -> dict[str, Tensor]:
        """The weights of a checkpoint, by default the one that the config names."""
        path = self.path / (BEST if (checkpoint or self.config.checkpoint) == "best" else LAST)
        if not path.exists() and not self.finished:
            path = self.path / LAST
        if not path.exists():
            hint = "" if self.finished else f"continue it with `gw train --resume -o {self.path}`"
            raise bad_input(f"{self._name} has no {path.name}", hint=hint)
        return dict(Checkpoint.read(path).weights)

    @property
    def heading(self) -> str:
        """One line that names the model, and says how long and where it was trained."""
        config = self.config
        setup = f", setup {config.setup}" if isinstance(config, PuzzleConfig) else ""
        return (
            f"{self._name}: {config.model} model{setup}, {self.parameters:,} parameters, "
            f"{self.steps:,} steps in {self.seconds:.0f} s on {self.hardware}"
        )

    def __str__(self) -> str:
        return f"{self.heading}\n{self.scores or 'unfinished'}"

    def __repr__(self) -> str:
        state = "finished" if self.finished else "unfinished"
        return f"<Run {self._name}: {self.config.model} model, {state}>"


RunLike = Run | str | PathLike[str]


def open_run(path: RunLike) -> Run:
    """Open a run folder, or `pretrained`, the one that ships with gw."""
    if isinstance(path, Run):
        return path
    folder = Path(path)
    if not (folder / MANIFEST).is_file():
        folder = _SHIPPED.get(str(path), folder)
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise bad_input(f"{path} is not a run: {cause}", hint="`gw train -o RUN` makes one")
    for name in (MANIFEST, METRICS, BEST, LAST):
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise bad_input(f"{folder / name} is a link that leads out of the run folder")
    manifest = _read_manifest(folder / MANIFEST)
    try:
        config = model_kind(str(manifest.config.get("model"))).config.checked(manifest.config)
    except InputError as error:
        title = f"{folder / MANIFEST} is damaged, or from a newer gw: {error.diagnostics[0].title}"
        raise bad_input(title) from None
    return Run(folder, config, manifest)


class _Header(BaseModel):
    format: Literal["gw-run"]
    version: int


def _read_manifest(path: Path) -> Manifest:
    text = read_text(path)
    try:
        refuse_newer(path, _Header.model_validate_json(text).version, VERSION)
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise _damaged(path, error) from None


def _damaged(path: Path | str, error: ValidationError) -> Exception:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    return bad_input(f"{path} is damaged: {where + ': ' if where else ''}{first['msg']}")
