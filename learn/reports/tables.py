"""Tables of scores, apart from any format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Self

from gw.compiler.support.text_tables import text_table

CHOSE_CHECKPOINT = "† These puzzles also chose the checkpoint, so the score is optimistic."


@dataclass(frozen=True, slots=True)
class Value:
    """Per cent, or points for a difference. One seed has no deviation."""

    mean: float
    deviation: float | None = None
    seeds: int = 1
    interval: tuple[float, float] | None = None
    published: "Sequence[Value]" = ()  # One for each of the source's draws.
    of_each_seed: Sequence[float] = ()
    is_difference: bool = False
    is_bound: bool = False  # The true value is this or more.
    puzzles: tuple[int, int] | None = None  # How many were scored, and how many there are.
    chose_checkpoint: bool = False
    recipe: str = ""  # Of a published figure, if it is not the study's main one.

    @property
    def is_sample(self) -> bool:
        return self.puzzles is not None and self.puzzles[0] < self.puzzles[1]

    @classmethod
    def over_seeds(
        cls, measured: Iterable[float | None], published: Sequence[float] = ()
    ) -> Self | None:
        """From fractions, of which any may be missing."""
        if not (shares := [share for share in measured if share is not None]):
            return None
        deviation = 100 * stdev(shares) if len(shares) > 1 else None
        each, theirs = [100 * share for share in shares], tuple(map(cls, published))
        return cls(fmean(each), deviation, len(each), None, theirs, each)

    def __str__(self) -> str:
        if self.is_difference and self.interval:
            text = "{:+.1f} [{:+.1f}, {:+.1f}]".format(self.mean, *self.interval)
        else:
            text = f"{'≥ ' * self.is_bound}{self.mean:.1f}"
            text += "" if self.deviation is None else f" ± {self.deviation:.1f}"
        text += "†" * self.chose_checkpoint + (self.recipe and f" ({self.recipe})")
        return text + (" ({:,} of {:,})".format(*self.puzzles or ()) if self.is_sample else "")


@dataclass(frozen=True, slots=True)
class Row:
    """`title` is its condition in a reader's words. CSV keeps the keys, for programs."""

    keys: Mapping[str, str]
    values: Mapping[str, Value | None]
    title: str = ""
    is_baseline: bool = False

    def shown(self, key: str) -> str:
        return self.title if self.title and key == "condition" else self.keys.get(key, "")


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    cells: Sequence[str]
    is_number: bool = False
    is_published: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    note: str
    rows: Sequence[Row]
    headings: Mapping[str, str] = field(default_factory=dict)  # Measures in a reader's words.
    repeats_another: bool = False  # CSV has each number once, so it leaves such a table out.

    @property
    def caption(self) -> str:
        """The note, and the meaning of each mark in the cells."""
        values = [value for row in self.rows for value in row.values.values() if value]
        values += [theirs for value in values for theirs in value.published]
        marks = (
            CHOSE_CHECKPOINT * any(value.chose_checkpoint for value in values),
            "≥ marks a lower bound." * any(value.is_bound for value in values),
            "(n of m) marks a sample, with its size." * any(value.is_sample for value in values),
        )
        return " ".join(filter(None, (self.note, *marks)))

    def columns(self) -> list[Column]:
        """The keys, then each measure that has a value, followed by what is published of it."""
        keys = dict.fromkeys(key for row in self.rows for key in row.keys)
        columns = [Column(key, [row.shown(key) for row in self.rows]) for key in keys]
        for measure in dict.fromkeys(name for row in self.rows for name in row.values):
            values = [row.values.get(measure) for row in self.rows]
            ours = [str(value or "") for value in values]
            theirs = [" / ".join(map(str, value.published if value else ())) for value in values]
            columns.append(Column(self.headings.get(measure, measure), ours, True))
            columns.append(Column("published", theirs, True, True))
        return [column for column in columns if any(column.cells)]

    def __str__(self) -> str:
        columns = self.columns()
        rows = zip(*(column.cells for column in columns), strict=True)
        right = {place for place, column in enumerate(columns) if column.is_number}
        return f"{text_table([c.title for c in columns], rows, right=right)}\n{self.caption}"
