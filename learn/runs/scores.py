"""What the evaluation of a puzzle solver reports, and how it prints."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict

from gw.compiler.support.text_tables import text_table
from gw.dsl.sources import Sources
from gw.learn.models.config import Setup
from gw.learn.models.interface import Scores
from gw.worlds.datasets.audits.baselines import pair_bounds, percent

Breakdown: TypeAlias = Literal["world", "rule", "clues"]


class Tally(BaseModel):
    model_config = ConfigDict(frozen=True)

    exact_match: float
    puzzles: int


class LevelScores(BaseModel):
    """Shares of the `puzzles` scored, which in a sample are fewer than those `available`."""

    model_config = ConfigDict(frozen=True)

    exact_match: float  # One attempt, which nothing checked.
    both_twins: float | None = None  # The share of pairs with both right. None without twins.
    mismatched_twins: float | None = None
    mismatched: float | None  # The same, told another world's rules. None with only one world.
    mismatched_puzzles: int | None = None  # Of the `puzzles`, those that it rests on.
    checked_match: float | None  # With restarts until the evaluator accepts. None without.
    searched_match: float | None = None  # An exact search under what the model read, on request.
    searched_twins: float | None = None
    depth: float
    puzzles: int
    available: int
    baselines: dict[str, float | None]
    twin_baselines: dict[str, float] = {}  # The same for `both_twins`.
    support_baselines: dict[str, dict[str, float]] = {}
    bounds: tuple[str, ...] = ("guess", "inferred")  # The baselines that are lower bounds.
    baseline_puzzles: int | None = None
    worlds: dict[str, Tally]
    couples: dict[str, Tally] = {}  # `both_twins` and the pairs, for each two worlds with twins.
    support: dict[str, Tally] = {}  # By whether the held-out rule is supported or unsupported.
    rule_types: dict[str, Tally]
    novel_rule_types: dict[str, Tally]
    clues: dict[int, Tally]


class Novelty(BaseModel):
    """How a dataset that is not the run's own stands to what the run learned from."""

    model_config = ConfigDict(frozen=True)

    seen_puzzles: int | None  # Left out. None if the run has no record of its puzzles.
    seen_grids: int | None  # Left out too: new puzzles whose solution it learned from.
    moved: int  # Puzzles whose level for this run is not the one in their dataset.
    worlds_known: bool

    def remarks(self) -> Iterator[str]:
        yield f"Levels go by what this run trained on, which moved {self.moved:,} puzzles."
        if not self.worlds_known:
            yield "It has no record of its worlds, so any made of its family's rules counts as L0."
        if self.seen_puzzles is None:
            yield "It has no record of its puzzles, so it may have met some of these."
        elif self.seen_puzzles or self.seen_grids:
            yield (
                f"Left out: {self.seen_puzzles:,} puzzles that it learned from, "
                f"and {self.seen_grids:,} more whose solution it learned from."
            )


