"""Tables and plots as HTML, Markdown, CSV and LaTeX. What users named stays text in each."""

import base64
import csv
import io
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from gw.learn.reports.plots import Plot
from gw.learn.reports.tables import Table, Value

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "†": r"$^\dagger$",
    }
)
_CSV_KEYS = ("split", "draw", "modulus", "length", "condition")
_CSV_FIGURES = ("source", "mean", "deviation", "low", "high", "seeds")
_CSV_MARKS = ("puzzles", "available", "chose_checkpoint", "lower_bound", "recipe")
_CSV_CONTEXT = ("world", "dataset", "steps", "depth", "restarts")


def as_html(
    title: str, remarks: Sequence[str], tables: Sequence[Table], plots: Sequence[Plot]
) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["pieces"] = re.compile(r" (?=[(\[])|(?<=/) ").split
    images = [(plot, base64.b64encode(plot.image("svg")).decode()) for plot in plots]
    page = templates.get_template("page.html.jinja")
    return page.render(title=title, remarks=remarks, tables=tables, images=images)


def as_markdown(
    title: str, remarks: Sequence[str], tables: Sequence[Table], images: Mapping[str, Plot]
) -> str:
    """`images` are the plots by the names of their files."""
    blocks = [f"# {_markdown(title)}", *map(_markdown, remarks)]
    figures = [
        f"## {plot.title}\n\n![{plot.title}]({quote(file)})\n\n{plot.note}"
        for file, plot in images.items()
    ]
    blocks += figures[:1]
    for table in tables:
        columns = table.columns()
        lines = [
            [_markdown(column.title) for column in columns],
            ["--:" if column.is_number else "---" for column in columns],
            *zip(*(map(_markdown, column.cells) for column in columns), strict=True),
        ]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        blocks += [f"## {table.title}", grid, _markdown(table.caption)]
    return "\n\n".join(filter(None, blocks + figures[1:])) + "\n"


def as_latex(
    title: str, remarks: Sequence[str], tables: Sequence[Table], images: Mapping[str, Plot]
) -> str:
    lines = [f"% {_one_line(text)}" for text in (title, *remarks)]
    lines.append("% To \\input in a document that uses booktabs and graphicx.")
    figures = [
        "\n".join(
            (
                "\n" + r"\begin{figure}",
                rf"\includegraphics[width=\linewidth]{{{file}}}",
                _caption(plot.title, plot.note),
                r"\end{figure}",
            )
        )
        for file, plot in images.items()
    ]
    lines += figures[:1]
    for table in tables:
        columns = table.columns()
        alignment = "".join("r" if column.is_number else "l" for column in columns)
        cells = ([column.title, *column.cells] for column in columns)
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in zip(*cells, strict=True))
        lines += ["", r"\begin{table}", r"\centering\small", _caption(table.title, table.caption)]
        lines.append(r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%")
        lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines + figures[1:]) + "\n"


def as_csv(tables: Sequence[Table]) -> str:
    """One long table, with a line for each value, ours or published."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(("table", *_CSV_KEYS, "measure", *_CSV_FIGURES, *_CSV_MARKS, *_CSV_CONTEXT))
    for table in tables:
        for row in () if table.repeats_another else table.rows:
            keys = [table.title, *(row.keys.get(key, "") for key in _CSV_KEYS)]
            context = [_spreadsheet(row.keys.get(key, "")) for key in _CSV_CONTEXT]
            source = "baseline" if row.is_baseline else "ours"
            for measure, value in row.values.items():
                if value:
                    place = list(map(_spreadsheet, (*keys, measure)))
                    writer.writerow([*place, source, *_csv_figures(value, value.seeds), *context])
                    for theirs in value.published:
                        nothing = [""] * len(context)
                        writer.writerow([*place, "published", *_csv_figures(theirs), *nothing])
    return text.getvalue()


def _csv_figures(value: Value, seeds: int | None = None) -> list[object]:
    numbers = (value.mean, value.deviation, *(value.interval or (None, None)))
    rounded = [None if number is None else round(number, 4) for number in numbers]
    marks = (int(value.chose_checkpoint), int(value.is_bound), value.recipe)
    return [*rounded, seeds, *(value.puzzles or (None, None)), *marks]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _markdown(text: str) -> str:
    # Markdown leaves alone an underscore inside a word, and a bracket that opens no link.
    return re.sub(r"[\\`*<>|&$~#]|\b_+|_+\b|(?<=\])[(\[:]", _backslashed, _one_line(text))


def _backslashed(found: re.Match[str]) -> str:
    return "".join("\\" + character for character in found[0])


def _latex(text: str) -> str:
    return _one_line(text).translate(_LATEX_ESCAPES)


def _caption(title: str, note: str) -> str:
    return rf"\caption{{{_latex(f'{title}. {note}')}}}"


def _spreadsheet(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
