"""A dataset in other tools' formats."""

import csv
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO, TypeAlias, get_args

from gw.compiler.grid import BLANK
from gw.compiler.support.files import refuse_existing, replacing, sole_writer
from gw.compiler.support.jobs import Progress, no_progress
from gw.dsl.diagnostics import bad_input, did_you_mean
from gw.worlds.datasets.formats import hrm
from gw.worlds.datasets.formats.grid_text import json_grids, lines
from gw.worlds.datasets.formats.prompts import write_prompts
from gw.worlds.datasets.store.dataset import Dataset, Part, open_dataset
from gw.worlds.datasets.store.rows import Rows, Setup, in_blocks

DatasetFormat: TypeAlias = Literal["jsonl", "csv", "hrm", "prompts"]


def export_dataset(
    dataset: Dataset | str | Path,
    format: DatasetFormat,
    output: Path | None = None,
    *,
    parts: Sequence[str] = (),
    setup: Setup | None = None,
    examples: int = 2,
    force: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Write these parts, by default `train` and the levels, to `output` or standard output.

    `setup` says what `hrm` and `prompts` tell a model about each puzzle's rules.
    """
    if format not in get_args(DatasetFormat):
        hint = did_you_mean(format, get_args(DatasetFormat))
        raise bad_input(f"a dataset has no format `{format}`", hint=hint)
    if setup not in (None, *get_args(Setup)) or examples < 1:
        raise bad_input(f"--setup is one of {', '.join(get_args(Setup))}, and --examples from 1")
    if setup and format not in ("hrm", "prompts"):
        raise bad_input("--setup belongs to the formats hrm and prompts")
    data = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    chosen = [data[name] for name in dict.fromkeys(parts or ("train", *data.levels))]
    output = None if output is None else Path(output)
    total, done = sum(map(len, chosen)), 0

    def blocks(of: Sequence[Part]) -> Iterator[Rows]:
        nonlocal done
        for rows in in_blocks(of):
            yield rows
            done += len(rows.worlds)
            progress(done, total, "")

    # The training side is written last, so a folder that has it is complete.
    sides = {
        "test": [part for part in chosen if part.name != "train"],
        "train": [part for part in chosen if part.name == "train"],
    }
    if format == "hrm":
        if output is None:
            raise bad_input("the format hrm is a folder", hint="name it with -o DIR")
        tokenizer = hrm.Tokenizer(data, setup or "none", examples)
        with _folder_output(output, hrm.FILES, force):
            for side in filter(sides.get, sides):
                size = sum(map(len, sides[side]))
                hrm.write_side(output / side, tokenizer, blocks(sides[side]), size)
            hrm.write_legend(output, tokenizer)
    elif format == "csv" and output and _is_folder(output):
        with _folder_output(output, ("train.csv", "test.csv"), force):
            for side in filter(sides.get, sides):
                with _text_output(output / f"{side}.csv", force) as stream:
                    _write_csv(data, blocks(sides[side]), stream)
    else:
        with _text_output(output, force) as stream:
            if format == "prompts":
                write_prompts(data, blocks(chosen), stream, setup or "description", examples)
            else:
                (_write_csv if format == "csv" else _write_jsonl)(data, blocks(chosen), stream)


def _is_folder(path: Path) -> bool:
    return path.is_dir() if path.exists() else path.suffix.lower() != ".csv"


@contextmanager
def _folder_output(folder: Path, names: Sequence[str], force: bool) -> Iterator[None]:
    """Clear away the whole of an earlier export, so that none of it is taken for part of this."""
    with sole_writer(folder):
        for name in names:
            refuse_existing(folder / name, force)
            (folder / name).unlink(missing_ok=True)
        yield


@contextmanager
def _text_output(path: Path | None, force: bool) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    refuse_existing(path, force)
    with (
        replacing(path, force=force) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as stream,
    ):
        yield stream


def _write_jsonl(dataset: Dataset, blocks: Iterator[Rows], stream: TextIO) -> None:
    pool = {rule.name for rule in dataset.family.pool.instances} if dataset.family.pool else set()
    rules = [json.dumps([n for n in world.rules if n in pool]) for world in dataset.worlds]
    for rows in blocks:
        grids = (json_grids(dataset.board, cells) for cells in (rows.puzzles, rows.solutions))
        stream.writelines(
            f'{{"part": "{rows.part}", "rules": {rules[world]}, '
            f'"puzzle": {puzzle}, "solution": {solution}}}\n'
            for world, puzzle, solution in zip(rows.worlds.tolist(), *grids, strict=True)
        )


def _write_csv(dataset: Dataset, blocks: Iterator[Rows], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(("source", "question", "answer", "rating"))
    for rows in blocks:
        # The part comes first, so a spreadsheet never takes a user's text for a formula.
        sources = (" ".join((rows.part, *dataset.worlds[w].rules)) for w in rows.worlds.tolist())
        # Nor a grid that starts with a minus sign, behind a space.
        texts = (
            [f" {text}" if text[0] == "-" else text for text in lines(dataset.board, grids)]
            for grids in (rows.puzzles, rows.solutions)
        )
        blanks = (rows.puzzles == BLANK).sum(axis=1).tolist()
        writer.writerows(zip(sources, *texts, blanks, strict=True))