class Evaluation(Scores):
    model: str
    setup: Setup
    levels: dict[str, LevelScores]
    world: str = ""  # The family or single world of the test puzzles.
    whole: str | None = None  # The level that is all of a single world whose rules were varied.
    chosen_on: str | None = None  # A level that also chose the weights.
    novelty: Novelty | None = None  # None on the run's own dataset.
    generated: bool = False  # Each puzzle has clues of its own.

    @property
    def complete(self) -> bool:
        return all(level.puzzles == level.available for level in self.levels.values())

    def label(self, level: str) -> str:
        """A level's name in a table."""
        whole = f" (all of {self.world})" if level == self.whole else ""
        return level + whole + "*" * (level == self.chosen_on)

    def __str__(self) -> str:
        remarks = list(self.novelty.remarks()) if self.novelty else []
        if not self.levels:
            return "\n".join([f"There is no test puzzle of {self.world} to score.", *remarks])
        lines = [
            line for name, level in self.levels.items() for line in _lines(self.label(name), level)
        ]
        columns = [c for c in _COLUMNS if any(line.shares.get(c) is not None for line in lines)]
        rows = [
            [line.title, *(percent(line.shares.get(c), c in line.bounds) for c in columns)]
            + [line.depth, line.size]
            for line in lines
        ]
        header = ["level", *(_COLUMNS[c][0] for c in columns)]
        meanings = _WITH_CLUES if self.generated else {}
        legend = [f"  {_COLUMNS[c][0]}: {meanings.get(c, _COLUMNS[c][1])}" for c in columns]
        if any(level.both_twins is not None for level in self.levels.values()):
            legend.append("  both twins: the share of pairs with both right, 0 if told nothing")
        if any("≥" in cell for row in rows for cell in row):
            legend.append(
                "  ≥: a lower bound, since some puzzles had too many completions to count"
            )
        if self.world and self.whole is None:
            remarks.insert(0, f"The test puzzles are of {self.world}.")
        if self.chosen_on in self.levels:
            legend.append(
                f"  *: {self.chosen_on} also chose the weights, so its score flatters them"
            )
        if fewer := [
            level.mismatched_puzzles
            for level in self.levels.values()
            if level.mismatched_puzzles and level.mismatched_puzzles < level.puzzles
        ]:
            remarks.append(f"mismatched rests on even samples of up to {max(fewer)} a level.")
        if not self.complete:
            remarks.append("These are even samples of each level. A plain `gw eval` scores all.")
        table = text_table([*header, "depth", "puzzles"], rows, right=range(1, len(rows[0])))
        return "\n".join([table, *legend[1:], *remarks])

    __repr__ = __str__

    def breakdown(self, by: Breakdown) -> str:
        """A table of exact match for each world, each type of rule or each number of clues."""
        rows = []
        for name, level in self.levels.items():
            novel = {f"{kind} (held out)": t for kind, t in level.novel_rule_types.items()}
            groups: dict[Breakdown, Mapping[str, Tally]] = {
                "world": level.worlds,
                "rule": level.rule_types | novel,
                "clues": {str(clues): tally for clues, tally in level.clues.items()},
            }
            for key, tally in groups[by].items():
                rows.append(
                    [self.label(name), key, percent(tally.exact_match), f"{tally.puzzles:,}"]
                )
        return text_table(["level", by, "exact match", "puzzles"], rows, right=(2, 3))


_COLUMNS = {
    "exact_match": ("exact match", ""),
    "checked_match": ("checked", "with restarts until the evaluator accepts the answer"),
    "searched_match": ("searched", "an exact search under the rules that the model read"),
    "mismatched": ("mismatched", "the same model, told another world's rules"),
    "guess": (
        "guess",
        "a uniform guess under the base rules, or under none if they are all the rules",
    ),
    "blind": (
        "blind",
        "a solver told nothing, which picks a completion that obeys most pool rules",
    ),
    "trained_rules": ("trained", "a guess under the world's rules, without the held-out one"),
    "singles": ("singles", "naked and hidden singles under the true rules"),
    "inferred": ("inferred", "a solver, under the pool rules that two example grids obey"),
    "inferred_8": ("from 8", "the same, from eight"),
    "induced": (
        "induced",
        "a solver under what `gw induce` finds in eight, on a few of the worlds",
    ),
}
_WITH_CLUES = {
    "mismatched": "the same model, given another puzzle's clues",
    "guess": "a uniform guess among the completions that ignore the clues",
    "singles": "naked and hidden singles under the rules and the clues",
}


class _Line(NamedTuple):
    title: str
    shares: Mapping[str, float | None]
    bounds: tuple[str, ...]
    depth: str
    size: str


def _lines(title: str, level: LevelScores) -> Iterator[_Line]:
    shares = level.model_dump(include=set(_COLUMNS)) | level.baselines
    yield _Line(title, shares, level.bounds, f"{level.depth:.1f}", _sample(level))
    for label, tally in level.support.items():
        shares = {"exact_match": tally.exact_match, **level.support_baselines.get(label, {})}
        yield _Line(f"  {label}", shares, level.bounds, "", f"{tally.puzzles:,}")
    if level.both_twins is not None:
        shares = {"exact_match": level.both_twins, "mismatched": level.mismatched_twins}
        shares["searched_match"] = level.searched_twins
        pairs = f"{sum(tally.puzzles for tally in level.couples.values()):,} pairs"
        yield _Line(
            "  both twins", shares | level.twin_baselines, pair_bounds(level.bounds), "", pairs
        )


def _sample(level: LevelScores) -> str:
    whole = level.puzzles == level.available
    return f"{level.puzzles:,}" if whole else f"{level.puzzles:,} of {level.available:,}"


def title_of(sources: Sources) -> str:
    """What a family or a world is called, with the rules that were added to it."""
    return " + ".join([PurePath(sources.entry).stem, *sources.rules])
