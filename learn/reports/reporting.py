"""A report: the tables and plots of some runs, in any of four formats."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeAlias, TypeVar, cast, get_args

from matplotlib import rc_context

from gw.compiler.support.files import refuse_existing, write_atomically
from gw.dsl.diagnostics import bad_input
from gw.learn.models.interface import Scores
from gw.learn.models.slots.metrics import SlotScores
from gw.learn.reports import puzzle_plots, puzzle_tables, rendering, slots
from gw.learn.reports.benchmarks import Benchmark, by_dataset
from gw.learn.reports.conditions import Condition, changed_settings, find_conditions
from gw.learn.reports.plots import STYLE, Palette, Plot
from gw.learn.reports.tables import Row, Table
from gw.learn.runs.folder import RunLike
from gw.learn.runs.scores import Evaluation

Format: TypeAlias = Literal["html", "md", "csv", "latex"]
_Scores = TypeVar("_Scores", bound=Scores)

_ENDINGS: dict[str, Format] = {
    "": "html",
    ".html": "html",
    ".htm": "html",
    ".md": "md",
    ".markdown": "md",
    ".csv": "csv",
    ".tex": "latex",
}
_IMAGES: dict[Format, Literal["svg", "pdf"]] = {"md": "svg", "latex": "pdf"}
_UNFINISHED_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Report:
    """It prints as plain tables, and shows as its HTML page in a notebook."""

    title: str
    remarks: tuple[str, ...]
    tables: tuple[Table, ...]
    _benchmarks: Sequence[Benchmark]
    _rungs: Sequence[slots.Rung]

    @cached_property
    def plots(self) -> tuple[Plot, ...]:
        with rc_context(STYLE):
            drawn = puzzle_plots.plots(self._benchmarks, Palette())
            return (*drawn, *(slots.plots(self._rungs, Palette()) if self._rungs else ()))

    def render(self, format: Format = "html") -> str:
        """Only HTML can hold the plots within its text."""
        return self._text(format, {})

    def save(
        self, path: str | PathLike[str], format: Format | None = None, *, force: bool = False
    ) -> list[Path]:
        """Write it, by default in the format of the file's ending, and return the files written.

        Markdown and LaTeX get their plots as files beside them.
        """
        path = Path(path)
        if path.is_dir():
            raise bad_input(f"{path} is a folder", hint=f"name a file, such as {path}/report.html")
        if not (format := format or _ENDINGS.get(path.suffix.lower())):
            hint = "end the name in .html, .md, .csv or .tex, or give --format"
            raise bad_input(f"a report cannot be a {path.suffix} file", hint=hint)
        stem, form = re.sub(r"[^\w-]", "-", path.stem), _IMAGES.get(format)
        images = {f"{stem}-{plot.name}.{form}": plot for plot in self.plots} if form else {}
        written = [path, *map(path.with_name, images)]
        for file in written:
            refuse_existing(file, force)
        text = self._text(format, images)
        for name, plot in images.items():
            write_atomically(path.with_name(name), plot.image(_IMAGES[format]), force=force)
        write_atomically(path, text, force=force)
        return written

    def _text(self, format: Format, images: dict[str, Plot]) -> str:
        match format:
            case "html":
                return rendering.as_html(self.title, self.remarks, self.tables, self.plots)
            case "md":
                return rendering.as_markdown(self.title, self.remarks, self.tables, images)
            case "latex":
                return rendering.as_latex(self.title, self.remarks, self.tables, images)
            case "csv":
                return rendering.as_csv(self.tables)
        raise bad_input(f"unknown format `{format}`", hint=f"use {', '.join(get_args(Format))}")

    def __str__(self) -> str:
        tables = (f"{table.title}\n{table}" for table in self.tables)
        return "\n\n".join((self.title, *self.remarks, *tables))

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: {len(self.tables)} tables>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        return f'<iframe srcdoc="{escape(self.render())}" width="100%" height="600"></iframe>'


def report(*runs: RunLike) -> Report:
    """Report on runs, sweeps, grades or folders of them. Seeds of one recipe are averaged."""
    found = find_conditions(runs)
    if not found.conditions and not found.graded:
        hint = "finish them with `gw sweep`, or `gw train --resume`"
        raise bad_input("there is no finished run to report on", hint=hint)
    benchmarks = by_dataset(_among(found.conditions, Evaluation), found.graded.values())
    rungs = _among(found.conditions, SlotScores)
    tables = [
        replace(table, rows=rows)
        for table in (*puzzle_tables.tables(benchmarks), *slots.tables(rungs))
        if (rows := [row for row in table.rows if any(row.values.values())])
    ]
    remarks = list(puzzle_tables.remarks(benchmarks))
    if left_out := found.unfinished:
        names = ", ".join(left_out[:_UNFINISHED_SHOWN]) + " …" * (len(left_out) > _UNFINISHED_SHOWN)
        remarks.append(f"{len(left_out)} unfinished, and so left out: {names}")
    for condition in found.conditions:
        if len({run.config.seed for run in condition.runs}) < len(condition.runs):
            remarks.append(
                f"Some runs of {condition.label} share a seed, and each is counted as one. "
                "Their deviation understates that between seeds."
            )
    worlds = [b.keys["world"] for b in benchmarks] + [rung.runs[0].family.name for rung in rungs]
    title = (
        "; ".join(dict.fromkeys(found.titles)) or f"Report on {', '.join(dict.fromkeys(worlds))}"
    )
    if found.conditions:
        tables.append(_recipes(found.conditions))
    return Report(title, tuple(dict.fromkeys(remarks)), tuple(tables), benchmarks, rungs)


def _among(
    conditions: Sequence[Condition[Scores]], kind: type[_Scores]
) -> list[Condition[_Scores]]:
    return [cast(Condition[_Scores], c) for c in conditions if isinstance(c.scores[0], kind)]


def _recipes(conditions: Sequence[Condition[Scores]]) -> Table:
    rows = []
    for condition in conditions:
        runs, config = condition.runs, condition.config
        changes = (f"{key}={value}" for key, value in changed_settings(condition).items())
        source = f"{condition.source}, draw {condition.draw}"
        if not condition.split:
            source = f"{runs[0].family.name}, modulus {len(runs[0].family.board.symbols)}"
        keys = {
            "data": source,
            "condition": condition.label,
            "recipe": ", ".join((f"{config.model} {config.preset}", *changes)),
            "seeds used": " ".join(str(run.config.seed) for run in runs),
            "parameters": f"{runs[0].parameters:,}",
            "steps": condition.steps,
            "seconds": f"{fmean(run.seconds for run in runs):,.0f}",
            "hardware": "; ".join(dict.fromkeys(run.hardware for run in runs)),
        }
        rows.append(Row(keys, {}))
    note = "A recipe is a model, its preset and any change. Seconds are means over seeds."
    return Table("How the runs were made", note, rows)
