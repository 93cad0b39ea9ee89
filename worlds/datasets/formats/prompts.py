"""Puzzles as text for language models."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TextIO

from gw.compiler.grid import Grid
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.formats.grid_text import lines
from gw.worlds.datasets.formats.wording import in_words
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.rows import Rows, Setup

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


def write_prompts(
    dataset: Dataset, blocks: Iterable[Rows], stream: TextIO, setup: Setup, examples: int
) -> None:
    board = dataset.board
    told = f"examples{examples}" if setup == "examples" else setup

    @cache
    def introduction(index: int) -> str:
        world = dataset.world(index)
        told = world.rules if setup == "description" else world.base
        hidden = setup != "description" and (world.added or dataset.split)
        return (
            f"Complete this grid of {board.height} rows and {board.width} columns with the symbols "
            f"{' '.join(map(str, board.symbols))}. r1c2 is the cell in row 1, column 2.\n\nRules:\n"
            + "".join(f"- {rule.name}. {in_words(rule, board)}\n" for rule in told)
            + ("- Further rules hold, which are not stated.\n" if hidden else "")
        )

    def shown(cells: Integers) -> str:
        return str(Grid(board, tuple(cells.tolist())))

    for rows in blocks:
        stock = rows.examples(dataset, examples if setup == "examples" else 0)
        for place, answer in enumerate(lines(board, rows.solutions)):
            world = int(rows.worlds[place])
            prompt = (
                introduction(world)
                + "".join(f"\nA grid that obeys every rule:\n{shown(g)}\n" for g in stock[place])
                + f"\nPuzzle, with . for a blank:\n{shown(rows.puzzles[place])}\n"
                + "\nGive the whole grid, a row a line, between <answer> and </answer>."
            )
            record = {
                "id": str(PromptId(rows.part, rows.start + place, dataset_mark(dataset), told)),
                "part": rows.part,
                "rules": dataset.worlds[world].rules,
                "prompt": prompt,
                "answer": answer,
            }
            stream.write(json.dumps(record) + "\n")
