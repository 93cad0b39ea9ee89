"""A dataset's puzzles as prompts, and the ids that lead a response back to its puzzle."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, get_args

from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.rows import Rows, Setup
from gw.worlds.prompting.prompts import introduction, task

_ID = re.compile(r"(\w+)-(\d{1,18})(?:-([0-9a-f]{8})-(none|description|examples\d{1,9}))?")


class PromptId(NamedTuple):
    """A prompt's row, then its dataset and what it told: `L3-17-5d41402a-examples2`."""

    part: str
    row: int
    dataset: str | None = None
    told: str | None = None

    @classmethod
    def parse(cls, text: str) -> "PromptId | None":
        found = _ID.fullmatch(text)
        return found and cls(found[1], int(found[2]), found[3], found[4])

    def __str__(self) -> str:
        return "-".join(str(field) for field in self if field is not None)


def dataset_mark(dataset: Dataset) -> str:
    return dataset.content_hash[:8]


def check_setup(setup: Setup | None, examples: int) -> None:
    if setup not in (None, *get_args(Setup)) or examples < 1:
        raise bad_input(f"--setup is one of {', '.join(get_args(Setup))}, and --examples from 1")


def prompt_records(
    dataset: Dataset, blocks: Iterable[Rows], setup: Setup, examples: int
) -> Iterator[dict[str, Any]]:
    mark = dataset_mark(dataset)
    told = f"examples{examples}" if setup == "examples" else setup

    @lru_cache(1)
    def rules_of(world: int) -> str:
        return introduction(
            dataset.world(world), describe=setup == "description" or dataset.is_generated
        )

    for rows in blocks:
        stock = rows.examples(dataset, examples if setup == "examples" else 0)
        for place, world in enumerate(rows.worlds.tolist()):
            grids = (rows.puzzles[place], rows.solutions[place], *stock[place])
            puzzle, solution, *shown = (dataset._grid(world, cells) for cells in grids)
            yield {
                "id": str(PromptId(rows.name, rows.start + place, mark, told)),
                "part": rows.name,
                "rules": dataset.worlds[world].rules,
                "prompt": rules_of(world) + task(puzzle, shown),
                "answer": solution.line(),
            }
