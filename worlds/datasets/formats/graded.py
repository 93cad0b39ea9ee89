"""A language model's grades on disk, which `gw report` sets beside trained runs."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from gw.compiler.support.files import refuse_existing, write_output
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.support.validation import read_versioned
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
from gw.worlds.datasets.store.parts import rows_of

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
            sample = rows_of(part, np.array(list(scores)))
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
    return read_versioned(folder / GRADED, Graded, VERSION, "write it again with `gw grade -o`")
