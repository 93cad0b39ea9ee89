"""A language model's grades on disk, which `gw report` sets beside trained runs."""

import json
from pathlib import Path

from pydantic import ValidationError

from gw.compiler.support.files import read_text, refuse_newer, write_output
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.support.validation import damaged
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.audits.baselines import Baselines, baselines_of
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.formats.grading import Grade, Responses
from gw.worlds.datasets.store.manifest import Record
from gw.worlds.datasets.store.parts import COLUMNS, Part

GRADED = "graded.json"
VERSION = 1


class Graded(Record):
    """`told` is as in the prompts' ids, and `baselines` are of the very puzzles graded."""

    version: int = VERSION
    model: str
    told: str | None
    dataset: str
    dataset_hash: str
    split: str | None
    draw: int
    parts: dict[str, Grade]
    baselines: dict[str, Baselines]


def save_graded(
    folder: Path,
    model: str,
    dataset: Dataset,
    responses: Responses,
    grades: dict[str, Grade],
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> None:
    def baselines(level: str) -> Baselines:
        if grades[level].prompts == grades[level].puzzles:
            return dataset.baselines(progress=progress)[level]
        rows = sorted(responses.answers[level])
        columns = (getattr(dataset[level], column)[rows] for column in COLUMNS)
        return baselines_of(dataset, Part(level, *columns))

    graded = Graded(
        model=model,
        told=responses.told,
        dataset=str(dataset.path.absolute()),
        dataset_hash=dataset.content_hash,
        split=dataset.split,
        draw=dataset.draw,
        parts=grades,
        baselines={level: baselines(level) for level in dataset.levels if level in grades},
    )
    write_output(folder / GRADED, graded.model_dump_json(indent=1) + "\n", force)


def read_graded(folder: Path) -> Graded:
    path, hint = folder / GRADED, "write it again with `gw grade -o`"
    try:
        fields = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError):
        raise bad_input(f"{path} is damaged: it is not JSON", hint=hint) from None
    if isinstance(fields, dict) and isinstance(version := fields.get("version"), int):
        refuse_newer(path, version, VERSION)
    try:
        return Graded.model_validate(fields)
    except ValidationError as error:
        raise damaged(error, path, hint) from None
