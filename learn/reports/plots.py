"""Figures, drawn without pyplot so that no window opens and no global state changes."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Literal

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gw.learn.models.interface import Scores
from gw.learn.reports.conditions import Condition
from gw.learn.reports.tables import Value

# Users' names are text, never mathematics, and the same runs give the same bytes.
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.hashsalt": "gw",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
PER_CENT = (-3, 103)  # Limits that show a marker at either end.
_PANEL_INCHES = 3.0
_WIDTH_INCHES = 9.0
_LEGEND_CHARACTERS = 135
_COLOURS = (*TABLEAU_COLORS, "navy", "gold", "teal", "darkred", "lime", "black")


@dataclass(frozen=True, slots=True)
class Plot:
    name: str
    title: str
    note: str
    figure: Figure

    def image(self, form: Literal["svg", "pdf"]) -> bytes:
        undated = {"Date" if form == "svg" else "CreationDate": None}
        with rc_context(STYLE), warnings.catch_warnings(), io.BytesIO() as buffer:
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.figure.savefig(buffer, format=form, metadata=undated)
            return buffer.getvalue()


class Palette:
    """One colour for each label, in all of a report's figures."""

    def __init__(self) -> None:
        self._labels: dict[str, int] = {}

    def __call__(self, label: str) -> str:
        place = self._labels.setdefault(label, len(self._labels))
        return _COLOURS[place % len(_COLOURS)]


def panels(
    count: int, height: float = _PANEL_INCHES, most_in_a_row: int = 3
) -> tuple[Figure, list[Axes]]:
    columns = min(2 if count == 4 else count, most_in_a_row)
    rows = ceil(count / columns)
    figure = Figure((_WIDTH_INCHES, 0.6 + rows * height), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def series(
    axes: Axes, xs: Sequence[float], values: Sequence[Value], label: str, colour: str
) -> None:
    """Ours as a solid line with deviations, and what is published as a dashed one."""
    means, spreads = [v.mean for v in values], [v.deviation or 0 for v in values]
    axes.errorbar(xs, means, spreads, color=colour, marker="o", ms=4, capsize=2, label=label)
    known = [(x, v.published[0].mean) for x, v in zip(xs, values, strict=True) if v.published]
    if known:
        at, theirs = zip(*known, strict=True)
        axes.plot(at, theirs, color=colour, ls="--", lw=1, marker="D", ms=5, mfc="none")


def legend(figure: Figure, published: bool = False) -> None:
    """One for all the panels."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    # Bars and lines with error bars are ours, and come first.
    entries = dict(sorted(entries.items(), key=lambda entry: isinstance(entry[1], Line2D)))
    if published:
        entries["published"] = Line2D([], [], color="0.3", ls="--", lw=1, marker="D", mfc="none")
    columns = min(4, max(1, _LEGEND_CHARACTERS // (6 + max(map(len, entries), default=0))))
    figure.legend(
        entries.values(), entries.keys(), loc="outside lower center", ncols=columns, frameon=False
    )


def learning_curves(
    name: str, measure: str, groups: Mapping[str, Sequence[Condition[Scores]]], palette: Palette
) -> list[Plot]:
    """Two figures, of the validation score and of the loss, with a panel for each group."""
    groups = {
        title: trained
        for title, conditions in groups.items()
        # Conditions that differ only in how they were scored share their curves.
        if (trained := [c for c in conditions if c.runs[0].steps and c.config == c.runs[0].config])
    }
    plots = []
    for key, title in (("validation", f"Validation {measure}, %"), ("loss", "Training loss")):
        if not any(c.runs[0].metrics for conditions in groups.values() for c in conditions):
            break
        figure, all_axes = panels(len(groups))
        for axes, (group, conditions) in zip(all_axes, groups.items(), strict=True):
            unit = "loss" if key == "loss" else f"{measure}, %"
            axes.set(title=group, xlabel="training step", ylabel=unit)
            for condition in conditions:
                _curves(axes, condition, key, palette(condition.title))
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10), integer=True))
            if key == "validation":
                axes.set_ylim(PER_CENT)
        legend(figure)
        plots.append(Plot(f"{name}-{key}", title, "One line for each seed.", figure))
    return plots


def _curves(axes: Axes, condition: Condition[Scores], key: str, colour: str) -> None:
    for run in condition.runs:
        rows = [row for row in run.metrics if key in row]
        values = [
            row[key] if key == "loss" else 100 * next(iter(row[key].values())) for row in rows
        ]
        marker = "." if key == "validation" or len(rows) == 1 else ""
        steps = [row["step"] for row in rows]
        axes.plot(steps, values, color=colour, lw=1, marker=marker, label=condition.title)
