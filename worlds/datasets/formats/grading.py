"""Scoring a file of a language model's responses to a dataset's prompts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.reading import open_source
from gw.dsl.diagnostics import Span, bad_input
from gw.worlds.datasets.dataset import Dataset, as_dataset
from gw.worlds.datasets.formats.prompts import PromptId, dataset_mark
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.parts import Part
from gw.worlds.prompting.answers import read_answer

Answers: TypeAlias = dict[int, list[Cells | None]]  # By row, in the order of the responses.

_TELLING_GRIDS = 8


@dataclass(frozen=True, slots=True)
class Grade:
    """The responses to one part. An `unreadable` one holds no whole grid, and is wrong.

    `exact_match` is the mean over the `prompts` graded, each counting once with the share of its
    responses that are right. The part has `puzzles` prompts, of which `unanswered` got none.
    `both_twins` is over the `pairs` graded, and sets the nth response to a twin beside the other's.
    """

    responses: int
    correct: int
    unreadable: int
    exact_match: float
    prompts: int
    puzzles: int
    unanswered: int
    both_twins: float | None = None
    pairs: int = 0


@dataclass(frozen=True, slots=True)
class Responses:
    """The grids answered for each part and row, and what the prompts told, if their ids say."""

    answers: dict[str, Answers]
    told: str | None


def grade(
    dataset: Dataset | str | Path, responses: str | Path, *, subset: bool = False
) -> dict[str, Grade]:
    """Check a file of JSON lines, each with a prompt's `id` and a `response`, or Inspect's log.

    Each part that has a response is graded. Its other prompts are wrong, or with `subset` left out.
    """
    data = as_dataset(dataset)
    return grade_parts(data, read_responses(data, responses), subset)


def grade_parts(dataset: Dataset, responses: Responses, subset: bool) -> dict[str, Grade]:
    return {
        name: _grade_part(part, dataset.twin_rows(name), responses.answers[name], subset)
        for name, part in dataset.parts.items()
        if name in responses.answers
    }


def row_scores(part: Part, answers: Answers, subset: bool) -> dict[int, float]:
    """Each graded row's share of right answers."""
    scores = {} if subset else dict.fromkeys(range(len(part)), 0.0)
    for row in sorted(answers):
        scores[row] = answers[row].count(tuple(part.solutions[row].tolist())) / len(answers[row])
    return scores


def pair_scores(
    part: Part, pairs: Integers, answers: Answers, subset: bool
) -> dict[tuple[int, int], float]:
    """Each graded pair's share of attempts with both right. A spare response is no attempt."""
    scores = {}
    for first, second in pairs.tolist():
        attempts = list(zip(answers.get(first, ()), answers.get(second, ()), strict=False))
        if attempts or not subset:
            right = tuple(part.solutions[first].tolist()), tuple(part.solutions[second].tolist())
            scores[first, second] = attempts.count(right) / max(len(attempts), 1)
    return scores


def _grade_part(part: Part, pairs: Integers, answers: Answers, subset: bool) -> Grade:
    """Every score of a part comes from here, also one that relates several rows."""
    scores = row_scores(part, answers, subset)
    both = pair_scores(part, pairs, answers, subset)
    return Grade(
        responses=sum(map(len, answers.values())),
        correct=sum(round(scores[row] * len(each)) for row, each in answers.items()),
        unreadable=sum(each.count(None) for each in answers.values()),
        exact_match=fmean(scores.values()),
        prompts=len(scores),
        puzzles=len(part),
        unanswered=len(part) - len(answers),
        both_twins=fmean(both.values()) if both else None,
        pairs=len(both),
    )


