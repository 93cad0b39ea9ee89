"""A dataset in other tools' formats."""

import csv
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO, TypeAlias, get_args

import numpy as np

from gw.compiler.grid import BLANK
from gw.compiler.support.files import refuse_existing, replacing, replacing_files
from gw.compiler.support.jobs import Progress, no_progress
from gw.dsl.diagnostics import bad_input, did_you_mean
from gw.worlds.datasets.dataset import Dataset, as_dataset
from gw.worlds.datasets.formats import hrm
from gw.worlds.datasets.formats.grid_text import json_grids, lines
from gw.worlds.datasets.formats.prompts import check_setup, prompt_records
from gw.worlds.datasets.formats.worked import worked_records
from gw.worlds.datasets.store.manifest import LARGER
from gw.worlds.datasets.store.parts import PARTS, Part
from gw.worlds.datasets.store.rows import Rows, Setup, in_blocks

DatasetFormat: TypeAlias = Literal["jsonl", "csv", "hrm", "prompts", "steps"]

_CARD = ".huggingface.yaml"  # JSON is YAML too.
_FOLDER_FILES = {
    "csv": ("test.csv", "train.csv"),
    "hrm": hrm.FILES,
    "jsonl": (*(f"{part}.jsonl" for part in PARTS), _CARD),
}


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
    """Write these parts to a file, a folder or standard output.

    `setup` says what `hrm` and `prompts` tell a model about each puzzle's rules.
    """
    if format not in get_args(DatasetFormat):
        hint = did_you_mean(format, get_args(DatasetFormat))
        raise bad_input(f"a dataset has no format `{format}`", hint=hint)
    check_setup(setup, examples)
    if setup and format not in ("hrm", "prompts"):
        raise bad_input("--setup belongs to the formats hrm and prompts")
    data = as_dataset(dataset)
    if setup == "examples":
        data._require_examples()
    if data.is_generated and format == "csv":
        title = f"the puzzles of {data.path} have clues, for which the format csv has no column"
        raise bad_input(title, hint="export them as jsonl, hrm or prompts")
    output = None if output is None else Path(output)
    folder = output if output and _is_folder(output, format) else None
    # Where nothing keeps it apart from the levels, validation would pass for a test.
    usual = data.parts if folder and format != "csv" else [p for p in data if p != "validation"]
    if format == "steps":  # It is for training, so a held-out part must be asked for.
        usual = ["train"]
    chosen = [data[name] for name in dict.fromkeys(parts or usual)]
    total, done = sum(map(len, chosen)), 0

    def blocks(of: Sequence[Part]) -> Iterator[Rows]:
        nonlocal done
        for rows in in_blocks(of):
            yield rows
            done += len(rows.worlds)
            progress(done, total, "")

    def write(of: Sequence[Part], stream: TextIO) -> None:
        if format == "steps":
            for number, record in enumerate(worked_records(data, in_blocks(of)), 1):
                stream.write(f"{json.dumps(record)}\n")
                progress(number, total, "")
        elif format == "prompts":
            records = prompt_records(data, blocks(of), setup or "description", examples)
            stream.writelines(f"{json.dumps(record)}\n" for record in records)
        elif data.is_generated:
            stream.writelines(f"{json.dumps(row)}\n" for row in _clued_rows(data, blocks(of)))
        else:
            (_write_csv if format == "csv" else _write_jsonl)(data, blocks(of), stream)

    if folder is None:
        if format == "hrm":
            raise bad_input("the format hrm is a folder", hint="name it with -o DIR")
        with _text_output(output, force) as stream:
            write(chosen, stream)
        return
    if data.larger and not parts:
        how: dict[str, Any] = {"setup": setup, "examples": examples, "force": force}
        export_dataset(data.larger, format, folder / LARGER, progress=progress, **how)
    with replacing_files(folder, _FOLDER_FILES[format], force) as scratch:
        if format == "hrm":
            hrm.write_hrm(scratch, hrm.Tokenizer(data, setup or "none", examples), chosen, blocks)
            return
        files: dict[str, list[Part]] = {}
        for part in chosen:
            stem = "test" if format == "csv" and part.name != "train" else part.name
            files.setdefault(f"{stem}.{format}", []).append(part)
        for name, held in files.items():
            with (scratch / name).open("w", encoding="utf-8", newline="") as stream:
                write(held, stream)
        if format == "jsonl":
            (scratch / _CARD).write_text(json.dumps(_card(data, chosen), indent=1) + "\n")


def _is_folder(path: Path, format: DatasetFormat) -> bool:
    if format in ("hrm", "prompts", "steps"):
        return format == "hrm"
    if path.exists():
        return path.is_dir()
    return path.suffix.lower() != ".csv" if format == "csv" else not path.suffix


def _card(dataset: Dataset, parts: Sequence[Part]) -> dict[str, object]:
    """What `load_dataset` cannot guess: splits with our names, and the type of an empty list."""
    symbol = "int64" if isinstance(dataset.board.symbols[0], int) else "string"
    features = [
        {"name": "part", "dtype": "string"},
        {"name": "rules", "sequence": "string"},
        *({"name": name, "sequence": {"sequence": symbol}} for name in ("puzzle", "solution")),
        *[{"name": "world", "dtype": "string"}] * dataset.is_generated,
    ]
    files = [{"split": part.name, "path": f"{part.name}.jsonl"} for part in parts]
    return {
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": features},
    }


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
        # A hole is null, since Arrow refuses text in a column of numbers.
        grids = (json_grids(dataset.board, cells, None) for cells in (rows.puzzles, rows.solutions))
        stream.writelines(
            f'{{"part": "{rows.name}", "rules": {rules[world]}, '
            f'"puzzle": {puzzle}, "solution": {solution}}}\n'
            for world, puzzle, solution in zip(rows.worlds.tolist(), *grids, strict=True)
        )


def _clued_rows(dataset: Dataset, blocks: Iterator[Rows]) -> Iterator[dict[str, Any]]:
    own = dataset._generated
    assert own is not None
    for rows in blocks:
        for place, world in enumerate(rows.worlds.tolist()):
            cells = np.stack([rows.puzzles[place], rows.solutions[place]])
            puzzle, solution = map(json.loads, json_grids(own.board_of(world), cells, None))
            rules = [rule.name for rule in own.genre.own_rules(own.world(world))]
            fields = {"part": rows.name, "rules": rules, "puzzle": puzzle, "solution": solution}
            yield fields | {"world": own.text(world)}


def _write_csv(dataset: Dataset, blocks: Iterator[Rows], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(("source", "question", "answer", "rating"))
    for rows in blocks:
        # The part comes first, so a spreadsheet never takes a user's text for a formula.
        sources = (" ".join((rows.name, *dataset.worlds[w].rules)) for w in rows.worlds.tolist())
        # Nor a grid that starts with a minus sign, behind a space.
        texts = (
            [f" {text}" if text[0] == "-" else text for text in lines(dataset.board, grids)]
            for grids in (rows.puzzles, rows.solutions)
        )
        blanks = (rows.puzzles == BLANK).sum(axis=1).tolist()
        writer.writerows(zip(sources, *texts, blanks, strict=True))
