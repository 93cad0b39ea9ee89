"""A dataset's prompts with worked solutions, to train a language model on."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.support.jobs import NEVER
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.formats.prompts import prompt_records
from gw.worlds.datasets.store.rows import Rows
from gw.worlds.hints import steps_to


def worked_records(dataset: Dataset, blocks: Iterable[Rows]) -> Iterator[dict[str, Any]]:
    """Each prompt states every rule, since the steps name them."""
    book_of = lru_cache(1)(lambda world: Rulebook(dataset.world(world)))
    for rows in blocks:
        for place, record in enumerate(prompt_records(dataset, [rows], "description", 0)):
            world = int(rows.worlds[place])
            puzzle, solution = (
                dataset._grid(world, grids[place]) for grids in (rows.puzzles, rows.solutions)
            )
            found = steps_to(book_of(world), puzzle, solution, NEVER)
            yield record | {
                "completion": f"{found.working}\n\n<answer>\n{solution}\n</answer>",
                "steps": [step.text for step in found.steps],
            }