def read_responses(dataset: Dataset, name: str | Path) -> Responses:
    answers: defaultdict[str, Answers] = defaultdict(dict)
    told = None
    for record, span in _records(name):
        prompt = _prompt_of(dataset, record, span)
        if told and prompt.told not in (None, told):
            title = f"these responses are to two setups, {told} and {prompt.told}"
            raise bad_input(title, span, hint="grade each setup from a file of its own")
        told = told or prompt.told
        part = dataset[prompt.part]
        puzzle = dataset._grid(part.worlds[prompt.row], part.puzzles[prompt.row])
        found = _answers(puzzle, record["response"], span)
        answers[prompt.part].setdefault(prompt.row, []).extend(found)
    if not answers:
        raise bad_input(f"{name} holds no response")
    if told is None and _solve_other_puzzles(dataset, answers):
        raise bad_input(
            f"the responses in {name} were made for another dataset than {dataset.path}: "
            "their grids obey its base rules, but none keeps the givens of its puzzle",
            hint="grade them against the dataset that their prompts were exported from",
        )
    return Responses(dict(answers), told)


def _solve_other_puzzles(dataset: Dataset, answers: Mapping[str, Answers]) -> bool:
    """Short ids name no dataset. But a model that can follow the rules can also copy the givens."""
    grids: set[Cells] = set()
    for part, rows in answers.items():
        for row, each in rows.items():
            puzzle = dataset[part].puzzles[row]
            for grid in filter(None, each):
                if ((puzzle == BLANK) | (puzzle == grid)).all():
                    return False
                grids.add(grid)
    cells, symbols = np.array(list(grids)).reshape(-1, dataset.board.size), dataset.board.symbols
    return len(grids) >= _TELLING_GRIDS and (
        int(obeyed(dataset.base.constraints, cells, len(symbols)).sum()) >= _TELLING_GRIDS
    )


def _records(name: str | Path) -> Iterator[tuple[dict[str, Any], Span | None]]:
    if str(name).endswith(".eval"):
        if not find_spec("inspect_ai"):
            raise bad_input(f"{name} is a log of Inspect", hint="install inspect-ai to read it")
        from gw.worlds.datasets.formats.inspect_task import logged_responses

        yield from ((record, None) for record in logged_responses(Path(name)))
        return
    source = open_source(name)
    for number, line in enumerate(source.text.split("\n"), 1):
        # Joining files that each start with a byte order mark leaves some in the middle.
        if not (line := line.removeprefix("\ufeff").strip()):
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or not record.keys() >= {"id", "response"}:
            title = "each line must be a JSON object with an `id` and a `response`"
            raise bad_input(title, source.line_span(number))
        yield record, source.line_span(number)


def _prompt_of(dataset: Dataset, record: Mapping[str, Any], span: Span | None) -> PromptId:
    prompt = PromptId.parse(str(record["id"]))
    other = f"this response was made for another dataset than {dataset.path}"
    hint = "grade it against the dataset that its prompt was exported from"
    if prompt and prompt.dataset not in (None, dataset_mark(dataset)):
        raise bad_input(other, span, f"the ids of this dataset hold {dataset_mark(dataset)}", hint)
    if not prompt or prompt.row >= len(dataset.parts.get(prompt.part, ())):
        raise bad_input(f"{dataset.path} has no prompt with this id", span)
    if prompt.dataset is None:  # A short id names no dataset, but the fields kept beside it may.
        part = dataset[prompt.part]
        for field, grids, spell in (
            ("prompt", part.puzzles, Grid.__str__),
            ("answer", part.solutions, Grid.line),
        ):
            expected = spell(dataset._grid(part.worlds[prompt.row], grids[prompt.row]))
            if isinstance(kept := record.get(field), str) and expected not in kept:
                raise bad_input(other, span, f"its `{field}` is of another puzzle", hint)
    return prompt


def _answers(puzzle: Grid, response: object, span: Span | None) -> list[Cells | None]:
    """A list holds several responses, unless it is itself a grid, as structured output gives."""
    while isinstance(response, list) and len(response) == 1:
        response = response[0]
    pieces = response if isinstance(response, list) else [response]
    if any(isinstance(piece, dict) for piece in pieces):
        raise bad_input(
            "`response` must be the model's text, and not an object that holds it", span
        )
    texts = [
        " ".join(map(str, piece)) if isinstance(piece, list) else str(piece) for piece in pieces
    ]
    each = [read_answer(puzzle, text) for text in texts]
    if len(each) != 1 and not any(each):
        whole = read_answer(puzzle, "\n".join(texts))
        return [whole] if whole or not each else each
    return each
