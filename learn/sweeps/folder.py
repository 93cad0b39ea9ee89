"""The sweep folder: a manifest of its trials, beside their runs, datasets and logs."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue, PositiveFloat, ValidationError

from gw.compiler.support.files import read_text, write_atomically
from gw.compiler.support.validation import read_versioned
from gw.dsl.diagnostics import bad_input
from gw.dsl.sources import Sources
from gw.learn.models.interface import Scores
from gw.learn.runs.folder import Run

VERSION = 2
MANIFEST = "sweep.json"

_FileName = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]


class Trial(BaseModel, frozen=True):
    """One point of an experiment's grid. Trials that differ only in `evaluation` share a run."""

    name: _FileName
    run: _FileName
    split: str
    draw: int
    variant: str
    settings: dict[str, JsonValue]
    evaluation: dict[str, JsonValue]
    data: str | None  # From the sweep folder.
    family: str | None  # A key of the manifest's `families`, for a model that reads no dataset.


class Manifest(BaseModel):
    format: Literal["gw-sweep"] = "gw-sweep"
    version: int = VERSION
    title: str
    trials: list[Trial]
    families: dict[str, Sources]
    paces: dict[str, PositiveFloat] = {}  # Steps a minute, for each model that was given minutes.

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")


class _Rescored(BaseModel):
    evaluation: dict[str, JsonValue]
    scores: dict[str, JsonValue]


def read_manifest(folder: Path) -> Manifest:
    return read_versioned(inside(folder, MANIFEST), Manifest, VERSION)


def run_path(folder: Path, run: str) -> Path:
    return inside(folder, "runs", run)


def error_path(folder: Path, run: str) -> Path:
    return inside(folder, "logs", f"{run}.error")


def inside(folder: Path, *parts: str) -> Path:
    path = folder.joinpath(*parts)
    if not path.resolve().is_relative_to(folder.resolve()):
        raise bad_input(f"{path} is a link that leads out of {folder}")
    return path


def scores_of(trial: Trial, run: Run) -> Scores | None:
    """The trial's scores, once it has them."""
    if not trial.evaluation or not run.finished:
        return run.scores
    if not (path := _scores_path(trial, run)).exists():
        return None
    try:
        kept = _Rescored.model_validate_json(read_text(path))
        scores = run.read_scores(kept.scores)
    except ValidationError:
        return None
    return scores if kept.evaluation == trial.evaluation else None


def keep_scores(trial: Trial, run: Run, scores: Scores) -> None:
    kept = _Rescored(evaluation=trial.evaluation, scores=scores.model_dump(mode="json"))
    write_atomically(_scores_path(trial, run), kept.model_dump_json() + "\n")


def _scores_path(trial: Trial, run: Run) -> Path:
    return inside(run.path, "evaluations", f"{trial.name}.json")
