"""Puzzles as text for language models, and the checker of their answers."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TextIO

from gw.compiler.grid import BLANK, Board, Cells, Grid
from gw.compiler.text.reading import open_source
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.formats.grid_text import lines
from gw.worlds.datasets.formats.wording import in_words
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.dataset import Dataset, open_dataset
from gw.worlds.datasets.store.rows import Rows, Setup

_ID = re.compile(r"(\w+)-(\d{1,18})")
_TAGGED = re.compile(r"<answer>((?:(?!<answer>).)*?)</answer>", re.DOTALL | re.IGNORECASE)
# Models quote the prompt's instruction as they reason, and its tags hold no answer.
_QUOTED = re.compile(r"<answer>[`\s]*(?:and|\.\.\.|…)[`\s]*</answer>", re.IGNORECASE)
_WORD = re.compile(r"-?\w+")


def write_prompts(
    dataset: Dataset, blocks: Iterable[Rows], stream: TextIO, setup: Setup, examples: int
) -> None:
    board = dataset.board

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
                "id": f"{rows.part}-{rows.start + place}",
                "part": rows.part,
                "rules": dataset.worlds[world].rules,
                "prompt": prompt,
                "answer": answer,
            }
            stream.write(json.dumps(record) + "\n")


@dataclass(frozen=True, slots=True)
class Grade:
    """The responses to one part's prompts. An `unreadable` one holds no full grid, and is wrong."""

    responses: int
    correct: int
    unreadable: int

    @property
    def exact_match(self) -> float:
        return self.correct / self.responses


def grade(dataset: Dataset | str | Path, responses: str | Path) -> dict[str, Grade]:
    """Check a file of JSON lines, each with a prompt's `id` and a model's `response`."""
    data = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    tallies: Counter[tuple[str, str]] = Counter()
    for part, row, response in _responses(data, responses):
        answer = read_answer(data.board, response)
        tallies[part, "responses"] += 1
        tallies[part, "unreadable"] += answer is None
        tallies[part, "correct"] += answer == tuple(data[part].solutions[row].tolist())
    if not tallies:
        raise bad_input(f"{responses} holds no response")
    return {
        part: Grade(*(tallies[part, field] for field in ("responses", "correct", "unreadable")))
        for part in data.parts
        if tallies[part, "responses"]
    }


def _responses(dataset: Dataset, name: str | Path) -> Iterator[tuple[str, int, str]]:
    source = open_source(name)
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            identity, response = _ID.fullmatch(record["id"]), record["response"]
        except (ValueError, KeyError, TypeError, RecursionError):
            title = "each line must be a JSON object with an `id` and a `response`"
            raise bad_input(title, source.line_span(number)) from None
        if not identity or int(identity[2]) >= len(dataset.parts.get(identity[1], ())):
            raise bad_input(f"{dataset.path} has no prompt with this id", source.line_span(number))
        pieces = response if isinstance(response, list) else [response]
        if any(isinstance(piece, dict) for piece in pieces):
            title = "`response` must be the model's text, and not an object that holds it"
            raise bad_input(title, source.line_span(number))
        yield identity[1], int(identity[2]), str(response)


def read_answer(board: Board, response: str) -> Cells | None:
    """The grid in the last answer tags or, without any, the last lines that hold symbols alone."""
    names = [str(symbol) for symbol in board.symbols]
    fold = str.lower if len(set(map(str.lower, names))) == len(names) else str
    places = {fold(name): place for place, name in enumerate(names)}
    compact = all(len(name) == 1 for name in places)
    tagged = _TAGGED.findall(_QUOTED.sub("", response))
    cells: list[int] = []
    for line in reversed(fold(tagged[-1] if tagged else response).splitlines()):
        words = _WORD.findall(line.rpartition(":")[2])
        found = [places.get(word, BLANK) for word in ("".join(words) if compact else words)]
        if BLANK not in found:
            cells[:0] = found
        if cells and (BLANK in found or (len(cells) >= board.size and not tagged)):
            break
    return tuple(cells) if len(cells) == board.size else None
