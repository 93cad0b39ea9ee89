"""A language model's grades on disk, which `gw report` sets beside trained runs."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from pydantic import ValidationError

from gw.compiler.support.files import read_text, refuse_existing, refuse_newer, write_output
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.support.validation import damaged
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.audits.baselines import Baselines, baselines_of
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.formats.grading import (
    Grade,
    Responses,
    grade_parts,
    pair_scores,
    row_scores,
)
from gw.worlds.datasets.store.manifest import Record
from gw.worlds.datasets.store.parts import COLUMNS, Part

GRADED = "graded.json"
VERSION = 1


class Graded(Record):
    """`told` is as in the prompts' ids. The `baselines` are of the very puzzles graded.

    `worlds` has, for each part, each world's exact match and its number of prompts.
    `couples` has the same for `both_twins`, by each two worlds that have twins.
    """

    version: int = VERSION
    model: str
    told: str | None
    dataset: str
    dataset_hash: str
    world: str
    split: str
    draw: int
    parts: dict[str, Grade]
    worlds: dict[str, list[tuple[float, int]]]
    couples: dict[str, list[tuple[float, int]]] = {}
    baselines: dict[str, Baselines]


def save_graded(
    folder: Path,
    model: str,
    dataset: Dataset,
    responses: Responses,
    *,
    subset: bool,
    force: bool,
    progress: Progress = no_progress,
) -> None:
    refuse_existing(folder / GRADED, force)
    worlds, couples, baselines = {}, {}, {}
    for name, answers in responses.answers.items():
        part, by_world = dataset[name], defaultdict(list)
        scores = row_scores(part, answers, subset)
        for row, score in scores.items():
            by_world[part.worlds[row]].append(score)
        worlds[name] = [(fmean(each), len(each)) for each in by_world.values()]
        by_couple = defaultdict(list)
        for pair, score in pair_scores(part, dataset.twin_rows(name), answers, subset).items():
            by_couple[tuple(part.worlds[list(pair)])].append(score)
        couples[name] = [(fmean(each), len(each)) for each in by_couple.values()]
        if name in dataset.levels and len(scores) == len(part):
            baselines[name] = dataset.baselines(progress=progress)[name]
        elif name in dataset.levels:
            sample = Part(name, *(getattr(part, column)[list(scores)] for column in COLUMNS))
            baselines[name] = baselines_of(dataset, sample).model_copy(update={"of": len(part)})
    graded = Graded(
        model=model,
        told=responses.told,
        dataset=str(dataset.path.absolute()),
        dataset_hash=dataset.content_hash,
        world=dataset.family.name,
        split=dataset.split or dataset.path.resolve().name,
        draw=dataset.draw,
        parts=grade_parts(dataset, responses, subset),
        worlds=worlds,
        couples=couples,
        baselines=baselines,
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
