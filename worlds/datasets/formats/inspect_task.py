"""The task `gw/puzzles` for Inspect, which loads this module through an entry point."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any
from zipfile import BadZipFile

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log_samples
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    grouped,
    metric,
    scorer,
)
from inspect_ai.solver import TaskState, generate
from inspect_ai.util import registry_info

from gw.compiler.grid import HOLE, Board, Grid
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.dataset import open_dataset
from gw.worlds.datasets.formats.prompts import check_setup, prompt_records
from gw.worlds.datasets.store.rows import Setup, in_blocks
from gw.worlds.prompting.answers import read_answer

_NAME = "gw/puzzles"


def puzzles(
    data: str, parts: str | list[str] = "", setup: Setup = "description", examples: int = 2
) -> Task:
    """The prompts of the dataset in the folder `data`: of these parts, by default its levels."""
    check_setup(setup, examples)
    dataset = open_dataset(data)
    names = [parts] if parts and isinstance(parts, str) else parts or dataset.levels
    # `--limit` takes the first samples, so the parts and their worlds take turns. Twins stay
    # together, at the turn of the first.
    ranked = []
    for place, name in enumerate(dict.fromkeys(names)):
        records = prompt_records(dataset, in_blocks([dataset[name]]), setup, examples)
        turns = [
            ((row, world, place), _sample(record))
            for world, (_, rows) in enumerate(groupby(records, itemgetter("rules")))
            for row, record in enumerate(rows)
        ]
        for (_, sample), givens in zip(turns, dataset[name].puzzles, strict=True):
            sample.metadata["givens"] = givens.tolist()
        for first, second in dataset.twin_rows(name).tolist():
            turns[second] = turns[first][0], turns[second][1]
            for _, sample in (turns[first], turns[second]):
                sample.metadata["pair"] = f"{name}-{first}"
        ranked += turns
    samples = [sample for _, sample in sorted(ranked, key=itemgetter(0))]
    board = dataset.board
    metrics = [grouped(accuracy(), "part", all=False), both_twins()]
    return Task(
        samples,
        solver=generate(),
        metrics=metrics if dataset.twins else None,
        scorer=exact_match(board.height, board.width, list(board.symbols)),
    )


def _sample(record: dict[str, Any]) -> Sample:
    metadata = {"part": record["part"], "rules": list(record["rules"])}
    return Sample(record["prompt"], target=record["answer"], id=record["id"], metadata=metadata)


@metric(scores="unreduced")
def both_twins() -> Metric:
    """By part, over the pairs of which both were asked. Each epoch is an attempt."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        pairs: defaultdict[tuple[str, str], dict[object, list[bool]]] = defaultdict(dict)
        for each in scores:
            kept = each.sample_metadata or {}
            twin = pairs[kept["part"], kept["pair"]].setdefault(each.sample_id, [])
            twin.append(each.score.value == CORRECT)
        parts = defaultdict(list)
        for (part, _), twins in pairs.items():
            if len(twins) == 2:
                attempts = zip(*twins.values(), strict=False)
                parts[f"{part} both_twins"].append(fmean(map(all, attempts)))
        return {name: fmean(each) for name, each in parts.items()}

    return compute


@scorer(metrics=[grouped(accuracy(), "part", all=False)])
def exact_match(height: int, width: int, symbols: list[Any]) -> Scorer:
    """The arguments are plain values, so that a log holds them and can be scored again."""

    async def score(state: TaskState, target: Target) -> Score:
        spelt = target.text.split() if " " in target.text else target.text
        holes = tuple(cell for cell, held in enumerate(spelt) if held == HOLE)
        board = Board(height, width, tuple(symbols), holes=holes)
        cells = read_answer(Grid(board, tuple(state.metadata["givens"])), state.output.completion)
        answer = cells and Grid(board, cells).line()
        return Score(value=CORRECT if answer == target.text else INCORRECT, answer=answer or None)

    return score


def logged_responses(log: Path) -> Iterator[dict[str, Any]]:
    try:
        for sample in read_eval_log_samples(
            log, all_samples_required=False, resolve_attachments=True
        ):
            yield {"id": sample.id, "response": sample.output.completion}
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise bad_input(f"cannot read {log} as a log of Inspect: {error}") from None


# Inspect puts `gw/` before the name only if gw lies in site-packages.
if registry_info(task(puzzles)).name != _NAME:
    task(name=_NAME)(puzzles)
